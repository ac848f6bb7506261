package scalinglimit_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func TestLPSAMeetsTheReferences(t *testing.T) {
	t.Parallel()
	for name, want := range lpsaReferences {
		t.Run(name, func(t *testing.T) {
			alg := sl.LPSA(lpsaProblem).Steps(want.eta0, want.alpha).Projection(0.5, want.beta)
			limit := sl.Must(alg.Limit().Solve())
			wantRatios(t, "Optimum", limit.Optimum, lpsaOptimum, 1e-12)
			wantRatios(t, "Gradient", limit.Gradient, lpsaGradient, 1e-12)
			wantRatios(t, "Bias", limit.Bias, want.bias, 1e-12)
			wantRatios(t, "Covariance", entriesOf(limit.Covariance), want.covariance, 1e-12)

			moments := alg.Moments().At(1e3, 1e4, 1e5, 1e6)
			exact, fast := sl.Must(moments.Solve()), sl.Must(moments.Tolerance(1e-8).Solve())
			if exact.Tolerance != 0 || fast.Tolerance == 0 {
				t.Fatalf("the tolerances are %g and %g, so one method ran twice", exact.Tolerance, fast.Tolerance)
			}
			wantRatios(t, "MSE by the recursion", exact.MSE().Values, want.mse, 1e-9)
			wantRatios(t, "accelerated MSE", fast.MSE().Values, want.mse, 1e-8)
			wantVector(t, "accelerated Bias", fast.Bias[3], exact.Bias[3], 1e-8)
			wantVector(t, "accelerated Covariance", entriesOf(fast.Covariance[3]), entriesOf(exact.Covariance[3]), 1e-8)
		})
	}
}

func TestLPSARegimeAndRate(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		beta, rate float64
		regime     sl.LPSARegime
	}{{0, 0.7, sl.FrequentProjection}, {0.49, 0.7, sl.FrequentProjection}, {0.5, 0.7, sl.CriticalProjection}, {0.8, 0.28, sl.OccasionalProjection}} {
		limit := sl.Must(lpsaOn(lpsaProblem).Projection(0.5, c.beta).Limit().Solve())
		wantNear(t, "Rate", limit.Rate, c.rate, 1e-15)
		if limit.Regime != c.regime {
			t.Errorf("β = %g is %s, want %s", c.beta, limit.Regime, c.regime)
		}
	}
	rare := sl.Must(lpsaOn(lpsaProblem).Projection(0.5, 0.8).Limit().Solve())
	wantNear(t, "tr W", mat.Trace(rare.JumpCovariance), 26.164, 2e-5)
	wantNote(t, rare.Notes, "derived, not proved")
}

