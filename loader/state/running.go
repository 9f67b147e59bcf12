package state

import (
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// runningFile has a lock of the kind that can be asked about without being
// taken. Trying the folder's own lock could turn a starting run away.
const runningFile = "running"

// MarkRunning shows this process as running until it calls end, or dies. It must hold the Lock.
func MarkRunning(dir string) (end func(), err error) {
	file, err := os.OpenFile(filepath.Join(dir, runningFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err == nil {
		err = unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_WRLCK})
	}
	return func() { _ = file.Close() }, err // nothing was written
}

// Running reports whether another process is marked as running. The marked one must not ask: it would lose its mark.
func Running(dir string) (bool, error) {
	file, err := os.Open(filepath.Join(dir, runningFile))
	if err != nil {
		return false, unlessGone(err)
	}
	defer file.Close()
	lock := unix.Flock_t{Type: unix.F_RDLCK}
	if err := unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock); err != nil {
		return false, &fs.PathError{Op: "ask for the lock on", Path: file.Name(), Err: err}
	}
	return lock.Type != unix.F_UNLCK, nil
}
