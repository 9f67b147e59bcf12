package logminer

import (
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

func ddlOn(table, sql string) contents.Row {
	return row(contents.DDL, noRow, sql, func(r *contents.Row) { r.Table = table })
}

// A DDL trigger writes to another table within the statement's transaction.
func TestRowsBesideADDLAreLeftOutOnlyForTheirOwnTablesLoad(t *testing.T) {
	rows := []contents.Row{
		row(contents.Start, noRow, ""), row(contents.Insert, rowA, insert1), ddlOn("DOC", "truncate table doc"), row(contents.Commit, noRow, ""),
	}
	for reloading, want := range map[string]string{"SHOP.DOC": "", "SHOP.PART": "truncate"} {
		p := newPipeline(t)
		p.Reloading(map[string]bool{reloading: true}, nil)
		got, err := feed(t, p, rows)
		if stopped := err != nil && strings.Contains(err.Error(), "SHOP.PART: the DDL also changed rows"); got != want || stopped != (want == "") {
			t.Errorf("while %s is loaded again: got %q, %v", reloading, got, err)
		}
	}
}

// With the new definition stored, the next run would take the DDL for delivered.
func TestADDLThatStopsTheRunIsNotStored(t *testing.T) {
	p := newPipeline(t)
	p.Take(0)
	var err error
	for i, r := range []contents.Row{
		row(contents.Start, noRow, ""), row(contents.Insert, rowA, insert1), ddlOn("PART", "alter table part drop column qty"), row(contents.Commit, noRow, ""),
	} {
		r.SCN = uint64(100 + i)
		_, err = p.Row(t.Context(), &r, assemble.Origin{SCN: r.SCN}, true)
	}
	if records := p.Take(0).Records; err == nil || len(records) > 0 {
		t.Errorf("got %v and %d records", err, len(records))
	}
}

func TestADDLWithoutAnOutcomeStopsTheRun(t *testing.T) {
	next := row(contents.Start, noRow, "", func(r *contents.Row) { r.XID.Sequence++ })
	if _, _, err := mine(t, ddlOn("PART", "truncate table part"), next); err == nil || !strings.Contains(err.Error(), "neither its commit nor its rollback") {
		t.Errorf("of a selected table: got %v", err)
	}
	if _, _, err := mine(t, row(contents.DDL, noRow, "truncate table part", func(r *contents.Row) { r.Owner = "OTHER" }), next); err != nil {
		t.Errorf("of another table: got %v", err)
	}
	if _, _, err := mine(t, ddlOn("PART", "truncate table part"), row(contents.Rollback, noRow, "", partial), next); err != nil {
		t.Errorf("that has failed: got %v", err)
	}
}

func TestADDLOutlivesARollbackToASavepoint(t *testing.T) {
	p := newPipeline(t)
	p.NoStarts = true
	got, err := feed(t, p, []contents.Row{ddlOn("PART", "truncate table part"), row(contents.Rollback, noRow, "", partial), row(contents.Commit, noRow, "")})
	if got != "truncate" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
