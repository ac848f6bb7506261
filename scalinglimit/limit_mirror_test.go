package scalinglimit_test

import (
	"math"
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// A user's own penalty may not be odd, so its limit solves both halves.
func TestHalfOfASymmetricSignalGivesTheWhole(t *testing.T) {
	t.Parallel()
	signal := sl.Mixture([]sl.Distribution{sl.Point(0), sl.Atoms([]float64{-3, 3}, []float64{1, 1}), sl.Uniform(-2, 2)}, []float64{2, 1, 2})
	model := sl.Regression().Signal(signal).Start(sl.Normal(0, 1)).StartOverlap(0.3).StepSize(0.5)
	answers := func(p sl.Penalty) []sl.Curve {
		limit := sl.Must(model.Penalty(p).Limit().At(0, 1).Tolerance(1e-4).Solve())
		return []sl.Curve{
			limit.MSE(), limit.Overlap(), sl.Must(limit.Share(-5, -0.2)), sl.Must(limit.Given(-3).Quantile(0.2)),
			sl.Must(limit.Given(0).Share(0.1, 1)), sl.Must(limit.GivenBetween(-1.7, 0.4).Share(-1, 0.1)),
		}
	}
	whole := answers(sl.PenaltyFromSlope(sl.L1(0.4).Slope))
	for i, half := range answers(sl.L1(0.4)) {
		for at, got := range half.Values {
			if want := whole[i].Values[at]; !(math.Abs(got-want) <= half.Error[at]+whole[i].Error[at]) || half.Error[at] > 1e-2 {
				t.Errorf("%s at t = %v is %v ± %.1g, and %v from the whole signal", half.Name, half.Times[at], got, half.Error[at], want)
			}
		}
	}
}
