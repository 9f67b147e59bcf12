package file

import (
	"bytes"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"log/slog"

	"github.com/redoload/redoload/loader/change"
)

// mark is the file target's state in the position.
type mark struct {
	Name   string `json:"file"`
	Length int64  `json:"length"`
	// Tail is the checksum of the last bytes up to Length. It keeps us from cutting another file of the same name.
	Tail uint32 `json:"tail_crc32"`
}

const tailSize = 4096

func (t *Target) markAt(length int64) (mark, error) {
	tail := make([]byte, min(length, tailSize))
	if _, err := t.file.ReadAt(tail, length-int64(len(tail))); err != nil {
		return mark{}, fmt.Errorf("read the end of %s: %w", t.path, err)
	}
	return mark{Name: t.name, Length: length, Tail: crc32.ChecksumIEEE(tail)}, nil
}

// recover sets t.committed, and brings the file back to it.
func (t *Target) recover(position *change.Position, mode change.OpenMode) error {
	info, err := t.file.Stat()
	if err != nil {
		return t.failed(err)
	}
	var stored mark
	if position != nil && len(position.Target) > 0 {
		if err := json.Unmarshal(position.Target, &stored); err != nil && mode != change.Replace {
			return change.DamagedPosition("the state folder", err)
		}
	}
	if t.committed, err = t.markAt(min(stored.Length, info.Size())); err != nil {
		return err
	}
	switch {
	case t.committed == stored:
		return t.cut(info.Size(), stored.Length)
	case mode != change.Resume:
		return t.adopt(info.Size())
	case stored.Name != t.name:
		// There is no position for this file. The loader decides whether to go on.
		t.committed, err = t.markAt(info.Size())
		return err
	case info.Size() < stored.Length:
		return change.Stopf("%s has %d bytes, but %d were committed to it: it was cut, moved or deleted", t.path, info.Size(), stored.Length).
			WithCure(acceptCure)
	}
	return change.Stopf("%s is not the file that the position was saved with: the bytes before offset %d differ", t.path, stored.Length).
		WithCure(acceptCure)
}

const acceptCure = `put the file back; or, if its lines have been consumed, go on with the file as it is: "redoload position FILE --accept"`

func (t *Target) cut(size, length int64) error {
	if size == length {
		return nil
	}
	slog.Warn(fmt.Sprintf("cutting %d bytes that were never committed from the end of %s", size-length, t.path))
	if err := t.file.Truncate(length); err != nil {
		return t.failed(err)
	}
	return nil
}

// adopt takes the file as it is, but for an unfinished last line: one of our
// messages is cut off, and any other text gets its line end.
func (t *Target) adopt(size int64) error {
	start, piece := size, make([]byte, 64<<10)
	for found := -1; found < 0 && start > 0; start += int64(found + 1) {
		piece = piece[:min(start, int64(cap(piece)))]
		start -= int64(len(piece))
		if _, err := t.file.ReadAt(piece, start); err != nil {
			return t.failed(err)
		}
		found = bytes.LastIndexByte(piece, '\n')
	}
	const opening = `{"id":"`
	head := make([]byte, min(size-start, int64(len(opening))))
	_, err := t.file.ReadAt(head, start)
	if err == nil && bytes.HasPrefix([]byte(opening), head) {
		err, size = t.cut(size, start), start
	} else if err == nil {
		_, err = t.file.WriteString("\n")
		size++
	}
	if err == nil {
		err = t.file.Sync()
	}
	if err != nil {
		return t.failed(err)
	}
	t.committed, err = t.markAt(size)
	return err
}
