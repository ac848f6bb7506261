package scalinglimit

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/fokker"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/joint"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/learner"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/response"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/ode"
)

// The further averages of a regression or a classification.
const (
	predictionName = "prediction error"
	accuracyName   = "accuracy"
)

// The methods, as Diagnostics names them.
const (
	byMoments   = "closed moments"
	byDensities = "densities"
	byParticles = "particles"
)

// visibleRipple is an error of the shares that a chart of the density would show.
const visibleRipple = 1e-4

// regression is a compiled regression or classification. As a theory, it picks the cheapest method.
type regression struct {
	*learner.Learner
	settings regressionSettings
	plain    bool // it is the paper's model, with none of the further settings
}

// hasLoss reports whether results have the mean loss: it must be known, and finite.
func (r *regression) hasLoss() bool {
	law := r.settings.noiseLaw
	return !r.plain && r.Loss.Kind != response.Own && (r.Labels || law == nil || !law.lacks(1))
}

func (r *regression) names() []string {
	names := []string{mseName, overlapName}
	if r.settings.variances != nil {
		names = append(names, predictionName)
	}
	if r.hasLoss() {
		names = append(names, lossMetric.name)
	}
	if r.Labels {
		names = append(names, accuracyName)
	}
	return names
}

// report lists a state's averages, in the order of the names.
func (r *regression) report(s learner.State, tolerance float64) []float64 {
	values := []float64{s.MSE, s.Overlap}
	if r.settings.variances != nil {
		values = append(values, s.Fields.Gap())
	}
	if !r.hasLoss() && !r.Labels {
		return values
	}
	loss, accuracy := r.Scores(s.Fields, tolerance)
	if r.hasLoss() {
		values = append(values, loss)
	}
	if r.Labels {
		values = append(values, accuracy)
	}
	return values
}

// method names the cheapest way to the limit.
func (r *regression) method(q query) string {
	linear, variances := r.settings.penalty.linear(), r.Variances.Atoms.Values
	switch {
	case r.Drifts() || len(variances) > 0 && variances[0] == 0: // an input of no variance has no density
		if linear {
			return byMoments
		}
		return byParticles
	case linear && q.method != ContractionMap:
		return byMoments
	case r.reachesZero() && q.method != ContractionMap && !q.strict: // its densities are ever sharper
		return byParticles
	default:
		return byDensities
	}
}

// reachesZero reports whether some inputs have no variance, or as little as one likes.
func (r *regression) reachesZero() bool {
	lo, hi := r.Variances.Range()
	return lo <= 1e-15*hi && (lo == 0 || len(r.Variances.Parts) > 0)
}

func (r *regression) solve(ctx context.Context, q query) (*prediction, error) {
	mode := learner.WithLaw
	if q.averagesOnly || r.Drifts() {
		mode = learner.Averages
	}
	return r.answer(q, mode, func(t settlingTheory) (*prediction, error) { return t.solve(ctx, q) })
}

func (r *regression) steady(ctx context.Context, q query) (*prediction, error) {
	q.method = Coupled
	mode := learner.Averages
	if randomWalk := r.Wander > 0 && r.Decay == 0; randomWalk {
		mode = learner.Tracking
		if err := r.checkTracking(q); err != nil {
			return nil, err
		}
	}
	later, skipped := *r, false
	if r.method(q) == byParticles && !r.Varies {
		var err error
		later.Learner, skipped, err = r.SkipDrift(ctx, r.settings.penalty.form)
		if err != nil {
			return nil, explainUnsettled(err)
		}
	}
	p, err := later.answer(q, mode, func(t settlingTheory) (*prediction, error) { return t.steady(ctx, q) })
	if err == nil && skipped {
		p.notes = append(p.notes, "The signal drifts too slowly for the particles to follow, so they started from its final law. "+
			"Runs need a time of several 1/κ to reach this state.")
	}
	if err == nil && mode == learner.Tracking {
		for _, pass := range p.averages.values {
			pass[0][1] = math.Inf(1)
		}
		p.notes = append(p.notes, "The signal is a random walk, so the error settles while the overlap grows for ever.")
	}
	return p, err
}

// checkTracking returns an error unless the estimate can keep up with a signal that is a random walk.
func (r *regression) checkTracking(q query) error {
	switch {
	case !r.OfGap() || r.Ridge > 0 || r.method(q) != byMoments:
		return fmt.Errorf("%w: SignalDrift has no decay, so the signal grows for ever: give it a positive κ, or use At with a late time", ErrNoSteadyState)
	case r.reachesZero():
		return fmt.Errorf("%w: InputVariances reach 0, and the faintest inputs cannot track a random walk: give SignalDrift a positive κ, or use At with a late time", ErrNoSteadyState)
	default:
		return nil
	}
}

