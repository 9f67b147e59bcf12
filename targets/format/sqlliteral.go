package format

import (
	"encoding/hex"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/literal"
)

// literal adds a value of column i that is not absent.
func (e *sqlEncoder) literal(out *Buffer, row *change.Row, i int, value *change.Value) error {
	column, data := &row.Map.Columns[i], value.Data()
	switch {
	case value.IsNull():
		out.Bytes = append(out.Bytes, "NULL"...)
	case value.IsSpilled():
		return sqlStream(out, row, i, *value)
	case column.Type.IsBinary():
		out.Bytes = append(hex.AppendEncode(append(out.Bytes, "X'"...), data), '\'')
	case column.Type.IsText() && isPlainText(column, data, "'"):
		out.Bytes = append(append(append(out.Bytes, '\''), data...), '\'')
	default:
		text, err := e.text.of(row, i, data)
		if err != nil {
			return err
		}
		out.Bytes = literal.Append(out.Bytes, column, text)
	}
	return nil
}

func sqlStream(out *Buffer, row *change.Row, i int, value change.Value) error {
	start, appendPiece := "X'", hex.AppendEncode
	if row.Map.Columns[i].Type.IsText() {
		var form literal.TextForm
		if err := eachPiece(row, i, value, func(piece []byte) error { form.See(piece); return nil }); err != nil {
			return err
		}
		start, appendPiece = form.Start(), form.Append
	}
	out.Bytes = append(out.Bytes, start...)
	err := stream(out, row, i, value, appendPiece)
	out.Bytes = append(out.Bytes, '\'')
	return err
}
