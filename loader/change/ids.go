package change

import (
	"fmt"
	"strconv"
	"strings"
)

// XID is a transaction's id, unique within one container.
type XID struct {
	Segment  uint16
	Slot     uint16
	Sequence uint32
}

// Append appends the form that Oracle's views use, such as 10.12.572.
func (x XID) Append(dst []byte) []byte {
	dst = append(AppendUint(dst, uint64(x.Segment)), '.')
	dst = append(AppendUint(dst, uint64(x.Slot)), '.')
	return AppendUint(dst, uint64(x.Sequence))
}

func (x XID) String() string { return string(x.Append(nil)) }

// MarshalText implements encoding.TextMarshaler.
func (x XID) MarshalText() ([]byte, error) { return x.Append(nil), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (x *XID) UnmarshalText(text []byte) error {
	var parts [3]uint64
	fields := strings.Split(string(text), ".")
	ok := len(fields) == len(parts)
	for i := 0; ok && i < len(parts); i++ {
		var err error
		parts[i], err = strconv.ParseUint(fields[i], 10, [...]int{16, 16, 32}[i])
		ok = err == nil
	}
	if !ok {
		return fmt.Errorf("%q is not a transaction id such as 10.12.572", text)
	}
	*x = XID{Segment: uint16(parts[0]), Slot: uint16(parts[1]), Sequence: uint32(parts[2])}
	return nil
}

// digits is the alphabet of a ROWID.
const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

// RowID is a row's physical address.
type RowID struct {
	// Object is the data object id of the row's segment.
	Object uint32
	// Block has the relative file number in its top 10 bits.
	Block uint32
	Slot  uint16
}

// Append appends the 18 characters that Oracle prints.
func (r RowID) Append(dst []byte) []byte {
	o, file, b, s := r.Object, r.Block>>22, r.Block&0x3FFFFF, r.Slot
	return append(dst,
		digits[o>>30], digits[o>>24&63], digits[o>>18&63], digits[o>>12&63], digits[o>>6&63], digits[o&63],
		'A', digits[file>>6&63], digits[file&63],
		'A', 'A', digits[b>>18&63], digits[b>>12&63], digits[b>>6&63], digits[b&63],
		digits[s>>12], digits[s>>6&63], digits[s&63])
}

func (r RowID) String() string { return string(r.Append(nil)) }

// ParseRowID reads the 18 characters that Oracle prints.
func ParseRowID(text string) (RowID, bool) {
	if len(text) != 18 {
		return RowID{}, false
	}
	ok := true
	number := func(part string, bits int) uint32 {
		var n uint64
		for i := range len(part) {
			digit := strings.IndexByte(digits, part[i])
			n, ok = n<<6|uint64(digit&63), ok && digit >= 0
		}
		ok = ok && n>>bits == 0
		return uint32(n)
	}
	id := RowID{Object: number(text[:6], 32), Block: number(text[6:9], 10)<<22 | number(text[9:15], 22), Slot: uint16(number(text[15:], 16))}
	return id, ok
}

// Known reports whether the ROWID is a real one. LogMiner has none for some changes to LOBs.
func (r RowID) Known() bool { return r != RowID{} }

// Address is where the redo holds a change. It does not depend on which tables
// are selected, which is what makes a message's id stable.
type Address struct {
	Sequence uint32
	Block    uint32
	// Index tells apart the changes of one redo record, from 0.
	Index  uint32
	Offset uint16
	Thread uint16
}

func (a Address) String() string {
	return fmt.Sprintf("thread %d, sequence %d, block %d, offset %d", a.Thread, a.Sequence, a.Block, a.Offset)
}
