package scalinglimit_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// wantWithinError checks that a prediction's Error, and a margin for the digits of what is wanted, cover the gap.
func wantWithinError(t *testing.T, got sl.Curve, want []float64, margin float64) {
	t.Helper()
	for i, value := range got.Values {
		if !(math.Abs(value-want[i]) <= got.Error[i]+margin) {
			t.Errorf("%s at t = %g is %.10g ± %.2g, want %.10g", got.Name, got.Times[i], value, got.Error[i], want[i])
		}
	}
}

// wantRunsAgree holds the runs of a comparison against its limit, for some averages.
func wantRunsAgree(t *testing.T, both *sl.Comparison, names ...string) {
	t.Helper()
	for _, name := range names {
		limit := sl.Must(both.Limit.Average(name))
		wantAgreement(t, sl.Must(both.Runs.Average(name)), both.Runs.Trials, limit.Values, 2/float64(both.Runs.Dimension)+slices.Max(limit.Error))
	}
}

func TestSubspaceMeetsTheReference(t *testing.T) {
	t.Parallel()
	limit := sl.Must(threeFeatures.Limit().Tolerance(1e-8).At(1, 4, 12).Solve())
	for j, want := range [][]float64{{0.70945692, 0.85629773, 0.85634884}, {0.40396519, 0.68408513, 0.77432596}, {0.28943414, 0.26101427, 0.20262537}} {
		wantWithinError(t, sl.Must(limit.Average(fmt.Sprint("cosine ", j+1))), want, 1e-8)
	}
	wantNote(t, limit.Notes, "Feature 3 fades away")
}

// From any start, S = P′P obeys a Riccati equation, so that its inverse obeys a linear one.
func TestAMixedSubspaceIsTheClosedForm(t *testing.T) {
	t.Parallel()
	property.Check(t, func(r *rapid.T) {
		τ := math.Pow(10, rapid.Float64Range(-6, 0.5).Draw(r, "step"))
		snrs := []float64{τ * rapid.Float64Range(0.6, 4).Draw(r, "strong"), τ * rapid.Float64Range(0, 0.4).Draw(r, "weak")}
		time := rapid.Float64Range(0.1, 2).Draw(r, "time") / (τ * τ)
		var start, inverse mat.Dense
		start.Scale(math.Pow(10, -rapid.Float64Range(0, 4).Draw(r, "faintness")), mixedStart)
		inverse.Mul(start.T(), &start)
		if err := inverse.Inverse(&inverse); err != nil {
			r.Fatal(err)
		}
		inverse.Apply(func(i, j int, value float64) float64 {
			rate := τ * (snrs[i] + snrs[j] - τ)
			if value *= math.Exp(-rate * time); i == j {
				value -= τ * (2 + τ) * snrs[i] * math.Expm1(-rate*time) / rate
			}
			return value
		}, &inverse)
		half := mat.Trace(&inverse) / 2
		weakest := 1 / math.Sqrt(half+math.Hypot(inverse.At(0, 0)-half, inverse.At(0, 1)))
		got := sl.Must(sl.Must(sl.Subspace(snrs...).StepSize(τ).StartOverlaps(&start).Limit().At(time).Solve()).Average("cosine 2"))
		if math.Abs(got.Values[0]-weakest) > got.Error[0] || got.Error[0] > 1e-3*weakest {
			r.Errorf("cosine 2 is %g ± %g, want %g", got.Values[0], got.Error[0], weakest)
		}
	})
}

func TestASubspaceOfRankOneIsPCA(t *testing.T) {
	t.Parallel()
	for _, penalty := range []sl.Penalty{{}, sl.L1(0.1)} {
		compare := func(m sl.Model) *sl.Comparison { return sl.Must(m.Compare().Dimension(40).Trials(3).At(1, 3).Run()) }
		got := compare(sl.Subspace(1).Signal(sl.Sparse(0.25, 2)).StartOverlap(0.4).Penalty(penalty).StepSize(0.5))
		want := compare(leaningPCA.Penalty(penalty))
		wantVector(t, "the cosine", sl.Must(got.Limit.Average("cosine 1")).Values, want.Limit.Overlap().Values, 1e-6)
		wantVector(t, "the MSE", got.Limit.MSE().Values, want.Limit.MSE().Values, 1e-6)
		wantVector(t, "the rate", sl.Must(got.Limit.TruePositiveRate(0.1)).Values, sl.Must(want.Limit.TruePositiveRate(0.1)).Values, 1e-6)
		wantVector(t, "the runs", got.Runs.Overlap().Values, want.Runs.Overlap().Values, 0)
	}
}

