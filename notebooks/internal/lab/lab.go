// Package lab serves JupyterLab behind a token.
package lab

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/scalinglab/scalinglab/notebooks/internal/ipynb"
	"github.com/scalinglab/scalinglab/notebooks/internal/proc"
	"github.com/scalinglab/scalinglab/notebooks/internal/setup"
)

// Options say what to serve and how.
type Options struct {
	Dir     string     // the folder to show, whose first tutorial opens
	IP      netip.Addr // where to listen
	Port    int        // the first port to try; 0 for any
	Browser bool       // whether to open the user's browser
}

// A Server is a running lab.
type Server struct {
	URL    string // opens the lab; it holds the token
	exited chan struct{}
	err    error // set before exited is closed
}

// Start returns once the lab answers. The lab stops when ctx ends.
func Start(ctx context.Context, jupyter setup.Jupyter, opts Options) (*Server, error) {
	if err := os.MkdirAll(jupyter.RuntimeDir(), 0o700); err != nil {
		return nil, err
	}
	logFile, err := os.CreateTemp(jupyter.RuntimeDir(), "lab-*.log")
	if err != nil {
		return nil, err
	}
	defer func() { _ = logFile.Close() }() // the server has its own handle

	ctx, stop := context.WithCancel(ctx)
	token, page := rand.Text(), firstPage(opts.Dir)
	cmd := jupyter.Command(ctx, "lab", arguments(jupyter.Site, opts, page)...)
	cmd.Env = append(cmd.Env,
		"JUPYTER_TOKEN="+token, // not on the command line, which other users can read
		"JUPYTERLAB_WORKSPACES_DIR="+jupyter.WorkspacesDir(opts.Dir),
		"PATH="+proc.PathWith(jupyter.Site.CompletionDir()))
	cmd.Stdout, cmd.Stderr = logFile, logFile

	server := &Server{exited: make(chan struct{})}
	go func() {
		defer close(server.exited)
		defer stop()
		if err := cmd.Run(); err != nil && ctx.Err() == nil {
			text, _ := os.ReadFile(logFile.Name())
			server.err = fmt.Errorf("JupyterLab stopped (%w); the end of %s:\n%s", err, logFile.Name(), proc.Tail(string(text)))
			return
		}
		_ = os.Remove(logFile.Name())
	}()

	origin, err := await(ctx, jupyter.RuntimeDir(), opts.IP, token)
	if err != nil {
		stop()
		if crash := server.Wait(); crash != nil {
			return nil, crash
		}
		return nil, err
	}
	server.URL = origin + page + "?token=" + token
	return server, nil
}

// Wait returns when the lab has stopped, with an error if nobody asked it to.
func (s *Server) Wait() error {
	<-s.exited
	return s.err
}

func firstPage(dir string) string {
	if tutorials, _ := ipynb.Tutorials(dir); len(tutorials) > 0 {
		return "/lab/tree/" + url.PathEscape(filepath.Base(tutorials[0]))
	}
	return "/lab"
}

func arguments(site setup.Site, opts Options, page string) []string {
	args := []string{
		"--ServerApp.ip=" + opts.IP.String(),
		"--ServerApp.port=" + strconv.Itoa(opts.Port),
		"--ServerApp.base_url=/",
		"--ServerApp.root_dir=" + opts.Dir,
		"--ServerApp.allow_root=True",
		"--LabApp.default_url=" + page,
		"--LabApp.extension_manager=readonly",
		"--LanguageServerManager.autodetect=False", // slow, and the kernel does its own completion
		"--MappingKernelManager.default_kernel_name=" + setup.KernelName,
	}
	if opts.Dir == site.Originals() {
		for _, code := range []string{"internal", "scalinglab", "source_tree.go"} {
			args = append(args, "--ContentsManager.hide_globs="+code)
		}
	}
	if !opts.Browser {
		args = append(args, "--no-browser")
	}
	return args
}

// await returns the origin of the server that holds token, once that server
// has turned away a request without it.
func await(ctx context.Context, runtimeDir string, ip netip.Addr, token string) (string, error) {
	if ip.IsUnspecified() {
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 3*time.Minute, errors.New("JupyterLab did not answer with its token in 3 minutes"))
	defer cancel()
	for {
		if port, ok := findPort(runtimeDir, token); ok {
			origin := "http://" + net.JoinHostPort(ip.String(), strconv.Itoa(port))
			switch status, err := get(ctx, origin+"/api/contents"); {
			case err != nil: // not listening yet
			case status == http.StatusForbidden:
				return origin, nil
			default:
				return "", fmt.Errorf("JupyterLab answered %d to a request with no token, so it was stopped: check this machine's Jupyter settings", status)
			}
		}
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// findPort looks through the files in which running servers describe themselves.
func findPort(runtimeDir, token string) (int, bool) {
	entries, _ := os.ReadDir(runtimeDir)
	for _, entry := range entries {
		if ok, _ := filepath.Match("jpserver-*.json", entry.Name()); !ok {
			continue
		}
		var info struct {
			Port  int
			Token string
		}
		text, _ := os.ReadFile(filepath.Join(runtimeDir, entry.Name()))
		if json.Unmarshal(text, &info) == nil && info.Token == token {
			return info.Port, true
		}
	}
	return 0, false
}

func get(ctx context.Context, address string) (status int, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, http.NoBody)
	if err != nil {
		return 0, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
