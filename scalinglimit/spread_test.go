package scalinglimit_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

var (
	leaningOja = sl.PCA().Signal(sl.Sparse(0.25, 2)).StepSize(0.5).StartOverlap(0.6)
	fromZero   = sl.Classification().Signal(sl.Sparse(0.25, 2)).StepSize(1)
	pairOfTwos = sl.Network(2, 2).StepSize(1).Noise(0.1).StartGram(mat.NewSymDense(4, []float64{.5, 0, .3, 0, 0, .5, 0, .2, .3, 0, 1, 0, 0, .2, 0, 1}))
)

// wantSpread checks each deviation to a tolerance that is relative to it.
func wantSpread(t *testing.T, got sl.Curve, want []float64, tolerance float64) {
	t.Helper()
	for i, deviation := range want {
		if !(math.Abs(got.StdDev[i]-deviation) <= tolerance*deviation) {
			t.Errorf("the spread of the %s at t = %g is %.6g, want %.6g to within %.1g", got.Name, got.Times[i], got.StdDev[i], deviation, tolerance)
		}
	}
}

func TestTheLassosSpreadMeetsTheReference(t *testing.T) {
	t.Parallel()
	limit := sl.Must(lasso.Limit().At(2, 10).Spread(400).Solve())
	for i, want := range [][2]float64{{0.535, 0.001}, {0.0133, 0.0001}} { // to a unit in the last digit
		deviation := limit.MSE().StdDev[i]
		wantNear(t, "n Var(MSE)", 400*deviation*deviation, want[0], want[1])
	}
	if limit.Dimension != 400 || limit.MSE().StdErr != nil || len(limit.Notes) > 0 || !strings.Contains(limit.String(), "std. deviation at n = 400") {
		t.Errorf("the limit is\n%v", limit)
	}
	if bare := sl.Must(lasso.Limit().At(2, 10).Solve()).MSE(); bare.StdDev != nil || !slices.Equal(bare.Values, limit.MSE().Values) {
		t.Errorf("Spread changes the limit, which without it is\n%v", bare)
	}
}

// The backward equation, by 2400 finite volumes, gives n Var(MSE) = 0.03841.
func TestTheSpreadOfANonconvexPenalty(t *testing.T) {
	t.Parallel()
	limit := sl.Must(plain.Signal(sl.Sparse(0.1, 3)).Penalty(sl.Tanh(0.2, 2)).Limit().At(10).Spread(1e4).Solve())
	wantSpread(t, limit.MSE(), []float64{math.Sqrt(0.03841 / 1e4)}, 0.01)
	wantNote(t, limit.Notes, "not convex")
}

// lmsSpread is the closed form in docs/spread.md, for a start N(0, s²) and noise of that kurtosis.
func lmsSpread(τ, σ, kurtosis, s, signal, n, t float64) float64 {
	a, steady := τ*(2-τ), τ*σ*σ/(2-τ)
	excess, decay, linear := s*s+signal-steady, math.Exp(-a*t), 4*τ*τ*(1-τ)*(1-τ)*σ*σ
	noise, slope := 2*a*a*steady*steady+linear*steady+(kurtosis-1)*math.Pow(τ*σ, 4), 4*a*a*steady+linear
	return math.Sqrt(((2*s*s*(s*s+2*signal)+2*a*a*excess*excess*t)*decay*decay + noise*(1-decay*decay)/(2*a) + slope*excess*decay*(1-decay)/a) / n)
}

func TestTheSpreadOfLMSHasItsClosedForm(t *testing.T) {
	t.Parallel()
	property.Check(t, func(r *rapid.T) {
		τ, s := rapid.Float64Range(0.01, 1.8).Draw(r, "step"), rapid.SampledFrom([]float64{0, 0.5, 3}).Draw(r, "start")
		unit := math.Pow(10, float64(rapid.IntRange(-6, 6).Draw(r, "decades")))
		σ, model, kurtosis := unit*rapid.Float64Range(0.01, 2).Draw(r, "noise"), sl.Regression().Signal(sl.Sparse(0.25, 2*unit)).StepSize(τ), 3.0
		if s > 0 {
			model = model.Start(sl.Normal(0, s*unit))
		}
		if rapid.Bool().Draw(r, "Laplace") {
			model, kurtosis = model.NoiseLaw(sl.Laplace(0, σ/math.Sqrt2)), 6
		} else {
			model = model.Noise(σ)
		}
		limit := sl.Must(model.Limit().At(0, 0.3/τ, 2/τ, 30/τ).Spread(1e6).Solve())
		for i, got := range limit.MSE().StdDev {
			if want := lmsSpread(τ, σ, kurtosis, s*unit, unit*unit, 1e6, limit.Times[i]); !(math.Abs(got-want) <= (limit.Diagnostics.SpreadError+1e-4)*want) {
				r.Fatalf("the spread at t = %g is %.6g, want %.6g to within %.1g", limit.Times[i], got, want, limit.Diagnostics.SpreadError)
			}
		}
	})
}

