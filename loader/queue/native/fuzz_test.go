package native

import (
	"bytes"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/fuzz"
)

// A loose frame has a separator in place of its length and checksum, so that a mutation anywhere leaves a stream of sound frames.
const separator = "\n\x00frame"

func loosen(frames [][]byte) (loose []byte) {
	for _, f := range frames {
		loose = append(append(append(loose, separator...), f[2], f[3], f[8], f[16]), f[HeaderSize:]...)
	}
	return loose
}

func tighten(loose []byte) *tape {
	feed := new(tape)
	for f := range bytes.SplitSeq(loose, []byte(separator)) {
		if len(f) >= 4 {
			feed.frames = append(feed.frames, Frame{Kind: Kind(f[0]), More: f[1] != 0, Unit: uint64(f[2]), Index: uint32(f[3]), Payload: f[4:]}.Append(nil))
		}
	}
	return feed
}

// readAll reads a stream in each way that there is, and returns how many rows a replay has given.
func readAll(t testing.TB, feed *tape, dir string) (rows int, err error) {
	scan := func(all change.Rows) error {
		if all == nil {
			return nil
		}
		return all.Scan(func(batch []change.Row) error {
			rows += len(batch)
			return nil
		})
	}
	_ = Walk(t.Context(), feed, dir, 1<<20, func(_ Mark, _ []*change.Table, all change.Rows) error { return scan(all) })
	_, _ = Tables(t.Context(), feed)
	_ = Script(t.Context(), feed, dir, io.Discard)

	plan := &grammar.Plan{State: dir, Memory: 1 << 20}
	plan.Selection.Tables, rows = []grammar.Pattern{{Owner: "SHOP", Table: "T"}}, 0
	replay := NewReplay(plan, "tape", feed)
	defer replay.Close()
	_, err = replay.Open(t.Context(), change.Stored{}, change.Resume)
	for steps := 0; err == nil; steps++ {
		if steps > len(feed.frames)*MinFrame {
			t.Fatal("the replay does not advance")
		}
		var checkpoint change.Checkpoint
		checkpoint, err = replay.Next(t.Context(), change.Limit{Transactions: 1, Interval: time.Hour})
		err = errors.Join(err, scan(checkpoint.Rows))
		replay.Done(checkpoint)
	}
	return rows, err
}

// FuzzFrames covers what is inside the frames of a queue or a topic, in the native form and as SQL.
func FuzzFrames(f *testing.F) {
	var seeds [][]byte
	dir := f.TempDir()
	for i := range 4 {
		m, other := mapOf("T", "A", "B"), mapOf("U", "A")
		w := newWriter(f)
		if w.frames = nil; i%2 == 1 {
			w.UseSQL()
		}
		// One unit, as a change to a mark would cut off all that follows it.
		w.Resume(State{})
		w.follow(m, other)
		a, b := insert(m, "a'", "b"), insert(m, "c", "")
		rows := w.transaction(a, change.Row{Op: change.Update, Table: m.Source, Map: m, Before: a.After, After: b.After},
			change.Row{Op: change.Delete, Table: m.Source, Map: m, Before: b.After}, insert(other, "u"))
		if i >= 2 {
			m, rows = everything(w)
		}
		w.commit(rows)
		w.commit()
		seeds = append(seeds, loosen(w.frames))
		if got, err := readAll(f, tighten(seeds[i]), dir); got < 3 || !errors.Is(err, io.EOF) {
			f.Fatalf("seed %d of %s has %d rows, %v", i, m.Name, got, err)
		}
	}
	fuzz.Run(f, 200, seeds, func(t *testing.T, data []byte) { _, _ = readAll(t, tighten(data), dir) })
}

func TestAStreamWhoseDefinitionsWereGivenUpIsDamaged(t *testing.T) {
	for _, rows := range []string{"", separator + "R\x00\x01\x00rows"} {
		index := string([]byte{byte(min(len(rows), 1))})
		feed := tighten([]byte(separator + "T\x00\x01\x00[]" + rows + separator + "M\x00\x01" + index + `{"unit":1}`))
		if err := Walk(t.Context(), feed, t.TempDir(), 1<<20, nil); !errors.Is(err, ErrDamaged) {
			t.Errorf("got %v", err)
		}
	}
}
