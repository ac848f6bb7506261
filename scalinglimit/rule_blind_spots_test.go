package scalinglimit_test

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func within(value, lo, hi float64) float64 { return indicator(lo < value && value < hi) }

// Each rate is 1 but on a small set, which a point drawn from the law seldom enters.
func TestWhatFewSamplesSeeIsFoundOrRefused(t *testing.T) {
	t.Parallel()
	Φ, rare := distuv.UnitNormal.CDF, sl.Sparse(1e-4, 1e4)
	slanted := func(a sl.Input) float64 { return 0.6*a.Field("x") + 0.8*a.Field("y") }
	for name, c := range map[string]struct {
		rate    func(s sl.Sample, a sl.Input) float64
		want    float64
		refusal bool // is allowed
	}{
		"a rare draw": {rate: func(s sl.Sample, a sl.Input) float64 { return s.Draw(rare) * math.Cos(2*a.Field("x")) }, want: math.Exp(-2)},
		"a rare branch": {rate: func(s sl.Sample, a sl.Input) float64 {
			return indicator(a.Field("x") > 3) * math.Pow(s.Normal(), 4)
		}, want: 3 * Φ(-3)},
		"a branch in a window": {rate: func(_ sl.Sample, a sl.Input) float64 {
			return within(a.Field("x"), 1, 1.05) * math.Pow(a.Field("y"), 4)
		}, want: 3 * (Φ(1.05) - Φ(1))},
		"a corner": {rate: func(_ sl.Sample, a sl.Input) float64 {
			return 1000 * indicator(min(a.Field("x"), a.Field("y")) > 2)
		}, want: 1000 * Φ(-2) * Φ(-2)},
		"a narrow window": {rate: func(_ sl.Sample, a sl.Input) float64 {
			return 500 * within(a.Field("x"), 1.3, 1.302)
		}, want: 500 * (Φ(1.302) - Φ(1.3))},
		"a slanted window": {refusal: true, rate: func(_ sl.Sample, a sl.Input) float64 {
			return 100 * within(slanted(a), 0.4, 0.41)
		}, want: 100 * (Φ(0.41) - Φ(0.4))},
	} {
		t.Run(name, func(t *testing.T) {
			l, err := meanOf(1, 0, func(s sl.Sample, a sl.Input) float64 { return 1 + c.rate(s, a) })
			if err == nil {
				wantAverage(t, l, "mean", 0, 1+c.want)
			} else if !c.refusal || !errors.Is(err, sl.ErrTolerance) {
				t.Fatal(err)
			}
		})
	}
}

// Nothing of these shows at the start, and the rate is constant, so a solver's steps are long.
func TestWhatComesLateOrBrieflyIsFound(t *testing.T) {
	t.Parallel()
	Φ := distuv.UnitNormal.CDF
	for name, c := range map[string]struct {
		rate func(s sl.Sample, clock float64) float64
		want float64
	}{
		"a higher power": {func(s sl.Sample, clock float64) float64 {
			return indicator(clock > 9) * (math.Pow(s.Normal(), 4) - 1)
		}, 2},
		"a late window": {func(s sl.Sample, clock float64) float64 {
			return indicator(clock > 5) * within(s.Normal(), 2, 2.03)
		}, 5 * (Φ(2.03) - Φ(2))},
		"a pulse in a scalar": {func(_ sl.Sample, clock float64) float64 { return 50 * within(clock, 3.3, 3.32) }, 1},
		"a pulse that the start hides": {func(s sl.Sample, clock float64) float64 {
			return 12.5 * clock * within(s.Time(), 3.99, 4.01)
		}, 1},
		"a pulse with a draw of its own": {func(s sl.Sample, _ float64) float64 {
			if t := s.Time(); 3.3 < t && t < 3.32 {
				return 50 * math.Pow(s.Normal(), 2)
			}
			return 0
		}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			model := sl.Rule(name).Vectors("x").Scalar("clock", 0).Scalar("sum", 0).Update(func(s sl.Sample) {
				s.AddScalar("clock", 1)
				s.AddScalar("sum", 1+c.rate(s, s.Scalar("clock")))
			})
			wantAverage(t, sl.Must(model.Limit().At(10).Solve()), "sum", 0, 10+c.want)
		})
	}
}

func TestAWindowThatOpensLateIsSeenAtOnce(t *testing.T) {
	t.Parallel()
	const lo, width, opens = -0.191, 0.0169, 0.772
	model := sl.Rule("late window").Vectors("x").Scalar("clock", 0).Scalar("sum", 0).Metric("sum").Update(func(s sl.Sample) {
		s.AddScalar("clock", 1)
		s.AddScalar("sum", width)
		if u := s.Input().Field("x") - lo; 0 < u && u < width && s.Scalar("clock") >= opens {
			s.AddScalar("sum", 15)
		}
	})
	sum := sl.Must(model.Limit().At(1).Solve()).Metric()
	chance := (math.Erf((lo+width)/math.Sqrt2) - math.Erf(lo/math.Sqrt2)) / 2
	wantWithin(t, "the sum", sum.Values[0], width+15*chance*(1-opens), sum.Error[0])
}
