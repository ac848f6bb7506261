package lpsa

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/fault"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/progress"
)

// Problem is to minimise the mean of the Parts over the Constraint. The iterate holds a copy
// of x for each part, one after another. A projection averages the copies and moves that
// average onto the constraint, so one part is plain LPSA and several are Local SGD.
type Problem struct {
	Parts      []Objective
	Constraint Constraint
	Start      []float64 // of every copy
}

// Average sets dst to the mean of the copies in x.
func Average(dst, x []float64) {
	copy(dst, x)
	for part := range slices.Chunk(x[len(dst):], len(dst)) {
		floats.Add(dst, part)
	}
	floats.Scale(float64(len(dst))/float64(len(x)), dst)
}

// Model is a problem's expansion at its optimum, which is all that the limits depend on.
// It takes memory Kd + d² for K parts.
type Model struct {
	Problem
	Optimum      []float64
	OptimumError float64       // an estimate of its distance from the true one
	Gradient     []float64     // g: each part's in turn
	Hessian      *mat.SymDense // H: the mean over parts
	Noise        *mat.SymDense // Σ: of the mean of the parts' stochastic gradients
	Modes        Basis         // the eigenvectors of H on the null space
	Curvatures   []float64     // their eigenvalues, increasing
	Skew         []float64     // PHg, along the modes
}

// ErrNoMinimum is the failure of the search for an optimum.
var ErrNoMinimum = errors.New("no minimum was found")

// NotConvexError says that the Hessian is not positive definite on the null space.
type NotConvexError struct{ Least float64 }

func (e *NotConvexError) Error() string {
	return fmt.Sprintf("the Hessian H is not positive definite on the null space of the constraints (its least eigenvalue there is %.3g)", e.Least)
}

const (
	maxNewtonSteps   = 100
	usualNewtonSteps = 8
	flat             = 1e-13 // a curvature below this share of the Hessian's norm is rounding
)

// Expand finds the optimum by Newton's method on the null space, and the model there.
func Expand(ctx context.Context, p Problem) (_ *Model, err error) {
	defer fault.Catch(&err)
	m := &Model{Problem: p, Optimum: make([]float64, len(p.Start))}
	p.Constraint.Flatten(m.Optimum, p.Start)
	floats.Add(m.Optimum, p.Constraint.Point)

	bar := progress.Start("Finding the optimum", usualNewtonSteps)
	defer bar.Close()
	last := math.Inf(1)
	for range maxNewtonSteps {
		unchanged, err := m.expand(ctx)
		if err != nil {
			return nil, err
		}
		bar.Add(1)
		floor := flat * mat.Norm(m.Hessian, 1)
		convex := len(m.Modes) == 0 || m.Curvatures[0] > floor
		if !convex && unchanged && !m.hasOracle() { // a user's objective may be flat only here
			return nil, &NotConvexError{m.Curvatures[0]}
		}
		gradient := make([]float64, len(m.Optimum))
		Average(gradient, m.Gradient)
		step := m.newtonStep(gradient, floor)
		length, size := floats.Norm(step, 2), floats.Norm(m.Optimum, 2)
		stalled := length > last/2 && (length <= 1e-6*(1+size) || m.Exact()) // rounding bars further progress
		if length <= max(1e-15*size, m.OptimumError/50) || stalled {
			if !convex {
				return nil, &NotConvexError{m.Curvatures[0]}
			}
			m.OptimumError += length
			m.dropRounding(gradient)
			return m, nil
		}
		m.descend(ctx, step, floats.Dot(gradient, step))
		if last = length; slices.ContainsFunc(m.Optimum, fault.Diverged) {
			break
		}
	}
	return nil, ErrNoMinimum
}

