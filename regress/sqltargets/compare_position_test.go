package sqltargets

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/snapshot"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/targets/sqldb"
)

const stock = `CREATE TABLE shop.stock (id NUMBER(9) PRIMARY KEY, n NUMBER(9)); INSERT INTO shop.stock VALUES (1, 1), (2, 2), (3, 3); COMMIT;`

// inProcess returns a repair that a test can step into.
func (m *mirror) inProcess() *compare.Comparison {
	m.t.Helper()
	plan, err := grammar.Load(m.Path("load.ini"))
	m.Must(err)
	target, err := sqldb.New(plan)
	m.Must(err)
	database, err := session.New(plan.Input.Oracle)
	m.Must(err)
	return &compare.Comparison{
		Plan: plan, Source: snapshot.NewFlashback(plan, database), Target: target, Repair: true,
		Choose: func([]*change.Map) (func(*change.Map) bool, error) {
			return func(*change.Map) bool { return true }, nil
		},
		Found: func(compare.Finding) error { return nil },
	}
}

// interrupted repairs, and calls between once: after the first difference is confirmed, and before any is mended.
func (m *mirror) interrupted(between func()) *compare.Result {
	m.t.Helper()
	c, once := m.inProcess(), sync.OnceFunc(between)
	c.Found = func(compare.Finding) error {
		once()
		return nil
	}
	results, err := c.Run(m.t.Context())
	m.Must(err)
	return results[0]
}

// overtaken is a source at which something happens before the second chunk.
type overtaken struct {
	compare.Source
	event func()
}

func (o overtaken) Chunks(table *change.Table) func(context.Context, uint64, func(*change.Row) error) (bool, error) {
	next, calls := o.Source.Chunks(table), 0
	return func(ctx context.Context, scn uint64, visit func(*change.Row) error) (bool, error) {
		if calls++; calls == 2 {
			o.event()
		}
		return next(ctx, scn, visit)
	}
}

func TestCompareGoesOnWhenUndoRunsOut(t *testing.T) {
	t.Parallel()
	var values []string
	for id := range 700 {
		values = append(values, fmt.Sprintf("(%d, 0)", id))
	}
	m := scripted(t, freshSQLite(t), `CREATE TABLE shop.stock (id NUMBER(9) PRIMARY KEY, n NUMBER(9)) ORGANIZATION INDEX;
		INSERT INTO shop.stock VALUES `+strings.Join(values, ", ")+`; COMMIT; UPDATE shop.stock SET n = 1; COMMIT;`, "Memory~1MiB")
	m.drift(`INSERT INTO STOCK VALUES (-1, 0)`)
	c := m.inProcess()
	c.Source = overtaken{c.Source, func() {
		m.playCommit()
		m.Succeed("run", "load.ini")
		m.server.ForgetUndo(m.server.SCN())
	}}
	results, err := c.Run(t.Context())
	m.Must(err)
	if r := results[0]; len(m.events) > 0 || r.SourceRows != 700 || r.Found() != 1 || r.Extra != 1 || !r.Clean() {
		t.Fatalf("got %+v", r)
	}
}

func TestRepairUndoesNoNewerChange(t *testing.T) {
	t.Parallel()
	for name, lines := range map[string][]string{
		"by key":            {"MapTable~SHOP.STOCK~STOCK"},
		"by a computed key": {"MapTable~SHOP.STOCK~STOCK", "MapResult~STOCK~ID~ID + 0"},
	} {
		t.Run(name, func(t *testing.T) {
			// Row 1 is changed to the very value that it has drifted to, so the target alone does not show the change.
			m := scripted(t, freshSQLite(t), stock+`UPDATE shop.stock SET n = 7 WHERE id = 1; DELETE FROM shop.stock WHERE id = 2;
				UPDATE shop.stock SET n = 8 WHERE id = 3; COMMIT;`, append(lines, "On_Missing~ignore")...)
			m.drift(`UPDATE STOCK SET N = 7 WHERE ID = 1`, `DELETE FROM STOCK WHERE ID > 1`,
				`CREATE TABLE writes (ID, N)`, `CREATE TRIGGER added AFTER INSERT ON STOCK BEGIN INSERT INTO writes VALUES (new.ID, new.N); END`,
				`CREATE TRIGGER changed AFTER UPDATE ON STOCK BEGIN INSERT INTO writes VALUES (new.ID, new.N); END`)
			var position string
			result := m.interrupted(func() {
				m.playCommit()
				m.Succeed("run", "load.ini")
				position = m.rows("redoload_highwater", "epoch", "position")
			})
			if result.Found() != 3 || !result.Clean() {
				t.Fatalf("got %+v", result)
			}
			m.wantRows("1:7 3:8", "STOCK", "ID", "N")
			m.wantRows("1:7 3:8", "writes", "ID", "N")
			m.wantRows(position, "redoload_highwater", "epoch", "position")
		})
	}
}

