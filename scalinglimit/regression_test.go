package scalinglimit_test

import (
	"errors"
	"flag"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

var (
	quarterTwos = sl.Sparse(0.25, 2)
	twoLevels   = sl.Atoms([]float64{0.4, 1.6}, []float64{1, 1})
	impulsive   = sl.Mixture([]sl.Distribution{sl.Normal(0, 0.3), sl.Normal(0, 5)}, []float64{0.9, 0.1})
	quartic     = sl.LossFromSlope(func(u, y float64) float64 { return u * (u*u - y) })

	fitting    = sl.Regression().Signal(quarterTwos).Start(sl.Normal(0, 1)).StepSize(0.5)
	classifier = sl.Classification().Signal(quarterTwos).Start(sl.Normal(0, 1)).StepSize(1).Penalty(sl.Ridge(0.01)).InputVariances(twoLevels)
	tracker    = fitting.Loss(sl.HuberLoss(0.5)).NoiseLaw(impulsive).SignalDrift(0.01, 0.02)
	retrieval  = fitting.Start(sl.Normal(0.5, 0.5)).StepSize(0.04).Response(func(v float64) float64 { return v * v }).Noise(0).Loss(quartic)
)

// ownRidge is Ridge in a form that hides its linearity, so that the moments are not used.
func ownRidge(strength float64) sl.Penalty {
	return sl.PenaltyFromSlope(func(x float64) float64 { return 2 * strength * x })
}

func init() {
	meanFieldFamily.add("classification", classifier, finiteBias, map[string]sl.Model{
		"InputVariances": classifier.InputVariances(sl.Point(-1)), "Response": classifier.Response(nil),
	})
	meanFieldFamily.add("sparse classification", classifier.Penalty(sl.L1(0.05)), finiteBias, nil)
	meanFieldFamily.add("tracking", tracker, finiteBias, map[string]sl.Model{
		"SignalDrift": tracker.SignalDrift(-1, 1), "Loss": tracker.Loss(sl.HuberLoss(0)), "NoiseLaw": tracker.NoiseLaw(sl.Distribution{}),
	})
	sampled := meanFieldFamily
	sampled.compare = func(m sl.Model) sl.ComparisonBuilder { return meanFieldFamily.compare(m).Tolerance(0.03) }
	sampled.add("sparse tracking", tracker.Penalty(sl.L1(0.05)), finiteBias, nil)
	meanFieldFamily.add("phase retrieval", retrieval, finiteBias, map[string]sl.Model{"StartOverlap": retrieval.StartOverlap(2)})
}

// wantSame checks that two limits agree on each named average, within their errors.
func wantSame(t *testing.T, what string, a, b *sl.Limit, names ...string) {
	t.Helper()
	for _, name := range names {
		wantSameCurve(t, what, sl.Must(a.Average(name)), sl.Must(b.Average(name)))
	}
}

func wantSameCurve(t *testing.T, what string, a, b sl.Curve) {
	t.Helper()
	for i, time := range a.Times {
		if !(math.Abs(a.Values[i]-b.Values[i]) <= a.Error[i]+b.Error[i]) {
			t.Errorf("%s: the %s at t = %g is %.9g ± %.1g, and also %.9g ± %.1g", what, a.Name, time, a.Values[i], a.Error[i], b.Values[i], b.Error[i])
		}
	}
}

// The values are from an independent program, with fixed quadrature rules, to 8 digits.
func TestLossesMeetTheReferences(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		model       sl.RegressionModel
		times, want []float64
	}{
		"logistic":        {classifier, []float64{1, 4, 16}, []float64{1.548208, 0.9624586, 0.5786168}},
		"Huber":           {tracker, []float64{1, 4, 16}, []float64{1.5812812, 0.68438462, 0.068694801}},
		"phase retrieval": {retrieval, []float64{1, 8, 24}, []float64{0.96297502, 0.69409661, 0.16571902}},
	} {
		for _, tolerance := range []float64{1e-3, 1e-5, 1e-8} {
			limit := sl.Must(c.model.Limit().At(c.times...).Tolerance(tolerance).Solve())
			mse := limit.MSE()
			for i, want := range c.want {
				wantCovered(t, name, mse.Values[i], mse.Error[i]+4e-8*want, want, tolerance+4e-8)
			}
			if !strings.Contains(limit.String(), "Solved by closed moments") || limit.Notes != nil {
				t.Errorf("want the method, and no notes:\n%v", limit)
			}
		}
	}
}

