package scalinglimit

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/ensemble"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
)

const (
	leastCorrelationTrials = 30      // below this, the standard error is itself a guess
	maxCorrelated          = 1 << 27 // trials × coordinates: 1 GB
)

// CorrelationBuilder sets up a measurement of the coupling between the real algorithm's
// coordinates. The coupling is of order 1/n and its standard error of order 1/(n√Trials),
// so small dimensions and many trials serve best.
type CorrelationBuilder struct {
	simulation SimulationBuilder
	dimensions []int
	statistic  namedAverage
}

func newCorrelationBuilder(model meanField) CorrelationBuilder {
	return CorrelationBuilder{newSimulationBuilder(model).Trials(2000), []int{16, 32, 64, 128}, namedAverage{"(x − ξ)²", squaredError}}
}

// Of sets the function of a coordinate to correlate, and its name. The default is the squared
// error (x − ξ)², since coordinates share the size of their noise more than its direction:
// the correlation of x itself often vanishes by symmetry.
func (b CorrelationBuilder) Of(name string, f func(x, signal float64) float64) CorrelationBuilder {
	b.statistic = namedAverage{name, f}
	return b
}

// At sets the rescaled time at which to measure. It must be set.
func (b CorrelationBuilder) At(t float64) CorrelationBuilder {
	b.simulation = b.simulation.At(t)
	return b
}

// Dimensions sets the numbers of coordinates n, each at least 2. They are sorted and made
// unique. The default is 16, 32, 64 and 128.
func (b CorrelationBuilder) Dimensions(ns ...int) CorrelationBuilder {
	b.dimensions = slices.Compact(slices.Sorted(slices.Values(ns)))
	return b
}

// Trials sets the number of independent runs at each dimension. The default is 2000, the
// least 30, and the most 10⁶.
func (b CorrelationBuilder) Trials(count int) CorrelationBuilder {
	b.simulation = b.simulation.Trials(count)
	return b
}

// Seed is as in [SimulationBuilder.Seed].
func (b CorrelationBuilder) Seed(seed uint64) CorrelationBuilder {
	b.simulation = b.simulation.Seed(seed)
	return b
}

// Workers is as in [SimulationBuilder.Workers].
func (b CorrelationBuilder) Workers(count int) CorrelationBuilder {
	b.simulation = b.simulation.Workers(count)
	return b
}

// Inputs is as in [SimulationBuilder.Inputs].
func (b CorrelationBuilder) Inputs(d Distribution) CorrelationBuilder {
	b.simulation = b.simulation.Inputs(d)
	return b
}

// Run runs the trials.
func (b CorrelationBuilder) Run() (*Correlation, error) { return b.RunContext(context.Background()) }

// RunContext is Run, stopped by the context.
func (b CorrelationBuilder) RunContext(ctx context.Context) (*Correlation, error) {
	return recall(ctx, b.simulation.memory, b.settings(), b.run)
}

func (b CorrelationBuilder) run(ctx context.Context) (*Correlation, error) {
	simulations, err := b.prepare()
	if err != nil {
		return nil, err
	}
	first := simulations[0]
	c := &Correlation{
		Parameters: first.blueprint.parameters, Statistic: cmp.Or(b.statistic.name, "f(x, ξ)"), Time: first.times[0],
		Trials: first.trials, Seed: first.seed, Draws: vector.Draws(), Dimensions: slices.Clone(b.dimensions),
	}
	bar := startBar(simulations...)
	defer bar.Close()
	for i, s := range simulations {
		if err := c.measure(ctx, s, i*maxTrials, fault.GuardPair("Of", b.statistic.of), bar); err != nil {
			return nil, err
		}
	}
	c.fit()
	return c, nil
}

// prepare checks every setting, and returns a simulation for each dimension.
func (b CorrelationBuilder) prepare() ([]*simulation, error) {
	if _, err := compile(b.simulation.model); err != nil {
		return nil, err
	}
	err := cmp.Or(needFunction("Of", b.statistic.of != nil), need(b.simulation.times.times != nil || b.simulation.times.err != nil, "At", "not set", "a time"),
		needCount("Trials", b.simulation.trials, leastCorrelationTrials, maxTrials), needCount("the number of Dimensions", len(b.dimensions), 1, maxDimensions))
	if err != nil {
		return nil, err
	}
	simulations := make([]*simulation, len(b.dimensions))
	for i, n := range b.dimensions {
		err := cmp.Or(needCount("one of the Dimensions", n, 2, maxDimension), needCount("Trials × Dimension", b.simulation.trials*n, 1, maxCorrelated))
		if err != nil {
			return nil, err
		}
		simulations[i], err = b.simulation.Dimension(n).prepare()
		if err != nil {
			return nil, err
		}
	}
	return simulations, nil
}

// measure adds the correlation at one dimension. Its trials are numbered from firstTrial, so
// that no two dimensions share random numbers, as the slope's standard error assumes.
func (c *Correlation) measure(ctx context.Context, s *simulation, firstTrial int, statistic func(x, signal float64) float64, bar *progress.Bar) error {
	algorithm, err := s.blueprint.oneVector("Correlation")
	if err != nil {
		return err
	}
	plan, err := algorithm.at(s.dimension, s.laws)
	if err != nil {
		return err
	}
	rows := make([][]float64, s.trials)
	err = s.runTrials(ctx, plan, firstTrial, bar, func(trial int, p process) {
		rows[trial] = make([]float64, s.dimension)
		for i, x := range p.State() {
			rows[trial][i] = statistic(x, plan.signal.values[i])
		}
	})
	if err != nil {
		return err
	}
	value, stdErr := ensemble.PooledCorrelation(rows)
	if !fault.Finite(value + stdErr) {
		return fmt.Errorf("at Dimension %d, %s is the same in every trial or too large to square, so it has no correlation: choose another time with At", s.dimension, c.Statistic)
	}
	c.Values, c.StdErr, c.Notes = append(c.Values, value), append(c.StdErr, stdErr), append(c.Notes, plan.allNotes()...)
	return nil
}
