package format

import (
	"encoding/base64"
	"encoding/binary"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

func (e *jsonEncoder) appendValue(dst []byte, column *change.Column, data []byte) ([]byte, error) {
	if len(data) == 0 {
		return append(dst, "null"...), nil
	}
	var err error
	switch start := len(dst); column.Type {
	case change.Number, change.Float:
		dst, err = decode.AppendNumber(dst, data)
		return quoteUnlessNumber(dst, start, err)
	case change.BinaryFloat, change.BinaryDouble:
		dst, err = decode.Append(dst, column, data)
		return quoteUnlessNumber(dst, start, err)
	case change.Boolean:
		return decode.Append(dst, column, data)
	case change.Date, change.Timestamp:
		dst, err = decode.AppendDateTime(append(dst, '"'), data)
	case change.Char, change.Varchar, change.Long, change.CLOB, change.XML:
		if dst = append(dst, '"'); column.Charset == change.AL32UTF8 && isPlain(data) {
			dst = append(dst, data...)
		} else if e.scratch, err = decode.AppendText(e.scratch[:0], column.Charset, data); err == nil {
			dst = appendEscaped(dst, e.scratch)
		}
	default:
		dst, err = decode.Append(append(dst, '"'), column, data)
	}
	return append(dst, '"'), err
}

// quoteUnlessNumber turns NaN and the infinities, for which JSON has no number, into strings.
func quoteUnlessNumber(dst []byte, start int, err error) ([]byte, error) {
	if err != nil || dst[len(dst)-1] <= '9' {
		return dst, err
	}
	return append(dst[:start], `"`+string(dst[start:])+`"`...), nil
}

// isPlain reports whether text is ASCII that needs no escape. It tests eight bytes at a time.
func isPlain(text []byte) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	if len(text) < 8 {
		for _, b := range text {
			if b < ' ' || b >= 0x80 || b == '"' || b == '\\' {
				return false
			}
		}
		return true
	}
	// Subtracting sets the high bit of a byte that is too small; the last word may overlap the one before.
	var found uint64
	for i := 0; i < len(text); i += 8 {
		w := binary.LittleEndian.Uint64(text[min(i, len(text)-8):])
		found |= w | (w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)
	}
	return found&highs == 0
}

// appendEscaped appends valid UTF-8 as the inside of a JSON string.
func appendEscaped(dst, text []byte) []byte {
	const hex = "0123456789abcdef"
	for _, b := range text {
		switch {
		case b == '"' || b == '\\':
			dst = append(dst, '\\', b)
		case b >= ' ':
			dst = append(dst, b)
		case b == '\n':
			dst = append(dst, `\n`...)
		case b == '\r':
			dst = append(dst, `\r`...)
		case b == '\t':
			dst = append(dst, `\t`...)
		default:
			dst = append(dst, '\\', 'u', '0', '0', hex[b>>4], hex[b&15])
		}
	}
	return dst
}

// streamValue adds a spilled value as a string, draining the buffer as it goes.
func streamValue(out *Buffer, row *change.Row, i int, value change.Value) error {
	appendPiece := base64.StdEncoding.AppendEncode
	if row.Map.Columns[i].Type.IsText() {
		appendPiece = appendEscaped
	}
	out.Bytes = append(out.Bytes, '"')
	err := stream(out, row, i, value, appendPiece)
	out.Bytes = append(out.Bytes, '"')
	return err
}
