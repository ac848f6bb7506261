package manual

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// common holds the packages that fragments need not import, by name.
var common = map[string]string{
	"context": "context", "errors": "errors", "fmt": "fmt", "log": "log", "math": "math", "os": "os",
	"rand": "math/rand/v2", "signal": "os/signal", "slices": "slices", "strings": "strings", "time": "time",

	"floats": "gonum.org/v1/gonum/floats",
	"mat":    "gonum.org/v1/gonum/mat",
	"stat":   "gonum.org/v1/gonum/stat",

	"data":  "github.com/scalinglab/scalinglab/data",
	"plots": "github.com/scalinglab/scalinglab/plots",
	"sl":    "github.com/scalinglab/scalinglab/scalinglimit",
}

var (
	snippet = regexp.MustCompile("(?ms)^ *```go\n(.*?)^ *```|<!-- go:(.*?)-->")
	clause  = regexp.MustCompile(`(?m)^package \w+`)
	// A top-level line with the block that it opens, if any.
	statement = regexp.MustCompile(`(?m)^\S.*[({]\n(?:(?:\s.*)?\n)*?[)}].*\n?|.*\n?`)
	function  = regexp.MustCompile(`^func (\w+)\(`)
	topLevel  = regexp.MustCompile(`^(type |func \w+\[|func \([^)]+\) \w+\()`)
)

// A unit is a Go file made from a page. Its positions are those of the page.
type unit struct {
	source    string
	fragments bool
}

// units returns the programs of a page, and one more file of all its fragments.
func units(name, page string) []unit {
	var all []unit
	var imports, declarations, body string
	depth := 0
	for _, at := range snippet.FindAllStringSubmatchIndex(page, -1) {
		start, end := max(at[2], at[4]), max(at[3], at[5])
		position := func(offset int) string {
			return fmt.Sprintf("\n//line %s:%d\n", name, 1+strings.Count(page[:offset], "\n"))
		}
		if clause.MatchString(page[start:end]) {
			all = append(all, unit{source: position(start) + page[start:end]})
			continue
		}
		body, depth = body+"\n{", depth+1
		for _, text := range statement.FindAllString(page[start:end], -1) {
			switch {
			case strings.HasPrefix(text, "%%"):
			case strings.HasPrefix(text, "import "):
				imports += position(start) + text
			case topLevel.MatchString(text):
				declarations += position(start) + text
			default: // as a closure, a function sees the variables before it
				body += position(start) + function.ReplaceAllString(text, "$1 := func(")
			}
			start += len(text)
		}
	}
	if depth == 0 {
		return all
	}
	for _, alias := range slices.Sorted(maps.Keys(common)) {
		if !regexp.MustCompile(`\b` + alias + `(/v\d+"|"| ")`).MatchString(imports) {
			imports += fmt.Sprintf("\nimport %s %q", alias, common[alias])
		}
	}
	source := fmt.Sprintf("package page\n%s\n%s\nfunc _() error {%s\n%s\nreturn nil\n}", imports, declarations, body, strings.Repeat("}", depth))
	return append(all, unit{source, true})
}
