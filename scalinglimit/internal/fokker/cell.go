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
	for i := range s {
		s[i] += factor * other[i]
	}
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

// tested turns the means of f·Pₖ into the means of f times each basis function.
func tested(m *[terms + 1]float64) (s shape) {
	s[left], s[right] = (m[0]-m[1])/2, (m[0]+m[1])/2
	for k := 1; k < terms; k++ {
		s[k] = bubble[k] * (m[k+1] - m[k-1])
	}
	return s
}

// weighed applies the mass matrix of a cell of width 1.
func (s *shape) weighed() shape {
	var m [terms + 1]float64
	m[0], m[1] = (s[left]+s[right])/2, (s[right]-s[left])/2
	for k := 1; k < terms; k++ {
		m[k+1] += bubble[k] * s[k]
		m[k-1] -= bubble[k] * s[k]
	}
	for k := range m {
		m[k] *= 2 * bubble[k]
	}
	return tested(&m)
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
		moments := values.Moments()
		c.averages[l] = average{
			moments:   legendre.Series(moments[:terms]),
			span:      slices.Max(values[:]) - slices.Min(values[:]),
			roughness: values.Roughness(),
		}
	}
	return c
}

func (c *cell) width() float64 { return c.hi - c.lo }

// sampleDrift returns the drift at the cell's nodes.
func (c *cell) sampleDrift(f *Field, signal float64) legendre.Samples {
	return c.withLinearDrift(c.curvedDrift(f, signal), f, signal)
}

// fixDrift stores the drift and its roughness.
func (c *cell) fixDrift(f *Field, signal float64) {
	curved := c.curvedDrift(f, signal)
	c.roughness, c.drift = curved.Roughness(), c.withLinearDrift(curved, f, signal)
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

func (c *cell) curvedDrift(f *Field, signal float64) legendre.Samples {
	g := c.force
	if f.Extra != nil {
		for q, x := range c.x {
			g[q] += f.Extra(x, signal)
		}
	}
	return g
}

func (c *cell) withLinearDrift(g legendre.Samples, f *Field, signal float64) legendre.Samples {
	for q := range g {
		g[q] += f.Pull*signal - f.Stiffness*c.x[q]
	}
	return g
}

// residual is the weak form of ∂F/∂t = −Gμ + (Λ/2) ∂μ/∂x for the density u, which takes
// the given values at the nodes.
func (c *cell) residual(u *legendre.Series, values, drift *legendre.Samples, diffusion float64) shape {
	var flux legendre.Samples
	for q := range flux {
		flux[q] = -drift[q] * values[q]
	}
	moments := flux.Moments()
	r := tested(&moments)
	conductance := diffusion / (2 * c.width())
	r[left] += conductance * u[0]
	r[right] -= conductance * u[0]
	for k := 1; k < terms; k++ {
		r[k] -= conductance * 2 * bubble[k] * u[k]
	}
	return r
}

// sensitivity is the derivative of the residual along a change from the field at the
// start of the step to the bumped one, over the distance delta.
func (c *cell) sensitivity(base, bumped *Field, signal, delta float64) shape {
	slope := c.sampleDrift(bumped, signal)
	for q := range slope {
		slope[q] = (slope[q] - c.drift[q]) / delta
	}
	values := c.mass.Sample()
	return c.residual(&c.mass, &values, &slope, (bumped.Diffusion-base.Diffusion)/delta)
}
