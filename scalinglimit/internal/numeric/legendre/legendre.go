// Package legendre holds the polynomial tools of the solver: Legendre series on [-1, 1],
// Lobatto quadrature, and probability densities that are a series on each cell of a mesh.
package legendre

import (
	"math"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

const (
	// Terms is the length of a Series: one more than its degree.
	Terms = 10
	// Points is the size of the quadrature rule. It is exact to degree 2·Terms + 1.
	Points = Terms + 2
)

// Series holds the coefficients of P₀, P₁, … in a polynomial of s in [-1, 1].
type Series [Terms]float64

// Samples holds a function's values at the Nodes.
type Samples [Points]float64

var zero Samples

// Nodes are those of the Lobatto rule on [-1, 1]. With a node at each end, it sees a jump
// wherever in a cell that lies.
var Nodes = nodes

// Weights are the rule's weights for the mean of a function.
var Weights = weights

var nodes, weights = lobatto()

// atNodes[k] samples Pₖ.
var atNodes = func() (table [Points]Samples) {
	for q, s := range Nodes {
		var p [Points]float64
		Polynomials(p[:], s)
		for k := range table {
			table[k][q] = p[k]
		}
	}
	return table
}()

// Bonnet's recursion: Pₖ = lastFactor[k]·s·Pₖ₋₁ − earlierFactor[k]·Pₖ₋₂.
var lastFactor, earlierFactor = func() (lastFactor, earlierFactor [Points]float64) {
	for k := 1; k < Points; k++ {
		lastFactor[k], earlierFactor[k] = float64(2*k-1)/float64(k), float64(k-1)/float64(k)
	}
	return lastFactor, earlierFactor
}()

// Polynomials sets p[k] to Pₖ(s). The length of p is from 2 to Points.
func Polynomials(p []float64, s float64) {
	p[0], p[1] = 1, s
	for k := 2; k < len(p); k++ {
		p[k] = lastFactor[k]*s*p[k-1] - earlierFactor[k]*p[k-2]
	}
}

// lobatto finds the zeros of (1 − s²)P′ by Newton's method from the Chebyshev points.
func lobatto() (nodes, weights Samples) {
	const last = Points - 1
	var p [Points]float64
	for q := range nodes {
		s := -math.Cos(math.Pi * float64(q) / last)
		for range 20 { // several times what quadratic convergence needs
			Polynomials(p[:], s)
			s -= (s*p[last] - p[last-1]) / (Points * p[last])
		}
		nodes[q], weights[q] = s, 1/(last*Points*p[last]*p[last])
	}
	return nodes, weights
}

// Place maps the Nodes to [lo, hi]. The end nodes move inside by a rounding error,
// so that a function with a jump at an end is sampled on this side of it.
func Place(lo, hi float64) (x Samples) {
	for q, s := range Nodes {
		x[q] = lo + (hi-lo)*(1+s)/2
	}
	nudge := 1e-15 * (hi - lo)
	x[0] = max(lo+nudge, math.Nextafter(lo, hi))
	x[Points-1] = min(hi-nudge, math.Nextafter(hi, lo))
	return x
}

// At evaluates the series at s.
func (c *Series) At(s float64) float64 {
	var p Series
	Polynomials(p[:], s)
	return c.Dot(&p)
}

// Dot is the sum of the products of the coefficients.
func (c *Series) Dot(d *Series) float64 { return c[0]*d[0] + c.DotAbove(d[1:]) }

// DotAbove is the same without the first term, for the other coefficients of d.
func (c *Series) DotAbove(d []float64) float64 {
	d = d[:Terms-1]
	return (c[1]*d[0] + c[2]*d[1] + c[3]*d[2]) + (c[4]*d[3] + c[5]*d[4] + c[6]*d[5]) + (c[7]*d[6] + c[8]*d[7] + c[9]*d[8])
}

// MeanTo is half the integral of the series from -1 to s. At s = 1 it is c[0].
func (c *Series) MeanTo(s float64) float64 {
	var p [Terms + 1]float64
	Polynomials(p[:], s)
	sum := c[0] * (1 + s)
	for k := 1; k < Terms; k++ {
		sum += c[k] * (p[k+1] - p[k-1]) / float64(2*k+1)
	}
	return sum / 2
}

// Sample sets values to those of the series at the Nodes.
func (c *Series) Sample(values *Samples) { vector.Combine(values, &zero, atNodes[:], c[:]) }

// Tail is the size of the last two terms, which stands for those left out.
func (c *Series) Tail() float64 {
	return math.Abs(c[Terms-1]) + math.Abs(c[Terms-2])/4
}

// AddPoint adds the projection of a point mass at s, scaled so that c[0] counts mass.
func (c *Series) AddPoint(s, mass float64) {
	var p Series
	Polynomials(p[:], s)
	for k := range c {
		c[k] += mass * float64(2*k+1) * p[k]
	}
}

// Moments holds the means of a function times P₀, P₁, … over [-1, 1].
type Moments [Points]float64

// ofNodes[q] holds the moments of the function that is 1 at node q and 0 at the others.
var ofNodes = func() (table [Points]Moments) {
	for q := range table {
		for k := range table[q] {
			table[q][k] = Weights[q] * atNodes[k][q]
		}
	}
	return table
}()

// Moments integrates the sampled function by the rule.
func (f *Samples) Moments() (m Moments) {
	vector.Combine(&m, &m, ofNodes[:], f[:])
	return m
}

// Series projects the sampled function.
func (f *Samples) Series() (c Series) {
	m := f.Moments()
	for k := range c {
		c[k] = float64(2*k+1) * m[k]
	}
	return c
}

// MeanAbs is the mean of the sampled function's absolute value.
func (f *Samples) MeanAbs() (mean float64) {
	for q, value := range f {
		mean += Weights[q] * math.Abs(value)
	}
	return mean
}

// Roughness measures how far the sampled function is from a polynomial of lower degree, by its two
// highest moments. It is zero when they are no more than rounding.
func (f *Samples) Roughness() float64 {
	m := f.Moments()
	last, before := m[Points-1], m[Points-2]
	return max(0, Points*(math.Abs(last)+math.Abs(before))-1e-13*f.MeanAbs())
}
