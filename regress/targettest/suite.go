package targettest

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

// Run runs the suite, with a new fixture for each test.
func Run(t *testing.T, fixture func(t *testing.T) Fixture) {
	for _, test := range []struct {
		name string
		run  func(*rig)
	}{
		{"a new target holds nothing", empty},
		{"position and records come back", positionComesBack},
		{"rows arrive exactly", rowsArrive},
		{"a table without a key", withoutKey},
		{"one statement shifts every key", shiftedKeys},
		{"a load, a truncate and a new column", wholeTables},
		{"a kill before the commit", killed},
		{"abort and write again", aborted},
		{"a bad value is rejected", rejected},
		{"a successor fences", fenced},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(newRig(t, fixture(t))) })
	}
}

func empty(r *rig) {
	ctx, target := r.t.Context(), r.target()
	peeked, err := target.Peek(ctx)
	r.must(err)
	if found, err := target.Holds(ctx, r.maps()); found != "" || err != nil {
		r.t.Fatalf("before Open, Holds gave %q, %v", found, err)
	}
	opened, err := target.Open(ctx, change.Resume)
	r.must(err)
	if peeked.Position != nil || opened.Position != nil || len(peeked.Records)+len(opened.Records) > 0 {
		r.t.Fatalf("Peek gave %+v and Open %+v", peeked, opened)
	}
	holds := func() string {
		found, err := target.Holds(ctx, r.maps())
		r.must(err)
		return found
	}
	before := holds()
	r.commit(target, nil)
	r.must(target.Prepare(ctx, r.maps()))
	if prepared := holds(); before != "" || prepared != "" {
		r.t.Fatalf("without rows, Holds gave %q, and %q after Prepare", before, prepared)
	}
	r.commit(target, r.transaction(insert(r.ticks, 1, "a", "1")))
	seen := holds()
	target = r.target()
	if (seen == "" || holds() == "") && !r.WriteOnly {
		r.t.Fatal("Holds did not see a committed row")
	}
}

func positionComesBack(r *rig) {
	record := func(key, value string) change.Record { return change.Record{Key: key, Value: json.RawMessage(value)} }
	target, _ := r.open()
	r.commit(target, r.transaction(insert(r.parts, 1, "1", "nut", "2")),
		record("map/A'B", `{"a":1}`), record("map/a'b", `"é"`), record("gone", `3`))
	r.commit(target, nil, record("map/A'B", `{"a":2}`), change.Record{Key: "gone"})

	want := map[string]string{"map/A'B": `{"a":2}`, "map/a'b": `"é"`}
	peeked, err := r.target().Peek(r.t.Context())
	r.must(err)
	r.wantStored(peeked, 3, want)
	r.commit(target, r.transaction(insert(r.parts, 2, "2", "bolt", "3"))) // Peek has not fenced it
	r.must(target.Close())

	_, stored := r.open()
	r.wantStored(stored, 4, want)
}

func rowsArrive(r *rig) {
	const awkward = "it's \"x\"; -- \\ \n\t\x01 é€😀 "
	const big, bigger = "90071992547409931", "90071992547409932" // equal as floats
	target, _ := r.open()
	first := r.transaction(
		insert(r.parts, 1, big, awkward, "12345678901234567.8901"),
		insert(r.parts, 2, bigger, "007", null),
		insert(r.parts, 3, "3", "pin", "1.5"))
	r.commit(target, append(first, r.transaction(insert(r.parts, 4, "4", "washer", "4"))...))
	r.commit(target, r.transaction(
		update(r.parts, 2, bigger, absent, null, bigger, absent, "100"),
		update(r.parts, 3, "3", "pin", absent, "3", null, absent),
		remove(r.parts, 4, "4", "washer", "4"),
		insert(r.parts, 5, "4", "again", null)))
	r.wantTable(r.parts,
		Row{"ID": big, "NAME": awkward, "PRICE": "12345678901234567.8901"},
		Row{"ID": bigger, "NAME": "007", "PRICE": "100"},
		Row{"ID": "3", "PRICE": "1.5"},
		Row{"ID": "4", "NAME": "again"})
}

func withoutKey(r *rig) {
	target, _ := r.open()
	r.commit(target, r.transaction(insert(r.ticks, 1, "a", null), insert(r.ticks, 2, "a", null), insert(r.ticks, 3, "a", null)))
	r.commit(target, r.transaction(remove(r.ticks, 2, "a", null), update(r.ticks, 3, "a", null, "a", "7")))
	r.wantTable(r.ticks, Row{"NAME": "a"}, Row{"NAME": "a", "QTY": "7"})
}

func shiftedKeys(r *rig) {
	names := []string{"nut", "bolt", "pin"}
	var inserts, shifts, moves []change.Row
	var shifted, moved []Row
	for i, name := range names {
		id := func(n int) string { return strconv.Itoa(i + n) }
		inserts = append(inserts, insert(r.parts, i, id(1), name, null))
		shifts = append(shifts, update(r.parts, i, id(1), name, null, id(2), name, null))
		// A row that changes partition is logged as a delete and an insert at a new ROWID.
		moves = append(moves, remove(r.parts, i, id(2), name, null), insert(r.parts, 10+i, id(3), name, null))
		shifted, moved = append(shifted, Row{"ID": id(2), "NAME": name}), append(moved, Row{"ID": id(3), "NAME": name})
	}
	target, _ := r.open()
	r.commit(target, r.transaction(inserts...))
	r.commit(target, r.transaction(shifts...))
	r.wantTable(r.parts, shifted...)
	r.commit(target, r.transaction(moves...))
	r.wantTable(r.parts, moved...)
}