// answer puts a question to the cheapest method.
func (r *regression) answer(q query, mode learner.Mode, ask func(settlingTheory) (*prediction, error)) (p *prediction, err error) {
	method := r.method(q)
	switch method {
	case byMoments:
		p, err = ask(r.moments(mode, q.times[len(q.times)-1]))
	case byDensities:
		p, err = ask(r.densityTheory(q.tolerance))
	default:
		p, err = ask(&particleTheory{system: r.Particles(r.settings.penalty.form, r.report), signal: r.FixedSignal()})
	}
	if err != nil {
		return nil, err
	}
	p.diagnostics.Method = method
	if law, ok := p.population.source.(*joint.Linear); ok {
		ofPasses, unresolved := law.Error()
		p.diagnostics.DistributionError = ofPasses + unresolved + p.population.floor
		if unresolved > q.tolerance {
			p.population.notes = []string{continuumNote(unresolved)}
		}
		if unresolved > max(q.tolerance, visibleRipple) {
			p.notes = append(p.notes, continuumNote(unresolved))
		}
	}
	return p, nil
}

// moments is the theory by closed moments, up to the horizon.
func (r *regression) moments(mode learner.Mode, horizon float64) *closedTheory {
	var passes [2]*learner.Closed // the last two
	c := &closedTheory{system: func(tolerance float64) *ode.System {
		passes = [2]*learner.Closed{passes[1], r.Close(mode, tolerance, horizon)}
		return passes[1].System(r.report)
	}}
	if mode != learner.WithLaw && r.OfGap() && r.Loss.Kind == response.Squared {
		_, noise := r.Noise.Moments()
		variance, _ := r.Variances.Moments() // a stable step is of order 1/⟨λ⟩, and leaves an MSE of order σ²/⟨λ⟩
		c.runaway = fokker.Runaway * max(1, r.First().MSE, r.settings.signal.MeanSquare(), noise, noise/variance, r.Wander/max(r.Decay, 1/largest))
		c.varies = r.Varies
	}
	if r.Drifts() {
		return c
	}
	c.coordinates = func(times []float64, solved *ode.Result) Population {
		law := &joint.Linear{Signal: r.Signal, Start: r.Start}
		for i, pass := range []*ode.Pass{solved.Coarse, solved.Fine} {
			for _, state := range pass.States {
				law.Passes[i] = append(law.Passes[i], passes[i].Blends(state))
			}
		}
		return Population{Times: times, signal: r.Signal, source: law, floor: max(solved.Floor, 1e-10)}
	}
	return c
}

func (r *regression) densities() (*densityTheory, error) {
	switch {
	case r.Drifts():
		return nil, errors.New("with a SignalDrift no coordinate has a fixed signal: Limit and Compare give the averages")
	case !r.EqualVariances():
		return nil, errors.New("with unequal InputVariances each variance has an equation of its own: Limit and Compare give the averages and the densities")
	}
	return r.densityTheory(defaultTolerance), nil
}

func (r *regression) coordinates() *coordinates {
	return &coordinates{signal: r.Signal, start: r.Start, lean: r.Lean}
}

// densityTheory has a density for each value of the signal and of the variance.
func (r *regression) densityTheory(tolerance float64) *densityTheory {
	d := &densityTheory{coordinates: r.coordinates(), force: r.settings.penalty.force(), varies: r.Varies}
	d.odd = r.settings.penalty.form.Custom == nil && r.settings.response == nil
	if r.plain {
		σ := r.settings.noise
		d.feedBack(mseName, squaredError)
		d.complete()
		d.field = func(t float64, orders []float64) fokker.Field {
			τ, mse := r.StepSize(t), orders[0]
			return fokker.Field{Diffusion: τ * τ * (σ*σ + mse), Pull: τ, Stiffness: τ}
		}
		return d
	}
	λ, accuracy := r.CommonVariance(), learner.Accuracy(tolerance/10)
	if !r.EqualVariances() {
		d.variances = r.Variances
	}
	first := r.First()
	fields := r.feedBack(d.coordinates, λ, first.Fields.Signal)
	d.complete()
	d.field = func(t float64, orders []float64) fokker.Field {
		τ, f := r.StepSize(t), fields(orders)
		g := r.Gains(f, accuracy)
		return fokker.Field{Diffusion: τ * τ * λ * g.Square, Pull: τ * λ * g.Pull(f), Stiffness: -τ * λ * g.Slope}
	}
	d.derive = func(t float64, means []float64) []float64 {
		if t == 0 { // an accuracy would feel the least error in a start at 0
			return r.report(first, accuracy)
		}
		return r.report(learner.State{MSE: means[d.feedback], Overlap: means[d.feedback+1], Fields: fields(means)}, accuracy)
	}
	return d
}

// feedBack adds the fewest order parameters that give the fields their digits. It returns the way
// from them to the fields, for a common variance λ and a signal with Var v = ρ.
func (r *regression) feedBack(c *coordinates, λ, ρ float64) func(orders []float64) response.Fields {
	if r.OfGap() {
		c.feedBack("weighted MSE", squaredError)
		return func(orders []float64) response.Fields { return response.Fields{Short: 1, Rest: max(0, λ*orders[0])} }
	}
	c.feedBack("weighted second moment", func(x, _ float64) float64 { return x * x })
	c.feedBack("weighted overlap", product)
	if r.Labels { // which no prediction fits perfectly
		return func(orders []float64) response.Fields {
			return response.FieldsOf(λ*orders[0], λ*orders[1], ρ, math.Inf(1))
		}
	}
	c.feedBack("weighted MSE", squaredError)
	return func(orders []float64) response.Fields {
		return response.FieldsOf(λ*orders[0], λ*orders[1], ρ, λ*orders[2])
	}
}
