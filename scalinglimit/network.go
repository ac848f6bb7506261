package scalinglimit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/committee"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/spread"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
)

const (
	maxUnits           = 16 // on each side
	defaultStartLength = 0.5
)

// NetworkModel is online learning in a two-layer network whose second layer is fixed: Saad and
// Solla's soft committee machine. A unit with weights x has the field u = x′a/√n, for a fresh input a.
// The students give f = Σₖ h(uₖ), and the teachers the target y = Σₘ h(vₘ) + σw. Each step
// moves student k by τ(y − f)h′(uₖ)a/√n.
//
// Its metric is the average "error", E(Σh(v) − f)²/2 for a normal input, which leaves out the noise.
// "overlap 1,2" is x′ξ/n for student 1 and teacher 2, and [Limit.Overlaps] has them all as a matrix.
// "student overlap 1,2" is that of two students, the lower first.
type NetworkModel struct {
	students, teachers int
	activation         Activation
	step               stepSize
	jumps              []float64
	noise              float64

	gram        committee.Gram
	gramErr     error
	startLength float64
	startSeed   uint64
}

// Network begins a model of a network with so many hidden units, and of its teacher, up to 16 each.
// StepSize must be set.
func Network(students, teachers int) NetworkModel {
	return NetworkModel{students: students, teachers: teachers, startLength: defaultStartLength}
}

// Activation sets the units' function h. The default is [Erf].
func (m NetworkModel) Activation(h Activation) NetworkModel {
	m.activation = h
	return m
}

// StartGram sets the first overlaps x′x/n of all the vectors: the students, and then the teachers.
// Each run draws vectors that have exactly these.
func (m NetworkModel) StartGram(C mat.Symmetric) NetworkModel {
	m.gram, m.gramErr = copyRows("StartGram", C, 2*maxUnits, 2*maxUnits)
	return m
}

// StartRandom draws a Gram matrix, in place of StartGram. The teachers are orthonormal. The students
// have the given length √(x′x/n), and cosines of about ±0.1 with all others. The limit and every
// run share that one matrix. The default is the length 0.5 and the seed 0.
func (m NetworkModel) StartRandom(length float64, seed uint64) NetworkModel {
	m.gram, m.gramErr, m.startLength, m.startSeed = nil, nil, length, seed
	return m
}

// Noise sets the standard deviation σ of the noise in the target. The default is 0.
func (m NetworkModel) Noise(deviation float64) NetworkModel {
	m.noise = deviation
	return m
}

// StepSize sets a constant learning rate τ.
func (m NetworkModel) StepSize(size float64) NetworkModel {
	m.step = constantStep(size)
	return m
}

// StepSizeFunc sets a learning rate τ(t) that varies with rescaled time. It may jump.
func (m NetworkModel) StepSizeFunc(size func(t float64) float64) NetworkModel {
	m.step = varyingStep(size)
	return m
}

// Jumps is as in [RegressionModel.Jumps].
func (m NetworkModel) Jumps(times ...float64) NetworkModel {
	m.jumps = slices.Clone(times)
	return m
}

// Limit begins the prediction for infinite dimension.
func (m NetworkModel) Limit() LimitBuilder { return newLimitBuilder(m) }

// Simulate begins a run of the real algorithm.
func (m NetworkModel) Simulate() SimulationBuilder { return newSimulationBuilder(m) }

// Compare begins both, to hold one against the other.
func (m NetworkModel) Compare() ComparisonBuilder { return newComparisonBuilder(m) }

// Check gives an error, as a network has no equation for one coordinate.
func (m NetworkModel) Check() CheckBuilder { return newCheckBuilder(m) }

// Paths gives an error, as Check does.
func (m NetworkModel) Paths() PathsBuilder { return newPathsBuilder(m) }

// Potential gives an error, as Check does.
func (m NetworkModel) Potential() PotentialBuilder { return newPotentialBuilder(m) }

// Correlation gives an error, as a network is not one vector.
func (m NetworkModel) Correlation() CorrelationBuilder { return newCorrelationBuilder(m) }

// Tune begins the search for the best step size or schedule.
func (m NetworkModel) Tune() TuneBuilder[NetworkModel] { return tuneFrom(m) }

func (m NetworkModel) withStep(step stepSize) Model {
	m.step = step
	return m
}

func (m NetworkModel) noiseless() (_ Model, wasNoisy bool) { return m.Noise(0), m.noise != 0 }

