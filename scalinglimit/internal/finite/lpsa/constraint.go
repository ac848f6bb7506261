package lpsa

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
)

const (
	dependent     = 1e-12 // the relative singular value below which constraints count as repeats
	contradictory = 1e-9  // the relative miss that the rounding of a user's levels cannot explain
)

// Constraint is the set of points with A′x = c.
type Constraint struct {
	Free   Basis     // spans the null space of A′
	Normal Basis     // spans the rest, so its length is the rank of A
	Point  []float64 // the feasible point nearest to 0

	a      *mat.Dense // A with unit columns, or nil; it is Normal·diag(values)·right′
	right  Basis
	values []float64
}

// NewConstraint takes the d rows of A, which may have any rank, or nil for no constraint.
// Nil levels c are zeros.
func NewConstraint(d int, rows [][]float64, levels []float64) (Constraint, error) {
	if rows == nil {
		return Constraint{Free: matrix.Identity(d), Point: make([]float64, d)}, nil
	}
	a, levels := unitColumns(rows, levels)
	c, ok := factorize(a, -1)
	if !ok {
		return c, errors.New("the rank of the matrix cannot be found")
	}
	// The Point is the pseudoinverse of A′ times c, with iterative refinement: later passes take
	// back what the rounding of a large level leaks into a small one.
	for range 3 {
		z := c.right.Coordinates(c.misses(levels))
		floats.Div(z, c.values)
		floats.Add(c.Point, c.Normal.Combine(d, z))
	}
	if c.contradicts(levels) {
		return c, errors.New("the constraints contradict each other, so no x has A′x = c")
	}
	return c, nil
}

// factorize returns the constraint A′x = 0. A negative rank is found from the singular values.
func factorize(a *mat.Dense, rank int) (_ Constraint, ok bool) {
	var svd mat.SVD
	if !svd.Factorize(a, mat.SVDFullU|mat.SVDThinV) {
		return Constraint{}, false
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	if rank < 0 {
		rank = svd.Rank(dependent)
	}
	left := matrix.Columns(&u)
	return Constraint{
		Free: left[rank:], Normal: left[:rank], Point: make([]float64, len(left)),
		a: a, right: matrix.Columns(&v)[:rank], values: svd.Values(nil)[:rank],
	}, true
}

// misses is c − A′x at the Point.
func (c Constraint) misses(levels []float64) []float64 {
	misses := slices.Clone(levels)
	for i, x := range c.Point {
		floats.AddScaled(misses, -x, c.a.RawRowView(i))
	}
	return misses
}

// contradicts reports whether constraints that repeat each other ask for different levels.
// Each is judged by the size of the terms in it and in those that it repeats.
func (c Constraint) contradicts(levels []float64) bool {
	misses, sizes := c.misses(levels), absolute(levels)
	length := floats.Norm(misses, 2)
	if length == 0 || len(c.right) == len(levels) {
		return false
	}
	for i, x := range c.Point {
		floats.AddScaled(sizes, math.Abs(x), absolute(c.a.RawRowView(i)))
	}
	for j := range levels {
		repeats := make([]float64, len(levels)) // a combination of the constraints that is 0
		repeats[j] = 1
		for _, v := range c.right {
			floats.AddScaled(repeats, -v[j], v)
		}
		if math.Abs(floats.Dot(repeats, misses)) > contradictory*(floats.Dot(absolute(repeats), sizes)+length) {
			return true
		}
	}
	return false
}

// rescaled is the constraint, with levels of 0, on the variables x/units.
func (c Constraint) rescaled(units []float64) (_ Constraint, ok bool) {
	if c.a == nil {
		return c, true
	}
	rows := make([][]float64, len(units))
	for i, unit := range units {
		rows[i] = floats.ScaleTo(make([]float64, c.a.RawMatrix().Cols), unit, c.a.RawRowView(i))
	}
	a, _ := unitColumns(rows, nil)
	return factorize(a, len(c.Normal))
}

// subtractMultipliers takes Aλ from a gradient, for the Lagrange multipliers λ that leave the least.
// Flatten would do the same, but leak the rounding of large multipliers into variables that they do not touch.
func (c Constraint) subtractMultipliers(gradient []float64) {
	if len(c.Normal) == 0 {
		return
	}
	z := c.Normal.Coordinates(gradient)
	floats.Div(z, c.values)
	multipliers := c.right.Combine(len(c.right[0]), z)
	for i := range gradient {
		gradient[i] -= floats.Dot(c.a.RawRowView(i), multipliers)
	}
}

// unitColumns rescales each constraint, so that its units have no say in the rank.
func unitColumns(rows [][]float64, levels []float64) (*mat.Dense, []float64) {
	a, c := mat.NewDense(len(rows), len(rows[0]), nil), make([]float64, len(rows[0]))
	copy(c, levels)
	for j := range c {
		var norm float64
		for _, row := range rows {
			norm = math.Hypot(norm, row[j])
		}
		if norm == 0 {
			continue
		}
		for i, row := range rows {
			a.Set(i, j, row[j]/norm)
		}
		c[j] /= norm
	}
	return a, c
}

// Flatten sets dst to Px, the part of x in the null space, by the shorter of the two bases.
// The slices must not overlap.
func (c Constraint) Flatten(dst, x []float64) {
	basis, sign := c.Free, 1.0
	if len(c.Normal) < len(c.Free) {
		basis, sign = c.Normal, -1
		copy(dst, x)
	} else {
		clear(dst)
	}
	for _, v := range basis {
		floats.AddScaled(dst, sign*floats.Dot(v, x), v)
	}
}
