package sqldb

import (
	"strings"

	"github.com/redoload/redoload/loader/change"
)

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
