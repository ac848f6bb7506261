package scalinglimit_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

const checkedStep = 0.5 // τ of every model here

// checkedPCA is Oja's method, from the start of Example 4.
var checkedPCA = sl.PCA().Signal(sl.Sparse(0.05, 1).Unit()).Start(sl.Normal(0.7071, 0.7071)).StepSize(checkedStep)

// checkedRegression is regression with the right claims, and an update that moves each
// coordinate by what move makes of its usual step.
func checkedRegression(move func(s sl.Step, i int, usual float64) float64) sl.AlgorithmModel {
	return sl.Algorithm("regression").Signal(sl.Sparse(0.1, 1)).Start(sl.Normal(0, 1)).
		OrderParameter("e", func(x, ξ float64) float64 { return (x - ξ) * (x - ξ) }).
		Drift(func(c sl.Coordinate) float64 { return checkedStep * (c.Signal - c.X) }).
		Diffusion(func(s sl.State) float64 { return checkedStep * checkedStep * (1 + s.Order("e")) }).
		Update(func(s sl.Step) {
			gain := checkedStep * residualOf(s) / math.Sqrt(float64(len(s.X)))
			for i, a := range s.Inputs {
				s.X[i] += move(s, i, gain*a)
			}
		})
}

func usualStep(_ sl.Step, _ int, usual float64) float64 { return usual }

func residualOf(s sl.Step) float64 {
	return s.Noise + (floats.Dot(s.Inputs, s.Signal)-floats.Dot(s.Inputs, s.X))/math.Sqrt(float64(len(s.X)))
}

// checkedSignError has a drift that is right for Gaussian noise only.
var checkedSignError = checkedRegression(usualStep).
	Drift(func(c sl.Coordinate) float64 {
		return checkedStep * math.Sqrt(2/math.Pi) * (c.Signal - c.X) / math.Sqrt(1+c.Order("e"))
	}).
	Diffusion(func(sl.State) float64 { return checkedStep * checkedStep }).
	Update(func(s sl.Step) {
		floats.AddScaled(s.X, math.Copysign(checkedStep, residualOf(s))/math.Sqrt(float64(len(s.X))), s.Inputs)
	})

// checkedOja is Oja's method at SNR 1, with Q to a power in its drift's bracket:
// equation 20 prints 1, and 2 is right.
func checkedOja(power float64) sl.AlgorithmModel {
	const τ = checkedStep
	return sl.Algorithm("Oja").Signal(sl.Sparse(0.05, 1).Unit()).Start(sl.Normal(0.7071, 0.7071)).
		OrderParameter("Q", func(x, ξ float64) float64 { return x * ξ }).
		Drift(func(c sl.Coordinate) float64 {
			q := c.Order("Q")
			return τ*q*c.Signal - τ*c.X*(math.Pow(q, power)+τ/2*(1+q*q))
		}).
		Diffusion(func(s sl.State) float64 { return τ * τ * (1 + s.Order("Q")*s.Order("Q")) }).
		Update(func(s sl.Step) {
			n := float64(len(s.X))
			spike := s.Noise / math.Sqrt(n)
			gain := τ / n * (spike*floats.Dot(s.Signal, s.X) + floats.Dot(s.Inputs, s.X))
			floats.AddScaled(s.X, gain*spike, s.Signal)
			floats.AddScaled(s.X, gain, s.Inputs)
			floats.Scale(math.Sqrt(n/floats.Dot(s.X, s.X)), s.X)
		})
}

// quickCheck has enough power for the gross faults here.
func quickCheck(b sl.CheckBuilder) sl.CheckBuilder { return b.Dimensions(32, 256).Samples(8000) }

