package scalinglimit

import (
	"context"
	"errors"
	"fmt"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/measure"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/particles"
)

// particleTolerance stands in for the default, which no affordable number of particles would meet.
const particleTolerance = 1e-2

// particleTheory is the limit of a model whose coordinate is a vector. The system's averages are
// the blueprint's, in the order of its names.
type particleTheory struct {
	system *particles.System
	// signal, if not nil, is the law of the first signal in the system's Coordinates.
	signal *measure.Measure
}

func (p *particleTheory) problem(q query) particles.Problem {
	problem := particles.Problem{System: p.system, Times: q.times, Stops: q.stops, Tolerance: q.tolerance, Coordinates: p.signal != nil && !q.averagesOnly}
	switch {
	case q.sketch > 0:
		problem.Tolerance, problem.Effort = particleTolerance, particles.Sketch
	case !q.strict && q.searching:
		problem.Tolerance, problem.Effort = particleTolerance, particles.Fixed
	case !q.strict:
		problem.Tolerance, problem.Effort = particleTolerance, particles.Fair
	}
	return problem
}

func (p *particleTheory) solve(ctx context.Context, q query) (*prediction, error) {
	if q.method == ContractionMap {
		return nil, errors.New("the ContractionMap iterates on a density, and this model's limit is solved by particles: leave Method out")
	}
	problem := p.problem(q)
	solved, err := particles.Solve(ctx, problem, q.report)
	if err != nil {
		return nil, explainSolver(err)
	}
	return p.predict(problem, solved), nil
}

func (p *particleTheory) steady(ctx context.Context, q query) (*prediction, error) {
	if p.system.Varies {
		return nil, errVaries
	}
	problem := p.problem(q)
	solved, err := particles.Solve(ctx, problem, func(float64) {})
	if err != nil {
		return nil, explainUnsettled(err)
	}
	return p.predict(problem, solved), nil
}

func (p *particleTheory) predict(problem particles.Problem, solved *particles.Result) *prediction {
	answer := &prediction{
		population:  withoutCoordinates(problem.Times, 0),
		averages:    averages{values: [][][]float64{solved.Averages}, errors: solved.Errors},
		diagnostics: Diagnostics{Tolerance: problem.Tolerance, Error: solved.Error, Steps: solved.Steps, Particles: solved.Particles},
		steps:       solved.Ends,
		notes: []string{fmt.Sprintf("This limit is sampled, by %d particles. Each Error covers chance, their number and the time step. The averages are good to a tolerance of %.2g.",
			solved.Particles, solved.Error)},
	}
	if problem.Effort == particles.Fair {
		answer.notes[0] += fmt.Sprintf(" The default Tolerance for particles is %g, as far as a few seconds allow: set one to have it met or refused.", particleTolerance)
	}
	if solved.Law != nil {
		answer.population = Population{Times: problem.Times, signal: p.signal, source: solved.Law, floor: 4 * solved.Law.Grain()}
		answer.diagnostics.DistributionError = solved.Law.ShareError()
	}
	if solved.Settled > 0 {
		answer.notes = append(answer.notes, fmt.Sprintf(
			"The particles had settled by t = %.3g, and stand for all later times. A change far slower than that would be missed: Simulate can check.", solved.Settled))
	}
	return answer
}
