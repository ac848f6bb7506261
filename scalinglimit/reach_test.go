package scalinglimit_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// tuningOja is Oja's method from a start with overlap 0.3.
var tuningOja = sl.PCA().Signal(sl.Sparse(0.05, 1).Unit()).StartOverlap(0.3).StepSize(0.5)

// ownRegression is regression with no penalty and unit noise, written as a user would.
func ownRegression(size func(t float64) float64, varies bool) sl.AlgorithmModel {
	τ := func(s sl.State) float64 {
		if varies {
			return size(s.Time())
		}
		return size(0)
	}
	return sl.Algorithm("own").Signal(sl.Point(1)).Start(sl.Normal(0, 1)).
		OrderParameter("e", func(x, signal float64) float64 { return (x - signal) * (x - signal) }).
		Drift(func(c sl.Coordinate) float64 { return τ(c.State) * (c.Signal - c.X) }).
		Diffusion(func(s sl.State) float64 { return τ(s) * τ(s) * (1 + s.Order("e")) })
}

func ownConstant(τ float64) sl.AlgorithmModel {
	return ownRegression(func(float64) float64 { return τ }, false)
}

func wantArrival(t *testing.T, a *sl.Arrival, want float64) {
	t.Helper()
	if !a.Reached || !(math.Abs(a.Time-want) <= a.TimeError) || a.TimeError > 2e-3*want {
		t.Errorf("%v\nwant t = %.8g", a, want)
	}
}

func TestReachMatchesTheClosedForm(t *testing.T) {
	t.Parallel()
	check := rapid.Custom(func(r *rapid.T) [3]float64 {
		return [3]float64{rapid.Float64Range(0.01, 1).Draw(r, "τ"), rapid.Float64Range(0.1, 0.9).Draw(r, "σ"), rapid.Float64Range(0.02, 0.95).Draw(r, "share")}
	})
	for seed := range 8 {
		drawn := check.Example(seed)
		τ, σ, left := drawn[0], drawn[1], drawn[2] // the share of the way to the steady state that is left
		steady := τ * σ * σ / (2 - τ)
		a := sl.Must(sl.Reach(plain.StepSize(τ).Noise(σ)).MSE(steady + left*(1.1-steady)).Dimension(10_000).Solve())
		wantArrival(t, a, -math.Log(left)/(τ*(2-τ)))
		if samples := float64(a.Samples); samples < 1e4*a.Time || samples >= 1e4*a.Time+1 {
			t.Errorf("%d samples for t = %g", a.Samples, a.Time)
		}
	}
}

func TestReachOtherTargets(t *testing.T) {
	t.Parallel()
	const a, b = 0.5 * 0.75, 0.5 * 1.25 // of Oja's closed form
	wantArrival(t, sl.Must(sl.Reach(tuningOja).Overlap(0.7).Solve()), math.Log((a/0.09-b)/(a/0.49-b))/(2*a))
	wantArrival(t, sl.Must(sl.Reach(ownConstant(1)).Below("e", 1.5).Solve()), math.Ln2)
	wantArrival(t, sl.Must(sl.Reach(plain.Noise(0)).MSE(1e-4).Solve()), math.Log(1.1e4)/0.36)

	// With no penalty the estimate given ξ is Gaussian, with mean (1 − exp(−τt))ξ.
	lag := math.Exp(-0.2 * 8)
	spread := math.Sqrt(plainMSE(0.2, 1, 1.1, 8) - 0.1*lag*lag)
	rate := distuv.UnitNormal.CDF((1-lag)/spread - distuv.UnitNormal.Quantile(0.95))
	wantArrival(t, sl.Must(sl.Reach(plain).TruePositiveRate(rate, 0.05).Solve()), 8)

	if a := sl.Must(sl.Reach(plain).MSE(2).Solve()); !a.Reached || a.Time != 0 || a.Samples != 0 {
		t.Errorf("a target met at the start gives %v", a)
	}
}

func TestReachGivesTheBestWhenOutOfReach(t *testing.T) {
	t.Parallel()
	a := sl.Must(sl.Reach(plain).MSE(0.05).Solve())
	if a.Reached || !math.IsInf(a.Time, 1) || a.BestTime != a.Horizon || len(a.Notes) > 0 {
		t.Errorf("got %v", a)
	}
	wantNear(t, "the best MSE", a.Best, 1.0/9, a.BestError)
	wantNote(t, []string{a.String()}, "out of reach: the best is 0.1111")

	wantNote(t, sl.Must(sl.Reach(plain).MSE(0.12).Horizon(5).Solve()).Notes, "still improving")
	unstable := sl.Must(sl.Reach(plain.StepSize(3)).MSE(0.5).Solve())
	wantNote(t, unstable.Notes, "diverged")
	wantNear(t, "the best MSE of an unstable model", unstable.Best, 1.1, 1e-9)
}

// A step size that jumps at t = 3.3 leaves a narrow dip, which falls between the first times that are watched.
func TestReachFindsANarrowDip(t *testing.T) {
	t.Parallel()
	model := plain.StepSizeFunc(func(t float64) float64 {
		if t < 3.3 {
			return 0.2
		}
		return 1
	})
	bottom := plainMSE(0.2, 1, 1.1, 3.3)
	wantArrival(t, sl.Must(sl.Reach(model).MSE(plainMSE(0.2, 1, 1.1, 3.28)).Horizon(10).Solve()), 3.28)
	missed := sl.Must(sl.Reach(model).MSE(bottom - 0.01).Horizon(10).Solve())
	wantNear(t, "the time of the best MSE", missed.BestTime, 3.3, 1e-3)
	wantNear(t, "the best MSE", missed.Best, bottom, 1e-3)
}

func TestReachRefusesBadSettings(t *testing.T) {
	t.Parallel()
	aimed := sl.Reach(plain).MSE(0.2)
	for words, b := range map[string]sl.ReachBuilder{
		"no model": {}, "Reach(model)": sl.Reach(nil).MSE(1), "no target": sl.Reach(plain), "Signal": sl.Reach(sl.Regression()).MSE(1),
		"the target is NaN": aimed.MSE(math.NaN()), "Dimension is 0": aimed.Dimension(0), "Horizon is -1": aimed.Horizon(-1),
		"Tolerance is 0": aimed.Tolerance(0), `no average named "loss"`: aimed.Below("loss", 1),
		"true-positive rate is 2": aimed.TruePositiveRate(2, 0.05), "false-positive rate is 0": aimed.TruePositiveRate(0.5, 0),
	} {
		wantError(t, errOf(b.Solve()), words)
	}
}

func TestSearchesStopWithTheirContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	build := func(k sl.Knobs) sl.RegressionModel { return plain.StepSize(k.Get("step")) }
	step := sl.Between("step", 0.1, 3)
	for i, err := range []error{
		errOf(sl.Reach(plain).MSE(0.2).SolveContext(ctx)),
		errOf(sl.Tune(build, step).Budget(1).SolveContext(ctx)),
		errOf(sl.Critical(sl.Stability, build, step).SolveContext(ctx)),
		errOf(sl.Phases(sl.Stability, build, sl.Among("other", 1), step).SolveContext(ctx)),
		errOf(sl.LPSA(lpsaProblem).Tune().Budget(100).SolveContext(ctx)),
	} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("search %d returns %v", i, err)
		}
	}
}
