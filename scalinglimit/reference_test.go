package scalinglimit_test

import (
	"fmt"
	"math"
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

var (
	nonconvex = plain.Signal(sl.Sparse(0.1, 3))
	trapped   = nonconvex.Penalty(sl.Tanh(0.7, 2))
	oja       = sl.PCA().Signal(sl.Sparse(0.05, 1).Unit()).Start(sl.Normal(math.Sqrt(0.5), math.Sqrt(0.5))).SNR(1).StepSize(0.5)
	sparsePCA = oja.Penalty(sl.L1(0.27))
)

// references come from an independent solver: central finite volumes and SciPy's BDF on
// three grids, extrapolated, and adaptive quadrature of the Gibbs law for the steady state.
var references = []struct {
	name          string
	limit         sl.LimitBuilder
	times, metric []float64
	// The shares of the estimates at 1 or more, where the signal is 0 and where it is not.
	offSupport, onSupport []float64
	ownError, steady      float64
}{
	{
		name: "lasso", limit: lasso.Limit(), times: []float64{0.2, 2, 4, 10},
		metric:     []float64{1.00142919, 0.42903604, 0.18125664, 0.06741446},
		offSupport: []float64{0.14633693, 0.05667653, 0.01132505, 3.896e-05},
		onSupport:  []float64{0.15581515, 0.12822739, 0.09878365, 0.06310212},
		ownError:   2e-08, steady: 0.063526649,
	},
	{
		name: "mild", limit: nonconvex.Penalty(sl.Tanh(0.2, 2)).Limit(), times: []float64{10, 100, 1000, 10000},
		metric:     []float64{0.05211543, 0.01502174, 0.01502174, 0.01502174},
		offSupport: []float64{0.00054384, 4.6e-07, 4.6e-07, 4.6e-07},
		onSupport:  []float64{0.99808624, 1, 1, 1},
		ownError:   8e-08, steady: 0.01502174,
	},
	{
		name: "trapped", limit: trapped.Limit(), times: []float64{10, 100, 1000, 10000},
		metric:     []float64{0.64384103, 0.61445707, 0.47310801, 0.23343966},
		offSupport: []float64{0.00027251, 0, 0, 0},
		onSupport:  []float64{0.28251619, 0.31222109, 0.47493375, 0.74834522},
		ownError:   3e-05, steady: 0.010499575,
	},
	{
		name: "Oja", limit: oja.Limit(), times: []float64{1, 5, 10, 15},
		metric:     []float64{0.22488069, 0.62400382, 0.7697164, 0.77448088},
		offSupport: []float64{0.30670432, 0.15162421, 0.06287499, 0.05731005},
		onSupport:  []float64{0.50294409, 0.99160297, 0.99993543, 0.99995078},
		ownError:   9e-07, steady: 0.774596669,
	},
	{
		name: "sparse PCA", limit: sparsePCA.Limit(), times: []float64{1, 5, 10, 15},
		metric:     []float64{0.21903734, 0.69526531, 0.8521668, 0.8538467},
		offSupport: []float64{0.28540283, 0.10808824, 0.03011075, 0.02890784},
		onSupport:  []float64{0.4620152, 0.98538663, 0.99994879, 0.99996419},
		ownError:   1e-07, steady: 0.853863912,
	},
}

func TestLimitMeetsTheReferences(t *testing.T) {
	t.Parallel()
	const rounding = 5e-9 // of the references, to eight places
	for _, r := range references {
		for _, tolerance := range []float64{1e-3, 1e-5, 1e-7} {
			t.Run(fmt.Sprint(r.name, " to ", tolerance), func(t *testing.T) {
				t.Parallel()
				limit := sl.Must(r.limit.At(r.times...).Tolerance(tolerance).Solve())
				off, on := sl.Must(limit.Given(0).Share(1, math.Inf(1))), sl.Must(limit.GivenNonzero().Share(1, math.Inf(1)))
				allowed := max(tolerance, r.ownError+rounding)
				for i := range r.times {
					wantNear(t, "metric", limit.Metric().Values[i], r.metric[i], allowed)
					wantNear(t, "share off the support", off.Values[i], r.offSupport[i], allowed)
					wantNear(t, "share on the support", on.Values[i], r.onSupport[i], allowed)
				}
				d := limit.Diagnostics
				if d.Error > tolerance || d.DistributionError > tolerance || d.MassError > 1e-12 {
					t.Errorf("diagnostics %+v break the tolerance", d)
				}
				steady := sl.Must(r.limit.Tolerance(tolerance).Steady())
				wantNear(t, "steady metric", steady.Metric(), r.steady, min(tolerance, steady.Diagnostics.Error+1e-9))
			})
		}
	}
}

func TestContractionMapAgreesWithTheDefault(t *testing.T) {
	t.Parallel()
	for name, builder := range map[string]sl.LimitBuilder{
		"lasso":      lasso.Limit().At(0, 0.2, 5, 7, 12),
		"sparse PCA": sparsePCA.Limit().At(1, 5, 12),
		"sign-error": signError(0.5, 1).Limit().At(3, 12),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			coupled, mapped := sl.Must(builder.Solve()), sl.Must(builder.Method(sl.ContractionMap).Solve())
			wantCurve(t, mapped.Metric(), func(t float64) float64 { return sl.Must(coupled.Metric().At(t)) }, 1e-5)
			windows := mapped.Diagnostics.Windows
			if coupled.Diagnostics.Windows != nil || windows[0].To != 5 || windows[len(windows)-1].To != 12 {
				t.Errorf("windows are %+v", windows)
			}
			for _, w := range windows {
				if last := w.Residuals[len(w.Residuals)-1]; w.Converged && last > 1e-5 {
					t.Errorf("window %+v converged with a large residual", w)
				}
			}
		})
	}
}

func TestContractionMapHalvesAWindowThatDoesNotConverge(t *testing.T) {
	t.Parallel()
	// The mean m obeys m′ = −3m, and only through the feedback, so the map's iterates
	// grow like (3t)ᵏ/k! before they shrink.
	stiff := sl.Algorithm("stiff").Signal(sl.Point(0)).Start(sl.Normal(1, 1)).
		OrderParameter("m", func(x, _ float64) float64 { return x }).
		Drift(func(c sl.Coordinate) float64 { return -3 * c.Order("m") }).
		Diffusion(func(sl.State) float64 { return 1 })
	limit := sl.Must(stiff.Limit().At(0.5, 5).Method(sl.ContractionMap).Tolerance(1e-4).Solve())
	wantCurve(t, sl.Must(limit.Average("m")), func(t float64) float64 { return math.Exp(-3 * t) }, 1e-4)
	if w := limit.Diagnostics.Windows; w[0].Converged || w[0].To != 5 || w[1].To != 2.5 {
		t.Errorf("the first windows are %+v and %+v, want [0, 5] to fail and be halved", w[0], w[1])
	}
}
