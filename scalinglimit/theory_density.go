package scalinglimit

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/fokker"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/joint"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/measure"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/meanfield/metastable"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/ode"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// densityTheory is Theorem 3: a density of x for each value of the signal.
type densityTheory struct {
	*coordinates
	force  func(x float64) float64 // these four are as in fokker.Equation
	field  func(t float64, orders []float64) fokker.Field
	varies bool
	odd    bool
	// variances, if not nil, are as in fokker.Problem. They weigh the order parameters.
	variances *measure.Measure
	// steadyField, if not nil, stands in for a field that may or may not vary with time.
	steadyField func(t float64, orders []float64) fokker.Field
}

func (d *densityTheory) densities() (*densityTheory, error) { return d, nil }

func (d *densityTheory) equation() *fokker.Equation {
	return &fokker.Equation{Averages: d.averages, Feedback: d.feedback, Force: d.force, Field: d.field, Varies: d.varies, Odd: d.odd}
}

func (d *densityTheory) problem(q query) *fokker.Problem {
	p := &fokker.Problem{
		Equation: *d.equation(), Signal: d.signal, Start: d.start, Lean: d.lean,
		Times: q.times, Stops: q.stops, Tolerance: q.tolerance, AveragesOnly: q.averagesOnly,
	}
	if d.variances != nil {
		p.Variances, p.Weighted = d.variances, d.feedback
	}
	if q.failsFast(d.varies) {
		p.Field = fokker.Watch(p.Field)
	}
	if q.sketch > 0 {
		p.Signal = p.Signal.Sketch(q.sketch)
	}
	return p
}

func (d *densityTheory) solve(ctx context.Context, q query) (*prediction, error) {
	problem := d.problem(q)
	if q.method == ContractionMap {
		if last := q.times[len(q.times)-1]; last > contractionHorizon {
			return nil, invalid("the last time", last, "at most 1e4 for the ContractionMap")
		}
		problem.Window = contractionWindow
	}
	solved, err := fokker.Solve(ctx, *problem, q.report)
	if err != nil {
		return nil, d.explain(err)
	}
	return d.predict(problem, solved)
}

func (d *densityTheory) steady(ctx context.Context, q query) (*prediction, error) {
	constant := *d
	if d.steadyField != nil {
		constant.field, constant.varies = d.steadyField, false
	}
	if constant.varies {
		return nil, errVaries
	}
	problem := constant.problem(q)
	solved, others, err := fokker.Steady(ctx, *problem)
	switch {
	case errors.Is(err, fokker.ErrDiverged):
		return nil, fmt.Errorf("%w: %v", ErrNoSteadyState, err) //nolint:errorlint // the cause is internal
	case err != nil:
		return nil, d.explain(explainUnsettled(err))
	}
	p, err := d.predict(problem, solved)
	if err != nil {
		return nil, err
	}
	for _, other := range others {
		p.notes = append(p.notes, fmt.Sprintf(
			"Another state reproduces itself, with %s %.4g. This start does not lead to it, and it may be unstable.", d.names[0], other[0]))
	}
	for _, x := range solved.Lower {
		p.notes = append(p.notes, fmt.Sprintf(
			"The potential is lower still near x = %.3g, beyond a barrier too high for any run to cross. This is the state on the start's side of it.", x))
	}
	return p, nil
}

// explain is explainSolver, for a model whose laws may be the cause. A rare value far from the rest sends a
// narrow pulse a long way, or hides in a tail, and neither noise nor an earlier stop mends that.
func (d *densityTheory) explain(err error) error {
	const distant = 1000 // root mean squares; a normal law reaches to 9, and Laplace's to 30
	if !errors.Is(err, fokker.ErrTooSharp) && !errors.Is(err, fokker.ErrThinTail) && !errors.Is(err, fokker.ErrNoDiffusion) {
		return explainSolver(err)
	}
	name, reach := "Signal", d.signal.Reach()
	if d.start.Reach() > reach {
		name, reach = "Start", d.start.Reach()
	}
	if reach < distant {
		return explainSolver(err)
	}
	return fmt.Errorf("%w: the density cannot be followed, and the %s has rare values as far out as %.1g times its root mean square; bring them nearer, or leave them out",
		ErrTolerance, name, reach)
}

