package scalinglimit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/traintune"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/store/table"
)

// TrainTuned is the best model of training that a search found, with an account of the search.
type TrainTuned struct {
	Model TrainModel // ready to run for the tuning's Steps
	*TrainTuning
}

// TrainTuning describes the best settings of training for a budget.
type TrainTuning struct {
	Parameters TrainParameters // of the tuned model
	Steps      int             // that the budget pays for
	Quantity   string          // what was minimised: "excess loss", "test loss", or with no optimum "loss"
	Value      float64         // the quantity after the Steps
	Course     Curve           // the quantity on the way

	// Profile is the quantity at each of the Rates, with all else at its best. Plans has the best
	// rate for each choice that was tried: the tuned one, and then the rest by their values. The
	// Profile, and the Plans past the fifth, are rougher than the Course.
	Rates, Profile []float64
	Plans          []TrainPlan

	Approximate bool // the Course is by a closure
	Notes       []string

	// Measured says that the search was by runs, and not by the moments. The Value, the Course and
	// the losses below are then means over so many fresh Trials, which had no part in the choice. The
	// Profile and the Plans are from the search's own runs, which are as few as one for a poor plan.
	// Where those runs are erratic, their values are raised to allow for luck.
	Measured bool
	Trials   int
	StdErr   float64 // of the Value, and wider if the runs are erratic; 0 unless Measured

	// The losses after the Steps, whatever the Quantity. With no Test, those of its rows are 0.
	Loss, LossStdErr         float64
	TestLoss, TestLossStdErr float64
	// The losses of a guess that ignores the features: the training targets' mean, or their classes' shares.
	ConstantLoss, ConstantTestLoss float64
}

// TrainPlan is one choice of optimizer, batch and schedule, at its best rate.
type TrainPlan struct {
	Parameters TrainParameters
	Steps      int
	Value      float64
	Trials     int // the search's runs, of which the Value is the mean; 0 by the moments
}

// promise takes the ends of the tuned plan's curves.
func (t *TrainTuning) promise(curves *trainCurves) {
	t.Course = curves.named(t.Quantity, "")
	t.Value, t.StdErr = t.Course.end()
	t.Loss, t.LossStdErr = curves.Loss().end()
	t.TestLoss, t.TestLossStdErr = curves.TestLoss().end()
}

// end returns the last value and its standard error, or 0 for what the curve lacks.
func (c Curve) end() (value, stdErr float64) {
	if last := len(c.Values) - 1; last >= 0 && c.StdErr != nil {
		return c.Values[last], c.StdErr[last]
	} else if last >= 0 {
		return c.Values[last], 0
	}
	return 0, 0
}

// holdAgainstConstant finds the losses of a constant guess, and warns of overfitting.
func (t *TrainTuning) holdAgainstConstant(s trainSetUp, test Curve) {
	const (
		notableRise = 1.2 // of the test loss, over its least on the way
		remedy      = " Add a Ridge, lower the budget, or tune with MinimizeTestLoss."
	)
	t.ConstantLoss = s.table.ConstantLoss(s.table.Rows)
	if test.Values == nil {
		return
	}
	t.ConstantTestLoss = s.table.ConstantLoss(s.training().Test)
	switch least := slices.Min(test.Values); {
	case t.TestLoss > t.ConstantTestLoss && t.Loss < t.ConstantLoss && t.Quantity != testLossName:
		t.Notes = append(t.Notes, "This plan overfits: it beats a constant guess on the training rows, but loses to it on the test rows."+remedy)
	case t.TestLoss > t.ConstantTestLoss:
		t.Notes = append(t.Notes, "This plan loses to a constant guess on the test rows. Check that there is an Intercept, and that the columns bear on the target.")
	case t.TestLoss-2*t.TestLossStdErr > notableRise*least && t.Quantity != testLossName:
		t.Notes = append(t.Notes, fmt.Sprintf("This plan overfits: its test loss falls to %.3g by step %.0f, and then rises to %.3g.%s",
			least, test.Times[slices.Index(test.Values, least)], t.TestLoss, remedy))
	}
}

