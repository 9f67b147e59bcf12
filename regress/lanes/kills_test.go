package lanes

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

func TestMariaDB(t *testing.T) {
	t.Parallel()
	server{dbrig.MariaDB(t), "`"}.run(t, nil)
}

func TestPostgreSQL(t *testing.T) {
	t.Parallel()
	s := server{dbrig.Postgres(t), `"`}
	s.run(t, map[string]func(*testing.T){
		"barrier": s.barrier, "lane count": s.laneCount, "moves": s.moves, "between commits": s.betweenCommits,
		"discards": s.discards, "load": s.load, "other rows": s.otherRows, "locks": s.locks, "fence": s.fence, "stall": s.stall, "queue": s.queue,
		"asleep": s.asleep, "resync": s.resync, "example": s.example, "lookouts": s.lookouts, "heartbeat": s.heartbeat, "bounded": s.bounded,
	})
}

// run runs the tests for every server, and some more.
func (s server) run(t *testing.T, more map[string]func(*testing.T)) {
	for name, files := range map[string][]string{"one process": oneProcess(), "processes": processes()} {
		t.Run("workload in "+name, func(t *testing.T) { s.workload(t, files) })
		t.Run("DDL in "+name, func(t *testing.T) { s.ddl(t, files) })
	}
	t.Run("constraints", s.constraints)
	for name, test := range more {
		t.Run(name, test)
	}
}

// generate writes a workload with every type, and so few key changes that most checkpoints are shared. feed brings
// one of some shares of the logs, or with rest all that are left.
func (r *rig) generate(rows, shares int, lines ...string) (workload *model.Workload, feed func(rest bool)) {
	work := model.Awkward(11, rows)
	work.KeyChanges = 0.002
	workload, err := model.New(work)
	r.Must(err)
	options := redolog.Awkward(11)
	options.LogSize = max(int64(rows)*8, 64<<10)
	load, err := redolog.Generate(r.Dir, workload, options)
	r.Must(err)
	r.control(redolog.ControlFile(workload, options, lines...))
	waiting, away := load.Logs[1:], r.t.TempDir()
	for _, log := range waiting {
		r.Must(os.Rename(log.Path, filepath.Join(away, filepath.Base(log.Path))))
	}
	return workload, func(rest bool) {
		for n := max(len(load.Logs)/shares, 1); (n > 0 || rest) && len(waiting) > 0; n, waiting = n-1, waiting[1:] {
			r.Must(os.Rename(filepath.Join(away, filepath.Base(waiting[0].Path)), waiting[0].Path))
		}
	}
}

func (s server) workload(t *testing.T, files []string) {
	r, kills := s.newRig(t), require.Size(3, 40)
	workload, feed := r.generate(require.Size(2000, 60_000), 2*kills, r.output(), "sql~times~text", "Checkpoint~10", "Memory~1MiB")
	r.harass(files, kills, time.Duration(require.Size(400, 1500))*time.Millisecond, func() { feed(false) })
	t.Logf("%d lanes were left behind", r.behind())
	feed(true)
	if rows := r.together(files); slices.Contains(rows, 0) {
		t.Fatalf("the processes have delivered %v rows", rows)
	}
	final := workload.Final()
	for _, table := range workload.Tables {
		if !table.Unselected {
			r.Must(expect.Table(table, final[table.FullName()], r.read(table.Name)))
		}
	}
}

// randomScript has plain transactions, and now and then a barrier: DDL, a truncate, a new key, or a shift of all keys.
func randomScript(seed uint64, transactions int) string {
	dice := rand.New(rand.NewPCG(seed, 1))
	var sql strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&sql, format+";\n", args...) }
	type table struct {
		name, text string
		ids        []int
	}
	create := func(name, key string) *table {
		say("CREATE TABLE shop.%s (id NUMBER(10) %s, qty NUMBER(10), c VARCHAR2(20))", name, key)
		return &table{name: name, text: "c"}
	}
	tables, next := []*table{create("part", "PRIMARY KEY"), create("stock", "PRIMARY KEY"), create("trail", "")}, 0
	for n := range transactions {
		for range 1 + dice.IntN(8) {
			switch of, step := tables[dice.IntN(len(tables))], dice.IntN(10); {
			case step < 5 || len(of.ids) == 0:
				next++
				say("INSERT INTO shop.%s (id, qty, %s) VALUES (%d, 0, 'v%d')", of.name, of.text, next, n)
				of.ids = append(of.ids, next)
			case step < 9:
				say("UPDATE shop.%s SET qty = qty + 1, %s = 'u%d' WHERE id = %d", of.name, of.text, n, of.ids[dice.IntN(len(of.ids))])
			default:
				i := dice.IntN(len(of.ids))
				say("DELETE FROM shop.%s WHERE id = %d", of.name, of.ids[i])
				of.ids = slices.Delete(of.ids, i, i+1)
			}
		}
		const apart = 12
		if say("COMMIT"); n%apart != apart-1 {
			continue
		}
		switch of, kind := tables[dice.IntN(len(tables))], n/apart%7; {
		case kind == 0:
			say("ALTER TABLE shop.%s ADD (extra%d NUMBER(5))", of.name, n)
		case kind == 1:
			say("ALTER TABLE shop.%s RENAME COLUMN %s TO c%d", of.name, of.text, n)
			of.text = fmt.Sprint("c", n)
		case kind == 2 && len(of.ids) > 0:
			say("UPDATE shop.%s SET id = id + 1; COMMIT", of.name)
			for i := range of.ids {
				of.ids[i]++
			}
			next++
		case kind == 3:
			say("TRUNCATE TABLE shop.%s", of.name)
			of.ids = nil
		case kind == 4:
			tables = append(tables, create(fmt.Sprint("fresh", n), "PRIMARY KEY"))
		case kind == 5 && len(of.ids) > 0:
			next++
			say("UPDATE shop.%s SET id = %d WHERE id = %d; COMMIT", of.name, next, of.ids[0])
			of.ids[0] = next
		default:
			say("ALTER TABLE shop.%s MODIFY (%s VARCHAR2(%d))", of.name, of.text, 20+n)
		}
	}
	return sql.String()
}

func (s server) ddl(t *testing.T, files []string) {
	r, kills := s.newRig(t), require.Size(3, 40)
	r.mine(randomScript(7, require.Size(90, 900)), "Start~now", "Checkpoint~3~100ms")
	r.together(files)
	r.harass(files, kills, time.Duration(require.Size(600, 2500))*time.Millisecond, func() { r.play(len(r.events) / (2 * kills)) }, "--follow")
	t.Logf("%d lanes were left behind", r.behind())
	r.play(len(r.events))
	if rows := r.together(files); slices.Contains(rows, 0) {
		t.Fatalf("the processes have delivered %v rows", rows)
	}
	r.wantModel()
}
