package sqldb

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/dbrig"
)

func (s realServer) exactlyOnce(t *testing.T) {
	for name, test := range map[string]func(*remote){
		"first runs race":         (*remote).firstRunsRace,
		"fencing waits":           (*remote).fencingWaits,
		"lock timeout":            (*remote).lockTimeout,
		"deadlock":                (*remote).deadlock,
		"cut in a checkpoint":     (*remote).cutInACheckpoint,
		"cut while idle":          (*remote).cutWhileIdle,
		"commit lost":             (*remote).commitLost,
		"commit under way":        (*remote).commitUnderWay,
		"restart":                 (*remote).restart,
		"silence":                 (*remote).silence,
		"restored":                (*remote).restored,
		"long and similar keys":   (*remote).recordKeys,
		"wrong login or database": (*remote).wrongLogin,
	} {
		t.Run(name, func(t *testing.T) { test(s.fresh(t)) })
	}
}

func (r *remote) firstRunsRace() {
	targets, faults := []*Target{r.target(), r.target(), r.target(), r.target()}, make([]error, 4)
	var group sync.WaitGroup
	for i, target := range targets {
		group.Go(func() { _, faults[i] = target.Open(r.t.Context(), change.Resume) })
	}
	group.Wait()
	r.must(errors.Join(faults...))
	for _, target := range targets {
		if err := r.commit(target); err != nil {
			wantError(r.t, err, change.Fenced)
		}
	}
	if r.want("SELECT epoch FROM redoload_highwater", "4"); r.serial != 1 {
		r.t.Fatalf("%d loaders have committed", r.serial)
	}
}

func (r *remote) fencingWaits() {
	ctx, old, successor := r.t.Context(), r.prepared(r.m), r.target()
	r.must(old.Write(ctx, r.ticks(1)))
	var stored change.Stored
	opened := r.blocked(func() (err error) {
		stored, err = successor.Open(ctx, change.Resume)
		return err
	})
	if peeked, err := r.target().Peek(ctx); err != nil || peeked.Position != nil {
		r.t.Fatalf("Peek gave %+v, %v", peeked, err)
	}
	r.must(r.commit(old))
	if r.must(<-opened); stored.Position == nil || stored.Position.Serial != 1 {
		r.t.Fatalf("the successor has missed the commit that it waited for: %+v", stored.Position)
	}
	// No way back in raises the epoch, even when the successor has ended.
	r.must(successor.Close())
	r.proxy.Cut()
	wantError(r.t, old.Write(ctx, r.ticks(2)), change.Fenced)
	_, err := old.Abort(ctx)
	wantError(r.t, err, change.Fenced)
	wantError(r.t, old.Prepare(ctx, []*change.Map{r.m}), change.Fenced)
	r.want("SELECT epoch FROM redoload_highwater", "2")
	r.wantTicks("1")
}

// rival is a loader's table of two rows, and another session that has locked the second.
func (r *remote) rival() (*Target, *change.Map, *sql.Tx) {
	part := newMap("part", []int{0}, numberColumn("id", 9, 0), numberColumn("n", 9, 0))
	target := r.prepared(r.m, part)
	r.must(r.load(target, insert(part, 1, 1, 0), insert(part, 2, 2, 0)))
	r.exec("CREATE TABLE ballast (n integer)")
	tx, err := r.db.BeginTx(r.t.Context(), nil)
	r.must(err)
	r.t.Cleanup(func() { _ = tx.Rollback() })
	for _, statement := range []string{r.server.patient, "UPDATE part SET n = 7 WHERE id = 2"} {
		_, err = tx.ExecContext(r.t.Context(), statement)
		r.must(err)
	}
	return target, part, tx
}

func (r *remote) lockTimeout() {
	target, part, tx := r.rival()
	_, err := target.session.conn.ExecContext(r.t.Context(), r.server.impatient)
	r.must(err)
	rows := append(r.ticks(1), update(part, 2, 2, 0, 2, 5))
	wantError(r.t, r.load(target, rows...), change.Passing, "timeout")
	r.must(tx.Rollback())
	r.wantSerial(target, 1)
	r.must(r.load(target, rows...))
	r.wantTicks("1")
}