func TestLossesWithKnownLimits(t *testing.T) {
	t.Parallel()
	solve := func(m sl.Model) *sl.Limit { return sl.Must(m.Limit().At(0, 0.3, 3, 20).Solve()) }
	for _, model := range []sl.RegressionModel{plain, lasso} {
		wantSame(t, "a huge threshold", solve(model.Loss(sl.HuberLoss(1e9))), solve(model), "MSE", "overlap")
	}
	const τ = 0.5
	signError := sl.Algorithm("sign-error").Signal(quarterTwos).Start(sl.Normal(0, 1)).
		OrderParameter("e", func(x, ξ float64) float64 { return (x - ξ) * (x - ξ) }).
		Diffusion(func(sl.State) float64 { return τ * τ })
	for _, β := range []float64{0, 0.1} {
		own := signError.Drift(func(c sl.Coordinate) float64 {
			return τ*math.Sqrt(2/math.Pi)*(c.Signal-c.X)/math.Sqrt(1+c.Order("e")) - math.Copysign(β, c.X)
		})
		wantSame(t, "absolute loss", solve(fitting.Loss(sl.AbsoluteLoss()).Penalty(sl.L1(β))), solve(own), "MSE", "overlap")
	}
	// Variances of 4 are the same as a step 4 times as long, with half the noise.
	wantSame(t, "one variance", solve(lasso.InputVariances(sl.Point(4)).StepSize(0.05).Noise(2)), solve(lasso), "MSE", "overlap")
}

func TestOwnSlopesMatchTheBuiltInLosses(t *testing.T) {
	t.Parallel()
	huber := sl.LossFromSlope(func(u, y float64) float64 { return max(-0.5, min(u-y, 0.5)) })
	hinge := sl.LossFromSlope(func(u, y float64) float64 { return -y * max(0, math.Copysign(1, 1-y*u)) })
	for name, pair := range map[string][2]sl.RegressionModel{
		"Huber": {tracker, tracker.Loss(huber)},
		"hinge": {classifier.Start(sl.Point(0)).Loss(sl.HingeLoss()), classifier.Start(sl.Point(0)).Loss(hinge)},
	} {
		wantSame(t, name, sl.Must(pair[0].Limit().At(0.5, 2).Solve()), sl.Must(pair[1].Limit().At(0.5, 2).Tolerance(1e-3).Solve()), "MSE", "overlap")
	}
}

