package plots

import (
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/plots/internal/chart"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// CriticalValue returns a chart of a steady quantity against the knob, with a rule at each
// critical value. For a property of your own it shows 1 where that holds, and 0 elsewhere.
func CriticalValue(c *sl.CriticalValue) Figure {
	if c == nil || len(c.Holds) == 0 {
		return failed("CriticalValue: the result %w", errNil)
	}
	grid, values, label := c.Knob.Grid(), c.Values, c.Quantity
	if values == nil {
		values, label = make([]float64, len(c.Holds)), c.Property+" (1 if so)"
		for i, holds := range c.Holds {
			if holds {
				values[i] = 1
			}
		}
	}
	if len(values) != len(grid) {
		return failed("CriticalValue: %d values for a grid of %d", len(values), len(grid))
	}
	var x, y []float64
	for i, value := range values {
		if !math.IsNaN(value) {
			x, y = append(x, grid[i]), append(y, value)
		}
	}
	f := Points("", x, y).YLabel(label).knobOnX(c.Knob).XRange(c.Knob.Range()).
		Title(fmt.Sprintf("Critical %s: %s below, %s above", c.Knob.Name(), c.Below, c.Above))
	for _, value := range append([]float64{c.Value}, c.Others...) {
		f = f.VLine(fmt.Sprintf("%.4g", value), value)
	}
	if len(x) < len(values) {
		f = f.Note("Values with no steady state have no marker.")
	}
	return f.withNotes(c.Notes...)
}

// PhaseDiagram returns a chart of the two regions of a phase diagram, and the boundary between them.
func PhaseDiagram(d *sl.PhaseDiagram) Figure {
	if d == nil || len(d.Slices) == 0 {
		return failed("PhaseDiagram: the result %w", errNil)
	}
	lo, hi := d.Y.Range()
	lowest := slices.MaxFunc(d.Slices, func(a, b sl.PhaseSlice) int { return len(a.Boundaries) - len(b.Boundaries) }).HoldsLowest
	x, edges := layers(d, lowest)
	f := Figure{}.knobOnX(d.X).knobOnY(d.Y).XRange(d.X.Range()).spanY(lo, hi)
	for i, top := range edges[1:] {
		region := chart.Series{Name: d.Outside, Kind: chart.Band, Color: 1, X: x, Low: edges[i], High: top}
		if lowest == (i%2 == 0) {
			region.Name, region.Color = d.Inside, 0
		}
		f = f.draw(region)
	}
	var onX, onY []float64
	for _, slice := range d.Slices {
		onX, onY = append(onX, slices.Repeat([]float64{slice.X}, len(slice.Boundaries))...), append(onY, slice.Boundaries...)
	}
	if onX != nil {
		f = f.draw(chart.Series{Name: "critical " + d.Y.Name(), Kind: chart.Markers, Color: chart.Neutral, X: onX, Y: onY}).
			Note("The markers were found by bisection. Between them the regions are interpolated.")
	}
	return f.withNotes(d.Notes...)
}

// layers returns the edges of bands that fill the diagram from bottom to top, and belong to
// its regions in turn. Where a slice lacks a band, that band has no height.
func layers(d *sl.PhaseDiagram, holdsLowest bool) (x []float64, edges [][]float64) {
	lo, hi := d.Y.Range()
	columns, most := make([][]float64, len(d.Slices)), 0
	for i, slice := range d.Slices {
		columns[i] = []float64{lo}
		if slice.HoldsLowest != holdsLowest {
			columns[i] = append(columns[i], lo)
		}
		columns[i] = append(append(columns[i], slice.Boundaries...), hi)
		x, most = append(x, slice.X), max(most, len(columns[i]))
	}
	edges = make([][]float64, most)
	for k := range edges {
		for _, column := range columns {
			edges[k] = append(edges[k], column[min(k, len(column)-1)])
		}
	}
	return x, edges
}
