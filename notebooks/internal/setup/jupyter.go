package setup

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/scalinglab/scalinglab/notebooks/internal/proc"
)

const jupyterPart = "jupyterlab"

// labDefaults keeps the lab from asking about news, and from dropping the
// kernel's completions, which take longer than the second that it allows. It
// opens a page of the manual for reading, not editing.
const labDefaults = `{
 "@jupyterlab/apputils-extension:notification": {"fetchNews": "false", "checkForUpdates": false},
 "@jupyterlab/docmanager-extension:plugin": {"defaultViewers": {"markdown": "Markdown Preview"}},
 "@jupyterlab/completer-extension:manager": {"providerTimeout": 30000}
}`

// labStyle wraps a long printed line between its words. Jupyter would break it at any
// letter, even within a number.
const labStyle = "body .jp-OutputArea-output pre { word-break: normal; overflow-wrap: anywhere; }\n"

// Jupyter runs the programs of one JupyterLab installation with the site's
// kernel and settings in place of the user's.
type Jupyter struct {
	Site    Site
	bin     string // the folder that holds jupyter-lab and jupyter-nbconvert
	private bool   // installed by the set-up
}

// Command prepares to run "jupyter subcommand args...".
func (j Jupyter) Command(ctx context.Context, subcommand string, args ...string) *exec.Cmd {
	cmd := proc.Command(ctx, filepath.Join(j.bin, "jupyter-"+subcommand), args...)
	proc.Shield(cmd) // a hang-up, or a second signal, would stop Jupyter before its kernels
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "JUPYTER") })
	cmd.Env = append(cmd.Env,
		"JUPYTER_CONFIG_DIR="+j.Site.path("jupyter", "config"),
		"JUPYTER_DATA_DIR="+j.Site.path("jupyter", "data"),
		"JUPYTER_RUNTIME_DIR="+j.RuntimeDir(),
		"IPYTHONDIR="+j.Site.path("jupyter", "ipython"),
		"PYTHONUTF8=1")
	if j.private {
		cmd.Env = append(cmd.Env, "JUPYTER_PATH="+j.Site.jupyterPath(), "PYTHONNOUSERSITE=1",
			"PYTHONPATH="+j.Site.shadowDir(), "PYTHONHOME=", "PYTHONDONTWRITEBYTECODE=")
		return cmd
	}
	// A cluster's module keeps the lab's files and nbconvert's templates apart from Python's own.
	search := append([]string{j.Site.jupyterPath()}, filepath.SplitList(os.Getenv("JUPYTER_PATH"))...)
	cmd.Env = append(cmd.Env, "JUPYTER_PATH="+strings.Join(search, string(os.PathListSeparator)))
	if dir := os.Getenv("JUPYTERLAB_DIR"); dir != "" {
		cmd.Env = append(cmd.Env, "JUPYTERLAB_DIR="+dir)
	}
	return cmd
}

// shadowDir holds a module that hides rfc3987_syntax from the private Jupyter.
// jsonschema imports that if it can, for a format that notebooks do not use, and
// the import takes half of the time that nbconvert needs to start.
func (s Site) shadowDir() string { return s.path("jupyter", "shadow") }

// RuntimeDir returns the folder in which running servers describe themselves.
func (j Jupyter) RuntimeDir() string { return j.Site.path("jupyter", "runtime") }

// WorkspacesDir returns where a lab that shows dir remembers its open tabs.
func (j Jupyter) WorkspacesDir(dir string) string {
	return j.Site.path("jupyter", "workspaces", digest(dir))
}

// jupyterPath returns the folder that holds the kernel spec. Each copy of the
// source has its own, so that two checkouts do not run each other's code.
func (s Site) jupyterPath() string { return s.path("jupyter", "sources", digest(s.Module)) }

// version returns JupyterLab's version, once sure that this Jupyter will do.
func (j Jupyter) version(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*time.Minute)
	defer cancel()
	out, err := proc.Output(j.Command(ctx, "lab", "--version"))
	if err != nil {
		return "", err
	}
	version := strings.TrimSpace(out)
	major, _, _ := strings.Cut(version, ".")
	if n, err := strconv.Atoi(major); err != nil || n < 4 {
		return "", fmt.Errorf("JupyterLab is version %s, and 4 or later is needed", version)
	}
	_, err = proc.Output(j.Command(ctx, "nbconvert", "--version"))
	return version, err
}

// privateJupyter returns the JupyterLab that an earlier set-up installed.
func (s Site) privateJupyter() (Jupyter, bool) {
	bin := s.note(jupyterPart)
	// An environment breaks when it is moved, or when its Python is removed.
	whole := strings.HasPrefix(bin, s.path("parts")) && exists(filepath.Join(bin, "jupyter-lab")) && exists(filepath.Join(bin, "python"))
	return Jupyter{Site: s, bin: bin, private: true}, whole
}

// usersJupyter returns the JupyterLab on PATH, which may or may not work.
func (s Site) usersJupyter() (Jupyter, bool) {
	lab, err := exec.LookPath("jupyter-lab")
	if err != nil {
		return Jupyter{}, false
	}
	// pipx and uv link only jupyter-lab onto PATH.
	if target, err := filepath.EvalSymlinks(lab); err == nil && !exists(filepath.Join(filepath.Dir(lab), "jupyter-nbconvert")) {
		lab = target
	}
	return Jupyter{Site: s, bin: filepath.Dir(lab)}, true
}

func (s Site) installJupyter(ctx context.Context) (Jupyter, error) {
	for path, text := range map[string]string{
		s.path("jupyter", "config", "labconfig", "default_setting_overrides.json"): labDefaults,
		s.path("jupyter", "config", "custom", "custom.css"):                        labStyle,
		filepath.Join(s.shadowDir(), "rfc3987_syntax.py"):                          "raise ImportError\n",
	} {
		if err := writeFile(path, []byte(text)); err != nil {
			return Jupyter{}, homeError(err)
		}
	}
	if j, ok := s.privateJupyter(); ok {
		return j, nil
	}
	if j, ok := s.usersJupyter(); ok {
		_, err := j.version(ctx)
		if err == nil || ctx.Err() != nil {
			return j, ctx.Err()
		}
		s.Log.Printf("Not using the JupyterLab in %s: %v", j.bin, err)
	}

	var j Jupyter
	err := s.report("Installing JupyterLab", func() error {
		return s.locked(ctx, jupyterPart, func() error {
			var whole bool
			j, whole = s.privateJupyter()
			if whole {
				return nil // another set-up was quicker
			}
			return s.tryInstallers(ctx, jupyterPart, jupyterInstallers(), func(prefix string) error {
				j.bin = filepath.Join(prefix, "bin")
				if _, err := j.version(ctx); err != nil {
					return err
				}
				return s.record(jupyterPart, j.bin)
			})
		})
	})
	if err != nil {
		return Jupyter{}, fmt.Errorf("cannot install JupyterLab: %w\nTo fix it, %s", err, jupyterFix)
	}
	return j, nil
}

const jupyterFix = "put JupyterLab 4 on PATH, or a working micromamba, mamba, conda, uv or python3 (with venv) to install it with"
