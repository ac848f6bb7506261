package scalinglimit

import "cmp"

// SaveCSV writes the curve as a table for a spreadsheet, with its spread or its error.
//
// Every SaveCSV writes commas, decimal points, one row of titles and every digit of each
// number. Text that a spreadsheet could take for a formula gets an apostrophe before it.
// The file appears whole or not at all.
func (c Curve) SaveCSV(path string) error {
	return saveCSV(path, numberColumn("t", c.Times), numberColumn(cmp.Or(c.Name, "value"), c.Values),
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
