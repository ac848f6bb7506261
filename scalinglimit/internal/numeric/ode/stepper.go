package ode

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

const (
	order     = 5       // of both methods
	mostSteps = 200_000 // from one stop to the next
	tiny      = 1e-300  // keeps a quotient finite

	// A step is this share of the one that would just meet the tolerance, and within these factors of the last.
	safety                  = 0.85
	mostGrowth, mostShrinks = 10, 10

	// longestShare bounds a step of a system that varies with time, as a share of the last time.
	longestShare = 1.0 / 50
)

// stepper carries one pass forward.
type stepper struct {
	*System
	ctx                context.Context
	tolerance, ceiling float64
	longest            float64 // step
	budget             int     // of steps, in one stretch

	// The clock restarts at each stop, so that a short step keeps its digits at a late time.
	from, to, clock float64
	h               float64 // the step to try next
	steps           int
	ends            []float64 // of the steps

	y, next, misfit []float64 // the state, the end of a step, and that step's error
	rate            []float64 // at y
	k               [RodasStages][]float64
	sizes, peaks    []float64 // of the components: from Sizes, and the largest so far
	highest         []float64 // the largest of each average so far

	strained     int // rises while stiffness keeps the explicit steps short, and falls otherwise
	stiff, ended bool
	linear       linearization
}

func newStepper(ctx context.Context, p *Problem, tolerance float64) *stepper {
	s := &stepper{System: p.System(tolerance), ctx: ctx, tolerance: tolerance, ceiling: cmp.Or(p.Ceiling, fault.Huge), longest: math.Inf(1), budget: mostSteps}
	vector := func() []float64 { return make([]float64, len(s.Start)) }
	s.y = slices.Clone(s.Start)
	s.next, s.misfit, s.rate, s.sizes, s.peaks = vector(), vector(), vector(), vector(), vector()
	for i := range s.k {
		s.k[i] = vector()
	}
	values, _ := s.Averages(s.y)
	for _, value := range values {
		s.highest = append(s.highest, math.Abs(value))
	}
	s.updateSizes()
	return s
}

func (s *stepper) now() float64 { return s.from + s.clock }

// timeAfter is the time at a lapse after the clock. It keeps off both ends of the stretch, where the system may jump.
func (s *stepper) timeAfter(lapse float64) float64 {
	switch t := s.from + (s.clock + lapse); {
	case t <= s.from && s.from > 0:
		return math.Nextafter(s.from, s.to)
	case t >= s.to:
		return math.Nextafter(s.to, s.from)
	default:
		return t
	}
}

// evaluate writes the rate at a lapse after the clock. One step may take hundreds of slow
// evaluations, so once the context is done they give NaN, which rejects the step.
func (s *stepper) evaluate(lapse float64, y, rate []float64) {
	if s.ctx.Err() != nil {
		floats.AddConst(math.NaN(), rate)
		return
	}
	s.Rate(s.timeAfter(lapse), y, rate)
}

// updateSizes brings the sizes and the peaks up to date with y.
func (s *stepper) updateSizes() {
	if s.Sizes != nil {
		s.Sizes(s.y, s.sizes)
	}
	for i, y := range s.y {
		s.peaks[i] = max(s.peaks[i], math.Abs(y))
	}
}

// slack is the error that a component may take in a step, whatever its value.
func (s *stepper) slack(i int) float64 {
	if s.Crossing != nil && s.Crossing(i) {
		return s.tolerance*s.sizes[i] + tiny
	}
	const ownDigits = 1e-7 // down to this share of its size, a component is followed relative to itself
	return max(ownDigits*s.tolerance, rounding/4)*s.sizes[i] + s.tolerance*negligible*s.peaks[i] + tiny
}

// excess is the error of the step just tried, over what is allowed. It is NaN if the step failed.
func (s *stepper) excess() (most float64) {
	for i, misfit := range s.misfit {
		most = max(most, math.Abs(misfit)/(s.tolerance*max(math.Abs(s.y[i]), math.Abs(s.next[i]))+s.slack(i)))
	}
	return most
}

