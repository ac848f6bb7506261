package scalinglimit_test

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/data"
	"github.com/scalinglab/scalinglab/plots"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// noisyTable has columns of falling sizes in some unit. Its target is a noisy score or, with two or more
// classes, the class whose noisy score is highest.
func noisyTable(seed uint64, rows, columns, classes int, unit, noise float64) (*mat.Dense, []float64) {
	r := rand.New(rand.NewPCG(seed, 0))
	truth := gaussianMatrix(rand.New(rand.NewPCG(0, 0)), columns, max(1, classes))
	features, targets := gaussianMatrix(r, rows, columns), make([]float64, rows)
	var scores mat.Dense
	scores.Mul(features, truth)
	scores.Apply(func(_, _ int, score float64) float64 { return score + noise*r.NormFloat64() }, &scores)
	features.Apply(func(_, j int, value float64) float64 { return unit * value / math.Sqrt(float64(1+j)) }, features)
	for i := range targets {
		row := scores.RawRowView(i)
		if targets[i] = row[0]; classes > 0 {
			targets[i] = float64(slices.Index(row, slices.Max(row)))
		}
	}
	return features, targets
}

// endOfRuns is the mean loss after so many steps, and its standard error. It is +Inf if a run diverges.
func endOfRuns(m sl.TrainModel, steps, trials int, seed uint64) (mean, stdErr float64) {
	runs, err := m.Simulate().Trials(trials).Seed(seed).At(steps).Run()
	if err != nil {
		return math.Inf(1), 0
	}
	return runs.Loss().Values[0], runs.Loss().StdErr[0]
}

// expectedArrival is the first step at which the exact expected loss is at the level, or -1 if that is not before the limit.
func expectedArrival(m sl.TrainModel, level float64, limit int) float64 {
	every := make([]int, limit)
	for i := range every {
		every[i] = i
	}
	loss := sl.Must(m.Moments().At(every...).Solve()).Loss()
	return float64(slices.IndexFunc(loss.Values, func(v float64) bool { return v <= level }))
}

// bestOfGrid tries each batch and rate on so many shuffled samples, with and without momentum.
func bestOfGrid(problem sl.Problem, samples int, batches []int, rates []float64) (best sl.TrainModel, steps int) {
	least := math.Inf(1)
	for _, batch := range batches {
		for _, momentum := range []float64{0, 0.9} {
			for _, rate := range rates {
				m := sl.Train(problem.Batch(batch)).Shuffle().Momentum(momentum).LearningRate(rate)
				if loss, _ := endOfRuns(m, samples/batch, 6, 2); loss < least {
					best, least, steps = m, loss, samples/batch
				}
			}
		}
	}
	return best, steps
}

func TestTrainTuneByRunsMatchesAGridAndKeepsItsPromise(t *testing.T) {
	t.Parallel()
	const rows, epochs, trials = 100, 4, 100
	for name, c := range map[string]struct {
		problem sl.Problem
		unit    float64
	}{
		"least squares": {sl.LeastSquares(noisyTable(1, rows, 6, 0, 1e4, 1)), 1e4},
		"logistic":      {sl.Logistic(noisyTable(2, rows, 6, 2, 1, 3)), 1},
		"softmax":       {sl.Softmax(noisyTable(3, rows, 5, 3, 1e-3, 2)), 1e-3},
	} {
		tuned := sl.Must(sl.Train(c.problem).Shuffle().Tune().Epochs(epochs).Batches(1, 5, 20).Momenta(0, 0.9).Solve())
		got, doubt := endOfRuns(tuned.Model, tuned.Steps, trials, 1)
		wantWithin(t, name+": the promise", tuned.Loss, got, 4*math.Hypot(doubt, tuned.LossStdErr))
		if !tuned.Measured || tuned.Steps*tuned.Parameters.Batch != rows*epochs || !strings.Contains(tuned.String(), "fresh runs") {
			t.Error(tuned)
		}
		if err := plots.TrainTuning(tuned.TrainTuning).Err(); err != nil {
			t.Error(err)
		}
		best, steps := bestOfGrid(c.problem, rows*epochs, []int{1, 5, 20}, sl.LogSpace(1e-3/c.unit/c.unit, 10/c.unit/c.unit, 12))
		if want, stdErr := endOfRuns(best, steps, trials, 3); got > want+max(0.05*want, 2*math.Hypot(doubt, stdErr)) {
			t.Errorf("%v\nends at %g, but %v at %g", tuned, got, best, want)
		}
	}
}

