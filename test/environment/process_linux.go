package environment

import "syscall"

// childAttributes ties a child to this process, however it dies. A process group of its own keeps Ctrl-C from the
// child, so that a parent that handles the signal still has a cluster while it cleans up.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}
