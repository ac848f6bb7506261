package scalinglimit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/traintune"
)

// TrainTuneBuilder sets up the search for the settings with the least expected loss after a budget.
type TrainTuneBuilder struct {
	model                          TrainModel
	budget                         int
	unit                           budgetUnit
	momenta                        []float64
	batches                        []int
	schedules, optimizers, forTest bool
	road                           searchRoad
	memory                         memory
	costs                          roundCosts
}

type budgetUnit int

const (
	inSteps budgetUnit = iota
	inSamples
	inEpochs
)

// Tune begins the search for the best learning rate. It ignores the model's own rate, and keeps its
// optimizer, batch and schedule unless asked to choose them. Budget, Samples or Epochs must be set:
//
//	tuned, err := sl.Train(problem).Tune().Samples(100_000).Momenta().Batches().Schedules().Solve()
//
// It takes the cheaper road: the moments where they are exact and quick, and otherwise real runs, which
// drop the poor plans early. [TrainTuning.Measured] says which. Of plans within 0.5% of the best, or
// within the runs' noise, it takes the one with the fewest steps, and then the smallest batch.
//
// With Clients the Budget counts rounds, and the search is as [TrainTuneBuilder.Costs] describes.
func (m TrainModel) Tune() TrainTuneBuilder { return TrainTuneBuilder{model: m} }

// Budget sets the number of steps after which the loss counts.
func (b TrainTuneBuilder) Budget(steps int) TrainTuneBuilder {
	b.budget, b.unit = steps, inSteps
	return b
}

// Samples sets the number of rows to draw, steps × batch, in place of Budget.
func (b TrainTuneBuilder) Samples(count int) TrainTuneBuilder {
	b.budget, b.unit = count, inSamples
	return b
}

// Epochs sets the number of passes over the rows, as [TrainSimulationBuilder.Epochs] counts them, in
// place of Budget. Batches then leaves out the sizes above the number of rows.
func (b TrainTuneBuilder) Epochs(count int) TrainTuneBuilder {
	b.budget, b.unit = count, inEpochs
	return b
}

// Momenta chooses the momentum among these. With none given they are 0, 0.5, 0.9 and 0.97.
func (b TrainTuneBuilder) Momenta(betas ...float64) TrainTuneBuilder {
	b.momenta = slices.Clone(betas)
	if len(betas) == 0 {
		b.momenta = []float64{0, 0.5, 0.9, 0.97}
	}
	return b
}

// Batches chooses the batch among these. With none given they are 1, 4, 16, 64 and 256.
func (b TrainTuneBuilder) Batches(sizes ...int) TrainTuneBuilder {
	b.batches = slices.Clone(sizes)
	if len(sizes) == 0 {
		b.batches = []int{1, 4, 16, 64, 256}
	}
	return b
}

// Schedules chooses among a constant rate, CosineDecay over the budget, the same after a WarmUp of
// a twentieth of it, and StepDecay by 0.1 at each third.
func (b TrainTuneBuilder) Schedules() TrainTuneBuilder {
	b.schedules = true
	return b
}

// Optimizers chooses between SGD, with its Momentum or Momenta, and Adam. Unless the model sets Adam, that
// has the decays 0.9 and 0.999. A WeightDecay is Adam's alone.
func (b TrainTuneBuilder) Optimizers() TrainTuneBuilder {
	b.optimizers = true
	return b
}

// ByMoments insists on a search of the moments, however slow they are, even if they need a closure.
// Shuffle, Adam and Softmax are searched by runs alone.
func (b TrainTuneBuilder) ByMoments() TrainTuneBuilder {
	b.road = momentsRoad
	return b
}

// ByRuns insists on a search by real runs, however long they are.
func (b TrainTuneBuilder) ByRuns() TrainTuneBuilder {
	b.road = runsRoad
	return b
}

// MinimizeTestLoss minimises the loss on the rows of Test, in place of the training loss.
func (b TrainTuneBuilder) MinimizeTestLoss() TrainTuneBuilder {
	b.forTest = true
	return b
}

// Remember is as in [LimitBuilder.Remember].
func (b TrainTuneBuilder) Remember(dir string, labels ...any) TrainTuneBuilder {
	b.memory = memoryIn(dir, labels)
	return b
}