// expand evaluates the model at the current Optimum, with only sampling in its error.
// It reports whether the Hessian is the same as at the last point.
func (m *Model) expand(ctx context.Context) (unchanged bool, err error) {
	d, parts, before := len(m.Optimum), float64(len(m.Parts)), m.Hessian
	m.Gradient, m.Hessian, m.Noise = m.Gradient[:0], mat.NewSymDense(d, nil), mat.NewSymDense(d, nil)
	skew, doubt := make([]float64, d), mat.NewSymDense(d, nil)
	for _, part := range m.Parts {
		gradient, hessian, noise := part.Gradient(ctx, m.Optimum), part.Hessian(ctx, m.Optimum), part.Noise(ctx, m.Optimum)
		m.Gradient = append(m.Gradient, gradient...)
		floats.AddScaled(skew, 1/parts, times(hessian, gradient))
		addScaled(m.Hessian, 1/parts, hessian)
		addScaled(m.Noise, 1/(parts*parts), noise)
		if oracle, ok := part.(*Oracle); ok && oracle.Mean == nil {
			addScaled(doubt, 1/(parts*parts*float64(oracle.Draws)), noise)
		}
	}
	if err := context.Cause(ctx); err != nil {
		return false, err
	}
	if !fault.Finite(mat.Norm(m.Hessian, 2) + mat.Norm(m.Noise, 2) + floats.Norm(skew, 2)) {
		return false, ErrNoMinimum
	}
	if unchanged = before != nil && mat.Equal(before, m.Hessian); !unchanged {
		free := m.Constraint.Free
		m.Curvatures, m.Modes = Eigen(free.Restrict(m.Hessian))
		for i, mode := range m.Modes {
			m.Modes[i] = free.Combine(d, mode)
		}
	}
	var variance float64
	for i, mode := range m.Modes {
		if mat.Trace(doubt) > 0 && m.Curvatures[i] > flat*m.Curvatures[len(m.Modes)-1] {
			variance += floats.Dot(mode, times(doubt, mode)) / (m.Curvatures[i] * m.Curvatures[i])
		}
	}
	m.Skew, m.OptimumError = m.Modes.Coordinates(skew), math.Sqrt(max(variance, 0))
	return unchanged, nil
}

func addScaled(sum *mat.SymDense, weight float64, m *mat.SymDense) {
	floats.AddScaled(sum.RawSymmetric().Data, weight, m.RawSymmetric().Data)
}

// newtonStep leads downhill even where the curvature is negative or zero.
func (m *Model) newtonStep(gradient []float64, floor float64) []float64 {
	z := m.Modes.Coordinates(gradient)
	for i, curvature := range m.Curvatures {
		if curvature = math.Abs(curvature); curvature <= floor {
			curvature = max(floor/flat, 1)
		}
		z[i] /= -curvature
	}
	return m.Modes.Combine(len(gradient), z)
}

// descend moves the Optimum along the step, halved until it no longer overshoots by much.
// It judges by the slope, since an objective need not give its value.
func (m *Model) descend(ctx context.Context, step []float64, slope float64) {
	from := slices.Clone(m.Optimum)
	for share := 1.0; share > 1e-18; share /= 2 {
		floats.AddScaledTo(m.Optimum, from, share, step)
		var there float64
		for _, part := range m.Parts {
			there += floats.Dot(part.Gradient(ctx, m.Optimum), step) / float64(len(m.Parts))
		}
		if there <= -slope/2 {
			return
		}
	}
}

// dropRounding removes what rounding left of the mean gradient on the null space, and makes
// g and PHg exactly zero if they are zero but for rounding.
func (m *Model) dropRounding(mean []float64) {
	residue, norm := make([]float64, len(mean)), mat.Norm(m.Hessian, 1)
	m.Constraint.Flatten(residue, mean)
	for part := range slices.Chunk(m.Gradient, len(mean)) {
		floats.Sub(part, residue)
	}
	size := floats.Norm(m.Gradient, math.Inf(1))
	if size <= flat*norm*floats.Norm(m.Optimum, 2) {
		clear(m.Gradient)
		clear(m.Skew)
	}
	if floats.Norm(m.Skew, 2) <= norm*(10*flat*size+2*floats.Norm(residue, 2)) {
		clear(m.Skew)
	}
}

// Exact reports whether the model is the problem itself: a quadratic with additive noise.
func (p Problem) Exact() bool {
	return !slices.ContainsFunc(p.Parts, func(part Objective) bool {
		_, ok := part.(*Quadratic)
		return !ok
	})
}

func (p Problem) hasOracle() bool {
	return slices.ContainsFunc(p.Parts, func(part Objective) bool {
		_, ok := part.(*Oracle)
		return ok
	})
}
