package discards

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/discard"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

// refusing is a random workload's copy in SQLite, whose triggers refuse rows.
type refusing struct {
	*program.Folder
	t        *testing.T
	db       *sql.DB
	workload *model.Workload
	// logs are hidden until they arrive.
	logs []redolog.Log
}

func newRefusing(t *testing.T, seed uint64, rows int, lines ...string) *refusing {
	f := program.NewFolder(t)
	workload, err := model.New(model.Awkward(seed, rows))
	f.Must(err)
	options := redolog.Awkward(seed)
	options.LogSize = 128 << 10
	generated, err := redolog.Generate(f.Dir, workload, options, append(lines, toSQLite, discarding+"~100000")...)
	f.Must(err)
	for _, log := range generated.Logs {
		f.Must(os.Rename(log.Path, f.Path(fmt.Sprint("hidden", log.Sequence))))
	}
	return &refusing{f, t, openSQLite(f, t), workload, generated.Logs}
}

func (r *refusing) arrive(log redolog.Log) {
	r.Must(os.Rename(r.Path(fmt.Sprint("hidden", log.Sequence)), log.Path))
}

const cured = -1

// refuse picks other rows for each salt.
func (r *refusing) refuse(salt int) {
	tables, err := expect.Query(r.t.Context(), r.db, "SELECT t.name AS tab, c.name AS col FROM sqlite_master t, pragma_table_info(t.name) c "+
		"WHERE t.type = 'table' AND t.name NOT LIKE 'redoload%' AND c.cid = 0 ORDER BY 1")
	r.Must(err)
	statements := "BEGIN IMMEDIATE;"
	for i, table := range tables {
		for op, image := range map[string]string{"INSERT": "NEW", "UPDATE": "OLD", "DELETE": "OLD"} {
			if statements += fmt.Sprintf("DROP TRIGGER IF EXISTS %s%d;", op, i); salt != cured {
				statements += fmt.Sprintf(`CREATE TRIGGER %[1]s%[2]d BEFORE %[1]s ON "%[3]s" WHEN hex(%[4]s."%[5]s") LIKE '%%%[6]d' `+
					`BEGIN SELECT RAISE(ABORT, 'refused'); END;`, op, i, table["tab"], image, table["col"], (salt+int(op[0]))%10)
			}
		}
	}
	_, err = r.db.Exec(statements + "COMMIT")
	r.Must(err)
}

// wantMended retries after the cure.
func (r *refusing) wantMended() {
	r.t.Helper()
	r.Run("discards", "load.ini", "--retry").Want(r.t, 0, "0 left")
	r.Must(expect.SQLite(r.t.Context(), r.Path("copy.db"), r.workload))
	for _, name := range []string{file, file + ".new"} {
		if _, err := os.Stat(r.Path(name)); err == nil {
			r.t.Fatalf("%s is left", name)
		}
	}
}

// wantOnce fails if a change is listed twice.
func wantOnce(t *testing.T, all []discard.Summary) {
	t.Helper()
	seen := map[string]bool{}
	for _, each := range all {
		id, _, _ := strings.Cut(each.ID, "#")
		if seen[id] {
			t.Fatalf("%s is listed twice", id)
		}
		seen[id] = true
	}
}

func wantEnd(t *testing.T, result program.Result) {
	t.Helper()
	if result.Exit > 0 {
		result.Want(t, 3)
	}
}

// TestRandomRejections refuses other rows at each log, with retries between.
func TestRandomRejections(t *testing.T) {
	for seed := range require.Size(1, 20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			r := newRefusing(t, uint64(seed+1), 1200)
			var discarded, rows, want uint64
			for i, log := range r.logs {
				r.arrive(log)
				result := r.Run("run", "load.ini", "--json")
				total := report(r.Folder, result).Total
				result.Want(t, 3*int(min(total.Discarded, 1)))
				discarded, rows = discarded+total.Discarded, rows+total.Rows()
				if r.refuse(i + seed); i%2 == 1 {
					wantEnd(t, r.Run("discards", "load.ini", "--retry"))
				}
			}
			for range r.workload.Changes() {
				want++
			}
			if discarded < 20 || rows+discarded != want {
				t.Fatalf("%d rows and %d discarded, of %d", rows, discarded, want)
			}
			r.refuse(cured)
			r.wantMended()
		})
	}
}

// killer kills one command, late enough that it is mostly at work.
type killer struct {
	args          []string
	within        time.Duration
	kills, inStep int
}

// finish runs the command again after each kill, until it ends by itself.
func (k *killer) finish(r *refusing) {
	for {
		result := r.RunKilled(k.within, k.args...)
		if wantEnd(r.t, result); result.Exit >= 0 {
			k.within = k.within * 2 / 3
			return
		}
		all, open, err := discard.List(r.Path(file))
		r.Must(err)
		wantOnce(r.t, all)
		if k.kills, k.within = k.kills+1, k.within*5/4; open {
			k.inStep++
		}
	}
}

func TestKills(t *testing.T) {
	t.Parallel()
	r := newRefusing(t, 7, require.Size(400, 2500), "Checkpoint~10")
	run := &killer{args: []string{"run", "load.ini"}, within: 100 * time.Millisecond}
	retry := &killer{args: []string{"discards", "load.ini", "--retry"}, within: 100 * time.Millisecond}
	most := 0
	for i, log := range r.logs {
		r.arrive(log)
		run.finish(r)
		most = max(most, len(list(r.Folder)))
		r.refuse(i / 4) // so that some changes outlast several retries
		retry.finish(r)
	}
	r.refuse(cured)
	retry.finish(r)
	r.wantMended()
	for _, k := range []*killer{run, retry} {
		t.Logf("%s: %d kills, %d of them within a step of the file; up to %d changes waited", k.args[0], k.kills, k.inStep, most)
		if k.kills < require.Size(0, 30) || k.inStep < require.Size(0, 3) || most < require.Size(1, 20) {
			t.Error("too few kills hit it at work")
		}
	}
}
