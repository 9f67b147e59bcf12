package format

import (
	"bytes"
	"encoding/base64"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// appendValue appends the cell of a value that is in memory and not NULL.
func (e *csvEncoder) appendValue(dst []byte, row *change.Row, i int, data []byte) ([]byte, error) {
	column := &row.Map.Columns[i]
	if column.Type.IsText() {
		if isPlainText(column, data, ",;") {
			return append(append(dst, e.mark(data)...), data...), nil
		}
		text, err := e.text.of(row, i, data)
		return e.appendCell(dst, text), err
	}
	start := len(dst)
	dst, err := decode.Append(dst, column, data)
	if err != nil {
		return dst, badValue(row, i, err)
	}
	// Base64 may start with a plus; -Infinity, a year BC and an interval with a minus.
	if text := dst[start:]; e.guard && (text[0] == '+' || text[0] == '-' && !isFiniteNumber(column, text)) {
		e.text = append(e.text[:0], text...)
		dst = append(append(dst[:start], '\''), e.text...)
	}
	return dst, nil
}

// stream adds the cell of a spilled value. It is always quoted.
func (e *csvEncoder) stream(out *Buffer, row *change.Row, i int, value change.Value) error {
	isText, first := row.Map.Columns[i].Type.IsText(), true
	out.Bytes = append(out.Bytes, '"')
	err := stream(out, row, i, value, func(dst, piece []byte) []byte {
		if !isText {
			e.text = base64.StdEncoding.AppendEncode(e.text[:0], piece)
			piece = e.text
		}
		if first {
			dst, first = append(dst, e.mark(piece)...), false
		}
		return csvEscape(dst, piece)
	})
	out.Bytes = append(out.Bytes, '"')
	return err
}

func (e *csvEncoder) appendCell(dst, text []byte) []byte { return csvQuote(dst, e.mark(text), text) }

// mark returns the apostrophe that keeps a spreadsheet from running text, or
// nothing. Text that starts with one gets it too, so a reader can always take one off.
func (e *csvEncoder) mark(text []byte) string {
	if !e.guard || len(text) == 0 || text[0] > '@' && text[0] < utf8.RuneSelf {
		return ""
	}
	// A spreadsheet may trim a cell. Where a whole piece is blank, what follows is not known yet.
	rest := bytes.TrimLeftFunc(text, unicode.IsSpace)
	first, _ := utf8.DecodeRune(rest)
	if strings.IndexByte("'\t\r\n", text[0]) >= 0 || strings.ContainsRune("=+-@＝＋－＠", first) || len(rest) == 0 && len(text) > pieceSize/2 {
		return "'"
	}
	return ""
}

// csvQuote appends mark and text as one cell.
func csvQuote(dst []byte, mark string, text []byte) []byte {
	if !csvNeedsQuotes(text) {
		return append(append(dst, mark...), text...)
	}
	return append(csvEscape(append(append(dst, '"'), mark...), text), '"')
}

// csvNeedsQuotes also counts semicolons and tabs, at which a spreadsheet may start a new cell.
func csvNeedsQuotes(text []byte) bool {
	for _, b := range text {
		if b < ' ' || b == '"' || b == ',' || b == ';' {
			return true
		}
	}
	return false
}

func csvEscape(dst, text []byte) []byte { return appendDoubling(dst, text, '"') }
