package scalinglimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/traintune"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/ensemble"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/store/table"
)

// TrainReachBuilder sets up the search for the fewest steps that reach a loss, at each batch size.
type TrainReachBuilder struct {
	model   TrainModel
	loss    float64
	batches []int
	road    searchRoad
	memory  memory

	costs       roundCosts
	accuracy    float64
	forAccuracy bool
}

// Reach begins the search for the steps after which the expected training loss first falls to a
// level, against the batch size. Each size has its own best constant rate, with the model's
// optimizer and Start. It takes the moments where they are exact and quick, and otherwise real runs,
// unless those would take far longer than a closure. [TrainArrival.Measured] says which.
//
// With Clients it finds the cheapest plan, as [TrainReachBuilder.Costs] describes.
func (m TrainModel) Reach(loss float64) TrainReachBuilder {
	return TrainReachBuilder{model: m, loss: loss}
}

// Batches sets the sizes. They are sorted and made unique. The default is 1, 2, 4, …, 1024,
// and with Shuffle no more than the rows.
func (b TrainReachBuilder) Batches(sizes ...int) TrainReachBuilder {
	b.batches = slices.Compact(slices.Sorted(slices.Values(sizes)))
	return b
}

// ByMoments is as in [TrainTuneBuilder.ByMoments].
func (b TrainReachBuilder) ByMoments() TrainReachBuilder {
	b.road = momentsRoad
	return b
}

// ByRuns is as in [TrainTuneBuilder.ByRuns].
func (b TrainReachBuilder) ByRuns() TrainReachBuilder {
	b.road = runsRoad
	return b
}

// Remember is as in [LimitBuilder.Remember].
func (b TrainReachBuilder) Remember(dir string, labels ...any) TrainReachBuilder {
	b.memory = memoryIn(dir, labels)
	return b
}

// Solve runs the search. Its answer is the same on any number of cores. If the loss is too near the
// least for the digits at hand, or takes over 10¹² steps, or by runs some 10⁴ epochs or two minutes,
// the error is [ErrTolerance].
func (b TrainReachBuilder) Solve() (*TrainArrival, error) {
	return b.SolveContext(context.Background())
}

// SolveContext is Solve, stopped by the context.
func (b TrainReachBuilder) SolveContext(ctx context.Context) (*TrainArrival, error) {
	if b.model.isFederated() || b.costs.set || b.forAccuracy {
		return b.solveRounds(ctx)
	}
	b.model.schedule, b.model.test = trainSchedule{}, Problem{}
	if b.batches == nil {
		b.batches = []int{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024}
		b.batches = slices.DeleteFunc(b.batches, func(size int) bool { return b.model.shuffle && size > max(1, len(b.model.problem.matrix)) })
	}
	err := cmp.Or(needBatches(b.batches), b.model.checkWholeBatch(slices.Max(b.batches)))
	if b.road == momentsRoad {
		err = cmp.Or(err, b.model.checkSearchOfMoments())
	}
	return recall(ctx, b.memory, b, func(ctx context.Context) (*TrainArrival, error) {
		return withTable(ctx, b.model, err, b.search)
	})
}

func (b TrainReachBuilder) search(ctx context.Context, s trainSetUp) (*TrainArrival, error) {
	first := s.table.ValueOn(s.table.Rows, s.training().Start)
	if err := need(b.loss > s.table.Least && b.loss < first, "the loss in Reach", b.loss,
		fmt.Sprintf("above the least loss, %.6g, and below that at the start, %.6g", s.table.Least, first)); err != nil {
		return nil, err
	}
	a, err := b.byCheaperRoad(ctx, s)
	if errors.As(err, new(*fault.UndecidedError)) {
		return nil, fmt.Errorf("%w: raise the loss in Reach", err)
	} else if err != nil {
		return nil, err
	}
	if s.momentum > 0 || s.adam {
		a.Notes = append(a.Notes, "With momentum the loss swings, so it may rise above the level again, and a rate between those tried may dip "+
			"below it sooner. For a loss that stays low, use Tune.")
	}
	return a, nil
}

// byCheaperRoad turns from runs to a closure if they prove long, as only then is their length known.
func (b TrainReachBuilder) byCheaperRoad(ctx context.Context, s trainSetUp) (*TrainArrival, error) {
	mayPredict := b.road == cheaperRoad && s.mayPredict()
	if b.road == momentsRoad || mayPredict && traintune.ExactAndQuick(s.table) {
		return b.predict(ctx, s)
	}
	a, err := b.measure(ctx, s, mayPredict)
	if mayPredict && errors.As(err, new(*fault.UndecidedError)) {
		return b.predict(ctx, s)
	}
	return a, err
}

// with is the model at a batch and a constant rate.
func (s trainSetUp) with(batch int, rate float64) trainSetUp {
	s.TrainModel = s.LearningRate(rate)
	s.problem.batch = batch
	return s
}

