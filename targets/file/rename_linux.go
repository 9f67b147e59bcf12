package file

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// renameNew renames in one step, and fails with fs.ErrExist if the name is taken.
func renameNew(from, to string) error {
	err := unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE)
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOSYS) { // NFS, for one, lacks the flag
		return lookAndRename(from, to)
	} else if err != nil {
		return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
	}
	return nil
}
