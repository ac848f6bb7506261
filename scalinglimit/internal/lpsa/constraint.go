package lpsa

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// dependent is the relative singular value below which constraints count as repeats.
const dependent = 1e-12

// Constraint is the set of points with A′x = c.
type Constraint struct {
	Free   Basis     // spans the null space of A′
	Normal Basis     // spans the rest, so its length is the rank of A
	Point  []float64 // the feasible point nearest to 0
}

// NewConstraint takes the d rows of A, which may have any rank, or nil for no constraint.
// Nil levels c are zeros.
func NewConstraint(d int, rows [][]float64, levels []float64) (Constraint, error) {
	if rows == nil {
		return Constraint{Free: Identity(d), Point: make([]float64, d)}, nil
	}
	a, c := unitColumns(rows, levels)
	var svd mat.SVD
	if !svd.Factorize(a, mat.SVDFullU|mat.SVDThinV) {
		return Constraint{}, errors.New("the rank of the matrix cannot be found")
	}
	var u, v mat.Dense
	svd.UTo(&u)
	svd.VTo(&v)
	rank, left := svd.Rank(dependent), columns(&u)
	right := columns(&v)[:rank]

	z := right.Coordinates(c)
	if floats.Distance(right.Combine(len(c), z), c, 2) > 1e-9*floats.Norm(c, 2) {
		return Constraint{}, errors.New("the constraints contradict each other, so no x has A′x = c")
	}
	floats.Div(z, svd.Values(nil)[:rank])
	return Constraint{Free: left[rank:], Normal: left[:rank], Point: left[:rank].Combine(d, z)}, nil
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
