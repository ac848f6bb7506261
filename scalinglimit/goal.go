package scalinglimit

import (
	"context"
	"errors"
)

// goal is a quantity of a limit, and the direction in which it is better.
type goal struct {
	average       string // its name, unless it is the true-positive rate
	detection     bool   // it is the true-positive rate
	falsePositive float64
	rising        bool // more is better
}

func detectionGoal(falsePositiveRate float64) goal {
	return goal{detection: true, falsePositive: falsePositiveRate, rising: true}
}

// loss turns a value into one that is better when it is lower.
func (g goal) loss(value float64) float64 {
	if g.rising {
		return -value
	}
	return value
}

var errNilModel = errors.New("the model is nil: your function must return one")

// prepareSearch checks a model that a search has built, and begins the query of its limit.
func prepareSearch(model Model, asked accuracy) (*blueprint, query, error) {
	if model == nil {
		return nil, query{}, errNilModel
	}
	b, q, err := LimitBuilder{model: model, accuracy: asked}.prepare()
	q.searching = true
	return b, q, err
}

// course solves a model's limit at the times, showing no progress, and returns the goal's
// curve with the limit's notes, and the solver's steps. The query gives the tolerance, and how rough it may be.
func (g goal) course(ctx context.Context, model Model, asked query, times ...float64) (_ Curve, steps []float64, err error) {
	b, q, err := prepareSearch(model, asked.accuracy)
	if err != nil {
		return Curve{}, nil, err
	}
	q.times, q.smooth = times, asked.smooth
	if !g.detection { // a rate is not smooth enough in the signal for a sketch
		q.averagesOnly, q.sketch = true, asked.sketch
	}
	q.spread = asked.spread
	limit, steps, err := b.solveOrSettle(ctx, q)
	if err != nil {
		return Curve{}, nil, err
	}
	var curve Curve
	if g.detection {
		curve, err = limit.TruePositiveRate(g.falsePositive)
	} else {
		curve, err = limit.Average(g.average)
	}
	curve.Notes = limit.Notes
	return curve, steps, err
}

// solveOrSettle is solveInSteps, in which the one time +Inf stands for the steady state.
func (b *blueprint) solveOrSettle(ctx context.Context, q query) (_ *Limit, steps []float64, err error) {
	if q.times[0] != forever {
		return b.solveInSteps(ctx, q)
	}
	limit, err := b.settle(ctx, q)
	return limit, nil, err
}

// unusable reports whether an error says that valid settings have no limit to follow.
func unusable(err error) bool {
	return errors.Is(err, ErrDiverged) || errors.Is(err, ErrNoSteadyState) || errors.Is(err, ErrTolerance)
}
