package scalinglimit_test

import (
	"fmt"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func ExampleReach() {
	model := sl.Regression().Signal(sl.Sparse(0.1, 1)).Start(sl.Normal(0, 1)).StepSize(0.2)
	arrival := sl.Must(sl.Reach(model).MSE(0.2).Dimension(1000).Solve())
	fmt.Println(arrival.Samples, "samples")
	// Output: 6693 samples
}

func ExampleRegressionModel_Tune() {
	model := sl.Regression().Signal(sl.Sparse(0.1, 1)).Start(sl.Normal(0, 1))
	tuned := sl.Must(model.Tune().StepSize(0.01, 1).Budget(10).Solve())
	fmt.Printf("MSE %.3f at step size %.2f\n", tuned.Value, tuned.Get("StepSize"))
	// Output: MSE 0.137 at step size 0.18
}

func ExampleCritical() {
	pca := sl.PCA().Signal(sl.Sparse(0.05, 1).Unit()).StartOverlap(0.3).StepSize(0.5)
	critical := sl.Must(sl.Critical(sl.Recovery, func(k sl.Knobs) sl.PCAModel {
		return pca.SNR(k.Get("SNR"))
	}, sl.Between("SNR", 0, 0.9).Points(3)).Solve())
	fmt.Printf("recovery above %.3f\n", critical.Value)
	// Output: recovery above 0.250
}

func ExampleTune() {
	model := sl.Regression().Signal(sl.Sparse(0.1, 1)).StepSize(0.2)
	tuned := sl.Must(sl.Tune(func(k sl.Knobs) sl.RegressionModel {
		return model.Penalty(sl.Ridge(k.Get("ridge")))
	}, sl.LogBetween("ridge", 0.001, 1)).Budget(50).Solve())
	fmt.Printf("MSE %.4f at ridge %.2f\n", tuned.Value, tuned.Get("ridge"))
	// Output: MSE 0.0788 at ridge 0.12
}

// With no penalty, Oja's method recovers the signal above ω = τ/2.
func ExamplePhases() {
	pca := sl.PCA().Signal(sl.Sparse(0.05, 1).Unit()).StartOverlap(0.3)
	diagram := sl.Must(sl.Phases(sl.Recovery, func(k sl.Knobs) sl.PCAModel {
		return pca.StepSize(k.Get("step")).SNR(k.Get("SNR"))
	}, sl.Among("step", 0.4, 0.8), sl.Between("SNR", 0, 0.9).Points(2)).Solve())
	for _, slice := range diagram.Slices {
		fmt.Printf("step %g: SNR %.2f\n", slice.X, slice.Boundaries[0])
	}
	// Output:
	// step 0.4: SNR 0.20
	// step 0.8: SNR 0.40
}

// With no penalty the steady MSE is τσ²/(2 − τ), which is 0.25 at τ = 0.4.
func ExamplePropertyFunc() {
	accurate := sl.PropertyFunc("accurate", func(q sl.PropertyQuery) (bool, error) {
		steady, err := q.Model.Limit().SteadyContext(q.Context)
		return err == nil && steady.MSE() < 0.25, err
	})
	critical := sl.Must(sl.Critical(accurate, func(k sl.Knobs) sl.RegressionModel {
		return sl.Regression().Signal(sl.Point(1)).StepSize(k.Get("step"))
	}, sl.Between("step", 0.1, 1).Points(2)).Solve())
	fmt.Printf("%s below %.3f\n", critical.Below, critical.Value)
	// Output: accurate below 0.400
}
