package scalinglimit_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// bareLMS starts at 0, with an MSE of 1.
var bareLMS = sl.Regression().Signal(sl.Sparse(0.25, 2))

// restarts is a cosine schedule that starts afresh every 20 units of time, a little lower each time.
func restarts(t float64) float64 { return (1 + math.Cos(math.Pi*math.Mod(t, 20)/20)) / 2 / (1 + t/100) }

func wantArrivalNear(t *testing.T, a *sl.Arrival, want, digits float64) {
	t.Helper()
	if !a.Reached || !(math.Abs(a.Time-want) <= a.TimeError+digits) || a.TimeError > 0.01*want {
		t.Errorf("%v\nwant t = %.8g", a, want)
	}
}

func TestReachLooksWhereTheSolverSteps(t *testing.T) {
	t.Parallel()
	window := func(t float64) float64 {
		if t > 50 && t < 55 || t > 200 {
			return 0.2
		}
		return 1
	}
	// A penalty of no strength changes nothing but the solver.
	for _, model := range []sl.RegressionModel{bareLMS, bareLMS.Penalty(ownRidge(0))} {
		wantArrivalNear(t, sl.Must(sl.Reach(model.StepSizeFunc(restarts)).MSE(0.1).Solve()), 78.297, 5e-4)
		// From the floor of 1, the MSE falls as 1/9 + (8/9)·exp(−0.36(t − 50)).
		wantArrivalNear(t, sl.Must(sl.Reach(model.StepSizeFunc(window).Jumps(50, 55, 200)).MSE(0.27).Solve()), 50-math.Log((0.27-1.0/9)*9/8)/0.36, 0)
	}
}

func TestReachAsksTheSteadyState(t *testing.T) {
	t.Parallel()
	// The faint half of the inputs learns on a clock of its own, while the rest stays at the floor.
	const τ, σ = 0.5, 0.1
	floor := τ * σ * σ / (2 - τ/2)
	for _, faint := range []float64{1e-11, 1e-6} {
		model := bareLMS.Noise(σ).StepSize(τ).InputVariances(sl.Atoms([]float64{faint, 1}, []float64{1, 1}))
		want := math.Log((1-floor)/(2*(0.1-floor))) / (2 * τ * faint)
		wantArrivalNear(t, sl.Must(sl.Reach(model).MSE(0.1).Solve()), want, 1e-5*want)
		wantNote(t, sl.Must(sl.Reach(model).MSE(0.1).Horizon(1e3).Solve()).Notes, "steady state meets the target")
	}
}

func TestSteadyWaitsForTheFaintestInputs(t *testing.T) {
	t.Parallel()
	const τ, σ = 0.5, 0.1
	steady := sl.Must(bareLMS.Noise(σ).StepSize(τ).InputVariances(sl.Atoms([]float64{1e-22, 1}, []float64{1, 1})).Limit().Steady())
	wantNear(t, "MSE", steady.MSE(), τ*σ*σ/(2-τ/2), steady.MetricError())
}

func TestReachOwnsUpToAGrazingDip(t *testing.T) {
	t.Parallel()
	model := bareLMS.StepSizeFunc(func(t float64) float64 {
		if t < 3 || t > 50 {
			return 0.2
		}
		return 1
	})
	a := sl.Must(sl.Reach(model).MSE(plainMSE(0.2, 1, 1, 3) - 1e-9).Solve())
	if !a.Reached || math.Abs(a.Time-3) > a.TimeError || math.Abs(a.Time-53) > a.TimeError+0.1 {
		t.Errorf("the error must cover both the dip at 3 and the crossing at 53: %v", a)
	}
}

func TestSteadyStatesWithNeutralRotations(t *testing.T) {
	t.Parallel()
	start := mat.NewDense(3, 3, []float64{0.1, 0.05, 0.03, -0.02, 0.2, 0.07, 0.04, -0.06, 0.1})
	cosine := func(ω, τ float64) float64 { return math.Sqrt(max(0, (ω-τ/2)/(ω*(1+τ/2)))) }
	for want, model := range map[float64]sl.SubspaceModel{
		(cosine(3, 0.5) + cosine(2, 0.5) + cosine(1, 0.5)) / 3: sl.Subspace(3, 2, 1).StepSize(0.5), // 0.822535
		cosine(2.16, 1) / 3: sl.Subspace(2.16, 0, 0).StepSize(1), // 0.238594
	} {
		steady := sl.Must(model.StartOverlaps(start).Limit().Steady())
		wantNear(t, "overlap", steady.Overlap(), want, min(1e-5, steady.MetricError()))
	}
	for features, τ := range map[int]float64{1: 6, 2: 4, 3: 2} {
		build := func(k sl.Knobs) sl.SubspaceModel {
			return sl.Subspace(3, 2, 1).StartOverlaps(start).StepSize(k.Get("step"))
		}
		wantCritical(t, sl.Critical(sl.RecoveryOf(features), build, sl.Between("step", 1, 7).Points(7)), τ, false)
	}
}