func TestTheThreeMethodsAgree(t *testing.T) {
	t.Parallel()
	solve := func(m sl.Model, method string) *sl.Limit {
		t.Helper()
		tolerance := map[string]float64{"closed moments": 1e-5, "densities": 1e-4, "particles": 0.02}[method]
		limit := sl.Must(m.Limit().At(0, 0.5, 2).Tolerance(tolerance).Solve())
		if limit.Diagnostics.Method != method {
			t.Fatalf("the method is %q, want %q", limit.Diagnostics.Method, method)
		}
		return limit
	}
	for name, model := range map[string]sl.RegressionModel{
		"logistic":        classifier.Start(sl.Point(0)),
		"hinge":           classifier.Loss(sl.HingeLoss()).Start(sl.Uniform(-1, 2)).InputVariances(sl.Uniform(0.5, 2)),
		"Huber":           tracker.SignalDrift(0, 0).Signal(sl.Uniform(-1, 2)),
		"phase retrieval": retrieval.StartOverlap(0.2),
	} {
		moments, densities := solve(model.Penalty(sl.Ridge(0.05)), "closed moments"), solve(model.Penalty(ownRidge(0.05)), "densities")
		wantSame(t, name, moments, densities, "MSE", "overlap")
		wantSameCurve(t, name, moments.Metric(), densities.Metric())
		wantSameCurve(t, name, sl.Must(moments.GivenBetween(0.5, 2).Share(0.2, 1)), sl.Must(densities.GivenBetween(0.5, 2).Share(0.2, 1)))
	}
	drifting := tracker.InputVariances(twoLevels).SignalDrift(0.2, 0.3)
	wantSame(t, "a drift", solve(drifting.Penalty(sl.Ridge(0.05)), "closed moments"), solve(drifting.Penalty(ownRidge(0.05)), "particles"),
		"MSE", "overlap", "loss", "prediction error")
	wantSame(t, "next to no drift", solve(lasso, "densities"), solve(lasso.SignalDrift(1e-12, 0), "particles"), "MSE", "overlap")

	moments, densities := sl.Must(classifier.Limit().Steady()), sl.Must(classifier.Penalty(ownRidge(0.01)).Limit().Steady())
	wantNear(t, "the steady accuracy", moments.Metric(), densities.Metric(), moments.MetricError()+densities.MetricError())
}

var combinations = flag.Int("combinations", 10, "how many random regressions to hold against their runs, up to 100")

func TestAnyCombinationAgreesWithItsRuns(t *testing.T) {
	t.Parallel()
	const trials, n = 24, 160
	tukey := sl.LossFromSlope(func(u, y float64) float64 { return (u - y) * math.Pow(max(0, 1-(u-y)*(u-y)/9), 2) })
	left, failing := *combinations, false
	property.Check(t, func(r *rapid.T) {
		if left--; left < 0 && !failing {
			return
		}
		defer func() { failing = failing || r.Failed() }() // so that the case can be shrunk
		model, losses := sl.Regression(), []sl.Loss{sl.SquaredLoss(), sl.AbsoluteLoss(), sl.HuberLoss(0.7), tukey}
		if rapid.Bool().Draw(r, "labels") {
			model, losses = sl.Classification(), []sl.Loss{sl.LogisticLoss(), sl.HingeLoss(), sl.SquaredLoss()}
			model = model.NoiseLaw(rapid.SampledFrom([]sl.Distribution{sl.Point(0), sl.Normal(0.5, 1)}).Draw(r, "noise"))
		} else {
			model = model.NoiseLaw(rapid.SampledFrom([]sl.Distribution{sl.Point(0), sl.Rademacher, sl.Laplace(0.2, 0.5), impulsive}).Draw(r, "noise"))
		}
		drift := rapid.SampledFrom([][2]float64{{}, {}, {0.3, 0.4}, {0, 0.1}}).Draw(r, "drift")
		model = model.Signal(quarterTwos).Loss(rapid.SampledFrom(losses).Draw(r, "loss")).SignalDrift(drift[0], drift[1]).
			Start(rapid.SampledFrom([]sl.Distribution{sl.Point(0), sl.Normal(0.3, 1)}).Draw(r, "start")).
			Penalty(rapid.SampledFrom([]sl.Penalty{{}, sl.Ridge(0.1), sl.L1(0.1), sl.Tanh(0.1, 2)}).Draw(r, "penalty")).
			InputVariances(rapid.SampledFrom([]sl.Distribution{sl.Point(1), twoLevels, sl.Uniform(0.5, 1.5)}).Draw(r, "variances")).
			StepSize(rapid.Float64Range(0.2, 0.8).Draw(r, "τ"))
		if rapid.IntRange(0, 3).Draw(r, "schedule") == 3 {
			model = model.StepSizeFunc(pulse(0, 0.8, 0.7, 0.2))
		}
		both, err := model.Compare().Dimension(n).Trials(trials).Tolerance(0.03).At(0.5, 2).Run()
		if err != nil {
			r.Fatal(err)
		}
		for _, name := range []string{"MSE", "prediction error", both.Limit.Metric().Name} {
			limit, runs := sl.Must(both.Limit.Average(name)), sl.Must(both.Runs.Average(name))
			for i, want := range limit.Values { // Student's bound for one false alarm in 10⁵, and a bias of order 1/n
				if !(math.Abs(runs.Values[i]-want) <= 5.6*runs.StdErr[i]+limit.Error[i]+2*want/n) {
					r.Fatalf("the %s is\n%v\nagainst\n%v\nfor %v", name, limit, runs, both.Limit.Parameters)
				}
			}
		}
	})
}

