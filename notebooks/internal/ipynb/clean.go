package ipynb

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Clean removes what belongs to one run on one machine: timings, progress bars
// and local paths. In outputs, each folder that is a key of aliases is replaced
// by its alias.
func (nb *Notebook) Clean(aliases map[string]string) {
	hide := pathHider(aliases)
	delete(nb.Metadata, "widgets")
	for i := range nb.Cells {
		cell := &nb.Cells[i]
		delete(cell.Metadata, "execution")
		cell.Outputs = joinStreams(slices.DeleteFunc(cell.Outputs, isProgressBar))
		for _, output := range cell.Outputs {
			rewrite(output, hide)
		}
	}
}

// isProgressBar recognises a bar, and the blank that a finished one leaves.
func isProgressBar(output Object) bool {
	data, _ := output["data"].(Object)
	html, ok := data["text/html"]
	text := Text(html)
	return ok && len(data) == 1 && (text == "" || strings.HasPrefix(text, `<div class="scalinglab-progress"`))
}

// joinStreams merges printed text that arrived in pieces. Jupyter's own
// coalesce_streams cannot be set from the command line.
func joinStreams(outputs []Object) []Object {
	joined := outputs[:0]
	for _, output := range outputs {
		last := len(joined) - 1
		if name, ok := output["name"].(string); !ok || last < 0 || joined[last]["name"] != name {
			joined = append(joined, output)
			continue
		}
		var lines []any
		for line := range strings.Lines(Text(joined[last]["text"]) + Text(output["text"])) {
			lines = append(lines, line)
		}
		joined[last]["text"] = lines
	}
	return joined
}

// pathHider returns a function that replaces folders by their aliases, the
// deepest first. It leaves alone the middle of a longer path or of base64 data.
func pathHider(aliases map[string]string) func(string) string {
	dirs := slices.SortedFunc(maps.Keys(aliases), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	dirs = slices.DeleteFunc(dirs, func(dir string) bool { return dir == filepath.Dir(dir) || dir == "" })
	patterns := make([]*regexp.Regexp, len(dirs))
	for i, dir := range dirs {
		patterns[i] = regexp.MustCompile(`(^|file://|[^\w+/.~-])` + regexp.QuoteMeta(dir) + `($|[^\pL\pN_+-])`)
	}
	return func(text string) string {
		for i, dir := range dirs {
			replacement := "${1}" + strings.ReplaceAll(aliases[dir], "$", "$$") + "${2}"
			// Twice, since neighbours share the character between them.
			for range 2 {
				if strings.Contains(text, dir) {
					text = patterns[i].ReplaceAllString(text, replacement)
				}
			}
		}
		return text
	}
}

// rewrite applies edit to every string within a JSON value, images aside.
func rewrite(value any, edit func(string) string) any {
	switch value := value.(type) {
	case string:
		return edit(value)
	case []any:
		for i := range value {
			value[i] = rewrite(value[i], edit)
		}
	case Object:
		for key := range value {
			if !strings.HasPrefix(key, "image/") {
				value[key] = rewrite(value[key], edit)
			}
		}
	}
	return value
}
