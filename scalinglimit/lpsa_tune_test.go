package scalinglimit_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// spendBudget adds up the expected cost step by step, and returns the steps that fit.
func spendBudget(p sl.LPSAParameters, gradient, projection, budget float64) (steps int) {
	for {
		if budget -= gradient + projection*p.ProjectionChance(steps+1); budget < 0 {
			return steps
		}
		steps++
	}
}

func TestTunedLPSA(t *testing.T) {
	t.Parallel()
	const projection, budget, trials = 20, 3000, 2000
	tuned := sl.Must(sl.LPSA(lpsaProblem).Tune().Costs(1, projection).Budget(budget).Solve())
	for _, plan := range []sl.LPSAPlan{tuned.LPSAPlan, tuned.EveryStep} {
		if want := spendBudget(plan.Parameters, 1, projection, budget); plan.Steps != want {
			t.Errorf("the plan takes %d steps, but the budget pays for %d", plan.Steps, want)
		}
	}
	if tuned.Approximate || tuned.MSE > tuned.EveryStep.MSE/2 {
		t.Errorf("want an exact plan that beats projecting at every step:\n%v", tuned)
	}

	runs := sl.Must(tuned.Model.Simulate().Trials(trials).Seed(1).At(tuned.Steps).Run())
	wantAgreement(t, runs.MSE(), trials, []float64{tuned.MSE}, 0)
	wantAgreement(t, runs.Projections(), trials, []float64{tuned.Projections}, 0)

	// Neither a schedule nearby nor one drawn from afar does better.
	r, best := rand.New(rand.NewPCG(1, 2)), tuned.Parameters
	for i := range 200 {
		reach := []float64{0.05, 1.5}[i%2]
		rival := sl.LPSAParameters{
			InitialStep: best.InitialStep * math.Exp(reach*r.NormFloat64()), StepDecay: min(1, max(0.01, best.StepDecay+reach*r.NormFloat64()/4)),
			ProjectionScale: best.ProjectionScale * math.Exp(reach*r.NormFloat64()), ProjectionPower: min(0.98, max(0, best.ProjectionPower+reach*r.NormFloat64()/4)),
		}
		moments, err := tuned.Model.Steps(rival.InitialStep, rival.StepDecay).Projection(rival.ProjectionScale, rival.ProjectionPower).
			Moments().At(spendBudget(rival, 1, projection, budget)).Solve()
		if err == nil && moments.MSE().Values[0] < 0.998*tuned.MSE { // one step is worth 0.1%
			t.Errorf("%v has MSE %g, against the tuned %g", moments.Parameters, moments.MSE().Values[0], tuned.MSE)
		}
	}
}

// To estimate a mean, nothing beats the running average: η = 1/n, with MSE 1/N.
func TestTunedLPSAFindsTheRunningAverage(t *testing.T) {
	t.Parallel()
	unit := mat.NewDiagDense(1, []float64{1})
	tuned := sl.Must(sl.LPSA(sl.Quadratic(unit, []float64{100}).GradientNoise(unit)).Tune().Costs(1, 0).Budget(200).Solve())
	wantNear(t, "the MSE × steps", 200*tuned.MSE, 1, 1e-3)
	wantNear(t, "η₀", tuned.Parameters.InitialStep, 1, 0.01)
	wantNear(t, "α", tuned.Parameters.StepDecay, 1, 0.01)
}

func TestTunedLPSAOwnsUpToALocalModel(t *testing.T) {
	t.Parallel()
	features := mat.NewDense(4, 2, []float64{1, 0, 0, 1, 1, 1, 1, -1})
	problem := sl.Logistic(features, []float64{1, 0, 1, 0}).Ridge(0.1).SubjectTo(mat.NewDense(2, 1, []float64{1, 1}))
	tuned := sl.Must(sl.LPSA(problem).Debiased().Tune().Costs(1, 5).Budget(200).Solve())
	if wantNote(t, tuned.Notes, "local quadratic model"); !tuned.Approximate || tuned.Steps != spendBudget(tuned.Parameters, 2, 5, 200) {
		t.Errorf("want an approximate plan with two gradients to a step:\n%v", tuned)
	}
}

func TestTuneLPSARefusesBadSettings(t *testing.T) {
	t.Parallel()
	good := sl.LPSA(lpsaProblem).Tune().Budget(100)
	large := sl.Quadratic(mat.NewDiagDense(301, sl.LinSpace(1, 2, 301)), make([]float64, 301))
	for words, b := range map[string]sl.LPSATuneBuilder{
		"the problem is not set": {}, "Budget is not set": sl.LPSA(lpsaProblem).Tune(), "enough for one step": good.Budget(1),
		"Budget is NaN": good.Budget(math.NaN()), "gradient's cost": good.Costs(0, 1), "projection's cost": good.Costs(1, -1),
		"Target is 0": good.Target(0), "out of reach at a cost of 100": good.Target(1e-9),
		"too costly":      sl.LPSA(large).Tune().Budget(1e6),
		"nothing to tune": sl.LPSA(lpsaFree.SubjectTo(lpsaH)).Tune().Budget(100),
	} {
		wantError(t, errOf(b.Solve()), words)
	}
}
