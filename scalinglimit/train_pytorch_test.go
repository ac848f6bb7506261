package scalinglimit_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// waveClasses cuts the targets of waves at 0 and 2, and highWaves marks the last class.
var waveClasses, highWaves = func() (classes, high []float64) {
	for _, y := range waveTargets {
		class := max(0, min(2, math.Ceil(y/2)))
		classes, high = append(classes, class), append(high, math.Floor(class/2))
	}
	return classes, high
}()

// wantPyTorchSteps holds our runs against what testdata/pytorch/record.py prints.
func wantPyTorchSteps(t *testing.T, recording []byte) {
	t.Helper()
	var recorded map[string]map[string][]float64
	if err := json.Unmarshal(recording, &recorded); err != nil {
		t.Fatal(err)
	}
	whole := func(p sl.Problem) sl.TrainModel { return sl.Train(p.Batch(50)).Shuffle().LearningRate(0.1) }
	softmax := whole(sl.Softmax(waveRows, waveClasses))
	for name, model := range map[string]sl.TrainModel{
		"momentum":          whole(waveProblem).Momentum(0.9).WarmUp(5).StepDecay(8, 0.5),
		"Nesterov":          whole(waveProblem.Ridge(0.01)).Momentum(0.9).Nesterov(),
		"Adam":              whole(waveProblem).Adam(0.9, 0.999),
		"Adam with a ridge": whole(sl.Logistic(waveRows, highWaves).Ridge(0.01)).Adam(0.5, 0.9).WarmUp(5).StepDecay(8, 0.5),
		"AdamW":             whole(waveProblem).Adam(0.9, 0.99).WeightDecay(0.3).WarmUp(5).CosineDecay(30),
		"softmax":           softmax.LearningRate(0.5),
		"softmax by AdamW":  softmax.LearningRate(0.2).Adam(0.9, 0.999).WeightDecay(0.1).WarmUp(5).CosineDecay(30),
	} {
		runs := sl.Must(model.Simulate().Trials(1).Epochs(30).Run())
		if recorded[name]["loss"] == nil {
			t.Errorf("%s is not recorded", name)
		}
		for curve, want := range recorded[name] {
			got := sl.Must(runs.Average(curve)).Values
			if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) <= 1e-12*b }) {
				t.Errorf("%s: the %s is\n%v, and PyTorch's\n%v", name, curve, got, want)
			}
		}
	}
}

func TestTrainMatchesPyTorch(t *testing.T) {
	t.Parallel()
	wantPyTorchSteps(t, sl.Must(os.ReadFile("testdata/pytorch/steps.json")))
}

// planOf is a tuning that has chosen a model as it stands.
func planOf(model sl.TrainModel, steps int) *sl.TrainTuning {
	return &sl.TrainTuning{Parameters: sl.Must(model.Simulate().Trials(1).At(1).Run()).Parameters, Steps: steps}
}

func TestPlansPrintTheirConversions(t *testing.T) {
	t.Parallel()
	model := sl.Train(waveProblem.Ridge(0.01)).Shuffle().LearningRate(0.05)
	torch, sklearn := sl.Must(planOf(model, 150).PyTorch()), sl.Must(planOf(model, 150).ScikitLearn())
	for code, parts := range map[string][]string{
		torch:   {"targets) / 2", "lr=0.05, weight_decay=0.02", "range(3)"},
		sklearn: {"alpha=0.02", "eta0=0.05", "max_iter=3"},
	} {
		if slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(code, part) }) {
			t.Errorf("want %q in\n%s", parts, code)
		}
	}
	wantError(t, errOf(planOf(model.Momentum(0.5).CosineDecay(9), 9).ScikitLearn()), "no momentum, no schedule like CosineDecay(9)")
	wantError(t, errOf(planOf(model.LearningRateFunc(func(int) float64 { return 0.1 }), 9).PyTorch()), "LearningRateFunc")
	wantError(t, errOf(new(sl.TrainTuning).PyTorch()), "empty")
	wantError(t, errOf((*sl.TrainTuning)(nil).ScikitLearn()), "empty")
}

func TestAModelIsRebuiltFromAFile(t *testing.T) {
	t.Parallel()
	problem, path := sl.Softmax(waveRows, waveClasses), filepath.Join(t.TempDir(), "runs.json")
	run := func(m sl.TrainModel) *sl.TrainRuns { return sl.Must(m.Simulate().Trials(2).Epochs(3).Run()) }
	model := sl.Train(problem.Batch(8).Ridge(0.1)).LearningRate(0.1).WarmUp(3).StepDecay(4, 1.0/3).CosineDecay(17).Start(sl.LogSpace(0.1, 1, 12))
	for _, model := range []sl.TrainModel{model.Momentum(0.5).Nesterov(), model.Shuffle().DropLast().Adam(0.8, 0.9).WeightDecay(0.2)} {
		want := run(model)
		if err := want.Save(path); err != nil {
			t.Fatal(err)
		}
		saved := sl.Must(sl.Load[sl.TrainRuns](path)).Parameters
		older := saved // as a release saved it, with the schedule in words alone
		older.WarmUp, older.CosineDecay, older.StepDecayEvery, older.StepDecayFactor = 0, 0, 0, 0
		for _, p := range []sl.TrainParameters{saved, older} {
			if got := run(sl.Must(p.Model(problem))); !reflect.DeepEqual(got, want) {
				t.Errorf("rebuilt, it gives\n%v\nin place of\n%v", got, want)
			}
		}
		wantError(t, errOf(saved.Model(waveProblem)), "Softmax of 3 classes, 50 × 4")
	}
}

