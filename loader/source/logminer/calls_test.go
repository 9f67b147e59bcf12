package logminer

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// database has one table, and one value for every LOB. It counts the questions.
type database struct {
	today *catalog.Definition
	asked int
}

func (d *database) LOB(_ context.Context, _ *change.Table, _ int, _ []change.Value, _ change.RowID, _ uint64, w io.Writer) (bool, error) {
	d.asked++
	_, err := io.WriteString(w, "fetched")
	return true, err
}

func (d *database) Table(context.Context, string, string) (*catalog.Definition, error) {
	d.asked++
	return d.today, nil
}

func TestCallsThatFollowEachOtherGiveOneChange(t *testing.T) {
	type rows = []contents.Row
	call := func(text string, offset int) rows {
		return rows{row(contents.SelectLOB, rowA, ""), row(contents.LOBWrite, rowA, write(text, offset))}
	}
	cut := func(length int) rows {
		return rows{row(contents.SelectLOB, rowA, ""), row(contents.LOBTrim, noRow, trim(length))}
	}
	open := rows{row(contents.Insert, noRow, newDoc)}
	closed := rows{open[0], row(contents.Update, rowA, `update "SHOP"."DOC" set "BODY" = EMPTY_CLOB() where "ID" = '1'`)}
	undone := rows{row(contents.Update, rowA, `update "SHOP"."DOC" set "BODY" = NULL`, undo)}
	part := rows{row(contents.Insert, rowB, insert2)}
	partUndone := rows{row(contents.Delete, rowB, `delete from "SHOP"."PART" where ROWID = '`+rowB+`'`, undo)}
	otherRow := rows{row(contents.SelectLOB, rowB, ""), row(contents.LOBWrite, rowB, strings.Replace(write("fgh", 6), "'1'", "'2'", 1))}
	for name, c := range map[string]struct {
		rows  []rows
		want  string
		asked int
	}{
		"after an insert":                 {[]rows{closed, call("abcdé", 1), call("fgh", 6)}, "insert(1,draft,abcdéfgh)", 0},
		"after an insert that stays open": {[]rows{open, call("abcde", 1), call("fgh", 6)}, "insert(1,draft,abcdefgh)", 0},
		"written, then trimmed":           {[]rows{call("xyz", 1), cut(3)}, "update(1,?,?)(1,?,xyz)", 0},
		"trimmed, then written":           {[]rows{cut(0), call("xyz", 1)}, "update(1,?,?)(1,?,xyz)", 0},
		"written over":                    {[]rows{closed, call("abcde", 1), call("x", 2), call("y", 3)}, "insert(1,draft,fetched)", 1},
		"added to an old value":           {[]rows{call("a", 9), call("b", 10)}, "update(1,?,?)(1,?,fetched)", 1},
		"the last is undone":              {[]rows{closed, call("abcde", 1), call("fgh", 6), undone}, "insert(1,draft,abcde)", 0},
		"all are undone":                  {[]rows{closed, call("abcde", 1), call("fgh", 6), undone, undone}, "insert(1,draft,)", 0},
		"the trim is undone":              {[]rows{call("xyz", 1), cut(3), undone}, "update(1,?,?)(1,?,fetched)", 1},
		"one follows an undone one": {[]rows{closed, call("abcde", 1), undone, call("fgh", 6)},
			"insert(1,draft,); update(1,?,?)(1,?,fetched)", 1},
		"another table's change comes between": {[]rows{closed, call("abcde", 1), part, call("fgh", 6)},
			"insert(1,draft,abcdefgh); insert(2,bolt,NULL)", 0},
		"another table's undo comes between": {[]rows{closed, call("abcde", 1), part, partUndone, call("fgh", 6)}, "insert(1,draft,abcdefgh)", 0},
		"a delete comes between": {[]rows{closed, {row(contents.Delete, rowB, `delete from "SHOP"."DOC" where "ID" = '2'`)}, call("abcde", 1)},
			"insert(1,draft,); delete(2,?,?); update(1,?,?)(1,?,fetched)", 1},
		"an earlier change is undone": {[]rows{part, closed, call("abcde", 1), {row(contents.Insert, rowA, insert1)}, partUndone},
			"insert(1,draft,abcde); insert(1,nut,5)", 0},
		"on another row": {[]rows{closed, call("abcde", 1), otherRow}, "insert(1,draft,abcde); update(2,?,?)(2,?,fetched)", 1},
	} {
		p, db := newPipeline(t), new(database)
		p.Database = db
		if got, _, err := mineWith(t, p, slices.Concat(c.rows...)...); got != c.want || err != nil || db.asked != c.asked {
			t.Errorf("%s: got %s, %v, after %d questions", name, got, err, db.asked)
		}
	}
}
