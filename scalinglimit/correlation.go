package scalinglimit

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/store/table"
)

// Correlation says how strongly different coordinates of the real algorithm are coupled,
// as the dimension grows. Equation 25 says that the coupling vanishes.
type Correlation struct {
	Parameters Parameters
	Statistic  string  // the function of a coordinate that was correlated
	Time       float64 // rescaled
	Trials     int
	Seed       uint64
	Draws      string // as in [Runs]

	Dimensions []int
	// Values are the statistic's covariance across trials, averaged over all pairs of
	// different coordinates, over its variance, averaged over all coordinates.
	Values, StdErr []float64
	// Fitted says that the values have one sign, and are each 2 standard errors clear of 0.
	// Only then is there a Slope: that of log |value| against log n, by weighted least
	// squares. Coupling through averages gives −1.
	Fitted             bool
	Slope, SlopeStdErr float64
	Notes              []string
}

// String is a table of the correlations, and the fitted slope.
func (c *Correlation) String() string {
	text := fmt.Sprintf("Correlation between coordinates of %s\nOf %s at t = %.6g, Trials %d, Seed %d", c.Parameters, c.Statistic, c.Time, c.Trials, c.Seed)
	if c.Fitted {
		text += fmt.Sprintf(": it goes as n^(%.2f ± %.2f)", c.Slope, c.SlopeStdErr)
	}
	return text + "\n" + table.Text("n", asFloats(c.Dimensions), table.Show("correlation", "%.3g", c.Values), table.Show("std. error", "%.2g", c.StdErr)) + noteLines(c.Notes)
}

// fit sets the slope, or notes why there is none.
func (c *Correlation) fit() {
	var logDimensions, logValues, weights []float64
	for i, value := range c.Values {
		if !(math.Abs(value) > 2*c.StdErr[i] && value*c.Values[0] > 0) {
			c.Notes = append(c.Notes, fmt.Sprintf(
				"No slope is fitted, as the correlation at Dimension %d cannot be told from 0 or has another sign. It may be 0, or need more Trials.", c.Dimensions[i]))
			return
		}
		logDimensions, logValues = append(logDimensions, math.Log(float64(c.Dimensions[i]))), append(logValues, math.Log(math.Abs(value)))
		weights = append(weights, math.Pow(max(math.Abs(c.StdErr[i]/value), 1e-9), -2))
	}
	c.Fitted = len(weights) > 1
	if c.Fitted {
		_, c.Slope = stat.LinearRegression(logDimensions, logValues, weights, false)
		c.SlopeStdErr = 1 / math.Sqrt(floats.Sum(weights)*stat.PopVariance(logDimensions, weights))
	}
}