// The optimum solves the Karush-Kuhn-Tucker system of the independent constraints, whatever
// repeats and changes of unit are added, and V solves its Lyapunov equation.
func TestLPSAConstraintsOfAnyRank(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		d := rapid.IntRange(1, 6).Draw(t, "d")
		rank, repeats := rapid.IntRange(1, d).Draw(t, "rank"), rapid.IntRange(0, 7).Draw(t, "repeats")
		H, S, A := gramMatrix(r, d, d, 0.5), gramMatrix(r, d, 1+r.IntN(d), 0), gaussianMatrix(r, d, rank)
		b, feasible := gaussianMatrix(r, d, 1), gaussianMatrix(r, d, 1)
		if mat.Cond(A, 2) > 100 {
			t.Skip("the tolerances below need constraints that are well apart")
		}
		mix := gaussianMatrix(r, rank, rank+repeats)
		for j := range rank {
			mix.SetCol(j, make([]float64, rank))
			mix.Set(j, j, math.Pow(10, float64(r.IntN(5)-2)))
		}
		var repeated, levels, c, solution mat.Dense
		repeated.Mul(A, mix)
		levels.Mul(repeated.T(), feasible)
		c.Mul(A.T(), feasible)
		problem := sl.Quadratic(H, entriesOf(b)).GradientNoise(S).SubjectTo(&repeated).EqualTo(entriesOf(&levels)...)
		limit := sl.Must(lpsaOn(problem).Limit().Solve())

		var top, bottom, system, right mat.Dense
		top.Augment(H, A)
		bottom.Augment(A.T(), mat.NewDense(rank, rank, nil))
		system.Stack(&top, &bottom)
		right.Stack(b, &c)
		if err := solution.Solve(&system, &right); err != nil {
			t.Fatal(err)
		}
		wantVector(t, "Optimum", limit.Optimum, entriesOf(&solution)[:d], 1e-8)
		if limit.Parameters.Constraints != rank {
			t.Errorf("rank %d, want %d", limit.Parameters.Constraints, rank)
		}

		var inverse, P, residual, source mat.Dense
		if err := inverse.Solve(A, mat.NewDiagDense(d, floats.Span(make([]float64, d+1), 1, 1)[:d])); err != nil {
			t.Fatal(err)
		}
		P.Mul(A, &inverse)
		P.Apply(func(i, j int, v float64) float64 { return float64(max(0, 1-(i-j)*(i-j))) - v }, &P)
		residual.Product(&P, H, limit.Covariance)
		residual.Add(&residual, mat.DenseCopyOf(residual.T()))
		source.Product(&P, S, &P)
		residual.Sub(&residual, &source)
		wantVector(t, "MV + VM − PΣP", entriesOf(&residual), make([]float64, d*d), 1e-8)
	})
}

func TestLPSAWithNoConstraints(t *testing.T) {
	t.Parallel()
	var want mat.VecDense
	if err := want.SolveVec(lpsaH, mat.NewVecDense(3, lpsaB)); err != nil {
		t.Fatal(err)
	}
	for _, problem := range []sl.LPSAProblem{lpsaFree, lpsaFree.SubjectTo(mat.NewDense(3, 2, nil))} {
		both := sl.Must(lpsaOn(problem).Compare().Trials(500).At(10, 300).Run())
		wantVector(t, "Optimum", both.Limit.Optimum, entriesOf(&want), 1e-14)
		wantVector(t, "Bias", both.Limit.Bias, make([]float64, 3), 0)
		wantNote(t, both.Limit.Notes, "PHg = 0")
		wantAgreement(t, both.Runs.MSE(), 500, both.Moments.MSE().Values, 0)
		wantError(t, errOf(both.JumpFit(300)), "gradient at the optimum is 0")
	}
}

func TestLPSAWithAsManyConstraintsAsDimensions(t *testing.T) {
	t.Parallel()
	alg := sl.LPSA(lpsaFree.SubjectTo(lpsaH).EqualTo(2.5, 1.8, 3.3)).Steps(0.2, 1).Projection(0.5, 0.3)
	both := sl.Must(alg.Compare().Trials(500).At(0, 10, 300).Run())
	wantVector(t, "Optimum", both.Limit.Optimum, []float64{1, 1, 1}, 1e-14)
	wantNote(t, both.Limit.Notes, "one feasible point")
	for _, mse := range []sl.Curve{both.Runs.MSE(), both.Moments.MSE(), sl.Must(alg.Moments().At(1, 1e3, 1e15).Solve()).MSE()} {
		wantVector(t, "MSE", mse.Values, make([]float64, 3), 0)
	}
	wantAgreement(t, both.Runs.SquaredOffset(), 500, both.Moments.SquaredOffset().Values, 1e-12)
	wantVector(t, "a path", sl.Must(both.Limit.DiffusionPaths(1, 1, 0))[0].Values[5], make([]float64, 3), 0)
}

