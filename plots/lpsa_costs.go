package plots

import (
	"fmt"
	"math"

	"github.com/scalinglab/scalinglab/plots/internal/chart"
	sl "github.com/scalinglab/scalinglab/scalinglimit"
)

// Projections returns a chart of LPSA's MSE against the mean number of projections so far,
// which for Local SGD are rounds of communication. It takes moments, runs, comparisons and tunings.
func Projections(results ...Result) Figure {
	return against("Projections", results, axis{
		least: 1,
		at:    func(_ sl.LPSAParameters, _, projections float64) float64 { return projections },
		label: func(p sl.LPSAParameters) string {
			if p.Clients > 0 {
				return "rounds of communication"
			}
			return "projections"
		},
	})
}

// Cost returns a chart of LPSA's MSE against the mean cost so far, given that of a gradient step
// and of a projection, as in [sl.LPSATuneBuilder.Costs]. It takes what [Projections] does.
func Cost(gradient, projection float64, results ...Result) Figure {
	if sum := gradient + projection; !(gradient >= 0 && projection >= 0 && sum > 0) || math.IsInf(sum, 1) {
		return failed("Cost: the costs are %g and %g; they must be finite, not negative, and not both 0", gradient, projection)
	}
	return against("Cost", results, axis{
		least: math.SmallestNonzeroFloat64,
		at: func(p sl.LPSAParameters, steps, projections float64) float64 {
			if p.Debiased {
				steps *= 2
			}
			return gradient*steps + projection*projections
		},
		label: func(p sl.LPSAParameters) string { return costLabel(p, gradient, projection) },
		caveat: func(t *sl.LPSATuning) string {
			if t.GradientCost == gradient && t.ProjectionCost == projection {
				return ""
			}
			return fmt.Sprintf("The plan was tuned for other costs, %g a step and %g a %s, at which it costs %.6g. It may not be the best at these.",
				t.GradientCost, t.ProjectionCost, projectionWord(t.Parameters), t.Spent[len(t.Spent)-1])
		},
	})
}

// LPSATuning returns a chart of the MSE against the cost so far, for the tuned schedule and
// for the best that projects at every step. Pass it tuned.LPSATuning.
func LPSATuning(t *sl.LPSATuning) Figure {
	if t == nil || len(t.Spent) == 0 {
		return failed("LPSATuning: the result %w", errNil)
	}
	names := planNames(t)
	f := Line(names[0], t.Spent, t.Course.Values).Line(names[1], t.EveryStep.Spent, t.EveryStep.Course.Values)
	if t.Target > 0 {
		f = f.HLine("target", t.Target)
	} else {
		f = f.VLine("budget", t.Budget)
	}
	return f.LogX().LogY().YLabel("mean squared error").XLabel(costLabel(t.Parameters, t.GradientCost, t.ProjectionCost)).withNotes(t.Notes...)
}

// projectionWord is what a model's users call a projection.
func projectionWord(p sl.LPSAParameters) string {
	if p.Clients > 0 {
		return "round"
	}
	return "projection"
}

func costLabel(p sl.LPSAParameters, step, projection float64) string {
	return fmt.Sprintf("expected cost, at %g a step and %g a %s", step, projection, projectionWord(p))
}

// planNames are those of the best plan, and of the best that projects at every step.
func planNames(t *sl.LPSATuning) [2]string {
	name := func(what string, p sl.LPSAPlan) string {
		return fmt.Sprintf("%s: %d steps, %.0f %ss", what, p.Steps, p.Projections, projectionWord(p.Parameters))
	}
	return [2]string{name("tuned", t.LPSAPlan), name("every step", t.EveryStep)}
}

// An axis measures what a run has spent, from some least amount.
type axis struct {
	least  float64
	at     func(p sl.LPSAParameters, steps, projections float64) float64
	label  func(p sl.LPSAParameters) string
	caveat func(t *sl.LPSATuning) string // on drawing a tuning against the axis; it may be nil
}

// place moves a curve of steps onto the axis. Of the steps that fall on one place, as those
// within a round may, it keeps the first.
func (a axis) place(p sl.LPSAParameters, c sl.Curve, projections func(i int) float64) sl.Curve {
	var kept []int
	var places []float64
	for i, steps := range c.Times {
		if x := a.at(p, steps, projections(i)); x >= a.least && (kept == nil || x > places[len(places)-1]) {
			kept, places = append(kept, i), append(places, x)
		}
	}
	c.Times, c.Values, c.StdErr, c.Error = places, pick(c.Values, kept), pick(c.StdErr, kept), nil
	return c
}

// against draws the MSE of each result on an axis. The tunings come last.
func against(verb string, results []Result, a axis) Figure {
	var tunings []*sl.LPSATuning
	var others []Result
	for _, result := range results {
		if tuned, ok := result.(*sl.LPSATuned); ok && tuned != nil {
			result = tuned.LPSATuning
		}
		if t, ok := result.(*sl.LPSATuning); ok && t != nil && len(t.Spent) > 0 {
			tunings = append(tunings, t)
		} else {
			others = append(others, result)
		}
	}
	var f Figure
	var next chart.Color
	draw := func(f Figure, name string, color chart.Color, p sl.LPSAParameters, mse sl.Curve, simulated bool) Figure {
		next = max(next, color+1)
		if len(mse.Times) == 0 {
			return f.Note(name + " is left out, as it ends before its first " + projectionWord(p) + ".")
		}
		return f.stepCurve(verb, name, color, mse, simulated).XLabel(a.label(p))
	}
	if others != nil || tunings == nil {
		f = eachLPSA(verb, others, func(f Figure, s side, curves lpsaCurves) Figure {
			counts := curves.Projections().Values
			mse := a.place(*s.lpsa, curves.MSE(), func(i int) float64 { return counts[i] })
			return draw(f, s.name, s.color, *s.lpsa, mse, s.simulated)
		})
	}
	for _, t := range tunings {
		if a.caveat != nil {
			f = f.Note(a.caveat(t))
		}
		for k, plan := range []sl.LPSAPlan{t.LPSAPlan, t.EveryStep} {
			p, steps := plan.Parameters, plan.Course.Times
			mse := a.place(p, plan.Course, func(i int) float64 { return p.ExpectedProjections(int(steps[i])) })
			f = draw(f, planNames(t)[k], next, p, mse, mse.Simulated).withNotes(t.Notes...)
		}
	}
	return f.YLabel(lpsaMSELabel)
}
