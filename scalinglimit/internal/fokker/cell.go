package fokker

import (
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/legendre"
)

const (
	terms = legendre.Terms
	left  = 0     // a shape's value at the left end of its cell
	right = terms // and at the right end
)

// shape is a change of the distribution function F on a cell: its values at the two ends,
// and between them the weights of the bubbles ½∫Pₖ, which vanish at both ends. A bubble's
// weight is also the weight of Pₖ in the density. Residuals use the same basis.
type shape [terms + 1]float64

func (s *shape) add(factor float64, other *shape) {
	s[left] += factor * other[left]
	s[right] += factor * other[right]
	s.inner().subtract(-factor, other.inner())
}

// density is the change of density that the shape stands for.
func (s *shape) density() legendre.Series {
	c := legendre.Series(s[:terms])
	c[0] = s[right] - s[left]
	return c
}

// size bounds the shape's largest value.
func (s *shape) size() float64 {
	size := max(math.Abs(s[left]), math.Abs(s[right]))
	for k := 1; k < terms; k++ {
		size += math.Abs(s[k]) * bubble[k]
	}
	return size
}

// bubble[k] is 1/(2(2k+1)): the bubble ½∫Pₖ is bubble[k]·(Pₖ₊₁ − Pₖ₋₁).
var bubble = func() (b [terms + 1]float64) {
	for k := range b {
		b[k] = 1 / float64(2*(2*k+1))
	}
	return b
}()

// moments are the means of some function times P₀, P₁, … on a cell.
type moments = [terms + 1]float64

// addWeighed adds to m the moments of factor times the shape, which applies the mass matrix.
func (s *shape) addWeighed(m *moments, factor float64) {
	m[0] += factor * ((s[left]+s[right])/2 - bubble[1]*s[1])
	m[1] += factor * ((s[right]-s[left])/2 - bubble[2]*s[2]) / 3
	for k := 2; k <= terms; k++ {
		term := bubble[k-1] * s[k-1]
		if k+1 < terms {
			term -= bubble[k+1] * s[k+1]
		}
		m[k] += factor * 2 * bubble[k] * term
	}
}

// Slots of cell.work. The stages come first.
const (
	trendSlot    = stages        // the residual's derivative in time
	responseSlot = trendSlot + 1 // the step's response to each order parameter
)

// cell is one element of a lane's mesh.
type cell struct {
	lo, hi     float64
	mass, next legendre.Series // the density times the width: now, and after the trial step

	x, force legendre.Samples
	averages []average

	drift     legendre.Samples // at the start of the step
	roughness float64          // of the drift
	upwind    float64          // see damp
	block     block
	work      []shape
}

// average is what a cell knows of one of the equation's Averages.
type average struct {
	moments         legendre.Series // its dot product with mass is the cell's share
	span, roughness float64
}

func newCell(eq *Equation, signal, lo, hi float64) *cell {
	c := &cell{
		lo: lo, hi: hi, x: legendre.Place(lo, hi),
		averages: make([]average, len(eq.Averages)),
		work:     make([]shape, responseSlot+eq.Feedback),
	}
	if eq.Force != nil {
		for q, x := range c.x {
			c.force[q] = eq.Force(x)
		}
	}
	for l, f := range eq.Averages {
		var values legendre.Samples
		for q, x := range c.x {
			values[q] = f(x, signal)
		}
		var m moments
		values.Moments(&m)
		c.averages[l] = average{
			moments:   legendre.Series(m[:terms]),
			span:      slices.Max(values[:]) - slices.Min(values[:]),
			roughness: values.Roughness(),
		}
	}
	return c
}

func (c *cell) width() float64 { return c.hi - c.lo }

// sampleDrift sets g to the drift at the cell's nodes.
func (c *cell) sampleDrift(g *legendre.Samples, f *Field, signal float64) {
	c.sampleCurved(g, f, signal)
	c.addLinear(g, f, signal)
}

// fixDrift stores the drift at the start of a step, and what follows from it.
func (c *cell) fixDrift(f *Field, signal float64) {
	c.sampleCurved(&c.drift, f, signal)
	c.roughness = c.drift.Roughness()
	c.addLinear(&c.drift, f, signal)
	var speed float64
	for q, g := range c.drift {
		speed += legendre.Weights[q] * math.Abs(g)
	}
	c.upwind = 2 * bubble[terms-1] * bubble[terms-1] * speed
}

// damp adds to a residual the upwinding of the density u. It acts on the last term alone,
// so it costs no accuracy, and is just strong enough that the errors of a cell where
// drift outweighs diffusion do not ripple upstream.
func (c *cell) damp(r *shape, u *legendre.Series) {
	r[terms-1] -= c.upwind * u[terms-1]
}

func (c *cell) sampleCurved(g *legendre.Samples, f *Field, signal float64) {
	*g = c.force
	if f.Extra != nil {
		for q, x := range c.x {
			g[q] += f.Extra(x, signal)
		}
	}
}

func (c *cell) addLinear(g *legendre.Samples, f *Field, signal float64) {
	pull, stiffness := f.Pull*signal, f.Stiffness
	for q := range g {
		g[q] += pull - stiffness*c.x[q]
	}
}

// carried sets m to the moments of −Gμ, from samples of the drift and the density.
func carried(m *moments, drift, density *legendre.Samples) {
	var flux legendre.Samples
	for q := range flux {
		flux[q] = -drift[q] * density[q]
	}
	flux.Moments(m)
}

// residual sets r to the weak form of ∂F/∂t = f + (Λ/2) ∂μ/∂x, for the density u and the
// moments m of the rest f, which is −Gμ and whatever a step adds.
func (c *cell) residual(r *shape, m *moments, u *legendre.Series, diffusion float64) {
	conductance := diffusion / c.width()
	r[left] = (m[0] - m[1] + conductance*u[0]) / 2
	r[right] = (m[0] + m[1] - conductance*u[0]) / 2
	for k := 1; k < terms; k++ {
		r[k] = bubble[k] * (m[k+1] - m[k-1] - conductance*u[k])
	}
}

// differentiate sets r to the derivative of the residual along a change from the field
// at the start of the step to the bumped one, over the distance delta.
func (c *cell) differentiate(r *shape, base, bumped *Field, signal, delta float64) {
	var slope legendre.Samples
	c.sampleDrift(&slope, bumped, signal)
	for q := range slope {
		slope[q] = (slope[q] - c.drift[q]) / delta
	}
	var m moments
	values := c.mass.Sample()
	carried(&m, &slope, &values)
	c.residual(r, &m, &c.mass, (bumped.Diffusion-base.Diffusion)/delta)
}
