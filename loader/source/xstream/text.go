package xstream

import (
	"errors"
	"fmt"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/source/xstream/oci"
)

const (
	utf16LittleEndian = 2002
	// longestRecoded bounds an XML document that is neither UTF-8 nor UTF-16.
	longestRecoded = 16 << 20
)

// textDecoder makes UTF-8 of the chunks of one value, which may end within a character.
type textDecoder struct {
	// rest is UTF-16 that is not a whole character yet.
	rest           []byte
	begun, swapped bool
	// whole is set where rest is all of a value in that other character set.
	whole change.Charset
}

func (d *textDecoder) append(dst []byte, chunk *oci.Column) ([]byte, error) {
	charset, isXML := change.AL32UTF8, chunk.Flags&oci.XML != 0
	if isXML && chunk.Charset != 0 {
		charset = change.Charset(chunk.Charset)
	} else if chunk.Flags&oci.UTF16 != 0 {
		charset = change.AL16UTF16
	}
	switch {
	case len(chunk.Data) == 0:
		return dst, nil
	case charset == change.AL32UTF8 && (isXML || chunk.Type != oci.Raw):
		return append(dst, chunk.Data...), nil
	case charset == change.AL32UTF8:
		return dst, errors.New("its text comes as bytes of no named character set")
	case charset != change.AL16UTF16 && charset != utf16LittleEndian:
		// Where the characters of another set end is not known, so the value must be whole.
		if d.rest = append(d.rest, chunk.Data...); len(d.rest) > longestRecoded {
			return dst, fmt.Errorf("it has more than %d bytes in the character set with the id %d", longestRecoded, charset)
		}
		d.whole = charset
		return dst, nil
	}
	if d.rest = append(d.rest, chunk.Data...); len(d.rest) < 2 {
		return dst, nil
	}
	units := d.rest
	if !d.begun {
		// A document begins with a byte order mark or with ASCII, which shows its order whatever the chunk says.
		d.begun, d.swapped = true, charset == utf16LittleEndian
		if mark := string(units[:2]); isXML && (mark == "\xFF\xFE" || mark == "\xFE\xFF") {
			d.swapped, units = mark == "\xFF\xFE", units[2:]
		} else if isXML && (units[0] == 0) != (units[1] == 0) {
			d.swapped = units[1] == 0
		}
	}
	end, high := len(units)&^1, 0
	if d.swapped {
		high = 1
	}
	if end > 0 && units[end-2+high]&0xFC == 0xD8 {
		end -= 2
	}
	for i := 0; d.swapped && i < end; i += 2 {
		units[i], units[i+1] = units[i+1], units[i]
	}
	dst, err := decode.AppendText(dst, change.AL16UTF16, units[:end])
	d.rest = append(d.rest[:0], units[end:]...)
	return dst, err
}

// end appends what has been held back.
func (d *textDecoder) end(dst []byte) ([]byte, error) {
	if d.whole != 0 {
		return decode.AppendText(dst, d.whole, d.rest)
	} else if len(d.rest) > 0 {
		return dst, errors.New("its text ends within a character")
	}
	return dst, nil
}
