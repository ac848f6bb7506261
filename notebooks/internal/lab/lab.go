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
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scalinglab/scalinglab/notebooks/internal/ipynb"
	"github.com/scalinglab/scalinglab/notebooks/internal/proc"
	"github.com/scalinglab/scalinglab/notebooks/internal/setup"
)

// Options say what to serve and how.
type Options struct {
	Dir     string     // the folder to show, whose index or first tutorial opens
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
	root, page := view(jupyter.Site, opts.Dir)
	args, err := arguments(jupyter.Site, opts, root, page)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(jupyter.RuntimeDir(), 0o700); err != nil {
		return nil, err
	}
	logFile, err := os.CreateTemp(jupyter.RuntimeDir(), "lab-*.log")
	if err != nil {
		return nil, err
	}
	defer func() { _ = logFile.Close() }() // the server has its own handle

	ctx, stop := context.WithCancel(ctx)
	token := rand.Text()
	cmd := jupyter.Command(ctx, "lab", args...)
	cmd.Env = append(cmd.Env,
		"JUPYTER_TOKEN="+token, // not on the command line, which other users can read
		"JUPYTERLAB_WORKSPACES_DIR="+jupyter.WorkspacesDir(root),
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

// view returns the folder that a lab of dir serves, and the page that it opens on.
// The source's own tutorials are served from above, where their manual is too.
func view(site setup.Site, dir string) (root, page string) {
	tutorials, _ := ipynb.Tutorials(dir)
	if len(tutorials) == 0 {
		return dir, "/lab"
	}
	first := filepath.Base(tutorials[0])
	if slices.Contains(tutorials, filepath.Join(dir, ipynb.IndexName)) {
		first = ipynb.IndexName
	}
	if dir == site.Originals() {
		return site.Module, "/lab/tree/" + filepath.Base(dir) + "/" + url.PathEscape(first)
	}
	return dir, "/lab/tree/" + url.PathEscape(first)
}

func arguments(site setup.Site, opts Options, root, page string) (_ []string, err error) {
	if opts.Port == 0 { // given 0, a jupyter_server before 2.20 does not say which port it got
		opts.Port, err = freePort(opts.IP)
		if err != nil {
			return nil, err
		}
	}
	args := []string{
		"--ServerApp.ip=" + opts.IP.String(),
		"--ServerApp.port=" + strconv.Itoa(opts.Port),
		"--ServerApp.base_url=/",
		"--ServerApp.root_dir=" + root,
		"--ServerApp.allow_root=True",
		"--LabApp.default_url=" + page,
		"--LabApp.extension_manager=readonly",
		"--LabApp.custom_css=True",
		"--LanguageServerManager.autodetect=False", // slow, and the kernel does its own completion
		"--MappingKernelManager.default_kernel_name=" + setup.KernelName,
	}
	if opts.Dir == site.Originals() {
		for _, code := range []string{"internal", "scalinglab", "source_tree.go"} {
			args = append(args, "--ContentsManager.hide_globs="+code)
		}
	}
	switch {
	case !opts.Browser:
		args = append(args, "--no-browser")
	case browserIsConfined():
		args = append(args, "--ServerApp.use_redirect_file=False")
	}
	return args, nil
}

// freePort returns a port that was free just now. If it is taken meanwhile,
// Jupyter tries the next.
func freePort(ip netip.Addr) (int, error) {
	listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(netip.AddrPortFrom(ip, 0)))
	if err != nil {
		return 0, err
	}
	return listener.Addr().(*net.TCPAddr).Port, listener.Close()
}

// browserIsConfined reports whether the browser may be a snap, or run on Windows
// outside WSL. Neither can read the file through which Jupyter keeps the token
// off the browser's command line.
func browserIsConfined() bool {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		for _, browser := range []string{"firefox", "chromium", "brave", "opera", "vivaldi"} {
			if _, err := os.Lstat(filepath.Join(dir, browser)); err == nil && strings.HasSuffix(dir, "/snap/bin") {
				return true
			}
		}
	}
	return os.Getenv("WSL_DISTRO_NAME") != ""
}

// await returns the origin of the server that holds token, once that server
// has turned away a request without it.
func await(ctx context.Context, runtimeDir string, ip netip.Addr, token string) (string, error) {
	switch ip {
	case netip.IPv4Unspecified():
		ip = netip.AddrFrom4([4]byte{127, 0, 0, 1})
	case netip.IPv6Unspecified(): // where Jupyter does not answer over IPv4
		ip = netip.IPv6Loopback()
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
	direct := http.Client{Transport: &http.Transport{DisableKeepAlives: true}} // past any HTTP_PROXY
	response, err := direct.Do(request)
	if err != nil {
		return 0, err
	}
	return response.StatusCode, response.Body.Close()
}