func TestLPSAWithStepsTooSmallForAlphaOne(t *testing.T) {
	t.Parallel()
	alg := sl.LPSA(lpsaProblem).Steps(1, 1).Projection(0.5, 0.2)
	_, err := alg.Limit().Solve()
	if wantError(t, err, "α = 1", "η₀ > 2/μ"); !errors.Is(err, sl.ErrHypothesis) {
		t.Errorf("%v is not ErrHypothesis", err)
	}
	both := sl.Must(alg.Compare().Trials(500).At(10, 300).Run())
	wantNote(t, both.Notes, "η₀ > 2/μ")
	wantAgreement(t, both.Runs.MSE(), 500, both.Moments.MSE().Values, 0)
	wantError(t, errOf(both.DiffusionFit(300, 0)), "η₀ > 2/μ")

	edge := sl.LPSA(sl.Quadratic(mat.NewDiagDense(1, []float64{4}), []float64{1}))
	wantError(t, errOf(edge.Steps(0.375, 1).Limit().Solve()), "2/μ = 0.5")
	wantNote(t, sl.Must(edge.Steps(0.5, 1).Limit().Solve()).Notes, "A hypothesis fails: with α = 1, Theorem 3.1 needs η₀ > 2/μ = 0.5")
	if notes := sl.Must(edge.Steps(0.5001, 1).Limit().Solve()).Notes; strings.Contains(strings.Join(notes, ""), "hypothesis") {
		t.Errorf("the hypothesis holds, but the notes are %q", notes)
	}
}

func TestLPSANeedsCurvatureOnlyOnTheNullSpace(t *testing.T) {
	t.Parallel()
	saddle := func(curvature float64) sl.LPSAProblem {
		return sl.Quadratic(mat.NewDiagDense(2, []float64{1, curvature}), []float64{3, 1})
	}
	for _, curvature := range []float64{0, -1} {
		alg := lpsaOn(saddle(curvature).SubjectTo(mat.NewDense(2, 1, []float64{1, 0})))
		for _, err := range []error{errOf(alg.Limit().Solve()), errOf(alg.Moments().At(1).Solve()), errOf(alg.Simulate().At(1).Run())} {
			wantError(t, err, "not positive definite on the null space")
		}
		limit := sl.Must(lpsaOn(saddle(curvature).SubjectTo(mat.NewDense(2, 1, []float64{0, 1}))).Limit().Solve())
		wantVector(t, "Optimum", limit.Optimum, []float64{3, 0}, 1e-15)
	}
}

func TestLPSALeastSquaresMatchesItsClosedForm(t *testing.T) {
	t.Parallel()
	const rows, ridge, batch = 40, 0.05, 4
	r := rand.New(rand.NewPCG(1, 0))
	X, y := gaussianMatrix(r, rows, 3), gaussianMatrix(r, rows, 1)
	var H mat.SymDense
	var b mat.Dense
	H.SymOuterK(1.0/rows, X.T())
	H.AddSym(&H, mat.NewDiagDense(3, []float64{2 * ridge, 2 * ridge, 2 * ridge}))
	b.Mul(X.T(), y)
	want := sl.Must(lpsaOn(sl.Quadratic(&H, scaledBy(1.0/rows, entriesOf(&b))).SubjectTo(lpsaSum).EqualTo(1)).Limit().Solve())
	got := sl.Must(lpsaOn(sl.LeastSquares(X, entriesOf(y)).Ridge(ridge).Batch(batch).SubjectTo(lpsaSum).EqualTo(1)).Limit().Solve())
	wantVector(t, "Optimum", got.Optimum, want.Optimum, 1e-12)
	wantVector(t, "Bias", got.Bias, want.Bias, 1e-12)

	noise, mean := mat.NewSymDense(3, nil), mat.NewVecDense(3, nil)
	for i := range rows {
		residual := floats.Dot(X.RawRowView(i), want.Optimum) - y.At(i, 0)
		noise.SymRankOne(noise, residual*residual/rows/batch, X.RowView(i))
		mean.AddScaledVec(mean, residual/rows, X.RowView(i))
	}
	noise.SymRankOne(noise, -1.0/batch, mean)
	wantVector(t, "Noise", entriesOf(got.Noise), entriesOf(noise), 1e-12)
}