// explainSolver turns any solver's error into one that says what to change.
//
//nolint:errorlint // the causes are internal
func explainSolver(err error) error {
	switch {
	case errors.Is(err, fokker.ErrRunaway):
		return fmt.Errorf("the limit %w: its order parameters grow %g-fold", ErrDiverged, fokker.Runaway)
	case errors.Is(err, fokker.ErrDiverged), errors.As(err, new(*ode.DivergedError)):
		return fmt.Errorf("the limit %w: %v", ErrDiverged, err)
	case errors.Is(err, fokker.ErrNoDiffusion), errors.Is(err, fokker.ErrTooSharp), errors.Is(err, fokker.ErrRegrown):
		return fmt.Errorf("%w: %v; raise Noise or StepSize, give Start some width, or stop earlier", ErrTolerance, err)
	case errors.Is(err, fokker.ErrThinTail):
		return fmt.Errorf("%w: %v; stop earlier", ErrTolerance, err)
	case errors.As(err, new(*fault.UndecidedError)):
		return fmt.Errorf("%w: %v; raise Tolerance, or stop earlier", ErrTolerance, err)
	default:
		return err
	}
}

func (d *densityTheory) predict(problem *fokker.Problem, solved *fokker.Result) (_ *prediction, err error) {
	defer fault.Catch(&err)
	work := solved.Fine.Work
	p := &prediction{
		population: Population{
			Times:  problem.Times,
			signal: problem.Signal, floor: solved.Floor,
			source: &joint.Solved{Signal: problem.Signal, Start: problem.Start, Lean: problem.Lean, Passes: [2]*fokker.Solution{solved.Coarse, solved.Fine}},
		},
		averages: averages{values: [][][]float64{solved.Coarse.Averages, solved.Fine.Averages}, errors: solved.Errors()},
		diagnostics: Diagnostics{
			Tolerance: problem.Tolerance, Error: solved.AverageError, DistributionError: solved.DistributionError,
			MassError: work.MassError, Steps: work.Steps, Cells: work.Cells,
		},
		steps: solved.Coarse.Work.Ends,
	}
	for _, row := range solved.Fine.Averages { // rounding can leave a collapsed MSE just below 0
		mse := &row[slices.Index(d.names, mseName)]
		*mse = max(0, *mse)
	}
	if d.derive != nil {
		rows := make([][]float64, len(problem.Times))
		for i, t := range problem.Times {
			rows[i], p.averages.errors[i] = d.derived(t, solved.Fine.Averages[i], p.averages.errors[i])
		}
		p.averages.values = [][][]float64{rows}
	}
	for _, window := range work.Windows {
		p.diagnostics.Windows = append(p.diagnostics.Windows, ContractionWindow(window))
	}
	if !problem.AveragesOnly {
		p.notes = densityNotes(problem, solved)
	}
	if solved.Collapsed() {
		p.notes = append(p.notes, "The density has all but collapsed to points: it is too narrow, beside its distance from 0, for floating point to follow. "+
			"From then on results hold only to their Error, and any later growth may come too early.")
	} else if solved.AverageError > problem.Tolerance && !solved.Marginal {
		p.notes = append(p.notes, "An average far below 1 meets the tolerance, but not in proportion to its size: see its Error.")
	}
	return p, nil
}

func densityNotes(problem *fokker.Problem, solved *fokker.Result) (notes []string) {
	if problem.Variances == nil { // or each has a potential of its own
		if trap := metastable.Find(problem, solved.Fine); trap != nil {
			notes = append(notes, trapNote(problem, trap))
		}
	}
	if solved.Marginal {
		notes = append(notes, fmt.Sprintf(
			"The state is marginal, as at a threshold or with a conserved quantity, so it may be off by %.1g, beyond the tolerance.", solved.AverageError))
	} else if solved.DistributionError > problem.Tolerance {
		notes = append(notes, continuumNote(solved.DistributionError))
	}
	return notes
}

func continuumNote(shareError float64) string {
	return fmt.Sprintf("The averages meet the tolerance, but densities and shares are good only to %.1g, "+
		"as the signal or the start is continuous and each coordinate's scatter is small beside its range.", shareError)
}

func trapNote(problem *fokker.Problem, t *metastable.Trap) string {
	who := "the coordinates"
	if lo, hi := problem.Signal.Range(); lo < hi {
		who += fmt.Sprintf(" with ξ = %.4g", t.Signal)
	}
	well, mean := t.Escape()
	escape := "over 1e+300"
	if mean < 1e300 {
		escape = fmt.Sprintf("about %.2g", mean)
	}
	if t.Time == forever {
		return fmt.Sprintf("The way to this state is metastable: %.0f%% of %s start in the well at x = %.3g, where %.0f%% end up, and their mean time to escape is %s.",
			100*t.Held, who, well, 100*t.Settled, escape)
	}
	return fmt.Sprintf("The dynamics are metastable: at t = %.4g the well at x = %.3g holds %.0f%% of %s, against %.0f%% in equilibrium, and their mean time to escape is %s.",
		t.Time, well, 100*t.Held, who, 100*t.Settled, escape)
}
