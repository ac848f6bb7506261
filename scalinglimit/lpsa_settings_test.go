package scalinglimit_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// endlessMatrix is too large to copy.
type endlessMatrix struct{ mat.Matrix }

func (endlessMatrix) Dims() (int, int) { return 1 << 40, 1 << 40 }

func TestLPSABadModelsNameTheSetting(t *testing.T) {
	t.Parallel()
	nan, good := math.NaN(), lpsaOn(lpsaProblem)
	X, labels := labelledRows(1, 5, 3)
	own := sl.StochasticGradient(3, drawQuadratic)
	for words, alg := range map[string]sl.LPSAModel{
		"begin with LPSA":             {},
		"make one with Quadratic":     lpsaOn(sl.LPSAProblem{}),
		"Steps is not set":            sl.LPSA(lpsaProblem),
		"η₀ in Steps is -1":           good.Steps(-1, 1),
		"η₀ in Steps is +Inf":         good.Steps(math.Inf(1), 1),
		"α in Steps is -0.1":          good.Steps(1, -0.1),
		"α in Steps is 1.5":           good.Steps(1, 1.5),
		"γ in Projection is NaN":      good.Projection(nan, 0),
		"β in Projection is 1":        good.Projection(1, 1),
		"size of Start is 0":          good.Start(nil),
		"Start[1] is NaN":             good.Start([]float64{0, nan, 0}),
		"Quadratic's H is nil":        lpsaOn(sl.Quadratic((*mat.SymDense)(nil), lpsaB)),
		"rows in Quadratic's H is 0":  lpsaOn(sl.Quadratic(&mat.SymDense{}, nil)),
		"H[0][0] is NaN":              lpsaOn(sl.Quadratic(mat.NewSymDense(1, []float64{nan}), []float64{1})),
		"Quadratic's b is 2":          lpsaOn(sl.Quadratic(lpsaH, lpsaB[:2])),
		"GradientNoise is nil":        lpsaOn(lpsaProblem.GradientNoise(nil)),
		"size of GradientNoise":       lpsaOn(lpsaProblem.GradientNoise(mat.NewSymDense(2, nil))),
		"eigenvalue of GradientNoise": lpsaOn(lpsaProblem.GradientNoise(mat.NewDiagDense(3, []float64{1, -1, 1}))),
		"column for each constraint":  lpsaOn(lpsaProblem.SubjectTo(lpsaSum.T())),
		"from 1 to 2000":              lpsaOn(lpsaProblem.SubjectTo(endlessMatrix{})),
		"EqualTo's c is 2":            lpsaOn(lpsaProblem.EqualTo(1, 2)),
		"call SubjectTo":              lpsaOn(lpsaFree.EqualTo(1)),
		"contradict":                  lpsaOn(lpsaFree.SubjectTo(mat.NewDense(3, 2, []float64{1, 2, 1, 2, 1, 2})).EqualTo(1, 1)),
		"Ridge does not apply":        lpsaOn(lpsaProblem.Ridge(1)),
		"Ridge is -1":                 lpsaOn(sl.Logistic(X, labels).Ridge(-1)),
		"Batch is 0":                  lpsaOn(sl.LeastSquares(X, labels).Batch(0)),
		"targets is 4":                lpsaOn(sl.LeastSquares(X, labels[:4])),
		"labels[2] is 2":              lpsaOn(sl.Logistic(X, []float64{0, 1, 2, 0, 1})),
		"both 0 and −1":               lpsaOn(sl.Logistic(X, []float64{0, 1, -1, 0, 1})),
		"features repeat":             lpsaOn(sl.LeastSquares(X.Slice(0, 2, 0, 3), labels[:2])),
		"StochasticGradient is nil":   lpsaOn(sl.StochasticGradient(3, nil)),
		"dimension is 1000000000000":  lpsaOn(sl.StochasticGradient(1e12, drawQuadratic)),
		"ExactGradient is nil":        lpsaOn(own.ExactGradient(nil)),
		"Draws is 1":                  lpsaOn(own.Draws(1)),
		"no minimum":                  lpsaOn(sl.StochasticGradient(1, func(q sl.GradientQuery) { q.Gradient[0] = 1 }).Draws(100)),
		"at least one client":         sl.LocalSGD().Steps(1, 0.5),
		"clients[1]: SubjectTo":       sl.LocalSGD(lpsaFree, lpsaProblem).Steps(1, 0.5),
		"as for the first client":     sl.LocalSGD(lpsaFree, sl.StochasticGradient(2, drawQuadratic)).Steps(1, 0.5),
	} {
		wantError(t, errOf(alg.Limit().Solve()), words)
		wantError(t, errOf(alg.Compare().At(1).Run()), words)
	}
}

