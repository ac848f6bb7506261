package scalinglimit_test

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// filter is regression with no penalty, from a start at 0.
type filter struct {
	signal sl.Distribution
	noise  float64
	step   float64
	steps  func(t float64) float64 // in place of step, if not nil
	jumps  []float64
}

var (
	tenthOnes  = sl.Sparse(0.1, 1)
	quarterOja = sl.PCA().Signal(sl.Sparse(0.25, 2))
)

func (f filter) builtIn() sl.Model {
	m := sl.Regression().Signal(f.signal).Noise(f.noise).Jumps(f.jumps...)
	if f.steps != nil {
		return m.StepSizeFunc(f.steps)
	}
	return m.StepSize(f.step)
}

// own is the same equation as a user's algorithm, which only the density solver can answer.
func (f filter) own() sl.Model {
	τ := func(s sl.State) float64 {
		if f.steps != nil {
			return f.steps(s.Time())
		}
		return f.step
	}
	return sl.Algorithm("own").Signal(f.signal).Jumps(f.jumps...).
		OrderParameter("e", func(x, signal float64) float64 { return (x - signal) * (x - signal) }).
		Drift(func(c sl.Coordinate) float64 { return τ(c.State) * (c.Signal - c.X) }).
		Diffusion(func(s sl.State) float64 { return τ(s) * τ(s) * (f.noise*f.noise + s.Order("e")) })
}

var filterForms = map[string]func(filter) sl.Model{"built in": filter.builtIn, "own": filter.own}

// covers reports whether the truth lies within an error that is at most a share of it.
func covers(got, err, want, share float64) bool {
	return math.Abs(got-want) <= err && err <= share*math.Abs(want)
}

func wantCovered(t *testing.T, what string, got, err, want, share float64) {
	t.Helper()
	if !covers(got, err, want, share) {
		t.Errorf("%s is %.9g ± %.2g, want %.9g within an error of at most %g of it", what, got, err, want, share)
	}
}

// pulse is high on [from, to), and low elsewhere.
func pulse(from, to, high, low float64) func(t float64) float64 {
	return func(t float64) float64 {
		if from <= t && t < to {
			return high
		}
		return low
	}
}

func TestLimitOfHardSchedules(t *testing.T) {
	t.Parallel()
	pulsed := func(length, high float64) float64 {
		return plainMSE(0.001, 0, plainMSE(high, 0, 1, length), 100-length)
	}
	const width = 0.002 // of a smooth bump, whose area is width·√π
	bump := func(t float64) float64 { return math.Exp(-(t - 61.7) * (t - 61.7) / (width * width)) }
	for name, c := range map[string]struct {
		filter
		t, want float64
	}{
		"a step of 1/t, for long": {filter{signal: tenthOnes, noise: 1, steps: func(t float64) float64 { return 1 / (1 + t) }}, 1e12, 1e-12},
		"growth from a tiny MSE": {
			filter{signal: tenthOnes, noise: 1e-8, steps: pulse(0, 60, 1, 2.5)}, 85, plainMSE(2.5, 1e-8, plainMSE(1, 1e-8, 0.1, 60), 25),
		},
		"a short pulse":       {filter{signal: sl.Point(1), steps: pulse(37.3, 37.5, 1, 0.001)}, 100, pulsed(0.2, 1)},
		"the shortest pulse":  {filter{signal: sl.Point(1), steps: pulse(37.3, 37.301, 1, 0.001)}, 100, pulsed(0.001, 1)},
		"a named, tiny pulse": {filter{signal: sl.Point(1), steps: pulse(37.3, 37.30001, 100, 0.001), jumps: []float64{37.30001, 37.3}}, 100, pulsed(1e-5, 100)},
		"a smooth bump":       {filter{signal: sl.Point(1), steps: bump}, 100, math.Exp(width * (math.Sqrt(math.Pi/2) - 2*math.Sqrt(math.Pi)))},
	} {
		for form, model := range filterForms {
			limit, err := model(c.filter).Limit().At(c.t).Solve()
			if err != nil {
				t.Errorf("%s, %s: %v", name, form, err)
				continue
			}
			wantCovered(t, name+", "+form, limit.MSE().Values[0], limit.MSE().Error[0], c.want, 2e-4)
			if name == "the shortest pulse" {
				wantNote(t, limit.Notes, "Jumps")
			} else if limit.Notes != nil {
				t.Errorf("%s, %s, has the notes %q", name, form, limit.Notes)
			}
		}
	}
	wantError(t, errOf(plain.Jumps(1, math.NaN()).Limit().At(1).Solve()), "a time in Jumps is NaN")
}

