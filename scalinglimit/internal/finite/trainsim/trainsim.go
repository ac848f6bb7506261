// Package trainsim runs the real trainer on a table. A [Round] says what one unit of time does, and
// an [Order] which rows come next. The loss and the optimizer are those of the training.
package trainsim

import (
	"context"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/dataset"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/stride"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/ensemble"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
)

// burst is roughly the entries that a trial reads between looks at its context: a millisecond.
const burst = 1 << 21

// A Round is what happens in one unit of time: who takes part, the steps that they take, and how
// the iterate then moves.
type Round interface {
	// Begin starts one trial, whose random numbers all come from the key.
	Begin(run dataset.Training, key random.Key) Trial
	// Work is roughly the entries of the table that one round reads.
	Work(run dataset.Training) int
}

// A Trial is one run under way.
type Trial interface {
	// Advance takes rounds from+1 to to, and returns the iterate, which the next call overwrites.
	Advance(from, to int) []float64
}

// Plan is a set of independent runs.
type Plan struct {
	dataset.Training
	Round           Round
	Stops           []int // rising
	Trials, Workers int
	Seed            uint64
}

// Run returns the Measures of each trial at each stop. Its error is the context's, a fault of the
// rate's function, or a [stride.DivergedError].
func (p Plan) Run(ctx context.Context, bar *progress.Bar) ([][]dataset.Measures, error) {
	all, optimum := make([][]dataset.Measures, p.Trials), p.Optimum(p.Start)
	return all, ensemble.Run(ctx, p.Trials, p.Workers, func(ctx context.Context, trial int) error {
		return p.Follow(ctx, trial, bar, func(_ int, x []float64) error {
			all[trial] = append(all[trial], p.Measure(x, optimum))
			return nil
		})
	})
}

// Follow runs one trial, and visits its iterate at each stop, whose place in Stops it gives. Its errors are
// those of Run and of visit.
func (p Plan) Follow(ctx context.Context, number int, bar *progress.Bar, visit func(place int, x []float64) error) error {
	trial := p.Round.Begin(p.Training, random.Key{Seed: p.Seed, Trial: number})
	between := max(1, burst/p.Round.Work(p.Training))
	x, done := p.Start, 0
	for place, stop := range p.Stops {
		for done < stop {
			rounds := min(between, stop-done)
			x = trial.Advance(done, done+rounds)
			done += rounds
			bar.Add(float64(rounds))
			if fault.Diverged(floats.Norm(x, 1)) {
				return &stride.DivergedError{Step: done}
			}
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
		}
		if err := visit(place, x); err != nil {
			return err
		}
	}
	return nil
}
