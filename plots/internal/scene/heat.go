package scene

import "github.com/scalinglab/scalinglab/plots/internal/chart"

// The colour bar's width, and its distance from what is on its left.
const barWidth, barGap = 12.0, 14.0

// Heat is a heat map: the cell of Z[j][i] reaches from XEdges[i] to XEdges[i+1]
// and from YEdges[j] to YEdges[j+1].
type Heat struct {
	chart.Heat
	XEdges, YEdges []float64
	Scale          Scale // of the colours, along the bar
	Bar            Rect
}

func newHeat(p chart.Panel) *Heat {
	if p.Heat == nil {
		return nil
	}
	values := newExtent(chart.Axis{})
	for _, row := range p.Heat.Z {
		values.add(row...)
	}
	return &Heat{Heat: *p.Heat, XEdges: edges(p.Heat.X, p.X.Log), YEdges: edges(p.Heat.Y, p.Y.Log), Scale: values.scale()}
}

// edges returns the borders of cells, halfway between their centres.
func edges(centres []float64, log bool) []float64 {
	n := len(centres)
	at := func(i int) float64 { return warp(centres[i], log) }
	if n == 1 {
		return []float64{unwarp(at(0)-0.5, log), unwarp(at(0)+0.5, log)}
	}
	edges := []float64{unwarp(at(0)-(at(1)-at(0))/2, log)}
	for i := 1; i < n; i++ {
		edges = append(edges, unwarp((at(i-1)+at(i))/2, log))
	}
	return append(edges, unwarp(at(n-1)+(at(n-1)-at(n-2))/2, log))
}

// placeBar puts the colour bar right of x, beside the area. It returns the
// bar's labels and the right edge of it all.
func (h *Heat) placeBar(x float64, area Rect) ([]Text, float64) {
	h.Bar = Rect{x + barGap, area.Top, barWidth, area.Height}
	h.Scale.From, h.Scale.To = area.Bottom(), area.Top
	h.Scale.pickTicks(area.Height, false)
	var texts []Text
	x = h.Bar.Right() + 5
	for _, t := range h.Scale.Ticks {
		texts = append(texts, t.text().at(x, h.Scale.Pixel(t.At)-smallLine/2, 0))
	}
	x += h.Scale.widestTick() + 6
	label := wrapped(h.Label, LabelSize, area.Height, Ink).at(x, area.Top+area.Height/2, 0.5)
	label.Upright = true
	return append(texts, label), x + label.height()
}
