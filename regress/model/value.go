package model

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
)

// Value is one column of a row. The zero Value is NULL. Both forms are made
// from the same input, and neither by decoding the other.
type Value struct {
	// Stored is the bytes that Oracle keeps in the row. For a LOB or XMLTYPE it
	// is the content, with text in UTF-8.
	Stored string
	// Text is what a consumer must see, without JSON's quotes and escapes.
	Text string
	// Empty marks a LOB of length 0, which is not NULL.
	Empty bool
}

// IsNull reports whether the value is NULL.
func (v Value) IsNull() bool { return v.Stored == "" && !v.Empty }

// joined makes a Value in one allocation from its two forms, back to back.
func joined(both []byte, stored int) Value {
	s := string(both)
	return Value{Stored: s[:stored], Text: s[stored:]}
}

// Number returns the NUMBER for a decimal text, which may have an exponent.
func Number(text string) (Value, error) {
	unsigned, negative := strings.CutPrefix(strings.TrimPrefix(text, "+"), "-")
	mantissa, power, scaled := strings.Cut(strings.ToLower(unsigned), "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	if !scaled {
		power = "0"
	}
	digits := whole + fraction
	exponent, err := strconv.ParseInt(power, 10, 16)
	if err != nil || digits == "" || strings.Trim(digits, "0123456789") != "" {
		return Value{}, fmt.Errorf("%q is not a number", text)
	}
	significant := strings.TrimLeft(digits, "0")
	point := len(significant) - len(fraction) + int(exponent)
	significant = strings.TrimRight(significant, "0")
	if significant != "" && (point > 126 || point < -129 || len(significant)+point&1 > 40) {
		return Value{}, fmt.Errorf("%s does not fit a NUMBER", text)
	}
	return decimal(negative, []byte(significant), point), nil
}

// Scaled returns the NUMBER n / 10^scale.
func Scaled(n int64, scale int) Value {
	var room [20]byte
	digits := strconv.AppendInt(room[:0], n, 10)
	if n <= 0 {
		digits = digits[1:]
	}
	return decimal(n < 0, digits, len(digits)-scale)
}

// decimal returns the NUMBER 0.digits × 10^point. The first digit is not 0.
func decimal(negative bool, digits []byte, point int) Value {
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	if len(digits) == 0 {
		return Value{Stored: "\x80", Text: "0"}
	}
	digit := func(i int) byte {
		if i < 0 || i >= len(digits) {
			return 0
		}
		return digits[i] - '0'
	}

	out := append(make([]byte, 0, 64), byte(192+(point+1)>>1))
	for i := -(point & 1); i < len(digits); i += 2 {
		out = append(out, digit(i)*10+digit(i+1)+1)
	}
	if negative {
		out[0] = ^out[0]
		for i := 1; i < len(out); i++ {
			out[i] = 102 - out[i]
		}
		if len(out) <= 20 {
			out = append(out, 102)
		}
	}
	stored := len(out)

	if negative {
		out = append(out, '-')
	}
	for i := min(0, point-1); i < max(point, len(digits)); i++ {
		if i == point {
			out = append(out, '.')
		}
		out = append(out, '0'+digit(i))
	}
	return joined(out, stored)
}

// BinaryFloat returns a BINARY_FLOAT.
func BinaryFloat(f float32) Value {
	bits := math.Float32bits(f)
	if math.IsNaN(float64(f)) {
		bits = 0x7FC00000
	}
	return sortable(binary.BigEndian.AppendUint32(nil, bits), float64(f))
}

// BinaryDouble returns a BINARY_DOUBLE.
func BinaryDouble(f float64) Value {
	bits := math.Float64bits(f)
	if math.IsNaN(f) {
		bits = 0x7FF8 << 48
	}
	return sortable(binary.BigEndian.AppendUint64(nil, bits), f)
}

// sortable changes IEEE 754 bytes so that they sort as the numbers do.
func sortable(ieee []byte, f float64) Value {
	if ieee[0] < 0x80 {
		ieee[0] |= 0x80
	} else {
		for i := range ieee {
			ieee[i] = ^ieee[i]
		}
	}
	text := strconv.FormatFloat(f, 'g', -1, 8*len(ieee))
	if math.IsInf(f, 0) {
		text = strings.TrimPrefix(text, "+") + "inity"
	}
	return Value{Stored: string(ieee), Text: text}
}

// Boolean returns a BOOLEAN.
func Boolean(b bool) Value {
	if b {
		return Value{Stored: "\x01", Text: "true"}
	}
	return Value{Stored: "\x00", Text: "false"}
}

// Text returns text in AL32UTF8. An empty one is NULL.
func Text(s string) Value { return Value{Stored: s, Text: s} }

// NationalText returns text in AL16UTF16. An empty one is NULL.
func NationalText(s string) Value {
	var stored []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		stored = binary.BigEndian.AppendUint16(stored, unit)
	}
	return Value{Stored: string(stored), Text: s}
}

// TextIn returns text for a column of a text type, padded if that is CHAR or
// NCHAR. It reports whether the text fits.
func TextIn(t Type, s string) (Value, bool) {
	encode, length := Text, len(s)
	switch {
	case t.Kind == KindLong:
		return Text(s), true
	case t.Kind == KindNChar || t.Kind == KindNVarchar:
		encode, length = NationalText, len(utf16.Encode([]rune(s)))
	case strings.HasSuffix(t.Declared, "CHAR)"):
		length = len([]rune(s))
	}
	room := t.Size(0, 1) - length
	if room > 0 && s != "" && (t.Kind == KindChar || t.Kind == KindNChar) {
		s += strings.Repeat(" ", room)
	}
	return encode(s), room >= 0
}

// Raw returns a RAW. An empty one is NULL.
func Raw(data []byte) Value {
	return Value{Stored: string(data), Text: base64.StdEncoding.EncodeToString(data)}
}

// RowID is a row's physical address.
type RowID struct {
	// Object is the data object id of the row's segment.
	Object uint32
	// Block has the relative file number in its top 10 bits.
	Block uint32
	Slot  uint16
}

// RowIDDigits is the alphabet in which a ROWID is printed.
const RowIDDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

func (r RowID) file() uint32   { return r.Block >> 22 }
func (r RowID) inFile() uint32 { return r.Block % (1 << 22) }

// String returns the 18 characters that Oracle prints.
func (r RowID) String() string {
	var text [18]byte
	spell := func(into []byte, n uint32) {
		for i := len(into) - 1; i >= 0; i, n = i-1, n/64 {
			into[i] = RowIDDigits[n%64]
		}
	}
	spell(text[:6], r.Object)
	spell(text[6:9], r.file())
	spell(text[9:15], r.inFile())
	spell(text[15:], uint32(r.Slot))
	return string(text[:])
}

// Value returns the address as the value of a ROWID column.
func (r RowID) Value() Value {
	be := binary.BigEndian
	stored := be.AppendUint16(be.AppendUint32(be.AppendUint32(nil, r.Object), r.Block), r.Slot)
	return Value{Stored: string(stored), Text: r.String()}
}

// UniversalValue returns the address as the value of a UROWID column.
func (r RowID) UniversalValue() Value {
	be := binary.BigEndian
	stored := be.AppendUint16(be.AppendUint32([]byte{1}, r.Object), uint16(r.file()))
	stored = be.AppendUint16(be.AppendUint32(stored, r.inFile()), r.Slot)
	return Value{Stored: string(stored), Text: r.String()}
}
