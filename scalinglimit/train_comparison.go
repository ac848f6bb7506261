package scalinglimit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/store/table"
)

// TrainComparisonBuilder sets up the moments and a simulation of training, at the same steps.
// Its setters are those of [TrainSimulationBuilder].
type TrainComparisonBuilder struct {
	simulation TrainSimulationBuilder
	tolerance  stepTolerance
}

// At sets the numbers of steps after which to record.
func (b TrainComparisonBuilder) At(steps ...int) TrainComparisonBuilder {
	b.simulation = b.simulation.At(steps...)
	return b
}

// Until records about ten steps in each decade, from 1 to exactly end.
func (b TrainComparisonBuilder) Until(end int) TrainComparisonBuilder {
	b.simulation = b.simulation.Until(end)
	return b
}

// Epochs is as in [TrainSimulationBuilder.Epochs].
func (b TrainComparisonBuilder) Epochs(count int) TrainComparisonBuilder {
	b.simulation = b.simulation.Epochs(count)
	return b
}

// Trials sets the number of independent runs. The default is 100.
func (b TrainComparisonBuilder) Trials(count int) TrainComparisonBuilder {
	b.simulation = b.simulation.Trials(count)
	return b
}

// Seed fixes the random numbers. The default is 0.
func (b TrainComparisonBuilder) Seed(seed uint64) TrainComparisonBuilder {
	b.simulation = b.simulation.Seed(seed)
	return b
}

// Workers sets how many cores the trials use. The default, 0, is all.
func (b TrainComparisonBuilder) Workers(count int) TrainComparisonBuilder {
	b.simulation = b.simulation.Workers(count)
	return b
}

// Shuffle has the runs take each row once in each epoch. The moments still draw with replacement:
// for both to shuffle, use [TrainModel.Shuffle].
func (b TrainComparisonBuilder) Shuffle() TrainComparisonBuilder {
	b.simulation = b.simulation.Shuffle()
	return b
}

// Remember is as in [LimitBuilder.Remember].
func (b TrainComparisonBuilder) Remember(dir string, labels ...any) TrainComparisonBuilder {
	b.simulation = b.simulation.Remember(dir, labels...)
	return b
}

// Tolerance is that of the moments: see [TrainMomentsBuilder.Tolerance].
func (b TrainComparisonBuilder) Tolerance(relative float64) TrainComparisonBuilder {
	b.tolerance = stepTolerance{relative, true}
	return b
}

// Run computes the moments and runs the trials.
func (b TrainComparisonBuilder) Run() (*TrainComparison, error) {
	return b.RunContext(context.Background())
}

// RunContext is Run, stopped by the context.
func (b TrainComparisonBuilder) RunContext(ctx context.Context) (*TrainComparison, error) {
	runs, moments := b.simulation, TrainMomentsBuilder{model: b.simulation.model, steps: b.simulation.steps, tolerance: b.tolerance}
	both := func(ctx context.Context, s trainSetUp) (c *TrainComparison, err error) {
		c = &TrainComparison{}
		c.Moments, err = moments.solve(ctx, s)
		if err == nil {
			c.Runs, err = runs.run(ctx, s)
		}
		if err == nil && runs.shuffle && !s.shuffle {
			c.Notes = c.shuffleNotes()
		}
		return c, err
	}
	return recall(ctx, runs.memory, b, func(ctx context.Context) (*TrainComparison, error) {
		return withTable(ctx, runs.model, cmp.Or(runs.check(), moments.check()), both)
	})
}

// shuffleNotes say how shuffled runs end beside the moments, and name a short last batch.
func (c *TrainComparison) shuffleNotes() []string {
	const clearGap = 3 // standard errors
	note, gap, last := "The runs shuffle, and the moments draw with replacement, so the two may differ.", c.Gap(), len(c.Runs.Steps)-1
	if gap.StdErr != nil && math.Abs(gap.Values[last]) > clearGap*gap.StdErr[last]+gap.Error[last] {
		side := "lower"
		if gap.Values[last] > 0 {
			side = "higher"
		}
		note += fmt.Sprintf(" Here the runs' loss ends %s, by %.2g: for shuffled training, trust the runs.", side, math.Abs(gap.Values[last]))
	}
	return append([]string{note}, c.Runs.Parameters.shortBatchNotes(c.Runs.Steps[last])...)
}

// TrainComparison holds the predicted curves of training against the real algorithm's.
type TrainComparison struct {
	Moments *TrainMoments
	Runs    *TrainRuns
	Notes   []string // why the two may differ, besides the moments' own notes
}

// Gap is the simulation's loss less that of the moments, with the spread of the one and the error
// of the other.
func (c *TrainComparison) Gap() Curve {
	if c.Moments == nil || c.Runs == nil {
		return Curve{Name: "gap in " + trainLossName, InSteps: true}
	}
	predicted := c.Moments.Loss()
	gap := gapBetween(c.Runs.Loss(), predicted)
	gap.Notes = appendNew(slices.Concat(c.Notes, predicted.Notes), c.Runs.Notes...)
	return gap
}

// String is a short summary.
func (c *TrainComparison) String() string {
	if c.Moments == nil || c.Runs == nil {
		return "An empty comparison"
	}
	loss := c.Runs.Loss()
	columns := slices.Concat(loss.columns(trainLossName+": simulated"), []table.Shown{table.Show("moments", "%.6g", c.Moments.Loss().Values)},
		c.Runs.TestLoss().columns(testLossName+": simulated"), []table.Shown{table.Show("moments", "%.6g", c.Moments.TestLoss().Values)})
	return fmt.Sprintf("Comparison for %s\n%s\n%s%s", c.Runs.Parameters, c.Runs.setUp(), loss.table(columns...), noteLines(c.Gap().Notes))
}
