package state

import (
	"errors"
	"os"

	"github.com/redoload/redoload/loader/change"
)

// SpillFile returns a private file in dir that has no name, so that its space
// comes back when it is closed, also after a kill.
func SpillFile(dir string) (*os.File, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, SpillError(dir, err)
	}
	file, err := os.CreateTemp(dir, "spill-*")
	if err != nil {
		return nil, SpillError(dir, err)
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, SpillError(dir, errors.Join(err, file.Close()))
	}
	return file, nil
}

// SpillError returns the error for a failed write to a SpillFile.
func SpillError(dir string, cause error) error {
	return change.Stopf("spill a large transaction to %s: %w", dir, cause).
		WithCure("give the state folder free space and write access, or name another with State~DIR")
}
