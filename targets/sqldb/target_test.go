package sqldb

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

func TestNamesThatClash(t *testing.T) {
	id := numberColumn("ID", 5, 0)
	other := newMap("Part", nil, id)
	other.Source.Owner = "HR"
	target := newRig(t).target()
	for _, c := range []struct {
		m     *change.Map
		facts []string
	}{
		{other, []string{"SHOP.PART", "HR.Part"}},
		{newMap("REDOLOAD_HIGHWATER", nil, id), []string{"SHOP.REDOLOAD_HIGHWATER", "redoload_highwater"}},
		{newMap("REDOLOAD_HIGHWATER_RECORDS", nil, id), []string{"redoload_highwater_records"}},
		{newMap("SQLITE_X", nil, id), []string{"SHOP.SQLITE_X", "sqlite_"}},
		{newMap("T", nil, id, numberColumn("id", 5, 0)), []string{"ID and id", "SHOP.T"}},
	} {
		_, err := target.Destinations([]*change.Map{partMap(), c.m})
		wantError(t, err, change.Misconfigured, c.facts...)
	}
	names, err := target.Destinations([]*change.Map{newMap("É", nil, id), newMap("é", nil, id)})
	if got := strings.Join(append(names, target.Home()), ", "); err != nil || got != "table É, table é, the high-water table redoload_highwater" {
		t.Errorf("got %s, %v", got, err)
	}

	r := newRig(t)
	r.exec("CREATE TABLE redoload_highwater (a)")
	_, err = r.target().Open(t.Context(), change.Replace)
	wantError(t, err, change.Misconfigured, "sql~highwater")
	r.plan.Output.SQL.Highwater = "SQLite_mark"
	_, err = New(&r.plan)
	wantError(t, err, change.Misconfigured, "SQLite_mark")
}

func TestPeekChangesNothing(t *testing.T) {
	r := newRig(t)
	peek := func(wantSerial uint64, wantFiles int) {
		t.Helper()
		stored, err := r.target().Peek(t.Context())
		r.must(err)
		files, err := os.ReadDir(filepath.Dir(r.path()))
		r.must(err)
		if p := stored.Position; (p == nil) != (wantSerial == 0) || p != nil && p.Serial != wantSerial || len(files) != wantFiles {
			t.Fatalf("got %+v and the files %v", p, files)
		}
	}
	peek(0, 0)
	r.exec("CREATE TABLE mine (a)")
	peek(0, 1)
	r.want("SELECT name, journal_mode FROM sqlite_schema, pragma_journal_mode", "mine|delete")

	m := partMap()
	target := r.prepared(m)
	r.must(r.commit(target))
	r.must(target.Write(t.Context(), change.List{insert(m, 1, 1, "nut")}))
	peek(1, 3)
	r.must(target.Close())
	peek(1, 1)
}

func TestOddPathAndDurability(t *testing.T) {
	r := newRig(t)
	r.plan.Output.SQL.Address = filepath.Join(t.TempDir(), "new?mode=ro", "a #1 %41+é.db")
	target := r.opened(change.Resume)
	r.must(r.commit(target))
	var settings string
	r.must(target.session.conn.QueryRowContext(t.Context(),
		"SELECT journal_mode || synchronous FROM pragma_journal_mode, pragma_synchronous").Scan(&settings))
	if _, err := os.Stat(r.path()); err != nil || settings != "wal2" {
		t.Fatalf("got %s, %v", settings, err)
	}
	if stored, err := r.target().Peek(t.Context()); err != nil || stored.Position == nil {
		t.Fatalf("Peek gave %+v, %v", stored, err)
	}
}

func TestFilesThatCannotBeUsed(t *testing.T) {
	r := newRig(t)
	file := r.path()
	r.must(os.WriteFile(file, []byte(strings.Repeat("not a database\n", 100)), 0o600))
	_, err := r.target().Peek(t.Context())
	wantError(t, err, change.Stop, file, "name an SQLite database")
	for path, cure := range map[string]string{
		file:                        "name an SQLite database",
		filepath.Dir(file):          "not a folder",
		filepath.Join(file, "a.db"): "its folder",
	} {
		r.plan.Output.SQL.Address = path
		_, err := r.target().Open(t.Context(), change.Replace)
		wantError(t, err, change.Stop, path, cure)
	}
}

func TestNoPermission(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("permissions do not bind root")
	}
	r := newRig(t)
	r.exec("CREATE TABLE mine (a)")
	r.must(os.Chmod(r.path(), 0o400))
	_, err := r.target().Open(t.Context(), change.Resume)
	wantError(t, err, change.Stop, r.path(), "read and write")
}

func TestFullDisk(t *testing.T) {
	r, m := newRig(t), partMap()
	target := r.prepared(m)
	// At this limit SQLite fails as it does on a full disk.
	_, err := target.session.conn.ExecContext(t.Context(), "PRAGMA max_page_count = 20")
	r.must(err)
	rows := []change.Row{insert(m, 1, 1, "nut"), insert(m, 2, 2, strings.Repeat("x", 1<<20))}
	wantError(t, r.load(target, rows...), change.Stop, r.path(), "disk is full", "free some space")
	r.want("SELECT id FROM part")
	_, err = target.Abort(t.Context())
	r.must(err)
	r.must(r.load(target, rows...))
	r.want("SELECT id FROM part", "1", "2")
}

