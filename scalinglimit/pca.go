package scalinglimit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/fokker"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/online"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/spread"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
)

// PCAModel is online regularized principal component analysis (equation 7), which is Oja's
// method when there is no penalty. Each step sees one fresh vector y = √(ω/n)·cξ + a, moves
// the estimate x by τ(y′x)y/n, applies the penalty, and rescales x to norm √n. Its limit is
// Theorem 2, with the misprint in equation 20 corrected.
//
// Besides the MSE and the overlap Q, its results have the averages "R" = ⟨xφ(x)⟩ and
// "second moment" = ⟨x²⟩.
type PCAModel struct {
	signal, start     Distribution
	penalty           Penalty
	step              stepSize
	jumps             []float64
	snr, startOverlap float64
}

// PCA begins a model of online PCA. Signal and StepSize must be set.
func PCA() PCAModel { return PCAModel{start: Normal(0, 1), snr: 1} }

// Signal sets the law of the entries of the leading eigenvector ξ. Its mean square must
// be 1: see [Distribution.Unit].
func (m PCAModel) Signal(d Distribution) PCAModel {
	m.signal = d
	return m
}

// Start sets the law of the entries of the first estimate x₀, which is then rescaled to mean
// square 1. The default is Normal(0, 1). The entries are independent of the signal, so the
// first overlap is the product of the two means, unless StartOverlap adds to it.
func (m PCAModel) Start(d Distribution) PCAModel {
	m.start = d
	return m
}

// StartOverlap leans the start towards the signal: x₀ = qξ + √(1 − q²)·z for z drawn from
// Start, rescaled. If z or ξ has mean 0, the first overlap is q. The default is 0.
func (m PCAModel) StartOverlap(q float64) PCAModel {
	m.startOverlap = q
	return m
}

// Penalty sets the regularizer Φ. The default is none.
func (m PCAModel) Penalty(p Penalty) PCAModel {
	m.penalty = p
	return m
}

// StepSize sets a constant learning rate τ.
func (m PCAModel) StepSize(size float64) PCAModel {
	m.step = constantStep(size)
	return m
}

// StepSizeFunc sets a learning rate τ(t) that varies with rescaled time. It may jump.
func (m PCAModel) StepSizeFunc(size func(t float64) float64) PCAModel {
	m.step = varyingStep(size)
	return m
}

// Jumps is as in [RegressionModel.Jumps].
func (m PCAModel) Jumps(times ...float64) PCAModel {
	m.jumps = slices.Clone(times)
	return m
}

// SNR sets the signal-to-noise ratio ω. The default is 1. With no penalty, recovery
// needs ω > τ/2.
func (m PCAModel) SNR(ratio float64) PCAModel {
	m.snr = ratio
	return m
}

// Limit begins the prediction for infinite dimension.
func (m PCAModel) Limit() LimitBuilder { return newLimitBuilder(m) }

// Simulate begins a run of the real algorithm.
func (m PCAModel) Simulate() SimulationBuilder { return newSimulationBuilder(m) }

// Compare begins both, to hold one against the other.
func (m PCAModel) Compare() ComparisonBuilder { return newComparisonBuilder(m) }

// Check begins a test of the limit's equation against single steps of the real algorithm.
func (m PCAModel) Check() CheckBuilder { return newCheckBuilder(m) }

// Paths begins sample paths of single coordinates, in the limit and in the real algorithm.
func (m PCAModel) Paths() PathsBuilder { return newPathsBuilder(m) }

// Potential begins the effective potential that one coordinate descends.
func (m PCAModel) Potential() PotentialBuilder { return newPotentialBuilder(m) }

// Correlation begins a measurement of the coupling between coordinates, against the dimension.
func (m PCAModel) Correlation() CorrelationBuilder { return newCorrelationBuilder(m) }

// Tune begins the search for the best step size, schedule or penalty strength.
func (m PCAModel) Tune() TuneBuilder[PCAModel] { return tuneFrom(m) }

