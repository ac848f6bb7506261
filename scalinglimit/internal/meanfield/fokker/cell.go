package fokker

import (
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/legendre"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/ode"
)

// Slots of cell.work. The stages come first.
const (
	trendSlot    = ode.RodasStages // the residual's derivative in time
	responseSlot = trendSlot + 1   // the step's response to each order parameter
)

// cell is one interval of a lane's mesh, on which the density is a polynomial.
type cell struct {
	lo, hi     float64
	mass, next legendre.Series // the density times the width: now, and after the trial step

	x, force         legendre.Samples // the quadrature nodes, and the equation's Force there
	relativeRounding float64          // the rounding error of x, over the width
	averages         []average

	// These are frozen at the start of a step.
	drift     legendre.Samples
	curved    legendre.Samples // the part of the drift that is not linear: Force + Extra
	fixed     bool             // that part is the Force alone, which never changes
	straight  bool             // that part is constant, as that of an L1 penalty is
	speed     float64          // the mean of |drift|
	roughness float64          // how far the drift is from a polynomial
	upwind    float64          // just enough damping that errors do not ripple upstream where drift outweighs diffusion

	block block     // the cell's part of the step's linear system
	work  []element // right-hand sides of that system, and then its solutions, by slot
}

// average is what a cell knows of one function f of the equation's Averages.
type average struct {
	moments   legendre.Series // their dot product with the cell's mass is its part of ⟨f⟩
	size      float64         // the mean of |f|
	span      float64         // the largest value of f less the least
	roughness float64         // how far f is from a polynomial
}

func newCell(eq *Equation, on *lane, lo, hi float64) *cell {
	c := &cell{
		lo: lo, hi: hi, x: legendre.Place(lo, hi), relativeRounding: rounding * max(-lo, hi) / (hi - lo),
		averages: make([]average, len(eq.Averages)),
		work:     make([]element, responseSlot+eq.Feedback),
	}
	if eq.Force != nil {
		for q, x := range c.x {
			c.force[q] = eq.Force(x)
		}
	}
	for l, f := range eq.Averages {
		var values legendre.Samples
		size, least, most := 0.0, math.Inf(1), math.Inf(-1)
		weight := 1.0
		if l < eq.Weighted {
			weight = on.variance
		}
		for q, x := range c.x {
			value := weight * f(x, on.signal)
			values[q] = value
			size += legendre.Weights[q] * math.Abs(value)
			if value < least {
				least = value
			}
			if value > most {
				most = value
			}
		}
		m := values.Moments()
		c.averages[l] = average{
			moments:   legendre.Series(m[:terms]),
			size:      size,
			span:      most - least,
			roughness: values.Roughness(),
		}
	}
	return c
}

func (c *cell) width() float64 { return c.hi - c.lo }

// freezeDrift stores the drift at the start of a step, and what follows from it.
func (c *cell) freezeDrift(f *Field, signal float64) {
	if !c.fixed || f.Extra != nil {
		c.sampleCurved(&c.curved, f, signal)
		c.roughness = c.curved.Roughness()
		c.fixed = f.Extra == nil
		c.straight = !slices.ContainsFunc(c.curved[1:], func(g float64) bool { return g != c.curved[0] })
	}
	c.drift = c.curved
	c.addLinear(&c.drift, f, signal)
	c.speed = c.drift.MeanAbs()
	c.upwind = 2 * bubble[terms-1] * bubble[terms-1] * c.speed
}

// sampleCurved sets g to the part of the drift that is not linear.
func (c *cell) sampleCurved(g *legendre.Samples, f *Field, signal float64) {
	*g = c.force
	if f.Extra != nil {
		for q, x := range c.x {
			g[q] += f.Extra(x, signal)
		}
	}
}

// addLinear adds the rest of the drift to g.
func (c *cell) addLinear(g *legendre.Samples, f *Field, signal float64) {
	pull, stiffness := f.Pull*signal, f.Stiffness
	for q := range g {
		g[q] += pull - stiffness*c.x[q]
	}
}

// residual sets r to the weak form of f + ∂F/∂t, where ∂F/∂t = −Gμ + (Λ/2) ∂μ/∂x for the density u. G is
// the field's linear drift and a curved part, which is constant if straight. It may overwrite f.
func (c *cell) residual(r *element, f *expansion, u *legendre.Series, curved *legendre.Samples, straight bool, field *Field, signal float64) {
	pull, stiffness, conductance := field.Pull*signal, field.Stiffness, field.Diffusion/c.width()
	if straight {
		half := c.width() / 2
		f.advect(u, curved[0]+(pull-stiffness*(c.lo+half)), -stiffness*half)
		r.weakForm(f, u, conductance)
		return
	}
	var flux legendre.Samples
	u.Sample(&flux)
	r.weakForm(f, u, conductance)
	for q := range flux {
		flux[q] *= curved[q] + (pull - stiffness*c.x[q])
	}
	r.add(advection[:], flux[:]...)
}

// differentiate sets r to the derivative of the residual along a change from the field
// at the start of the step to the bumped one, over the distance delta.
func (c *cell) differentiate(r *element, base, bumped *Field, signal, delta float64) {
	var slope legendre.Samples
	straight := bumped.Extra == nil && c.fixed
	if !straight {
		c.sampleCurved(&slope, bumped, signal)
		for q := range slope {
			slope[q] = (slope[q] - c.curved[q]) / delta
		}
	}
	// Differencing the coefficients, not the drifts, keeps the digits of a narrow density far from 0.
	c.residual(r, &expansion{}, &c.mass, &slope, straight, &Field{
		Diffusion: (bumped.Diffusion - base.Diffusion) / delta,
		Pull:      (bumped.Pull - base.Pull) / delta,
		Stiffness: (bumped.Stiffness - base.Stiffness) / delta,
	}, signal)
}
