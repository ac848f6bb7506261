package scalinglimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/spread"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/subspace"
)

// maxRank is the most features of a subspace.
const maxRank = 16

// SubspaceModel is Oja's rule of rank k, which looks for several features at once. Each step sees
// one fresh vector y = Σⱼ √(ωⱼ/n)·cⱼξⱼ + a, moves the k estimates X by τ·y(y′X)/n, applies the
// penalty, and makes them orthonormal again by X ← X(X′X/n)^(−½). At rank 1 it is [PCA].
//
// Its averages are "cosine 1", "cosine 2" and so on, of the principal angles between the estimates
// and the features, largest first. Their mean is the overlap, which is the metric, and the MSE is
// that after the best rotation. [Limit.Overlaps] has each estimate's overlap with each feature.
//
// If Signal is set, its results have a Population. Above rank 1, x there is the length of a
// coordinate's k estimates, and ξ that of its k features, so an ROC is for the union of the supports.
type SubspaceModel struct {
	snrs          []float64
	signal        Distribution
	penalty       Penalty
	step          stepSize
	jumps         []float64
	startOverlap  float64
	startOverlaps subspace.Matrix
	startErr      error
}

// Subspace begins a model of Oja's rule, with one signal-to-noise ratio ω for each of up to 16
// features. StepSize must be set, and a limit needs StartOverlap or StartOverlaps to go anywhere.
func Subspace(snrs ...float64) SubspaceModel { return SubspaceModel{snrs: slices.Clone(snrs)} }

// Signal sets the law of each feature's entries, whose mean square must be 1: see [Distribution.Unit].
// The features are independent, and all but the first get random signs, so that they are orthogonal.
// A Penalty needs it. With none, the averages do not depend on it.
func (m SubspaceModel) Signal(d Distribution) SubspaceModel {
	m.signal = d
	return m
}

// StartOverlap gives each estimate the overlap q with its own feature, and 0 with the others. The rest
// of the start is normal, and above rank 1 it leaves these overlaps exact at any n. The default is 0.
func (m SubspaceModel) StartOverlap(q float64) SubspaceModel {
	m.startOverlap, m.startOverlaps, m.startErr = q, nil, nil
	return m
}

// StartOverlaps sets every first overlap, in place of StartOverlap: a row for each estimate, and
// a column for each feature. Its singular values must be below 1.
func (m SubspaceModel) StartOverlaps(overlaps mat.Matrix) SubspaceModel {
	m.startOverlap = 0
	m.startOverlaps, m.startErr = copyRows("StartOverlaps", overlaps, maxRank, maxRank)
	return m
}

// Penalty sets the regularizer Φ of each entry of each estimate. The default is none.
func (m SubspaceModel) Penalty(p Penalty) SubspaceModel {
	m.penalty = p
	return m
}

// StepSize sets a constant learning rate τ.
func (m SubspaceModel) StepSize(size float64) SubspaceModel {
	m.step = constantStep(size)
	return m
}

// StepSizeFunc sets a learning rate τ(t) that varies with rescaled time. It may jump.
func (m SubspaceModel) StepSizeFunc(size func(t float64) float64) SubspaceModel {
	m.step = varyingStep(size)
	return m
}

// Jumps is as in [RegressionModel.Jumps].
func (m SubspaceModel) Jumps(times ...float64) SubspaceModel {
	m.jumps = slices.Clone(times)
	return m
}

// Thresholds returns each feature's threshold: the step size 2ω from which it is lost.
// It needs no StepSize. With a Penalty there is no formula: use [Critical] and [RecoveryOf].
func (m SubspaceModel) Thresholds() ([]float64, error) {
	if err := m.StepSize(1).check(); err != nil {
		return nil, err
	}
	if m.penalty.force() != nil {
		return nil, fmt.Errorf("Thresholds has no formula for the Penalty %s: use Critical, with the property RecoveryOf", m.penalty)
	}
	thresholds := make([]float64, len(m.snrs))
	for j, ω := range m.snrs {
		thresholds[j] = 2 * ω
	}
	return thresholds, nil
}

// Limit begins the prediction for infinite dimension.
func (m SubspaceModel) Limit() LimitBuilder { return newLimitBuilder(m) }

// Simulate begins a run of the real algorithm.
func (m SubspaceModel) Simulate() SimulationBuilder { return newSimulationBuilder(m) }

// Compare begins both, to hold one against the other.
func (m SubspaceModel) Compare() ComparisonBuilder { return newComparisonBuilder(m) }

// Check is as for PCA at rank 1. Above that it gives an error.
func (m SubspaceModel) Check() CheckBuilder { return newCheckBuilder(m) }

// Paths is as for PCA at rank 1. Above that it gives an error.
func (m SubspaceModel) Paths() PathsBuilder { return newPathsBuilder(m) }

// Potential is as for PCA at rank 1. Above that it gives an error.
func (m SubspaceModel) Potential() PotentialBuilder { return newPotentialBuilder(m) }

// Correlation is as for PCA at rank 1. Above that it gives an error.
func (m SubspaceModel) Correlation() CorrelationBuilder { return newCorrelationBuilder(m) }

// Tune begins the search for the best step size, schedule or penalty strength.
func (m SubspaceModel) Tune() TuneBuilder[SubspaceModel] { return tuneFrom(m) }

func (m SubspaceModel) withStep(step stepSize) Model {
	m.step = step
	return m
}

func (m SubspaceModel) withPenalty(p Penalty) Model { return m.Penalty(p) }