// Logistic's own derivatives agree with differences of the textbook gradient.
func TestLPSALogisticMatchesAUsersGradient(t *testing.T) {
	t.Parallel()
	X, labels := labelledRows(1, 60, 3)
	exact := func(q sl.GradientQuery) {
		floats.AddScaled(q.Gradient, 0.02, q.X)
		for i, label := range labels {
			floats.AddScaled(q.Gradient, (1/(1+math.Exp(-floats.Dot(X.RawRowView(i), q.X)))-label)/60, X.RawRowView(i))
		}
	}
	own := sl.StochasticGradient(3, exact).ExactGradient(exact).Draws(100)
	want := sl.Must(lpsaOn(own.SubjectTo(lpsaSum)).Limit().Solve())
	got := sl.Must(lpsaOn(sl.Logistic(X, labels).Ridge(0.01).SubjectTo(lpsaSum)).Start([]float64{30, -50, 9}).Limit().Solve())
	wantVector(t, "Optimum", got.Optimum, want.Optimum, 1e-10)
	wantVector(t, "Hessian", entriesOf(got.Hessian), entriesOf(want.Hessian), 1e-8)
	wantVector(t, "Bias", got.Bias, want.Bias, 1e-8)

	separable := sl.Logistic(mat.NewDense(2, 1, []float64{1, -1}), []float64{1, -1})
	wantError(t, errOf(lpsaOn(separable).Limit().Solve()), "separates the labels", "Ridge")
}

func TestLPSAStatesTheErrorOfASampledOptimum(t *testing.T) {
	t.Parallel()
	const samples = 20_000
	want := sl.Must(lpsaOn(lpsaProblem).Limit().Solve())
	got := sl.Must(lpsaOn(sl.StochasticGradient(3, drawQuadratic).SubjectTo(lpsaSum)).Limit().Solve())
	if off := floats.Distance(got.Optimum, want.Optimum, 2); off > 4*got.OptimumError || got.OptimumError > 2/math.Sqrt(samples) {
		t.Errorf("the optimum is off by %.2g, and says %.2g", off, got.OptimumError)
	}
	wantVector(t, "Hessian", entriesOf(got.Hessian), entriesOf(lpsaH), 1e-9)
	wantVector(t, "Noise", entriesOf(got.Noise), entriesOf(lpsaNoise), 5*math.Sqrt(2.0/samples))
	wantNote(t, got.Notes, "comes from sampling")

	// The median of N(1, 1): each sample's gradient jumps, and their mean has slope 2φ(0).
	median := sl.StochasticGradient(1, func(q sl.GradientQuery) { q.Gradient[0] = math.Copysign(1, q.X[0]-1-q.Rand.NormFloat64()) })
	got = sl.Must(lpsaOn(median).Limit().Solve())
	wantNear(t, "the median", got.Optimum[0], 1, 4*got.OptimumError)
	wantNear(t, "the curvature", got.Hessian.At(0, 0), math.Sqrt(2/math.Pi), 4/math.Sqrt(samples*0.02*0.4))
}

func TestLPSAFindsAnIllConditionedOptimum(t *testing.T) {
	t.Parallel()
	const d = 8 // Hilbert's matrix then has condition number 1.5e10
	H, b := mat.NewSymDense(d, nil), make([]float64, d)
	for i := range d {
		for j := range d {
			H.SetSym(i, j, 1/float64(i+j+1))
			b[i] += 1 / float64(i+j+1)
		}
	}
	limit := sl.Must(lpsaOn(sl.Quadratic(H, b)).Limit().Solve())
	wantVector(t, "Optimum", limit.Optimum, floats.Span(make([]float64, d), 1, 1), 1e-5)
}
