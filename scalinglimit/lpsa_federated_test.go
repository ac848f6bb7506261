package scalinglimit_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// referenceClients are three unlike quadratics, with isotropic noise of this variance.
func referenceClients(noise float64) sl.LPSAModel {
	client := func(h, b []float64) sl.LPSAProblem {
		return sl.Quadratic(mat.NewSymDense(2, h), b).GradientNoise(mat.NewDiagDense(2, []float64{noise, noise}))
	}
	return sl.LocalSGD(
		client([]float64{2, 0.5, 0.5, 1}, []float64{1, 2}),
		client([]float64{1, 0, 0, 3}, []float64{-3, 0}),
		client([]float64{0.5, -0.2, -0.2, 1}, []float64{2, -1})).Weights(1, 2, 3).Steps(0.05, 0)
}

// The values come from an independent NumPy program, which takes every step of the second moment
// of (x, h, 1) in the original coordinates. They have eight digits.
func TestFederatedMeetsTheReferences(t *testing.T) {
	t.Parallel()
	coin, period := referenceClients(0.01).Projection(0.1, 0), referenceClients(0.01).Every(10)
	for _, c := range []struct {
		alg  sl.LPSAModel
		want []float64
	}{
		{coin, []float64{0.012905489, 0.012223888, 0.013168753}},
		{period, []float64{0.012197563, 0.0014021793, 0.0020341218}},
		{coin.ControlVariates(), []float64{0.013010931, 0.00054732301, 0.00019528097}},
		{period.ControlVariates(), []float64{0.012197563, 0.00018059478, 0.000183795}},
	} {
		moments := c.alg.Moments().At(10, 105, 1000)
		exact, fast := sl.Must(moments.Tolerance(0).Solve()).MSE().Values, sl.Must(moments.Tolerance(1e-8).Solve()).MSE().Values
		wantRatios(t, "MSE by leaps", fast, exact, 1e-8)
		for i, want := range c.want {
			if got := fmt.Sprintf("%.8g", exact[i]); got != fmt.Sprintf("%.8g", want) {
				t.Errorf("the MSE is %s, want %.8g", got, want)
			}
		}
		far := sl.Must(c.alg.Moments().At(5000).Tolerance(0).Solve())
		limit := sl.Must(c.alg.Limit().Solve())
		bias, variance := limit.Floor()
		wantVector(t, "the floor", []float64{bias, variance}, []float64{far.SquaredBias().Values[0], far.Variance().Values[0]}, 1e-8)
		wantRatios(t, "the MSE at 1e15", sl.Must(c.alg.Moments().At(1e15).Solve()).MSE().Values, limit.Asymptote(1).Values, 1e-8)
	}
}

func TestFederatedSettingsThatChangeNothing(t *testing.T) {
	t.Parallel()
	base := sl.LocalSGD(lpsaFree, sl.Quadratic(lpsaNoise, lpsaB)).Steps(0.3, 0.7)
	compare := func(m sl.LPSAModel) *sl.LPSAComparison { return sl.Must(m.Compare().Trials(3).At(10, 100).Run()) }
	if coin := base.Projection(0.5, 0.3); !reflect.DeepEqual(compare(coin.Weights(7, 7)), compare(coin)) {
		t.Error("equal weights change the result")
	}
	for _, alg := range []sl.LPSAModel{base, base.Steps(0.1, 0), base.Debiased()} {
		got, want := compare(alg.Every(1)), compare(alg)
		wantVector(t, "the runs", got.Runs.MSE().Values, want.Runs.MSE().Values, 0)
		wantVector(t, "the moments", got.Moments.MSE().Values, want.Moments.MSE().Values, 0)
	}

	// Weights that are equal but for rounding take the other engine.
	rows := sl.LocalSGD(sl.LeastSquares(labelledRows(1, 9, 2)), sl.LeastSquares(labelledRows(2, 9, 2))).Steps(0.1, 0.5).Projection(0.5, 0.3)
	for _, alg := range []sl.LPSAModel{base.Projection(0.5, 0.3), rows, rows.Debiased()} {
		got, want := compare(alg.Weights(1, 1+1e-15)).Moments, compare(alg).Moments
		wantVector(t, "Covariance", entriesOf(got.Covariance[1]), entriesOf(want.Covariance[1]), 1e-11)
		wantVector(t, "Offset", got.Offset[1], want.Offset[1], 1e-11)
		wantRatios(t, "SquaredOffsets", got.SquaredOffsets, want.SquaredOffsets, 1e-11)
	}
}

