package scalinglimit_test

import (
	"errors"
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/cmplxs"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	"github.com/scalinglab/scalinglab/data"
	"github.com/scalinglab/scalinglab/plots"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func final(c sl.Curve) float64 { return c.Values[len(c.Values)-1] }

// The values are from a NumPy program that applies the recursion one step at a time.
func TestTrainMeetsTheReference(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		model sl.TrainModel
		loss  []float64
		rate  float64
	}{
		{sl.Train(waveProblem).LearningRate(0.2), []float64{0.53312031, 0.13166877, 0.13152793}, 0.34869943},
		{sl.Train(waveProblem.Batch(4)).LearningRate(0.05).Momentum(0.9), []float64{0.51607603, 0.087213792, 0.086842755}, 0.68455865},
		{sl.Train(waveProblem.Batch(4)).LearningRate(0.05).Momentum(0.9).Nesterov(), []float64{0.27726276492, 0.07637836686, 0.07638224382}, 0.68455865},
	} {
		moments := c.model.Moments().At(10, 100, 1000)
		wantVector(t, "the loss", sl.Must(moments.Solve()).Loss().Values, c.loss, 1e-8)
		wantVector(t, "the loss in strides", sl.Must(moments.Tolerance(1e-9).Solve()).Loss().Values, c.loss, 1e-8)
		wantNear(t, "the loss at step 1e9", final(sl.Must(moments.At(1e9).Solve()).Loss()), c.loss[2], 1e-8)
		wantNear(t, "the largest stable rate", sl.Must(c.model.Momentum(0).LargestStableRate()), c.rate, 1e-8)
	}
}

// drawTraining may be singular or wide, and has any units.
func drawTraining(t *rapid.T) sl.TrainModel {
	count, d, r := rapid.IntRange(2, 12).Draw(t, "rows"), rapid.IntRange(1, 4).Draw(t, "columns"), rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	unit, repeats := math.Pow10(rapid.IntRange(-6, 6).Draw(t, "unit")), rapid.Bool().Draw(t, "a column repeats")
	normals := func(n int, scale float64) (values []float64) {
		for range n {
			values = append(values, scale*r.NormFloat64())
		}
		return values
	}
	features := mat.NewDense(count, d, normals(count*d, unit))
	if repeats {
		features.SetCol(0, mat.Col(nil, d-1, features))
	}
	problem := sl.LeastSquares(features, normals(count, 1)).Batch(rapid.IntRange(1, 4).Draw(t, "batch")).
		Ridge(unit * unit * rapid.SampledFrom([]float64{0, 0.1}).Draw(t, "ridge"))
	model := sl.Train(problem)
	if rapid.Bool().Draw(t, "Nesterov") {
		model = model.Nesterov()
	}
	return model.Momentum(rapid.SampledFrom([]float64{0, 0.5, 0.9}).Draw(t, "momentum")).
		Start(normals(d, 1/unit)).Test(mat.NewDense(3, d, normals(3*d, unit)), normals(3, 1))
}

func TestTrainMomentsMatchSimulation(t *testing.T) {
	t.Parallel()
	property.Check(t, func(r *rapid.T) {
		const trials = 600
		model := drawTraining(r)
		model = model.LearningRate(sl.Must(model.LargestStableRate()) / 5) // so that the runs' errors have light tails
		if rapid.Bool().Draw(r, "scheduled") {
			model = model.WarmUp(2).StepDecay(4, 0.7).CosineDecay(12)
		}
		both := sl.Must(model.Compare().Trials(trials).Workers(1).At(2, 9).Run())
		m, runs := both.Moments, both.Runs
		for _, pair := range [][2]sl.Curve{{runs.Loss(), m.Loss()}, {runs.TestLoss(), m.TestLoss()}, {runs.ExcessLoss(), m.ExcessLoss()}, {runs.MSE(), m.MSE()}} {
			for i, want := range pair[1].Values { // 5 standard errors, for 800 comparisons
				if got := pair[0]; !(math.Abs(got.Values[i]-want) <= 5*got.StdErr[i]+1e-9*want) {
					r.Fatalf("the runs give\n%v\nand the moments\n%v", got, pair[1])
				}
			}
		}
	})
}