func TestTrainSearchesAgreeOnBothRoads(t *testing.T) {
	t.Parallel()
	model := sl.Train(waveProblem.Batch(4)).Momentum(0.5)
	exact, measured := sl.Must(model.Tune().Budget(200).Solve()), sl.Must(model.Tune().Budget(200).ByRuns().Solve())
	truth := final(sl.Must(measured.Model.Moments().At(200).Solve()).ExcessLoss())
	wantWithin(t, "the promise", measured.Value, truth, 4*measured.StdErr)
	if exact.Measured || !measured.Measured || truth > 1.25*exact.Value {
		t.Errorf("%v\n%v\nwhose true value is %g", exact, measured, truth)
	}

	reach := model.Reach(0.07).Batches(1, 4, 64)
	fewest, runs := sl.Must(reach.Solve()), sl.Must(reach.ByRuns().Solve())
	if fewest.Measured || !runs.Measured || !strings.Contains(runs.String(), "std. error") {
		t.Errorf("%v\n%v", fewest, runs)
	}
	for i, batch := range runs.Batches {
		steps := expectedArrival(sl.Train(waveProblem.Batch(batch)).Momentum(0.5).LearningRate(runs.Rates[i]), runs.Loss, 1000)
		wantWithin(t, "the measured steps", runs.Steps[i], steps, 1+4*runs.StdErr[i])
		wantWithin(t, "the steps at the measured rate", steps, fewest.Steps[i], 1+0.3*fewest.Steps[i])
	}
}

// With one column the excess loss is so skewed that a few runs dip below a level which their expectation never reaches.
func TestTrainReachByRunsIsNotMisledByADip(t *testing.T) {
	t.Parallel()
	for seed := range uint64(40) {
		model := sl.Train(sl.LeastSquares(noisyTable(seed, 13, 1, 0, 0.2, 0.5)).Batch(2))
		ends := sl.Must(model.LearningRate(1).Moments().At(0).Solve())
		level := ends.LeastLoss + 0.05*ends.ExcessLoss().Values[0]
		a := sl.Must(model.Reach(level).Batches(2).ByRuns().Solve())
		latest := int(a.Steps[0] + 1 + 4*a.StdErr[0])
		if loss := final(sl.Must(model.LearningRate(a.Rates[0]).Moments().At(latest).Solve()).Loss()); loss > level {
			t.Errorf("seed %d: the expected loss is still %g at step %d:\n%v", seed, loss, latest, a)
		}
	}
}

// With momentum the expected loss may swing below the level long before it stays there.
func TestTrainReachByRunsTimesTheFirstSwing(t *testing.T) {
	t.Parallel()
	for seed := range uint64(8) {
		model := sl.Train(sl.LeastSquares(noisyTable(seed, 13, 2, 0, 0.2, 0.5)).Batch(4)).Momentum(0.9)
		ends := sl.Must(model.LearningRate(1).Moments().At(0).Solve())
		level := ends.LeastLoss + 0.2*ends.ExcessLoss().Values[0]
		a := sl.Must(model.Reach(level).Batches(4).ByRuns().Solve())
		wantWithin(t, "the measured steps", a.Steps[0], expectedArrival(model.LearningRate(a.Rates[0]), level, 100), 1+4*a.StdErr[0])
	}
}

