package kafkarig

import "syscall"

// dieWithParent ends the child even when the test is killed and runs no cleanup.
func dieWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
