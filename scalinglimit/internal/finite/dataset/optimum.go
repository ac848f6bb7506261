package dataset

import (
	"context"
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/loss"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/search"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// MaxCurvatureWork bounds [CurvatureWork]: past it only least squares has an optimum or a prediction.
const MaxCurvatureWork = 2e9

// CurvatureWork is roughly the multiplications that find and factorize the Hessian at one point.
func CurvatureWork(count, d int) float64 {
	rank := float64(min(count, d))
	return (float64(count) + 4*rank) * rank * rank
}

// minimum is the optimum that has no part off the axes.
type minimum struct {
	Best      []float64 // along the axes; nil if none was found
	Least     float64   // the loss there
	residuals []float64 // of least squares, for each row
}

// HasOptimum reports whether a minimum was found.
func (m *minimum) HasOptimum() bool { return m.Best != nil }

// Optimum is the minimum that a run from the start tends to, or nil if there is none. With no
// ridge, the start's part off the axes stays as it is.
func (t *Table) Optimum(start []float64) []float64 {
	if !t.HasOptimum() {
		return nil
	}
	x := t.Back(t.Best)
	if t.Ridge == 0 {
		floats.Add(x, t.OffAxes(start))
	}
	return x
}

func (t *Table) minimize(ctx context.Context) (*minimum, error) {
	scalar, ok := t.Loss.(loss.Scalar)
	switch {
	case t.Quadratic():
		return t.leastSquares(), nil
	case !ok || CurvatureWork(len(t.Features), t.Dimension()) > MaxCurvatureWork:
		return &minimum{}, nil
	}
	return t.newton(ctx, scalar)
}

// leastSquares solves the normal equations, which are diagonal along the axes, and mends their
// rounding by iterative refinement.
func (t *Table) leastSquares() *minimum {
	const rounds = 3 // each gains at least the three digits that flat leaves
	m := &minimum{Best: make([]float64, t.Rank()), residuals: floats.ScaleTo(make([]float64, len(t.Targets)), -1, t.Targets)}
	for range rounds {
		gradient := make([]float64, t.Dimension())
		for i, a := range t.Features {
			vector.AddScaled(gradient, m.residuals[i]*t.Share(), a)
		}
		for j, g := range t.Along(gradient) {
			m.Best[j] -= (g + 2*t.Ridge*m.Best[j]) / (t.Eigenvalues[j] + 2*t.Ridge)
		}
		floats.Sub(matrix.Apply(m.residuals, t.Features, t.Back(m.Best)), t.Targets)
	}
	m.Least = vector.Dot(m.residuals, m.residuals)*t.Share()/2 + t.Ridge*vector.Dot(m.Best, m.Best)
	return m
}

// newton backtracks on the loss's value. It finds no minimum where a plane separates some
// of the labels from the rest: its moves then never become short, and the Hessian fades.
func (t *Table) newton(ctx context.Context, l loss.Scalar) (*minimum, error) {
	const (
		shortMove = 1e-7  // in units of a score; the error after it is about its square
		rounding  = 1e-12 // of the loss
	)
	m, length := &minimum{Best: make([]float64, t.Rank())}, math.Inf(1)
	m.Least = t.ValueOn(t.Rows, t.Back(m.Best))
	err := search.Newton(m.Best, func(x []float64) (step search.NewtonStep, err error) {
		if length < shortMove {
			return step, nil
		}
		ceiling := m.Least * (1 + rounding)
		step.Overshoots = func(x []float64) bool {
			m.Least = t.ValueOn(t.Rows, t.Back(x))
			return !(m.Least <= ceiling)
		}
		step.Move, length, err = t.newtonMove(ctx, l, x)
		return step, err
	})
	if errors.Is(err, search.ErrNoMinimum) {
		return &minimum{}, nil
	}
	return m, err
}

// newtonMove returns −H⁻¹g at x, and its length in units of a score. A singular H means no minimum.
// It solves in the units in which the Hessian of least squares is the identity.
func (t *Table) newtonMove(ctx context.Context, l loss.Scalar, x []float64) (move []float64, length float64, err error) {
	n, units := t.Rank(), t.Curvatures()
	for j, curvature := range units {
		units[j] = 1 / math.Sqrt(curvature)
	}
	gradient, hessian := floats.ScaleTo(make([]float64, n), 2*t.Ridge, x), matrix.New(n, n)
	err = t.Turned.Each(ctx, "", func(from int, block matrix.Dense) {
		matrix.AddGram(hessian, block, func(i int) float64 {
			slope, curvature := l.Derivatives(vector.Dot(block[i], x), t.Targets[from+i])
			vector.AddScaled(gradient, slope*t.Share(), block[i])
			return curvature * t.Share()
		})
	})
	if err != nil {
		return nil, 0, err
	}
	matrix.Mirror(hessian)
	for j, row := range hessian {
		row[j] += 2 * t.Ridge
		floats.Mul(row, units)
		floats.Scale(units[j], row)
	}
	floats.Mul(gradient, units)
	move = matrix.SolveDefinite(hessian, gradient, flat)
	if move == nil {
		return nil, 0, search.ErrNoMinimum
	}
	floats.Scale(-1, move)
	length = floats.Norm(move, 2)
	floats.Mul(move, units)
	return move, length, nil
}
