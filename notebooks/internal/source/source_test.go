package source

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/scalinglab/scalinglab/notebooks/internal/proc"
)

const root = "../../.."

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func goTool(t *testing.T, args ...string) string {
	t.Helper()
	output, err := proc.Output(exec.Command("go", append([]string{"-C", root}, args...)...))
	check(t, err)
	return output
}

func TestModuleFilesAreFresh(t *testing.T) {
	for name, held := range map[string][]byte{"go.mod": goMod, "go.sum": goSum} {
		current, err := os.ReadFile(filepath.Join(root, name))
		check(t, err)
		if !bytes.Equal(held, current) {
			t.Errorf("the copy of %s is stale: run go generate ./notebooks/...", name)
		}
	}
}

func TestHoldsWhatTheLibraryIsBuiltFrom(t *testing.T) {
	files, err := Read()
	check(t, err)
	top, err := filepath.Abs(root)
	check(t, err)
	listing := json.NewDecoder(strings.NewReader(goTool(t, "list", "-json", "-deps", "./data", "./plots", "./scalinglimit", "./notebooks")))
	for listing.More() {
		var pkg struct {
			Name, Dir                                                      string
			GoFiles, SFiles, EmbedFiles, IgnoredGoFiles, IgnoredOtherFiles []string
			Module                                                         *struct{ Main bool }
		}
		check(t, listing.Decode(&pkg))
		dir, err := filepath.Rel(top, pkg.Dir)
		if err != nil || pkg.Module == nil || !pkg.Module.Main {
			continue // a dependency
		}
		needed := pkg.EmbedFiles
		if pkg.Name != "notebooks" {
			needed = slices.Concat(needed, pkg.GoFiles, pkg.SFiles, pkg.IgnoredGoFiles, pkg.IgnoredOtherFiles)
		}
		for _, name := range needed {
			name = filepath.ToSlash(filepath.Join(dir, name))
			forTests := strings.HasSuffix(name, "_test.go") || strings.Contains(name, "/testdata/")
			if _, held := files[name]; held == forTests {
				t.Errorf("%s is held: %v; see the go:embed line of its top-level package", name, held)
			}
		}
	}
}

// regressionProgram builds what a user's first cell does, and returns its path.
func regressionProgram(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	main, program := filepath.Join(dir, "main.go"), filepath.Join(dir, "program")
	check(t, os.WriteFile(main, []byte(`package main

import (
	_ "github.com/scalinglab/scalinglab/data"
	"github.com/scalinglab/scalinglab/plots"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func main() { plots.MSE(sl.Must(sl.Regression().Compare().Run())).Show() }`), 0o600))
	goTool(t, "build", "-ldflags=-w", "-o", program, main)
	return program
}

// Linking is most of a cell's time. One method in an interface can keep a whole family alive.
func TestUsersProgramsLinkOnlyTheirOwnFamily(t *testing.T) {
	symbols := goTool(t, "tool", "nm", regressionProgram(t))
	for engine, wanted := range map[string]bool{
		"meanfield/fokker": true, "meanfield/online": true, "meanfield/subspace": false, "meanfield/derivation": false,
		"finite/trainsim": false, "finite/trainmoments": false, "finite/traintune": false, "finite/federated": false,
		"finite/lpsasim": false, "finite/lpsamoments": false, "finite/lpsarounds": false,
	} {
		code := regexp.MustCompile(` T \S+/internal/` + engine + `\.\S+`).FindString(symbols)
		if linked := code != ""; linked != wanted {
			t.Errorf("%s is linked: %v%s", engine, linked, code)
		}
	}
}

func TestUsersProgramsDoNotCarryTheSource(t *testing.T) {
	built, err := os.ReadFile(regressionProgram(t))
	check(t, err)
	files, err := Read()
	check(t, err)
	// Package scalinglimit reads its own source, to tell a remembered result from a stale one.
	for _, name := range []string{"data/doc.go", "plots/doc.go"} {
		if bytes.Contains(built, files[name]) {
			t.Errorf("the program holds %s", name)
		}
	}
}

func TestDigestFollowsNamesAndContents(t *testing.T) {
	seen := map[string]bool{}
	for _, files := range []Files{{"a": []byte("x")}, {"a": []byte("y")}, {"b": []byte("x")}, {"a": []byte("x"), "b": nil}} {
		if digest := files.Digest(); seen[digest] || digest != maps.Clone(files).Digest() {
			t.Errorf("%q has the digest %s", files, digest)
		}
		seen[files.Digest()] = true
	}
}
