package regress

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// halfLoaded returns a load whose first three logs are delivered, and the SCN that this reached.
func halfLoaded(t *testing.T, output ...string) (*load, uint64) {
	l := smallLoad(t, output...)
	l.hide(l.logs[3:]...)
	l.run().Want(t, 0)
	l.show(l.logs[3:]...)
	return l, l.position().SCN
}

func TestLostPositionIsNoFirstRun(t *testing.T) {
	sql := func(statement string) func(*load) { return func(l *load) { l.sqlite(statement) } }
	remove := func(name string) func(*load) { return func(l *load) { l.Must(os.RemoveAll(l.Path(name))) } }
	for name, test := range map[string]struct {
		output string
		lose   func(*load)
		fact   string
	}{
		"state folder gone": {toFile, remove("load.state"), "no position in the state folder load.state (file), but file changes.jsonl already holds data"},
		"position cut":      {toFile, func(l *load) { l.Write("load.state/position.json", `{"pos`) }, "load.state/position.json is damaged"},
		"row deleted":       {toSQLite, sql("DELETE FROM redoload_highwater"), "no position in the high-water table redoload_highwater, but table"},
		"table dropped":     {toSQLite, sql("DROP TABLE redoload_highwater"), "already holds data"},
		"row edited":        {toSQLite, sql(`UPDATE redoload_highwater SET position = replace(position, '"scn":', '"scn":1')`), "is damaged"},
	} {
		t.Run(name, func(t *testing.T) {
			l, scn := halfLoaded(t, test.output)
			test.lose(l)
			for range 2 {
				l.run().Want(t, 1, test.fact, `"redoload position load.ini --set-scn N"`, `"redoload position load.ini --reset"`)
			}
			l.Succeed("position", "load.ini", "--set-scn", decimal(scn))
			if l.run().Want(t, 0); test.output == toFile {
				l.wantFile(all)
			} else {
				l.wantSQLite()
			}
		})
	}
}

// A move ends the stop for a lost destination, also where it is made for another reason.
func TestAMoveNamesTheDestinationThatItGivesUp(t *testing.T) {
	for name, test := range map[string]struct {
		output        string
		lose          func(*load)
		stop, warning string
	}{
		"table": {toSQLite, func(l *load) { l.sqlite("DROP TABLE " + l.middle().Table.Name) }, "is gone from", "this move gives up its rows"},
		"file":  {toFile, func(l *load) { l.Must(os.Remove(l.Path("changes.jsonl"))) }, "it was cut, moved or deleted", "this move takes the file as it is"},
	} {
		for _, move := range []string{"--accept", "--set-scn"} {
			t.Run(name+move, func(t *testing.T) {
				l, scn := halfLoaded(t, test.output)
				args := []string{"position", "load.ini", move}
				if move == "--set-scn" {
					args = append(args, decimal(scn))
				}
				test.lose(l)
				l.run().Want(t, 1, test.stop)
				l.Run(args...).Want(t, 0, test.stop, test.warning)
				if again := l.Succeed(args...).Stderr; strings.Contains(again, test.warning) {
					t.Errorf("a second move warns again:\n%s", again)
				}
			})
		}
	}
}

func TestSQLiteNeedsNoStateFolder(t *testing.T) {
	l, _ := halfLoaded(t, toSQLite)
	l.Must(os.RemoveAll(l.Path("load.state")))
	l.run().Want(t, 0)
	l.wantSQLite()
}

func TestResetStartsAgain(t *testing.T) {
	l, _ := halfLoaded(t, toSQLite)
	l.Must(os.Remove(l.Path("copy.db")))
	l.run().Want(t, 1, "load.state shows that it had one")
	if shown := l.Succeed("position", "load.ini", "--reset").Stdout; !strings.Contains(shown, "none; a first run starts with the earliest change") {
		t.Fatal(shown)
	}
	l.run().Want(t, 0, "1500 rows")
	l.wantSQLite()

	l.edit(toFile)
	l.run().Want(t, 1, "kept its position in the high-water table", "now puts it in the state folder")
	l.Succeed("position", "load.ini", "--reset")
	l.run().Want(t, 0)
	l.wantFile(all)
}

func TestEditedTablesStopUntilAccepted(t *testing.T) {
	l := smallLoad(t)
	table := l.workload.Tables[0]
	exclude := "Exclude~" + table.FullName()
	l.hide(l.logs[2:]...)
	l.run().Want(t, 0)

	l.edit(toFile, exclude)
	l.show(l.logs[2])
	l.run().Want(t, 0)

	l.edit(toFile)
	l.show(l.logs[3:]...)
	l.run().Want(t, 1, table.FullName()+" is new to this loader", "--accept")
	l.Run("check", "--connect", "load.ini").Want(t, 1, "is new to this loader")
	l.Run("position", "load.ini", "--accept").Want(t, 0, "Accepted: "+table.FullName())
	l.run().Want(t, 0)
	// A transaction that was open meanwhile comes whole, with the table's earlier rows.
	var got []string
	for line := range strings.Lines(l.Read("changes.jsonl")) {
		m, err := expect.Parse([]byte(line))
		l.Must(err)
		got = append(got, fmt.Sprint(m.SCN, m.RowID))
	}
	var want []string
	for c := range l.workload.Changes() {
		if c.Table != table || c.CommitSCN < l.logs[2].FirstSCN || c.CommitSCN >= l.logs[2].NextSCN {
			want = append(want, fmt.Sprint(c.SCN, c.RowID.String()))
		}
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the %d rows are not the %d that were due", len(got), len(want))
	}

	l.edit("output~file~synch~other.jsonl")
	l.run().Want(t, 1, "now goes to file other.jsonl, but its earlier changes went to file changes.jsonl")
	l.edit(toFile)
	l.Write("dictionary.sql", strings.Replace(l.Read("dictionary.sql"), table.Columns[1].Name, "RENAMED", 1))
	l.run().Want(t, 1, table.FullName()+" has other columns")
}

