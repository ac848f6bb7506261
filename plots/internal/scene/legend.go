package scene

import (
	"reflect"
	"slices"
)

// keys returns the legend entries of the panels, in the order of first use.
func keys(panels ...panel) []Key {
	var keys []Key
	for _, p := range panels {
		for _, s := range p.Series {
			if s.Name == "" {
				continue
			}
			i := slices.IndexFunc(keys, func(k Key) bool { return k.Name == s.Name })
			if i < 0 {
				i, keys = len(keys), append(keys, Key{Name: s.Name})
			}
			st := p.style(s)
			if !slices.ContainsFunc(keys[i].Styles, func(t Style) bool { return t.layer() == st.layer() }) {
				keys[i].Styles = append(keys[i].Styles, st)
				slices.SortFunc(keys[i].Styles, func(a, b Style) int { return a.layer() - b.layer() })
			}
		}
	}
	return keys
}

// shareLegend reports whether one legend is right for all of several panels.
func shareLegend(panels []panel) bool {
	first := keys(panels[0])
	return !slices.ContainsFunc(panels, func(p panel) bool { return !reflect.DeepEqual(keys(p), first) })
}

// flow places the keys in rows from (left, top), and returns the height used.
func flow(keys []Key, left, top, width float64) (rows [][]Key, height float64) {
	const icon = IconWidth + IconGap
	var x, rowTop float64
	for _, key := range keys {
		text := wrapped(key.Name, KeySize, width-icon, Ink)
		if rows == nil || x+icon+text.width() > width || len(text.Lines) > 1 || height-rowTop > 2*KeySize*Leading {
			rows, x, rowTop = append(rows, nil), 0, height
		}
		key.Text = text.at(left+x+icon, top+rowTop, 0)
		rows[len(rows)-1] = append(rows[len(rows)-1], key)
		x += icon + text.width() + KeyGap
		height = rowTop + text.height() + 3
	}
	return rows, height
}

// Icon returns the marks of the key's icon, in pixels from the icon's centre.
func (k Key) Icon() []Mark {
	const w, h = IconWidth/2 - 1, 6
	var marks []Mark
	for _, s := range k.Styles {
		run := []Point{{-w, 0}, {w, 0}}
		if s.Radius > 0 {
			run, s.Radius = []Point{{0, 0}}, max(s.Radius, 2.5)
		} else if s.Fill > 0 {
			run = []Point{{-w, -h}, {w, -h}, {w, h}, {-w, h}, {-w, -h}}
		}
		marks = append(marks, Mark{Style: s, Runs: [][]Point{run}})
	}
	return marks
}

// IconCentre returns the centre of the key's icon, in pixels.
func (k Key) IconCentre() Point {
	return Point{k.Text.X - IconGap - IconWidth/2, k.Text.Y + k.Text.height()/2}
}
