package scalinglimit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/particles"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/subspace"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/ode"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

func cosineName(j int) string { return fmt.Sprintf("cosine %d", j+1) }

// subspaceNames are those of subspace.Averages.
func subspaceNames(rank int) []string {
	names := []string{overlapName, mseName}
	for j := range rank {
		names = append(names, cosineName(j))
	}
	return append(names, overlapNames(rank, rank)...)
}

// rankOne is the blueprint of PCA, with a subspace's further averages.
func rankOne(pca Model, parameters Parameters) (*blueprint, error) {
	b, err := pca.compile()
	if err != nil {
		return nil, err
	}
	algorithm, err := b.oneVector("Subspace")
	if err != nil {
		return nil, err
	}
	sign := math.Copysign(1, b.parameters.StartOverlap)
	algorithm.track(cosineName(0), func(x, signal float64) float64 { return sign * x * signal })
	algorithm.track(pairName(0, 0), product)
	b.parameters, b.names = parameters, algorithm.names

	prepare, cosine := algorithm.prepare, slices.Index(b.names, cosineName(0))
	algorithm.prepare = func(signal []float64, laws sampleLaws) (*vectorRule, error) {
		rule, err := prepare(signal, laws)
		if err != nil {
			return nil, err
		}
		rule.review = func(runs *Runs) []string {
			for _, values := range slices.Concat(runs.averages.values...) {
				values[cosine] = math.Abs(values[cosine]) // a run may cross over to −ξ
			}
			return signNotes(runs)
		}
		return rule, nil
	}
	return b, nil
}

// theory picks the most exact that applies. The features are those of a featuredModel.
func (a *subspaceAlgorithm) theory(features []Model) (theory, error) {
	var exact settlingTheory = &closedTheory{system: func(float64) *ode.System { return a.System() }}
	switch {
	case a.Signal == nil:
		return exact, nil
	case a.penalty.force() != nil && features == nil:
		return &particleTheory{system: a.Particles(), signal: a.LengthLaw()}, nil
	case a.penalty.force() != nil:
		var separate separateTheory
		for _, feature := range features {
			b, err := feature.compile()
			if err != nil {
				return nil, err
			}
			separate = append(separate, b)
		}
		exact = separate
	}
	return &sampledLaw{exact, func() *particleTheory { return &particleTheory{system: a.Particles(), signal: a.LengthLaw()} }}, nil
}

// limitNotes names the features that are lost, and a symmetry that runs may break.
func (a *subspaceAlgorithm) limitNotes() (notes []string) {
	if a.penalty.force() != nil {
		if a.Separate && a.Signal.Expect(func(x float64) float64 { return x * x * x * x }) < 4 {
			notes = append(notes, "The limit keeps each estimate with its own feature, by symmetry. These features are not sparse, so the penalty may "+
				"prefer mixtures of them, which runs would in time find. To follow that, give StartOverlaps about 1/√n off its diagonal.")
		}
		return notes
	}
	for j, ω := range a.SNRs {
		if !a.Varies && ω > 0 && a.step.constant >= 2*ω {
			notes = append(notes, fmt.Sprintf("Feature %d fades away: its SNR of %g needs a StepSize under %g.", j+1, ω, 2*ω))
		}
	}
	return notes
}

// separateTheory is the limit of a subspace whose estimates are independent: PCA's, for each feature.
type separateTheory []*blueprint

func (s separateTheory) solve(ctx context.Context, q query) (*prediction, error) {
	report := q.report
	q.report = func(share float64) { report(share / float64(len(s))) }
	return s.join(q, func(b *blueprint, q query) (*prediction, error) { return b.theory.solve(ctx, q) })
}

func (s separateTheory) steady(ctx context.Context, q query) (*prediction, error) {
	return s.join(q, func(b *blueprint, q query) (*prediction, error) { return b.theory.(steadyTheory).steady(ctx, q) })
}

func (s separateTheory) join(q query, solve func(*blueprint, query) (*prediction, error)) (*prediction, error) {
	q.averagesOnly = true
	p := &prediction{population: withoutCoordinates(q.times, 0), diagnostics: Diagnostics{Tolerance: q.tolerance}}
	overlaps, bounds := make([][]float64, len(q.times)), make([][]float64, len(q.times))
	for j, b := range s {
		one, err := solve(b, q)
		if errors.Is(err, ErrNoSteadyState) || errors.Is(err, ErrDiverged) {
			return nil, fmt.Errorf("for feature %d: %w%s", j+1, err, b.hint())
		} else if err != nil {
			return nil, err
		}
		one.averages.names = b.names
		overlap := one.averages.curve(&one.population, overlapName)
		for t := range q.times {
			overlaps[t], bounds[t] = append(overlaps[t], overlap.Values[t]), append(bounds[t], overlap.Error[t])
		}
		for _, note := range one.notes {
			p.notes = append(p.notes, fmt.Sprintf("Feature %d: %s", j+1, note))
		}
		p.steps = append(p.steps, one.steps...)
		d := &p.diagnostics
		d.Error, d.MassError = max(d.Error, one.diagnostics.Error), max(d.MassError, one.diagnostics.MassError)
		d.Steps, d.Cells = d.Steps+one.diagnostics.Steps, d.Cells+one.diagnostics.Cells
	}
	slices.Sort(p.steps)
	var values [][]float64
	for t, diagonal := range overlaps {
		values, p.averages.errors = append(values, subspace.Averages(subspace.Diagonal(diagonal))), append(p.averages.errors, subspace.Errors(diagonal, bounds[t]))
	}
	p.averages.values = [][][]float64{values}
	return p, nil
}

// sampledLaw is an exact theory of the averages, to which particles add the law of the coordinates.
type sampledLaw struct {
	exact     settlingTheory
	particles func() *particleTheory
}

func (s *sampledLaw) solve(ctx context.Context, q query) (*prediction, error) {
	report := q.report
	q.report = func(share float64) { report(share / 2) }
	p, err := s.exact.solve(ctx, q)
	if err != nil || q.averagesOnly {
		return p, err
	}
	return p, s.sample(ctx, q, p)
}

func (s *sampledLaw) steady(ctx context.Context, q query) (*prediction, error) {
	p, err := s.exact.steady(ctx, q)
	if err != nil || q.searching {
		return p, err
	}
	q.report = func(float64) {}
	return p, s.sample(ctx, q, p)
}

func (s *sampledLaw) sample(ctx context.Context, q query, p *prediction) error {
	sampler := s.particles()
	problem := sampler.problem(q)
	problem.Tolerance, problem.Effort = particleTolerance, particles.Fixed
	if !q.searching {
		problem.Size = int(200 / math.Sqrt(math.Sqrt(q.tolerance)))
	}
	solved, err := particles.Solve(ctx, problem, q.report)
	if errors.As(err, new(*fault.UndecidedError)) {
		p.notes = append(p.notes, fmt.Sprintf("There is no law of the coordinates, which is sampled: %v.", err))
		return nil
	} else if err != nil {
		return explainSolver(err)
	}
	sampled := sampler.predict(problem, solved)
	p.population, p.diagnostics.Particles, p.diagnostics.DistributionError = sampled.population, solved.Particles, sampled.diagnostics.DistributionError
	p.population.notes = []string{fmt.Sprintf("This is sampled, by %d particles: see its Error. A smaller Tolerance takes more.", solved.Particles)}
	return nil
}
