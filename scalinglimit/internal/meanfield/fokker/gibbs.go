package fokker

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/legendre"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/run/fault"
)

// negligibleLog is how far below its peak a log density no longer counts: e⁻⁴⁵ is lost in rounding.
const negligibleLog = 45

// widestDomain is a width of the domain that only a heavy tail needs, as settings are at most 1e15.
const widestDomain = 1e30

// setGibbsLaws sets every lane to the Gibbs law μ ∝ exp(2∫G dx/Λ), the steady state for fixed order
// parameters, and updates the averages. It reports whether it found each law. If one has no finite variance,
// it sets s.escapes.
func (s *solver) setGibbsLaws(ctx context.Context, orders []float64) bool {
	s.base = s.field(0, orders)
	for _, l := range s.lanes {
		for _, c := range l.cells {
			c.freezeDrift(l.scaled(s.base), l.signal)
		}
		if !s.gibbs(ctx, l) {
			return false
		}
	}
	s.updateAverages()
	return true
}

// gibbs widens and refines a lane's mesh until it holds the Gibbs law.
func (s *solver) gibbs(ctx context.Context, l *lane) bool {
	original := slices.Clone(l.cells)
	for s.spend(len(l.cells)) && ctx.Err() == nil {
		logs := l.logDensity(l.variance * s.base.Diffusion)
		below, above := l.tailShares(logs)
		if l.cells[len(l.cells)-1].hi-l.cells[0].lo > widestDomain {
			followed := below // widen goes on to the upper tail only once the lower has died out
			if below <= -negligibleLog {
				followed = above
			}
			s.escapes = s.escapes || !(followed < 0) // a lighter tail may yet die out
			break
		}
		if s.widen(l, below, above) {
			continue
		}
		var mass float64
		for i, c := range l.cells {
			var values legendre.Samples
			for q := range values {
				values[q] = c.width() * math.Exp(logs[i][q])
			}
			c.mass = values.Series()
			mass += c.mass[0]
		}
		for _, c := range l.cells {
			for k := range c.mass {
				c.mass[k] /= mass
			}
		}
		if !s.refineGibbs(l, logs) {
			return !math.IsNaN(mass)
		}
	}
	l.cells = original
	return false
}

// logDensity returns 2∫G dx/Λ at each cell's nodes, less its largest value.
func (l *lane) logDensity(diffusion float64) []legendre.Samples {
	const last = legendre.Points - 1
	logs := make([]legendre.Samples, len(l.cells))
	peak, level, highest := 0, 0.0, math.Inf(-1)
	for i, c := range l.cells {
		logs[i] = c.logDensityRise(diffusion)
		if top := level + slices.Max(logs[i][:]); top > highest {
			peak, highest = i, top
		}
		level += logs[i][last]
	}
	// Summing outwards from the peak keeps the digits that matter.
	raise := func(i int, by float64) { floats.AddConst(by, logs[i][:]) }
	raise(peak, -slices.Max(logs[peak][:]))
	for i := peak + 1; i < len(logs); i++ {
		raise(i, logs[i-1][last])
	}
	for i := peak - 1; i >= 0; i-- {
		raise(i, logs[i+1][0]-logs[i][last])
	}
	// Rounding on the way up a long, steep slope can misplace the peak.
	highest = 0
	for i := range logs {
		highest = max(highest, slices.Max(logs[i][:]))
	}
	for i := range logs {
		raise(i, -highest)
	}
	return logs
}

// logDensityRise returns 2∫G dx/Λ from the cell's left end to each node.
func (c *cell) logDensityRise(diffusion float64) (logs legendre.Samples) {
	drift := c.drift.Series()
	for q, s := range legendre.Nodes {
		logs[q] = 2 * c.width() * drift.MeanTo(s) / diffusion
	}
	return logs
}

