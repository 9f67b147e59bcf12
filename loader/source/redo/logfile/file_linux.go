package logfile

import (
	"errors"
	"os"
	"syscall"
)

const directFlag = syscall.O_DIRECT

// readOnce does not go on after a short read, as the next would not be aligned.
func readOnce(f *os.File, p []byte, offset int64) (int, error) {
	for {
		if n, err := syscall.Pread(int(f.Fd()), p, offset); !errors.Is(err, syscall.EINTR) {
			return n, err
		}
	}
}