// With no penalty PCA's overlap closes, and SGD in a parabola is normal.
func TestSpreadsOfDensitiesHaveTheirClosedForms(t *testing.T) {
	t.Parallel()
	for _, τ := range []float64{0.5, 0.001} {
		qq, c := (1-τ/2)/(1+τ/2), τ*(1+τ/2)
		ss, sr := 1+qq, 2*math.Sqrt(qq) // a step moves nQ by sd, for d = τr − cQs
		sd, dd := τ*sr-c*math.Sqrt(qq)*ss, 2*τ*τ-2*τ*c*math.Sqrt(qq)*sr+c*c*qq*ss
		wantSpread(t, sl.Must(leaningOja.StepSize(τ).Limit().At(40/τ).Spread(1e4).Solve()).Overlap(), []float64{math.Sqrt((ss*dd + sd*sd) / (4 * c * qq) / 1e4)}, 1e-3)
	}
	parabola := sl.SGD(func(x float64) float64 { return x * x / 2 }).StepSize(1)
	wantSpread(t, sl.Must(parabola.Limit().At(1).Spread(100).Solve()).Metric(), []float64{(1 - math.Exp(-2)) / 2 / math.Sqrt(200)}, 1e-3)
}

func TestTheSpreadsMethodsAgree(t *testing.T) {
	t.Parallel()
	halving := func(t float64) float64 { return math.Pow(0.5, math.Floor(t)) }
	uneven := fromZero.Start(sl.Normal(0, 0.5)).InputVariances(sl.Atoms([]float64{0.4, 1.6}, []float64{1, 1})).StepSizeFunc(halving)
	wide := plain.InputVariances(sl.Point(3)).Loss(sl.HuberLoss(0.5))
	own := sl.LossFromSlope(func(u, y float64) float64 { return -y / (1 + math.Exp(y*u)) })
	for name, c := range map[string]struct {
		a, b      sl.Model
		average   string
		tolerance float64
	}{
		"densities and moments":   {uneven.Penalty(sl.ElasticNet(1e-9, 0.05)), uneven.Penalty(sl.Ridge(0.05)), "accuracy", 2e-3},
		"one variance that is 3":  {wide.Penalty(sl.L1(1e-9)), wide, "loss", 2e-3},
		"a slope and its loss":    {fromZero.Loss(own), fromZero, "overlap", 2e-3},
		"particles and densities": {lasso.SignalDrift(0, 1e-9), lasso, "MSE", 0.03},
		"a subspace and PCA":      {sl.Subspace(1).Signal(sl.Sparse(0.25, 2)).StepSize(0.5).StartOverlap(0.6), leaningOja, "overlap", 1e-9},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "one variance that is 3" {
				t.Skip()
			}
			spread := func(m sl.Model) sl.Curve {
				return sl.Must(sl.Must(m.Limit().At(0.5, 2.5).Tolerance(max(1e-4, c.tolerance*c.tolerance*50)).Spread(1000).Solve()).Average(c.average))
			}
			wantSpread(t, spread(c.a), spread(c.b).StdDev, c.tolerance)
		})
	}
}

// wantRunsSpread holds a predicted deviation to that of the trials, within 4.5 of the latter's standard
// errors. The bias of finite n, of order 1/n, is well within one.
func wantRunsSpread(t *testing.T, both *sl.Comparison, names ...string) {
	t.Helper()
	for _, name := range names {
		wantSpread(t, sl.Must(both.Runs.Average(name)), sl.Must(both.Limit.Average(name)).StdDev, 4.5/math.Sqrt(2*float64(both.Runs.Trials-1)))
	}
}

