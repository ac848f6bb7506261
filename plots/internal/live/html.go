package live

import (
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"regexp"
	"strings"
)

//go:embed figure.js
var script string

// Figure is what the HTML of a chart is made from.
type Figure struct {
	Option        map[string]any
	Width, Height float64 // of the live chart
	Picture       []byte  // a PNG, shown until the chart is live, and for good if it cannot be
	PictureWidth  float64
	Summary       string // for readers who cannot see the picture
}

// Fragment returns HTML for a notebook's output. It has no ids, so it can appear
// any number of times in a page.
func (f Figure) Fragment() (string, error) {
	// Marshal escapes <, > and &, so no text can end the script element.
	data, err := json.Marshal(object{"option": f.Option, "width": f.Width, "height": f.Height})
	if err != nil {
		return "", fmt.Errorf("the ECharts option is not JSON: %w", err)
	}
	return fmt.Sprintf(`<div class="scalinglab-figure">`+
		`<img src="data:image/png;base64,%s" width="%g" alt="%s" style="max-width:100%%;height:auto;border-radius:6px">`+
		`<script type="application/json">%s</script></div><script>%s</script>`,
		base64.StdEncoding.EncodeToString(f.Picture), f.PictureWidth, html.EscapeString(f.Summary), data, compact(script)), nil
}

// Block returns the figure as a part of a page, which may follow any other.
func (f Figure) Block() (string, error) {
	fragment, err := f.Fragment()
	return fmt.Sprintf(`<div style="margin:24px auto;max-width:%gpx">%s</div>`+"\n", max(f.Width, f.PictureWidth), fragment), err
}

// Page returns a whole page. With the source of ECharts, it needs no network. It
// leaves out the end tags, which are optional, so that blocks can be appended.
func (f Figure) Page(title string, echarts []byte) (string, error) {
	block, err := f.Block()
	if err != nil {
		return "", err
	}
	library := ""
	if len(echarts) > 0 {
		library = "<script>" + regexp.MustCompile(`(?i)<(/script|!--)`).ReplaceAllString(string(echarts), `\x3C$1`) + "</script>\n"
	}
	return fmt.Sprintf(`<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s</title>
%s</head>
<body style="background:#fff">
%s`, html.EscapeString(title), library, block), nil
}

// compact drops indents and whole-line comments, as every output holds a copy of the script.
func compact(js string) string {
	var kept []string
	for line := range strings.Lines(js) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "//") {
			kept = append(kept, line)
		}
	}
	return strings.Join(kept, " ")
}
