package matrix

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// Eigen returns the rising eigenvalues of a symmetric matrix, of which it reads the upper triangle,
// and a unit eigenvector for each, in a row. If the matrix is not finite, the eigenvalues are NaN.
func Eigen(m Dense) (values []float64, vectors Dense) {
	if len(m) == 0 {
		return nil, nil
	}
	return EigenSym(mat.NewSymDense(len(m), slices.Concat(m...)))
}

// EigenSym is Eigen for one of gonum's matrices.
func EigenSym(m mat.Symmetric) (values []float64, vectors Dense) {
	n := m.SymmetricDim()
	if n == 0 {
		return nil, nil
	}
	var eigen mat.EigenSym
	if !finite(m) || !eigen.Factorize(m, true) {
		return slices.Repeat([]float64{math.NaN()}, n), New(n, n)
	}
	var columns mat.Dense
	eigen.VectorsTo(&columns)
	return eigen.Values(nil), Columns(&columns)
}

// Columns copies the columns of a matrix that one of gonum's factorizations has filled.
func Columns(m *mat.Dense) Dense { return Transposed(View(m.RawMatrix().Data, m.RawMatrix().Cols)) }

// Spectrum returns the eigenvalues of any square matrix, in no order. It returns nil if the matrix
// is not finite, or if the QR iteration does not converge.
func Spectrum(m mat.Matrix) []complex128 {
	var eigen mat.Eigen
	if !finite(m) || !eigen.Factorize(m, mat.EigenNone) {
		return nil
	}
	return eigen.Values(nil)
}

// finite guards LAPACK's iterations, which may panic or never end on a NaN.
func finite(m mat.Matrix) bool {
	sum := mat.Sum(m)
	return !math.IsNaN(sum) && !math.IsInf(sum, 0)
}