func TestTrainIsStableJustBelowTheLargestRateAndNotAbove(t *testing.T) {
	t.Parallel()
	property.Check(t, func(r *rapid.T) {
		model := drawTraining(r)
		rate := sl.Must(model.LargestStableRate())
		at := func(share float64) (*sl.TrainMoments, error) {
			return model.LearningRate(share*rate).Moments().Tolerance(1e-3).At(0, 100_000).Solve()
		}
		if below := sl.Must(at(0.99)); final(below.Loss()) > 1e4*below.Loss().Values[0] {
			r.Fatalf("just below:\n%v", below)
		}
		if above, err := at(1.01); !errors.Is(err, sl.ErrDiverged) && final(above.Loss()) < 1e10*above.Loss().Values[0] {
			r.Fatalf("just above:\n%v", above)
		}
	})
}

// With one column, and rows a = 1 and 2, the second moments of (e, v) obey a 4×4 map, whose spectral
// radius is 1 at the edge. With one row the edge is that of Nesterov's method with no noise.
func TestNesterovsStableRate(t *testing.T) {
	t.Parallel()
	for _, β := range []float64{0.3, 0.9, 0.999} {
		on := func(rows ...float64) float64 {
			return sl.Must(sl.Train(sl.LeastSquares(mat.NewDense(len(rows), 1, rows), rows)).Momentum(β).Nesterov().LargestStableRate())
		}
		wantNear(t, "the rate on one row", on(1), 2*(1+β)/(1+2*β), 1e-10)
		η, mean := on(1, 2), mat.NewDense(4, 4, nil)
		for _, λ := range []float64{1, 4} {
			var square mat.Dense
			step := mat.NewDense(2, 2, []float64{1 - η*(1+β)*λ, -η * β * β, λ, β})
			square.Kronecker(step, step)
			mean.Add(mean, &square)
		}
		var eigen mat.Eigen
		eigen.Factorize(mean, mat.EigenNone)
		wantNear(t, "the spectral radius", cmplx.Abs(cmplxs.MaxAbs(eigen.Values(nil)))/2, 1, 1e-9)
	}
}

// On one row, (a·x − y)²/2 shrinks by a known factor at each step.
func TestTrainSchedules(t *testing.T) {
	t.Parallel()
	model := sl.Train(sl.LeastSquares(mat.NewDense(1, 1, []float64{1}), []float64{1})).LearningRate(0.5)
	for _, c := range []struct {
		model sl.TrainModel
		rates []float64
	}{
		{model.WarmUp(2), []float64{0.25, 0.5, 0.5, 0.5}},
		{model.StepDecay(2, 0.1), []float64{0.5, 0.5, 0.05, 0.05}},
		{model.CosineDecay(3), []float64{0.5, 0.375, 0.125, 0}},
		{model.WarmUp(2).CosineDecay(4), []float64{0.25, 0.5, 0.5, 0.25}},
		{model.LearningRateFunc(func(n int) float64 { return 0.6 / float64(n) }), []float64{0.6, 0.3, 0.2, 0.15}},
	} {
		want := 0.5
		for _, rate := range c.rates {
			want *= (1 - rate) * (1 - rate)
		}
		both := sl.Must(c.model.Compare().Trials(1).At(4).Run())
		wantVector(t, both.Runs.Parameters.Schedule, []float64{final(both.Moments.Loss()), final(both.Runs.Loss())}, []float64{want, want}, 1e-14)
	}
	slow := sl.Must(model.LearningRate(2e-9).CosineDecay(1e9).Moments().At(1e9).Solve()).Loss()
	wantNear(t, "the loss after 1e9 steps", final(slow), math.Exp(-2*(1+1e-9+0.75e-9))/2, slow.Error[0])
}

