package federated

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/dataset"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
)

// Groups is the number of parts of the samples, whose scatter measures their error. They are
// independent but for the quantile.
const Groups = 4

// MaxEntries bounds clients × (rank + 1)², so that the fewest samples of all fit in about 600 MB.
const MaxEntries = 4e6

// overhead is the time of setting up one client's small matrices, as a number of multiplications.
const overhead = 2e4

// ExactWork is about the multiplications of so many uses of the exact law at one rate.
func (p Plan) ExactWork(uses int) float64 {
	n, clients := float64(p.Rank()+1), float64(len(p.Round.Clients))
	once := float64(p.Round.Steps) * (2*float64(len(p.Features))*n*n + clients*(6*n*n*n+overhead))
	if n <= MaxTabulated {
		uses = min(uses, triangle(int(n)))
	}
	return once * float64(uses)
}

// SampleWork is about the multiplications that one sample of every client adds to so many uses of a law.
func (p Plan) SampleWork(uses int) float64 {
	const rowOverhead = 300 // of drawing and gathering a row, in the multiplications that its time would do
	n, clients := float64(p.Rank()+1), float64(len(p.Round.Clients))
	using := 2 * n * n * n * float64(uses)
	if n <= MaxTabulated {
		using = min(using, n*n*n*n/2)
	}
	return p.Round.rowsRead(p.Batch)*(2*n*n+rowOverhead) + clients*(using+overhead)
}

// Afford returns the samples that some work pays for, in lots of the given size, and at least one lot.
func (p Plan) Afford(work float64, uses, lot int) Samples {
	const most = 4096 // whose chance is near 1%, which is as fine as a plan needs
	n := float64(p.Rank() + 1)
	fit := 2 * Groups * MaxEntries / (n * n * float64(len(p.Round.Clients)))
	return Samples{To: lot * max(1, int(min(work/p.SampleWork(uses), fit, most))/lot)}
}

// Courses returns the expected measures at each of the rising stops. With samples, whose count must
// be a multiple of 2·Groups, the course from all of them is followed by that from each group, and,
// if some client's round skims its rows, by that from all once they are calibrated.
func (p *Predictor) Courses(ctx context.Context, plan Plan, s Samples, stops []int) ([][]dataset.Measures, error) {
	courses, last := make([][]dataset.Measures, 1), stops[len(stops)-1]
	if s.count() > 0 {
		courses = make([][]dataset.Measures, 1+Groups)
		if slices.ContainsFunc(p.clients, p.localWork(plan, 0).skims) {
			courses = append(courses, nil)
		}
	}
	bar := progress.Start("Predicting rounds", float64(len(courses))*float64(last+1))
	defer bar.Close()
	var changes [][]sample // all the samples at the first rate, which the groups share
	firstRate := plan.Rate(1)
	for i := range courses {
		part := s
		part.calibrated = i > Groups
		if i > 0 && i <= Groups {
			part = s.group(i - 1)
		}
		lawAt := func(rate float64, uses int) (l law, err error) {
			if rate != firstRate || s.count() == 0 {
				return p.lawAt(ctx, plan, rate, part, uses)
			}
			w := p.localWork(plan, rate)
			if changes == nil {
				changes, err = p.sampleChanges(ctx, w, s)
			}
			if err != nil {
				return l, err
			}
			own := make([][]sample, len(changes))
			for k, all := range changes {
				strata := len(all) / s.count()
				own[k] = all[strata*(part.From-s.From) : strata*(part.To-s.From)]
			}
			l = p.newLaw(ctx, w, plan.Round.Participants, own, part.calibrated, uses)
			if i == 0 { // for the test of stability that usually follows
				p.recent = append(p.recent, knownLaw{lawKey{w.Local, s, w.batch, plan.Round.Participants, rate}, l})
			}
			return l, nil
		}
		err := p.walk(ctx, plan, last, lawAt, func(round int, at dataset.Measures) bool {
			bar.Add(1)
			if round == stops[len(courses[i])] {
				courses[i] = append(courses[i], at)
			}
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return courses, nil
}

// SamplingError bounds the error of a value from all the samples, given those of the other Courses.
// The groups' scatter shows chance, and their mean shows the bias of few samples. Calibration shows
// a rare row that every group holds too often, or too seldom.
func SamplingError(value float64, others []float64) float64 {
	const standardErrors = 6 // Student's law with 3 degrees of freedom passes that once in a hundred times
	var imbalance float64
	for _, calibrated := range others[Groups:] {
		imbalance = 2 * math.Abs(calibrated-value) // doubled, as it is an estimate and no bound
	}
	mean, deviation := stat.MeanStdDev(others[:Groups], nil)
	return imbalance + math.Abs(mean-value) + standardErrors*stat.StdErr(deviation, Groups)
}

// MissedShare is about the share of the rows' noise that the samples lack. A row counts most near the end
// of a round, and they may never have found the loudest ones there.
func (p *Predictor) MissedShare(ctx context.Context, plan Plan, s Samples, rate float64) (float64, error) {
	if s.count() == 0 {
		return 0, nil
	}
	l, err := p.lawAt(ctx, plan, rate, s, StabilityUses)
	return ratio(l.hearing.due-l.hearing.heard, l.hearing.due), err
}

// Overshoot is the largest h = η‖a‖²/B, with B for the smallest batch in which the row a can be.
func (p Plan) Overshoot(rate float64) (h float64) {
	for _, rows := range p.Round.Clients {
		smallest, short := p.Batch, len(rows)%p.Batch
		if p.Round.Shuffled && short > 0 && p.Round.StepsOn(len(rows), p.Batch)*p.Batch > len(rows) {
			smallest = short
		}
		for _, i := range rows {
			h = max(h, rate*vector.Dot(p.Features[i], p.Features[i])/float64(smallest))
		}
	}
	return h
}
