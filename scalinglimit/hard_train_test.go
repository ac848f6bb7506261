package scalinglimit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func randomSquares(seed uint64, count, d int) sl.Problem {
	r := rand.New(rand.NewPCG(seed, 0))
	return sl.LeastSquares(gaussianMatrix(r, count, d), entriesOf(gaussianMatrix(r, count, 1)))
}

// countingContext counts how often a solver asks whether to stop, which it does at each step or stride.
type countingContext struct {
	context.Context
	looks *int
}

func (c countingContext) Err() error {
	*c.looks++
	return c.Context.Err()
}

func TestTrainStridesNearTheStableRate(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		model := sl.Train(randomSquares(seed, 18, 3).Batch(8)).Momentum(0.25 * float64(seed))
		stable := sl.Must(model.LargestStableRate())
		var looks int
		moments := model.LearningRate(0.999 * stable).Moments()
		far := sl.Must(moments.At(1e8).SolveContext(countingContext{t.Context(), &looks})).Loss()
		if looks < 100 || looks > 10_000 { // the approach alone takes some 10,000 steps, in each of two passes
			t.Errorf("seed %d: the solver took about %d steps and strides", seed, looks)
		}
		settled := sl.Must(moments.Tolerance(0).At(60_000).Solve()).Loss()
		wantWithin(t, "the loss", final(far), final(settled), far.Error[0])
	}
}

func TestTrainWarnsOfOutlyingRowsUnderLogisticLoss(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 0))
	features, labels := gaussianMatrix(r, 200, 4), make([]float64, 200)
	for i := range labels {
		if r.Float64() < 1/(1+math.Exp(-floats.Sum(features.RawRowView(i)))) {
			labels[i] = 1
		}
	}
	compare := func() *sl.TrainComparison {
		return sl.Must(sl.Train(sl.Logistic(features, labels)).LearningRate(0.05).Compare().Trials(400).At(600).Run())
	}
	usual := compare()
	for i := range 3 {
		floats.Scale(40, features.RawRowView(i))
		labels[i] = float64(i % 2)
	}
	outlying := compare()
	if gap := usual.Gap(); len(gap.Notes) != 1 || math.Abs(final(gap)) > 4*gap.StdErr[0] {
		t.Errorf("with no outliers the closure should hold, with one note:\n%v", usual)
	}
	if gap := outlying.Gap(); math.Abs(final(gap)) < 4*gap.StdErr[0] || strings.Contains(strings.Join(gap.Notes, ""), "%") {
		t.Errorf("with outliers the closure should fail, and promise no accuracy:\n%v", outlying)
	}
	wantNote(t, outlying.Moments.Notes, "outlying rows")
}

func TestTrainNoteHasTheFigureThatTriggersIt(t *testing.T) {
	t.Parallel()
	model := sl.Train(sl.Logistic(mat.NewDense(2, 1, []float64{1, 1}), []float64{0, 1})) // so h is the rate
	notes := func(h float64) []string { return sl.Must(model.LearningRate(h).Moments().At(1).Solve()).Notes }
	if wantNote(t, notes(3.21), "Above 3.2 "); len(notes(3.19)) != 1 {
		t.Error(notes(3.19))
	}
}

func TestTrainTuneTakesTheCheapestOfPlansThatTie(t *testing.T) {
	t.Parallel()
	tuned := sl.Must(sl.Train(randomSquares(1, 20_000, 5)).Start([]float64{1, 1, 1, 1, 1}).Tune().ByMoments().Samples(100_000).Batches().Solve())
	byValue := func(a, b sl.TrainPlan) int { return int(math.Copysign(1, a.Value-b.Value)) }
	best := slices.MinFunc(tuned.Plans, byValue).Value
	if tuned.Parameters.Batch < 16 || tuned.Plans[0].Value != tuned.Value || tuned.Value > 1.006*best || !slices.IsSortedFunc(tuned.Plans[1:], byValue) {
		t.Errorf("want a large batch that ties with the best, and one ranking:\n%v", tuned)
	}
	_, nextBest, _ := strings.Cut(tuned.String(), "next best")
	for _, plan := range tuned.Plans[1:] {
		if plan.Value < 1.004*best && plan.Steps < tuned.Steps {
			t.Errorf("%v ties, and is cheaper than\n%v", plan, tuned)
		}
		if plan.Value < tuned.Value && strings.Contains(nextBest, fmt.Sprintf("Batch %d,", plan.Parameters.Batch)) {
			t.Errorf("a next best is below the winner:\n%v", tuned)
		}
	}
}

func TestTrainShuffleNoteFitsTheNumbers(t *testing.T) {
	t.Parallel()
	notes := func(batch, steps int) []string {
		return sl.Must(sl.Train(waveProblem.Batch(batch)).LearningRate(0.1).Compare().Shuffle().Trials(400).At(steps).Run()).Notes
	}
	short, even := notes(49, 100), notes(10, 100)
	wantNote(t, short, "ends higher")
	wantNote(t, short, "of 1 in place of 49")
	if wantNote(t, even, "ends lower"); len(even) != 1 {
		t.Error(even)
	}
}

// With little noise and a high momentum, the loss at the end dips at many rates.
func TestTrainTuneSeesDipsBetweenRates(t *testing.T) {
	t.Parallel()
	const steps = 60
	for seed := range uint64(4) {
		model := sl.Train(randomSquares(seed, 30, 2).Batch(100_000)).Momentum(0.97)
		tuned, stable := sl.Must(model.Tune().Budget(steps).Solve()), sl.Must(model.LargestStableRate())
		for _, share := range sl.LogSpace(1e-4, 0.98, 600) {
			other := sl.Must(model.LearningRate(share * stable).Moments().At(steps).Solve())
			if final(other.ExcessLoss()) < 0.95*tuned.Value {
				t.Fatalf("%v\nis beaten by\n%v", tuned, other)
			}
		}
	}
}

// One row has no noise, so even with a ridge the excess loss falls through every level.
func TestTrainSaysWhenDigitsRunOut(t *testing.T) {
	t.Parallel()
	row := sl.LeastSquares(mat.NewDense(1, 2, []float64{1, 2}), []float64{1})
	wantNote(t, sl.Must(sl.Train(row.Ridge(0.1)).Tune().Budget(1e6).Solve()).Notes, "unresolved")
	nearlyFlat := sl.LeastSquares(mat.NewDense(2, 2, []float64{1, 0, 0, 1e-6}), []float64{1, 1})
	separable := sl.Logistic(mat.NewDense(2, 1, []float64{1, -1}), []float64{1, 0})
	for what, err := range map[string]error{
		"digits":  errOf(sl.Train(row).Reach(1e-25).Solve()),
		"steps":   errOf(sl.Train(nearlyFlat).Reach(1e-9).Batches(1).Solve()),
		"optimum": errOf(sl.Train(separable.Ridge(1e-30)).Stability()),
	} {
		if !errors.Is(err, sl.ErrTolerance) {
			t.Errorf("%s: got %v, want ErrTolerance", what, err)
		}
	}
}