// One shuffled epoch at the rate 1/n averages the targets, whatever their order.
func TestTrainShuffleTakesEachRowOnce(t *testing.T) {
	t.Parallel()
	ones := mat.NewDense(50, 1, slices.Repeat([]float64{1}, 50))
	both := sl.Must(sl.Train(sl.LeastSquares(ones, waveTargets).Batch(5)).LearningRateFunc(func(n int) float64 { return 1 / float64(n) }).
		Compare().Shuffle().Trials(5).At(5, 10, 20).Run())
	if mse := both.Runs.MSE(); mse.StdDev[0] < 1e-4 || max(mse.Values[1], mse.Values[2]) > 1e-28 {
		t.Errorf("want an error within an epoch, and none after each:\n%v", mse)
	}
	wantNote(t, both.Notes, "shuffle")
}

func TestTrainNamesOutlyingRows(t *testing.T) {
	t.Parallel()
	features := mat.DenseCopyOf(waveRows)
	floats.Scale(30, features.RawRowView(17))
	model := sl.Train(sl.LeastSquares(features, waveTargets))
	found := sl.Must(model.Stability())
	if !slices.Equal(found.Outliers, []int{17}) || sl.Must(sl.Train(waveProblem).Stability()).Outliers != nil {
		t.Errorf("the outliers are %v", found.Outliers)
	}
	above := model.LearningRate(1.2 * found.Rate).Moments()
	wantNote(t, sl.Must(above.At(10).Solve()).Notes, "diverges")
	wantError(t, errOf(above.At(1e9).Solve()), "diverged", "largest stable rate", "[17]")
	wantError(t, errOf(model.LearningRate(5).Simulate().At(1e4).Run()), "diverged")
}

func TestTrainClosuresSaySoAndAreClose(t *testing.T) {
	t.Parallel()
	model := sl.Train(waveProblem)
	exact, rough := sl.Must(model.LearningRate(0.05).Moments().At(1000).Solve()), sl.Must(model.LearningRate(0.05).Moments().Approximate().At(1000).Solve())
	if wantNote(t, rough.Notes, "approximation"); exact.Approximate || !rough.Approximate || len(rough.Notes) != 1 {
		t.Errorf("%v\n%v", exact, rough)
	}
	wantNear(t, "the closure over the exact", final(rough.ExcessLoss())/final(exact.ExcessLoss()), 1, 0.05)
	wantNote(t, sl.Must(model.LearningRate(0.3).Moments().Approximate().At(5).Solve()).Notes, "Above 2")

	const trials = 200
	cancer := sl.Train(sl.Logistic(data.BreastCancer().XY()).Ridge(0.005).Batch(2)).Momentum(0.5)
	both := sl.Must(cancer.LearningRate(0.05).Compare().Trials(trials).At(30, 200).Run())
	wantAgreement(t, both.Gap(), trials, []float64{0, 0}, 0.015*final(both.Runs.Loss()))
	wantNote(t, sl.Must(cancer.LearningRate(0.5).Moments().At(1).Solve()).Notes, "large for the batch")
}

func TestTrainOnSeparableLabels(t *testing.T) {
	t.Parallel()
	model := sl.Train(sl.Logistic(mat.NewDense(3, 1, []float64{1, 2, -1}), []float64{1, 1, 0})).LearningRate(0.05)
	both := sl.Must(model.Compare().At(100).Run())
	wantAgreement(t, both.Gap(), 100, []float64{0}, 0.015*final(both.Runs.Loss()))
	wantNote(t, both.Moments.MSE().Notes, "no optimum")
	wantError(t, errOf(model.LargestStableRate()), "separates", "Ridge")
	wantError(t, plots.MSE(both).Err(), "no MSE")
	wantError(t, plots.TestLoss(both).Err(), "Test")
}

