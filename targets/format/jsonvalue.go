package format

import (
	"encoding/base64"
	"encoding/binary"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// jsonForm tells the commonest kinds of column apart, so that their values need no look at the column.
type jsonForm uint8

const (
	jsonOther jsonForm = iota
	jsonNumber
	jsonTime
	jsonUTF8
)

func jsonFormOf(column *change.Column) jsonForm {
	switch t := column.Type; {
	case t == change.Number || t == change.Float:
		return jsonNumber
	case t == change.Date || t == change.Timestamp:
		return jsonTime
	case t.IsText() && column.Charset == change.AL32UTF8:
		return jsonUTF8
	}
	return jsonOther
}

func (e *jsonEncoder) appendValue(dst []byte, column *change.Column, data []byte) ([]byte, error) {
	return e.appendAs(dst, jsonFormOf(column), column, data)
}

// appendAs is appendValue for a caller that knows the column's form.
func (e *jsonEncoder) appendAs(dst []byte, form jsonForm, column *change.Column, data []byte) ([]byte, error) {
	if len(data) == 0 {
		return append(dst, "null"...), nil
	}
	var err error
	switch start := len(dst); {
	case form == jsonNumber:
		if dst, err = decode.AppendNumber(dst, data); err == nil && dst[len(dst)-1] <= '9' {
			return dst, nil
		}
		return quoteUnlessNumber(dst, start, err)
	case form == jsonUTF8:
		if quoted, plain := appendPlain(dst, data); plain {
			return quoted, nil
		}
		dst, err = e.appendText(append(dst, '"'), change.AL32UTF8, data)
	case form == jsonTime:
		dst, err = decode.AppendDateTime(append(dst, '"'), data)
	case column.Type.IsText():
		dst, err = e.appendText(append(dst, '"'), column.Charset, data)
	case column.Type == change.BinaryFloat || column.Type == change.BinaryDouble:
		dst, err = decode.Append(dst, column, data)
		return quoteUnlessNumber(dst, start, err)
	case column.Type == change.Boolean:
		return decode.Append(dst, column, data)
	default:
		dst, err = decode.Append(append(dst, '"'), column, data)
	}
	return append(dst, '"'), err
}

func (e *jsonEncoder) appendText(dst []byte, charset change.Charset, data []byte) (_ []byte, err error) {
	if e.scratch, err = decode.AppendText(e.scratch[:0], charset, data); err != nil {
		return dst, err
	}
	return appendEscaped(dst, e.scratch), nil
}

// quoteUnlessNumber turns NaN and the infinities, for which JSON has no number, into strings.
func quoteUnlessNumber(dst []byte, start int, err error) ([]byte, error) {
	if err != nil || dst[len(dst)-1] <= '9' {
		return dst, err
	}
	return append(dst[:start], `"`+string(dst[start:])+`"`...), nil
}

// special has the high bit set in some byte, if one of the word's is not ASCII or needs an escape.
// Subtracting sets that bit in a byte that is too small.
func special(w uint64) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	return (w | (w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) & highs
}

// isPlain reports whether text is ASCII that needs no escape.
func isPlain(text []byte) bool {
	if len(text) < 8 {
		return !slices.ContainsFunc(text, func(b byte) bool { return b < ' ' || b >= 0x80 || b == '"' || b == '\\' })
	}
	var found uint64
	for i := 0; i < len(text); i += 8 {
		found |= special(binary.LittleEndian.Uint64(text[min(i, len(text)-8):]))
	}
	return found == 0
}

// appendPlain appends text that is not empty as a string, which is right only if it isPlain.
// It copies and tests a word at a time; the last may overlap the one before.
func appendPlain(dst, text []byte) (quoted []byte, plain bool) {
	le, start, n := binary.LittleEndian, len(dst), len(text)
	dst = slices.Grow(dst, n+2)[:start+n+2]
	dst[start], dst[start+n+1] = '"', '"'
	inside := dst[start+1:][:n]
	switch {
	case n < 4:
		a, b, c := text[0], text[n/2], text[n-1]
		inside[0], inside[n/2], inside[n-1] = a, b, c
		return dst, special(uint64(a)|uint64(b)<<8|uint64(c)<<16|0x2020202020<<24) == 0
	case n < 8:
		first, last := le.Uint32(text), le.Uint32(text[n-4:])
		le.PutUint32(inside, first)
		le.PutUint32(inside[n-4:], last)
		return dst, special(uint64(first)|uint64(last)<<32) == 0
	}
	last := le.Uint64(text[n-8:])
	le.PutUint64(inside[n-8:], last)
	found := special(last)
	for i := 8; i < n; i += 8 {
		w := le.Uint64(text[i-8 : i])
		le.PutUint64(inside[i-8:i], w)
		found |= special(w)
	}
	return dst, found == 0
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
