// Package targettest is the one suite that every target must pass. A target's
// tests supply a Fixture; the assertions are all here.
package targettest

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/redoload/redoload/loader/change"
)

// Loader is the name of the suite's loader.
const Loader = "suite"

// Fixture is one empty place for rows and a position, which several Targets may open in turn.
type Fixture struct {
	// New returns a target for the place, not yet opened, as a new process would make it.
	New func() change.Target
	// Kill leaves a target as kill -9 would. Where it is nil, the target is just
	// abandoned until the test ends. It is needed where a live process would still
	// hold a lock that the system frees for a dead one.
	Kill func(change.Target)
	// Table reads a map's committed rows back without the code under test. A
	// target of messages can use Replay.
	Table func(m *change.Map) []Row
	// Repeats says that the rows of a checkpoint that did not commit may stay visible.
	Repeats bool
	// WriteOnly says that the target cannot tell whether it holds data.
	WriteOnly bool
	// Later is set for a target that passes values on undecoded, and so must take a bad one.
	// It returns the error of a later target that is given all committed rows.
	Later func() error
	// Fences says that Open itself shuts out an earlier target, without the state folder's lock.
	Fences bool
}

// Row is a row by column name. A value is its text in a JSON message, without
// quotes. A NULL column is left out.
type Row map[string]string

// rig drives one fixture as the loader would.
type rig struct {
	Fixture
	t      *testing.T
	parts  *change.Map
	ticks  *change.Map
	serial uint64
	scn    uint64
}

func newRig(t *testing.T, fixture Fixture) *rig {
	number := func(name string, precision, scale int) change.Column {
		return change.Column{Name: name, Type: change.Number, Precision: precision, Scale: scale,
			Declared: fmt.Sprintf("NUMBER(%d,%d)", precision, scale)}
	}
	text := change.Column{Name: "NAME", Type: change.Varchar, Declared: "VARCHAR2(400)", Length: 400, Charset: change.AL32UTF8}
	identity := func(name string, key []int, columns ...change.Column) *change.Map {
		table := &change.Table{Database: "DB", Owner: "SHOP", Name: name, Columns: columns, Key: key}
		return &change.Map{Name: name, Source: table, Target: name, Columns: columns, Key: key}
	}
	return &rig{
		Fixture: fixture, t: t, scn: 1000,
		parts: identity("PART", []int{0}, number("ID", 20, 0), text, number("PRICE", 24, 4)),
		ticks: identity("TICK", nil, text, number("QTY", 10, 0)),
	}
}

func (r *rig) maps() []*change.Map { return []*change.Map{r.parts, r.ticks} }

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) target() change.Target {
	target := r.New()
	r.t.Cleanup(func() { _ = target.Close() })
	return target
}

// open returns a target that is ready for rows. Like the loader, it saves the start of a first run.
func (r *rig) open() (change.Target, change.Stored) {
	r.t.Helper()
	target := r.target()
	stored, err := target.Open(r.t.Context(), change.Resume)
	r.must(err)
	if r.serial = serialOf(stored); r.serial == 0 {
		r.commit(target, nil)
	}
	r.must(target.Prepare(r.t.Context(), r.maps()))
	return target, stored
}

func (r *rig) kill(target change.Target) {
	if r.Kill != nil {
		r.Kill(target)
	}
}

func serialOf(stored change.Stored) uint64 {
	if stored.Position == nil {
		return 0
	}
	return stored.Position.Serial
}

func (r *rig) position(serial uint64) change.Position {
	return change.Position{
		Loader: Loader, Serial: serial, Saved: time.Date(2026, 3, 7, 1, 44, 40, 0, time.UTC), Maps: "f00d",
		Progress: change.Progress{
			Source:    change.Identity{Kind: "redo", DBID: 4000000000, Name: "DB", Resetlogs: 7, ResetlogsSCN: 1},
			Cursor:    json.RawMessage(`{"block":7}`),
			SCN:       1<<63 + serial,
			Delivered: []change.XID{{Segment: 10, Slot: 12, Sequence: 572}},
		},
	}
}

func (r *rig) commit(target change.Target, rows change.List, records ...change.Record) {
	r.t.Helper()
	if len(rows) > 0 {
		r.must(target.Write(r.t.Context(), rows))
	}
	r.serial++
	r.must(target.Commit(r.t.Context(), r.position(r.serial), records))
}

// transaction makes rows one source transaction.
func (r *rig) transaction(rows ...change.Row) change.List {
	commit := &change.Commit{XID: change.XID{Segment: 3, Slot: 4, Sequence: uint32(r.scn)}, Time: time.Unix(1772847880, 0)}
	for i := range rows {
		r.scn++
		rows[i].SCN, rows[i].Commit, rows[i].Last = r.scn, commit, i == len(rows)-1
		rows[i].Address = change.Address{Thread: 1, Sequence: 1, Block: uint32(r.scn), Offset: 16}
	}
	r.scn++
	commit.SCN = r.scn
	return rows
}

func (r *rig) wantTable(m *change.Map, want ...Row) {
	r.t.Helper()
	order := cmpopts.SortSlices(func(a, b Row) bool { return fmt.Sprint(a) < fmt.Sprint(b) })
	if diff := cmp.Diff(want, r.Table(m), order, cmpopts.EquateEmpty()); diff != "" {
		r.t.Fatalf("table %s (-want +got):\n%s", m.Name, diff)
	}
}

func (r *rig) wantStored(got change.Stored, serial uint64, records map[string]string) {
	r.t.Helper()
	want := r.position(serial)
	if diff := cmp.Diff(&want, got.Position, cmpopts.IgnoreFields(want, "Target")); diff != "" {
		r.t.Fatalf("position (-want +got):\n%s", diff)
	}
	gotRecords := map[string]string{}
	for key, value := range got.Records {
		gotRecords[key] = string(value)
	}
	if diff := cmp.Diff(records, gotRecords, cmpopts.EquateEmpty()); diff != "" {
		r.t.Fatalf("records (-want +got):\n%s", diff)
	}
}
