package scalinglimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/joint"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/sde"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/ensemble"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
)

const (
	pathPoints    = 401 // the times that Until records
	pathTolerance = 1e-4
)

// PathsBuilder sets up sample paths of one coordinate: from the limit's effective
// one-dimensional equation, and from the real algorithm.
type PathsBuilder struct {
	simulation SimulationBuilder
	given      givenSignal
	count      int
}

func newPathsBuilder(model meanField) PathsBuilder {
	return PathsBuilder{simulation: newSimulationBuilder(model), count: 5}
}

// Given sets the coordinates' signal ξ. It must be set unless the signal has one value. For
// a continuous signal, the real algorithm's coordinates are those whose signal is nearest.
func (b PathsBuilder) Given(signal float64) PathsBuilder {
	b.given = givenSignal{true, signal}
	return b
}

// Count sets the number of paths of each kind. The default is 5, and the most 10⁶. The real
// algorithm runs as often as it takes to give that many coordinates.
func (b PathsBuilder) Count(count int) PathsBuilder {
	b.count = count
	return b
}

// At sets the rescaled times to record. They are sorted and made unique, and do not limit
// the accuracy: the paths choose their own steps.
func (b PathsBuilder) At(times ...float64) PathsBuilder {
	b.simulation = b.simulation.At(times...)
	return b
}

// Until records 401 evenly spaced times, from 0 to exactly end.
func (b PathsBuilder) Until(end float64) PathsBuilder {
	b.simulation = b.simulation.Until(end)
	if b.simulation.times.err == nil {
		return b.At(LinSpace(0, end, pathPoints)...)
	}
	return b
}

// Dimension sets the real algorithm's number of coordinates n. The default is 1000.
// With 0, the real algorithm is not run.
func (b PathsBuilder) Dimension(n int) PathsBuilder {
	b.simulation = b.simulation.Dimension(n)
	return b
}

// Seed is as in [SimulationBuilder.Seed].
func (b PathsBuilder) Seed(seed uint64) PathsBuilder {
	b.simulation = b.simulation.Seed(seed)
	return b
}

// Workers is as in [SimulationBuilder.Workers].
func (b PathsBuilder) Workers(count int) PathsBuilder {
	b.simulation = b.simulation.Workers(count)
	return b
}

// Run solves the limit for its order parameters, and draws the paths.
func (b PathsBuilder) Run() (*Paths, error) { return b.RunContext(context.Background()) }

// RunContext is Run, stopped by the context.
func (b PathsBuilder) RunContext(ctx context.Context) (*Paths, error) {
	return recall(ctx, b.simulation.memory, b, b.run)
}

func (b PathsBuilder) run(ctx context.Context) (*Paths, error) {
	n := b.simulation.dimension
	s, err := b.simulation.Dimension(cmp.Or(n, 1)).Trials(1).prepare()
	if err != nil {
		return nil, err
	}
	densities, err := s.blueprint.useDensities("Paths")
	if err != nil {
		return nil, err
	}
	signal, err := b.given.resolve(s.blueprint.parameters.Signal)
	err = cmp.Or(err, needCount("Count", b.count, 1, maxTrials))
	if err != nil {
		return nil, err
	}
	if err := needCount("Count × the number of times", b.count*len(s.times), 1, maxRecords); err != nil {
		return nil, err
	}
	paths := &Paths{Parameters: s.blueprint.parameters, Signal: signal, Dimension: n, Seed: s.seed, Draws: vector.Draws(), Times: s.times}
	if err := paths.drawEffective(ctx, s, densities, b.count); err != nil {
		return nil, err
	}
	if n > 0 {
		if err := paths.followCoordinates(ctx, s, b.count); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// drawEffective fills in all that comes from the limit.
func (p *Paths) drawEffective(ctx context.Context, s *simulation, densities *densityTheory, count int) error {
	q := query{times: sde.CourseTimes(p.Times), accuracy: accuracy{tolerance: pathTolerance}}
	stops, _, err := s.blueprint.timeline.stops(q)
	if err != nil {
		return err
	}
	var notes []string
	if len(stops) > maxTimes {
		stops, notes = nil, []string{"The schedule has too many jumps for the paths to stop at each, so they may step over a brief one."}
	}
	q.times = slices.Compact(slices.Sorted(slices.Values(slices.Concat(q.times, stops))))
	limit, err := s.blueprint.solveAloud(ctx, q)
	if err != nil {
		return err
	}
	laws, err := limit.Given(p.Signal).laws()
	if err != nil {
		return err
	}
	recorded := make([]int, len(p.Times))
	for i, t := range p.Times {
		recorded[i], _ = slices.BinarySearch(limit.Times, t)
		law := limit.counted(laws(recorded[i]))[0]
		p.Low, p.High = append(p.Low, joint.Quantile(law, 0.05)), append(p.High, joint.Quantile(law, 0.95))
	}
	p.Notes, p.Effective = slices.Concat(notes, limit.Notes), make([][]float64, count)

	course := sde.Course{Equation: densities.equation(), Times: limit.Times, Averages: limit.finePass().Averages}
	bar := progress.Start("Drawing paths", float64(count))
	defer bar.Close()
	err = ensemble.Run(ctx, count, s.workers, func(ctx context.Context, i int) error {
		defer bar.Add(1)
		source := random.Key{Seed: s.seed, Trial: i}.Rand(random.Paths)
		path, err := course.Path(ctx, densities.lean*p.Signal+densities.start.Draw(source), p.Signal, source)
		if err == nil {
			p.Effective[i] = gather(path, recorded)
		}
		return err
	})
	switch {
	case errors.Is(err, sde.ErrDiverged):
		return fmt.Errorf("a path %w%s", ErrDiverged, s.blueprint.hint())
	case errors.Is(err, sde.ErrTooLong):
		return fmt.Errorf("%w, as the drift is stiff or kinked beside the last time: stop earlier", err)
	default:
		return err
	}
}

// followCoordinates fills in all that comes from the real algorithm.
func (p *Paths) followCoordinates(ctx context.Context, s *simulation, count int) error {
	algorithm, err := s.blueprint.oneVector("Paths")
	if err != nil {
		return err
	}
	law := algorithm.signal
	signal := law.Vector(s.dimension)
	chosen := joint.Nearest(signal, p.Signal, count)
	if first, last := signal[chosen[0]], signal[chosen[len(chosen)-1]]; first != p.Signal || last != p.Signal {
		if slices.Contains(law.Heavy().Values, p.Signal) {
			return fmt.Errorf("Dimension is %d, at which no coordinate has ξ = %.4g: it must be larger", s.dimension, p.Signal)
		}
		p.Notes = append(p.Notes, fmt.Sprintf("The algorithm's coordinates are the nearest to ξ = %.4g, with signals from %.4g to %.4g.", p.Signal, first, last))
	}
	s.trials = (count + len(chosen) - 1) / len(chosen)
	plan, err := algorithm.at(s.dimension, s.laws)
	err = cmp.Or(err, need(s.updates() <= maxUpdates, "the work, in coordinate updates,", s.updates(), "at most 1e16"))
	if err != nil {
		return err
	}
	p.Notes, p.Coordinates = append(p.Notes, plan.notes...), make([][]float64, count)

	bar := startBar(s)
	defer bar.Close()
	return s.runTrials(ctx, plan, 0, bar, func(trial int, running process) {
		x := running.State()
		own := p.Coordinates[trial*len(chosen) : min(count, (trial+1)*len(chosen))]
		for j := range own {
			own[j] = append(own[j], x[chosen[j]])
		}
	})
}
