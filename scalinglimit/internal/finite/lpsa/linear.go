package lpsa

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
)

// A Basis is a list of orthonormal vectors. Unlike a gonum matrix it may be empty, as the
// feasible directions are when there are as many constraints as dimensions.
type Basis [][]float64

// Coordinates returns the component of x along each vector.
func (b Basis) Coordinates(x []float64) []float64 {
	z := make([]float64, len(b))
	for i, v := range b {
		z[i] = floats.Dot(v, x)
	}
	return z
}

// Combine returns the vector of length d that has the coordinates z.
func (b Basis) Combine(d int, z []float64) []float64 {
	x := make([]float64, d)
	for i, v := range b {
		floats.AddScaled(x, z[i], v)
	}
	return x
}

// Restrict returns the quadratic form m in the coordinates of the basis.
func (b Basis) Restrict(m mat.Symmetric) *mat.SymDense {
	if len(b) == 0 {
		return &mat.SymDense{}
	}
	var product mat.Dense
	rows := b.dense()
	product.Product(rows, m, rows.T())
	return Symmetrize(&product)
}

// Extend returns the d×d matrix whose entries in the coordinates of the basis are given.
func (b Basis) Extend(d int, entry func(i, j int) float64) *mat.Dense {
	product := mat.NewDense(d, d, nil)
	if len(b) > 0 {
		inner, rows := mat.NewDense(len(b), len(b), nil), b.dense()
		inner.Apply(func(i, j int, _ float64) float64 { return entry(i, j) }, inner)
		product.Product(rows.T(), inner, rows)
	}
	return product
}

func (b Basis) dense() *mat.Dense { return mat.NewDense(len(b), len(b[0]), slices.Concat(b...)) }

// Symmetrize returns (m + m′)/2.
func Symmetrize(m mat.Matrix) *mat.SymDense {
	d, _ := m.Dims()
	s := mat.NewSymDense(d, nil)
	for i := range d {
		for j := i; j < d; j++ {
			s.SetSym(i, j, (m.At(i, j)+m.At(j, i))/2)
		}
	}
	return s
}

// Factor returns vectors whose outer products sum to a covariance, one for each eigenvalue
// that stands clear of rounding. Their sum with standard normal weights has that covariance.
func Factor(covariance *mat.SymDense) (factor [][]float64) {
	const (
		unlike   = 1e4    // the ratio of two standard deviations past which each needs its own unit
		negative = -1e-12 // an eigenvalue of a correlation matrix that rounding does not explain
		rounding = 1e-15  // of the largest eigenvalue, for each variable
	)
	values, vectors := matrix.EigenSym(covariance)
	units := slices.Repeat([]float64{1}, len(values))
	if own := unitsOf(covariance); len(own) > 0 && slices.Max(own) > unlike*slices.Min(own) {
		// A small variance is not the rounding of a large one, unless that makes it no covariance.
		if v, axes := matrix.EigenSym(rescale(covariance, own)); v[0] > negative {
			values, vectors, units = v, axes, own
		}
	}
	for i, value := range values {
		if value > rounding*float64(len(values))*values[len(values)-1] {
			floats.Scale(math.Sqrt(value), vectors[i])
			floats.Div(vectors[i], units)
			factor = append(factor, vectors[i])
		}
	}
	return factor
}

// unitsOf returns the unit of each variable that makes its entry on m's diagonal ±1.
// One whose entry is 0 takes the least of the others' units.
func unitsOf(m *mat.SymDense) []float64 {
	units, largest := make([]float64, m.SymmetricDim()), 0.0
	for i := range units {
		largest = max(largest, math.Abs(m.At(i, i)))
	}
	for i := range units {
		units[i] = 1 / math.Sqrt(cmp.Or(math.Abs(m.At(i, i)), largest, 1))
	}
	return units
}

// rescale returns the quadratic form m on the variables x/units.
func rescale(m *mat.SymDense, units []float64) *mat.SymDense {
	scaled := mat.NewSymDense(len(units), nil)
	for i, unit := range units {
		for j := i; j < len(units); j++ {
			scaled.SetSym(i, j, unit*m.At(i, j)*units[j])
		}
	}
	return scaled
}

func absolute(v []float64) []float64 {
	sizes := make([]float64, len(v))
	for i, x := range v {
		sizes[i] = math.Abs(x)
	}
	return sizes
}

// termSizes is |m||x|, the size of the terms in each entry of mx.
func termSizes(m *mat.SymDense, x []float64) []float64 {
	sizes := make([]float64, len(x))
	for i := range x {
		for j, v := range x {
			sizes[i] += math.Abs(m.At(i, j) * v)
		}
	}
	return sizes
}

// times is mx, for a square m.
func times(m mat.Matrix, x []float64) []float64 {
	product := make([]float64, len(x))
	mat.NewVecDense(len(x), product).MulVec(m, mat.NewVecDense(len(x), x))
	return product
}
