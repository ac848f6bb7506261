// Package committee is the limit of online learning in a soft committee machine (Saad and Solla, 1995).
//
// The student is f = Σₖ h(uₖ), and the teacher y = Σₘ h(vₘ) + σw. The fields z = (u, v) are normal, with the
// Gram matrix C of all the vectors as their covariance. With gₖ = (y − f)h′(uₖ), and 0 for a teacher,
//
//	C′ = τ E[gz′ + zg′] + τ² E[gg′].
package committee

import (
	"math"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/ode"
)

const (
	// roundingFactor is how much more the error rounds than a plain sum does, as its terms come from nearly singular matrices.
	roundingFactor = 20
	// perfectFit is an error that rounding hides, beside its terms. With no noise, learning ends there.
	perfectFit = 1.5e-15
	// closeFit is an error, beside its terms, below which their rounding shows in the rates of a short student.
	closeFit = 1e-6
)

// Machine is a student network with its teacher.
type Machine struct {
	Students   int
	Start      Gram
	Activation Activation
	StepSize   func(t float64) float64 // τ
	Varies     bool                    // the step size depends on t
	Noise      float64                 // σ
}

// Gram is the symmetric matrix of the units' overlaps. The students come first.
type Gram matrix.Dense

// NewGram returns a matrix of zeros.
func NewGram(size int) Gram { return matrix.New(size, size) }

// Activation is a unit's function h, with the normal averages that the limit needs of it.
// One value serves one goroutine.
type Activation interface {
	// At returns h(u) and h′(u).
	At(u float64) (value, slope float64)
	// product is E[h(u)h(z)], given the covariances of u and z.
	product(uu, zz, uz float64) float64
	// slopes returns E[h″(u)h(z)] and E[h′(u)h′(z)].
	slopes(uu, zz, uz float64) (curvature, both float64)
	// gradientProducts sets out[k][l] to E[(Σ signs·h(z))² h′(uₖ)h′(uₗ)] for the students k ≤ l.
	// That is E[gg′] without the teacher's noise.
	gradientProducts(out, c Gram, signs []float64)
}

// signs has each unit's sign in y − f.
func (m *Machine) signs() []float64 {
	signs := make([]float64, len(m.Start))
	for i := range signs {
		signs[i] = math.Copysign(1, float64(i-m.Students))
	}
	return signs
}

// Error is E(y − f)²/2 without the noise, which rounding can take below 0. Terms is the size of what cancels in it.
func Error(h Activation, c Gram, students int) (value, terms float64) {
	for a := range c {
		for b := range a + 1 {
			term := h.product(c[a][a], c[b][b], c[a][b])
			if b == a {
				term /= 2
			} else if b < students && a >= students {
				term = -term
			}
			value += term
			terms += math.Abs(term)
		}
	}
	return value, roundingFactor * terms
}

// Averages lists the error, then each student's overlap with each teacher, and then with itself
// and each later student. Terms are as in ode.System.
func Averages(h Activation, c Gram, students int) (values, terms []float64) {
	value, size := Error(h, c, students)
	values, terms = []float64{max(0, value)}, []float64{size}
	for _, e := range entries(students, len(c)) {
		values = append(values, c[e.row][e.column])
		terms = append(terms, c.sizeAbove(leastSquare(value, size), e))
	}
	return values, terms
}

// entry is a place in the Gram matrix, in a student's row.
type entry struct{ row, column int }

// entries lists the overlaps that learning changes, in the order of Averages.
func entries(students, units int) (all []entry) {
	for k := range students {
		for m := students; m < units; m++ {
			all = append(all, entry{k, m})
		}
	}
	for _, pair := range matrix.Pairs(students) {
		all = append(all, entry{pair[0], pair[1]})
	}
	return all
}

// size is the most that an entry can be, by the Cauchy-Schwarz inequality.
func (c Gram) size(e entry) float64 { return c.sizeAbove(0, e) }

// sizeAbove is size, with no squared length taken as less than least.
func (c Gram) sizeAbove(least float64, e entry) float64 {
	return math.Sqrt(max(math.Abs(c[e.row][e.row]), least) * max(math.Abs(c[e.column][e.column]), least))
}

