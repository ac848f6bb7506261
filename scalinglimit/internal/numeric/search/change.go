package search

import (
	"context"
	"math"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/ensemble"
)

// Answer is the outcome of a costly test, which may be unable to tell.
type Answer int

// The answers.
const (
	Unknown Answer = iota
	No
	Yes
)

// Test is a costly yes-or-no question about a point. An error ends the search.
type Test func(x float64) (Answer, error)

// Change is an interval at whose ends a test has opposite answers.
type Change struct {
	Line   int // which of several tests it belongs to
	Lo, Hi float64
	Rises  bool // the test passes at Hi
	// Blurred says that the test could not tell at some points inside, so Narrow left it wider than asked.
	Blurred bool
}

// Middle is the best guess at where the answer changes.
func (c Change) Middle() float64 { return (c.Lo + c.Hi) / 2 }

// Narrow bisects the change until it is as narrow as wanted. Where the test cannot tell, it closes in on
// that band from both sides. The ends of the result always have firm answers.
func (c Change) Narrow(narrow func(lo, hi float64) bool, test Test) (Change, error) {
	const mostTests = 100 // twice a float's digits
	var band []float64    // the least and the greatest point with no answer
	for range mostTests {
		c.Blurred = !narrow(c.Lo, c.Hi)
		if !c.Blurred {
			break
		}
		x := c.Middle()
		if band != nil {
			below, above := band[0]-c.Lo, c.Hi-band[1]
			if max(below, above) <= band[1]-band[0] { // no more than a factor of 3 is left to gain
				break
			}
			x = band[1] + above/2
			if below > above {
				x = band[0] - below/2
			}
		}
		answer, err := test(x)
		switch {
		case err != nil:
			return c, err
		case answer == Unknown && band == nil:
			band = []float64{x, x}
		case answer == Unknown:
			band = []float64{min(band[0], x), max(band[1], x)}
		case (answer == Yes) == c.Rises:
			c.Hi = x
		default:
			c.Lo = x
		}
		if band != nil && (band[1] < c.Lo || band[0] > c.Hi) { // the change lies elsewhere
			band = nil
		}
	}
	return c, nil
}

// A Ladder looks for the positive number at which a costly test stops passing, such as the largest stable rate.
type Ladder struct {
	Up, Down        float64 // the ratios of neighbouring rungs, after a pass and after a failure
	Lowest, Highest float64 // past which it looks no further
	Width           float64 // of the answer, relative
}

// Edge goes from a guess by rungs until the test passes and a rung higher fails, and then bisects.
// If none down to the Lowest passes, Lo is 0. If all up to the Highest do, Hi is +Inf.
func (l Ladder) Edge(guess float64, passes func(x float64) (bool, error)) (Change, error) {
	test := func(x float64) (Answer, error) {
		yes, err := passes(x)
		if yes {
			return Yes, err
		}
		return No, err
	}
	edge := Change{Hi: math.Inf(1)}
	for x := guess; edge.Hi > edge.Lo*l.Up*(1+l.Width); {
		answer, err := test(x)
		if answer == Yes {
			edge.Lo, x = x, x*l.Up
		} else {
			edge.Hi, x = x, x/l.Down
		}
		if err != nil || edge.Lo == 0 && edge.Hi < l.Lowest || edge.Lo > l.Highest && math.IsInf(edge.Hi, 1) {
			return edge, err
		}
	}
	return edge.Narrow(func(lo, hi float64) bool { return hi <= lo*(1+l.Width) }, test)
}

// NarrowAll narrows each change in place, on all cores, to the width.
func NarrowAll(ctx context.Context, changes []Change, width float64, test func(ctx context.Context, line int, x float64) (Answer, error)) error {
	narrow := func(lo, hi float64) bool { return hi-lo <= width }
	return ensemble.Run(ctx, len(changes), 0, func(ctx context.Context, i int) (err error) {
		line := changes[i].Line
		changes[i], err = changes[i].Narrow(narrow, func(x float64) (Answer, error) { return test(ctx, line, x) })
		return err
	})
}
