package online

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// Columns is some vectors of one length, end to end.
type Columns struct {
	Data   []float64
	Length int
}

// NewColumns returns count vectors of zeros.
func NewColumns(count, length int) Columns { return Columns{make([]float64, count*length), length} }

// NormalColumns returns count vectors of standard normals.
func NormalColumns(count, length int, source *rand.Rand) Columns {
	return Columns{random.FillNormal(make([]float64, count*length), source), length}
}

// Count is the number of vectors.
func (c Columns) Count() int { return len(c.Data) / c.Length }

// At returns vector j.
func (c Columns) At(j int) []float64 { return c.Data[j*c.Length : (j+1)*c.Length] }

// All returns the vectors.
func (c Columns) All() [][]float64 { return matrix.View(c.Data, c.Length) }

// Overlap is the mean product of two of the vectors.
func (c Columns) Overlap(i, j int) float64 { return vector.EvenMean(c.At(i), c.At(j)) }

// Mix sets each vector i to Σⱼ weights[i][j] times the other's vector j.
func (c Columns) Mix(weights [][]float64, other Columns) {
	for i, row := range weights {
		floats.ScaleTo(c.At(i), row[0], other.At(0))
		for j := 1; j < len(row); j++ {
			vector.AddScaled(c.At(i), row[j], other.At(j))
		}
	}
}

// Orthonormal returns the nearest vectors whose overlaps are the identity. They are NaN if these are dependent.
func (c Columns) Orthonormal() Columns {
	w, out := newWhitener(c.Count()), NewColumns(c.Count(), c.Length)
	out.Mix(w.of(c), c)
	return out
}

// setIdentity sets a matrix to a multiple of the identity.
func setIdentity(rows [][]float64, scale float64) {
	for i, row := range rows {
		clear(row)
		row[i] = scale
	}
}

// multiply sets out to the product of two symmetric matrices. It runs at every step, on matrices far
// smaller than a tile of matrix.Multiply.
func multiply(out, a, b [][]float64) {
	for i, row := range a {
		for j, column := range b {
			out[i][j] = matrix.ShortDot(row, column)
		}
	}
}

// A whitener finds the inverse square root of vectors' overlaps, without allocating.
type whitener struct{ gram, root, step, spare matrix.Dense }

func newWhitener(count int) *whitener {
	square := func() matrix.Dense { return matrix.New(count, count) }
	return &whitener{square(), square(), square(), square()}
}

// of returns G^(−½) for the vectors' overlaps G, or NaN if they are dependent. The answer lasts until the
// next call. It scales G so that no eigenvalue exceeds 1, and runs the iteration of Newton and Schulz,
//
//	step = (3I − gram)/2,    root ← root·step,    gram ← step·gram·step,
//
// in which gram is the overlaps that root would leave, and tends to I.
func (w *whitener) of(c Columns) [][]float64 {
	for i, row := range w.gram {
		for j := range i + 1 {
			row[j] = c.Overlap(i, j)
			w.gram[j][i] = row[j]
		}
	}
	var bound float64 // Gershgorin's, on the eigenvalues
	for _, row := range w.gram {
		bound = max(bound, floats.Norm(row, 1))
	}
	for _, row := range w.gram {
		floats.Scale(1/bound, row)
	}
	setIdentity(w.root, 1/math.Sqrt(bound))
	for range 40 { // enough for a condition number of 1e12
		var miss float64
		for i, row := range w.gram {
			floats.ScaleTo(w.step[i], -0.5, row)
			w.step[i][i] += 1.5
			miss += math.Abs(row[i] - 1) // no eigenvalue exceeds 1
		}
		multiply(w.spare, w.root, w.step)
		w.root, w.spare = w.spare, w.root
		if miss < 1e-8 { // convergence is quadratic, so this last step has left only rounding
			return w.root
		}
		multiply(w.spare, w.step, w.gram)
		multiply(w.gram, w.spare, w.step)
	}
	setIdentity(w.root, math.NaN())
	return w.root
}

// A bundle steps several vectors along one sample, by the kernel of regression.
type bundle struct {
	Columns
	sample, next []float32
	dots         []float64       // of each vector with the sample to come
	etas         []vector.Shrink // of each vector; at first they change nothing
	zeros        []float64       // the signal ξ of the kernel, whose next·(ξ − x) is then −next·x
}

func newBundle(c Columns) *bundle {
	return &bundle{
		Columns: c,
		sample:  make([]float32, c.Length),
		next:    make([]float32, c.Length),
		dots:    make([]float64, c.Count()),
		etas:    slices.Repeat([]vector.Shrink{vector.Elastic(1, 0)}, c.Count()),
		zeros:   make([]float64, min(c.Length, vector.Block)),
	}
}

// step sets each vector to η(x + gain·sample), and moves on to the next sample. Draw fills in a block of that.
func (b *bundle) step(gains []float64, draw func(block []float32, from int)) {
	clear(b.dots)
	for lo := 0; lo < b.Length; lo += vector.Block {
		hi := min(lo+vector.Block, b.Length)
		span := vector.Span{Signal: b.zeros[:hi-lo], Input: b.sample[lo:hi], Next: b.next[lo:hi], Constant: true}
		draw(span.Next, lo)
		for j, gain := range gains {
			span.X = b.At(j)[lo:hi]
			b.dots[j] -= vector.Regress(&span, gain, &b.etas[j])
		}
	}
	b.sample, b.next = b.next, b.sample
}

// UseCores does nothing: a trial of several vectors takes one core.
func (b *bundle) UseCores(int) {}

// First is the first coordinate of the first vector.
func (b *bundle) First() float64 { return b.Data[0] }
