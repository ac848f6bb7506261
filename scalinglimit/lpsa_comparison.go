package scalinglimit

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/store/table"
)

// comparedWork bounds the work of the moments that a comparison adds unasked: some seconds.
const comparedWork = 1e10

// LPSAComparisonBuilder sets up the limit, the moments and a simulation, at the same steps.
// Its setters are those of [LPSASimulationBuilder].
type LPSAComparisonBuilder struct {
	simulation LPSASimulationBuilder
	tolerance  stepTolerance
}

// At sets the numbers of steps after which to record.
func (b LPSAComparisonBuilder) At(steps ...int) LPSAComparisonBuilder {
	b.simulation = b.simulation.At(steps...)
	return b
}

// Until records about ten steps in each decade, from 1 to exactly end.
func (b LPSAComparisonBuilder) Until(end int) LPSAComparisonBuilder {
	b.simulation = b.simulation.Until(end)
	return b
}

// Trials sets the number of independent runs. The default is 100.
func (b LPSAComparisonBuilder) Trials(count int) LPSAComparisonBuilder {
	b.simulation = b.simulation.Trials(count)
	return b
}

// Seed fixes the random numbers. The default is 0.
func (b LPSAComparisonBuilder) Seed(seed uint64) LPSAComparisonBuilder {
	b.simulation = b.simulation.Seed(seed)
	return b
}

// Workers sets how many cores to use. The default, 0, is all.
func (b LPSAComparisonBuilder) Workers(count int) LPSAComparisonBuilder {
	b.simulation = b.simulation.Workers(count)
	return b
}

// KeepPaths keeps every iterate of the first few trials, from a step to the last.
func (b LPSAComparisonBuilder) KeepPaths(trials, fromStep int) LPSAComparisonBuilder {
	b.simulation = b.simulation.KeepPaths(trials, fromStep)
	return b
}

// Tolerance is that of the moments: see [LPSAMomentsBuilder.Tolerance].
func (b LPSAComparisonBuilder) Tolerance(relative float64) LPSAComparisonBuilder {
	b.tolerance = stepTolerance{relative, true}
	return b
}

// Run computes the theory and runs the trials.
func (b LPSAComparisonBuilder) Run() (*LPSAComparison, error) {
	return b.RunContext(context.Background())
}

// RunContext is Run, stopped by the context.
func (b LPSAComparisonBuilder) RunContext(ctx context.Context) (*LPSAComparison, error) {
	return recall(ctx, b.simulation.memory, b, func(ctx context.Context) (*LPSAComparison, error) { return promptly(ctx, b.simulation.model, b.run) })
}

func (b LPSAComparisonBuilder) run(ctx context.Context) (*LPSAComparison, error) {
	if err := b.tolerance.check(loosestLPSATolerance); err != nil {
		return nil, err
	}
	s, plan, err := b.simulation.prepare(ctx)
	if err != nil {
		return nil, err
	}
	c := &LPSAComparison{}
	c.addLimit(ctx, s)
	err = c.addMoments(ctx, s, LPSAMomentsBuilder{model: b.simulation.model, steps: b.simulation.steps, tolerance: b.tolerance})
	if err != nil {
		return nil, err
	}
	c.Runs, err = s.simulate(ctx, plan)
	if err != nil {
		return nil, err
	}
	c.Notes = append(c.Notes, c.misfit()...)
	return c, nil
}

// addLimit adds the limit, or a note on why not.
func (c *LPSAComparison) addLimit(ctx context.Context, s *lpsaSetUp) {
	if s.schedule.Alpha == 0 && !s.checkable() {
		c.Notes = append(c.Notes, "The limit is left out, as it would be slow at this size: call Limit to have it.")
		return
	}
	limit, err := s.limit(ctx)
	c.Limit = limit
	switch {
	case errors.Is(err, ErrTolerance):
		c.Notes = append(c.Notes, fmt.Sprintf("The limit is left out: %v.", err))
	case err != nil:
		c.Notes = append(c.Notes, fmt.Sprintf("There is no limit, as %v.", err))
	}
}

// addMoments adds the moments, or a note on why not. A Tolerance that is set must be met or refused.
func (c *LPSAComparison) addMoments(ctx context.Context, s *lpsaSetUp, b LPSAMomentsBuilder) error {
	plan, err := b.plan()
	if slow := err != nil || plan.work > comparedWork; slow && !b.tolerance.set {
		c.Notes = append(c.Notes, "The moments are left out, as they would be slow at this size: call Moments to have them.")
		return nil
	}
	if err == nil {
		c.Moments, err = s.moments(ctx, plan)
	}
	if errors.Is(err, ErrDiverged) || errors.Is(err, ErrTolerance) && !b.tolerance.set {
		c.Notes = append(c.Notes, fmt.Sprintf("The moments are left out: %v.", err))
		return nil
	}
	return err
}

// misfit says so if a quadratic model ends far from the runs, and sampling does not explain it.
func (c *LPSAComparison) misfit() []string {
	const fewest, stdErrs, factor = 10, 5, 1.5
	if c.Moments == nil || !c.Moments.Approximate || c.Runs.Trials < fewest {
		return nil
	}
	runs, last := c.Runs.MSE(), len(c.Runs.Steps)-1
	got, want := runs.Values[last], c.Moments.MSE().Values[last]
	if math.Abs(got-want) <= stdErrs*runs.StdErr[last] || max(got, want) <= factor*min(got, want) {
		return nil
	}
	return []string{fmt.Sprintf("The runs end with %.2g times the MSE of the quadratic model, so trust the runs. "+
		"That model holds only near the optimum, and for small steps.", got/want)}
}

// LPSAComparison holds LPSA's theory against the real algorithm. The runs should match the
// moments at every step, and the moments approach the limit, often slowly.
type LPSAComparison struct {
	Limit   *LPSALimit   // nil if a hypothesis fails, or none is known
	Moments *LPSAMoments // nil if they are out of reach; Approximate unless the problem is Quadratic or LeastSquares
	Runs    *LPSARuns
	Notes   []string // why a part is nil, or far from the runs
}

// Gap is the simulation's MSE less that of the moments, with the spread of the one and the
// error of the other. With no moments it is empty, and has a note.
func (c *LPSAComparison) Gap() Curve {
	if c.Moments == nil {
		return Curve{Name: "gap in " + mseName, InSteps: true, Notes: slices.Clone(c.Notes)}
	}
	gap := gapBetween(c.Runs.MSE(), c.Moments.MSE())
	gap.Notes = slices.Clone(c.Moments.Notes)
	return gap
}

// String is a short summary.
func (c *LPSAComparison) String() string {
	if c.Runs == nil {
		return "An empty comparison"
	}
	mse, notes := c.Runs.MSE(), slices.Concat(c.Notes, c.Runs.Notes)
	columns := mse.columns(mseName + ": simulated")
	if c.Moments != nil {
		columns = append(columns, table.Show("moments", "%.6g", c.Moments.MSE().Values))
		notes = append(notes, c.Moments.Notes...)
	}
	if c.Limit != nil {
		title := "asymptote"
		if c.Limit.Regime == Stationary {
			title = "floor"
		}
		columns = append(columns, table.Show(title, "%.4g", c.Limit.Asymptote(c.Runs.Steps...).Values))
		notes = append(notes, c.Limit.Notes...)
	}
	notes = slices.Compact(slices.Sorted(slices.Values(notes))) // the parts share some
	return fmt.Sprintf("Comparison for %s\n%s\n%s%s", c.Runs.Parameters, c.Runs.setUp(), mse.table(columns...), noteLines(notes))
}
