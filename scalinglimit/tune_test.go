package scalinglimit_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/stat/distuv"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// bestConstantStep minimises the closed form on a fine grid.
func bestConstantStep(start, budget float64) (τ, mse float64) {
	τ = slices.MinFunc(sl.LogSpace(1e-3, 1.9, 200_000), func(a, b float64) int {
		return int(math.Copysign(1, plainMSE(a, 1, start, budget)-plainMSE(b, 1, start, budget)))
	})
	return τ, plainMSE(τ, 1, start, budget)
}

// optimalError follows e′ = −e²/(1 + e), which τ = e/(1 + e) gives, through its solution 1/e − log e = t + const.
func optimalError(start, t float64) float64 {
	lo, hi := 0.0, start
	for range 100 {
		if e := (lo + hi) / 2; 1/e-math.Log(e) > t+1/start-math.Log(start) {
			lo = e
		} else {
			hi = e
		}
	}
	return hi
}

func TestTunedStepMatchesTheClosedForm(t *testing.T) {
	t.Parallel()
	for _, budget := range []float64{1, 10, 300} {
		tuned := sl.Must(plain.Tune().StepSize(0.001, 4).Budget(budget).Solve())
		τ, mse := bestConstantStep(1.1, budget)
		wantNear(t, "the step size over the best", tuned.Get("StepSize")/τ, 1, 1e-3)
		wantNear(t, "the MSE", tuned.Value, mse, tuned.Error+1e-6*mse)
		wantNear(t, "the returned model's MSE", sl.Must(tuned.Model.Limit().At(budget).Solve()).MSE().Values[0], mse, 1e-5)
		if len(tuned.Notes) > 0 || budget > 1 && tuned.Unstable == 0 {
			t.Errorf("want no notes, and some unstable settings:\n%v", tuned)
		}
	}
}

func TestTunedScheduleIsOptimal(t *testing.T) {
	t.Parallel()
	tuned := sl.Must(plain.Signal(sl.Point(1)).Tune().Schedule(0.01, 2).Samples(10_000, 1000).Solve())
	wantNear(t, "the MSE over the optimum", tuned.Value/optimalError(2, 10), 1, 1e-4)
	for i, time := range tuned.Schedule.Times {
		e := optimalError(2, time)
		wantNear(t, "τ(t) over the optimum", tuned.Schedule.Values[i]/(e/(1+e)), 1, 0.01)
	}
}

func TestTuneOwnAlgorithm(t *testing.T) {
	t.Parallel()
	build := func(k sl.Knobs) sl.AlgorithmModel { return ownConstant(k.Get("rate")) }
	τ, _ := bestConstantStep(2, 2)
	wantNear(t, "the rate", sl.Must(sl.Tune(build, sl.Between("rate", 0.1, 1)).Budget(2).Solve()).Get("rate"), τ, 1e-3)

	with := func(_ sl.AlgorithmModel, size func(float64) float64) sl.AlgorithmModel {
		return ownRegression(size, true)
	}
	tuned := sl.Must(sl.Tune(func(sl.Knobs) sl.AlgorithmModel { return ownConstant(1) }).ScheduleFunc(with, 0.1, 1).Knots(2).Budget(2).Tolerance(1e-3).Solve())
	wantNear(t, "the MSE over the optimum", tuned.Value/optimalError(2, 2), 1, 0.01)
}

func TestTuneChoosesAmongValleys(t *testing.T) {
	t.Parallel()
	// The noise has a broad valley at 0.25, and a deeper but narrow one at 0.83.
	noise := func(x float64) float64 { return min(0.6+4*(x-0.25)*(x-0.25), 0.5+150*(x-0.83)*(x-0.83)) }
	tuned := sl.Must(sl.Tune(func(k sl.Knobs) sl.RegressionModel { return plain.Noise(noise(k.Get("x"))) }, sl.Between("x", 0, 1)).Budget(5).Solve())
	wantNear(t, "x", tuned.Get("x"), 0.83, 1e-3)
	wantNote(t, tuned.Notes, "Another descent ended at x = 0.2")
}

func TestTuneSaysWhatLimitsIt(t *testing.T) {
	t.Parallel()
	edge := sl.Must(plain.Tune().StepSize(0.5, 1).Budget(10).Solve())
	wantNear(t, "the step size", edge.Get("StepSize"), 0.5, 0)
	wantNote(t, edge.Notes, "end of its range")
	wantNote(t, sl.Must(sl.Tune(func(sl.Knobs) sl.RegressionModel { return plain }, sl.Between("idle", 0, 1)).Budget(1).Solve()).Notes, "hardly depends on idle")
	exact := plain.Signal(sl.Point(1)).Start(sl.Normal(1, 1e-9)).Noise(0).Penalty(sl.L1(0))
	wantNote(t, sl.Must(exact.Tune().StepSize(0.5, 1).Budget(30).Tolerance(0.01).Solve()).Notes, "0 to within the solver's error")
	if _, err := plain.Tune().StepSize(10, 20).Budget(100).Solve(); !errors.Is(err, sl.ErrDiverged) {
		t.Errorf("a range of unstable steps gives %v", err)
	}
}

