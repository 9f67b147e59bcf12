package queue

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/native"
)

// The files do not look into frames, so these tests use a format of their own: a unit is one word.
const words = "Words"

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "cure: ") {
		t.Fatalf("got %v, want %q and a cure", err, cause)
	}
}

func tryOpen(t testing.TB, dir, format string) (*Writer, error) {
	plan := &grammar.Plan{Name: "capture"}
	plan.Output.Queue = grammar.Queue{Dir: dir, RotateSize: 1 << 20, Readers: []string{"a"}}
	w := NewWriter(plan, format)
	_, err := w.Open(change.Resume)
	if t.Cleanup(func() { _ = w.Close() }); err != nil {
		must(t, w.Close())
	}
	return w, err
}

func open(t testing.TB, dir string) *Writer {
	t.Helper()
	w, err := tryOpen(t, dir, words)
	must(t, err)
	return w
}

// write leaves a unit on the disk, and not committed.
func write(t testing.TB, w *Writer, word string) {
	t.Helper()
	must(t, w.Append(native.Frame{Kind: native.KindMark, Unit: w.Stream().Unit + 1, Payload: []byte(word)}.Append(nil)))
	must(t, w.sync())
}

func commit(t testing.TB, w *Writer, word string) {
	t.Helper()
	write(t, w, word)
	stream := w.Stream()
	stream.Unit++
	must(t, w.Commit(change.Position{Loader: "capture", Serial: stream.Unit}, nil, stream))
}

func read(t *testing.T, feed *Feed) (string, error) {
	var all []string
	for {
		frame, err := feed.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return strings.Join(all, " "), nil
		} else if err != nil {
			return strings.Join(all, " "), err
		}
		all = append(all, string(frame.Payload))
	}
}

func wantRead(t *testing.T, feed *Feed, want string) {
	t.Helper()
	if got, err := read(t, feed); got != want || err != nil {
		t.Fatalf("read %q, %v; want %q", got, err, want)
	}
}

func feedOf(t *testing.T, dir string) *Feed {
	feed := NewFeed(dir, words)
	t.Cleanup(feed.Close)
	must(t, feed.Seek(t.Context(), native.Cursor{}))
	return feed
}

// Each case is a writer that has committed "one" and "two", and is killed at another step of what follows.
func TestAKillAtEveryStep(t *testing.T) {
	endFrame := native.Frame{Kind: kindEnd}.Append(nil)
	pastSegment := func(t *testing.T, w *Writer) {
		must(t, errors.Join(w.Append(endFrame), w.sync()))
		next := w.end
		next.Segment, next.Length = 2, 0
		must(t, w.save(w.position, nil, next))
	}
	for name, c := range map[string]struct {
		steps func(*testing.T, *Writer)
		// late is what readers see only after the next start.
		late string
	}{
		"before the position": {steps: func(t *testing.T, w *Writer) { write(t, w, "a long word that is lost") }},
		"within a frame":      {steps: func(t *testing.T, w *Writer) { must(t, errors.Join(w.Append(endFrame[:9]), w.sync())) }},
		"before the head": {late: "late ", steps: func(t *testing.T, w *Writer) {
			write(t, w, "late")
			next := w.end
			next.Length, next.Stream.Unit = next.Length+w.pending, 3
			must(t, w.save(w.position, nil, next))
		}},
		"after the end frame": {steps: func(t *testing.T, w *Writer) { must(t, errors.Join(w.Append(endFrame), w.sync())) }},
		"before the rename":   {steps: pastSegment},
		"after the rename": {steps: func(t *testing.T, w *Writer) {
			pastSegment(t, w)
			must(t, w.rename(1))
		}},
		"in a new segment": {steps: func(t *testing.T, w *Writer) {
			must(t, w.Tend(true))
			write(t, w, "lost")
		}},
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			w, follower := open(t, dir), feedOf(t, dir)
			commit(t, w, "one")
			commit(t, w, "two")
			c.steps(t, w)
			must(t, w.Close())
			wantRead(t, follower, "one two")
			wantRead(t, follower, "")

			w = open(t, dir)
			commit(t, w, "three")
			wantRead(t, follower, c.late+"three")
			must(t, w.Tend(true))
			must(t, os.Remove(filepath.Join(dir, headFile)))
			wantRead(t, feedOf(t, dir), "one two "+c.late+"three")
		})
	}
}