func (m SubspaceModel) sighted(overlap float64) (_ Model, wasBlind bool) {
	if m.startOverlap != 0 || m.startOverlaps != nil || m.startErr != nil {
		return m, false
	}
	return m.StartOverlap(overlap), true
}

func (m SubspaceModel) hasSignal() bool { return m.signal.name != "" || m.signal.err != nil }

func (m SubspaceModel) check() error {
	k := len(m.snrs)
	err := needCount("the rank, which is the number of SNRs,", k, 1, maxRank)
	for j, ω := range m.snrs[:min(k, maxRank)] {
		err = cmp.Or(err, needNonNegative(fmt.Sprintf("the SNR of feature %d", j+1), ω))
	}
	err = cmp.Or(err, m.penalty.check(), m.step.check(), checkJumps(m.jumps), m.startErr, checkStartOverlap(m.startOverlap))
	switch p := m.startOverlaps; {
	case err != nil:
		return err
	case p != nil && (len(p) != k || len(p[0]) != k):
		return invalid("StartOverlaps", fmt.Sprintf("%d × %d", len(p), len(p[0])), fmt.Sprintf("%d × %[1]d, as the rank is %[1]d", k))
	case p != nil && !(p.Cosines()[0] < 1):
		return invalid("the largest singular value of StartOverlaps", p.Cosines()[0], "below 1, as it is a cosine")
	case m.hasSignal():
		return PCA().Signal(m.signal).StepSize(1).check()
	case m.penalty.force() != nil:
		return errors.New("Signal is not set: a Penalty needs the law of the features' entries, such as Sparse(0.1, 1).Unit()")
	default:
		return nil
	}
}

// start is the matrix of the first overlaps.
func (m SubspaceModel) start() subspace.Matrix {
	if m.startOverlaps != nil {
		return m.startOverlaps
	}
	return subspace.Diagonal(slices.Repeat([]float64{m.startOverlap}, len(m.snrs)))
}

// features returns a model of PCA for each feature, if the limit is those side by side. It is so when
// each estimate starts towards its own feature, and the penalty treats both signs alike.
func (m SubspaceModel) features() (models []Model) {
	if m.check() != nil || len(m.snrs) > 1 && !(m.start().IsDiagonal() && m.penalty.odd()) {
		return nil
	}
	pca := PCA().Signal(Point(1)).Penalty(m.penalty).Jumps(m.jumps...)
	if m.hasSignal() {
		pca = pca.Signal(m.signal)
	}
	for j, row := range m.start() {
		models = append(models, pca.SNR(m.snrs[j]).StartOverlap(row[j]).withStep(m.step))
	}
	return models
}

func (m SubspaceModel) rank() int { return len(m.snrs) }

func (m SubspaceModel) parameters() Parameters {
	p := Parameters{Model: "subspace", Signal: m.signal, StartOverlap: m.startOverlap, Penalty: m.penalty.plain(), StepSize: m.step.constant}
	if m.startOverlaps != nil {
		p.further = append(p.further, matrixSetting("StartOverlaps", m.startOverlaps))
	}
	p.further = append(p.further, settingOf("Penalty", p.Penalty), p.stepSetting(), settingOf("SNRs", m.snrs))
	return p
}

func (m SubspaceModel) compile() (*blueprint, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	if len(m.snrs) == 1 {
		return rankOne(m.features()[0], m.parameters())
	}
	oja := &subspace.Oja{SNRs: m.snrs, Start: m.start(), StepSize: m.step.schedule(), Varies: m.step.varies}
	features := m.features()
	algorithm := &subspaceAlgorithm{Penalized: &subspace.Penalized{Oja: oja, Signal: m.signal.measure, Slopes: m.penalty.form.Slopes, Separate: features != nil}, step: m.step, penalty: m.penalty}
	theory, err := algorithm.theory(features)
	return &blueprint{
		parameters: m.parameters(), names: subspaceNames(len(m.snrs)), metric: overlapMetric,
		theory: theory, algorithm: algorithm, timeline: m.step.timeline(m.jumps), notes: algorithm.limitNotes(),
		saddle: func() float64 { return slices.Min(oja.Start.Cosines()) },
		saddleNote: "The start has no overlap with some direction of the features, so the limit cannot find it. Above its threshold a run " +
			"at finite n does so by chance, in a time of order log n. To follow that, set StartOverlap to about 1/√n.",
	}, err
}

func (m SubspaceModel) linearize(ctx context.Context, b *blueprint, q query, p *spread.Problem) error {
	if m.rank() == 1 {
		return m.features()[0].(spreadModel).linearize(ctx, b, q, p)
	} else if m.penalty.force() != nil {
		return errors.New("Spread covers a Subspace with a Penalty only at rank 1: leave the Penalty out, or measure StdDev with Simulate")
	}
	oja := b.algorithm.(*subspaceAlgorithm).Oja
	p.Model = spread.Follow(func(int) *spread.Closed { return oja.Linearized(q.spread.noise) }, q.stops)
	p.Thin(3)
	return need(m.rank()*m.rank() <= mostMoments, "the rank", m.rank(), "at most 10 for Spread: Simulate measures StdDev for any")
}

// String lists the settings on one line.
func (m SubspaceModel) String() string {
	p := m.parameters()
	return settingList(p.Settings()).withStep(m.step, m.jumps).after(p.Model)
}

func (m SubspaceModel) reduce(b *blueprint) (reduction, error) {
	if m.rank() == 1 {
		return m.features()[0].(reducibleModel).reduce(b)
	}
	return b.algorithm.(*subspaceAlgorithm).reduce()
}
