package scalinglimit_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func wantCritical(t *testing.T, b sl.CriticalBuilder, want float64, holdsAbove bool) *sl.CriticalValue {
	t.Helper()
	got := sl.Must(b.Solve())
	if !(math.Abs(got.Value-want) <= got.Error) || got.Error > 1e-3*want || got.HoldsAbove != holdsAbove {
		t.Errorf("%v\nwant %.8g", got, want)
	}
	return got
}

func TestOjaRecoversAboveHalfTheStepSize(t *testing.T) {
	t.Parallel()
	snr := sl.Between("SNR", 0, 0.93).Points(4)
	for _, τ := range []float64{0.2, 0.5, 1.3} {
		wantCritical(t, sl.Critical(sl.Recovery, func(k sl.Knobs) sl.PCAModel { return tuningOja.StepSize(τ).SNR(k.Get("SNR")) }, snr), τ/2, true)
	}
	blind := sl.Critical(sl.Recovery, func(k sl.Knobs) sl.PCAModel { return tuningOja.StartOverlap(0).SNR(k.Get("SNR")) }, snr)
	wantNote(t, wantCritical(t, blind, 0.25, true).Notes, "no overlap")
}

func TestRegressionIsStableBelowTwo(t *testing.T) {
	t.Parallel()
	step := sl.LogBetween("step", 0.5, 3).Points(3)
	wantCritical(t, sl.Critical(sl.Stability, func(k sl.Knobs) sl.RegressionModel { return plain.StepSize(k.Get("step")) }, step), 2, false)
	wantCritical(t, sl.Critical(sl.Stability, func(k sl.Knobs) sl.AlgorithmModel { return ownConstant(k.Get("step")) }, step).Tolerance(5e-4), 2, false)

	// A ridge penalty λx² moves the limit to the root of τ² = 2τ + 4λ.
	ridge := func(k sl.Knobs) sl.RegressionModel { return plain.Penalty(sl.Ridge(0.3)).StepSize(k.Get("step")) }
	wantCritical(t, sl.Critical(sl.Stability, ridge, step).Tolerance(5e-4), 1+math.Sqrt(2.2), false)
}

func TestTrappingBeginsWithTheSecondWell(t *testing.T) {
	t.Parallel()
	// Given ξ = 1 the drift is τ(1 − x) − βα/cosh²(αx), which first touches 0 near x = 0 at this β.
	want := math.Inf(1)
	for _, x := range sl.LinSpace(0, 0.1, 10_000) {
		want = min(want, 0.2*(1-x)*math.Pow(math.Cosh(10*x), 2)/10)
	}
	build := func(k sl.Knobs) sl.RegressionModel { return plain.Penalty(sl.Tanh(k.Get("β"), 10)) }
	wantCritical(t, sl.Critical(sl.Trapping, build, sl.LogBetween("β", 0.001, 1).Points(5)), want, true)
}

// stepWithin is a property that needs no solver: the step size is in one of two intervals.
var stepWithin = sl.PropertyFunc("chosen", func(q sl.PropertyQuery) (bool, error) {
	limit, err := q.Model.Limit().At(0).SolveContext(q.Context)
	return err == nil && (limit.Parameters.StepSize > 0.33 && limit.Parameters.StepSize < 0.61 || limit.Parameters.StepSize > 0.87), err
})

func TestCriticalFindsEveryChange(t *testing.T) {
	t.Parallel()
	got := wantCritical(t, sl.Critical(stepWithin, func(k sl.Knobs) sl.Model { return plain.StepSize(k.Get("x")) }, sl.Between("x", 0.1, 1)), 0.33, true)
	if !slices.EqualFunc(got.Others, []float64{0.61, 0.87}, func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }) {
		t.Errorf("the later changes are %v", got.Others)
	}
}

