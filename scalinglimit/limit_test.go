package scalinglimit_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// plainLaw is the limit's law of x given the signal, with no penalty, noise 1 and a Gaussian start.
func plainLaw(τ float64, signal, start sl.Distribution, ξ, t float64) distuv.Normal {
	first := start.MeanSquare() - 2*start.Mean()*signal.Mean() + signal.MeanSquare()
	decay := math.Exp(-τ * t)
	bias := (signal.MeanSquare() - 2*start.Mean()*signal.Mean() + start.Mean()*start.Mean()) * decay * decay
	return distuv.Normal{Mu: ξ + (start.Mean()-ξ)*decay, Sigma: math.Sqrt(plainMSE(τ, 1, first, t) - bias)}
}

func TestLimitWithNoPenaltyIsTheClosedForm(t *testing.T) {
	t.Parallel()
	spikeAndSlab := sl.Mixture([]sl.Distribution{sl.Point(0), sl.Normal(1, 0.5)}, []float64{4, 1})
	for name, c := range map[string]struct {
		signal, start sl.Distribution
		τ, σ          float64
	}{
		"the example":             {sl.Sparse(0.1, 1), sl.Normal(0, 1), 0.2, 1},
		"a start at a point":      {sl.Sparse(0.1, 1), sl.Point(0.37), 0.2, 1},
		"a far start":             {sl.Sparse(0.1, 1), sl.Normal(50, 1), 0.2, 1},
		"a rare, large signal":    {sl.Sparse(0.001, 30), sl.Normal(0, 1), 0.2, 1},
		"no noise":                {sl.Sparse(0.1, 1), sl.Normal(0, 1), 0.2, 0},
		"an unstable step":        {sl.Sparse(0.1, 1), sl.Normal(0, 1), 2.5, 1},
		"large units":             {sl.Sparse(0.1, 1e6), sl.Normal(0, 1e6), 0.2, 1e6},
		"small units":             {sl.Sparse(0.1, 1e-6), sl.Normal(0, 1e-6), 0.2, 1e-6},
		"a uniform signal":        {sl.Uniform(-1, 2), sl.Laplace(1, 0.5), 0.5, 1},
		"a mixed signal":          {spikeAndSlab, sl.Uniform(0, 1), 0.5, 1},
		"vectors of a user's own": {sl.Empirical([]float64{3, -1, 3, 0.5}), sl.Empirical(sl.LinSpace(-1, 2, 300)), 0.5, 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limit := sl.Must(sl.Regression().Signal(c.signal).Start(c.start).StepSize(c.τ).Noise(c.σ).Limit().At(0, 0.5, 10).Solve())
			first := c.start.MeanSquare() - 2*c.start.Mean()*c.signal.Mean() + c.signal.MeanSquare()
			mse := limit.MSE()
			for i, time := range mse.Times {
				wantNear(t, "MSE over its closed form", mse.Values[i]/plainMSE(c.τ, c.σ, first, time), 1, 1e-5)
			}
			for i, mean := range sl.Must(limit.Expect(func(x, ξ float64) float64 { return (x - ξ) * (x - ξ) })).Values {
				wantNear(t, "the mean square over its closed form", mean/plainMSE(c.τ, c.σ, first, mse.Times[i]), 1, 1e-5)
			}
		})
	}
}

func TestErrorEstimateBoundsTheTrueError(t *testing.T) {
	t.Parallel()
	signal, start := sl.Sparse(0.1, 1), sl.Normal(0, 1)
	for i := range 14 {
		tolerance, model, slack := math.Pow10(-2-i/2), plain, 1e4
		if i%2 == 0 { // by densities
			model, slack = plain.Penalty(ownRidge(0)), 1000
		}
		limit := sl.Must(model.StepSize(0.7).Limit().At(0.2, 2, 10).Tolerance(tolerance).Solve())
		mse, worst := limit.MSE(), 0.0
		for i, time := range limit.Times {
			wantNear(t, "MSE", mse.Values[i], plainMSE(0.7, 1, 1.1, time), mse.Error[i])
		}
		for _, x := range sl.LinSpace(-3, 4, 57) {
			below := sl.Must(limit.Given(1).Share(math.Inf(-1), x))
			for i, time := range limit.Times {
				worst = max(worst, math.Abs(below.Values[i]-plainLaw(0.7, signal, start, 1, time).CDF(x)))
			}
		}
		// The estimate must be safe, and close enough to be of use.
		if estimate := limit.Diagnostics.DistributionError; worst > estimate || estimate > tolerance || estimate > slack*worst {
			t.Errorf("at tolerance %g the true error is %.2g and its estimate %.2g", tolerance, worst, estimate)
		}
	}
}

// ridgeMSE solves the closed linear equations of (⟨xξ⟩, ⟨x²⟩, 1) under the penalty λx².
func ridgeMSE(τ, σ, λ, signalSquare, startSquare, t float64) float64 {
	k := τ + 2*λ
	var flow mat.Dense
	flow.Scale(t, mat.NewDense(3, 3, []float64{
		-k, 0, τ * signalSquare,
		2*τ - 2*τ*τ, τ*τ - 2*k, τ * τ * (σ*σ + signalSquare),
		0, 0, 0,
	}))
	flow.Exp(mat.DenseCopyOf(&flow))
	overlap, second := flow.At(0, 2), flow.At(1, 1)*startSquare+flow.At(1, 2)
	return second - 2*overlap + signalSquare
}

