package scalinglimit_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat/distuv"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func integral(f func(float64) float64, lo, hi float64) float64 {
	return quad.Fixed(f, lo, hi, 400, nil, 0)
}

func TestLimitAnswersWithTheGaussianLaw(t *testing.T) {
	t.Parallel()
	const time = 4
	for _, value := range []float64{1, -1} {
		signal := sl.Sparse(0.1, value)
		limit := sl.Must(plain.Signal(signal).Limit().At(time).Tolerance(1e-7).Solve())
		off, on := plainLaw(0.2, signal, sl.Normal(0, 1), 0, time), plainLaw(0.2, signal, sl.Normal(0, 1), value, time)
		given := limit.Given(value)

		wantNear(t, "quantile", sl.Must(given.Quantile(0.9)).Values[0], on.Quantile(0.9), 1e-6)
		step := func(x, ξ float64) float64 { return ξ * ξ * max(0, math.Copysign(1, x-0.123)) }
		wantNear(t, "mean of a step", sl.Must(limit.Expect(step)).Values[0], 0.1*on.Survival(0.123), 1e-7)
		window := func(x, _ float64) float64 { return max(0, math.Copysign(1, 0.002-math.Abs(x-0.3))) }
		wantNear(t, "mean of a window", sl.Must(given.Expect(window)).Values[0], on.CDF(0.302)-on.CDF(0.298), 1e-7)
		density := sl.Must(given.Density(time))
		for j, x := range density.X {
			wantNear(t, "density", density.Values[j], on.Prob(x), 1e-4) // a bin's mean, not its middle
		}

		roc := sl.Must(limit.ROC(time))
		rate := func(law distuv.Normal, threshold float64) float64 {
			if value < 0 {
				return law.Survival(threshold) + law.CDF(-threshold)
			}
			return law.Survival(threshold)
		}
		for j, threshold := range roc.Thresholds {
			wantNear(t, "false-positive rate", roc.FalsePositive[j], rate(off, threshold), 1e-7)
			wantNear(t, "true-positive rate", roc.TruePositive[j], rate(on, threshold), 1e-7)
		}
		wantNear(t, "true-positive rate", sl.Must(limit.TruePositiveRate(rate(off, 1))).Values[0], rate(on, 1), 1e-6)
		if value > 0 {
			wantNear(t, "area", roc.Area, distuv.UnitNormal.CDF((on.Mu-off.Mu)/(math.Sqrt2*on.Sigma)), 1e-5)
		}
	}
}

func TestContinuousSignals(t *testing.T) {
	t.Parallel()
	const time = 3
	start := sl.Normal(0, 1)
	for name, c := range map[string]struct {
		signal sl.Distribution
		pdf    func(float64) float64
	}{
		"normal":  {sl.Normal(0.5, 1), distuv.Normal{Mu: 0.5, Sigma: 1}.Prob},
		"Laplace": {sl.Laplace(0, 0.5), distuv.Laplace{Scale: 0.5}.Prob},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limit := sl.Must(plain.Signal(c.signal).StepSize(0.5).Limit().At(time).Solve())
			below := func(ξ float64) float64 { return plainLaw(0.5, c.signal, start, ξ, time).CDF(0.8) }
			weighted := func(ξ float64) float64 { return below(ξ) * c.pdf(ξ) }
			check := func(p sl.Population, want, most float64) {
				share := sl.Must(p.Share(math.Inf(-1), 0.8))
				wantNear(t, share.Name, share.Values[0], want, min(most, share.Error[0]))
			}
			check(limit.Population, integral(weighted, -20, 0)+integral(weighted, 0, 20), 1e-5)
			check(limit.Given(0.7), below(0.7), 1e-4)
			check(limit.GivenBetween(0.3, 1.4), integral(weighted, 0.3, 1.4)/integral(c.pdf, 0.3, 1.4), 1e-4)
			if name == "normal" {
				check(limit.Given(9), below(9), 1e-4)
				wantError(t, errOf(sl.Must(lasso.Signal(c.signal).Limit().At(time).Tolerance(1e-3).Solve()).Given(9).Density(time)), "tail")
			}
			wantError(t, errOf(limit.ROC(time)), "no zeros")
		})
	}
}

