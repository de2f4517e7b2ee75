//go:build !linux

package environment

import "syscall"

// childAttributes leaves a child in the terminal's process group: with no parent-death signal, Ctrl-C has to reach it.
func childAttributes() *syscall.SysProcAttr {
	return nil
}