func TestAThresholdOnTheGridIsNoObstacle(t *testing.T) {
	t.Parallel()
	build := func(k sl.Knobs) sl.RegressionModel { return bareLMS.Noise(0).SignalDrift(1, 0).StepSize(k.Get("step")) }
	wantCritical(t, sl.Critical(sl.Stability, build, sl.Between("step", 1, 3)), 2, false)
}

func TestRunningOutOfDigitsIsNoVerdict(t *testing.T) {
	t.Parallel()
	const τ = 2 - 1e-12
	for _, model := range []sl.Model{bareLMS.StepSize(τ), bareLMS.StepSize(τ).Penalty(ownRidge(0)), ownConstant(τ)} {
		steady, err := model.Limit().Steady()
		if err == nil {
			wantWithin(t, "MSE", steady.Metric(), τ/(2-τ), steady.MetricError())
		} else if !errors.Is(err, sl.ErrTolerance) || errors.Is(err, sl.ErrNoSteadyState) {
			t.Errorf("got %v, but there is a steady state", err)
		}
	}
}

func TestNetworksHaveThresholds(t *testing.T) {
	t.Parallel()
	critical := func(property sl.Property, model sl.NetworkModel, lo, hi float64) *sl.CriticalValue {
		build := func(k sl.Knobs) sl.NetworkModel { return model.StepSize(k.Get("step")) }
		return sl.Must(sl.Critical(property, build, sl.Between("step", lo, hi).Points(4)).Solve())
	}
	for _, c := range []struct {
		got          *sl.CriticalValue
		want, digits float64
	}{
		{critical(sl.Stability, sl.Network(1, 1), 5, 12), math.Pi / math.Asin(1.0/3), 0},
		{critical(sl.Recovery, sl.Network(1, 1), 1, 6), math.Pi * math.Sqrt(5.0/3), 0},
		{critical(sl.Recovery, sl.Network(1, 1).Noise(0.1), 1, 6), 4.05578, 5e-6},
		{critical(sl.Recovery, sl.Network(2, 2), 1, 3), 2.3068, 5e-5},
	} {
		if math.Abs(c.got.Value-c.want) > c.got.Error+c.digits || c.got.Error > 0.005*c.want || c.got.HoldsAbove {
			t.Errorf("%v\nwant %.7g", c.got, c.want)
		}
	}
	// A wider network's units grow without bound from a smaller step.
	for _, model := range []sl.NetworkModel{sl.Network(2, 2), sl.Network(1, 2), sl.Network(2, 2).Noise(0.3)} {
		got := critical(sl.Stability, model, 1, 12)
		length := func(step, t float64) float64 {
			return sl.Must(sl.Must(model.StepSize(step).Limit().Tolerance(1e-3).At(t).Solve()).Average("student overlap 1,1")).Values[0]
		}
		below, above := 0.9*(got.Value-got.Error), 1.1*(got.Value+got.Error)
		if got.Error > 0.01*got.Value || length(below, 1e7) > 1.01*length(below, 1e6) || length(above, 1e7) < 3*length(above, 1e6) {
			t.Errorf("late lengths do not bear out that %v", got)
		}
	}
}

func TestSpareUnitsDrift(t *testing.T) {
	t.Parallel()
	_, err := sl.Network(3, 1).StepSize(0.5).Noise(0.1).Limit().Steady()
	wantError(t, err, "spare units drift", "plateau")
	if strings.Contains(err.Error(), "smaller StepSize") {
		t.Errorf("that advice does not help: %v", err)
	}
}

func TestABestValueBelowRoundingIsUnresolved(t *testing.T) {
	t.Parallel()
	for _, model := range []sl.NetworkModel{sl.Network(1, 1), sl.Network(1, 1).StartRandom(0.3, 5)} {
		wantNote(t, sl.Must(model.Tune().StepSize(0.3, 4.5).Budget(200).Solve()).Notes, "unresolved")
	}
}

