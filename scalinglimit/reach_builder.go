package scalinglimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/progress"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/search"
)

const (
	defaultHorizon = 1e5
	watchesPerTen  = 12 // times in each factor of ten, on the first look
	zoomPoints     = 41 // about a crossing or a best value, on later looks
)

// ReachBuilder sets up the question of how many samples a mean-field model needs to reach a target.
type ReachBuilder struct {
	model              Model
	goal               goal
	level              float64
	aimed              bool
	dimension          int
	horizon, tolerance float64
}

// Reach begins the question of how many samples a model needs. One target must be set:
//
//	arrival, err := sl.Reach(model).MSE(0.05).Dimension(10_000).Solve()
func Reach(model Model) ReachBuilder {
	return ReachBuilder{model: model, dimension: 1000, horizon: defaultHorizon, tolerance: defaultTolerance}
}

// MSE aims at a mean squared error of at most level.
func (b ReachBuilder) MSE(level float64) ReachBuilder { return b.Below(mseName, level) }

// Overlap aims at an overlap Q of at least level.
func (b ReachBuilder) Overlap(level float64) ReachBuilder { return b.Above(overlapName, level) }

// TruePositiveRate aims to find at least this share of the nonzero entries, with the
// threshold that calls the given share of the zeros nonzero.
func (b ReachBuilder) TruePositiveRate(rate, falsePositiveRate float64) ReachBuilder {
	return b.aim(detectionGoal(falsePositiveRate), rate)
}

// Below aims to bring any of the model's averages, by its name, down to level.
func (b ReachBuilder) Below(average string, level float64) ReachBuilder {
	return b.aim(goal{average: average}, level)
}

// Above aims to bring any of the model's averages, by its name, up to level.
func (b ReachBuilder) Above(average string, level float64) ReachBuilder {
	return b.aim(goal{average: average, rising: true}, level)
}

func (b ReachBuilder) aim(g goal, level float64) ReachBuilder {
	b.goal, b.level, b.aimed = g, level, true
	return b
}

// Dimension sets the n at which to count samples. The default is 1000.
func (b ReachBuilder) Dimension(n int) ReachBuilder {
	b.dimension = n
	return b
}

// Horizon sets the rescaled time after which the target counts as out of reach. The default is 10⁵.
func (b ReachBuilder) Horizon(horizon float64) ReachBuilder {
	b.horizon = horizon
	return b
}

// Tolerance is as in [LimitBuilder.Tolerance]. For a target below 0.1 it shrinks in proportion.
func (b ReachBuilder) Tolerance(tolerance float64) ReachBuilder {
	b.tolerance = tolerance
	return b
}

// Solve finds the first time at which the limit meets the target. A target out of reach is
// an answer, not an error: see [Arrival.Reached].
func (b ReachBuilder) Solve() (*Arrival, error) { return b.SolveContext(context.Background()) }

// SolveContext is Solve, stopped by the context.
func (b ReachBuilder) SolveContext(ctx context.Context) (*Arrival, error) {
	model, err := b.check()
	if err != nil {
		return nil, err
	}
	b.tolerance = tighten(b.tolerance, cmp.Or(b.level, 1))
	bar := progress.Start("Following the limit", 3)
	defer bar.Close()

	seen, cutShort, err := b.watch(ctx)
	if err != nil {
		return nil, err
	}
	bar.Add(1)
	a := &Arrival{
		Parameters: model.parameters, Quantity: seen.Name, Target: b.level, AtLeast: b.goal.rising,
		Dimension: b.dimension, Time: math.Inf(1), Horizon: seen.Times[len(seen.Times)-1], Notes: slices.Clone(seen.Notes),
	}
	if err := b.locate(ctx, a, seen); err != nil {
		return nil, err
	}
	bar.Add(1)
	shown := 1.5 * a.Time
	if !a.Reached {
		shown = 3 * b.nearlyThere(seen, a.Best)
		a.Notes = append(a.Notes, b.prospects(a, seen, cutShort)...)
	}
	a.Course, err = b.course(ctx, LinSpace(0, min(cmp.Or(shown, 1), a.Horizon), untilPoints))
	a.Course.Notes = nil
	if err != nil {
		return nil, err
	}
	return a, nil
}

func (b ReachBuilder) check() (*blueprint, error) {
	if b.model == nil {
		return nil, errors.New("the builder has no model: start from Reach(model)")
	}
	model, _, err := newLimitBuilder(b.model).Tolerance(b.tolerance).problem()
	if err == nil && !b.aimed {
		err = errors.New("no target is set: call MSE, Overlap, TruePositiveRate, Below or Above")
	}
	return model, cmp.Or(err, needFinite("the target", b.level), needCount("Dimension", b.dimension, 1, math.MaxInt32),
		need(!b.goal.detection || b.level > 0 && b.level < 1, "the true-positive rate", b.level, "between 0 and 1"),
		need(b.horizon >= 1e-6 && b.horizon <= 1e9, "Horizon", b.horizon, "from 1e-6 to 1e9"))
}

func (b ReachBuilder) course(ctx context.Context, times []float64) (Curve, error) {
	return b.goal.course(ctx, b.model, b.tolerance, times...)
}

