package scalinglimit_test

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func ExampleRegression() {
	model := sl.Regression().
		Signal(sl.Sparse(0.1, 1)).
		Start(sl.Normal(0, 1)).
		Penalty(sl.L1(0.1)).
		StepSize(0.2).
		Noise(1)

	limit := sl.Must(model.Limit().At(0.2, 2, 4, 10).Solve())
	fmt.Printf("%.4f\n", limit.MSE().Values)
	// Output: [1.0014 0.4290 0.1813 0.0674]
}

func ExamplePCA() {
	model := sl.PCA().
		Signal(sl.Sparse(0.05, 1).Unit()).
		Start(sl.Normal(0.7071, 0.7071)).
		SNR(1).
		StepSize(0.5).
		Penalty(sl.L1(0.27))

	limit := sl.Must(model.Limit().At(1, 5, 15).Solve())
	fmt.Printf("%.4f\n", limit.Overlap().Values)
	// Output: [0.2190 0.6953 0.8538]
}

func ExampleSGD() {
	twoWells := func(x float64) float64 { return (x*x-1)*(x*x-1) + 0.3*x }
	model := sl.SGD(twoWells).Start(sl.Point(1)).StepSize(1).Noise(1)

	limit := sl.Must(model.Limit().At(0, 1000).Solve())
	left := sl.Must(limit.Share(math.Inf(-1), 0.1))
	fmt.Printf("loss %.3f, chance of the left well %.3f\n", limit.Metric().Values, left.Values)
	// Output: loss [0.300 0.125], chance of the left well [0.000 0.747]
}

// Sign-error regression steps by the sign of each residual, not by its size.
func ExampleAlgorithm() {
	const τ, σ = 0.5, 1.0
	model := sl.Algorithm("sign-error regression").
		Signal(sl.Sparse(0.1, 1)).
		Start(sl.Normal(0, 1)).
		OrderParameter("e", func(x, ξ float64) float64 { return (x - ξ) * (x - ξ) }).
		Drift(func(c sl.Coordinate) float64 {
			return τ * math.Sqrt(2/math.Pi/(σ*σ+c.Order("e"))) * (c.Signal - c.X)
		}).
		Diffusion(func(sl.State) float64 { return τ * τ }).
		Update(func(s sl.Step) {
			root := math.Sqrt(float64(len(s.X)))
			residual := σ*s.Noise + (floats.Dot(s.Inputs, s.Signal)-floats.Dot(s.Inputs, s.X))/root
			floats.AddScaled(s.X, math.Copysign(τ, residual)/root, s.Inputs)
		})

	fmt.Printf("%.4f\n", sl.Must(model.Limit().Steady()).MSE())
	// Output: 0.3662
}

func ExampleLimitBuilder() {
	model := sl.Regression().Signal(sl.Sparse(0.1, 1)).StepSize(0.2)

	limit := sl.Must(model.Limit().At(10).Tolerance(1e-7).Solve())
	median := sl.Must(limit.Given(1).Quantile(0.5))
	fmt.Printf("median %.6f, where 1 − exp(−τt) is %.6f\n", median.Values[0], 1-math.Exp(-2))

	_, err := model.StepSize(-1).Limit().At(10).Solve()
	fmt.Println(err)
	// Output:
	// median 0.864665, where 1 − exp(−τt) is 0.864665
	// StepSize is -1: it must be positive, and at most 1e15
}

func ExampleSimulationBuilder() {
	model := sl.Regression().Signal(sl.Sparse(0.1, 1)).Start(sl.Normal(0, 1)).StepSize(0.2)

	runs := sl.Must(model.Simulate().Dimension(500).Trials(20).Seed(1).Inputs(sl.Rademacher).At(2, 10).Run())
	fmt.Printf("MSE %.1f after %d samples\n", runs.MSE().Values, runs.Steps)
	// Output: MSE [0.6 0.1] after [1000 5000] samples
}

func ExampleComparisonBuilder() {
	model := sl.Regression().Signal(sl.Sparse(0.1, 1)).Penalty(sl.L1(0.1)).StepSize(0.2)

	gap := sl.Must(model.Compare().Dimension(500).Trials(20).At(10).Run()).Gap()
	fmt.Println("within five standard errors:", math.Abs(gap.Values[0]) < 5*gap.StdErr[0])
	// Output: within five standard errors: true
}