func TestLPSABadVerbsNameTheSetting(t *testing.T) {
	t.Parallel()
	good := lpsaOn(lpsaProblem)
	simulation, moments := good.Simulate().At(10), good.Moments().At(10)
	wide := func(clients int) sl.LPSAMomentsBuilder {
		return sl.LocalSGD(slices.Repeat([]sl.LPSAProblem{lpsaFree}, clients)...).Steps(0.1, 0.5).Moments()
	}
	for words, err := range map[string]error{
		"no steps are set":                   errOf(good.Simulate().Run()),
		"call At or Until":                   errOf(sl.LPSAMomentsBuilder{}.Solve()),
		"begin with LPSA":                    errOf(sl.LPSAComparisonBuilder{}.Run()),
		"a step in At is -1":                 errOf(simulation.At(-1).Run()),
		"from 0 to 1e15":                     errOf(moments.At(2e15).Solve()),
		"number of steps in At is 0":         errOf(moments.At().Solve()),
		"Until is 0":                         errOf(simulation.Until(0).Run()),
		"Trials is 0":                        errOf(simulation.Trials(0).Run()),
		"from 1 to 1000000":                  errOf(simulation.Trials(1e12).Run()),
		"Workers is -1":                      errOf(simulation.Workers(-1).Run()),
		"1e16 coordinate updates":            errOf(simulation.At(1e15).Run()),
		"number of recorded steps":           errOf(simulation.Trials(1e6).Until(1e5).Run()),
		"trials in KeepPaths is 101":         errOf(simulation.KeepPaths(101, 1).Run()),
		"first step in KeepPaths is 11":      errOf(simulation.KeepPaths(1, 11).Run()),
		"size of KeepPaths":                  errOf(simulation.At(1e9).KeepPaths(1, 1).Run()),
		"Tolerance is NaN":                   errOf(moments.Tolerance(math.NaN()).Solve()),
		"the work of the recursion":          errOf(moments.At(1e15).Tolerance(0).Solve()),
		"up to 40 variables":                 errOf(wide(20).At(1e12).Tolerance(1e-3).Solve()),
		"is 3003: it must be from 0 to 3000": errOf(wide(1001).At(10).Solve()),
	} {
		wantError(t, err, words)
	}
}

func TestLPSAStepsAreSortedAndEndExactly(t *testing.T) {
	t.Parallel()
	moments := lpsaOn(lpsaProblem).Moments()
	got := sl.Must(moments.At(4, 0, 2, 2).Solve())
	wantVector(t, "Times", got.MSE().Times, []float64{0, 2, 4}, 0)
	wantVector(t, "the start's error", got.Bias[0], scaledBy(-1, lpsaOptimum), 1e-14)
	steps := sl.Must(moments.Until(1234).Solve()).Steps
	if steps[0] != 1 || !slices.Contains(steps, 1000) || steps[len(steps)-1] != 1234 {
		t.Errorf("Until(1234) records %v", steps)
	}
}

func TestLPSABuildersAreValues(t *testing.T) {
	t.Parallel()
	H, b, A, start := mat.NewSymDense(3, entriesOf(lpsaH)), slices.Clone(lpsaB), mat.DenseCopyOf(lpsaSum), make([]float64, 3)
	problem := sl.Quadratic(H, b).SubjectTo(A)
	alg := lpsaOn(problem).Start(start)
	H.Zero()
	A.Zero()
	b[0], start[0] = 9, 9
	_, _ = problem.EqualTo(5), alg.Steps(9, 9)
	first := sl.Must(alg.Limit().Solve())
	first.Parameters.Start[0], first.Optimum[0] = 9, 9
	limit := sl.Must(alg.Limit().Solve())
	wantVector(t, "Optimum", limit.Optimum, lpsaOptimum, 1e-14)
	wantVector(t, "Start", limit.Parameters.Start, make([]float64, 3), 0)
}

func TestLPSABlamesAUsersFunction(t *testing.T) {
	t.Parallel()
	for words, fail := range map[string]func(sl.GradientQuery){
		"set Gradient[1] to NaN": func(q sl.GradientQuery) { q.Gradient[1] = math.NaN() },
		"panicked (no data)":     func(sl.GradientQuery) { panic("no data") },
	} {
		wantError(t, errOf(lpsaOn(sl.StochasticGradient(3, fail)).Limit().Solve()), "StochasticGradient", words, "x = [0 0 0]")
		wantError(t, errOf(lpsaOn(sl.StochasticGradient(3, drawQuadratic).ExactGradient(fail)).Limit().Solve()), "ExactGradient", words)
		inWorker := sl.StochasticGradient(3, func(q sl.GradientQuery) {
			if drawQuadratic(q); q.X[0] == 70 {
				fail(q)
			}
		}).Draws(100).SubjectTo(lpsaSum)
		wantError(t, errOf(lpsaOn(inWorker).Start([]float64{70, 0, 0}).Simulate().At(10).Run()), "StochasticGradient", words, "x = [70 0 0]")
	}
	runs := sl.Must(lpsaOn(lpsaProblem).Simulate().At(1).Run())
	wantError(t, errOf(runs.Expect(func([]float64) float64 { return math.Inf(1) })), "Expect", "+Inf", "u = [")
	wantError(t, errOf(runs.Expect(nil)), "Expect is nil")
}

