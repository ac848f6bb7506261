package fokker

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/fault"
)

// ErrNoSteadyState says that no Gibbs law reproduces its own order parameters.
var ErrNoSteadyState = errors.New("this start leads to no density of finite mass that reproduces its own order parameters")

// Steady solves for a steady state: the Gibbs law whose averages are the order parameters
// that define it, found by Newton's method. There can be several. A rough pass from the
// problem's start gives the first guess, so the state is the one that the start leads to.
// It also returns the averages of any other states that it comes across.
// The equation must not vary with time, and the problem's times are not used.
func Steady(ctx context.Context, p Problem) (result *Result, others [][]float64, err error) {
	defer fault.Catch(&err)
	scout, _ := newSolver(&p, accuracy{p.Signal.Strata(), 3, min(1e-4, 10*p.Tolerance)})
	if err := scout.begin(&p, 1); err != nil {
		return nil, nil, err
	}
	if err := scout.settleDown(ctx); err != nil && !errors.Is(err, ErrTooSharp) {
		return nil, nil, err
	}

	orders := scout.averages[:p.Feedback]
	var last *solver
	result, err = converge(&p, func(a accuracy) (*Solution, error) {
		s, solution := newSolver(&p, a)
		s.floor, s.base = scout.floor, scout.base
		for _, l := range s.lanes {
			lo, hi := p.Start.Range()
			l.cells = s.span(l, min(lo, l.signal, 0)-1, max(hi, l.signal, 0)+1)
		}
		if !s.balance(ctx, orders) {
			return nil, cmp.Or(context.Cause(ctx), ErrNoSteadyState)
		}
		s.record(solution, true)
		solution.Work, last, orders = s.work, s, solution.Averages[0][:p.Feedback]
		return solution, nil
	})
	if err != nil {
		return nil, nil, err
	}
	if result.Marginal = last.marginal; result.Marginal {
		// At a threshold the gap goes as the cube of the distance from the root.
		doubt := 2 * math.Cbrt(last.balanced())
		result.Floor += doubt
		result.AverageError += doubt
		result.DistributionError += doubt
	}
	result.Lower = last.lowerGround()
	return result, last.otherStates(ctx), context.Cause(ctx)
}

// settleDown advances by decades until the order parameters stop changing, even in relative
// terms: a tiny one may be slowly leaving an unstable state.
func (s *solver) settleDown(ctx context.Context) error {
	if s.eq.Feedback == 0 {
		return nil
	}
	first := 100 * max(1, 1/math.Sqrt(s.base.Diffusion))
	for horizon := first; horizon < 2e5*first; horizon *= 10 {
		before := slices.Clone(s.averages[:s.eq.Feedback])
		if err := s.advance(ctx, horizon); err != nil {
			return err
		}
		still := horizon > first
		for l, q := range before {
			still = still && math.Abs(s.averages[l]-q) <= 1e-3*math.Abs(q)+1e-11
		}
		if still {
			break
		}
	}
	return nil
}

// otherStates looks for steady states besides the solver's own, from larger and smaller
// order parameters.
func (s *solver) otherStates(ctx context.Context) (others [][]float64) {
	own := slices.Clone(s.averages)
	s.tolerance = 1e-4
	for _, factor := range []float64{0.05, 20} {
		guess := slices.Clone(own[:s.eq.Feedback])
		floats.Scale(factor, guess)
		same := func(known []float64) bool { return floats.EqualApprox(known, s.averages, 1e-3) }
		if len(guess) == 1 && s.balance(ctx, guess) && !same(own) && !slices.ContainsFunc(others, same) {
			others = append(others, slices.Clone(s.averages))
		}
	}
	return others
}

// balance finds order parameters that reproduce themselves, and leaves the lanes at their law.
func (s *solver) balance(ctx context.Context, guess []float64) bool {
	s.effort = 0
	orders := slices.Clone(guess)
	gap := s.imbalance(ctx, orders)
	for range 60 {
		if gap == nil {
			return false
		}
		if len(orders) == 0 {
			return true
		}
		move := s.newton(ctx, orders, gap)
		if move == nil {
			return false
		}
		if max(relativeSize(gap, orders), relativeSize(move, orders)) < s.balanced() {
			return s.imbalance(ctx, orders) != nil
		}
		orders, gap = s.descend(ctx, orders, gap, move)
	}
	return false
}

// balanced is the size of a gap that counts as closed.
func (s *solver) balanced() float64 { return max(1e-3*s.tolerance, 1e-13) }

// descend takes as much of Newton's move as makes the gap smaller. Failing that it
// moves across the gap, as the fixed-point iteration would.
func (s *solver) descend(ctx context.Context, orders, gap, move []float64) (next, nextGap []float64) {
	next = make([]float64, len(orders))
	for share := 1.0; share > 1e-3; share /= 2 {
		floats.AddScaledTo(next, orders, share, move)
		if nextGap = s.imbalance(ctx, next); nextGap != nil && floats.Norm(nextGap, 2) < floats.Norm(gap, 2) {
			return next, nextGap
		}
	}
	return next, s.imbalance(ctx, floats.AddTo(next, orders, gap))
}

// imbalance returns the averages of the Gibbs law less its order parameters, or nil if
// there is no such law.
func (s *solver) imbalance(ctx context.Context, orders []float64) (gap []float64) {
	var undefined error // order parameters out of the equation's range
	defer fault.Catch(&undefined)
	if !s.relax(ctx, orders) {
		return nil
	}
	return floats.SubTo(make([]float64, len(orders)), s.averages[:len(orders)], orders)
}

// newton returns the shortest move that would close the gap. A threshold or a conserved
// quantity makes the Jacobian singular, and the move then leaves that direction be.
func (s *solver) newton(ctx context.Context, orders, gap []float64) []float64 {
	n := len(orders)
	jacobian := mat.NewDense(n, n, nil)
	for j := range orders {
		bumped := slices.Clone(orders)
		delta := bump * max(s.magnitudes[j], 1e-4)
		bumped[j] += delta
		column := s.imbalance(ctx, bumped)
		if column == nil {
			return nil
		}
		for i := range column {
			jacobian.Set(i, j, (gap[i]-column[i])/delta)
		}
	}
	var svd mat.SVD
	if !svd.Factorize(jacobian, mat.SVDThin) {
		return nil
	}
	rank := svd.Rank(1e-6)
	if s.marginal = rank < n; rank == 0 {
		return nil
	}
	var move mat.VecDense
	svd.SolveVecTo(&move, mat.NewVecDense(n, gap), rank)
	return move.RawVector().Data
}

// relativeSize is the largest change of an order parameter, relative above 1.
func relativeSize(change, orders []float64) (size float64) {
	for l, q := range orders {
		size = max(size, math.Abs(change[l])/max(1, math.Abs(q)))
	}
	return size
}