func TestTrainSearchesTakeTheCheaperRoad(t *testing.T) {
	t.Parallel()
	logistic := sl.Train(sl.Logistic(noisyTable(1, 60, 3, 2, 1, 3)))
	for what, c := range map[string]struct {
		search   sl.TrainTuneBuilder
		measured bool
	}{
		"a short run of logistic loss": {logistic.Tune().Budget(100), true},
		"a very long one":              {logistic.Tune().Budget(1e9), false},
		"shuffled rows":                {sl.Train(waveProblem).Shuffle().Tune().Budget(10), true},
		"many columns":                 {sl.Train(randomSquares(1, 200, 40)).Tune().Epochs(2), true},
	} {
		if tuned := sl.Must(c.search.Solve()); tuned.Measured != c.measured || (tuned.StdErr > 0) != c.measured {
			t.Errorf("%s:\n%v", what, tuned)
		}
	}
}

// Adam gives each weight a pace of its own, so it alone copes with columns of very unequal sizes.
func TestTrainTuneComparesSGDWithAdam(t *testing.T) {
	features, targets := noisyTable(1, 100, 3, 0, 1, 0.1)
	features.Apply(func(_, j int, value float64) float64 { return value * math.Pow(0.1, float64(j)) }, features)
	search := sl.Train(sl.LeastSquares(features, targets).Batch(10)).Shuffle().Momentum(0.5).Tune().Epochs(20).Schedules().Optimizers()
	tuned := sl.Must(search.Solve())
	sgd := slices.IndexFunc(tuned.Plans, func(p sl.TrainPlan) bool { return !p.Parameters.Adam })
	if got, _ := endOfRuns(tuned.Model, tuned.Steps, 10, 1); !tuned.Parameters.Adam || sgd < 0 || got > tuned.Plans[sgd].Value {
		t.Errorf("%v\nends at %g", tuned, got)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	if alone := sl.Must(search.Solve()); alone.String() != tuned.String() {
		t.Errorf("on one core:\n%v\non all:\n%v", alone, tuned)
	}
}

// A falling rate can bring back a run that has blown up, as it does here with the whole table for a batch.
func TestTrainTuneChoosesNoRateThatDiverges(t *testing.T) {
	t.Parallel()
	features, targets := noisyTable(1, 50, 8, 0, 1, 1)
	for _, batch := range []int{1, 50} {
		tuned := sl.Must(sl.Train(sl.LeastSquares(features, targets).Batch(batch)).Shuffle().Tune().Epochs(30).Schedules().Solve())
		loss := sl.Must(tuned.Model.Simulate().Until(tuned.Steps).Run()).Loss()
		if slices.Max(loss.Values) > 1e3*tuned.ConstantLoss {
			t.Errorf("%v\n%v", tuned, loss)
		}
	}
}

// A few short runs may all miss an outlying row, which throws the others far off.
func TestTrainTuneByRunsStaysStableInMeanSquare(t *testing.T) {
	t.Parallel()
	features, targets := noisyTable(1, 2000, 4, 0, 1, 1)
	features.SetRow(7, []float64{300, -300, 300, 300})
	model := sl.Train(sl.LeastSquares(features, targets))
	if tuned := sl.Must(model.Tune().Budget(50).ByRuns().Solve()); tuned.Parameters.LearningRate > sl.Must(model.LargestStableRate()) {
		t.Error(tuned)
	}
}

// An outlying row spoils only the rare runs in which it falls in a late, short batch.
func TestTrainTuneKeepsItsPromiseDespiteAnOutlier(t *testing.T) {
	t.Parallel()
	for seed := range uint64(4) {
		features, targets := noisyTable(seed, 203, 4, 0, 1, 1)
		features.Set(0, 1, 100)
		tuned := sl.Must(sl.Train(sl.LeastSquares(features, targets).Batch(50)).Shuffle().Momentum(0.9).Tune().Epochs(10).Solve())
		got, doubt := endOfRuns(tuned.Model, tuned.Steps, 2000, 1)
		if oneRun := doubt * math.Sqrt(2000); tuned.LossStdErr < oneRun/math.Sqrt(float64(tuned.Trials))/3 {
			t.Errorf("%v\nbut one run strays by %g", tuned, oneRun)
		}
		wantWithin(t, "the promise", tuned.Loss, got, 4*math.Hypot(doubt, tuned.LossStdErr))
	}
}

// At wild rates most runs on separable classes end near 0, and a rare one makes the whole mean.
func TestTrainTuneKeepsItsPromiseOnSeparableClasses(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		features, targets := noisyTable(seed, 60, 20, 2+int(seed%2), 1e3, 0)
		tuned := sl.Must(sl.Train(sl.Softmax(features, targets)).Shuffle().Tune().Epochs(15).Batches(4, 16).Momenta(0, 0.9).Solve())
		got, doubt := endOfRuns(tuned.Model, tuned.Steps, 300, 1)
		wantWithin(t, "the promise", tuned.Loss, got, 4*math.Hypot(doubt, tuned.LossStdErr))
		if got > 0.02 {
			t.Errorf("%v\nends at %g", tuned, got)
		}
	}
}

