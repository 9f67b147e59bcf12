package redolog_test

import (
	"bytes"
	"fmt"
	"iter"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

func check[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func hostTime(t time.Time) uint32 {
	return uint32((((((t.Year()-1988)*12+int(t.Month())-1)*31+t.Day()-1)*24+t.Hour())*60+t.Minute())*60 + t.Second())
}

// expect returns what the logs must hold of a change.
func expect(c model.Change, options redolog.Options) loggedChange {
	at := c.CommitTime
	if options.Zone != nil {
		at = at.In(options.Zone)
	}
	image := func(row []model.Value) map[int]string {
		logged := map[int]string{}
		for i, value := range row {
			keyed := len(c.Table.Key) == 0 || slices.Contains(c.Table.Key, i)
			if c.Op != model.Update || slices.Contains(c.Set, i) || options.Logging == redolog.LogAll || options.Logging == redolog.LogKey && keyed {
				logged[i] = value.Stored
			}
		}
		return logged
	}
	return loggedChange{Op: c.Op, XID: c.XID, Object: int(c.Table.Object), RowID: c.RowID, SCN: c.SCN,
		CommitSCN: c.CommitSCN, CommitTime: hostTime(at), Before: image(c.Before), After: image(c.After)}
}

// verify reads logs strictly and compares them with the workload.
func verify(t *testing.T, logs []redolog.Log, w *model.Workload, options redolog.Options) *replay {
	t.Helper()
	r := &replay{container: int(options.Container), columns: map[int]int{}, open: map[[2]int]*openTransaction{}, shapes: map[string]bool{}}
	for _, table := range w.Tables {
		if !table.Unselected {
			r.columns[int(table.Object)] = len(table.Columns)
		}
	}
	for _, log := range logs {
		next := parseLog(t, log.Path)
		next.must(next.firstSCN == log.FirstSCN && next.nextSCN == log.NextSCN, "the header agrees with Close")
		next.must(r.parsedLog == nil || next.sequence == r.sequence+1 && next.firstSCN == r.nextSCN, "logs follow each other")
		r.parsedLog = next
		r.shapes["unsorted"] = r.shapes["unsorted"] || next.unsorted
		r.shapes["open across logs"] = r.shapes["open across logs"] || len(r.open) > 0
		for _, record := range next.records {
			r.record(record)
		}
	}
	changes := slices.Collect(w.Changes())
	if len(r.committed) != len(changes) || len(r.open) > 0 {
		t.Fatalf("the logs hold %d changes and %d open transactions, want %d and 0", len(r.committed), len(r.open), len(changes))
	}
	for i, c := range changes {
		if want := expect(c, options); !reflect.DeepEqual(r.committed[i], want) {
			t.Fatalf("change %d\n got %#v\nwant %#v", i+1, r.committed[i], want)
		}
	}
	return r
}

func TestLogsHoldTheWorkloadInEveryLayout(t *testing.T) {
	for i := range 24 {
		work, options := model.Awkward(uint64(i), 300), redolog.Awkward(uint64(i))
		options.Version = []redolog.Version{redolog.V11, redolog.V12, redolog.V19, redolog.V23}[i%4]
		options.BlockSize, options.BigEndian = []int{512, 1024, 4096}[i%3], i >= 12
		options.Container, options.Logging = uint16(i%4), redolog.Logging(i/4%3)
		options.LogSize, options.Zone = 100<<10, time.FixedZone("", (i-12)*3600)
		work.StartSCN = uint64(i)<<32 + 1<<32 - 100
		t.Run(fmt.Sprintf("%x %d big=%v", options.Version, options.BlockSize, options.BigEndian), func(t *testing.T) {
			w := check(model.New(work))(t)
			verify(t, check(redolog.WriteAll(t.TempDir(), options, w.Events()))(t), w, options)
		})
	}
}

func TestAwkwardLogsHaveEverything(t *testing.T) {
	w, options := check(model.New(model.Awkward(1, 1500)))(t), redolog.Awkward(1)
	r := verify(t, check(redolog.WriteAll(t.TempDir(), options, w.Events()))(t), w, options)
	for _, shape := range []string{"", "unsorted", "open across logs", "4.1", "5.1 10.2", "10.4 5.6", "5.2 5.1 5.20",
		"5.2 5.1 11.2 5.19", "5.2 5.1 11.2 5.20", "5.2 5.1 11.5", "11.3 5.6", "11.2 5.6", "11.5 5.11", "5.4 24.4"} {
		if !r.shapes[shape] {
			t.Errorf("they lack %q", shape)
		}
	}
}

func TestSwitchesOnRequest(t *testing.T) {
	w, options := check(model.New(model.Awkward(3, 200)))(t), redolog.Options{Sequence: 15, Thread: 2, ResetlogsID: 9}
	writer := check(redolog.NewWriter(t.TempDir(), options))(t)
	requests := 0
	for i, e := range slices.Collect(w.Events()) {
		if i%40 == 0 {
			writer.Switch()
			requests++
		}
		check(0, writer.Write(e))(t)
	}
	logs := check(writer.Close())(t)
	verify(t, logs, w, options)
	if len(logs) != requests+1 || !strings.HasSuffix(logs[1].Path, "arch2_16_9.dbf") {
		t.Errorf("%d requests gave %v", requests, logs)
	}
}

func TestChainedRowsAndCutUndoHoldTheWorkload(t *testing.T) {
	work := model.Awkward(5, 500)
	work.Nulls = 0
	w := check(model.New(work))(t)
	for _, form := range []redolog.Form{redolog.TwoPieces, redolog.MultiBlockUndo} {
		for logging := range redolog.LogNone {
			options := redolog.Awkward(5)
			options.Logging = logging
			writer := check(redolog.NewWriter(t.TempDir(), options))(t)
			for e := range w.Events() {
				check(0, writer.WriteAs(form, e))(t)
			}
			verify(t, check(writer.Close())(t), w, options)
		}
	}
}

func TestTheSameOptionsGiveTheSameBytes(t *testing.T) {
	w := check(model.New(model.Awkward(1, 50)))(t)
	read := func(seed uint64) []byte {
		return check(os.ReadFile(check(redolog.WriteAll(t.TempDir(), redolog.Awkward(seed), w.Events()))(t)[0].Path))(t)
	}
	if !bytes.Equal(read(1), read(1)) || bytes.Equal(read(1), read(2)) {
		t.Error("the seed alone does not decide the bytes")
	}
}

func TestImpossibleStreamsAreRefused(t *testing.T) {
	w := check(model.New(model.Benchmark(1, 10)))(t)
	events := slices.Collect(w.Events())
	for want, c := range map[string]struct {
		options redolog.Options
		events  iter.Seq[model.Event]
	}{
		"has not begun":       {events: slices.Values(events[1:])},
		"already reached SCN": {redolog.Options{FirstSCN: 1 << 40}, w.Events()},
		"has no containers":   {redolog.Options{Version: redolog.V11, Container: 3}, w.Events()},
		"longer than 8":       {redolog.Options{Name: "WAREHOUSE"}, w.Events()},
		"ordinary form only":  {redolog.Options{Logging: redolog.LogInMemory, Mixed: true}, w.Events()},
	} {
		if _, err := redolog.WriteAll(t.TempDir(), c.options, c.events); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
