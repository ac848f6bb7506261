package scalinglimit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/federated"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/fedtune"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// This file has what Tune and Reach share for federated training.

// roundCosts is the prices of what a round does.
type roundCosts struct {
	step, upload, round float64
	set                 bool
}

func (c roundCosts) check(m TrainModel) error {
	return cmp.Or(need(!c.set || m.isFederated(), "Costs", "set", "left out, or set with Clients"),
		needNonNegative("the step in Costs", c.step), needNonNegative("the upload in Costs", c.upload), needNonNegative("the round in Costs", c.round),
		need(!c.set || c.step+c.upload+c.round > 0 && fault.Bounded(c.step, c.upload, c.round), "the sum of Costs", c.step+c.upload+c.round, "positive and finite"))
}

// of is the expected cost of one round, which with no prices is 1.
func (c roundCosts) of(m TrainModel) float64 {
	if !c.set {
		return 1
	}
	r := m.round()
	uploads := float64(r.Participants)
	if r.Scaffold {
		uploads *= 2 // the control variate goes with the weights
	}
	return c.step*r.MeanSteps(m.problem.batch) + c.upload*uploads + c.round
}

// A roundSearch is the plans among which Tune or Reach chooses.
type roundSearch struct {
	trainSetUp
	fedtune.Space
	costs     roundCosts
	road      searchRoad
	predictor *federated.Predictor // nil if runs judge the plans

	works, participants, batches []int
	momenta                      []float64
	budget                       float64 // of Tune
	schedules                    bool
}

// newRoundSearch frees each setting that the model leaves out. The participants are free only if they
// have a price, as otherwise all would be best.
func newRoundSearch(s trainSetUp, costs roundCosts, road searchRoad, batches []int, momenta []float64) *roundSearch {
	const firstSteps = 2 // the place of 4
	given := s.round()
	r := &roundSearch{
		trainSetUp: s, costs: costs, road: road, batches: batches, momenta: momenta,
		works: []int{given.Steps + given.Epochs}, participants: []int{given.Participants},
	}
	r.FreeRate, r.FreeServer = !s.schedule.set, !s.federation.hasServerRate
	switch f := s.federation; {
	case f.hasSteps || f.hasEpochs:
	case s.shuffle:
		r.works = []int{1, 2, 4, 8, 16}
	default:
		r.works, r.First[fedtune.Work] = []int{1, 2, 4, 8, 16, 32, 64, 128, 256}, firstSteps
	}
	if !s.federation.hasParticipants && costs.step+costs.upload > 0 {
		r.participants = nil
		for count := 1; count < len(given.Clients); count *= 2 {
			r.participants = append(r.participants, count)
		}
		r.participants = append(r.participants, len(given.Clients))
		r.First[fedtune.Participants] = len(r.participants) / 2
	}
	r.First[fedtune.Batch] = len(batches) / 2
	r.Lengths = fedtune.Choice{len(r.works), len(r.participants), len(batches), len(momenta), 1}
	return r
}

// modelAt returns the model at a point, and the rounds that the budget pays for.
func (r *roundSearch) modelAt(p fedtune.Point) (m TrainModel, rounds int) {
	const adamServerRate = 1.0 / 32 // Adam's steps have about this length, whatever the gradient's
	m = r.Momentum(r.momenta[p.Choice[fedtune.Momentum]]).Participants(r.participants[p.Choice[fedtune.Participants]])
	m.problem.batch = r.batches[p.Choice[fedtune.Batch]]
	work := r.works[p.Choice[fedtune.Work]]
	if m.round().Epochs > 0 {
		m = m.LocalEpochs(work)
	} else {
		m = m.LocalSteps(work)
	}
	if r.FreeRate { // from half the rate at which a typical step would overshoot
		curvature := slices.Max(r.table.Curvatures()) + r.table.MeanRow()/float64(m.problem.batch)
		m = m.LearningRate(roundedRate(fedtune.Factor(p.Rate) / curvature))
	}
	if r.FreeServer {
		first := 1 - m.momentum
		if m.adam {
			first = adamServerRate
		}
		m = m.ServerRate(roundedRate(first * fedtune.Factor(p.ServerRate)))
	}
	rounds = int(min(r.budget/r.costs.of(m), maxRounds))
	if r.schedules {
		m.schedule = trainSchedule{set: true, rate: m.schedule.rate, own: m.schedule.own, function: m.schedule.function}
		m = trainShapes[p.Choice[fedtune.Schedule]](m, rounds)
	}
	return m, rounds
}

