package plots

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/scalinglab/scalinglab/plots/internal/chart"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// mostSweepLines is how many lines a legend can tell apart.
const mostSweepLines = 12

// SweepLines returns a chart of a sweep's quantity, such as "MSE", against its first knob, with
// a line for each setting of the other knobs. It shows the last recorded time. To pick another,
// or fewer lines, narrow the table with At or Where. A point that failed leaves a gap.
func SweepLines(table *sl.SweepTable, quantity string) Figure {
	column, err := sweepColumn(table, quantity)
	if err != nil {
		return failed("SweepLines: %w", err)
	}
	first := table.Knobs[0]
	x := first.Grid()
	lines := len(table.Rows) / len(x)
	if lines > mostSweepLines {
		return failed("SweepLines: the other knobs make %d lines, and the limit is %d; narrow the table with Where, or use SweepMap", lines, mostSweepLines)
	}
	f := Figure{}.knobOnX(first).YLabel(quantity + sweepTime(table))
	for line := range lines {
		rows := make([]int, len(x))
		for i := range rows {
			rows[i] = i*lines + line
		}
		var words []string
		for _, k := range table.Knobs[1:] {
			words = append(words, fmt.Sprintf("%s = %.4g", k.Name(), table.Rows[line].Knobs.Get(k.Name())))
		}
		theory, simulation := strings.Join(words, ", "), strings.Join(words, ", ")
		if words == nil && column.Theory != nil && column.Simulated != nil {
			theory, simulation = "theory", "simulation"
		}
		if column.Theory != nil {
			f = f.add("Sweep", chart.Series{Name: theory, Source: chart.Theory, X: x, Y: pick(column.Theory, rows)})
		}
		if column.Simulated != nil {
			color := f.chart.Frames[0].Panels[0].ColorOf(theory)
			f = f.draw(markers(simulation, color, x, pick(column.Simulated, rows), pick(column.StdErr, rows)))
		}
	}
	if column.StdErr != nil {
		f = f.Note(barsNote)
	}
	return f.withSweepNotes(table)
}

// SweepMap returns a heat map of a quantity over a sweep's two knobs, the first across and the
// second up. Comparisons give two maps, of the theory and of the simulation. The time is as for
// [SweepLines], and a point that failed is blank.
func SweepMap(table *sl.SweepTable, quantity string) Figure {
	column, err := sweepColumn(table, quantity)
	if err != nil {
		return failed("SweepMap: %w", err)
	}
	if len(table.Knobs) != 2 {
		return failed("SweepMap: the table has %d knobs, and a map needs 2; fix any others with Where", len(table.Knobs))
	}
	across, up := table.Knobs[0], table.Knobs[1]
	x, y := across.Grid(), up.Grid()
	heat := func(name string, values []float64) Figure {
		z := make([][]float64, len(y))
		for i, value := range values {
			z[i%len(y)] = append(z[i%len(y)], value)
		}
		return HeatMap(name+sweepTime(table), x, y, z).knobOnX(across).knobOnY(up)
	}
	var maps []Figure
	if column.Theory != nil {
		maps = append(maps, heat(quantity, column.Theory))
	}
	if column.Simulated != nil {
		maps = append(maps, heat("simulated "+quantity, column.Simulated))
	}
	if len(maps) > 1 {
		maps[0] = Grid(2, maps...).Note("Each map has its own colour scale.")
	}
	return maps[0].withSweepNotes(table)
}

func sweepColumn(table *sl.SweepTable, quantity string) (sl.SweepColumn, error) {
	if table == nil || len(table.Knobs) == 0 {
		return sl.SweepColumn{}, errors.New("the table has no knobs")
	}
	points := 1
	for _, k := range table.Knobs {
		points *= len(k.Grid())
	}
	if points != len(table.Rows) {
		return sl.SweepColumn{}, fmt.Errorf("the table has %d rows for %d points; narrow it with Where", len(table.Rows), points)
	}
	return table.Column(quantity)
}

// sweepTime says at which time the rows end, as words to follow the quantity's name.
func sweepTime(table *sl.SweepTable) (words string) {
	for _, row := range table.Rows {
		curves := slices.Concat(row.Theory, row.Simulated)
		if len(curves) == 0 {
			continue
		}
		last := " at " + atTime(curves[0].Times[len(curves[0].Times)-1])
		if curves[0].InRounds {
			last = strings.Replace(last, "t = ", "round ", 1)
		}
		if curves[0].InSteps {
			last = strings.Replace(last, "t = ", "step ", 1)
		}
		if words != "" && words != last {
			return " at the last time"
		}
		words = last
	}
	return words
}

// withSweepNotes accounts for the points that are missing, or have notes of their own.
func (f Figure) withSweepNotes(table *sl.SweepTable) Figure {
	for _, kind := range []struct {
		what string
		of   func(sl.SweepRow) (text string, is bool)
	}{
		{"Not finished", func(row sl.SweepRow) (string, bool) { return "", errors.Is(row.Err, sl.ErrUnfinished) }},
		{"Failed", func(row sl.SweepRow) (string, bool) {
			return fmt.Sprint(": ", row.Err), row.Err != nil && !errors.Is(row.Err, sl.ErrUnfinished)
		}},
		{"With notes", func(row sl.SweepRow) (string, bool) { return ": " + strings.Join(row.Notes, " "), len(row.Notes) > 0 }},
	} {
		count, first := 0, ""
		for _, row := range slices.Backward(table.Rows) {
			if text, is := kind.of(row); is {
				count, first = count+1, row.Knobs.String()+text
			}
		}
		if count > 0 {
			f = f.Note(fmt.Sprintf("%s: %d of %d points. The first is at %s.", kind.what, count, len(table.Rows), strings.TrimSuffix(first, ".")))
		}
	}
	return f
}
