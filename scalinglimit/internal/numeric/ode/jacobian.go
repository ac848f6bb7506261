package ode

import (
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

const (
	// bump is the relative step of a finite difference: the square root of the rounding error.
	bump = 0x1p-26
	// faintGrowth is the least rate of growth, over the fastest rate, that finite differences can tell from 0.
	faintGrowth = 1e-6
)

// jacobian is ∂f/∂y, with each component in units of its own scale. It has the form B + Σ uₖvₖ′, where B is
// block diagonal. A system with no Blocks is one block, with no further terms.
type jacobian struct {
	scales []float64
	shared int              // the components before the first block
	blocks []matrix.Strided // of B
	u, v   [][]float64

	// The factors of shift·I − J, by Woodbury's identity. With D = shift·I − B, they are those of
	// each block of D, the columns D⁻¹uₖ, and those of the capacitance matrix I − V′D⁻¹U.
	shift       float64
	diagonal    []matrix.LU
	solvedU     [][]float64
	capacitance matrix.LU
}

func newJacobian(s *System) *jacobian {
	n := len(s.Start)
	size, rank := n, 0
	j := &jacobian{scales: make([]float64, n)}
	if b := s.Blocks; b != nil {
		j.shared, size, rank = b.Shared, b.Size, b.Shared+b.Sums
	}
	for range (n - j.shared) / size {
		j.blocks = append(j.blocks, matrix.NewStrided(size, size))
		j.diagonal = append(j.diagonal, matrix.NewLU(size))
	}
	j.u, j.v, j.solvedU = matrix.New(rank, n), matrix.New(rank, n), matrix.New(rank, n)
	j.capacitance = matrix.NewLU(rank)
	return j
}

// part returns one block's entries of a vector.
func (j *jacobian) part(vector []float64, block int) []float64 {
	size := j.blocks[0].Rows
	return vector[j.shared+block*size:][:size]
}

// bumped returns component i moved by a finite difference, and that move in its own units.
func (j *jacobian) bumped(y []float64, i int) (value, move float64) {
	value = y[i] + math.Copysign(bump*j.scales[i], y[i])
	return value, (value - y[i]) / j.scales[i]
}

// slope is a finite difference. It is 0 where the bump left the states that can be.
func slope(after, before, move float64) float64 {
	if s := (after - before) / move; fault.Finite(s) {
		return s
	}
	return 0
}

// takeDense differentiates a rate that has no structure. Its value at y is now.
func (j *jacobian) takeDense(y, now []float64, rate func(y, out []float64)) {
	moved, column := make([]float64, len(y)), make([]float64, len(y))
	for c := range y {
		j.takeColumn(column, c, y, now, moved, rate)
		for r, entry := range column {
			j.blocks[0].Data[r*len(y)+c] = entry
		}
	}
}

// takeColumn differentiates by one component. Moved is scratch.
func (j *jacobian) takeColumn(column []float64, c int, y, now, moved []float64, rate func(y, out []float64)) {
	var move float64
	copy(moved, y)
	moved[c], move = j.bumped(y, c)
	rate(moved, column)
	for r := range column {
		column[r] = slope(column[r], now[r], move*j.scales[r])
	}
}

// takeBlocks differentiates a system of blocks at time t. With the sums held still the blocks are
// independent, so one evaluation gives a column of them all.
func (j *jacobian) takeBlocks(b *Blocks, t float64, y, now []float64, rate func(y, out []float64)) {
	moved, out := make([]float64, len(y)), make([]float64, len(y))
	for c := range j.shared {
		j.takeColumn(j.u[c], c, y, now, moved, rate)
		j.v[c][c] = 1
	}

	sums := b.Add(y)
	u, v := j.u[j.shared:], j.v[j.shared:]
	before, after, moves := make([]float64, b.Sums), make([]float64, b.Sums), make([]float64, len(j.blocks))
	for c := range b.Size {
		copy(moved, y)
		for block := range j.blocks {
			i := j.shared + block*b.Size + c
			moved[i], moves[block] = j.bumped(y, i)
		}
		b.Rate(t, moved, sums, out)
		for block, entries := range j.blocks {
			first := j.shared + block*b.Size
			for r := range b.Size {
				entries.Data[r*b.Size+c] = slope(out[first+r], now[first+r], moves[block]*j.scales[first+r])
			}
			b.Terms(y, sums, block, before)
			b.Terms(moved, sums, block, after)
			for k := range v {
				v[k][first+c] = slope(after[k], before[k], moves[block])
			}
		}
	}

	for k, sum := range sums {
		scale := max(floats.Norm(v[k], 1), math.Abs(sum), tiniestScale)
		floats.Scale(1/scale, v[k])
		sums[k] += bump * scale
		b.Rate(t, y, sums, out)
		for r := range out {
			u[k][r] = slope(out[r], now[r], (sums[k]-sum)/scale*j.scales[r])
		}
		sums[k] = sum
	}
}

// factor prepares to solve with shift·I − J. A singular matrix gives infinities, which reject the step.
func (j *jacobian) factor(shift float64) {
	j.shift = shift
	for block, entries := range j.blocks {
		d := j.diagonal[block]
		floats.ScaleTo(d.Data, -1, entries.Data)
		d.Factor(shift)
	}
	for l, column := range j.solvedU {
		copy(column, j.u[l])
		j.solveDiagonal(column)
		for k, row := range j.v {
			j.capacitance.Data[k*len(j.v)+l] = -floats.Dot(row, column)
		}
	}
	j.capacitance.Factor(1)
}

// solve overwrites x with (shift·I − J)⁻¹x, in the system's own units.
func (j *jacobian) solve(x []float64) {
	floats.Div(x, j.scales)
	j.solveDiagonal(x)
	weights := make([]float64, len(j.v))
	for k, row := range j.v {
		weights[k] = floats.Dot(row, x)
	}
	j.capacitance.Solve(weights)
	for k, column := range j.solvedU {
		floats.AddScaled(x, weights[k], column)
	}
	floats.Mul(x, j.scales)
}

func (j *jacobian) solveDiagonal(x []float64) {
	floats.Scale(1/j.shift, x[:j.shared])
	for block, d := range j.diagonal {
		d.Solve(j.part(x, block))
	}
}

// rowRates returns the sum of the sizes in each row: how fast that component can answer any change.
func (j *jacobian) rowRates() []float64 {
	rates := make([]float64, len(j.scales))
	for block, entries := range j.blocks {
		for r := range entries.Rows {
			j.part(rates, block)[r] = floats.Norm(entries.Row(r), 1)
		}
	}
	for k, column := range j.u {
		size := floats.Norm(j.v[k], 1)
		for r, entry := range column {
			rates[r] += math.Abs(entry) * size
		}
	}
	return rates
}

// rates returns the largest size of an eigenvalue, and the largest real part if it is clearly positive.
// It spoils the factors.
func (j *jacobian) rates() (fastest, growth float64) {
	if len(j.u) > 0 {
		return j.ratesOfBlocks()
	}
	whole := j.blocks[0]
	for _, λ := range matrix.Spectrum(mat.NewDense(whole.Rows, whole.Cols, whole.Data)) {
		fastest, growth = max(fastest, cmplx.Abs(λ)), max(growth, real(λ))
	}
	if growth < faintGrowth*fastest {
		growth = 0
	}
	return fastest, growth
}

// ratesOfBlocks estimates what rates returns, without the cubic cost of eigenvalues. The determinant of
// s·I − J is positive for large s, and changes its sign at a real eigenvalue.
func (j *jacobian) ratesOfBlocks() (fastest, growth float64) {
	for _, entries := range j.blocks {
		for r := range entries.Rows {
			fastest = max(fastest, math.Abs(entries.Data[r*entries.Cols+r]))
		}
	}
	for k, column := range j.u {
		fastest = max(fastest, math.Abs(floats.Dot(column, j.v[k])))
	}
	const ratio = 3 // of one trial of s to the next; a bound within this factor is enough to limit a step
	for s := ratio * fastest; s > faintGrowth*fastest; s /= ratio {
		j.factor(s)
		negative := j.capacitance.Negative()
		for _, d := range j.diagonal {
			negative = negative != d.Negative()
		}
		if negative {
			return fastest, ratio * s
		}
	}
	return fastest, 0
}
