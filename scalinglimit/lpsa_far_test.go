package scalinglimit_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func twoSmallTables(unit float64) sl.LPSAModel {
	return sl.LocalSGD(sl.LeastSquares(mat.NewDense(3, 2, []float64{unit, 0, 0.3 * unit, unit, -unit, 0.5 * unit}), []float64{1, -1, 0.5}),
		sl.LeastSquares(mat.NewDense(2, 2, []float64{0.7 * unit, -unit, 0.2 * unit, 1.3 * unit}), []float64{2, 1})).WeightsByRows()
}

// Once the iterates have settled, n² times the MSE of their running mean is a quadratic in n,
// which three early points of the recursion fix.
func TestRunningMeanKeepsItsAccuracyFarOut(t *testing.T) {
	t.Parallel()
	const gap = 2000
	for _, v := range variantsOf(twoSmallTables(1).Steps(0.1, 0).Averaged(), 5) {
		y := sl.Must(v.alg.Moments().Tolerance(0).At(gap, 2*gap, 3*gap).Solve()).MSE().Values
		first, second := 4*y[1]-y[0], 9*y[2]-8*y[1]+y[0]
		floor, _ := sl.Must(v.alg.Limit().Solve()).Floor()
		wantNear(t, v.name+": the floor", floor, second/2, 1e-9*y[0])
		far := sl.Must(v.alg.Moments().At(1e5, 1e7, 1e9, 1e11, 1e15).Solve()).MSE()
		for i, steps := range far.Times {
			k := steps / gap
			want := (y[0] + (k-1)*first + (k-1)*(k-2)*floor) / (k * k)
			if !(math.Abs(far.Values[i]-want) <= far.Error[i]) || far.Error[i] > 1e-4*want {
				t.Errorf("%s: the MSE after %g steps is %g ± %g, not %g", v.name, steps, far.Values[i], far.Error[i], want)
			}
		}
	}
}

func TestFederatedTablesRefuseWhatWouldTakeHours(t *testing.T) {
	t.Parallel()
	clients := twoSmallTables(1)
	wantError(t, errOf(clients.Steps(0.01, 0).Every(1e12).Limit().Solve()), "Every", "hours")
	wantError(t, errOf(clients.Tune().Costs(1, 100).Target(1e-30).Solve()), "out of reach")
}

func TestTuneSaysWhenTheStepCanGoNoLower(t *testing.T) {
	t.Parallel()
	wantNote(t, sl.Must(twoSmallTables(1e7).Tune().Costs(1, 20).Budget(2000).Solve()).Notes, "rescale")
}
