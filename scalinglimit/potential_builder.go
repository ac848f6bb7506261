package scalinglimit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/fokker"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/joint"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/measure"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/metastable"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// PotentialBuilder sets up the effective potential of a mean-field model's coordinates.
// It solves the limit for the order parameters, on which the potential depends.
type PotentialBuilder struct {
	limit  LimitBuilder
	given  givenSignal
	window []float64 // lo and hi; nil for the default
	memory memory
}

func newPotentialBuilder(model meanField) PotentialBuilder {
	return PotentialBuilder{limit: newLimitBuilder(model).At(0)}
}

// Given sets the coordinate's signal ξ. It must be set unless the signal has one value.
func (b PotentialBuilder) Given(signal float64) PotentialBuilder {
	b.given = givenSignal{true, signal}
	return b
}

// At sets the rescaled time for Solve. The default is 0.
func (b PotentialBuilder) At(t float64) PotentialBuilder {
	b.limit = b.limit.At(t)
	return b
}

// Between sets the range of the result's table, and adds it to the search for wells. By
// default the search covers the start, the signal, 0 and all that the density reaches, and
// goes on until the potential rises high; and the table frames the wells that it finds.
func (b PotentialBuilder) Between(lo, hi float64) PotentialBuilder {
	b.window = []float64{lo, hi}
	return b
}

// Solve returns the potential at the time.
func (b PotentialBuilder) Solve() (*Potential, error) { return b.SolveContext(context.Background()) }

// SolveContext is Solve, stopped by the context.
func (b PotentialBuilder) SolveContext(ctx context.Context) (*Potential, error) {
	return recall(ctx, b.memory, b, b.solve)
}

// Steady returns the potential in the state that [LimitBuilder.Steady] finds.
func (b PotentialBuilder) Steady() (*Potential, error) { return b.SteadyContext(context.Background()) }

// SteadyContext is Steady, stopped by the context.
func (b PotentialBuilder) SteadyContext(ctx context.Context) (*Potential, error) {
	b.limit.times = timetable{times: []float64{forever}}
	return b.SolveContext(ctx)
}

// solve checks the settings, and surveys the potential at the one time, which is +Inf for the steady state.
func (b PotentialBuilder) solve(ctx context.Context) (_ *Potential, err error) {
	defer fault.Catch(&err)
	model, q, err := b.limit.prepare()
	if err != nil {
		return nil, err
	}
	densities, err := model.useDensities("Potential")
	if err != nil {
		return nil, err
	}
	signal, err := b.given.resolve(model.parameters.Signal)
	if w := b.window; w != nil {
		err = cmp.Or(err, need(-largest <= w[0] && w[0] < w[1] && w[1] <= largest,
			"Between", fmt.Sprintf("%g to %g", w[0], w[1]), "a finite interval, lower end first"))
	}
	if err != nil {
		return nil, err
	}
	q.times, err = b.limit.times.list()
	if err != nil {
		return nil, err
	}
	limit, err := model.solveAloud(ctx, q)
	if err != nil {
		return nil, err
	}
	land := metastable.Potential(densities.problem(q), limit.finePass(), signal, b.window...)

	potential := &Potential{Parameters: model.parameters, Signal: signal, Time: q.times[0], Temperature: land.Temperature, Notes: limit.Notes}
	if b.window != nil {
		potential.survey(land, b.window[0], b.window[1])
	} else {
		lo, hi := land.Frame()
		potential.survey(land, lo, hi)
	}
	return potential, nil
}

// finePass returns the solution behind a limit's population.
func (p Population) finePass() *fokker.Solution { return p.source.(*joint.Solved).Passes[1] }

// givenSignal is the signal value of the coordinate that a builder follows.
type givenSignal struct {
	set   bool
	value float64
}

// resolve returns the value, which must be one that the law can take. As in
// [Population.Given], one within 1e-6 of an atom stands for that atom.
func (g givenSignal) resolve(law Distribution) (float64, error) {
	atoms := law.measure.Atoms.Values
	discrete := len(law.measure.Parts) == 0
	advice := fmt.Sprintf("a value that the Signal, %s, takes", law)
	if discrete && len(atoms) <= 8 {
		advice = fmt.Sprintf("one of the signal's values, %.8g", atoms)
	}
	if !g.set {
		if discrete && len(atoms) == 1 {
			return atoms[0], nil
		}
		return 0, invalid("Given", "not set", advice)
	}
	if err := needFinite("Given", g.value); err != nil {
		return 0, err
	}
	if len(atoms) > 0 {
		if atom := atoms[floats.NearestIdx(atoms, g.value)]; math.Abs(atom-g.value) <= 1e-6*math.Abs(atom) {
			return atom, nil
		}
	}
	covered := !discrete && slices.ContainsFunc(law.measure.Strata(), func(s measure.Stratum) bool { return law.measure.Covers(s, g.value) })
	return g.value, need(covered, "Given", g.value, advice)
}