func TestRepairStartsAgainAfterADDL(t *testing.T) {
	t.Parallel()
	m := scripted(t, freshSQLite(t), stock+`ALTER TABLE shop.stock ADD (m NUMBER(9)); UPDATE shop.stock SET m = 5; COMMIT;`, "On_Missing~ignore")
	m.drift(`DELETE FROM STOCK WHERE ID = 1`)
	result := m.interrupted(func() {
		m.server.Play(m.events...)
		m.Succeed("run", "load.ini")
	})
	if !result.Clean() {
		t.Fatalf("got %+v", result)
	}
	m.wantRows("1:5 2:5 3:5", "STOCK", "ID", "M")
}

// editPosition stores a position that a run would leave only if it were killed at the right moment.
func (m *mirror) editPosition(edit func(*change.Position)) {
	m.t.Helper()
	position, err := change.DecodePosition([]byte(m.rows("redoload_highwater", "position")), "the test")
	m.Must(err)
	edit(position)
	text, err := position.Encode()
	m.Must(err)
	m.drift(`UPDATE redoload_highwater SET position = '` + string(text) + `'`)
}

func TestCompareSaysWhatItCannotJudge(t *testing.T) {
	t.Parallel()
	m := scripted(t, freshSQLite(t), stock+`UPDATE shop.stock SET n = 7 WHERE id = 1; COMMIT;`)
	control := m.Read("load.ini")
	m.Run("compare", "load.ini", "NONE").Want(t, 2, "NONE matches no selected table")
	m.Write("load.ini", control, "Filter~SHOP.STOCK~N > 1")
	m.Run("compare", "--repair", "load.ini").Want(t, 3, "SHOP.STOCK: not compared", "has changed since the position")
	m.Write("load.ini", control)

	m.Write("file.ini", slices.Concat(m.server.ControlLines(), []string{"Table~SHOP.*", "output~file~synch~out.jsonl"})...)
	m.Run("compare", "file.ini").Want(t, 2, "needs an SQL target", "cure:")
	m.Write("logs.ini", "input~redo~.", "Dictionary~tables.sql", "Table~SHOP.*", m.lines[0])
	m.Run("compare", "logs.ini").Want(t, 2, "needs a live database", "cure:")
	m.Write("new.ini", control)
	m.Run("compare", "new.ini").Want(t, 1, "has no position", "redoload run new.ini")

	// The position has another commit of this SCN, but not the update.
	update := m.events[slices.IndexFunc(m.events, func(e model.Event) bool { return e.Op == model.Commit })]
	m.playCommit()
	m.editPosition(func(p *change.Position) { p.SCN, p.Delivered = update.SCN, []change.XID{{Segment: 9}} })
	m.drift(`DELETE FROM STOCK WHERE ID = 2`)
	m.wantFindings(m.findings(3, "--repair"), "undecided SHOP.STOCK {ID:1}", "missing SHOP.STOCK {ID:2}")
	m.wantRows("1:1 2:2 3:3", "STOCK", "ID", "N")

	m.server.Advance(10)
	m.server.ForgetUndo(m.server.SCN())
	m.Run("compare", "load.ini").Want(t, 3, "not compared", "ORA-01555", "UNDO_RETENTION")
	m.editPosition(func(p *change.Position) { p.Loads = map[string]json.RawMessage{"SHOP.STOCK": []byte("{}")} })
	m.Run("compare", "load.ini").Want(t, 3, "not compared: the load of SHOP.STOCK is unfinished")
}

func TestRepairLeavesDiscardedKeys(t *testing.T) {
	t.Parallel()
	m := scripted(t, freshSQLite(t), stock+`UPDATE shop.stock SET id = 4 WHERE id = 1; COMMIT;`, "On_Error~discard~9")
	m.drift(`CREATE TRIGGER no BEFORE UPDATE OF ID ON STOCK BEGIN SELECT RAISE(ABORT, 'no'); END`, `DELETE FROM STOCK WHERE ID = 2`)
	m.playCommit()
	m.Run("run", "load.ini").Want(t, 3)
	result := m.Run("compare", "--repair", "load.ini")
	if result.Want(t, 3, "3 differences: 1 repaired, 2 left."); strings.Count(result.Stdout, "waits in the discard file") != 4 {
		t.Fatalf("got\n%s", result.Stdout)
	}
	m.drift(`DROP TRIGGER no`)
	m.Succeed("discards", "--retry", "load.ini")
	m.wantFindings(m.findings(0))
}

func TestRepairClosesAGap(t *testing.T) {
	t.Parallel()
	m := scripted(t, freshSQLite(t), stock+`UPDATE shop.stock SET n = 7 WHERE id = 1; COMMIT;`)
	m.playCommit()
	m.Succeed("position", "load.ini", "--set-scn", fmt.Sprint(m.server.SCN()))
	m.wantFindings(m.findings(3), "different SHOP.STOCK {ID:1} N")
	m.Run("status", "load.ini").Want(t, 3)
	m.Run("compare", "--repair", "load.ini").Want(t, 0, "no longer concerns 1 map")
	m.Run("status", "load.ini").Want(t, 0)
}