func TestParticlesMeetTheDensitiesOfSeparateFeatures(t *testing.T) {
	t.Parallel()
	exact := sl.Must(sparseFeatures.Limit().Tolerance(1e-3).At(1, 3).Solve())
	sampled := sl.Must(sparseFeatures.StartOverlaps(mat.NewDense(2, 2, []float64{0.4, 1e-12, 0, 0.4})).Limit().At(1, 3).Solve())
	wantNote(t, sampled.Notes, "default Tolerance for particles is 0.01")
	for _, name := range []string{"cosine 1", "cosine 2", "overlap 2,1"} {
		want := sl.Must(exact.Average(name))
		wantWithinError(t, sl.Must(sampled.Average(name)), want.Values, slices.Max(want.Error))
	}
}

func TestAPenalizedSubspaceAgreesWithItsRuns(t *testing.T) {
	t.Parallel()
	both := sl.Must(sparseFeatures.StartOverlaps(mixedStart).Compare().Dimension(500).Trials(24).At(1, 4).Run())
	wantRunsAgree(t, both, "cosine 1", "cosine 2", "overlap 1,2", "overlap 2,1")
	found := sl.Must(both.Limit.TruePositiveRate(0.1))
	wantAgreement(t, sl.Must(both.Runs.TruePositiveRate(0.1)), 24, found.Values, slices.Max(found.Error))
}

// With no penalty, the estimates of a coordinate that is 0 are normal, with variance 1 − cos².
func TestASampledLawHasAnHonestError(t *testing.T) {
	t.Parallel()
	limit := sl.Must(sl.Subspace(1, 1).Signal(sl.Sparse(0.25, 2)).StepSize(0.5).StartOverlap(0.4).Limit().Tolerance(1e-3).At(0, 2).Solve())
	var want []float64
	for _, cosine := range limit.Overlap().Values {
		want = append(want, -math.Expm1(-0.5/(1-cosine*cosine)))
	}
	share := sl.Must(limit.Given(0).Share(0, 1))
	wantWithinError(t, share, want, 0)
	wantNote(t, share.Notes, "particles")
}

func TestASubspaceIsSearched(t *testing.T) {
	t.Parallel()
	steady := sl.Must(threeFeatures.Limit().Steady())
	for j, ω := range []float64{3, 1, 0.2} {
		wantNear(t, "the steady overlap", sl.Must(steady.Overlaps()).At(j, j), math.Sqrt(max(0, (ω-0.25)/(1.25*ω))), 1e-5)
	}
	const a, b = 0.5 * (1 - 0.25), 0.5 * 1.25 // of the second feature's logistic curve
	arrival := sl.Must(sl.Reach(threeFeatures).Above("cosine 2", 0.7).Solve())
	wantNear(t, "the time", arrival.Time, math.Log((a/0.09-b)/(a/0.49-b))/(2*a), arrival.TimeError)

	atStep := func(k sl.Knobs) sl.SubspaceModel { return threeFeatures.StepSize(k.Get("step")) }
	for j, want := range sl.Must(threeFeatures.Thresholds()) {
		critical := sl.Must(sl.Critical(sl.RecoveryOf(j+1), atStep, sl.LogBetween("step", 0.1, 9).Points(3)).Solve())
		wantWithin(t, "the threshold", critical.Value, want, critical.Error)
	}
	tuned := sl.Must(threeFeatures.Tune().StepSize(0.01, 2).Budget(10).Solve())
	for _, factor := range []float64{0.98, 1.02} {
		if other := sl.Must(threeFeatures.StepSize(factor * tuned.Get("StepSize")).Limit().At(10).Solve()).Metric().Values[0]; other > tuned.Value {
			t.Errorf("%g times the step gives %g:\n%v", factor, other, tuned)
		}
	}
}

func TestASubspaceSaysWhatItCannotDo(t *testing.T) {
	t.Parallel()
	wantError(t, errOf(threeFeatures.Simulate().Dimension(2).At(1).Run()), "Dimension is 2", "rank of 3")
	wantError(t, errOf(threeFeatures.Simulate().Dimension(10_000_000).At(0).Run()), "Dimension is 10000000", "at most")
	wantError(t, errOf(threeFeatures.Signal(sl.Sparse(0.01, 10)).Simulate().Dimension(10).At(1).Run()), "too few entries")
	wantError(t, errOf(sparseFeatures.Thresholds()), "RecoveryOf")
	wantError(t, errOf(sl.Must(lasso.Limit().At(0).Solve()).Overlaps(0)), "Network or a Subspace")
	for words, model := range map[string]sl.Model{"from 1 to 3": threeFeatures, "needs a Subspace": lasso} {
		wantError(t, errOf(sl.Critical(sl.RecoveryOf(4), func(sl.Knobs) sl.Model { return model }, sl.Between("any", 0, 1)).Solve()), words)
	}
	blind := sl.Must(threeFeatures.StartOverlap(0).Limit().At(100).Solve())
	wantNote(t, blind.Notes, "no overlap")
	wantVector(t, "the overlap", blind.Overlap().Values, []float64{0}, 0)
}