func wholeTables(r *rig) {
	target, _ := r.open()
	var loaded []change.Row
	for i := 1; i <= 9; i++ {
		loaded = append(loaded, row(r.parts, change.Read, i, nil, []string{strconv.Itoa(i), "old", null}))
	}
	r.commit(target, r.transaction(loaded...))
	r.commit(target, r.transaction(row(r.parts, change.Truncate, 0, nil, nil), insert(r.parts, 1, "1", "nut", null)))

	table := *r.parts.Source
	table.Columns = append(slices.Clip(table.Columns), table.Columns[1])
	table.Columns[3].Name = "COLOUR"
	wider := &change.Map{Name: "PART", Source: &table, Target: "PART", Columns: table.Columns, Key: table.Key}
	r.must(target.Prepare(r.t.Context(), []*change.Map{wider}))
	r.commit(target, r.transaction(row(wider, change.DDL, 0, nil, nil)))
	r.commit(target, r.transaction(insert(wider, 2, "2", "bolt", null, "red")))
	r.wantTable(wider, Row{"ID": "1", "NAME": "nut"}, Row{"ID": "2", "NAME": "bolt", "COLOUR": "red"})
}

// many returns a transaction large enough to get past a target's buffers.
func (r *rig) many() (change.List, []Row) {
	var rows []change.Row
	var want []Row
	for i := 100; i < 5100; i++ {
		id, name := strconv.Itoa(i), strings.Repeat("x", 300)
		rows, want = append(rows, insert(r.parts, i, id, name, null)), append(want, Row{"ID": id, "NAME": name})
	}
	return r.transaction(rows...), want
}

func killed(r *rig) {
	target, _ := r.open()
	r.commit(target, r.transaction(insert(r.parts, 1, "1", "nut", null)))
	kept := Row{"ID": "1", "NAME": "nut"}
	rows, want := r.many()
	r.must(target.Write(r.t.Context(), rows))
	r.kill(target)

	target, stored := r.open()
	r.wantStored(stored, 2, nil)
	if !r.Repeats {
		r.wantTable(r.parts, kept)
	}
	r.commit(target, rows)
	r.wantTable(r.parts, append(want, kept)...)
}

func aborted(r *rig) {
	target, _ := r.open()
	rows, want := r.many()
	r.must(target.Write(r.t.Context(), rows))
	serial, err := target.Abort(r.t.Context())
	r.must(err)
	if serial != 1 {
		r.t.Fatalf("Abort gave serial %d, want 1", serial)
	}
	if !r.Repeats {
		r.wantTable(r.parts)
	}
	r.commit(target, rows)
	r.wantTable(r.parts, want...)
}

func rejected(r *rig) {
	target, _ := r.open()
	rows := r.transaction(insert(r.parts, 1, "1", "nut", null), insert(r.parts, 2, "42", "not UTF-8: \xff", null))
	err := target.Write(r.t.Context(), rows)
	if err == nil {
		err = target.Commit(r.t.Context(), r.position(2), nil)
	}
	if r.Later != nil {
		r.must(err)
		err = r.Later()
	}
	if change.KindOf(err) != change.Rejected {
		r.t.Fatalf("got %v, want a rejected row", err)
	}
	for _, fact := range []string{"SHOP.PART", "ID=42", "SCN 1002", "NAME"} {
		if !strings.Contains(err.Error(), fact) {
			r.t.Errorf("the error does not name %s: %v", fact, err)
		}
	}
	if r.must(target.Close()); r.Later != nil {
		return
	}
	_, stored := r.open()
	r.wantStored(stored, 1, nil)
	if !r.Repeats {
		r.wantTable(r.parts)
	}
}

func fenced(r *rig) {
	if !r.Fences {
		r.t.Skip("this target relies on the state folder's lock")
	}
	ctx := r.t.Context()
	old, _ := r.open()
	r.commit(old, r.transaction(insert(r.parts, 1, "1", "nut", null)))
	successor, _ := r.open()

	err := old.Write(ctx, r.transaction(insert(r.parts, 2, "2", "stale", null)))
	if err == nil {
		err = old.Commit(ctx, r.position(3), nil)
	}
	if change.KindOf(err) == change.Passing {
		_, err = old.Abort(ctx)
	}
	if change.KindOf(err) != change.Fenced {
		r.t.Fatalf("the old target got %v, want it fenced", err)
	}
	_, _ = old.Abort(ctx) // whatever it answers, it must not take the place back
	r.commit(successor, r.transaction(insert(r.parts, 3, "3", "pin", null)))
	r.wantTable(r.parts, Row{"ID": "1", "NAME": "nut"}, Row{"ID": "3", "NAME": "pin"})
}
