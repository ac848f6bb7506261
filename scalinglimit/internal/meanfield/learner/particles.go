package learner

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/online"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/particles"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/response"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// particleAccuracy is that of the averages over a sample: far below what chance leaves.
const particleAccuracy = 1e-6

// Particles returns the equation of a particle (x, ξ), for a penalty of any slope. If the variances
// differ, √λ is a third component. The report is as for [Closed.System].
func (l *Learner) Particles(penalty online.Penalty, report func(s State, accuracy float64) []float64) *particles.System {
	return &particles.System{
		Moving: 2, Noises: 2, Varies: l.Varies,
		Start: l.newSampler().draw, FirstSquares: l.firstSquares(), Pending: l.stillDrifts,
		Dynamics: func(size int) particles.Dynamics {
			s := &mover{Learner: l, penalty: penalty, scratch: matrix.New(3, size)}
			if !l.EqualVariances() {
				s.meanVariance, _ = l.Variances.Moments()
				s.relaxed = make([]float64, size)
			}
			return particles.Dynamics{
				Move: s.move, Relaxed: s.relaxed, Slow: s.faintSquare,
				Averages: func(c *particles.Cloud) (values, sizes []float64) {
					x, signal := c.State[estimateComponent], c.State[signalComponent]
					gap := floats.SubTo(s.scratch[0], signal, x)
					state := State{MSE: c.Mean(gap, gap), Overlap: c.Mean(x, signal)}
					state.Fields = s.fields(c) // which reuses the scratch
					largestOverlap := math.Sqrt(c.Mean(x, x) * c.Mean(signal, signal))
					return report(state, particleAccuracy), []float64{0, largestOverlap}
				},
				Coordinates: func(c *particles.Cloud) (x, signal []float64) {
					return slices.Clone(c.State[estimateComponent]), slices.Clone(c.State[signalComponent])
				},
			}
		},
	}
}

// A mover moves one cloud.
type mover struct {
	*Learner
	penalty      online.Penalty
	scratch      [][]float64
	meanVariance float64
	relaxed      []float64 // as in particles.Dynamics
}

// fields returns the law of (u, v) that the cloud gives.
func (s *mover) fields(c *particles.Cloud) response.Fields {
	u, v, λ := c.State[estimateComponent], c.State[signalComponent], s.CommonVariance()
	if !s.EqualVariances() {
		u = floats.MulTo(s.scratch[0], u, c.State[scaleComponent])
		v = floats.MulTo(s.scratch[1], v, c.State[scaleComponent])
	}
	gap := floats.SubTo(s.scratch[2], v, u)
	return response.FieldsOf(λ*c.Mean(u, u), λ*c.Mean(u, v), λ*c.Mean(v, v), λ*c.Mean(gap, gap))
}

// faintSquare is the part of ⟨x²⟩ that comes from the inputs of faint variance.
func (s *mover) faintSquare(c *particles.Cloud) float64 {
	if s.EqualVariances() {
		return 0
	}
	faint := s.scratch[0]
	for i, scale := range c.State[scaleComponent] {
		faint[i] = 0
		if scale*scale < faintVariance*s.meanVariance {
			faint[i] = c.State[estimateComponent][i]
		}
	}
	return c.Mean(faint, faint)
}

// move writes Euler's step of dx = (τλ(Ax + Bξ) − φ(x)) dt + τ√(λ E g²) dW, and of the signal's drift.
func (s *mover) move(moves [][]float64, c *particles.Cloud, t, h float64, dW [][]float64) {
	τ, f, λ := s.StepSize(t), s.fields(c), s.CommonVariance()
	g := s.Gains(f, particleAccuracy)
	x, signal := c.State[estimateComponent], c.State[signalComponent]
	move, slopes := moves[estimateComponent], s.scratch[0]
	noise := τ * math.Sqrt(λ*g.Square)

	s.penalty.Slopes(slopes, x)
	floats.ScaleTo(move, h*τ*λ*g.Slope, x)
	vector.AddScaled(move, h*τ*λ*g.Pull(f), signal)
	if s.EqualVariances() {
		vector.AddScaled(move, noise, dW[0])
		vector.AddScaled(move, -h, slopes)
	} else {
		// The decay that a variance above the mean adds is integrated exactly, or a rare large one would set the step.
		decay := max(0, -h*τ*g.Slope)
		for i, scale := range c.State[scaleComponent] {
			own := scale * scale
			z := decay * max(0, own-s.meanVariance)
			driftFactor, noiseFactor := exponentialStep(z)
			move[i] = driftFactor*(own*move[i]-h*slopes[i]) + noiseFactor*scale*noise*dW[0][i]
			s.relaxed[i] = z * driftFactor
		}
	}

	floats.ScaleTo(moves[signalComponent], math.Sqrt(s.Wander), dW[1])
	vector.AddScaled(moves[signalComponent], -h*s.Decay, signal)
}

// exponentialStep returns the factors that turn Euler's drift and noise into those of an Ornstein-Uhlenbeck
// process that decays by z e-folds: (1 − e⁻ᶻ)/z and √((1 − e⁻²ᶻ)/2z). It takes e⁻ᶻ as 1/(1 + z + z²/2),
// which is of second order, and leaves the stationary variance exact.
func exponentialStep(z float64) (drift, noise float64) {
	if z == 0 {
		return 1, 1
	}
	drift = (1 + z/2) / (1 + z + z*z/2)
	return drift, math.Sqrt(drift * (1 - z*drift/2))
}
