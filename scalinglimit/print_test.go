package scalinglimit_test

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func TestModelsPrintAsTheirSettings(t *testing.T) {
	t.Parallel()
	never := func(float64) float64 { panic("printing called a function") }
	table := sl.LeastSquares(mat.NewDense(3, 2, nil), []float64{1, 2, 3}).Ridge(0.1)
	for want, model := range map[string]any{
		"regression: Signal Sparse(0.25, 2), Start Point(0), Penalty L1(0.1), StepSize 0.5, Noise 1": sl.Regression().
			Signal(sl.Sparse(0.25, 2)).Penalty(sl.L1(0.1)).StepSize(0.5),
		"classification: Signal not set, Start Point(0), Penalty none, StepSize not set, Loss logistic": sl.Classification(),
		"PCA: Signal Point(1), Start Normal(0, 1), Penalty L1(-1), StepSize 0, SNR NaN": sl.PCA().
			Signal(sl.Point(1)).Penalty(sl.L1(-1)).StepSize(0).SNR(math.NaN()),
		"SGD: Start Point(0), StepSize τ(t), Noise 1, Jumps [5], Target 2, Gradient": sl.SGD(never).
			Gradient(never).StepSizeFunc(never).Jumps(5).Target(2),
		"network: Students -1, Teachers 2, Activation ReLU, StartRandom (1, 7), StepSize 1, Noise 0": sl.Network(-1, 2).
			Activation(sl.ReLU()).StartRandom(1, 7).StepSize(1),
		"subspace: StartOverlap 0.1, Penalty none, StepSize not set, SNRs [3 1]": sl.Subspace(3, 1).StartOverlap(0.1),
		"mine: Signal not set, Start Point(0), OrderParameter q, Metric q":       sl.Algorithm("mine").OrderParameter("q", nil).Metric("q"),

		"LeastSquares: Rows 3, Dimension 2, Batch 1, Ridge 0.1": table,
		"StochasticGradient: Dimension 4, Draws 9":              sl.StochasticGradient(4, nil).Draws(9),
		"LPSA on (Quadratic: Dimension 2, SubjectTo [[1] [1]]): Steps (3, 1), Projection (2, 0.6), Debiased": sl.LPSA(
			sl.Quadratic(mat.NewDiagDense(2, nil), []float64{1, 2}).SubjectTo(mat.NewDense(2, 1, []float64{1, 1}))).Steps(3, 1).Projection(2, 0.6).Debiased(),
		"Local SGD, with client 1 of 2 on (LeastSquares: Rows 3, Dimension 2, Batch 1, Ridge 0.1): Steps not set, Every 5": sl.LocalSGD(table, table).Every(5),
		"training on LeastSquares, 3 × 2: LearningRate 0.1, Momentum 0.9, Batch 1, Ridge 0.1":                              sl.Train(table).LearningRate(0.1).Momentum(0.9),
		"training on Logistic, 0 × 0: LearningRate not set, Batch 1":                                                       sl.Train(sl.Logistic(nil, nil)),
	} {
		if got := fmt.Sprint(model); got != want {
			t.Errorf("a %T prints as\n%s, want\n%s", model, got, want)
		}
	}
}

func TestZeroModelsPrint(t *testing.T) {
	t.Parallel()
	for _, model := range []fmt.Stringer{
		sl.RegressionModel{},
		sl.PCAModel{},
		sl.SGDModel{},
		sl.NetworkModel{},
		sl.SubspaceModel{},
		sl.AlgorithmModel{},
		sl.LPSAModel{},
		sl.LocalSGD(),
		sl.LPSA(sl.LPSAProblem{}),
		sl.TrainModel{},
	} {
		if got := model.String(); !strings.Contains(got, "not set") {
			t.Errorf("a %T prints as %q", model, got)
		}
	}
}

func TestAUsersNamesReachSummariesAndFiles(t *testing.T) {
	t.Parallel()
	identity := func(x float64) float64 { return x }
	regression := sl.Regression().Signal(sl.Point(1)).StepSize(0.5).
		Loss(sl.LossFromSlope(func(u, y float64) float64 { return u - y }).Named("my loss")).
		Penalty(sl.PenaltyFromSlope(identity).Named("my penalty"))
	network := sl.Network(1, 1).StepSize(0.5).Activation(sl.ActivationFunc(identity, func(float64) float64 { return 1 }).Named("linear"))
	for want, model := range map[string]sl.Model{"Loss my loss": regression, "Penalty my penalty": regression, "Activation linear": network} {
		runs, path := sl.Must(model.Simulate().Dimension(10).Trials(2).At(1).Run()), filepath.Join(t.TempDir(), "runs.json")
		sl.Must(0, runs.Save(path))
		for _, shown := range []any{model, runs, sl.Must(sl.Load[sl.Runs](path))} {
			if text := fmt.Sprint(shown); !strings.Contains(text, want) {
				t.Errorf("a %T lacks %q:\n%s", shown, want, text)
			}
		}
	}
}

func TestANameChangesNothingElse(t *testing.T) {
	t.Parallel()
	mse := func(h sl.Activation) float64 {
		return sl.Must(sl.Network(1, 1).StepSize(0.5).Activation(h).Limit().At(1).Solve()).Metric().Values[0]
	}
	if named, plain := mse(sl.Erf().Named("ReLU")), mse(sl.Erf()); named != plain {
		t.Errorf("the error is %g under a name, and %g without", named, plain)
	}
	model := sl.Regression().Signal(sl.Point(1)).StepSize(0.5)
	runs := sl.Must(model.Penalty(sl.PenaltyFromSlope(math.Tanh).Named("soft")).Simulate().Dimension(10).At(1).Run())
	wantError(t, errOf(model.Penalty(runs.Parameters.Penalty).Limit().At(1).Solve()), "keeps no functions")
}
