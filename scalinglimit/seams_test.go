package scalinglimit_test

import (
	"bytes"
	"go/ast"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func init() {
	meanFieldFamily.add("no density", sl.RunningMean(), finiteBias, map[string]sl.Model{"StepSize": sl.RunningMean().StepSize(0)})
}

// score is the closed form of the running mean's metric at t = 3.
func score(τ float64) float64 { return (1 - τ/2) * -math.Expm1(-6*τ) }

func TestAModelWithNoDensityIsSearched(t *testing.T) {
	t.Parallel()
	model := sl.RunningMean()
	arrival := sl.Must(sl.Reach(model).Above("score", 0.5).Solve())
	wantNear(t, "the time", arrival.Time, math.Log(3), arrival.TimeError)

	tuned := sl.Must(sl.Tune(func(sl.Knobs) sl.RunningMeanModel { return model }).StepSize(0.01, 2).Budget(3).Solve())
	best := tuned.Get("StepSize")
	if !tuned.Maximized || score(best) < max(score(0.99*best), score(1.01*best)) {
		t.Errorf("the score is not at its highest:\n%v", tuned)
	}

	table := sl.Must(sl.Sweep(func(k sl.Knobs) sl.LimitBuilder { return model.StepSize(k.Get("step")).Limit().At(3) }, sl.Among("step", 0.2, 1)).Run())
	wantVector(t, "the scores", sl.Must(table.Column("score")).Theory, []float64{score(0.2), score(1)}, 1e-14)
}

func TestAModelWithNoDensitySaysWhatItHas(t *testing.T) {
	t.Parallel()
	model := sl.RunningMean()
	both := sl.Must(model.Compare().Dimension(10).At(1).Run())
	for _, err := range []error{errOf(both.Limit.Density(1)), errOf(both.Runs.Quantile(0.5)), errOf(both.Limit.ROC(1)), errOf(both.Wasserstein())} {
		wantError(t, err, "no law of the coordinates", "Metric")
	}
	wantNote(t, both.Limit.MSE().Notes, `it has ["score"]`)
	wantError(t, errOf(model.Limit().Steady()), "no Steady", "late time")
	wantError(t, errOf(model.Check().Run()), "Check needs", "Limit")
	wantError(t, errOf(model.Paths().At(1).Run()), "Paths needs", "Limit")
	wantError(t, errOf(model.Potential().Solve()), "Potential needs", "Limit")
	wantError(t, errOf(model.Correlation().At(1).Run()), "Correlation needs", "Simulate")
}

// A released reader refuses format 2, where it would have ignored what it does not know.
func TestOnlyNewContentRaisesAFilesVersion(t *testing.T) {
	t.Parallel()
	for version, model := range map[string]sl.Model{`"version":1`: lasso, `"version":2`: sl.RunningMean()} {
		if saved := bytesOf(t, sl.Must(model.Compare().Dimension(4).At(0).Run()), t.TempDir()); !bytes.Contains(saved, []byte(version)) {
			t.Errorf("want %s in %.80s", version, saved)
		}
	}
}

func TestOnlyItsOwnFileNamesAMeanFieldModel(t *testing.T) {
	t.Parallel()
	homes := modelTypes()
	for path, file := range librarySyntax() {
		ast.Inspect(file, func(node ast.Node) bool {
			if id, ok := node.(*ast.Ident); ok && homes[id.Name] != "" && homes[id.Name] != path && isMeanField(id.Name) {
				t.Errorf("%s names %s", filepath.Base(path), id.Name)
			}
			return true
		})
	}
}

func isMeanField(name string) bool {
	return slices.ContainsFunc(conformance, func(r row) bool {
		_, ok := r.model.(sl.Model)
		return ok && reflect.TypeOf(r.model).Name() == name
	})
}
