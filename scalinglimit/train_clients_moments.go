package scalinglimit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/dataset"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/federated"
)

// The work of predicting rounds, in multiplications.
const (
	affordableRounds = 5e9  // exactly, in a second or so
	samplingWork     = 3e8  // that the samples get, unless the fewest need more
	maxRoundsWork    = 1e13 // about an hour
)

const (
	maxRounds      = 1_000_000 // of a prediction, which takes each
	sampledMethod  = "recursion with sampled local work"
	roundsRounding = 1e-9 // the relative error of the exact recursion, from the weights' quadrature
)

// checkRoundsPredictable refuses federated training that can only be simulated.
func (m TrainModel) checkRoundsPredictable() error {
	const measured = "with Clients, %s is measured, and not predicted: use Simulate for its curves, and Tune for its rates"
	switch {
	case m.federation.scaffold:
		return fmt.Errorf(measured, "ControlVariates")
	case m.problem.kind != leastSquaresKind:
		return fmt.Errorf(measured, m.problem.kind)
	}
	size := float64(min(len(m.problem.matrix), m.problem.dimension) + 1)
	entries := float64(len(m.round().Clients)) * size * size
	return need(entries <= federated.MaxEntries, "for a prediction, clients × (columns + 1)²", fmt.Sprintf("%.3g", entries), "at most 4e6; use Simulate")
}

// checkRounds is check for federated training.
func (b TrainMomentsBuilder) checkRounds() error {
	rounds, err := b.steps.list()
	if err != nil {
		return err
	}
	last := rounds[len(rounds)-1]
	return cmp.Or(b.model.schedule.check(), b.model.checkPredictable(), b.tolerance.check(1e-3),
		need(last <= maxRounds, "with Clients, the last round", last, fmt.Sprint("at most ", maxRounds)),
		need(!b.exact || !b.model.round().Shuffled, "Exact", "set", "left out for shuffled local work, which has no exact moments"))
}

// roundSamples picks the samples of local work, or none for the exact law, when the law at each of so
// many rates has so many uses.
func (b TrainMomentsBuilder) roundSamples(plan federated.Plan, rates, uses int) (federated.Samples, error) {
	var samples federated.Samples
	work, size := plan.ExactWork(uses), float64(plan.Rank()+1)
	if plan.Round.Shuffled || b.approximate || !b.exact && float64(rates)*work > affordableRounds {
		samples = plan.Afford(samplingWork/float64(rates), uses, 2*federated.Groups)
		work = 2 * float64(samples.To) * plan.SampleWork(uses)
	}
	work = float64(rates) * (work + float64(uses)*size*size*size*min(size, federated.MaxTabulated))
	return samples, need(work <= maxRoundsWork, "the work of this prediction", fmt.Sprintf("%.2g multiplications", work),
		"at most 1e13; take fewer rounds or less local work, leave out Exact, or use Simulate")
}

func (b TrainMomentsBuilder) predictRounds(ctx context.Context, s trainSetUp, predictor *federated.Predictor) (*TrainMoments, error) {
	rounds, _ := b.steps.list()
	last, plan := rounds[len(rounds)-1], s.federatedPlan()
	rates := 1
	for round := 2; round <= last; round++ {
		if plan.Rate(round) != plan.Rate(round-1) {
			rates++
		}
	}
	samples, err := b.roundSamples(plan, rates, max(1, last/rates))
	if err != nil {
		return nil, err
	}
	courses, err := predictor.Courses(ctx, plan, samples, rounds)
	if err != nil {
		return nil, s.explain(ctx, "prediction", err)
	}
	notes, err := s.roundStabilityNotes(ctx, predictor, samples, last)
	if err != nil {
		return nil, err
	}
	peak := s.schedule.peak(last)
	missed, err := predictor.MissedShare(ctx, plan, samples, peak)
	if err != nil {
		return nil, err
	}
	notes = slices.Concat(notes, samplingNotes(plan, samples, peak, "Error estimates what that leaves to chance."), missedNoiseNotes(missed), s.tableNotes())
	m := &TrainMoments{
		Parameters: s.parameters(), Optimum: s.table.Optimum(plan.Start), LeastLoss: s.table.Least, Steps: rounds, Approximate: samples.To > 0,
		Notes: notes,
	}
	m.trainCurves = s.curvesOf(append(courses, []dataset.Measures{plan.Measure(plan.Start, m.Optimum)}), m.Notes, func(name string, values [][]float64) Curve {
		const rounding = 1e-15 // of the first value, which the later ones are differences from
		c, first := curveOfSteps(name, rounds, func(i int) float64 { return values[0][i] }).predicted(nil), values[len(courses)][0]
		for i, value := range c.Values {
			c.Error[i] = roundsRounding*math.Abs(value) + rounding*math.Abs(first)
			var others []float64
			for _, other := range values[1:len(courses)] {
				others = append(others, other[i])
			}
			if others != nil {
				c.Error[i] += federated.SamplingError(value, others)
			}
		}
		return c
	})
	return m, nil
}