func TestCheckAcceptsRightEquations(t *testing.T) {
	t.Parallel()
	well := sl.SGD(func(x float64) float64 { return (x*x - 1) * (x*x - 1) / 4 }).
		Gradient(func(x float64) float64 { return x*x*x - x }).Start(sl.Normal(0, 1.5)).StepSize(checkedStep)
	for name, check := range map[string]sl.CheckBuilder{
		"lasso":      lasso.Check().Samples(20_000),
		"Oja":        checkedPCA.Check().Samples(50_000),
		"sparse PCA": checkedPCA.Penalty(sl.L1(0.27)).Check().Samples(60_000),
		"SGD":        well.Check().At(0.1).Samples(20_000),
		"sign-error": checkedSignError.Check().Samples(50_000),
	} {
		for seed := range uint64(3) {
			if evidence := sl.Must(check.Dimensions(32, 256).Seed(seed).Run()); evidence.Verdict != sl.Consistent {
				t.Errorf("%s, seed %d:\n%s", name, seed, evidence)
			}
		}
	}
}

func TestCheckDoesNotRejectAwkwardRightModels(t *testing.T) {
	t.Parallel()
	quadratic := sl.SGD(func(x float64) float64 { return x * x / 2 }).StepSize(1)
	for name, check := range map[string]sl.CheckBuilder{
		"equation 20 corrected":   checkedOja(2).Check(),
		"PCA with no overlap":     sl.PCA().Signal(sl.Sparse(0.05, 1).Unit()).SNR(20).StepSize(0.1).Check().At(0.5),
		"every x on the kink":     lasso.Start(sl.Point(0)).Check().At(0),
		"every x near the kink":   lasso.Start(sl.Point(0)).Penalty(sl.L1(2)).Check(),
		"a continuous signal":     lasso.Signal(sl.Laplace(0, 1)).Check().Inputs(sl.Rademacher),
		"a falling step size":     lasso.StepSizeFunc(func(t float64) float64 { return 1 / (1 + t) }).Check().At(3),
		"a steep drift":           quadratic.Start(sl.Normal(0, 10)).Check().At(0.1),
		"no noise":                quadratic.Noise(0).Start(sl.Normal(0, 1)).Check(),
		"no motion":               quadratic.Noise(0).Check(),
		"a far start, flat noise": lasso.Start(sl.Normal(50, 1)).Check().NoiseShape(sl.Uniform(-1, 1).Unit()),
	} {
		evidence := sl.Must(quickCheck(check).Run())
		if evidence.Verdict == sl.Rejected || strings.Contains(fmt.Sprint(*evidence), "NaN") {
			t.Errorf("%s:\n%s", name, evidence)
		}
	}
}

func TestCheckRejectsFaultsAndNamesTheAssumption(t *testing.T) {
	t.Parallel()
	diffusion := func(factor float64) sl.CheckBuilder {
		return checkedRegression(usualStep).
			Diffusion(func(s sl.State) float64 { return factor * checkedStep * checkedStep * (1 + s.Order("e")) }).Check()
	}
	// where takes twice the usual step at some indices, and none at the others.
	where := func(moves func(i, n int) bool) sl.CheckBuilder {
		return checkedRegression(func(s sl.Step, i int, usual float64) float64 {
			if moves(i, len(s.X)) {
				return 2 * usual
			}
			return 0
		}).Check()
	}
	// diffusing has the right drift, 0, and diffusion, 1, for any kicks of mean 0 and variance 1.
	diffusing := func(kick func(s sl.Step, i int) float64) sl.CheckBuilder {
		return checkedRegression(func(s sl.Step, i int, _ float64) float64 { return kick(s, i) / math.Sqrt(float64(len(s.X))) }).
			Drift(func(sl.Coordinate) float64 { return 0 }).Diffusion(func(sl.State) float64 { return 1 }).Check()
	}
	for _, c := range []struct {
		name   string
		check  sl.CheckBuilder
		broken string // the assumption that must be rejected
		alone  bool   // whether the others hold
	}{
		{"a missing penalty", checkedRegression(func(s sl.Step, i int, usual float64) float64 {
			return usual - math.Copysign(0.5, s.X[i])/float64(len(s.X))
		}).Check(), "A.4", true},
		{"a diffusion 20% high", diffusion(1.2), "A.5", true},
		{"a diffusion 20% low", diffusion(0.8), "A.5", true},
		{"even coordinates only", where(func(i, _ int) bool { return i%2 == 0 }), "A.1", false},
		{"the first half only", where(func(i, n int) bool { return i < n/2 }), "A.1", false},
		{"a pull to the neighbour", checkedRegression(func(s sl.Step, i int, usual float64) float64 {
			return usual + (s.X[(i+1)%len(s.X)]-s.X[i])/float64(len(s.X))
		}).Check(), "A.1", false},
		{"shared noise", diffusing(func(s sl.Step, i int) float64 { return 0.6*s.Noise + 0.8*s.Inputs[i] }), "A.9", true},
		{"noise shared with a neighbour", diffusing(func(s sl.Step, i int) float64 {
			return (s.Inputs[i] + s.Inputs[(i+1)%len(s.X)]) / math.Sqrt2
		}), "A.9", false},
		{"rare jumps", diffusing(func(s sl.Step, i int) float64 {
			if n := len(s.X); s.Rand.IntN(n) == 0 {
				return math.Sqrt(float64(n)) * s.Inputs[i]
			}
			return 0
		}), "A.9", true},
	} {
		e := sl.Must(quickCheck(c.check).Run())
		for assumption, finding := range map[string]sl.Finding{"A.1": e.Exchangeability, "A.4": e.Drift, "A.5": e.Diffusion, "A.9": e.HigherMoments} {
			rejected, broken := finding.Verdict == sl.Rejected, assumption == c.broken
			if broken && !(rejected && e.Verdict == sl.Rejected) || !broken && c.alone && rejected {
				t.Errorf("%s: %s is %s:\n%s", c.name, assumption, finding.Verdict, e)
			}
		}
	}
}

