package scene

import (
	"fmt"
	"slices"

	"github.com/scalinglab/scalinglab/plots/internal/chart"
)

// panel is a chart's panel with its ranges chosen.
type panel struct {
	chart.Panel
	x, y Scale
}

// ranged returns the panels of every frame. Each keeps one x range throughout.
func ranged(frames []chart.Frame) [][]panel {
	all := make([][]panel, len(frames))
	for j, first := range frames[0].Panels {
		x := newExtent(first.X)
		ys := make([]extent, len(frames))
		for i, f := range frames {
			x.axis.Focus, ys[i] = f.Panels[j].X.Focus, newExtent(f.Panels[j].Y)
			measure(f.Panels[j], &x, &ys[i])
		}
		for i, f := range frames {
			all[i] = append(all[i], panel{f.Panels[j], x.scale(), ys[i].scale()})
		}
	}
	return all
}

// measure adds what the panel draws to the extents of its axes.
func measure(p chart.Panel, x, y *extent) {
	if h := newHeat(p); h != nil {
		x.add(h.XEdges...)
		y.add(h.YEdges...)
		return
	}
	y.pad, y.ground = 0.05, !p.EqualAspect
	for _, s := range p.Series {
		if s.Kind == chart.Markers || s.Kind == chart.Scatter || s.Kind == chart.Loop {
			x.pad = 0.03
		}
		for _, v := range s.X {
			if f := p.X.Focus; f != nil {
				v = min(max(v, f[0]), f[1])
			}
			x.add(v)
		}
		if s.Kind == chart.Histogram {
			y.add(0)
		}
		for _, values := range [][]float64{s.Y, s.Low, s.High} {
			for i, v := range values {
				if showable(s.X[i], p.X.Log) && (x.admits(s.X[i]) || crosses(s, i, p.X)) {
					y.add(v)
				}
			}
		}
	}
	for _, r := range p.Rules {
		if !r.Vertical {
			y.add(r.At)
		} else if r.At <= x.lo || r.At >= x.hi {
			x.add(r.At)
			x.pad = 0.03
		}
	}
}

// crosses reports whether a line from point i to a neighbour spans all of a fixed
// range, which then has no point of its own to fit the y axis to.
func crosses(s chart.Series, i int, x chart.Axis) bool {
	around := s.X[max(i-1, 0):min(i+2, len(s.X))]
	spans := func(v float64) bool { return min(v, s.X[i]) < *x.Min && max(v, s.X[i]) > *x.Max }
	return x.Min != nil && x.Max != nil && slices.ContainsFunc(around, spans)
}

// omissions counts the values that the axes have no place for.
type omissions struct{ notFinite, notPositive int }

func (o *omissions) point(x, y float64, logX, logY bool) {
	if !chart.Drawable(x) || !chart.Drawable(y) {
		o.notFinite++
	} else if !showable(x, logX) || !showable(y, logY) {
		o.notPositive++
	}
}

func (o *omissions) panel(p chart.Panel) {
	for _, s := range p.Series {
		for i, y := range s.Y { // an empty bar on a log axis is no omission
			o.point(s.X[i], y, p.X.Log, p.Y.Log && s.Kind != chart.Histogram)
		}
		if s.Kind == chart.Band {
			for i, x := range s.X {
				if chart.Drawable(s.Low[i]) {
					o.point(x, s.High[i], p.X.Log, p.Y.Log)
				} else {
					o.notFinite++
				}
			}
		}
	}
	for _, r := range p.Rules {
		o.point(r.At, r.At, r.Vertical && p.X.Log, !r.Vertical && p.Y.Log)
	}
	if p.Heat != nil {
		for _, row := range p.Heat.Z {
			for _, z := range row {
				o.point(z, z, false, false)
			}
		}
	}
}

// caveats returns the notes that say where the drawing falls short of the data.
func caveats(c chart.Chart) []string {
	var o omissions
	var colors chart.Color
	for _, f := range c.Frames {
		for _, p := range f.Panels {
			o.panel(p)
			colors = max(colors, p.NextColor())
		}
	}
	var notes []string
	leftOut := func(n int, why string) {
		if n == 1 {
			notes = append(notes, "1 point is left out: "+why)
		} else if n > 1 {
			notes = append(notes, fmt.Sprintf("%d points are left out: %s", n, why))
		}
	}
	leftOut(o.notPositive, "a log axis cannot show zero or negative values.")
	leftOut(o.notFinite, "NaN, infinite or too large to draw.")
	if int(colors) > chart.Colors {
		notes = append(notes, fmt.Sprintf("Colours repeat after %d series.", chart.Colors))
	}
	return notes
}
