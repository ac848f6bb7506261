package online

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
)

// plainSamples returns a function that draws a trial's next vector a.
func plainSamples(n int, key random.Key) func() []float64 {
	stream := key.Normals(random.Inputs)
	return func() []float64 {
		a := make([]float64, n)
		stream.Fill64(a)
		return a
	}
}

func TestSubspaceIsItsPlainRecursion(t *testing.T) {
	const n, k, τ, steps = 37, 3, 0.8, 150
	key, snrs := random.Key{Seed: 1}, []float64{4, 2, 1}
	source := key.Rand(random.Start)
	features, start := NormalColumns(k, n, source).Orthonormal().All(), NormalColumns(k, n, source).Orthonormal().Data
	for _, penalty := range []Penalty{{}, {L1: 0.3, Ridge: 0.2}, {Tanh: 0.3, Sharpness: 2}} {
		p := Subspace{StepSize: constant(τ), SNRs: snrs, Features: features, Penalty: penalty}.Prepared()(Columns{slices.Clone(start), n}, key)
		p.Advance(steps)

		x, sample, noise := mat.NewDense(k, n, slices.Clone(start)), plainSamples(n, key), Law{}.Scalars(key)
		for range steps {
			y := sample()
			for j, ω := range snrs {
				floats.AddScaled(y, math.Sqrt(ω/n)*noise(), features[j])
			}
			for j := range k {
				floats.AddScaled(x.RawRowView(j), τ/n*floats.Dot(y, x.RawRowView(j)), y)
			}
			x.Apply(func(_, _ int, value float64) float64 { return value - penalty.Slope(value)/n }, x)
			var gram, root mat.SymDense
			gram.SymOuterK(1.0/n, x)
			if err := root.PowPSD(&gram, -0.5); err != nil {
				t.Fatal(err)
			}
			x.Mul(&root, mat.DenseCopyOf(x))
		}
		if gap := floats.Distance(p.State(), x.RawMatrix().Data, math.Inf(1)); !(gap < 1e-5) { // samples are rounded to float32
			t.Errorf("with %+v the iterates differ by %g", penalty, gap)
		}
	}
}

func TestNetworkIsItsPlainRecursion(t *testing.T) {
	const n, students, τ, σ, steps = 37, 2, 0.8, 0.3, 100
	key := random.Key{Seed: 1}
	start := NormalColumns(5, n, key.Rand(random.Start))
	p := Network{Students: students, Activation: math.Sincos, StepSize: constant(τ), Noise: σ}.Start(Columns{slices.Clone(start.Data), n}, key)
	p.Advance(steps)

	units, sample, noise := start.All(), plainSamples(n, key), Law{}.Scalars(key)
	for range steps {
		a, gap := sample(), σ*noise()
		floats.Scale(1/math.Sqrt(n), a)
		for j, x := range units {
			gap += math.Copysign(1, float64(j-students)) * math.Sin(floats.Dot(x, a))
		}
		for _, x := range units[:students] {
			floats.AddScaled(x, τ*gap*math.Cos(floats.Dot(x, a)), a)
		}
	}
	if !floats.EqualApprox(p.State(), start.Data, 1e-9) {
		t.Errorf("the iterates differ by %g", floats.Distance(p.State(), start.Data, math.Inf(1)))
	}
}
