package kafka

import "github.com/redoload/redoload/loader/change"

// Explain implements change.Explainer.
func (t *Target) Explain(maps []*change.Map) change.Explanation {
	explanation := change.Explanation{Rights: t.Rights(), Untested: t.Untested()}
	for _, note := range t.Notes() {
		explanation.Remarks = append(explanation.Remarks, change.Remark{At: note.At.String(), Text: note.Text})
	}
	explanation.Remarks = append(explanation.Remarks, t.collisions(maps)...)
	return explanation
}
