package scalinglimit_test

import (
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// noiseless has an exact correlation. Its error d stays isotropic, and each step multiplies
// ‖d‖² by an independent 1 − 2rg² + r²g²(g² + χ²), with r = τ/n, g normal and n − 1 degrees.
var noiseless = sl.Regression().Signal(sl.Point(0)).Start(sl.Normal(0, 1)).StepSize(0.5).Noise(0)

func noiselessCorrelation(n, t float64) float64 {
	r, χ := 0.5/n, n-1
	first := 1 - 2*r + r*r*(3+χ)
	second := 2*first - 1 + 12*r*r - 4*r*r*r*(15+3*χ) + r*r*r*r*(105+30*χ+3*χ*(χ+2))
	pair := math.Pow(second/(first*first), n*t) // E d₁²d₂², over the square of E d₁²
	return (pair - 1) / (3*pair - 1)
}

func TestCorrelationMeetsTheClosedForm(t *testing.T) {
	t.Parallel()
	c := sl.Must(noiseless.Correlation().At(1).Dimensions(64, 16, 32).Trials(10_000).Seed(1).Run())
	for i, n := range c.Dimensions {
		wantNear(t, "correlation", c.Values[i], noiselessCorrelation(float64(n), 1), 4.5*c.StdErr[i])
		if c.StdErr[i] > c.Values[i]/10 {
			t.Errorf("the test has no power at n = %d:\n%v", n, c)
		}
	}
	exact := math.Log(noiselessCorrelation(64, 1)/noiselessCorrelation(16, 1)) / math.Log(4)
	wantNear(t, "slope", c.Slope, exact, 4.5*c.SlopeStdErr)
	if !c.Fitted || !strings.Contains(c.String(), "it goes as n^(-") {
		t.Errorf("no fit:\n%v", c)
	}
}

func TestCorrelationStandardErrorsAreTheSpread(t *testing.T) {
	t.Parallel()
	const seeds = 100
	var values, errs, slopes, slopeErrs []float64
	for seed := range uint64(seeds) {
		c := sl.Must(plain.Start(sl.Point(0)).StepSize(1).Correlation().At(0.5).Dimensions(8, 16).Trials(500).Seed(seed).Run())
		if !c.Fitted {
			t.Fatal(c)
		}
		values, errs = append(values, c.Values[1]), append(errs, c.StdErr[1]*c.StdErr[1])
		slopes, slopeErrs = append(slopes, c.Slope), append(slopeErrs, c.SlopeStdErr*c.SlopeStdErr)
	}
	margin := 4.5 / math.Sqrt(2*seeds)
	wantNear(t, "spread over standard error", stat.StdDev(values, nil)/math.Sqrt(stat.Mean(errs, nil)), 1, margin)
	wantNear(t, "the same for the slope", stat.StdDev(slopes, nil)/math.Sqrt(stat.Mean(slopeErrs, nil)), 1, margin)
}

func TestCorrelationOnTheSphere(t *testing.T) {
	t.Parallel()
	// The squares have a fixed sum, so their correlation is exactly −1/(n − 1).
	c := sl.Must(sl.PCA().Signal(sl.Sparse(0.25, 2)).StepSize(0.5).Correlation().
		Of("x²", func(x, _ float64) float64 { return x * x }).At(1).Dimensions(8, 32).Trials(50).Run())
	wantNear(t, "n = 8", c.Values[0], -1.0/7, 1e-9)
	wantNear(t, "n = 32", c.Values[1], -1.0/31, 1e-9)
	wantNear(t, "slope", c.Slope, math.Log(7.0/31)/math.Log(4), 1e-6)
}

func TestCorrelationOfIndependentCopiesIsZero(t *testing.T) {
	t.Parallel()
	c := sl.Must(sl.SGD(tiltedWells).StepSize(0.5).Correlation().At(1).Dimensions(4, 8, 16).Seed(1).Run())
	for i, value := range c.Values {
		wantNear(t, "correlation", value, 0, 4.5*c.StdErr[i])
	}
	wantNote(t, c.Notes, "No slope is fitted")
}

func TestCorrelationDependsOnTheSeedAlone(t *testing.T) {
	t.Parallel()
	builder := ownShrinkage.Correlation().At(1).Dimensions(8).Trials(100).Seed(1)
	one := sl.Must(builder.Workers(1).Run())
	if !reflect.DeepEqual(one, sl.Must(builder.Workers(8).Run())) || one.Values[0] == sl.Must(builder.Seed(2).Run()).Values[0] {
		t.Error("the workers matter, or the seed does not")
	}
}

func TestCorrelationRefusesBadInput(t *testing.T) {
	t.Parallel()
	good := lasso.Correlation().At(1)
	wantError(t, errOf(sl.CorrelationBuilder{}.Run()), "no model")
	wantError(t, errOf(lasso.Correlation().Run()), "At is not set")
	wantError(t, errOf(good.Trials(2).Run()), "Trials is 2")
	wantError(t, errOf(good.Dimensions().Run()), "Dimensions")
	wantError(t, errOf(good.Dimensions(1, 10).Run()), "Dimensions is 1")
	wantError(t, errOf(good.Dimensions(1e6).Run()), "Trials × Dimension")
	wantError(t, errOf(good.Of("f", nil).Run()), "Of is nil")
	wantError(t, errOf(good.Of("log", func(x, _ float64) float64 { return math.Log(x) }).Run()), "Of", "NaN")
	wantError(t, errOf(lasso.Start(sl.Point(0.1)).Correlation().At(0).Run()), "same in every trial")
}
