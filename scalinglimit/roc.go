package scalinglimit

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/joint"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/ensemble"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/store/table"
)

// ROC is the trade-off in telling the signal's nonzero entries from its zeros, by calling
// an entry nonzero when its estimate is at least a threshold.
type ROC struct {
	Time float64
	// ByMagnitude says that the threshold is on |x|, as it is when the signal can be negative.
	ByMagnitude bool
	// The thresholds fall, so both rates rise from 0 to 1.
	Thresholds, FalsePositive, TruePositive []float64
	// The standard errors across trials are nil for a limit, and for a single trial.
	FalsePositiveStdErr, TruePositiveStdErr []float64
	// Area is the area under the curve, by the trapezoid rule.
	Area float64
}

// ROC returns the trade-off at a recorded time. The signal must have zeros and other values.
func (p Population) ROC(t float64) (ROC, error) {
	zeros, t, err := p.Given(0).lawsAt(t)
	if err != nil {
		return ROC{}, within("ROC", err)
	}
	support, _, err := p.GivenNonzero().lawsAt(t)
	err = errors.Join(err, p.checkZeros())
	if err != nil {
		return ROC{}, within("ROC", err)
	}

	both := p.score(append(slices.Clone(joint.Pool(zeros)), support...))
	lo, hi := both.Range()
	thresholds := joint.Subdivide(both, floats.Span(make([]float64, 101), lo, math.Nextafter(hi, math.Inf(1))), 0.002)
	rates := func(laws []joint.Law) ensemble.Summary {
		rows := make([][]float64, len(laws))
		for i, law := range laws {
			for _, below := range slices.Backward(joint.Below(p.score(law), thresholds...)) {
				rows[i] = append(rows[i], 1-below)
			}
			rows[i][0], rows[i][len(thresholds)-1] = 0, 1
		}
		return ensemble.Summarize(rows)
	}
	falses, trues := rates(zeros), rates(support)
	slices.Reverse(thresholds)
	roc := ROC{
		Time: t, ByMagnitude: p.signed(), Thresholds: thresholds,
		FalsePositive: falses.Mean, FalsePositiveStdErr: falses.StdErr,
		TruePositive: trues.Mean, TruePositiveStdErr: trues.StdErr,
	}
	for j := range thresholds[1:] {
		roc.Area += (falses.Mean[j+1] - falses.Mean[j]) * (trues.Mean[j+1] + trues.Mean[j]) / 2
	}
	return roc, nil
}

// TruePositiveRate is the share of the nonzero entries that are found, at each time, by
// the threshold that calls the given share of the zeros nonzero.
func (p Population) TruePositiveRate(falsePositiveRate float64) (Curve, error) {
	zeros, errZeros := p.Given(0).laws()
	support, errSupport := p.GivenNonzero().laws()
	valid := need(falsePositiveRate > 0 && falsePositiveRate < 1, "the false-positive rate", falsePositiveRate, "between 0 and 1")
	if err := cmp.Or(valid, errZeros, errSupport, p.checkZeros()); err != nil {
		return Curve{}, within("TruePositiveRate", err)
	}
	curve, err := p.gapsOnly().tabulate(fmt.Sprintf("true-positive rate at %g false", falsePositiveRate), func(time int) (rates []float64) {
		nonzero := support(time)
		for replica, law := range zeros(time) {
			rates = append(rates, p.detected(law, nonzero[replica], falsePositiveRate))
		}
		return rates
	})
	if err != nil {
		return Curve{}, err
	}
	floor := p.withRipples().floor
	return p.doubted(curve, func(time int, rate float64) (float64, bool) {
		at := func(falseRate float64) float64 { return p.detected(zeros(time)[1], support(time)[1], falseRate) }
		fewer, more := falsePositiveRate-p.floor, falsePositiveRate+p.floor
		return floor + max(0, rate-at(fewer), at(more)-rate), fewer <= 0 || more >= 1
	})
}

// detected is the true-positive rate of one replica.
func (p Population) detected(zeros, support joint.Law, falsePositiveRate float64) float64 {
	if falsePositiveRate <= 0 || falsePositiveRate >= 1 {
		return max(0, min(falsePositiveRate, 1))
	}
	threshold := joint.Quantile(p.score(zeros), 1-falsePositiveRate)
	// Estimates tied at the threshold are called nonzero by lot.
	around := []float64{threshold, math.Nextafter(threshold, math.Inf(1))}
	falses, trues := joint.Below(p.score(zeros), around...), joint.Below(p.score(support), around...)
	rate := 1 - trues[1]
	if tied := falses[1] - falses[0]; tied > 1e-9 {
		rate += (trues[1] - trues[0]) * (falses[1] - (1 - falsePositiveRate)) / tied
	}
	return rate
}

func (p Population) checkZeros() error {
	if p.signal != nil && !slices.Contains(p.signal.Heavy().Values, 0) {
		return errors.New("the signal has no zeros to tell from its support: use Sparse, or a Mixture with Point(0)")
	}
	return nil
}

// signed reports whether the signal is negative with more than a negligible chance.
func (p Population) signed() bool { return p.signal.Below(0) > 1e-6 }

// score is the distribution of what the threshold applies to.
func (p Population) score(m joint.Marginal) joint.Marginal {
	if p.signed() {
		return joint.Magnitude{Of: m}
	}
	return m
}

// String is a table of the trade-off, thinned to about a dozen rows.
func (r ROC) String() string {
	return fmt.Sprintf("ROC at t = %g, with area %.4f\n", r.Time, r.Area) + table.Text("threshold", r.Thresholds,
		table.Show("false positive", "%.4f", r.FalsePositive), table.Show("true positive", "%.4f", r.TruePositive))
}