func TestPhasesFollowOjasBoundary(t *testing.T) {
	t.Parallel()
	build := func(k sl.Knobs) sl.PCAModel { return tuningOja.StepSize(k.Get("step")).SNR(k.Get("SNR")) }
	d := sl.Must(sl.Phases(sl.Recovery, build, sl.Among("step", 0.3, 0.9, 1.8), sl.Between("SNR", 0, 0.8).Points(3)).Solve())
	for _, slice := range d.Slices[:2] {
		if len(slice.Boundaries) != 1 || slice.HoldsLowest || math.Abs(slice.Boundaries[0]-slice.X/2) > d.Error || d.Error > 0.002 {
			t.Errorf("got %+v to within %g, want one boundary at τ/2", slice, d.Error)
		}
	}
	if last := d.Slices[2]; last.HoldsLowest || len(last.Boundaries) > 0 {
		t.Errorf("got %+v, want no recovery in the range", last)
	}
	wantCSV(t, d, "step,SNR,above\n0.3,0.1", "recovery\n0.9,0.4")
}

func TestPhasesToleranceSetsTheError(t *testing.T) {
	t.Parallel()
	below := sl.PropertyFunc("gentle", func(q sl.PropertyQuery) (bool, error) {
		runs, err := q.Model.Simulate().Dimension(1).Trials(1).At(0).Run()
		return err == nil && runs.Parameters.StepSize < 0.3, err
	})
	build := func(k sl.Knobs) sl.RegressionModel { return plain.StepSize(k.Get("step")) }
	phases := sl.Phases(below, build, sl.Among("other", 1), sl.Between("step", 0.1, 1.1).Points(2))
	for _, share := range []float64{0.1, 1e-5} {
		d := sl.Must(phases.Tolerance(share).Solve())
		if d.Error > share || d.Error < share/4 || math.Abs(d.Slices[0].Boundaries[0]-0.3) > d.Error {
			t.Errorf("at Tolerance %g: %v", share, d)
		}
	}
	wantError(t, errOf(phases.Tolerance(0).Solve()), "Tolerance is 0")
}

func TestPropertiesPrintTheirNames(t *testing.T) {
	t.Parallel()
	got := fmt.Sprint(sl.Stability, sl.Recovery, sl.Trapping, sl.PropertyFunc("gentle", nil), sl.PropertyFunc("", nil))
	if want := "stability recovery trapping gentle the property"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCriticalRefusesBadSettings(t *testing.T) {
	t.Parallel()
	build, x := func(k sl.Knobs) sl.RegressionModel { return plain.StepSize(k.Get("x")) }, sl.Between("x", 0.1, 1).Points(2)
	failing := sl.PropertyFunc("", func(sl.PropertyQuery) (bool, error) { return false, errors.New("no idea") })
	varying := func(sl.Knobs) sl.RegressionModel { return plain.StepSizeFunc(math.Exp) }
	for words, b := range map[string]sl.CriticalBuilder{
		"no model": {}, "the property is empty": sl.Critical(sl.PropertyFunc("x", nil), build, x),
		"function in Critical": sl.Critical[sl.Model](sl.Stability, nil, x), "Tolerance is 0": sl.Critical(sl.Stability, build, x).Tolerance(0),
		"at least 2": sl.Critical(sl.Stability, build, sl.Among("x", 1)), "at most 100000": sl.Critical(sl.Stability, build, x.Points(500_000)),
		`give "stable"; widen`: sl.Critical(sl.Stability, build, x), ": no idea": sl.Critical(failing, build, x),
		"PropertyFunc panicked":   sl.Critical(sl.PropertyFunc("", func(sl.PropertyQuery) (bool, error) { panic("oops") }), build, x),
		"does not vary with time": sl.Critical(sl.Stability, varying, x),
	} {
		wantError(t, errOf(b.Solve()), words)
	}
	wantError(t, errOf(sl.PhasesBuilder{}.Solve()), "no model")
	wantError(t, errOf(sl.Phases(sl.Stability, build, x, x).Solve()), "two knobs")
}