// Solve runs the search. Its answer is the same on any number of cores.
func (b TrainTuneBuilder) Solve() (*TrainTuned, error) { return b.SolveContext(context.Background()) }

// SolveContext is Solve, stopped by the context.
func (b TrainTuneBuilder) SolveContext(ctx context.Context) (*TrainTuned, error) {
	if b.model.isFederated() || b.costs.set {
		return b.solveRounds(ctx)
	}
	b.model = b.model.LearningRate(1)
	if b.batches == nil {
		b.batches = []int{b.model.problem.batch}
	}
	err := b.check()
	if err == nil {
		b.batches = b.affordedBatches()
	}
	tuning, err := recall(ctx, b.memory, b, func(ctx context.Context) (*TrainTuning, error) { return withTable(ctx, b.model, err, b.search) })
	if tuning == nil {
		return nil, err
	}
	return &TrainTuned{b.model.withPlan(tuning.Parameters), tuning}, err
}

func (b TrainTuneBuilder) check() error {
	m, least, rows := b.model, slices.Min(b.batches), len(b.model.problem.matrix)
	err := cmp.Or(need(b.budget >= 1 && float64(b.budget) <= largest, "Budget, Samples or Epochs", b.budget, "set, from 1 to 1e15"),
		need(!b.forTest || m.test.kind != "", "Test", "not set", "given rows, for MinimizeTestLoss"),
		m.schedule.check(), needBatches(b.batches),
		need(b.unit != inSamples || b.budget >= least, "Samples", b.budget, fmt.Sprint("at least one batch of ", least)),
		need(b.unit != inEpochs || float64(b.budget)*float64(rows) <= largest, "Epochs", b.budget, "at most 1e15 rows in all"),
		m.checkWholeBatch(least),
		need(b.momenta == nil || !m.adam || b.optimizers, "Momenta", "set", "left out with Adam, unless Optimizers compares it with SGD"),
		need(b.road != momentsRoad || !b.optimizers, "Optimizers", "set", "left out with ByMoments, as Adam has no moments"))
	for _, β := range b.momenta {
		err = cmp.Or(err, need(β >= 0 && β < 1, "a momentum in Momenta", β, "from 0 to below 1"))
	}
	if b.road == momentsRoad {
		err = cmp.Or(err, m.checkSearchOfMoments())
	}
	return err
}

func (m TrainModel) checkWholeBatch(size int) error {
	rows := len(m.problem.matrix)
	return need(!m.dropLast || size <= rows, "with DropLast, a size in Batches", size, fmt.Sprintf("at most the %d rows", rows))
}

// affordedBatches leaves out the sizes above the Samples, or above the rows of an epoch, but for the least.
func (b TrainTuneBuilder) affordedBatches() []int {
	most := maxBatch
	if b.unit == inEpochs || b.model.dropLast {
		most = max(len(b.model.problem.matrix), slices.Min(b.batches))
	}
	if b.unit == inSamples {
		most = min(most, b.budget)
	}
	return slices.DeleteFunc(slices.Clone(b.batches), func(size int) bool { return size > most })
}

// rules returns the model with each optimizer among which the search chooses.
func (b TrainTuneBuilder) rules() (models []TrainModel) {
	const beta1, beta2 = 0.9, 0.999 // PyTorch's defaults
	sgd, adam := b.model, b.model
	sgd.adam, sgd.beta1, sgd.beta2, sgd.weightDecay = false, 0, 0, 0
	if !adam.adam {
		adam.momentum, adam.nesterov = 0, false
		adam = adam.Adam(beta1, beta2)
	}
	for _, β := range b.momenta {
		models = append(models, sgd.Momentum(β))
	}
	if models == nil && (b.optimizers || !b.model.adam) {
		models = append(models, sgd)
	}
	if b.optimizers || b.model.adam {
		models = append(models, adam)
	}
	return models
}

// cosineShape is the place of CosineDecay in trainShapes.
const cosineShape = 1

// trainShapes are the schedules that Schedules tries, for a number of steps.
var trainShapes = []func(m TrainModel, steps int) TrainModel{
	func(m TrainModel, _ int) TrainModel { return m },
	func(m TrainModel, steps int) TrainModel { return m.CosineDecay(steps) },
	func(m TrainModel, steps int) TrainModel { return m.WarmUp(steps / 20).CosineDecay(steps) },
	func(m TrainModel, steps int) TrainModel { return m.StepDecay((steps+2)/3, 0.1) },
}

