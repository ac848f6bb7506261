package scalinglimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/fokker"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/joint"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/progress"
)

const (
	defaultTolerance = 1e-5
	leastTolerance   = 1e-8
	mostTolerance    = 1e-1
)

// LimitBuilder sets up the solution of a mean-field model's limiting equation.
// The solver picks its own domain, mesh and steps.
type LimitBuilder struct {
	model     meanField
	times     timetable
	tolerance float64
	method    Method
	memory    memory
}

func newLimitBuilder(model meanField) LimitBuilder {
	return LimitBuilder{model: model, tolerance: defaultTolerance}
}

// At sets the rescaled times t = k/n to record. They are sorted and made unique.
func (b LimitBuilder) At(times ...float64) LimitBuilder {
	b.times = timesAt(times)
	return b
}

// Until records 51 evenly spaced times, from 0 to exactly end.
func (b LimitBuilder) Until(end float64) LimitBuilder {
	b.times = timesUntil(end)
	return b
}

// Tolerance bounds the error of the MSE and the other averages (relative above 1), and of
// the share of coordinates below any value. The default is 1e-5, and the least 1e-8.
func (b LimitBuilder) Tolerance(tolerance float64) LimitBuilder {
	b.tolerance = tolerance
	return b
}

// Method sets how Solve works. The default is Coupled.
func (b LimitBuilder) Method(method Method) LimitBuilder {
	b.method = method
	return b
}

// Solve solves the equation at the times.
func (b LimitBuilder) Solve() (*Limit, error) { return b.SolveContext(context.Background()) }

// SolveContext is Solve, stopped by the context.
func (b LimitBuilder) SolveContext(ctx context.Context) (*Limit, error) {
	return recall(ctx, b.memory, b, b.solve)
}

func (b LimitBuilder) solve(ctx context.Context) (*Limit, error) {
	model, problem, err := b.problem()
	if err != nil {
		return nil, err
	}
	if problem.Times, err = b.times.list(); err != nil {
		return nil, err
	}
	if b.method == ContractionMap {
		if last := problem.Times[len(problem.Times)-1]; last > contractionHorizon {
			return nil, invalid("the last time", last, "at most 1e4 for the ContractionMap")
		}
		problem.Window = contractionWindow
	}
	bar := progress.Start("Solving the limit", 1)
	defer bar.Close()
	solved, err := fokker.Solve(ctx, problem, bar.Add)
	if err != nil {
		return nil, model.explain(err)
	}
	return newLimit(model, &problem, solved), nil
}

// Steady solves directly for the state in which the model settles: a Gibbs law that
// reproduces its own order parameters. If there are several, it is the one that the start
// leads to. It needs no times, and a constant step size.
func (b LimitBuilder) Steady() (*SteadyState, error) { return b.SteadyContext(context.Background()) }

// SteadyContext is Steady, stopped by the context.
func (b LimitBuilder) SteadyContext(ctx context.Context) (*SteadyState, error) {
	return recall(ctx, b.memory, b, b.steady)
}

func (b LimitBuilder) steady(ctx context.Context) (*SteadyState, error) {
	model, problem, err := b.problem()
	if err != nil {
		return nil, err
	}
	if model.steadyField != nil {
		problem.Field, problem.Varies = model.steadyField, false
	}
	if problem.Varies {
		return nil, errors.New("Steady needs a model that does not vary with time, such as one with a constant StepSize: use At with a late time")
	}
	solved, others, err := fokker.Steady(ctx, problem)
	if errors.Is(err, fokker.ErrDiverged) || errors.Is(err, fokker.ErrNoSteadyState) {
		return nil, fmt.Errorf("%w: %v%s", ErrNoSteadyState, err, model.hint()) //nolint:errorlint // the cause is internal
	} else if err != nil {
		return nil, model.explain(err)
	}
	problem.Times = []float64{math.Inf(1)}
	limit := newLimit(model, &problem, solved)
	for _, other := range others {
		limit.Notes = append(limit.Notes, fmt.Sprintf(
			"Another state reproduces itself, with %s %.4g. This start does not lead to it, and it may be unstable.", model.names[0], other[0]))
	}
	for _, x := range solved.Lower {
		limit.Notes = append(limit.Notes, fmt.Sprintf(
			"The potential is lower still near x = %.3g, beyond a barrier too high for any run to cross. This is the state on the start's side of it.", x))
	}
	return newSteadyState(limit), nil
}

