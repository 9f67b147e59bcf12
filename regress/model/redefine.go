package model

import (
	"fmt"
	"slices"
	"strings"
)

// firstCreated precedes the object ids of the tables that a workload creates.
const firstCreated = 72_000

// redefine now and then closes a table to new statements, and runs DDL on it once the
// transactions that have used it are over. Those on other tables stay open.
func (r *run) redefine(open []*session) {
	if r.closed == nil {
		if t := r.tables[r.IntN(len(r.tables))]; r.chance(r.DDL) {
			r.closed = t
		}
		return
	}
	t := r.closed
	if slices.ContainsFunc(open, func(s *session) bool { return slices.Contains(s.used, t) }) {
		return
	}
	r.closed, r.redefinitions = nil, r.redefinitions+1
	next, sources := *t, make([]int, len(t.Columns))
	for i := range sources {
		sources[i] = i
	}
	next.Columns = slices.Clone(t.Columns)
	// The first column stays, so that a table without a key keeps one that is a number.
	first := max(len(t.Key), 1, r.Steady)
	i := first + r.IntN(len(t.Columns)-first)
	column, name := t.Columns[i], fmt.Sprint("NEW_", r.redefinitions)
	// CREATE TABLE does not say how an XMLTYPE is stored, so no reader of redo could follow it.
	hasXML := slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Type.Kind == KindXML })
	var clause string
	switch choice := r.IntN(7); {
	case choice == 0:
		must(r.db.DDL(Truncate, t, "TRUNCATE TABLE "+t.FullName()))
		return
	case choice == 1 && !t.Unselected && !t.IndexOrganized && !hasXML:
		next.Name, next.Object = name, firstCreated+uint32(r.redefinitions)
		r.tables = append(slices.Clone(r.tables), &next)
		must(r.db.Create(&next, strings.TrimSuffix(next.CreateSQL(), ";\n")))
		return
	case choice <= 3 && t.Object > firstCreated && r.chance(0.5):
		r.tables = slices.DeleteFunc(slices.Clone(r.tables), func(other *Table) bool { return other == t })
		must(r.db.DDL(Drop, t, "drop table "+t.FullName()+" purge"))
		return
	case choice == 2:
		next.Columns[i].Name, clause = name, "RENAME COLUMN "+column.Name+" TO "+name
	case choice <= 4 && len(t.Columns) > first+2:
		next.Columns, sources, clause = slices.Delete(next.Columns, i, i+1), slices.Delete(sources, i, i+1), "DROP COLUMN "+column.Name
	default:
		next.Columns, sources = append(next.Columns, Column{Name: name, Type: ParseType("VARCHAR2(30)")}), append(sources, -1)
		clause = "ADD (" + name + " VARCHAR2(30))"
	}
	r.tables = slices.Clone(r.tables)
	r.tables[slices.Index(r.tables, t)], r.lastID[&next] = &next, r.lastID[t]
	must(r.db.Alter(t, &next, sources, "ALTER TABLE "+t.FullName()+" "+clause))
}

// must is for DDL on a table that no transaction uses.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

// LastTables returns the tables as DDL has left them.
func (w *Workload) LastTables() []*Table {
	if w.options.DDL == 0 {
		return w.Tables
	}
	r := newRun(w, func(Event) bool { return true })
	r.play()
	return r.tables
}
