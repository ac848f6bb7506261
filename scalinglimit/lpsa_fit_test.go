package scalinglimit_test

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// falseAlarm is the level at which a law that holds may be rejected.
const falseAlarm = 1e-4

func wantFit(t *testing.T, fit sl.LPSAFit) {
	t.Helper()
	if !(fit.PValue > falseAlarm) {
		t.Errorf("the law is rejected:\n%s", fit)
	}
}

// wantMean checks the mean of independent values to 4.5 standard errors, plus a bias.
func wantMean(t *testing.T, what string, values []float64, want, bias float64) {
	t.Helper()
	mean, deviation := stat.MeanStdDev(values, nil)
	if stdErr := deviation / math.Sqrt(float64(len(values))); !(math.Abs(mean-want) <= 4.5*stdErr+bias) {
		t.Errorf("%s has mean %.5g ± %.2g, want %.5g", what, mean, stdErr, want)
	}
}

// At the last step p and η/p are 0.02 and 0.005, well below the test's resolution of 0.07.
func TestLPSAJumpComparisonRejectsTheSlidesSign(t *testing.T) {
	t.Parallel()
	both := sl.Must(sl.LPSA(lpsaProblem).Steps(2, 1).Projection(3, 0.55).Compare().Trials(1000).Seed(1).
		At(20_000).KeepPaths(16, 15_000).Run())
	fit := sl.Must(both.JumpFit(20_000))
	wantFit(t, fit)
	wantNear(t, "the law's mean", fit.Mean, -floats.Norm(lpsaGradient, 2)/3, 1e-12)
	waits := sl.Must(both.WaitFit())
	wantFit(t, waits)
	wantMean(t, "a wait", waits.Values, 1.0/3, 0)

	// Between projections a rescaled path falls at the speed ‖g‖.
	var speeds []float64
	for _, path := range sl.Must(both.Runs.JumpPaths()) {
		y := path.Coordinate(0)
		for i := 1; i < len(y); i++ {
			if math.Abs(y[i]) > 1e-9 {
				speeds = append(speeds, (y[i]-y[i-1])/(path.Times[i]-path.Times[i-1]))
			}
		}
	}
	wantMean(t, "the velocity", speeds, -floats.Norm(lpsaGradient, 2), 0.005*3*floats.Norm(lpsaGradient, 2))

	floats.Scale(-1, both.Limit.Gradient) // the slides have +(g/γ)·E
	if printed := sl.Must(both.JumpFit(20_000)); printed.Distance < 0.9 || printed.PValue > 1e-100 {
		t.Errorf("the slides' sign is not rejected:\n%s", printed)
	}
}

func TestLPSADiffusionComparison(t *testing.T) {
	t.Parallel()
	for _, beta := range []float64{0.1, 0.5} {
		both := sl.Must(sl.LPSA(lpsaProblem).Steps(2, 1).Projection(3, beta).Compare().Trials(800).Seed(1).At(10_000).Run())
		for coordinate := range 3 {
			wantFit(t, sl.Must(both.DiffusionFit(10_000, coordinate)))
		}
		both.Limit.Covariance.ScaleSym(4, both.Limit.Covariance)
		if wide := sl.Must(both.DiffusionFit(10_000, 1)); wide.PValue > falseAlarm {
			t.Errorf("twice the spread is not rejected:\n%s", wide)
		}
	}
	both := sl.Must(sl.LPSA(lpsaProblem).Steps(1, 0.6).Projection(1, 0.1).Compare().Trials(200).Seed(1).At(5000).KeepPaths(200, 3000).Run())
	a := sl.Must(both.Autocovariance())
	const slack = 0.02 // η·‖H‖ + 1/(nη·μ), times tr V
	wantAgreement(t, sl.Curve{Name: "autocovariance", Times: a.Lags, Values: a.Simulated, StdErr: a.StdErr}, 200, a.Theory, slack)
	wantNear(t, "the last lag", a.Lags[20]*both.Limit.Eigenvalues[0], 3, 1e-12)
}

func TestLPSALogisticAgreesWithItsLimits(t *testing.T) {
	t.Parallel()
	X, labels := labelledRows(1, 200, 3)
	alg := sl.LPSA(sl.Logistic(X, labels).Ridge(0.2).SubjectTo(lpsaSum).EqualTo(-4)).Steps(4, 1)
	const steps, trials = 10_000, 400

	frequent := sl.Must(alg.Projection(1, 0.1).Compare().Trials(trials).Seed(1).At(steps).Run())
	wantAgreement(t, frequent.Runs.MSE(), trials, frequent.Limit.Asymptote(steps).Values, 0)
	for coordinate := range 3 {
		wantFit(t, sl.Must(frequent.DiffusionFit(steps, coordinate)))
	}

	// Here the bias leads. The limit neglects terms of relative size η/p and p, under 3% together.
	occasional := sl.Must(alg.Projection(3, 0.75).Compare().Trials(trials).Seed(1).At(steps).Run())
	limit, p := occasional.Limit, occasional.Limit.Parameters
	slack := p.StepSize(steps)/p.ProjectionChance(steps) + p.ProjectionChance(steps) + 1/(steps*p.ProjectionChance(steps))
	bias := scaledBy(math.Pow(p.StepSize(steps), 0.25), limit.Bias)
	for i, want := range bias {
		wantMean(t, "the error", mat.Col(nil, i, occasional.Runs.Records[0].Deviations), want, slack*floats.Norm(bias, 2))
	}
	if seen := occasional.Runs.SquaredBias(); seen.Values[0] < 5*seen.StdErr[0] {
		t.Errorf("the bias is lost in noise, so its check is empty:\n%s", seen)
	}
	wantAgreement(t, occasional.Runs.Variance(), trials, occasional.Moments.Variance().Values, 0)
	jumps := sl.Must(occasional.JumpFit(steps))
	wantMean(t, "the offset", jumps.Values, jumps.Mean, slack*jumps.StdDev)
	if jumps.Distance > slack+2.3/math.Sqrt(trials) {
		t.Errorf("the offset is not exponential:\n%s", jumps)
	}
}

