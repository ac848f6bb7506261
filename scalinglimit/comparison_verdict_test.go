package scalinglimit_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

const disagree = "runs disagree"

func TestCompareNotesAGapThatNothingExplains(t *testing.T) {
	t.Parallel()
	// Neighbouring inputs are correlated, which slows most directions.
	correlated := ownLMS.Update(func(s sl.Step) {
		root, residual := math.Sqrt(float64(len(s.X))), s.Noise
		for i := 1; i < len(s.Inputs); i++ {
			s.Inputs[i] = 0.9*s.Inputs[i-1] + math.Sqrt(1-0.81)*s.Inputs[i]
		}
		for i, a := range s.Inputs {
			residual += a * (s.Signal[i] - s.X[i]) / root
		}
		for i, a := range s.Inputs {
			s.X[i] += 0.5 * residual * a / root
		}
	}).Start(sl.Normal(0, 5))
	misderived := ownLMS.Diffusion(func(s sl.State) float64 { return 0.05 * (1 + s.Order("e")) })
	for _, model := range []sl.Model{correlated, misderived} {
		both := sl.Must(model.Compare().Dimension(200).Tolerance(1e-3).At(1, 8).Run())
		wantNote(t, both.Runs.Notes, disagree)
		wantNote(t, []string{both.String()}, "correlated")
	}
}

// The rule allows sampling one false alarm in 1000, and finite n none.
func TestCompareIsQuietOnCorrectModels(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(1, 2))
	for name, model := range map[string]sl.Model{
		"lasso":            lasso,
		"skewed trials":    plain.Noise(0).StepSize(1),
		"nearly unstable":  plain.StepSize(1.8),
		"a rare signal":    plain.Signal(sl.Sparse(0.03, 10)).Start(sl.Point(0)),
		"on a saddle":      quarterOja.StepSize(0.5).SNR(4),
		"near a saddle":    quarterOja.StepSize(0.5).SNR(4).StartOverlap(1e-6),
		"PCA":              leaningPCA,
		"a stiff SGD step": sl.SGD(func(x float64) float64 { return 20 * x * x }).StepSize(1),
	} {
		for range 12 {
			n, trials := []int{24, 40, 100}[random.IntN(3)], []int{2, 3, 5, 10, 30}[random.IntN(5)]
			both := sl.Must(model.Compare().Dimension(n).Trials(trials).Seed(random.Uint64()).Tolerance(0.01).At(0.05, 1, 4, 10).Run())
			if strings.Contains(both.String(), disagree) {
				t.Errorf("%s: %v", name, both)
			}
		}
	}
}
