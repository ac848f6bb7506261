package scalinglimit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// finiteMSE is the exact mean of the MSE with no penalty after some steps at dimension n,
// for inputs with the fourth moment κ.
func finiteMSE(n int, τ, σ, κ, start float64, steps []int) (means []float64) {
	size := float64(n)
	factor := 1 - 2*τ/size + τ*τ*(size+κ-1)/(size*size)
	steady := τ * τ * σ * σ / size / (1 - factor)
	for _, k := range steps {
		means = append(means, steady+(start-steady)*math.Pow(factor, float64(k)))
	}
	return means
}

func TestSimulationFollowsTheExactRecursion(t *testing.T) {
	t.Parallel()
	root3 := math.Sqrt(3)
	model := sl.Regression().Signal(sl.Point(1)).StepSize(0.6).Noise(0.5)
	for name, c := range map[string]struct {
		simulation sl.SimulationBuilder
		κ          float64
	}{
		"Gaussian":   {model.Simulate(), 3},
		"Rademacher": {model.Simulate().Inputs(sl.Rademacher).NoiseShape(sl.Rademacher), 1},
		"Laplace":    {model.Simulate().Inputs(sl.Laplace(0, 1).Unit()).NoiseShape(sl.Uniform(-root3, root3)), 6},
		"generated":  {model.Simulate().InputsFunc(func(r *rand.Rand) float64 { return root3 * (2*r.Float64() - 1) }).NoiseShapeFunc((*rand.Rand).NormFloat64), 1.8},
	} {
		for n, trials := range map[int]int{1: 4000, 7: 4000, 1003: 20} {
			t.Run(fmt.Sprint(name, " at n = ", n), func(t *testing.T) {
				t.Parallel()
				runs := sl.Must(c.simulation.Dimension(n).Trials(trials).At(0.5, 1).Run())
				wantAgreement(t, runs.MSE(), trials, finiteMSE(n, 0.6, 0.5, c.κ, 1, runs.Steps), 0)
			})
		}
	}
}

func TestSimulationAgreesWithTheLimit(t *testing.T) {
	t.Parallel()
	const n, trials = 600, 24
	huber := sl.PenaltyFromSlope(func(x float64) float64 { return max(-0.2, min(x, 0.2)) })
	for name, model := range map[string]sl.RegressionModel{
		"lasso":          lasso,
		"tanh":           trapped,
		"elastic net":    lasso.Penalty(sl.ElasticNet(0.1, 0.2)).Signal(sl.Uniform(-1, 1)),
		"own penalty":    plain.Penalty(huber),
		"a falling step": lasso.StepSizeFunc(func(t float64) float64 { return 1 / (1 + t) }),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			both := sl.Must(model.Compare().Dimension(n).Trials(trials).At(0.5, 3).Run())
			wantAgreement(t, both.Gap(), trials, []float64{0, 0}, 1.0/n)
		})
	}
}

func TestGapShrinksAsTheRootOfTheDimension(t *testing.T) {
	t.Parallel()
	both := sl.Must(lasso.Compare().Dimensions(800, 50, 200, 50).Trials(150).Until(1).Run())
	convergence := sl.Must(both.Convergence())
	if !slices.Equal(convergence.Dimensions, []int{50, 200, 800}) || both.Runs.Dimension != 800 {
		t.Errorf("dimensions are %v", convergence.Dimensions)
	}
	if math.Abs(convergence.Slope+0.5) > 4.5*convergence.SlopeStdErr || convergence.SlopeStdErr > 0.05 {
		t.Errorf("slope is %.3f ± %.3f, want −0.5", convergence.Slope, convergence.SlopeStdErr)
	}
}