func TestLPSADiffusionPathsHaveTheExactLaw(t *testing.T) {
	t.Parallel()
	limit := sl.Must(sl.LPSA(lpsaProblem).Steps(2, 1).Projection(0.5, 0.5).Limit().Solve())
	// exp(−M·lag)V, by a matrix exponential.
	P := mat.NewDense(3, 3, scaledBy(1.0/3, []float64{2, -1, -1, -1, 2, -1, -1, -1, 2}))
	var M, want mat.Dense
	M.Product(P, lpsaH, P)
	M.Apply(func(i, j int, v float64) float64 { return -0.5 * (v - P.At(i, j)/4) }, &M)
	want.Exp(&M)
	want.Mul(mat.DenseCopyOf(&want), limit.Covariance)
	wantVector(t, "Autocovariance", entriesOf(sl.Must(limit.Autocovariance(0.5))), entriesOf(&want), 1e-12)

	// A spacing of 0.5 would wreck any scheme that is not exact.
	var first, lagged, squares []float64
	for _, path := range sl.Must(limit.DiffusionPaths(100, 500, 1)) {
		x, y := path.Coordinate(0), path.Coordinate(1)
		floats.AddConst(-limit.Bias[0], x)
		floats.AddConst(-limit.Bias[1], y)
		first, lagged, squares = append(first, x[0]*x[0]), append(lagged, floats.Dot(x[1:], y[:1000])/1000), append(squares, floats.Dot(x, x)/1001)
	}
	wantMean(t, "X₀(0)²", first, limit.Covariance.At(0, 0), 0)
	wantMean(t, "X₀²", squares, limit.Covariance.At(0, 0), 0)
	wantMean(t, "X₀(t + ½)X₁(t)", lagged, want.At(0, 1), 0)
}

func TestLPSAJumpPathsAreStationary(t *testing.T) {
	t.Parallel()
	limit := sl.Must(lpsaOn(lpsaProblem).Limit().Solve())
	var first, last, squares, resets []float64
	for _, path := range sl.Must(limit.JumpPaths(4000, 3, 1)) {
		y := path.Coordinate(0)
		end := y[len(y)-1]
		first, last, squares, resets = append(first, y[0]), append(last, end), append(squares, end*end), append(resets, float64(len(path.Projections)))
	}
	mean := -floats.Norm(lpsaGradient, 2) / 0.5
	wantMean(t, "Y(0)", first, mean, 0)
	wantMean(t, "Y(3)", last, mean, 0)
	wantMean(t, "Y(3)²", squares, 2*mean*mean, 0)
	wantMean(t, "the number of resets", resets, 1.5, 0)
}

func TestLPSAFitsLawIsConsistent(t *testing.T) {
	t.Parallel()
	for _, law := range []sl.LPSAFit{{Mean: 1, StdDev: 2}, {Exponential: true, Mean: 2, StdDev: 2}, {Exponential: true, Mean: -2, StdDev: 2}} {
		for _, share := range []float64{0.01, 0.4, 0.9} {
			x := law.Quantile(share)
			wantNear(t, "CDF", law.CDF(x), share, 1e-12)
			wantNear(t, "Density", law.Density(x), (law.CDF(x+1e-5)-law.CDF(x-1e-5))/2e-5, 1e-8)
		}
	}
}

func TestLPSAEachLimitChecksItsRegime(t *testing.T) {
	t.Parallel()
	run := func(beta float64) *sl.LPSAComparison {
		return sl.Must(lpsaOn(lpsaProblem).Projection(0.5, beta).Compare().Trials(3).At(0, 10).Run())
	}
	frequent, rare := run(0), run(0.8)
	for _, err := range []error{
		errOf(frequent.JumpFit(10)), errOf(frequent.Limit.JumpPaths(1, 1, 0)), errOf(frequent.WaitFit()),
		errOf(rare.DiffusionFit(10, 0)), errOf(rare.Limit.DiffusionPaths(1, 1, 0)), errOf(rare.Autocovariance()),
	} {
		if wantError(t, err, "β"); !errors.Is(err, sl.ErrHypothesis) {
			t.Errorf("%v is not ErrHypothesis", err)
		}
	}
	wantError(t, errOf(rare.JumpFit(7)), "step 7 was not recorded")
	wantError(t, errOf(rare.JumpFit(0)), "at least 1")
	wantError(t, errOf(rare.WaitFit()), "KeepPaths")
	wantError(t, errOf(frequent.DiffusionFit(10, 3)), "coordinate")
	wantError(t, errOf(rare.Limit.JumpPaths(1, 1e12, 0)), "at most")
	wantError(t, errOf(frequent.Limit.DiffusionPaths(1e12, 1, 0)), "number of paths")
	wantError(t, errOf(frequent.Limit.Autocovariance(math.NaN())), "lag")
}
