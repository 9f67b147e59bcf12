package oci

import (
	"bytes"
	"encoding/binary"
	"time"
)

// Kind is what an Event is.
type Kind uint8

// The kinds, numbered as in shim.h.
const (
	Row      Kind = 3
	DDL      Kind = 4
	Chunk    Kind = 100
	BatchEnd Kind = 101
	// Other is an LCR of an unknown type, which is in Flags.
	Other Kind = 102
)

// The flags of an LCR.
const (
	KeysOnly   = 0x1
	OfSequence = 0x10
	// BeganEarlier marks a transaction that began before the server's start position.
	BeganEarlier = 0x20
)

// The flags of a column or a chunk.
const (
	EmptyLOB  = 0x4
	LastChunk = 0x8
	UTF16     = 0x10
	XML       = 0x40
	XMLDiff   = 0x80
	Updated   = 0x200
)

// The types of a value.
const (
	Varchar        = 1
	Number         = 6
	Float          = 21
	Double         = 22
	Raw            = 23
	Char           = 96
	RowID          = 104
	Date           = 156
	Timestamp      = 187
	TimestampZoned = 188
	IntervalYear   = 189
	IntervalDay    = 190
	TimestampLocal = 232
)

// Event is an LCR, a chunk of the last one, or the end of a batch. It is valid until the next is asked for.
type Event struct {
	Kind Kind
	// Position is an LCR's, or the fetch low position, which may be empty.
	Position       []byte
	SCN, CommitSCN uint64
	// More says that a chunk follows.
	More bool

	Flags                                 uint64
	Database, Command, Owner, Object, XID []byte
	// Time is by the source host's clock.
	Time                 Parts
	Attributes, Old, New []Column
	// LOB names the column of a piecewise change. Offset and Amount count characters of text.
	LOB            []byte
	Offset, Amount int64

	SQL, User, Schema []byte

	Chunk Column

	// Idle says that the batch, which was asked for at Began, had no LCR.
	Idle  bool
	Began time.Time
}

// Column is a value, or a chunk of one.
type Column struct {
	Name          []byte
	Type, Charset uint16
	Flags         uint64
	Null          bool
	// Data is a Number's stored bytes, a Float or Double in the host's form, a RowID's text, or what ReadParts reads.
	Data []byte
}

// Parts is a time or an interval. Offset is in minutes east.
type Parts struct{ Year, Month, Day, Hour, Minute, Second, Nanos, Offset int32 }

// ReadParts reads the Data of a time or an interval.
func ReadParts(data []byte) Parts {
	at := func(i int) int32 { return int32(binary.NativeEndian.Uint32(data[4*i:])) }
	return Parts{at(0), at(1), at(2), at(3), at(4), at(5), at(6), at(7)}
}

// entries is what receive.c has written, so its lengths are trusted.
type entries []byte

func (e *entries) number() uint64 {
	n := binary.NativeEndian.Uint64(*e)
	*e = (*e)[8:]
	return n
}

func (e *entries) bytes() []byte {
	end := 4 + int(binary.NativeEndian.Uint32(*e))
	data := (*e)[4:end:end]
	*e = (*e)[end:]
	return data
}

func (e *entries) column() Column {
	name, packed := e.bytes(), e.number()
	return Column{Name: name, Type: uint16(packed), Charset: uint16(packed >> 16), Null: packed>>32 != 0, Flags: e.number(), Data: e.bytes()}
}

func (e *entries) columns(list []Column) []Column {
	for range e.number() {
		list = append(list, e.column())
	}
	return list
}

func (e *entries) read(into *Event) {
	*into = Event{Kind: Kind(e.number()), Attributes: into.Attributes[:0], Old: into.Old[:0], New: into.New[:0]}
	position := func() { into.Position, into.SCN, into.CommitSCN = e.bytes(), scnOf(e.bytes()), scnOf(e.bytes()) }
	switch into.Kind {
	case Other:
		into.Flags = e.number()
		return
	case Chunk:
		into.More, into.Chunk = e.number() != 0, e.column()
		return
	case BatchEnd:
		into.Idle = e.number() != 0
		position()
		return
	}
	into.Flags, into.More = e.number(), e.number() != 0
	into.Database, into.Command, into.Owner, into.Object, into.XID = e.bytes(), e.bytes(), e.bytes(), e.bytes(), e.bytes()
	into.Time = ReadParts(e.bytes())
	position()
	if into.Attributes = e.columns(into.Attributes); into.Kind == DDL {
		// Some releases count the final NUL.
		into.SQL, into.User, into.Schema = bytes.TrimRight(e.bytes(), "\x00"), e.bytes(), e.bytes()
		return
	}
	into.Old, into.New = e.columns(into.Old), e.columns(into.New)
	into.LOB, into.Offset, into.Amount = e.bytes(), int64(e.number()), int64(e.number())
}

// scnOf reads a NUMBER. It returns 0 for one that is not a whole number above 0.
func scnOf(number []byte) (scn uint64) {
	const units, mostPairs = 193, 10
	if len(number) == 0 {
		return 0
	}
	pairs, digits := int(number[0])-units+1, number[1:]
	if pairs < len(digits) || pairs > mostPairs {
		return 0
	}
	for i := range pairs {
		if scn *= 100; i < len(digits) {
			scn += uint64(digits[i] - 1)
		}
	}
	return scn
}
