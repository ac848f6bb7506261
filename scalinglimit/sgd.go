package scalinglimit

import (
	"cmp"
	"math"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/fault"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/fokker"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/online"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/random"
)

// SGDModel is stochastic gradient descent on a function f of one variable (equation 12):
// each step takes x to x − (τ/n)(f′(x) + √n·v), for noise v. Its limit is equation 13.
//
// A simulation at Dimension n runs n independent copies in each trial, as its coordinates.
// The results' Metric is the expected loss E f(x), named "loss", and the chance of being in
// a basin is a [Population.Share].
type SGDModel struct {
	objective, gradient func(x float64) float64
	hasGradient         bool
	start               Distribution
	step                stepSize
	noise, target       float64
}

// SGD begins a model of gradient descent on the objective f. StepSize must be set.
func SGD(objective func(x float64) float64) SGDModel {
	return SGDModel{objective: objective, start: Point(0), noise: 1}
}

// Gradient sets the objective's derivative f′. By default it comes from finite differences,
// which cost four calls of f, and need f to be smooth on a scale of 0.001.
func (m SGDModel) Gradient(gradient func(x float64) float64) SGDModel {
	m.gradient, m.hasGradient = gradient, true
	return m
}

// Start sets the law of the first iterate x₀. The default is Point(0).
func (m SGDModel) Start(d Distribution) SGDModel {
	m.start = d
	return m
}

// StepSize sets a constant learning rate τ.
func (m SGDModel) StepSize(size float64) SGDModel {
	m.step = constantStep(size)
	return m
}

// StepSizeFunc sets a learning rate τ(t) that varies with rescaled time. It may jump.
func (m SGDModel) StepSizeFunc(size func(t float64) float64) SGDModel {
	m.step = varyingStep(size)
	return m
}

// Noise sets the standard deviation σ of the noise v. The default is 1.
func (m SGDModel) Noise(deviation float64) SGDModel {
	m.noise = deviation
	return m
}

// Target sets the point x* that plays the signal, so that the MSE is E(x − x*)².
// It does not change the algorithm. The default is 0.
func (m SGDModel) Target(x float64) SGDModel {
	m.target = x
	return m
}

// Limit begins the prediction for infinite dimension.
func (m SGDModel) Limit() LimitBuilder { return newLimitBuilder(m) }

// Simulate begins a run of the real algorithm.
func (m SGDModel) Simulate() SimulationBuilder { return newSimulationBuilder(m) }

// Compare begins both, to hold one against the other.
func (m SGDModel) Compare() ComparisonBuilder { return newComparisonBuilder(m) }

func (m SGDModel) compile() (*blueprint, error) {
	err := cmp.Or(needFunction("the objective of SGD", m.objective != nil), needFunction("Gradient", m.gradient != nil || !m.hasGradient),
		m.start.check("Start"), m.step.check(), needNonNegative("Noise", m.noise), needFinite("Target", m.target))
	if err != nil {
		return nil, err
	}
	objective, slope, schedule := fault.Guard("SGD", "x", m.objective), m.slope(), m.step.schedule()
	b := &blueprint{
		parameters: Parameters{Model: sgdName, Signal: Point(m.target), Start: m.start, StepSize: m.step.constant, Noise: m.noise},
		metric:     "loss",
		algorithm:  m.algorithm,
		unstable:   "the objective must rise on both sides to hold the iterates, and not so steeply that a step overshoots",
	}
	b.equation.Varies = m.step.varies
	if !m.step.varies {
		b.equation.Force = func(x float64) float64 { return -m.step.constant * slope(x) }
	}
	b.equation.Field = func(t float64, _ []float64) fokker.Field {
		τ := schedule(t)
		field := fokker.Field{Diffusion: τ * τ * m.noise * m.noise}
		if m.step.varies {
			field.Extra = func(x, _ float64) float64 { return -τ * slope(x) }
		}
		return field
	}
	b.track(b.metric, func(x, _ float64) float64 { return objective(x) })
	return b, nil
}

// slope returns the guarded f′.
func (m SGDModel) slope() func(x float64) float64 {
	if m.hasGradient {
		return fault.Guard("Gradient", "x", m.gradient)
	}
	f := m.objective
	return fault.Guard("SGD", "x", func(x float64) float64 {
		h := max(0x1p-13, 1e-8*math.Abs(x))
		return (8*(f(x+h)-f(x-h)) - (f(x+2*h) - f(x-2*h))) / (12 * h)
	})
}

func (m SGDModel) algorithm(signal []float64, laws sampleLaws) (*algorithm, error) {
	n, slope := float64(len(signal)), m.slope()
	return &algorithm{start: func(x []float64, from float64, key random.Key) online.Process {
		schedule := m.step.after(from)
		return online.Rule{Inputs: laws.noise, Update: func(s online.Sample) {
			rate, kick := schedule(s.Time)/n, m.noise*math.Sqrt(n)
			for i, v := range s.Inputs {
				s.X[i] -= rate * (slope(s.X[i]) + kick*v)
			}
		}}.Start(x, key)
	}}, nil
}
