package change

import (
	"bytes"
	"errors"
	"fmt"
	"io"
)

// Value is one column of a row image. It is absent, NULL, Oracle's own bytes,
// or a handle to bytes outside memory. The zero Value is absent: the log does
// not hold the column, which says nothing of its content.
type Value struct {
	data    []byte
	spilled *io.SectionReader
}

// Null returns the NULL value.
func Null() Value { return Value{data: []byte{}} }

// Bytes returns a value that refers to data without copying it. As in Oracle,
// no bytes mean NULL; an empty LOB is a Spilled value of size zero.
func Bytes(data []byte) Value {
	if data == nil {
		return Null()
	}
	return Value{data: data}
}

// Spilled returns a value whose bytes stay in a file until an encoder streams them.
func Spilled(content *io.SectionReader) Value { return Value{spilled: content} }

// EmptyLOB returns a LOB without content, which is not NULL. Each has a handle of its own.
func EmptyLOB() Value { return Spilled(io.NewSectionReader(bytes.NewReader(nil), 0, 0)) }

// IsAbsent reports whether the log does not hold the column.
func (v Value) IsAbsent() bool { return v.data == nil && v.spilled == nil }

// IsNull reports whether the column is known to be NULL.
func (v Value) IsNull() bool { return v.data != nil && len(v.data) == 0 }

// IsSpilled reports whether the bytes must be read through Open.
func (v Value) IsSpilled() bool { return v.spilled != nil }

// Data returns the bytes held in memory. It is empty for an absent, NULL or spilled value.
func (v Value) Data() []byte { return v.data }

// Handle returns what Spilled was given, or nil.
func (v Value) Handle() *io.SectionReader { return v.spilled }

// Open returns a new reader of the value's bytes, wherever they are.
func (v Value) Open() *io.SectionReader {
	if v.spilled != nil {
		return io.NewSectionReader(exact{v.spilled}, 0, v.spilled.Size())
	}
	return io.NewSectionReader(bytes.NewReader(v.data), 0, int64(len(v.data)))
}

// exact keeps a file that ends too soon from passing for a shorter value.
type exact struct{ content *io.SectionReader }

func (e exact) ReadAt(p []byte, offset int64) (int, error) {
	n, err := e.content.ReadAt(p, offset)
	if end := offset + int64(n); errors.Is(err, io.EOF) && end < e.content.Size() {
		err = fmt.Errorf("its file ends after %d of its %d bytes", end, e.content.Size())
	}
	return n, err
}

// Equal reports whether two values are in the same state and hold the same
// bytes. Spilled values are equal only if they share their handle.
func (v Value) Equal(other Value) bool {
	return v.spilled == other.spilled && (v.data == nil) == (other.data == nil) && bytes.Equal(v.data, other.data)
}

// Shares reports whether two values are the very same bytes in memory, as the
// unchanged columns of an update are. It lets a caller skip work cheaply.
func (v Value) Shares(other Value) bool {
	return len(v.data) > 0 && len(v.data) == len(other.data) && &v.data[0] == &other.data[0]
}

// Images holds the images of several rows, one after the other.
type Images []Value

// Room adds an image to fill. When the slice has to grow, the earlier rows keep the old one.
func (all *Images) Room(columns int) []Value {
	start := len(*all)
	if start+columns > cap(*all) {
		*all = make(Images, start, start+2*columns)
	}
	*all = (*all)[:start+columns]
	return (*all)[start : start+columns : start+columns]
}