// leastSquare is the squared length below which a student cannot keep its digits, given the error and its terms.
// A spare student may shrink to 0 as the others come to fit, while its rate is a difference of their terms.
func leastSquare(value, terms float64) float64 { return max(0, closeFit*terms-value) }

// flow is a machine's equation. Its state has one component for each set of entries that symmetry keeps
// equal, so that rounding cannot part them. A last component relaxes towards the error. That is a small
// difference of large terms, and having it in the state makes the solver's steps keep its digits.
type flow struct {
	*Machine
	entries   []entry
	own       []entry // one for each component
	component []int   // of each entry
	signs     []float64

	// Scratch space.
	c                Gram
	gradientFields   Gram // E[gz′]
	gradientProducts Gram // E[gg′]
}

func (m *Machine) flow() *flow {
	n := len(m.Start)
	f := &flow{
		Machine: m, entries: entries(m.Students, n), signs: m.signs(),
		c: NewGram(n), gradientFields: NewGram(n), gradientProducts: NewGram(m.Students),
	}
	f.own, f.component = m.distinct(f.entries)
	for i, row := range m.Start {
		copy(f.c[i], row)
	}
	return f
}

// System returns the equation of the limit, whose averages are those of Averages.
func (m *Machine) System() *ode.System {
	f := m.flow()
	var start []float64
	for _, e := range f.own {
		start = append(start, m.Start[e.row][e.column])
	}
	first, _ := Error(m.Activation, m.Start, m.Students)
	return &ode.System{
		Start: append(start, first), Rate: f.rate, Varies: m.Varies, Sizes: f.sizes,
		Ended: func(y, sizes []float64) bool {
			return m.Noise == 0 && !m.Varies && y[len(f.own)] <= perfectFit*sizes[len(f.own)]
		},
		Crossing:        func(component int) bool { return component < len(f.own) },
		CrossingAverage: func(l int) bool { return l > 0 },
		Averages:        func(y []float64) (values, terms []float64) { return Averages(m.Activation, f.gram(y), m.Students) },
	}
}

// gram returns the matrix of a state, which lasts until the next call.
func (f *flow) gram(y []float64) Gram {
	for i, e := range f.entries {
		f.c[e.row][e.column], f.c[e.column][e.row] = y[f.component[i]], y[f.component[i]]
	}
	return f.c
}

func (f *flow) sizes(y, sizes []float64) {
	c := f.gram(y)
	value, terms := Error(f.Activation, c, f.Students)
	for i, e := range f.own {
		sizes[i] = c.sizeAbove(leastSquare(value, terms), e)
	}
	sizes[len(f.own)] = terms
}

// rate is C′ = τ E[gz′ + zg′] + τ² E[gg′]. Stein's lemma turns the first mean into averages over two fields:
//
//	E[gₖzⱼ] = Σₐ signₐ (Cₐⱼ E[h′(uₖ)h′(zₐ)] + Cₖⱼ E[h″(uₖ)h(zₐ)]).
func (f *flow) rate(t float64, y, rate []float64) {
	c, τ := f.gram(y), f.StepSize(t)
	f.Activation.gradientProducts(f.gradientProducts, c, f.signs)
	var steepest float64 // the largest E[h′h′], which sets the pace of learning
	for k, row := range f.gradientFields[:f.Students] {
		clear(row)
		var curvatures float64
		for a, sign := range f.signs {
			curvature, both := f.Activation.slopes(c[k][k], c[a][a], c[k][a])
			curvatures += sign * curvature
			steepest = max(steepest, both)
			for j, covariance := range c[a] {
				row[j] += sign * both * covariance
			}
			if k <= a && a < f.Students {
				f.gradientProducts[k][a] += f.Noise * f.Noise * both
			}
		}
		for j, covariance := range c[k] {
			row[j] += curvatures * covariance
		}
	}
	for i, e := range f.own {
		rate[i] = τ * f.gradientFields[e.row][e.column]
		if e.column < f.Students { // so both vectors move
			rate[i] += τ*f.gradientFields[e.column][e.row] + τ*τ*f.gradientProducts[e.row][e.column]
		}
	}
	last := len(f.own)
	now, _ := Error(f.Activation, c, f.Students)
	rate[last] = 2 * τ * steepest * (now - y[last])
}
