package scalinglimit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/dataset"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/trainmoments"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
)

// The work of training's moments, in multiplications. A core does about 1e10 in a second.
const (
	affordableStep   = trainmoments.AffordableStep
	affordableSteps  = 2e10 // all together, when they are few
	notWorthStriding = 3e8
	maxTrainWork     = 1e14
	maxShuffledWork  = 1e13
	maxExactRank     = 500
)

// The closures that stand in for the exact moments.
const (
	diagonalClosure = "diagonal closure"
	shuffledClosure = "closure for shuffled epochs"
	gaussianClosure = "Gaussian closure"
)

// TrainMomentsBuilder sets up the expected curves of training.
//
// For LeastSquares they are exact while rows × rank² is below about 1.5e7, or the rank is at most
// 48. Past that the diagonal closure keeps only the variance along each of the Hessian's
// eigenvectors. For Logistic the Gaussian closure takes the iterate to be normal. Either way the
// solver strides once the curves are smooth, so its time grows as the logarithm of the steps.
//
// With Shuffle, LeastSquares has a further closure, which takes every step. Logistic with Shuffle,
// Adam and Softmax have no moments: Simulate measures them.
//
// With Clients they are exact for LocalSteps that draw with replacement, unless that would take over a
// second or so. Otherwise samples stand for each client's local work. Every round is taken.
type TrainMomentsBuilder struct {
	model              TrainModel
	steps              stepTable
	tolerance          stepTolerance
	exact, approximate bool
	memory             memory
}

// At sets the numbers of steps after which to record, up to 10¹⁵. They are sorted and made unique.
func (b TrainMomentsBuilder) At(steps ...int) TrainMomentsBuilder {
	b.steps = stepsAt(steps)
	return b
}

// Until records about ten steps in each decade, from 1 to exactly end.
func (b TrainMomentsBuilder) Until(end int) TrainMomentsBuilder {
	b.steps = stepsUntil(end)
	return b
}

// Epochs is as in [TrainSimulationBuilder.Epochs].
func (b TrainMomentsBuilder) Epochs(count int) TrainMomentsBuilder {
	b.steps = b.model.epochStops(count)
	return b
}

// Tolerance sets the relative error of one stride, from 1e-10 to 0.001. With 0 the solver takes
// every step, as it always does with Shuffle. The default is 0 if that is quick, and otherwise from 1e-9 to 1e-5, by the cost of
// a step. Each curve has the Error that results.
func (b TrainMomentsBuilder) Tolerance(relative float64) TrainMomentsBuilder {
	b.tolerance = stepTolerance{relative, true}
	return b
}

// Exact selects the exact recursion for LeastSquares, however slow, up to a rank of 500.
func (b TrainMomentsBuilder) Exact() TrainMomentsBuilder {
	b.exact, b.approximate = true, false
	return b
}

// Approximate selects the diagonal closure for LeastSquares, however small the table.
func (b TrainMomentsBuilder) Approximate() TrainMomentsBuilder {
	b.exact, b.approximate = false, true
	return b
}

// Remember is as in [LimitBuilder.Remember].
func (b TrainMomentsBuilder) Remember(dir string, labels ...any) TrainMomentsBuilder {
	b.memory = memoryIn(dir, labels)
	return b
}

// Solve computes the curves. Above the largest stable rate they have a note that training
// diverges, and once they pass all bounds the error is [ErrDiverged].
func (b TrainMomentsBuilder) Solve() (*TrainMoments, error) {
	return b.SolveContext(context.Background())
}

// SolveContext is Solve, stopped by the context.
func (b TrainMomentsBuilder) SolveContext(ctx context.Context) (*TrainMoments, error) {
	return recall(ctx, b.memory, b, func(ctx context.Context) (*TrainMoments, error) { return withTable(ctx, b.model, b.check(), b.solve) })
}

func (b TrainMomentsBuilder) check() error {
	if b.model.isFederated() {
		return b.checkRounds()
	}
	_, err := b.steps.list()
	p := b.model.problem
	return cmp.Or(b.model.schedule.check(), err, b.model.checkPredictable(),
		b.tolerance.check(1e-3),
		need(!b.exact || p.kind != logisticKind, "Exact", "set", "left out for Logistic, which has no exact moments"),
		need(!b.exact || min(len(p.matrix), p.dimension) <= maxExactRank, "with Exact, the lesser of the rows and the columns",
			min(len(p.matrix), p.dimension), fmt.Sprint("at most ", maxExactRank)))
}

