package plots

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/scalinglab/scalinglab/plots/internal/chart"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

var (
	sweptStep  = sl.Among("step", 0.5, 1, 1.5, 2.5)
	sweptNoise = sl.LogBetween("noise", 0.5, 2).Points(3)
)

func sweptModel(k sl.Knobs) sl.RegressionModel {
	return plain.StepSize(k.Get("step")).Noise(k.Get("noise"))
}

func TestSweepChartsShowTheSteadyMSE(t *testing.T) {
	table := sl.Must(sl.Sweep(func(k sl.Knobs) sl.LimitBuilder { return sweptModel(k).Limit().Tolerance(1e-3) }, sweptStep, sweptNoise).Run())
	lines, heat := SweepLines(table, "MSE"), SweepMap(table, "MSE")
	exhibit(t, "sweep-lines", lines)
	exhibit(t, "sweep-map", heat)

	series, z := panel(t, lines).Series, panel(t, heat).Heat.Z
	for j, σ := range []float64{0.5, 1, 2} {
		for i, τ := range []float64{0.5, 1, 1.5} {
			near(t, "a line", series[j].Y[i], τ*σ*σ/(2-τ), 0.02)
			near(t, "a cell", z[j][i], τ*σ*σ/(2-τ), 0.02)
		}
		if !math.IsNaN(series[j].Y[3]) || !math.IsNaN(z[j][3]) {
			t.Error("an unstable point has a value")
		}
	}
	if got := legend(panel(t, lines)); !slices.Equal(got, []string{"noise = 0.5", "noise = 1", "noise = 2"}) {
		t.Errorf("the legend is %q", got)
	}
	for _, words := range []string{"MSE at t = ∞", "Failed: 3 of 12 points. The first is at step = 2.5, noise = 0.5: no steady state"} {
		if !strings.Contains(lines.String(), words) {
			t.Errorf("%q lacks %q", lines, words)
		}
	}

	wantError(t, SweepLines(table, "loss"), `no quantity named "loss"`)
	wantError(t, SweepMap(sl.Must(table.Where("noise", 1)), "MSE"), "a map needs 2")
	wantError(t, SweepMap(nil, "MSE"), "no knobs")
	wantError(t, SweepLines(&sl.SweepTable{Knobs: table.Knobs, Rows: table.Rows[1:]}, "MSE"), "11 rows for 12 points")
}

func TestSweepOfComparisonsShowsBothSides(t *testing.T) {
	table := sl.Must(sl.Sweep(func(k sl.Knobs) sl.ComparisonBuilder {
		return sweptModel(k).Compare().Tolerance(1e-3).Dimension(100).Trials(4).At(1)
	}, sweptStep, sweptNoise).Run())
	slice := sl.Must(table.Where("noise", 1))
	lines, heat := SweepLines(slice, "MSE"), SweepMap(table, "MSE")
	exhibit(t, "sweep-comparison", lines)
	exhibit(t, "sweep-maps", heat)

	column, dots := sl.Must(slice.Column("MSE")), ofKind(t, panel(t, lines), chart.Markers)
	if !slices.Equal(dots.Y, column.Simulated) || dots.Color != ofKind(t, panel(t, lines), chart.Line).Color {
		t.Errorf("the markers are %v", dots)
	}
	near(t, "the top of a bar", dots.High[1], column.Simulated[1]+2*column.StdErr[1], 1e-12)
	if maps := heat.chart.Frames[0].Panels; heat.Err() != nil || len(maps) != 2 || !slices.Equal(maps[1].Heat.Z[1], column.Simulated) {
		t.Errorf("the maps are %v", heat)
	}
}
