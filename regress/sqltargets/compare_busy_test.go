package sqltargets

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/require"
)

func TestCompareBesideWrites(t *testing.T) {
	t.Parallel()
	compareBesideWrites(t, freshSQLite(t), require.Size(4000, 1_000_000))
}

// writer changes a table of the source, whose row with the id i lies at the ith ROWID.
type writer struct {
	*mirror
	table *model.Table
	rows  map[int][]model.Value
	scn   uint64
	count uint32
}

// commit gives some rows new values in one transaction, which shares its commit's SCN with the one before if it can.
func (w *writer) commit(changes map[int][]model.Value) (events []model.Event) {
	w.count++
	step := func(e model.Event) {
		e.XID, e.SCN, e.Time = model.XID{Segment: 1, Sequence: w.count}, w.scn, model.NewClock().Time
		events = append(events, e)
	}
	step(model.Event{Op: model.Begin})
	for id, after := range changes {
		e := model.Event{Op: model.Update, Table: w.table, Before: w.rows[id], After: after, Set: []int{1}}
		if e.RowID = (model.RowID{Object: w.table.Object, Block: 4<<22 + 128 + uint32(id/200), Slot: uint16(id % 200)}); e.Before == nil {
			e.Op, e.Set = model.Insert, nil
		} else if after == nil {
			e.Op, e.Set = model.Delete, nil
		}
		w.rows[id] = after
		step(e)
	}
	step(model.Event{Op: model.Commit})
	return events
}

func stockRow(id, n int) []model.Value {
	return []model.Value{model.Scaled(int64(id), 0), model.Scaled(int64(n), 0), model.Text(fmt.Sprint("item ", id))}
}

// compareBesideWrites seeds 100 differences, and compares and repairs while a loader follows a busy source.
func compareBesideWrites(t *testing.T, db database, size int, lines ...string) {
	table := &model.Table{Owner: "SHOP", Name: "STOCK", Object: 70001, Key: []int{0}, Columns: []model.Column{
		{Name: "ID", Type: model.ParseType("NUMBER(9)"), NotNull: true}, {Name: "N", Type: model.ParseType("NUMBER(9)")}, {Name: "NAME", Type: model.ParseType("VARCHAR2(20)")},
	}}
	w := &writer{mirror: newMirror(t, db, []*model.Table{table}, nil, append(lines, "Checkpoint~3~50ms")...), table: table, rows: map[int][]model.Value{}}
	w.scn = w.server.SCN()
	for first := 0; first < size; first += 1000 {
		changes := map[int][]model.Value{}
		for id := first; id < first+1000; id++ {
			changes[id] = stockRow(id, 0)
		}
		w.scn++
		w.server.Play(w.commit(changes)...)
	}
	w.server.IndexKey(table)
	w.server.Advance(1)
	w.scn++
	w.server.Switch(1)
	w.Succeed("run", "load.ini")

	dice := rand.New(rand.NewPCG(1, 2))
	seeded := dice.Perm(size)[:100]
	kinds := map[int]int{}
	var want []string
	for i, id := range seeded {
		switch kinds[id] = 1 + i%3; kinds[id] {
		case 1:
			w.drift(fmt.Sprintf(`DELETE FROM "STOCK" WHERE "ID" = %d`, id))
			want = append(want, fmt.Sprintf("missing SHOP.STOCK {ID:%d}", id))
		case 2:
			w.drift(fmt.Sprintf(`UPDATE "STOCK" SET "NAME" = 'wrong' WHERE "ID" = %d`, id))
			want = append(want, fmt.Sprintf("different SHOP.STOCK {ID:%d} NAME", id))
		case 3:
			w.drift(fmt.Sprintf(`INSERT INTO "STOCK" ("ID") VALUES (%d)`, -1-id))
			want = append(want, fmt.Sprintf("extra SHOP.STOCK {ID:%d}", -1-id))
		}
	}

	var log strings.Builder
	loader := w.Command("run", "--follow", "load.ini")
	loader.Stderr = &log
	w.Must(loader.Start())
	done := make(chan struct{})
	var writing sync.WaitGroup
	stop := sync.OnceFunc(func() {
		close(done)
		writing.Wait()
	})
	defer stop()
	writing.Go(func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(20 * time.Millisecond):
				w.change(dice, size, kinds)
			}
		}
	})
	w.wantFindings(w.measured(3), want...)
	w.wantFindings(w.measured(0, "--repair"), want...)
	w.wantFindings(w.measured(0))
	stop()
	w.Must(loader.Process.Signal(syscall.SIGTERM))
	if err := loader.Wait(); err != nil && !strings.Contains(err.Error(), "terminated") {
		t.Fatalf("the loader: %v\n%s", err, &log)
	}
	t.Logf("%d transactions beside them\n%s", int(w.count)-size/1000, &log)
	w.Succeed("run", "load.ini")
	stored, err := w.read("STOCK")
	w.Must(err)
	for _, row := range stored {
		id, _ := row["ID"].(int64)
		if source := w.rows[int(id)]; source == nil || fmt.Sprint(row["N"]) != source[1].Text || row["NAME"] != source[2].Text {
			t.Fatalf("the target has %v, and the source %v", row, source)
		}
		delete(w.rows, int(id))
	}
	for id, source := range w.rows {
		if source != nil {
			t.Fatalf("the target lacks row %d", id)
		}
	}
}

// change commits two transactions at one SCN. They spare the rows that are missing, at which the loader would stop.
func (w *writer) change(dice *rand.Rand, size int, kinds map[int]int) {
	w.scn++
	var events []model.Event
	for half := range 2 {
		changes := map[int][]model.Value{}
		for range 5 {
			switch id := 2*dice.IntN(size/2) + half; {
			case kinds[id] == 1:
			case kinds[id] == 0 && w.rows[id] != nil && dice.IntN(4) == 0:
				changes[id] = nil
			default:
				changes[id] = stockRow(id, int(w.count))
			}
		}
		events = append(events, w.commit(changes)...)
	}
	w.server.Play(events...)
}

// measured is findings that logs the time and the peak of memory.
func (w *writer) measured(exit int, args ...string) []string {
	w.t.Helper()
	var stdout, stderr strings.Builder
	cmd, began, peak := w.Command(append([]string{"compare", "--json", "load.ini"}, args...)...), time.Now(), ""
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	w.Must(cmd.Start())
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait() // the exit code tells
		close(ended)
	}()
	// The child's own rusage starts from the size of this process.
	for running := true; running; {
		select {
		case <-ended:
			running = false
		case <-time.After(50 * time.Millisecond):
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
			if found := regexp.MustCompile(`VmHWM:\s*(.*)`).FindSubmatch(status); found != nil {
				peak = string(found[1])
			}
		}
	}
	if cmd.ProcessState.ExitCode() != exit {
		w.t.Fatalf("%s, want exit %d\n%s%.5000s", cmd.ProcessState, exit, &stderr, &stdout)
	}
	w.t.Logf("compare %v: %.1f s, %.1f s of CPU, peak %s", args, time.Since(began).Seconds(), (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), peak)
	return w.parse(stdout.String())
}
