package cubature

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
)

// thinness is the least share of a variable's deviation that the earlier ones leave open. Shares of exactly 0 do not count.
func (f *Integrand) thinness() float64 {
	least := 1.0
	for i, row := range f.Factor {
		if row[i] > 0 {
			least = min(least, row[i]/floats.Norm(row, 2))
		}
	}
	return least
}

// hides reports whether a value that was 0 at every point of some sums is not 0 once the variables are
// independent. Unless they are exactly dependent, it then lives in a wedge so thin that any method may miss it.
func (f *Integrand) hides(sums tally) bool {
	const tries = 64
	if len(f.Factor) == 0 || !slices.Contains(sums.sizes(), 0) {
		return false
	}
	for i, row := range f.Factor {
		if row[i] == 0 && matrix.ShortDot(row, row) > 0 {
			return false
		}
	}
	p, values, source := f.NewPoint(), make([]float64, f.Size), rand.New(rand.NewPCG(0, 0))
	for range tries {
		f.Draw(p, source)
		f.Decorrelate(p)
		f.At(p, values)
		for c, size := range sums.sizes() {
			if size == 0 && math.Abs(values[c]) > 0 {
				return true
			}
		}
	}
	return false
}

// hasWedge reports whether two jumps, at any slant, close in on each other as the variables grow dependent.
// It looks along random lines, with the variables pulled apart by two amounts.
func (f *Integrand) hasWedge() bool {
	const (
		lines  = 6
		reach  = 4.0
		closer = 4 // the ratio of the two amounts
	)
	p, source := f.NewPoint(), rand.New(rand.NewPCG(0, 0))
	for range lines {
		f.Draw(p, source)
		direction := slices.Clone(p.Z)
		floats.Scale(1/floats.Norm(direction, 2), direction)
		f.Draw(p, source)
		base := slices.Clone(p.Z)
		wide := f.jumpsAlong(p, base, direction, narrow, -reach, reach)
		for i := 1; i < min(len(wide), lines); i++ {
			width := wide[i] - wide[i-1]
			near := f.jumpsAlong(p, base, direction, narrow/closer, wide[i-1]-width, wide[i]+width)
			for j := 1; j < len(near); j++ {
				if near[j]-near[j-1] < width/2 {
					return true
				}
			}
		}
	}
	return false
}

// jumpsAlong returns the increasing places of the jumps on a stretch of a line, with each thin variable
// given that share of its deviation.
func (f *Integrand) jumpsAlong(p *Point, base, direction []float64, share, lo, hi float64) (places []float64) {
	const panels = 16
	l, values := newLine(make([]float64, f.Size)), make([]float64, f.Size)
	l.tolerance, l.margin, p.Impossible = surveyTolerance, 1e-3, true
	l.at = func(z float64, out tally) { // z runs from −1 to 1
		floats.AddScaledTo(p.Z, base, lo+(hi-lo)*(z+1)/2, direction)
		f.correlate(p, 0)
		for i, row := range f.Factor {
			if deviation := math.Sqrt(matrix.ShortDot(row, row)); row[i] > 0 && row[i] < narrow*deviation {
				p.U[i] += (share*deviation - row[i]) * p.Z[i]
			}
		}
		f.At(p, values)
		clear(out)
		if !math.IsNaN(values[0]) {
			out.add(1, values)
		}
	}
	l.cuts = appendEven(nil, panels, 1, offCenter)
	l.adapt(1, 1, offCenter)
	for _, e := range l.edges {
		if e.isJump() {
			places = append(places, lo+(hi-lo)*(e.lo+1)/2)
		}
	}
	slices.Sort(places)
	return places
}

func (e edge) isJump() bool { return e.hi > e.lo }
