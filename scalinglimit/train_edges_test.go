package scalinglimit_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func wideTraining() sl.TrainModel {
	r := rand.New(rand.NewPCG(1, 0))
	return sl.Train(sl.LeastSquares(gaussianMatrix(r, 8, 20), entriesOf(gaussianMatrix(r, 8, 1))))
}

func TestTrainTellsAHiddenDirectionFromASingularTable(t *testing.T) {
	t.Parallel()
	on := func(entries ...float64) sl.TrainModel {
		return sl.Train(sl.LeastSquares(mat.NewDense(3, 2, entries), []float64{1, -1, 2})).LearningRate(1e-18)
	}
	hidden, singular := on(1e8, 1, 2e8, -1, 3e8, 2), on(1e8, 1, 2e8, 2, 3e8, 3)
	wantNote(t, sl.Must(hidden.Moments().At(1).Solve()).Notes, "standardise")
	wantNote(t, sl.Must(on(1.7e9, 1, 1.7e9+1e5, 1, 1.7e9+2e5, 1).Moments().At(1).Solve()).Notes, "standardise") // times, and an intercept
	wantError(t, errOf(hidden.Start([]float64{0, 1}).Simulate().At(0).Run()), "Start", "standardise")
	wantNote(t, sl.Must(singular.Start([]float64{0, 1}).Moments().At(1).Solve()).Notes, "rank 1")
	if notes := sl.Must(singular.Moments().At(1).Solve()).Notes; len(notes) > 0 {
		t.Errorf("from the usual start a singular table needs no note, but has %q", notes)
	}
}

func TestTrainRunsWarnNearInstability(t *testing.T) {
	t.Parallel()
	model := sl.Train(waveProblem)
	limit := sl.Must(model.LargestStableRate())
	at := func(share float64) *sl.TrainComparison {
		return sl.Must(model.LearningRate(share * limit).Compare().Trials(2).At(5).Run())
	}
	wantNote(t, at(1.1).Runs.Notes, "diverges")
	wantNote(t, at(0.9).Gap().Notes, "too low")
	if notes := at(0.2).Gap().Notes; len(notes) > 0 {
		t.Error(notes)
	}
}

func TestTrainClosureWarnsSoonerOnAWideTable(t *testing.T) {
	t.Parallel()
	model := wideTraining()
	wantNote(t, sl.Must(model.LearningRate(0.7*sl.Must(model.LargestStableRate())).Moments().Approximate().At(1).Solve()).Notes, "Above 1")
}

func TestTrainTunesAPerfectFitByItsSpeed(t *testing.T) {
	t.Parallel()
	model := wideTraining()
	short, long := sl.Must(model.Tune().ByMoments().Budget(1e5).Solve()), sl.Must(model.Tune().Budget(1e9).Solve())
	wantNote(t, long.Notes, "soonest")
	wantNear(t, "the ratio of the rates", long.Parameters.LearningRate/short.Parameters.LearningRate, 1, 0.05)
	for _, tuned := range []*sl.TrainTuned{short, long} {
		if doubt := tuned.Course.Error[len(tuned.Course.Error)-1]; math.Abs(tuned.Value) > doubt {
			t.Errorf("the excess loss is 0, and is given as %g ± %g", tuned.Value, doubt)
		}
	}
}

func TestTrainReachSeesABriefDip(t *testing.T) {
	t.Parallel()
	model := sl.Train(waveProblem.Batch(1024)).Momentum(0.99)
	arrival := sl.Must(model.Reach(0.07).Batches(1024).Solve())
	steps := make([]int, 2000)
	for i := range steps {
		steps[i] = i
	}
	loss := sl.Must(model.LearningRate(arrival.Rates[0]).Moments().At(steps...).Solve()).Loss().Values
	wantWithin(t, "the steps", arrival.Steps[0], float64(slices.IndexFunc(loss, func(v float64) bool { return v <= arrival.Loss })), 0.5)
	wantNote(t, arrival.Notes, "swings")
}
