package format

import (
	"bytes"
	"encoding/base64"
	"slices"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

const xmlMarked = ` encoding="base64">`

// column adds the element of a value that is not absent.
func (e *xmlEncoder) column(out *Buffer, row *change.Row, i int, tag string, value *change.Value) error {
	column, data, dst := &row.Map.Columns[i], value.Data(), append(out.Bytes, tag...)
	var err error
	switch {
	case value.IsNull():
		out.Bytes = append(dst, ` null="true"/>`...)
		return nil
	case value.IsSpilled():
		out.Bytes = dst
		err = xmlStream(out, row, i, *value)
		dst = out.Bytes
	case column.Type.IsBinary():
		dst = base64.StdEncoding.AppendEncode(append(dst, xmlMarked...), data)
	case !column.Type.IsText():
		if dst, err = decode.Append(append(dst, '>'), column, data); err != nil {
			err = badValue(row, i, err)
		}
	case isPlainText(column, data, "<>&"):
		dst = append(append(dst, '>'), data...)
	default:
		data, err = e.text.of(row, i, data)
		dst = xmlContent(dst, data)
	}
	out.Bytes = append(dst, "</column>"...)
	return err
}

// xmlStream is xmlContent for a spilled value. Text is read twice, since the mark goes before it.
func xmlStream(out *Buffer, row *change.Row, i int, value change.Value) error {
	holds := row.Map.Columns[i].Type.IsText()
	if holds {
		if err := eachPiece(row, i, value, func(piece []byte) error {
			holds = holds && xmlHolds(piece)
			return nil
		}); err != nil {
			return err
		}
	}
	if holds {
		out.Bytes = append(out.Bytes, '>')
		return stream(out, row, i, value, xmlEscape)
	}
	// Pieces of text have any length, so what does not fill a group of three waits for the next.
	var held []byte
	out.Bytes = append(out.Bytes, xmlMarked...)
	err := stream(out, row, i, value, func(dst, piece []byte) []byte {
		held = append(held, piece...)
		whole := len(held) / 3 * 3
		dst = base64.StdEncoding.AppendEncode(dst, held[:whole])
		held = slices.Delete(held, 0, whole)
		return dst
	})
	out.Bytes = base64.StdEncoding.AppendEncode(out.Bytes, held)
	return err
}

// xmlContent ends a start tag and appends the element's text.
func xmlContent(dst, text []byte) []byte {
	if xmlHolds(text) {
		return xmlEscape(append(dst, '>'), text)
	}
	return base64.StdEncoding.AppendEncode(append(dst, xmlMarked...), text)
}

// xmlAttribute gives base64 another attribute name, so that no reader takes it for the text.
func xmlAttribute(dst []byte, name string, text []byte) []byte {
	dst = append(append(dst, ' '), name...)
	if xmlHolds(text) {
		return append(xmlEscape(append(dst, `="`...), text), '"')
	}
	return append(base64.StdEncoding.AppendEncode(append(dst, `_base64="`...), text), '"')
}

// xmlHolds reports whether XML 1.0 has all the characters of text.
func xmlHolds(text []byte) bool {
	for _, b := range text {
		if b < ' ' && b != '\t' && b != '\n' && b != '\r' {
			return false
		}
	}
	return utf8.Valid(text) && !bytes.Contains(text, []byte("\ufffe")) && !bytes.Contains(text, []byte("\uffff"))
}

// xmlEscape serves for content and attributes. Parsers would change a raw CR, and in an attribute a raw tab or LF.
func xmlEscape(dst, text []byte) []byte {
	for _, b := range text {
		switch b {
		case '<':
			dst = append(dst, "&lt;"...)
		case '>':
			dst = append(dst, "&gt;"...)
		case '&':
			dst = append(dst, "&amp;"...)
		case '"':
			dst = append(dst, "&quot;"...)
		case '\t':
			dst = append(dst, "&#9;"...)
		case '\n':
			dst = append(dst, "&#10;"...)
		case '\r':
			dst = append(dst, "&#13;"...)
		default:
			dst = append(dst, b)
		}
	}
	return dst
}
