package scalinglimit_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func TestLPSAConstraintsOfMixedSize(t *testing.T) {
	t.Parallel()
	problem := sl.Quadratic(lpsaH, lpsaB)
	repeated := problem.SubjectTo(mat.NewDense(3, 3, []float64{1, 0, 0, 0, 1, 1, 0, 0, 0}))
	wantError(t, errOf(lpsaOn(repeated.EqualTo(1e10, 1, 2)).Limit().Solve()), "contradict")
	wantError(t, errOf(lpsaOn(repeated.EqualTo(1, 0, 1e-12)).Limit().Solve()), "contradict")
	wantRatios(t, "Optimum", sl.Must(lpsaOn(repeated.EqualTo(1e10, 1e-3, 1e-3)).Limit().Solve()).Optimum[:2], []float64{1e10, 1e-3}, 1e-12)

	// These agree but for the rounding of 1e10 − 0.1.
	sum := problem.SubjectTo(mat.NewDense(3, 3, []float64{1, 1, 0, 1, 0, 1, 0, 0, 0})).EqualTo(1e10, 1e10-0.1, 0.1)
	wantNear(t, "x₂", sl.Must(lpsaOn(sum).Limit().Solve()).Optimum[1], 0.1, 1e-5)
}

func TestLPSARefusesAMinimumWithNoCurvature(t *testing.T) {
	t.Parallel()
	cube := func(x float64) float64 { return x * x * x }
	for name, gradient := range map[string]func(x, y float64) (float64, float64){
		"at 1":     func(x, y float64) (float64, float64) { return cube(x - 1), y },
		"at 0":     func(x, y float64) (float64, float64) { return cube(x), y - 1 },
		"expanded": func(x, y float64) (float64, float64) { return cube(x) - 3*x*x + 3*x - 1, y },
		"askew":    func(x, y float64) (float64, float64) { return cube(x+y-1) + x - y, cube(x+y-1) - x + y },
	} {
		exact := func(q sl.GradientQuery) { q.Gradient[0], q.Gradient[1] = gradient(q.X[0], q.X[1]) }
		for _, start := range []float64{0, 1, 3} {
			limit, err := lpsaOn(sl.StochasticGradient(2, exact).ExactGradient(exact).Draws(100)).Start([]float64{start, 0}).Limit().Solve()
			if !errors.Is(err, sl.ErrHypothesis) {
				t.Errorf("%s, from %g: got %v, %v", name, start, limit, err)
			}
		}
	}
	quartic := func(q sl.GradientQuery) { q.Gradient[0] = cube(q.X[0] - 1) }
	if _, err := lpsaOn(sl.StochasticGradient(1, quartic).ExactGradient(quartic).Draws(100)).Limit().Solve(); !errors.Is(err, sl.ErrHypothesis) {
		t.Errorf("got %v", err)
	}
}

func TestLPSAFindsTheOptimumOfUnscaledVariables(t *testing.T) {
	t.Parallel()
	slight := sl.Quadratic(mat.NewDiagDense(3, []float64{1e-11, 1, 1}), []float64{1e-11, 1, 1}).SubjectTo(mat.NewDense(3, 1, []float64{0, 1, 1}))
	limit := sl.Must(lpsaOn(slight).Limit().Solve())
	wantNear(t, "x₁", limit.Optimum[0], 1, min(limit.OptimumError, 1e-9))
	wantRatios(t, "Eigenvalues", limit.Eigenvalues, []float64{1e-11, 1}, 1e-12)

	features := mat.NewDense(4, 2, []float64{1, 0, 1, 1e6, 1, 2e6, 1, 3e6})
	limit = sl.Must(lpsaOn(sl.Logistic(features, []float64{0, 1, 0, 1})).Limit().Solve())
	wantRatios(t, "Optimum", limit.Optimum, []float64{-1.36228, 9.08184e-7}, 5e-6)
}

// A change in each feature's unit divides its coefficient, and multiplies det H by its square.
func TestLPSAOptimumFollowsTheUnits(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		seed := rapid.Uint64().Draw(t, "seed")
		r, units := rand.New(rand.NewPCG(seed, 1)), make([]float64, 3)
		for i := range units {
			units[i] = math.Pow(10, 12*r.Float64()-6)
		}
		X, y := labelledRows(seed, 200, 3)
		build, A := rapid.SampledFrom([]func(mat.Matrix, []float64) sl.LPSAProblem{sl.LeastSquares, sl.Logistic}).Draw(t, "loss"), gaussianMatrix(r, 3, 1)
		if rapid.Bool().Draw(t, "free") {
			A.Zero()
		}
		var scaledX, scaledA mat.Dense
		scaledX.Mul(X, mat.NewDiagDense(3, units))
		scaledA.Mul(mat.NewDiagDense(3, units), A)
		want := sl.Must(lpsaOn(build(X, y).SubjectTo(A)).Limit().Solve())
		got := sl.Must(lpsaOn(build(&scaledX, y).SubjectTo(&scaledA)).Limit().Solve())
		wantVector(t, "Optimum", floats.MulTo(make([]float64, 3), got.Optimum, units), want.Optimum, 1e-7)
		if got.Parameters.Constraints == 0 {
			wantVector(t, "det H", []float64{floats.Prod(got.Eigenvalues)}, []float64{floats.Prod(want.Eigenvalues) * math.Pow(floats.Prod(units), 2)}, 1e-7)
		}
	})
}

func TestLPSADifferencesFollowTheUnits(t *testing.T) {
	t.Parallel()
	for _, unit := range []float64{1e-8, 1, 1e8} {
		exact := func(q sl.GradientQuery) { q.Gradient[0] = math.Tanh(q.X[0]/unit-1) - 0.5 }
		limit := sl.Must(lpsaOn(sl.StochasticGradient(1, exact).ExactGradient(exact).Draws(100)).Limit().Solve())
		wantRatios(t, "the optimum and its curvature", []float64{limit.Optimum[0], limit.Convexity}, []float64{unit * (1 + math.Atanh(0.5)), 0.75 / unit}, 1e-7)

		const samples = 5000
		median := sl.StochasticGradient(1, func(q sl.GradientQuery) { q.Gradient[0] = math.Copysign(1, q.X[0]/unit-1-q.Rand.NormFloat64()) })
		limit = sl.Must(lpsaOn(median.Draws(samples)).Limit().Solve())
		wantWithin(t, "the median", limit.Optimum[0], unit, 4*limit.OptimumError)
		wantNear(t, "its curvature", unit*limit.Convexity, math.Sqrt(2/math.Pi), 4/math.Sqrt(samples*0.01/3))
	}
}

func TestLPSAKeepsASmallNoiseBesideALargeOne(t *testing.T) {
	t.Parallel()
	problem := sl.Quadratic(mat.NewDiagDense(2, []float64{1, 1}), []float64{0, 0}).GradientNoise(mat.NewDiagDense(2, []float64{1e-20, 1}))
	wantRatios(t, "Σ₁₁", []float64{sl.Must(lpsaOn(problem).Limit().Solve()).Noise.At(0, 0)}, []float64{1e-20}, 1e-12)
}
