package scene

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/scalinglab/scalinglab/plots/internal/chart"
)

// MaxSide is the most that a figure may measure each way.
const MaxSide = 4000

const (
	border       = 14.0 // around the figure
	gutter       = 16.0 // between panels
	toolbar      = 52.0 // kept free at the top right, for a live chart's buttons
	sliderHeight = 50.0
	smallestArea = 60.0
)

// Live returns a scene for each frame of c. All have their plots in the same places.
func Live(c chart.Chart) ([]Scene, error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	scenes, err := newLayout(c, ranged(c.Frames), c.Columns).scenes()
	for i := range scenes {
		scenes[i].Label = c.Frames[i].Label
	}
	return scenes, err
}

// Still returns the one scene of a picture of c. It shows a few of c's frames,
// each on the ranges that suit it.
func Still(c chart.Chart) (Scene, error) {
	if err := c.Check(); err != nil {
		return Scene{}, err
	}
	panels, columns := ranged(c.Frames[:1])[0], c.Columns
	if n := len(c.Frames); n > 1 {
		shown := 3 // a frame in each row
		if panels, columns = nil, min(len(panels), 4); columns == 1 {
			shown, columns = 4, 2
			if n == 3 {
				columns = 3
			}
		}
		for _, i := range chart.Early(n, shown) {
			for _, p := range ranged(c.Frames[i : i+1])[0] {
				p.Title = c.Frames[i].Caption(p.Title)
				panels = append(panels, p)
			}
		}
	}
	scenes, err := newLayout(c, [][]panel{panels}, columns).scenes()
	if err != nil {
		return Scene{}, err
	}
	return scenes[0], nil
}

// layout finds margins that hold the text of every panel in every frame.
type layout struct {
	chart         chart.Chart
	frames        [][]panel
	columns, rows int
	shared        []Key   // the legend of the whole figure
	own           [][]Key // or else that of each panel
	byColumn      []margins
	byRow         []margins
}

func newLayout(c chart.Chart, frames [][]panel, columns int) *layout {
	n := len(frames[0])
	if columns <= 0 || columns > n {
		columns = n
	}
	l := &layout{chart: c.WithNotes(caveats(c)...), frames: frames, columns: columns, rows: (n + columns - 1) / columns}
	l.byColumn, l.byRow, l.own = make([]margins, l.columns), make([]margins, l.rows), make([][]Key, n)
	if all := slices.Concat(frames...); n == 1 && all[0].Title == "" || n > 1 && shareLegend(all) {
		l.shared = keys(all...)
		return l
	}
	for j := range l.own {
		var panels []panel
		for _, f := range frames {
			panels = append(panels, f[j])
		}
		l.own[j] = keys(panels...)
	}
	return l
}

// scenes lays the frames out until the margins stop growing. Wider margins leave
// a smaller area, whose ticks and wrapped labels may in turn need more room.
func (l *layout) scenes() ([]Scene, error) {
	for {
		before := slices.Concat(l.byColumn, l.byRow)
		base, areas, err := l.outline()
		if err != nil {
			return nil, err
		}
		scenes := make([]Scene, len(l.frames))
		for i, panels := range l.frames {
			scenes[i] = l.fill(base, panels, areas)
		}
		if !slices.Equal(before, slices.Concat(l.byColumn, l.byRow)) {
			continue
		}
		for i, s := range scenes {
			for j, p := range s.Plots {
				s.Plots[j].Marks = p.marks(l.frames[i][j])
			}
		}
		return scenes, nil
	}
}

// widths returns the width of the figure, and of each panel's area.
func (l *layout) widths() (figure, area float64) {
	columns := float64(l.columns)
	fixed := 2*border + gutter*(columns-1)
	for _, m := range l.byColumn {
		fixed += m.left + m.right
	}
	figure = cmp.Or(l.chart.Width, min(max(680, 180+270*columns, fixed+220*columns), MaxSide))
	return figure, math.Floor((figure - fixed) / columns)
}

// outline places what all frames share, and returns it with the panels' areas.
func (l *layout) outline() (Scene, []Rect, error) {
	width, w := l.widths()
	s := Scene{Width: width, Notes: l.chart.Notes}
	left := border + l.byColumn[0].left

	s.Title = wrapped(l.chart.Title, TitleSize, width-left-border-toolbar, Ink).at(left, border, 0)
	top, room := border, width-left-border-toolbar
	if s.Title.Lines != nil {
		top, room = top+math.Ceil(s.Title.height())+6, room+toolbar
	}
	var height float64
	s.Legend, height = flow(l.shared, left, top, room)
	if height > 0 && len(l.frames[0]) > 1 {
		height += 8
	}
	top = max(top+math.Ceil(height), border+10)

	foot := 0.0 // the slider and the notes, placed below once the height is known
	if len(l.frames) > 1 {
		foot = sliderHeight
	}
	for _, note := range l.chart.Notes {
		text := wrapped(note, SmallSize, width-left-border, Muted).at(left, foot+6, 0)
		s.Texts, foot = append(s.Texts, text), foot+math.Ceil(text.height())+3
	}
	fixed := top + gutter*float64(l.rows-1) + foot + border
	for _, m := range l.byRow {
		fixed += m.top + m.bottom
	}
	h := math.Round(min(max(0.66*w, 150), 310))
	if l.rows > 1 {
		h = min(h, 180)
	}
	if l.chart.Height > 0 {
		h = math.Floor((l.chart.Height - fixed) / float64(l.rows))
	}
	s.Height = cmp.Or(l.chart.Height, fixed+h*float64(l.rows))
	if w < smallestArea || h < smallestArea {
		return s, nil, fmt.Errorf("%g × %g pixels leave no room for the data beside the text; set a larger Size", s.Width, s.Height)
	}
	if s.Height > MaxSide {
		return s, nil, fmt.Errorf("the figure would be over %d pixels tall; use more columns, fewer names or less text", MaxSide)
	}

	footTop := s.Height - border - foot
	for i := range s.Texts {
		s.Texts[i].Y += footTop
	}
	if len(l.frames) > 1 {
		s.Slider = Rect{border, footTop + 4, width - 2*border, sliderHeight - 4}
	}
	return s, l.areas(top, w, h), nil
}

// areas returns the grid of areas of size w × h that starts at the height y.
func (l *layout) areas(y, w, h float64) []Rect {
	var areas []Rect
	for _, row := range l.byRow {
		x := border
		for _, column := range l.byColumn {
			areas = append(areas, Rect{x + column.left, y + row.top, w, h})
			x += column.left + w + column.right + gutter
		}
		y += row.top + h + row.bottom + gutter
	}
	return areas
}

// fill returns s with the panels in the areas, and grows the margins to hold their text.
func (l *layout) fill(s Scene, panels []panel, areas []Rect) Scene {
	s.Texts, s.Legend = slices.Clip(s.Texts), slices.Clip(s.Legend)
	for j, p := range panels {
		row, column := &l.byRow[j/l.columns], &l.byColumn[j%l.columns]
		c := p.place(areas[j], areas[j].Top-row.top, l.own[j])
		s.Plots, s.Texts, s.Legend = append(s.Plots, c.Plot), append(s.Texts, c.texts...), append(s.Legend, c.legend...)
		*row = row.max(margins{top: math.Ceil(c.needs.top - 1e-6), bottom: math.Ceil(c.needs.bottom)})
		*column = column.max(margins{left: math.Ceil(c.needs.left), right: math.Ceil(c.needs.right - 1e-6)})
	}
	return s
}
