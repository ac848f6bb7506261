package scalinglimit_test

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// What the limits neglect is smaller by the factors ‖H‖η/p (the drift between projections),
// p (the steps between them are whole), and 1/(np) and 1/(nη) (the schedule moves). So each
// error must be within a multiple of their sum, which falls to 2% or less by 10¹⁵.
func TestLPSAMomentsApproachTheLimits(t *testing.T) {
	t.Parallel()
	for _, steps := range [][2]float64{{0.5, 0.8}, {2, 1}} {
		for _, beta := range []float64{0, 0.2, 0.5, 0.6, 2.0 / 3, 0.8} {
			t.Run(fmt.Sprintf("α=%g,β=%.2g", steps[1], beta), func(t *testing.T) {
				alg := sl.LPSA(lpsaProblem).Steps(steps[0], steps[1]).Projection(0.5, beta)
				limit, moments := sl.Must(alg.Limit().Solve()), sl.Must(alg.Moments().At(1e12, 1e14, 1e15).Solve())
				var slack float64
				for i, step := range moments.Steps {
					n, eta, p := float64(step), limit.Parameters.StepSize(step), limit.Parameters.ProjectionChance(step)
					slack = 3.05*eta/p + 1/(n*p) + 1e-7
					if beta > 0 {
						slack += p
					}
					if steps[1] < 1 {
						slack += 1 / (n * eta)
					}
					drift := math.Pow(eta, 1-beta)
					wantVector(t, "bias", moments.Bias[i], scaledBy(drift, limit.Bias), 2*slack)
					covariance := scaledBy(eta, entriesOf(limit.Covariance))
					floats.AddScaled(covariance, drift*drift*drift, entriesOf(limit.JumpCovariance))
					wantVector(t, "covariance", entriesOf(moments.Covariance[i]), covariance, 4*slack)
					if beta > 0 {
						wantVector(t, "offset", moments.Offset[i], scaledBy(-drift/0.5, limit.Gradient), 2*slack)
					}
				}
				wantRatios(t, "MSE", moments.MSE().Values[2:], limit.Asymptote(1e15).Values, 4*slack)
				wantNear(t, "slope", sl.Must(moments.MSE().Slope(1e14, 1e15)), -limit.Rate, 0.005)
			})
		}
	}
}

// At α = 1, W has the drift PHP − (3 − 3β)c/2. With no noise it is the whole variance, and
// leaving that term out, or giving it V's value c/2, would be wrong by far more than is left.
func TestLPSAJumpVarianceAtAlphaOne(t *testing.T) {
	t.Parallel()
	quiet := sl.LPSA(sl.Quadratic(lpsaH, lpsaB).SubjectTo(lpsaSum))
	for _, beta := range []float64{0.55, 0.75} {
		alg := quiet.Steps(2, 1).Projection(2, beta)
		limit := sl.Must(alg.Limit().Solve())
		got := sl.Must(alg.Moments().At(1e15).Solve()).Covariance[0]
		scaled := scaledBy(math.Pow(2e-15, 3*beta-3), entriesOf(got))
		wantVector(t, "W", scaled, entriesOf(limit.JumpCovariance), 2e-3)
		without := sl.Must(quiet.Steps(2, 0.9).Projection(2, beta).Limit().Solve())
		if ratio := mat.Trace(limit.JumpCovariance) / mat.Trace(without.JumpCovariance); ratio < 1.1 {
			t.Errorf("the term in c changes W by a factor of only %g", ratio)
		}
	}
}

func TestLPSADebiasingRemovesTheBias(t *testing.T) {
	t.Parallel()
	plain := sl.LPSA(lpsaProblem).Steps(1, 1).Projection(0.5, 0.6)
	before := sl.Must(plain.Moments().At(3000, 30_000).Solve()).MSE().Values
	after := sl.Must(plain.Debiased().Moments().At(30_000).Solve()).MSE().Values
	if after[0] > before[1]/3 {
		t.Errorf("the MSE went from %g to only %g", before[1], after[0])
	}
	for _, beta := range []float64{0, 0.6, 0.75} {
		alg := plain.Steps(2, 1).Projection(2, beta).Debiased()
		limit, moments := sl.Must(alg.Limit().Solve()), sl.Must(alg.Moments().At(1e14, 1e15).Solve())
		wantNear(t, "slope", sl.Must(moments.MSE().Slope(1e14, 1e15)), -limit.Rate, 0.005)
		wantRatios(t, "MSE", moments.MSE().Values[1:], limit.Asymptote(1e15).Values, 0.01)
		wantVector(t, "bias", scaledBy(math.Pow(2e-15, beta-1), moments.Bias[1]), limit.Bias, 0.005)
	}
}

// The stated error covers the real one on any problem, also where p leaves 1 late, where
// the first steps are unstable, and where the noise is singular.
func TestLPSAAcceleratedMomentsKeepTheirWord(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		d := 2 + r.IntN(2)
		problem := sl.Quadratic(gramMatrix(r, d, d, 0.01), entriesOf(gaussianMatrix(r, d, 1))).
			GradientNoise(gramMatrix(r, d, 1+r.IntN(d), 0)).SubjectTo(gaussianMatrix(r, d, 1+r.IntN(d-1)))
		alg := sl.LPSA(problem).Steps(0.05+r.Float64(), min(1, 0.4+0.8*r.Float64())).
			Projection(math.Exp(5*r.Float64()-2), 0.95*r.Float64()).Start(entriesOf(gaussianMatrix(r, d, 1)))
		exact := sl.Must(alg.Moments().Until(20_000).Solve()).MSE()
		fast := sl.Must(alg.Moments().Until(20_000).Tolerance(1e-5).Solve()).MSE()
		for i, want := range exact.Values {
			if off := math.Abs(fast.Values[i] - want); off > fast.Error[i] || fast.Error[i] > 1.01e-5*want {
				t.Fatalf("at step %g the MSE %g is off by %.2g, and %.2g is stated", exact.Times[i], want, off, fast.Error[i])
			}
		}
	})
}

