package format

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// A preview shows previewHead bytes of a LOB or LONG that has more than previewWhole.
const (
	previewWhole = 1000
	previewHead  = 120
)

// Preview writes a line of JSON for each row, for people to look at. It cuts long values, and says so in their place.
func Preview(w io.Writer, rows change.Rows) error {
	var out Buffer
	return Scan(rows, func(m *Message) (err error) {
		short := *m
		if short.Row, err = shortened(m.Row); err != nil {
			return err
		}
		out.Bytes = out.Bytes[:0]
		if err := newJSON().Encode(&out, &short); err != nil {
			return err
		}
		_, err = w.Write(append(out.Bytes, '\n'))
		return err
	})
}

// shortened returns a copy of the row, under a map in which each column with a long value is text.
func shortened(row *change.Row) (*change.Row, error) {
	short, m := *row, *row.Map
	short.Map, m.Columns = &m, slices.Clone(m.Columns)
	short.Before, short.After = slices.Clone(row.Before), slices.Clone(row.After)
	images := [][]change.Value{short.Before, short.After}
	for i := range m.Columns {
		isLong := func(image []change.Value) bool { return image != nil && image[i].Open().Size() > previewWhole }
		if !m.Columns[i].IsLong() || slices.Contains(m.Key, i) || !slices.ContainsFunc(images, isLong) {
			continue
		}
		for _, image := range images {
			if image == nil || image[i].Open().Size() == 0 {
				continue
			}
			text, err := previewOf(&m.Columns[i], image[i].Open())
			if err != nil {
				return nil, badValue(row, i, err)
			}
			image[i] = change.Bytes([]byte(text))
		}
		m.Columns[i].Type, m.Columns[i].Charset = change.CLOB, change.AL32UTF8
	}
	return &short, nil
}

func previewOf(column *change.Column, value *io.SectionReader) (text string, err error) {
	var content io.Reader = value
	if column.Type.IsText() {
		if content, err = decode.TextReader(column.Charset, value); err != nil {
			return "", err
		}
	}
	if value.Size() > previewWhole {
		content, text = io.LimitReader(content, previewHead), fmt.Sprintf("... (cut; %d bytes in all)", value.Size())
	}
	head, err := io.ReadAll(content)
	if err == nil && !column.Type.IsText() {
		head, err = decode.Append(nil, column, head)
	}
	return strings.ToValidUTF8(string(head), "") + text, err
}
