package scalinglimit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/cubature"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/ode"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

const (
	scrambles        = 8     // each of which gives a solution of its own
	scatterMargin    = 4     // standard errors in an error: Student's law of 7 degrees passes that once in 200 times
	samplingDefault  = 1e-2  // the tolerance, unless the user set one
	samplingHopeless = 0.1   // an error beyond which a solution is no answer
	firstPoints      = 256   // of a scramble; each round has four times as many
	cancelled        = 1e-12 // the share of its terms below which an average is 0, as far as can be told
	usualRounds      = 4
	strictRounds     = 6
)

// sampledRound is the mean of the scrambles' solutions, by time and average.
type sampledRound struct {
	means, errors, terms [][]float64
	steps                []float64
}

// bySampling solves the limit once for each scramble of some points, in rounds of ever more points and
// shorter steps. The error is the scatter of the solutions, plus the move from the round before, which
// measures the bias that the scrambles share.
func (r *ruleTheory) bySampling(ctx context.Context, q query) (*prediction, error) {
	rounds := strictRounds
	if !q.strict {
		q.tolerance, rounds = max(q.tolerance, samplingDefault), usualRounds
	}
	if q.times[0] == forever && r.rule.Varies() {
		return nil, errVaries
	}
	var coarse, fine *sampledRound
	worst := math.Inf(1)
	for round := 0; round < rounds && worst > q.tolerance; round++ {
		next, err := r.sampleRound(ctx, q, round)
		if errors.Is(err, cubature.ErrMissed) && round < rounds-2 { // more points may see it
			fine = nil
			continue
		} else if err != nil {
			return nil, err
		}
		coarse, fine = fine, next
		if coarse != nil {
			worst = fine.judge(coarse)
		}
		if worst > q.tolerance*math.Pow(8, float64(rounds-1-round)) && q.strict && coarse != nil && round > 1 { // no round gains more than 8-fold
			break
		}
	}
	if !(worst <= q.tolerance || !q.strict && worst <= samplingHopeless) {
		return nil, fmt.Errorf("%w: the rule is beyond quadrature, and sampling leaves an error of %.1g; "+
			"raise Tolerance, stop earlier, or use Simulate with Reduced", ErrTolerance, worst)
	}
	return &prediction{
		population:  withoutCoordinates(q.times, 0),
		averages:    averages{values: [][][]float64{fine.means}, errors: fine.errors},
		diagnostics: Diagnostics{Method: bySampling, Tolerance: q.tolerance, Error: worst, Steps: len(fine.steps)},
		notes:       []string{fmt.Sprintf("The rule is beyond quadrature, so its averages are sampled. The Error, of up to %.2g%%, covers that.", 100*worst)},
		steps:       fine.steps,
	}, nil
}

func (r *ruleTheory) sampleRound(ctx context.Context, q query, round int) (_ *sampledRound, err error) {
	defer fault.Catch(&err)
	points := firstPoints << (2 * round)
	tolerance := 0.1 / float64(points) // a jump of the step makes the rate jump by about 1/points
	e := r.equation(q, usualAverages*strictPoints/4)
	solved := &sampledRound{}
	var solutions [scrambles][][]float64
	for i := range solutions {
		system := e.System(sampled(points, round*scrambles+i), tolerance)
		states, err := sampledStates(ctx, q, system, tolerance)
		if err != nil {
			return nil, explainRule(e, err)
		}
		solved.terms = nil
		for _, y := range states {
			values, terms := system.Averages(y)
			for l, value := range values {
				if !system.CrossingAverage(l) {
					terms[l] *= cancelled
				}
				terms[l] = max(terms[l], math.Abs(value))
			}
			solutions[i], solved.terms = append(solutions[i], values), append(solved.terms, terms)
		}
		q.report(1 / float64(scrambles*strictRounds))
	}
	solved.means, solved.errors = matrix.New(len(q.times), len(r.names)), matrix.New(len(q.times), len(r.names))
	for t := range q.times {
		for l := range r.names {
			var values [scrambles]float64
			for i, solution := range solutions {
				values[i] = solution[t][l]
			}
			mean, deviation := stat.MeanStdDev(values[:], nil)
			solved.means[t][l], solved.errors[t][l] = mean, scatterMargin*deviation/math.Sqrt(scrambles)
		}
	}
	return solved, nil
}

// sampledStates solves one scramble's system, at the query's times.
func sampledStates(ctx context.Context, q query, system *ode.System, tolerance float64) (states [][]float64, err error) {
	problem := ode.Problem{System: func(float64) *ode.System { return system }, Times: q.times, Stops: q.stops, Tolerance: tolerance}
	if q.times[0] != forever {
		err = ode.Trace(ctx, problem, func(y []float64) { states = append(states, slices.Clone(y)) })
		return states, explainSolver(err)
	}
	problem.Tolerance = q.tolerance / 10
	solved, err := ode.Steady(ctx, problem)
	if err != nil {
		return nil, explainUnsettled(err)
	}
	return solved.Fine.States, nil
}

// judge adds half the move from a coarser round to each error, and returns the largest, relative to its scale.
func (s *sampledRound) judge(coarse *sampledRound) (worst float64) {
	for t, row := range s.means {
		for l, mean := range row {
			s.errors[t][l] += math.Abs(mean-coarse.means[t][l])/2 + 1e-14*math.Abs(mean)
			if s.errors[t][l] != 0 {
				worst = max(worst, s.errors[t][l]/s.scale(t, l))
			}
		}
	}
	return worst
}

// scale is the size against which an error counts. For an average that changes sign, it is the largest at any time.
func (s *sampledRound) scale(t, l int) float64 {
	var lowest, highest float64
	for _, row := range s.means {
		lowest, highest = min(lowest, row[l]), max(highest, row[l])
	}
	if lowest < 0 && highest > 0 {
		return max(s.terms[t][l], -lowest, highest)
	}
	return s.terms[t][l]
}