func TestDegenerateStarts(t *testing.T) {
	t.Parallel()
	mse := func(m sl.RegressionModel, time float64) (value, err float64) {
		t.Helper()
		curve := sl.Must(m.Limit().At(time).Solve()).MSE()
		return curve.Values[0], curve.Error[0]
	}
	aligned := fitting.Signal(sl.Point(1)).Start(sl.Point(1))
	got, slack := mse(aligned.Loss(sl.HuberLoss(1e9)), 2)
	wantCovered(t, "from a perfect fit", got, slack, plainMSE(0.5, 1, 0, 2), 1e-5)
	for _, still := range []sl.RegressionModel{aligned.Noise(0).Loss(sl.AbsoluteLoss()), retrieval.Signal(sl.Point(1)).Start(sl.Point(1))} {
		if got, _ := mse(still, 5); got > 1e-30 { // a slope's fused product leaves its rounding
			t.Errorf("a perfect fit with no noise has the MSE %g", got)
		}
	}
	// With no signal, labels are coin tosses, and squared loss sees them as noise of variance 1.
	coins := sl.Classification().Signal(sl.Point(0)).Loss(sl.SquaredLoss()).StepSize(0.5)
	got, slack = mse(coins, 2)
	wantCovered(t, "with no signal", got, slack, plainMSE(0.5, 1, 0, 2), 1e-5)
	wantCurve(t, sl.Must(coins.Limit().Until(2).Solve()).Metric(), func(float64) float64 { return 0.5 }, 1e-9)
	// A random walk from 0 adds ν to the MSE's rate, as a noise of variance ν/τ² would.
	got, slack = mse(fitting.Signal(sl.Point(0)).Start(sl.Point(0)).Noise(0).SignalDrift(0, 0.25), 2)
	wantCovered(t, "a drift from 0", got, slack, plainMSE(0.5, 1, 0, 2), 1e-5)

	if got, slack := mse(retrieval, 2000); got > slack || slack > 1e-18 {
		t.Errorf("noiseless phase retrieval ends at %g ± %g", got, slack)
	}
	for _, start := range []sl.Distribution{sl.Point(0), sl.Normal(0, 1)} {
		blind := sl.Must(retrieval.Start(start).Limit().At(100).Solve())
		wantNote(t, blind.Notes, "StartOverlap")
		wantNear(t, "the overlap on a saddle", blind.Overlap().Values[0], 0, 0)
	}
}

func TestSearchesByParticles(t *testing.T) {
	t.Parallel()
	drifting := fitting.SignalDrift(0.5, 0.5)
	exact, sampled := drifting.Penalty(sl.Ridge(0.05)), drifting.Penalty(ownRidge(0.05))
	want, got := sl.Must(exact.Limit().Steady()), sl.Must(sampled.Limit().Tolerance(0.03).Steady())
	wantNear(t, "the steady MSE", got.MSE(), want.MSE(), got.MetricError())
	if testing.Short() {
		return
	}
	arrival := sl.Must(sl.Reach(sampled).MSE(1).Horizon(5).Tolerance(0.03).Solve())
	wantNear(t, "the time", arrival.Time, sl.Must(sl.Reach(exact).MSE(1).Solve()).Time, arrival.TimeError)
}

