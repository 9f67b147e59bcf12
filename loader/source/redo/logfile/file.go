package logfile

import (
	"errors"
	"io"
	"os"
	"syscall"
	"unsafe"
)

// alignment suits reads around the page cache on any sector size.
const alignment = 4096

// file is a log's file. An online one is read around the page cache where the system
// allows it: Oracle writes that way, so on shared storage cached pages may be stale.
type file struct {
	*os.File
	direct bool
	buffer []byte
}

func openFile(path string, online bool) (*file, error) {
	if online && directFlag != 0 {
		if f, err := os.OpenFile(path, os.O_RDONLY|directFlag, 0); err == nil {
			return &file{File: f, direct: true}, nil
		}
	}
	f, err := os.Open(path)
	return &file{File: f}, err
}

// ReadAt implements io.ReaderAt.
func (f *file) ReadAt(p []byte, offset int64) (n int, err error) {
	if !f.direct {
		return f.File.ReadAt(p, offset)
	}
	for n < len(p) {
		at := offset + int64(n)
		skip := int(at % alignment)
		buffer := f.aligned(min(skip+len(p)-n+alignment-1, readSize) &^ (alignment - 1))
		got, err := readOnce(f.File, buffer, at-int64(skip))
		if errors.Is(err, syscall.EINVAL) {
			return f.readCached(p, offset)
		} else if err != nil {
			return n, &os.PathError{Op: "read", Path: f.Name(), Err: err}
		}
		if n += copy(p[n:], buffer[min(skip, got):got]); got < len(buffer) && n < len(p) {
			return n, io.EOF
		}
	}
	return n, nil
}

// readCached is for a file system that takes the flag and then refuses the reads.
func (f *file) readCached(p []byte, offset int64) (int, error) {
	cached, err := os.Open(f.Name())
	if err != nil {
		return 0, err
	}
	_ = f.Close() // it was only read
	f.File, f.direct = cached, false
	return cached.ReadAt(p, offset)
}

func (f *file) aligned(size int) []byte {
	if len(f.buffer) < size {
		b := make([]byte, size+alignment)
		f.buffer = b[-uintptr(unsafe.Pointer(&b[0]))%alignment:][:size]
	}
	return f.buffer[:size]
}
