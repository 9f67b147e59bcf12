package state

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/redoload/redoload/loader/change"
)

// Lock takes the state folder for this process, creating it if need be. The
// system frees the lock when the process ends, so a kill leaves none behind.
func Lock(dir string) (unlock func() error, err error) {
	const cure = "give this user write access there, or name another folder with State~DIR"
	if err := ClaimDir(dir, 0o700); err != nil {
		return nil, change.Stopf("create the state folder: %w", err).WithCure(cure)
	}
	path := filepath.Join(dir, "lock")
	lock := flock.New(path, flock.SetPermissions(0o600))
	locked, err := lock.TryLock()
	if err != nil {
		return nil, change.Stopf("lock %s: %w", path, err).WithCure(cure)
	}
	if !locked {
		holder, _ := os.ReadFile(path) // only for the message
		return nil, change.Errorf(change.Fenced, "another loader holds %s%s", path, strings.TrimRight(string(holder), "\n")).
			WithCure("try again when it has ended")
	}
	host, _ := os.Hostname()
	holder := fmt.Sprintf(" (process %d on %s, since %s)\n", os.Getpid(), host, time.Now().UTC().Format(time.RFC3339))
	_ = os.WriteFile(path, []byte(holder), 0o600) // the lock holds without it
	return lock.Unlock, nil
}

// homeFile says where the position was last stored. It is how a run can tell a
// position that is gone, or looked for in a new place, from a first run.
const homeFile = "home"

// Home returns what SetHome last wrote, or "".
func Home(dir string) (string, error) {
	data, err := os.ReadFile(filepath.Join(dir, homeFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(data)), err
}

// SetHome notes where a position has been stored.
func SetHome(dir, home string) error { return writeFile(dir, homeFile, []byte(home+"\n")) }
