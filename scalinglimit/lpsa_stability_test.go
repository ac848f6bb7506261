package scalinglimit_test

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/scalinglab/scalinglab/.ci/property"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func TestLPSAStability(t *testing.T) {
	t.Parallel()
	curved := func(λ float64) sl.Problem { return sl.Quadratic(mat.NewDiagDense(1, []float64{λ}), []float64{1}) }
	for _, c := range []struct {
		model sl.LPSAModel
		want  float64
	}{
		{sl.LPSA(curved(4e6)), 0.5e-6},
		{sl.LPSA(waveProblem.Batch(4)), 0.68455865},        // as NumPy gives for Train
		{sl.LocalSGD(curved(1), curved(7)), 0.5},           // one step on the mean curvature
		{sl.LocalSGD(curved(1), curved(7)).Every(2), 0.32}, // (1 − η)² + (1 − 7η)² = 2
	} {
		found := sl.Must(c.model.Stability())
		if found.Step > c.want || found.Step+found.Error < c.want || found.Error > 0.002*c.want || found.Approximate {
			t.Errorf("want %g:\n%v", c.want, found)
		}
	}
	pinned := sl.Must(sl.LPSA(curved(1).SubjectTo(mat.NewDense(1, 1, []float64{1}))).Stability())
	if !math.IsInf(pinned.Step, 1) {
		t.Errorf("each projection ends all error:\n%v", pinned)
	}
	wantNote(t, sl.Must(sl.LPSA(sl.Logistic(waveRows, waveLabels).Ridge(0.1)).Stability()).Notes, "quadratic model")
	wantNote(t, sl.Must(sl.LPSA(curved(1e-30)).Stability()).Notes, "not tried")
	wantError(t, errOf(sl.LocalSGD().Stability()), "not set")
}

// twoTables is Local SGD on two clients' rows of one column, with every matrix written out.
// Its state is the two errors, and then the two control variates.
type twoTables struct {
	columns   [2][]float64
	share     float64 // the first client's
	period    int     // or 0 for the coin
	rate      float64 // of projections
	corrected bool
}

// growth is the spectral radius of the map on second moments, over a step or a period.
func (c twoTables) growth(η float64) float64 {
	square := func(weight float64, entries ...float64) *mat.Dense {
		var m mat.Dense
		m.Kronecker(mat.NewDense(4, 4, entries), mat.NewDense(4, 4, entries))
		m.Scale(weight, &m)
		return &m
	}
	// The variates are in units of 1/η, and their weighted mean is 0.
	w, v, gain, kept := c.share, 1-c.share, 0.0, 0.0
	if c.corrected {
		gain, kept = c.rate, 1
	}
	step := mat.NewDense(16, 16, nil)
	for _, a := range c.columns[0] {
		for _, b := range c.columns[1] {
			step.Add(step, square(1/float64(len(c.columns[0])*len(c.columns[1])),
				1-η*a*a, 0, kept, 0,
				0, 1-η*b*b, 0, kept,
				0, 0, kept, 0,
				0, 0, 0, kept))
		}
	}
	cycle := square(1,
		w, v, 0, 0,
		w, v, 0, 0,
		-gain*v, gain*v, kept*v, -kept*v,
		gain*w, -gain*w, -kept*w, kept*w)
	if c.period == 0 {
		cycle.Scale(c.rate, cycle)
		for i := range 16 {
			cycle.Set(i, i, cycle.At(i, i)+1-c.rate)
		}
	}
	for range max(c.period, 1) {
		cycle.Mul(cycle, step)
	}
	var eigen mat.Eigen
	eigen.Factorize(cycle, mat.EigenNone)
	var radius float64
	for _, λ := range eigen.Values(nil) {
		radius = max(radius, cmplx.Abs(λ))
	}
	return radius
}

