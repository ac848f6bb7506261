package scalinglimit_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// sweeper is the program in testdata/sweeper, with a working directory.
type sweeper struct {
	t            *testing.T
	program, dir string
}

// sweeperPoints is the size of its first sweep. One point fails before it reaches the journal.
const sweeperPoints = 24

func buildSweeper(t *testing.T) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "sweeper.exe")
	build := exec.CommandContext(t.Context(), "go", "build", "-ldflags=-s", "-o", program, "./testdata/sweeper")
	build.Env = append(build.Environ(), "GOARCH=") // for this machine, even if the test is emulated
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

// newSweeper gives the program a directory whose name a shell, or Slurm, might misread.
func newSweeper(t *testing.T, program string) sweeper {
	t.Helper()
	name := `l'étude "1" $HOME $(touch x); 100%j *`
	if runtime.GOOS == "windows" {
		name = "l'étude $HOME"
	}
	s := sweeper{t, program, filepath.Join(t.TempDir(), name)}
	s.must(os.Mkdir(s.dir, 0o777))
	return s
}

func (s sweeper) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s sweeper) path(elem ...string) string {
	return filepath.Join(append([]string{s.dir}, elem...)...)
}

// start begins the program. The function waits for it, and returns what it printed.
func (s sweeper) start(args ...string) (*os.Process, func() (string, error)) {
	s.t.Helper()
	ctx, stop := context.WithTimeout(s.t.Context(), 5*time.Minute)
	s.t.Cleanup(stop)
	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, s.program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = s.dir, &output, &output
	s.must(cmd.Start())
	return cmd.Process, func() (string, error) {
		err := cmd.Wait()
		if err != nil {
			err = fmt.Errorf("%w: %s", err, &output)
		}
		return strings.TrimSpace(output.String()), err
	}
}

func (s sweeper) run(args ...string) (string, error) {
	s.t.Helper()
	_, wait := s.start(args...)
	return wait()
}

// journal lists the points that were begun, and the words "before" and "after".
func (s sweeper) journal() []string {
	text, _ := os.ReadFile(s.path("journal"))
	return strings.Fields(string(text))
}

func (s sweeper) count(entry string) int {
	return len(slices.DeleteFunc(s.journal(), func(other string) bool { return other != entry }))
}

// begun counts the computations of points.
func (s sweeper) begun() int { return len(s.journal()) - s.count("before") - s.count("after") }

// stored lists the finished points, as the journal has them.
func (s sweeper) stored() (points []string) {
	for i := range sweeperPoints {
		if _, err := os.Stat(s.path("lasso", "points", fmt.Sprint(i, ".json"))); err == nil {
			points = append(points, fmt.Sprint(i+1))
		}
	}
	return points
}

// await returns once done does. Its limit only keeps a hang from using up the whole run.
func (s sweeper) await(what string, done func() bool) {
	s.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// wantTables checks that tables have the same bits as those of another run.
func (s sweeper) wantTables(other sweeper, names ...string) {
	s.t.Helper()
	for _, name := range names {
		want := sl.Must(os.ReadFile(other.path(name + ".json")))
		for _, path := range []string{s.path(name + ".json"), s.path(name, "table.json")} {
			if got, err := os.ReadFile(path); !bytes.Equal(got, want) {
				s.t.Errorf("%s differs from the table of a plain run: %v", path, err)
			}
		}
	}
}

func TestSweepsInProcesses(t *testing.T) {
	program := buildSweeper(t)
	reference := newSweeper(t, program)
	reference.must(errOf(reference.run("-both")))

	t.Run("killed at random moments", func(t *testing.T) {
		s, source := newSweeper(t, program), rand.New(rand.NewPCG(1, 2))
		kills := 0
		for ; len(s.stored()) < sweeperPoints-6; kills++ {
			finished, past := s.stored(), len(s.journal())
			process, wait := s.start("-both", "-pause=8ms")
			// It dies while it starts, or a little after it has begun some points.
			lines := past + 1 + source.IntN(4)
			s.await("progress", func() bool { return len(s.journal()) >= lines })
			time.Sleep(time.Duration(source.IntN(12_000)) * time.Microsecond)
			_ = process.Kill() // it may have finished
			_, _ = wait()
			for _, point := range s.journal()[past:] {
				if slices.Contains(finished, point) {
					t.Errorf("point %s was computed again", point)
				}
			}
		}
		finished, past := s.stored(), len(s.journal())
		s.must(errOf(s.run("-both")))
		if i := slices.IndexFunc(s.journal()[past:], func(point string) bool { return slices.Contains(finished, point) }); i >= 0 {
			t.Errorf("point %s was computed again", s.journal()[past+i])
		}
		s.wantTables(reference, "lasso", "lpsa")
		if litter := len(sl.Must(os.ReadDir(s.path("lasso", "points")))) - sweeperPoints; litter != 0 {
			t.Errorf("%d stray files are left", litter)
		}
		t.Logf("%d kills, and %d computations of %d points", kills, s.begun(), sweeperPoints-1)
	})

	t.Run("three at once", func(t *testing.T) {
		s := newSweeper(t, program)
		var waits []func() (string, error)
		for range 3 {
			_, wait := s.start("-both", "-pause=20ms")
			waits = append(waits, wait)
		}
		for _, wait := range waits {
			s.must(errOf(wait()))
		}
		s.wantTables(reference, "lasso", "lpsa")
		if s.begun() != sweeperPoints-1 {
			t.Errorf("%d computations of %d points", s.begun(), sweeperPoints-1)
		}
	})

	t.Run("no sbatch", func(t *testing.T) {
		t.Setenv("PATH", t.TempDir())
		s := newSweeper(t, program)
		wantError(t, errOf(s.run("-mode=slurm")), "sbatch is not on PATH")
		wantError(t, errOf(s.run("-mode=submit")), "sbatch is not on PATH")
		s.must(errOf(s.run()))
		s.wantTables(reference, "lasso")
		s.must(errOf(s.run("-mode=slurm"))) // a finished sweep needs no cluster
	})
}
