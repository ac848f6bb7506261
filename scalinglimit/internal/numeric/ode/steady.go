package ode

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

const (
	mostDecades    = 40   // settings range over 1e30, and a state must then last
	stepsInADecade = 8000 // at a tolerance of 1e-6
	// lasting is how long a component must have kept still, over its own time of response, to count as
	// steady while its rate is more than rounding.
	lasting = 1e9
)

// Steady finds the state that the start leads to, by following it over ever longer times. The system
// must not vary with time. The problem's times are not used, and the result has one.
//
// A solution that does not settle gives a [DivergedError] or a [fault.UnsettledError]. One that cannot be
// followed far enough to tell gives a [fault.UndecidedError].
func Steady(ctx context.Context, p Problem) (_ *Result, err error) {
	defer fault.Catch(&err)
	var s *stepper
	r, err := p.converge(func(tolerance float64) (*Pass, error) {
		s = newStepper(ctx, &p, tolerance)
		pass, err := s.settle(p.Tolerance)
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return pass, err
	})
	if err != nil {
		return nil, err
	}
	r.Marginal = r.Fine.marginal
	if !r.Marginal && !s.ended {
		copy(s.y, r.Fine.States[0])
		s.evaluate(0, s.y, s.rate)
		s.linearize(0)
		_, growth := s.linear.rates()
		r.Unstable = growth > 0
	}
	return r, nil
}

// settle advances by decades until nothing changes, even in relative terms: a tiny component may
// be slowly leaving an unstable state. The goal is the tolerance of the answer, not of this pass.
func (s *stepper) settle(goal float64) (*Pass, error) {
	s.budget = int(stepsInADecade * math.Pow(min(1, s.tolerance/1e-6), -1.0/order))
	s.to = math.Inf(1)
	s.evaluate(0, s.y, s.rate)
	horizon := s.firstStep()
	if math.IsInf(horizon, 1) { // nothing moves
		horizon = 1
	}
	s.to = 0

	var decades Pass
	s.record(&decades, s.y)
	for range mostDecades {
		horizon *= 10
		before := slices.Clone(s.y)
		err := s.cross(horizon, nil, nil)
		if errors.As(err, new(*fault.UndecidedError)) { // rounding hides what motion is left, or it goes in circles
			return s.extrapolate(&decades, s.from, goal)
		} else if err != nil {
			return nil, err
		}
		s.record(&decades, s.y)
		if s.ended || s.isStill(before) && s.staysStill(horizon) {
			return s.lastOf(&decades), nil
		}
	}
	return s.extrapolate(&decades, horizon, goal)
}

// isStill reports whether the state is where it was.
func (s *stepper) isStill(before []float64) bool {
	for i, y := range s.y {
		if math.Abs(y-before[i]) > 0.1*s.tolerance*math.Abs(y)+s.slack(i) {
			return false
		}
	}
	return true
}

// staysStill reports whether a state that has kept still up to time t hides no slower motion. Each component
// is judged at its own pace. One whose rate is all rounding needs no more time, which is as well: along a
// neutral direction, such as a rotation, rounding would in the end carry it away.
func (s *stepper) staysStill(t float64) bool {
	s.linearize(0)
	fastest, growth := s.linear.rates()
	if growth > 0 && t*fastest < lasting {
		return false
	}
	for i, response := range s.linear.rowRates() {
		moves := math.Abs(s.rate[i]) > rounding*response*s.linear.scales[i]
		if moves && t*response < lasting {
			return false
		}
	}
	return true
}

// lastOf returns the last decade's end as a pass.
func (s *stepper) lastOf(decades *Pass) *Pass {
	n := len(decades.States) - 1
	return &Pass{States: decades.States[n:], Averages: decades.Averages[n:], Steps: s.steps, terms: decades.terms[n:], crossing: decades.crossing}
}

// extrapolate judges a solution that was followed to time t and no further, by how its averages moved
// in the last decades. It accepts the last if each has all but arrived.
func (s *stepper) extrapolate(decades *Pass, t, goal float64) (*Pass, error) {
	const (
		fewest    = 6    // decades, or the start may still show
		shrinking = 0.7  // of a move, over the one before: the rest then add up to under 3 times the last
		arrived   = 0.01 // the most that the last move may be, over the average's largest value
		quickened = 5    // of a move, over those before, that shows a slow motion under the tolerance; a steady one gives 10
	)
	undecided := fault.GiveUp("whether the averages settle is unknown, as they cannot be followed past t = %.4g", s.now())
	n := len(decades.States) - 1
	if n < fewest {
		return nil, undecided
	}
	pass, settled := s.lastOf(decades), true
	pass.doubt = make([]float64, len(s.highest))
	for l, terms := range decades.terms[n] {
		course := make([]float64, n+1)
		for i, row := range decades.Averages {
			course[i] = row[l]
		}
		move := func(decade int) float64 { return math.Abs(course[decade] - course[decade-1]) }
		power, grows := powerOfGrowth(course, s.tolerance)
		largest := math.Abs(course[n]) == s.highest[l]
		drift := rounding * s.linear.fastest * t * terms // what rounding adds up to, along a neutral direction
		switch last := move(n); {
		case last <= s.tolerance*terms:
			settled = settled && last <= max(drift, quickened*max(move(n-1), move(n-2)))
			pass.doubt[l] = last
		case last < shrinking*move(n-1) && last < arrived*s.highest[l]:
			pass.doubt[l], pass.marginal = 3*last, true
		case largest && (grows || n == mostDecades && last >= move(n-1)):
			return nil, &fault.UnsettledError{Evidence: fmt.Sprintf("an average grows as t^%.2g, with no sign of slowing by t = %.1g", max(power, 0), t)}
		case last <= min(drift, goal*terms): // a finer pass drifts no less, so only the goal can bound that
			pass.doubt[l] = last
		default:
			settled = false
		}
	}
	if !settled {
		return nil, undecided
	}
	return pass, nil
}
