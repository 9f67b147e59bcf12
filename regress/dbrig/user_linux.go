package dbrig

import (
	"os"
	"syscall"
)

// nobody runs the servers of tests that run as root, which PostgreSQL refuses.
const nobody = 65534

// unprivileged also sends the child a signal when the test is killed and runs no cleanup.
func unprivileged(halt syscall.Signal) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Pdeathsig: halt}
	if os.Geteuid() == 0 {
		attributes.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return attributes
}

// handOver gives a file to the servers' user.
func handOver(path string) error {
	if os.Geteuid() != 0 {
		return nil
	}
	return os.Chown(path, nobody, nobody)
}
