package cubature

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/scalinglab/scalinglab/scalinglimit/internal/numeric/matrix"
)

const (
	surveyLines     = 6    // along each variable, in mirrored pairs; the first pair is only for a close look
	surveyTolerance = 1e-7 // which decides how faint an edge may be
	surveyReach     = 7.0  // in standard deviations
	surveyEvery     = 32   // averages, while the integrand is smooth
	surveyMargin    = 0.02 // around an edge, within which no other is sought, so that a patch of rounding noise is soon passed
	densePanels     = 96   // of a dense line, whose points are then 0.015 apart at most
	waryPanels      = 4096 // of a wary survey's, which outdoes any scan
	denseCases      = 16   // the most combinations of outcomes that get dense lines
	nearZero        = 1e-7 // where the panels of a close look meet, so that it sees any window around 0
	offCenter       = 0.3  // where those of the other lines do, so that a kink at 0 lies well inside one
	narrow          = 0.25 // the width, in standard deviations, below which a feature gets cuts of its own
	tails           = 6    // how many of its widths a blurred edge reaches
)

// survey holds the edges that lie at a fixed value of one variable U.
//
// They matter when two variables are nearly equal. A perceptron learns only where its field and its teacher's
// differ in sign: a wedge that any grid misses once the error is small. So the survey makes the
// variables independent, which opens the wedge, and there finds its sides.
type survey struct {
	edges [][][]edge // by combination of outcomes and variable, in the units of U
	edged bool       // some have been found
	// slanted says that a line has met a jump at no fixed value of its variable. That may be the side of a wedge that has no cuts.
	slanted bool
	wary    bool
	bases   [][]float64
	age     int // in fresh averages

	// For the combination that is being integrated:
	current   [][]edge
	rough     []bool // by axis
	lastRough int
}

// findEdges brings the edges up to date.
func (n *Nested) findEdges(fresh bool) {
	first := n.edges == nil
	if first {
		n.edges, n.rough = make([][][]edge, int(n.f.cases())), make([]bool, len(n.lines))
		for range surveyLines / 2 {
			n.f.Draw(n.point, n.source)
			n.bases = append(n.bases, slices.Clone(n.point.Z), floats.ScaleTo(make([]float64, len(n.lines)), -1, n.point.Z))
		}
	}
	if fresh {
		n.age++
	}
	due, closest := fresh && n.age%surveyEvery == 0, densePanels
	if n.wary {
		closest = waryPanels
	}
	if !first && !due && !n.wary && !n.anyRough() {
		return
	}
	for index := range n.edges {
		if first {
			n.edges[index] = make([][]edge, len(n.lines))
		}
		n.f.choose(n.point, index)
		panels := 0
		switch {
		case first && (index < denseCases || n.wary):
			panels = closest
		case fresh && n.wary, due && index < denseCases && n.anyRough():
			panels = densePanels
		case first, due:
			panels = 1
		}
		for axis, before := range n.edges[index] {
			found := n.edgesOf(axis, before, panels)
			if len(found) < len(before) && panels < closest { // a narrow window may have moved
				found = n.edgesOf(axis, before, closest)
			}
			n.edges[index][axis] = found
			n.edged = n.edged || len(found) > 0
		}
	}
	if (first || due) && n.slanted && n.f.thinness() < narrow && n.f.hasWedge() {
		n.err = ErrMissed
	}
}

// edgesOf returns the edges of one variable that two lines agree on, in increasing order.
// The lines of the close look have so many more panels, and are left out if that is 0.
func (n *Nested) edgesOf(axis int, before []edge, panels int) (agreed []edge) {
	p, l := n.point, n.lines[axis]
	deviation := floats.Norm(n.f.Factor[axis], 2)
	if deviation == 0 {
		return nil
	}
	l.tolerance, l.margin = surveyTolerance, surveyMargin
	l.at = func(z float64, out tally) {
		p.Z[axis], p.U[axis] = z, deviation*z
		n.f.At(p, n.values)
		if math.IsNaN(n.values[0]) { // where the integrand ceases to have a value may be an edge too
			floats.ScaleTo(n.values, 1/rounding, n.noise)
		}
		clear(out)
		out.add(1, n.values)
	}
	var seen []edge
	windows := appendWindows(nil, before, deviation)
	for i, base := range n.bases {
		isClose, middle := i < 2, offCenter*n.jitter
		if isClose && panels == 0 {
			continue
		}
		copy(p.Z, base)
		n.f.Decorrelate(p)
		l.cuts = append(l.cuts[:0], windows...)
		if isClose {
			middle = nearZero
			l.cuts = appendEven(l.cuts, panels, surveyReach, base[axis]-math.Floor(base[axis]))
		}
		l.adapt(surveyReach, n.jitter*(1+0.1*float64(i)), middle)
		p.Impossible = false
		found := slices.DeleteFunc(l.edges, func(e edge) bool { return e.width > narrow/4 })
		slices.SortFunc(found, byPlace)
		for _, e := range found {
			if slices.ContainsFunc(seen, e.meets) && !slices.ContainsFunc(agreed, e.meets) {
				agreed = append(agreed, e)
			}
		}
		seen, windows = append(seen, found...), appendWindows(windows, found, 1)
	}
	n.slanted = n.slanted || slices.ContainsFunc(seen, func(e edge) bool { return e.isJump() && !slices.ContainsFunc(agreed, e.meets) })
	slices.SortFunc(agreed, byPlace)
	for i, e := range agreed {
		agreed[i] = edge{cut{deviation * (e.lo - sliver), deviation * (e.hi + sliver)}, deviation * e.width}
	}
	return slices.DeleteFunc(agreed, func(e edge) bool { return !n.shows(axis, e) })
}