// drawFederation gives unlike clients, or one with a constraint, at any scale, with a constant step.
func drawFederation(t *rapid.T, noise float64) (alg sl.LPSAModel, eta float64) {
	r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	d, count := 1+r.IntN(3), 1+r.IntN(3)
	length, curvature := math.Pow(10, 12*r.Float64()-6), math.Pow(10, 8*r.Float64()-4)
	var clients []sl.LPSAProblem
	var weights []float64
	for range count {
		H, S := gramMatrix(r, d, d+2, 0.3), gramMatrix(r, d, d, 0)
		H.ScaleSym(curvature, H)
		S.ScaleSym(noise*curvature*curvature*length*length, S)
		client := sl.Quadratic(H, scaledBy(curvature*length, entriesOf(gaussianMatrix(r, d, 1)))).GradientNoise(S)
		if X := gaussianMatrix(r, 8, d); noise > 0 && r.IntN(2) == 0 {
			X.Scale(math.Sqrt(curvature), X)
			client = sl.LeastSquares(X, scaledBy(math.Sqrt(curvature)*length, entriesOf(gaussianMatrix(r, 8, 1)))).Ridge(curvature / 10)
		}
		clients, weights = append(clients, client), append(weights, float64(r.IntN(4)))
	}
	weights[0]++
	if alg = sl.LocalSGD(clients...).Weights(weights...); count == 1 {
		alg = sl.LPSA(clients[0].SubjectTo(gaussianMatrix(r, d, 1)).EqualTo(length))
	}
	if wait := 1 + r.IntN(8); r.IntN(2) == 0 {
		alg = alg.Every(wait)
	} else {
		alg = alg.Projection(1/float64(wait), 0)
	}
	eta = (0.01 + 0.03*r.Float64()) / curvature
	return alg.Steps(eta, 0).Start(scaledBy(length, entriesOf(gaussianMatrix(r, d, 1)))), eta
}

func drawMethod(t *rapid.T, alg sl.LPSAModel) sl.LPSAModel {
	if rapid.Bool().Draw(t, "averaged") {
		alg = alg.Averaged()
	}
	return []sl.LPSAModel{alg, alg.ControlVariates(), alg.Debiased(), alg.ControlVariates()}[rapid.IntRange(0, 3).Draw(t, "correction")]
}

// The runs are short. Over many rounds a coin's rare long waits come to carry the second moment, and
// a sample's standard error no longer describes it.
func TestFederatedMomentsMatchTheRuns(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		alg, eta := drawFederation(t, 1)
		alg = drawMethod(t, alg.Steps(eta, rapid.SampledFrom([]float64{0, 0.3}).Draw(t, "α")))
		runs, exact := sl.Must(alg.Simulate().Trials(1000).At(9).Run()), sl.Must(alg.Moments().At(9).Solve())
		scale := floats.Dot(exact.Optimum, exact.Optimum) + exact.MSE().Values[0]
		for _, pair := range [][2]sl.Curve{{runs.MSE(), exact.MSE()}, {runs.Variance(), exact.Variance()}, {runs.SquaredOffset(), exact.SquaredOffset()}} {
			if got, want := pair[0], pair[1].Values[0]; !(math.Abs(got.Values[0]-want) <= 5*got.StdErr[0]+1e-13*scale) {
				t.Fatalf("the %s is %g ± %.2g, want %g, for %v", got.Name, got.Values[0], got.StdErr[0], want, exact.Parameters)
			}
		}
	})
}

