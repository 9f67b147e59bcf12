package regress

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

func TestEveryLogFormatGivesTheModel(t *testing.T) {
	madrid, err := time.LoadLocation("Europe/Madrid")
	if err != nil {
		t.Fatal(err)
	}
	seed := uint64(0)
	for _, version := range []redolog.Version{redolog.V11, redolog.V12, redolog.V19, redolog.V23} {
		for _, blockSize := range []int{512, 1024, 4096} {
			for _, bigEndian := range []bool{false, true} {
				seed++
				options := redolog.Awkward(seed)
				options.Version, options.BlockSize, options.BigEndian, options.Zone = version, blockSize, bigEndian, madrid
				if version == redolog.V11 {
					options.Container = 0
				}
				work := model.Awkward(seed, 1000)
				t.Run(fmt.Sprintf("%x %d big=%t", uint32(version), blockSize, bigEndian), func(t *testing.T) {
					l := newLoad(t, work, options, toFile)
					l.run().Want(t, 0)
					l.wantFile(all)
				})
			}
		}
	}
}

func TestSQLiteEqualsTheModel(t *testing.T) {
	for name, logging := range map[string]redolog.Logging{"all columns": redolog.LogAll, "keys only": redolog.LogKey} {
		t.Run(name, func(t *testing.T) {
			options := redolog.Awkward(7)
			options.Logging = logging
			l := newLoad(t, model.Awkward(7, 10_000), options, toSQLite, "Checkpoint~100")
			l.run().Want(t, 0, "10000 rows")
			l.wantSQLite()
		})
	}
}

func TestStandardOutputGivesTheModel(t *testing.T) {
	l := smallLoad(t, "output~file~synch~-")
	l.Must(expect.Lines(strings.NewReader(l.Succeed("run", "load.ini").Stdout), l.workload.Changes()))
	if again := l.Succeed("run", "--quiet", "load.ini"); again.Stdout+again.Stderr != "" {
		t.Fatalf("a second run printed %+v", again)
	}
}

func TestTransactionsLargerThanMemory(t *testing.T) {
	work := model.Awkward(3, 60_000)
	work.RowsPerTransaction, work.Open, work.SavepointRollbacks = 12_000, 3, 1
	l := newLoad(t, work, redolog.Awkward(3), toFile, "Memory~1MiB")
	l.run().Want(t, 0)
	l.wantFile(all)
}

// As under cron: logs arrive one at a time, and go as soon as the position lets them.
func TestLogsThatComeAndGo(t *testing.T) {
	l := smallLoad(t, toFile, "Checkpoint~7")
	l.hide(l.logs...)
	kept, reread := l.logs, 0
	for _, log := range l.logs {
		l.show(log)
		for p := l.position(); p.Serial > 0 && kept[0].Sequence < p.Cursor.Threads[0].Reread.Sequence; kept = kept[1:] {
			l.Must(os.Remove(kept[0].Path))
		}
		if kept[0] != log {
			reread++
		}
		l.run().Want(t, 0)
		l.wantFile(func(c model.Change) bool { return c.CommitSCN < log.NextSCN })
	}
	if reread == 0 || len(kept) == len(l.logs) {
		t.Fatalf("%d runs read a log again, and %d of %d logs were kept", reread, len(kept), len(l.logs))
	}
	l.wantFile(all)
}

func TestStartPoints(t *testing.T) {
	l := smallLoad(t)
	middle := l.middle()
	second := middle.CommitTime.Truncate(time.Second)
	for start, keep := range map[string]func(model.Change) bool{
		fmt.Sprint("Start~scn~", middle.CommitSCN):  func(c model.Change) bool { return c.CommitSCN > middle.CommitSCN },
		"Start~time~" + second.Format(time.RFC3339): func(c model.Change) bool { return !c.CommitTime.Before(second) },
		"Start~now": func(c model.Change) bool { return c.CommitSCN >= l.logs[1].NextSCN },
	} {
		l.Must(os.RemoveAll(l.Path("load.state")))
		l.Must(os.RemoveAll(l.Path("changes.jsonl")))
		l.edit(toFile, start)
		// The start point is kept, although the first run does not reach it and the line then goes.
		l.hide(l.logs[2:]...)
		l.run().Want(t, 0, "\n0 rows")
		l.show(l.logs[2:]...)
		l.edit(toFile)
		l.run().Want(t, 0)
		l.wantFile(keep)
	}
}

func TestIDsStayTheSameWhenTablesAreAdded(t *testing.T) {
	l := smallLoad(t)
	ids := func(lines ...string) (list []string) {
		l.edit(append(lines, "output~file~synch~-")...)
		l.Succeed("position", "--reset", "load.ini")
		for line := range strings.Lines(l.Succeed("run", "load.ini").Stdout) {
			if m, err := expect.Parse([]byte(line)); err == nil && m.Table == l.workload.Tables[0].Name {
				list = append(list, m.ID)
			}
		}
		return list
	}
	fewer, more := ids("Exclude~"+l.workload.Tables[1].FullName()), ids()
	if len(fewer) == 0 || fmt.Sprint(fewer) != fmt.Sprint(more) {
		t.Fatalf("%d ids differ from %d", len(fewer), len(more))
	}
}