func TestFencing(t *testing.T) {
	r, m := newRig(t), partMap()
	old := r.prepared(m)
	r.must(old.Write(t.Context(), change.List{insert(m, 1, 1, "nut")}))
	successor := r.target()
	_, err := successor.Open(t.Context(), change.Resume)
	wantError(t, err, change.Passing, "locked")
	r.must(r.commit(old))
	if serial, err := old.Abort(t.Context()); serial != 1 || err != nil {
		t.Fatalf("Abort gave %d, %v", serial, err)
	}
	if stored, err := successor.Open(t.Context(), change.Resume); err != nil || stored.Position.Serial != 1 {
		t.Fatalf("Open gave %+v, %v", stored, err)
	}

	wantError(t, old.Prepare(t.Context(), []*change.Map{m}), change.Fenced, "suite")
	wantError(t, r.commit(old), change.Fenced, "suite", "redoload_highwater")
	_, err = old.Abort(t.Context())
	wantError(t, err, change.Fenced)

	r.plan.Name = "another"
	r.opened(change.Resume)
	r.must(r.commit(successor))
	r.want("SELECT loader, epoch, position ->> '$.position.serial', updated IS NOT NULL FROM redoload_highwater",
		"suite|2|2|1", "another|1|NULL|0")
}

func TestCancelledContextCommitsNothing(t *testing.T) {
	r, m := newRig(t), partMap()
	target := r.prepared(m)
	ctx, cancel := context.WithCancel(t.Context())
	r.must(target.Write(ctx, change.List{insert(m, 1, 1, "nut")}))
	cancel()
	if err := target.Write(ctx, change.List{insert(m, 2, 2, "bolt")}); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	r.want("SELECT * FROM part")
}

func TestDamagedPosition(t *testing.T) {
	for _, damage := range []string{
		`UPDATE redoload_highwater SET position = replace(position, '"serial":1', '"serial":7')`,
		`UPDATE redoload_highwater_records SET content = '{'`,
		`DELETE FROM redoload_highwater_records`,
		`DROP TABLE redoload_highwater_records`,
	} {
		r := newRig(t)
		r.must(r.commit(r.opened(change.Resume), change.Record{Key: "old", Value: []byte("1")}))
		r.exec(damage)
		target := r.target()
		_, err := target.Peek(t.Context())
		wantError(t, err, change.Damaged, "redoload_highwater", r.path())
		_, err = target.Open(t.Context(), change.Accept)
		wantError(t, err, change.Damaged)
		if stored, err := target.Open(t.Context(), change.Replace); stored.Position != nil || len(stored.Records) > 0 || err != nil {
			t.Fatalf("%s: Open gave %+v, %v", damage, stored, err)
		}
		if serial, err := target.Abort(t.Context()); serial != 0 || err != nil {
			t.Fatalf("%s: Abort gave %d, %v", damage, serial, err)
		}
		r.must(r.commit(target, change.Record{Key: "new", Value: []byte("2")}))
		r.must(r.commit(target))
		r.want("SELECT name FROM redoload_highwater_records", "new")
	}
}

func TestTableThatIsGone(t *testing.T) {
	for _, mode := range []change.OpenMode{change.Accept, change.Replace} {
		r, m := newRig(t), partMap()
		r.must(r.load(r.prepared(m), insert(m, 1, 1, "nut")))
		r.exec("DROP TABLE part")
		r.must(r.commit(r.opened(change.Resume)))
		wantError(t, r.opened(change.Resume).Prepare(t.Context(), []*change.Map{m}), change.Stop, "table PART is gone", "--accept")
		r.must(r.commit(r.opened(mode)))
		r.must(r.load(r.prepared(m), insert(m, 2, 2, "bolt")))
		r.want("SELECT * FROM part", "2|bolt")
	}
}

func TestCreateNoPrintsAStatementThatWorks(t *testing.T) {
	r, maps := newRig(t), []*change.Map{partMap()}
	r.plan.Output.SQL.Create = false
	target := r.opened(change.Resume)
	err := target.Prepare(t.Context(), maps)
	wantError(t, err, change.Stop, "sql~create~no")
	_, statement, _ := strings.Cut(err.Error(), "create it:")
	r.exec(statement)
	r.must(target.Prepare(t.Context(), maps))
	r.must(target.Prepare(t.Context(), maps))
	r.must(r.load(target, insert(maps[0], 1, 1, "nut")))
	r.want("SELECT * FROM part", "1|nut")
}

func TestTablesThatDoNotFit(t *testing.T) {
	keyed := newMap("T", []int{0}, typed("ID", change.Varchar), typed("NAME", change.Varchar))
	for _, c := range []struct {
		m            *change.Map
		create, fact string
	}{
		{keyed, "TABLE t (id PRIMARY KEY)", "column NAME is missing"},
		{keyed, "TABLE t (id PRIMARY KEY, name AS (1))", "column NAME is missing"},
		{keyed, "TABLE t (id PRIMARY KEY, name, extra NOT NULL)", "column extra"},
		{keyed, "TABLE t (id, name)", "unique index on exactly (ID)"},
		{keyed, "TABLE t (id, name, PRIMARY KEY (id, name))", "unique index on exactly (ID)"},
		{keyed, "TABLE t (id COLLATE NOCASE PRIMARY KEY, name)", "keeps distinct values apart"},
		{keyed, "VIEW t AS SELECT 1 id, 2 name", "view"},
		{newMap("T", nil, keyed.Columns...), "TABLE t (id PRIMARY KEY, name) WITHOUT ROWID", "no rowid"},
	} {
		r := newRig(t)
		r.exec("CREATE " + c.create)
		wantError(t, r.opened(change.Resume).Prepare(t.Context(), []*change.Map{partMap(), c.m}), change.Stop, c.fact)
		r.want("SELECT name FROM sqlite_schema WHERE name = 'PART'")
	}
}
