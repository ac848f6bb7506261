package scalinglimit_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// figure5 is Example 5 of the paper with no penalty, and caught is its trapped case.
var (
	figure5 = sl.Regression().Signal(sl.Sparse(0.1, 3)).Start(sl.Normal(0, 1)).StepSize(0.2)
	caught  = figure5.Penalty(sl.Tanh(0.7, 2))
)

func tiltedWells(x float64) float64 { return x*x*x*x/4 - x*x/2 - 0.1*x }

func TestMetastabilityIsNoted(t *testing.T) {
	t.Parallel()
	limit := sl.Must(caught.Limit().At(10, 100, 1e3, 1e4).Solve())
	t.Log(limit.Notes)
	// An independent solver leaves 25.2% of these coordinates below 1.
	wantNote(t, limit.Notes, "metastable: at t = 1e+04 the well at x = 0 holds 25% of the coordinates with ξ = 3, against 0%")
	wantNote(t, limit.Notes, "time to escape is about")

	steady := sl.Must(caught.Limit().Steady())
	t.Log(steady.Notes)
	wantNote(t, steady.Notes, "of the coordinates with ξ = 3 start in the well at x = 0")

	toy := sl.SGD(tiltedWells).Start(sl.Point(-1)).StepSize(1).Noise(0.3)
	wantNote(t, sl.Must(toy.Limit().At(5, 1e5).Solve()).Notes, "at t = 5 the well at x = -0.946")
}

func TestMetastabilityIsNotInvented(t *testing.T) {
	t.Parallel()
	sparsePCA := sl.PCA().Signal(sl.Sparse(0.05, 1).Unit()).Start(sl.Normal(0.7071, 0.7071)).StepSize(0.5).Penalty(sl.L1(0.27))
	for name, builder := range map[string]sl.LimitBuilder{
		"mild":      figure5.Penalty(sl.Tanh(0.2, 2)).Limit().At(10, 1e4),
		"lasso":     lasso.Limit().At(0, 10),
		"PCA":       sparsePCA.Limit().At(15),
		"early PCA": sparsePCA.Limit().At(0.1),
		"at home":   sl.SGD(tiltedWells).Start(sl.Point(1)).StepSize(1).Noise(0.42).Limit().At(1),
		"balanced":  sl.SGD(func(x float64) float64 { return x*x*x*x/4 - x*x/2 }).Start(sl.Normal(0, 1)).StepSize(1).Noise(0.3).Limit().At(5),
	} {
		notes := slices.Concat(sl.Must(builder.Solve()).Notes, sl.Must(builder.Steady()).Notes)
		if strings.Contains(strings.Join(notes, " "), "metastable") {
			t.Errorf("%s has the notes %q", name, notes)
		}
	}
}

func TestMetastabilitySurvivesAFault(t *testing.T) {
	t.Parallel()
	// The search for wells reaches further than the solver does.
	var strayed bool
	model := sl.SGD(func(x float64) float64 { return (x - 10) * (x - 10) / 2 }).Gradient(func(x float64) float64 {
		if x < -1 {
			strayed = true
			return math.NaN()
		}
		return x - 10
	}).Start(sl.Normal(10, 0.1)).Target(10).StepSize(1).Noise(0.1)
	limit, err := model.Limit().At(1).Solve()
	if err != nil || !strayed {
		t.Fatalf("error %v, strayed %v", err, strayed)
	}
	wantNear(t, "MSE", limit.MSE().Values[0], 0.005+0.005*math.Exp(-2), 1e-5)
}
