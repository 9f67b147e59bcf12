package mapping

import (
	"encoding/json"
	"strings"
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

func TestALongLoaderNameFitsItsColumnAndARowWithoutLastArrives(t *testing.T) {
	t.Chdir(t.TempDir())
	s := scene{T: t, tables: map[string]*change.Table{}}
	s.define("HR.STAFF (id NUMBER PRIMARY KEY)")
	m, err := s.open("LoaderName~"+strings.Repeat("n", 200)+"\nVirtualColumn~STAFF~LoaderName~SITE", change.Progress{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if got := m.Maps[0].Columns[1].Declared; got != "VARCHAR2(200)" {
		t.Errorf("the column is %s", got)
	}
	row := change.Row{Table: s.tables["HR.STAFF"], Op: change.Insert, After: []change.Value{change.Bytes([]byte{0xc1, 2})}, Commit: &change.Commit{}}
	arrived := 0
	err = m.Apply(change.List{row, row}).Scan(func(batch []change.Row) error {
		arrived += len(batch)
		return nil
	})
	if err != nil || arrived != 2 {
		t.Errorf("%d of 2 rows arrive: %v", arrived, err)
	}
}
