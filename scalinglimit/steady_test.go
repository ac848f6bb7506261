package scalinglimit_test

import (
	"context"
	"errors"
	"math"
	"testing"

	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

func TestSteadyLeavesAnUnstableStateHoweverSlowly(t *testing.T) {
	t.Parallel()
	for ω, first := range map[float64]float64{0.251: 0.01, 0.26: 1e-6} {
		steady := sl.Must(oja.Start(sl.Normal(0, 1)).SNR(ω).StartOverlap(first).Limit().Steady())
		wantNear(t, "overlap", steady.Overlap(), ojaOverlap(0.5, ω, first, 1e7), 1e-5)
	}
}

func TestSteadyNotesLowerGroundOutOfReach(t *testing.T) {
	t.Parallel()
	for _, f := range []func(x float64) float64{
		func(x float64) float64 { return x*x*(x-10)*(x-10)/100 - 0.2*x },
		func(x float64) float64 { return x*x/2 + x*x*x/30 },
	} {
		wantNote(t, sl.Must(sl.SGD(f).StepSize(0.05).Limit().Steady()).Notes, "lower still")
	}
	steady := sl.Must(sl.SGD(math.Cosh).StepSize(1).Limit().Steady())
	if steady.Notes != nil {
		t.Errorf("one well has the notes %q", steady.Notes)
	}
	wantError(t, errOf(steady.Population.Density(0)), "not recorded")
}

func TestCancelledSteadyDoesNotDenyTheState(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := doubleWell.Limit().SteadyContext(ctx); !errors.Is(err, context.Canceled) || errors.Is(err, sl.ErrNoSteadyState) {
		t.Errorf("error is %v", err)
	}
}
