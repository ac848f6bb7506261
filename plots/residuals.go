package plots

import (
	"fmt"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// Residuals returns a chart of how far each iteration of the contraction map moved the order
// parameters, on a log axis. Each window of time is a line, dashed if it did not converge and
// was halved. Of many windows, it shows the first six.
func Residuals(limit *sl.Limit) Figure {
	const mostWindows = 6
	if limit == nil || len(limit.Diagnostics.Windows) == 0 {
		return failed("Residuals needs a limit that was solved past t = 0 with Method(sl.ContractionMap)")
	}
	f, windows := Figure{}.LogY().XLabel("iteration").YLabel("change in the order parameters"), limit.Diagnostics.Windows
	if len(windows) > mostWindows {
		f, windows = f.Note(fmt.Sprintf("The first %d of %d windows.", mostWindows, len(windows))), windows[:mostWindows]
	}
	for _, w := range windows {
		if len(w.Residuals) == 0 {
			f = f.Note(fmt.Sprintf("From t = %.4g to %.4g the first guess failed, and the window was halved.", w.From, w.To))
			continue
		}
		iterations := sl.LinSpace(1, float64(len(w.Residuals)), len(w.Residuals))
		name, line := fmt.Sprintf("t from %.4g to %.4g", w.From, w.To), f.Line
		if !w.Converged {
			name, line = name+", halved", f.Dashed
		}
		f = line(name, iterations, w.Residuals).Points(name, iterations, w.Residuals)
	}
	return f
}
