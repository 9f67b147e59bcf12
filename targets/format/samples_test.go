package format

import (
	"encoding/json"
	"testing"

	"github.com/redoload/redoload/regress/targettest"
)

func TestJSONHoldsEverySample(t *testing.T) {
	for _, sample := range targettest.Samples() {
		raw := afterValue(t, sample.Column, sample.Value)
		text := string(raw)
		if raw[0] == '"' && json.Unmarshal(raw, &text) != nil || text != sample.Text {
			t.Errorf("%s: got %.80q, want %.80q", sample.Column.Declared, text, sample.Text)
		}
	}
}
