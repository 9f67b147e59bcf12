package queue

import (
	"encoding/binary"
	"hash/crc32"
	"os"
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

// FuzzSegment covers a segment's header and its framing. Package native has the target for what the frames hold.
func FuzzSegment(f *testing.F) {
	written, dir := f.TempDir(), f.TempDir()
	w := open(f, written)
	commit(f, w, "one")
	commit(f, w, "two")
	must(f, w.Tend(true))
	seed, err := os.ReadFile(segmentPath(written, 1, finishedSuffix))
	must(f, err)
	frames := func(t testing.TB, data []byte) (n int) {
		repair(data)
		must(t, os.WriteFile(segmentPath(dir, 1, finishedSuffix), data, fileMode))
		feed := NewFeed(dir, words)
		defer feed.Close()
		for err := feed.Seek(t.Context(), native.Cursor{}); err == nil; n++ {
			if _, err = feed.Next(t.Context()); n*native.HeaderSize > len(data) {
				t.Fatal("more frames than the file can hold")
			}
		}
		return n - 1
	}
	if n := frames(f, seed); n != 2 {
		f.Fatalf("the seed has %d frames", n)
	}
	fuzz.Run(f, 200, [][]byte{seed}, func(t *testing.T, data []byte) { frames(t, data) })
}
