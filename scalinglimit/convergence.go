package scalinglimit

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/ensemble"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/store/table"
)

// Convergence says how fast a single run approaches the limit as the dimension grows.
type Convergence struct {
	Metric     string // what the gaps are in
	Dimensions []int
	// Gaps are the root mean square, over trials and times, of a run's distance from the limit.
	Gaps   []float64
	StdErr []float64 // nil for a single trial
	// Slope is that of log gap against log n, by least squares. Fluctuations give −½.
	Slope       float64
	SlopeStdErr float64 // 0 for a single trial, which has no spread to measure
}

// Convergence fits the gap against the dimension. It needs at least two Dimensions.
func (c *Comparison) Convergence() (Convergence, error) {
	if len(c.smaller) == 0 {
		return Convergence{}, errors.New("Convergence needs at least two dimensions: set them with Dimensions")
	}
	limit := c.Limit.Metric()
	result := Convergence{Metric: limit.Name}
	var logDimensions, logGaps []float64
	for _, runs := range c.ByDimension() {
		var squares [][]float64
		for _, row := range runs.averages.rows(limit.Name) {
			distance := floats.Distance(row, limit.Values, 2)
			squares = append(squares, []float64{distance * distance / float64(len(row))})
		}
		summary := ensemble.Summarize(squares)
		gap := math.Sqrt(summary.Mean[0])
		if gap == 0 {
			return Convergence{}, fmt.Errorf("Convergence has nothing to fit, as the gap at Dimension %d is 0: record a later time", runs.Dimension)
		}
		result.Dimensions, result.Gaps = append(result.Dimensions, runs.Dimension), append(result.Gaps, gap)
		if summary.StdErr != nil {
			result.StdErr = append(result.StdErr, summary.StdErr[0]/(2*gap))
		}
		logDimensions, logGaps = append(logDimensions, math.Log(float64(runs.Dimension))), append(logGaps, math.Log(gap))
	}

	_, result.Slope = stat.LinearRegression(logDimensions, logGaps, nil, false)
	floats.AddConst(-stat.Mean(logDimensions, nil), logDimensions)
	for i, stdErr := range result.StdErr {
		leverage := logDimensions[i] / floats.Dot(logDimensions, logDimensions)
		result.SlopeStdErr = math.Hypot(result.SlopeStdErr, leverage*stdErr/result.Gaps[i])
	}
	return result, nil
}

// String is a table of the gaps, and the fitted slope.
func (c Convergence) String() string {
	slope := fmt.Sprintf("%.2f", c.Slope)
	if c.StdErr != nil {
		slope += fmt.Sprintf(" ± %.2f", c.SlopeStdErr)
	}
	return fmt.Sprintf("A run's gap in %s goes as n^(%s)\n", c.Metric, slope) +
		table.Text("n", asFloats(c.Dimensions), table.Show("r.m.s. gap", "%.3g", c.Gaps), table.Show("std. error", "%.2g", c.StdErr))
}