// start checks the settings, and returns the first Gram matrix.
func (m NetworkModel) start() (committee.Gram, error) {
	err := cmp.Or(needCount("the number of students", m.students, 1, maxUnits), needCount("the number of teachers", m.teachers, 1, maxUnits),
		m.step.check(), checkJumps(m.jumps), needNonNegative("Noise", m.noise), m.gramErr)
	if err != nil {
		return nil, err
	}
	if m.gram == nil {
		return committee.RandomStart(m.students, m.teachers, m.startLength, random.Key{Seed: m.startSeed}.Rand(random.Signal)),
			need(m.startLength >= 0 && m.startLength <= 1e7, "the length in StartRandom", m.startLength, "from 0 to 1e7")
	}
	return m.gram, checkGram(m.gram, m.students+m.teachers, fmt.Sprintf("%d students and then %d teachers", m.students, m.teachers))
}

func (m NetworkModel) parameters() Parameters {
	p := Parameters{Model: "network", StepSize: m.step.constant, Noise: m.noise}
	start := Setting{"StartRandom", fmt.Sprintf("(%g, %d)", m.startLength, m.startSeed)}
	if m.gram != nil {
		start = matrixSetting("StartGram", m.gram)
	}
	p.further = []Setting{
		settingOf("Students", m.students), settingOf("Teachers", m.teachers), settingOf("Activation", m.activation),
		start, p.stepSetting(), settingOf("Noise", m.noise),
	}
	return p
}

// names are those of committee.Averages.
func (m NetworkModel) names() []string {
	names := append([]string{errorMetric.name}, overlapNames(m.students, m.teachers)...)
	for k := range m.students {
		for l := k; l < m.students; l++ {
			names = append(names, "student "+pairName(k, l))
		}
	}
	return names
}

var errorMetric = metric{"error", lower}

func (m NetworkModel) compile() (*blueprint, error) {
	start, err := m.start()
	if err != nil {
		return nil, err
	}
	a := &networkAlgorithm{Machine: committee.Machine{Students: m.students, Start: start, StepSize: m.step.schedule(), Varies: m.step.varies, Noise: m.noise}}
	a.factor, err = start.Factor()
	if err != nil {
		return nil, fmt.Errorf("StartGram is not positive semidefinite, so no vectors have these overlaps: %w", err)
	}
	a.engine, err = m.activation.engine(math.Sqrt(cmp.Or(start.Largest(), 1)))
	if err != nil {
		return nil, err
	}
	for k, row := range start[:m.students] {
		if row[k] == 0 && a.engine.hinged {
			return nil, fmt.Errorf("student %d starts with length 0, where the slope of %s has no value: give it a small length", k+1, m.activation)
		}
	}
	return &blueprint{
		parameters: m.parameters(), names: m.names(), metric: errorMetric,
		theory: a.theory(), algorithm: a, timeline: m.step.timeline(m.jumps), noLimit: a.engine.noLimit,
		unstable: "a smaller StepSize may keep the students bounded", restless: m.restless(),
		saddle: a.Asymmetry,
		saddleNote: "The start is symmetric: two students, or two teachers, can be swapped. The limit keeps that symmetry, so it never leaves its plateau, " +
			"though a run at finite n does, by chance, in a time of order log n. To follow that, change some overlaps by about 1/√n.",
	}, nil
}

func (m NetworkModel) restless() string {
	if m.students <= m.teachers || m.noise == 0 {
		return ""
	}
	return "with more students than teachers, Noise makes the spare units drift ever more slowly at any StepSize, while the error stays on a plateau: use At with a late time to see it"
}

func (m NetworkModel) linearize(_ context.Context, b *blueprint, q query, p *spread.Problem) error {
	a := b.algorithm.(*networkAlgorithm)
	p.Model = spread.Follow(func(level int) *spread.Closed {
		machine := a.Machine
		machine.Activation = a.engine.at(8 + 2*level)
		return machine.Linearized(level, q.spread.noise)
	}, q.stops)
	p.Tolerance = min(4*p.Tolerance, 0.05) // the noise comes from cubature
	p.Thin(3)
	return need(len(b.names)-1 <= mostMoments, "the number of overlaps", len(b.names)-1,
		"at most 100 for Spread, as with 8 students and 8 teachers: Simulate measures StdDev for any")
}

// String lists the settings on one line.
func (m NetworkModel) String() string {
	p := m.parameters()
	return settingList(p.Settings()).withStep(m.step, m.jumps).after(p.Model)
}

func (m NetworkModel) reduce(b *blueprint) (reduction, error) { //nolint:unparam // it is a reducibleModel
	return b.algorithm.(*networkAlgorithm).reduce(m.students, m.teachers, m.activation.name == Erf().name), nil
}
