package scalinglimit

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/ode"
)

func TestAClosedSystemIsATheory(t *testing.T) {
	t.Parallel()
	model := func(rate float64) *blueprint {
		return &blueprint{names: []string{mseName}, metric: mseMetric, theory: closedExactly(&ode.System{
			Start:    []float64{3},
			Rate:     func(_ float64, y, out []float64) { out[0] = rate * (y[0] - 1) },
			Averages: func(y []float64) (_, _ []float64) { return []float64{y[0]}, nil },
		})}
	}
	ctx, q := context.Background(), query{times: []float64{1e3}, accuracy: demand(1e-6)}
	if mse := Must(model(-1e-3).solve(ctx, q)).MSE(); math.Abs(mse.Values[0]-1-2/math.E) > mse.Error[0] || mse.Error[0] > 2e-6 {
		t.Error(mse)
	}
	if steady := Must(model(-1).steady(ctx, q)); math.Abs(steady.MSE()-1) > steady.MetricError() {
		t.Error(steady)
	}
	if _, err := model(1).solve(ctx, q); !errors.Is(err, ErrDiverged) {
		t.Errorf("got %v, want divergence", err)
	}
	if _, err := model(1).steady(ctx, q); !errors.Is(err, ErrNoSteadyState) {
		t.Errorf("got %v, want no steady state", err)
	}
}

// closedExactly is the theory of a system that approximates nothing.
func closedExactly(system *ode.System) *closedTheory {
	return &closedTheory{system: func(float64) *ode.System { return system }}
}
