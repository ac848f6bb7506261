package scalinglimit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/spread"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

const (
	sampledSpread  = 0.03    // the tolerance of a deviation that comes from particles
	mostMoments    = 100     // of a closed system whose spread is asked for, as the work grows as their cube
	smallDimension = 50      // below which the spread's first order is a rough guide
	skewed         = 1.0 / 3 // a deviation, over an error's mean, at which its law is far from normal
)

// spreadQuery asks for the spread of one run, as well as the limit.
type spreadQuery struct {
	dimension int
	noise     spread.Shape // of the runs' NoiseShape
}

// A spreadModel knows how one sample shakes its averages.
type spreadModel interface {
	// linearize sets the problem's Model: the equation of a run's gap from the limit. It may raise the Tolerance.
	linearize(ctx context.Context, b *blueprint, q query, p *spread.Problem) error
}

// check says why the spread, if it is asked for, cannot be given.
func (s *spreadQuery) check(b *blueprint) error {
	if s == nil {
		return nil
	} else if b.linearized != nil {
		return need(s.dimension >= 1, "the n in Spread", s.dimension, "at least 1")
	}
	return fmt.Errorf("Spread needs to know how the coordinates share each sample's noise, which the Drift and Diffusion of %s do not say: "+
		"the built-in models have a Spread, and Simulate measures StdDev for any", b.parameters.Model)
}

// addSpread adds the deviations of one run to a limit, whose solver took those steps.
func (b *blueprint) addSpread(ctx context.Context, q query, steps []float64, l *Limit) (err error) {
	defer fault.Catch(&err)
	n := q.spread.dimension
	tolerance := min(3*math.Sqrt(q.tolerance), sampledSpread) // a deviation needs fewer digits than a mean: 1% by default
	problem := spread.Problem{Dimension: float64(n), Times: q.times, Stops: q.stops, Steps: steps, Tolerance: tolerance}
	if err := b.linearized.linearize(ctx, b, q, &problem); err != nil {
		return explainSpread(err, n)
	}
	solved, err := spread.Solve(ctx, problem, q.report)
	if err != nil {
		return explainSpread(err, n)
	}
	l.averages.deviations, l.Dimension, l.Diagnostics.SpreadError = solved.Deviations, n, solved.Error
	if solved.Error > problem.Tolerance {
		l.Notes = append(l.Notes, fmt.Sprintf("The spread is solved only to within %.1g%% of itself.", 100*solved.Error))
	}
	if l.Diagnostics.Method == byParticles {
		l.Notes = append(l.Notes, "The spread is approximate: it sees the penalty through polynomials of degree 4, which is good to a few percent as a rule.")
	} else if penalty := b.parameters.Penalty; penalty.form.Tanh != 0 || penalty.name == ownPenalty {
		l.Notes = append(l.Notes, "If the penalty is not convex, the spread converges slowly, and may be off by a few percent beyond its SpreadError.")
	}
	if solved.Doubt != nil {
		l.Notes = append(l.Notes, "The spread is a rough guide "+doubtText(solved.Doubt, n)+". A few such runs can make the true StdDev far larger.")
	} else if n < smallDimension {
		l.Notes = append(l.Notes, fmt.Sprintf("The spread is the leading term for large n, and a rough guide at n = %d.", n))
	}
	l.Notes = slices.Concat(l.Notes, b.skewNotes(q.times, &l.averages), cosineNotes(l))
	return nil
}

// explainSpread turns the solver's error into one that says what to change.
//
//nolint:errorlint // the causes are internal
func explainSpread(err error, n int) error {
	var doubt *spread.Doubt
	switch {
	case errors.As(err, &doubt):
		return fmt.Errorf("%w: Spread does not hold %s; stop earlier, or measure StdDev with Simulate", ErrHypothesis, doubtText(doubt, n))
	case errors.As(err, new(*spread.RoughError)), errors.Is(err, spread.ErrCollapsed), errors.Is(err, spread.ErrTrapped), errors.Is(err, spread.ErrTooMany):
		return fmt.Errorf("Spread %w: %v; stop earlier, or measure StdDev with Simulate", ErrTolerance, err)
	default:
		return explainSolver(err)
	}
}

func doubtText(d *spread.Doubt, n int) string {
	text := fmt.Sprintf("from t = %.3g on, as at n = %d ", d.Time, n)
	if d.Saddle {
		text += "a run comes so near an unstable state that chance decides when, or which way, it leaves"
	} else {
		text += "runs wander too far from the limit to follow it linearly, as they do near a threshold"
	}
	if d.Dimension < largest {
		text += fmt.Sprintf(" (n of about %.1g would do)", 1.5*d.Dimension)
	}
	return text
}

// skewNotes says when an error's spread is too wide beside its mean for a normal law, which would go below 0.
func (b *blueprint) skewNotes(times []float64, a *averages) (notes []string) {
	if b.metric.better != lower || b.metric == lossMetric { // a loss may have any sign
		return nil
	}
	values, deviations := a.pick(b.metric.name, a.values[len(a.values)-1]), a.pick(b.metric.name, a.deviations)
	for i, t := range times {
		if b.metric == errorMetric && t > 0 && deviations[i] == 0 && notes == nil {
			notes = []string{fmt.Sprintf("By t = %.4g the fit is so nearly perfect that rounding hides its spread, which is given as 0.", t)}
		}
		if deviations[i] > skewed*values[i] {
			return append(notes, fmt.Sprintf("At t = %.4g the spread of the %s is %.0f%% of its value. The runs' law is then skewed, and their StdDev may be larger: raise n.",
				t, b.metric.name, 100*deviations[i]/values[i]))
		}
	}
	return notes
}

// shape returns the third and fourth moments of a valid law. Those of a generator come from its draws.
func (l sampleLaw) shape() (s spread.Shape) {
	add := func(x, weight float64) { s.Skewness, s.Excess = s.Skewness+weight*x*x*x, s.Excess+weight*(x*x*x*x-3) }
	if !l.generated {
		l.distribution.measure.Each(math.Inf(-1), math.Inf(1), add)
		return s
	}
	const count = 100_000 // the same draws that were checked
	source := random.Key{}.Rand(random.Check)
	for range count {
		add(l.generator(source), 1.0/count)
	}
	return s
}

// cosineNotes says when a subspace's cosine is near the next, or near 0, where sorting bends its law.
func cosineNotes(l *Limit) []string {
	for j := 0; slices.Contains(l.averages.names, cosineName(j)); j++ {
		cosine, next := l.averages.curve(&l.Population, cosineName(j)), l.averages.curve(&l.Population, cosineName(j+1))
		for i, t := range l.Times {
			gap, deviation, other := cosine.Values[i], cosine.StdDev[i], "0"
			if next.Values != nil {
				gap, deviation, other = gap-next.Values[i], max(deviation, next.StdDev[i]), next.Name
			}
			if gap < 2*deviation {
				return []string{fmt.Sprintf("At t = %.4g %s is within two deviations of %s. A run's cosines are sorted and positive, so wherever that is so "+
					"their StdDev is less than this one, by up to 40%%. Those of the single overlaps hold.", t, cosine.Name, other)}
			}
		}
	}
	return nil
}
