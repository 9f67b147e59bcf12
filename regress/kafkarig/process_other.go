//go:build !linux

package kafkarig

import "syscall"

// dieWithParent can do nothing on this system: only the test's cleanup ends the child.
func dieWithParent() *syscall.SysProcAttr { return nil }