// The misprint is about a quarter of the drift, which the noise of a quickCheck could hide.
func TestCheckRejectsEquation20AsPrinted(t *testing.T) {
	t.Parallel()
	e := sl.Must(quickCheck(checkedOja(1).Check()).Samples(50_000).Run())
	if e.Drift.Verdict != sl.Rejected || e.Diffusion.Verdict == sl.Rejected || e.Exchangeability.Verdict == sl.Rejected || e.HigherMoments.Verdict == sl.Rejected {
		t.Errorf("want A.4 alone rejected:\n%s", e)
	}
}

func TestCheckSaysWhenItLacksPower(t *testing.T) {
	t.Parallel()
	evidence := sl.Must(checkedPCA.Check().Dimensions(32, 128).Samples(4000).Run())
	if evidence.Verdict != sl.Inconclusive || evidence.Drift.Verdict != sl.Inconclusive {
		t.Errorf("with few samples:\n%s", evidence)
	}
	for _, words := range []string{"A.1", "A.4", "A.5", "A.9", "±", "raise Samples", "evidence, not proof"} {
		wantNote(t, []string{evidence.String()}, words)
	}

	// A bias of 20/√n is allowed, but at these dimensions it swamps the drift.
	slow := checkedRegression(func(s sl.Step, _ int, usual float64) float64 { return usual + 20*math.Pow(float64(len(s.X)), -1.5) })
	evidence = sl.Must(quickCheck(slow.Check()).At(0).Run())
	if evidence.Drift.Verdict != sl.Inconclusive || !strings.Contains(evidence.Drift.Reason, "raise Dimensions") {
		t.Errorf("with a slow bias:\n%s", evidence)
	}
}

