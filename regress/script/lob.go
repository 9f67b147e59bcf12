package script

import (
	"errors"
	"slices"

	"github.com/redoload/redoload/regress/model"
)

// call runs a DBMS_LOB procedure on each of the selected rows.
func (r *runner) call(tx *session, s *lobCall) error {
	t, rows, err := r.selected(tx, s.Rows)
	if err != nil {
		return err
	}
	c, err := column(t, s.Column)
	if err != nil {
		return err
	}
	var edits []model.Edit
	for _, row := range rows {
		after := slices.Clone(tx.Read(row))
		call, err := s.on(t.Columns[c], after[c])
		if err != nil {
			return err
		}
		if after[c], err = call.Apply(t.Columns[c].Type, after[c]); err != nil {
			return err
		}
		edits = append(edits, model.Edit{Op: model.Update, Row: row, After: after, Set: []int{c}, LOB: &call})
	}
	return tx.Apply(t, edits...)
}

// on reads the arguments for a call on a value.
func (s *lobCall) on(c model.Column, value model.Value) (call model.LOBCall, err error) {
	first, last := s.Arguments[0], s.Arguments[len(s.Arguments)-1]
	switch n := len(s.Arguments); {
	case s.Procedure == "TRIM" && n == 1:
		call.Op, err = model.LOBTrim, readNumber(&call.Amount, first.written())
		return call, err
	case s.Procedure == "ERASE" && n == 2:
		call.Op, err = model.LOBErase, errors.Join(readNumber(&call.Amount, first.written()), readNumber(&call.Offset, last.written()))
		return call, err
	case s.Procedure == "APPEND" && n == 1:
		call.Offset = len(model.Units(c.Type, value.Stored)) + 1
	case s.Procedure == "WRITE" && n == 2:
		err = readNumber(&call.Offset, first.written())
	default:
		return call, errors.New("write APPEND(col, data), WRITE(col, offset, data), ERASE(col, amount, offset) or TRIM(col, length)")
	}
	data, badData := last.value(c)
	call.Op, call.Data = model.LOBWrite, data.Stored
	return call, errors.Join(err, badData)
}