func TestPathsFeelAShortPulse(t *testing.T) {
	t.Parallel()
	// With next to no noise, the pulse alone takes a coordinate from 0 to 1 − exp(−1).
	steps := pulse(37.3, 37.302, 500, 0)
	model := sl.Algorithm("pulsed").Signal(sl.Point(1)).Start(sl.Normal(0, 0.01)).
		Drift(func(c sl.Coordinate) float64 { return steps(c.Time()) * (c.Signal - c.X) }).
		Diffusion(func(sl.State) float64 { return 1e-6 })
	for _, path := range sl.Must(model.Paths().Dimension(0).Count(3).At(100).Run()).Effective {
		wantNear(t, "the path's end", path[0], 1-1/math.E, 5*0.01) // its spread is under 0.01
	}
}

func TestGrowthAfterACollapseIsRefused(t *testing.T) {
	t.Parallel()
	_, err := filter{signal: tenthOnes, steps: pulse(0, 100, 1, 2.5)}.own().Limit().At(140).Tolerance(1e-3).Solve()
	if wantError(t, err, "collapses"); !errors.Is(err, sl.ErrTolerance) {
		t.Errorf("error %v is not ErrTolerance", err)
	}
}

func TestSmallMSEHasItsDigits(t *testing.T) {
	t.Parallel()
	for form, model := range filterForms {
		for _, noise := range []float64{1.73e-3, 1e-4} { // for 3.3e-7, and 1e-9
			limit, want := model(filter{signal: tenthOnes, noise: noise, step: 0.2}).Limit(), plainMSE(0.2, noise, 0.1, 100)
			solved := sl.Must(limit.At(100).Solve())
			wantCovered(t, form, solved.MSE().Values[0], solved.MSE().Error[0], want, 2e-4)
			mean := sl.Must(solved.Expect(func(x, ξ float64) float64 { return (x - ξ) * (x - ξ) }))
			wantCovered(t, form+", by Expect", mean.Values[0], mean.Error[0], want, 1e-3)
			steady := sl.Must(limit.Steady())
			wantCovered(t, form+", steady", steady.MSE(), steady.MetricError(), noise*noise/9, 2e-4)
		}
	}
}

func TestOjaGrowsFromAFaintOverlap(t *testing.T) {
	t.Parallel()
	time := math.Log(1e8) / 0.00995
	overlap := sl.Must(quarterOja.StartOverlap(1e-8).StepSize(0.01).Limit().At(time/2, time).Solve()).Overlap()
	for i, share := range []float64{1e-3, 1e-4} {
		wantCovered(t, "overlap", overlap.Values[i], overlap.Error[i], ojaOverlap(0.01, 1, 1e-8, overlap.Times[i]), share)
	}
	wantNote(t, sl.Must(quarterOja.StartOverlap(1e-13).StepSize(0.5).Limit().At(1).Solve()).Notes, "rounding")
}

func TestSteadyOjaOnSlowScales(t *testing.T) {
	t.Parallel()
	for _, c := range [][2]float64{{1e-6, 1e-6}, {1e-3, 1}} {
		steady := sl.Must(quarterOja.StartOverlap(0.3).StepSize(c[0]).SNR(c[1]).Limit().Steady())
		wantCovered(t, "overlap", steady.Overlap(), steady.MetricError(), ojaOverlap(c[0], c[1], 0.3, 1e30), 1e-4)
		if steady.Notes != nil {
			t.Errorf("at τ = %g the notes are %q", c[0], steady.Notes)
		}
	}
}

