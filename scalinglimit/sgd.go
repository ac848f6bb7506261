package scalinglimit

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/fokker"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/online"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/spread"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/ode"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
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
	jumps               []float64
	noise, target       float64
}

// SGD begins a model of gradient descent on the objective f. StepSize must be set.
func SGD(objective func(x float64) float64) SGDModel {
	return SGDModel{objective: objective, start: Point(0), noise: 1}
}

// Gradient sets the objective's derivative f′. By default it comes from finite differences,
// which fit their step to f, and cost five calls of it or more.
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

// Jumps is as in [RegressionModel.Jumps].
func (m SGDModel) Jumps(times ...float64) SGDModel {
	m.jumps = slices.Clone(times)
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

// Check begins a test of the limit's equation against single steps of the real algorithm.
func (m SGDModel) Check() CheckBuilder { return newCheckBuilder(m) }

// Paths begins sample paths of single coordinates, in the limit and in the real algorithm.
func (m SGDModel) Paths() PathsBuilder { return newPathsBuilder(m) }

// Potential begins the effective potential that one coordinate descends.
func (m SGDModel) Potential() PotentialBuilder { return newPotentialBuilder(m) }

// Correlation begins a measurement of the coupling between coordinates, against the dimension.
func (m SGDModel) Correlation() CorrelationBuilder { return newCorrelationBuilder(m) }

// Tune begins the search for the best step size or schedule.
func (m SGDModel) Tune() TuneBuilder[SGDModel] { return tuneFrom(m) }

func (m SGDModel) withStep(step stepSize) Model {
	m.step = step
	return m
}

var sgdDescription = description{"SGD", func(p Parameters) []Setting {
	target := p.Signal.Mean()
	return settingList{settingOf("Start", p.Start), p.stepSetting(), settingOf("Noise", p.Noise)}.with(target != 0, "Target", target)
}}

func (m SGDModel) compile() (*blueprint, error) {
	err := cmp.Or(needFunction("the objective of SGD", m.objective != nil), needFunction("Gradient", m.gradient != nil || !m.hasGradient),
		m.start.check("Start"), m.step.check(), checkJumps(m.jumps), needNonNegative("Noise", m.noise), needFinite("Target", m.target))
	if err != nil {
		return nil, err
	}
	objective, gradient, schedule := fault.Guard("SGD", "x", m.objective), m.slope(), m.step.schedule()
	c := &coordinates{signal: Point(m.target).measure, start: m.start.measure}
	c.track(lossMetric.name, func(x, _ float64) float64 { return objective(x) })
	densities := &densityTheory{coordinates: c, varies: m.step.varies, field: func(t float64, _ []float64) fokker.Field {
		τ := schedule(t)
		field := fokker.Field{Diffusion: τ * τ * m.noise * m.noise}
		if m.step.varies {
			field.Extra = func(x, _ float64) float64 { return -τ * gradient(x) }
		}
		return field
	}}
	if !m.step.varies {
		densities.force = func(x float64) float64 { return -m.step.constant * gradient(x) }
	}
	return &blueprint{
		parameters: Parameters{Model: sgdDescription.name, Signal: Point(m.target), Start: m.start, StepSize: m.step.constant, Noise: m.noise},
		names:      c.complete(), metric: lossMetric,
		theory:    densities,
		algorithm: &vectorAlgorithm{c, m.rule},
		timeline:  m.step.timeline(m.jumps),
		unstable:  "the objective must rise on both sides to hold the iterates, and not so steeply that a step overshoots",
	}, nil
}

// slope returns the guarded f′.
func (m SGDModel) slope() func(x float64) float64 {
	if m.hasGradient {
		return fault.Guard("Gradient", "x", m.gradient)
	}
	return fault.Guard("SGD", "x", func(x float64) float64 { return ode.Derivative(m.objective, x) })
}

func (m SGDModel) rule(signal []float64, laws sampleLaws) (*vectorRule, error) {
	n, gradient := float64(len(signal)), m.slope()
	return &vectorRule{start: func(x []float64, from float64, key random.Key) online.Process {
		schedule := m.step.after(from)
		return online.Rule{Inputs: laws.noise, Update: func(s online.Sample) {
			rate, kick := schedule(s.Time)/n, m.noise*math.Sqrt(n)
			for i, v := range s.Inputs {
				s.X[i] -= rate * (gradient(s.X[i]) + kick*v)
			}
		}}.Start(x, key)
	}}, nil
}

// linearize has nothing to add, as the copies that make up a run of SGD are independent.
func (m SGDModel) linearize(_ context.Context, b *blueprint, q query, p *spread.Problem) error {
	d, err := b.useDensities("Spread")
	if err != nil {
		return err
	}
	p.Model = spread.Densities{Problem: *d.problem(q)}.Follow
	return nil
}

// String lists the settings on one line.
func (m SGDModel) String() string {
	p := Parameters{Model: sgdDescription.name, Signal: Point(0), Start: m.start, Noise: m.noise}
	return settingList(p.Settings()).withStep(m.step, m.jumps).
		with(m.target != 0, "Target", m.target).
		with(m.hasGradient, "Gradient", "").
		after(p.Model)
}
