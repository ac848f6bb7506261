package scalinglimit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
)

// A theory predicts a model's averages over time, with their errors. Where the limit fails,
// its error matches ErrDiverged, ErrNoSteadyState or ErrTolerance.
type theory interface {
	solve(ctx context.Context, q query) (*prediction, error)
}

// What a theory may also be able to do.
type (
	// steadyTheory finds where the limit settles. The query's one time is +Inf.
	steadyTheory interface {
		steady(ctx context.Context, q query) (*prediction, error)
	}
	// decoupledTheory has an equation for one coordinate.
	decoupledTheory interface {
		densities() (*densityTheory, error)
	}
)

// settlingTheory is a theory that has a steady state.
type settlingTheory interface {
	theory
	steadyTheory
}

var errVaries = errors.New("Steady needs a model that does not vary with time, such as one with a constant StepSize: use At with a late time")

// query is what a verb asks of a theory.
type query struct {
	accuracy
	times  []float64
	stops  []float64 // increasing times that no step may cross; elsewhere a step may span 1/50 of the horizon
	method Method
	spread *spreadQuery        // nil for none
	report func(share float64) // takes shares of the work, which add up to 1 at most

	searching    bool // a search asks, so unstable settings are expected and should fail fast
	averagesOnly bool // nothing will be asked of the coordinates
	smooth       bool // the search made the schedule, so it needs no scan
	sketch       int  // if positive, the signal may be cut down to so many values in each stratum
}

// failsFast reports whether a solver may take a huge growth for divergence, to save a search's time.
// A user's schedule may yet bring the limit back from there.
func (q query) failsFast(varies bool) bool { return q.searching && (!varies || q.smooth) }

// prediction is a theory's answer.
type prediction struct {
	population  Population // from withoutCoordinates, if the theory has none
	averages    averages   // but for their names and the metric
	diagnostics Diagnostics
	notes       []string
	steps       []float64 // the times at which its solver stopped, if it has any
}

// solve asks the model's theory for its limit.
func (b *blueprint) solve(ctx context.Context, q query) (*Limit, error) {
	limit, _, err := b.solveInSteps(ctx, q)
	return limit, err
}

// solveInSteps is solve. It also returns the increasing times at which the solver stopped.
func (b *blueprint) solveInSteps(ctx context.Context, q query) (_ *Limit, steps []float64, err error) {
	if q.report == nil {
		q.report = func(float64) {}
	}
	stops, notes, err := b.timeline.stops(q)
	if err != nil {
		return nil, nil, err
	}
	q.stops = stops
	if report := q.report; q.spread != nil {
		q.report = func(share float64) { report(share / 2) }
	}
	p, err := b.theory.solve(ctx, q)
	if err == nil {
		p.notes = append(p.notes, notes...)
	}
	limit, err := b.limit(p, err)
	if err == nil && q.spread != nil {
		err = b.addSpread(ctx, q, p.steps, limit)
	}
	if err != nil {
		return nil, nil, err
	}
	return limit, slices.Sorted(slices.Values(slices.Concat(p.steps, stops))), nil
}

// solveAloud is solve, under a progress bar. The one time +Inf stands for the steady state, which needs none.
func (b *blueprint) solveAloud(ctx context.Context, q query) (*Limit, error) {
	if q.times[0] == forever {
		return b.settle(ctx, q)
	}
	bar := progress.Start("Solving the limit", 1)
	defer bar.Close()
	q.report = bar.Add
	return b.solve(ctx, q)
}

// steady asks the model's theory for its steady state.
func (b *blueprint) steady(ctx context.Context, q query) (*SteadyState, error) {
	l, err := b.settle(ctx, q)
	if err != nil {
		return nil, err
	}
	return &SteadyState{l.Population, l.Parameters, l.Diagnostics, l.Notes, l.averages}, nil
}

// settle is steady, as a limit whose one time is +Inf.
func (b *blueprint) settle(ctx context.Context, q query) (*Limit, error) {
	theory, ok := b.theory.(steadyTheory)
	if !ok {
		return nil, fmt.Errorf("the theory of %s has no Steady: use At with a late time", b.parameters.Model)
	}
	q.times = []float64{forever}
	p, err := theory.steady(ctx, q)
	switch {
	case b.unsettled && errors.Is(err, ErrTolerance):
		err = fmt.Errorf("%w: the error grows for ever", ErrNoSteadyState)
	case b.restless != "" && unusable(err):
		return nil, fmt.Errorf("%w; %s", err, b.restless)
	case errors.Is(err, ErrTolerance):
		err = fmt.Errorf("%w%s", err, b.hint())
	}
	return b.limit(p, err)
}

func (b *blueprint) limit(p *prediction, err error) (*Limit, error) {
	if errors.Is(err, ErrDiverged) || errors.Is(err, ErrNoSteadyState) {
		return nil, fmt.Errorf("%w%s", err, b.hint())
	}
	var saddle []string
	if (err == nil || errors.Is(err, ErrTolerance)) && b.saddleDistance() < onSaddle && b.saddleNote != "" {
		saddle = []string{b.saddleNote}
	}
	if err != nil && saddle != nil {
		return nil, fmt.Errorf("%w%s", err, noteLines(saddle))
	} else if err != nil {
		return nil, err
	}
	p.averages.names, p.averages.metric = b.names, b.metric.name
	return &Limit{Population: p.population, Parameters: b.parameters, Diagnostics: p.diagnostics, Notes: slices.Concat(b.notes, saddle, p.notes), averages: p.averages}, nil
}

// useDensities has the model solved as one coordinate's equation, which the named verb needs.
func (b *blueprint) useDensities(verb string) (*densityTheory, error) {
	if b.noLimit != nil {
		return nil, b.noLimit
	}
	decoupled, ok := b.theory.(decoupledTheory)
	if !ok {
		return nil, fmt.Errorf("%s needs an equation for one coordinate, which %s does not have: Limit and Compare give its averages", verb, b.parameters.Model)
	}
	densities, err := decoupled.densities()
	if err == nil {
		b.theory = densities
	}
	return densities, within(verb, err)
}
