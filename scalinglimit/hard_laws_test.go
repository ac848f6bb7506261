package scalinglimit_test

import (
	"errors"
	"math"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// wantHonestPoint checks that a curve's point is within its Error of the truth, and that the Error is at most a share of it.
func wantHonestPoint(t *testing.T, got sl.Curve, i int, want, slack, share float64) {
	t.Helper()
	value, bound := got.Values[i], got.Error[i]
	if !(math.Abs(value-want) <= bound+slack && bound <= share*math.Abs(want)) {
		t.Errorf("%s at t = %g is %.9g ± %.2g, want %.9g to a share of %g", got.Name, got.Times[i], value, bound, want, share)
	}
}

func TestAPowerLawSpectrumKeepsEveryDecade(t *testing.T) {
	t.Parallel()
	variances := make([]float64, 100_000)
	for j := range variances {
		variances[j] = float64(len(variances)) / float64((j+1)*(j+1))
	}
	model := sl.Regression().Signal(sl.Point(1)).Noise(0).StepSize(0.3).InputVariances(sl.Empirical(variances))
	limit := sl.Must(model.Limit().At(0.3).Solve())
	wantHonestPoint(t, sl.Must(limit.Average("prediction error")), 0, 0.00875595, 5e-9, 1e-5)
}

// rarely is the usual law, but for a small share of the entries.
func rarely(share float64, rare, usual sl.Distribution) sl.Distribution {
	return sl.Mixture([]sl.Distribution{rare, usual}, []float64{share, 1 - share})
}

func TestRareVariancesCountAtBothEnds(t *testing.T) {
	t.Parallel()
	model := sl.Regression().Signal(sl.Point(1)).Noise(0).StepSize(0.25)

	// The rare inputs hold 3/5 of the variance.
	large := sl.Must(model.InputVariances(rarely(1e-12, sl.Uniform(1e12, 2e12), sl.Point(1))).Limit().At(0).Solve())
	wantHonestPoint(t, sl.Must(large.Average("prediction error")), 0, 2.5, 1e-11, 1e-5)

	// Once the others are learnt, the MSE is the rare inputs' share times the mean of exp(−2τλt).
	small := sl.Must(model.InputVariances(rarely(1e-12, sl.Uniform(1e-9, 2e-9), sl.Point(1))).Limit().At(4e9).Solve())
	wantHonestPoint(t, small.MSE(), 0, 1e-12*(math.Exp(-2)-math.Exp(-4))/2, 1e-21, 1e-5)
}

var driftingLMS = sl.Regression().Signal(sl.Sparse(0.25, 2)).StepSize(0.5).SignalDrift(0.1, 0.1)

func TestParticlesKeepRareValues(t *testing.T) {
	t.Parallel()
	rareStart := sl.Must(driftingLMS.Start(sl.Sparse(1e-5, 1000)).Penalty(ownRidge(0.1)).Limit().At(0, 5).Solve())
	wantHonestPoint(t, rareStart.MSE(), 0, 10.99, 1e-9, 1e-9)
	wantHonestPoint(t, rareStart.MSE(), 1, 0.3835, 5e-5, 0.01)

	rareVariance := driftingLMS.StepSize(0.1).InputVariances(rarely(1e-5, sl.Point(1e5), sl.Point(1)))
	wantHonestPoint(t, sl.Must(rareVariance.Penalty(ownRidge(0.1)).Limit().Tolerance(0.1).At(5).Solve()).MSE(), 0, 0.42398, 5e-6, 0.01)
}

func TestParticlesMatchTheMomentsOnWideLaws(t *testing.T) {
	t.Parallel()
	powerLaw := make([]float64, 10_000)
	for j := range powerLaw {
		powerLaw[j] = 100 / float64(j+1)
	}
	for name, model := range map[string]sl.RegressionModel{
		"a rare continuous signal": driftingLMS.Signal(rarely(1e-18, sl.Normal(0, 1e9), sl.Normal(0, 1))),
		"a power-law signal":       driftingLMS.Signal(sl.Empirical(powerLaw)),
		"a rare small start":       driftingLMS.Signal(sl.Point(1000)).Start(rarely(1e-5, sl.Point(0), sl.Point(1000))),
		"rare on rare":             driftingLMS.StepSize(0.1).Signal(sl.Sparse(1e-6, 1000)).InputVariances(rarely(1e-6, sl.Uniform(0, 2e6), sl.Point(1))),
	} {
		t.Run(name, func(t *testing.T) {
			exact := sl.Must(model.Penalty(sl.Ridge(0.1)).Limit().At(0, 1).Solve()).MSE()
			sampled := sl.Must(model.Penalty(ownRidge(0.1)).Limit().Tolerance(0.1).At(0, 1).Solve()).MSE()
			for i, want := range exact.Values {
				wantHonestPoint(t, sampled, i, want, exact.Error[i], 0.1)
			}
		})
	}
}

// A start that is all but diagonal goes to the particles, and one that is diagonal to the densities.
func TestASubspacesParticlesKeepRareEntries(t *testing.T) {
	t.Parallel()
	entries := rarely(1e-5, sl.Uniform(250, 260), sl.Sparse(0.9, 0.6)).Unit()
	model := sl.Subspace(2, 1).Signal(entries).StepSize(0.5).Penalty(sl.L1(0.3)).StartOverlap(0.4)
	exact := sl.Must(model.Limit().Tolerance(1e-3).At(2).Solve()).Overlap()
	sampled := sl.Must(model.StartOverlaps(mat.NewDense(2, 2, []float64{0.4, 1e-12, 0, 0.4})).Limit().At(2).Solve())
	wantHonestPoint(t, sampled.Overlap(), 0, exact.Values[0], exact.Error[0], 0.02)
}

// slowlyDrifting has a signal that ends as Normal(0, 2), after a time of order 1/κ.
func slowlyDrifting(κ float64) sl.RegressionModel {
	return driftingLMS.Penalty(sl.L1(0.1)).SignalDrift(κ, 8*κ)
}

func TestASlowDriftSettles(t *testing.T) {
	t.Parallel()
	// As κ → 0 the estimate has all the time it needs for each signal, and densities give the state.
	fixed := sl.Must(slowlyDrifting(0).Signal(sl.Normal(0, 2)).Limit().Tolerance(1e-3).Steady())
	slow := sl.Must(slowlyDrifting(1e-7).Limit().Tolerance(0.05).Steady())
	wantNear(t, "the steady MSE", slow.MSE(), fixed.MSE(), slow.MetricError()+fixed.MetricError())
	wantNote(t, slow.Notes, "final law")

	atDecay := func(k sl.Knobs) sl.RegressionModel { return slowlyDrifting(k.Get("κ")) }
	wantError(t, errOf(sl.Critical(sl.Stability, atDecay, sl.LogBetween("κ", 1e-5, 0.1).Points(5)).Solve()), "no critical value", `give "stable"`)
}

// countedLoss is a loss of that slope, which counts its calls: they measure the work on any machine.
func countedLoss(slope func(u, y float64) float64) (sl.Loss, *atomic.Int64) {
	calls := new(atomic.Int64)
	return sl.LossFromSlope(func(u, y float64) float64 {
		calls.Add(1)
		return slope(u, y)
	}), calls
}

// The perceptron's x does not depend on the signal's size, so a huge signal gives the same noiseless labels.
func TestASignResponseCostsWhatAHugeSignalDoes(t *testing.T) {
	t.Parallel()
	loss, calls := countedLoss(func(u, y float64) float64 { return -y * max(0, math.Copysign(1, -y*u)) })
	const huge = 1e9
	labels := sl.Classification().Loss(loss).Start(sl.Normal(0, 0.1)).StepSize(0.5)
	want := sl.Must(labels.Signal(sl.Point(huge)).Limit().At(10).Solve()).Overlap()
	budget := 3 * calls.Load()
	for name, model := range map[string]sl.RegressionModel{
		"labels":  labels.Response(func(v float64) float64 { return math.Copysign(100, v) }),
		"targets": sl.Regression().Loss(loss).Start(sl.Normal(0, 0.1)).StepSize(0.5).Noise(0).Response(func(v float64) float64 { return math.Copysign(1, v) }),
	} {
		calls.Store(0)
		got := sl.Must(model.Signal(sl.Point(1)).Limit().At(10).Solve()).Overlap()
		wantHonestPoint(t, got, 0, want.Values[0]/huge, want.Error[0]/huge, 1e-5)
		if calls.Load() > budget {
			t.Errorf("%s take %d calls of the slope, with %d allowed", name, calls.Load(), budget)
		}
	}
}

func TestPoissonRegressionDivergesWithoutAnIntegralOverItsNoise(t *testing.T) {
	t.Parallel()
	loss, calls := countedLoss(func(u, y float64) float64 { return math.Exp(u) - y })
	model := sl.Regression().Signal(sl.Sparse(0.25, 2)).Loss(loss).Response(math.Exp).Noise(0.5).StepSize(2)
	if _, err := model.Limit().At(10).Solve(); !errors.Is(err, sl.ErrDiverged) {
		t.Errorf("the error is %v, want divergence", err)
	}
	const budget = 60e6 // about two seconds' worth
	if calls.Load() > budget {
		t.Errorf("it takes %d calls of the slope", calls.Load())
	}
}

func TestDensitiesKeepTheRareTailOfAStart(t *testing.T) {
	t.Parallel()
	for _, rare := range []sl.Distribution{rarely(1e-12, sl.Normal(0, 1e6), sl.Normal(0, 1)), rarely(1e-15, sl.Point(1e6), sl.Normal(0, 1))} {
		model := bareLMS.StepSize(0.5).Start(rare)
		exact := sl.Must(model.Penalty(sl.Ridge(0.1)).Limit().At(0, 1).Solve()).MSE()
		solved := sl.Must(model.Penalty(ownRidge(0.1)).Limit().At(0, 1).Solve()).MSE()
		for i, want := range exact.Values {
			wantHonestPoint(t, solved, i, want, exact.Error[i], 1e-5)
		}
	}
}

func TestARefusalNamesARareDistantValue(t *testing.T) {
	t.Parallel()
	model, rare := bareLMS.StepSize(0.5).Penalty(sl.L1(0.1)), sl.Sparse(1e-12, 1e6)
	wantUndecided(t, errOf(model.Start(rare).Limit().At(1).Solve()), "the Start has rare values", "1e+06 times")
}