func TestLossesInAnyUnits(t *testing.T) {
	t.Parallel()
	for _, k := range []float64{1e-7, 1e6} {
		// The signal is k times as large, and the inputs and the clock k times as small.
		model := classifier.Signal(sl.Sparse(0.25, 2*k)).Start(sl.Normal(0, k)).StepSize(k * k).
			InputVariances(sl.Atoms([]float64{0.4 / (k * k), 1.6 / (k * k)}, []float64{1, 1}))
		mse := sl.Must(model.Limit().At(4).Solve()).MSE()
		wantCovered(t, "logistic", mse.Values[0], mse.Error[0]+4e-8*k*k, 0.9624586*k*k, 1e-5)

		noise := sl.Mixture([]sl.Distribution{sl.Normal(0, 0.3*k), sl.Normal(0, 5*k)}, []float64{0.9, 0.1})
		own := sl.LossFromSlope(func(u, y float64) float64 { return max(-0.5*k, min(u-y, 0.5*k)) })
		mse = sl.Must(tracker.Signal(sl.Sparse(0.25, 2*k)).Start(sl.Normal(0, k)).NoiseLaw(noise).Loss(own).SignalDrift(0.01, 0.02*k*k).Limit().At(4).Solve()).MSE()
		wantCovered(t, "Huber", mse.Values[0], mse.Error[0]+4e-8*k*k, 0.68438462*k*k, 1e-5)
	}
}

func TestTuningForTheLongRun(t *testing.T) {
	t.Parallel()
	// On a random walk e = (τ²σ² + ν)/(τ(2 − τ)), which is least where σ²τ² + ντ = ν.
	const σ, ν = 0.5, 0.01
	walk := fitting.Noise(σ).SignalDrift(0, ν)
	τ := (math.Sqrt(ν*ν+4*σ*σ*ν) - ν) / (2 * σ * σ)
	tuned := sl.Must(walk.Tune().StepSize(0.001, 3).Steady())
	wantNear(t, "the best step over its closed form", tuned.Get("StepSize")/τ, 1, 1e-2)
	wantCovered(t, "the least MSE", tuned.Value, tuned.Error+1e-6*tuned.Value, (τ*τ*σ*σ+ν)/(τ*(2-τ)), 2e-5)
	if course := tuned.Course.Values; !strings.Contains(tuned.String(), "in the steady state") || course[50] > 1.03*tuned.Value || course[20] < 1.02*tuned.Value {
		t.Errorf("%v\nwant a course that just settles:\n%v", tuned, tuned.Course)
	}
	wantError(t, errOf(walk.Tune().Schedule(0.01, 1).Steady()), "Schedule", "steady state")
	if _, err := classifier.SignalDrift(0, ν).Limit().Steady(); !errors.Is(err, sl.ErrNoSteadyState) {
		t.Errorf("the error is %v", err)
	}

	critical := sl.Must(sl.Critical(sl.Stability, func(k sl.Knobs) sl.RegressionModel {
		return walk.InputVariances(sl.Atoms([]float64{1, 4}, []float64{1, 1})).StepSize(k.Get("step"))
	}, sl.Between("step", 0.1, 2).Points(3)).Solve())
	wantNear(t, "the largest stable step", critical.Value, 2/2.5, critical.Error)
	arrival := sl.Must(sl.Reach(tracker).MSE(0.68438462).Solve())
	wantNear(t, "the time of the reference's MSE", arrival.Time, 4, arrival.TimeError+1e-7)
}