func TestLPSAStabilityIsWhereTheDenseMapStopsContracting(t *testing.T) {
	t.Parallel()
	property.Check(t, func(t *rapid.T) {
		r := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		unit := rapid.SampledFrom([]float64{1e-6, 1, 1e9}).Draw(t, "unit")
		c := twoTables{share: 0.02 + 0.96*r.Float64(), period: r.IntN(5), rate: 0.05 + 0.9*r.Float64(), corrected: r.IntN(2) == 0}
		var clients []sl.Problem
		for k := range c.columns {
			rows := gaussianMatrix(r, 1+r.IntN(4), 1)
			c.columns[k] = scaledBy(unit, entriesOf(rows))
			clients = append(clients, sl.LeastSquares(mat.NewVecDense(len(c.columns[k]), c.columns[k]), entriesOf(gaussianMatrix(r, len(c.columns[k]), 1))))
		}
		model := sl.LocalSGD(clients...).Weights(c.share, 1-c.share)
		if c.period > 0 {
			model, c.rate = model.Every(c.period), 1/float64(c.period)
		} else {
			model = model.Projection(c.rate, 0)
		}
		if c.corrected {
			model = model.ControlVariates()
		}
		found, err := model.Stability()
		if err != nil {
			t.Fatalf("%+v: %v", c, err)
		}
		if math.IsInf(found.Step, 1) {
			found.Step, found.Error = 1e15, math.NaN()
		}
		stable := c.growth(found.Step/2) < 1 && c.growth(found.Step) < 1
		largest := math.IsNaN(found.Error) || c.growth(found.Step+found.Error) > 1
		noted := len(found.Notes) == 0
		if found.Step < 1e-15 {
			noted = len(found.Notes) == 1 && strings.Contains(found.Notes[0], "rescale")
		}
		if !stable || !largest || !noted {
			t.Fatalf("%+v grows by %g at the step:\n%v", c, c.growth(found.Step), found)
		}
	})
}

func TestStepCountedResultsNameTheirCurves(t *testing.T) {
	t.Parallel()
	train := sl.Must(sl.Train(waveProblem).LearningRate(0.1).Compare().Tolerance(1e-6).Trials(2).At(5, 50).Run())
	lpsa := sl.Must(sl.LPSA(waveProblem).Steps(0.1, 0.5).Compare().Tolerance(1e-6).Trials(2).At(5, 50).Run())
	if train.Moments.Tolerance != 1e-6 || lpsa.Moments.Tolerance != 1e-6 {
		t.Errorf("the tolerances are %g and %g", train.Moments.Tolerance, lpsa.Moments.Tolerance)
	}
	for i, result := range []interface {
		Metric() sl.Curve
		MSE() sl.Curve
		Average(name string) (sl.Curve, error)
	}{train.Moments, train.Runs, lpsa.Moments, lpsa.Runs} {
		if want := []string{"loss", "MSE"}[i/2]; result.Metric().Name != want || !reflect.DeepEqual(sl.Must(result.Average("MSE")), result.MSE()) {
			t.Errorf("%T has the metric %s, or another MSE by name", result, result.Metric().Name)
		}
		wantError(t, errOf(result.Average("overlap")), "overlap", "MSE")
	}
	wantError(t, errOf(sl.LPSA(waveProblem).Steps(0.1, 0.5).Compare().Tolerance(1).At(5).Run()), "Tolerance")
}

func TestStepCountedSearchesRemember(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	type answer struct{ text, model string }
	ask := func() []answer {
		train := sl.Must(sl.Train(waveProblem).Tune().Budget(60).Schedules().Batches(1, 4).Remember(dir).Solve())
		lpsa := sl.Must(sl.LocalSGD(waveProblem, waveProblem).Every(2).Tune().Budget(60).Remember(dir).Solve())
		trained, stepped := sl.Must(train.Model.Moments().At(train.Steps).Solve()), sl.Must(lpsa.Model.Moments().At(lpsa.Steps).Solve())
		wantWithin(t, "Train's promise", final(trained.ExcessLoss())/train.Value, 1, 1e-9)
		wantWithin(t, "LPSA's promise", final(stepped.MSE())/lpsa.MSE, 1, 1e-7)
		arrival := sl.Must(sl.Train(waveProblem).Reach(0.1).Batches(4).Remember(dir).Solve())
		return []answer{{train.String(), trained.String()}, {lpsa.String(), stepped.String()}, {text: arrival.String()}}
	}
	first, again := ask(), ask()
	if files := sl.Must(filepath.Glob(filepath.Join(dir, "*.json"))); len(files) != 3 || !slices.Equal(first, again) {
		t.Errorf("the files are %v, and the answers\n%v\n%v", files, first, again)
	}
}