func (b ReachBuilder) meets(value float64) bool { return b.goal.loss(value) <= b.goal.loss(b.level) }

// watch follows the limit ever further, until it meets the target or the horizon. If the
// limit fails on the way, it returns what it saw, and that failure as cutShort.
func (b ReachBuilder) watch(ctx context.Context) (seen Curve, cutShort, err error) {
	first := min(0.01, b.horizon/100)
	for end := min(10, b.horizon); ; {
		count := int(watchesPerTen*math.Log10(end/first)) + 2
		curve, err := b.course(ctx, append([]float64{0}, LogSpace(first, end, count)...))
		switch {
		case err == nil && (end == b.horizon || slices.ContainsFunc(curve.Values, b.meets) || cutShort != nil):
			return curve, cutShort, nil
		case err == nil:
			seen, end = curve, min(100*end, b.horizon)
		case !unusable(err) || end <= 10*first:
			return Curve{}, nil, err
		case seen.Times != nil && end/4 <= seen.Times[len(seen.Times)-1]:
			return seen, cmp.Or(cutShort, err), nil
		default:
			cutShort, end = cmp.Or(cutShort, err), end/4
		}
	}
}

// locate looks closely at the first crossing or, if none was seen, at the best point, where
// the curve may dip past the target between two times.
func (b ReachBuilder) locate(ctx context.Context, a *Arrival, curve Curve) (err error) {
	for zooms := 0; ; zooms++ {
		crossing, best, last := slices.IndexFunc(curve.Values, b.meets), b.best(curve), len(curve.Times)-1
		from, to := max(best-1, 0), min(best+1, last)
		if crossing >= 0 {
			from, to = max(crossing-2, 0), min(crossing+1, last)
		}
		sharp := zooms > 0 && curve.Times[from] > 0.8*curve.Times[to] || zooms > 12
		switch {
		case crossing == 0 && zooms == 0:
			a.arrive(0, 0)
			return nil
		case crossing >= 0 && sharp:
			a.arrive(b.crossingTime(curve, max(crossing, 1)))
			return nil
		case crossing < 0 && zooms == 0 && b.goal.loss(curve.Values[last]) <= b.goal.loss(curve.Values[best])+curve.Error[last]:
			a.Best, a.BestError, a.BestTime = curve.Values[last], curve.Error[last], curve.Times[last]
			return nil
		case crossing < 0 && zooms > 1:
			a.Best, a.BestError, a.BestTime = curve.Values[best], curve.Error[best], curve.Times[best]
			return nil
		}
		if curve, err = b.course(ctx, LinSpace(curve.Times[from], curve.Times[to], zoomPoints)); err != nil {
			return err
		}
	}
}

// best returns the index of a curve's best value.
func (b ReachBuilder) best(curve Curve) int {
	if b.goal.rising {
		return slices.Index(curve.Values, slices.Max(curve.Values))
	}
	return slices.Index(curve.Values, slices.Min(curve.Values))
}

// crossingTime interpolates the time of the crossing just before index i. Its error is the
// curve's over the slope, plus its distance from a straight line's answer.
func (b ReachBuilder) crossingTime(curve Curve, i int) (t, within float64) {
	var spline interp.FritschButland
	_ = spline.Fit(curve.Times, curve.Values) // it has no errors, and the times rise
	from, width := curve.Times[i-1], curve.Times[i]-curve.Times[i-1]
	t = from + width*search.Root(func(share float64) bool { return b.meets(spline.Predict(from + share*width)) })
	slope := (curve.Values[i] - curve.Values[i-1]) / width
	straight := from + (b.level-curve.Values[i-1])/slope
	if slope == 0 {
		return t, math.Inf(1)
	}
	return t, max(curve.Error[i-1], curve.Error[i])/math.Abs(slope) + math.Abs(t-straight)
}

// nearlyThere returns the first time at which a curve has made 95% of its way to its best value.
func (b ReachBuilder) nearlyThere(curve Curve, best float64) float64 {
	near := func(value float64) bool { return math.Abs(value-best) <= 0.05*math.Abs(curve.Values[0]-best) }
	if i := slices.IndexFunc(curve.Values, near); i >= 0 {
		return curve.Times[i]
	}
	return curve.Times[b.best(curve)]
}

// prospects says whether a target that was not reached might yet be.
func (b ReachBuilder) prospects(a *Arrival, seen Curve, cutShort error) (notes []string) {
	last := len(seen.Values) - 1
	switch gain := b.goal.loss(seen.Values[last-3]) - b.goal.loss(seen.Values[last]); {
	case cutShort != nil:
		notes = append(notes, fmt.Sprintf("The limit was followed only to t = %.4g. Further on, %v.", a.Horizon, cutShort))
	case gain > 2*seen.Error[last] && a.BestTime == a.Horizon:
		notes = append(notes, fmt.Sprintf("The %s is still improving at t = %.4g: a later Horizon may reach the target.", a.Quantity, a.Horizon))
	}
	if math.Abs(a.Best-a.Target) <= a.BestError {
		notes = append(notes, "The target is within the solver's error of the best value, so it may just be reached: lower Tolerance to tell.")
	}
	return notes
}
