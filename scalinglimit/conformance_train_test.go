package scalinglimit_test

import (
	"context"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/plots"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

var trainFamily = family[sl.TrainModel, sl.TrainComparisonBuilder, sl.TrainComparison]{
	compare: func(m sl.TrainModel) sl.TrainComparisonBuilder { return m.Compare().At(10, 100) },
	trials:  1000,
	load:    sl.Load[sl.TrainComparison],
	plot:    func(c *sl.TrainComparison) plots.Figure { return plots.Loss(c) },
}

// waves is the table of the reference values, with labels for its larger targets.
func waves() (features *mat.Dense, targets, labels []float64) {
	features = mat.NewDense(50, 4, nil)
	for row := range 50 {
		i := float64(row + 1)
		features.SetRow(row, []float64{1, math.Cos(i), 2 * math.Sin(3*i), math.Mod(i, 7) / 3})
		targets = append(targets, 1+2*math.Cos(i)-math.Sin(3*i)+math.Cos(5*i)/2)
		labels = append(labels, math.Copysign(1, targets[row]-1))
	}
	return features, targets, labels
}

var waveRows, waveTargets, waveLabels = waves()

var waveProblem = sl.LeastSquares(waveRows, waveTargets)

func init() {
	model := sl.Train(waveProblem.Batch(4)).LearningRate(0.05).Momentum(0.9)
	trainFamily.add("Train", model, 0, map[string]sl.TrainModel{
		"LearningRate": model.LearningRate(0), "Momentum": model.Momentum(1), "Start": model.Start([]float64{1}),
		"WarmUp": model.WarmUp(-1), "StepDecay": model.StepDecay(0, 0.5), "CosineDecay": model.WarmUp(9).CosineDecay(5),
		"Test": model.Test(waveRows, nil), "LearningRateFunc": model.LearningRateFunc(nil),
		"Adam": model.Momentum(0).Adam(0.9, 1), "WeightDecay": model.WeightDecay(0.1), "DropLast": model.DropLast(),
	})
	trainFamily.add("Nesterov's Train", model.Nesterov(), 0, nil)
	shuffledClosure := 0.3 * sl.Must(model.Shuffle().Moments().At(10).Solve()).ExcessLoss().Values[0] // as its note says
	trainFamily.add("shuffled Train", model.Shuffle(), shuffledClosure, nil)
	trainFamily.add("Train in whole batches", model.Shuffle().DropLast(), shuffledClosure, nil)
	const closure = 0.015 * math.Ln2 // 1.5% of the loss at the start
	trainFamily.add("logistic Train", sl.Train(sl.Logistic(waveRows, waveLabels).Ridge(0.01)).LearningRate(0.1), closure, nil)
}

// measuredRuns stands in for the comparison of a model that has no theory. Its gap is from 0.
type measuredRuns struct{ *sl.TrainRuns }

func (r measuredRuns) Gap() sl.Curve { return r.Loss() }

func measuredRow(name string, model sl.TrainModel, bad map[string]sl.TrainModel) row {
	builder := model.Simulate().Epochs(3)
	wrap := func(runs *sl.TrainRuns, err error) (comparison, error) { return measuredRuns{runs}, err }
	r := row{
		name: name, model: model, builder: builder, bad: map[string]func() error{},
		run: func(ctx context.Context, trials, workers int, seed uint64) (comparison, error) {
			return wrap(builder.Trials(trials).Workers(workers).Seed(seed).RunContext(ctx))
		},
		load: func(path string) (comparison, error) { return wrap(sl.Load[sl.TrainRuns](path)) },
		plot: func(c comparison) plots.Figure { return plots.Accuracy(c.(measuredRuns).TrainRuns) },
		sweep: sl.Sweep(func(k sl.Knobs) sl.TrainSimulationBuilder {
			return builder.Trials(3).Seed(uint64(k.Int("seed")))
		}, sl.Among("seed", 1, 2)).Run,
	}
	for setting, broken := range bad {
		r.bad[setting] = func() error { return errOf(broken.Simulate().Epochs(1).Run()) }
	}
	return r
}

// These rows have no Compare. TestTrainMatchesPyTorch takes the place of their theory.
func TestMeasuredTrainingConforms(t *testing.T) {
	t.Parallel()
	softmax := sl.Train(sl.Softmax(waveRows, waveClasses).Batch(4)).LearningRate(0.05)
	adam := sl.Train(sl.Logistic(waveRows, waveLabels).Batch(4)).LearningRate(0.05).Shuffle().Adam(0.9, 0.999).WeightDecay(0.1)
	for _, r := range []row{
		measuredRow("Softmax", softmax, map[string]sl.TrainModel{"Start": softmax.Start(make([]float64, 4))}),
		measuredRow("AdamW", adam, map[string]sl.TrainModel{"Adam": adam.Adam(-1, 0), "WeightDecay": adam.WeightDecay(-1), "Nesterov": adam.Nesterov()}),
	} {
		runs := sl.Must(r.run(t.Context(), 3, 1, 1))
		for name, test := range conformanceTests {
			if name != "the theory agrees with the runs" {
				t.Run(r.name+"/"+name, func(t *testing.T) { test(t, r, runs, t.TempDir()) })
			}
		}
	}
}
