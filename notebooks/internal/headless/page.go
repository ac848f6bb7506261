package headless

import (
	"bytes"
	"context"
	_ "embed" // page.html.j2
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/scalinglab/scalinglab/notebooks/internal/ipynb"
	"github.com/scalinglab/scalinglab/notebooks/internal/setup"
)

//go:embed page.html.j2
var pageTemplate []byte

const (
	scriptsMark     = "<!--scalinglab-scripts-->"
	mathJaxSettings = `<script>window.MathJax = {tex: {inlineMath: [["$", "$"], ["\\(", "\\)"]], tags: "ams"},
  options: {enableMenu: false, ignoreHtmlClass: "jp-CodeCell", processHtmlClass: "jp-RenderedMarkdown|jp-RenderedLatex"}};</script>`
	mathJaxOnline = `<script defer src="https://cdnjs.cloudflare.com/ajax/libs/mathjax/3.2.2/es5/tex-svg-full.js"></script>`
)

// page returns an executed notebook as one HTML file that needs no other.
func (c converter) page(ctx context.Context, nb *ipynb.Notebook, title string) ([]byte, error) {
	template := filepath.Join(c.scratch, "page.html.j2")
	if err := os.WriteFile(template, pageTemplate, 0o600); err != nil {
		return nil, err
	}
	titled := *nb
	titled.Metadata = ipynb.Object{"title": title}
	maps.Copy(titled.Metadata, nb.Metadata)
	page, err := c.convert(ctx, &titled, "page.html", "--to=html", "--embed-images", "--template-file="+template)
	if err != nil {
		return nil, err
	}
	// Without its copy here, each chart looks for ECharts itself.
	charts, err := scriptTag(c.jupyter.Site, setup.ECharts, "")
	if err != nil {
		return nil, err
	}
	formulas, err := scriptTag(c.jupyter.Site, setup.MathJax, mathJaxOnline)
	if err != nil {
		return nil, err
	}
	return bytes.Replace(page, []byte(scriptsMark), []byte(charts+mathJaxSettings+formulas), 1), nil
}

// scriptTag returns a tag that holds the whole script, or fallback if the
// set-up could not fetch it.
func scriptTag(site setup.Site, script setup.Script, fallback string) (string, error) {
	text, err := site.ReadScript(script)
	if errors.Is(err, fs.ErrNotExist) {
		return fallback, nil
	}
	return fmt.Sprintf("<script>%s</script>\n", text), err
}