// Across a wide margin, ever higher rates end ever lower, by many decades.
func TestTrainTuneMatchesAGridOnSeparableClasses(t *testing.T) {
	t.Parallel()
	const rows, epochs, trials = 400, 10, 50
	for seed := range uint64(3) {
		features, labels := noisyTable(seed, rows, 8, 2, 1, 0)
		for i, label := range labels {
			features.Set(i, 7, label-0.5)
		}
		problem := sl.Logistic(features, labels)
		tuned := sl.Must(sl.Train(problem).Shuffle().Tune().Epochs(epochs).Batches(4, 20, 100).Momenta(0, 0.9).Solve())
		got, doubt := endOfRuns(tuned.Model, tuned.Steps, trials, 1)
		wantWithin(t, "the promise", tuned.Loss, got, 4*math.Hypot(doubt, tuned.LossStdErr))
		wantNote(t, tuned.Notes, "separates the classes")
		best, steps := bestOfGrid(problem, rows*epochs, []int{4, 20, 100}, sl.LogSpace(1e-3, 10, 12))
		if want, stdErr := endOfRuns(best, steps, trials, 3); want > 1e-5 || got > want+2*math.Hypot(doubt, stdErr) {
			t.Errorf("%v\nends at %g, but %v at %g", tuned, got, best, want)
		}
	}
}

// In a few epochs a wild rate gets every row right in some runs, but not in enough of them.
func TestTrainTuneIsNotLuredByRunsThatSeparateByLuck(t *testing.T) {
	t.Parallel()
	const trials = 400
	for seed := range uint64(6) {
		features, labels := noisyTable(seed, 60, 8, 2, 1, 0)
		for i, label := range labels {
			features.Set(i, 7, 2*label-1)
		}
		model := sl.Train(sl.Logistic(features, labels))
		tuned := sl.Must(model.Tune().Epochs(4).Solve())
		got, _ := endOfRuns(tuned.Model, tuned.Steps, trials, 1)
		if calm, _ := endOfRuns(model.LearningRate(1), tuned.Steps, trials, 1); got > calm {
			t.Errorf("%v\nends at %g, but a rate of 1 at %g", tuned.Model, got, calm)
		}
	}
}

