package scalinglimit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/learner"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/measure"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/response"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// maxNoiseValues bounds the atoms of a NoiseLaw, where each costs an integral.
const maxNoiseValues = 1000

// regressionSettings describe a regression or a classification. A nil pointer is a default.
type regressionSettings struct {
	signal, start       Distribution
	penalty             Penalty
	step                stepSize
	jumps               []float64
	noise, startOverlap float64

	labels              bool
	loss                Loss
	response            *func(v float64) float64
	noiseLaw, variances *Distribution
	decay, wander       float64
}

var (
	regressionDescription     = description{"regression", regressionSettingsOf}
	classificationDescription = description{"classification", regressionSettingsOf}
)

func regressionSettingsOf(p Parameters) []Setting {
	settings := append(p.startSettings(), settingOf("Penalty", p.Penalty), p.stepSetting())
	if p.Noise == 0 && (p.Model != "regression" || slices.ContainsFunc(p.further, func(s Setting) bool { return s.Name == "NoiseLaw" })) {
		return settings
	}
	return append(settings, settingOf("Noise", p.Noise))
}

func (m regressionSettings) parameters() Parameters {
	p := Parameters{
		Model: regressionDescription.name, Signal: m.signal, Start: m.start, StartOverlap: m.startOverlap,
		Penalty: m.penalty.plain(), StepSize: m.step.constant, Noise: m.noise,
	}
	if m.labels {
		p.Model = classificationDescription.name
	}
	p.further = settingList(nil).with(m.loss.name != "" || m.labels, "Loss", m.lossInUse()).
		with(m.response != nil, "Response", "f(v)").
		with(m.noiseLaw != nil, "NoiseLaw", m.noiseLaw).
		with(m.variances != nil, "InputVariances", m.variances).
		with(m.drifts(), "SignalDrift", fmt.Sprintf("(%g, %g)", m.decay, m.wander))
	return p
}

func (m regressionSettings) drifts() bool { return m.decay != 0 || m.wander != 0 }

func (m regressionSettings) lossInUse() Loss {
	switch {
	case m.loss.name != "":
		return m.loss
	case m.labels:
		return LogisticLoss()
	default:
		return SquaredLoss()
	}
}

func (m regressionSettings) check() error {
	return cmp.Or(m.signal.check("Signal"), m.start.check("Start"), m.penalty.check(), m.step.check(), checkJumps(m.jumps),
		needNonNegative("Noise", m.noise), checkStartOverlap(m.startOverlap), within("Loss", within(m.loss.name, m.loss.err)),
		needFunction("Response", m.response == nil || *m.response != nil), m.checkNoiseLaw(), m.checkVariances(),
		needNonNegative("the decay κ in SignalDrift", m.decay), needNonNegative("the variance ν in SignalDrift", m.wander))
}

func (m regressionSettings) checkNoiseLaw() error {
	if m.noiseLaw == nil {
		return nil
	}
	switch loss := m.lossInUse(); loss.form.Kind {
	case response.Squared, response.Logistic, response.Hinge:
		if !m.labels && m.noiseLaw.lacks(2) {
			return fmt.Errorf("NoiseLaw is %s, which has no finite variance: %s loss needs one, so use HuberLoss or AbsoluteLoss", m.noiseLaw, loss)
		}
	}
	return m.noiseLaw.valid("NoiseLaw")
}

func (m regressionSettings) checkVariances() error {
	if m.variances == nil {
		return nil
	} else if err := m.variances.check("InputVariances"); err != nil {
		return err
	}
	if lo, hi := m.variances.measure.Range(); lo < -1e-15*hi {
		return fmt.Errorf("InputVariances is %s, which reaches the negative variance %.3g: its values must be 0 or more", m.variances, lo)
	} else if hi < 1e-30 {
		return invalid("InputVariances", m.variances, "above 1e-30 for some inputs")
	}
	return nil
}

