package particles

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// Cloud is weighted particles. Particles 2j and 2j + 1 are a pair, and get opposite noise.
type Cloud struct {
	State  [][]float64 // by component and particle
	groups []group
}

// group is a stratum: a range of particles that each have the same weight.
type group struct {
	from, to int
	weight   float64
}

// Stratified returns a cloud of about that size, with no State, whose strata have those shares of the
// whole. Half of the particles are dealt out by share, and half by each stratum's part of the energy.
func Stratified(masses, energies []float64, size int) *Cloud {
	if floats.Sum(energies) == 0 {
		energies = masses
	}
	const leastPairs = 2
	c := new(Cloud)
	from, whole := 0, floats.Sum(energies)
	for g, mass := range masses {
		pairs := max(leastPairs, int(math.Round(float64(size)/4*(mass+energies[g]/whole))))
		c.groups = append(c.groups, group{from, from + 2*pairs, mass / float64(2*pairs)})
		from += 2 * pairs
	}
	return c
}

// drawInPart draws from the j-th of count equal parts of (0, 1).
func drawInPart(j, count int, source *rand.Rand) float64 {
	const inset = 1e-9 // a quantile may be infinite at 0 and 1
	return (float64(j) + max(inset, min(source.Float64(), 1-inset))) / float64(count)
}

// Draw returns a value for each particle. It gives each pair a number u, and those of a
// stratum cover (0, 1) evenly in a random order. So successive calls make a Latin hypercube.
func (c *Cloud) Draw(source *rand.Rand, pair func(stratum int, u float64) (first, second float64)) (values []float64) {
	for stratum, g := range c.groups {
		pairs := (g.to - g.from) / 2
		for _, j := range source.Perm(pairs) {
			first, second := pair(stratum, drawInPart(j, pairs, source))
			values = append(values, first, second)
		}
	}
	return values
}

// Size is the number of particles.
func (c *Cloud) Size() int { return c.groups[len(c.groups)-1].to }

// Weights has the share of the whole that each particle stands for.
func (c *Cloud) Weights() []float64 {
	_, weights := c.thinned(1)
	return weights
}

// Mean is the mean over the particles of a·b.
func (c *Cloud) Mean(a, b []float64) (mean float64) {
	for _, g := range c.groups {
		mean += g.weight * vector.Dot(a[g.from:g.to], b[g.from:g.to])
	}
	return mean
}

// joined returns a new cloud, which is the even mixture of some.
func joined(parts ...*Cloud) *Cloud {
	c, size := &Cloud{State: make([][]float64, len(parts[0].State))}, 0
	for _, part := range parts {
		for j, values := range part.State {
			c.State[j] = append(c.State[j], values...)
		}
		for _, g := range part.groups {
			c.groups = append(c.groups, group{size + g.from, size + g.to, g.weight / float64(len(parts))})
		}
		size += part.Size()
	}
	return c
}

// thinned picks about one particle in every stride, with the weights that they then have.
func (c *Cloud) thinned(stride int) (indices []int, weights []float64) {
	for _, g := range c.groups {
		pairs := (g.to - g.from) / 2
		kept := (pairs + stride - 1) / stride
		weight := g.weight * float64(pairs) / float64(kept)
		for j := range kept {
			pair := (2*j + 1) * pairs / (2 * kept) // the middle of the j-th of kept equal parts
			indices = append(indices, g.from+2*pair, g.from+2*pair+1)
			weights = append(weights, weight, weight)
		}
	}
	return indices, weights
}
