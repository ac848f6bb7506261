package scalinglimit_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func rowClients() sl.LPSAModel {
	features, targets, _ := awkwardTable(rand.New(rand.NewPCG(3, 0)), 30, 1)
	return sl.LocalSGD(sl.LeastSquares(features, targets), sl.LeastSquares(features.Slice(0, 6, 0, 1), scaledBy(-1, targets[:6]))).WeightsByRows()
}

func TestTunedRoundsBeatTheirRivals(t *testing.T) {
	t.Parallel()
	const round, budget, trials = 20, 1000, 500
	for name, alg := range map[string]sl.LPSAModel{"quadratics": referenceClients(0.01).Start([]float64{3, 3}), "averaged": referenceClients(1).Averaged(), "rows": rowClients()} {
		t.Run(name, func(t *testing.T) {
			tuned := sl.Must(alg.Tune().Costs(1, round).Budget(budget).Solve())
			best := tuned.Parameters
			if spent := float64(tuned.Steps) + round*tuned.Projections; spent > budget || spent < 0.95*budget || tuned.Steps%best.Period != 0 ||
				tuned.EveryStep.Steps != budget/(1+round) || tuned.MSE >= tuned.EveryStep.MSE || name == "quadratics" && !best.ControlVariates {
				t.Errorf("want whole rounds that spend the budget and beat projecting at every step:\n%v", tuned)
			}
			wantAgreement(t, sl.Must(tuned.Model.Simulate().Trials(trials).Seed(1).At(tuned.Steps).Run()).MSE(), trials, []float64{tuned.MSE}, 0)

			r := rand.New(rand.NewPCG(1, 2))
			for i := range 100 {
				reach := []float64{0.1, 1}[i%2]
				period := min(max(1, int(float64(best.Period)*math.Exp(reach*r.NormFloat64()))), budget-round)
				rival := alg.Steps(best.InitialStep*math.Exp(reach*r.NormFloat64()), 0).Every(period)
				if r.IntN(2) == 0 {
					rival = rival.ControlVariates()
				}
				moments, err := rival.Moments().At(budget / (period + round) * period).Solve()
				if err == nil && moments.MSE().Values[0] < 0.98*tuned.MSE {
					t.Errorf("%v has MSE %g, against\n%v", moments.Parameters, moments.MSE().Values[0], tuned)
				}
			}
		})
	}
}

// With curvatures from 1e-4 to 1, the mean has many slow modes for the search's sketch to follow.
func TestTunedRoundsOfIllConditionedClients(t *testing.T) {
	t.Parallel()
	const d, round, budget = 10, 1000, 10_000_000
	r, units, clients := rand.New(rand.NewPCG(1, 0)), sl.LogSpace(0.01, 1, d), make([]sl.LPSAProblem, 5)
	for k := range clients {
		H, b, noise := gramMatrix(r, d, d+3, 0), make([]float64, d), mat.NewDiagDense(d, nil)
		for i, unit := range units {
			for j := range i + 1 {
				H.SetSym(i, j, H.At(i, j)*unit*units[j])
			}
			b[i] = r.NormFloat64() * unit * unit
			noise.SetDiag(i, 1e-3*unit*unit)
		}
		clients[k] = sl.Quadratic(H, b).GradientNoise(noise)
	}
	alg := sl.LocalSGD(clients...).Every(1).ControlVariates()
	tuned := sl.Must(alg.Tune().Costs(1, round).Budget(budget).Solve())
	for _, period := range []int{300, 3000, 10_000} {
		for _, step := range []float64{0.01, 0.03, 0.1} {
			rival := sl.Must(alg.Steps(step, 0).Every(period).Moments().Tolerance(1e-3).At(budget / (period + round) * period).Solve())
			if mse := rival.MSE().Values[0]; mse < 0.95*tuned.MSE {
				t.Errorf("%v has MSE %g, against\n%v", rival.Parameters, mse, tuned)
			}
		}
	}
}

func TestTunedRoundsOwnUpToRounding(t *testing.T) {
	t.Parallel()
	wantNote(t, sl.Must(referenceClients(0).Tune().Budget(10_000).Solve()).Notes, "exact arithmetic")
}

func TestTunedRoundsForATarget(t *testing.T) {
	t.Parallel()
	const target, trials = 1e-4, 500
	search := referenceClients(0.01).Tune().Costs(1, 20)
	tuned := sl.Must(search.Target(target).Solve())
	if tuned.MSE > target || tuned.EveryStep.MSE > target || tuned.Budget != float64(tuned.Steps)+20*tuned.Projections {
		t.Errorf("want plans that meet the target:\n%v", tuned)
	}
	wantAgreement(t, sl.Must(tuned.Model.Simulate().Trials(trials).At(tuned.Steps).Run()).MSE(), trials, []float64{tuned.MSE}, 0)
	if cheaper := sl.Must(search.Budget(0.95 * tuned.Budget).Solve()); cheaper.MSE <= target {
		t.Errorf("a smaller budget is enough:\n%v\n%v", cheaper, tuned)
	}
}

func TestTunedRoundsOfLogisticClientsKeepTheirPromise(t *testing.T) {
	t.Parallel()
	clients := sl.LocalSGD(sl.Logistic(labelledRows(1, 40, 2)).Ridge(0.1), sl.Logistic(labelledRows(2, 10, 2)).Ridge(0.1)).WeightsByRows()
	tuned := sl.Must(clients.Start([]float64{2, -2}).Tune().Costs(1, 10).Target(0.1).Solve())
	if wantPromiseKept(t, tuned, 1000); tuned.MSE > 0.1 || !tuned.Course.Simulated {
		t.Errorf("want runs that meet the target:\n%v", tuned)
	}
}

// 751 clients of 2 variables fit in the moments, but not a second time, for control variates.
func TestTuneLeavesOutControlVariatesThatDoNotFit(t *testing.T) {
	t.Parallel()
	clients := make([]sl.Problem, 751)
	for k := range clients {
		clients[k] = sl.Quadratic(mat.NewDiagDense(2, []float64{1, float64(1 + k%3)}), []float64{1, float64(k % 2)})
	}
	model := sl.LocalSGD(clients...).Every(2)
	tuned := sl.Must(model.Tune().Costs(1, 3).Budget(5).Solve())
	wantNote(t, tuned.Notes, "Control variates were not tried")
	run := sl.Must(tuned.Model.Simulate().Trials(1).At(tuned.Steps).Run()) // which has no noise
	wantWithin(t, "the promise", final(run.MSE())/tuned.MSE, 1, 1e-6)
	wantError(t, errOf(model.ControlVariates().Tune().Budget(5).Solve()), "3004", "ControlVariates")
}