func TestBadLossSettingsAreNamed(t *testing.T) {
	t.Parallel()
	slope := func(f func(u, y float64) float64) sl.RegressionModel { return fitting.Loss(sl.LossFromSlope(f)) }
	cauchy := sl.StudentT(1, 1)
	for _, c := range []struct {
		model sl.RegressionModel
		words []string
	}{
		{slope(nil), []string{"Loss", "nil"}},
		{slope(func(u, _ float64) float64 { return math.Sqrt(u) }), []string{"LossFromSlope", "NaN", "prediction = -"}},
		{slope(func(_, _ float64) float64 { panic("boom") }), []string{"LossFromSlope", "boom"}},
		{slope(func(_, _ float64) float64 { return math.Inf(1) }), []string{"LossFromSlope", "infinite"}},
		{slope(func(u, y float64) float64 { return math.Sin(1e9 * (u - y)) }), []string{"Loss", "too rough"}},
		{slope(func(u, y float64) float64 { return u - y }).NoiseLaw(cauchy), []string{"NoiseLaw", "variance"}},
		{fitting.Response(math.Log), []string{"Response", "v = -"}},
		{fitting.NoiseLaw(sl.Mixture([]sl.Distribution{sl.Gaussian, sl.StudentT(2, 1)}, []float64{99, 1})), []string{"NoiseLaw", "no finite variance", "HuberLoss"}},
		{fitting.NoiseLaw(sl.StudentT(0, 1)), []string{"NoiseLaw", "degrees"}},
		{fitting.Signal(cauchy), []string{"Signal", "heavy tails"}},
		{fitting.InputVariances(sl.Normal(1, 1)), []string{"InputVariances", "negative"}},
		{fitting.InputVariances(sl.Point(0)), []string{"InputVariances"}},
		{fitting.SignalDrift(0, math.NaN()), []string{"ν in SignalDrift"}},
	} {
		wantError(t, errOf(c.model.Limit().At(1).Solve()), c.words...)
		wantError(t, errOf(c.model.Simulate().Dimension(20).At(1).Run()), c.words...)
	}
	wantError(t, errOf(fitting.SignalDrift(30, 1).Simulate().Dimension(20).At(1).Run()), "SignalDrift", "Dimension")
	wantError(t, errOf(tracker.Simulate().NoiseShape(sl.Rademacher).At(1).Run()), "NoiseShape", "NoiseLaw")
	wantNote(t, sl.Must(fitting.Loss(sl.AbsoluteLoss()).Simulate().Dimension(20).NoiseShape(sl.Rademacher).At(1).Run()).Notes, "NoiseLaw")
	wantNote(t, sl.Must(classifier.Signal(sl.Sparse(0.05, 1)).Simulate().Dimension(21).At(1).Run()).Notes, "InputVariances")
	wantError(t, errOf(tracker.Paths().Given(0).At(1).Run()), "Paths", "SignalDrift")
	wantError(t, errOf(classifier.Check().Run()), "Check", "InputVariances")

	_, err := retrieval.StepSize(1).Limit().At(10).Solve()
	if wantError(t, err, "t = 0.2"); !errors.Is(err, sl.ErrDiverged) {
		t.Errorf("error %v is not ErrDiverged", err)
	}
}

func TestHeavyTailedNoise(t *testing.T) {
	t.Parallel()
	// Near a perfect fit, sign-error regression has e = τ/(4p), for the noise's density p at 0.
	const τ = 1e-7
	for degrees, density := range map[float64]float64{1: 1 / math.Pi, 3: 2 / (math.Pi * math.Sqrt(3))} {
		steady := sl.Must(fitting.StepSize(τ).Loss(sl.AbsoluteLoss()).NoiseLaw(sl.StudentT(degrees, 1)).Limit().Steady())
		wantNear(t, "the MSE over its closed form", steady.MSE()/(τ/(4*density)), 1, 1e-5)
	}
	own := sl.LossFromSlope(func(u, y float64) float64 { return max(-1, min(u-y, 1)) })
	solve := func(loss sl.Loss) *sl.Limit {
		return sl.Must(fitting.Loss(loss).NoiseLaw(sl.StudentT(1, 1)).Limit().At(2).Tolerance(1e-3).Solve())
	}
	wantSame(t, "Cauchy noise", solve(own), solve(sl.HuberLoss(1)), "MSE")
	wantNear(t, "the variance", sl.StudentT(2.1, 2).MeanSquare(), 4*21, 1e-9)
}

