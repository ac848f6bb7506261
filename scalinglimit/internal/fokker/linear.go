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

func (a *inner) dot(b *inner) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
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

// The basis functions' samples, and the columns of the mass matrix.
var unitValues, massColumns = func() (values [terms]legendre.Samples, columns [terms + 1]shape) {
	for k := range values {
		var unit legendre.Series
		unit[k] = 1
		values[k] = unit.Sample()
	}
	for j := range columns {
		var unit shape
		unit[j] = 1
		columns[j] = unit.weighed()
	}
	return values, columns
}()

// condense builds the cell's block.
func (c *cell) condense(shift, diffusion float64) {
	var columns [terms + 1]shape
	for k := range terms {
		var unit legendre.Series
		unit[k] = 1
		r := c.residual(&unit, &unitValues[k], &c.drift, diffusion)
		c.damp(&r, &unit)
		if k == 0 { // the mass is the right value less the left
			columns[left] = r
			columns[right].add(-1, &r)
		} else {
			columns[k].add(-1, &r)
		}
	}
	for j := range columns {
		columns[j].add(shift*c.width(), &massColumns[j])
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
			for j := range row {
				target[j] -= factor * row[j]
			}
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
	var carried float64
	for _, c := range l.cells {
		b, s := &c.block, &c.work[slot]
		r := *s.inner()
		for i := range r {
			s[i+1] = b.inverse[i].dot(&r)
		}
		s[left] += carried - b.intoEnd[0].dot(s.inner())
		carried = s[right] - b.intoEnd[1].dot(s.inner()) - b.ends[1][0]*b.pivot*s[left]
	}
	var value float64 // 0 at the lane's right end
	for _, c := range slices.Backward(l.cells) {
		b, s := &c.block, &c.work[slot]
		s[right] = value
		value = (s[left] - b.ends[0][1]*value) * b.pivot
		s[left] = value
		for j := range bubbles {
			s[j+1] -= b.fromEnd[0][j]*s[left] + b.fromEnd[1][j]*s[right]
		}
	}
}