func TestSteadyFindsFarAndNarrowWells(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ place, width, start float64 }{{1e5, 1, 0}, {1e5, 1, 1e5}, {0, 1e-5, 0}, {1, 1e-5, 0}} {
		// At the temperature τσ²/2 = ¼, the mean of a quartic is a quarter of that.
		well := func(x float64) float64 { return math.Pow((x-c.place)/c.width, 4) / 4 }
		steady, err := sl.SGD(well).Start(sl.Point(c.start)).StepSize(0.5).Limit().Steady()
		if err != nil {
			t.Errorf("%+v: %v", c, err)
			continue
		}
		wantCovered(t, "loss", steady.Metric(), steady.MetricError(), 1.0/16, 2e-4)
	}
}

func TestErrorsCoverFarTails(t *testing.T) {
	t.Parallel()
	limit := sl.Must(filter{signal: tenthOnes, noise: 1, step: 0.2}.own().Limit().At(10).Solve())
	zeros, ones := plainLaw(0.2, tenthOnes, sl.Point(0), 0, 10), plainLaw(0.2, tenthOnes, sl.Point(0), 1, 10)
	check := func(c sl.Curve, want float64, far bool) {
		t.Helper()
		share := math.Inf(1)
		if far {
			wantNote(t, c.Notes, "far tail")
		} else {
			share = 0.02
		}
		wantCovered(t, c.Name, c.Values[0], c.Error[0], want, share)
	}
	for k, share := range map[float64]float64{1: 1e-4, 3: 1e-2, 6: 0.1, 10: math.Inf(1), 20: math.Inf(1)} {
		mean := sl.Must(limit.Given(0).Expect(func(x, _ float64) float64 { return math.Exp(k * x) }))
		if wantCovered(t, "mean", mean.Values[0], mean.Error[0], math.Exp(k*k*zeros.Variance()/2), share); k > 10 {
			wantNote(t, mean.Notes, "far tail")
		}
	}
	for _, share := range []float64{0.01, 1e-4, 1e-7, 1e-12} {
		check(sl.Must(limit.Given(0).Quantile(share)), zeros.Quantile(share), share < 1e-6)
		rate := distuv.UnitNormal.CDF((ones.Mu + zeros.Quantile(share)) / ones.Sigma)
		check(sl.Must(limit.TruePositiveRate(share)), rate, share < 1e-6)
	}
}

func TestUpdateMayNotWriteToTheSignal(t *testing.T) {
	t.Parallel()
	cheat := ownLMS.Update(func(s sl.Step) { copy(s.Signal, s.X) })
	wantError(t, errOf(cheat.Simulate().Dimension(20).At(1).Run()), "Update", "Step.Signal")
}

func TestOwnAlgorithmOnASaddleHasANote(t *testing.T) {
	t.Parallel()
	const τ = 0.02
	retrieval := sl.Algorithm("phase retrieval").Signal(sl.Sparse(0.25, 2)).Start(sl.Normal(0, 0.5)).
		OrderParameter("q", func(x, ξ float64) float64 { return x * ξ }).
		OrderParameter("s", func(x, _ float64) float64 { return x * x }).
		Drift(func(c sl.Coordinate) float64 { return τ * (2*c.Order("q")*c.Signal + (1-3*c.Order("s"))*c.X) }).
		Diffusion(func(sl.State) float64 { return τ * τ })
	notes := func(m sl.AlgorithmModel) []string { return sl.Must(m.Limit().At(5).Tolerance(1e-3).Solve()).Notes }
	wantNote(t, notes(retrieval), "no overlap")
	for _, model := range []sl.AlgorithmModel{retrieval.Start(sl.Normal(0.1, 0.5)), ownLMS} {
		if got := notes(model); got != nil {
			t.Errorf("a start off the saddle has the notes %q", got)
		}
	}
}