func TestFederatedLeapsKeepTheirWord(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		alg, eta := drawFederation(t, rapid.SampledFrom([]float64{1, 1e-8, 0}).Draw(t, "noise"))
		moments := drawMethod(t, alg.Steps(eta/rapid.SampledFrom([]float64{1, 30}).Draw(t, "slowing"), 0)).Moments().At(0, 3, 40, 301, 1000)
		exact, fast := sl.Must(moments.Tolerance(0).Solve()), sl.Must(moments.Tolerance(1e-8).Solve()).MSE()
		for i, want := range exact.MSE().Values {
			rounding := 1e-13 * exact.SquaredOffsets[i] // the recursion's own
			if off := math.Abs(fast.Values[i] - want); off > fast.Error[i]+rounding+1e-13*want {
				t.Fatalf("at step %g the MSE %g is off by %.2g, and %.2g is stated, for %v", fast.Times[i], want, off, fast.Error[i], exact.Parameters)
			}
		}
	})
}

func TestFederatedFloorIsWhereTheMomentsEnd(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		alg, _ := drawFederation(t, 1)
		alg = []sl.LPSAModel{alg, alg.ControlVariates(), alg.Debiased()}[rapid.IntRange(0, 2).Draw(t, "method")]
		limit, end := sl.Must(alg.Limit().Solve()), sl.Must(alg.Moments().At(840e6).Solve()) // a multiple of any period here
		got, want := slices.Concat(entriesOf(limit.Covariance), limit.Asymptote(1).Values), slices.Concat(entriesOf(end.Covariance[0]), end.MSE().Values)
		wantVector(t, "the covariance and the MSE", got, want, 1e-7)
	})
}

func TestControlVariatesReachTheWeightedOptimum(t *testing.T) {
	t.Parallel()
	// The weighted sums of H and b are [[5.5, −0.1], [−0.1, 10]] and (1, −1).
	want, alg := []float64{9.9 / 54.99, -5.4 / 54.99}, referenceClients(0).Every(10)
	runs := sl.Must(alg.ControlVariates().Simulate().Trials(1).At(3000).Run())
	wantVector(t, "the last estimate", floats.AddTo(make([]float64, 2), runs.Optimum, runs.Records[0].Deviations.RawRowView(0)), want, 1e-13)
	if bias, variance := sl.Must(alg.Limit().Solve()).Floor(); bias < 1e-3 || variance > 1e-15 {
		t.Errorf("without them the floor is %g + %g", bias, variance)
	}
	property.Check(t, func(t *rapid.T) {
		alg, _ := drawFederation(t, 0)
		both := sl.Must(alg.ControlVariates().Compare().Trials(1).At(0, 10_000).Run())
		scale := floats.Dot(both.Runs.Optimum, both.Runs.Optimum) + both.Runs.MSE().Values[0]
		if worst := max(both.Runs.MSE().Values[1], both.Moments.MSE().Values[1], both.Limit.Asymptote(1).Values[0]); !(worst <= 1e-20*scale) {
			t.Fatalf("the error stays at %g:\n%v", worst, both)
		}
	})
}

func TestWeightsByRowsGiveThePooledOptimum(t *testing.T) {
	t.Parallel()
	X, y := labelledRows(1, 1000, 2)
	alg := sl.LocalSGD(sl.Logistic(X.Slice(0, 990, 0, 2), y[:990]).Ridge(0.1), sl.Logistic(X.Slice(990, 1000, 0, 2), y[990:]).Ridge(0.1))
	got, want := sl.Must(alg.WeightsByRows().Steps(0.1, 0.6).Limit().Solve()), sl.Must(lpsaOn(sl.Logistic(X, y).Ridge(0.1)).Limit().Solve())
	if wantVector(t, "Optimum", got.Optimum, want.Optimum, 1e-12); got.Notes != nil {
		t.Errorf("the notes are %q", got.Notes)
	}
}

