package sqldb

import (
	"fmt"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// scripter is a dialect whose client needs settings before the statements, to read them as they are meant.
type scripter interface {
	preamble() string
}

func (*postgres) preamble() string { return "SET client_encoding = 'UTF8';" }

func (*mysql) preamble() string { return "SET NAMES utf8mb4;" }

func (*oracle) preamble() string { return "SET DEFINE OFF" }

// Script returns the DDL that a first run executes in an empty database. It needs no connection.
func (t *Target) Script(maps []*change.Map) string {
	var script strings.Builder
	if s, needs := t.dialect.(scripter); needs {
		script.WriteString(s.preamble() + "\n\n")
	}
	statements := []string{t.highwater.creation(t.highwater.name), t.highwater.creation(t.highwater.records)}
	for _, group := range t.byTable(maps) {
		whole, _ := t.unite(group) // Destinations has refused what does not go together
		statements = append(statements, createStatements(t.dialect, whole)...)
	}
	script.WriteString(strings.Join(statements, ";\n\n") + ";\n")
	return script.String()
}

// NotesOn says what may surprise in the tables that the loader creates for these maps.
func (t *Target) NotesOn(maps []*change.Map) (notes []string) {
	for _, m := range maps {
		var names []string
		for i := range m.Columns {
			if floats(&m.Columns[i]) && isTextType(t.dialect.columnType(m, i)) {
				names = append(names, m.Columns[i].Name)
			}
		}
		if len(names) > 0 && t.settings.Create {
			notes = append(notes, fmt.Sprintf("%s: created as text, since no numeric type there holds every NUMBER without a precision: %s",
				m.Label(), commas(names)))
		}
	}
	for _, group := range t.byTable(maps) {
		for _, m := range group {
			if m.Action == change.Rollup && len(m.Key) > 0 && mixes(m, group) {
				notes = append(notes, fmt.Sprintf("%s: a row replaces one of another map that has its key in %s, even a living one; "+
					"a constant in the key keeps them apart", m.Label(), destination(m)))
			}
		}
	}
	return notes
}
