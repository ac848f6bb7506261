package lpsarounds

import (
	"cmp"
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/lpsa"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/krylov"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/search"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
)

// Stable reports whether a constant step keeps the second moment bounded. If it cannot tell, the
// error is a [fault.UndecidedError].
func (s *System) Stable(ctx context.Context, schedule lpsa.Schedule) (bool, error) {
	// A projection lengthens no error in the weighted norm, so a step that lengthens none is stable.
	share := 0.999          // of the safe step, at which itself an error may never fade
	if schedule.Corrected { // ProxSkip's own condition is half of that
		share = 0.501
	}
	ahead := schedule.Lookahead(schedule.At(1))
	if schedule.Eta0*(1+ahead*s.stiffest) <= share*s.safe && (ahead == 0 || s.RowsWork == 0) {
		return true, nil
	}
	return s.contracts(ctx, schedule)
}

// contracts follows a unit of error in every direction, with no noise or drift to feed it. The
// step is stable if all that ever falls below one unit, since so must any other error of that size.
// It is unstable if that grows beyond any passing overshoot.
func (s *System) contracts(ctx context.Context, schedule lpsa.Schedule) (bool, error) {
	const (
		fallen, grown = 0.5, 1e12
		tolerance     = 1e-4 // of each leap, so that all of them together cannot make 1 pass for fallen
		mostLeaps     = 200
	)
	schedule.Averaged = false
	c := s.newRun(schedule).newCycle(ctx)
	scales := c.scales(1, 1)
	weights := matrix.Packed(nil, c.size, func(i, j int) float64 { return scales[i] * scales[j] })
	trace := matrix.Packed(nil, c.size, func(i, j int) float64 {
		if i == j && i > 0 {
			return scales[i] * scales[i]
		}
		return 0
	})
	// The second moment y is the identity, in the unit of the error.
	y := floats.DivTo(make([]float64, len(trace)), trace, weights)
	floats.Div(y, weights)

	orbit := c.orbit(ctx, make([]float64, c.size*c.size))
	orbit.Tolerance, orbit.Memory = tolerance, math.Inf(1) // at the edge of stability, no error fades
	orbit.Norm = func(y []float64, _ int) krylov.Norm {
		return krylov.Norm{Weights: weights, Size: floats.Dot(trace, y), Probes: [][]float64{trace}}
	}
	var size float64
	var leaps int
	decided := func() bool { return size < fallen || !(size < grown*float64(c.size)) }
	orbit.Leapt = func(y []float64, _ int) error {
		size = floats.Dot(trace, y)
		leaps++
		if decided() || leaps == mostLeaps {
			return errors.New("enough")
		}
		return nil
	}
	_ = orbit.Follow(ctx, y, []int{forever}, func(y []float64, _ float64) { size = floats.Dot(trace, y) }) // the size tells why it ended
	switch {
	case ctx.Err() != nil:
		return false, context.Cause(ctx)
	case !decided():
		return false, fault.GiveUp("at the step %.4g the error neither dies out nor grows, for as far as it can be followed", schedule.Eta0)
	}
	return size < fallen, nil
}

// EdgeAccuracy is the relative accuracy of LargestStable.
const EdgeAccuracy = 1e-3

// LargestStable returns the constant step at which stability first ends, or +Inf if it lasts up to a
// ceiling. A period can make some larger steps stable again, so it climbs from below, by short rungs.
// If it finds no stable step to start from, the error is a [fault.UndecidedError].
func (s *System) LargestStable(ctx context.Context, schedule lpsa.Schedule, ceiling float64) (float64, error) {
	const (
		rung, descent = 1.25, 4 // the ratios of one step to the last, on the way up and down
		deepest       = 1e-6    // of the first step
		usualTests    = 16      // for the progress bar
	)
	bar := progress.Start("Finding the largest stable step", usualTests)
	defer bar.Close()
	first := min(cmp.Or(s.safe, 2/s.stiffest), ceiling) / 2
	ladder := search.Ladder{Up: rung, Down: descent, Lowest: deepest * first, Highest: ceiling, Width: EdgeAccuracy}
	edge, err := ladder.Edge(first, func(step float64) (bool, error) {
		defer bar.Add(1)
		schedule.Eta0 = step
		return s.Stable(ctx, schedule)
	})
	switch {
	case err != nil:
		return 0, err
	case edge.Lo == 0:
		return 0, fault.GiveUp("no step down to %.2g is stable, so project more often", edge.Hi)
	case math.IsInf(edge.Hi, 1):
		return math.Inf(1), nil
	}
	return edge.Lo, nil
}
