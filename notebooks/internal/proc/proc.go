// Package proc runs other programs.
package proc

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Command is like [exec.CommandContext], but the end of ctx first asks the
// program to stop, so that it can stop its own children.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 15 * time.Second
	return cmd
}

// An Error is a program's failure, with what the program said about it.
type Error struct {
	Program string
	Stderr  string
	Err     error
}

func (e *Error) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", e.Program, e.Err, Tail(e.Stderr)))
}

func (e *Error) Unwrap() error { return e.Err }

// Output runs cmd and returns its standard output. A failure is an [*Error].
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		if stderr.Len() == 0 {
			stderr = stdout // venv, for one, complains there
		}
		return "", &Error{Program: filepath.Base(cmd.Path), Stderr: stderr.String(), Err: err}
	}
	return stdout.String(), nil
}

// Tail returns the last lines of a program's output, indented.
func Tail(output string) string {
	const keep = 12
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return "    " + strings.Join(lines[max(0, len(lines)-keep):], "\n    ")
}

// PathWith returns a search path of dirs followed by this process's own.
func PathWith(dirs ...string) string {
	const separator = string(os.PathListSeparator)
	return strings.Join(dirs, separator) + separator + os.Getenv("PATH")
}
