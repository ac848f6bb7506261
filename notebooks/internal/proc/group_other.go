//go:build !unix

package proc

import "os/exec"

// Shield does nothing where there are no process groups.
func Shield(*exec.Cmd) {}
