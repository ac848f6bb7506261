package scalinglimit_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// wantPromiseKept simulates a tuned plan. Rare runs may carry the MSE, so the trials can fall short
// of the promise by more than their standard error says, but must not pass it.
func wantPromiseKept(t interface {
	Helper()
	Errorf(string, ...any)
}, tuned *sl.LPSATuned, trials int,
) {
	t.Helper()
	mse := sl.Must(tuned.Model.Simulate().Trials(trials).Seed(1).At(tuned.Steps).Run()).MSE()
	spread := mse.StdErr[0]
	if own := tuned.Course.StdErr; own != nil {
		spread = math.Hypot(spread, own[len(own)-1])
	}
	if !(mse.Values[0] <= (1+1e-6)*tuned.MSE+4.5*spread) {
		t.Errorf("the runs give %g ± %.2g for\n%v", mse.Values[0], spread, tuned)
	}
}

func TestTunedLPSAOnRareRows(t *testing.T) {
	t.Parallel()
	features, targets := mat.NewDense(100, 1, nil), make([]float64, 100)
	features.Set(0, 0, 10)
	features.Set(1, 0, 10)
	targets[0], targets[1] = 10, 10.1
	tuned := sl.Must(sl.LPSA(sl.LeastSquares(features, targets)).Tune().Costs(1, 0).Budget(500).Solve())
	wantPromiseKept(t, tuned, 2000)

	// One row in 50 multiplies the error by 1 − 100η, and adds ±η/2.
	want, p := 1.005*1.005, tuned.Parameters
	for n := 1; n <= tuned.Steps; n++ {
		eta := p.StepSize(n)
		want += (want*((1-100*eta)*(1-100*eta)-1) + eta*eta/4) / 50
	}
	if wantRatios(t, "MSE", []float64{tuned.MSE}, []float64{want}, 1e-7); tuned.Approximate || p.InitialStep > 0.02 || tuned.MSE > 1e-4 {
		t.Errorf("want an exact plan with a stable step:\n%v", tuned)
	}
}

func TestLPSAMomentsIncludeTheRowsNoise(t *testing.T) {
	t.Parallel()
	features, targets := mat.NewDense(4, 2, []float64{1, 50, 1, 80, 1, 120, 1, 200}), []float64{1, 2, 2.5, 4}
	both := sl.Must(sl.LPSA(sl.LeastSquares(features, targets)).Steps(0.001, 0.6).Compare().At(1e4).Run())
	wantNote(t, both.Moments.Notes, "η₀ is too large")
	wantNote(t, both.Runs.Notes, "η₀ is too large")

	// A step multiplies (x, 1) by one of four matrices.
	second := mat.NewDense(3, 3, []float64{0, 0, 0, 0, 0, 0, 0, 0, 1})
	for n := 1; n <= 1e4; n++ {
		eta, next := 0.001*math.Pow(float64(n), -0.6), mat.NewDense(3, 3, nil)
		for i, y := range targets {
			a := features.At(i, 1)
			step := mat.NewDense(3, 3, []float64{1 - eta, -eta * a, eta * y, -eta * a, 1 - eta*a*a, eta * a * y, 0, 0, 1})
			var half, whole mat.Dense
			half.Mul(step, second)
			whole.Mul(&half, step.T())
			next.Add(next, &whole)
		}
		second.Scale(0.25, next)
	}
	wantRatios(t, "MSE", both.Moments.MSE().Values, []float64{second.At(0, 0) + second.At(1, 1)}, 1e-8) // beside which x* is nothing
}

// awkwardTable has features in unlike units, a few rows far larger than the rest, and many of 0.
func awkwardTable(r *rand.Rand, count, d int) (features *mat.Dense, labels []float64, longest float64) {
	features, labels = labelledRows(r.Uint64(), count, d)
	units := make([]float64, d)
	for j, overall := 0, math.Pow(10, 8*r.Float64()-4); j < d; j++ {
		units[j] = overall * math.Pow(10, 2*r.Float64())
	}
	for i := range count {
		row := features.RawRowView(i)
		if floats.Mul(row, units); i >= 2*d {
			floats.Scale([]float64{0, 0, 1, 1, 1, 1, 1, 10}[r.IntN(8)], row)
		}
		longest = max(longest, floats.Dot(row, row))
	}
	return features, labels, longest
}