func TestThePredictedSpreadIsThatOfTheRuns(t *testing.T) {
	t.Parallel()
	spiky := sl.Atoms([]float64{-3, 0, 3}, []float64{1, 16, 1})
	tracking := plain.StepSize(0.5).Loss(sl.HuberLoss(0.5)).SignalDrift(0.05, 0.1)
	for name, c := range map[string]struct {
		compare sl.ComparisonBuilder
		names   []string
	}{
		"lasso":       {lasso.Compare().At(0, 2), []string{"MSE", "overlap"}},
		"spiky noise": {plain.Start(sl.Point(0)).StepSize(1).Compare().NoiseShape(spiky).At(2), []string{"MSE"}},
		"classifier":  {fromZero.InputVariances(sl.Atoms([]float64{0.4, 1.6}, []float64{1, 1})).Penalty(sl.L1(0.02)).Compare().At(1, 3), []string{"accuracy", "loss", "MSE"}},
		"tracking":    {tracking.Compare().At(0, 3), []string{"MSE", "overlap", "loss"}},
		"sparse PCA":  {leaningOja.Penalty(sl.L1(0.2)).Compare().At(0, 2), []string{"overlap", "R"}},
		"spiky PCA":   {leaningOja.SNR(2).Compare().NoiseShape(spiky).At(0.5), []string{"overlap"}},
		"subspace":    {sl.Subspace(3, 0.6).StepSize(0.5).StartOverlap(0.6).Compare().At(2), []string{"overlap", "cosine 2", "overlap 1,2"}},
		"network":     {pairOfTwos.Compare().At(1, 3), []string{"error", "overlap 1,2", "student overlap 1,2"}},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "lasso" {
				t.Skip()
			}
			both := sl.Must(c.compare.Dimension(200).Trials(1000).KeepCoordinates(1).Spread().Run())
			if wantRunsSpread(t, both, c.names...); !strings.Contains(both.String(), "spread: limit") || both.Limit.Dimension != 200 {
				t.Errorf("the summary is\n%v", both)
			}
		})
	}
}

func TestASpreadThatFailsSaysSo(t *testing.T) {
	t.Parallel()
	symmetric := pairOfTwos.StartGram(mat.NewDiagDense(4, []float64{0.5, 0.5, 1, 1}))
	phase := sl.Regression().Signal(sl.Normal(0, 1)).Start(sl.Normal(0, 0.5)).StepSize(0.04).Noise(0).Response(func(v float64) float64 { return v * v }).
		Loss(sl.LossFromSlope(func(u, y float64) float64 { return u * (u*u - y) }))
	for name, c := range map[string]struct {
		limit sl.LimitBuilder
		cause error
		words string
	}{
		"blind PCA":         {leaningOja.StartOverlap(0).Limit().At(20), sl.ErrHypothesis, "unstable state"},
		"a faint start":     {leaningOja.StartOverlap(0.03).Limit().At(20), sl.ErrHypothesis, "would do"},
		"a symmetric start": {symmetric.Limit().At(150), sl.ErrHypothesis, "unstable state"},
		"phase retrieval":   {phase.Limit().At(100), sl.ErrHypothesis, "unstable state"},
		"heavy tails":       {sl.Regression().Signal(sl.Point(1)).StepSize(0.5).NoiseLaw(sl.StudentT(4, 1)).Limit().At(1), sl.ErrHypothesis, "fourth moment"},
		"a trap":            {plain.Signal(sl.Sparse(0.1, 3)).Penalty(sl.Tanh(0.3, 10)).Limit().At(20), sl.ErrTolerance, "trapped"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := c.limit.Spread(1000).Solve()
			if wantError(t, err, "Spread", c.words); !errors.Is(err, c.cause) {
				t.Errorf("%v is not %v", err, c.cause)
			}
		})
	}
	wantError(t, errOf(sl.Reach(leaningOja.StartOverlap(0.03)).Overlap(0.7).Share(0.9).Solve()), "unstable state")
	notesOf := func(m sl.Model, end float64, n int) []string {
		return sl.Must(m.Limit().At(end).Spread(n).Solve()).Notes
	}
	wantNote(t, notesOf(leaningOja.StartOverlap(0.1), 20, 1000), "unstable state")
	wantNote(t, notesOf(leaningOja.StartOverlap(0).SNR(0.25), 200, 1000), "near a threshold")
	wantNote(t, notesOf(plain.Noise(0).StepSize(1), 30, 100), "skewed")
	wantNote(t, notesOf(plain, 1, 20), "rough guide at n = 20")
	wantNote(t, notesOf(sl.Subspace(1, 1).StepSize(0.5).StartOverlap(0.5), 1, 1000), "cosine 1 is within")
	wantNote(t, notesOf(pairOfTwos.Noise(0), 300, 1000), "given as 0")
	if notes := notesOf(leaningOja.StartOverlap(0.03), 20, 1e6); len(notes) > 0 {
		t.Errorf("far from the saddle there are the notes %q", notes)
	}
}

