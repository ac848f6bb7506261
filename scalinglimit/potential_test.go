package scalinglimit_test

import (
	"context"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func TestPotentialIsEquation27(t *testing.T) {
	t.Parallel()
	p := sl.Must(caught.Potential().Given(3).At(100).Between(-1, 4).Solve())
	energy := func(x float64) float64 { return 0.1*(x-3)*(x-3) + 0.7*math.Tanh(2*math.Abs(x)) }
	for i, x := range p.X {
		wantNear(t, "energy", p.Energies[i], energy(x)-energy(p.Deepest().Position), 1e-9)
	}
	const mse = 0.61445707 // from an independent solver
	wantNear(t, "temperature", p.Temperature, 0.04*(1+mse)/2, 2e-6)
	if len(p.Wells) != 2 || len(p.Barriers) != 1 || p.Wells[0].Position != 0 || p.X[0] != -1 || p.X[len(p.X)-1] != 4 {
		t.Fatalf("want wells at 0 and near 3, in a table from -1 to 4:\n%v", p)
	}
	top := p.Barriers[0].Position
	wantNear(t, "slope at the barrier", 0.2*(top-3)+1.4/math.Pow(math.Cosh(2*top), 2), 0, 1e-10)
	wantNear(t, "depth", p.Wells[0].Depth, energy(top)-energy(0), 1e-10)
	if lo, hi := p.Wells[0].Basin(); !math.IsInf(lo, -1) || hi != top {
		t.Errorf("the basin is %g to %g", lo, hi)
	}
	if text := p.String(); !strings.Contains(text, "escape time") || !strings.Contains(text, "at t = 100") {
		t.Errorf("the summary is %q", text)
	}
}

// The solver knows nothing of first passages, but its trap must drain at their rate.
func TestPotentialEscapeTimeIsTheSolversAtAKink(t *testing.T) {
	t.Parallel()
	trap := sl.Must(caught.Potential().Given(3).At(1000).Solve()).Wells[0]
	limit := sl.Must(caught.Limit().At(990, 1010).Tolerance(1e-7).Solve())
	held := sl.Must(limit.Given(3).Share(trap.Basin())).Values
	// The passage includes the slide to the next well, which takes some 15 of its 4,700.
	wantNear(t, "escape time", trap.EscapeTime, 20/math.Log(held[0]/held[1]), 0.01)
}

func TestPotentialEscapeTimeIsTheDoubleIntegral(t *testing.T) {
	t.Parallel()
	const temperature = 0.125
	p := sl.Must(sl.SGD(tiltedWells).StepSize(1).Noise(0.5).Potential().Solve())
	weight := func(x float64) float64 { return math.Exp(-tiltedWells(x) / temperature) }
	integral := func(f func(float64) float64, lo, hi float64) float64 { return quad.Fixed(f, lo, hi, 80, nil, 0) }
	left, right := p.Wells[0], p.Wells[1]
	wantNear(t, "escape to the right", left.EscapeTime,
		integral(func(y float64) float64 { return integral(weight, -3, y) / weight(y) }, left.Position, right.Position)/temperature, 1e-4)
	wantNear(t, "escape to the left", right.EscapeTime,
		integral(func(y float64) float64 { return integral(weight, y, 3) / weight(y) }, left.Position, right.Position)/temperature, 1e-4)
	wantNear(t, "equilibrium", left.Equilibrium, integral(weight, -3, left.Hi)/integral(weight, -3, 3), 1e-5)
}

func TestPotentialOfAMiddleWellHasTwoWaysOut(t *testing.T) {
	t.Parallel()
	// Between the wells of −cos x, the time to hop either way is (2π)² I₀(1/T)²/2T (Lifson and Jackson).
	gradient := func(x float64) float64 { return math.Sin(x) + max(0, x-8) + min(0, x+8) }
	p := sl.Must(sl.SGD(math.Cos).Gradient(gradient).StepSize(1).Noise(1).Potential().Between(-9, 9).Solve())
	const bessel = 2.2795853023360673 // I₀(2)
	if len(p.Wells) != 3 {
		t.Fatalf("want 3 wells:\n%v", p)
	}
	wantNear(t, "escape time", p.Wells[1].EscapeTime, 4*math.Pi*math.Pi*bessel*bessel, 1e-4)
}

func TestPotentialGivesTheSteadyDensityOfEveryModel(t *testing.T) {
	t.Parallel()
	pca := sl.PCA().Signal(sl.Sparse(0.25, 2)).Start(sl.Normal(0.7, 0.7)).StepSize(0.5).Penalty(sl.L1(0.1))
	sgd := sl.SGD(tiltedWells).StepSize(0.5).Target(2)
	for name, c := range map[string]struct {
		potential sl.PotentialBuilder
		limit     sl.LimitBuilder
	}{
		"regression": {lasso.Signal(sl.Sparse(0.1, 2)).Potential(), lasso.Signal(sl.Sparse(0.1, 2)).Limit()},
		"PCA":        {pca.Potential(), pca.Limit()},
		"SGD":        {sgd.Potential(), sgd.Limit()},
		"own":        {ownShrinkage.Potential(), ownShrinkage.Limit()},
	} {
		p := sl.Must(c.potential.Given(2).Between(-4, 8).Steady())
		var mass, moment float64
		for i := 1; i < len(p.X); i++ {
			for _, j := range []int{i - 1, i} {
				weight := (p.X[i] - p.X[i-1]) * math.Exp(-p.Energies[j]/p.Temperature)
				mass, moment = mass+weight, moment+weight*p.X[j]*p.X[j]
			}
		}
		want := sl.Must(sl.Must(c.limit.Steady()).Population.Given(2).Expect(func(x, _ float64) float64 { return x * x }))
		wantNear(t, name, moment/mass, want.Values[0], 1e-3) // the trapezoid rule's error
	}
}

func TestPotentialFindsTheWellsOfAnyQuartic(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		a := rapid.Float64Range(-3, 0).Draw(t, "left well")
		b := a + rapid.Float64Range(0.2, 2).Draw(t, "to the barrier")
		c := b + rapid.Float64Range(0.2, 2).Draw(t, "to the right well")
		gradient := func(x float64) float64 { return (x - a) * (x - b) * (x - c) }
		p := sl.Must(sl.SGD(math.Abs).Gradient(gradient).Start(sl.Normal(0, 1)).StepSize(1).Potential().Solve())
		if len(p.Wells) != 2 || math.Abs(p.Wells[0].Position-a)+math.Abs(p.Wells[0].Hi-b)+math.Abs(p.Wells[1].Position-c) > 1e-9 ||
			math.Abs(p.Wells[0].Equilibrium+p.Wells[1].Equilibrium-1) > 1e-12 {
			t.Fatal(p)
		}
	})
}