// findLowerPotential looks far beyond the lanes' ends, past barriers that no run would cross, for
// places where the Gibbs law rises to its peak again. It returns the first that it finds.
func (s *solver) findLowerPotential() (places []float64) {
	var undefined error // the drift need not be sound so far out
	defer fault.Catch(&undefined)
	const last = legendre.Points - 1
	for _, l := range s.lanes {
		diffusion := l.variance * s.base.Diffusion
		logs := l.logDensity(diffusion)
		lo, hi := l.cells[0].lo, l.cells[len(l.cells)-1].hi
		atLo, atHi := logs[0][0], logs[len(logs)-1][last] // the log density at the ends; it is 0 at the peak
		// Cells that widen geometrically reach a few hundred times the lane's width.
		for width, end := (hi-lo)/8, 100*(hi-lo); width < end; width *= 1.5 {
			below, above := s.newCells(l, lo-width, lo)[0], s.newCells(l, hi, hi+width)[0]
			down, up := below.logDensityRise(diffusion), above.logDensityRise(diffusion)
			atLo -= down[last]
			for q := range up { // with no outward drift, a rise is an error of interpolation
				if atLo+down[q] > 0 && slices.Min(below.drift[:]) < 0 {
					return []float64{below.x[q]}
				}
				if atHi+up[q] > 0 && slices.Max(above.drift[:]) > 0 {
					return []float64{above.x[q]}
				}
			}
			lo, hi = below.lo, above.hi
			atHi += up[last]
		}
	}
	return nil
}

// tailShares returns the logarithm of each tail's share of the second moment, which is about its density
// times (width/core)³. It is +Inf where the density still rises.
func (l *lane) tailShares(logs []legendre.Samples) (below, above float64) {
	const last = legendre.Points - 1
	first, final := l.cells[0], l.cells[len(l.cells)-1]
	var core float64 // the width over which the density is within a factor e of its peak
	for i, c := range l.cells {
		if slices.Max(logs[i][:]) > -1 {
			core += c.width()
		}
	}
	share := func(logDensity, outwardDrift float64) float64 {
		if outwardDrift > 0 {
			return math.Inf(1)
		}
		return logDensity + 3*math.Log((final.hi-first.lo)/core)
	}
	return share(logs[0][0], -first.drift[0]), share(logs[len(logs)-1][last], final.drift[last])
}

// widen doubles the domain at an end whose tail, by its share, has not died out.
func (s *solver) widen(l *lane, below, above float64) bool {
	lo, hi := l.cells[0].lo, l.cells[len(l.cells)-1].hi
	switch {
	case below > -negligibleLog:
		l.cells = slices.Insert(l.cells, 0, s.newCells(l, lo-(hi-lo), lo)...)
	case above > -negligibleLog:
		l.cells = append(l.cells, s.newCells(l, hi, hi+(hi-lo))...)
	default:
		return false
	}
	return true
}

// refineGibbs halves the cells that resolve the law too coarsely, and reports whether it did.
func (s *solver) refineGibbs(l *lane, logs []legendre.Samples) bool {
	counts := func(logs legendre.Samples) bool { return slices.Max(logs[:]) > -negligibleLog }
	from, to := slices.IndexFunc(logs, counts), len(logs)-1
	for to > 0 && !counts(logs[to]) {
		to--
	}
	const steepest = 20 // the most that the log density may change in a cell, for its nodes to see it
	l.width = 0         // so errorRatio ignores a rough drift. That is judged below, as it matters on a barrier too
	var cells []*cell
	for i, c := range l.cells {
		turns := slices.Max(c.drift[:]) > 0 && slices.Min(c.drift[:]) < 0 // so a peak may hide inside
		steep := slices.Max(logs[i][:])-slices.Min(logs[i][:]) > steepest
		rough := from <= i && i <= to && c.roughness*c.width()/(l.variance*s.base.Diffusion) > 10*s.tolerance
		if c.divisible() && (steep && (turns || counts(logs[i])) || rough || s.errorRatio(l, c, &c.mass) > splitRatio) {
			cells = append(cells, s.split(l, c, (c.lo+c.hi)/2)...)
		} else {
			cells = append(cells, c)
		}
	}
	refined := len(cells) > len(l.cells)
	l.cells = cells
	return refined
}
