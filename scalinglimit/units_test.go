package scalinglimit_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// units is a problem in units of its own: the filter with signal Sparse(0.1, length), noise
// σ·length and step τ, on a clock that runs 1/time as fast.
type units struct{ length, time, τ, σ float64 }

// powers draws evenly among the powers of ten, from 1e-8 to 1e8.
var powers = rapid.Custom(func(r *rapid.T) float64 {
	exponents := rapid.Permutation(sl.LinSpace(-8, 8, 17)).Draw(r, "exponents")
	return math.Pow(10, exponents[len(exponents)/2]) * rapid.Float64Range(1, 2).Draw(r, "digits")
})

// inAnyUnits checks the four corners, and some drawn units. Searches are too costly for many.
func inAnyUnits(t *testing.T, draws int, holds func(u units) (got, err, want float64), share float64) {
	t.Helper()
	cases := []units{{1e-8, 1e-8, 0.2, 1}, {1e-8, 1e8, 0.5, 0.1}, {1e8, 1e-8, 1, 0.01}, {1e8, 1e8, 0.1, 0.5}, {1e-4, 1, 0.2, 0.5}}
	property.Check(t, func(r *rapid.T) {
		u := units{powers.Draw(r, "length"), powers.Draw(r, "time"), rapid.Float64Range(0.1, 1.2).Draw(r, "τ"), rapid.Float64Range(0.01, 1).Draw(r, "σ")}
		if draws--; draws >= 0 {
			cases = append(cases, u)
		}
	})
	for _, u := range cases {
		if got, err, want := holds(u); !covers(got, err, want, share) {
			t.Errorf("%+v gives %.9g ± %.2g, want %.9g", u, got, err, want)
		}
	}
}

// own takes any clock. Its order parameter has no special name, so the searches know nothing of it.
func (u units) own() sl.AlgorithmModel {
	noise := u.σ * u.length
	return sl.Algorithm("own").Signal(sl.Point(u.length)).
		OrderParameter("e", func(x, signal float64) float64 { return (x - signal) * (x - signal) }).
		Drift(func(c sl.Coordinate) float64 { return u.τ * (c.Signal - c.X) / u.time }).
		Diffusion(func(s sl.State) float64 { return u.τ * u.τ * (noise*noise + s.Order("e")) / u.time })
}

func (u units) mse(t float64) float64 { return u.length * u.length * plainMSE(u.τ, u.σ, 1, t) }

func TestLimitInAnyUnits(t *testing.T) {
	t.Parallel()
	inAnyUnits(t, 10, func(u units) (got, err, want float64) {
		mse := sl.Must(u.own().Limit().At(8 * u.time).Solve()).MSE()
		return mse.Values[0], mse.Error[0], u.mse(8)
	}, 2e-4)
	inAnyUnits(t, 10, func(u units) (got, err, want float64) {
		τ := min(u.time, 1/u.time) // the built-in model's clock is its step
		model := sl.Regression().Signal(sl.Sparse(0.1, u.length)).Start(sl.Normal(0, u.length)).Noise(u.σ * u.length).StepSize(τ)
		mse := sl.Must(model.Limit().At(3 / τ).Solve()).MSE()
		return mse.Values[0], mse.Error[0], u.length * u.length * plainMSE(τ, u.σ, 1.1, 3/τ)
	}, 2e-4)
	inAnyUnits(t, 5, func(u units) (got, err, want float64) { // the lasso has no closed form, but must scale
		r := references[0]
		model := lasso.Signal(sl.Sparse(0.1, u.length)).Start(sl.Normal(0, u.length)).Noise(u.length).Penalty(sl.L1(0.1 * u.length))
		mse := sl.Must(model.Limit().At(r.times[1]).Solve()).MSE()
		return mse.Values[0], mse.Error[0], u.length * u.length * r.metric[1]
	}, 2e-4)
}

func TestSteadyInAnyUnits(t *testing.T) {
	t.Parallel()
	inAnyUnits(t, 6, func(u units) (got, err, want float64) {
		steady := sl.Must(u.own().Limit().Steady())
		return steady.MSE(), steady.MetricError(), u.mse(1e9)
	}, 2e-4)
	inAnyUnits(t, 10, func(u units) (got, err, want float64) { // a Laplace law, by finite differences
		model := sl.SGD(func(x float64) float64 { return u.length * math.Abs(x-3*u.length) }).StepSize(u.τ).Noise(u.length)
		steady := sl.Must(model.Limit().Steady())
		return steady.Metric(), steady.MetricError(), u.τ * u.length * u.length / 2
	}, 2e-4)
}

func TestReachInAnyUnits(t *testing.T) {
	t.Parallel()
	inAnyUnits(t, 2, func(u units) (got, err, want float64) {
		u.σ /= 2 // so that the MSE falls
		arrival := sl.Must(sl.Reach(u.own()).MSE(u.mse(2)).Solve())
		return arrival.Time, arrival.TimeError, 2 * u.time
	}, 2e-3)
}

func TestTuneInAnyUnits(t *testing.T) {
	t.Parallel()
	inAnyUnits(t, 1, func(u units) (got, err, want float64) {
		tuned := sl.Must(sl.Tune(func(k sl.Knobs) sl.AlgorithmModel {
			u := u
			u.τ = k.Get("step")
			return u.own()
		}, sl.Between("step", 0.1, 1.5)).Minimize("e").Budget(4 * u.time).Tolerance(1e-4).Solve())
		if tuned.Notes != nil {
			t.Errorf("%+v has the notes %q", u, tuned.Notes)
		}
		want = math.Inf(1)
		for _, u.τ = range sl.LinSpace(0.1, 1.5, 5000) {
			want = min(want, u.mse(4))
		}
		return tuned.Value, tuned.Error, want
	}, 2e-3)
}

func TestCriticalInAnyUnits(t *testing.T) {
	t.Parallel()
	inAnyUnits(t, 0, func(u units) (got, err, want float64) {
		critical := sl.Must(sl.Critical(sl.Stability, func(k sl.Knobs) sl.AlgorithmModel {
			u := u
			u.τ = k.Get("step")
			return u.own()
		}, sl.Between("step", 1.7, 2.4).Points(2)).Tolerance(0.02).Solve())
		return critical.Value, critical.Error, 2
	}, 0.01)
	for _, τ := range []float64{1e-5, 1e-6, 1e-8} {
		build := func(k sl.Knobs) sl.PCAModel { return quarterOja.StepSize(τ).SNR(k.Get("SNR")) }
		wantCritical(t, sl.Critical(sl.Recovery, build, sl.Between("SNR", 0, 1.3*τ).Points(2)), τ/2, true)
	}
	far := sl.Must(sl.Critical(sl.Recovery, func(k sl.Knobs) sl.PCAModel { return quarterOja.StepSize(1e-3).SNR(k.Get("SNR")) }, sl.Between("SNR", 0, 1).Points(2)).Solve())
	wantCovered(t, "a threshold far below its range", far.Value, far.Error, 5e-4, 0.011)
}