// shows reports whether the integrand bends at an edge when the other variables follow their law, given
// that this one is there. One that does not lies where no sample goes.
func (n *Nested) shows(axis int, e edge) bool {
	const (
		tries = 24
		step  = 1e-5 // in standard deviations
		bend  = 1e-9 // a second difference, relative to the values, that is more than a smooth function has
	)
	p, row := n.point, n.f.Factor[axis]
	variance, middle := matrix.ShortDot(row, row), (e.lo+e.hi)/2
	δ, source := max(e.width, step*math.Sqrt(variance)), rand.New(rand.NewPCG(0, 0))
	p.Impossible = true
	defer func() { p.Impossible = false }()
	difference := make(tally, 2*n.f.Size)
	for range tries {
		n.f.drawGiven(p, axis, middle, source)
		clear(difference)
		for i, weight := range []float64{1, -2, 1} {
			p.U[axis] = middle + δ*(float64(i)-0.9) // off the edge itself
			n.f.At(p, n.values)
			difference.add(weight, n.values)
		}
		for c, second := range difference.means() {
			if !(math.Abs(second) <= bend*math.Abs(n.values[c])+n.noise[c]) {
				return true
			}
		}
	}
	return false
}

func byPlace(a, b edge) int { return cmp.Compare(a.lo, b.lo) }

// meets reports whether two edges are one, as nearly as a kink is located.
func (e edge) meets(other edge) bool { return math.Abs(e.lo-other.lo) <= e.width+other.width+1e-8 }

// appendWindows adds a cut between each two increasing edges that are close, so that the next line sees what lies there.
func appendWindows(cuts []cut, edges []edge, unit float64) []cut {
	for i := 1; i < len(edges); i++ {
		if lo, hi := edges[i-1].hi/unit, edges[i].lo/unit; hi-lo < 2*narrow {
			cuts = append(cuts, cutAt((lo+hi)/2))
		}
	}
	return cuts
}

// enter prepares for a combination of outcomes. An axis is rough if the plan says so, or it moves a variable with an edge.
func (n *Nested) enter(index int) {
	n.current = n.edges[index]
	for axis := range n.rough {
		n.rough[axis] = n.rungs[axis] == len(n.ladder)
		for j := axis; j < len(n.rough); j++ {
			n.rough[axis] = n.rough[axis] || len(n.current[j]) > 0 && n.f.Factor[j][axis] != 0
		}
		if n.rough[axis] {
			n.lastRough = axis
		}
	}
}

// cutsAlong adds the cuts that the edges make on an axis, given the outer ones. The inner axes blur an edge.
func (n *Nested) cutsAlong(axis int, reach float64, cuts []cut) []cut {
	for j := axis; j < len(n.current); j++ {
		row := n.f.Factor[j]
		if len(n.current[j]) == 0 || row[axis] == 0 {
			continue
		}
		center, slope, blur := matrix.ShortDot(row[:axis], n.point.Z), row[axis], floats.Norm(row[axis+1:], 2)
		for _, e := range n.current[j] {
			cuts = e.appendCuts(cuts, center, slope, blur, reach)
		}
	}
	return cuts
}

// appendCuts adds the edge's cuts on a line along which its variable is center + slope·z, give or take the blur.
func (e edge) appendCuts(cuts []cut, center, slope, blur, reach float64) []cut {
	a, b, width := (e.lo-center)/slope, (e.hi-center)/slope, (blur+e.width)/math.Abs(slope)
	switch {
	case slope == 0 || width > narrow || math.Abs(a) > reach+tails*width:
		return cuts
	case width == 0:
		return append(cuts, cut{min(a, b), max(a, b)})
	default:
		return append(cuts, cutAt(a-tails*width), cut{min(a, b), max(a, b)}, cutAt(a+tails*width))
	}
}
