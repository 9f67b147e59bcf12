package decode

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/transform"

	"github.com/redoload/redoload/loader/change"
)

// AppendText appends text as UTF-8. Bytes that are not valid in their character
// set are an error.
func AppendText(dst []byte, id change.Charset, data []byte) ([]byte, error) {
	if id == change.AL32UTF8 && IsUTF8(data) {
		return append(dst, data...), nil
	}
	name, set := charset(id)
	var out []byte
	var ok bool
	switch {
	case name == "":
		return dst, unknownCharset(id)
	case id == change.AL16UTF16:
		out, ok = appendUTF16(dst, data)
	case isASCII(data):
		return append(dst, data...), nil
	case id == cesu8:
		out, ok = appendCESU8(dst, data)
	case set != nil:
		if table, single := set.(*charmap.Charmap); single {
			out, ok = appendSingleByte(dst, table, isISO8859(id), data)
		} else if out, ok = appendMultiByte(dst, set, id == gb18030, data); ok && hasUserDefined(id, data) {
			return dst, fmt.Errorf("text with a user-defined character of the character set %s", name)
		} else if ok {
			mend(id, out[len(dst):], data)
		}
	}
	if !ok {
		return dst, fmt.Errorf("not valid text in the character set %s", name)
	}
	return out, nil
}

func unknownCharset(id change.Charset) error {
	return fmt.Errorf("the character set with the id %d is not supported by this version", id)
}

// IsUTF8 is utf8.Valid, and faster for short ASCII.
func IsUTF8(data []byte) bool { return isASCII(data) || utf8.Valid(data) }

// isASCII tests a word at a time. The last may overlap the one before.
func isASCII(data []byte) bool {
	le, n := binary.LittleEndian, len(data)
	var seen uint64
	switch {
	case n >= 8:
		for seen = le.Uint64(data[n-8:]); len(data) > 8; data = data[8:] {
			seen |= le.Uint64(data)
		}
	case n >= 4:
		seen = uint64(le.Uint32(data) | le.Uint32(data[n-4:]))
	case n > 0:
		seen = uint64(data[0] | data[n/2] | data[n-1])
	}
	return seen&0x8080808080808080 == 0
}

func appendUTF16(dst, data []byte) ([]byte, bool) {
	for ; len(data) >= 2; data = data[2:] {
		r := rune(binary.BigEndian.Uint16(data))
		if utf16.IsSurrogate(r) {
			if len(data) < 4 {
				return dst, false
			}
			data = data[2:]
			if r = utf16.DecodeRune(r, rune(binary.BigEndian.Uint16(data))); r == utf8.RuneError {
				return dst, false
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, len(data) == 0
}

// appendCESU8 reads Oracle's UTF8, which writes a character above U+FFFF as two
// surrogates of three bytes each.
func appendCESU8(dst, data []byte) ([]byte, bool) {
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size == utf8.UTFMax {
			return dst, false
		}
		if r == utf8.RuneError && size == 1 {
			if size = 6; len(data) < size {
				return dst, false
			}
			if r = utf16.DecodeRune(surrogate(data), surrogate(data[3:])); r == utf8.RuneError {
				return dst, false
			}
		}
		dst, data = utf8.AppendRune(dst, r), data[size:]
	}
	return dst, true
}

// surrogate returns the code unit in three bytes, or 0 if they cannot be a surrogate.
func surrogate(data []byte) rune {
	if data[0] != 0xed || data[1]&0xc0 != 0x80 || data[2]&0xc0 != 0x80 {
		return 0
	}
	return 0xd000 | rune(data[1]&0x3f)<<6 | rune(data[2]&0x3f)
}

func appendSingleByte(dst []byte, table *charmap.Charmap, controls bool, data []byte) ([]byte, bool) {
	for _, b := range data {
		r := rune(b)
		if b >= 0xa0 || b >= 0x80 && !controls {
			if r = table.DecodeByte(b); r == utf8.RuneError {
				return dst, false
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst, true
}

// appendMultiByte finds bad bytes by the U+FFFD that x/text puts in their place.
// GB18030 has that character, so there the text is converted between those that it really holds.
func appendMultiByte(dst []byte, set encoding.Encoding, isGB18030 bool, data []byte) ([]byte, bool) {
	if isGB18030 && hasFalseDigit(data) {
		return dst, false
	}
	decoder := set.NewDecoder()
	for out := dst; ; {
		part, found := data, false
		if isGB18030 {
			part, data, found = cutReplacement(data)
		}
		start := len(out)
		var err error
		if out, _, err = transform.Append(decoder, out, part); err != nil || bytes.Contains(out[start:], []byte(string(utf8.RuneError))) {
			return dst, false
		}
		if !found {
			return out, true
		}
		out = utf8.AppendRune(out, utf8.RuneError)
	}
}