func TestSeedFixesEveryBit(t *testing.T) {
	t.Parallel()
	for _, simulation := range []sl.SimulationBuilder{lasso.Simulate(), sparsePCA.Simulate(), signError(0.5, 1).Simulate(), doubleWell.Simulate()} {
		simulation = simulation.Dimension(67).Trials(9).Seed(1).At(0.5, 2)
		one := sl.Must(simulation.Workers(1).Run())
		for _, workers := range []int{2, 8} {
			if !reflect.DeepEqual(one, sl.Must(simulation.Workers(workers).Run())) {
				t.Errorf("%s differs with %d workers", one.Parameters.Model, workers)
			}
		}
		if late := sl.Must(simulation.At(2).Run()); late.MSE().Values[0] != one.MSE().Values[1] {
			t.Errorf("%s depends on the times recorded", one.Parameters.Model)
		}
	}
}

func TestOneLargeTrialHasTheSameBitsOnAnyCores(t *testing.T) {
	t.Parallel()
	for _, simulation := range []sl.SimulationBuilder{lasso.Simulate(), sparsePCA.Simulate().Inputs(sl.Rademacher)} {
		simulation = simulation.Dimension(20_001).Trials(1).At(0.01, 0.02)
		if one := sl.Must(simulation.Workers(1).Run()); !reflect.DeepEqual(one, sl.Must(simulation.Workers(4).Run())) {
			t.Errorf("%s differs when its steps are shared", one.Parameters.Model)
		}
	}
}

// Only the last coordinates are large, and they are dealt to a helper.
func TestAPanicOnAnotherCoreIsAnError(t *testing.T) {
	t.Parallel()
	fragile := sl.PenaltyFromSlope(func(x float64) float64 {
		if x > 2 {
			panic("too large")
		}
		return 0
	})
	model := sl.Regression().Signal(sl.Sparse(0.001, 100)).Noise(0).StepSize(0.5).Penalty(fragile)
	wantError(t, errOf(model.Simulate().Dimension(20_000).Trials(1).At(1).Run()), "too large")
}

func TestAllocationsDoNotGrowWithTheHorizon(t *testing.T) {
	for name, run := range map[string]func(steps int){
		"regression": func(steps int) { sl.Must(lasso.Simulate().Dimension(100).Trials(1).At(float64(steps) / 100).Run()) },
		"LPSA":       func(steps int) { sl.Must(lazyLPSA().Simulate().Trials(3).Workers(1).At(steps).Run()) },
	} {
		short, long := testing.AllocsPerRun(3, func() { run(100) }), testing.AllocsPerRun(3, func() { run(100_000) })
		if long > short+10 { // the runtime's own, for timers and pools
			t.Errorf("%s allocates %g times in 100 steps, and %g times in 100,000", name, short, long)
		}
	}
}

func TestNoTwoTrialsAreAlike(t *testing.T) {
	t.Parallel()
	// The mean of k trials gives away the k-th, given the mean of those before.
	var trials []float64
	for _, seed := range []uint64{1, 2} {
		before := 0.0
		for k := 1; k <= 4; k++ {
			sum := float64(k) * sl.Must(lasso.Start(sl.Point(0)).Simulate().Dimension(20).Trials(k).Seed(seed).At(1).Run()).MSE().Values[0]
			trials, before = append(trials, sum-before), sum
		}
	}
	slices.Sort(trials)
	for i, mse := range trials[1:] {
		if mse-trials[i] < 1e-12 {
			t.Errorf("two trials have the MSE %g", mse)
		}
	}
}

func TestOneTrialHasNoSpread(t *testing.T) {
	t.Parallel()
	both := sl.Must(lasso.Compare().Dimensions(20, 40).Trials(1).At(1).Run())
	for _, curve := range []sl.Curve{both.Runs.MSE(), both.Gap(), sl.Must(both.Wasserstein()), sl.Must(both.Runs.Quantile(0.5))} {
		if curve.StdDev != nil || curve.StdErr != nil || math.IsNaN(curve.Values[0]) {
			t.Errorf("one trial gives %+v", curve)
		}
	}
	if sl.Must(both.Runs.Density(1)).StdErr != nil || sl.Must(both.Convergence()).StdErr != nil {
		t.Error("one trial gives standard errors")
	}
}