// String is a short summary.
func (t *TrainTuning) String() string {
	if t.Parameters.Clients > 0 {
		return t.roundsSummary()
	}
	var text strings.Builder
	withError := func(value, stdErr float64) string {
		if t.Measured {
			return fmt.Sprintf("%.5g ± %.2g", value, stdErr)
		}
		return fmt.Sprintf("%.5g", value)
	}
	road := roadWords(t.Measured, t.Trials)
	fmt.Fprintf(&text, "Tuned %s\nThe expected %s after %d steps is %s, %s.", t.Parameters, t.Quantity, t.Steps, withError(t.Value, t.StdErr), road)
	if t.ConstantLoss > 0 {
		fmt.Fprintf(&text, "\nTraining loss %s, against %.5g for a constant guess", withError(t.Loss, t.LossStdErr), t.ConstantLoss)
	}
	if t.ConstantTestLoss > 0 {
		fmt.Fprintf(&text, "\nTest loss %s, against %.5g for that guess", withError(t.TestLoss, t.TestLossStdErr), t.ConstantTestLoss)
	}
	heading := ""
	for _, plan := range t.rivals() {
		if group := t.heading(plan); group != heading {
			heading = group
			text.WriteString("\n" + heading)
		}
		p := plan.Parameters
		fmt.Fprintf(&text, "\n  %.5g with LearningRate %.3g, %s, Batch %d, %s", plan.Value, p.LearningRate, p.rule(), p.Batch, p.Schedule)
		if plan.Trials < t.Plans[0].Trials {
			text.WriteString(" (dropped early)")
		}
	}
	return text.String() + noteLines(t.Notes)
}

// rivals are the best few plans that were not chosen. Those that had more runs come first, as a low
// value in fewer may be luck.
func (t *TrainTuning) rivals() []TrainPlan {
	rivals := slices.Clone(t.Plans[min(1, len(t.Plans)):])
	slices.SortStableFunc(rivals, func(a, b TrainPlan) int { return b.Trials - a.Trials })
	return rivals[:min(traintune.Leaders-1, len(rivals))]
}

// heading introduces a plan that was not chosen.
func (t *TrainTuning) heading(plan TrainPlan) string {
	switch {
	case t.Measured:
		return fmt.Sprintf("In the search's own few runs it had %.5g. Its closest rivals, of %d choices:", t.Plans[0].Value, len(t.Plans))
	case plan.Value < t.Plans[0].Value:
		return fmt.Sprintf("Within %g%% of it, but dearer:", 100*traintune.Tie)
	}
	return fmt.Sprintf("The next best of %d choices:", len(t.Plans))
}

// SaveCSV writes one row for each of the Plans, as [Curve.SaveCSV] does for each time.
func (t *TrainTuning) SaveCSV(path string) error {
	return savePlans(path, t.Plans, t.Quantity, t.Parameters.Clients > 0)
}

// savePlans writes a row for each plan, with its Value under a title.
func savePlans(path string, plans []TrainPlan, title string, federated bool) error {
	var rates, serverRates, momenta, values []float64
	var participants, localSteps, localEpochs, batches, steps []int
	var schedules, optimizers []string
	for _, plan := range plans {
		p := plan.Parameters
		rates, serverRates, momenta = append(rates, p.LearningRate), append(serverRates, p.ServerRate), append(momenta, p.Momentum)
		participants, localSteps, localEpochs = append(participants, p.Participants), append(localSteps, p.LocalSteps), append(localEpochs, p.LocalEpochs)
		batches, schedules = append(batches, p.Batch), append(schedules, p.Schedule)
		steps, values = append(steps, plan.Steps), append(values, plan.Value)
		optimizers = append(optimizers, map[bool]string{false: "SGD", true: "Adam"}[p.Adam])
	}
	rate, momentum, value := table.Numbers("learning rate", rates), table.Numbers("momentum", momenta), table.Numbers(title, values)
	batch, schedule := table.Counts("batch", batches), table.Words("schedule", schedules)
	if federated {
		return saveCSV(path, table.Counts("participants", participants), table.Counts("local steps", localSteps), table.Counts("local epochs", localEpochs),
			rate, table.Numbers("server rate", serverRates), momentum, batch, schedule, table.Counts("rounds", steps), value)
	}
	if !slices.Contains(optimizers, "Adam") {
		optimizers = nil // which leaves the column out
	}
	return saveCSV(path, rate, momentum, batch, schedule, table.Counts("steps", steps), value, table.Words("optimizer", optimizers))
}
