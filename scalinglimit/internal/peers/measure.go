package main

import (
	"fmt"
	"io"
	"math"
	"slices"
)

// A workload is something to time.
type workload struct {
	name    string
	lap     func() (float64, error) // runs it once, and returns CPU seconds per unit of work
	seconds float64                 // the mean of the laps, or NaN if it cannot run here
}

// timed makes a workload of a function that does that many units of work.
func timed(name string, units float64, work func() error) *workload {
	return &workload{name: name, lap: func() (float64, error) {
		before, err := cpuTime()
		if err != nil {
			return 0, err
		}
		if err := work(); err != nil {
			return 0, err
		}
		after, err := cpuTime()
		return (after - before).Seconds() / units, err
	}}
}

// measure times each workload of the rows, after a lap that warms it up. They
// take turns, lap by lap, so that a change in the machine's load falls on all alike.
func measure(rows []row, laps int, progress io.Writer) error {
	var all []*workload
	for _, r := range rows {
		for _, w := range []*workload{r.baseline, r.ours} {
			if !slices.Contains(all, w) {
				all = append(all, w)
			}
		}
	}
	defer fmt.Fprintln(progress)
	for lap := range laps + 1 {
		fmt.Fprintf(progress, "\rlap %d of %d", lap, laps)
		for _, w := range all {
			if math.IsNaN(w.seconds) {
				continue
			}
			seconds, err := w.lap()
			if err != nil {
				return fmt.Errorf("%s: %w", w.name, err)
			}
			if lap > 0 || math.IsNaN(seconds) {
				w.seconds += seconds / float64(laps)
			}
		}
	}
	return nil
}
