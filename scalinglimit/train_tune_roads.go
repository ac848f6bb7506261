package scalinglimit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/dataset"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/traintune"
)

// quantity names what the search lowers, and gives the way to read it.
func (b TrainTuneBuilder) quantity(hasExcess bool) (name string, of func(dataset.Measures) float64) {
	switch {
	case b.forTest:
		return testLossName, func(at dataset.Measures) float64 { return at.TestLoss }
	case hasExcess:
		return excessLossName, func(at dataset.Measures) float64 { return at.Excess }
	}
	return trainLossName, func(at dataset.Measures) float64 { return at.Loss }
}

// account describes the outcomes of a search, of which the first is the tuned plan.
func (b TrainTuneBuilder) account(s trainSetUp, outcomes []traintune.Outcome, floor float64, hasExcess bool) *TrainTuning {
	t := &TrainTuning{}
	t.Quantity, _ = b.quantity(hasExcess)
	_, chosen := b.tuner(s)
	for _, o := range outcomes {
		m, steps := chosen(o.Choice)
		t.Plans = append(t.Plans, TrainPlan{m.LearningRate(o.Best.Rate).parameters(), steps, max(o.Best.Cost, floor), o.Trials})
	}
	for _, trial := range outcomes[0].Tried {
		t.Rates, t.Profile = append(t.Rates, trial.Rate), append(t.Profile, max(trial.Cost, floor))
	}
	t.Parameters, t.Steps = t.Plans[0].Parameters, t.Plans[0].Steps
	return t
}

// predict searches the moments.
func (b TrainTuneBuilder) predict(ctx context.Context, s trainSetUp) (*TrainTuning, error) {
	tuner, _ := b.tuner(s)
	outcomes, err := tuner.Solve(ctx)
	if err != nil {
		return nil, err
	}
	floor := tuner.Floor()
	t := b.account(s, outcomes, floor, s.table.HasOptimum())
	s.TrainModel = b.model.withPlan(t.Parameters)
	moments, err := s.Moments().Until(t.Steps).solve(ctx, s)
	if err != nil {
		return nil, err
	}
	t.promise(&moments.trainCurves)
	t.Plans[0].Value, t.Approximate = max(t.Value, floor), moments.Approximate
	t.Notes = slices.Concat(moments.Notes, predictedNotes(outcomes[0], floor))
	t.holdAgainstConstant(s, moments.TestLoss())
	return t, nil
}

func predictedNotes(best traintune.Outcome, floor float64) (notes []string) {
	const nearCeiling = 0.95
	if best.Best.Cost < floor {
		notes = append(notes, fmt.Sprintf("The least excess loss is unresolved, as rounding hides any below %.2g. "+
			"This plan gets there soonest, so a smaller budget would do.", floor))
	}
	if best.Unresolved {
		notes = append(notes, "With this momentum the loss still swings at the end, faster than the search can follow, so another rate may end lower. "+
			"Lower Momentum, or raise the budget.")
	}
	if best.Best.Rate > nearCeiling*best.Tried[len(best.Tried)-1].Rate {
		notes = append(notes, "The best rate is about the largest that the search allows, so there is no margin above it: do not round it up.")
	}
	return notes
}

// measure searches by runs.
func (b TrainTuneBuilder) measure(ctx context.Context, s trainSetUp) (*TrainTuning, error) {
	const runs = 100 // about as many as the search's work comes to
	dearest, steps := b.chosen(b.model, 0, slices.Min(b.batches))
	if err := dearest.Simulate().Trials(runs).At(steps).check(); err != nil {
		return nil, fmt.Errorf("the budget is too large for a search by runs: %w", err)
	}
	tuner, _ := b.tuner(s)
	found, err := tuner.Measure(ctx, s.courseStops)
	if err != nil {
		return nil, err
	}
	t := b.account(s, found.Outcomes, found.Floor, traintune.HasExcess(s.table))
	slices.SortStableFunc(t.Plans[1:], func(a, b TrainPlan) int { return cmp.Compare(a.Value, b.Value) })
	s.TrainModel = b.model.withPlan(t.Parameters)
	curves := s.curvesOf(found.Fresh, nil, func(name string, values [][]float64) Curve {
		c := curveOfRuns(name, found.Stops, values)
		if last := len(found.Stops) - 1; found.Erratic {
			c.StdErr[last] = math.Hypot(c.StdErr[last], traintune.UnseenError(found.Stops, values, found.Mishap))
		}
		return c
	})
	t.Measured, t.Trials = true, len(found.Fresh)
	t.promise(&curves)
	t.Course.Error = slices.Clone(t.Course.StdErr) // so that it bounds the Value's doubt on both roads
	if t.Notes, err = s.measuredNotes(ctx, t, found); err != nil {
		return nil, err
	}
	t.holdAgainstConstant(s, curves.TestLoss())
	return t, nil
}

// courseStops are those of the moments, if the model has any, so that its Course has the same steps on both roads.
func (s trainSetUp) courseStops(last int) []int {
	if !s.mayPredict() {
		return traintune.FewStops(last)
	}
	steps, _ := stepsUntil(last).list()
	return steps
}

func (s trainSetUp) measuredNotes(ctx context.Context, t *TrainTuning, found *traintune.Measurement) (notes []string, err error) {
	if s.table.Quadratic() && s.mayPredict() {
		notes, err = s.runNotes(ctx, t.Steps)
	}
	switch {
	case t.Loss < traintune.OneRowInDoubt(s.table):
		notes = append(notes, "A plane separates the classes, and this plan gets every training row right. So low a loss comes of large weights, "+
			"and says nothing of new rows. A Ridge tames them, as does MinimizeTestLoss.")
	case t.Value <= found.Floor:
		notes = append(notes, fmt.Sprintf("The least %s is unresolved, as rounding hides any below %.2g. A smaller budget would do.", t.Quantity, found.Floor))
	case t.Parameters.LearningRate == t.Rates[0] && t.Value > t.Course.Values[0]/2:
		notes = append(notes, "The best rate is the lowest that was tried, so on this budget training may do no better than its start.")
	}
	spread := t.Course.StdDev[len(t.Course.StdDev)-1]
	if found.Erratic || s.table.Quadratic() && spread > t.Value { // a classifier is judged by its loss, however small the excess
		remedy := "Schedules lets the rate fall, which steadies them."
		if !s.table.Quadratic() {
			remedy = "Classes that a plane nearly separates reward high rates, which more Ridge tames."
		}
		notes = append(notes, "Runs end far apart, so rare ones may make much of the mean, and the promise is rough. "+remedy)
	}
	if s.table.Lossy {
		notes = append(notes, "Training may be far slower than it need be, as "+lossyCause+".")
	}
	return notes, err
}
