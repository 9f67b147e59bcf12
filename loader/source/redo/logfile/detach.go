package logfile

import "encoding/binary"

// NewVector returns a vector that has a copy of the given fields, and lies in no record.
func NewVector(code Opcode, fields [][]byte) *Vector {
	size := 0
	for _, field := range fields {
		size += len(field)
	}
	v := &Vector{Opcode: code, record: make([]byte, 0, size), fields: make([]span, len(fields))}
	for i, field := range fields {
		v.fields[i] = span{uint32(len(v.record)), uint32(len(v.record) + len(field))}
		v.record = append(v.record, field...)
	}
	return v
}

// Pack appends the vector's opcode and fields, to keep them beyond their record.
// The form never outlives the process.
func (v *Vector) Pack(dst []byte) []byte {
	le := binary.LittleEndian
	dst = le.AppendUint32(le.AppendUint16(dst, uint16(v.Opcode)), uint32(len(v.fields)))
	for _, field := range v.fields {
		dst = append(le.AppendUint32(dst, field.to-field.from), v.record[field.from:field.to]...)
	}
	return dst
}

// Unpack makes v the vector that Pack wrote at the start of src, and returns the rest. Its fields point into src.
func (v *Vector) Unpack(src []byte) []byte {
	le := binary.LittleEndian
	*v = Vector{Opcode: Opcode(le.Uint16(src)), record: src, fields: v.fields[:0]}
	at := uint32(6)
	for range le.Uint32(src[2:]) {
		field := span{at + 4, at + 4 + le.Uint32(src[at:])}
		v.fields, at = append(v.fields, field), field.to
	}
	return src[at:]
}
