//go:build unix

package proc

import (
	"os/exec"
	"syscall"
)

// Shield keeps the terminal's signals from cmd, so that the end of its context
// is the one request to stop that it gets.
func Shield(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
