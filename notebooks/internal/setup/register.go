package setup

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// Register installs the kernel, without JupyterLab, and describes it to the
// user's own Jupyter: to that of the environment at prefix, or to all if prefix
// is empty. It returns the folder of the description.
func (s Site) Register(ctx context.Context, prefix string) (string, error) {
	data := filepath.Join(prefix, "share", "jupyter")
	if prefix == "" {
		var err error
		if data, err = jupyterDataDir(); err != nil {
			return "", fmt.Errorf("%w: set JUPYTER_DATA_DIR, or give --prefix", err)
		}
	}
	dir, err := filepath.Abs(filepath.Join(data, "kernels", KernelName))
	if err != nil {
		return "", err
	}
	if err := s.makeHome(); err != nil {
		return "", err
	}
	var group errgroup.Group
	group.Go(func() error { return s.installKernel(ctx) })
	group.Go(func() error { return s.tryScripts(ctx) })
	if err := group.Wait(); err != nil {
		return "", err
	}
	return dir, s.WriteKernelSpec(ctx, dir, s.CompletionDir())
}

// jupyterDataDir returns what "jupyter --data-dir" prints, where Jupyter and
// VS Code look for a user's kernels.
func jupyterDataDir() (string, error) {
	if dir := os.Getenv("JUPYTER_DATA_DIR"); dir != "" {
		return dir, nil
	}
	home, err := os.UserHomeDir()
	if runtime.GOOS == "darwin" {
		return filepath.Join(home, "Library", "Jupyter"), err
	}
	return filepath.Join(cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share")), "jupyter"), err
}
