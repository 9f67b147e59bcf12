package native

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// tape is a transport in memory.
type tape struct {
	frames [][]byte
	at     int
}

func (t *tape) Seek(_ context.Context, after Cursor) error {
	t.at, _ = strconv.Atoi(string(after.Place))
	return nil
}

func (t *tape) Next(context.Context) (Frame, error) {
	if t.at >= len(t.frames) {
		return Frame{}, io.EOF
	}
	t.at++
	return ParseFrame(t.frames[t.at-1])
}

func (t *tape) Place() json.RawMessage { return json.RawMessage(strconv.Itoa(t.at)) }
func (t *tape) String() string         { return "the tape" }

// writer drives an encoder as a target would.
type writer struct {
	t testing.TB
	tape
	*Encoder
	stored State
	scn    uint64
	loads  map[string]json.RawMessage
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWriter(t testing.TB, all ...*change.Map) *writer {
	w := &writer{t: t, scn: 100}
	w.restart(nil, all...)
	return w
}

// restart begins a run, which may first move the position.
func (w *writer) restart(moved *change.Position, all ...*change.Map) {
	w.Encoder = NewEncoder(MinFrame, func(frame []byte) error {
		if len(frame) > MinFrame {
			return fmt.Errorf("a frame of %d bytes", len(frame))
		}
		w.frames = append(w.frames, bytes.Clone(frame))
		return nil
	})
	if w.Resume(w.stored); moved != nil {
		_, err := w.Mark(*moved)
		must(w.t, err)
		w.scn = moved.SCN
	}
	if w.follow(all...); w.Due() {
		w.commit()
	}
}

func (w *writer) follow(all ...*change.Map) {
	_, err := w.Destinations(all)
	must(w.t, err)
	w.Prepare(all)
}

func (w *writer) commit(transactions ...change.List) {
	w.t.Helper()
	var rows change.List
	for _, each := range transactions {
		rows = append(rows, each...)
	}
	if len(rows) > 0 {
		must(w.t, w.Write(rows))
	}
	var err error
	w.stored, err = w.Mark(change.Position{Loader: "capture", Progress: change.Progress{
		Source: change.Identity{Kind: "redo", DBID: 7, Name: "DB"}, Cursor: json.RawMessage("1"), SCN: w.scn, LastCommitTime: timeOf(w.scn), Loads: w.loads,
	}})
	must(w.t, err)
}

func timeOf(scn uint64) time.Time { return time.Unix(1772847880+int64(scn), 5).UTC() }

// transaction commits at the next multiple of ten.
func (w *writer) transaction(rows ...change.Row) change.List {
	w.scn += 10
	commit := &change.Commit{XID: change.XID{Segment: 3, Slot: 4, Sequence: uint32(w.scn)}, SCN: w.scn, Time: timeOf(w.scn), User: "SCOTT"}
	for i := range rows {
		rows[i].SCN, rows[i].Commit, rows[i].Last = w.scn-1, commit, i == len(rows)-1
		rows[i].Address = change.Address{Thread: 1, Sequence: 2, Block: uint32(w.scn), Offset: 16, Index: uint32(i)}
	}
	return rows
}

func mapOf(name string, columns ...string) *change.Map {
	table := &change.Table{Database: "DB", Owner: "SHOP", Name: name, Key: []int{0}}
	for _, each := range columns {
		table.Columns = append(table.Columns, change.Column{Name: each, Type: change.Varchar, Declared: "VARCHAR2(9)", Length: 9, Charset: change.AL32UTF8})
	}
	return &change.Map{Name: name, Source: table, Target: name, Columns: table.Columns, Key: table.Key}
}

func insert(m *change.Map, texts ...string) change.Row {
	row := change.Row{Table: m.Source, Map: m, Op: change.Insert, RowID: change.RowID{Object: 1, Block: 2, Slot: 3}}
	for _, text := range texts {
		row.After = append(row.After, change.Bytes([]byte(text)))
	}
	return row
}

// consumer drives replays as the loader would, and keeps what a target would.
type consumer struct {
	t      *testing.T
	plan   *grammar.Plan
	feed   *tape
	stored change.Stored
	until  uint64
	*Replay
}

func newConsumer(t *testing.T, feed *tape, tables ...string) *consumer {
	plan := &grammar.Plan{State: t.TempDir(), Memory: 1 << 20}
	for _, name := range tables {
		plan.Selection.Tables = append(plan.Selection.Tables, grammar.Pattern{Owner: "SHOP", Table: name})
	}
	return &consumer{t: t, plan: plan, feed: feed, stored: change.Stored{Records: map[string]json.RawMessage{}}}
}

func (c *consumer) save(progress change.Progress, records []change.Record) {
	c.stored.Position = &change.Position{Progress: progress}
	for _, record := range records {
		c.stored.Records[record.Key] = record.Value
	}
	maps.DeleteFunc(c.stored.Records, func(_ string, value json.RawMessage) bool { return value == nil })
}

func (c *consumer) open(mode change.OpenMode) (change.Opened, error) {
	replay := NewReplay(c.plan, "tape", c.feed)
	c.Replay, replay.Until = replay, c.until
	c.t.Cleanup(func() { _ = replay.Close() })
	opened, err := c.Open(c.t.Context(), c.stored, mode)
	if err == nil {
		c.save(opened.Progress, opened.Records)
	}
	return opened, err
}

// step commits one checkpoint, and describes it: its tables if they are new, and each row's first value, with a full stop after a last one.
func (c *consumer) step(transactions int) (string, error) {
	checkpoint, err := c.Next(c.t.Context(), change.Limit{Transactions: transactions, Interval: time.Hour})
	var words []string
	if checkpoint.Tables != nil {
		var names []string
		for _, table := range checkpoint.Tables {
			names = append(names, table.Name+strconv.Itoa(len(table.Columns)))
		}
		words = append(words, fmt.Sprint(names))
	}
	if checkpoint.Rows != nil {
		must(c.t, checkpoint.Rows.Scan(func(batch []change.Row) error {
			for _, row := range batch {
				word := row.Op.String()
				if row.Op.HasAfter() {
					word = string(row.After[0].Data())
				}
				words = append(words, word+map[bool]string{true: "."}[row.Last])
			}
			return nil
		}))
	}
	c.save(checkpoint.Progress, checkpoint.Records)
	c.Done(checkpoint)
	return strings.Join(words, " "), err
}

// run reads to the end. With restarts, each checkpoint has a replay of its own.
func (c *consumer) run(transactions int, restarts bool) (string, error) {
	var all []string
	for first := true; ; first = false {
		if first || restarts {
			if _, err := c.open(change.Resume); err != nil {
				return strings.Join(all, " | "), err
			}
		}
		text, err := c.step(transactions)
		if text != "" {
			all = append(all, text)
		}
		if errors.Is(err, io.EOF) {
			return strings.Join(all, " | "), nil
		} else if err != nil {
			return strings.Join(all, " | "), err
		}
	}
}

func (c *consumer) want(transactions int, restarts bool, want string) {
	c.t.Helper()
	if got, err := c.run(transactions, restarts); got != want || err != nil {
		c.t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

func (c *consumer) wantStop(delivered, cause string) {
	c.t.Helper()
	if got, err := c.run(100, false); got != delivered || err == nil || !strings.Contains(err.Error(), cause) {
		c.t.Fatalf("got %q, %v; want %q, and an error with %q", got, err, delivered, cause)
	}
}