func TestTuneForDetection(t *testing.T) {
	t.Parallel()
	// With no penalty the rate rises with the mean of a nonzero entry's estimate over its spread.
	separation := func(τ float64) float64 {
		lag := math.Exp(-5 * τ)
		return (1 - lag) / math.Sqrt(plainMSE(τ, 1, 1.1, 5)-0.1*lag*lag)
	}
	τ := slices.MaxFunc(sl.LinSpace(0.05, 1, 10_000), func(a, b float64) int { return int(math.Copysign(1, separation(a)-separation(b))) })
	tuned := sl.Must(plain.Tune().StepSize(0.05, 1).MaximizeTruePositiveRate(0.05).Budget(5).Solve())
	wantNear(t, "the step size", tuned.Get("StepSize"), τ, 2e-3)
}

func TestSimulationConfirmsTheTunedModels(t *testing.T) {
	t.Parallel()
	const n, trials = 1000, 20
	confirm := func(tuning *sl.Tuning, tuned, untuned sl.Model) {
		t.Helper()
		runs := sl.Must(tuned.Simulate().Dimension(n).Trials(trials).Seed(1).At(tuning.Budget).Run()).Metric()
		wantAgreement(t, runs, trials, []float64{tuning.Value}, 2.0/n)
		before := sl.Must(untuned.Limit().At(tuning.Budget).Solve()).Metric().Values[0]
		if gain := runs.Values[0] - before; gain > 0 != tuning.Maximized || math.Abs(gain) < 5*runs.StdErr[0] {
			t.Errorf("tuning takes the %s from %g only to %g", runs.Name, before, runs.Values[0])
		}
	}
	regression := sl.Must(plain.Tune().StepSize(0.01, 2).Penalty(sl.L1, 0.001, 1).Budget(10).Solve())
	confirm(regression.Tuning, regression.Model, plain)
	pca := sl.Must(tuningOja.Tune().StepSize(0.05, 2).Penalty(sl.L1, 0.01, 1).Budget(10).Solve())
	confirm(pca.Tuning, pca.Model, tuningOja)
}

func TestTuneRefusesBadSettings(t *testing.T) {
	t.Parallel()
	good := plain.Tune().StepSize(0.1, 1).Budget(1)
	by := func(f func(sl.Knobs) sl.RegressionModel, knobs ...sl.Knob) sl.TuneBuilder[sl.RegressionModel] {
		return sl.Tune(f, knobs...).Budget(1)
	}
	step, x := func(k sl.Knobs) sl.RegressionModel { return plain.StepSize(k.Get("x")) }, sl.Between("x", 0.1, 1)
	for words, b := range map[string]sl.TuneBuilder[sl.RegressionModel]{
		"function in Tune is nil": {}, "at least 1": plain.Tune().Budget(1), "Budget is not set": plain.Tune().StepSize(0.1, 1),
		"Budget is NaN": good.Budget(math.NaN()), "dimension in Samples": good.Samples(1, 0), "the lower end is 0": good.StepSize(0, 1),
		"the upper end is 0.1": good.Schedule(1, 0.1), "Knots is 1": good.Knots(1), "family in Penalty": good.Penalty(nil, 0.1, 1),
		"ScheduleFunc is nil": good.ScheduleFunc(nil, 0.1, 1), "Tolerance is 1": good.Tolerance(1), `no average named "x"`: good.Maximize("x"),
		`asks for the knob "x"`: by(step, sl.Between("y", 0, 1)), "two knobs": by(step, x, x), "no name": by(step, sl.Knob{}),
		"at x = 0: StepSize is 0":    by(step, sl.Between("x", 0, 1)),
		"panicked (oops) at x = 0.5": by(func(sl.Knobs) sl.RegressionModel { panic("oops") }, x),
	} {
		wantError(t, errOf(b.Solve()), words)
	}
	own := sl.Tune(func(sl.Knobs) sl.AlgorithmModel { return ownConstant(1).Metric("e") }, x).Budget(1)
	wantError(t, errOf(own.Solve()), "Minimize or Maximize")
	wantError(t, errOf(own.StepSize(0.1, 1).Solve()), "built-in model")
	wantError(t, errOf(own.Penalty(sl.L1, 0.1, 1).Solve()), "Penalty needs")
	wantError(t, errOf(sl.Tune(func(sl.Knobs) sl.Model { return nil }, x).Budget(1).Solve()), "model is nil")
}

