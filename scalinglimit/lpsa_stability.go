package scalinglimit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/finite/lpsarounds"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// Stability finds the constant step past which the mean squared error grows without bound, with the
// model's projections and variants. It ignores Steps. For Logistic and StochasticGradient it is that
// of the quadratic model at the optimum. If the search cannot tell, the error is [ErrTolerance].
func (m LPSAModel) Stability() (*LPSAStability, error) {
	return m.StabilityContext(context.Background())
}

// StabilityContext is Stability, stopped by the context.
func (m LPSAModel) StabilityContext(ctx context.Context) (*LPSAStability, error) {
	if err := m.needRoundsSize("Stability"); err != nil {
		return nil, err
	}
	return promptly(ctx, m, m.stability)
}

func (m LPSAModel) stability(ctx context.Context) (*LPSAStability, error) {
	s, err := m.Steps(1, 0).setUpForAnyStep(ctx)
	if err != nil {
		return nil, err
	}
	work := s.shape.LeapWork(s.schedule, largest)
	if err := need(work <= maxRecursionWork/100, "for Stability, the work of testing one step, in nanoseconds or so,", work,
		"at most 1e11: take a shorter period, or fewer clients"); err != nil {
		return nil, err
	}
	system, err := s.rounds(ctx)
	if err != nil {
		return nil, err
	}
	step, err := system.LargestStable(ctx, s.schedule, largest)
	if err != nil {
		return nil, undecided("the search for the largest stable step", err)
	}
	result := &LPSAStability{Parameters: s.parameters, Step: step, Approximate: !s.model.Exact(), Notes: s.notes}
	result.Parameters.InitialStep = min(max(step, 1/largest), largest)
	if math.IsInf(step, 1) {
		result.Notes = append(result.Notes, "Every step up to 1e15, the most that Steps allows, is stable. Larger ones were not tried.")
	} else {
		result.Error = lpsarounds.EdgeAccuracy * step
	}
	if step < 1/largest {
		result.Notes = append(result.Notes, "Steps allows nothing below 1e-15, so no constant step that it takes is stable: rescale the variables.")
	}
	if result.Approximate {
		result.Notes = append(result.Notes, "This is the step for the problem's quadratic model at its optimum, with the noise that it has there. "+
			"A smaller one can still throw the iterates far from it: check with Simulate.")
	}
	return result, nil
}

// LPSAStability is the largest stable step of an [LPSAModel].
type LPSAStability struct {
	Parameters  LPSAParameters // with that step, or the nearest that Steps allows
	Step        float64        // is stable; +Inf if every step up to 10¹⁵ is
	Error       float64        // Step + Error is not
	Approximate bool           // the problem was replaced by its quadratic model
	Notes       []string
}

// String is a short summary.
func (s *LPSAStability) String() string {
	return fmt.Sprintf("Stability of %s\nThe largest stable constant step is %.4g.%s", s.Parameters, s.Step, noteLines(s.Notes))
}

// Save is as [Limit.Save].
func (s *LPSAStability) Save(path string) error { return save(path, s) }

// needStable refuses a constant step that is shown to be unstable, on the quadratic model if the
// problem is not exact. With no verdict the verb goes on, since the moments watch for divergence themselves.
func (s *lpsaSetUp) needStable(ctx context.Context) error {
	system, err := s.rounds(ctx)
	if err != nil || s.checked {
		return err
	}
	stable, err := system.Stable(ctx, s.schedule)
	s.checked = stable || errors.As(err, new(*fault.UndecidedError))
	if s.checked {
		return nil
	} else if err != nil {
		return err
	}
	what := "the error"
	if !s.model.Exact() {
		what = "the error of the quadratic model at the optimum"
	}
	step, err := system.LargestStable(ctx, s.schedule, s.schedule.Eta0)
	advice := fmt.Sprintf("the largest stable step is %.4g", step)
	if err != nil {
		advice = err.Error()
	} else if math.IsInf(step, 1) { // it lies in a narrow band
		advice = "take a smaller one"
	}
	return cmp.Or(context.Cause(ctx), fmt.Errorf("%s %w in mean square, as the constant step %g in Steps is not stable: %s", what, ErrDiverged, s.schedule.Eta0, advice))
}
