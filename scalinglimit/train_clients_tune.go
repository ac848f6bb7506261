package scalinglimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/fedtune"
)

// Costs prices federated training: one client's local step, one client's upload, and a round. The
// Budget is then a total cost, in place of a number of rounds. A round costs its own price, the uploads
// of its participants, which ControlVariates doubles, and all of their steps. A plan has at most a million
// rounds, and a note says if that leaves some of the Budget unspent.
//
// With [TrainModel.Clients], Tune chooses whichever of LearningRate, ServerRate and the local work the
// model leaves out, and keeps those that it sets. It chooses the Participants too, if steps or uploads have
// a price. The local work is from 1 to 256 steps, or with Shuffle from 1 to 16 epochs.
func (b TrainTuneBuilder) Costs(step, upload, round float64) TrainTuneBuilder {
	b.costs = roundCosts{step, upload, round, true}
	return b
}

// solveRounds is SolveContext for federated training.
func (b TrainTuneBuilder) solveRounds(ctx context.Context) (*TrainTuned, error) {
	if b.momenta == nil {
		b.momenta = []float64{b.model.momentum}
	}
	if b.batches == nil {
		b.batches = []int{b.model.problem.batch}
	}
	err := cmp.Or(b.costs.check(b.model), b.model.checkGivenRate(), needBatches(b.batches),
		need(b.unit == inSteps, "Samples or Epochs", "set", "left out with Clients, where Budget counts rounds, or with Costs their cost"),
		need(!b.optimizers, "Optimizers", "set", "left out with Clients: tune once with Adam and once without"),
		b.model.checkRoundsRoad(b.road, b.schedules),
		need(b.budget >= 1 && (b.costs.set || b.budget <= maxRounds), "Budget", b.budget, fmt.Sprintf("set, from 1 to %d rounds, or to a cost with Costs", maxRounds)),
		need(!b.forTest || b.model.test.kind != "", "Test", "not set", "given rows, for MinimizeTestLoss"))
	for _, β := range b.momenta {
		err = cmp.Or(err, within("Momenta", b.model.Momentum(β).checkOptimizer()))
	}
	t, err := recall(ctx, b.memory, b, func(ctx context.Context) (*TrainTuning, error) { return withTable(ctx, b.model, err, b.searchRounds) })
	if t == nil {
		return nil, err
	}
	return &TrainTuned{Model: b.model.withPlan(t.Parameters), TrainTuning: t}, err
}

// checkGivenRate checks the schedule of a search, which may leave the rate out.
func (m TrainModel) checkGivenRate() error {
	if m.schedule.set {
		return m.schedule.check()
	}
	return m.schedule.checkShape()
}

func (b TrainTuneBuilder) searchRounds(ctx context.Context, s trainSetUp) (*TrainTuning, error) {
	r := newRoundSearch(s, b.costs, b.road, b.batches, b.momenta)
	r.budget, r.schedules = float64(b.budget), b.schedules
	if b.schedules {
		r.Lengths[fedtune.Schedule] = len(trainShapes)
	}
	first, rounds := r.modelAt(fedtune.Point{Choice: r.First})
	if rounds < 1 {
		r.First = fedtune.Choice{} // the least work, participants and batch
		first, rounds = r.modelAt(fedtune.Point{})
	}
	if rounds < 1 {
		return nil, invalid("Budget", b.budget, fmt.Sprintf("at least %.4g, the cost of one round", r.costs.of(first)))
	}
	t, tuner := &TrainTuning{}, r.tuner()
	t.Quantity, tuner.Quantity = b.quantity(s.table.HasOptimum())
	outcomes, profile, err := tuner.Tune(ctx)
	if err != nil {
		return nil, explainSearch(err)
	}
	for _, o := range outcomes {
		t.Plans = append(t.Plans, r.planOf(o))
	}
	for _, o := range profile {
		t.Rates, t.Profile = append(t.Rates, r.planOf(o).Parameters.LearningRate), append(t.Profile, o.Value)
	}
	t.Parameters, t.Steps = t.Plans[0].Parameters, t.Plans[0].Steps
	curves, err := r.confirm(ctx, t.Parameters, stepsUntil(t.Steps).steps)
	if err != nil {
		return nil, err
	}
	t.promise(&curves.trainCurves)
	t.Approximate, t.Measured, t.Trials = curves.approximate, curves.trials > 0, curves.trials
	t.Notes = slices.Concat(t.Course.Notes, r.notes(outcomes[0].Point), r.unspentNotes(outcomes))
	t.holdAgainstConstant(s, curves.TestLoss())
	return t, nil
}