func TestTuneTakesAModelOfAnyType(t *testing.T) {
	t.Parallel()
	typed := sl.Must(plain.Tune().StepSize(0.1, 1).Budget(1).Solve())
	untyped := sl.Must(sl.Tune(func(sl.Knobs) sl.Model { return plain }).StepSize(0.1, 1).Budget(1).Solve())
	wantNear(t, "the step size", untyped.Get("StepSize"), typed.Get("StepSize"), 0)
}

func TestKnobGrids(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		knob sl.Knob
		want []float64
	}{
		{sl.Between("x", -1, 1).Points(3), []float64{-1, 0, 1}},
		{sl.LogBetween("x", 1, 100).Points(3), []float64{1, 10, 100}},
		{sl.Among("x", 4, 2, 2), []float64{2, 4}},
		{sl.Among("x"), nil},
		{sl.Among("x", 1, math.NaN()), nil},
		{sl.Between("x", 0, 1).Points(1 << 30), nil},
	} {
		if got := c.knob.Grid(); !slices.Equal(got, c.want) {
			t.Errorf("%v has the grid %v, want %v", c.knob, got, c.want)
		}
	}
}

// manyValues returns distinct values with a long tail.
func manyValues(count int) []float64 {
	r, values := rand.New(rand.NewPCG(1, 2)), make([]float64, count)
	for i := range values {
		values[i] = r.NormFloat64() * math.Exp(0.3*r.NormFloat64())
	}
	return values
}

// With no penalty the estimate given ξ is Gaussian, so a sum over all million entries is the truth.
func TestMillionValuesAreWithinTheEstimate(t *testing.T) {
	t.Parallel()
	values := manyValues(1_000_000)
	signal := sl.Empirical(values)
	limit := sl.Must(plain.Signal(signal).Limit().At(4).Tolerance(1e-4).Solve())
	mse, lag := plainMSE(0.2, 1, 1+signal.MeanSquare(), 4), math.Exp(-0.8)
	law := distuv.Normal{Sigma: math.Sqrt(mse - lag*lag*signal.MeanSquare())}
	var share, wave float64
	for _, ξ := range values {
		share += law.CDF(0.7-(1-lag)*ξ) / float64(len(values))
		wave += math.Cos(2*(1-lag)*ξ) * math.Exp(-2*law.Variance()) / float64(len(values))
	}
	for want, got := range map[float64]sl.Curve{
		mse: limit.MSE(), share: sl.Must(limit.Share(math.Inf(-1), 0.7)), wave: sl.Must(limit.Expect(func(x, _ float64) float64 { return math.Cos(2 * x) })),
	} {
		if wantNear(t, got.Name, got.Values[0], want, got.Error[0]); got.Error[0] > 1e-4 {
			t.Errorf("the error of the %s is %g", got.Name, got.Error[0])
		}
	}
}

// BenchmarkSignalLength solves a limit for signals of growing length, once they are read.
func BenchmarkSignalLength(b *testing.B) {
	for name, count := range map[string]int{"1e4": 1e4, "1e6": 1e6} {
		signal := sl.Empirical(manyValues(count)).Unit()
		for model, limit := range map[string]sl.LimitBuilder{"lasso": lasso.Signal(signal).Limit(), "PCA": tuningOja.Signal(signal).Limit()} {
			b.Run(model+"/"+name, func(b *testing.B) {
				b.ReportAllocs()
				for b.Loop() {
					sl.Must(limit.At(10).Tolerance(1e-4).Solve())
				}
			})
		}
	}
}

// BenchmarkTuneAgainstSimulation reports the time to tune two parameters over that of one simulation.
func BenchmarkTuneAgainstSimulation(b *testing.B) {
	signals := map[string]sl.Distribution{
		"two values": sl.Sparse(0.1, 1),
		"continuous": sl.Mixture([]sl.Distribution{sl.Point(0), sl.Normal(0, 1)}, []float64{0.9, 0.1}),
	}
	for name, signal := range signals {
		b.Run(name, func(b *testing.B) {
			var tuning, simulating time.Duration
			for b.Loop() {
				start := time.Now()
				tuned := sl.Must(plain.Signal(signal).Tune().StepSize(0.01, 2).Penalty(sl.L1, 0.001, 1).Budget(10).Solve())
				middle := time.Now()
				sl.Must(tuned.Model.Simulate().Dimension(10_000).Trials(20).At(10).Run())
				tuning, simulating = tuning+middle.Sub(start), simulating+time.Since(middle)
			}
			b.ReportMetric(tuning.Seconds()/simulating.Seconds(), "tune/simulate")
		})
	}
}
