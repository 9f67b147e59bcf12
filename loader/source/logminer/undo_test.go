package logminer

import (
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// mineWith feeds one whole transaction to a pipeline, and also returns what it logs.
func mineWith(t *testing.T, p *Pipeline, rows ...contents.Row) (got, logged string, err error) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	rows = slices.Concat([]contents.Row{row(contents.Start, noRow, "")}, rows, []contents.Row{row(contents.Commit, noRow, "")})
	for i := range rows {
		rows[i].SCN, rows[i].Address.Block = uint64(100+i), uint32(i)
	}
	got, err = feed(t, p, rows)
	return got, log.String(), err
}

func TestARefusedInsertIsLeftOutUnlessItMayBeAboutAnotherChange(t *testing.T) {
	const rowC = "AAAS01AAEAAAAFbAAC"
	kept, refused := row(contents.Insert, rowA, insert1), row(contents.Insert, rowB, insert2, undo)
	deleted := row(contents.Delete, rowC, `delete from "SHOP"."PART" where "ID" = '3'`)
	many := slices.Repeat([]contents.Row{kept}, undoDepth+1)
	for name, c := range map[string]struct {
		before  []contents.Row
		inserts int
	}{
		"after an insert":                 {[]contents.Row{kept}, 1},
		"after more than are searched":    {many, len(many)},
		"after a delete that is undone":   {[]contents.Row{kept, deleted, row(contents.Insert, rowC, insert2, undo)}, 1},
		"after a delete of another ROWID": {before: []contents.Row{kept, deleted}},
		"long after a delete":             {before: append([]contents.Row{deleted}, many...)},
		"after an insert of its ROWID":    {before: []contents.Row{row(contents.Insert, rowB, insert2)}},
		"after an insert without a ROWID": {before: []contents.Row{row(contents.Insert, noRow, insert2)}},
	} {
		got, _, err := mineWith(t, newPipeline(t), append(slices.Clone(c.before), refused)...)
		if want := strings.Join(slices.Repeat([]string{"insert(1,nut,5)"}, c.inserts), "; "); got != want || (err == nil) != (c.inserts > 0) {
			t.Errorf("%s: got %.100s, %v", name, got, err)
		}
	}
}

func TestUndoOfOneOfTwoStatementsThatLookLikeOne(t *testing.T) {
	notes := strings.NewReplacer(`"BODY"`, `"NOTES"`).Replace
	both := []contents.Row{
		row(contents.LOBWrite, noRow, write("first", 1)), row(contents.LOBTrim, noRow, trim(5)),
		row(contents.LOBWrite, noRow, notes(write("second", 1))), row(contents.LOBTrim, noRow, notes(trim(6))),
	}
	between := []contents.Row{row(contents.Insert, rowB, insert2), row(contents.Delete, rowB, `delete from "SHOP"."PART" where ROWID = '`+rowB+`'`, undo)}
	for set, want := range map[string]struct{ stop, warning bool }{
		`"NOTES" = NULL`:                {stop: true},
		`"COL 4" = NULL`:                {stop: true},
		`"BODY" = NULL, "NOTES" = NULL`: {},
		``:                              {warning: true},
	} {
		for _, later := range [][]contents.Row{nil, between} {
			p := newPipeline(t)
			p.Catalog.Replace(define(t, "DOC", "TITLE VARCHAR2(40), BODY CLOB, NOTES CLOB"), 1)
			got, logged, err := mineWith(t, p, append(slices.Concat(both, later), row(contents.Update, rowA, `update "SHOP"."DOC" set `+set, undo))...)
			stopped := err != nil && strings.Contains(err.Error(), "some of the LOBs")
			if got != "" || stopped != want.stop || !stopped && err != nil || strings.Contains(logged, "does not say which LOBs") != want.warning {
				t.Errorf("set %s, after %d more rows: got %q, %v, logged %q", set, len(later), got, err, logged)
			}
		}
	}
}
