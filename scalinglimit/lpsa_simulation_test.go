package scalinglimit_test

import (
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/vector"
)

func TestLPSASimulationAgreesWithTheMoments(t *testing.T) {
	t.Parallel()
	r := rand.New(rand.NewPCG(1, 0))
	isotropic := mat.NewDiagDense(3, []float64{2, 2, 2})
	client := func() sl.LPSAProblem {
		return sl.Quadratic(gramMatrix(r, 2, 2, 0.3), entriesOf(gaussianMatrix(r, 2, 1))).GradientNoise(gramMatrix(r, 2, 2, 0))
	}
	for name, alg := range map[string]sl.LPSAModel{
		"frequent":        lpsaOn(lpsaProblem).Projection(0.5, 0.2),
		"rare, α = 1":     lpsaOn(lpsaProblem).Steps(2, 1).Projection(0.5, 0.8),
		"always":          lpsaOn(lpsaProblem).Projection(1, 0),
		"isotropic noise": lpsaOn(lpsaProblem.GradientNoise(isotropic)),
		"singular noise":  lpsaOn(lpsaProblem.GradientNoise(gramMatrix(r, 3, 1, 0))),
		"no noise":        lpsaOn(sl.Quadratic(lpsaH, lpsaB).SubjectTo(lpsaSum)),
		"affine":          lpsaOn(lpsaFree.SubjectTo(gaussianMatrix(r, 3, 2)).EqualTo(1, -2)).Start([]float64{3, 0, -1}),
		"debiased":        lpsaOn(lpsaProblem.EqualTo(1)).Projection(2, 0.6).Debiased(),
		"Local SGD":       sl.LocalSGD(client(), client(), client()).Steps(0.3, 0.7).Projection(0.5, 0.6),
	} {
		t.Run(name, func(t *testing.T) {
			const trials = 2001
			both := sl.Must(alg.Compare().Trials(trials).Seed(1).At(0, 30, 100, 500).Run())
			runs, exact := both.Runs, both.Moments
			wantAgreement(t, both.Gap(), trials, make([]float64, 4), 1e-11)
			wantAgreement(t, runs.SquaredBias(), trials, exact.SquaredBias().Values, exact.Variance().Values[3]*10/trials)
			wantAgreement(t, runs.Variance(), trials, exact.Variance().Values, 1e-11)
			wantAgreement(t, runs.SquaredOffset(), trials, exact.SquaredOffset().Values, 1e-11)
			wantAgreement(t, runs.Projections(), trials, exact.Projections().Values, 1e-11)
			var want []float64
			for _, bias := range exact.Bias {
				want = append(want, exact.Optimum[1]+bias[1])
			}
			wantAgreement(t, sl.Must(runs.Expect(func(u []float64) float64 { return u[1] })), trials, want, 1e-11)
		})
	}
}

// With no noise, the vector kernel and a user's own gradient toss the same coins.
func TestLPSAKernelTakesTheSameStepsAsAUsersGradient(t *testing.T) {
	// Not parallel: vector.Levels switches the kernels of the whole process.
	quiet := func(q sl.GradientQuery) { drawQuadratic(sl.GradientQuery{X: q.X, Gradient: q.Gradient}) }
	run := func(p sl.LPSAProblem) sl.LPSAIterates {
		return sl.Must(lpsaOn(p.SubjectTo(lpsaSum).EqualTo(2)).Start([]float64{1, 5, 0}).Simulate().Trials(19).At(300).Run()).Records[0]
	}
	want := run(sl.StochasticGradient(3, quiet).ExactGradient(quiet).Draws(100))
	for level := range vector.Levels() {
		got := run(sl.Quadratic(lpsaH, lpsaB))
		wantVector(t, level.String()+": Deviations", entriesOf(got.Deviations), entriesOf(want.Deviations), 1e-11)
		wantVector(t, level.String()+": Along", got.Along, want.Along, 1e-11)
		wantVector(t, level.String()+": Projections", got.Projections, want.Projections, 0)
	}
}

func TestLPSATrialsDependOnTheSeedAlone(t *testing.T) {
	t.Parallel()
	X, labels := labelledRows(1, 20, 3)
	for _, problem := range []sl.LPSAProblem{lpsaProblem, sl.Logistic(X, labels).Ridge(0.1).SubjectTo(lpsaSum)} {
		simulation := lpsaOn(problem).Simulate().Trials(70).Seed(1).At(200)
		want := sl.Must(simulation.Workers(1).Run())
		for _, workers := range []int{2, 8} {
			if !reflect.DeepEqual(sl.Must(simulation.Workers(workers).Run()), want) {
				t.Errorf("%d workers give other bits", workers)
			}
		}
		errors := entriesOf(want.Records[0].Deviations)
		other := sl.Must(simulation.Trials(20).At(3, 77, 200).KeepPaths(18, 50).Run())
		wantVector(t, "fewer trials, recorded more often", entriesOf(other.Records[2].Deviations), errors[:60], 0)
		wantVector(t, "a kept path", other.Paths[17].Deviations.RawRowView(77-50), other.Records[1].Deviations.RawRowView(17), 0)

		errors = append(errors, entriesOf(sl.Must(simulation.Seed(2).Run()).Records[0].Deviations)...)
		if distinct := slices.Compact(slices.Sorted(slices.Values(errors))); len(distinct) != 2*70*3 {
			t.Errorf("only %d distinct numbers in the trials of two seeds", len(distinct))
		}
	}
}