// roundedRate keeps three digits, so that the rate which is printed is the one that was tried.
func roundedRate(rate float64) (rounded float64) {
	_, _ = fmt.Sscan(fmt.Sprintf("%.3g", rate), &rounded) // it reads what it has just written
	return rounded
}

// checkRoundsRoad refuses a search that must take the moments, and cannot. Under a schedule each round
// would need a law of its own, which costs more than runs.
func (m TrainModel) checkRoundsRoad(road searchRoad, schedules bool) error {
	if road != momentsRoad {
		return nil
	}
	return cmp.Or(m.checkPredictable(),
		need(!schedules && m.schedule.String() == constantSchedule, "with Clients and ByMoments, a schedule", "set", "left out: runs judge those"))
}

// tuner begins the search, and gives it a predictor if moments are to judge the plans.
func (r *roundSearch) tuner() fedtune.Tuner {
	if r.road != runsRoad && r.checkRoundsRoad(momentsRoad, r.schedules) == nil {
		r.predictor = r.newPredictor()
	}
	return fedtune.Tuner{Space: r.Space, Predictor: r.predictor, Candidate: func(p fedtune.Point) fedtune.Candidate {
		m, rounds := r.modelAt(p)
		return fedtune.Candidate{Plan: trainSetUp{m, r.table}.federatedPlan(), Rounds: rounds, RoundCost: r.costs.of(m)}
	}}
}

func (r *roundSearch) planOf(o fedtune.Outcome) TrainPlan {
	m, _ := r.modelAt(o.Point)
	return TrainPlan{Parameters: m.parameters(), Steps: o.Rounds, Value: o.Value}
}

// notes say what was kept, and where the best plan lies at the edge of the search.
func (r *roundSearch) notes(best fedtune.Point) (notes []string) {
	if !r.FreeRate {
		notes = append(notes, "The model's LearningRate was kept. Leave it out to have it chosen.")
	}
	if len(r.works) > 1 && best.Choice[fedtune.Work] == len(r.works)-1 {
		notes = append(notes, "The local work is the most that the search tries. Set LocalSteps or LocalEpochs to try more.")
	}
	if len(r.works) > 1 && r.costs.step == 0 {
		notes = append(notes, "Local steps cost nothing here. Costs gives them a price.")
	}
	return notes
}

// explainSearch says what to change when the settings that were fixed leave no plan.
func explainSearch(err error) error {
	if errors.Is(err, fedtune.ErrUnstable) {
		return fmt.Errorf("the search %w: %w: lower LearningRate or ServerRate, or leave them out", ErrDiverged, err)
	}
	return err
}

// confirmingRuns is the number of fresh runs that measure the plan which a search by runs has picked.
func confirmingRuns(plan federated.Plan, rounds int) int {
	const work, fewest, most = 3e8, 16, 200 // under a second, if that gives a sound standard error
	return int(min(most, max(fewest, work/float64(rounds)/float64(plan.Round.Work(plan.Training)))))
}

// bestRoundPlans lists the first few plans, if there was a choice. The format takes a plan's value, rounds and settings.
func bestRoundPlans(plans []TrainPlan, format string) string {
	const shown = 5
	if len(plans) < 2 {
		return ""
	}
	var text strings.Builder
	fmt.Fprintf(&text, "\nThe best of %d choices, by the search's rougher values:", len(plans))
	for _, plan := range plans[:min(shown, len(plans))] {
		fmt.Fprintf(&text, "\n  "+format, plan.Value, countRounds(plan.Steps), plan.Parameters.roundsLine())
	}
	return text.String()
}

// roundsLine describes a federated plan by the settings that a search may choose.
func (p TrainParameters) roundsLine() string {
	work := p.localWork()
	parts := []string{
		fmt.Sprintf("Participants %d, %s %s, LearningRate %.3g, ServerRate %.3g, Batch %d", p.Participants, work.Name, work.Value, p.LearningRate, p.ServerRate, p.Batch),
	}
	if p.Momentum != 0 {
		parts = append(parts, p.rule())
	}
	if p.Schedule != constantSchedule {
		parts = append(parts, p.Schedule)
	}
	return strings.Join(parts, ", ")
}

func countRounds(count int) string {
	if count == 1 {
		return "1 round"
	}
	return fmt.Sprint(count, " rounds")
}