// deadlock also goes on with the session, as a careless caller would: MariaDB has ended the transaction by then.
func (r *remote) deadlock() {
	target, part, tx := r.rival()
	ctx, s := r.t.Context(), target.session
	rows := append(r.ticks(1), update(part, 1, 1, 0, 1, 5), update(part, 2, 2, 0, 2, 5))
	r.must(target.Write(ctx, rows[:2]))
	// The loader must close the cycle: PostgreSQL looks for one only once in a wait.
	rival := make(chan error, 1)
	go func() {
		_, err := tx.ExecContext(ctx, "UPDATE part SET n = 7 WHERE id = 1")
		rival <- err
	}()
	for r.server.dialect == "postgres" && r.column(r.server.waiting) == "0" {
		time.Sleep(10 * time.Millisecond)
	}
	_, err := s.exec(ctx, s.statement("UPDATE part SET n = 5 WHERE id = 2"))
	wantError(r.t, explain(target.dialect, "write to", err), change.Passing, "eadlock")
	if _, err := s.exec(ctx, s.statement("INSERT INTO tick VALUES (9)")); err == nil {
		r.t.Error("a statement ran after the deadlock")
	}
	wantError(r.t, r.commit(target), change.Passing, "eadlock")
	r.must(errors.Join(<-rival, tx.Rollback()))
	r.wantTicks("")
	r.wantSerial(target, 1)
	r.must(r.load(target, rows...))
	r.wantTicks("1")
	r.want("SELECT n FROM part", "5 5")
}

// cutInACheckpoint would find rows without their position if database/sql went on with a new connection.
func (r *remote) cutInACheckpoint() {
	ctx, target := r.t.Context(), r.prepared(r.m)
	for _, next := range []func() error{
		func() error { return target.Write(ctx, r.ticks(2)) },
		func() error { return target.Write(ctx, r.ticks(2, 3, 4, 5, 6, 7)) },
		func() error { return r.commit(target) },
		func() error { // a driver that knows of the loss asks database/sql for another connection
			_ = target.session.conn.PingContext(ctx)
			return target.Write(ctx, r.ticks(2))
		},
	} {
		r.must(target.Write(ctx, r.ticks(1)))
		r.proxy.Cut()
		wantError(r.t, next(), change.Passing)
		if err := r.commit(target); err == nil {
			r.t.Fatal("half a checkpoint was committed")
		}
		r.wantSerial(target, 0)
		r.wantTicks("")
	}
	r.must(r.load(target, r.ticks(1, 2)...))
	r.wantTicks("1 2")
}

func (r *remote) cutWhileIdle() {
	ctx, target, maps := r.t.Context(), r.prepared(r.m), []*change.Map{r.m}
	r.proxy.Cut()
	r.must(r.load(target, r.ticks(1)...))
	r.proxy.Cut()
	r.must(target.Prepare(ctx, maps))
	r.proxy.Cut()
	if name, err := target.Holds(ctx, maps); name != "table tick" || err != nil {
		r.t.Fatalf("Holds gave %q, %v", name, err)
	}
	maps = append(maps, newMap("tock", nil, r.m.Columns...))
	r.proxy.CutAt("create table", func(func()) {})
	wantError(r.t, target.Prepare(ctx, maps), change.Passing)
	r.must(target.Prepare(ctx, maps))
	r.must(r.load(target, r.ticks(2)...))
	r.wantTicks("1 2")
}

func (r *remote) commitLost() {
	target := r.prepared(r.m)
	r.proxy.CutAt("commit", func(func()) {})
	wantError(r.t, r.load(target, r.ticks(1)...), change.Passing)
	r.wantSerial(target, 0)
	r.must(r.load(target, r.ticks(1)...))
	r.wantTicks("1")
}

// commitUnderWay lets the server have the commit only when the loader has come back to ask for its outcome.
func (r *remote) commitUnderWay() {
	target, asked := r.prepared(r.m), make(chan struct{})
	r.proxy.CutAt("commit", func(deliver func()) {
		<-asked
		deliver()
	})
	wantError(r.t, r.load(target, r.ticks(1)...), change.Passing)
	aborted := r.blocked(func() error {
		if serial, err := target.Abort(r.t.Context()); serial != 1 {
			return errors.Join(err, fmt.Errorf("the serial is %d", serial))
		}
		return nil
	})
	close(asked)
	r.must(<-aborted)
	r.serial++
	r.must(r.load(target, r.ticks(2)...))
	r.wantTicks("1 2")
}

