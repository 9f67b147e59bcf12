package tns

import (
	"io"
	"math/bits"
	"slices"
)

const (
	longestShort = 252
	chunked      = 0xFE
)

// message is a reply that is being built.
type message []byte

func (m *message) raw(b ...byte) { *m = append(*m, b...) }

func (m *message) zeros(n int) { *m = append(*m, make([]byte, n)...) }

// number writes a length and that many bytes.
func (m *message) number(n int) {
	size := (bits.Len(uint(n)) + 7) / 8
	m.raw(byte(size))
	for i := size - 1; i >= 0; i-- {
		m.raw(byte(n >> (8 * i)))
	}
}

// value writes bytes after their length, or in chunks. An empty value is NULL.
func (m *message) value(b []byte) {
	if len(b) <= longestShort {
		*m = append(append(*m, byte(len(b))), b...)
		return
	}
	m.raw(chunked)
	for chunk := range slices.Chunk(b, longestShort) {
		m.value(chunk)
	}
	m.raw(0)
}

func (m *message) text(s string) {
	m.number(len(s))
	if s != "" {
		m.value([]byte(s))
	}
}

func (m *message) pair(key, value string, flag int) {
	m.text(key)
	m.text(value)
	m.number(flag)
}

// end closes the reply to a call. failure may be nil.
func (m *message) end(cursor, rows int, failure *Error) {
	m.raw(4)
	m.number(rows)
	if failure == nil || failure.Code == 0 {
		failure = &Error{}
	}
	m.number(failure.Code)
	m.zeros(2)
	m.number(cursor)
	m.zeros(21)
	if failure.Code != 0 {
		m.value([]byte(failure.Text + "\n"))
	}
}

// decoder reads requests, which cross packets freely. After a failure it gives zeros, and err is set.
type decoder struct {
	packets <-chan []byte
	rest    []byte
	err     error
	// charset is the database's.
	charset charset
	// lobs are the temporary ones, by locator, and made counts all that there were.
	lobs map[string]*lob
	made uint32
}

func (d *decoder) byte() byte {
	for len(d.rest) == 0 && d.err == nil {
		var open bool
		if d.rest, open = <-d.packets; !open {
			d.err = io.EOF
		}
	}
	if d.err != nil {
		return 0
	}
	b := d.rest[0]
	d.rest = d.rest[1:]
	return b
}

func (d *decoder) skip(n int) {
	for range n {
		d.byte()
	}
}

func (d *decoder) short() int { return int(d.byte())<<8 + int(d.byte()) }

func (d *decoder) number() (n int) {
	size := d.byte()
	if size > 4 {
		d.err = errProtocol
		return 0
	}
	for range size {
		n = n<<8 | int(d.byte())
	}
	return n
}

// count is a number of things that follow, small enough to make room for.
func (d *decoder) count() int {
	n := d.number()
	if n > 0xFFFF {
		d.err = errProtocol
		return 0
	}
	return n
}

func (d *decoder) append(b []byte, size byte) []byte {
	for range size {
		b = append(b, d.byte())
	}
	return b
}

func (d *decoder) value() (b []byte) {
	size := d.byte()
	if size != chunked {
		return d.append(nil, size)
	}
	for size = d.byte(); size != 0; size = d.byte() {
		b = d.append(b, size)
	}
	return b
}

func (d *decoder) text() string {
	if d.number() == 0 {
		return ""
	}
	return string(d.value())
}

// expect reads bytes that can be nothing else.
func (d *decoder) expect(want ...byte) {
	for _, b := range want {
		if d.byte() != b && d.err == nil {
			d.err = errProtocol
		}
	}
}