// From x = 0 with ξ = 1 and no noise, equations 32 to 34 give the moments at any n.
func TestCheckMeasuresTheExactMoments(t *testing.T) {
	t.Parallel()
	const τ, margin = checkedStep, 5 // standard errors: a false alarm in 300,000 for each
	evidence := sl.Must(sl.Regression().Signal(sl.Point(1)).StepSize(τ).Noise(0).Check().At(0).Dimensions(16, 64).Samples(50_001).Run())
	if evidence.Samples != 50_100 || len(evidence.Moments) != 2 {
		t.Fatalf("took %d steps at %d dimensions", evidence.Samples, len(evidence.Moments))
	}
	var diffusion float64
	for _, bin := range evidence.Moments[1].Bins {
		diffusion += bin.Share * bin.Diffusion.Value
	}
	unit := math.Pow(τ, 4) / (diffusion * diffusion)
	for _, m := range evidence.Moments {
		n := float64(m.Dimension)
		want := func(what string, got sl.Measurement, exact float64) {
			if !(math.Abs(got.Value-exact) <= margin*got.StdErr) {
				t.Errorf("at n = %g, %s is %s, want %.4g", n, what, got, exact)
			}
		}
		for _, bin := range m.Bins {
			want("the drift", bin.Drift, τ)
			want("the diffusion", bin.Diffusion, τ*τ*(1+2/n))
			wantNear(t, "the claimed drift", bin.ClaimedDrift, τ, 1e-12)
			wantNear(t, "the claimed diffusion", bin.ClaimedDiffusion, τ*τ, 1e-12)
		}
		want("the covariance", m.Correlation, unit*(n-1)/n)
		want("the fourth moment", m.Kurtosis, unit*(9*(n-1)*(n-1)+90*(n-1)+105)/(n*n))
		want("the drift's shift", m.DriftShift, 0)
	}
}

func TestCheckDependsOnTheSeedAlone(t *testing.T) {
	t.Parallel()
	dimensions := []int{64, 16, 16}
	check := checkedSignError.Check().Dimensions(dimensions...).Samples(4000)
	dimensions[0] = 0
	first := sl.Must(check.Workers(1).Run())
	if other := sl.Must(check.Workers(8).Run()); !reflect.DeepEqual(first.Moments, other.Moments) {
		t.Error("the number of workers changes the result")
	}
	if other := sl.Must(check.Seed(1).Run()); reflect.DeepEqual(first.Moments, other.Moments) {
		t.Error("the seed does not change the result")
	}
}

func TestCheckRefusesBadInput(t *testing.T) {
	t.Parallel()
	own := checkedRegression(usualStep)
	for words, check := range map[string]sl.CheckBuilder{
		"no model":                   {},
		"StepSize is not set":        sl.PCA().Signal(sl.Point(1)).Check(),
		"different Dimensions is 1":  lasso.Check().Dimensions(100, 100),
		"is [8 100]":                 lasso.Check().Dimensions(8, 100),
		"from 16 to 65,536":          lasso.Check().Dimensions(100, 1e9),
		"multiples of the smallest":  lasso.Check().Dimensions(100, 450),
		"a factor of 4":              lasso.Check().Dimensions(100, 200),
		"Samples is -1":              lasso.Check().Samples(-1),
		"At is NaN":                  lasso.Check().At(math.NaN()),
		"at most 1e16":               lasso.Check().At(1e14),
		"Workers is -1":              lasso.Check().Workers(-1),
		"Inputs is Normal(1, 1)":     lasso.Check().Inputs(sl.Normal(1, 1)),
		"InputsFunc is nil":          lasso.Check().InputsFunc(nil),
		"NoiseShapeFunc draws":       lasso.Check().NoiseShapeFunc((*rand.Rand).Float64),
		"too small to be stable":     lasso.Penalty(sl.Ridge(500)).Check(),
		"Drift is nil":               own.Drift(nil).Check(),
		"Update is nil":              own.Update(nil).Check(),
		"no OrderParameter named":    quickCheck(own.Drift(func(c sl.Coordinate) float64 { return c.Order("Q") }).Check()),
		"Diffusion":                  own.Diffusion(func(sl.State) float64 { return math.NaN() }).Check(),
		"index out of range":         own.Update(func(s sl.Step) { s.X[1000] = 0 }).Check().At(0),
		"one step made a coordinate": own.Update(func(s sl.Step) { s.X[3] = math.NaN() }).Check().At(0),
	} {
		wantError(t, errOf(check.Run()), words)
	}
}

func TestCheckStopsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	endless := checkedRegression(usualStep).Update(func(sl.Step) { cancel() }).Check().At(0).Samples(100_000_000)
	if _, err := endless.RunContext(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