func TestSimulationAnswersLikeTheLimit(t *testing.T) {
	t.Parallel()
	const n, trials = 500, 40
	slab := sl.Mixture([]sl.Distribution{sl.Point(0), sl.Uniform(-2, 2)}, []float64{3, 1})
	for _, keep := range []int{0, 200} {
		both := sl.Must(lasso.Signal(slab).Compare().Dimension(n).Trials(trials).KeepCoordinates(keep).Tolerance(1e-3).At(1, 4).Run())
		if kept := both.Runs.Kept; (keep == 0 && kept != n) || (keep > 0 && (kept > keep || kept < keep-3)) {
			t.Errorf("KeepCoordinates(%d) kept %d", keep, kept)
		}
		for _, ask := range []func(sl.Population) (sl.Curve, error){
			func(p sl.Population) (sl.Curve, error) {
				return p.Expect(func(x, ξ float64) float64 { return math.Abs(x - ξ) })
			},
			func(p sl.Population) (sl.Curve, error) { return p.Given(0).Share(-0.1, 0.1) },
			func(p sl.Population) (sl.Curve, error) { return p.GivenBetween(1, 2).Share(0.5, math.Inf(1)) },
			func(p sl.Population) (sl.Curve, error) { return p.Quantile(0.75) },
			func(p sl.Population) (sl.Curve, error) { return p.TruePositiveRate(0.2) },
		} {
			// A statistic of the kept coordinates is biased by about one of them.
			wantAgreement(t, sl.Must(ask(both.Runs.Population)), trials, sl.Must(ask(both.Limit.Population)).Values, 1/float64(both.Runs.Kept))
		}
	}
}

func TestHistogramAndROCOfASimulation(t *testing.T) {
	t.Parallel()
	const trials = 60
	both := sl.Must(lasso.Compare().Dimension(400).Trials(trials).At(4).Run())
	histogram, roc := sl.Must(both.Runs.Density(4)), sl.Must(both.Runs.ROC(4))
	for j, height := range histogram.Values {
		lo, hi := histogram.Edges[j], histogram.Edges[j+1]
		if share := sl.Must(both.Limit.Share(lo, hi)).Values[0]; share > 0.01 {
			got := sl.Curve{Name: "histogram", Times: both.Runs.Times, Values: []float64{height}, StdErr: histogram.StdErr[j : j+1]}
			wantAgreement(t, got, trials, []float64{share / (hi - lo)}, 0)
		}
	}
	if !slices.IsSorted(roc.FalsePositive) || !slices.IsSorted(roc.TruePositive) {
		t.Error("the ROC curve is not monotone")
	}
	j := len(roc.Thresholds) / 3
	got := sl.Curve{Name: "ROC", Times: both.Runs.Times, Values: roc.TruePositive[j : j+1], StdErr: roc.TruePositiveStdErr[j : j+1]}
	wantAgreement(t, got, trials, sl.Must(both.Limit.Given(1).Share(roc.Thresholds[j], math.Inf(1))).Values, 0)
}

func TestWasserstein(t *testing.T) {
	t.Parallel()
	// From the point 1 to a standard normal, the distance is E|z − 1|.
	limit, runs := sl.Must(plain.Limit().At(0).Solve()), sl.Must(plain.Start(sl.Point(1)).Simulate().At(0).Run())
	distance := sl.Must(sl.PopulationPair{Limit: limit.Population, Runs: runs.Population}.Wasserstein())
	wantNear(t, "distance", distance.Values[0], 2*distuv.UnitNormal.Prob(1)+2*distuv.UnitNormal.CDF(1)-1, 3e-3) // half a cell of the grid

	// For n independent draws it is √(2/πn)·∫√(F(1 − F)), to leading order.
	const n, trials = 2000, 200
	spread := integral(func(x float64) float64 { return math.Sqrt(distuv.UnitNormal.CDF(x) * distuv.UnitNormal.CDF(-x)) }, -8, 8)
	both := sl.Must(plain.Compare().Dimension(n).Trials(trials).At(0).Run())
	wantAgreement(t, sl.Must(both.Wasserstein()), trials, []float64{spread * math.Sqrt(2/(math.Pi*n))}, 1.0/n)
}

func TestBadQuestions(t *testing.T) {
	t.Parallel()
	both := sl.Must(lasso.Compare().Dimension(50).At(1).Run())
	for _, p := range []sl.Population{both.Limit.Population, both.Runs.Population} {
		wantError(t, errOf(p.Given(0.5).Quantile(0.5)), "ξ = 0.5", "[0 1]")
		wantError(t, errOf(p.Given(math.NaN()).Density(1)), "Given", "NaN")
		wantError(t, errOf(p.GivenBetween(2, 1).Density(1)), "GivenBetween")
		wantError(t, errOf(p.Given(1).Given(0).Density(1)), "already given")
		wantError(t, errOf(p.Quantile(1.5)), "Quantile", "1.5")
		wantError(t, errOf(p.Share(1, math.NaN())), "Share", "NaN")
		wantError(t, errOf(p.TruePositiveRate(0)), "false-positive rate")
		wantError(t, errOf(p.Density(math.NaN())), "not recorded")
		wantError(t, errOf(p.Expect(nil)), "Expect", "nil")
		wantError(t, errOf(p.Expect(func(x, _ float64) float64 { return math.Sqrt(x) })), "Expect", "NaN", "x = -")
	}
	wantError(t, errOf(both.Limit.Average("loss")), `"loss"`, `"MSE" "overlap"`)
	wantError(t, errOf(both.Convergence()), "Dimensions")
	wantError(t, errOf(new(sl.Limit).ROC(1)), "empty")
}
