package scalinglimit_test

import (
	"context"
	"math"
	"reflect"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// ownShrinkage is regression with no penalty, written as a user would.
var ownShrinkage = sl.Algorithm("shrinkage").Signal(sl.Sparse(0.5, 2)).
	OrderParameter("e", func(x, signal float64) float64 { return (x - signal) * (x - signal) }).
	Drift(func(c sl.Coordinate) float64 { return 0.5 * (c.Signal - c.X) }).
	Diffusion(func(s sl.State) float64 { return 0.25 * (1 + s.Order("e")) }).
	Update(func(s sl.Step) {
		root, residual := math.Sqrt(float64(len(s.X))), s.Noise
		for i, a := range s.Inputs {
			residual += a * (s.Signal[i] - s.X[i]) / root
		}
		for i, a := range s.Inputs {
			s.X[i] += 0.5 * residual * a / root
		}
	})

// wantLawOfPaths checks the first two moments and the mean size of independent paths
// against a limit, within 4.5 standard errors.
func wantLawOfPaths(t *testing.T, paths [][]float64, limit sl.Population) {
	t.Helper()
	for name, f := range map[string]func(x, _ float64) float64{
		"x":   func(x, _ float64) float64 { return x },
		"|x|": func(x, _ float64) float64 { return math.Abs(x) },
		"x²":  func(x, _ float64) float64 { return x * x },
	} {
		for i, want := range sl.Must(limit.Expect(f)).Values {
			values := make([]float64, len(paths))
			for j, path := range paths {
				values[j] = f(path[i], 0)
			}
			mean, deviation := stat.MeanStdDev(values, nil)
			if stdErr := deviation / math.Sqrt(float64(len(paths))); !(math.Abs(mean-want) <= 4.5*stdErr) {
				t.Errorf("the mean of %s at t = %g is %.5g ± %.2g, want %.5g", name, limit.Times[i], mean, stdErr, want)
			}
		}
	}
}

func TestPathsHaveTheLimitsLaw(t *testing.T) {
	t.Parallel()
	type model interface {
		Paths() sl.PathsBuilder
		Limit() sl.LimitBuilder
	}
	drop := func(t float64) float64 {
		if t < 0.777 {
			return 1
		}
		return 0.1
	}
	for name, c := range map[string]struct {
		model       model
		signal, end float64
	}{
		"lasso":      {lasso, 1, 10},
		"kink":       {caught.Start(sl.Point(0)), 3, 1},
		"stiff":      {plain.Penalty(sl.Ridge(500)), 1, 0.05},
		"jump":       {plain.StepSizeFunc(drop), 0, 2},
		"continuous": {plain.Signal(sl.Uniform(0, 1)), 0.3, 2},
		"PCA":        {sl.PCA().Signal(sl.Sparse(0.25, 2)).StartOverlap(0.3).StepSize(0.5).Penalty(sl.L1(0.1)), 2, 5},
		"SGD":        {sl.SGD(tiltedWells).Start(sl.Point(-1)).StepSize(1).Noise(0.7), 0, 5},
		"own":        {ownShrinkage, 2, 3},
	} {
		t.Run(name, func(t *testing.T) {
			times := []float64{c.end / 10, c.end}
			paths := sl.Must(c.model.Paths().Given(c.signal).At(times...).Count(2000).Dimension(0).Seed(1).Run())
			limit := sl.Must(c.model.Limit().At(times...).Tolerance(1e-4).Solve()).Given(c.signal)
			wantLawOfPaths(t, paths.Effective, limit)
			wantNear(t, "the band", paths.High[1], sl.Must(limit.Quantile(0.95)).Values[1], 1e-2)
		})
	}
}

func TestPathsRememberTheirPast(t *testing.T) {
	t.Parallel()
	// In the steady state, both kinds are Ornstein-Uhlenbeck, with correlation exp(−τ·lag).
	const count, want = 2000, 0.36787944117144233
	model := plain.Signal(sl.Sparse(0.5, 1)).StepSize(0.5)
	paths := sl.Must(model.Paths().Given(1).At(10, 12).Count(count).Dimension(400).Seed(1).Run())
	for name, rows := range map[string][][]float64{"effective": paths.Effective, "real": paths.Coordinates} {
		var before, after []float64
		for _, row := range rows {
			before, after = append(before, row[0]), append(after, row[1])
		}
		wantNear(t, name, stat.Correlation(before, after, nil), want, 4.5*(1-want*want)/math.Sqrt(count))
		wantNear(t, name+" mean", stat.Mean(after, nil), 1-math.Exp(-6), 4.5*math.Sqrt(1.0/3/count))
	}
}

func TestPathsDependOnTheSeedAlone(t *testing.T) {
	t.Parallel()
	builder := ownShrinkage.Paths().Given(2).Until(1).Dimension(4).Seed(1)
	one := sl.Must(builder.Workers(1).Run())
	if !reflect.DeepEqual(one, sl.Must(builder.Workers(8).Run())) {
		t.Error("the workers change the paths")
	}
	seen := map[float64]bool{}
	for _, paths := range []*sl.Paths{one, sl.Must(builder.Seed(2).Run())} {
		for i := range 5 {
			seen[paths.Effective[i][400]], seen[paths.Coordinates[i][400]] = true, true
		}
	}
	if len(seen) != 20 || one.Times[400] != 1 || !strings.Contains(one.String(), "algorithm's mean") {
		t.Errorf("%d of 20 paths are distinct:\n%v", len(seen), one)
	}
}

func TestPathsOfAContinuousSignalSayWhichCoordinates(t *testing.T) {
	t.Parallel()
	paths := sl.Must(plain.Signal(sl.Uniform(0, 1)).Paths().Given(0.3).At(0).Count(2).Run())
	wantNote(t, paths.Notes, "signals from 0.2995 to 0.3005")
}

func TestPathsRefuseBadInput(t *testing.T) {
	t.Parallel()
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	good := lasso.Paths().Given(1).Until(1)
	wantError(t, errOf(sl.PathsBuilder{}.Run()), "no model")
	wantError(t, errOf(lasso.Paths().Given(1).Run()), "no times")
	wantError(t, errOf(lasso.Paths().Until(1).Run()), "Given is not set")
	wantError(t, errOf(good.Until(math.NaN()).Run()), "Until")
	wantError(t, errOf(good.Count(0).Run()), "Count is 0")
	wantError(t, errOf(good.Count(1e6).Run()), "Count × the number of times")
	wantError(t, errOf(good.Dimension(-1).Run()), "Dimension is -1")
	wantError(t, errOf(good.Dimension(3).Run()), "no coordinate has ξ = 1")
	wantError(t, errOf(good.RunContext(stopped)), "canceled")
	wantError(t, errOf(good.At(1e14).Count(1).Dimension(0).Run()), "more than 1e11 steps")
	wantError(t, errOf(ownShrinkage.Update(nil).Paths().Given(2).At(1).Run()), "Update")
}
