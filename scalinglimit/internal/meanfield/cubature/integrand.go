// Package cubature averages a function that it knows nothing about, over a few normal and discrete
// variables. [Nested] integrates one variable inside another, and finds the function's jumps and kinks.
// [Sampled] takes quasi-random points, for variables that are too many for that.
package cubature

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
)

// Integrand is a function with several values, and the law of its arguments.
type Integrand struct {
	// Chances has the probabilities of each discrete variable's outcomes.
	Chances [][]float64
	// Factor is lower triangular. The normal variables are U = Factor·Z, for independent standard Z.
	// Its numbers may change between two averages.
	Factor [][]float64
	Size   int // the number of values
	// At writes the values. Their jumps and kinks should come from U, not Z.
	At func(p *Point, values []float64)
}

// Point is one value of every variable.
type Point struct {
	Outcomes []int
	Z, U     []float64
	// Impossible says that U does not follow the law. The function may have no value there, and may then give NaN.
	Impossible bool
}

// A Method averages one integrand, again and again as that changes.
type Method interface {
	// Mean returns the mean of each value, which lasts until the next call. If the integrand has
	// all but stayed as it was, fresh is false, and the points stay too: differences are then smooth.
	Mean(fresh bool) ([]float64, error)
	// Verify scans one random line densely, for a few thousand points. It returns ErrMissed if that
	// has something so narrow that the last mean may lack it.
	Verify() error
}

// Why a method gives up.
var (
	ErrCostly = errors.New("its averages need too many points")
	ErrMissed = errors.New("it acts on a set of samples so thin that the averages miss it")
	ErrTails  = errors.New("its averages rest on samples over 9 standard deviations out, and may be infinite")
)

// NewPoint returns a point at 0.
func (f *Integrand) NewPoint() *Point {
	return &Point{Outcomes: make([]int, len(f.Chances)), Z: make([]float64, len(f.Factor)), U: make([]float64, len(f.Factor))}
}

// Draw moves the point to a random place.
func (f *Integrand) Draw(p *Point, source *rand.Rand) {
	for i, chances := range f.Chances {
		p.Outcomes[i] = outcomeAt(chances, source.Float64())
	}
	random.FillNormal(p.Z, source)
	f.correlate(p, 0)
}

// drawGiven moves Z to a random place at which one variable, whose deviation is not 0, has a value.
func (f *Integrand) drawGiven(p *Point, variable int, value float64, source *rand.Rand) {
	row := f.Factor[variable]
	random.FillNormal(p.Z, source)
	floats.AddScaled(p.Z, (value-matrix.ShortDot(row, p.Z))/matrix.ShortDot(row, row), row)
	f.correlate(p, 0)
}

// Decorrelate sets U from Z as if its variables were independent, which makes the point Impossible.
func (f *Integrand) Decorrelate(p *Point) {
	for i, row := range f.Factor {
		p.U[i] = p.Z[i] * math.Sqrt(matrix.ShortDot(row, row))
	}
	p.Impossible = true
}

// correlate brings U up to date with Z, from an axis on.
func (f *Integrand) correlate(p *Point, from int) {
	for i := from; i < len(p.U); i++ {
		p.U[i] = matrix.ShortDot(f.Factor[i][:i+1], p.Z)
	}
}

// cases is the number of combinations of outcomes.
func (f *Integrand) cases() float64 {
	count := 1.0
	for _, chances := range f.Chances {
		count *= float64(len(chances))
	}
	return count
}

// choose gives the point a combination of outcomes, by its number, and returns its probability.
func (f *Integrand) choose(p *Point, index int) float64 {
	chance := 1.0
	for i, chances := range f.Chances {
		p.Outcomes[i] = index % len(chances)
		chance *= chances[p.Outcomes[i]]
		index /= len(chances)
	}
	return chance
}

// chooseEvenly gives the point any combination of outcomes, and returns its number, as in choose, and its probability.
func (f *Integrand) chooseEvenly(p *Point, source *rand.Rand) (index int, chance float64) {
	chance = 1
	for i, chances := range slices.Backward(f.Chances) {
		p.Outcomes[i] = source.IntN(len(chances))
		index, chance = index*len(chances)+p.Outcomes[i], chance*chances[p.Outcomes[i]]
	}
	return index, chance
}

// outcomeAt returns the outcome at which the running probability passes a level.
func outcomeAt(chances []float64, level float64) int {
	for i, chance := range chances {
		level -= chance
		if level < 0 {
			return i
		}
	}
	return len(chances) - 1
}
