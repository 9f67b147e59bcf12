package sqldb

import (
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// Explain implements change.Explainer.
func (t *Target) Explain(maps []*change.Map) (explanation change.Explanation) {
	for _, text := range slices.Concat(t.notesOn(maps), t.findings) {
		explanation.Remarks = append(explanation.Remarks, change.Remark{Text: text})
	}
	return explanation
}

// notesOn says what may surprise in the tables that the loader creates for these maps.
func (t *Target) notesOn(maps []*change.Map) (notes []string) {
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
