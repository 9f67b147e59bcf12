package logminer

import (
	"slices"
	"testing"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

func twoInserts(first, second uint32) []contents.Row {
	at := func(block uint32) func(*contents.Row) {
		return func(r *contents.Row) { r.SCN, r.Address.Block = 100*uint64(block), block }
	}
	return []contents.Row{
		row(contents.Start, noRow, "", at(1)), row(contents.Insert, rowA, insert1, at(first)),
		row(contents.Insert, rowB, insert2, at(second)), row(contents.Commit, noRow, "", at(9)),
	}
}

func TestADraftServesUntilItsTableIsAltered(t *testing.T) {
	p := newPipeline(t)
	rows := drafted(p, twoInserts(2, 4))
	rows[1].SQL = nil // only the draft can give this one
	p.Catalog.Replace(definePart(t, "QTY NUMBER(10), NAME VARCHAR2(40)"), 300)
	const want = "insert(1,nut,5); insert(2,NULL,bolt)"
	if got, err := feed(t, p, rows); got != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestDraftsOfOneAddressGetTheirOwn(t *testing.T) {
	p := newPipeline(t)
	for _, r := range drafted(p, twoInserts(2, 2)) {
		if _, err := p.Row(t.Context(), &r, assemble.Origin{SCN: r.SCN}, true); err != nil {
			t.Fatal(err)
		}
	}
	checkpoint := p.Take(0)
	defer assemble.Release(checkpoint.Rows)
	var got []change.Address
	err := checkpoint.Rows.Scan(func(batch []change.Row) error {
		for _, r := range batch {
			got = append(got, r.Address)
		}
		return nil
	})
	if want := []change.Address{{Block: 2}, {Block: 2, Index: 1}}; !slices.Equal(got, want) || err != nil {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}