// With no noise and no constraint, the error in one dimension is a plain product.
func TestLPSAMomentsFollowAFastDecay(t *testing.T) {
	t.Parallel()
	alg := sl.LPSA(sl.Quadratic(mat.NewDiagDense(1, []float64{1}), []float64{1}))
	got := sl.Must(alg.Steps(0.5, 1).Moments().At(1e15).Solve()).MSE().Values
	wantRatios(t, "∏(1 − 1/2n)²", got, []float64{1 / (math.Pi * 1e15)}, 1e-8)
	got = sl.Must(alg.Steps(0.01, 0.3).Moments().At(1e15).Solve()).MSE().Values
	wantVector(t, "an MSE that has underflowed", got, []float64{0}, 1e-60)
}

func TestLPSAExpectedProjections(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]float64{{0.3, 0}, {3, 0}, {0.5, 0.6}, {40, 0.9}, {1e6, 0.1}} {
		moments := sl.Must(lpsaOn(lpsaProblem).Projection(c[0], c[1]).Moments().At(0, 7, 200, 201, 5000).Solve())
		want := make([]float64, len(moments.Steps))
		for i, last := range moments.Steps {
			for n := 1; n <= last; n++ {
				want[i] += min(1, c[0]*math.Pow(0.5*math.Pow(float64(n), -0.7), c[1]))
			}
		}
		wantRatios(t, "Projections", moments.Projections().Values, want, 1e-12)
	}
}

func TestLPSAMomentsOfOtherProblemsAreOptIn(t *testing.T) {
	t.Parallel()
	own := sl.StochasticGradient(3, drawQuadratic).ExactGradient(drawQuadratic).SubjectTo(lpsaSum)
	moments := lpsaOn(own).Moments().At(100)
	wantError(t, errOf(moments.Solve()), "Approximate")
	got := sl.Must(moments.Approximate().Solve())
	wantNote(t, got.MSE().Notes, "quadratic model")
	wantVector(t, "Bias", got.Bias[0], sl.Must(lpsaOn(lpsaProblem).Moments().At(100).Solve()).Bias[0], 1e-8)
}

func TestLPSASaysWhenItDiverges(t *testing.T) {
	t.Parallel()
	own := sl.StochasticGradient(3, drawQuadratic).Draws(100)
	wild := sl.LPSA(lpsaProblem).Steps(50, 0.1)
	for _, err := range []error{
		errOf(wild.Moments().At(1000).Solve()), errOf(wild.Moments().At(1e15).Solve()), errOf(wild.Simulate().At(1000).Run()),
		errOf(wild.Debiased().Compare().At(1000).Run()), errOf(sl.LPSA(own).Steps(50, 0.1).Simulate().At(1000).Run()),
	} {
		if wantError(t, err, "by step", "lower η₀"); !errors.Is(err, sl.ErrDiverged) {
			t.Errorf("%v is not ErrDiverged", err)
		}
	}
}

func BenchmarkLPSAMoments(b *testing.B) {
	for _, d := range []int{3, 10} {
		r := rand.New(rand.NewPCG(1, 0))
		alg := lpsaOn(sl.Quadratic(gramMatrix(r, d, d, 0.5), entriesOf(gaussianMatrix(r, d, 1))).
			GradientNoise(gramMatrix(r, d, d, 0)).SubjectTo(gaussianMatrix(r, d, 1)))
		for name, moments := range map[string]sl.LPSAMomentsBuilder{
			"recursion to 1e6":   alg.Moments().Until(1e6),
			"1e15 steps":         alg.Moments().Until(1e15),
			"1e15 steps to 1e-4": alg.Moments().Until(1e15).Tolerance(1e-4),
		} {
			b.Run(fmt.Sprintf("d=%d/%s", d, name), func(b *testing.B) {
				for b.Loop() {
					sl.Must(moments.Solve())
				}
			})
		}
	}
}

func TestLPSARateIsNotTightWithNoSkew(t *testing.T) {
	t.Parallel()
	round := sl.Quadratic(mat.NewDiagDense(3, []float64{1, 1, 1}), lpsaB).GradientNoise(lpsaNoise).SubjectTo(lpsaSum)
	alg := lpsaOn(round).Projection(0.5, 0.8)
	limit, mse := sl.Must(alg.Limit().Solve()), sl.Must(alg.Moments().At(1e11, 1e12).Solve()).MSE()
	wantNote(t, limit.Notes, "PHg = 0")
	wantNear(t, "slope", sl.Must(mse.Slope(1e11, 1e12)), -0.7, 0.001)
	wantRatios(t, "MSE", mse.Values, limit.Asymptote(1e11, 1e12).Values, 0.002) // 1/(nη) is 0.001
}
