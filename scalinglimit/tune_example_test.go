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
	threshold := sl.Must(sl.Critical(sl.Recovery, func(k sl.Knobs) sl.PCAModel {
		return pca.SNR(k.Get("SNR"))
	}, sl.Between("SNR", 0, 0.9).Points(3)).Solve())
	fmt.Printf("recovery above %.3f\n", threshold.Value)
	// Output: recovery above 0.250
}
