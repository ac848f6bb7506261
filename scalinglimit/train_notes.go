package scalinglimit

import (
	"context"
	"errors"
	"fmt"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/trainmoments"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/stride"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// A row a has h = η‖a‖²/(B(1 − β)): the share of its own residual that it removes in the end. The
// closures have been held against runs up to these values of h.
const (
	trustedLongest     = 2   // for the longest row, in the diagonal closure
	trustedWideLongest = 1   // the same, with at most two rows for each axis
	trustedMean        = 3.2 // for the mean over rows, in the Gaussian closure
	trustedOutlier     = 30  // for the longest row there: its bounded gradient makes jumps that are not normal
)

const lossyCause = "the columns differ so much in size that rounding hides some directions: standardise them"

// pull is h/‖a‖² at the peak rate.
func (s trainSetUp) pull(last int) float64 {
	return s.schedule.peak(last) / (float64(s.problem.batch) * (1 - s.momentum))
}

// diagonalLimit is the h up to which the diagonal closure holds for the table.
func (s trainSetUp) diagonalLimit() float64 {
	if len(s.problem.matrix) <= 2*s.table.Rank() {
		return trustedWideLongest
	}
	return trustedLongest
}

func (s trainSetUp) methodNotes(method trainmoments.Method, last int) (notes []string) {
	add := func(applies bool, format string, args ...any) {
		if applies {
			notes = append(notes, fmt.Sprintf(format, args...))
		}
	}
	const (
		approximation = "This is an approximation, the %s. Error leaves out the closure's own error, which Compare measures."
		longRow       = "The longest row has h = η‖a‖²/(B(1 − β)) = %.3g. Above %g the closure can be far off on this table: "
	)
	gaussian := !s.table.Quadratic()
	mean, longest := s.pull(last)*s.table.MeanRow(), s.pull(last)*s.table.LongestRow
	add(method.Diagonal, approximation, diagonalClosure)
	add(method.Diagonal && longest > s.diagonalLimit(), longRow+"check with Simulate.", longest, s.diagonalLimit())
	add(gaussian, approximation, gaussianClosure)
	add(gaussian && mean > trustedMean, "The rate is large for the batch: η‖a‖²/(B(1 − β)) averages %.3g over the rows. "+
		"Above %g the closure can be far off: check with Simulate.", mean, trustedMean)
	add(gaussian && mean <= trustedMean && longest > trustedOutlier,
		longRow+"look for outlying rows, raise Batch, or check with Simulate.", longest, float64(trustedOutlier))
	add(s.schedule.own && method.Tolerance > 0 && last > stride.EveryStep, "Past step %d, LearningRateFunc is read at intervals of 1/%d of the "+
		"steps so far, so a briefer change can be missed. Tolerance(0) reads every step.", stride.EveryStep, stride.EveryStep/2)
	return notes
}

// shuffledNotes give the accuracy of the closure for shuffled epochs, as it was found against runs,
// for an excess loss that goes from first to final.
func (s trainSetUp) shuffledNotes(first, final float64, last int) []string {
	const steepFall = 100 // below which the error of the rate of decay has not yet built up
	notes := []string{"This is an approximation, the " + shuffledClosure + ", and Error leaves out its own error, which Compare measures. " +
		"At large rates its excess loss is low: by about 10% on a thousand rows, 30% on a few hundred, and half on a few dozen."}
	if final > s.table.Least && first > steepFall*final {
		notes = append(notes, "The rows can be fitted almost exactly. The closure then misses the rate of decay by some percent, "+
			"so after a fall of many decades it can be off by a large factor: check with Simulate.")
	}
	return append(notes, s.parameters().shortBatchNotes(last)...)
}

// shortBatchNotes name a short last batch, if shuffled epochs reach one.
func (p TrainParameters) shortBatchNotes(last int) []string {
	if p.DropLast || p.Rows%p.Batch == 0 || p.Rows < p.Batch || last <= p.Rows/p.Batch {
		return nil
	}
	return []string{fmt.Sprintf("Each epoch ends on a short batch, of %d in place of %d, whose step is noisier. "+
		"To avoid that, set the model's Shuffle and DropLast, or take a Batch that divides the %d rows.", p.Rows%p.Batch, p.Batch, p.Rows)}
}

func (s trainSetUp) tableNotes() []string {
	switch d := s.problem.dimension; {
	case s.problem.kind == softmaxKind: // whose optimum is not sought
	case !s.table.HasOptimum():
		return []string{noOptimumNote}
	case s.table.Lossy:
		return []string{"The true least loss may be far lower, and the excess loss and the MSE far higher, as " + lossyCause + "."}
	case s.table.Rank() < d && s.problem.ridge == 0 && s.start != nil: // from 0 it is the shortest, as anyone expects
		return []string{fmt.Sprintf("The %d columns have rank %d, to rounding, so the optimum is the one nearest the start.", d, s.table.Rank())}
	}
	return nil
}

// stabilityNotes says whether the rate is ever above the largest stable one.
func (s trainSetUp) stabilityNotes(ctx context.Context, last int) ([]string, error) {
	if !s.table.HasOptimum() {
		return nil, nil
	}
	peak := s.schedule.peak(last)
	run := s.training()
	if s.shuffle {
		run.Batch = s.likeBatch()
	}
	limit, err := run.StabilityNear(ctx, peak)
	var note string
	switch {
	case errors.As(err, new(*fault.UndecidedError)):
		return []string{"Whether this rate is stable could not be told: check that the curves level off."}, nil
	case err != nil:
		return nil, err
	case s.shuffle && s.table.Quadratic() && peak > limit.Rate/2:
		note = "The rate reaches %.4g, and with as much noise from rows drawn with replacement the largest stable rate is %.4g. " +
			"Past half of that, rare runs can make much of the mean, and both a prediction and a few runs can be far off."
	case peak <= limit.Rate:
		return nil, nil
	case !s.table.Quadratic():
		note = "Training diverges from the optimum, and wanders at a distance: the rate reaches %.4g, and the largest that is stable there is %.4g."
	case s.schedule.at(max(last, 1)) > limit.Rate:
		note = "Training diverges in mean square: the rate reaches %.4g, and the largest stable rate is %.4g. Rare runs make the mean, so a few may look calm."
	default:
		note = "Training diverges in mean square for a while: the rate reaches %.4g, and the largest stable rate is %.4g."
	}
	return append([]string{fmt.Sprintf(note, peak, limit.Rate)}, outlierNotes(limit.Outliers)...), nil
}

// likeBatch is the one size of batch that is as noisy as those of a shuffled epoch: their harmonic mean.
func (s trainSetUp) likeBatch() int {
	rows, batch := len(s.problem.matrix), s.problem.batch
	if s.dropLast || rows%batch == 0 || rows < batch {
		return batch
	}
	return int(float64(s.epochSteps()) / (float64(rows/batch)/float64(batch) + 1/float64(rows%batch)))
}

// runNotes warn where the mean of the runs misleads, if that is quick to tell.
func (s trainSetUp) runNotes(ctx context.Context, last int) ([]string, error) {
	if s.isFederated() {
		return s.roundRunNotes(ctx, last)
	}
	rank := float64(s.table.Rank())
	if s.adam || !s.table.HasOptimum() || 2*float64(len(s.problem.matrix))*rank*rank > affordableStep {
		return nil, nil
	}
	notes, err := s.stabilityNotes(ctx, last)
	if err != nil || notes != nil || !s.table.Quadratic() {
		return notes, err
	}
	limit, err := s.training().Stability(ctx)
	if err != nil || s.schedule.peak(last) <= limit.Rate/2 {
		return nil, err
	}
	return []string{fmt.Sprintf("The rate is over half the largest stable one, %.4g. Rare runs can then make much of the mean, "+
		"so the runs' mean and its standard error may be too low: hold them against Moments.", limit.Rate)}, nil
}

func outlierNotes(rows []int) []string {
	if rows == nil {
		return nil
	}
	return []string{fmt.Sprintf("Outliers set the largest stable rate: the training rows %d, counting from 0, whose lines in the file are in the Split's TrainLines. Check them, or raise Batch.", rows)}
}

// explain turns an engine's report of divergence into one that says what to change.
func (s trainSetUp) explain(ctx context.Context, what string, err error) error {
	diverged, ok := errors.AsType[*stride.DivergedError](err)
	if !ok {
		return err
	}
	clock, advice := "step", "lower LearningRate"
	switch {
	case s.isFederated():
		clock, advice = "round", s.roundsAdvice(ctx)
	case s.table.HasOptimum() && !s.shuffle:
		if limit, err := s.training().Stability(ctx); err == nil {
			advice += fmt.Sprintf(" to below %.4g, the largest stable rate%s", limit.Rate, noteLines(outlierNotes(limit.Outliers)))
		}
	}
	return fmt.Errorf("the %s %w by %s %d: %s", what, ErrDiverged, clock, diverged.Step, advice)
}
