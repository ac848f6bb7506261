package plots

import (
	"fmt"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// Arrival returns a chart of a quantity on its way to a target, with the point where it gets there.
func Arrival(a *sl.Arrival) Figure {
	if a == nil {
		return failed("Arrival: the result %w", errNil)
	}
	f := Curve("theory", a.Course).HLine(fmt.Sprintf("target %.4g", a.Target), a.Target).withNotes(a.Notes...)
	if !a.Reached {
		return f.Title(fmt.Sprintf("Out of reach: the best %s is %.4g", a.Quantity, a.Best))
	}
	return f.Title(fmt.Sprintf("%d samples at n = %d", a.Samples, a.Dimension)).VLine(fmt.Sprintf("t = %.4g", a.Time), a.Time)
}
