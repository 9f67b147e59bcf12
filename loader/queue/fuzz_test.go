package queue

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/redoload/redoload/loader/queue/native"
	"github.com/redoload/redoload/regress/fuzz"
)

// repair gives each whole frame the checksum of what it now holds.
func repair(data []byte) {
	const sumAt = native.HeaderSize - 4
	for {
		size, err := native.FrameSize(data)
		if err != nil || size > len(data) {
			return
		}
		sum := crc32.Checksum(slices.Concat(data[:sumAt], data[native.HeaderSize:size]), crc32.MakeTable(crc32.Castagnoli))
		binary.LittleEndian.PutUint32(data[sumAt:], sum)
		data = data[size:]
	}
}

// putNote gives what is JSON the envelope of a note, and removes the file for nothing.
func putNote(t testing.TB, path string, content []byte) {
	must(t, os.RemoveAll(path))
	if len(content) > 0 && writeNote(path, json.RawMessage(content)) != nil {
		must(t, os.WriteFile(path, content, fileMode))
	}
}

// FuzzSegment covers a queue's folder: a line each for the head, a reader's receipt and its cursor, and then a segment
// with its header and framing. Package native has the target for what the frames hold.
func FuzzSegment(f *testing.F) {
	written, dir := f.TempDir(), f.TempDir()
	must(f, os.Mkdir(filepath.Join(dir, readersDir), dirMode))
	w := open(f, written)
	commit(f, w, "one")
	first, err := readHead(written)
	must(f, err)
	commit(f, w, "two")
	must(f, w.Tend(true))
	last, err := readHead(written)
	must(f, err)
	segment, err := os.ReadFile(segmentPath(written, 1, finishedSuffix))
	must(f, err)

	frames := func(t testing.TB, data []byte) (n int) {
		parts := append(bytes.SplitN(data, []byte("\n"), 4), nil, nil, nil)
		putNote(t, filepath.Join(dir, headFile), parts[0])
		putNote(t, receiptPath(dir, "a"), parts[1])
		var cursor native.Cursor
		_ = json.Unmarshal(parts[2], &cursor)
		repair(parts[3])
		must(t, os.WriteFile(segmentPath(dir, 1, finishedSuffix), parts[3], fileMode))
		feed := NewFeed(dir, words)
		defer feed.Close()
		for err := feed.Seek(t.Context(), cursor); err == nil; n++ {
			if _, err = feed.Next(t.Context()); n*native.HeaderSize > len(data) {
				t.Fatal("more frames than the file can hold")
			}
		}
		if status, err := Inspect(dir); err == nil {
			_, _ = status.LagOf(cursor)
		}
		Unread(dir, cursor)
		_ = Trim(dir)
		return n - 1
	}
	line := func(content any) []byte {
		text, err := json.Marshal(content)
		must(f, err)
		return append(text, '\n')
	}
	at, id := place{1, first.Length}, last.Stream.Stream
	passed, cursor := line(receipt{Queue: id, Unit: 1, place: at}), line(native.Cursor{Stream: id, Unit: 1, Place: line(at)})
	var seeds [][]byte
	for _, seed := range []struct {
		notes  []byte
		frames int
	}{
		{[]byte("\n\n\n"), 2},
		{slices.Concat(line(last), passed, cursor), 1},
		{slices.Concat(line(first), passed, []byte("\n")), 2}, // a finished segment is read whole
	} {
		data := slices.Concat(seed.notes, segment)
		if seeds = append(seeds, data); frames(f, data) != seed.frames {
			f.Fatalf("after %s there are %d frames", seed.notes, frames(f, data))
		}
	}
	fuzz.Run(f, 300, seeds, func(t *testing.T, data []byte) { frames(t, data) })
}
