package scalinglimit_test

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func ojaOverlap(τ, ω, first, t float64) float64 {
	a, b := τ*(ω-τ/2), τ*ω*(1+τ/2)
	return math.Sqrt(a / (b + (a/(first*first)-b)*math.Exp(-2*a*t)))
}

func TestOjaIsTheClosedForm(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		model    sl.PCAModel
		ω, first float64
	}{
		"above the threshold":   {oja, 1, math.Sqrt(0.025)},
		"below the threshold":   {oja.SNR(0.1), 0.1, math.Sqrt(0.025)},
		"a start to rescale":    {oja.Start(sl.Normal(3, 4)), 1, 0.6 * math.Sqrt(0.05)},
		"a tiny first overlap":  {oja.Start(sl.Normal(0, 1)).StartOverlap(1e-4), 1, 1e-4},
		"a signal of mean zero": {oja.Signal(sl.Uniform(-1, 1).Unit()).StartOverlap(0.2), 1, 0.2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limit := sl.Must(c.model.Limit().At(0, 1, 15, 25, 60).Solve())
			wantCurve(t, limit.Overlap(), func(t float64) float64 { return ojaOverlap(0.5, c.ω, c.first, t) }, 1e-5)
			wantCurve(t, sl.Must(limit.Expect(func(x, _ float64) float64 { return x * x })), func(float64) float64 { return 1 }, 1e-5)
			wantNear(t, "steady overlap", sl.Must(c.model.Limit().Steady()).Overlap(), ojaOverlap(0.5, c.ω, c.first, 1000), 1e-5)
		})
	}
}

func TestOjaAtOtherStepSizes(t *testing.T) {
	t.Parallel()
	for _, τ := range []float64{0.05, 1.9, 3} {
		limit := sl.Must(oja.StepSize(τ).Limit().At(1, 40).Solve())
		wantCurve(t, limit.Overlap(), func(t float64) float64 { return ojaOverlap(τ, 1, math.Sqrt(0.025), t) }, 1e-5)
	}
}

func TestSteadyStateAtTheThresholdOwnsUpToItsError(t *testing.T) {
	t.Parallel()
	steady := sl.Must(oja.SNR(0.25).Limit().Steady())
	wantNear(t, "overlap", steady.Overlap(), 0, steady.Diagnostics.Error)
	wantNote(t, steady.Notes, "marginal")
	wantNear(t, "overlap just above", sl.Must(oja.SNR(0.2501).Limit().Steady()).Overlap(), ojaOverlap(0.5, 0.2501, 0.1, 1e7), 1e-5)
}

func TestPCASimulationAgreesWithTheLimit(t *testing.T) {
	t.Parallel()
	const n, trials = 1000, 24
	for name, model := range map[string]sl.PCAModel{"Oja": oja, "sparse": sparsePCA, "leaning": sparsePCA.Signal(sl.Rademacher).StartOverlap(0.5)} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			both := sl.Must(model.Compare().Dimension(n).Trials(trials).At(0, 1, 15).Run())
			wantAgreement(t, both.Gap(), trials, []float64{0, 0, 0}, 1.0/n)
			wantCurve(t, sl.Must(both.Runs.Average("second moment")), func(float64) float64 { return 1 }, 1e-12)
			wantCurve(t, sl.Must(both.Limit.Average("second moment")), func(float64) float64 { return 1 }, 1e-7)
		})
	}
}

func TestPCAFromZeroOverlapStaysThere(t *testing.T) {
	t.Parallel()
	for _, model := range []sl.PCAModel{oja.Start(sl.Normal(0, 1)), sparsePCA.Start(sl.Uniform(-1, 1)), oja.Signal(sl.Rademacher)} {
		limit := sl.Must(model.Limit().At(1, 200).Solve())
		wantCurve(t, limit.Overlap(), func(float64) float64 { return 0 }, 1e-5)
		wantNote(t, limit.Notes, "log n")
	}
}

func TestSparsePCABelowTheThreshold(t *testing.T) {
	t.Parallel()
	weak := sparsePCA.SNR(0.1)
	limit := sl.Must(weak.Limit().At(100).Solve())
	// The second moment escapes to large |x|. The solver of the references gives this value
	// on the domain [−100, 100], and less on narrower ones.
	wantNear(t, "overlap", limit.Overlap().Values[0], 0.0095322, 1e-5)
	wantNear(t, "second moment", sl.Must(limit.Expect(func(x, _ float64) float64 { return x * x })).Values[0], 1, 1e-5)
	_, err := weak.Limit().Steady()
	if wantError(t, err, "too little SNR"); !errors.Is(err, sl.ErrNoSteadyState) {
		t.Errorf("error %v is not ErrNoSteadyState", err)
	}
}

