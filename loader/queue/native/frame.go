// Package native is the binary form in which one loader hands its changes to another,
// and their replay as a source. It knows no transport: an Encoder gives frames of bounded
// size to a function, and a Replay takes them from a Feed. docs/queue.md has the layout.
//
// A stream is a numbered series of units, one for each of the writer's checkpoints. A unit
// has the table definitions if they are due, then rows, and ends with a Mark. Nothing of a
// unit is delivered before its Mark has been read.
package native

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/redoload/redoload/loader/change"
)

// Format is the name by which control files and segments know this encoding.
const Format = "Native"

// The sizes of a frame, with its header.
const (
	HeaderSize   = 24
	MinFrame     = 1 << 10
	DefaultFrame = 256 << 10
	MaxFrame     = 4 << 20
)

const (
	magic   = 'N'
	version = 1
)

// Kind says what a frame holds.
type Kind byte

// The kinds of frame. A transport may use others between units, and keeps those to itself.
const (
	KindTables Kind = 'T'
	KindRows   Kind = 'R'
	// KindLarge has bytes of the values that are not held in memory.
	KindLarge Kind = 'L'
	KindMark  Kind = 'M'
)

// Frame is one checksummed piece of a stream.
type Frame struct {
	Kind Kind
	// More says that the payload goes on in the next frame.
	More bool
	// Unit is the number of its unit, from 1, and Index its own number in that, from 0.
	Unit    uint64
	Index   uint32
	Payload []byte
}

// ErrDamaged is in the chain of every error about bytes that no writer has made.
var ErrDamaged = errors.New("damaged")

type damage string

func (d damage) Error() string      { return string(d) }
func (d damage) Is(kind error) bool { return kind == ErrDamaged }

func checksum(data ...[]byte) (sum uint32) {
	table := crc32.MakeTable(crc32.Castagnoli) // made once, by the library
	for _, part := range data {
		sum = crc32.Update(sum, table, part)
	}
	return sum
}

// Append appends the frame's stored form.
func (f Frame) Append(dst []byte) []byte {
	le, start, more := binary.LittleEndian, len(dst), byte(0)
	if f.More {
		more = 1
	}
	dst = le.AppendUint32(append(dst, magic, version, byte(f.Kind), more), uint32(len(f.Payload)))
	dst = le.AppendUint32(le.AppendUint64(dst, f.Unit), f.Index)
	return append(le.AppendUint32(dst, checksum(dst[start:], f.Payload)), f.Payload...)
}

// FrameSize returns the whole size of the frame that starts with these HeaderSize bytes. It is at most MaxFrame.
func FrameSize(header []byte) (int, error) {
	if len(header) < HeaderSize || header[0] != magic {
		return 0, damage("this is no frame of the format Native")
	}
	size := binary.LittleEndian.Uint32(header[4:])
	if size > MaxFrame-HeaderSize {
		return 0, damage(fmt.Sprintf("a frame has an impossible length, above the limit of %d MiB", MaxFrame>>20))
	}
	return HeaderSize + int(size), nil
}

// KindOf returns the kind in a header that FrameSize has taken. Only ParseFrame checks it.
func KindOf(header []byte) Kind { return Kind(header[2]) }

// ParseFrame checks one whole frame. The payload stays in data.
func ParseFrame(data []byte) (Frame, error) {
	le := binary.LittleEndian
	switch size, err := FrameSize(data); {
	case err != nil:
		return Frame{}, err
	case size != len(data) || le.Uint32(data[20:]) != checksum(data[:20], data[HeaderSize:]):
		return Frame{}, damage("a frame's checksum does not match")
	case data[1] != version:
		return Frame{}, change.Newer("a frame", int(data[1]), version)
	}
	return Frame{Kind: Kind(data[2]), More: data[3] != 0, Unit: le.Uint64(data[8:]), Index: le.Uint32(data[16:]), Payload: data[HeaderSize:]}, nil
}
