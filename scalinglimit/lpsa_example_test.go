package scalinglimit_test

import (
	"fmt"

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