func TestAToleranceEqualToTheDefaultIsStillSet(t *testing.T) {
	t.Parallel()
	tanh := sl.ActivationFunc(math.Tanh, func(u float64) float64 { return 1 - math.Tanh(u)*math.Tanh(u) })
	for _, model := range []sl.Model{
		bareLMS.StepSize(0.5).Penalty(sl.L1(0.1)).SignalDrift(0.1, 0.1),
		sl.Network(1, 1).Activation(tanh).StepSize(0.5),
	} {
		limit, err := model.Limit().Tolerance(1e-5).At(1).Solve()
		if err == nil && limit.Metric().Error[0] > 1e-5 || err != nil && !errors.Is(err, sl.ErrTolerance) {
			t.Errorf("1e-5 is neither met nor refused: %v, %v", limit, err)
		}
	}
}

func TestAWideSpectrumTakesFewSteps(t *testing.T) {
	t.Parallel()
	const size, τ, end = 1000, 0.3, 1e4
	variances := make([]float64, size)
	for j := range variances {
		variances[j] = size / math.Pow(float64(j+1), 4)
	}
	limit := sl.Must(bareLMS.Noise(0).StepSize(τ).InputVariances(sl.Empirical(variances)).Limit().At(end).Solve())

	// Each variance's error obeys e′ = −2τλe + τ²λE, with E = ⟨λe⟩. The steps here are exact for a constant E,
	// which is taken at their end, and two sizes of them give the error.
	solve := func(steps int) (mse float64) {
		errs, left := make([]float64, size), make([]float64, size)
		for j := range errs {
			errs[j] = 1
		}
		last := 0.0
		for _, now := range sl.LogSpace(1e-7, end, steps) {
			var kept, fed float64
			for j, λ := range variances {
				left[j] = math.Exp(-2 * τ * λ * (now - last))
				kept, fed = kept+λ*errs[j]*left[j]/size, fed+λ*τ/2*(1-left[j])/size
			}
			mse, last = 0, now
			for j := range errs {
				errs[j] = errs[j]*left[j] + τ/2*(1-left[j])*kept/(1-fed)
				mse += errs[j] / size
			}
		}
		return mse
	}
	coarse, fine := solve(1000), solve(2000)
	wantNear(t, "MSE", limit.MSE().Values[0], fine, limit.MSE().Error[0]+2*math.Abs(fine-coarse))
	if limit.Diagnostics.Steps > 5000 {
		t.Errorf("it took %d steps", limit.Diagnostics.Steps)
	}
}

// Below its threshold, sparse PCA keeps its norm in an ever thinner tail.
func TestATailThatEscapesGivesNoFalseState(t *testing.T) {
	t.Parallel()
	for _, snr := range sl.LinSpace(0.1, 0.19, 10) {
		faint := sparsePCA.SNR(snr).StartOverlap(0.9)
		if _, err := faint.Limit().Steady(); !errors.Is(err, sl.ErrNoSteadyState) {
			t.Errorf("at an SNR of %g: %v", snr, err)
		}
	}
	limit, err := sparsePCA.SNR(0.1).StartOverlap(0.9).Limit().Tolerance(0.01).At(1e6).Solve()
	if err == nil && limit.Overlap().Values[0] > 0.01 || err != nil && !errors.Is(err, sl.ErrTolerance) {
		t.Errorf("the overlap falls as 12/t, and on the sphere nothing diverges: %v, %v", limit, err)
	}
}

// The clients' drifts all but cancel at a rate of 0.018, which is not the best.
func TestFederatedTuneLooksBelowALuckyValley(t *testing.T) {
	t.Parallel()
	features := mat.NewDense(5, 2, []float64{-1.83, -10.9, -5.36, 5.44, 1.13, -3.13, 1.3, 2.41, 2.85, 0.798})
	problem := sl.LeastSquares(features, []float64{-1.17, -0.607, 0.394, 0.182, 0.589}).Ridge(8.39).Batch(8)
	model := sl.Train(problem).Clients([]int{0, 1, 1, 1, 1}).Participants(2).LocalSteps(3).ServerRate(1)
	slow := sl.Must(model.LearningRate(1.1e-4).Moments().At(230).Solve()).ExcessLoss().Values[0]
	if tuned := sl.Must(model.Tune().Budget(230).Solve()); tuned.Value > slow {
		t.Errorf("%v\nbut a rate of 1.1e-4 gives %g", tuned, slow)
	}
}

func TestTheErrorOfAFaintOverlapGrowsWithIt(t *testing.T) {
	t.Parallel()
	overlap := sl.Must(sl.PCA().SNR(1.7).Signal(sl.Sparse(0.25, 2)).StartOverlap(7.74e-6).StepSize(1.17).Limit().At(3.93).Solve()).Overlap()
	wantWithin(t, "the overlap", overlap.Values[0], ojaOverlap(1.17, 1.7, 7.74e-6, 3.93), overlap.Error[0])
}
