package native

import (
	"encoding/binary"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// A row starts with a head of fixed size, by which a reader passes over it undecoded:
// its whole size, its table, its op and its flags.
const (
	headSize  = 10
	placeSize = 34
)

// The byte of a row's op also has these.
const (
	opMask = 0x0F
	// firstBit says that the row begins a transaction, whose commit follows the head.
	firstBit = 0x40
	lastBit  = 0x80
)

// A row's flags.
const (
	flagCreates = 1 << iota
	flagMoves
	flagOwn
	flagRekeyed
	// flagStaged says that the table is being loaded, and flagBegun that a chunk of it has been.
	flagStaged
	flagBegun
)

// A commit's flags.
const (
	flagInferred = 1 << iota
	flagRetried
)

const commitSize = 29

// A value starts with its length, 0 for NULL, or with one of these.
const (
	markLong   = 0xFC // a 4-byte length follows
	markLarge  = 0xFD // 8 bytes each say where it is in the unit's large values, and its length
	markSame   = 0xFE // as in the before image
	markAbsent = 0xFF
)

const errRow = damage("a row does not fit its length or its table")

func bit(set bool, flag byte) byte {
	if set {
		return flag
	}
	return 0
}

func flagsOf(row *change.Row) byte {
	flags := bit(row.Creates, flagCreates) | bit(row.Moves, flagMoves) | bit(row.Own, flagOwn) | bit(row.Rekeyed, flagRekeyed)
	if stage := row.Stage; stage != nil && row.Map.Action != change.Audit && stage.Fills(row.Map.Name) {
		flags |= flagStaged | bit(stage.Through != nil, flagBegun)
	}
	return flags
}

func appendBytes(dst, data []byte) []byte {
	if len(data) < markLong {
		return append(append(dst, byte(len(data))), data...)
	}
	return append(binary.LittleEndian.AppendUint32(append(dst, markLong), uint32(len(data))), data...)
}

func appendText(dst []byte, text string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(text))), text...)
}

// cutText returns the text's bytes, and what follows them.
func cutText(src []byte) (text, rest []byte, ok bool) {
	size, n := binary.Uvarint(src)
	if n <= 0 || size > uint64(len(src)-n) {
		return nil, nil, false
	}
	return src[n : n+int(size)], src[n+int(size):], true
}

func appendCommit(dst []byte, c *change.Commit) []byte {
	le := binary.LittleEndian
	dst = le.AppendUint32(le.AppendUint16(le.AppendUint16(le.AppendUint64(dst, c.SCN), c.XID.Segment), c.XID.Slot), c.XID.Sequence)
	dst = le.AppendUint32(le.AppendUint64(dst, uint64(c.Time.Unix())), uint32(c.Time.Nanosecond()))
	return appendText(append(dst, bit(c.Inferred, flagInferred)|bit(c.Retried, flagRetried)), c.User)
}

// cutCommit fills c, and returns what follows it. It keeps c's strings where they are the same.
func cutCommit(src []byte, c *change.Commit) (rest []byte, ok bool) {
	if len(src) < commitSize {
		return nil, false
	}
	le := binary.LittleEndian
	c.SCN, c.XID = le.Uint64(src), change.XID{Segment: le.Uint16(src[8:]), Slot: le.Uint16(src[10:]), Sequence: le.Uint32(src[12:])}
	c.Time = time.Unix(int64(le.Uint64(src[16:])), int64(le.Uint32(src[24:]))).UTC()
	c.Inferred, c.Retried = src[28]&flagInferred != 0, src[28]&flagRetried != 0
	user, rest, ok := cutText(src[commitSize:])
	if string(user) != c.User {
		c.User = string(user)
	}
	return rest, ok
}

func appendPlace(dst []byte, row *change.Row) []byte {
	var place [placeSize]byte
	le := binary.LittleEndian
	le.PutUint64(place[0:], row.SCN)
	le.PutUint16(place[8:], row.Address.Thread)
	le.PutUint32(place[10:], row.Address.Sequence)
	le.PutUint32(place[14:], row.Address.Block)
	le.PutUint16(place[18:], row.Address.Offset)
	le.PutUint32(place[20:], row.Address.Index)
	le.PutUint32(place[24:], row.RowID.Object)
	le.PutUint32(place[28:], row.RowID.Block)
	le.PutUint16(place[32:], row.RowID.Slot)
	return append(dst, place[:]...)
}

func readPlace(place *[placeSize]byte, row *change.Row) {
	le := binary.LittleEndian
	row.SCN = le.Uint64(place[0:])
	row.Address = change.Address{
		Thread: le.Uint16(place[8:]), Sequence: le.Uint32(place[10:]), Block: le.Uint32(place[14:]),
		Offset: le.Uint16(place[18:]), Index: le.Uint32(place[20:]),
	}
	row.RowID = change.RowID{Object: le.Uint32(place[24:]), Block: le.Uint32(place[28:]), Slot: le.Uint16(place[32:])}
}

// head is what is known of a row without decoding it.
type head struct {
	table     int
	op, flags byte
	// body is the rest of the row.
	body []byte
}

// cut reads the head of the row at the start of src.
func (h *head) cut(src []byte, tables int) (size int, ok bool) {
	if len(src) < headSize {
		return 0, false
	}
	le := binary.LittleEndian
	size, h.table, h.op, h.flags = int(le.Uint32(src)), int(le.Uint32(src[4:])), src[8], src[9]
	if op := change.Op(h.op & opMask); size < headSize || size > len(src) || h.table < 0 || h.table >= tables || op < change.Insert || op > change.DDL {
		return 0, false
	}
	h.body = src[headSize:size]
	return size, true
}