func TestLoadersCannotShareAStateFolder(t *testing.T) {
	l, _ := halfLoaded(t, toFile)
	l.edit(toFile, "LoaderName~other", "State~load.state")
	l.run().Want(t, 1, "is that of loader load, not other")
}

func TestTheFolderCanBeMoved(t *testing.T) {
	l, _ := halfLoaded(t, toFile)
	moved := l.Dir + "-moved"
	l.Must(os.Rename(l.Dir, moved))
	l.Dir = moved
	l.run().Want(t, 0)
	l.wantFile(all)
}

// A loader whose standard output is not read stays in its first checkpoint, with the lock.
func TestOverlappingRunAndSignal(t *testing.T) {
	l := newLoad(t, model.Awkward(4, 30_000), redolog.Awkward(4), "output~file~synch~-", "Checkpoint~200")
	first := l.Command("run", "load.ini")
	var report strings.Builder
	first.Stderr = &report
	pipe, err := first.StdoutPipe()
	l.Must(err)
	l.Must(first.Start())
	out := bufio.NewReader(pipe)
	_, err = out.Peek(1)
	l.Must(err)

	holder := fmt.Sprintf("process %d", first.Process.Pid)
	l.run().Want(t, 75, "another loader holds load.state/lock", holder)
	l.Run("position", "load.ini", "--reset").Want(t, 75, holder)
	l.Succeed("position", "load.ini")

	l.Must(first.Process.Signal(syscall.SIGTERM))
	delivered, err := io.ReadAll(out)
	l.Must(err)
	l.Must(first.Wait())
	rest := l.Succeed("run", "load.ini").Stdout
	if rest == "" || !strings.Contains(report.String(), "Stopped by a signal") {
		t.Fatalf("the signal did not end the run:\n%s", &report)
	}
	l.Must(expect.Lines(strings.NewReader(string(delivered)+rest), l.workload.Changes()))
}

func TestFailover(t *testing.T) {
	// branch adds the logs of an incarnation that begins where the fourth log does.
	branch := func(l *load) (scn uint64, changes []model.Change) {
		scn = l.logs[3].FirstSCN
		work, options := model.Awkward(1, 300), l.options
		work.StartSCN, options.FirstSCN = scn+10, scn
		options.ResetlogsID, options.ResetlogsSCN, options.PreviousResetlogsID = 1200000000, scn, 1100000000
		workload, err := model.New(work)
		l.Must(err)
		// The new workload knows nothing of the transactions that were open, so it gets undo segments of its own.
		events := slices.Collect(workload.Events())
		for i := range events {
			events[i].XID.Segment += 100
			for j := range events[i].Undone {
				events[i].Undone[j].XID = events[i].XID
			}
		}
		_, err = redolog.WriteAll(l.Path("logs"), options, slices.Values(events))
		l.Must(err)
		return scn, slices.Collect(model.Committed(slices.Values(events)))
	}
	want := func(l *load, before uint64, then []model.Change) {
		old := slices.DeleteFunc(slices.Collect(l.workload.Changes()), func(c model.Change) bool { return c.CommitSCN >= before })
		l.Must(expect.Lines(strings.NewReader(l.Read("changes.jsonl")), slices.Values(append(old, then...))))
	}
	for _, read := range []int{0, 1, 3} {
		t.Run(fmt.Sprintf("followed after %d logs", read), func(t *testing.T) {
			l := smallLoad(t, toFile)
			if read > 0 {
				l.hide(l.logs[read:]...)
				l.run().Want(t, 0)
				l.show(l.logs[read:]...)
			}
			scn, changes := branch(l)
			l.run().Want(t, 0)
			l.run().Want(t, 0, "\n0 rows")
			want(l, scn, changes)
			l.Succeed("status", "load.ini")
		})
	}
	t.Run("behind the target", func(t *testing.T) {
		l := smallLoad(t, toFile)
		var report struct {
			LastCommit uint64 `json:"last_commit_scn"`
		}
		l.Must(json.Unmarshal([]byte(l.Succeed("run", "--json", "load.ini").Stdout), &report))
		scn, changes := branch(l)
		l.run().Want(t, 1, "RESETLOGS at SCN "+decimal(scn), "commits up to SCN "+decimal(report.LastCommit), "--accept")
		l.Succeed("position", "load.ini", "--accept")
		l.run().Want(t, 0)
		want(l, report.LastCommit+1, changes)
		wantPrinted(t, l.Run("status", "load.ini"), 3, "may have lost commits that the target has, after SCN "+decimal(scn-1))
	})
}
