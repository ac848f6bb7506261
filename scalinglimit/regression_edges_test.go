package scalinglimit_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

var perceptron = sl.LossFromSlope(func(u, y float64) float64 {
	if u*y <= 0 {
		return -y
	}
	return 0
})

func TestAwkwardLimitsSettle(t *testing.T) {
	t.Parallel()
	for name, model := range map[string]sl.Model{
		"a signal that fades":       fitting.SignalDrift(1, 0),
		"half of the signal learnt": fitting.Response(func(v float64) float64 { return max(v, 0) }).Noise(0).Loss(sl.AbsoluteLoss()),
		"twin students":             sl.Network(2, 1).StepSize(0.5).StartGram(mat.NewSymDense(3, []float64{1, 1, 0, 1, 1, 0, 0, 0, 1})),
	} {
		limit := model.Limit().Tolerance(1e-3)
		steady, err := limit.Steady()
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if late := sl.Must(limit.At(200).Solve()).Metric(); !(math.Abs(steady.Metric()-late.Values[0]) <= steady.MetricError()+late.Error[0]) {
			t.Errorf("%s: the steady state is %g, and the limit ends at %g", name, steady.Metric(), late.Values[0])
		}
	}
}

func TestAwkwardClassifiersAgreeWithTheirRuns(t *testing.T) {
	t.Parallel()
	labels := sl.Classification().Signal(quarterTwos).StepSize(1)
	for name, model := range map[string]sl.Model{"a perceptron from 0": labels.Loss(perceptron), "Cauchy noise": labels.NoiseLaw(sl.StudentT(1, 1))} {
		const n = 400
		both := sl.Must(model.Compare().Dimension(n).Trials(16).At(2).Run())
		limit, runs := both.Limit.Metric(), both.Runs.Metric()
		if !(math.Abs(limit.Values[0]-runs.Values[0]) <= 5*runs.StdErr[0]+1.0/n) || both.Runs.Notes != nil {
			t.Errorf("%s: the limit is %g, and the runs give %g ± %.1g with the notes %q", name, limit.Values[0], runs.Values[0], runs.StdErr[0], both.Runs.Notes)
		}
	}
}

func TestRunsDoubtNoiseWithNoFourthMoment(t *testing.T) {
	t.Parallel()
	runs := sl.Must(fitting.NoiseLaw(sl.StudentT(2.1, 1)).Simulate().Dimension(50).Trials(2).At(1).Run())
	if !strings.Contains(strings.Join(runs.Notes, ""), "no fourth moment") {
		t.Errorf("the notes are %q", runs.Notes)
	}
}

func TestClosedMomentsStopWithinARate(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var calls int // a rate takes about 100, and a step six rates
	model := fitting.Response(func(v float64) float64 {
		if calls++; calls == 20_000 {
			cancel()
		}
		return v
	})
	if _, err := model.Limit().At(50).SolveContext(ctx); !errors.Is(err, context.Canceled) || calls > 20_200 {
		t.Errorf("after %d further calls, the error is %v", calls-20_000, err)
	}
}

func TestVariancesThatRangeDownToZero(t *testing.T) {
	t.Parallel()
	faint := fitting.InputVariances(sl.Uniform(0, 2))
	if _, err := faint.SignalDrift(0, 0.01).Limit().Steady(); !errors.Is(err, sl.ErrNoSteadyState) {
		t.Errorf("on a random walk, the error is %v", err)
	}
	sampled := sl.Must(faint.Penalty(ownRidge(0.1)).Limit().At(0.5).Solve())
	if sampled.Diagnostics.Method != "particles" {
		t.Errorf("the method is %s", sampled.Diagnostics.Method)
	}
	wantSame(t, "faint inputs", sampled, sl.Must(faint.Penalty(sl.Ridge(0.1)).Limit().At(0.5).Solve()), "MSE", "prediction error")
}

func TestAShareOfAQuietContinuumIsWithinItsError(t *testing.T) {
	t.Parallel()
	steady := sl.Must(fitting.Signal(sl.Normal(0, 1)).Noise(0.01).Limit().Steady())
	width := math.Sqrt(2 * (1 + steady.MSE()))
	want := (math.Erf(0.3/width) + math.Erf(0.1/width)) / 2
	if got := sl.Must(steady.Share(-0.1, 0.3)); !(math.Abs(got.Values[0]-want) <= got.Error[0]) {
		t.Errorf("the share is %g ± %.1g, not %g", got.Values[0], got.Error[0], want)
	}
	for _, x := range []float64{-0.1, 0.3, 1.1} {
		if got := sl.Must(steady.Quantile(math.Erfc(-x/width) / 2)); !(math.Abs(got.Values[0]-x) <= got.Error[0]) {
			t.Errorf("the quantile is %g ± %.1g, not %g", got.Values[0], got.Error[0], x)
		}
	}
}

func TestASlopeTooCostlyToAverageIsRefused(t *testing.T) {
	t.Parallel()
	if testing.Short() {
		t.Skip("the refusal takes a second")
	}
	kinked := sl.LossFromSlope(func(u, y float64) float64 { return u * math.Copysign(1, u*u-y) })
	if _, err := retrieval.Loss(kinked).NoiseLaw(sl.StudentT(3, 0.3)).Limit().At(1).Solve(); err == nil || !strings.Contains(err.Error(), "too long to average") {
		t.Errorf("the error is %v", err)
	}
}

// With no noise the error falls to rounding, which must not pass for a failure to settle.
func TestStabilityAtAPerfectFit(t *testing.T) {
	t.Parallel()
	quiet := sl.Regression().Signal(sl.Point(1)).Noise(0)
	// At q = 1 its equations give q′ = 4τ(3τ − 1)(1 − m²), so past τ = 1/3 the norm keeps growing.
	phase := quiet.Start(sl.Normal(0, 0.6)).StartOverlap(0.2).Response(func(v float64) float64 { return v * v }).
		Loss(sl.LossFromSlope(func(u, y float64) float64 { return u * (u*u - y) }))
	for _, c := range []struct {
		model sl.RegressionModel
		edge  float64
	}{{quiet, 2}, {quiet.Response(func(v float64) float64 { return 3 * v }), 2}, {phase, 1.0 / 3}} {
		critical := sl.Must(sl.Critical(sl.Stability, func(k sl.Knobs) sl.RegressionModel { return c.model.StepSize(k.Get("step")) },
			sl.Between("step", 0.25*c.edge, 1.55*c.edge).Points(3)).Tolerance(0.02).Solve())
		wantNear(t, "the critical step", critical.Value, c.edge, critical.Error)
	}
}
