// Package legendre holds the polynomial tools of the solver: Legendre series on [-1, 1],
// Lobatto quadrature, and probability densities that are a series on each cell of a mesh.
package legendre

import "math"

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

// Bonnet's recursion: Pₖ = rise[k]·s·Pₖ₋₁ − fall[k]·Pₖ₋₂.
var rise, fall = func() (rise, fall [Points]float64) {
	for k := 1; k < Points; k++ {
		rise[k], fall[k] = float64(2*k-1)/float64(k), float64(k-1)/float64(k)
	}
	return rise, fall
}()

// Polynomials sets p[k] to Pₖ(s). The length of p is from 2 to Points.
func Polynomials(p []float64, s float64) {
	p[0], p[1] = 1, s
	for k := 2; k < len(p); k++ {
		p[k] = rise[k]*s*p[k-1] - fall[k]*p[k-2]
	}
}

// lobatto finds the zeros of (1 − s²)P′ by Newton's method from the Chebyshev points.
func lobatto() (nodes, weights Samples) {
	const last = Points - 1
	var p [Points]float64
	for q := range nodes {
		s := -math.Cos(math.Pi * float64(q) / last)
		for range 20 {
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
func (c *Series) Dot(d *Series) (sum float64) {
	for k := range c {
		sum += c[k] * d[k]
	}
	return sum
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

// The nodes are symmetric about 0, so even and odd terms each need only half of them.
// The sums are written out, since Go does not unroll loops and the solver lives in these.
type (
	halfSeries  [Terms / 2]float64
	halfSamples [Points / 2]float64
)

// alternate[q] holds the even and the odd polynomials at node q. weighted[k] holds Pₖ
// times the weights.
var alternate, weighted = func() (alternate [Points / 2][2]halfSeries, weighted [Terms + 1]halfSamples) {
	for q := range alternate {
		for k := range Terms {
			alternate[q][k%2][k/2] = atNodes[k][q]
		}
		for k := range weighted {
			weighted[k][q] = Weights[q] * atNodes[k][q]
		}
	}
	return alternate, weighted
}()

// Sample evaluates the series at the Nodes.
func (c *Series) Sample() (values Samples) {
	for q := range alternate {
		e, o := &alternate[q][0], &alternate[q][1]
		even := c[0] + c[2]*e[1] + c[4]*e[2] + c[6]*e[3] + c[8]*e[4]
		odd := c[1]*o[0] + c[3]*o[1] + c[5]*o[2] + c[7]*o[3] + c[9]*o[4]
		values[q], values[Points-1-q] = even+odd, even-odd
	}
	return values
}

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

// Moments sets m[k] to the mean of f·Pₖ over [-1, 1].
func (f *Samples) Moments(m *[Terms + 1]float64) {
	even := halfSamples{f[0] + f[11], f[1] + f[10], f[2] + f[9], f[3] + f[8], f[4] + f[7], f[5] + f[6]}
	odd := halfSamples{f[0] - f[11], f[1] - f[10], f[2] - f[9], f[3] - f[8], f[4] - f[7], f[5] - f[6]}
	for k := 0; k < Terms; k += 2 {
		m[k], m[k+1] = even.dot(&weighted[k]), odd.dot(&weighted[k+1])
	}
	m[Terms] = even.dot(&weighted[Terms])
}

func (a *halfSamples) dot(b *halfSamples) float64 {
	return a[0]*b[0] + a[1]*b[1] + a[2]*b[2] + (a[3]*b[3] + a[4]*b[4] + a[5]*b[5])
}

// Series projects the sampled function.
func (f *Samples) Series() (c Series) {
	var m [Terms + 1]float64
	f.Moments(&m)
	for k := range c {
		c[k] = float64(2*k+1) * m[k]
	}
	return c
}

// Roughness measures how far the sampled function is from a polynomial of lower degree.
// It is zero when that distance is no more than rounding.
func (f *Samples) Roughness() float64 {
	var last, before, size float64
	for q, value := range f {
		last += Weights[q] * value * atNodes[Points-1][q]
		before += Weights[q] * value * atNodes[Points-2][q]
		size += Weights[q] * math.Abs(value)
	}
	return max(0, Points*(math.Abs(last)+math.Abs(before))-1e-13*size)
}
