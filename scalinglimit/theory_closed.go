package scalinglimit

import (
	"context"
	"errors"
	"fmt"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/ode"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// closedTheory is the limit of a model whose moments obey a closed system. The system's averages
// are the blueprint's, in the order of its names.
type closedTheory struct {
	system func(tolerance float64) *ode.System // as in ode.Problem
	// runaway, if positive, is a size of the state that no stable setting reaches. Searches stop there.
	runaway float64
	varies  bool    // with time; it matters only with a runaway
	finest  float64 // as in ode.Problem
	// coordinates, if not nil, gives the law of the coordinates in a solution.
	coordinates func(times []float64, solved *ode.Result) Population
}

func (c *closedTheory) problem(q query) ode.Problem {
	p := ode.Problem{System: c.system, Times: q.times, Stops: q.stops, Tolerance: q.tolerance, Finest: c.finest}
	if q.failsFast(c.varies) {
		p.Ceiling = c.runaway
	}
	return p
}

func (c *closedTheory) solve(ctx context.Context, q query) (*prediction, error) {
	if q.method == ContractionMap {
		return nil, errors.New("the ContractionMap iterates on a density, and this model's limit is a closed system of moments: leave Method out")
	}
	solved, err := ode.Solve(ctx, c.problem(q), q.report)
	if err != nil {
		return nil, explainSolver(err)
	}
	return c.predict(q, solved), nil
}

func (c *closedTheory) steady(ctx context.Context, q query) (*prediction, error) {
	if c.system(q.tolerance).Varies {
		return nil, errVaries
	}
	solved, err := ode.Steady(ctx, c.problem(q))
	if err != nil {
		return nil, explainUnsettled(err)
	}
	return c.predict(q, solved), nil
}

// explainUnsettled is explainSolver, for a steady state. Only evidence gives ErrNoSteadyState.
func explainUnsettled(err error) error {
	if errors.As(err, new(*ode.DivergedError)) || errors.As(err, new(*fault.UnsettledError)) {
		return fmt.Errorf("%w: %v", ErrNoSteadyState, err) //nolint:errorlint // the cause is internal
	}
	if errors.As(err, new(*fault.UndecidedError)) {
		return fmt.Errorf("%w: %v; use At with a late time, or raise Tolerance", ErrTolerance, err) //nolint:errorlint // the cause is internal
	}
	return err
}

func (c *closedTheory) predict(q query, solved *ode.Result) *prediction {
	p := &prediction{
		population:  withoutCoordinates(q.times, 0),
		averages:    averages{values: [][][]float64{solved.Coarse.Averages, solved.Fine.Averages}, errors: solved.Errors},
		diagnostics: Diagnostics{Tolerance: q.tolerance, Error: solved.Error, Steps: solved.Fine.Steps},
		steps:       solved.Coarse.Ends,
	}
	if c.coordinates != nil && !q.averagesOnly {
		p.population = c.coordinates(q.times, solved)
	}
	switch {
	case solved.Marginal:
		p.notes = []string{"The state is marginal, as at a threshold, and is approached very slowly: see each average's error."}
	case solved.Unstable:
		p.notes = []string{"The state is unstable: this start leads to it, but the least push leads away, as chance does in any run."}
	case solved.Error > q.tolerance:
		p.notes = []string{"An average is far smaller than its terms, and meets the tolerance only in proportion to them: see its Error."}
	}
	return p
}
