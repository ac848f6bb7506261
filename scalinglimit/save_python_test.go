//go:build integration

package scalinglimit

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// The reader is the one in the manual.
func TestPythonReadsASavedResult(t *testing.T) {
	_, reader, _ := strings.Cut(string(Must(os.ReadFile("../docs/saving.md"))), "```python\n")
	reader, _, _ = strings.Cut(reader, "```")
	runs := Must(savedLasso.Simulate().Dimension(100).Trials(4).Seed(math.MaxUint64).At(0, 1).Run())
	mse := runs.averages.values
	mse[1][1][0], mse[2][1][0], mse[3][1][0] = math.NaN(), math.Inf(-1), math.Copysign(0, -1)

	cmd := exec.CommandContext(t.Context(), "python3", "-I", "-S", "-c", reader+`
print(runs["seed"])
print(max(runs["population"]["sampled"]["states"][0][1]))`)
	cmd.Dir, cmd.Stderr = t.TempDir(), t.Output()
	needNoError(t, runs.Save(filepath.Join(cmd.Dir, "runs.json")))
	output, err := cmd.Output()
	needNoError(t, err)

	lines := strings.Fields(string(output))
	laws := Must(runs.laws())(1)
	_, greatest := laws[0].Range()
	got := fmt.Sprint(Must(strconv.ParseFloat(lines[0], 64)), lines[1:5], Must(strconv.ParseFloat(lines[5], 64)))
	if want := fmt.Sprint(mse[0][1][0], []string{"nan", "-inf", "-0.0", "18446744073709551615"}, greatest); got != want {
		t.Errorf("Python read %s, want %s", got, want)
	}
}
