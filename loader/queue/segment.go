// Package queue is the folder of a persistent queue: its segment files, the position of its
// one writer, and the places of its readers. It carries the frames of package native, and
// looks into none but its own. docs/queue.md describes the files.
package queue

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
)

// version is that of everything in the folder but the frames and the position, which have their own.
const version = 1

// A segment's name ends in openSuffix until it is finished.
const (
	finishedSuffix = ".seg"
	openSuffix     = ".open"
	nameDigits     = 12
)

// A segment is a header frame, whole units and, once it is finished, an end frame.
const (
	kindHeader native.Kind = 'H'
	kindEnd    native.Kind = 'E'
)

// The loaders of one queue may be several users of one group.
const (
	dirMode  = 0o770
	fileMode = 0o660
)

// header starts a segment, and makes it self-contained.
type header struct {
	Version int `json:"version"`
	// Format is that of the units, such as "Native".
	Format  string `json:"format"`
	Queue   string `json:"queue"`
	Segment uint64 `json:"segment"`
	// First is the number of its first unit. From and Before are the SCN and the time of the last commit before that.
	First  uint64    `json:"first"`
	From   uint64    `json:"from"`
	Before time.Time `json:"before,omitzero"`
}

func segmentPath(dir string, number uint64, suffix string) string {
	return filepath.Join(dir, fmt.Sprintf("%0*d%s", nameDigits, number, suffix))
}

// segment is a file by its name.
type segment struct {
	path     string
	number   uint64
	finished bool
}

func segmentAt(path string) (segment, bool) {
	suffix := filepath.Ext(path)
	digits := strings.TrimSuffix(filepath.Base(path), suffix)
	number, err := strconv.ParseUint(digits, 10, 64)
	return segment{path, number, suffix == finishedSuffix},
		err == nil && number > 0 && len(digits) == nameDigits && (suffix == finishedSuffix || suffix == openSuffix)
}

// list returns the segments in order. A folder that is missing has none.
func list(dir string) ([]segment, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, unreadable(dir, err)
	}
	var all []segment
	for _, entry := range entries {
		if s, ok := segmentAt(filepath.Join(dir, entry.Name())); ok {
			all = append(all, s)
		}
	}
	return all, nil
}

// visible returns the segments that readers may see: the finished ones, and the one that the head tells of. h may be nil.
func visible(dir string, h *head) ([]segment, error) {
	all, err := list(dir)
	all = slices.DeleteFunc(all, func(s segment) bool { return !s.finished && (h == nil || s.number != h.Segment || h.Length == 0) })
	return slices.CompactFunc(all, func(a, b segment) bool { return a.number == b.number }), err
}

// Is reports whether a path is a queue's folder, or one of its segments.
func Is(path string) bool {
	if _, ok := segmentAt(path); ok {
		return true
	}
	all, _ := list(path) // then it is no queue that could be read
	return len(all) > 0 || exists(filepath.Join(path, headFile))
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func unreadable(dir string, cause error) error {
	return change.Stopf("read the queue %s: %w", dir, cause).WithCure("name a queue's folder, and give this user read access to it")
}

func tooNew(path string, found int) error { return change.Newer(path, found, version) }

func damaged(path string, offset int64, cause error) error {
	if !errors.Is(cause, native.ErrDamaged) {
		return fmt.Errorf("%s: %w", path, cause)
	}
	return change.Stopf("%s is damaged at byte %d: %w", path, offset, cause).WithCure("put a good copy in its place; or " + native.LostCure)
}

// openSegment opens a segment under either name. The writer may rename it meanwhile.
func openSegment(dir string, number uint64, unfinished bool) (file *os.File, err error) {
	for _, suffix := range []string{finishedSuffix, openSuffix, finishedSuffix} {
		if file, err = os.Open(segmentPath(dir, number, suffix)); !errors.Is(err, fs.ErrNotExist) || !unfinished {
			break
		}
	}
	return file, err
}

// frames reads a file's frames. It never reads beyond the limit, where bytes may yet be cut off and written again.
type frames struct {
	file          *os.File
	offset, limit int64
	// ahead is the bytes from offset on that have been read, within buffer.
	ahead, buffer []byte
	// readAhead is how much is asked of the file at a time.
	readAhead int
}

// need returns io.EOF if the file or the limit comes before n bytes.
func (f *frames) need(n int) error {
	if len(f.ahead) >= n {
		return nil
	}
	if size := max(n, f.readAhead); cap(f.buffer) < size {
		f.buffer = make([]byte, size)
	}
	have := copy(f.buffer, f.ahead)
	room := f.buffer[have:max(min(int64(len(f.buffer)), f.limit-f.offset), int64(have))]
	read, err := f.file.ReadAt(room, f.offset+int64(have))
	if f.ahead = f.buffer[:have+read]; len(f.ahead) >= n {
		return nil
	} else if err == nil || errors.Is(err, io.EOF) {
		return io.EOF
	}
	return unreadable(filepath.Dir(f.file.Name()), err)
}

// next returns io.EOF unless a whole frame is there.
func (f *frames) next() (frame native.Frame, err error) {
	if err := f.need(native.HeaderSize); err != nil {
		return frame, err
	}
	size, err := native.FrameSize(f.ahead)
	if err == nil {
		if err := f.need(size); err != nil {
			return frame, err
		}
		frame, err = native.ParseFrame(f.ahead[:size])
	}
	if err != nil {
		return frame, damaged(f.file.Name(), f.offset, err)
	}
	f.ahead, f.offset = f.ahead[size:], f.offset+int64(size)
	return frame, nil
}

// readHeader also returns where the header ends. The error is io.EOF if the file does not hold all of it yet.
func readHeader(file *os.File, number uint64) (h header, end int64, err error) {
	in := frames{file: file, limit: native.MaxFrame}
	frame, err := in.next()
	switch {
	case err != nil:
	case frame.Kind != kindHeader || json.Unmarshal(frame.Payload, &h) != nil:
		err = damaged(file.Name(), 0, fmt.Errorf("its header is %w", native.ErrDamaged))
	case h.Version > version:
		err = tooNew(file.Name(), h.Version)
	case h.Segment != number:
		err = change.Stopf("%s is segment %d of its queue, under another name", file.Name(), h.Segment).WithCure("give it its own name back")
	}
	return h, in.offset, err
}

func headerOf(dir string, s segment) (header, error) {
	file, err := openSegment(dir, s.number, !s.finished)
	if err != nil {
		return header{}, unreadable(dir, err)
	}
	defer file.Close()
	h, _, err := readHeader(file, s.number)
	return h, err
}
