package monitor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/redoload/redoload/loader/change"
)

// LogFile appends to whatever file has its path at the moment, so it may be renamed, removed
// or truncated at any time. Several processes can share it, as each Write is one append.
type LogFile struct {
	path string
	// spare gets what the file cannot take. A run does not stop for its log.
	spare io.Writer

	mu     sync.Mutex
	file   *os.File
	faulty bool
}

// OpenLogFile creates the file if need be.
func OpenLogFile(path string, spare io.Writer) (*LogFile, error) {
	l := &LogFile{path: path, spare: spare}
	if err := l.reopen(); err != nil {
		return nil, change.Stopf("open the log: %w", err).WithCure("create its folder and give this user write access there, or change the Logging line")
	}
	return l, nil
}

// reopen keeps the old file where the new one cannot be opened.
func (l *LogFile) reopen() error {
	file, err := os.OpenFile(l.path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o640) //nolint:gosec // a log shipper reads it as the group
	if err != nil {
		return err
	}
	if l.file != nil {
		_ = l.file.Close() // nothing is buffered
	}
	l.file = file
	return nil
}

// Is reports whether path names the open file.
func (l *LogFile) Is(path string) bool {
	named, errNamed := os.Stat(path)
	open, errOpen := l.file.Stat()
	return errNamed == nil && errOpen == nil && os.SameFile(named, open)
}

func (l *LogFile) Write(record []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	var unopened error
	if !l.Is(l.path) {
		unopened = l.reopen()
	}
	_, unwritten := l.file.Write(record)
	fault := errors.Join(unopened, unwritten)
	if fault != nil && !l.faulty {
		fmt.Fprintf(l.spare, "warning: the log goes here until its file can be written again: %v\n", fault)
	}
	if l.faulty = fault != nil; l.faulty {
		return l.spare.Write(record)
	}
	return len(record), nil
}

// Close closes the file.
func (l *LogFile) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.file.Close()
}
