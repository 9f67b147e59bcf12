package state

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/redoload/redoload/loader/change"
)

// writeFile replaces a private file, so that a crash leaves the old content or the new.
func writeFile(dir, name string, data []byte) error {
	path := filepath.Join(dir, name)
	err := Replace(path, func(file io.Writer) error {
		_, err := file.Write(data)
		return err
	})
	if err != nil {
		return change.Stopf("write %s: %w", path, err).
			WithCure("give the state folder free space and write access, or name another with State~DIR")
	}
	return nil
}

// Replace gives a private file the content that write makes, so that a crash leaves the old or the new.
func Replace(path string, write func(io.Writer) error) error {
	if err := MakeDir(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	create := func() (*os.File, error) { return os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600) }
	file, err := create()
	// One that is there may be open to others, or a link.
	if errors.Is(err, fs.ErrExist) {
		_ = syscall.Unlink(path + ".new") // if it stays, create says so
		file, err = create()
	}
	if err != nil {
		return err
	}
	if err := errors.Join(write(file), file.Sync(), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	return SyncDir(filepath.Dir(path))
}

// MakeDir creates a folder that is missing, with its parents, so that they survive a loss of power.
func MakeDir(dir string, mode fs.FileMode) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := ClaimDir(filepath.Dir(dir), mode); err != nil {
		return err
	}
	if err := os.Mkdir(dir, mode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return SyncDir(filepath.Dir(dir))
}

// ClaimDir is MakeDir for a run's first use of a folder: one that is there is settled.
func ClaimDir(dir string, mode fs.FileMode) error {
	if _, err := os.Stat(dir); err != nil {
		return MakeDir(dir, mode)
	}
	return Settle(dir)
}

// Settle syncs a file or folder and its name, or else the nearest folder above it that exists. A run
// needs that for what it finds, since one that was killed may not have come to the sync.
func Settle(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	if err = syncIfOurs(path); errors.Is(err, fs.ErrNotExist) && path != filepath.Dir(path) {
		return Settle(filepath.Dir(path))
	}
	return cmp.Or(err, syncIfOurs(filepath.Dir(path)))
}

// syncIfOurs passes over what cannot be read or has no sync, as no run has made that.
func syncIfOurs(path string) error {
	err := SyncDir(path)
	if errors.Is(err, fs.ErrPermission) || errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.EINVAL) || errors.Is(err, syscall.EROFS) {
		return nil
	}
	return err
}

// Remove removes a file, if it is there, so that a loss of power does not bring it back.
func Remove(path string) error {
	if err := os.Remove(path); err != nil {
		return unlessGone(err)
	}
	return SyncDir(filepath.Dir(path))
}

// SyncDir makes the names in a folder survive a loss of power.
func SyncDir(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
