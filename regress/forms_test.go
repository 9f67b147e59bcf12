package regress

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/script"
)

// mixedLogs has every form of change. Each run of 24 seeds goes through all versions, block sizes and byte orders.
func mixedLogs(seed uint64) redolog.Options {
	options := redolog.Awkward(seed)
	options.Mixed, options.BlockSize, options.BigEndian = true, []int{512, 1024, 4096}[seed%3], seed/4%2 == 1
	if options.Version = []redolog.Version{redolog.V11, redolog.V12, redolog.V19, redolog.V23}[seed%4]; options.Version == redolog.V11 {
		options.Container = 0
	}
	return options
}

// wantMixedFile is wantFile for tables with a LONG, which the log of an update need not hold unless it is assigned.
func (l *load) wantMixedFile() {
	l.t.Helper()
	text := l.Read("changes.jsonl")
	lines, i := strings.Split(text, "\n"), -1
	var last model.Change
	l.Must(expect.LinesOf(strings.NewReader(text), l.workload.Changes(), func(c model.Change) expect.Message {
		if c.XID != last.XID || c.Seq != last.Seq {
			i, last = i+1, c
		}
		want, long := expect.Of(c), len(c.Table.Columns)-1
		if column := c.Table.Columns[long]; c.Op == model.Update && column.Type.IsLong() && !slices.Contains(c.Set, long) &&
			!strings.Contains(lines[i], `"`+column.Name+`":`) {
			delete(want.Before, column.Name)
			delete(want.After, column.Name)
		}
		return want
	}))
}

func TestEveryFormOfChangeGivesTheModel(t *testing.T) {
	for seed := range uint64(require.Size(24, 480)) {
		work, options := model.Mixed(seed, require.Size(300, 1500)), mixedLogs(seed)
		if seed%5 == 0 {
			work.Columns, work.Rows = 256+int(seed*149%745), work.Rows/8
		}
		t.Run(fmt.Sprintf("seed %d %x %d big=%t", seed, uint32(options.Version), options.BlockSize, options.BigEndian), func(t *testing.T) {
			l := newLoad(t, work, options, toFile)
			l.run().Want(t, 0)
			l.wantMixedFile()
		})
	}
}

func TestMixedLogsHaveEveryForm(t *testing.T) {
	l := newLoad(t, model.Mixed(1, 1000), mixedLogs(1), toFile)
	listing := []byte(l.Succeed("dump", "--records", "logs").Stdout)
	for _, code := range []string{"2", "3", "4", "5", "6", "8", "11", "12"} {
		for _, shape := range []string{"5.1,11." + code + "\n", "=11." + code + ",5.6\n"} {
			if !bytes.Contains(listing, []byte(shape)) {
				t.Errorf("no record has the opcodes %q", shape)
			}
		}
	}
	for _, text := range []string{"5.1,11.16\n", "opcodes=5.6\n", "opcodes=5.1\n  piece", "(cluster key)"} {
		if !bytes.Contains(listing, []byte(text)) {
			t.Errorf("the listing lacks %q", text)
		}
	}
	if summary := l.Succeed("dump", "logs").Stdout; !strings.Contains(summary, " 0 not decoded") {
		t.Errorf("the summary is %s", summary)
	}
}

func TestEveryFormOfChangeWithOnlyKeysLogged(t *testing.T) {
	for seed := range uint64(require.Size(1, 24)) {
		options := mixedLogs(seed)
		options.Logging = redolog.LogKey
		l := newLoad(t, model.Mixed(seed, 1500), options, toSQLite)
		l.run().Want(t, 0)
		l.wantSQLite()
	}
}

// A log often ends in the middle of a row, and each run ends with a log.
func TestEveryFormOfChangeAcrossRestarts(t *testing.T) {
	for seed := range uint64(require.Size(1, 24)) {
		options := mixedLogs(seed)
		options.LogSize = 64 << 10
		l := newLoad(t, model.Mixed(seed, 400), options, toFile, "Checkpoint~3")
		l.hide(l.logs...)
		for _, log := range l.logs {
			l.show(log)
			l.run().Want(t, 0)
		}
		l.wantMixedFile()
	}
}

// Rows and unfinished pieces are spilled, and rollbacks reach into both.
func TestEveryFormOfChangeWithKillsAndLittleMemory(t *testing.T) {
	work, options := model.Mixed(7, require.Size(4000, 100_000)), mixedLogs(7)
	work.RowsPerTransaction, work.Open, work.SavepointRollbacks = 200, 8, 1
	l := newLoad(t, work, options, toFile, "Memory~1MiB", "Checkpoint~1")
	l.runWithKills(require.Size(3, 20))
	l.wantMixedFile()
}

func TestLongThatIsLargerThanMemory(t *testing.T) {
	f := program.NewFolder(t)
	_, err := script.Run(`CREATE TABLE app.t (id NUMBER PRIMARY KEY, body LONG);
		INSERT INTO t VALUES (1, REPEAT('añ€', 500000) || '.'); SAVEPOINT s; DELETE FROM t; ROLLBACK TO s; COMMIT;`, f.Path("logs"))
	f.Must(err)
	f.Write("dictionary.sql", "CREATE TABLE app.t (id NUMBER PRIMARY KEY, body LONG);")
	f.Write("load.ini", "input~redo~logs", "Dictionary~dictionary.sql", "Object~APP.T~70001", "Table~APP.T", "Memory~1MiB", toFile)
	f.Succeed("run", "load.ini")
	m, err := expect.Parse([]byte(f.Read("changes.jsonl")))
	if f.Must(err); m.After["BODY"] != strings.Repeat("añ€", 500000)+"." {
		t.Errorf("got the %s of %.100v", m.Op, m.After)
	}
}

// Either half alone may be a reorganization, in which the table keeps its rows.
func TestHalfOfAMoveStopsTheRun(t *testing.T) {
	for lost, want := range map[model.Op]string{model.Insert: "with no insert after it", model.Delete: "with no such delete before it"} {
		work := model.Mixed(1, 200)
		work.Rollbacks, work.SavepointRollbacks, work.Moves = 0, 0, 1
		l := newLoad(t, work, mixedLogs(1), toFile)
		l.Must(os.RemoveAll(l.Path("logs")))
		events := slices.DeleteFunc(slices.Collect(l.workload.Events()), func(e model.Event) bool { return e.Moves && e.Op == lost })
		_, err := redolog.WriteAll(l.Path("logs"), l.options, slices.Values(events))
		l.Must(err)
		l.run().Want(t, 1, "marks as a move", want, "input~logminer")
	}
}

func TestSharedUndoStopsTheRun(t *testing.T) {
	for _, named := range [][]string{nil, {"oracle~container~3"}} {
		l := newLoad(t, model.Mixed(1, 200), redolog.Options{Container: 3, SharedUndo: true}, append(named, toFile)...)
		l.run().Want(t, 1, "a change in container 3 has its undo in container 1", "input~logminer")
	}
}
