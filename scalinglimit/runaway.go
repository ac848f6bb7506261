package scalinglimit

import (
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/fault"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/fokker"
)

// runaway is the growth, in both the order parameters and the diffusion, that a search takes for divergence.
const runaway = 1e12

// errRunaway is the fault by which a watched model's coefficients refuse their order parameters.
var errRunaway = &fault.Error{Function: "the search", Outcome: "ran away"}

var errNilModel = errors.New("the model is nil: your function must return one")

// watched is a model that fails early when it is unstable. Searches meet many such settings,
// and the solver would follow each over sixty powers of ten.
type watched struct{ meanField }

func (w watched) compile() (*blueprint, error) {
	if w.meanField == nil {
		return nil, errNilModel
	}
	b, err := w.meanField.compile()
	if err != nil {
		return nil, err
	}
	b.equation.Field = watchField(b.equation.Field)
	if b.steadyField != nil {
		b.steadyField = watchField(b.steadyField)
	}
	return b, nil
}

// watchField also refuses a negative diffusion, where Newton's method looks in vain for a steady state.
func watchField(field func(float64, []float64) fokker.Field) func(float64, []float64) fokker.Field {
	var firstSize, firstDiffusion float64
	return func(t float64, orders []float64) fokker.Field {
		f, size := field(t, orders), max(1, floats.Norm(orders, math.Inf(1)))
		if firstDiffusion == 0 {
			firstSize, firstDiffusion = size, f.Diffusion
		}
		if f.Diffusion < -1e-3*firstDiffusion || size > runaway*firstSize && f.Diffusion > runaway*firstDiffusion {
			panic(errRunaway)
		}
		return f
	}
}

// explainRunaway turns a watched model's fault into [ErrDiverged].
func explainRunaway(err error) error {
	if errors.Is(err, errRunaway) {
		return fmt.Errorf("the limit %w: its order parameters grow %g-fold", ErrDiverged, runaway)
	}
	return err
}
