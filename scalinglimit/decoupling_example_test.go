package scalinglimit_test

import (
	"fmt"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func ExampleCheckBuilder() {
	model := sl.Regression().Signal(sl.Sparse(0.1, 1)).Start(sl.Normal(0, 1)).StepSize(0.5)

	evidence := sl.Must(model.Check().Dimensions(32, 256).Samples(20_000).Run())
	fmt.Println("the drift is", evidence.Drift.Verdict)
	// Output: the drift is consistent
}

func ExamplePotentialBuilder() {
	twoWells := func(x float64) float64 { return (x*x - 1) * (x*x - 1) }

	potential := sl.Must(sl.SGD(twoWells).StepSize(1).Potential().Solve())
	for _, well := range potential.Wells {
		fmt.Printf("a well at %.3f, %.3f deep\n", well.Position, well.Depth)
	}
	// Output:
	// a well at -1.000, 1.000 deep
	// a well at 1.000, 1.000 deep
}

func ExamplePathsBuilder() {
	model := sl.Regression().Signal(sl.Sparse(0.1, 1)).StepSize(0.2)

	paths := sl.Must(model.Paths().Given(1).At(5, 10).Count(3).Dimension(200).Run())
	fmt.Println(len(paths.Effective), "paths of the limit, and", len(paths.Coordinates), "real coordinates")
	fmt.Printf("at t = 10, nine in ten lie from %.2f to %.2f\n", paths.Low[1], paths.High[1])
	// Output:
	// 3 paths of the limit, and 3 real coordinates
	// at t = 10, nine in ten lie from 0.32 to 1.41
}

func ExampleCorrelationBuilder() {
	model := sl.Regression().Signal(sl.Point(1)).StepSize(1)

	coupling := sl.Must(model.Correlation().At(2).Dimensions(8, 64).Run())
	fmt.Println("coupling falls with n:", coupling.Values[1] < coupling.Values[0])
	// Output: coupling falls with n: true
}
