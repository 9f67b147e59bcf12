//go:build !linux

package dbrig

import "syscall"

// On this system a server runs as the test's user, and only the test's cleanup ends it.
func unprivileged(syscall.Signal) *syscall.SysProcAttr { return nil }

func handOver(string) error { return nil }
