package spread

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// Cubature is a rule for the mean over independent standard normals.
type Cubature struct {
	Points  [][]float64 // by normal
	Weights []float64

	source *rand.Rand
}

// Normals returns a scrambled Halton rule, which differs with the seed. High moments lie in the tails,
// so it samples a wider normal law, with importance weights. Its means and covariances are exact.
func Normals(dimension, count, seed int) *Cubature {
	c := &Cubature{
		Points:  matrix.New(dimension, count),
		Weights: make([]float64, count),
		source:  rand.New(rand.NewPCG(uint64(seed), 0)),
	}
	// The excess variance falls with the dimension, or else a few points would have all the weight.
	width := math.Sqrt(1 + 5/float64(dimension))
	logWeights := make([]float64, count)
	base := 1
	for _, row := range c.Points {
		base = nextPrime(base)
		c.fillHalton(row, base)
		for p, u := range row {
			z := distuv.UnitNormal.Quantile(u)
			row[p] = width * z
			logWeights[p] += (1 - width*width) * z * z / 2
		}
	}
	for p, logWeight := range logWeights {
		c.Weights[p] = math.Exp(logWeight)
	}
	floats.Scale(1/floats.Sum(c.Weights), c.Weights)
	c.whiten()
	return c
}

// fillHalton fills a row of zeros with van der Corput's sequence in a base, each of whose digits is
// permuted at random. Points lie in the middle of their cells, so none is 0 or 1.
func (c *Cubature) fillHalton(row []float64, base int) {
	place := 1.0 // the value of the digit
	for period := 1; period < len(row); period *= base {
		digits := c.source.Perm(base)
		place /= float64(base)
		for p := range row {
			row[p] += place * float64(digits[p/period%base])
		}
	}
	floats.AddConst(place/2, row)
}

// whiten gives the points mean 0 and the identity as covariance: it makes them orthonormal, after the constant 1.
func (c *Cubature) whiten() {
	one, weighted := slices.Repeat([]float64{1}, len(c.Weights)), make([]float64, len(c.Weights))
	mean := func(a, b []float64) float64 { return vector.Dot(floats.MulTo(weighted, a, c.Weights), b) }
	vector.Orthonormalize(c.Points, [][]float64{one}, mean)
}

// Turn shuffles and mirrors the normals, so that the errors of successive uses cancel.
func (c *Cubature) Turn() {
	c.source.Shuffle(len(c.Points), func(i, j int) { c.Points[i], c.Points[j] = c.Points[j], c.Points[i] })
	for _, row := range c.Points {
		if c.source.IntN(2) == 0 {
			floats.Scale(-1, row)
		}
	}
}

func nextPrime(after int) int {
	candidate := after + 1
	for factor := 2; factor*factor <= candidate; factor++ {
		if candidate%factor == 0 {
			candidate, factor = candidate+1, 1
		}
	}
	return candidate
}
