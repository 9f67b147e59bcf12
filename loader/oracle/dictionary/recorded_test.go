package dictionary

import (
	"reflect"
	"slices"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/recorded"
)

func TestRecordedCheckpoint(t *testing.T) {
	path := func(name string) grammar.Path {
		return grammar.Path{Path: recorded.Path(t, "redo-logs", "oracle-23-free", name)}
	}
	checkpoint, setup := path("TEST-chkpt-2266634.json"), path("setup.sql")
	d := mustLoad(t, grammar.Input{Dictionaries: []grammar.Path{checkpoint}})
	if d.Database != "FREEPDB1" || d.Container != 3 || d.SCN != 2266634 || d.Resetlogs != 1224959854 ||
		!slices.Equal(d.Incarnations, []uint32{1222743579, 1224959854}) || d.Assumed != nil {
		t.Errorf("got %+v", d)
	}

	t.Run("TEST_CDC is what setup.sql defines", func(t *testing.T) {
		got := *selectOne(t, d, "OLR_TEST.TEST_CDC")
		text := mustLoad(t, grammar.Input{Dictionaries: []grammar.Path{setup}, Objects: []grammar.Object{object("OLR_TEST.TEST_CDC", 72726)}})
		want := *selectOne(t, text, "*")
		want.Database, want.Defined, want.anySchema = got.Database, got.Defined, false
		// Only the checkpoint knows the settings, and only the text that Oracle named the key.
		want.Settings, want.OwnerID, want.Constraint.AnyName = got.Settings, 136, true
		if !reflect.DeepEqual(got, want) {
			t.Errorf("got  %+v\nwant %+v", got, want)
		}
		selectOne(t, mustLoad(t, grammar.Input{Dictionaries: []grammar.Path{setup, checkpoint}}), "*")
	})

	for _, table := range d.Tables {
		t.Run(table.FullName(), func(t *testing.T) {
			selectOne(t, d, table.FullName())
			if table.Obstacle != "" || len(table.Stored) != len(table.Columns) {
				t.Errorf("got %+v", table)
			}
			long := slices.IndexFunc(table.Columns, func(c change.Column) bool { return c.Type == change.Long })
			if long >= 0 && table.Stored[len(table.Stored)-1] != long {
				t.Errorf("the LONG column %d is not last in %v", long, table.Stored)
			}
		})
	}

	t.Run("a LOB's segment is known", func(t *testing.T) {
		if got := selectOne(t, d, "SYS.ECOL$").LOBs; len(got) != 1 || got[0].Object != 159 {
			t.Errorf("got %+v", got)
		}
	})

	t.Run("a cluster's key is stored first", func(t *testing.T) {
		for name, want := range map[string][]string{
			"SYS.TAB$": {"OBJ#", "DATAOBJ#", "TS#"}, "SYS.CDEF$": {"OBJ#", "CON#"}, "SYS.CCOL$": {"OBJ#", "CON#"},
		} {
			table := selectOne(t, d, name)
			for i, column := range want {
				if got := table.Columns[table.Stored[i]].Name; got != column {
					t.Errorf("%s stores %s at %d, want %s", name, got, i+1, column)
				}
			}
		}
	})
}
