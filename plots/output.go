package plots

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/google/renameio/v2/maybe"
	"github.com/janpfeifer/gonb/gonbui"
	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/scalinglab/scalinglab/plots/internal/live"
	"github.com/scalinglab/scalinglab/plots/internal/picture"
	"github.com/scalinglab/scalinglab/plots/internal/scene"
)

// Show displays the figure. In a notebook it appears under the cell, as an
// interactive chart, or as a picture where scripts do not run. Elsewhere a
// program's figures gather on one page in the temporary directory, whose path
// the first call prints.
//
// If the figure cannot be shown, Show says why on standard error.
func (f Figure) Show() {
	show := f.showPage
	if gonbui.IsNotebook {
		show = f.showInline
	}
	if err := show(); err != nil {
		fmt.Fprintln(os.Stderr, "plots: cannot show the figure:", err)
	}
}

// Save writes the figure in the format that the path's extension names: .html,
// .png, .svg or .pdf. The file is replaced atomically, except on Windows.
func (f Figure) Save(path string) error {
	content, err := f.render(filepath.Ext(path))
	if err == nil {
		err = maybe.WriteFile(path, content, 0o644)
		if cause := errors.Unwrap(err); cause != nil {
			err = cause // without the name of the temporary file
		}
	}
	if err != nil {
		return fmt.Errorf("plots: cannot save %s: %w", path, err)
	}
	return nil
}

// Err returns the reason why the figure cannot be drawn, or nil.
func (f Figure) Err() error {
	if _, err := f.still(); err != nil {
		return fmt.Errorf("plots: %w", err)
	}
	return nil
}

// String describes the figure in words: its title, axes, legend and notes.
func (f Figure) String() string {
	s, err := f.still()
	if err != nil {
		return "Figure with an error: " + err.Error()
	}
	return summary(s)
}

func (f Figure) still() (scene.Scene, error) {
	if f.err != nil {
		return scene.Scene{}, f.err
	}
	return scene.Still(f.chart)
}

func summary(s scene.Scene) string {
	join := func(t scene.Text) string { return strings.Join(t.Lines, " ") }
	lines := []string{strings.TrimSuffix("Figure: "+join(s.Title), ": ")}
	if p := s.Plots[0]; p.X.Label.Lines != nil && p.Y.Label.Lines != nil {
		lines = append(lines, join(p.Y.Label)+" against "+join(p.X.Label))
	}
	for _, row := range s.Legend {
		for _, key := range row {
			lines = append(lines, "- "+key.Name)
		}
	}
	return strings.Join(append(lines, s.Notes...), "\n")
}

func (f Figure) render(extension string) ([]byte, error) {
	var draw func(scene.Scene) ([]byte, error)
	switch strings.ToLower(extension) {
	case ".html", ".htm":
		return f.page()
	case ".png":
		draw = picture.PNG
	case ".svg":
		draw = picture.SVG
	case ".pdf":
		draw = picture.PDF
	default:
		return nil, errors.New("the name must end in .html, .png, .svg or .pdf")
	}
	s, err := f.still()
	if err != nil {
		return nil, err
	}
	return draw(s)
}

func (f Figure) live() (live.Figure, error) {
	still, err := f.still()
	if err != nil {
		return live.Figure{}, err
	}
	scenes, err := scene.Live(f.chart)
	if err != nil {
		return live.Figure{}, err
	}
	out := live.Figure{Width: scenes[0].Width, Height: scenes[0].Height, PictureWidth: still.Width, Summary: summary(still)}
	if out.Option, err = live.Option(scenes, f.chart.Start); err != nil {
		return live.Figure{}, err
	}
	if err := f.edit(out.Option); err != nil {
		return live.Figure{}, err
	}
	out.Picture, err = picture.Preview(still)
	return out, err
}

func (f Figure) edit(option map[string]any) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the function given to EditECharts panicked: %v", cause)
		}
	}()
	for _, edit := range f.edits {
		edit(option)
	}
	return nil
}

func (f Figure) page() ([]byte, error) {
	figure, err := f.live()
	if err != nil {
		return nil, err
	}
	echarts, err := localECharts()
	if err != nil {
		return nil, err
	}
	page, err := figure.Page(cmp.Or(f.chart.Title, "Figure"), echarts)
	return []byte(page), err
}

// localECharts returns the copy of ECharts that the lab's set-up fetched, or
// nothing if there is none.
func localECharts() ([]byte, error) {
	if path := os.Getenv("SCALINGLAB_ECHARTS"); path != "" {
		script, err := os.ReadFile(filepath.Clean(path))
		if err != nil {
			return nil, fmt.Errorf("SCALINGLAB_ECHARTS must name echarts.min.js: %w", err)
		}
		return script, nil
	}
	home := os.Getenv("SCALINGLAB_HOME")
	if cache, err := os.UserCacheDir(); home == "" && err == nil {
		home = filepath.Join(cache, "scalinglab")
	}
	if home == "" {
		return nil, nil
	}
	script, err := os.ReadFile(filepath.Clean(filepath.Join(home, "echarts.min.js")))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return script, err
}

// bundle returns the figure in each form that a notebook's viewer may prefer.
func (f Figure) bundle() (map[protocol.MIMEType]any, error) {
	figure, err := f.live()
	if err != nil {
		return nil, err
	}
	fragment, err := figure.Fragment()
	return map[protocol.MIMEType]any{
		protocol.MIMETextHTML:  fragment,
		protocol.MIMEImagePNG:  figure.Picture,
		protocol.MIMETextPlain: figure.Summary,
	}, err
}

func (f Figure) showInline() error {
	bundle, err := f.bundle()
	if err != nil {
		return err
	}
	gonbui.SendData(&protocol.DisplayData{Data: bundle})
	gonbui.Sync() // or the cell may end before its output arrives
	return gonbui.Error()
}

// shown is the page that holds the figures which this process has shown.
var shown struct {
	sync.Mutex
	path string
}

func (f Figure) showPage() error {
	shown.Lock()
	defer shown.Unlock()
	if file, err := os.OpenFile(shown.path, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		return errors.Join(f.appendTo(file), file.Close())
	}
	page, err := f.page()
	if err != nil {
		return err
	}
	file, err := os.CreateTemp("", "scalinglab-figures-*.html")
	if err != nil {
		return err
	}
	_, err = file.Write(page)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	shown.path = file.Name()
	fmt.Println(shown.path)
	return nil
}

func (f Figure) appendTo(page *os.File) error {
	figure, err := f.live()
	if err != nil {
		return err
	}
	block, err := figure.Block()
	if err == nil {
		_, err = page.WriteString(block)
	}
	return err
}
