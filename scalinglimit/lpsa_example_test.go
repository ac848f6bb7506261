package scalinglimit_test

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func ExampleLPSA() {
	H := mat.NewSymDense(3, []float64{2, 0.5, 0, 0.5, 1, 0.3, 0, 0.3, 3})
	problem := sl.Quadratic(H, []float64{1, 2, 3}).
		GradientNoise(mat.NewDiagDense(3, []float64{1, 0.5, 2})).
		SubjectTo(mat.NewDense(3, 1, []float64{1, 1, 1}))
	alg := sl.LPSA(problem).Steps(0.5, 0.7).Projection(0.5, 0.2)

	theory := sl.Must(alg.Limit().Solve())
	fmt.Printf("optimum %.4f, rate %g\n", theory.Optimum, theory.Rate)
	exact := sl.Must(alg.Moments().At(1000, 100_000).Solve())
	fmt.Printf("MSE %.4g\n", exact.MSE().Values)
	// Output:
	// optimum [-0.5325 0.2071 0.3254], rate 0.7
	// MSE [0.0048 0.0001272]
}

// lazyLPSA minimises ‖x‖²/2 − (1, 3)′x on the line x₁ + x₂ = 0, and projects seldom.
func lazyLPSA() sl.LPSAModel {
	identity := mat.NewDiagDense(2, []float64{1, 1})
	problem := sl.Quadratic(identity, []float64{1, 3}).GradientNoise(identity).SubjectTo(mat.NewDense(2, 1, []float64{1, 1}))
	return sl.LPSA(problem).Steps(1, 0.8).Projection(1, 0.7)
}

func ExampleLPSALimitBuilder() {
	limit := sl.Must(lazyLPSA().Limit().Solve())
	fmt.Printf("optimum %.1f, %s projection, rate %.2f\n", limit.Optimum, limit.Regime, limit.Rate)
	// Output: optimum [-1.0 1.0], occasional projection, rate 0.48
}

func ExampleLPSAMomentsBuilder() {
	moments := sl.Must(lazyLPSA().Moments().At(1000, 1e12).Solve())
	fmt.Printf("MSE %.3g after %.3g projections\n", moments.MSE().Values, moments.Projections().Values)
	// Output: MSE [0.00222 1.26e-10] after [45.8 4.33e+05] projections
}

func ExampleLPSASimulationBuilder() {
	runs := sl.Must(lazyLPSA().Simulate().Trials(1000).Seed(1).At(1000).Run())
	fmt.Printf("MSE %.3f\n", runs.MSE().Values)
	// Output: MSE [0.002]
}

func ExampleLPSAComparisonBuilder() {
	gap := sl.Must(lazyLPSA().Compare().Trials(1000).At(1000).Run()).Gap()
	fmt.Println("within five standard errors:", math.Abs(gap.Values[0]) < 5*gap.StdErr[0])
	// Output: within five standard errors: true
}

// Here the drift from the constraint does not bend the estimate, so projections are wasted.
func ExampleLPSATuneBuilder() {
	tuned := sl.Must(lazyLPSA().Tune().Costs(1, 9).Budget(1000).Solve())
	fmt.Printf("MSE %.3f, against %.3f when every step projects\n", tuned.MSE, tuned.EveryStep.MSE)
	// Output: MSE 0.001, against 0.010 when every step projects
}

// Two clients would each fit their own slope, 1 and 3. Together they fit 2.
func ExampleLocalSGD() {
	features := mat.NewDense(2, 1, []float64{1, -1})
	first, second := sl.LeastSquares(features, []float64{1, -1}), sl.LeastSquares(features, []float64{3, -3})

	limit := sl.Must(sl.LocalSGD(first, second).Steps(0.5, 0.7).Projection(1, 0.3).Limit().Solve())
	fmt.Printf("%.4f\n", limit.Optimum)
	// Output: [2.0000]
}

// With an intercept alone, the optimum is the log odds: log 3 for three labels in four.
func ExampleLogistic() {
	problem := sl.Logistic(mat.NewDense(4, 1, []float64{1, 1, 1, 1}), []float64{1, 1, 1, 0})

	limit := sl.Must(sl.LPSA(problem).Steps(0.5, 0.7).Limit().Solve())
	fmt.Printf("%.4f\n", limit.Optimum)
	// Output: [1.0986]
}

func ExampleStochasticGradient() {
	exact := func(q sl.GradientQuery) { q.Gradient[0] = math.Exp(q.X[0]) - 2 }
	problem := sl.StochasticGradient(1, func(q sl.GradientQuery) {
		exact(q)
		q.Gradient[0] += q.Rand.NormFloat64()
	}).ExactGradient(exact)

	limit := sl.Must(sl.LPSA(problem).Steps(0.5, 0.7).Limit().Solve())
	fmt.Printf("%.4f, where log 2 is %.4f\n", limit.Optimum, math.Ln2)
	// Output: [0.6931], where log 2 is 0.6931
}
