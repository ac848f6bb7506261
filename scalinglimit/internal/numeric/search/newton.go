package search

import (
	"errors"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// ErrNoMinimum is the failure of Newton's method.
var ErrNoMinimum = errors.New("no minimum was found")

// A NewtonStep is a move from some point, with the tests of a point along it. Those may judge by
// the function's value or by its slope, whichever the caller has.
type NewtonStep struct {
	Move       []float64 // −H⁻¹g, or nil to end the search here
	Overshoots func(x []float64) bool
	FallsShort func(x []float64) bool // for a move whose length is a guess; it may be nil
}

// Newton is the damped method, which takes x to a minimum in place. Each move is doubled while it
// falls short, and then halved while it overshoots.
func Newton(x []float64, stepFrom func(x []float64) (NewtonStep, error)) error {
	const (
		mostSteps         = 100
		longest, shortest = 1e18, 1e-30 // multiples of a move, which only end the loops
	)
	for range mostSteps {
		step, err := stepFrom(x)
		if err != nil || step.Move == nil {
			return err
		}
		from, share := slices.Clone(x), 1.0
		moved := func() []float64 { return floats.AddScaledTo(x, from, share, step.Move) }
		for step.FallsShort != nil && share < longest && step.FallsShort(moved()) {
			share *= 2
		}
		for share > shortest && step.Overshoots(moved()) {
			share /= 2
		}
		if slices.ContainsFunc(x, fault.Diverged) {
			break
		}
	}
	return ErrNoMinimum
}