// samplingNotes say that a result rests on samples of the local work, if it does.
func samplingNotes(plan federated.Plan, samples federated.Samples, rate float64, accuracy string) []string {
	if samples.To == 0 {
		return nil
	}
	notes := []string{fmt.Sprintf("This is an approximation: each client's local work is drawn from %d samples of its batches. %s", samples.To, accuracy)}
	h := plan.Overshoot(rate)
	if h > trustedLongest {
		notes = append(notes, fmt.Sprintf("A row has h = η‖a‖²/B = %.3g in its smallest batch. Above %d a local step overshoots on it, so rare "+
			"batches that the samples miss can raise the mean: check with Simulate.", h, trustedLongest))
	}
	return notes
}

// missedNoiseNotes warn that the samples lack a share of the rows' noise.
func missedNoiseNotes(share float64) []string {
	const telling = 0.15 // chance alone seldom passes it, and Error covers less
	if share < telling {
		return nil
	}
	return []string{fmt.Sprintf("The samples lack about %.0f%% of the rows' noise, which comes from the rare rounds that end on an outlier. "+
		"So the loss can be higher than Error allows: check with Simulate.", 100*share)}
}

// roundStabilityNotes say whether the local rate is ever unstable.
func (s trainSetUp) roundStabilityNotes(ctx context.Context, predictor *federated.Predictor, samples federated.Samples, last int) ([]string, error) {
	peak := s.schedule.peak(last)
	if peak == 0 {
		return nil, nil
	}
	stable, err := predictor.Stable(ctx, s.federatedPlan(), samples, peak)
	if stable || err != nil {
		return nil, err
	}
	return []string{fmt.Sprintf("Training diverges in mean square while the local rate is %.4g, as it is above the LargestStableRate. "+
		"Rare runs make the mean, so a few may look calm.", peak)}, nil
}

// roundRunNotes warn that the mean of the runs misleads, if that is quick to tell.
func (s trainSetUp) roundRunNotes(ctx context.Context, last int) ([]string, error) {
	const quick = 1e8 // multiplications, which take no time that a user would notice
	plan, uses := s.federatedPlan(), federated.StabilityUses
	predictable := s.checkPredictable() == nil
	if !predictable {
		return nil, nil
	}
	var samples federated.Samples
	work := plan.ExactWork(uses)
	if plan.Round.Shuffled {
		samples = plan.Afford(quick/10, uses, 2*federated.Groups)
		work = float64(samples.To) * plan.SampleWork(uses)
	}
	if work > quick {
		return nil, nil
	}
	return s.roundStabilityNotes(ctx, s.newPredictor(), samples, last)
}

// roundStability finds the largest stable local rate.
func (s trainSetUp) roundStability(ctx context.Context) (*TrainStability, error) {
	const exactWidth, sampledWidth = 1e-6, 1e-3 // the digits that Stability promises; finer than samples agree
	plan, width := s.federatedPlan(), exactWidth
	uses := federated.StabilityUses
	var samples federated.Samples
	if plan.Round.Shuffled || federated.StabilityRates*plan.ExactWork(uses) > affordableSteps {
		samples, width = plan.Afford(samplingWork/4, uses, 2*federated.Groups), sampledWidth
	}
	predictor := s.newPredictor()
	rate, err := predictor.LargestStableRate(ctx, plan, samples, plan.SafeRate(), width)
	result := &TrainStability{Parameters: s.parameters(), Rate: rate}
	if err != nil || samples.To == 0 {
		return result, err
	}
	result.Error, err = predictor.StableRateError(ctx, plan, samples, rate)
	result.Notes = samplingNotes(plan, samples, rate, stableRateAccuracy(rate, result.Error))
	return result, err
}

// stableRateAccuracy words the error of a stable rate that rests on samples.
func stableRateAccuracy(rate, doubt float64) string {
	if doubt >= rate {
		return "They disagree too much to give an error: the true rate may be far lower, or higher."
	}
	return fmt.Sprintf("By their scatter, the true rate lies between %.4g and %.4g.", rate-doubt, rate+doubt)
}

// roundsAdvice says what to change when federated training diverges.
func (s trainSetUp) roundsAdvice(ctx context.Context) string {
	if s.checkPredictable() == nil {
		limit, err := s.roundStability(ctx)
		if err == nil {
			return fmt.Sprintf("lower ServerRate, or lower LearningRate to below %.3g, the largest stable rate", limit.Rate)
		}
	}
	return "lower ServerRate or LearningRate"
}
