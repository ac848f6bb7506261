package scalinglimit_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func leakyReLU(leak float64) sl.Activation {
	slope := func(u float64) float64 { return max(leak, math.Copysign(1, u)) }
	return sl.ActivationFunc(func(u float64) float64 { return u * slope(u) }, slope)
}

var ownErf = sl.ActivationFunc(func(u float64) float64 { return math.Erf(u / math.Sqrt2) },
	func(u float64) float64 { return math.Sqrt(2/math.Pi) * math.Exp(-u*u/2) })

func TestNetworkMeetsTheReference(t *testing.T) {
	t.Parallel()
	want := []float64{0.21394284, 0.026807316, 0.015686607, 0.0031929884}
	wantWithinError(t, sl.Must(committee.Limit().At(1, 10, 50, 150).Solve()).Metric(), want, 5e-9)
	summed := sl.Must(committee.Activation(ownErf).Limit().At(1, 10).Solve())
	wantWithinError(t, summed.Metric(), want, 5e-9)
	wantNote(t, summed.Notes, "quadrature")
}

// One linear unit is plain regression, whose error is half the MSE.
func TestALinearNetworkIsRegressionInAnyUnits(t *testing.T) {
	t.Parallel()
	property.Check(t, func(r *rapid.T) {
		τ, unit := math.Pow(10, rapid.Float64Range(-6, 0.25).Draw(r, "step")), math.Pow(10, rapid.Float64Range(-7, 7).Draw(r, "unit"))
		time := rapid.Float64Range(0.01, 5).Draw(r, "time") / τ
		model := sl.Network(1, 1).Activation(leakyReLU(1)).StepSize(τ).Noise(unit).StartGram(mat.NewDiagDense(2, []float64{unit * unit, unit * unit}))
		got, want := sl.Must(model.Limit().At(time).Solve()).Metric(), unit*unit*plainMSE(τ, 1, 2, time)/2
		if math.Abs(got.Values[0]-want) > got.Error[0] || got.Error[0] > 1e-4*want {
			r.Errorf("the error is %g ± %g, want %g", got.Values[0], got.Error[0], want)
		}
	})
}

func TestNetworksAgreeWithTheirRuns(t *testing.T) {
	t.Parallel()
	for _, h := range []sl.Activation{sl.Erf(), sl.ReLU(), leakyReLU(-0.3)} {
		both := sl.Must(sl.Network(3, 2).Activation(h).StepSize(0.4).Noise(0.3).Compare().Tolerance(1e-3).Dimension(300).Trials(24).At(0, 1, 5).Run())
		wantRunsAgree(t, both, "error", "overlap 3,1", "student overlap 1,2", "student overlap 3,3")
		if got, want := sl.Must(both.Runs.Overlaps(0)), sl.Must(both.Limit.Overlaps(0)); !mat.EqualApprox(got, want, 1e-12) || want.RawMatrix().Rows != 3 {
			t.Errorf("the runs start at\n%v, and the limit at\n%v", mat.Formatted(got), mat.Formatted(want))
		}
	}
}

func TestASymmetricNetworkStaysOnItsPlateau(t *testing.T) {
	t.Parallel()
	both := sl.Must(committee.StartGram(mat.NewDiagDense(4, []float64{0.5, 0.5, 1, 1})).Compare().Dimension(60).Trials(8).At(300, 600).Run())
	wantNote(t, both.Limit.Notes, "never leaves its plateau")
	wantNote(t, both.Runs.Notes, "sooner than the limit")
	limit, runs := both.Limit.Metric().Values, both.Runs.Metric().Values
	if math.Abs(limit[1]/limit[0]-1) > 1e-3 || runs[1] > limit[1]/3 {
		t.Errorf("the limit's errors are %v, and the runs' %v", limit, runs)
	}
}

func TestANetworkIsSearched(t *testing.T) {
	t.Parallel()
	arrival := sl.Must(sl.Reach(committee).Below("error", 0.015686607).Solve())
	wantNear(t, "the time", arrival.Time, 50, (arrival.TimeError+1e-5)/50)

	// A lone ReLU near its teacher learns at the rate τ(1 − τ/2). A linear unit has no bound past τ = 2.
	lone := sl.Network(1, 1).Activation(sl.ReLU()).StartGram(mat.NewSymDense(2, []float64{1, 0.9999, 0.9999, 1}))
	wantNear(t, "the best step", sl.Must(lone.Tune().StepSize(0.1, 3).Budget(10).Solve()).Get("StepSize"), 1, 0.01)
	critical := sl.Must(sl.Critical(sl.Stability, func(k sl.Knobs) sl.NetworkModel {
		return lone.Activation(leakyReLU(1)).Noise(0.1).StepSize(k.Get("step"))
	}, sl.Between("step", 1.1, 3.5).Points(3)).Tolerance(1e-3).Solve())
	wantNear(t, "the critical step", critical.Value, 2, critical.Error)
}

func TestANetworkWithNoNoiseLearnsItsTeacher(t *testing.T) {
	t.Parallel()
	steady := sl.Must(committee.Noise(0).Limit().Steady())
	if steady.Metric() > steady.MetricError() || len(steady.Notes) > 0 || !mat.EqualApprox(sl.Must(steady.Overlaps()), mat.NewDiagDense(2, []float64{1, 1}), 1e-6) {
		t.Errorf("%v\n%v", steady, mat.Formatted(sl.Must(steady.Overlaps())))
	}
}

func TestANetworkStopsWithinAStep(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	late := 0
	_, err := committee.StepSizeFunc(func(float64) float64 {
		if ctx.Err() != nil {
			late++
		}
		return 1
	}).Activation(sl.ActivationFunc(math.Sin, func(u float64) float64 {
		if u < -15 { // only the solver looks so far
			cancel()
		}
		return math.Cos(u)
	})).Limit().At(1).SolveContext(ctx)
	if !errors.Is(err, context.Canceled) || late > 0 {
		t.Errorf("after %d more rates the error is %v", late, err)
	}
	wantError(t, errOf(committee.Simulate().Dimension(3).At(1).Run()), "Dimension is 3", "at least 4")
}
