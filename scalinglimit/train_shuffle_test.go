package scalinglimit_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// Where all rows have one curvature the closure leaves nothing out, so it must give the mean over
// every order. Each epoch here is two batches of 2 and a short one of 1.
func TestShuffledMomentsAreExactForOneCurvature(t *testing.T) {
	t.Parallel()
	const rate, β = 0.3, 0.6
	targets := []float64{1, 4, -2, 0.5, 7}
	var meanLoss func(x, v float64, left []float64, sizes []int, taken []float64) float64
	meanLoss = func(x, v float64, left []float64, sizes []int, taken []float64) (sum float64) {
		switch {
		case len(sizes) == 0:
			for _, y := range targets {
				sum += (x - y) * (x - y) / 10
			}
			return sum
		case len(taken) == sizes[0]:
			g := x - (taken[0]+taken[len(taken)-1])/2
			v = β*v + g
			return meanLoss(x-rate*(g+β*v), v, left, sizes[1:], nil)
		case len(left) == 0:
			left = targets
		}
		for i, y := range left {
			sum += meanLoss(x, v, slices.Concat(left[:i], left[i+1:]), sizes, append(slices.Clone(taken), y))
		}
		return sum / float64(len(left))
	}
	ones := mat.NewDense(5, 1, slices.Repeat([]float64{1}, 5))
	model := sl.Train(sl.LeastSquares(ones, targets).Batch(2)).LearningRate(rate).Momentum(β).Nesterov().Shuffle()
	sizes := []int{2, 2, 1, 2, 2}
	for i, got := range sl.Must(model.Moments().At(1, 2, 3, 4, 5).Solve()).Loss().Values {
		wantNear(t, "the loss", got, meanLoss(0, 0, nil, sizes[:i+1], nil), 1e-12)
	}
}

func TestShuffledMomentsFollowTheRuns(t *testing.T) {
	t.Parallel()
	const closure = 0.3 // on 50 rows, at a modest rate
	model := sl.Train(waveProblem.Batch(5)).LearningRate(0.02).Momentum(0.5)
	both := sl.Must(model.Shuffle().Compare().Trials(1000).At(30, 995, 1000).Run())
	diagonal := sl.Must(model.Shuffle().Moments().Approximate().At(30, 995, 1000).Solve())
	runs := both.Runs.ExcessLoss()
	for _, predicted := range []*sl.TrainMoments{both.Moments, diagonal} {
		for i, got := range predicted.ExcessLoss().Values {
			wantNear(t, "the excess loss", got, runs.Values[i], closure*runs.Values[i]+4*runs.StdErr[i])
		}
		wantNote(t, predicted.Notes, "closure for shuffled epochs")
	}
	if drawn := sl.Must(model.Moments().At(1000).Solve()).ExcessLoss().Values[0]; drawn < 3*runs.Values[2] || !both.Moments.Approximate {
		t.Errorf("with replacement the excess loss is %g, and shuffled\n%v", drawn, both)
	}
	wantError(t, errOf(model.Shuffle().Moments().At(1e12).Solve()), "takes every step")
}

// The noise of rows that can be fitted exactly dies with the error, and leaves no floor.
func TestShuffledMomentsOfAnExactFit(t *testing.T) {
	t.Parallel()
	problem := sl.LeastSquares(waveRows, mat.Col(nil, 1, waveRows))
	both := sl.Must(sl.Train(problem).LearningRate(0.1).Shuffle().Compare().Trials(1000).At(300).Run())
	predicted, measured := math.Log(both.Moments.ExcessLoss().Values[0]), math.Log(both.Runs.ExcessLoss().Values[0])
	wantNear(t, "the logarithm of the excess loss", predicted, measured, 0.15*math.Abs(measured))
	wantNote(t, both.Moments.Notes, "fitted almost exactly")
}
