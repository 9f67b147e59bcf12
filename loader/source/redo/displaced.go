package redo

import (
	"bytes"
	"errors"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// displaces reports whether a change to OBJ$ parts an object id from its name.
func displaces(p *opcode.Piece) bool {
	return p.Op == change.Delete || p.Op == change.Update && slices.ContainsFunc([]int{idColumn, ownerColumn, nameColumn}, func(column int) bool {
		before, after := cell(column, p.Before), cell(column, p.After)
		return before != nil && after != nil && !bytes.Equal(before, after)
	})
}

// noteDisplaced looks only at a table's own id: partitions come and go with statements, and none is dropped alone with a tablespace.
func (f *follower) noteDisplaced(e *opcode.Event) error {
	id := number(idColumn, f.piece.Before, f.piece.Supplemental)
	t := f.tables.byObject[id]
	if t == nil || t.version.Definition.Objects[0] != id {
		if f.piece.Op == change.Update {
			return f.noteRenewal(e)
		}
		return nil
	}
	r, err := f.redefinition(e)
	if err == nil && !slices.Contains(r.displaced, id) {
		r.displaced = append(r.displaced, id)
	}
	return err
}

// checkDisplaced comes after a transaction's statements, and stops at the tables that have lost their names all the same.
func (f *follower) checkDisplaced(r *redefinition, past bool) error {
	var problems []error
	for _, id := range r.displaced {
		v := f.tables.Object(id, 0)
		if v == nil || f.tables.MadeUp(v, f.at.SCN) || past && f.isLater(v) || f.isEnding(v) ||
			slices.ContainsFunc(r.born, func(o object) bool { return o.id == id && o.name == v.Table.Name }) {
			continue
		}
		problems = append(problems, f.tables.NeedsLoad(v.Table.Owner, v.Table.Name, "drops the table or gives its name to another, without naming it",
			catalog.DDL{SCN: f.at.SCN, SQL: "a change to SYS.OBJ$, as by DROP TABLESPACE or an online redefinition"}))
	}
	return errors.Join(problems...)
}

// isEnding reports whether an open transaction has a statement that drops or renames a table.
func (f *follower) isEnding(v *catalog.Version) bool {
	for _, r := range f.defining.open {
		for _, s := range r.statements {
			if owner, name := s.table(); owner == v.Table.Owner && name == v.Table.Name && s.endsTable() {
				return true
			}
		}
	}
	return false
}

func (s *statement) endsTable() bool { return s.parsed.Kind == ddl.DropTable || s.does(renames) }
