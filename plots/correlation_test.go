package plots

import (
	"slices"
	"testing"

	"github.com/scalinglab/scalinglab/plots/internal/chart"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func TestCorrelationHasLogAxesOnlyWithAFit(t *testing.T) {
	c := &sl.Correlation{Statistic: "x²", Dimensions: []int{10, 100}, Values: []float64{-0.1, -0.01}, StdErr: []float64{0.02, 0.001}, Fitted: true, Slope: -1}
	exhibit(t, "correlation", Correlation(c))
	p := panel(t, Correlation(c))
	near(t, "the fit's end", ofKind(t, p, chart.Path).Y[1], 0.01, 1e-12)
	if !p.Y.Log || !slices.Contains(legend(p), "x², negated: slope −1.00 ± 0.00") {
		t.Errorf("log axis %v, legend %q", p.Y.Log, legend(p))
	}
	c.Fitted = false
	if p = panel(t, Correlation(c)); p.Y.Log || !slices.Equal(ofKind(t, p, chart.Markers).Y, c.Values) {
		t.Error("without a fit, the values must keep their signs")
	}
	wantError(t, Correlation(&sl.Correlation{}), "is nil or empty")
}