func TestPotentialAtTheExtremes(t *testing.T) {
	t.Parallel()
	sharp := sl.Must(figure5.Penalty(sl.Tanh(0.7, 5000)).Potential().Given(3).Solve())
	if len(sharp.Wells) != 2 {
		t.Fatalf("a narrow well was missed:\n%v", sharp)
	}
	wantNear(t, "a narrow well's depth", sharp.Wells[0].Depth, 0.7, 1e-3)

	cold := sl.Must(sl.SGD(tiltedWells).Start(sl.Normal(0, 1)).StepSize(1).Noise(1e-3).Potential().Solve())
	if len(cold.Wells) != 2 || !math.IsInf(cold.Wells[0].EscapeTime, 1) || cold.Deepest().Equilibrium != 1 {
		t.Errorf("want no way out of a cold well:\n%v", cold)
	}

	slope := sl.SGD(func(x float64) float64 { return x }).StepSize(1)
	none := sl.Must(slope.Potential().Solve())
	wantError(t, errOf(sl.Must(slope.Limit().At(1).Solve()).Share(none.Deepest().Basin())), "Share")
	wantNear(t, "a bare slope", none.Energies[len(none.X)-1], none.X[len(none.X)-1]-none.X[0], 1e-6)
}

func TestPotentialRefusesBadInput(t *testing.T) {
	t.Parallel()
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, errOf(sl.PotentialBuilder{}.Solve()), "no model")
	wantError(t, errOf(caught.Potential().Solve()), "Given is not set", "[0 3]")
	wantError(t, errOf(caught.Potential().Given(2).Solve()), "Given is 2", "[0 3]")
	wantError(t, errOf(caught.Signal(sl.Uniform(0, 1)).Potential().Given(2).Solve()), "Given is 2", "Uniform")
	wantError(t, errOf(caught.Potential().Given(math.NaN()).Solve()), "Given is NaN")
	wantError(t, errOf(caught.Potential().Given(3).At(-1).Solve()), "At")
	wantError(t, errOf(caught.Potential().Given(3).Between(1, math.Inf(1)).Solve()), "Between")
	wantError(t, errOf(plain.StepSize(2.5).Potential().Given(0).Steady()), "no steady state")
	wantError(t, errOf(caught.Potential().Given(3).At(1).SolveContext(stopped)), "canceled")
	partial := sl.PenaltyFromSlope(func(x float64) float64 { return math.Sqrt(100 - x) })
	wantError(t, errOf(plain.Penalty(partial).Potential().Given(0).Between(0, 200).Solve()), "PenaltyFromSlope", "NaN")
}