func TestBadSpreadsAreNamed(t *testing.T) {
	t.Parallel()
	own := sl.Algorithm("mine").Signal(sl.Point(1)).Drift(func(c sl.Coordinate) float64 { return -c.X }).Diffusion(func(sl.State) float64 { return 1 })
	wantError(t, errOf(plain.Limit().At(1).Spread(0).Solve()), "Spread", "0", "at least 1")
	wantError(t, errOf(plain.Penalty(sl.Tanh(0.1, 2)).SignalDrift(0.1, 0.1).Limit().At(0.1).Tolerance(0.1).Spread(100).Solve()), "convex")
	wantError(t, errOf(plain.Limit().Spread(10).Steady()), "Steady", "late time")
	wantError(t, errOf(own.Limit().At(1).Spread(10).Solve()), "mine", "Simulate")
	wantError(t, errOf(sl.Reach(own).MSE(1).Share(0.9).Solve()), "Share", "Simulate")
	wantError(t, errOf(sl.Subspace(2, 1).Signal(sl.Sparse(0.25, 2)).Penalty(sl.L1(0.1)).StepSize(0.5).StartOverlap(0.5).Limit().At(0.1).Spread(100).Solve()), "rank 1")
	wantError(t, errOf(sl.Network(9, 9).StepSize(1).Limit().At(1e-3).Spread(100).Solve()), "126", "at most 100")
	wantError(t, errOf(sl.Reach(lasso).TruePositiveRate(0.5, 0.1).Share(0.9).Solve()), "true-positive rate")
	for _, share := range []float64{0, 1, math.NaN()} {
		wantError(t, errOf(sl.Reach(plain).MSE(0.5).Share(share).Solve()), "Share", "0.9999")
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var calls, needed int
	counting := plain.StepSizeFunc(func(float64) float64 {
		if calls++; calls == needed+10 && needed > 0 {
			cancel()
		}
		return 0.2
	}).Limit().At(1)
	sl.Must(counting.Solve())
	calls, needed = 0, calls
	if _, err := counting.Spread(100).SolveContext(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("a spread that is cancelled after its limit gives %v", err)
	}
}

func TestAShareOfTheRunsArrives(t *testing.T) {
	t.Parallel()
	const n, trials, share = 200, 1000, 0.9
	reach := sl.Reach(plain).MSE(0.5).Dimension(n)
	most := sl.Must(reach.Share(share).Solve())
	wantNear(t, "the quantile", plainMSE(0.2, 1, 1.1, most.Time)+1.281552*lmsSpread(0.2, 1, 3, 1, 0.1, n, most.Time), 0.5, 1e-4)
	wantNear(t, "the time of half", sl.Must(reach.Share(0.5).Solve()).Time, sl.Must(reach.Solve()).Time, 1e-9)
	if most.Course.StdDev == nil || !strings.Contains(most.String(), "90% of runs") {
		t.Errorf("the arrival is\n%v", most)
	}
	if near := reach.MSE(0.12); !sl.Must(near.Solve()).Reached || sl.Must(near.Share(share).Solve()).Reached {
		t.Error("a target within a deviation of the floor should be for the limit alone")
	}
	rising := sl.Reach(leaningOja).Overlap(0.7)
	if early, late := sl.Must(rising.Share(0.1).Solve()), sl.Must(rising.Share(0.9).Solve()); !(early.Time < late.Time) {
		t.Errorf("a tenth arrive by %g, and nine tenths by %g", early.Time, late.Time)
	}

	var arrived float64
	for _, trial := range sl.Must(sl.Must(plain.Simulate().Dimension(n).Trials(trials).KeepCoordinates(1).At(most.Time).Run()).ByTrial("MSE")) {
		if trial.Values[0] <= 0.5 {
			arrived++
		}
	}
	wantNear(t, "the share that has arrived", arrived/trials, share, 4.5*math.Sqrt(share*(1-share)/trials))
}

func TestASpreadIsKept(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	remembered := plain.Limit().At(1, 2).Remember(dir)
	sl.Must(remembered.Solve())
	small, large, again := sl.Must(remembered.Spread(100).Solve()), sl.Must(remembered.Spread(400).Solve()), sl.Must(remembered.Spread(100).Solve())
	if again.String() != small.String() || !slices.Equal(again.Overlap().StdDev, small.Overlap().StdDev) || again.Diagnostics.SpreadError != small.Diagnostics.SpreadError {
		t.Errorf("it comes back as\n%v, not\n%v", again, small)
	}
	wantSpread(t, small.MSE(), []float64{2 * large.MSE().StdDev[0], 2 * large.MSE().StdDev[1]}, 1e-12)
	path := filepath.Join(dir, "mse.csv")
	if err := small.MSE().SaveCSV(path); err != nil || !strings.Contains(string(sl.Must(os.ReadFile(path))), "std. deviation") {
		t.Errorf("the table has no spread: %v", err)
	}
}
