//go:build !linux

package diskrig

import "syscall"

// Mount refuses this system before it needs any of these.
const socketFlags, detach = 0, 0

func serverAttributes() *syscall.SysProcAttr { return nil }
