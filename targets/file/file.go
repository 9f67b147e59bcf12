package file

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
)

// Target appends to one file, across runs. The position holds the file's length,
// and whatever lies beyond that is cut off at start, so nothing repeats.
type Target struct {
	lines
	path string
	// name is the path from the control file's folder, if it lies below that, so
	// that the folder can be moved.
	name string

	lock *flock.Flock
	file *os.File
	// committed is the file as of the position, and length includes what was written since.
	committed mark
	length    int64
	// settled says that committed is known to match the stored position.
	settled bool
}

// New returns the target for the plan's file.
func New(plan *grammar.Plan) *Target {
	path := plan.Output.File.Path
	name, err := filepath.Rel(plan.Dir, path)
	if err != nil || !filepath.IsLocal(name) {
		name = path
	}
	return &Target{lines: newLines(plan, "file "+name), path: path, name: name}
}

// Home implements change.Layout.
func (t *Target) Home() string { return "the state folder (file)" }

// Open implements change.Keeper.
func (t *Target) Open(_ context.Context, mode change.OpenMode) (change.Stored, error) {
	t.settled = false
	stored, err := t.store.Open(mode)
	if err != nil {
		return stored, err
	}
	if t.file == nil {
		if err := t.openFile(); err != nil {
			return stored, err
		}
	}
	if err := t.recover(stored.Position, mode); err != nil {
		return stored, err
	}
	t.length, t.settled = t.committed.Length, true
	return stored, nil
}

func (t *Target) openFile() error {
	if info, err := os.Stat(t.path); err == nil && !info.Mode().IsRegular() {
		return change.Errorf(change.Misconfigured, "the output %s is not a regular file", t.path).
			WithCure("name a file, or write to standard output with output~file~synch~-")
	}
	err := state.MakeDir(filepath.Dir(t.path), 0o777)
	if err == nil {
		t.file, err = os.OpenFile(t.path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	}
	if err == nil {
		err = state.SyncDir(filepath.Dir(t.path))
	}
	if err != nil {
		return t.failed(err)
	}
	t.lock = flock.New(t.path)
	if locked, err := t.lock.TryLock(); err != nil {
		return t.failed(err)
	} else if !locked {
		return change.Errorf(change.Fenced, "another loader is writing %s", t.path).WithCure("give each loader a file of its own")
	}
	return nil
}

func (t *Target) failed(err error) error {
	return change.Stopf("write the output file: %w", err).
		WithCure("give %s free space and write access, and run again", filepath.Dir(t.path))
}

// Holds implements change.Keeper.
func (t *Target) Holds(context.Context, []*change.Map) (string, error) {
	info, err := os.Stat(t.path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		return "", nil
	}
	return "file " + t.path, err
}

// Write implements change.Writer.
func (t *Target) Write(_ context.Context, rows change.Rows) error {
	first, tail := t.length == 0, t.document.Tail()
	if !first && len(tail) > 0 {
		t.length -= int64(len(tail))
		if err := t.file.Truncate(t.length); err != nil {
			return t.failed(err)
		}
	}
	if err := t.write(appender{t}, rows, first); err != nil {
		return err
	}
	_, err := appender{t}.Write(tail)
	return err
}

type appender struct{ *Target }

func (a appender) Write(p []byte) (int, error) {
	n, err := a.file.Write(p)
	if a.length += int64(n); err != nil {
		return n, a.failed(err)
	}
	return n, nil
}

// Commit implements change.Writer.
func (t *Target) Commit(_ context.Context, position change.Position, records []change.Record) error {
	now := t.committed
	if t.length != now.Length {
		err := t.file.Sync()
		if err == nil {
			now, err = t.markAt(t.length)
		}
		if err = errors.Join(err, t.checkUntouched()); err != nil {
			return err
		}
	}
	position.Target, _ = json.Marshal(now) // a string and numbers
	t.settled = false
	if err := t.store.Save(position, records); err != nil {
		return err
	}
	t.committed, t.settled = now, true
	return nil
}

// checkUntouched notices a file that was rotated, cut or added to during the run.
func (t *Target) checkUntouched() error {
	ours, err := t.file.Stat()
	if err != nil {
		return t.failed(err)
	}
	if named, err := os.Stat(t.path); err == nil && os.SameFile(ours, named) && ours.Size() == t.length {
		return nil
	}
	t.settled = false // its length no longer says where our last checkpoint ends
	return change.Stopf("another program has moved or changed %s during the run", t.path).
		WithCure("move or empty the file only between runs; then run again, which repeats the last checkpoint")
}

// Abort implements change.Writer.
func (t *Target) Abort(ctx context.Context) (uint64, error) {
	_, err := t.Open(ctx, change.Resume)
	return t.store.Serial(), err
}

// Close implements change.Target. After a Commit with an unknown outcome it leaves
// the file as it is, for the next Open to cut by the position that it finds.
func (t *Target) Close() error {
	if t.file == nil {
		return nil
	}
	var err error
	if t.settled && t.length != t.committed.Length {
		if err = t.file.Truncate(t.committed.Length); err != nil {
			err = fmt.Errorf("cut uncommitted lines from the output: %w", err)
		}
	}
	err = errors.Join(err, t.file.Close())
	if t.file = nil; t.lock != nil {
		err = errors.Join(err, t.lock.Close())
	}
	return err
}
