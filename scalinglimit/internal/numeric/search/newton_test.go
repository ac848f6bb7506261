package search

import (
	"errors"
	"math"
	"testing"
)

// Undamped, the method diverges on √(1 + x²) from any |x| > 1, as it takes x to −x³.
func TestNewtonDampsAMoveThatOvershoots(t *testing.T) {
	x := []float64{50}
	err := Newton(x, func(x []float64) (step NewtonStep, _ error) {
		from := x[0]
		if math.Abs(from) > 1e-7 {
			step.Move = []float64{-from * (1 + from*from)}
			step.Overshoots = func(x []float64) bool { return math.Abs(x[0]) >= math.Abs(from) }
		}
		return step, nil
	})
	if err != nil || math.Abs(x[0]) > 1e-7 {
		t.Errorf("got %v and %v", x, err)
	}
}

// On exp(−x) every move is 1.
func TestNewtonFindsNoMinimumDownASlope(t *testing.T) {
	err := Newton([]float64{0}, func([]float64) (NewtonStep, error) {
		return NewtonStep{Move: []float64{1}, Overshoots: func([]float64) bool { return false }}, nil
	})
	if !errors.Is(err, ErrNoMinimum) {
		t.Errorf("got %v", err)
	}
}
