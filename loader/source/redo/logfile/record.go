package logfile

import (
	"errors"
	"fmt"
	"slices"
)

const (
	recordHeaderSize = 24
	groupHeaderSize  = 68
)

// Bits of a record's VLD byte.
const (
	hasVectors     = 0x01
	hasGroupHeader = 0x04
)

// Record is one redo record: changes that Oracle applies together.
type Record struct {
	// Data is the whole record, from its length on.
	Data   []byte
	SCN    uint64
	Block  uint32
	Offset uint16
	SubSCN uint16
}

// Record reads the header of a record of at least 24 bytes.
func (f Format) Record(data []byte) (r Record) {
	r.read(f, data)
	return r
}

func (r *Record) read(f Format, data []byte) {
	r.Data, r.SCN, r.SubSCN = data, uint64(f.U16(data, 6))<<32|uint64(f.U32(data, 8)), f.U16(data, 12)
}

// VLD returns the byte that says what the record holds.
func (r *Record) VLD() byte { return r.Data[4] }

// HasVectors reports whether the record changes anything.
func (r *Record) HasVectors() bool { return r.VLD()&hasVectors != 0 }

func headerSize(vld byte) int {
	if vld&hasGroupHeader != 0 {
		return groupHeaderSize
	}
	return recordHeaderSize
}

// Opcode is a vector's layer and code. 0x0B02 is 11.2.
type Opcode uint16

// Layer returns the part of Oracle that the vector belongs to.
func (o Opcode) Layer() uint8 { return uint8(o >> 8) }

func (o Opcode) String() string { return fmt.Sprintf("%d.%d", o>>8, o&0xFF) }

// MarshalText implements encoding.TextMarshaler.
func (o Opcode) MarshalText() ([]byte, error) { return []byte(o.String()), nil }

// Vector is a change to one block, or a marker.
type Vector struct {
	Opcode Opcode
	Class  uint16
	// Container is the CON_ID, or 0 without containers.
	Container uint16
	// Encrypted says that the fields cannot be read.
	Encrypted  bool
	DataObject uint32
	// Block is the address of the block that it changes.
	Block uint32

	record []byte
	fields []span
}

type span struct{ from, to uint32 }

// Fields counts the vector's fields.
func (v *Vector) Fields() int { return len(v.fields) }

// Field returns a field, counting from 1. One that is left out is empty.
func (v *Vector) Field(n int) []byte {
	if uint(n-1) >= uint(len(v.fields)) {
		return nil
	}
	field := v.fields[n-1]
	return v.record[field.from:field.to]
}

// Splitter cuts records into vectors, reusing its memory.
type Splitter struct {
	vectors []Vector
	spans   []span
}

var errOverrun = errors.New("its change vectors do not fit the record")

// Split returns the record's vectors, which are valid until the next call.
func (s *Splitter) Split(f Format, record *Record) ([]Vector, error) {
	data := record.Data
	if record.VLD()&hasVectors == 0 {
		return nil, nil
	}
	vectorHeaderSize := 24
	if f.Version >= version12 {
		vectorHeaderSize = 32
	}
	s.vectors, s.spans = s.vectors[:0], s.spans[:0]
	at := headerSize(record.VLD())
	for at < len(data) {
		table := at + vectorHeaderSize
		if table+2 > len(data) {
			return nil, errOverrun
		}
		tableSize := int(f.U16(data, table))
		if tableSize < 2 || tableSize%2 != 0 || table+tableSize > len(data) {
			return nil, errOverrun
		}
		header, lengths := data[at:table], data[table+2:table+tableSize]
		s.spans = slices.Grow(s.spans, len(lengths)/2)
		fields := s.spans[len(s.spans) : len(s.spans)+len(lengths)/2]
		s.spans = s.spans[:len(s.spans)+len(fields)]
		at = f.locate(fields, lengths, table+padded(tableSize))
		s.vectors = slices.Grow(s.vectors, 1)[:len(s.vectors)+1]
		v := &s.vectors[len(s.vectors)-1]
		v.record, v.fields, v.Container = data, fields, 0
		v.Opcode, v.Class, v.Block = Opcode(header[0])<<8|Opcode(header[1]), f.U16(header, 2), f.U32(header, 8)
		v.Encrypted, v.DataObject = header[21]&0x80 != 0, uint32(f.U16(header, 6))<<16|uint32(f.U16(header, 22))
		if len(header) > 24 {
			v.Container = f.U16(header, 24)
		}
	}
	if at != len(data) {
		return nil, errOverrun
	}
	return s.vectors, nil
}

// locate lays out fields of these lengths from an offset on, and returns where they end.
// On its own, this busiest of loops has the registers to itself.
//
//go:noinline
func (f Format) locate(fields []span, lengths []byte, at int) int {
	for i := 0; i < len(fields) && len(lengths) >= 2; i, lengths = i+1, lengths[2:] {
		length := int(f.U16(lengths, 0))
		fields[i] = span{uint32(at), uint32(at + length)}
		at += padded(length)
	}
	return at
}

func padded(size int) int { return (size + 3) &^ 3 }