// The search judges so long a table by a sample of its rows, here sorted by class. The promise is of them all.
func TestTrainTuneKeepsItsPromiseOnManyRows(t *testing.T) {
	t.Parallel()
	features, classes := noisyTable(1, 20_000, 2, 3, 1, 1)
	order := make([]int, len(classes))
	floats.Argsort(classes, order)
	features.PermuteRows(order, false)
	tuned := sl.Must(sl.Train(sl.Softmax(features, classes).Batch(50)).Shuffle().Tune().Epochs(1).Solve())
	got, doubt := endOfRuns(tuned.Model, tuned.Steps, 10, 1)
	wantWithin(t, "the promise", tuned.Loss, got, 4*math.Hypot(doubt, tuned.LossStdErr))
	wantWithin(t, "the search's own value", tuned.Plans[0].Value, got, 4/math.Sqrt(8192)) // a row's loss strays by under 1
}

// A few rows stand for the table on a run's way. An outlier among them would make every run seem to blow up.
func TestTrainTuneDoesNotTakeAnOutlierForDivergence(t *testing.T) {
	t.Parallel()
	const rows = 40_000
	features, targets := mat.NewDense(rows, 1, slices.Repeat([]float64{1}, rows)), slices.Repeat([]float64{1, 3}, rows/2)
	targets[0] = 1e4
	if tuned, err := sl.Train(sl.LeastSquares(features, targets).Batch(200)).Shuffle().Tune().Epochs(1).Solve(); err != nil {
		t.Error(err)
	} else if tuned.Loss > 1.001*tuned.ConstantLoss {
		t.Error(tuned)
	}
}

// At a wild rate nearly all runs end at 0, and one row on the wrong side costs far more than a row in doubt.
func TestTrainTuneAllowsForARareRunAtAWildRate(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		features, labels := noisyTable(seed, 200, 4, 2, 1e-3, 0)
		for i, label := range labels {
			features.Set(i, 3, 1e-3*(label-0.5))
		}
		tuned := sl.Must(sl.Train(sl.Logistic(features, labels)).Shuffle().Tune().Epochs(1).Batches(1, 8).Solve())
		got, _ := endOfRuns(tuned.Model, tuned.Steps, 1000, 1)
		wantWithin(t, "the promise", tuned.Loss, got, 4*tuned.LossStdErr) // which is far above the error of so many runs
		if got > 0.05 {
			t.Errorf("%v\nends at %g", tuned, got)
		}
	}
}

func TestTrainTuningHasOneShapeOnBothRoads(t *testing.T) {
	t.Parallel()
	search := sl.Train(randomSquares(1, 100, 6)).Tune().Samples(2000).Momenta().Batches(4)
	exact, measured := sl.Must(search.ByMoments().Solve()), sl.Must(search.ByRuns().Solve())
	wantVector(t, "the Course's steps", measured.Course.Times, exact.Course.Times, 0)
	wantWithin(t, "the Course's end", final(measured.Course), measured.Value, 0)
	byValue := func(a, b sl.TrainPlan) int { return cmp.Compare(a.Value, b.Value) }
	if measured.Quantity != exact.Quantity || len(measured.Course.Error) != len(exact.Course.Error) || !slices.IsSortedFunc(measured.Plans[1:], byValue) {
		t.Errorf("%v\n%v", exact, measured)
	}
}

func TestTrainTuneHoldsAPlanAgainstAConstantGuess(t *testing.T) {
	t.Parallel()
	rows := mat.NewDense(4, 1, []float64{1, 2, 3, 4})
	entropy := -(0.75*math.Log(0.75) + 0.25*math.Log(0.25))
	for _, c := range []struct {
		model       sl.TrainModel
		train, test float64
	}{
		{sl.Train(sl.LeastSquares(rows, []float64{1, 1, 3, 3})).Test(rows, []float64{4, 4, 4, 4}), 0.5, 2},
		{sl.Train(sl.Logistic(rows, []float64{-1, 1, -1, -1})).Test(rows, []float64{1, 1, 1, 1}), entropy, math.Log(4)},
		{sl.Train(sl.Softmax(rows, []float64{0, 1, 2, 2})).Test(rows, []float64{2, 2, 2, 2}), 1.5 * math.Ln2, math.Ln2},
	} {
		tuned := sl.Must(c.model.Tune().Budget(10).Solve())
		wantVector(t, "the constant's losses", []float64{tuned.ConstantLoss, tuned.ConstantTestLoss}, []float64{c.train, c.test}, 1e-12)
	}

	search := sl.Train(sl.Logistic(noisyTable(1, 40, 30, 2, 1, 6))).Test(noisyTable(2, 200, 30, 2, 1, 6)).Shuffle().Tune().Epochs(10)
	overfit, careful := sl.Must(search.Solve()), sl.Must(search.MinimizeTestLoss().Solve())
	wantNote(t, overfit.Notes, "overfits")
	if careful.TestLoss != careful.Value || careful.TestLoss > math.Ln2 || strings.Contains(careful.String(), "overfits") {
		t.Error(careful)
	}
}

