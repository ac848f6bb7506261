package scalinglimit_test

import (
	"encoding/json"
	"flag"
	"math"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

var addPins = flag.Bool("add-pins", false, "record the outputs that testdata/pinned.json lacks")

const pinFile = "testdata/pinned.json"

var (
	pinnedClassifier = sl.Classification().Signal(sl.Sparse(0.25, 2)).StepSize(0.5)
	pinnedTraining   = sl.Train(waveProblem.Batch(4)).LearningRate(0.05).Momentum(0.9)
	pinnedLogistic   = sl.Train(sl.Logistic(waveRows, waveLabels).Ridge(0.01)).LearningRate(0.1)
)

// pinnedRuns takes a seeded run down each path of the real algorithms.
func pinnedRuns() map[string]func() []float64 {
	simulated := func(b sl.SimulationBuilder) func() []float64 {
		return func() []float64 {
			runs := sl.Must(b.Trials(2).Seed(7).Run())
			return slices.Concat(runs.MSE().Values, runs.Overlap().Values, sl.Must(runs.Quantile(0.3)).Values)
		}
	}
	small := func(m sl.Model) sl.SimulationBuilder { return m.Simulate().Dimension(50).At(0.5, 2) }
	stepped := func(m sl.LPSAModel) func() []float64 {
		return func() []float64 {
			runs := sl.Must(m.Simulate().Trials(20).Seed(7).At(10, 200).Run())
			return slices.Concat(runs.MSE().Values, runs.SquaredOffset().Values, runs.Projections().Values)
		}
	}
	metric := func(m sl.Model) func() []float64 {
		return func() []float64 { return sl.Must(small(m).Trials(2).Seed(7).Run()).Metric().Values }
	}
	trained := func(b sl.TrainSimulationBuilder) func() []float64 {
		return func() []float64 { return sl.Must(b.Trials(20).Seed(7).At(10, 200).Run()).Loss().Values }
	}
	rows := mat.NewDense(4, 2, []float64{1, 0.5, 1, -1, 1, 2, 1, 0})
	return map[string]func() []float64{
		"lasso":           simulated(small(lasso)),
		"Rademacher":      simulated(small(lasso).Inputs(sl.Rademacher).NoiseShape(sl.Rademacher)),
		"uniform inputs":  simulated(small(lasso).Inputs(sl.Uniform(-1, 1).Unit())),
		"tanh":            simulated(small(plain.Penalty(sl.Tanh(0.3, 2)))),
		"own penalty":     simulated(small(plain.Penalty(sl.PenaltyFromSlope(math.Tanh)))),
		"schedule":        simulated(small(plain.StepSizeFunc(func(t float64) float64 { return 1 / (1 + t) }))),
		"one split trial": simulated(lasso.Simulate().Dimension(40_000).KeepCoordinates(100).At(0.0005)),
		"PCA":             simulated(small(leaningPCA)),
		"PCA with tanh":   simulated(small(leaningPCA.Penalty(sl.Tanh(0.1, 2)))),
		"SGD":             simulated(small(quarticSGD)),
		"own algorithm":   simulated(small(ownLMS)),
		"LPSA":            stepped(lpsaOn(lpsaProblem)),
		"LPSA, debiased":  stepped(lpsaOn(lpsaProblem).Debiased()),
		"LPSA on rows":    stepped(lpsaOn(sl.LeastSquares(rows, []float64{1, 0, 2, 1}).Batch(2))),
		"LPSA on labels":  stepped(lpsaOn(sl.Logistic(rows, []float64{1, 0, 0, 1}).Ridge(0.1))),
		"Local SGD":       stepped(sl.LocalSGD(lpsaFree, sl.Quadratic(lpsaNoise, lpsaB)).Steps(0.3, 0.7).Projection(0.5, 0.3)),
		"LPSA on an oracle": stepped(lpsaOn(sl.StochasticGradient(1, func(q sl.GradientQuery) { q.Gradient[0] = q.X[0] - 1 + q.Rand.NormFloat64() }).
			ExactGradient(func(q sl.GradientQuery) { q.Gradient[0] = q.X[0] - 1 }))),
		"classification":        metric(pinnedClassifier),
		"subspace":              metric(threeFeatures),
		"sparse subspace":       metric(sparseFeatures),
		"network":               metric(committee),
		"ReLU network":          metric(committee.Activation(sl.ReLU()).StepSize(0.3)),
		"a period":              stepped(referenceClients(0.01).Every(7)),
		"control variates":      stepped(referenceClients(0.01).Projection(0.1, 0).ControlVariates()),
		"Train":                 trained(sl.Train(waveProblem).LearningRate(0.05).Simulate()),
		"Train with momentum":   trained(pinnedTraining.Simulate()),
		"Train, shuffled":       trained(pinnedTraining.Simulate().Shuffle()),
		"Train, logistic":       trained(pinnedLogistic.Simulate()),
		"Train with a schedule": trained(pinnedTraining.WarmUp(20).CosineDecay(200).Simulate()),
		"paths": func() []float64 {
			return slices.Concat(sl.Must(lasso.Paths().Given(1).Count(2).Dimension(50).Seed(7).At(0.5, 1).Run()).Coordinates...)
		},
		"correlation": func() []float64 {
			return sl.Must(lasso.Correlation().Dimensions(8, 16).Trials(40).Seed(7).At(1).Run()).Values
		},
		"check": func() []float64 {
			bin := sl.Must(leaningPCA.Check().Dimensions(16, 64).Samples(4000).Seed(7).Run()).Moments[1].Bins[0]
			return []float64{bin.Drift.Value, bin.ClaimedDrift, bin.Diffusion.Value, bin.ClaimedDiffusion}
		},
	}
}

// pinnedTheory takes a prediction down each path of the solvers and the searches. Each gives
// its values, and then their errors.
func pinnedTheory() map[string]func() []float64 {
	curve := func(c sl.Curve) []float64 { return slices.Concat(c.Values, c.Error) }
	solved := func(b sl.LimitBuilder) func() []float64 {
		return func() []float64 { return curve(sl.Must(b.Tolerance(1e-4).At(0.5, 2).Solve()).Metric()) }
	}
	// exact gives values that have no error of their own the room that rounding needs.
	exact := func(values ...float64) []float64 {
		for _, value := range slices.Clone(values) {
			values = append(values, 1e-8*math.Abs(value))
		}
		return values
	}
	trained := func(m sl.TrainModel, steps ...int) func() []float64 {
		return func() []float64 { return exact(sl.Must(m.Moments().At(steps...).Solve()).Loss().Values...) }
	}
	stepped := func(m sl.LPSAModel) func() []float64 {
		return func() []float64 { return exact(sl.Must(m.Moments().At(10, 200).Solve()).MSE().Values...) }
	}
	spread := func(m sl.Model) func() []float64 {
		return func() []float64 {
			limit := sl.Must(m.Limit().At(0.5, 2).Spread(1000).Solve())
			deviations, share := limit.Metric().StdDev, limit.Diagnostics.SpreadError
			return []float64{deviations[0], deviations[1], share * deviations[0], share * deviations[1]}
		}
	}
	atStep := func(k sl.Knobs) sl.RegressionModel { return plain.StepSize(k.Get("step")) }
	return map[string]func() []float64{
		"lasso":               solved(lasso.Limit()),
		"contraction map":     solved(lasso.Limit().Method(sl.ContractionMap)),
		"continuous signal":   solved(plain.Signal(sl.Normal(0, 1)).Limit()),
		"PCA":                 solved(leaningPCA.Limit()),
		"SGD":                 solved(quarticSGD.Limit()),
		"own algorithm":       solved(ownLMS.Limit()),
		"classification":      solved(pinnedClassifier.Limit()),
		"subspace":            solved(threeFeatures.Limit()),
		"sparse subspace":     func() []float64 { return curve(sl.Must(sparseFeatures.Limit().At(0.5, 2).Solve()).Metric()) },
		"network":             solved(committee.Limit()),
		"spread by densities": spread(lasso),
		"spread by moments":   spread(committee),
		"a period":            stepped(referenceClients(0.01).Every(7)),
		"control variates":    stepped(referenceClients(0.01).Projection(0.1, 0).ControlVariates()),
		"LPSA on rows":        stepped(lpsaOn(waveProblem.Batch(4))),
		"Train":               trained(pinnedTraining, 10, 200),
		"Train, logistic":     trained(pinnedLogistic, 10, 200),
		"Train's strides": func() []float64 {
			return curve(sl.Must(pinnedTraining.CosineDecay(1e7).Moments().At(1e6, 9e6).Solve()).Loss())
		},
		"Train's stable rate": func() []float64 { return exact(sl.Must(pinnedTraining.LargestStableRate())) },
		"steady state": func() []float64 {
			steady := sl.Must(lasso.Limit().Steady())
			return []float64{steady.MSE(), steady.Diagnostics.Error}
		},
		"reach": func() []float64 {
			arrival := sl.Must(sl.Reach(lasso).MSE(0.3).Tolerance(1e-4).Solve())
			return []float64{arrival.Time, arrival.TimeError}
		},
		"tuning": func() []float64 {
			tuned := sl.Must(plain.Tune().StepSize(0.05, 1.5).Budget(3).Tolerance(1e-3).Solve())
			return []float64{tuned.Value, tuned.Error}
		},
		"critical value": func() []float64 {
			critical := sl.Must(sl.Critical(sl.Stability, atStep, sl.Between("step", 1, 2.9).Points(3)).Tolerance(0.02).Solve())
			return []float64{critical.Value, critical.Error}
		},
		"LPSA's strides": func() []float64 {
			return curve(sl.Must(lpsaOn(lpsaProblem).Moments().At(100, 1e9).Tolerance(1e-6).Solve()).MSE())
		},
	}
}

// A run keeps its numbers but for rounding, which differs between processors, and a prediction
// stays within its recorded error. Delete an entry and pass -add-pins only to change it on purpose.
func TestOutputsAreAsPinned(t *testing.T) {
	// Not parallel: vector.Levels switches the kernels of the whole process.
	pins := map[string][]float64{}
	if err := json.Unmarshal(sl.Must(os.ReadFile(pinFile)), &pins); err != nil {
		t.Fatal(err)
	}
	pinned := func(name string, got []float64) []float64 {
		if pins[name] == nil && *addPins {
			pins[name] = got
		}
		if len(pins[name]) != len(got) {
			t.Fatalf("%s has %d pinned values, and gives %d", name, len(pins[name]), len(got))
		}
		return pins[name]
	}
	for level := range vector.Levels() {
		for name, run := range pinnedRuns() {
			got, rounding := run(), 1e-9
			if runtime.GOARCH != "amd64" && strings.Contains(name, "subspace") {
				rounding = 0x1p-23 // its samples are sums in float32, whose products other processors fuse
			}
			wantVector(t, name+" on "+level.String(), got, pinned("run/"+vector.Draws()+"/"+name, got), rounding)
		}
	}
	for name, predict := range pinnedTheory() {
		got := predict()
		want, half := pinned("theory/"+name, got), len(got)/2
		for i, value := range got[:half] {
			if !(math.Abs(value-want[i]) <= want[half+i]) {
				t.Errorf("%s gives %.10g, want %.10g ± %.1g", name, value, want[i], want[half+i])
			}
		}
	}
	if *addPins {
		if err := os.WriteFile(pinFile, append(sl.Must(json.MarshalIndent(pins, "", " ")), '\n'), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}
