package manual

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

var checker = NewChecker()

func TestSnippetsOfTheManualCompile(t *testing.T) {
	const root = "../../../"
	pages, err := filepath.Glob(root + "docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal("no pages", err)
	}
	for _, path := range append(pages, root+"README.md") {
		page, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := checker.Check(filepath.Base(path), string(page)); err != nil {
			t.Errorf("see go doc ./notebooks/internal/manual\n%v", err)
		}
	}
}

func TestConvention(t *testing.T) {
	fence := strings.NewReplacer("<<", "```go\n", ">>", "\n```\n")
	for page, want := range map[string]string{
		"<<x := sl.Regression().\n\tNoise(1)>><<%%\nx.Limit()\nx := 1\nx>>":            "<nil>",
		"<!-- go: var n int -->\n<<func f() int {\n\n\treturn n\n}\nf()>>":             "<nil>",
		"<<import (\n\t\"io\"\n)\ntype t int\nfunc (t) m() {}\nt(1).m()\n_ = io.EOF>>": "<nil>",
		"```go sketch\nf(...)>>":                   "<nil>",
		"Prose.\n<<\nsl.Regression().Nose(1)>>":    "page.md:4: sl.Regression().Nose undefined",
		"<<x := 1>><<if true {\n\tos.Open(x)\n}>>": "page.md:6: cannot use x",
		"<<f(>>": "expected",
		"<<package main\nfunc main() { x := 1 }>>": "page.md:3: declared and not used",
		"<<package main\nvar _ = fmt.Sprint>>":     "undefined: fmt",
	} {
		if got := fmt.Sprint(checker.Check("page.md", fence.Replace(page))); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", page, got, want)
		}
	}
}
