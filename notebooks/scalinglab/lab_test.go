//go:build integration

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/scalinglab/scalinglab/notebooks/internal/setup"
)

// longSimulation takes some minutes, in the scope of modelCell. With its penalty it cannot be reduced, so no notice says so.
const longSimulation = "model.Penalty(sl.L1(0.1)).Simulate().Dimension(100_000).Trials(4).Workers(1).Until(10)"

// open shows the lab's first notebook and waits for its kernel.
func (s server) open(t *testing.T) browser {
	t.Helper()
	b := openBrowser(t, s.String())
	b.awaitIdle()
	return b
}

func (b browser) awaitIdle() {
	b.t.Helper()
	b.see(".jp-Toolbar-kernelName", setup.KernelTitle)
	await[bool](b, `document.querySelector(".jp-Notebook-ExecutionIndicator")?.dataset.status === "idle"`)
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
	t.Parallel()
	theirs := t.TempDir()
	open := []byte(`{"IdentityProvider": {"token": ""}, "ServerApp": {"base_url": "/theirs"}}`)
	if err := os.WriteFile(filepath.Join(theirs, "jupyter_server_config.json"), open, 0o600); err != nil {
		t.Fatal(err)
	}
	env := []string{"JUPYTER_CONFIG_DIR=" + theirs, "JUPYTER_DATA_DIR=" + theirs, "JUPYTER_RUNTIME_DIR=" + theirs}
	address := startLab(t, workDir(t), env, "nohup", program, "--no-completion")
	if err := address.process.Signal(syscall.SIGHUP); err != nil {
		t.Fatal(err)
	}
	if address.Hostname() != "127.0.0.1" {
		t.Errorf("the lab is at %s", address.Host)
	}

	for query, want := range map[string]int{"": http.StatusForbidden, "token=wrong": http.StatusForbidden, address.RawQuery: http.StatusOK} {
		for _, path := range []string{"/api/contents", "/api/kernels"} {
			if status, body := address.request(t, http.MethodGet, path, query); status != want {
				t.Errorf("%s?%s: got %d %s, want %d", path, query, status, body, want)
			}
		}
	}
	if files := must(os.ReadDir(theirs))(t); len(files) != 1 {
		t.Errorf("the user's Jupyter folder now holds %v", files)
	}
	if output, code := scalinglab(t, ".", "doctor"); code != 0 || !strings.Contains(output, "ok       JupyterLab") {
		t.Errorf("doctor exits %d:\n%s", code, output)
	}
	if !answers(address.Host) {
		t.Error("a hang-up stopped the lab, in spite of nohup")
	}
}

// signalCell records the signal that ends it.
const signalCell = `%%
signals := make(chan os.Signal, 1)
signal.Notify(signals, os.Interrupt, syscall.SIGHUP)
fmt.Printf("the token is %q\n", os.Getenv("JUPYTER_TOKEN"))
os.WriteFile("signal", []byte((<-signals).String()), 0o600)`

// TestASessionInTheLab has steps that build on each other, since a lab is slow to open.
func TestASessionInTheLab(t *testing.T) {
	t.Parallel()
	dir := workDir(t)
	path := writeNotebook(t, dir, "01-première.ipynb", modelCell, "%%\nsl.Must("+longSimulation+".Run())", chartCell, signalCell)
	lab := startLab(t, dir, nil, program, "--no-completion")
	b := lab.open(t)
	b.runCell(1)

	t.Log("Progress advances, and an interrupt stops it.")
	b.press("notebook:run-cell-and-select-next")
	const share = `document.querySelector(".scalinglab-progress progress")?.value`
	await[bool](b, fmt.Sprint(share, " > ", await[float64](b, share)))
	b.see(".scalinglab-progress", " left")
	b.press("notebook:interrupt-kernel")
	b.see(".scalinglab-progress", "% · Stopped")
	b.see(".jp-OutputArea .jp-RenderedText", "Stopped")
	b.checkWrapping()
	b.awaitIdle()
	b.runCell(3)
	b.checkChart()

	t.Log("A restart is a hang-up, and no interrupt.")
	b.press("notebook:run-cell-and-select-next")
	b.see(".jp-OutputArea", `the token is ""`)
	var kernels []struct{ ID string }
	if _, body := lab.request(t, http.MethodGet, "/api/kernels", lab.RawQuery); json.Unmarshal(body, &kernels) != nil || len(kernels) != 1 {
		t.Fatalf("the kernels are %s", body)
	}
	lab.request(t, http.MethodPost, "/api/kernels/"+kernels[0].ID+"/restart", lab.RawQuery)
	if got := string(must(os.ReadFile(filepath.Join(dir, "signal")))(t)); got != "hangup" {
		t.Errorf("the cell got the signal %q", got)
	}

	t.Log("A live chart survives a reload.")
	b.press("docmanager:save")
	eventually(t, "the save", func() bool {
		saved, _ := os.ReadFile(path)
		return bytes.Contains(saved, []byte("the token is \\\"\\\""))
	})
	await[bool](b, `!document.querySelector(".jp-mod-dirty")`)
	b.do(chromedp.Reload())
	b.awaitIdle()
	b.checkChart()
}
