//go:build integration

package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/scalinglab/scalinglab/notebooks/internal/setup"
)

// longSimulation takes some minutes, in the scope of modelCell.
const longSimulation = "model.Simulate().Dimension(100_000).Trials(4).Workers(1).Until(10)"

// openLab opens the first notebook of dir and waits for its kernel.
func openLab(t *testing.T, dir string, args ...string) browser {
	t.Helper()
	b := openBrowser(t, startLab(t, dir, args...).String())
	b.awaitIdle()
	return b
}

// awaitIdle also accepts "unknown", which the lab shows until a first cell has run.
func (b browser) awaitIdle() {
	b.t.Helper()
	b.see(".jp-Toolbar-kernelName", setup.KernelTitle)
	await[bool](b, `["idle", "unknown"].includes(document.querySelector(".jp-Notebook-ExecutionIndicator")?.dataset.status)`)
	await[bool](b, `!document.querySelector("#jupyterlab-splash") && !!document.querySelector(".jp-Cell.jp-mod-active")`)
}

// press clicks the button of the notebook's toolbar that runs command.
func (b browser) press(command string) {
	b.t.Helper()
	b.click(fmt.Sprintf(`.jp-NotebookPanel-toolbar [data-command=%q]`, command))
}

// runCell runs the selected cell, and returns once it is the nth to have ended.
func (b browser) runCell(n int) {
	b.t.Helper()
	b.press("notebook:run-cell-and-select-next")
	b.see(".jp-InputPrompt", fmt.Sprintf("[%d]", n))
}

func TestLabNeedsItsTokenAndIgnoresTheUsersSettings(t *testing.T) {
	theirs := t.TempDir()
	open := []byte(`{"IdentityProvider": {"token": ""}, "ServerApp": {"base_url": "/theirs"}}`)
	if err := os.WriteFile(filepath.Join(theirs, "jupyter_server_config.json"), open, 0o600); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"} {
		t.Setenv(name, theirs)
	}
	address := startLab(t, workDir(t), "--no-completion")
	if address.Hostname() != "127.0.0.1" {
		t.Errorf("the lab is at %s", address.Host)
	}

	for query, want := range map[string]int{"": http.StatusForbidden, "token=wrong": http.StatusForbidden, address.RawQuery: http.StatusOK} {
		for _, path := range []string{"/api/contents", "/api/kernels"} {
			response := must(http.Get("http://" + address.Host + path + "?" + query))(t) //nolint:bodyclose // closed below, past must
			body := must(io.ReadAll(response.Body))(t)
			if err := response.Body.Close(); err != nil || response.StatusCode != want {
				t.Errorf("%s?%s: got %s %s, want %d", path, query, response.Status, body, want)
			}
		}
	}
	if files := must(os.ReadDir(theirs))(t); len(files) != 1 {
		t.Errorf("the user's Jupyter folder now holds %v", files)
	}
	if output, code := scalinglab(t, ".", "doctor"); code != 0 || !strings.Contains(output, "ok       JupyterLab") {
		t.Errorf("doctor exits %d:\n%s", code, output)
	}
}

func TestLiveChartSurvivesAReload(t *testing.T) {
	dir := workDir(t)
	path := writeNotebook(t, dir, "01-première.ipynb", modelCell, chartCell)
	b := openLab(t, dir, "--no-completion")
	b.runCell(1)
	b.runCell(2)
	b.checkChart()

	b.press("docmanager:save")
	eventually(t, "the save", func() bool {
		saved, _ := os.ReadFile(path)
		return bytes.Contains(saved, []byte("scalinglab-chart"))
	})
	await[bool](b, `!document.querySelector(".jp-mod-dirty")`)
	b.do(chromedp.Reload())
	b.awaitIdle()
	b.checkChart()
}

func TestProgressAdvancesAndAnInterruptStopsIt(t *testing.T) {
	dir := workDir(t)
	writeNotebook(t, dir, "01-long.ipynb", modelCell,
		"%%\nsl.Must("+longSimulation+".Run())", chartCell)
	b := openLab(t, dir, "--no-completion")
	b.runCell(1)
	b.press("notebook:run-cell-and-select-next")

	const share = `document.querySelector(".scalinglab-progress progress")?.value`
	await[bool](b, fmt.Sprint(share, " > ", await[float64](b, share)))
	b.see(".scalinglab-progress", " left")

	b.press("notebook:interrupt-kernel")
	b.see(".jp-OutputArea", "signal: interrupt")
	b.awaitIdle()
	b.runCell(3)
	b.checkChart()
}

func TestCompletionArrivesAfterTheLabHasStarted(t *testing.T) {
	dir := workDir(t)
	writeNotebook(t, dir, "01-empty.ipynb", modelCell, "%%\n")
	address := startLab(t, dir)
	eventually(t, "gopls", func() bool { return exists(filepath.Join(os.Getenv("SCALINGLAB_HOME"), "completion", "gopls")) })

	b := openBrowser(t, address.String())
	b.awaitIdle()
	b.runCell(1)
	b.click(".jp-Cell.jp-mod-active .cm-content")
	b.do(chromedp.KeyEvent(kb.ArrowDown + "model.S" + kb.Tab))
	b.see(".jp-Completer-item", "StepSize")
}