// On the rows of the identity, a step at the rate of the batch fits its rows and moves no other.
func TestDropLastLeavesOutTheShortBatch(t *testing.T) {
	t.Parallel()
	const rows, batch = 10, 4
	ones := slices.Repeat([]float64{1}, rows)
	model := sl.Train(sl.LeastSquares(mat.NewDiagDense(rows, ones), ones).Batch(batch)).LearningRate(batch).Shuffle().DropLast()
	runs := sl.Must(model.Simulate().Trials(2000).Epochs(2).Run())
	if mse := runs.MSE(); !slices.Equal(runs.Steps, []int{2, 4}) {
		t.Errorf("the epochs end at %v", runs.Steps)
	} else {
		wantNear(t, "the rows left out of one epoch", mse.Values[0], 2, 1e-12)
		wantNear(t, "the rows left out of both", mse.Values[1], 2*0.2, 4*mse.StdErr[1])
	}
}

func TestAccuracyIsPredictedAndMeasured(t *testing.T) {
	t.Parallel()
	model := sl.Train(sl.Logistic(waveRows, highWaves).Ridge(0.01)).LearningRate(0.05).Test(waveRows.Slice(0, 20, 0, 4), highWaves[:20])
	both := sl.Must(model.Compare().Trials(1000).At(0, 30, 300).Run())
	for _, name := range []string{"accuracy", "test accuracy"} {
		const closure = 0.01
		runs, predicted := sl.Must(both.Runs.Average(name)), sl.Must(both.Moments.Average(name))
		for i, got := range predicted.Values {
			wantNear(t, fmt.Sprint(name, " at ", runs.Times[i]), got, runs.Values[i], closure+4*runs.StdErr[i])
		}
	}
	wantNote(t, sl.Must(sl.Train(waveProblem).LearningRate(0.1).Moments().At(1).Solve()).Accuracy().Notes, "Logistic and Softmax")
}

func TestWhatIsOnlyMeasuredSaysSo(t *testing.T) {
	t.Parallel()
	softmax := sl.Train(sl.Softmax(waveRows, waveClasses))
	for setting, model := range map[string]sl.TrainModel{
		"Adam": sl.Train(waveProblem).Adam(0.9, 0.999), "Softmax": softmax, "Logistic with Shuffle": sl.Train(sl.Logistic(waveRows, highWaves)).Shuffle(),
	} {
		wantError(t, errOf(model.LearningRate(0.1).Moments().Epochs(1).Solve()), setting+" is measured, and not predicted: use Simulate")
	}
	for words, model := range map[string]sl.TrainModel{
		"classes[0]":            sl.Train(sl.Softmax(waveRows, waveTargets)),
		"two classes":           sl.Train(sl.Softmax(waveRows, make([]float64, 50))),
		"highest class in Test": sl.Train(sl.Softmax(waveRows, highWaves)).Test(waveRows, waveClasses),
		"12, one for each":      softmax.Start(make([]float64, 4)),
		"0 with Adam":           softmax.Momentum(0.9).Adam(0.9, 0.999),
		"Ridge(0.05)":           softmax.WeightDecay(0.1),
		"at most the 50 rows":   sl.Train(waveProblem.Batch(51)).Shuffle().DropLast(),
	} {
		wantError(t, errOf(model.LearningRate(0.1).Simulate().Epochs(1).Run()), words)
	}
	wantError(t, errOf(softmax.LearningRate(0.1).Simulate().Epochs(0).Run()), "Epochs")
	wantError(t, errOf(sl.LPSA(sl.Softmax(waveRows, waveClasses)).Steps(0.1, 0).Moments().At(1).Solve()), "for Train alone")
}

// Adam is blind to a column's size, so it fits one that is too faint for the table's axes.
func TestAdamFitsAFaintColumn(t *testing.T) {
	t.Parallel()
	features := mat.NewDense(2, 2, []float64{1e9, 0, 0, 1})
	model := sl.Train(sl.LeastSquares(features, []float64{0, 1}).Batch(2)).Shuffle().Adam(0.9, 0.999).LearningRate(0.05)
	loss := sl.Must(model.Simulate().Trials(1).At(0, 500).Run()).Loss().Values
	wantNear(t, "the first loss", loss[0], 0.25, 1e-12)
	wantNear(t, "the last loss", loss[1], 0, 1e-12)
}
