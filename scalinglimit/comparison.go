package scalinglimit

import (
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/joint"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/store/table"
)

// Comparison holds a mean-field model's limit against its real algorithm.
type Comparison struct {
	Limit *Limit
	Runs  *Runs // at the largest dimension

	smaller []*Runs
}

// ByDimension returns the runs at every dimension, from the smallest to Runs.
func (c *Comparison) ByDimension() []*Runs { return append(slices.Clone(c.smaller), c.Runs) }

// Gap is the simulation's Metric less the limit's, with the spread of the one and the
// error of the other. A gap of a few standard errors is chance, or the bias of finite n.
func (c *Comparison) Gap() Curve {
	if c.Limit == nil || c.Runs == nil {
		return Curve{}
	}
	return gapBetween(c.Runs.Metric(), c.Limit.Metric())
}

// gapBetween turns a simulated curve into its gap from a prediction, with the prediction's error.
func gapBetween(simulated, predicted Curve) Curve {
	floats.Sub(simulated.Values, predicted.Values)
	simulated.Name, simulated.Error = "gap in "+simulated.Name, predicted.Error
	return simulated
}

// Wasserstein is the distance between the simulated and predicted laws of all the estimates.
func (c *Comparison) Wasserstein() (Curve, error) {
	return PopulationPair{c.Limit.Population, c.Runs.Population}.Wasserstein()
}

// Given narrows both sides as [Population.Given] does.
func (c *Comparison) Given(value float64) PopulationPair {
	return PopulationPair{c.Limit.Given(value), c.Runs.Given(value)}
}

// GivenBetween narrows both sides as [Population.GivenBetween] does.
func (c *Comparison) GivenBetween(lo, hi float64) PopulationPair {
	return PopulationPair{c.Limit.GivenBetween(lo, hi), c.Runs.GivenBetween(lo, hi)}
}

// GivenNonzero narrows both sides to the signal's support.
func (c *Comparison) GivenNonzero() PopulationPair {
	return PopulationPair{c.Limit.GivenNonzero(), c.Runs.GivenNonzero()}
}

// String is a short summary.
func (c *Comparison) String() string {
	limit, runs := c.Limit.Metric(), c.Runs.Metric()
	columns := []table.Shown{
		table.Show(limit.Name+": limit", "%.6g", limit.Values), table.Show("simulated", "%.6g", runs.Values),
		table.Show("gap", "%.2g", c.Gap().Values), table.Show("std. error", "%.2g", runs.StdErr),
	}
	if limit.StdDev != nil {
		columns = append(columns, table.Show("spread: limit", "%.3g", limit.StdDev), table.Show("simulated", "%.3g", runs.StdDev))
	}
	text := fmt.Sprintf("Comparison for %s\n%s\n%s", c.Limit.Parameters, c.Runs.setUp(), table.Text("t", limit.Times, columns...))
	if convergence, err := c.Convergence(); err == nil {
		text += "\n" + convergence.String()
	}
	return text + c.Limit.Diagnostics.methodLine() + noteLines(slices.Concat(c.Limit.Notes, c.Runs.Notes))
}

// PopulationPair is the same coordinates in a limit and in a simulation.
type PopulationPair struct {
	Limit, Runs Population
}

// String names the population.
func (p PopulationPair) String() string { return p.Limit.String() + ", predicted and simulated" }

// Wasserstein is the distance W₁ from each trial's estimates to the limit's law, in the units
// of x: how far they must move, on average, to match it. It shrinks like 1/√n.
func (p PopulationPair) Wasserstein() (Curve, error) {
	predicted, err := p.Limit.laws()
	if err != nil {
		return Curve{}, err
	}
	simulated, err := p.Runs.laws()
	if err != nil {
		return Curve{}, err
	}
	if p.Limit.Simulated() || !p.Runs.Simulated() || !slices.Equal(p.Limit.Times, p.Runs.Times) {
		return Curve{}, errors.New("Wasserstein needs a limit and a simulation with the same times")
	}
	return p.Runs.tabulate("Wasserstein distance", func(time int) []float64 {
		return joint.Wasserstein(p.Limit.counted(predicted(time))[0], simulated(time))
	})
}