func (m PCAModel) withStep(step stepSize) Model {
	m.step = step
	return m
}

func (m PCAModel) withPenalty(p Penalty) Model { return m.Penalty(p) }

func (m PCAModel) check() error {
	err := cmp.Or(m.signal.check("Signal"), m.start.Unit().check("Start"), m.penalty.check(), m.step.check(), checkJumps(m.jumps), needNonNegative("SNR", m.snr),
		checkStartOverlap(m.startOverlap))
	if meanSquare := m.signal.MeanSquare(); err == nil && math.Abs(meanSquare-1) > 1e-6 {
		return fmt.Errorf("Signal is %s, with mean square %.6g: PCA needs 1, which %[1]s.Unit() gives", m.signal, meanSquare)
	}
	return err
}

var pcaDescription = description{"PCA", func(p Parameters) []Setting {
	return append(p.startSettings(), settingOf("Penalty", p.Penalty), p.stepSetting(), settingOf("SNR", p.SNR))
}}

func (m PCAModel) compile() (*blueprint, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	q, z := m.startOverlap, m.start.Unit()
	across := math.Sqrt(1 - q*q) // the length of the start's part that is not along the signal
	norm := math.Sqrt(1 + 2*q*across*z.Mean()*m.signal.Mean())
	if !(norm > 1e-6) {
		return nil, invalid("StartOverlap", q, "a value at which the signal does not cancel the start")
	}
	blind := m.blind()
	c := &coordinates{signal: m.signal.measure, start: z.measure.Scaled(across / norm), lean: q / norm}
	c.feedBack("R", func(x, _ float64) float64 { return x * m.penalty.form.Slope(x) })
	c.feedBack("second moment", func(x, _ float64) float64 { return x * x })
	if !blind {
		c.feedBack(overlapName, product)
	}
	b := &blueprint{
		parameters: Parameters{
			Model: pcaDescription.name, Signal: m.signal, Start: m.start, StartOverlap: q,
			Penalty: m.penalty.plain(), StepSize: m.step.constant, SNR: m.snr,
		},
		names: c.complete(), metric: overlapMetric,
		theory:    &densityTheory{coordinates: c, force: m.penalty.force(), varies: m.step.varies, field: m.field(blind)},
		algorithm: &vectorAlgorithm{c, m.rule},
		timeline:  m.step.timeline(m.jumps),
		unstable:  "with too little SNR for the penalty, as below the recovery threshold, a vanishing share of the coordinates carries the norm off to ever larger values",
	}
	first := (q + across*z.Mean()*m.signal.Mean()) / norm
	b.saddle = func() float64 { return math.Abs(first) }
	if blind {
		b.saddleNote = "The start has no overlap with the signal, so the limit stays at 0. Above the recovery threshold a run at finite n " +
			"escapes by chance, in a time of order log n. To follow that, set StartOverlap to about 1/√n."
	} else if q != 0 {
		b.saddleNote = fmt.Sprintf("The first overlap is so small that rounding affects when it grows, beyond the Error: set StartOverlap to %g or more.", onSaddle)
	}
	if first < -1e-14 {
		b.notes = []string{"The first overlap is negative, so the estimate heads for −ξ. That is as good as ξ, but an ROC thresholds x as it is."}
	}
	return b, nil
}

func (m PCAModel) field(blind bool) func(t float64, orders []float64) fokker.Field {
	schedule, penalized := m.step.schedule(), m.penalty.force() != nil
	return func(t float64, orders []float64) fokker.Field {
		τ, ω, r, second, q := schedule(t), m.snr, 0.0, orders[1], 0.0
		if penalized {
			r = orders[0]
		}
		if !blind {
			q = orders[2]
		}
		diffusion := τ * τ * (1 + ω*q*q)
		// On the sphere the second moment is 1. Dividing by it stops an error from
		// growing, and the last term makes one decay, at the dynamics' own pace.
		stiffness := (τ*ω*q*q-r+diffusion/2)/second + (τ*ω*q*q+diffusion+math.Abs(r))*(second-1)
		return fokker.Field{Diffusion: diffusion, Pull: τ * ω * q, Stiffness: stiffness}
	}
}

