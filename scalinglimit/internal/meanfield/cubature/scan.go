package cubature

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/random"
)

const (
	scanReach  = 4.5 // in standard deviations
	scanPanels = 300 // whose points are 0.002 apart on average
	// scanTries is how many coarse integrals must all meet the dense one. One alone may hit a window by luck.
	scanTries = 6
	// leastEffective is the fewest points of a scramble that must, in effect, carry a mean for the scatter to measure its error.
	leastEffective = 16
)

// A scan is a random line through the law of Z, along which every variable moves. So it crosses a window
// at any slant, which no method's own points need come near. The outcomes are picked evenly, however rare.
type scan struct {
	*line
	f               *Integrand
	point           *Point
	chance          float64 // of the outcomes
	index           int     // of their combination, if they are few enough to count
	base, direction []float64
	squares         bool // the line integrates the values' squares
}

func (f *Integrand) newScan(source *rand.Rand, noise []float64) *scan {
	s := &scan{line: newLine(noise), f: f, point: f.NewPoint(), direction: f.sweepingDirection(source)}
	f.Draw(s.point, source)
	s.base = slices.Clone(s.point.Z)
	floats.AddScaled(s.base, -matrix.ShortDot(s.base, s.direction), s.direction)
	s.index, s.chance = f.chooseEvenly(s.point, source)
	values := make([]float64, f.Size)
	s.at = func(z float64, out tally) {
		floats.AddScaledTo(s.point.Z, s.base, z, s.direction)
		f.correlate(s.point, 0)
		f.At(s.point, values)
		if s.squares {
			floats.Mul(values, values)
		}
		clear(out)
		out.add(1, values)
	}
	return s
}

// sweepingDirection returns the one of some random directions along which the slowest variable is fastest.
func (f *Integrand) sweepingDirection(source *rand.Rand) (best []float64) {
	const tries = 8
	fastest := -1.0
	for range tries {
		direction := random.FillNormal(make([]float64, len(f.Factor)), source)
		floats.Scale(1/floats.Norm(direction, 2), direction)
		slowest := 1.0
		for _, row := range f.Factor {
			if deviation := floats.Norm(row, 2); deviation > 0 {
				slowest = min(slowest, math.Abs(matrix.ShortDot(row, direction))/deviation)
			}
		}
		if slowest > fastest {
			best, fastest = direction, slowest
		}
	}
	return best
}

// integrate returns the sums along the line, from some cuts and so many even panels, or nil if they do not converge.
func (s *scan) integrate(known []cut, panels int, source *rand.Rand) tally {
	s.cuts = appendEven(append(s.cuts[:0], known...), panels, scanReach, source.Float64())
	if !s.adapt(scanReach, 0.7+0.6*source.Float64(), source.Float64()-0.5) {
		return nil
	}
	return slices.Clone(s.sums)
}

// appendEven adds cuts that are evenly spaced between ±reach. The shift is a share of their spacing.
func appendEven(cuts []cut, count int, reach, shift float64) []cut {
	for j := range count {
		cuts = append(cuts, cutAt(reach*(2*(float64(j)+shift)/float64(count)-1)))
	}
	return cuts
}

// Verify implements Method. What a scan finds with dense panels, it must find with the method's own, and the known edges.
func (n *Nested) Verify() error {
	if len(n.lines) == 0 {
		return nil
	}
	s := n.f.newScan(n.source, n.noise)
	s.tolerance = max(n.tolerance, surveyTolerance)
	var known []cut
	for j, edges := range n.edges[s.index] {
		center, slope := matrix.ShortDot(n.f.Factor[j], s.base), matrix.ShortDot(n.f.Factor[j], s.direction)
		for _, e := range edges {
			known = e.appendCuts(known, center, slope, 0, scanReach)
		}
	}
	dense := s.integrate(known, scanPanels, n.source)
	if dense == nil {
		return nil // the line has hundreds of edges, which any method meets
	}
	for range scanTries {
		for c, mean := range s.integrate(known, 0, n.source).means() {
			size := max(dense.sizes()[c], n.sums.sizes()[c]/s.chance)
			if math.Abs(mean-dense[c]) > lineSlack*s.tolerance*size+n.noise[c] {
				return ErrMissed
			}
		}
	}
	return nil
}

// Verify implements Method. A mean whose square is a share q of the mean square rests, in effect, on that share of the points.
func (s *Sampled) Verify() error {
	line := s.f.newScan(s.source, make([]float64, s.f.Size))
	line.tolerance = loosest
	first := line.integrate(nil, scanPanels, s.source)
	line.squares = true
	second := line.integrate(nil, scanPanels, s.source)
	if first == nil || second == nil {
		return nil
	}
	weight, squared := line.chance*s.f.cases(), line.chance*s.f.cases()
	if s.summed {
		weight, squared = line.chance, line.chance*line.chance
	}
	for c, size := range s.sums.sizes() {
		size = max(size, weight*first.sizes()[c])
		if leastEffective*squared*second[c] > float64(len(s.rule.Weights))*size*size {
			return ErrMissed
		}
	}
	return nil
}