// Each of these would take hours if it did not stop.
func TestLPSAStopsWithItsContext(t *testing.T) {
	t.Parallel()
	alg := lpsaOn(lpsaProblem)
	large := sl.LocalSGD(slices.Repeat([]sl.LPSAProblem{lpsaFree}, 8)...).Steps(0.1, 0.5)
	slow := sl.StochasticGradient(3, drawQuadratic).Draws(1e8)
	wide := sl.Quadratic(gramMatrix(rand.New(rand.NewPCG(1, 0)), 300, 3, 1), make([]float64, 300))
	for name, work := range map[string]func(context.Context) error{
		"factorizing": func(ctx context.Context) error { return errOf(lpsaOn(wide).Simulate().At(1e9).RunContext(ctx)) },
		"kernel":      func(ctx context.Context) error { return errOf(alg.Simulate().At(1e12).RunContext(ctx)) },
		"walker":      func(ctx context.Context) error { return errOf(alg.Debiased().Compare().At(1e12).RunContext(ctx)) },
		"recursion":   func(ctx context.Context) error { return errOf(alg.Moments().At(5e10).Tolerance(0).SolveContext(ctx)) },
		"accelerated": func(ctx context.Context) error { return errOf(large.Moments().At(1e15).SolveContext(ctx)) },
		"optimum":     func(ctx context.Context) error { return errOf(lpsaOn(slow).Limit().SolveContext(ctx)) },
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Millisecond)
		if err := work(ctx); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", name, err)
		}
		cancel()
	}

	// However slow a user's function is, it is not called again.
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var late atomic.Int64
	own := sl.StochasticGradient(3, func(q sl.GradientQuery) {
		if drawQuadratic(q); ctx.Err() != nil {
			late.Add(1)
		} else if q.X[0] == 70 {
			cancel()
		}
	}).Draws(100).SubjectTo(lpsaSum)
	_, err := lpsaOn(own).Start([]float64{70, 0, 0}).Simulate().Workers(1).At(1e6).RunContext(ctx)
	if !errors.Is(err, context.Canceled) || late.Load() > 0 {
		t.Errorf("got %v after %d more calls", err, late.Load())
	}
}

func TestLPSAGivesANumberOrAnErrorAtAnyScale(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		size := func(name string) float64 {
			return rapid.SampledFrom([]float64{1, 1, 1, 1e-15, 1e-6, 1e6, 1e14, 1e-200, 0}).Draw(t, name)
		}
		H := mat.NewSymDense(3, scaledBy(size("H"), entriesOf(lpsaH)))
		b := scaledBy(size("b"), lpsaB)
		problem := sl.Quadratic(H, b).GradientNoise(mat.NewDiagDense(3, []float64{size("noise"), 0, 1}))
		switch rapid.IntRange(0, 3).Draw(t, "kind") {
		case 0:
			problem = sl.LeastSquares(H, b).Ridge(size("ridge"))
		case 1:
			problem = sl.Logistic(H, []float64{0, 1, 1}).Ridge(size("ridge"))
		}
		alg := sl.LPSA(problem.SubjectTo(mat.NewDense(3, 1, []float64{size("A"), 1, 0})).EqualTo(size("c"))).
			Steps(max(1e-15, size("η₀")), rapid.SampledFrom([]float64{1e-9, 0.7, 1}).Draw(t, "α")).
			Projection(max(1e-15, size("γ")), rapid.SampledFrom([]float64{0, 0.5, 0.999}).Draw(t, "β"))
		if rapid.Bool().Draw(t, "debiased") {
			alg = alg.Debiased()
		}
		var values []float64
		if both, err := alg.Compare().Trials(2).At(1, 20).Run(); err == nil {
			values = both.Runs.MSE().Values
		}
		if limit, err := alg.Limit().Solve(); err == nil {
			values = slices.Concat(values, limit.Optimum, limit.Bias, entriesOf(limit.Covariance))
			if paths, err := limit.DiffusionPaths(1, 1, 0); err == nil {
				values = append(values, paths[0].Values[9]...)
			}
		}
		if moments, err := alg.Moments().Approximate().At(20, 1e4).Tolerance(1e-3).Solve(); err == nil {
			values = append(values, moments.MSE().Values...)
		}
		if slices.ContainsFunc(values, func(v float64) bool { return math.IsNaN(v - v) }) {
			t.Fatalf("got %v with no error", values)
		}
	})
}
