package plots

import (
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/plots/internal/chart"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// farFromBest is how many times its best an error may be, before it would flatten the rest of a chart.
const farFromBest = 1000

// Tuning returns a chart with a panel for each knob, which shows how the result suffers
// away from its best value, and one for the schedule. Pass it tuned.Tuning.
func Tuning(t *sl.Tuning) Figure {
	if t == nil || len(t.Choices)+len(t.Schedule.Times) == 0 {
		return failed("Tuning: the result %w", errNil)
	}
	var panels []Figure
	var cropped bool
	label := fmt.Sprintf("%s at t = %g", t.Quantity, t.Budget)
	if math.IsInf(t.Budget, 1) {
		label = "steady " + t.Quantity
	}
	for _, c := range t.Choices {
		profile := chart.Series{X: c.Grid, Y: c.Profile, Missing: "with those settings the algorithm is unstable, and diverges or never settles."}
		panel := Figure{}.add("Tuning", profile).Points("best", []float64{c.Value}, []float64{t.Value}).
			YLabel(label).Title(fmt.Sprintf("%s = %.4g", c.Knob.Name(), c.Value))
		// Near instability an error is many powers of ten above its best.
		if !t.Maximized && t.Value > 0 && !slices.ContainsFunc(c.Profile, func(v float64) bool { return v <= 0 }) {
			panel = panel.LogY()
			if top := farFromBest * t.Value; slices.ContainsFunc(c.Profile, func(v float64) bool { return v > top }) {
				panel, cropped = panel.spanY(t.Value/1.5, top), true
			}
		}
		panels = append(panels, panel.knobOnX(c.Knob))
	}
	if s := t.Schedule; len(s.Times) > 0 {
		panels = append(panels, Line("", s.Times, s.Values).XLabel(timeLabel).YLabel("step size τ").Title("The tuned schedule"))
	}
	f := panels[0]
	if len(panels) > 1 {
		f = Grid(2, panels...).Note("Each knob is turned with all else at its best.")
	}
	if cropped {
		f = f.Note("Where a line leaves the chart, the settings are far from the best.")
	}
	return f.withNotes(t.Notes...)
}

// knobOnX gives the horizontal axis a knob's name and scale.
func (f Figure) knobOnX(k sl.Knob) Figure {
	return f.panels(func(p *chart.Panel) { p.X.Label, p.X.Log = k.Name(), k.Logarithmic() })
}

// knobOnY is knobOnX for the vertical axis.
func (f Figure) knobOnY(k sl.Knob) Figure {
	return f.panels(func(p *chart.Panel) { p.Y.Label, p.Y.Log = k.Name(), k.Logarithmic() })
}
