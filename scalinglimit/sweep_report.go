package scalinglimit

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// SaveCSV writes one row for each point and time, as [Curve.SaveCSV] does for each time. A point
// that failed has one row, with NaN for its numbers and its error under "failure".
func (t *SweepTable) SaveCSV(path string) error {
	var lines int
	clock := "t"
	for _, row := range t.Rows {
		lines += max(1, len(row.times()))
		if curves := row.curves(); len(curves) > 0 && curves[0].InSteps {
			clock = "step"
		}
	}
	var (
		columns                []csvColumn
		quantities             []SweepColumn
		times                  []float64
		failures, notes, about []string
	)
	for _, k := range t.Knobs {
		columns = append(columns, csvColumn{title: k.name})
	}
	for _, name := range t.Quantities() {
		quantities = append(quantities, SweepColumn{Name: name})
	}
	for _, row := range t.Rows {
		at, failure := row.times(), ""
		if row.Err != nil {
			at, failure = []float64{math.NaN()}, row.Err.Error()
		}
		for index, time := range at {
			for i, value := range row.Knobs.values {
				columns[i].numbers = append(columns[i].numbers, value)
			}
			for i := range quantities {
				quantities[i].put(len(times), lines, row, index)
			}
			times, failures = append(times, time), append(failures, failure)
			notes, about = append(notes, strings.Join(row.Notes, " ")), append(about, row.Settings)
		}
	}
	columns = append(columns, numberColumn(clock, times))
	for _, q := range quantities {
		columns = append(columns, numberColumn(q.Name+" theory", q.Theory), numberColumn(q.Name+" error", q.Error),
			numberColumn(q.Name+" simulated", q.Simulated), numberColumn(q.Name+" std. error", q.StdErr))
	}
	return saveCSV(path, append(columns, textColumn("failure", failures), textColumn("notes", notes), textColumn("settings", about))...)
}

// String is a short summary: the grid, about a dozen rows of the first two quantities at the
// last time, and the first failure.
func (t *SweepTable) String() string {
	var failed []SweepRow
	var unfinished, noted int
	for _, row := range t.Rows {
		switch {
		case !row.finished():
			unfinished++
		case row.Err != nil:
			failed = append(failed, row)
		case len(row.Notes) > 0:
			noted++
		}
	}
	text := fmt.Sprintf("Sweep of %d points: %s", len(t.Rows), describeGrid(t.Knobs))
	if columns := t.summaryColumns(); len(columns) > len(t.Knobs) {
		text += "\n" + tableBy(columns[0].title, columns[0].values, columns[1:]...)
	}
	if unfinished > 0 {
		text += fmt.Sprintf("\nNot finished: %d of the points.", unfinished)
	}
	if len(failed) > 0 {
		text += fmt.Sprintf("\nFailed: %d of the points. The first, at %s: %v", len(failed), failed[0].Knobs, failed[0].Err)
	}
	if noted > 0 {
		first := t.Rows[slices.IndexFunc(t.Rows, func(row SweepRow) bool { return len(row.Notes) > 0 })]
		text += fmt.Sprintf("\nWith notes: %d of the points. The first, at %s: %s", noted, first.Knobs, first.Notes[0])
	}
	return text
}

func (t *SweepTable) summaryColumns() (columns []column) {
	for _, k := range t.Knobs {
		values := make([]float64, len(t.Rows))
		for i, row := range t.Rows {
			values[i] = row.Knobs.Get(k.name)
		}
		columns = append(columns, column{k.name, "%.6g", values})
	}
	names := t.Quantities()
	for _, name := range names[:min(2, len(names))] {
		c, _ := t.Column(name) // the name is the table's own
		if c.Theory != nil {
			columns, name = append(columns, column{name, "%.6g", c.Theory}), "simulated"
		}
		if c.Simulated != nil {
			columns = append(columns, column{name, "%.6g", c.Simulated}, column{"std. error", "%.2g", c.StdErr})
		}
	}
	return columns
}
