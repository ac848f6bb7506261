package scalinglimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/dataset"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/fedtune"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// ReachAccuracy is [TrainModel.Reach] for the mean accuracy of a classifier with Clients: that on
// the rows of Test if there are any, and otherwise on the training rows.
func (m TrainModel) ReachAccuracy(accuracy float64) TrainReachBuilder {
	return TrainReachBuilder{model: m, accuracy: accuracy, forAccuracy: true}
}

// Costs prices federated training, as [TrainTuneBuilder.Costs] does. The default is 0, 0 and 1,
// which asks for the fewest rounds.
//
// With [TrainModel.Clients], Reach finds the cheapest plan. It chooses the settings that Tune would,
// at a constant rate, and keeps the problem's Batch unless Batches is set.
func (b TrainReachBuilder) Costs(step, upload, round float64) TrainReachBuilder {
	b.costs = roundCosts{step, upload, round, true}
	return b
}

// solveRounds is SolveContext for federated training.
func (b TrainReachBuilder) solveRounds(ctx context.Context) (*TrainArrival, error) {
	m := b.model
	if b.batches == nil {
		b.batches = []int{m.problem.batch}
	}
	if !b.forAccuracy {
		b.model.test = Problem{}
	}
	err := cmp.Or(b.costs.check(m), need(m.isFederated(), "Clients", "not set", "given the owner of each row, for ReachAccuracy"),
		m.checkGivenRate(), m.checkRoundsRoad(b.road, false), needBatches(b.batches),
		need(!b.forAccuracy || m.problem.kind != leastSquaresKind, "the problem of ReachAccuracy", m.problem.kind, "Logistic or Softmax"),
		need(m.schedule.String() == constantSchedule, "for Reach with Clients, the schedule", m.schedule.String(), "constant: Tune takes others"))
	return recall(ctx, b.memory, b, func(ctx context.Context) (*TrainArrival, error) { return withTable(ctx, b.model, err, b.searchRounds) })
}

// A roundGoal is a level for one of the curves. The search lowers the gap from that curve to its ideal.
type roundGoal struct {
	curve        string
	of           func(dataset.Measures) float64
	level, ideal float64
}

func (g roundGoal) gap(value float64) float64 { return math.Abs(value - g.ideal) }

func (b TrainReachBuilder) roundGoal(s trainSetUp) (roundGoal, error) {
	first := s.training().Measure(s.training().Start, nil)
	if !b.forAccuracy {
		g := roundGoal{trainLossName, func(at dataset.Measures) float64 { return at.Loss }, b.loss, s.table.Least}
		return g, need(b.loss > g.ideal && b.loss < first.Loss, "the loss in Reach", b.loss,
			fmt.Sprintf("above the least loss, %.6g, and below that at the start, %.6g", g.ideal, first.Loss))
	}
	g := roundGoal{accuracyName, func(at dataset.Measures) float64 { return at.Accuracy }, b.accuracy, 1}
	if s.test.matrix != nil {
		g.curve, g.of = testAccuracyName, func(at dataset.Measures) float64 { return at.TestAccuracy }
	}
	return g, need(b.accuracy > g.of(first) && b.accuracy < 1, "the accuracy in ReachAccuracy", b.accuracy,
		fmt.Sprintf("above that at the start, %.4g, and below 1", g.of(first)))
}

func (b TrainReachBuilder) searchRounds(ctx context.Context, s trainSetUp) (*TrainArrival, error) {
	goal, err := b.roundGoal(s)
	if err != nil {
		return nil, err
	}
	r := newRoundSearch(s, b.costs, b.road, b.batches, []float64{s.momentum})
	tuner := r.tuner()
	tuner.Quantity = func(at dataset.Measures) float64 { return goal.gap(goal.of(at)) }
	outcomes, cutAt, err := tuner.Reach(ctx, goal.gap(goal.level))
	if errors.As(err, new(*fault.UndecidedError)) {
		return nil, fmt.Errorf("%w: ask for less, or leave more settings to the search", err)
	} else if err != nil {
		return nil, explainSearch(err)
	}
	a := &TrainArrival{Loss: b.loss, Accuracy: b.accuracy}
	for _, o := range outcomes {
		a.Plans = append(a.Plans, r.planOf(o))
	}
	for i, plan := range a.Plans {
		arrived, err := r.confirmArrival(ctx, a, plan, goal)
		if err != nil {
			return nil, err
		}
		if arrived {
			a.Plans, a.Notes = a.Plans[i:], append(a.Notes, r.notes(outcomes[i].Point)...)
			if cutAt > 0 {
				a.Notes = append(a.Notes, fmt.Sprintf("The search follows a plan for at most %d rounds. One with more, and cheaper, rounds may cost less.", cutAt))
			}
			return a, nil
		}
	}
	return nil, fault.GiveUp("the plans that seemed to get there fell short on a closer look: ask for less")
}

