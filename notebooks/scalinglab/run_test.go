//go:build integration

package main

import (
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/scalinglab/scalinglab/notebooks/internal/proc"
)

// TestEveryTutorialRuns is not parallel, as it keeps two cores busy itself.
func TestEveryTutorialRuns(t *testing.T) {
	dir, paths := workDir(t), tutorials(t)
	output, code := scalinglab(t, dir, "run", "--jobs=2", "--save", "--out", "pages")
	if code != 0 {
		t.Fatalf("exit %d:\n%s", code, output)
	}
	t.Log(output)
	shared := openBrowser(t, "about:blank")
	for _, path := range paths {
		name := pageName(path)
		t.Run(name, func(t *testing.T) {
			checkSaved(t, filepath.Join(os.Getenv("SCALINGLAB_TUTORIALS"), filepath.Base(path)))
			b := shared.visit(t, fileURL(dir, "pages", name+".html"))
			await[bool](b, `document.querySelector(".scalinglab-chart") && !document.querySelector(".scalinglab-figure img")`)
			b.checkFormulas()
			b.checkLinks()
			b.checkWrapping()
		})
	}
	t.Run("index", func(t *testing.T) {
		b := shared.visit(t, fileURL(dir, "pages", "index.html"))
		b.checkLinks()
		for _, step := range [][2]string{
			{"td a", pageName(paths[0])}, {`[rel="next"]`, pageName(paths[1])}, {`[rel="prev"]`, pageName(paths[0])}, {`nav [href="index.html"]`, "index"},
		} {
			address := await[string](b, fmt.Sprintf("document.querySelector(%q)?.href", step[0]))
			if b.do(chromedp.Navigate(address)); !strings.HasPrefix(filepath.Base(address), step[1]) {
				t.Fatalf("%s leads to %s", step[0], address)
			}
		}
		b.see("h1", "The scalinglab tutorials")
	})
}

func pageName(path string) string { return strings.TrimSuffix(filepath.Base(path), ".ipynb") }

func fileURL(elem ...string) string {
	return (&url.URL{Scheme: "file", Path: filepath.Join(elem...)}).String()
}

// checkLinks looks on the disk for each file that the page links to.
func (b browser) checkLinks() {
	b.t.Helper()
	const files = `[...document.links].filter((a) => a.protocol === "file:").map((a) => decodeURIComponent(a.pathname))`
	for _, path := range await[[]string](b, files) {
		if !exists(path) {
			b.t.Errorf("a link leads to %s, which is not there", path)
		}
	}
}

// checkWrapping fails if a long printed line would break within a word.
func (b browser) checkWrapping() {
	b.t.Helper()
	const rules = `[...document.querySelectorAll(".jp-OutputArea-output pre")].map((pre) => getComputedStyle(pre).wordBreak)`
	if slices.Contains(await[[]string](b, rules), "break-all") {
		b.t.Error("printed lines break at any letter")
	}
}

func (b browser) checkFormulas() {
	b.t.Helper()
	await[bool](b, `!!document.querySelector(".jp-RenderedMarkdown mjx-container svg")`)
	if n := b.count(`[data-mjx-error], [data-mml-node="mtext"][fill="red"]`); n > 0 {
		b.t.Errorf("%d formulas have errors", n)
	}
}

func TestRunWritesAnOfflinePageAndSavesCleanOutputs(t *testing.T) {
	t.Parallel()
	const name, title = "essai [1]", "Errors </title> & τ"
	dir := workDir(t)
	path := writeNotebook(t, dir, name+".ipynb",
		"# "+title+"\nFor $\\tau < 2$,\n$$e_\\infty = \\frac{\\tau\\sigma^2}{2 - \\tau}.$$",
		modelCell,
		chartCell,
		`%%
ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second) // long enough for a progress bar
defer cancel()
_, err := `+longSimulation+`.RunContext(ctx)
fmt.Println("from $1 to $2 in", sl.Must(os.Getwd()), errors.Is(err, context.DeadlineExceeded))`)

	if output, code := scalinglab(t, dir, "run", "--save", "--out=les pages", name+".ipynb"); code != 0 {
		t.Fatalf("exit %d:\n%s", code, output)
	}
	checkSaved(t, path)

	b := openBrowser(t, fileURL(dir, "les pages", name+".html"))
	b.checkChart()
	b.checkFormulas()
	b.see("title", title)
	b.see(".jp-OutputArea-output", "from $1 to $2 in . true")
}

func TestFailingCellFailsTheRun(t *testing.T) {
	t.Parallel()
	dir := workDir(t)
	const leaveMark = "%%\nos.WriteFile(\"mark\", nil, 0o600)"
	typo := writeNotebook(t, dir, "typo.ipynb", "# Title", "%%\nnoSuchFunction()", leaveMark)
	before := must(os.ReadFile(typo))(t)
	writeNotebook(t, dir, "panic.ipynb", "%%\npanic(\"out of \" + \"cheese\")")
	writeNotebook(t, dir, "figure.ipynb", "%%\nplots.Line(\"\", nil, nil).Show()")
	writeNotebook(t, dir, "fine.ipynb", "%%\nfmt.Println(1)")

	output, code := scalinglab(t, dir, "run", "--jobs=2", "--save", "--out=.", "typo.ipynb", "panic.ipynb", "figure.ipynb", "fine.ipynb")
	if code != 1 || strings.Contains(output, "Traceback") {
		t.Errorf("exit %d:\n%s", code, output)
	}
	if index, _ := os.ReadFile(filepath.Join(dir, "index.html")); !bytes.Contains(index, []byte(`href="./fine.html"`)) {
		t.Error("the index does not list the notebook that ran")
	}
	for _, want := range []string{
		"typo.ipynb: cell 2 of 3 failed", "undefined: noSuchFunction", "out of cheese",
		"figure.ipynb: cell 1 of 1 failed", "has no points", "3 of 4 notebooks failed",
	} {
		if !strings.Contains(output, want) {
			t.Errorf("no %q in:\n%s", want, output)
		}
	}
	for name, want := range map[string]bool{"fine.html": true, "typo.html": false, "figure.html": false, "mark": false} {
		if got := exists(filepath.Join(dir, name)); got != want {
			t.Errorf("%s exists: %v", name, got)
		}
	}
	if !bytes.Equal(before, must(os.ReadFile(typo))(t)) {
		t.Error("the failed notebook was changed")
	}
}

func TestInterruptedRunLeavesNoCellRunning(t *testing.T) {
	t.Parallel()
	dir := workDir(t)
	writeNotebook(t, dir, "endless.ipynb", `%%
listener, _ := net.Listen("tcp", "127.0.0.1:0")
os.WriteFile("address.tmp", []byte(listener.Addr().String()), 0o600)
os.Rename("address.tmp", "address")
for {
	listener.Accept()
}`)
	cmd := proc.Command(t.Context(), program, "run", "endless.ipynb")
	cmd.Dir, cmd.Stderr = dir, t.Output()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the cell to start", func() bool { return exists(filepath.Join(dir, "address")) })
	if err := cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 130 {
		t.Errorf("got %v, want exit status 130", err)
	}
	address := string(must(os.ReadFile(filepath.Join(dir, "address")))(t))
	eventually(t, "the cell to end", func() bool { return !answers(address) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
