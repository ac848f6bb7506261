package scalinglimit

import (
	"cmp"
	"context"
	"fmt"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/trainsim"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
)

const maxTrainRecords = 1 << 24 // trials × recorded steps

// TrainSimulationBuilder sets up independent runs of training, one on each core at a time.
type TrainSimulationBuilder struct {
	stepRuns
	model   TrainModel
	shuffle bool
}

// At sets the numbers of steps after which to record. They are sorted and made unique.
func (b TrainSimulationBuilder) At(steps ...int) TrainSimulationBuilder {
	b.steps = stepsAt(steps)
	return b
}

// Until records about ten steps in each decade, from 1 to exactly end.
func (b TrainSimulationBuilder) Until(end int) TrainSimulationBuilder {
	b.steps = stepsUntil(end)
	return b
}

// Epochs records after each of so many passes over the rows or, past 100, after about ten in each
// decade. A pass is rows/Batch steps, rounded up, or down with DropLast. Results still count steps.
func (b TrainSimulationBuilder) Epochs(count int) TrainSimulationBuilder {
	b.steps = b.model.epochStops(count)
	return b
}

// Trials sets the number of independent runs. The default is 100, and the most 10⁶.
func (b TrainSimulationBuilder) Trials(count int) TrainSimulationBuilder {
	b.trials = count
	return b
}

// Seed is as in [LPSASimulationBuilder.Seed].
func (b TrainSimulationBuilder) Seed(seed uint64) TrainSimulationBuilder {
	b.seed = seed
	return b
}

// Workers sets how many cores the trials use. The default, 0, is all.
func (b TrainSimulationBuilder) Workers(count int) TrainSimulationBuilder {
	b.workers = count
	return b
}

// Shuffle is [TrainModel.Shuffle], for these runs alone.
func (b TrainSimulationBuilder) Shuffle() TrainSimulationBuilder {
	b.shuffle = true
	return b
}

// Remember is as in [LimitBuilder.Remember].
func (b TrainSimulationBuilder) Remember(dir string, labels ...any) TrainSimulationBuilder {
	b.memory = memoryIn(dir, labels)
	return b
}

// Run runs the trials.
func (b TrainSimulationBuilder) Run() (*TrainRuns, error) { return b.RunContext(context.Background()) }

// RunContext is Run, stopped by the context.
func (b TrainSimulationBuilder) RunContext(ctx context.Context) (*TrainRuns, error) {
	return recall(ctx, b.memory, b, func(ctx context.Context) (*TrainRuns, error) { return withTable(ctx, b.model, b.check(), b.run) })
}

func (b TrainSimulationBuilder) check() error {
	m, batch := b.model, max(1, b.model.problem.batch)
	clock, rows, words := "steps", float64(batch), "Batch × weights"
	if m.isFederated() {
		clock, rows, words = "rounds", m.round().MeanSteps(batch)*rows, "a round's local steps × "+words
	}
	steps, err := b.checkedSteps(rows*float64(m.parameters().weights()), words)
	return cmp.Or(m.schedule.check(), needCount("Trials × the number of recorded "+clock, b.trials*len(steps), 0, maxTrainRecords), err,
		need(!m.isFederated() || !b.shuffle, "with Clients, the simulation's Shuffle", "set", "left out: use the model's own Shuffle, or LocalEpochs"))
}

func (b TrainSimulationBuilder) round() trainsim.Round {
	if b.model.isFederated() {
		return b.model.round()
	}
	m := b.model
	if b.shuffle {
		m = m.Shuffle()
	}
	return trainsim.Minibatch{Order: m.order()}
}

func (b TrainSimulationBuilder) run(ctx context.Context, s trainSetUp) (*TrainRuns, error) {
	steps, _ := b.steps.list()
	last := steps[len(steps)-1]
	plan := trainsim.Plan{Training: s.training(), Round: b.round(), Stops: steps, Trials: b.trials, Workers: b.workers, Seed: b.seed}
	bar := progress.Start("Training", float64(b.trials)*float64(last))
	defer bar.Close()
	courses, err := plan.Run(ctx, bar)
	if err != nil {
		return nil, s.explain(ctx, "simulation", err)
	}
	notes, err := s.runNotes(ctx, last)
	if err != nil {
		return nil, err
	}
	r := &TrainRuns{
		Parameters: s.parameters(), Optimum: s.table.Optimum(plan.Start), LeastLoss: s.table.Least,
		Steps: steps, Trials: b.trials, Seed: b.seed, Shuffled: b.shuffle || s.shuffle, Notes: append(notes, s.tableNotes()...),
	}
	r.trainCurves = s.curvesOf(courses, r.Notes, func(name string, values [][]float64) Curve { return curveOfRuns(name, steps, values) })
	return r, nil
}

// TrainRuns is the outcome of independent runs of training. Each curve is the mean over them, with
// the spread of one.
type TrainRuns struct {
	Parameters TrainParameters
	Optimum    []float64 // x*; nil if none was found
	LeastLoss  float64   // the loss there
	Steps      []int

	Trials   int
	Seed     uint64
	Shuffled bool
	Notes    []string

	trainCurves
}

// String is a short summary.
func (r *TrainRuns) String() string {
	return fmt.Sprintf("Simulation of %s\n%s\n%s%s", r.Parameters, r.setUp(), r.summary(), noteLines(r.Notes))
}

func (r *TrainRuns) setUp() string {
	return fmt.Sprintf("Trials %d, Seed %d%s", r.Trials, r.Seed, map[bool]string{true: ", shuffled"}[r.Shuffled && !r.Parameters.Shuffle])
}