// chosen gives a model a schedule and a batch, at a peak rate of 1, and returns its steps too.
func (b TrainTuneBuilder) chosen(m TrainModel, shape, batch int) (TrainModel, int) {
	m.problem.batch = batch
	steps := b.budget
	switch b.unit {
	case inSamples:
		steps /= batch
	case inEpochs:
		steps *= m.epochSteps()
	}
	if b.schedules {
		m.schedule = trainSchedule{}
		m = trainShapes[shape](m, steps)
	}
	return m.LearningRate(1), steps
}

// withPlan gives a model the settings that a search chose, which may have come from a file.
func (m TrainModel) withPlan(p TrainParameters) TrainModel {
	m.problem.batch, m.momentum, m.nesterov = p.Batch, p.Momentum, p.Nesterov
	m.adam, m.beta1, m.beta2, m.weightDecay = p.Adam, p.Beta1, p.Beta2, p.WeightDecay
	s := &m.schedule
	s.set, s.rate, s.warmUp, s.cosine = true, p.LearningRate, p.WarmUp, p.CosineDecay
	s.stepped, s.every, s.factor = p.StepDecayEvery > 0, p.StepDecayEvery, p.StepDecayFactor
	if !m.isFederated() {
		return m
	}
	owners := m.federation.owners
	m.federation = p.federation()
	return m.Clients(owners)
}

// tuner lists the choices, and returns too the model that each stands for.
func (b TrainTuneBuilder) tuner(s trainSetUp) (traintune.Tuner, func(traintune.Choice) (TrainModel, int)) {
	rules := b.rules()
	chosen := func(c traintune.Choice) (TrainModel, int) { return b.chosen(rules[c[2]], c[0], b.batches[c[1]]) }
	tuner := traintune.Tuner{Lengths: traintune.Choice{1, len(b.batches), len(rules)}, ForTest: b.forTest}
	if b.schedules {
		tuner.Lengths[0], tuner.Calmest = len(trainShapes), cosineShape
	}
	tuner.Plan = func(c traintune.Choice) traintune.Plan {
		m, steps := chosen(c)
		return trainSetUp{m, s.table}.plan(steps)
	}
	return tuner, chosen
}

func (s trainSetUp) plan(steps int) traintune.Plan {
	return traintune.Plan{Training: s.training(), Order: s.order(), Steps: steps, Constant: s.schedule.String() == constantSchedule}
}

// search picks the road.
func (b TrainTuneBuilder) search(ctx context.Context, s trainSetUp) (t *TrainTuning, err error) {
	tuner, _ := b.tuner(s)
	switch {
	case b.road == momentsRoad, b.road == cheaperRoad && !b.optimizers && s.mayPredict() && tuner.PrefersMoments():
		t, err = b.predict(ctx, s)
	default:
		t, err = b.measure(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	if b.unit == inSteps && len(b.batches) > 1 {
		t.Notes = append(t.Notes, "On a budget of steps a larger batch costs nothing. Samples, Epochs and Reach count its rows.")
	}
	return t, nil
}

// A searchRoad is the way that a search of training judges a plan.
type searchRoad int

const (
	cheaperRoad searchRoad = iota
	momentsRoad
	runsRoad
)

// roadWords names the road that a search took.
func roadWords(measured bool, trials int) string {
	if measured {
		return fmt.Sprintf("measured in %d fresh runs", trials)
	}
	return "by the moments"
}

// checkSearchOfMoments refuses a model whose moments cannot be searched.
func (m TrainModel) checkSearchOfMoments() error {
	return cmp.Or(m.checkPredictable(), need(!m.shuffle, "Shuffle", "set", "left out with ByMoments: the moments of shuffled rows are too rough to rank plans"))
}

// mayPredict reports whether a search may take the moments.
func (m TrainModel) mayPredict() bool { return m.checkSearchOfMoments() == nil }

func needBatches(sizes []int) error {
	const name = "a size in Batches"
	return cmp.Or(needCount(name, slices.Min(sizes), 1, maxBatch), needCount(name, slices.Max(sizes), 1, maxBatch))
}
