package redolog

import (
	"encoding/binary"
	"math/bits"
	"math/rand/v2"
	"time"

	"github.com/redoload/redoload/regress/model"
)

// layout is what every part of a log needs in order to write bytes.
type layout struct {
	Options
	dice  *rand.Rand
	noise []byte
	// at is where the next noise starts.
	at int
}

func newLayout(o Options) *layout {
	l := &layout{Options: o, dice: rand.New(rand.NewPCG(o.Seed, 2))}
	for range 8191 {
		l.noise = binary.LittleEndian.AppendUint64(l.noise, l.dice.Uint64())
	}
	l.noise = l.noise[3:] // an odd length, so that the same bytes do not keep meeting the same fields
	return l
}

func (l *layout) chance(share float64) bool { return share > 0 && l.dice.Float64() < share }

// variant reports whether to take the rarer of two spellings.
func (l *layout) variant() bool { return l.Variants && l.chance(0.3) }

func (l *layout) appendNoise(out []byte, n int) []byte {
	for l.at+n > len(l.noise) {
		out, n, l.at = append(out, l.noise[l.at:]...), n-len(l.noise[l.at:]), 0
	}
	l.at += n
	return append(out, l.noise[l.at-n:l.at]...)
}

// grow adds n bytes of noise and the padding after them to a buffer, and returns them to be filled in.
func (l *layout) grow(buffer *[]byte, n int) field {
	start := len(*buffer)
	*buffer = l.appendNoise(*buffer, padded(n))
	return field{l, (*buffer)[start : start+n]}
}

func padded(n int) int { return (n + 3) &^ 3 }

// field is bytes that are being filled in. It is valid until its buffer grows.
type field struct {
	*layout
	bytes []byte
}

func (f field) u8(at int, n byte) field {
	f.bytes[at] = n
	return f
}

func (f field) u16(at int, n uint16) field {
	if f.BigEndian {
		n = bits.ReverseBytes16(n)
	}
	binary.LittleEndian.PutUint16(f.bytes[at:], n)
	return f
}

func (f field) u32(at int, n uint32) field {
	if f.BigEndian {
		n = bits.ReverseBytes32(n)
	}
	binary.LittleEndian.PutUint32(f.bytes[at:], n)
	return f
}

func (f field) zero(from, to int) field {
	clear(f.bytes[from:to])
	return f
}

func (f field) xid(at int, x model.XID) field {
	return f.u16(at, x.Segment).u16(at+2, x.Slot).u32(at+4, x.Sequence)
}

func (f field) uba(at int, u undoAddress) field {
	return f.u32(at, u.block).u16(at+4, u.sequence).u8(at+6, u.record)
}

// scn writes either of the 8-byte forms, where the version has both.
func (f field) scn(at int, scn uint64) field {
	f.u32(at, uint32(scn))
	if f.Version > V12 && f.dice.Uint32()&1 == 0 {
		return f.u16(at+4, 0x8000).u16(at+6, uint16(scn>>32))
	}
	return f.u16(at+4, uint16(scn>>32))
}

func (f field) time(at int, t time.Time) field {
	t = t.In(f.Zone)
	days := ((t.Year()-1988)*12+int(t.Month())-1)*31 + t.Day() - 1
	return f.u32(at, uint32(((days*24+t.Hour())*60+t.Minute())*60+t.Second()))
}

// vector collects the fields of a change vector.
type vector struct {
	*layout
	data    []byte
	lengths []int
}

func (v *vector) field(n int) field {
	v.lengths = append(v.lengths, n)
	return v.grow(&v.data, n)
}

func (v *vector) text(values ...string) {
	for _, s := range values {
		copy(v.field(len(s)).bytes, s)
	}
}

// list adds a field of u16 values.
func (v *vector) list(n int, item func(i int) int) {
	f := v.field(2 * n)
	for i := range n {
		f.u16(2*i, uint16(item(i)))
	}
}

// take returns a copy of the fields and empties the vector.
func (v *vector) take() []string {
	var fields []string
	at := 0
	for _, n := range v.lengths {
		fields = append(fields, string(v.data[at:at+n]))
		at += padded(n)
	}
	v.data, v.lengths = v.data[:0], v.lengths[:0]
	return fields
}

// header says what a vector changes.
type header struct {
	layer, code byte
	class       uint16
	object      uint32
	block       uint32
	encrypted   bool
}

const (
	classData  = 1
	undoObject = 0xFFFFFFFF
)

// marker is the header of a vector that changes no block.
func marker(layer, code byte) header { return header{layer: layer, code: code} }

func dataBlock(layer, code byte, id model.RowID) header {
	return header{layer: layer, code: code, class: classData, object: id.Object, block: id.Block}
}

// appendTo adds the finished vector to a record's body, and empties it.
func (v *vector) appendTo(body *[]byte, h header, container uint16, scn uint64) {
	size, kind := 32, byte(v.at/4%3) // real changes to blocks have any of the types 0 to 2
	if v.Version < V12 {
		size = 24
	}
	if h.class == 0 {
		kind = 6
	}
	if h.encrypted {
		kind |= 0x80
		v.data = v.appendNoise(v.data[:0], len(v.data))
	}
	f := v.grow(body, size+2+2*len(v.lengths)).u8(0, h.layer).u8(1, h.code).u16(2, h.class).
		u16(4, uint16(h.block>>22)).u16(6, uint16(h.object>>16)).u32(8, h.block).u8(21, kind).u16(22, uint16(h.object))
	if h.class == 0 {
		f.zero(12, 21)
	} else {
		// The block's version lies before the change, so it cannot pass for the change's SCN.
		f.scn(12, scn-min(scn, 1+uint64(v.at%50))).u8(20, 1)
	}
	if v.Version >= V12 {
		f.u16(24, container).u16(28, 0)
	}
	f.u16(size, uint16(2+2*len(v.lengths)))
	for i, n := range v.lengths {
		f.u16(size+2+2*i, uint16(n))
	}
	*body = append(*body, v.data...)
	v.data, v.lengths = v.data[:0], v.lengths[:0]
}