func TestFederatedAsymptotes(t *testing.T) {
	t.Parallel()
	// What is neglected is smaller by about ηE·L, with ηE = 0.004 and L = 3.
	falling := referenceClients(1).Steps(0.2, 0.4)
	for _, alg := range []sl.LPSAModel{falling.Every(2), falling.Every(2).ControlVariates(), falling.Every(2).Debiased(), falling.Projection(0.5, 0)} {
		const steps = 100_000
		limit, moments := sl.Must(alg.Limit().Solve()), sl.Must(alg.Moments().At(steps).Solve())
		wantRatios(t, "MSE", moments.MSE().Values, limit.Asymptote(steps).Values, 0.02)
		wantVector(t, "Bias", scaledBy(1/limit.Parameters.StepSize(steps), moments.Bias[0]), limit.Bias, 0.02)
	}
	for _, alg := range []sl.LPSAModel{falling.Averaged(), falling.Projection(1, 0.3).ControlVariates()} {
		_, err := alg.Limit().Solve()
		if wantError(t, err, "no asymptote is known"); !errors.Is(err, sl.ErrHypothesis) {
			t.Errorf("%v is not ErrHypothesis", err)
		}
	}

	// A running mean keeps the bias. When every step projects, its variance is H⁻¹ΣH⁻¹/n (Polyak and Juditsky).
	for _, alg := range []sl.LPSAModel{referenceClients(1).Every(10).Averaged(), referenceClients(1).Projection(0.1, 0).Averaged()} {
		wantVector(t, "Bias", sl.Must(alg.Moments().At(1e9).Solve()).Bias[0], sl.Must(alg.Limit().Solve()).Bias, 1e-6)
	}
	line := sl.Quadratic(mat.NewDiagDense(1, []float64{2}), []float64{1}).GradientNoise(mat.NewDiagDense(1, []float64{3}))
	wantRatios(t, "MSE", sl.Must(sl.LPSA(line).Steps(0.1, 0).Averaged().Moments().At(1e9).Solve()).MSE().Values, []float64{0.75e-9}, 1e-6)
	wantError(t, errOf(sl.Must(sl.LPSA(line).Steps(0.1, 0).Limit().Solve()).DiffusionPaths(1, 1, 0)), "need falling steps")
}

// The noise biases logistic regression by a multiple of η, which is all that a running mean keeps.
func TestAQuadraticModelOwnsUpToTheBiasOfNoise(t *testing.T) {
	t.Parallel()
	alg := sl.LPSA(sl.Logistic(labelledRows(1, 50, 2)).Ridge(0.01)).Averaged()
	both := sl.Must(alg.Steps(1, 0).Compare().Trials(20).At(5000).Run())
	wantNote(t, both.Notes, "no floor is known")
	wantNote(t, both.Notes, "trust the runs")
	wantNote(t, both.Moments.Notes, "can end far higher")
	near := sl.LPSA(sl.Logistic(labelledRows(1, 50, 2)).Ridge(0.1)).Steps(0.02, 0)
	if notes := sl.Must(near.Compare().Trials(100).At(1500).Run()).Notes; notes != nil {
		t.Errorf("a small step has the notes %q", notes)
	}
}

