package headless

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/scalinglab/scalinglab/notebooks/internal/ipynb"
	"github.com/scalinglab/scalinglab/notebooks/internal/proc"
)

const empty = `{"nbformat": 4}`

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestPlanNamesMistakes(t *testing.T) {
	dir := t.TempDir()
	good := write(t, filepath.Join(dir, "a.ipynb"), empty)
	for want, other := range map[string]string{
		"absent.ipynb":                    filepath.Join(dir, "absent.ipynb"),
		"b.ipynb: not a Jupyter notebook": write(t, filepath.Join(dir, "b.ipynb"), "{"),
		"would both be written to " + dir: write(t, filepath.Join(t.TempDir(), "a.ipynb"), empty),
	} {
		if _, err := Plan([]string{good, other}, dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSaveKeepsAnEditMadeDuringTheRun(t *testing.T) {
	dir := t.TempDir()
	path := write(t, filepath.Join(dir, "a.ipynb"), empty)
	jobs, err := Plan([]string{path}, dir)
	if err != nil {
		t.Fatal(err)
	}
	write(t, path, "edited")
	err = jobs[0].save(jobs[0].notebook)
	if text, _ := os.ReadFile(path); err == nil || string(text) != "edited" {
		t.Errorf("got %v and %q", err, text)
	}
}

func TestExplain(t *testing.T) {
	nb := &ipynb.Notebook{Cells: []ipynb.Cell{{Type: "markdown"}, {Type: "code", Source: []any{"%%\n", "f()"}}}}
	got := explain(&proc.Error{Stderr: `Traceback (most recent call last):
nbclient.exceptions.CellExecutionError: An error occurred while executing the following cell:
------------------
%%
f()
------------------

----- stderr -----
` + "\x1b[7mpanic\x1b[0m: boom" + `
------------------

exit status 2
`}, nb)
	if want := "cell 2 of 2 failed:\n\n    | %%\n    | f()\n\npanic: boom\n\nexit status 2"; got.Error() != want {
		t.Errorf("got %q, want %q", got, want)
	}
	other := &proc.Error{Stderr: "Kernel died"}
	if got := explain(other, nb); !errors.Is(got, other) {
		t.Errorf("got %v", got)
	}
}