// cross advances to the next stop, and records the state at the given times on the way.
func (s *stepper) cross(stop float64, times []float64, record func(y []float64)) error {
	s.from, s.to, s.clock = s.to, stop, 0
	length, budget := s.to-s.from, s.budget+len(times)
	if length > 0 {
		s.evaluate(0, s.y, s.rate)
		s.h, s.linear.current = cmp.Or(s.h, s.firstStep()), false
	}
	var jump jumpWatch
	rejected := false // the last try was, so the step must not grow at once
	for tries := 0; s.clock < length && !s.ended; tries++ {
		if s.ctx.Err() != nil {
			return context.Cause(s.ctx)
		}
		if tries > budget || !(s.h > max(1e-14*s.clock, tiny)) {
			return s.stuck()
		}
		for ; len(times) > 0 && times[0]-s.from <= s.clock; times = times[1:] {
			record(s.y)
		}
		goal := length
		if s.stiff && len(times) > 0 { // an implicit step is too long to interpolate
			goal = times[0] - s.from
		}
		h := min(s.h, s.longest, goal-s.clock)
		if s.stiff {
			h = s.implicit(h)
		} else {
			s.explicit(h)
		}

		excess := s.excess()
		if s.MayJump && !s.stiff {
			excess = jump.judge(excess, s.clock, h)
		}
		factor := safety * math.Pow(excess, -1.0/order)
		if !(excess <= 1) {
			s.h, rejected = h/mostShrinks, true
			if factor > 1.0/mostShrinks { // which NaN is not
				s.h = h * factor
			}
			continue
		}
		end := s.clock + h
		if h == goal-s.clock {
			end = goal
		}
		for ; len(times) > 0 && times[0]-s.from < end; times = times[1:] {
			record(s.between(h, (times[0]-s.from-s.clock)/h))
		}
		if rejected {
			factor = min(factor, 1)
		}
		if end < goal || factor < 1 { // a step that the goal cut short is no guide to a longer one
			s.h = h * min(factor, mostGrowth)
		}
		rejected = false
		if err := s.accept(h, end); err != nil {
			return err
		}
	}
	for range times {
		record(s.y)
	}
	return nil
}

// firstStep is a small share of the time in which any component changes by its size.
func (s *stepper) firstStep() float64 {
	h := s.to - s.from
	for i, rate := range s.rate {
		if size := max(math.Abs(s.y[i]), s.sizes[i]); size > 0 && rate != 0 {
			h = min(h, 0.05*size/math.Abs(rate))
		}
	}
	return max(h, 1e-200)
}

// accept moves to the end of the step just tried, and picks the method for the next.
func (s *stepper) accept(h, end float64) error {
	s.y, s.next, s.clock = s.next, s.y, end
	s.steps++
	s.ends = append(s.ends, s.now())
	s.updateSizes()
	if !(slices.Max(s.peaks) <= s.ceiling) {
		return &DivergedError{s.now()}
	}
	s.ended = s.Ended != nil && s.Ended(s.y, s.sizes)

	const (
		clearlyStrained = 8  // several strained steps in a row
		reviewPeriod    = 64 // the steps between two looks at whether the system is still stiff
	)
	if !s.stiff {
		copy(s.rate, s.k[lastStage])
		left := min(s.to-s.now(), s.longest/longestShare)
		s.stiff = s.strained > clearlyStrained && left > h*s.costOfSwitching()
		return nil
	}
	s.evaluate(0, s.y, s.rate)
	s.linear.passed(h)
	if s.steps%reviewPeriod == 0 && s.h*s.linear.fastest < 1 { // explicit steps would be as long
		s.stiff, s.strained = false, -reviewPeriod
	}
	return nil
}

// costOfSwitching is how many explicit steps the implicit ones must save, as each needs a Jacobian and its factors.
func (s *stepper) costOfSwitching() float64 {
	n := len(s.y)
	if b := s.Blocks; b != nil {
		n = b.Shared + b.Size + b.Sums
	}
	return float64(20 + 4*n + min(n*n/2, 1000))
}

// stuck explains why the steps have grown too short or too many.
func (s *stepper) stuck() error {
	const blowUp = 1e9 // a component that grows by so many e-folds in the time so far is at a singularity
	for i, y := range s.y {
		if math.Abs(y) == s.peaks[i] && s.rate[i]/y*s.clock > blowUp {
			return &DivergedError{s.now()}
		}
	}
	return fault.GiveUp("the solution is too rough to follow past t = %.4g", s.now())
}

// combine sets out to the sum of the first stages, times scale and their weights, plus base if it is not nil.
func (s *stepper) combine(out, base []float64, scale float64, weights []float64) {
	for i := range out {
		var sum float64
		for j, weight := range weights {
			sum += weight * s.k[j][i]
		}
		sum *= scale
		if base != nil {
			sum += base[i]
		}
		out[i] = sum
	}
}