func (r *remote) restart() {
	ctx, target, maps := r.t.Context(), r.prepared(r.m), []*change.Map{r.m}
	r.must(r.load(target, r.ticks(1)...))
	r.must(target.Write(ctx, r.ticks(2)))
	r.server.Stop()
	_, aborted := func() (uint64, error) {
		wantError(r.t, r.commit(target), change.Passing)
		return target.Abort(ctx)
	}()
	_, held := target.Holds(ctx, maps)
	_, opened := r.target().Open(ctx, change.Resume)
	prepared := target.Prepare(ctx, maps)
	r.server.Start(r.t)
	for _, err := range []error{aborted, held, opened, prepared} {
		wantError(r.t, err, change.Passing)
	}
	r.must(target.Prepare(ctx, maps))
	r.wantSerial(target, 1)
	r.must(r.load(target, r.ticks(2)...))
	r.db.SetMaxIdleConns(0)
	r.wantTicks("1 2")
}

func (r *remote) silence() {
	ctx, target := r.t.Context(), r.prepared(r.m)
	r.must(target.Write(ctx, r.ticks(1)))
	target.patience = 50 * time.Millisecond
	r.proxy.Silent.Store(true)
	wantError(r.t, r.commit(target), change.Passing, "has not answered")
	_, err := target.Abort(ctx)
	wantError(r.t, err, change.Passing, "has not answered")
	r.proxy.Silent.Store(false)
	if target.patience = time.Minute; target.isSilent(ctx) {
		r.t.Fatal("a server that answers is taken for silent")
	}
	r.wantSerial(target, 0)
	r.must(r.load(target, r.ticks(1)...))
	r.wantTicks("1")
}

func (r *remote) restored() {
	ctx, first := r.t.Context(), r.prepared(r.m)
	r.must(r.load(first, r.ticks(1)...))
	r.exec("CREATE TABLE backup AS SELECT * FROM redoload_highwater")
	restore := func() {
		r.exec("DELETE FROM redoload_highwater", "INSERT INTO redoload_highwater SELECT * FROM backup", "DELETE FROM tick WHERE n > 1")
		r.proxy.Cut()
		r.serial = 1
	}
	r.must(r.load(first, r.ticks(2)...))
	restore()
	wantError(r.t, first.Write(ctx, r.ticks(3)), change.Stop, "restored", "run again")
	_, err := first.Abort(ctx)
	wantError(r.t, err, change.Stop, "restored")

	// After a second restore, two loaders have the same epoch and the same position. Only one may go on from it.
	second := r.prepared(r.m)
	restore()
	third := r.prepared(r.m)
	r.must(r.load(third, r.ticks(2, 3)...))
	wantError(r.t, second.Write(ctx, r.ticks(2, 3)), change.Stop, "restored")
	r.wantTicks("1 2 3")
}

func (r *remote) recordKeys() {
	long := strings.Repeat("é", 3000)
	records := []change.Record{{Key: "a"}, {Key: "A"}, {Key: "a "}, {Key: "#a"}, {Key: long + "1"}, {Key: long + "2"}, {Key: long + "3"}}
	for i := range records {
		records[i].Value = fmt.Appendf(nil, `{"<n>": %d}`, i)
	}
	target := r.prepared()
	r.must(r.commit(target, records...))
	r.must(r.commit(target, change.Record{Key: long + "3"}))
	stored, err := r.target().Peek(r.t.Context())
	if r.must(err); len(stored.Records) != 6 {
		r.t.Fatalf("got %d records", len(stored.Records))
	}
	for _, record := range records[:6] {
		if got := stored.Records[record.Key]; string(got) != string(record.Value) {
			r.t.Errorf("%.9q is %s, want %s", record.Key, got, record.Value)
		}
	}
}

func (r *remote) wrongLogin() {
	r.plan.Output.SQL.Address += "x"
	_, err := r.target().Open(r.t.Context(), change.Resume)
	wantError(r.t, err, change.Stop, "create the database")
	r.plan.Output.Login = grammar.Login{User: dbrig.User, Password: "wrong-s3cr3t"}
	_, err = r.target().Open(r.t.Context(), change.Resume)
	if wantError(r.t, err, change.Stop, "check the"); strings.Contains(err.Error(), "s3cr3t") {
		r.t.Fatal(err)
	}
}