func TestLPSAMomentsOfAwkwardTables(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		const trials = 400
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		features, targets, longest := awkwardTable(r, 12, 2)
		problem := sl.LeastSquares(features, targets).Batch(1 + r.IntN(2)).Ridge(float64(r.IntN(2)) * longest / 100)
		alg := sl.LPSA(problem.SubjectTo(gaussianMatrix(r, 2, 1)))
		if rapid.Bool().Draw(t, "clients") {
			alg = sl.LocalSGD(problem, sl.LeastSquares(features.Slice(0, 6, 0, 2), scaledBy(-1, targets[:6])))
		}
		if alg = alg.Steps((0.2+0.6*r.Float64())/longest, 0.2+0.5*r.Float64()).Projection(0.5, 0); rapid.Bool().Draw(t, "debiased") {
			alg = alg.Debiased().Steps(0.3/longest, 0.5)
		}
		both := sl.Must(alg.Compare().Trials(trials).At(30).Run())
		if gap := both.Gap(); both.Moments.Approximate || math.Abs(gap.Values[0]) > 5*gap.StdErr[0] {
			t.Fatalf("the gap is %g ± %.2g:\n%v", gap.Values[0], gap.StdErr[0], both)
		}
	})
}

func TestLPSAStridesIncludeTheRowsNoise(t *testing.T) {
	t.Parallel()
	features, targets, longest := awkwardTable(rand.New(rand.NewPCG(1, 0)), 12, 2)
	alg := sl.LPSA(sl.LeastSquares(features, targets).SubjectTo(mat.NewDense(2, 1, []float64{1, 1}))).Steps(2/longest, 0.2).Projection(0.5, 0)
	for _, moments := range []sl.LPSAMomentsBuilder{alg.Moments().At(20_000), alg.Debiased().Moments().At(20_000)} {
		wantRatios(t, "MSE", sl.Must(moments.Tolerance(1e-7).Solve()).MSE().Values, sl.Must(moments.Tolerance(0).Solve()).MSE().Values, 1e-7)
	}
}

// rowsGrowth is the factor by which SGD on two features multiplies the error's second moment in the
// long run, if each row a has the curvature bend·aa′ + 2·ridge.
func rowsGrowth(features *mat.Dense, bend, ridge, eta float64) float64 {
	count, _ := features.Dims()
	sum := mat.NewDense(4, 4, nil)
	for i := range count {
		var step, square mat.Dense
		step.Outer(-eta*bend, features.RowView(i), features.RowView(i))
		step.Add(&step, mat.NewDiagDense(2, []float64{1 - 2*eta*ridge, 1 - 2*eta*ridge}))
		square.Kronecker(&step, &step)
		sum.Add(sum, &square)
	}
	var svd mat.SVD // the sum is symmetric
	svd.Factorize(sum, mat.SVDNone)
	return svd.Values(nil)[0] / float64(count)
}

// A search is too costly to repeat as often as a property test would. The seed's bits pick the
// loss, and one table with falling steps or two clients with a period.
func TestTunedLPSAKeepsItsPromiseOnAwkwardTables(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 0))
		features, labels, longest := awkwardTable(r, 30, 2)
		build, bend, ridge := sl.LeastSquares, 1.0, 0.0
		if seed&1 != 0 {
			build, bend, ridge = sl.Logistic, 0.25, longest/1e4
		}
		problem, few := build(features, labels).Ridge(ridge), mat.DenseCopyOf(features.Slice(0, 8, 0, 2))
		search, tables := sl.LPSA(problem).Tune().Costs(1, 0), []*mat.Dense{features}
		if seed&2 != 0 {
			search, tables = sl.LocalSGD(problem, build(few, labels[:8]).Ridge(ridge)).WeightsByRows().Tune().Costs(1, 5), append(tables, few)
		}
		tuned := sl.Must(search.Budget(100).Solve())
		if wantPromiseKept(t, tuned, 1000); tuned.MSE >= tuned.Course.Values[0] {
			t.Errorf("the plan gains nothing:\n%v", tuned)
		}
		for _, table := range tables {
			if growth := rowsGrowth(table, bend, ridge, tuned.Parameters.InitialStep); growth >= 1 {
				t.Errorf("the rows multiply the error by %g a step, for\n%v", growth, tuned)
			}
		}
	}
}

func TestLocalSGDNotesClientsOfUnequalSize(t *testing.T) {
	t.Parallel()
	large, small := sl.LeastSquares(labelledRows(1, 990, 2)), sl.LeastSquares(labelledRows(2, 10, 2))
	wantNote(t, sl.Must(sl.LocalSGD(large, small).Steps(0.01, 0.7).Limit().Solve()).Notes, "differs from that of the pooled rows")
	if notes := sl.Must(sl.LocalSGD(small, small).Steps(0.01, 0.7).Limit().Solve()).Notes; notes != nil {
		t.Errorf("equal clients have the notes %q", notes)
	}
}
