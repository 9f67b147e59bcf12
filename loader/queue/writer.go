package queue

import (
	"bufio"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
	"github.com/redoload/redoload/loader/state"
)

const (
	writeBuffer = 64 << 10
	// trimEvery is how often a writer looks for segments to remove.
	trimEvery = time.Second
)

// Writer appends units to a queue, and keeps its loader's position there. A unit
// never spans two segments. After an error, Recover or Close must follow.
type Writer struct {
	settings grammar.Queue
	loader   string
	format   string
	store    *state.Store
	unlock   func() error

	// position and end are as last committed.
	position change.Position
	end      end

	file *os.File
	out  *bufio.Writer
	// pending counts the bytes since the last commit.
	pending int64
	// backlog is at least what the queue must keep, as of trimmed and all commits since.
	backlog backlog
	trimmed time.Time
	// told is when the log last said that the queue is full.
	told time.Time
}

// NewWriter returns the writer of a plan's queue, without touching it. format goes into each segment.
func NewWriter(plan *grammar.Plan, format string) *Writer {
	settings := plan.Output.Queue
	return &Writer{settings: settings, loader: plan.Name, format: format, store: state.NewStore(settings.Dir)}
}

// Stream returns the state that was last committed. It has the queue's id from the first Open on.
func (w *Writer) Stream() native.State { return w.end.Stream }

// AtSegmentStart reports whether the next frame is a segment's first, so that its unit must define the tables.
func (w *Writer) AtSegmentStart() bool { return w.end.Length+w.pending == 0 }

// Writing reports whether a unit has been begun.
func (w *Writer) Writing() bool { return w.pending > 0 }

func (w *Writer) failed(err error) error {
	if _, explained := errors.AsType[*change.Error](err); err == nil || explained {
		return err
	}
	return change.Stopf("write the queue %s: %w", w.settings.Dir, err).
		WithCure("give its folder free space and write access, and run again; queue~limit keeps a queue within a size")
}

// Append adds a frame. No reader sees it before the next Commit.
func (w *Writer) Append(frame []byte) error {
	if w.file == nil {
		if err := w.create(); err != nil {
			return w.failed(err)
		}
	}
	w.pending += int64(len(frame))
	_, err := w.out.Write(frame)
	return w.failed(err)
}

func (w *Writer) create() error {
	file, err := os.OpenFile(segmentPath(w.settings.Dir, w.end.Segment, openSuffix), os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return err
	}
	w.file, w.out = file, bufio.NewWriterSize(file, writeBuffer)
	if err := state.SyncDir(w.settings.Dir); err != nil {
		return err
	}
	s := w.end.Stream
	payload, err := json.Marshal(header{
		Version: version, Format: w.format, Queue: s.Stream, Segment: w.end.Segment, First: s.Unit + 1, From: s.SCN, Before: s.Time,
	})
	if err != nil {
		return err
	}
	return w.Append(native.Frame{Kind: kindHeader, Payload: payload}.Append(nil))
}

func (w *Writer) sync() error {
	if err := w.out.Flush(); err != nil {
		return err
	}
	return w.file.Sync()
}

// checkInPlace keeps the position from passing frames that no reader can find: a file that has been removed still takes them.
func (w *Writer) checkInPlace(length int64) error {
	ours, err := w.file.Stat()
	if err != nil {
		return err
	}
	named, err := os.Stat(w.file.Name())
	if errors.Is(err, fs.ErrNotExist) || err == nil && (!os.SameFile(ours, named) || named.Size() != length) {
		return change.Stopf("%s has been removed or changed by another program while this loader was writing it", w.file.Name()).
			WithCure("keep other programs from the queue's files, and run again")
	}
	return err
}

// Commit makes the frames, the position and the records durable, and then lets the readers see them.
func (w *Writer) Commit(position change.Position, records []change.Record, stream native.State) error {
	next := w.end
	if next.Stream, next.Length = stream, next.Length+w.pending; w.pending > 0 {
		if err := w.sync(); err != nil {
			return w.failed(err)
		} else if err := w.checkInPlace(next.Length); err != nil {
			return w.failed(err)
		}
		if w.end.Length == 0 {
			next.Created = time.Now().UTC()
		}
	}
	err := w.save(position, records, next)
	if err == nil {
		err = w.publish()
	}
	if err == nil {
		err = w.Tend(false)
	}
	return w.failed(err)
}

func (w *Writer) save(position change.Position, records []change.Record, next end) (err error) {
	if position.Target, err = json.Marshal(next); err == nil {
		err = w.store.Save(position, records)
	}
	if _, explained := errors.AsType[*change.Error](err); explained {
		return errors.Unwrap(err) // its cure is for a state folder
	} else if err != nil {
		return err
	}
	w.position, w.end, w.backlog.bytes, w.pending = position, next, w.backlog.bytes+w.pending, 0
	return nil
}

func (w *Writer) head() *head {
	return &head{end: w.end, Writer: w.loader, Readers: w.settings.Readers, Limit: w.settings.Limit, Retain: w.settings.Retain}
}

func (w *Writer) publish() error { return writeNote(filepath.Join(w.settings.Dir, headFile), w.head()) }

// Tend is called between checkpoints. It finishes the segment if that is due or the run is ending, and removes those that may go.
func (w *Writer) Tend(ending bool) error {
	s, e := w.settings, w.end
	due := e.Length > 0 && (ending || e.Length >= s.RotateSize || s.RotateAge > 0 && time.Since(e.Created) >= s.RotateAge)
	if due {
		if err := w.finish(); err != nil {
			return w.failed(err)
		}
	}
	if ending {
		// Readers stop at a head that is torn, and the next run may be far off.
		if err := state.Settle(filepath.Join(s.Dir, headFile)); err != nil {
			return w.failed(err)
		}
	}
	if due || ending || time.Since(w.trimmed) >= trimEvery {
		return w.trim()
	}
	return nil
}

// finish renames the segment only once the position is past it, so that a copy of it is always final.
func (w *Writer) finish() error {
	err := w.Append(native.Frame{Kind: kindEnd, Unit: w.end.Stream.Unit}.Append(nil))
	if err == nil {
		err = errors.Join(w.sync(), w.closeFile())
	}
	next, number := w.end, w.end.Segment
	if next.Segment, next.Length, next.Created = number+1, 0, (time.Time{}); err == nil {
		err = w.save(w.position, nil, next)
	}
	if err == nil {
		err = w.rename(number)
	}
	if err != nil {
		return err
	}
	return w.publish()
}

func (w *Writer) rename(number uint64) error {
	dir := w.settings.Dir
	if err := os.Rename(segmentPath(dir, number, openSuffix), segmentPath(dir, number, finishedSuffix)); err != nil {
		return err
	}
	return state.SyncDir(dir)
}

func (w *Writer) trim() (err error) {
	w.backlog, err = w.head().trim(w.settings.Dir)
	w.trimmed = time.Now()
	return w.failed(err)
}

func (w *Writer) closeFile() error {
	file := w.file
	if w.file = nil; file == nil {
		return nil
	}
	return file.Close()
}

// Close leaves any uncommitted frames for the next Open to cut off.
func (w *Writer) Close() error {
	err := w.closeFile()
	if unlock := w.unlock; unlock != nil {
		w.unlock, err = nil, errors.Join(err, unlock())
	}
	return err
}
