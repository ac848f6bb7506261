package live

import (
	"strings"

	"github.com/go-echarts/go-echarts/v2/charts"
	"github.com/go-echarts/go-echarts/v2/opts"

	"github.com/scalinglab/scalinglab/plots/internal/scene"
)

func xAxis(p scene.Plot, grid int) extended {
	return extended{opts.XAxis{GridIndex: grid}, axis(p, p.X, p.X.Label.Y-p.Area.Bottom())}
}

func yAxis(p scene.Plot, grid int) extended {
	return extended{opts.YAxis{GridIndex: grid}, axis(p, p.Y, p.Area.Left-p.Y.Label.Box().Right())}
}

// ownTicks reports whether ECharts can be brought to pick the scale's ticks, and
// so pick finer ones after a zoom. On a log axis it knows only decades, and it
// rounds tiny steps to zero; guides draws the ticks of such scales.
func ownTicks(s scene.Scale) bool { return !s.Log && s.Step > 1e-12 && s.Step < 1e18 }

func axis(p scene.Plot, s scene.Scale, nameGap float64) object {
	o := object{
		"type": "value", "min": s.Min, "max": s.Max,
		"name": strings.Join(s.Label.Lines, "\n"), "nameLocation": "middle", "nameGap": tenth(nameGap),
		"nameTextStyle": font(s.Label),
		"axisLine":      opts.AxisLine{Show: opts.Bool(true), OnZero: opts.Bool(false), LineStyle: &opts.LineStyle{Color: css(scene.AxisColor)}},
		"axisTick":      opts.AxisTick{Show: opts.Bool(false)},
		"splitLine":     opts.SplitLine{Show: opts.Bool(ownTicks(s) && p.Heat == nil), LineStyle: &opts.LineStyle{Color: css(scene.GridColor)}},
		"axisLabel":     object{"color": css(scene.Muted), "fontSize": scene.SmallSize, "margin": scene.TickGap},
	}
	if s.Log {
		o["type"] = "log"
	}
	if ownTicks(s) {
		o["splitNumber"] = (s.Max - s.Min) / s.Step
	}
	ticks := make([][]any, len(s.Ticks))
	for i, t := range s.Ticks {
		ticks[i] = []any{t.At, t.Label}
	}
	o["lab"] = object{"ticks": ticks, "fixed": !ownTicks(s)}
	return o
}

// guides returns a series with no data that carries the plot's rules, and the
// ticks that its axes do not draw. It reports whether there are any.
func guides(p scene.Plot, grid int) (extended, bool) {
	var lines []object
	add := func(vertical bool, at float64, text string, style, label object) {
		line := object{"yAxis": at, "name": text, "lineStyle": style, "label": label}
		if vertical {
			line["xAxis"] = at
			delete(line, "yAxis")
		}
		lines = append(lines, line)
	}
	gridLine := object{"color": css(scene.GridColor), "type": "solid"}
	if p.Heat != nil {
		gridLine["color"] = "transparent"
	}
	for i, s := range []scene.Scale{p.X, p.Y} {
		if !ownTicks(s) {
			for _, t := range s.Ticks {
				add(i == 0, t.At, t.Label, gridLine, object{"position": "start", "distance": scene.TickGap})
			}
		}
	}
	for _, r := range p.Rules {
		// ECharts sets a label just past the end of its line; move it to where the scene has it.
		box := r.Label.Box()
		offset := []float64{tenth(box.Left - p.Area.Right()), tenth(box.Top + box.Height/2 - p.Y.Pixel(r.At))}
		if r.Vertical {
			offset = []float64{tenth(r.Label.X - p.X.Pixel(r.At)), tenth(box.Bottom() - p.Area.Top)}
		}
		label := object{"show": r.Label.Lines != nil, "position": "end", "distance": 0, "offset": offset}
		add(r.Vertical, r.At, strings.Join(r.Label.Lines, "\n"), lineStyle(p.RuleStyle()), label)
	}
	return extended{charts.SingleSeries{Type: "line", XAxisIndex: grid, YAxisIndex: grid}, object{"markLine": object{
		"data": lines, "silent": true, "symbol": "none", "precision": -1,
		"label": extended{font(scene.Text{Size: scene.SmallSize, Color: scene.Muted}), object{"formatter": "{b}"}},
	}}}, lines != nil
}
