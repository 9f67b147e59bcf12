package mapping

import (
	"encoding/json"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

func TestChangeThatALoadPassesOverIsCountedOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	s := scene{T: t, tables: map[string]*change.Table{}}
	s.define("HR.STAFF (id NUMBER PRIMARY KEY, name VARCHAR2(9))")
	m, err := s.open("MapTable~STAFF~h~Audit", change.Progress{Loads: map[string]json.RawMessage{"HR.STAFF": json.RawMessage("{}")}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	image := []change.Value{change.Bytes([]byte{0xc1, 2}), {}}
	rows := m.Apply(change.List{{
		Table: s.tables["HR.STAFF"], Op: change.Update, Before: image, After: image,
		Stage: &change.Stage{}, Commit: &change.Commit{}, Last: true,
	}})
	for range 2 {
		if err := rows.Scan(func([]change.Row) error { return nil }); err != nil {
			t.Fatal(err)
		}
		if n := rows.Counts[0].Filtered; n != 1 {
			t.Errorf("%d changes are counted as filtered, not 1", n)
		}
	}
}
