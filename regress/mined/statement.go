package mined

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/regress/model"
)

// statement builds the rows of one row change.
type statement struct {
	model.Event
	style
	base Row
	rows []Row
}

type style struct {
	raw, alias, rowID, textXML, hexXML, locatorSelect bool
}

func quoted(t *model.Table) string { return `"` + t.Owner + `"."` + t.Name + `"` }

// add appends a row, with the real ROWID or the placeholder.
func (s *statement) add(code int, realID bool, sql string) *Row {
	row := s.base
	row.Code, row.Operation, row.SQL = code, operation(code), sql
	if realID {
		row.RowID = s.RowID.String()
	}
	row.LongUndo = row.LongUndo && code <= CodeUpdate
	s.rows = append(s.rows, row)
	return &s.rows[len(s.rows)-1]
}

func (s *statement) kind(column int) model.Type { return s.Table.Columns[column].Type }

func (s *statement) name(column int) string {
	if s.raw {
		return fmt.Sprintf(`"COL %d"`, column+1)
	}
	return `"` + s.Table.Columns[column].Name + `"`
}

func (s *statement) literal(column int, value model.Value) string {
	if s.raw {
		return rawLiteral(s.kind(column), value)
	}
	return Literal(s.kind(column), value)
}

// target returns the table of an update or delete, and what comes before its columns.
func (s *statement) target() (table, prefix string) {
	if s.alias {
		return quoted(s.Table) + " a", "a."
	}
	return quoted(s.Table), ""
}

func (s *statement) conditions(prefix string, image []model.Value) []string {
	var all []string
	for i, value := range image {
		switch {
		case !logged(s.kind(i)):
		case value.IsNull():
			all = append(all, prefix+s.name(i)+" IS NULL")
		default:
			all = append(all, prefix+s.name(i)+" = "+s.literal(i, value))
		}
	}
	return all
}

func where(conditions []string) string {
	if len(conditions) == 0 {
		return ""
	}
	return " where " + strings.Join(conditions, " and ")
}

// where finds the row by an image, which may be nil, and by ROWID if that is wanted.
func (s *statement) where(image []model.Value, byID bool) string {
	_, prefix := s.target()
	conditions := s.conditions(prefix, image)
	if byID {
		conditions = append(conditions, prefix+"ROWID = '"+s.RowID.String()+"'")
	}
	return where(conditions)
}

func (s *statement) insertText(image []model.Value) string {
	var names, values []string
	for i, value := range image {
		if s.kind(i).IsLOB() {
			value = model.Value{Empty: true}
		}
		if s.kind(i).Kind != model.KindXML {
			names, values = append(names, s.name(i)), append(values, s.literal(i, value))
		}
	}
	return "insert into " + quoted(s.Table) + "(" + strings.Join(names, ",") + ") values (" + strings.Join(values, ",") + ")"
}

// setText is an update up to its where. A value that is not in the row shows as an empty LOB.
func (s *statement) setText(columns []int, image []model.Value) string {
	table, prefix := s.target()
	var set []string
	for _, i := range slices.Sorted(slices.Values(columns)) {
		value := image[i]
		if s.kind(i).Kind == model.KindXML {
			value = model.Value{}
		} else if outOfRow(s.kind(i), value) {
			value = model.Value{Empty: true}
		}
		set = append(set, prefix+s.name(i)+" = "+s.literal(i, value))
	}
	return "update " + table + " set " + strings.Join(set, ", ")
}

func (s *statement) redo() {
	switch {
	case s.Op == model.Insert:
		s.insert()
	case s.Op == model.Delete:
		table, _ := s.target()
		s.add(CodeDelete, true, "delete from "+table+s.where(s.Before, s.rowID))
	case s.LOB != nil:
		s.call(s.Set[0], *s.LOB)
	default:
		s.update()
	}
}

func (s *statement) insert() {
	hasLOB := slices.ContainsFunc(s.Table.Columns, func(c model.Column) bool { return c.Type.IsLOB() })
	s.add(CodeInsert, !hasLOB, s.insertText(s.After))
	var inRow []int
	for i, value := range s.After {
		if apart(s.kind(i), value) {
			s.writeApart(i, false)
		} else if s.kind(i).IsLOB() {
			inRow = append(inRow, i)
		}
	}
	if len(inRow) > 0 {
		s.add(CodeUpdate, true, s.setText(inRow, s.After)+s.where(s.After, s.rowID))
	}
}

func (s *statement) update() {
	var inRow, later []int
	for _, i := range slices.Sorted(slices.Values(s.Set)) {
		separate := apart(s.kind(i), s.After[i])
		if separate {
			later = append(later, i)
		}
		// A LOB that was NULL needs a locator before it can be written.
		if !separate || s.kind(i).IsLOB() && s.Before[i].IsNull() {
			inRow = append(inRow, i)
		}
	}
	if whole := len(later) == 0; len(inRow) > 0 {
		row := s.add(CodeUpdate, whole, s.setText(inRow, s.After)+s.where(s.Before, s.rowID && whole))
		if slices.ContainsFunc(inRow, func(i int) bool { return s.kind(i).IsLong() }) {
			row.Status = 2
		}
	}
	for _, i := range later {
		s.writeApart(i, !s.Before[i].IsNull())
	}
}

// undo gives the one row that takes back all that the statement did to the table row.
func (s *statement) undo() {
	switch table, _ := s.target(); s.Op {
	case model.Insert:
		s.add(CodeDelete, true, "delete from "+table+s.where(nil, true))
	case model.Delete:
		s.add(CodeInsert, true, s.insertText(s.Before))
	default:
		s.add(CodeUpdate, true, s.setText(s.Set, s.Before)+s.where(nil, s.rowID))
	}
}