// learner returns the engine's form of checked settings.
func (m regressionSettings) learner() (_ *learner.Learner, err error) {
	defer fault.Catch(&err)
	l := &learner.Learner{
		StepSize: m.step.schedule(), Varies: m.step.varies, Ridge: m.penalty.form.Ridge,
		Signal: m.signal.measure, Start: leaning(m.start, m.startOverlap), Lean: m.startOverlap,
		Variances: unitVariance, Decay: m.decay, Wander: m.wander,
	}
	task := response.Task{Loss: m.lossInUse().form, Labels: m.labels, Noise: measure.Gaussian(m.noise)}
	if m.noiseLaw != nil {
		task.Noise = m.noiseLaw.measure
	}
	if m.variances != nil {
		l.Variances = m.variances.measure
	}
	if m.response != nil {
		task.Response = fault.Guard("Response", "v", *m.response)
	}
	first := l.First().Fields
	l.Model = response.New(task, math.Sqrt(cmp.Or(first.Signal, first.Rest, 1)))
	if l.CostlyAtoms() > maxNoiseValues {
		return nil, fmt.Errorf("NoiseLaw has %d values: unless the loss depends on y − u alone, it may have %d", l.CostlyAtoms(), maxNoiseValues)
	}
	if task.Loss.Kind == response.Own {
		err = unlessCostly(func() error { return m.checkOwnLoss(l.Model, first) })
	}
	return l, err
}

// unlessCostly makes a check, if its averages are affordable. The real algorithm does not need them.
func unlessCostly(check func() error) (err error) {
	defer func() {
		if errors.Is(err, response.ErrCostly) {
			err = nil
		}
	}()
	defer fault.Catch(&err)
	return check()
}

var unitVariance = Point(1).measure

// checkOwnLoss refuses a slope whose mean square is not finite at the start.
func (m regressionSettings) checkOwnLoss(model *response.Model, first response.Fields) error {
	if !fault.Finite(model.Gains(first, 1e-4).Square) {
		return errors.New("the function given to LossFromSlope is infinite, or too large to square, at the Start: it must be finite for every prediction")
	}
	if m.noiseLaw != nil && m.noiseLaw.tail > 0 && !m.labels && model.TailShare(first) > 1e-7 {
		return fmt.Errorf("NoiseLaw is %s, whose tails give the slope in LossFromSlope no finite variance, or all but none: use a slope that grows more slowly", m.noiseLaw)
	}
	return nil
}

func checkStartOverlap(q float64) error {
	return need(math.Abs(q) < 1, "StartOverlap", q, "between −1 and 1")
}

// leaning returns the law of what is left of the start, √(1 − q²)·z, once it has the overlap q.
func leaning(start Distribution, q float64) *measure.Measure {
	if q == 0 {
		return start.measure
	}
	return start.measure.Scaled(math.Sqrt(1 - q*q))
}

func (m regressionSettings) compile() (*blueprint, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	l, err := m.learner()
	if err != nil {
		return nil, err
	}
	parameters := m.parameters()
	r := &regression{Learner: l, settings: m, plain: parameters.further == nil}
	b := &blueprint{parameters: parameters, names: r.names(), metric: mseMetric, theory: r, algorithm: r.algorithm(), timeline: m.step.timeline(m.jumps)}
	if m.labels {
		b.metric = metric{accuracyName, higher}
	}
	if m.response != nil || l.Loss.Kind == response.Own && !l.OfGap() {
		b.saddle = l.Saddle
		b.saddleNote = "The start has no overlap with the signal and nothing pulls it there, so the limit stays at 0. A run at finite n may escape by chance, " +
			"in a time of order log n. To follow that, give Start some width and set StartOverlap to about 1/√n."
	}
	if variance, _ := l.Variances.Moments(); l.Loss.Kind == response.Squared && m.step.constant*variance >= 2 {
		b.unstable = fmt.Sprintf("StepSize is %g, and the MSE is sure to settle only below %.6g", m.step.constant, 2/variance)
		_, noise := l.Noise.Moments()
		b.unsettled = m.penalty.force() == nil && l.OfGap() && noise > 0
	}
	return b, nil
}
