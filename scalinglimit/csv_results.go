package scalinglimit

import (
	"cmp"
	"fmt"
)

// SaveCSV writes the curve as a table for a spreadsheet, with its spread or its error.
//
// Every SaveCSV writes commas, decimal points, one row of titles and every digit of each
// number. Text that a spreadsheet could take for a formula gets an apostrophe before it.
// The file appears whole or not at all.
func (c Curve) SaveCSV(path string) error {
	clock := "t"
	if c.InSteps {
		clock = "step"
	}
	return saveCSV(path, numberColumn(clock, c.Times), numberColumn(cmp.Or(c.Name, "value"), c.Values),
		numberColumn("std. deviation", c.StdDev), numberColumn("std. error", c.StdErr), numberColumn("error", c.Error))
}

// SaveCSV writes one row for each bin, as [Curve.SaveCSV] does for each time.
func (d Density) SaveCSV(path string) error {
	var from, to []float64
	if len(d.Edges) > 0 {
		from, to = d.Edges[:len(d.Edges)-1], d.Edges[1:]
	}
	return saveCSV(path, numberColumn("x", d.X), numberColumn("density", d.Values), numberColumn("std. error", d.StdErr),
		numberColumn("bin from", from), numberColumn("bin to", to))
}

// SaveCSV writes one row for each threshold, as [Curve.SaveCSV] does for each time.
func (r ROC) SaveCSV(path string) error {
	return saveCSV(path, numberColumn("threshold", r.Thresholds),
		numberColumn("false positive", r.FalsePositive), numberColumn("true positive", r.TruePositive),
		numberColumn("false positive std. error", r.FalsePositiveStdErr), numberColumn("true positive std. error", r.TruePositiveStdErr))
}

// SaveCSV writes one row for each dimension, as [Curve.SaveCSV] does for each time.
func (c Convergence) SaveCSV(path string) error {
	return saveCSV(path, countColumn("dimension", c.Dimensions), numberColumn("gap in "+c.Metric, c.Gaps), numberColumn("std. error", c.StdErr))
}

// SaveCSV writes one row for each x, as [Curve.SaveCSV] does for each time.
func (p *Potential) SaveCSV(path string) error {
	return saveCSV(path, numberColumn("x", p.X), numberColumn("energy", p.Energies))
}

// SaveCSV writes one row for each time and a column for each path, as [Curve.SaveCSV] does a curve.
func (p *Paths) SaveCSV(path string) error {
	columns := []csvColumn{numberColumn("t", p.Times), numberColumn("5% quantile", p.Low), numberColumn("95% quantile", p.High)}
	for i, values := range p.Effective {
		columns = append(columns, numberColumn(fmt.Sprint("effective ", i+1), values))
	}
	for i, values := range p.Coordinates {
		columns = append(columns, numberColumn(fmt.Sprint("coordinate ", i+1), values))
	}
	return saveCSV(path, columns...)
}

// SaveCSV writes one row for each dimension, as [Curve.SaveCSV] does for each time.
func (c *Correlation) SaveCSV(path string) error {
	return saveCSV(path, countColumn("dimension", c.Dimensions), numberColumn("correlation of "+c.Statistic, c.Values), numberColumn("std. error", c.StdErr))
}

// SaveCSV writes one row for each lag, as [Curve.SaveCSV] does for each time.
func (a LPSAAutocovariance) SaveCSV(path string) error {
	return saveCSV(path, numberColumn("lag", a.Lags), numberColumn("theory", a.Theory),
		numberColumn("simulated", a.Simulated), numberColumn("std. error", a.StdErr))
}

// SaveCSV writes one row for each sample, with the limit's quantile at its rank.
func (f LPSAFit) SaveCSV(path string) error {
	predicted := make([]float64, len(f.Values))
	for i := range predicted {
		predicted[i] = f.Quantile((float64(i) + 0.5) / float64(len(predicted)))
	}
	return saveCSV(path, numberColumn("simulated", f.Values), numberColumn("theory", predicted))
}

// SaveCSV writes one row for each bin at each dimension, as [Curve.SaveCSV] does for each time.
func (e *Evidence) SaveCSV(path string) error {
	titles := []string{"dimension", "x", "signal", "drift", "drift std. error", "claimed drift", "diffusion", "diffusion std. error", "claimed diffusion"}
	columns := make([]csvColumn, len(titles))
	for _, moments := range e.Moments {
		for _, b := range moments.Bins {
			for i, value := range []float64{
				float64(moments.Dimension), b.X, b.Signal,
				b.Drift.Value, b.Drift.StdErr, b.ClaimedDrift,
				b.Diffusion.Value, b.Diffusion.StdErr, b.ClaimedDiffusion,
			} {
				columns[i] = numberColumn(titles[i], append(columns[i].numbers, value))
			}
		}
	}
	return saveCSV(path, columns...)
}