func tiltedWell(x float64) float64 { return (x*x-1)*(x*x-1) + 0.3*x }

var doubleWell = sl.SGD(tiltedWell).Start(sl.Point(1)).StepSize(1).Noise(1)

func TestSGDSettlesInTheGibbsLaw(t *testing.T) {
	t.Parallel()
	weight := func(x float64) float64 { return math.Exp(-2 * tiltedWell(x)) } // 2f/(τσ²)
	mass := integral(weight, -4, 4)
	loss := integral(func(x float64) float64 { return tiltedWell(x) * weight(x) }, -4, 4) / mass
	for _, model := range []sl.SGDModel{
		doubleWell,
		doubleWell.Gradient(func(x float64) float64 { return 4*x*(x*x-1) + 0.3 }),
		doubleWell.StepSize(0.25).Noise(2),
	} {
		builder := model.Limit().At(1000).Tolerance(1e-7)
		limit, steady := sl.Must(builder.Solve()), sl.Must(builder.Steady())
		wantNear(t, "late loss", limit.Metric().Values[0], loss, 1e-7)
		wantNear(t, "steady loss", steady.Metric(), loss, 1e-7)
		for _, p := range []sl.Population{limit.Population, steady.Population} {
			wantNear(t, "chance of the left basin", sl.Must(p.Share(math.Inf(-1), 0.1)).Values[0], integral(weight, -4, 0.1)/mass, 1e-7)
		}
	}
	// No solver can see that a sine goes on for ever, so this is a refusal and not a verdict.
	wantError(t, errOf(sl.SGD(math.Sin).StepSize(1).Limit().Steady()), "cannot meet the tolerance", "rise on both sides")
}

func TestSGDOnAParabolaIsOrnsteinUhlenbeck(t *testing.T) {
	t.Parallel()
	model := sl.SGD(func(x float64) float64 { return (x - 2) * (x - 2) / 2 }).Target(2).Noise(3)
	for _, model := range []sl.SGDModel{model.StepSize(0.5), model.StepSizeFunc(func(float64) float64 { return 0.5 })} {
		wantCurve(t, sl.Must(model.Limit().At(0.1, 3).Solve()).MSE(), func(t float64) float64 { return 2.25 + (4-2.25)*math.Exp(-t) }, 1e-5)
	}
}

func TestSGDSimulationAgreesWithTheLimit(t *testing.T) {
	t.Parallel()
	const n, trials = 300, 24
	both := sl.Must(doubleWell.Compare().Dimension(n).Trials(trials).At(0.5, 3).Run())
	// Euler's steps of 1/n raise the loss by about f″·Λ/(8n), and f″ is near 8 in a well.
	wantAgreement(t, both.Gap(), trials, []float64{0, 0}, 1.0/n)
	wantAgreement(t, sl.Must(both.Runs.Share(math.Inf(-1), 0)), trials, sl.Must(both.Limit.Share(math.Inf(-1), 0)).Values, 1.0/n)
}

// signError is regression with each residual replaced by its sign.
func signError(τ, σ float64) sl.AlgorithmModel {
	return sl.Algorithm("sign-error regression").Signal(sl.Sparse(0.1, 1)).Start(sl.Normal(0, 1)).
		OrderParameter("e", func(x, ξ float64) float64 { return (x - ξ) * (x - ξ) }).
		Drift(func(c sl.Coordinate) float64 {
			return τ * math.Sqrt(2/math.Pi/(σ*σ+c.Order("e"))) * (c.Signal - c.X)
		}).
		Diffusion(func(sl.State) float64 { return τ * τ }).
		Update(func(s sl.Step) {
			root := math.Sqrt(float64(len(s.X)))
			residual := σ*s.Noise + (floats.Dot(s.Inputs, s.Signal)-floats.Dot(s.Inputs, s.X))/root
			floats.AddScaled(s.X, math.Copysign(τ, residual)/root, s.Inputs)
		})
}

