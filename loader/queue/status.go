package queue

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/queue/native"
)

// Status is a queue at one moment.
type Status struct {
	Folder string `json:"folder"`
	// Format is "" while the folder holds no queue.
	Format string `json:"format,omitempty"`
	// Copy says that it has only finished segments, and no writer.
	Copy   bool   `json:"copy,omitempty"`
	Writer string `json:"writer,omitempty"`

	Segments int    `json:"segments"`
	Oldest   uint64 `json:"oldest_segment,omitempty"`
	Newest   uint64 `json:"newest_segment,omitempty"`
	Bytes    int64  `json:"bytes"`
	Limit    int64  `json:"limit_bytes,omitempty"`
	// SCN is what it is complete through. A copy does not say.
	SCN     uint64         `json:"scn,omitempty"`
	Readers []ReaderStatus `json:"readers"`

	id   string
	ends []place
}

// ReaderStatus is a reader's place, as it was last acknowledged.
type ReaderStatus struct {
	Name string `json:"name"`
	// Named says that segments are kept for it.
	Named   bool      `json:"named"`
	Started bool      `json:"started"`
	Segment uint64    `json:"segment,omitempty"`
	SCN     uint64    `json:"scn,omitempty"`
	Seen    time.Time `json:"acknowledged,omitzero"`
	// Bytes is what it has yet to read, and Lag how many seconds ago the oldest of that was written.
	Bytes int64   `json:"behind_bytes"`
	Lag   float64 `json:"lag_seconds"`
}

// Inspect changes nothing, and does not wait for the writer.
func Inspect(dir string) (*Status, error) {
	h, err := readHead(dir)
	if err != nil {
		return nil, err
	}
	all, err := visible(dir, h)
	if err != nil {
		return nil, err
	}
	status, id := &Status{Folder: dir, Readers: []ReaderStatus{}}, ""
	var named []string
	if h != nil {
		status.Format, status.Writer, status.Limit, status.SCN, id, named = h.Format, h.Writer, h.Limit, h.Stream.SCN, h.Stream.Stream, h.Readers
	} else if status.Copy = len(all) > 0; status.Copy {
		oldest, _ := headerOf(dir, all[0]) // it may be on its way
		status.Format, id = oldest.Format, oldest.Queue
	}
	ends := endsOf(all, h)
	status.id, status.ends = id, ends
	if status.Segments = len(ends); len(ends) > 0 {
		status.Oldest, status.Newest = ends[0].Segment, ends[len(ends)-1].Segment
	}
	for _, end := range ends {
		status.Bytes += end.Offset
	}
	for _, name := range readerNames(dir, named) {
		r, started := readReceipt(dir, id, name)
		reader := ReaderStatus{Name: name, Named: slices.Contains(named, name), Started: started, Segment: r.Segment, SCN: r.SCN, Seen: r.Saved}
		if reader.Bytes, reader.Lag = behind(dir, r.place, ends); started || reader.Named {
			status.Readers = append(status.Readers, reader)
		}
	}
	return status, nil
}

// LagOf returns the Lag of a reader's own cursor, which need not be where the reader has last acknowledged.
func (s *Status) LagOf(cursor native.Cursor) (float64, error) {
	if cursor.Stream != s.id {
		return 0, errors.New("the folder does not hold the queue that the position is in")
	}
	_, lag := behind(s.Folder, placeOf(cursor), s.ends)
	return lag, nil
}

func endsOf(all []segment, h *head) []place {
	var ends []place
	for _, s := range all {
		if !s.finished {
			ends = append(ends, place{s.number, h.Length})
		} else if info, err := os.Stat(s.path); err == nil { // else it has just been removed
			ends = append(ends, place{s.number, info.Size()})
		}
	}
	return ends
}

// Unread returns about how many bytes follow a cursor, or 0 if that cannot be told.
func Unread(dir string, cursor native.Cursor) int64 {
	h, _ := readHead(dir)
	all, _ := visible(dir, h)
	bytes, _ := behind(dir, placeOf(cursor), endsOf(all, h))
	return bytes
}

func readerNames(dir string, named []string) []string {
	names := slices.Clone(named)
	files, _ := fs.Glob(os.DirFS(filepath.Join(dir, readersDir)), "*.json") // the pattern is sound
	for _, file := range files {
		names = append(names, strings.TrimSuffix(file, ".json"))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// behind is given the end of each segment.
func behind(dir string, at place, ends []place) (bytes int64, lag float64) {
	for _, end := range ends {
		from := int64(0)
		if end.Segment == at.Segment {
			from = at.Offset
		}
		if end.Segment < at.Segment || end.Offset-from <= native.HeaderSize { // at most its end frame is left
			continue
		}
		if bytes += end.Offset - from; lag == 0 {
			if written, found := firstWritten(dir, place{end.Segment, from}, end.Offset); found {
				lag = max(time.Since(written), time.Millisecond).Round(time.Millisecond).Seconds()
			}
		}
	}
	return bytes, lag
}

// firstWritten returns when the first unit after a place was written. It passes over the rows unread.
func firstWritten(dir string, at place, limit int64) (written time.Time, found bool) {
	file, err := openSegment(dir, at.Segment, true)
	if err != nil {
		return written, false
	}
	defer file.Close()
	in := frames{file: file, offset: at.Offset, limit: limit}
	var payload []byte
	for in.need(native.HeaderSize) == nil {
		size, err := native.FrameSize(in.ahead)
		if err != nil {
			break
		} else if native.KindOf(in.ahead) != native.KindMark {
			in.ahead, in.offset = nil, in.offset+int64(size)
			continue
		}
		frame, err := in.next()
		if payload = append(payload, frame.Payload...); err != nil || !frame.More {
			var mark native.Mark
			err = json.Unmarshal(payload, &mark)
			return mark.Written, err == nil
		}
	}
	return written, false
}
