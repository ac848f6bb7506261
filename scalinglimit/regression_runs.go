package scalinglimit

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/learner"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/online"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/response"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// runAccuracy is that of a trial's loss and accuracy, which are integrals over a fresh sample.
const runAccuracy = 1e-6

func (r *regression) algorithm() algorithm {
	a := &vectorAlgorithm{r.coordinates(), r.rule}
	a.complete()
	if r.Drifts() {
		return driftingAlgorithm{a}
	}
	return a
}

// driftingAlgorithm is a vectorAlgorithm whose trials each move their own signal.
type driftingAlgorithm struct{ from *vectorAlgorithm }

func (a driftingAlgorithm) at(dimension int, laws sampleLaws) (*trialPlan, error) {
	plan, err := a.from.at(dimension, laws)
	if err == nil {
		plan.notes, plan.signal = plan.allNotes(), nil
	}
	return plan, err
}

func (r *regression) rule(signal []float64, laws sampleLaws) (_ *vectorRule, err error) {
	defer fault.Catch(&err)
	m, n := r.settings, len(signal)
	notes, err := r.review(n, laws)
	if err != nil {
		return nil, err
	}
	step := r.step(laws)
	if m.variances != nil {
		step.Scales = r.Scales(n)
		notes = append(notes, varianceNotes(step.Scales, signal, m.variances.Mean())...)
	}
	rule := &vectorRule{notes: notes, review: r.reviewRuns(), start: func(x []float64, from float64, key random.Key) online.Process {
		step := step
		step.StepSize = m.step.after(from)
		if r.plain {
			return step.Regression.Start(x, signal, key)
		}
		return step.Start(x, signal, key)
	}}
	if !r.plain {
		rule.observe = func(p online.Process) []float64 {
			return r.report(learner.Observe(p.State(), p.(online.Tracker).Signal(), step.Scales), runAccuracy)
		}
	}
	return rule, nil
}

// step is the engine's form of one step, but for its StepSize and Scales.
func (r *regression) step(laws sampleLaws) online.Linear {
	m := r.settings
	step := online.Linear{Gain: r.Sample, Decay: m.decay, Wander: m.wander}
	step.Regression = online.Regression{Noise: m.noise, Inputs: laws.inputs, NoiseLaw: laws.noise, Penalty: m.penalty.form}
	if m.noiseLaw != nil {
		step.Noise, step.NoiseLaw = 1, online.Law{Draw: r.Noise.Draw}
	}
	return step
}

// reviewRuns returns a trialPlan's review, which may be nil.
func (r *regression) reviewRuns() func(*Runs) []string {
	if r.settings.response == nil || math.IsInf(r.Saddle(), 1) {
		return nil
	}
	return func(runs *Runs) []string { // an even Response cannot tell −ξ from ξ
		return flipNotes(runs, r.settings.signal.MeanSquare()/2, "fits as well as ξ, but counts against the MSE")
	}
}

// review refuses runs that cannot be, and notes why others may stray from the limit.
func (r *regression) review(n int, laws sampleLaws) ([]string, error) {
	m, shaped := r.settings, laws.noise.Rademacher || laws.noise.Draw != nil
	if m.decay > float64(n) {
		return nil, fmt.Errorf("the decay κ in SignalDrift is %g: it must be at most the Dimension, %d, as each step keeps 1 − κ/n of the signal", m.decay, n)
	} else if shaped && m.noiseLaw != nil {
		return nil, errors.New("NoiseShape and NoiseLaw both give the law of the noise: set only NoiseLaw")
	}
	rate := m.step
	if !r.plain {
		rate.constant = m.decay
		if err := unlessCostly(func() error { rate.constant += r.firstRate(n); return nil }); err != nil {
			return nil, err
		}
	}
	notes, err := checkStiffness(n, rate, m.penalty)
	squared := r.OfGap() && r.Loss.Kind == response.Squared
	if n, τ := float64(n), m.step.constant; squared && m.variances == nil && τ < 2 && τ*(n+2) >= 2*n && !laws.inputs.Rademacher {
		notes = append(notes, fmt.Sprintf(
			"Dimension %g is too small to be stable at StepSize %g, though the limit is: with Gaussian inputs the MSE grows unless τ < 2n/(n + 2).", n, τ))
	}
	if shaped && m.noise > 0 && (r.Labels || r.Loss.Kind != response.Squared) {
		notes = append(notes, "The limit takes Noise as Gaussian, and with this loss the NoiseShape matters: to predict these runs, give the model a NoiseLaw.")
	}
	if m.noiseLaw != nil && m.noiseLaw.lacks(4) && !r.Labels && r.Loss.Kind == response.Squared {
		notes = append(notes, "The NoiseLaw has no fourth moment, so the mean MSE rests on rare, large errors: most trials fall below it, and their standard error is too small.")
	}
	return notes, err
}

// firstRate is how fast the loss first pulls a coordinate back. It counts the noise of one step, without
// which the slope at a kink has no bound.
func (r *regression) firstRate(n int) float64 {
	variance, _ := r.Variances.Moments()
	first, pace := r.First().Fields, r.settings.step.constant*variance
	first.Rest += pace * pace * r.Gains(first, 1e-3).Square / float64(n)
	if first.Rest == 0 {
		return 0
	}
	return pace * math.Abs(r.Gains(first, 1e-3).Slope)
}

// varianceNotes says if the inputs' variances fall short of their law, or a few of them dominate.
func varianceNotes(scales []float32, signal []float64, want float64) []string {
	var sum, power, weighted float64
	for i, scale := range scales {
		λ, square := float64(scale)*float64(scale), signal[i]*signal[i]
		sum, power, weighted = sum+λ, power+square, weighted+λ*square
	}
	n, top := float64(len(scales)), float64(slices.Max(scales))
	switch {
	case math.Abs(sum/n-want) > 0.1*want:
		return []string{fmt.Sprintf("At Dimension %g the inputs' mean variance is %.3g, against %.3g for InputVariances, as its large values are rare: raise Dimension.", n, sum/n, want)}
	case math.Abs(weighted-want*power) > 0.1*want*power:
		return []string{fmt.Sprintf("At Dimension %g the inputs that carry the signal have the mean variance %.3g, against %.3g for InputVariances, as they are few: raise Dimension.", n, weighted/power, want)}
	case top*top > sum/10 && top*top > 2*want:
		return []string{fmt.Sprintf("At Dimension %g one input has %.0f%% of all the variance, so expect a gap from the limit: raise Dimension.", n, 100*top*top/sum)}
	default:
		return nil
	}
}

// flipNotes says if some trials ended near −ξ, with an overlap below −margin, and what that means.
func flipNotes(runs *Runs, margin float64, meaning string) []string {
	var flipped int
	for _, overlaps := range runs.averages.rows(overlapName) {
		if overlaps[len(overlaps)-1] < -margin {
			flipped++
		}
	}
	if flipped == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%d of the %d trials found −ξ, which %s. A positive StartOverlap picks the sign.", flipped, runs.Trials, meaning)}
}
