package scalinglimit

import (
	"cmp"
	"context"
	"fmt"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/joint"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/progress"
)

// The limits of a simulation.
const (
	maxDimension = 10_000_000
	maxTrials    = 1_000_000
	maxWorkers   = 65_536
	maxRecords   = 10_000_000 // trials × times
	maxUpdates   = 1e16       // months of one core
	maxKept      = 1 << 30    // values, over all trials and times
	defaultKept  = 1 << 22
)

// simulation is a checked SimulationBuilder.
type simulation struct {
	SimulationBuilder
	blueprint *blueprint
	laws      sampleLaws
	times     []float64
	algorithm algorithm
	stepCost  int // in coordinate updates
}

// prepare checks every setting. It is quick at any size.
func (b SimulationBuilder) prepare() (*simulation, error) {
	model, err := compile(b.model)
	if err != nil {
		return nil, err
	}
	s := &simulation{SimulationBuilder: b, blueprint: model, algorithm: model.algorithm, stepCost: b.dimension}
	var errTimes, errInputs, errNoise error
	s.times, errTimes = b.times.list()
	s.laws.inputs, errInputs = b.inputs.engine("Inputs")
	s.laws.noise, errNoise = b.noise.engine("NoiseShape")
	err = cmp.Or(needCount("Dimension", b.dimension, 1, maxDimension), needCount("Trials", b.trials, 1, maxTrials),
		needCount("Workers", b.workers, 0, maxWorkers), needCount("KeepCoordinates", b.keep, 0, maxDimension), errTimes, errInputs, errNoise)
	if err != nil {
		return nil, err
	}
	records := b.trials * len(s.times)
	if b.reduced {
		err = s.useReduction()
	} else {
		s.keep = min(b.dimension, cmp.Or(b.keep, defaultKept/records))
	}
	return s, cmp.Or(err,
		needCount("Trials × the number of times", records, 1, maxRecords),
		needCount("KeepCoordinates × Trials × the number of times", s.keep*records, 0, maxKept),
		need(s.updates() <= maxUpdates, "the work, Trials × Dimension² × the last time,", s.updates(), "at most 1e16 coordinate updates"))
}

// updates is the number of coordinate updates in all trials.
func (s *simulation) updates() float64 {
	return float64(s.trials) * float64(s.dimension) * float64(s.stepCost) * s.times[len(s.times)-1]
}

// startBar shows the progress of some simulations of one model.
func startBar(simulations ...*simulation) *progress.Bar {
	var total float64
	for _, s := range simulations {
		total += s.updates()
	}
	return progress.Start("Simulating "+simulations[0].blueprint.parameters.Model, total)
}

// runAll runs simulations one after another, under one progress bar.
func runAll(ctx context.Context, simulations ...*simulation) ([]*Runs, error) {
	simulations[len(simulations)-1].suggestReduction()
	bar := startBar(simulations...)
	defer bar.Close()
	all := make([]*Runs, len(simulations))
	for i, s := range simulations {
		var err error
		all[i], err = s.run(ctx, bar)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *simulation) run(ctx context.Context, bar *progress.Bar) (*Runs, error) {
	plan, err := s.algorithm.at(s.dimension, s.laws)
	if err != nil {
		return nil, err
	}
	runs := &Runs{
		Population: withoutCoordinates(s.times, s.trials),
		Parameters: s.blueprint.parameters,
		Dimension:  s.dimension, Trials: s.trials, Seed: s.seed, Draws: vector.Draws(), Reduced: s.reduced,
		Inputs: s.inputs.String(), NoiseShape: s.noise.String(), Notes: plan.allNotes(),
		averages: averages{names: s.blueprint.names, metric: s.blueprint.metric.name, values: make([][][]float64, s.trials)},
	}
	for _, t := range s.times {
		runs.Steps = append(runs.Steps, stepAt(s.dimension, t))
	}
	keep := func(int, []float64) {}
	if plan.signal != nil {
		keep = s.keepCoordinates(runs, plan.signal)
	}
	err = s.runTrials(ctx, plan, 0, bar, func(trial int, p process) {
		runs.averages.values[trial] = append(runs.averages.values[trial], p.Averages())
		keep(trial, p.State())
	})
	if err != nil {
		return nil, err
	}
	if plan.review != nil {
		runs.Notes = append(runs.Notes, plan.review(runs)...)
	}
	return runs, nil
}

// keepCoordinates gives the runs a population, and returns a function that adds a state to it.
func (s *simulation) keepCoordinates(runs *Runs, signal *signalVector) func(trial int, x []float64) {
	indices, weights := joint.Thin(signal.quantiles, signal.law.Heavy().Values, s.keep)
	kept := &joint.Sampled{Signal: gather(signal.quantiles, indices), Scale: signal.scale, Weights: weights, States: make([][][]float64, s.trials)}
	runs.Population, runs.Kept = Population{Times: s.times, signal: signal.law, source: kept}, len(indices)
	if runs.Kept < s.dimension {
		runs.notes = []string{fmt.Sprintf("This uses %d of the %d coordinates of each trial, which widens its spread, and can bias it if the signal is continuous: KeepCoordinates sets how many.", runs.Kept, s.dimension)}
	}
	return func(trial int, x []float64) { kept.States[trial] = append(kept.States[trial], gather(x, indices)) }
}

func gather(values []float64, indices []int) []float64 {
	picked := make([]float64, len(indices))
	for j, i := range indices {
		picked[j] = values[i]
	}
	return picked
}