func TestLimitWithRidgeIsTheClosedForm(t *testing.T) {
	t.Parallel()
	for _, λ := range []float64{0.05, 500} {
		limit := sl.Must(plain.Penalty(sl.Ridge(λ)).Limit().At(0.001, 0.1, 10).Tolerance(1e-7).Solve())
		wantCurve(t, limit.MSE(), func(t float64) float64 { return ridgeMSE(0.2, 1, λ, 0.1, 1, t) }, 1e-7)
		wantNear(t, "steady MSE", sl.Must(plain.Penalty(sl.Ridge(λ)).Limit().Steady()).MSE(), ridgeMSE(0.2, 1, λ, 0.1, 1, 200), 1e-5)
	}
}

func TestLimitHasTheClosedFormForAnySettings(t *testing.T) {
	t.Parallel()
	property.Check(t, func(r *rapid.T) {
		τ, σ, λ := rapid.Float64Range(0.01, 1.9).Draw(r, "τ"), rapid.Float64Range(0.1, 3).Draw(r, "σ"), rapid.Float64Range(0, 2).Draw(r, "λ")
		signal := sl.Sparse(rapid.Float64Range(0, 1).Draw(r, "share"), rapid.Float64Range(-5, 5).Draw(r, "value"))
		start := sl.Normal(0, rapid.Float64Range(0, 3).Draw(r, "start"))
		time := rapid.Float64Range(0.01, 30).Draw(r, "t")
		limit, err := sl.Regression().Signal(signal).Start(start).Penalty(sl.Ridge(λ)).StepSize(τ).Noise(σ).Limit().At(time).Tolerance(1e-3).Solve()
		if err != nil {
			r.Fatal(err)
		}
		got, want := limit.MSE().Values[0], ridgeMSE(τ, σ, λ, signal.MeanSquare(), start.MeanSquare(), time)
		if math.Abs(got-want) > limit.MSE().Error[0] {
			r.Fatalf("MSE %g, want %g", got, want)
		}
	})
}

func TestStepSizeMayVaryWithTime(t *testing.T) {
	t.Parallel()
	// A step that falls at once gives two closed forms, end to end.
	stepped := plain.StepSizeFunc(func(t float64) float64 {
		if t < 3.3 {
			return 0.8
		}
		return 0.05
	})
	wantCurve(t, sl.Must(stepped.Limit().At(2, 3.3, 20).Tolerance(1e-7).Solve()).MSE(), func(t float64) float64 {
		return plainMSE(0.05, 1, plainMSE(0.8, 1, 1.1, min(t, 3.3)), max(0, t-3.3))
	}, 1e-7)

	// For τ = 1/(1 + t), w = (1 + t)²·exp(1/(1 + t))·e has the slope exp(1/(1 + t)).
	falling := sl.Must(plain.StepSizeFunc(func(t float64) float64 { return 1 / (1 + t) }).Limit().At(1, 100).Solve())
	wantCurve(t, falling.MSE(), func(t float64) float64 {
		w := 1.1*math.E + integral(func(s float64) float64 { return math.Exp(1 / (1 + s)) }, 0, t)
		return w * math.Exp(-1/(1+t)) / ((1 + t) * (1 + t))
	}, 1e-5)

	stopped := sl.Must(plain.StepSizeFunc(func(t float64) float64 { return math.Max(0, math.Copysign(0.2, 2-t)) }).Limit().At(100).Solve())
	if wantNear(t, "MSE after the steps stop", stopped.MSE().Values[0], plainMSE(0.2, 1, 1.1, 2), 1e-5); stopped.Notes != nil {
		t.Errorf("notes are %q", stopped.Notes)
	}

	warmUp := lasso.Start(sl.Point(0)).StepSizeFunc(func(t float64) float64 { return 0.2 * min(t, 1) })
	wantNear(t, "late MSE after a warm-up", sl.Must(warmUp.Limit().At(100).Tolerance(1e-4).Solve()).MSE().Values[0], references[0].steady, 1e-4)
	wantError(t, errOf(stepped.Limit().Steady()), "constant StepSize")
}