func TestLPSAOneTrialHasNoSpread(t *testing.T) {
	t.Parallel()
	both := sl.Must(lpsaOn(lpsaProblem).Compare().Trials(1).Until(150).Run())
	mse := both.Runs.MSE()
	if mse.StdDev != nil || mse.StdErr != nil || !(mse.Values[0] > 0) || !math.IsNaN(both.Runs.Variance().Values[0]) {
		t.Errorf("one trial gives %+v", mse)
	}
	wantNote(t, both.Runs.SquaredBias().Notes, "One trial")
	for _, text := range []string{both.String(), both.Runs.String(), both.Moments.String(), mse.String()} {
		if !strings.Contains(text, "step") || !strings.Contains(text, " 150 ") || strings.Contains(text, "NaN") {
			t.Errorf("the summary is\n%s", text)
		}
	}
}

// Local SGD reports the average of the K copies, and the explicit problem all K of them.
func TestLocalSGDIsLPSAWithTheConsensusMatrix(t *testing.T) {
	t.Parallel()
	const K, d = 3, 2
	r := rand.New(rand.NewPCG(2, 0))
	H, S, b := mat.NewSymDense(K*d, nil), mat.NewSymDense(K*d, nil), entriesOf(gaussianMatrix(r, K*d, 1))
	A := mat.NewDense(K*d, (K-1)*d, nil)
	var noisy, quiet []sl.LPSAProblem
	for k := range K {
		h, s := gramMatrix(r, d, d, 0.3), gramMatrix(r, d, d, 0)
		H.SliceSym(k*d, k*d+d).(*mat.SymDense).CopySym(h)
		S.SliceSym(k*d, k*d+d).(*mat.SymDense).CopySym(s)
		quiet = append(quiet, sl.Quadratic(h, b[k*d:k*d+d]))
		noisy = append(noisy, quiet[k].GradientNoise(s))
	}
	for j := range (K - 1) * d {
		A.Set(j, j, 1)
		A.Set(j+d, j, -1)
	}
	compare := func(m sl.LPSAModel) *sl.LPSAComparison {
		return sl.Must(m.Steps(0.4, 0.7).Projection(0.5, 0.7).Compare().Trials(5).At(10, 400).Run())
	}
	explicit := sl.Quadratic(H, b).SubjectTo(A)
	got, want := compare(sl.LocalSGD(noisy...)), compare(sl.LPSA(explicit.GradientNoise(S)))
	wantVector(t, "Optimum", got.Limit.Optimum, want.Limit.Optimum[:d], 1e-12)
	wantVector(t, "Gradient", got.Limit.Gradient, want.Limit.Gradient, 1e-12)
	wantVector(t, "Bias", got.Limit.Bias, want.Limit.Bias[:d], 1e-12)
	wantVector(t, "V", entriesOf(got.Limit.Covariance), entriesOf(want.Limit.Covariance.SliceSym(0, d)), 1e-12)
	wantVector(t, "W", entriesOf(got.Limit.JumpCovariance), entriesOf(want.Limit.JumpCovariance.SliceSym(0, d)), 1e-12)
	wantVector(t, "exact MSE", scaledBy(K, got.Moments.MSE().Values), want.Moments.MSE().Values, 1e-12)
	wantVector(t, "exact Offset", got.Moments.Offset[1], want.Moments.Offset[1], 1e-12)

	got, want = compare(sl.LocalSGD(quiet...)), compare(sl.LPSA(explicit))
	local, stacked := got.Runs.Records[1], want.Runs.Records[1]
	wantVector(t, "Deviations", entriesOf(local.Deviations), entriesOf(stacked.Deviations.Slice(0, 5, 0, d)), 1e-11)
	wantVector(t, "SquaredOffsets", local.SquaredOffsets, stacked.SquaredOffsets, 1e-11)
	wantVector(t, "rounds", local.Projections, stacked.Projections, 0)
}

func manyClients(count int) sl.LPSAModel {
	clients := make([]sl.LPSAProblem, count)
	for k := range clients {
		clients[k] = sl.Logistic(labelledRows(uint64(k), 4, 30)).Ridge(0.1)
	}
	return sl.LocalSGD(clients...).Steps(0.2, 0.7).Projection(1, 0.6)
}

// The live heap is read in the middle of the run. One Hessian for each client would take 30
// numbers for each of the Kd, and the consensus matrix 30,000.
func TestLocalSGDHoldsAFewNumbersForEachClientsVariable(t *testing.T) {
	const K, d = 1000, 30
	live := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // what earlier tests left in a sync.Pool outlives one collection
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc)
	}
	var during float64
	calls, clients := 0, make([]sl.LPSAProblem, K)
	for k := range clients {
		clients[k] = sl.LeastSquares(labelledRows(uint64(k), 4, d))
	}
	pull := func(q sl.GradientQuery) { copy(q.Gradient, q.X) }
	clients[K-1] = sl.StochasticGradient(d, func(q sl.GradientQuery) {
		if calls++; calls%50 == 0 {
			during = max(during, live())
		}
		pull(q)
	}).ExactGradient(pull).Draws(100)
	before := live()
	both := sl.Must(sl.LocalSGD(clients...).Steps(0.05, 0.5).Projection(1, 0.6).Compare().Trials(1).Until(200).Run())
	runtime.KeepAlive(clients)
	if numbers := (during - before) / 8 / (K * d); numbers < 1 || numbers > 12 {
		t.Errorf("%.1f numbers for each of the Kd variables", numbers)
	}
	if mse := both.Runs.MSE().Values; mse[len(mse)-1] > mse[0]/4 {
		t.Errorf("the MSE did not fall: %v", mse)
	}
	wantNote(t, both.Notes, "moments are left out")
}

func BenchmarkLocalSGD(b *testing.B) {
	for name, count := range map[string]int{"100 clients": 100, "1000 clients": 1000} {
		simulation := manyClients(count).Simulate().Trials(1).Until(1000)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				sl.Must(simulation.Run())
			}
		})
	}
}