// eachBatch fills an arrival by a search at each of the batches.
func (b TrainReachBuilder) eachBatch(ctx context.Context, s trainSetUp, search func(context.Context, trainSetUp) (traintune.Arrival, error)) (*TrainArrival, error) {
	n := len(b.batches)
	a := &TrainArrival{
		Parameters: s.parameters(), Loss: b.loss, Batches: slices.Clone(b.batches),
		Steps: make([]float64, n), Rates: make([]float64, n), StdErr: make([]float64, n),
	}
	bar := progress.Start("Searching", float64(n))
	defer bar.Close()
	return a, ensemble.Run(ctx, n, 0, func(ctx context.Context, i int) error {
		defer bar.Add(1)
		best, err := search(ctx, s.with(b.batches[i], 1))
		a.Steps[i], a.Rates[i], a.StdErr[i] = math.Ceil(best.Steps), best.Rate, best.StdErr
		return err
	})
}

func (b TrainReachBuilder) measure(ctx context.Context, s trainSetUp, mayPredict bool) (*TrainArrival, error) {
	a, err := b.eachBatch(ctx, s, func(ctx context.Context, s trainSetUp) (traintune.Arrival, error) {
		plan := s.plan(0)
		plan.Steps = plan.RunningSteps(mayPredict)
		return traintune.Arrive(ctx, plan, b.loss)
	})
	a.Measured, a.Trials, a.Notes = true, traintune.ArrivalTrials, s.tableNotes()
	return a, err
}

func (b TrainReachBuilder) predict(ctx context.Context, s trainSetUp) (*TrainArrival, error) {
	a, err := b.eachBatch(ctx, s, func(ctx context.Context, s trainSetUp) (traintune.Arrival, error) {
		best, err := traintune.Reach(ctx, s.training(), b.loss)
		return traintune.Arrival{Rate: best.Rate, Steps: best.Cost}, err
	})
	if err != nil {
		return nil, err
	}
	a.StdErr = nil
	worst := 0 // the batch at which a closure is least sure
	for i, size := range a.Batches {
		if a.Rates[i]/float64(size) > a.Rates[worst]/float64(a.Batches[worst]) {
			worst = i
		}
	}
	method := traintune.CarefulMethod(s.table)
	a.Approximate = method.Diagonal || !s.table.Quadratic()
	a.Notes = slices.Concat(s.with(a.Batches[worst], a.Rates[worst]).methodNotes(method, 1), s.tableNotes())
	return a, nil
}

// TrainArrival is the steps that training needs to reach a loss, against the batch size.
// Each list has an entry for each of the Batches.
type TrainArrival struct {
	Parameters TrainParameters
	Loss       float64
	Batches    []int
	Steps      []float64 // the fewest: to about 1%, unless Measured
	Rates      []float64 // that take so few

	Approximate bool // by a closure
	Notes       []string

	// Measured says that the search was by runs, and not by the moments. The Steps are then those of the
	// mean loss of so many fresh Trials, which had no part in the choice of the rate.
	Measured bool
	Trials   int
	StdErr   []float64 // of the Steps; nil unless Measured

	// With Clients, the Parameters are the cheapest plan's, each list has its one entry, and Steps
	// counts rounds. Plans has the best of each choice that got there, with its cost for its Value.
	Accuracy float64 // the level of ReachAccuracy, in place of Loss
	Cost     float64
	Course   Curve // the loss or the accuracy, on the way and beyond
	Plans    []TrainPlan
}

// Samples is the rows that each batch size draws on the way: Steps × Batches.
func (a *TrainArrival) Samples() []float64 {
	samples := make([]float64, len(a.Steps))
	for i, steps := range a.Steps {
		samples[i] = steps * float64(a.Batches[i])
	}
	return samples
}

// CriticalBatch is where larger batches stop paying: the largest of the Batches that needs at
// most twice the fewest Samples.
func (a *TrainArrival) CriticalBatch() (batch int) {
	samples := a.Samples()
	for i, count := range samples {
		if count <= 2*slices.Min(samples) {
			batch = a.Batches[i]
		}
	}
	return batch
}

// String is a short summary.
func (a *TrainArrival) String() string {
	if a.Parameters.Clients > 0 {
		return a.roundsSummary()
	}
	return fmt.Sprintf("Steps to a loss of %.6g, for %s with %s, %s\n%s\nBatches up to %d need at most twice the fewest samples.%s",
		a.Loss, a.Parameters.Problem, a.Parameters.rule(), roadWords(a.Measured, a.Trials),
		table.Text("batch", asFloats(a.Batches), table.Show("steps", "%.0f", a.Steps), table.Show("std. error", "%.2g", a.StdErr),
			table.Show("samples", "%.0f", a.Samples()), table.Show("best rate", "%.3g", a.Rates)),
		a.CriticalBatch(), noteLines(a.Notes))
}

// SaveCSV writes one row for each batch size, as [Curve.SaveCSV] does for each time.
func (a *TrainArrival) SaveCSV(path string) error {
	if a.Parameters.Clients > 0 {
		return savePlans(path, a.Plans, "cost", true)
	}
	columns := []table.Column{table.Counts("batch", a.Batches), table.Numbers("steps", a.Steps), table.Numbers("samples", a.Samples()), table.Numbers("learning rate", a.Rates)}
	if a.Measured {
		columns = append(columns, table.Numbers("std. error of the steps", a.StdErr))
	}
	return saveCSV(path, columns...)
}
