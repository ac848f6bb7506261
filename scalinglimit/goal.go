package scalinglimit

import (
	"context"
	"errors"
	"math"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/fokker"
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

// tighten lowers a tolerance, which is absolute below 1, so that it suits a small value.
func tighten(tolerance, value float64) float64 {
	return max(leastTolerance, tolerance*min(1, 10*math.Abs(value)))
}

// course solves a model's limit at the times, showing no progress, and returns the goal's
// curve with the limit's notes.
func (g goal) course(ctx context.Context, model meanField, tolerance float64, times ...float64) (Curve, error) {
	blueprint, problem, err := newLimitBuilder(watched{model}).Tolerance(tolerance).problem()
	if err != nil {
		return Curve{}, err
	}
	problem.Times, problem.AveragesOnly = times, !g.detection
	solved, err := fokker.Solve(ctx, problem, func(float64) {})
	if err != nil {
		return Curve{}, blueprint.explain(explainRunaway(err))
	}
	limit := newLimit(blueprint, &problem, solved)
	if g.detection {
		curve, err := limit.TruePositiveRate(g.falsePositive)
		curve.Notes = limit.Notes
		return curve, err
	}
	curve, err := limit.Average(g.average)
	curve.Notes = blueprint.notes // the others speak of densities
	return curve, err
}

// unusable reports whether an error says that valid settings have no limit to follow.
func unusable(err error) bool {
	return errors.Is(err, ErrDiverged) || errors.Is(err, ErrNoSteadyState) || errors.Is(err, ErrTolerance)
}