// problem checks every setting but the times.
func (b LimitBuilder) problem() (*blueprint, fokker.Problem, error) {
	model, err := compile(b.model)
	if err == nil {
		err = cmp.Or(model.noLimit,
			need(b.tolerance >= leastTolerance && b.tolerance <= mostTolerance, "Tolerance", b.tolerance, "from 1e-8 to 0.1"),
			need(b.method == Coupled || b.method == ContractionMap, "Method", int(b.method), "Coupled or ContractionMap"))
	}
	if err != nil {
		return nil, fokker.Problem{}, err
	}
	return model, fokker.Problem{
		Equation: model.equation, Tolerance: b.tolerance,
		Signal: model.parameters.Signal.measure, Start: model.start, Lean: model.lean,
	}, nil
}

// explain turns the solver's error into one that says what to change.
//
//nolint:errorlint // the causes are internal
func (b *blueprint) explain(err error) error {
	var sensitive *fokker.ToleranceError
	switch {
	case errors.Is(err, fokker.ErrDiverged):
		return fmt.Errorf("the limit %w: %v%s", ErrDiverged, err, b.hint())
	case errors.Is(err, fokker.ErrNoDiffusion), errors.Is(err, fokker.ErrTooSharp):
		return fmt.Errorf("%w: %v; raise Noise or StepSize, give Start some width, or stop earlier", ErrTolerance, err)
	case errors.As(err, &sensitive):
		return fmt.Errorf("%w: %v; raise Tolerance, or stop earlier", ErrTolerance, err)
	default:
		return err
	}
}

func (b *blueprint) hint() string {
	if b.unstable == "" {
		return ""
	}
	return "; " + b.unstable
}

func newLimit(model *blueprint, problem *fokker.Problem, solved *fokker.Result) *Limit {
	work := solved.Fine.Work
	limit := &Limit{
		Parameters: model.parameters,
		Population: Population{
			Times:  problem.Times,
			signal: problem.Signal, floor: solved.Floor,
			source: &joint.Solved{Signal: problem.Signal, Start: problem.Start, Lean: problem.Lean, Passes: [2]*fokker.Solution{solved.Coarse, solved.Fine}},
		},
		Diagnostics: Diagnostics{
			Tolerance: problem.Tolerance, Error: solved.AverageError, DistributionError: solved.DistributionError,
			MassError: work.MassError, Steps: work.Steps, Cells: work.Cells,
		},
		Notes:    slices.Concat(model.notes, metastability(problem, solved.Fine)),
		averages: averages{names: model.names, metric: model.metric},
	}
	limit.averages.values = [][][]float64{solved.Coarse.Averages, solved.Fine.Averages}
	for _, row := range solved.Fine.Averages { // rounding can leave a collapsed MSE just below 0
		mse := &row[slices.Index(model.names, mseName)]
		*mse = max(0, *mse)
	}
	for _, window := range work.Windows {
		limit.Diagnostics.Windows = append(limit.Diagnostics.Windows, ContractionWindow(window))
	}
	if work.Collapsed {
		limit.Notes = append(limit.Notes,
			"The diffusion has all but vanished, and the density has collapsed to points. They are shown with a tiny width, so an MSE below about 1e-11 means 0.")
	}
	if solved.Marginal {
		limit.Notes = append(limit.Notes, fmt.Sprintf(
			"The state is marginal, as at a threshold or with a conserved quantity, so it may be off by %.1g, beyond the tolerance.", solved.AverageError))
	} else if solved.DistributionError > problem.Tolerance {
		limit.Notes = append(limit.Notes, fmt.Sprintf(
			"The averages meet the tolerance, but densities and shares are good only to %.1g, as the signal is continuous and each coordinate's spread is small beside its range.",
			solved.DistributionError))
	}
	return limit
}
