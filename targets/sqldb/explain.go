package sqldb

import (
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// Explain implements change.Explainer.
func (t *Target) Explain(maps []*change.Map) (explanation change.Explanation) {
	for _, text := range slices.Concat(t.NotesOn(maps), t.Findings()) {
		explanation.Remarks = append(explanation.Remarks, change.Remark{Text: text})
	}
	return explanation
}
