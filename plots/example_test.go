package plots_test

import (
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"

	"github.com/scalinglab/scalinglab/plots"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

var model = sl.Regression().Signal(sl.Sparse(0.1, 1)).Penalty(sl.L1(0.1)).StepSize(0.2)

// Printing a figure describes it. Call Show to see it.
func ExampleMSE() {
	both := sl.Must(model.Compare().Dimension(200).Trials(5).Until(10).Run())
	fmt.Println(plots.MSE(both).Title("Lasso"))
	// Output:
	// Figure: Lasso
	// mean squared error against time t (samples per dimension)
	// - theory
	// - simulation, n = 200, 5 trials
	// Error bars: the mean over trials ± 2 standard errors.
	// Bands: ± 1 standard deviation of a single trial.
}

func ExampleMSE_several() {
	var limits []plots.Result
	for _, step := range []float64{0.2, 0.5} {
		limits = append(limits, sl.Must(model.StepSize(step).Limit().Until(10).Solve()))
	}
	fmt.Println(plots.MSE(limits...).LogY())
	// Output:
	// Figure
	// mean squared error against time t (samples per dimension)
	// - theory, τ = 0.2
	// - theory, τ = 0.5
}

func ExampleDensityGiven() {
	both := sl.Must(model.Compare().Dimension(200).Trials(5).At(1, 2, 4).Run())
	fmt.Println(plots.Grid(2, plots.DensityGiven(0, both), plots.DensityGiven(1, both)))
	// Output:
	// Figure
	// density against estimate x
	// - theory
	// - simulation, n = 200, 5 trials
}

func ExampleCurve() {
	limit := sl.Must(model.Limit().Until(10).Solve())
	zeros, ones := sl.Must(limit.Given(0).Quantile(0.5)), sl.Must(limit.Given(1).Quantile(0.5))
	fmt.Println(plots.Curve("ξ = 0", zeros).Curve("ξ = 1", ones).YLabel("median estimate"))
	// Output:
	// Figure
	// median estimate against time t (samples per dimension)
	// - ξ = 0
	// - ξ = 1
}

func ExampleLine() {
	t := []float64{0, 1, 2, 3}
	fmt.Println(plots.Line("model", t, []float64{1, 0.1, 0.01, 0.001}).
		Points("measured", t, []float64{0.9, 0.12, 0.008, 0}).LogY())
	// Output:
	// Figure
	// - model
	// - measured
	// 1 point is left out: a log axis cannot show zero or negative values.
}

func ExampleHeatMap() {
	steps, noises := sl.LinSpace(0.1, 1.5, 15), sl.LinSpace(0.5, 2, 16)
	z := make([][]float64, len(noises))
	for j, noise := range noises {
		for _, step := range steps {
			z[j] = append(z[j], math.Log10(step*noise*noise/(2-step)))
		}
	}
	fmt.Println(plots.HeatMap("log₁₀ of the steady MSE", steps, noises, z).XLabel("step size τ").YLabel("noise σ"))
	// Output:
	// Figure
	// noise σ against step size τ
}

func ExampleFigure_Save() {
	dir, err := os.MkdirTemp("", "figures")
	if err != nil {
		log.Fatal(err)
	}
	both := sl.Must(model.Compare().Dimension(200).Trials(5).Until(10).Run())
	figure := plots.MSE(both).LogY().WithoutNotes().Size(330, 280) // one column of a paper
	fmt.Println(figure.Save(filepath.Join(dir, "mse.pdf")))
	fmt.Println(figure.Save("mse.jpg"))
	if err := os.RemoveAll(dir); err != nil {
		log.Fatal(err)
	}
	// Output:
	// <nil>
	// plots: cannot save mse.jpg: the name must end in .html, .png, .svg or .pdf
}
