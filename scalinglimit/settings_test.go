package scalinglimit_test

import (
	"math"
	"math/rand/v2"
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// threeVerbs is what every mean-field model has.
type threeVerbs interface {
	Limit() sl.LimitBuilder
	Simulate() sl.SimulationBuilder
	Compare() sl.ComparisonBuilder
}

func TestBadModelsNameTheSetting(t *testing.T) {
	t.Parallel()
	nan, inf := math.NaN(), math.Inf(1)
	own := signError(0.5, 1)
	identity := func(x, _ float64) float64 { return x }
	for _, c := range []struct {
		model threeVerbs
		words []string
	}{
		{sl.RegressionModel{}, []string{"Signal is not set"}},
		{sl.PCAModel{}, []string{"Signal is not set"}},
		{sl.SGDModel{}, []string{"objective", "nil"}},
		{sl.AlgorithmModel{}, []string{"Signal is not set"}},
		{sl.Regression().Signal(sl.Point(1)), []string{"StepSize is not set"}},
		{lasso.StepSize(0), []string{"StepSize is 0", "positive"}},
		{lasso.StepSize(nan), []string{"StepSize is NaN"}},
		{lasso.StepSize(inf), []string{"StepSize is +Inf"}},
		{lasso.StepSizeFunc(nil), []string{"StepSizeFunc is nil"}},
		{lasso.Noise(-1), []string{"Noise is -1"}},
		{lasso.Signal(sl.Sparse(1.5, 1)), []string{"Signal", "share is 1.5"}},
		{lasso.Signal(sl.Sparse(0.1, inf)), []string{"Signal", "+Inf"}},
		{lasso.Signal(sl.Atoms([]float64{0, 1}, []float64{1, -1})), []string{"Signal", "weight 2 of 2 is -1"}},
		{lasso.Signal(sl.Atoms([]float64{0, 1}, []float64{1})), []string{"Signal", "2 values and 1 weights"}},
		{lasso.Signal(sl.Atoms([]float64{0}, []float64{0})), []string{"Signal", "sum of the weights"}},
		{lasso.Signal(sl.Empirical(nil)), []string{"Signal", "no values"}},
		{lasso.Signal(sl.Empirical([]float64{1, nan})), []string{"Signal", "value 2 of 2 is NaN"}},
		{lasso.Signal(sl.Point(0).Unit()), []string{"Signal", "every entry is 0"}},
		{lasso.Signal(sl.Mixture([]sl.Distribution{{}}, []float64{1})), []string{"Signal", "part 1 is not set"}},
		{lasso.Start(sl.Normal(0, -1)), []string{"Start", "standard deviation is -1"}},
		{lasso.Start(sl.Uniform(1, 0).Unit()), []string{"Start", "upper end"}},
		{lasso.Start(sl.Laplace(nan, 1)), []string{"Start", "mean is NaN"}},
		{lasso.Start(sl.Distribution{}), []string{"Start is not set"}},
		{lasso.Penalty(sl.L1(-1)), []string{"Penalty", "strength is -1"}},
		{lasso.Penalty(sl.Ridge(nan)), []string{"Penalty", "NaN"}},
		{lasso.Penalty(sl.ElasticNet(1, inf)), []string{"Penalty", "ridge strength"}},
		{lasso.Penalty(sl.Tanh(1, 0)), []string{"Penalty", "sharpness is 0"}},
		{lasso.Penalty(sl.PenaltyFromSlope(nil)), []string{"Penalty", "nil"}},
		{oja.Signal(sl.Sparse(0.05, 1)), []string{"Signal", "mean square 0.05", "Sparse(0.05, 1).Unit()"}},
		{oja.Start(sl.Point(0)), []string{"Start", "every entry is 0"}},
		{oja.SNR(-1), []string{"SNR is -1"}},
		{oja.StartOverlap(1), []string{"StartOverlap is 1"}},
		{doubleWell.Gradient(nil), []string{"Gradient is nil"}},
		{doubleWell.Target(nan), []string{"Target is NaN"}},
		{own.OrderParameter("e", identity), []string{`OrderParameter("e")`, "taken"}},
		{own.Track("mean", nil), []string{`Track("mean") is nil`}},
		{own.Metric("loss"), []string{"Metric", `"loss"`}},

		// Functions that fail.
		{lasso.Penalty(sl.PenaltyFromSlope(math.Sqrt)), []string{"PenaltyFromSlope returned NaN at x = -"}},
		{lasso.Penalty(sl.PenaltyFromSlope(func(float64) float64 { panic("boom") })), []string{"PenaltyFromSlope panicked (boom) at x = "}},
		{lasso.StepSizeFunc(func(t float64) float64 { return math.Sqrt(0.5 - t) }), []string{"StepSizeFunc returned NaN at t = 0.5"}},
		{lasso.StepSizeFunc(func(t float64) float64 { return 0.5 - t }), []string{"StepSizeFunc returned the negative size"}},
		{doubleWell.Gradient(func(float64) float64 { return inf }), []string{"Gradient returned +Inf at x = "}},
		{own.Track("log", func(x, _ float64) float64 { return math.Log(x) }), []string{`Track("log") returned NaN at x = -`}},
	} {
		wantError(t, errOf(c.model.Limit().At(1).Solve()), c.words...)
		wantError(t, errOf(c.model.Simulate().Dimension(40).At(1).Run()), c.words...)
		wantError(t, errOf(c.model.Compare().Dimension(40).At(1).Run()), c.words...)
	}
}

func TestBadVerbsNameTheSetting(t *testing.T) {
	t.Parallel()
	limit, simulation, both := lasso.Limit().At(1), lasso.Simulate().At(1), lasso.Compare().At(1)
	own := signError(0.5, 1)
	for words, err := range map[string]error{
		"no model":                    errOf(sl.LimitBuilder{}.Solve()),
		"has no model":                errOf(sl.SimulationBuilder{}.Run()),
		"builder has no model":        errOf(sl.ComparisonBuilder{}.Run()),
		"call At or Until":            errOf(lasso.Limit().Solve()),
		"number of times in At is 0":  errOf(limit.At().Solve()),
		"from 1 to 10000":             errOf(limit.At(sl.LinSpace(0, 1, 10_001)...).Solve()),
		"a time in At is -1":          errOf(limit.At(1, -1).Solve()),
		"a time in At is NaN":         errOf(simulation.At(math.NaN()).Run()),
		"Until is +Inf":               errOf(both.Until(math.Inf(1)).Run()),
		"Tolerance is 0":              errOf(limit.Tolerance(0).Solve()),
		"Tolerance is NaN":            errOf(both.Tolerance(math.NaN()).Run()),
		"Method is 7":                 errOf(limit.Method(7).Solve()),
		"for the ContractionMap":      errOf(limit.Method(sl.ContractionMap).At(1e9).Solve()),
		"Dimension is 0":              errOf(simulation.Dimension(0).Run()),
		"from 1 to 10000000":          errOf(simulation.Dimension(1e12).Run()),
		"Dimension is 1000000000000":  errOf(both.Dimensions(10, 1e12).Run()),
		"number of Dimensions is 0":   errOf(both.Dimensions().Run()),
		"Trials is 1000000000000: it": errOf(both.Trials(1e12).Run()),
		"Workers is -1":               errOf(both.Workers(-1).Run()),
		"KeepCoordinates is -1":       errOf(both.KeepCoordinates(-1).Run()),
		"at most 1e16":                errOf(simulation.Dimension(1e7).At(1e6).Run()),
		"Trials × the number":         errOf(simulation.Trials(1e6).Until(1).Run()),
		"Inputs is Uniform(0, 1)":     errOf(both.Inputs(sl.Uniform(0, 1)).Run()),
		"NoiseShape is not set":       errOf(both.NoiseShape(sl.Distribution{}).Run()),
		"InputsFunc is nil":           errOf(both.InputsFunc(nil).Run()),
		"InputsFunc draws values":     errOf(simulation.InputsFunc((*rand.Rand).Float64).Run()),
		"NoiseShapeFunc panicked":     errOf(both.NoiseShapeFunc(func(r *rand.Rand) float64 { return float64(r.IntN(0)) }).Run()),

		"Drift is nil":                   errOf(own.Drift(nil).Limit().At(1).Solve()),
		"Diffusion is nil":               errOf(own.Diffusion(nil).Compare().At(1).Run()),
		"Update is nil":                  errOf(own.Update(nil).Simulate().At(1).Run()),
		`no OrderParameter named "q"`:    errOf(own.Drift(func(c sl.Coordinate) float64 { return c.Order("q") }).Limit().At(1).Solve()),
		"Drift returned NaN at x = ":     errOf(own.Drift(func(c sl.Coordinate) float64 { return math.Log(c.X) }).Limit().At(1).Solve()),
		"negative variance -1 at t = ":   errOf(own.Diffusion(func(sl.State) float64 { return -1 }).Limit().At(1).Solve()),
		"does not vary with time":        errOf(own.Diffusion(func(s sl.State) float64 { return 1 + s.Time() }).Limit().Steady()),
		"Update panicked (runtime error": errOf(own.Update(func(s sl.Step) { s.X[1e6] = 0 }).Simulate().At(1).Run()),
		"Update took X[0]":               errOf(own.Update(func(s sl.Step) { s.X[0] = math.NaN() }).Simulate().At(1).Run()),
		"every entry of":                 errOf(oja.Simulate().Dimension(5).At(1).Run()),
	} {
		wantError(t, err, words)
	}
}

func TestBuildersAreValues(t *testing.T) {
	t.Parallel()
	values, weights, times := []float64{0, 1}, []float64{9, 1}, []float64{2, 1}
	base := plain.Signal(sl.Atoms(values, weights))
	builder := base.Limit().At(times...)
	_ = base.StepSize(1).Noise(5)
	values[1], weights[1], times[0] = 7, 7, 7
	for range 2 {
		mse := sl.Must(builder.Solve()).MSE()
		wantNear(t, "last time", mse.Times[1], 2, 0)
		wantNear(t, "MSE", mse.Values[1], plainMSE(0.2, 1, 1.1, 2), 1e-5)
		mse.Times[1] = 9
	}

	// Two models grown from one must not share their lists.
	constant := func(c float64) func(_, _ float64) float64 { return func(_, _ float64) float64 { return c } }
	stem := signError(0.5, 1).Track("a", constant(0)).Track("b", constant(0)).Track("c", constant(0))
	one, _ := stem.Track("d", constant(1)), stem.Track("d", constant(2))
	wantNear(t, "d", sl.Must(sl.Must(one.Limit().At(0).Solve()).Average("d")).Values[0], 1, 1e-12)
}

func TestPenaltyValues(t *testing.T) {
	t.Parallel()
	for _, x := range []float64{-1.5, 0, 0.3} {
		wantNear(t, "no penalty", sl.Penalty{}.Value(x), 0, 0)
		wantNear(t, "elastic net", sl.ElasticNet(0.5, 2).Value(x), 0.5*math.Abs(x)+2*x*x, 1e-12)
		wantNear(t, "tanh", sl.Tanh(0.7, 2).Value(x), 0.7*math.Tanh(2*math.Abs(x)), 1e-12)
		wantNear(t, "own penalty", sl.PenaltyFromSlope(math.Sin).Value(x), 1-math.Cos(x), 1e-12)
	}
}