func (m PCAModel) sighted(overlap float64) (_ Model, wasBlind bool) {
	if m.check() != nil || !m.blind() {
		return m, false
	}
	return m.StartOverlap(overlap), true
}

// blind reports whether the limit's overlap is 0 for all time. That state can be unstable,
// so the solver must be told: its rounding errors would find a way out.
func (m PCAModel) blind() bool {
	const zero = 1e-14
	start := m.start.Unit()
	if m.startOverlap != 0 || math.Abs(start.Mean()*m.signal.Mean()) > zero {
		return false
	}
	if math.Abs(m.signal.Mean()) <= zero || m.penalty.linear() {
		return true
	}
	// The estimates keep mean 0 if the start and the penalty are both symmetric.
	for _, x := range LinSpace(0.0123, 4, 40) {
		if math.Abs(start.measure.Below(-x)+start.measure.Below(x)-1) > 1e-12 || m.penalty.Slope(-x) != -m.penalty.Slope(x) {
			return false
		}
	}
	return true
}

func (m PCAModel) rule(signal []float64, laws sampleLaws) (*vectorRule, error) {
	notes, err := checkStiffness(len(signal), m.step, m.penalty)
	if err != nil {
		return nil, err
	}
	norm := floats.Norm(signal, 2)
	if norm == 0 {
		return nil, fmt.Errorf("Dimension is %d, at which every entry of %s is 0: it must be larger", len(signal), m.signal)
	}
	scale := math.Sqrt(float64(len(signal))) / norm
	floats.Scale(scale, signal)
	return &vectorRule{
		signalScale: scale,
		notes:       notes,
		review:      signNotes,
		start: func(x []float64, from float64, key random.Key) online.Process {
			rule := online.PCA{StepSize: m.step.after(from), SNR: m.snr, Inputs: laws.inputs, NoiseLaw: laws.noise, Penalty: m.penalty.form}
			return rule.Start(x, signal, key)
		},
	}, nil
}

// signNotes says if some trials of a model that cannot tell ξ from −ξ ended near −ξ.
func signNotes(runs *Runs) []string {
	chance := 2 * math.Pow(float64(runs.Dimension), -0.25) // how far an overlap wanders near the threshold
	return flipNotes(runs, chance, "is as good as ξ, but counts against the mean overlap and the ROC")
}

// linearize feeds back the overlap even if the limit's is 0 throughout, as a run's is not.
func (m PCAModel) linearize(_ context.Context, b *blueprint, q query, p *spread.Problem) error {
	d, err := b.useDensities("Spread")
	if err != nil {
		return err
	}
	sighted, schedule, field, overlap := *d, m.step.schedule(), m.field(false), slices.Index(d.names, overlapName)
	sighted.field = func(t float64, orders []float64) fokker.Field {
		return field(t, []float64{orders[0], orders[1], orders[overlap]})
	}
	problem := sighted.problem(q)
	problem.Feedback = overlap + 1
	p.Model = spread.Densities{Problem: *problem, OnSphere: true, Mix: func(t float64, orders []float64) spread.Matrix {
		return spread.OjaMix(schedule(t), m.snr, orders[overlap], q.spread.noise)
	}}.Follow
	return nil
}

// String lists the settings on one line.
func (m PCAModel) String() string {
	p := Parameters{Model: pcaDescription.name, Signal: m.signal, Start: m.start, StartOverlap: m.startOverlap, Penalty: m.penalty, SNR: m.snr}
	return settingList(p.Settings()).needingSignal(m.signal).withStep(m.step, m.jumps).after(p.Model)
}

func (m PCAModel) reduce(b *blueprint) (reduction, error) {
	return reducePCA(b.algorithm.(*vectorAlgorithm).coordinates, m.signal, m.step, m.snr, m.penalty)
}
