package scalinglimit_test

import (
	"errors"
	"math"
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// wantUndecided checks that a solver gave no verdict.
func wantUndecided(t *testing.T, err error, words ...string) {
	t.Helper()
	if !errors.Is(err, sl.ErrTolerance) {
		t.Errorf("the error is %v, want ErrTolerance", err)
	}
	wantError(t, err, words...)
}

func TestAHugeSteadyErrorIsNotDivergence(t *testing.T) {
	t.Parallel()
	faint := bareLMS.InputVariances(sl.Point(1e-14))
	build := func(k sl.Knobs) sl.RegressionModel { return faint.StepSize(k.Get("step")) }
	wantCritical(t, sl.Critical(sl.Stability, build, sl.Between("step", 1e12, 3e14).Points(4)), 2e14, false)
}

func TestAScheduleMayComeBackFromAHugeError(t *testing.T) {
	t.Parallel()
	burst := bareLMS.StepSizeFunc(func(t float64) float64 {
		if t < 10 {
			return 3
		}
		return 0.5
	})
	want := 10 + math.Log((plainMSE(3, 1, 1, 10)-1.0/3)/(0.5-1.0/3))/0.75
	wantArrival(t, sl.Must(sl.Reach(burst).MSE(0.5).Solve()), want)
	wantArrival(t, sl.Must(sl.Reach(burst.Penalty(ownRidge(0))).MSE(0.5).Tolerance(1e-4).Solve()), want)
}

func TestReachSaysWhatItCannotTell(t *testing.T) {
	t.Parallel()
	model := bareLMS.StepSize(0.5)
	for _, b := range []sl.ReachBuilder{sl.Reach(model).MSE(1.0 / 3), sl.Reach(model.Noise(0)).MSE(1e-100)} {
		wantNote(t, []string{sl.Must(b.Solve()).String()}, "too close to call")
	}
	scheduled := model.StepSizeFunc(func(float64) float64 { return 0.5 })
	wantNote(t, sl.Must(sl.Reach(scheduled).MSE(0.1).Horizon(100).Solve()).Notes, "Jumps")

	// A stage that is refused after another was solved leaves no curve.
	faint := sl.PCA().Signal(sl.Point(1)).StepSize(0.5).StartOverlap(1e-12)
	if a, err := sl.Reach(faint).Overlap(0.5).Solve(); err == nil {
		wantNote(t, a.Notes, "rounding")
	} else {
		wantUndecided(t, err, "rounding")
	}
}

// withDrift is an algorithm of unit temperature, whose drift may use the mean of x.
func withDrift(drift func(x, mean float64) float64) sl.AlgorithmModel {
	return sl.Algorithm("own").Signal(sl.Point(1)).Start(sl.Normal(1, 1)).
		OrderParameter("mean", func(x, _ float64) float64 { return x }).
		Drift(func(c sl.Coordinate) float64 { return drift(c.X, c.Order("mean")) }).
		Diffusion(func(sl.State) float64 { return 2 })
}

func TestSteadyIsNotAStateThatTheStartLeaves(t *testing.T) {
	t.Parallel()
	// The mean obeys m′ = rate·m, so 0 reproduces itself at any rate.
	growing := func(rate float64) sl.LimitBuilder {
		return withDrift(func(x, mean float64) float64 { return (1+rate)*mean - x }).Limit()
	}
	wantUndecided(t, errOf(growing(0.01).Steady()), "unstable")
	settled := sl.Must(growing(-0.01).Steady())
	wantWithin(t, "MSE", settled.MSE(), 2, settled.MetricError())
}

func TestAHeavyTailIsNoVerdictWhileItsVarianceIsFinite(t *testing.T) {
	t.Parallel()
	// The Gibbs law is (1 + x²)^(−power/2), with a variance of 1/(power − 3).
	tailed := func(power float64) sl.LimitBuilder {
		return sl.Algorithm("own").Signal(sl.Point(1)).Start(sl.Normal(0, 1)).
			Drift(func(c sl.Coordinate) float64 { return -power * c.X / (1 + c.X*c.X) }).
			Diffusion(func(sl.State) float64 { return 2 }).Limit()
	}
	light := sl.Must(tailed(4).Steady())
	wantWithin(t, "MSE", light.MSE(), 2, light.MetricError())
	wantUndecided(t, errOf(tailed(3.2).Steady()))
	if _, err := tailed(2.5).Steady(); !errors.Is(err, sl.ErrNoSteadyState) {
		t.Errorf("an infinite variance gives %v", err)
	}
}

func TestAFaintSignalsOverlapIsNotTakenForZero(t *testing.T) {
	t.Parallel()
	faint := bareLMS.Signal(sl.Point(1e-4)).Penalty(sl.L1(1e-3)) // the overlap is about 1e-8
	build := func(k sl.Knobs) sl.RegressionModel { return faint.StepSize(k.Get("step")) }
	wantUndecided(t, errOf(sl.Critical(sl.Recovery, build, sl.Between("step", 0.5, 1).Points(2)).Solve()), "may or may not be 0", "an end of the range")
}

func TestASpareStudentMayShrinkToNothing(t *testing.T) {
	t.Parallel()
	model := sl.Network(2, 1).StepSize(0.5)
	late := sl.Must(model.Limit().At(1e4).Solve()).Metric()
	wantWithin(t, "the late error", late.Values[0], 0, min(late.Error[0], 1e-12))
	steady := sl.Must(model.Limit().Steady())
	wantWithin(t, "the steady error", steady.Metric(), 0, min(steady.MetricError(), 1e-12))
}
