//go:build unix

package setup

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// A machine is a site whose PATH holds nothing but fake programs.
type machine struct {
	Site
	t        *testing.T
	bin      string
	realPath string // the real PATH, for the fakes' own use
	output   strings.Builder
}

// Fake installers check their arguments and make what the real ones would. In
// each, "install NAME DIR" copies the kit of that name.
const (
	broken    = `echo "no network" >&2; exit 1`
	fakeConda = `[ "$1 $4 $6 $7 $8" = "create --prefix --override-channels --channel conda-forge" ] || exit 2
		case $9 in jupyterlab*) install jupyter "$5";; nodejs) install node "$5";; *) exit 2;; esac`
	fakeUV = `case "$1 $2" in
		"venv --no-project") install python "$3";;
		"pip install") [ -x "$4" ] && install jupyter "${4%/bin/python}";;
		*) exit 2;; esac`
	fakePython = `case "$1 $2" in
		"-m venv") install python "$3";;
		"-m pip") install jupyter "${0%/bin/python}";;
		*) exit 2;; esac`
	fakeNPM = `for spec; do :; done; mkdir -p package/dist package/es5
		echo "$spec" | tee package/dist/echarts.min.js >package/es5/tex-svg-full.js
		tar czf "$(echo "$spec" | tr @ -).tgz" package`
)

func newMachine(t *testing.T, programs map[string]string) *machine {
	t.Helper()
	root := filepath.Join(t.TempDir(), "déjà $vu")
	m := &machine{t: t, bin: filepath.Join(root, "bin"), realPath: os.Getenv("PATH")}
	m.Site = Site{Home: filepath.Join(root, "home"), Log: log.New(&m.output, "", 0)}
	t.Setenv("FAKES", root)
	t.Setenv("REAL_PATH", m.realPath)
	t.Setenv("PATH", m.bin)
	for name, script := range map[string]string{
		"../python/python":             fakePython,
		"../jupyter/python":            fakePython,
		"../jupyter/jupyter-lab":       "echo 4.6.0",
		"../jupyter/jupyter-nbconvert": "echo 7.17.0",
		"../node/npm":                  fakeNPM,
	} {
		m.add(name, script)
	}
	for name, script := range programs {
		m.add(name, script)
	}
	return m
}

// add puts a fake program on PATH.
func (m *machine) add(name, script string) {
	m.t.Helper()
	const prelude = `#!/bin/sh
		PATH=$REAL_PATH
		basename "$0" >>"$FAKES/calls"
		install() { mkdir -p "$2/bin" && cp "$FAKES/$1"/* "$2/bin"; }
	`
	path := filepath.Join(m.bin, name)
	m.must(writeFile(path, []byte(prelude+script+"\n")))
	m.must(os.Chmod(path, 0o755))
}

// calls returns the names of the fakes that ran since it was last called.
func (m *machine) calls() string {
	path := filepath.Join(m.bin, "..", "calls")
	text, _ := os.ReadFile(path)
	_ = os.Remove(path)
	return strings.Join(strings.Fields(string(text)), " ")
}

// addGo puts the real Go toolchain on PATH.
func (m *machine) addGo() {
	m.t.Helper()
	m.t.Setenv("PATH", m.realPath)
	goProgram, err := exec.LookPath("go")
	m.must(err)
	m.t.Setenv("PATH", m.bin)
	m.must(os.MkdirAll(m.bin, 0o755))
	m.must(os.Symlink(goProgram, filepath.Join(m.bin, "go")))
}

func (m *machine) must(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatalf("%v\n%s", err, &m.output)
	}
}
