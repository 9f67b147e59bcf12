package diskrig

import "syscall"

const (
	// A socket that does not block can be closed while it is being read.
	socketFlags = syscall.SOCK_CLOEXEC | syscall.SOCK_NONBLOCK
	detach      = syscall.MNT_DETACH
)

// serverAttributes lets the server outlive a kill of our process group, and hear of it.
func serverAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
}