// method picks the closure, and a tolerance that is tighter the cheaper a step is.
func (b TrainMomentsBuilder) method(s trainSetUp, last int) (m trainmoments.Method, err error) {
	const dearStep = 1e6
	work, steps := s.table.StepWork(false), float64(last)
	affordable := work <= affordableStep ||
		s.table.Rank() <= maxExactRank && work*steps <= affordableSteps ||
		work <= 10*affordableStep && s.pull(last)*s.table.LongestRow > s.diagonalLimit() // worth more where the closure fails
	if s.shuffle { // no stride can follow the epochs, so every step is paid for
		affordable = s.table.Rank() <= maxExactRank && work*steps <= affordableSteps || work <= s.table.StepWork(true)
	}
	m.Diagonal = s.table.Quadratic() && !b.exact && (b.approximate || !affordable)
	work = s.table.StepWork(m.Diagonal)
	switch {
	case s.shuffle:
		return m, need(work*steps <= maxShuffledWork, "with Shuffle, the last step", last,
			fmt.Sprintf("at most %.2g for this table, as Moments takes every step: use Simulate, or leave out Shuffle", maxShuffledWork/work))
	case b.tolerance.set:
		m.Tolerance = b.tolerance.relative
	case work*steps <= notWorthStriding:
	case !s.table.Quadratic():
		m.Tolerance = 1e-5
	case m.Diagonal || work > dearStep:
		m.Tolerance = 1e-6
	default:
		m.Tolerance = 1e-9
	}
	return m, need(m.Tolerance > 0 || work*steps <= maxTrainWork, "Tolerance", 0, "above 0 for so many steps")
}

// coarser is how much looser a second pass is, which measures the error of the first.
const coarser = 16

func (b TrainMomentsBuilder) solve(ctx context.Context, s trainSetUp) (*TrainMoments, error) {
	if s.isFederated() {
		return b.predictRounds(ctx, s, s.newPredictor())
	}
	steps, _ := b.steps.list()
	last, run := steps[len(steps)-1], s.training()
	method, err := b.method(s, last)
	if err != nil {
		return nil, err
	}
	notes, err := s.stabilityNotes(ctx, last)
	if err != nil {
		return nil, err
	}
	fine, coarse, err := twoPasses(ctx, run, method, steps)
	if err != nil {
		return nil, s.explain(ctx, "prediction", err)
	}
	m := &TrainMoments{
		Parameters: s.parameters(), Optimum: s.table.Optimum(run.Start), LeastLoss: s.table.Least,
		Steps: steps, Tolerance: method.Tolerance, Approximate: method.Diagonal || !s.table.Quadratic() || s.shuffle,
		Notes: slices.Concat(notes, s.methodNotes(method, last), s.tableNotes()),
	}
	if s.shuffle {
		m.Notes = append(m.Notes, s.shuffledNotes(run.Measure(run.Start, m.Optimum).Excess, fine[len(fine)-1].Excess, last)...)
	}
	if fine[len(fine)-1].Tolerance > coarser*method.Tolerance {
		m.Notes = append(m.Notes, "Rounding kept some strides from meeting the Tolerance. The curves' Error includes that.")
	}
	courses := [][]dataset.Measures{nil, nil, {run.Measure(run.Start, m.Optimum)}}
	for i := range steps {
		courses[0], courses[1] = append(courses[0], fine[i].Measures), append(courses[1], coarse[i].Measures)
	}
	m.trainCurves = s.curvesOf(courses, m.Notes, func(name string, values [][]float64) Curve {
		floor := trainmoments.Negligible * math.Abs(values[2][0])
		c := curveOfSteps(name, steps, func(i int) float64 { return values[0][i] }).predicted(nil)
		for i, v := range c.Values {
			c.Error[i] = math.Abs(v-values[1][i]) + coarser*fine[i].Tolerance*max(math.Abs(v), floor)
		}
		return c
	})
	return m, nil
}

// twoPasses predicts by the method, and again more coarsely if it strides.
func twoPasses(ctx context.Context, run dataset.Training, method trainmoments.Method, steps []int) (fine, coarse []trainmoments.Point, err error) {
	passes := 2.0
	if method.Tolerance == 0 {
		passes = 1
	}
	bar := progress.Start("Predicting training", passes)
	defer bar.Close()
	fine, err = trainmoments.Predict(ctx, run, method, steps, bar)
	if err != nil || passes == 1 {
		return fine, fine, err
	}
	method.Tolerance *= coarser
	coarse, err = trainmoments.Predict(ctx, run, method, steps, bar)
	return fine, coarse, err
}

// TrainMoments is the expected curves of training, with no sampling error. A curve's Error is the
// solver's alone: the Notes say what an Approximate result may add.
type TrainMoments struct {
	Parameters TrainParameters
	Optimum    []float64 // x*; nil if none was found
	LeastLoss  float64   // the loss there
	Steps      []int

	Tolerance   float64 // of a stride; 0 if every step was taken
	Approximate bool    // by a closure: the diagonal one, that for Shuffle, or for Logistic the Gaussian one
	Notes       []string

	trainCurves
}

// String is a short summary.
func (m *TrainMoments) String() string {
	method := "exact recursion"
	if m.Approximate {
		method = map[string]string{leastSquaresKind: diagonalClosure, logisticKind: gaussianClosure}[m.Parameters.Problem]
	}
	if m.Parameters.Shuffle {
		method = shuffledClosure
	}
	if m.Approximate && m.Parameters.Clients > 0 {
		method = sampledMethod
	}
	if m.Tolerance > 0 {
		method += ", in strides"
	}
	return fmt.Sprintf("Moments of %s\nBy the %s\n%s%s", m.Parameters, method, m.summary(), noteLines(m.Notes))
}