func TestSignalVector(t *testing.T) {
	t.Parallel()
	rare := sl.Must(lasso.Signal(sl.Sparse(0.001, 30)).Simulate().Dimension(100).At(0).Run())
	wantNote(t, rare.Notes, "no coordinate gets the signal values [30]")
	wantError(t, errOf(rare.Given(30).Density(0)), "larger Dimension")

	wantNote(t, sl.Must(lasso.Signal(sl.Sparse(0.0015, 30)).Simulate().At(0).Run()).Notes, "mean square is 0.9")
	wantError(t, errOf(oja.Start(sl.Sparse(1e-6, 1)).Simulate().Dimension(100).At(0).Run()), "Start drew a vector of zeros")
	wantNote(t, sl.Must(oja.Start(sl.Normal(0, 1)).Simulate().Dimension(200).Trials(30).At(25).Run()).Notes, "found −ξ")
	if lost := sl.Must(oja.Start(sl.Normal(0, 1)).SNR(0.2).Simulate().Dimension(200).Trials(30).At(25).Run()); lost.Notes != nil {
		t.Errorf("below the threshold nothing is found, but the notes are %q", lost.Notes)
	}
	wantNote(t, sl.Must(oja.StartOverlap(-0.5).Limit().At(1).Solve()).Notes, "heads for −ξ")

	own := []float64{3, -1, 0.5, 3, 0, 7}
	runs := sl.Must(lasso.Signal(sl.Empirical(own)).Simulate().Dimension(len(own)).At(0).Run())
	wantNear(t, "mean cube of the signal", sl.Must(runs.Expect(func(_, ξ float64) float64 { return ξ * ξ * ξ })).Values[0], (27-1+0.125+27+343)/6, 1e-14)
}

func TestTooSmallADimensionSaysSo(t *testing.T) {
	t.Parallel()
	stiff := plain.Penalty(sl.Ridge(500)).Simulate().Trials(2).At(0.1)
	_, err := stiff.Dimension(100).Run()
	wantError(t, err, "Dimension 100 is too small", "Ridge(500)")
	wantNote(t, sl.Must(stiff.Dimension(600).Run()).Notes, "one step is large")
	wantNote(t, sl.Must(plain.StepSize(1.5).Simulate().Dimension(4).At(1).Run()).Notes, "too small to be stable")

	wantError(t, errOf(sl.SGD(math.Cosh).Start(sl.Point(10)).StepSize(1).Simulate().Dimension(100).At(1).Run()), "diverged")
	_, err = plain.Penalty(sl.PenaltyFromSlope(func(x float64) float64 { return 1000 * x })).Simulate().Dimension(100).At(10).Run()
	wantError(t, err, "Dimension 100 is too small")
	if !errors.Is(err, sl.ErrDiverged) {
		t.Errorf("error %v is not ErrDiverged", err)
	}
}

func TestContextStopsTheWork(t *testing.T) {
	t.Parallel()
	// The model cancels its own run, which would otherwise take hours.
	for _, verb := range []func(context.Context, sl.RegressionModel) error{
		func(ctx context.Context, m sl.RegressionModel) error {
			return errOf(m.Simulate().Dimension(10_000).At(1e4).RunContext(ctx))
		},
		func(ctx context.Context, m sl.RegressionModel) error {
			return errOf(m.Limit().Until(10).SolveContext(ctx))
		},
		func(ctx context.Context, m sl.RegressionModel) error { return errOf(m.Limit().SteadyContext(ctx)) },
		func(ctx context.Context, m sl.RegressionModel) error {
			return errOf(m.Compare().Until(1e4).RunContext(ctx))
		},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		var calls atomic.Int64
		err := verb(ctx, plain.Penalty(sl.PenaltyFromSlope(func(x float64) float64 {
			if calls.Add(1) == 500 {
				cancel()
			}
			return x
		})))
		if cancel(); !errors.Is(err, context.Canceled) {
			t.Errorf("error is %v, want context.Canceled", err)
		}
	}
}
