package assemble

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// A packed row is a header, any note, its before and after images as its op has them,
// and its own length, by which the newest row is found. It is the same in memory
// and in a spill file, holds no pointers, and never outlives the process.
const (
	headerSize  = 39
	trailerSize = 4
	// noted, beside the op, says that a note follows the header, after its 4-byte length.
	noted = 0x80
)

// A packed value starts with its length, 0 for NULL, or with one of these.
const (
	markLong    = 0xFC // a 4-byte length follows
	markSpilled = 0xFD // a 4-byte index into the transaction's handles follows
	markSame    = 0xFE // as in the before image
	markAbsent  = 0xFF
)

// packedSize returns at least the bytes that pack will need.
func packedSize(row *change.Row) int {
	size := headerSize + trailerSize
	for _, image := range [2][]change.Value{row.Before, row.After} {
		for i := range image {
			n := len(image[i].Data())
			if size += 1 + n; n >= markLong || image[i].IsSpilled() {
				size += 4
			}
		}
	}
	return size
}

func noteSize(note []byte) int {
	if len(note) == 0 {
		return 0
	}
	return 4 + len(note)
}

func noteOf(row []byte) []byte {
	if row[38]&noted == 0 {
		return nil
	}
	return row[headerSize+4:][:binary.LittleEndian.Uint32(row[headerSize:])]
}

// Pack appends a row that has no spilled value, for AddPacked. Any goroutine may call it.
// It may read a value's memory up to its capacity.
func Pack(dst []byte, row *change.Row) []byte {
	start := len(dst)
	dst = packHeader(slices.Grow(dst, headerSize), row, 0)
	dst = packRoomy(packRoomy(dst, row.Before, nil), row.After, row.Before)
	return binary.LittleEndian.AppendUint32(dst, uint32(len(dst)+trailerSize-start))
}

// packRoomy is packImage for values in the midst of a larger buffer. Moving a fixed
// number of bytes, and keeping only some, is much faster than moving just so many.
func packRoomy(dst []byte, image, before []change.Value) []byte {
	const half, fixed = 16, 32
	for i := range image {
		data, at := image[i].Data(), len(dst)
		switch {
		case before != nil && image[i].Shares(before[i]):
			dst = append(dst, markSame)
		case len(data) <= fixed && cap(data) >= fixed && cap(dst)-at > fixed:
			to, from := dst[at:at+1+fixed], data[:fixed]
			to[0] = byte(len(data))
			*(*[half]byte)(to[1:]), *(*[half]byte)(to[1+half:]) = [half]byte(from), [half]byte(from[half:])
			dst = dst[:at+1+len(data)]
		default:
			dst = packImage(dst, image[i:i+1], nil, nil)
		}
	}
	return dst
}

func setTable(row []byte, table TableID) { binary.LittleEndian.PutUint32(row[8:], uint32(table)) }

// packHeader needs dst to have room.
func packHeader(dst []byte, row *change.Row, table TableID) []byte {
	le, start := binary.LittleEndian, len(dst)
	dst = dst[:start+headerSize]
	header := (*[headerSize]byte)(dst[start:])
	le.PutUint64(header[0:], row.SCN)
	le.PutUint32(header[8:], uint32(table))
	le.PutUint32(header[12:], row.Address.Sequence)
	le.PutUint32(header[16:], row.Address.Block)
	le.PutUint32(header[20:], row.Address.Index)
	le.PutUint16(header[24:], row.Address.Offset)
	le.PutUint16(header[26:], row.Address.Thread)
	le.PutUint32(header[28:], row.RowID.Object)
	le.PutUint32(header[32:], row.RowID.Block)
	le.PutUint16(header[36:], row.RowID.Slot)
	header[38] = byte(row.Op)
	return dst
}

func pack(dst []byte, row *change.Row, note []byte, table TableID, handles *[]*io.SectionReader) []byte {
	le, start := binary.LittleEndian, len(dst)
	if dst = packHeader(dst, row, table); len(note) > 0 {
		dst[start+38] |= noted
		dst = append(le.AppendUint32(dst, uint32(len(note))), note...)
	}
	dst = packImage(dst, row.Before, nil, handles)
	dst = packImage(dst, row.After, row.Before, handles)
	return le.AppendUint32(dst, uint32(len(dst)+trailerSize-start))
}

func packImage(dst []byte, image, before []change.Value, handles *[]*io.SectionReader) []byte {
	for i := range image {
		value := &image[i]
		switch data := value.Data(); {
		case before != nil && value.Shares(before[i]):
			dst = append(dst, markSame)
		case value.IsAbsent():
			dst = append(dst, markAbsent)
		case value.IsSpilled():
			dst = binary.LittleEndian.AppendUint32(append(dst, markSpilled), uint32(len(*handles)))
			*handles = append(*handles, value.Handle())
		case len(data) < markLong:
			dst = append(append(dst, byte(len(data))), data...)
		default:
			dst = append(binary.LittleEndian.AppendUint32(append(dst, markLong), uint32(len(data))), data...)
		}
	}
	return dst
}

func lastRow(rows []byte) (start int) {
	return len(rows) - int(binary.LittleEndian.Uint32(rows[len(rows)-trailerSize:]))
}

// unpackHeader returns the number of columns.
func unpackHeader(src []byte, row *change.Row, tables []knownTable) int {
	le, header := binary.LittleEndian, (*[headerSize]byte)(src)
	row.SCN = le.Uint64(header[0:])
	table := tables[le.Uint32(header[8:])]
	row.Table = table.Table
	// Field by field, as a struct would be put together elsewhere and then copied.
	at, id := &row.Address, &row.RowID
	at.Sequence, at.Block, at.Index = le.Uint32(header[12:]), le.Uint32(header[16:]), le.Uint32(header[20:])
	at.Offset, at.Thread = le.Uint16(header[24:]), le.Uint16(header[26:])
	id.Object, id.Block, id.Slot = le.Uint32(header[28:]), le.Uint32(header[32:]), le.Uint16(header[36:])
	row.Op = change.Op(header[38] &^ noted)
	return table.columns
}

// unpackImage fills image from src[at:], and returns where it ended.
func unpackImage(src []byte, at int, image, before []change.Value, handles []*io.SectionReader) int {
	for i := range image {
		size := int(src[at])
		if at++; size < markLong {
			image[i] = change.Bytes(src[at : at+size : at+size])
			at += size
			continue
		}
		switch size {
		case markAbsent:
			image[i] = change.Value{}
		case markSame:
			image[i] = before[i]
		case markSpilled:
			image[i] = change.Spilled(handles[binary.LittleEndian.Uint32(src[at:])])
			at += 4
		case markLong:
			end := at + 4 + int(binary.LittleEndian.Uint32(src[at:]))
			image[i], at = change.Bytes(src[at+4:end:end]), end
		}
	}
	return at
}