func TestHardStartsKeepMassAndSign(t *testing.T) {
	t.Parallel()
	for name, model := range map[string]sl.RegressionModel{
		"on the kink":    lasso.Start(sl.Point(0)),
		"between cells":  lasso.Start(sl.Point(0.37)),
		"far away":       lasso.Start(sl.Normal(50, 1)),
		"a rare signal":  lasso.Signal(sl.Sparse(0.001, 30)),
		"an elastic net": lasso.Penalty(sl.ElasticNet(0.1, 0.05)).Start(sl.Uniform(-1, 0.5)),
		"trapped":        trapped,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			builder := model.Limit().At(0, 0.01, 2, 10, 1e4)
			limit, finer := sl.Must(builder.Solve()), sl.Must(builder.Tolerance(1e-7).Solve())
			wantCurve(t, limit.MSE(), func(t float64) float64 { return sl.Must(finer.MSE().At(t)) }, 1e-5)
			wantCurve(t, sl.Must(limit.Expect(func(_, _ float64) float64 { return 1 })), func(float64) float64 { return 1 }, 1e-10)
			wantNear(t, "mass error", limit.Diagnostics.MassError, 0, 1e-10)
			// A bin cannot be negative, so any negative density would add to their total.
			for _, time := range limit.Times {
				density := sl.Must(limit.Density(time))
				widths := floats.SubTo(make([]float64, len(density.X)), density.Edges[1:], density.Edges[:len(density.X)])
				wantNear(t, "mass in the bins", floats.Dot(widths, density.Values), 1, 3e-6)
			}
			if name != "trapped" {
				wantNear(t, "late MSE", limit.MSE().Values[4], sl.Must(builder.Steady()).MSE(), 1e-5)
			}
		})
	}
}

func TestKinksAreFoundAnywhere(t *testing.T) {
	t.Parallel()
	// The lasso moved along by 0.31 has the same MSE, with its kink where no edge is.
	const by = 0.31
	moved := plain.Signal(sl.Atoms([]float64{by, 1 + by}, []float64{9, 1})).Start(sl.Normal(by, 1)).
		Penalty(sl.PenaltyFromSlope(func(x float64) float64 { return math.Copysign(0.1, x-by) }))
	r := references[0]
	limit := sl.Must(moved.Limit().At(r.times...).Tolerance(1e-7).Solve())
	wantCurve(t, limit.MSE(), func(t float64) float64 { return r.metric[slices.Index(r.times, t)] }, 1e-7)
	wantNear(t, "steady MSE", sl.Must(moved.Limit().Tolerance(1e-7).Steady()).MSE(), r.steady, 1e-7)
}

func TestCollapseWithNoNoise(t *testing.T) {
	t.Parallel()
	exact := sl.Must(plain.Noise(0).Limit().At(300).Solve()).MSE()
	wantCovered(t, "MSE by closed moments", exact.Values[0], exact.Error[0], plainMSE(0.2, 0, 1.1, 300), 1e-5)

	plain := plain.Penalty(ownRidge(0))
	limit := sl.Must(plain.Noise(0).Limit().At(30, 1000).Solve())
	wantCurve(t, limit.MSE(), func(t float64) float64 { return plainMSE(0.2, 0, 1.1, t) }, 1e-9)
	wantNote(t, limit.Notes, "collapsed")
	wantNear(t, "steady MSE", sl.Must(plain.Noise(0).Limit().Steady()).MSE(), 0, 1e-9)

	_, err := plain.Noise(0).Signal(sl.Point(0)).Start(sl.Point(0)).Limit().At(1).Solve()
	wantError(t, err, "diffusion is zero", "Noise")
}

func TestUnstableStepSize(t *testing.T) {
	t.Parallel()
	for _, model := range []sl.RegressionModel{plain.StepSize(2.5), lasso.StepSize(2.5), plain.StepSize(2)} {
		_, err := model.Limit().Steady()
		wantError(t, err, "StepSize", "below 2")
		if !errors.Is(err, sl.ErrNoSteadyState) {
			t.Errorf("error %v is not ErrNoSteadyState", err)
		}
	}
	if _, err := plain.StepSize(2.5).Limit().At(1000).Solve(); !errors.Is(err, sl.ErrDiverged) {
		t.Errorf("error %v is not ErrDiverged", err)
	}
	for _, τ := range []float64{0.001, 1, 1.99} {
		wantNear(t, "steady MSE", sl.Must(plain.StepSize(τ).Limit().Steady()).MSE(), τ/(2-τ), 1e-5)
	}
}

func TestTimes(t *testing.T) {
	t.Parallel()
	limit := sl.Must(lasso.Limit().At(4, 2, 2, 0).Solve())
	if !slices.Equal(limit.Times, []float64{0, 2, 4}) {
		t.Errorf("times are %v", limit.Times)
	}
	wantNear(t, "MSE at 0", sl.Must(lasso.Limit().At(0).Solve()).MSE().Values[0], 1.1, 1e-9)
	wantNear(t, "median of the start", sl.Must(sl.Must(lasso.Start(sl.Point(0.37)).Limit().At(0).Solve()).Quantile(0.5)).Values[0], 0.37, 0)
	wantError(t, errOf(limit.Density(3.5)), "3.5", "nearest is 4")

	for _, end := range []float64{15, 0.3, 1e-3, 7.7} {
		runs := sl.Must(lasso.Simulate().Dimension(1).Trials(1).Until(end).Run())
		if runs.Times[0] != 0 || runs.Times[50] != end {
			t.Errorf("Until(%g) gives the times %v", end, runs.Times)
		}
	}
	if steps := sl.Must(lasso.Simulate().Dimension(100).At(0.29, 0.2999, 0.57).Run()).Steps; !slices.Equal(steps, []int{29, 29, 57}) {
		t.Errorf("steps are %v", steps)
	}
}
