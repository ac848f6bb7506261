package scalinglimit

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/ensemble"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/store/table"
)

// Curve is a quantity over time. Each slice is nil or has one entry for each time.
type Curve struct {
	Name   string
	Times  []float64
	Values []float64 // the prediction, or the mean over trials
	// InSteps says that the Times count steps, as LPSA's do. Otherwise they are rescaled times.
	InSteps bool
	// InRounds says that those steps are the rounds of federated training.
	InRounds bool
	// Simulated says that the Values come from the real algorithm, not from theory.
	Simulated bool

	// StdDev is the spread of one trial, and StdErr that of their mean.
	// Both are nil for a single trial. A limit has no StdErr, and a StdDev only with [LimitBuilder.Spread].
	StdDev, StdErr []float64
	// Error bounds the solver's error, by its own estimate. It is nil for a simulation.
	Error []float64

	Notes []string // what to know before trusting the values
}

// At returns the value at a recorded time.
func (c Curve) At(t float64) (float64, error) {
	i, err := indexOfTime(c.Times, t)
	if err != nil {
		return 0, err
	}
	if i >= len(c.Values) {
		return 0, fmt.Errorf("the curve has %d times and only %d values", len(c.Times), len(c.Values))
	}
	return c.Values[i], nil
}

// Slope fits a power law to the curve between two times, by least squares on log-log axes,
// and returns its exponent. It needs two recorded times there, and positive values.
func (c Curve) Slope(from, to float64) (float64, error) {
	var x, y []float64
	for i, t := range c.Times {
		if t >= from && t <= to {
			if !(t > 0 && c.Values[i] > 0) {
				return 0, fmt.Errorf("%s is %g at %g: a slope on log-log axes needs positive times and values", c.Name, c.Values[i], t)
			}
			x, y = append(x, math.Log(t)), append(y, math.Log(c.Values[i]))
		}
	}
	if len(x) < 2 {
		return 0, fmt.Errorf("a slope needs two recorded times from %g to %g, and there are %d", from, to, len(x))
	}
	_, slope := stat.LinearRegression(x, y, nil, false)
	return slope, nil
}

// String is a table of the curve, thinned to about a dozen rows.
func (c Curve) String() string {
	columns := c.columns(c.Name)
	if c.Error != nil && c.StdErr == nil {
		columns = append(columns, table.Show("std. deviation", "%.3g", c.StdDev))
	}
	return c.table(columns...) + noteLines(c.Notes)
}

// table lays out columns beside the curve's times.
func (c Curve) table(columns ...table.Shown) string {
	return table.Text(c.clock(), c.Times, columns...)
}

// clock is the title of the curve's times.
func (c Curve) clock() string {
	if c.InRounds {
		return "round"
	}
	if c.InSteps {
		return "step"
	}
	return "t"
}

func (c Curve) columns(title string) []table.Shown {
	return []table.Shown{table.Show(title, "%.6g", c.Values), table.Show("std. error", "%.2g", c.StdErr), table.Show(c.errorTitle(), "%.1g", c.Error)}
}

// errorTitle heads the Error, apart from a quantity that is itself called an error.
func (c Curve) errorTitle() string {
	if c.Name == errorMetric.name {
		return "solver's error"
	}
	return "error"
}

func noteLines(notes []string) (text string) {
	for _, note := range notes {
		text += "\nNote: " + note
	}
	return text
}

// curveOfTrials summarises one row of values for each trial.
func curveOfTrials(name string, times []float64, rows [][]float64) Curve {
	s := ensemble.Summarize(rows)
	return Curve{Name: name, Times: slices.Clone(times), Values: s.Mean, Simulated: true, StdDev: s.StdDev, StdErr: s.StdErr}
}

func asFloats(counts []int) []float64 {
	values := make([]float64, len(counts))
	for i, n := range counts {
		values[i] = float64(n)
	}
	return values
}
