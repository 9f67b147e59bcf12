package logminer

import (
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

func TestAPartitionOfANamesakeIsNotDelivered(t *testing.T) {
	partitioned := func(ids ...uint32) *catalog.Definition {
		d := definePart(t, "NAME VARCHAR2(40), QTY NUMBER(10)")
		d.Partitioned, d.Objects = true, ids
		return d
	}
	under := func(id uint32) contents.Row {
		return row(contents.Insert, rowA, insert1, func(r *contents.Row) { r.Object = id })
	}
	start := func(today *catalog.Definition) (*Pipeline, *database) {
		p, db := newPipeline(t), &database{today: today}
		p.Database = db
		p.Catalog.Replace(partitioned(partObject, 78), 1)
		return p, db
	}
	p, db := start(partitioned(partObject, 78, 91))
	for range 2 {
		if got, _, err := mineWith(t, p, under(78), under(91)); got != "insert(1,nut,5); insert(1,nut,5)" || err != nil || db.asked != 1 {
			t.Errorf("a new partition of its own: got %q, %v, after %d questions", got, err, db.asked)
		}
	}
	p, _ = start(partitioned(90, 91, 92))
	if got, _, err := mineWith(t, p, under(91)); got != "" || err == nil || !strings.Contains(err.Error(), "object 91, another table") {
		t.Errorf("another table's: got %q, %v", got, err)
	}
	p, _ = start(partitioned(90, 91, 92))
	p.Reloading(map[string]bool{"SHOP.PART": true}, nil)
	if _, _, err := mineWith(t, p, under(91)); err != nil || p.Catalog.Object(92, 0) == nil {
		t.Errorf("a load does not take the other table's ids over: %v", err)
	}
}

func TestARenameWarnsWhereNoIDHasKeptTheTablesApart(t *testing.T) {
	for name, c := range map[string]struct {
		db     Database
		object uint32
		warns  bool
	}{
		"saved rows":                       {nil, 90, true},
		"a definition from after the swap": {new(database), partObject, true},
		"a definition from before it":      {new(database), 90, false},
	} {
		p, rename := newPipeline(t), ddlOn("FRESH", "ALTER TABLE shop.fresh RENAME TO part")
		p.Database, rename.Object = c.db, c.object
		if _, logged, err := mineWith(t, p, rename); err == nil || strings.Contains(logged, "may have been delivered under this name") != c.warns {
			t.Errorf("%s: got %v, logged %q", name, err, logged)
		}
	}
}
