package scalinglimit_test

import (
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/data"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

type csvSaver interface{ SaveCSV(path string) error }

func savedCSV(t *testing.T, result csvSaver) (path, text string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "résultat 1.csv")
	if err := result.SaveCSV(path); err != nil {
		t.Fatal(err)
	}
	return path, strings.TrimPrefix(string(sl.Must(os.ReadFile(path))), "\uFEFF")
}

// wantCSV checks that a result's file begins with the first piece, and has the others.
func wantCSV(t *testing.T, result csvSaver, pieces ...string) {
	t.Helper()
	_, text := savedCSV(t, result)
	if !strings.HasPrefix(text, pieces[0]) || slices.ContainsFunc(pieces, func(p string) bool { return !strings.Contains(text, p) }) {
		t.Errorf("the file is %.200q, want %q", text, pieces)
	}
}

func TestCurveSurvivesCSV(t *testing.T) {
	t.Parallel()
	curve := sl.Must(sl.Must(lasso.Limit().Until(3).Solve()).Given(1).Quantile(0.1))
	path, _ := savedCSV(t, curve)
	table := sl.Must(data.ReadCSV(path))
	for name, want := range map[string][]float64{"t": curve.Times, curve.Name: curve.Values, "error": curve.Error} {
		if got := sl.Must(table.Column(name)); !slices.Equal(got, want) {
			t.Errorf("%s comes back as %v, want %v", name, got, want)
		}
	}
}

func TestEveryTableSavesAsCSV(t *testing.T) {
	t.Parallel()
	one, two := []float64{1}, []float64{2}
	knob := sl.Between("x", 0, 1)
	for want, result := range map[string]csvSaver{
		"step,value\n1,NaN\n2,Inf\n3,-1e-300\n":           sl.Curve{InSteps: true, Times: []float64{1, 2, 3}, Values: []float64{math.NaN(), math.Inf(1), -1e-300}},
		"x,density,bin from,bin to\n1,2,0,3\n":            sl.Density{X: one, Values: two, Edges: []float64{0, 3}},
		"threshold,false positive,true positive\n2,0,1\n": sl.ROC{Thresholds: two, FalsePositive: []float64{0}, TruePositive: one},
		"dimension,gap in MSE\n10000000,2\n":              sl.Convergence{Metric: "MSE", Dimensions: []int{1e7}, Gaps: two},
		"x,energy\n1,2\n":                                 &sl.Potential{X: one, Energies: two},
		"t,effective 1,coordinate 1\n1,2,1\n":             &sl.Paths{Times: one, Effective: [][]float64{two}, Coordinates: [][]float64{one}},
		"dimension,correlation of x\n5,2\n":               &sl.Correlation{Statistic: "x", Dimensions: []int{5}, Values: two},
		"lag,theory,simulated\n1,2,1\n":                   sl.LPSAAutocovariance{Lags: one, Theory: two, Simulated: one},
		"knob,value,MSE\nx,1,2\n":                         &sl.Tuning{Quantity: "MSE", Choices: []sl.KnobChoice{{Knob: knob, Grid: one, Profile: two}}},
		"x,recovery,overlap\n1,true,2\n":                  &sl.CriticalValue{Knob: sl.Among("x", 1), Property: "recovery", Quantity: "overlap", Holds: []bool{true}, Values: two},
		"step,cost,MSE\n1,2,1\n":                          &sl.LPSATuning{LPSAPlan: sl.LPSAPlan{Course: sl.Curve{Times: one, Values: one}, Spent: two}},
		"t,\"'=HYPERLINK(\"\"x\"\",'-1)\"\n1,-2\n":        sl.Curve{Name: `=HYPERLINK("x",-1)`, Times: one, Values: []float64{-2}},
	} {
		wantCSV(t, result, want)
	}
	wantCSV(t, sl.LPSAFit{Values: one, Mean: 2, StdDev: 1}, "simulated,theory\n1,2\n")
	bin := sl.StepBin{X: 1, Signal: 2, Drift: sl.Measurement{Value: 3, StdErr: 4}, ClaimedDrift: 5, Diffusion: sl.Measurement{Value: 6, StdErr: 7}, ClaimedDiffusion: 8}
	wantCSV(t, &sl.Evidence{Moments: []sl.StepMoments{{Dimension: 9, Bins: []sl.StepBin{bin}}}},
		"dimension,x,signal,drift,drift std. error,claimed drift,diffusion,diffusion std. error,claimed diffusion\n9,1,2,3,4,5,6,7,8\n")
}

// However a spreadsheet splits the titles, no cell may begin a formula.
func TestCSVTextIsNeverAFormula(t *testing.T) {
	t.Parallel()
	names := rapid.StringOfN(rapid.RuneFrom([]rune("=+-@ \t\r\n;,\"a1\u00a0")), 1, 8, -1)
	for seed := range 100 {
		_, text := savedCSV(t, sl.Curve{Name: names.Example(seed), Times: []float64{1}, Values: []float64{2}})
		if rows := sl.Must(csv.NewReader(strings.NewReader(text)).ReadAll()); len(rows) != 2 || len(rows[0]) != 2 {
			t.Errorf("%q is not a table of two by two", text)
		}
		for cell := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;\t\r\n", r) }) {
			if strings.IndexAny(strings.TrimLeft(cell, " \"\u00a0"), "=+-@") == 0 {
				t.Errorf("%q has the cell %q", text, cell)
			}
		}
	}
}

func TestSaveCSVLosesNothing(t *testing.T) {
	t.Parallel()
	curve := sl.Curve{Times: []float64{1}, Values: []float64{2}}
	path, before := savedCSV(t, curve)
	wantError(t, sl.Curve{}.SaveCSV(path), "empty")
	wantError(t, sl.Curve{Times: []float64{1, 2}, Values: []float64{1}}.SaveCSV(path), "has 1 values")
	wantError(t, curve.SaveCSV(filepath.Join(path, "below.csv")), "cannot save", "below.csv")
	if after := string(sl.Must(os.ReadFile(path))); after != before {
		t.Errorf("a failed save changed the file to %q", after)
	}
}
