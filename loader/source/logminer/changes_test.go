package logminer

import (
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/source/logminer/contents"
)

func TestAnUnknownOperationStopsTheRunOnlyOnASelectedTable(t *testing.T) {
	const unknown contents.Code = 94
	commit, other := row(contents.Commit, noRow, ""), func(r *contents.Row) { r.Owner = "OTHER" }
	if got, _, err := mine(t, row(contents.Insert, rowA, insert1), row(unknown, rowA, ""), commit); got != "" || err == nil ||
		!strings.Contains(err.Error(), "SHOP.DOC at SCN 102") || !strings.Contains(err.Error(), "the operation code 94") {
		t.Errorf("got %q, %v", got, err)
	}
	got, _, err := mine(t, row(contents.Insert, rowA, insert1), row(unknown, rowA, "", other), row(contents.Lock, rowA, ""), row(contents.Marker, noRow, ""), commit)
	if got != "insert(1,nut,5)" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestACommitDoesNotCutAStatementShort(t *testing.T) {
	got, _, err := mine(t, row(contents.Insert, rowA, insert1), row(contents.Insert, rowB, insert2[:20], continues), row(contents.Commit, noRow, ""))
	if got != "" || err == nil || !strings.Contains(err.Error(), "has CSF = 1") {
		t.Errorf("got %q, %v", got, err)
	}
}
