package queue

import (
	"bufio"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
	"github.com/redoload/redoload/loader/state"
)

const anewCure = `move the folder away, and begin a new queue after the SCN N of its slowest reader, with "redoload position FILE --set-scn N"; ` +
	`then give each reader its own SCN in the same way`

// Open takes the queue, unless another writer has it, and finishes or undoes what the last one left.
func (w *Writer) Open(mode change.OpenMode) (change.Stored, error) {
	dir := w.settings.Dir
	if w.unlock == nil {
		if err := state.MakeDir(dir, dirMode); err != nil {
			return change.Stored{}, w.failed(err)
		}
		unlock, err := state.Lock(dir)
		if change.KindOf(err) == change.Fenced {
			return change.Stored{}, change.Errorf(change.Fenced, "a queue has one writer, and %w", errors.Unwrap(err)).
				WithCure("try again when it has ended, or give this loader a queue of its own")
		} else if err != nil {
			return change.Stored{}, w.failed(errors.Unwrap(err))
		}
		w.unlock = unlock
	}
	return w.Recover(mode)
}

// Recover drops what is not committed.
func (w *Writer) Recover(mode change.OpenMode) (change.Stored, error) {
	_ = w.closeFile() // what it has not written is not wanted
	w.pending, w.trimmed = 0, time.Time{}
	stored, err := w.store.Open(mode)
	if err == nil {
		w.end, err = w.endOf(stored.Position, mode)
	}
	if _, unread := readHead(w.settings.Dir); err == nil && errors.Is(unread, change.ErrNewer) {
		err = unread // any other head is made anew
	}
	if err == nil {
		err = w.repair()
	}
	if err == nil && stored.Position != nil {
		w.position, err = *stored.Position, w.publish()
	}
	if err == nil {
		err = w.trim()
	}
	return stored, w.failed(err)
}

// Peek returns what was last committed. It needs no Open.
func (w *Writer) Peek() (change.Stored, error) {
	stored, err := w.store.Peek()
	if err == nil && stored.Position != nil {
		_, err = w.endOf(stored.Position, change.Resume)
	}
	return stored, err
}

// Holds reports whether the folder has a segment. It needs no Open.
func (w *Writer) Holds() (bool, error) {
	all, err := list(w.settings.Dir)
	return len(all) > 0, err
}

func (w *Writer) endOf(position *change.Position, mode change.OpenMode) (e end, err error) {
	dir := w.settings.Dir
	switch {
	case position == nil:
		e, err = w.endWithoutPosition(mode)
	case json.Unmarshal(position.Target, &e) != nil || e.Stream.Stream == "":
		err = change.Stopf("%s has the position of another kind of target", dir).WithCure("give the queue a folder of its own")
	case position.Loader != w.loader && mode == change.Resume:
		err = change.Stopf("a queue has one writer, and that of %s is loader %s, not %s", dir, position.Loader, w.loader).
			WithCure(`give this loader a queue of its own; if it was renamed, set LoaderName~%s`, position.Loader)
	}
	switch {
	case err != nil:
	case e.Version > version:
		err = tooNew(dir, e.Version)
	case e.Format != w.format:
		err = change.Stopf("the queue %s has the format %s, and the control file says %s", dir, e.Format, w.format).
			WithCure("undo the edit, or name another folder")
	}
	return e, err
}

// endWithoutPosition begins a queue, or lets the operator go on with one whose position is lost.
func (w *Writer) endWithoutPosition(mode change.OpenMode) (end, error) {
	dir := w.settings.Dir
	holds, err := w.Holds()
	if err != nil {
		return end{}, err
	}
	h, err := readHead(dir)
	switch {
	case err != nil:
		return end{}, err
	case h == nil && holds:
		return end{}, change.Stopf("%s has segments but no %s: it is a copy of a queue, or has lost its files", dir, headFile).
			WithCure("name another folder; if it is this loader's queue, %s", anewCure)
	case h == nil:
		return end{Version: version, Format: w.format, Segment: 1, Stream: native.State{Stream: rand.Text()}}, nil
	case mode == change.Resume:
		return end{}, change.Stopf("the queue %s holds commits through SCN %d, but its position is lost", dir, h.Stream.SCN).
			WithCure(`go on with "redoload position FILE --set-scn %d"`, h.Stream.SCN)
	}
	return h.end, nil
}

// repair brings the files to the committed end. It changes nothing until all are accounted for.
func (w *Writer) repair() error {
	dir, e := w.settings.Dir, w.end
	all, err := list(dir)
	if err != nil {
		return err
	}
	for _, s := range all {
		if s.number > e.Segment || s.number == e.Segment && s.finished {
			return change.Stopf("%s lies beyond the position, which is in segment %d: the position is an old one, or the file another queue's", s.path, e.Segment).
				WithCure("put the right position.json back, or take the file away; or " + anewCure)
		}
	}
	path := segmentPath(dir, e.Segment, openSuffix)
	if e.Length > 0 {
		err = w.reopen(path)
	} else if err = os.Remove(path); errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err == nil && exists(segmentPath(dir, e.Segment-1, openSuffix)) {
		err = w.rename(e.Segment - 1)
	}
	if err != nil {
		return err
	}
	// Readers may be other users, who could not make it.
	if err := os.Mkdir(filepath.Join(dir, readersDir), dirMode); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// reopen cuts a torn tail off the segment that is being written.
func (w *Writer) reopen(path string) error {
	lost := func(how string) error {
		return change.Stopf("%s %s, but the position has %d bytes in it", path, how, w.end.Length).WithCure("put the file back; or " + anewCure)
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return lost("is missing")
	} else if err != nil {
		return err
	}
	w.file, w.out = file, bufio.NewWriterSize(file, writeBuffer)
	if info, err := file.Stat(); err != nil {
		return err
	} else if info.Size() < w.end.Length {
		return lost("is cut short")
	}
	if h, _, err := readHeader(file, w.end.Segment); errors.Is(err, change.ErrNewer) {
		return err
	} else if err != nil || h.Queue != w.end.Stream.Stream {
		return lost("is damaged or another queue's")
	}
	if err := file.Truncate(w.end.Length); err != nil {
		return err
	}
	_, err = file.Seek(w.end.Length, io.SeekStart)
	return err
}
