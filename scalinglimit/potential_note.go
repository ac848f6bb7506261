package scalinglimit

import (
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/fault"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/fokker"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/joint"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/landscape"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/sde"
)

// A well is a trap if it is this deep, and holds this much more of its signal's coordinates
// than the Gibbs law would leave there, both as a share and as a ratio.
const (
	trapDepth  = 3 // in temperatures
	trapExcess = 0.01
	trapRatio  = 1.5
)

// trap is a well that holds coordinates out of equilibrium.
type trap struct {
	profile       *landscape.Profile
	well          int
	signal        float64
	held, settled float64 // its shares of that signal's coordinates: now, and in the Gibbs law
	weight        float64 // the excess, as a share of all coordinates
}

// metastability returns a note on the fullest trap at the last time, or failing that at the
// middle or first one. It looks beyond where the solver went, so a user's function may fail
// here though the solution is good: there is then no note.
func metastability(problem *fokker.Problem, solution *fokker.Solution) []string {
	var ignored error
	defer fault.Catch(&ignored)
	last := len(problem.Times) - 1
	for _, time := range slices.Compact([]int{last, last / 2, 0}) {
		fullest, rugged := fullestTrap(problem, solution, time)
		if fullest.profile != nil {
			return []string{fullest.describe(problem, problem.Times[time])}
		}
		if !rugged {
			break
		}
	}
	return nil
}

// fullestTrap searches every solved value of the signal at the index of a time. It also
// reports whether any of them has several wells.
func fullestTrap(problem *fokker.Problem, solution *fokker.Solution, time int) (fullest trap, rugged bool) {
	field := fieldAt(problem, solution, time)
	if !(field.Diffusion > 0) {
		return fullest, false
	}
	for _, stratum := range solution.Strata {
		for node, signal := range stratum.Rule.Values {
			land := landscape.Enclose(driftOf(&problem.Equation, field, signal), field.Diffusion/2, meshOf(problem, &stratum, time, node))
			wells := land.Wells()
			if len(wells) < 2 {
				continue
			}
			rugged = true
			wells = slices.DeleteFunc(wells, func(well int) bool { return land.Depth(well) < trapDepth*land.Temperature })
			if len(wells) == 0 {
				continue
			}
			profile := land.Profile(5e-3)
			shares := profile.Shares()
			for _, well := range wells {
				lo, hi := land.Basin(well)
				held := problem.Start.Below(hi-problem.Lean*signal) - problem.Start.Below(lo-problem.Lean*signal)
				// A steady state has forgotten the trap, so there the start says what falls in.
				if densities := stratum.Densities[time]; densities != nil && !math.IsInf(problem.Times[time], 1) {
					below := joint.Below(&densities[node], lo, hi)
					held = below[1] - below[0]
				}
				excess := held - shares[well]
				if weight := excess * stratum.Rule.Weights[node]; excess >= trapExcess && held >= trapRatio*shares[well] && weight > fullest.weight {
					fullest = trap{profile, well, signal, held, shares[well], weight}
				}
			}
		}
	}
	return fullest, rugged
}

func (t trap) describe(problem *fokker.Problem, time float64) string {
	who := "the coordinates"
	if lo, hi := problem.Signal.Range(); lo < hi {
		who += fmt.Sprintf(" with ξ = %.4g", t.signal)
	}
	escape := "over 1e+300"
	if mean := t.profile.EscapeTime(t.well); mean < 1e300 {
		escape = fmt.Sprintf("about %.2g", mean)
	}
	well := t.profile.Turns[t.well].X
	if math.IsInf(time, 1) {
		return fmt.Sprintf("The way to this state is metastable: %.0f%% of %s start in the well at x = %.3g, where %.0f%% end up, and their mean time to escape is %s.",
			100*t.held, who, well, 100*t.settled, escape)
	}
	return fmt.Sprintf("The dynamics are metastable: at t = %.4g the well at x = %.3g holds %.0f%% of %s, against %.0f%% in equilibrium, and their mean time to escape is %s.",
		time, well, 100*t.held, who, 100*t.settled, escape)
}

// fieldAt returns a solution's coefficients at the index of a time.
func fieldAt(problem *fokker.Problem, solution *fokker.Solution, time int) fokker.Field {
	t := problem.Times[time]
	if math.IsInf(t, 1) {
		t = 0 // a steady field is the same at any time
	}
	return problem.Field(t, solution.Averages[time][:problem.Feedback])
}

// driftOf returns the drift G as a function of x.
func driftOf(equation *fokker.Equation, field fokker.Field, signal float64) func(x float64) float64 {
	return func(x float64) float64 { return sde.Drift(equation, &field, x, signal) }
}

// meshOf returns the points at which to look for wells: the solver's mesh for one node of a
// stratum, which is fine at kinks, and an even one over that, the start, the signal and 0.
func meshOf(problem *fokker.Problem, stratum *fokker.Stratum, time, node int) []float64 {
	signal := stratum.Rule.Values[node]
	lo, hi := problem.Start.Range()
	mesh := []float64{0, signal, lo + problem.Lean*signal, hi + problem.Lean*signal}
	if densities := stratum.Densities[time]; densities != nil {
		mesh = append(mesh, densities[node].Edges...)
	}
	if lo, hi = slices.Min(mesh), slices.Max(mesh); lo == hi {
		lo, hi = -1, 1
	}
	margin := (hi - lo) / 8
	mesh = append(mesh, LinSpace(lo-margin, hi+margin, 24)...)
	slices.Sort(mesh)
	return slices.Compact(mesh)
}
