package scalinglimit_test

import (
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// lastValues returns an average of each trial at the last time, in increasing order.
func lastValues(runs *sl.Runs, name string) (values []float64) {
	for _, curve := range sl.Must(runs.ByTrial(name)) {
		values = append(values, curve.Values[len(curve.Values)-1])
	}
	slices.Sort(values)
	return values
}

// At n = 10 every term of order 1/n shows.
func TestReducedRunsHaveTheLawOfFullOnes(t *testing.T) {
	t.Parallel()
	const trials = 2500
	distance := math.Sqrt(math.Log(2/1e-5) / trials) // that Kolmogorov and Smirnov's test passes once in 100,000 times
	regression := sl.Regression().Signal(sl.Sparse(0.3, 2)).Start(sl.Normal(0.5, 1)).StepSize(0.6)
	for name, c := range map[string]struct {
		model    sl.Model
		averages []string
	}{
		"LMS":            {regression, []string{"MSE", "overlap"}},
		"ridge":          {regression.Penalty(sl.Ridge(0.8)).Start(sl.Uniform(-1, 2)).StartOverlap(0.5), []string{"MSE", "overlap"}},
		"drift":          {regression.SignalDrift(1, 2).Penalty(sl.Ridge(0.3)).Loss(sl.HuberLoss(1)).InputVariances(sl.Point(2)), []string{"MSE", "overlap", "loss"}},
		"classification": {sl.Classification().Signal(sl.Normal(1, 2)).StepSize(2), []string{"overlap", "accuracy"}},
		"PCA":            {sl.PCA().Signal(sl.Sparse(0.25, 2)).Start(sl.Normal(1, 1)).StartOverlap(0.2).Penalty(sl.Ridge(1)).StepSize(1).SNR(2), []string{"overlap", "MSE"}},
		"rank 1":         {sl.Subspace(2).StepSize(1), []string{"cosine 1"}},
		"subspace":       {sl.Subspace(3, 1).StepSize(1).StartOverlaps(mixedStart), []string{"cosine 1", "cosine 2", "overlap 2,1"}},
		"network":        {sl.Network(3, 2).StepSize(1.5).Noise(0.3), []string{"error", "overlap 3,1", "student overlap 1,2"}},
		"two students":   {committee, []string{"error", "overlap 2,1", "student overlap 1,2", "student overlap 2,2"}},
		"AdaGrad":        {adaGradRule.StartGram(gramOf(0, 0, 0, 1)), []string{"MSE", "b"}},
		"ICA":            {icaRule(0.1, 0.7), []string{"overlap"}},
		"GAN":            {ganRule, []string{"overlap w,v", "overlap w,u", "overlap v,u"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			simulation := c.model.Simulate().Dimension(10).Trials(trials).At(1.2)
			full, reduced := sl.Must(simulation.Run()), sl.Must(simulation.Reduced().Seed(1).Run())
			for _, average := range c.averages {
				if got := stat.KolmogorovSmirnov(lastValues(full, average), nil, lastValues(reduced, average), nil); !(got <= distance) {
					t.Errorf("the laws of %s are %.3f apart, with %.3f allowed", average, got, distance)
				}
			}
		})
	}
}

// exactLMS is the mean MSE of LMS with normal inputs, after some steps in dimension n.
func exactLMS(τ, σ, start, n float64, steps int) float64 {
	for range steps {
		start = (1-2*τ/n+τ*τ*(n+2)/(n*n))*start + τ*τ*σ*σ/n
	}
	return start
}

func TestReducedLMSMeetsItsExactMean(t *testing.T) {
	t.Parallel()
	lms := sl.Regression().Signal(sl.Point(1)).StepSize(0.8)
	for _, c := range []struct {
		n, trials int
		σ, end    float64
	}{{4, 10_000, 0.5, 1}, {10, 10_000, 0.5, 2}, {1000, 200, 1.2e-10, 70}} { // the last falls to 1e-20
		runs := sl.Must(lms.Noise(c.σ).Simulate().Reduced().Dimension(c.n).Trials(c.trials).At(c.end).Run())
		wantAgreement(t, runs.MSE(), c.trials, []float64{exactLMS(0.8, c.σ, 1, float64(c.n), runs.Steps[0])}, 0)
	}
}

func TestReducedRunsSaySoAndHoldNoVectors(t *testing.T) {
	const n = 2_000_000
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	runs := sl.Must(plain.Simulate().Reduced().Dimension(n).Trials(1).At(0.1).Run())
	runtime.ReadMemStats(&after)
	if bytes := after.TotalAlloc - before.TotalAlloc; bytes > n { // a vector has 8n
		t.Errorf("a run at n = %d allocated %d bytes", n, bytes)
	}
	wantNear(t, "the MSE", runs.MSE().Values[0], plainMSE(0.2, 1, 1.1, 0.1), 5*math.Sqrt(3.0/n))
	if !runs.Reduced || runs.Kept != 0 || !strings.Contains(runs.String(), "Reduced") {
		t.Errorf("the runs are\n%v", runs)
	}
	wantError(t, errOf(runs.TruePositiveRate(0.1)), "no law of the coordinates")
}

func TestReducedIsRefusedWhereItIsNotExact(t *testing.T) {
	t.Parallel()
	for words, simulation := range map[string]sl.SimulationBuilder{
		"Penalty L1(0.1) acts on each coordinate": lasso.Simulate(),
		"Penalty L1(0.15)":                        sparseFeatures.Simulate(),
		"Penalty L1(0.1)":                         leaningPCA.Simulate(),
		"InputVariances differ":                   plain.InputVariances(sl.Uniform(1, 2)).Simulate(),
		"Inputs is Rademacher":                    committee.Simulate().Inputs(sl.Rademacher),
		"LMS acts on each coordinate":             ownLMS.Simulate(),
		"leave KeepCoordinates out":               plain.Simulate().KeepCoordinates(5),
		"at least 6 for Reduced":                  committee.Simulate().Dimension(5),
	} {
		wantError(t, errOf(simulation.Reduced().At(1).Run()), words)
	}
}