func TestAnOpenSegmentThatIsLost(t *testing.T) {
	dir := t.TempDir()
	w := open(t, dir)
	commit(t, w, "one")
	must(t, w.Close())
	path := segmentPath(dir, 1, openSuffix)
	must(t, os.Truncate(path, w.end.Length-1))
	_, err := tryOpen(t, dir, words)
	wantError(t, err, "is cut short, but the position has")
	_, err = read(t, feedOf(t, dir))
	wantError(t, err, "is cut short")

	must(t, os.Remove(path))
	_, err = tryOpen(t, dir, words)
	wantError(t, err, "is missing, but the position has")
	_, err = read(t, feedOf(t, dir))
	wantError(t, err, "lacks 000000000001.seg")
}

func TestThePositionStaysIfTheOpenSegmentIsTakenAway(t *testing.T) {
	for name, take := range map[string]func(path string) error{
		"removed":  os.Remove,
		"replaced": func(path string) error { return errors.Join(os.Remove(path), os.WriteFile(path, nil, fileMode)) },
		"extended": func(path string) error { return os.Truncate(path, 4096) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			w := open(t, dir)
			commit(t, w, "one")
			must(t, take(segmentPath(dir, 1, openSuffix)))
			write(t, w, "two")
			wantError(t, w.Commit(change.Position{Loader: "capture", Serial: 2}, nil, w.Stream()), "removed or changed by another program")
			if stored, err := w.Peek(); err != nil || stored.Position.Serial != 1 {
				t.Fatal(stored, err)
			}
		})
	}
}

func TestAReaderGoesOnFromASegmentThatHasGone(t *testing.T) {
	dir := t.TempDir()
	w, feed := open(t, dir), feedOf(t, dir)
	commit(t, w, "one")
	wantRead(t, feed, "one")
	cursor := native.Cursor{Stream: w.Stream().Stream, Unit: 1, Place: feed.Place()}
	must(t, errors.Join(Acknowledge(dir, "a", cursor, 1), w.Tend(true)))
	commit(t, w, "two")
	if must(t, Trim(dir)); exists(segmentPath(dir, 1, finishedSuffix)) {
		t.Fatal("the segment is still there")
	}
	wantRead(t, feed, "two")
	must(t, feed.Seek(t.Context(), cursor))
	wantRead(t, feed, "two")
}

func TestAnotherFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	w := open(t, dir)
	commit(t, w, "one")
	must(t, w.Close())
	_, err := tryOpen(t, dir, native.Format)
	wantError(t, err, "has the format Words, and the control file says Native")
	_, err = read(t, NewFeed(dir, native.Format))
	wantError(t, err, "has the format Words")
}

func TestANewerVersionIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	w := open(t, dir)
	commit(t, w, "one")
	write(t, w, "a tail that this version would cut off")
	newer := w.end
	newer.Version++
	must(t, errors.Join(w.save(w.position, nil, newer), w.Close()))
	before, err := os.ReadFile(segmentPath(dir, 1, openSuffix))
	must(t, err)
	_, err = tryOpen(t, dir, words)
	wantError(t, err, "has format 2")
	if after, _ := os.ReadFile(segmentPath(dir, 1, openSuffix)); !bytes.Equal(before, after) {
		t.Error("the segment has been touched")
	}
	must(t, os.WriteFile(filepath.Join(dir, headFile), []byte(`{"version":2}`), 0o600))
	_, err = read(t, NewFeed(dir, words))
	wantError(t, err, "head.json has format 2")

	copied := t.TempDir()
	payload, _ := json.Marshal(header{Version: version + 1, Segment: 1})
	must(t, os.WriteFile(segmentPath(copied, 1, finishedSuffix), native.Frame{Kind: kindHeader, Payload: payload}.Append(nil), 0o600))
	_, err = read(t, NewFeed(copied, words))
	wantError(t, err, "000000000001.seg has format 2")
}

// The sample was written by the first version of the files, and must never be made anew.
func TestSampleOpens(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS("../../regress/formats/samples/segments-of-words")))
	status, err := Inspect(dir)
	if must(t, err); status.Segments != 2 || len(status.Readers) != 1 || status.Readers[0].SCN != 77 {
		t.Errorf("the status is %+v", status)
	}
	wantRead(t, feedOf(t, dir), "one two three")
	commit(t, open(t, dir), "four")
	wantRead(t, feedOf(t, dir), "one two three four")
}