// unspentNotes say if the budget pays for more rounds than the search gives a plan.
func (r *roundSearch) unspentNotes(outcomes []fedtune.Outcome) []string {
	for i, o := range outcomes {
		m, _ := r.modelAt(o.Point)
		spent := float64(o.Rounds) * r.costs.of(m)
		switch {
		case o.Rounds < maxRounds || spent+r.costs.of(m) > r.budget:
		case i == 0:
			return []string{fmt.Sprintf("A plan has at most %d rounds, so this one spends only %.6g of the Budget of %.6g. More rounds may do better.", maxRounds, spent, r.budget)}
		default:
			return []string{fmt.Sprintf("A plan has at most %d rounds, so some with cheaper rounds did not spend the whole Budget. With all of it they may do better.", maxRounds)}
		}
	}
	return nil
}

// confirmation is the curves of the plan that a search has picked.
type confirmation struct {
	trainCurves
	approximate bool
	trials      int // 0 for moments
}

// confirm follows a plan with more care than the search could, and by runs with fresh random numbers,
// so that the luck which picked it does not flatter it.
func (r *roundSearch) confirm(ctx context.Context, p TrainParameters, rounds []int) (confirmation, error) {
	const seed = 0xc0f1 // not the user's likely own, with which they will check
	s := trainSetUp{r.withPlan(p), r.table}
	if r.predictor != nil {
		m, err := s.Moments().At(rounds...).predictRounds(ctx, s, r.predictor)
		if err != nil {
			return confirmation{}, err
		}
		return confirmation{trainCurves: m.trainCurves, approximate: m.Approximate}, nil
	}
	trials := confirmingRuns(s.federatedPlan(), rounds[len(rounds)-1])
	runs, err := s.Simulate().Trials(trials).Seed(seed).At(rounds...).run(ctx, s)
	if err != nil {
		return confirmation{}, err
	}
	note := fmt.Sprintf("This is measured: a few runs ranked the plans, so near rivals may be as good, and %d fresh runs gave the result.", trials)
	for i := range runs.curves {
		runs.curves[i].Notes = append([]string{note}, runs.Notes...)
	}
	return confirmation{trainCurves: runs.trainCurves, trials: trials}, nil
}

var errFederatedCode = errors.New("a federated plan is no single training loop: give its Parameters to a framework such as Flower")

// roundsSummary is String for federated training.
func (t *TrainTuning) roundsSummary() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Tuned %s\nThe expected %s after %s, with %d of %d clients in each, is %.5g",
		t.Parameters, t.Quantity, countRounds(t.Steps), t.Parameters.Participants, t.Parameters.Clients, t.Value)
	if t.Measured {
		fmt.Fprintf(&text, ", with a standard error of %.2g", t.StdErr)
	}
	fmt.Fprintf(&text, ".\nThe loss is then %.5g, where a constant guess has %.5g.", t.Loss, t.ConstantLoss)
	if t.Parameters.TestRows > 0 {
		fmt.Fprintf(&text, " On the test rows they are %.5g and %.5g.", t.TestLoss, t.ConstantTestLoss)
	}
	return text.String() + bestRoundPlans(t.Plans, "%.4g after %s with %s") + noteLines(t.Notes)
}