func TestTrainReachMeasuresAdamOnSoftmax(t *testing.T) {
	t.Parallel()
	problem := sl.Softmax(noisyTable(1, 100, 4, 3, 1, 1))
	level := 1.1 * sl.Must(sl.Train(problem).Shuffle().Tune().Epochs(20).Solve()).Loss
	arrival := sl.Must(sl.Train(problem).Shuffle().Adam(0.9, 0.999).Reach(level).Solve())
	if !arrival.Measured || slices.Max(arrival.Batches) != 64 || plots.TrainArrival(arrival).Err() != nil {
		t.Fatal(arrival)
	}
	for i, batch := range arrival.Batches {
		model, doubt := sl.Train(problem.Batch(batch)).Shuffle().Adam(0.9, 0.999).LearningRate(arrival.Rates[i]), 1+4*arrival.StdErr[i]
		before, _ := endOfRuns(model, int(max(0, arrival.Steps[i]-doubt)), 200, 1)
		if after, _ := endOfRuns(model, int(arrival.Steps[i]+doubt), 200, 1); before < level || after > level {
			t.Errorf("at batch %d the loss goes from %g to %g:\n%v", batch, before, after, arrival)
		}
	}
}

func TestTrainSearchesByRunsRefuseAndStop(t *testing.T) {
	t.Parallel()
	model := sl.Train(waveProblem).Shuffle()
	adam := model.Adam(0.9, 0.999)
	for words, err := range map[string]error{
		"Epochs is 0":         errOf(model.Tune().Epochs(0).Solve()),
		"too large":           errOf(model.Tune().Budget(1e15).Solve()),
		"left out with Adam":  errOf(adam.Tune().Epochs(1).Momenta().Solve()),
		"Adam has no moments": errOf(model.Tune().Epochs(1).Optimizers().ByMoments().Solve()),
		"too rough":           errOf(model.Reach(0.1).ByMoments().Solve()),
		"at most the 50 rows": errOf(model.DropLast().Tune().Epochs(1).Batches(64).Solve()),
		"raise the loss":      errOf(sl.Train(sl.Softmax(noisyTable(1, 8, 1, 3, 1, 9))).Reach(0.01).Batches(1).Solve()),
	} {
		wantError(t, err, words)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := model.Tune().Budget(1e11).SolveContext(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}

// With a ridge the runs all but reach the optimum, so their excess losses differ by more than their mean.
func TestTrainTuneDoesNotCallASteadyLossRough(t *testing.T) {
	t.Parallel()
	rows := sl.Must(data.BreastCancer().Prepare().Classes().Stratify().Automatic().Split())
	training := sl.Train(sl.Logistic(rows.Train.XY()).Ridge(0.001).Batch(8)).Shuffle().Momentum(0.97)
	tuned := sl.Must(training.Tune().Epochs(20).Schedules().Solve())
	if tuned.LossStdErr > 0.01*tuned.Loss || strings.Contains(strings.Join(tuned.Notes, ""), "rough") {
		t.Errorf("the loss is %g ± %g, with the notes %q", tuned.Loss, tuned.LossStdErr, tuned.Notes)
	}
}