// confirmArrival follows a plan afresh. If it gets to the goal, it makes that plan the arrival's.
func (r *roundSearch) confirmArrival(ctx context.Context, a *TrainArrival, plan TrainPlan, goal roundGoal) (arrived bool, err error) {
	const slack, mostStops = 2, 20_000 // it may take twice the rounds that the search found; more stops would bloat its Course
	const spare = 4                    // rounds, for a plan of very few
	last := slack*plan.Steps + spare
	stops := fedtune.Stops(last)
	if r.predictor != nil && last < mostStops {
		stops = make([]int, last+1)
		for round := range stops {
			stops[round] = round
		}
	}
	curves, err := r.confirm(ctx, plan.Parameters, stops)
	if errors.Is(err, ErrDiverged) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	course, passage := curves.named(goal.curve, ""), fedtune.Passage{Level: goal.gap(goal.level)}
	for i, round := range stops {
		passage.Visit(round, goal.gap(course.Values[i]))
	}
	if passage.Round == 0 {
		return false, nil
	}
	p, rounds := plan.Parameters, math.Ceil(passage.Round)
	a.Parameters, a.Batches, a.Steps, a.Rates = p, []int{p.Batch}, []float64{rounds}, []float64{p.LearningRate}
	a.Cost, a.Course = rounds*plan.Value/float64(plan.Steps), course
	a.Measured, a.Trials = curves.trials > 0, curves.trials
	a.Approximate, a.Notes = curves.approximate, slices.Clone(course.Notes)
	a.addDoubts(goal, stops)
	return true, nil
}

// addDoubts says how sure the rounds are, from when the Course would arrive if it were off by its
// error, and whether it stays there.
func (a *TrainArrival) addDoubts(goal roundGoal, stops []int) {
	c, level := a.Course, goal.gap(goal.level)
	errs := c.Error
	if a.Measured {
		errs = c.StdErr
	}
	early, late := fedtune.Passage{Level: level}, fedtune.Passage{Level: level}
	for i, round := range stops {
		early.Visit(round, goal.gap(c.Values[i])-errs[i])
		late.Visit(round, goal.gap(c.Values[i])+errs[i])
	}
	last, end := stops[len(stops)-1], c.Values[len(stops)-1]
	if a.Measured {
		a.StdErr = []float64{(cmp.Or(late.Round, float64(last)) - early.Round) / 2}
	}
	switch {
	case goal.gap(end) > level:
		a.Notes = append(a.Notes, fmt.Sprintf("The %s does not stay there: by round %d it is %.4g. For a result that lasts, use Tune.", c.Name, last, end))
	case late.Round == 0:
		a.Notes = append(a.Notes, fmt.Sprintf("The %s levels off within its error of the target, so it may take far longer: ask for a little more than you need.", c.Name))
	case math.Ceil(late.Round) > a.Steps[0]:
		a.Notes = append(a.Notes, fmt.Sprintf("Within the error of the %s, it may take %s.", c.Name, countRounds(int(math.Ceil(late.Round)))))
	}
}

// roundsSummary is String for federated training.
func (a *TrainArrival) roundsSummary() string {
	text := fmt.Sprintf("The cheapest plan is %s\nThe expected %s reaches %.6g in %s, with %d of %d clients in each, at a cost of %.6g.",
		a.Parameters, a.Course.Name, cmp.Or(a.Accuracy, a.Loss), countRounds(int(a.Steps[0])), a.Parameters.Participants, a.Parameters.Clients, a.Cost)
	return text + bestRoundPlans(a.Plans, "%.6g for %s with %s") + noteLines(a.Notes)
}