func TestAnyLossAnswersForOneCoordinate(t *testing.T) {
	t.Parallel()
	model := classifier.InputVariances(sl.Point(2)).Penalty(sl.L1(0.05)).Loss(sl.HingeLoss())
	if evidence := sl.Must(model.Check().Dimensions(32, 128).Samples(8000).Run()); evidence.Verdict == sl.Rejected {
		t.Error(evidence)
	}
	// With no penalty the steady potential is a parabola, whose well is at the mean estimate.
	model = model.Penalty(sl.Penalty{})
	mean := sl.Must(sl.Must(model.Limit().Steady()).Given(2).Expect(func(x, _ float64) float64 { return x }))
	wantNear(t, "the well", sl.Must(model.Potential().Given(2).Steady()).Wells[0].Position, mean.Values[0], 1e-4)
}

func TestLinearLawsOfAnyStartAndSignal(t *testing.T) {
	t.Parallel()
	signal := sl.Mixture([]sl.Distribution{sl.Point(0), sl.Laplace(1, 0.5), sl.Empirical(sl.LinSpace(-2, 2, 3000))}, []float64{2, 1, 1})
	for _, start := range []sl.Distribution{sl.Laplace(1, 0.5), sl.Empirical(sl.LinSpace(-1, 2, 300))} {
		limit := sl.Must(classifier.Signal(signal).Start(start).StartOverlap(0.3).Limit().At(1).Solve())
		wantSameCurve(t, start.String(), sl.Must(limit.Expect(func(x, ξ float64) float64 { return (x - ξ) * (x - ξ) })), limit.MSE())
		whole, zeros, rest := sl.Must(limit.Share(0, 1)), sl.Must(limit.Given(0).Share(0, 1)), sl.Must(limit.GivenNonzero().Share(0, 1))
		wantNear(t, "a share, from its parts", (zeros.Values[0]+rest.Values[0])/2, whole.Values[0], whole.Error[0])
	}
}

func TestOwnMetricAndStartOverlap(t *testing.T) {
	t.Parallel()
	model := ownLMS.Start(sl.Normal(0, 1)).StartOverlap(0.6).Track("q", func(x, _ float64) float64 { return x * x }).
		MetricFunc("alignment", func(s sl.State) float64 { return s.Order("overlap") * s.Order("overlap") / s.Order("q") })
	both := sl.Must(model.Compare().Dimension(200).Trials(20).At(0, 2).Run())
	limit, want := both.Limit.Metric(), make([]float64, 2)
	for i, time := range limit.Times {
		m := 1 - 0.4*math.Exp(-0.5*time)
		want[i] = m * m / (plainMSE(0.5, 1, 0.8, time) + 2*m - 1)
		wantCovered(t, limit.Name, limit.Values[i], limit.Error[i], want[i], 1e-4)
	}
	wantAgreement(t, both.Runs.Metric(), 20, want, finiteBias)

	trials, overlaps, sizes := sl.Must(both.Runs.ByTrial("alignment")), sl.Must(both.Runs.ByTrial("overlap")), sl.Must(both.Runs.ByTrial("q"))
	var mean float64
	for i, trial := range trials {
		wantNear(t, "a trial's metric", trial.Values[1], overlaps[i].Values[1]*overlaps[i].Values[1]/sizes[i].Values[1], 1e-14)
		mean += trial.Values[1] / 20
	}
	wantNear(t, "the trials' mean", mean, both.Runs.Metric().Values[1], 1e-14)

	wantError(t, errOf(both.Runs.ByTrial("none")), "none", "alignment")
	wantError(t, errOf(model.MetricFunc("q", nil).Limit().At(1).Solve()), "MetricFunc", "name of its own")
	wantError(t, errOf(model.MetricFunc("bad", func(s sl.State) float64 { return s.Order("none") }).Limit().At(1).Solve()), "MetricFunc", "none")
}
