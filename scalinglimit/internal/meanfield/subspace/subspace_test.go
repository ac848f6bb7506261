package subspace

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/measure"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/ode"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

// A feature's overlap is at rest where P² = (ω − τ/2)/(ω(1 + τ/2)), and so is any rotation of the estimates.
func TestRotationsOfTheSteadyStateAreAtRest(t *testing.T) {
	const τ, cos, sin = 0.5, 0.6, 0.8
	steady := func(ω float64) float64 { return math.Sqrt((ω - τ/2) / (ω * (1 + τ/2))) }
	a, b := steady(3), steady(1)
	o := &Oja{SNRs: []float64{3, 1}, Start: Matrix{{cos * a, -sin * b}, {sin * a, cos * b}}, StepSize: func(float64) float64 { return τ }}
	system, rate := o.System(), make([]float64, 4)
	system.Rate(0, system.Start, rate)
	if floats.Norm(rate, 2) > 1e-14 || !floats.EqualApprox(o.Start.Cosines(), []float64{a, b}, 1e-14) {
		t.Errorf("the rate is %g, and the cosines are %g", rate, o.Start.Cosines())
	}
}

func TestAFirstCloudHasItsLawsMomentsAndTheStartsOverlaps(t *testing.T) {
	// Half of the mean square, which is 2, lies in one entry in a million.
	signal := measure.New(measure.Points{Values: []float64{0, 2, 1000}, Weights: []float64{0.75 - 1e-6, 0.25, 1e-6}}, nil)
	p := &Penalized{Oja: &Oja{SNRs: []float64{2, 1}, Start: Matrix{{0.4, 0.1}, {-0.2, 0.3}}}, Signal: signal}
	system := p.Particles()
	c := system.Start(4096, rand.New(rand.NewPCG(1, 2)))
	for j, feature := range c.State[2:4] {
		// Each stratum is drawn evenly, so it is off by one pair in some hundreds at most.
		if got := c.Mean(feature, feature); math.Abs(got-2) > 0.01 {
			t.Errorf("feature %d has the mean square %g, want 2", j+1, got)
		}
	}
	system.Prepare(c)
	for i, row := range vector.Overlaps(zeros(2), c.State[:2], c.State[2:4], c.Mean) {
		if !floats.EqualApprox(row, p.Start[i], 1e-12) {
			t.Errorf("estimate %d has the overlaps %g, want %g", i+1, row, p.Start[i])
		}
	}
}

// At τ = 2ω a feature fades as a power of time. Meanwhile rounding turns the estimates, as nothing resists a rotation.
func TestSteadyAtAThresholdOutlastsRounding(t *testing.T) {
	const τ = 4
	want := math.Sqrt((3-τ/2)/(3*(1+τ/2.0))) / 3 // only the first feature is found
	start := Matrix{{0.13, 0.05, 0.03}, {-0.02, 0.2, 0.07}, {0.04, -0.06, 0.1}}
	o := &Oja{SNRs: []float64{3, 2, 1}, Start: start, StepSize: func(float64) float64 { return τ }}
	r, err := ode.Steady(t.Context(), ode.Problem{System: func(float64) *ode.System { return o.System() }, Tolerance: 1e-6})
	if err != nil {
		t.Fatal(err)
	}
	if got, bound := r.Fine.Averages[0][0], r.Errors[0][0]; !r.Marginal || math.Abs(got-want) > bound {
		t.Errorf("the mean cosine is %v ± %.1g, marginal %t, and should be %v and marginal", got, bound, r.Marginal, want)
	}
}
