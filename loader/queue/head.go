package queue

import (
	"encoding/json"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
)

const (
	headFile   = "head.json"
	readersDir = "readers"
)

// end is how far the queue is committed. It is the target's own state in the writer's position.
type end struct {
	Version int    `json:"version"`
	Format  string `json:"format"`
	// Segment is the one that is being written, and Length its committed bytes. With none, it need not exist.
	Segment uint64       `json:"segment"`
	Length  int64        `json:"length"`
	Created time.Time    `json:"created,omitzero"`
	Stream  native.State `json:"stream"`
}

// head tells readers what the writer has made durable, and what keeps a segment. A copy of the finished segments has none.
type head struct {
	end
	Writer  string        `json:"writer"`
	Readers []string      `json:"readers,omitempty"`
	Limit   int64         `json:"limit,omitempty"`
	Retain  time.Duration `json:"retain,omitempty"`
}

// place is a spot between two frames.
type place struct {
	Segment uint64 `json:"segment"`
	Offset  int64  `json:"offset"`
}

func placeOf(cursor native.Cursor) (p place) {
	_ = json.Unmarshal(cursor.Place, &p) // a reader has none before its first unit
	return p
}

// SegmentOf returns the number of the segment that a reader is in, or 0 before its first unit.
func SegmentOf(cursor native.Cursor) uint64 { return placeOf(cursor).Segment }

// receipt is what a reader's target has committed.
type receipt struct {
	Queue string `json:"queue"`
	Unit  uint64 `json:"unit"`
	place
	SCN   uint64    `json:"scn"`
	Saved time.Time `json:"saved"`
}

// note is the stored form of a head and of a receipt.
type note struct {
	Version int             `json:"version"`
	CRC32   uint32          `json:"crc32"`
	Content json.RawMessage `json:"content"`
}

var errBadNote = errors.New("its checksum does not match")

// writeNote replaces a file at once. It does not wait for the disk: both kinds only repeat a position, and are written again by the next run.
func writeNote(path string, content any) error {
	body, err := json.Marshal(content)
	if err != nil {
		return err
	}
	data, _ := json.Marshal(note{Version: version, CRC32: crc32.ChecksumIEEE(body), Content: body}) // numbers, and JSON
	if err := os.WriteFile(path+".new", append(data, '\n'), fileMode); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func readNote(path string, content any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var stored note
	if err = json.Unmarshal(data, &stored); err == nil && stored.Version > version {
		return tooNew(path, stored.Version)
	} else if err != nil || crc32.ChecksumIEEE(stored.Content) != stored.CRC32 || json.Unmarshal(stored.Content, content) != nil {
		return errBadNote
	}
	return nil
}

// readHead returns nil for a folder that has none.
func readHead(dir string) (*head, error) {
	h, path := new(head), filepath.Join(dir, headFile)
	err := readNote(path, h)
	_, explained := errors.AsType[*change.Error](err)
	switch {
	case err == nil:
		return h, nil
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, errBadNote):
		return nil, change.Stopf("%s is damaged: %w", path, err).
			WithCure("run the queue's writer, which makes it anew; in a copy of a queue, remove it")
	case explained:
		return nil, err
	}
	return nil, unreadable(dir, err)
}

func receiptPath(dir, reader string) string { return filepath.Join(dir, readersDir, reader+".json") }

// readReceipt takes one that cannot be read, or is of an earlier queue in this folder, for none. That only keeps more segments.
func readReceipt(dir, queue, reader string) (r receipt, found bool) {
	if readNote(receiptPath(dir, reader), &r) != nil || r.Queue != queue {
		return receipt{}, false
	}
	return r, true
}

// Acknowledge notes that a reader's target has committed all up to a cursor, which is at this SCN.
func Acknowledge(dir, reader string, cursor native.Cursor, scn uint64) error {
	r := receipt{Queue: cursor.Stream, Unit: cursor.Unit, SCN: scn, place: placeOf(cursor), Saved: time.Now().UTC().Truncate(time.Second)}
	if err := os.Mkdir(filepath.Join(dir, readersDir), dirMode); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return writeNote(receiptPath(dir, reader), r)
}