func TestTrainTuneBeatsAGrid(t *testing.T) {
	t.Parallel()
	const samples = 400
	tuned := sl.Must(sl.Train(waveProblem).Tune().Samples(samples).Batches(1, 8).Momenta(0, 0.9).Solve())
	wantNear(t, "the promise", tuned.Value, final(sl.Must(tuned.Model.Moments().At(tuned.Steps).Solve()).ExcessLoss()), 1e-12)
	for _, batch := range []int{1, 8} {
		for _, momentum := range []float64{0, 0.9} {
			model := sl.Train(waveProblem.Batch(batch)).Momentum(momentum)
			for _, share := range sl.LogSpace(0.01, 0.9, 20) {
				other := sl.Must(model.LearningRate(share * sl.Must(model.LargestStableRate())).Moments().At(samples / batch).Solve())
				if final(other.ExcessLoss()) < 0.99*tuned.Value {
					t.Errorf("%v\nis beaten by\n%v", tuned, other)
				}
			}
		}
	}
	if decayed := sl.Must(tuned.Model.Tune().Budget(tuned.Steps).Schedules().Solve()); decayed.Value >= tuned.Value || plots.TrainTuning(decayed.TrainTuning).Err() != nil {
		t.Errorf("a schedule should help:\n%v", decayed)
	}
}

func TestTrainReach(t *testing.T) {
	t.Parallel()
	const level = 0.065
	arrival := sl.Must(sl.Train(waveProblem).Reach(level).Batches(1, 4, 1000).Solve())
	for i, batch := range arrival.Batches {
		steps := arrival.Steps[i]
		loss := sl.Must(sl.Train(waveProblem.Batch(batch)).LearningRate(arrival.Rates[i]).Moments().At(int(0.99*steps)-1, int(math.Ceil(1.01*steps))).Solve()).Loss()
		if loss.Values[0] < level || loss.Values[1] > level {
			t.Errorf("%v\n%v", arrival, loss)
		}
	}
	if arrival.CriticalBatch() != 4 || plots.TrainArrival(arrival).Err() != nil {
		t.Error(arrival)
	}
}

func TestTrainRefusesBadInput(t *testing.T) {
	t.Parallel()
	spoilt := mat.DenseCopyOf(waveRows)
	spoilt.Set(3, 2, math.NaN())
	model := sl.Train(waveProblem).LearningRate(0.1)
	solve := func(m sl.TrainModel) error { return errOf(m.Moments().At(5).Solve()) }
	on := func(p sl.LPSAProblem) error { return solve(sl.Train(p).LearningRate(0.1)) }
	for words, err := range map[string]error{
		"features[3][2] is NaN":             on(sl.LeastSquares(spoilt, waveTargets)),
		"one for each row":                  on(sl.LeastSquares(waveRows, waveTargets[1:])),
		"labels[0]":                         on(sl.Logistic(waveRows, waveTargets)),
		"two classes":                       on(sl.Logistic(waveRows, make([]float64, 50))),
		"Batch is 0":                        on(waveProblem.Batch(0)),
		"SubjectTo":                         on(waveProblem.SubjectTo(waveRows)),
		"LeastSquares, Logistic or Softmax": on(sl.LPSAProblem{}),
		"all 0":                             on(sl.LeastSquares(mat.NewDense(1, 1, nil), []float64{1})),
		"below 1e-30":                       on(sl.LeastSquares(mat.NewDense(1, 1, []float64{1e-100}), []float64{1})),
		"at most 2e9":                       on(sl.Logistic(mat.NewDense(750, 750, nil), slices.Repeat(waveLabels, 15))),
		"LearningRate is not set":           solve(sl.Train(waveProblem)),
		"Momentum is -0.1":                  solve(model.Momentum(-0.1)),
		"Test: ":                            solve(model.Test(spoilt, waveTargets)),
		"columns in Test is 3":              solve(model.Test(waveRows.Slice(0, 50, 0, 3), waveTargets)),
		"rate -1 at step 3":                 solve(model.LearningRateFunc(func(n int) float64 { return map[int]float64{3: -1}[n] })),
		"returned NaN":                      errOf(model.LearningRateFunc(func(int) float64 { return math.NaN() }).Simulate().At(1).Run()),
		"Budget":                            errOf(model.Tune().Solve()),
		"MinimizeTestLoss":                  errOf(model.Tune().Budget(5).MinimizeTestLoss().Solve()),
		"above the least loss":              errOf(model.Reach(0.01).Solve()),
	} {
		wantError(t, err, words)
	}
}
