package plots

import (
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/scalinglab/scalinglab/plots/internal/chart"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func TestTuningGallery(t *testing.T) {
	oja := func(k sl.Knobs) sl.PCAModel {
		return sl.PCA().Signal(sl.Point(1)).StartOverlap(0.3).StepSize(0.5).SNR(k.Get("SNR"))
	}
	problem := sl.Quadratic(mat.NewDiagDense(2, []float64{1, 2}), []float64{1, 3}).
		GradientNoise(mat.NewDiagDense(2, []float64{1, 1})).SubjectTo(mat.NewDense(2, 1, []float64{1, 1}))
	for name, c := range map[string]struct {
		figure Figure
		words  string
	}{
		"arrival":      {Arrival(sl.Must(sl.Reach(plain.StepSize(0.2)).MSE(0.2).Solve())), "6693 samples"},
		"out-of-reach": {Arrival(sl.Must(sl.Reach(plain.StepSize(0.2)).MSE(0.05).Solve())), "the best MSE is 0.1111"},
		"tuning":       {Tuning(sl.Must(plain.Tune().StepSize(0.01, 4).Budget(10).Solve()).Tuning), "StepSize = 0.183"},
		"tuning-lpsa":  {LPSATuning(sl.Must(sl.LPSA(problem).Tune().Costs(1, 9).Budget(500).Solve()).LPSATuning), "every step: 50 steps"},
		"threshold":    {CriticalValue(sl.Must(sl.Critical(sl.Recovery, oja, sl.Between("SNR", 0, 0.9)).Solve())), "no recovery below"},
	} {
		t.Run(name, func(t *testing.T) {
			exhibit(t, name, c.figure)
			if text := c.figure.String(); !strings.Contains(text, c.words) {
				t.Errorf("the figure is %q, want %q in it", text, c.words)
			}
		})
	}
}

func TestPhasesShadesEachRegionWhereItIs(t *testing.T) {
	d := &sl.PhaseDiagram{Inside: "in", Outside: "out", X: sl.Between("x", 0, 3), Y: sl.Between("y", 0, 10), Slices: []sl.PhaseSlice{
		{X: 0, HoldsLowest: true},
		{X: 1, Boundaries: []float64{2}},
		{X: 2, Boundaries: []float64{4, 8}},
		{X: 3},
	}}
	f := PhaseDiagram(d)
	exhibit(t, "phases", f)
	heights := map[string][]float64{"in": make([]float64, 4), "out": make([]float64, 4)}
	for _, s := range f.chart.Frames[0].Panels[0].Series {
		for i := 0; s.Kind == chart.Band && i < len(s.X); i++ {
			heights[s.Name][i] += s.High[i] - s.Low[i]
		}
	}
	if !slices.Equal(heights["in"], []float64{10, 8, 4, 0}) || !slices.Equal(heights["out"], []float64{0, 2, 6, 10}) {
		t.Errorf("the regions have the heights %v", heights)
	}
}

func TestEmptyAnswersFailToDraw(t *testing.T) {
	for i, f := range []Figure{
		Arrival(nil), Tuning(nil), LPSATuning(nil), CriticalValue(nil), PhaseDiagram(nil),
		Arrival(&sl.Arrival{}), Tuning(&sl.Tuning{}), LPSATuning(&sl.LPSATuning{}), CriticalValue(&sl.CriticalValue{}), PhaseDiagram(&sl.PhaseDiagram{}),
	} {
		if f.Err() == nil {
			t.Errorf("figure %d has no error", i)
		}
	}
}
