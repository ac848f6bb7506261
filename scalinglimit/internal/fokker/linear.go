package fokker

import (
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/legendre"
)

// A step solves (shift·M − A)k = r on each lane, for the mass matrix M and the operator A
// with the order parameters held still. Each cell eliminates its bubbles, which leaves a
// tridiagonal system in the values of F between cells. At both ends of the lane F is fixed,
// so no mass enters or leaves.

const bubbles = terms - 1

type inner [bubbles]float64

// dot and subtract are written out, since Go does not unroll loops.
func (a *inner) dot(b *inner) float64 {
	return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + (a[3]*b[3] + a[4]*b[4] + a[5]*b[5]) + (a[6]*b[6] + a[7]*b[7] + a[8]*b[8])
}

// subtract takes factor·b from a.
func (a *inner) subtract(factor float64, b *inner) {
	a[0], a[1], a[2] = a[0]-factor*b[0], a[1]-factor*b[1], a[2]-factor*b[2]
	a[3], a[4], a[5] = a[3]-factor*b[3], a[4]-factor*b[4], a[5]-factor*b[5]
	a[6], a[7], a[8] = a[6]-factor*b[6], a[7]-factor*b[7], a[8]-factor*b[8]
}

// inner returns the weights of the bubbles.
func (s *shape) inner() *inner { return (*inner)(s[1:terms]) }

// block is a cell's part of the factored system.
type block struct {
	inverse [bubbles]inner // of the bubbles' own equations
	fromEnd [2]inner       // the bubbles' response to the left and right values
	intoEnd [2]inner       // the bubbles' weights in the equations of the two ends
	ends    [2][2]float64  // the Schur complement
	pivot   float64        // the reciprocal pivot of the left end's equation
}

// basisFunction is what the matrices need of one shape of the basis.
type basisFunction struct {
	density legendre.Series
	values  legendre.Samples // of the density
	weighed moments
}

var basis = func() (functions [terms + 1]basisFunction) {
	for j := range functions {
		var unit shape
		unit[j] = 1
		f := &functions[j]
		f.density = unit.density()
		f.values = f.density.Sample()
		unit.addWeighed(&f.weighed, 1)
	}
	return functions
}()

// condense builds the cell's block. Its matrix is A − shift·M, so solve negates the residuals.
func (c *cell) condense(shift, diffusion float64) {
	var columns [terms + 1]shape
	inertia := shift * c.width()
	for j := range columns {
		f := &basis[j]
		var m moments
		carried(&m, &c.drift, &f.values)
		for k := range m {
			m[k] -= inertia * f.weighed[k]
		}
		c.residual(&columns[j], &m, &f.density, diffusion)
		c.damp(&columns[j], &f.density)
	}

	b := &c.block
	for j := range bubbles {
		column := &columns[j+1]
		for i := range bubbles {
			b.inverse[i][j] = column[i+1]
		}
		b.intoEnd[0][j], b.intoEnd[1][j] = column[left], column[right]
	}
	invert(&b.inverse)
	for j, column := range [2]*shape{&columns[left], &columns[right]} {
		for i := range bubbles {
			b.fromEnd[j][i] = b.inverse[i].dot(column.inner())
		}
		b.ends[0][j] = column[left] - b.intoEnd[0].dot(&b.fromEnd[j])
		b.ends[1][j] = column[right] - b.intoEnd[1].dot(&b.fromEnd[j])
	}
}

// invert is Gauss-Jordan elimination in place, with partial pivoting.
// A singular matrix gives infinities, which reject the step.
func invert(a *[bubbles]inner) {
	var swapped [bubbles]int
	for k := range a {
		best := k
		for i := k + 1; i < bubbles; i++ {
			if math.Abs(a[i][k]) > math.Abs(a[best][k]) {
				best = i
			}
		}
		row := a[best]
		a[best], swapped[k] = a[k], best
		pivot := 1 / row[k]
		row[k] = 1
		for j := range row {
			row[j] *= pivot
		}
		a[k] = row
		for i := range a {
			if i == k {
				continue
			}
			target := &a[i]
			factor := target[k]
			target[k] = 0
			target.subtract(factor, &row)
		}
	}
	for k, j := range slices.Backward(swapped[:]) {
		if j != k {
			for i := range a {
				a[i][k], a[i][j] = a[i][j], a[i][k]
			}
		}
	}
}

// factor prepares the lane for solve.
func (l *lane) factor(shift, diffusion float64) {
	var before *block
	for _, c := range l.cells {
		c.condense(shift, diffusion)
		b := &c.block
		b.pivot = 0 // which pins the lane's left end
		if before != nil {
			b.pivot = 1 / (b.ends[0][0] + before.ends[1][1] - before.ends[1][0]*before.pivot*before.ends[0][1])
		}
		before = b
	}
}

// solve replaces the residuals in one slot of the cells by the solution.
func (l *lane) solve(slot int) {
	var passed float64
	for _, c := range l.cells {
		b, s := &c.block, &c.work[slot]
		r := *s.inner()
		for i := range r {
			s[i+1] = -b.inverse[i].dot(&r)
		}
		s[left] = passed - s[left] - b.intoEnd[0].dot(s.inner())
		passed = -s[right] - b.intoEnd[1].dot(s.inner()) - b.ends[1][0]*b.pivot*s[left]
	}
	var value float64 // 0 at the lane's right end
	for _, c := range slices.Backward(l.cells) {
		b, s := &c.block, &c.work[slot]
		s[right] = value
		value = (s[left] - b.ends[0][1]*value) * b.pivot
		s[left] = value
		s.inner().subtract(s[left], &b.fromEnd[0])
		s.inner().subtract(s[right], &b.fromEnd[1])
	}
}