func TestAnUnstableStepIsReportedWithTheLargestStableOne(t *testing.T) {
	t.Parallel()
	largest := func(alg sl.LPSAModel) (step float64) {
		for _, err := range []error{errOf(alg.Simulate().At(1).Run()), errOf(alg.Moments().At(1).Solve()), errOf(alg.Limit().Solve())} {
			if !errors.Is(err, sl.ErrDiverged) {
				t.Fatalf("got %v", err)
			}
			_, number, _ := strings.Cut(err.Error(), "the largest stable step is ")
			sl.Must(fmt.Sscan(number, &step))
		}
		return step
	}
	line := func(h float64) sl.LPSAProblem { return sl.Quadratic(mat.NewDiagDense(1, []float64{h}), []float64{1}) }
	clients, rows := sl.LocalSGD(line(1), line(3)).Steps(50, 0), sl.LeastSquares(mat.NewDense(4, 1, []float64{0, 0, 0, 2}), []float64{0, 0, 0, 1})
	wantRatios(t, "the largest stable steps",
		[]float64{largest(clients), largest(clients.Every(2)), largest(sl.LPSA(rows).Steps(0.6, 0)), largest(sl.LPSA(rows).Steps(0.6, 0).Every(5))},
		[]float64{1, 0.8, 0.5, 0.5}, 2e-3) // |1 − 2η| = 1, (1 − η)² + (1 − 3η)² = 2, and 2 E a²/E a⁴

	// The recursion settles just below it, and the same step as a barely falling one grows just above.
	for _, alg := range []sl.LPSAModel{referenceClients(1).Projection(0.3, 0), referenceClients(1).Every(4).ControlVariates()} {
		edge := largest(alg.Steps(9, 0))
		below, above := sl.Must(alg.Steps(0.99*edge, 0).Moments().At(1000, 2000).Solve()).MSE(), sl.Must(alg.Steps(1.01*edge, 1e-12).Moments().At(1000, 2000).Solve()).MSE()
		if below.Values[1] > 1.1*below.Values[0] || above.Values[1] < 10*above.Values[0] {
			t.Errorf("about %g the MSE is %g and %g", edge, below.Values, above.Values)
		}
	}
}

func TestFederatedBadSettingsAreNamed(t *testing.T) {
	t.Parallel()
	good := referenceClients(1)
	for words, alg := range map[string]sl.LPSAModel{
		"Weights[1] is -2":                      good.Weights(1, -2, 3),
		"Weights[0] is NaN":                     good.Weights(math.NaN(), 2, 3),
		"sum of Weights is 0":                   good.Weights(0, 0, 0),
		"size of Weights is 2":                  good.Weights(1, 2),
		"size of Weights is 0":                  good.Weights(),
		"WeightsByRows needs":                   good.WeightsByRows(),
		"for the clients of LocalSGD":           lpsaOn(lpsaProblem).Weights(1),
		"period in Every is 0":                  good.Every(0),
		"period in Every is -3":                 good.Every(-3),
		"Every is set together with Projection": good.Projection(1, 0).Every(2),
		"set together with Debiased":            good.Debiased().ControlVariates(),
	} {
		for _, err := range []error{errOf(alg.Limit().Solve()), errOf(alg.Moments().At(1).Solve()), errOf(alg.Compare().At(1).Run()), errOf(alg.Tune().Budget(9).Solve())} {
			wantError(t, err, words)
		}
	}
	many := sl.LocalSGD(slices.Repeat([]sl.LPSAProblem{lpsaFree}, 501)...).Steps(0.1, 0).ControlVariates()
	wantError(t, errOf(many.Limit().Solve()), "is 3006: it must be from 0 to 3000")
	wantError(t, errOf(good.Steps(1e-15, 0).Limit().Solve()), "rounding")
}

func TestFederatedFilesAreRefusedByTheFirstReader(t *testing.T) {
	t.Parallel()
	plain, path := sl.LocalSGD(lpsaFree, lpsaFree).Steps(0.1, 0.5), filepath.Join(t.TempDir(), "runs.json")
	for i, alg := range []sl.LPSAModel{plain, plain.Steps(0.1, 0), plain.Every(2), plain.Weights(1, 2), plain.ControlVariates(), plain.Averaged()} {
		var header struct{ Version int }
		err := errors.Join(sl.Must(alg.Simulate().Trials(1).At(1).Run()).Save(path), json.Unmarshal(sl.Must(os.ReadFile(path)), &header))
		if err != nil || header.Version != 1+min(i, 1) {
			t.Errorf("variant %d has version %d: %v", i, header.Version, err)
		}
	}
}