func TestSignErrorFollowsItsODE(t *testing.T) {
	t.Parallel()
	const τ, σ, n, trials = 0.4, 0.7, 500, 24
	rate := func(e float64) float64 { return τ*τ - 2*τ*math.Sqrt(2/math.Pi)*e/math.Sqrt(σ*σ+e) }
	both := sl.Must(signError(τ, σ).Compare().Dimension(n).Trials(trials).Tolerance(1e-7).At(0.5, 4).Run())
	for i, e := range both.Limit.MSE().Values {
		// The time to reach e is ∫de/e′, and an error in e shifts it by that error over e′.
		elapsed := integral(func(e float64) float64 { return -1 / rate(e) }, e, 1.1)
		wantNear(t, "error in the MSE", (elapsed-both.Limit.Times[i])*rate(e), 0, 1e-7)
	}
	wantAgreement(t, both.Gap(), trials, []float64{0, 0}, 1.0/n)
	wantNear(t, "rate at the steady state", rate(sl.Must(signError(τ, σ).Limit().Steady()).MSE()), 0, 1e-6)
}

func TestOwnAlgorithmsGiveTheBuiltInResults(t *testing.T) {
	t.Parallel()
	shrink := func(x []float64, by float64) {
		for i := range x {
			x[i] -= sl.L1(by).Slope(x[i]) / float64(len(x))
		}
	}
	ownLasso := sl.Algorithm("lasso").Signal(sl.Sparse(0.1, 1)).Start(sl.Normal(0, 1)).
		OrderParameter("e", func(x, ξ float64) float64 { return (x - ξ) * (x - ξ) }).
		Drift(func(c sl.Coordinate) float64 { return 0.2*(c.Signal-c.X) - math.Copysign(0.1, c.X) }).
		Diffusion(func(s sl.State) float64 { return 0.04 * (1 + s.Order("e")) }).
		Update(func(s sl.Step) {
			root := math.Sqrt(float64(len(s.X)))
			floats.AddScaled(s.X, 0.2*(s.Noise+(floats.Dot(s.Inputs, s.Signal)-floats.Dot(s.Inputs, s.X))/root)/root, s.Inputs)
			shrink(s.X, 0.1)
		})
	diffusion := func(s sl.State) float64 { return 0.25 * (1 + s.Order("Q")*s.Order("Q")) }
	ownPCA := sl.Algorithm("sparse PCA").Signal(sl.Sparse(0.05, 1).Unit()).Start(sl.Normal(math.Sqrt(0.5), math.Sqrt(0.5))).Metric("overlap").
		OrderParameter("Q", func(x, ξ float64) float64 { return x * ξ }).
		OrderParameter("R", func(x, _ float64) float64 { return 0.27 * math.Abs(x) }).
		OrderParameter("S", func(x, _ float64) float64 { return x * x }).
		Drift(func(c sl.Coordinate) float64 {
			q := c.Order("Q")
			return 0.5*q*c.Signal - math.Copysign(0.27, c.X) - c.X*(0.5*q*q-c.Order("R")+diffusion(c.State)/2)/c.Order("S")
		}).
		Diffusion(diffusion).
		Update(func(s sl.Step) {
			n, y := float64(len(s.X)), s.Inputs
			if s.Time == 0 {
				floats.Scale(math.Sqrt(n)/floats.Norm(s.X, 2), s.X)
			}
			floats.AddScaled(y, s.Noise/math.Sqrt(n), s.Signal)
			floats.AddScaled(s.X, 0.5*floats.Dot(y, s.X)/n, y)
			shrink(s.X, 0.27)
			floats.Scale(math.Sqrt(n)/floats.Norm(s.X, 2), s.X)
		})

	for name, pair := range map[string][2]threeVerbs{"lasso": {ownLasso, lasso}, "PCA": {ownPCA, sparsePCA}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var results [2]*sl.Comparison
			var steady [2]float64
			for i, model := range pair {
				results[i] = sl.Must(model.Compare().Dimension(100).Trials(2).At(1, 5).Tolerance(1e-6).Run())
				steady[i] = sl.Must(model.Limit().Tolerance(1e-6).Steady()).Metric()
			}
			wantCurve(t, results[0].Limit.Metric(), func(t float64) float64 { return sl.Must(results[1].Limit.Metric().At(t)) }, 1e-6)
			wantNear(t, "steady metric", steady[0], steady[1], 1e-6)
			// One seed feeds both the same samples, so they differ by rounding alone.
			wantCurve(t, results[0].Runs.Metric(), func(t float64) float64 { return sl.Must(results[1].Runs.Metric().At(t)) }, 1e-6)
		})
	}
}
