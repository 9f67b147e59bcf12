package stages

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
)

// captured has run a capture into about ten segments.
func captured(t *testing.T, lines ...string) *site {
	t.Helper()
	s := fromRedo(t, 2, 1000)
	s.capturing("capture", append(lines, toQueue, "Checkpoint~8", "queue~rotate~20KiB")...)
	s.reading("a", "q", toFile("a"))
	if s.run("capture"); len(s.segments()) < 6 {
		t.Fatalf("only %d segments", len(s.segments()))
	}
	return s
}

func (s *site) middle() model.Change {
	changes := slices.Collect(s.workload.Changes())
	return changes[len(changes)/2]
}

func upTo(scn uint64) func(model.Change) bool {
	return func(c model.Change) bool { return c.CommitSCN <= scn }
}

func (s *site) wantChanges(name string, keep func(model.Change) bool) {
	s.t.Helper()
	kept := slices.DeleteFunc(slices.Collect(s.workload.Changes()), func(c model.Change) bool { return !keep(c) })
	s.Must(expect.Lines(strings.NewReader(s.Read(name+".jsonl")), slices.Values(kept)))
}

func TestSegmentsStayUntilAllNamedReadersHavePassed(t *testing.T) {
	s := captured(t, "queue~readers~a,b")
	all := len(s.segments())
	s.reading("b", "q", toFile("b"))
	s.reading("guest", "q", toFile("guest"))
	s.Succeed("run", "--dry-run", "--rows=9999", "b.ini")
	s.Succeed("check", "--connect", "b.ini")
	s.stops("guest", 0, "keeps no segment for this loader", "add guest to its writer's queue~readers")
	s.run("a", "capture")
	q := s.status("capture").Output
	if a, b, guest := q.Readers[0], q.Readers[1], q.Readers[2]; q.Segments != all ||
		a.Behind != 0 || a.Lag != 0 || a.SCN != s.status("a").Position.SCN || b.Started || b.Behind != q.Bytes || b.Lag == 0 || guest.Named {
		t.Fatalf("of %d segments: %+v", all, q)
	}
	s.Succeed("run", "b.ini", "--until-scn", decimal(s.middle().CommitSCN))
	s.wantChanges("b", upTo(s.middle().CommitSCN))
	if left := len(s.segments()); left >= all || left < 2 {
		t.Fatalf("half way, %d of %d segments are left", left, all)
	}
	if s.run("b"); len(s.segments()) != 1 {
		t.Fatalf("left: %v", s.segments())
	}
	s.wantModelInFile("a")
	s.wantModelInFile("b")
	s.reading("late", "q", toFile("late"))
	s.stops("late", 0, "the beginning of the queue q is gone")
	s.reading("later", "q", toFile("later"), "Start~scn~"+decimal(s.middle().CommitSCN))
	s.stops("later", 1, "but the queue q begins after SCN")
}

func TestRetain(t *testing.T) {
	s := captured(t, "queue~retain~1h", "queue~readers~a")
	all := s.segments()
	for _, path := range all[:2] {
		s.Must(os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	if s.run("capture"); len(s.segments()) != len(all) {
		t.Fatal("an old segment has gone unread")
	}
	if s.run("a"); !slices.Equal(s.segments(), all[2:]) {
		t.Fatalf("left: %v", s.segments())
	}
}

func TestStarts(t *testing.T) {
	s := captured(t)
	middle := s.middle()
	at := middle.CommitTime.Truncate(time.Second)
	s.reading("scn", "q", toFile("scn"), "Start~scn~"+decimal(middle.CommitSCN))
	s.reading("time", "q", toFile("time"), "Start~time~"+at.UTC().Format(time.RFC3339))
	s.reading("now", "q", toFile("now"), "Start~now")
	s.Succeed("position", "a.ini", "--set-scn", decimal(middle.CommitSCN))
	s.run("scn", "time", "now", "a")
	s.wantChanges("scn", func(c model.Change) bool { return c.CommitSCN > middle.CommitSCN })
	s.wantChanges("time", func(c model.Change) bool { return !c.CommitTime.Before(at) })
	s.wantSameFiles("a", "scn")
	if s.Read("now.jsonl") != "" || s.status("now").Position.SCN != s.status("capture").Position.SCN {
		t.Error("Start~now is not at the end")
	}
	s.Run("run", "capture.ini", "--until-scn", "0").Want(t, 2, "--until-scn needs an SCN above 0")
}

func TestAFullQueueHoldsTheWriterBack(t *testing.T) {
	s := fromRedo(t, 3, 1500)
	// Every checkpoint is larger than the limit.
	lines := []string{toQueue, "queue~readers~a", "queue~limit~4KiB", "Checkpoint~30"}
	s.capturing("capture", append(lines, "Output_Failure~1ms~2")...)
	s.reading("a", "q", toFile("a"))
	s.stops("capture", 75, "the queue q is full", "yet to be read by a", "raise queue~limit")

	s.capturing("capture", append(lines, "Output_Failure~1h")...)
	held := s.start("capture")
	held.waitForLog("the writer waits")
	before := s.status("capture")
	s.capturing("second", toQueue)
	s.stops("second", 75, "a queue has one writer", "another loader holds q/lock")
	if held.end(syscall.SIGTERM); s.status("capture").Position != before.Position {
		t.Fatal("the position has moved on a full queue")
	}
	s.stops("second", 1, "that of q is loader capture, not second")

	reader := s.start("a", "--follow")
	s.start("capture").wait()
	s.waitFor("the reader", func() bool { return reader.ended() || s.status("capture").Output.Readers[0].Behind == 0 })
	reader.end(syscall.SIGTERM)
	s.wantModelInFile("a")
}

func TestAReaderMayStartFirstAndWaitForAnSCN(t *testing.T) {
	s := fromRedo(t, 4, 1000)
	s.capturing("capture", toQueue)
	s.reading("a", "q", toFile("a"))
	s.stops("a", 75, "holds no table definitions yet")
	s.Succeed("check", "a.ini")
	reader := s.start("a", "--follow", "--until-scn", decimal(s.middle().CommitSCN))
	reader.waitForLog("waiting for its writer")
	arrive := s.withhold()
	for range s.logs {
		arrive(1)
		s.run("capture")
	}
	reader.wait()
	s.wantChanges("a", upTo(s.middle().CommitSCN))
}

func TestACopyIsReadWhileItGrows(t *testing.T) {
	s := captured(t)
	s.reading("a", "copy", toFile("a"))
	s.reading("b", "copy", toFile("b"))
	s.Must(os.Mkdir(s.Path("copy"), 0o700))
	follower := s.start("b", "--follow")
	for i, path := range s.segments() {
		whole, err := os.ReadFile(path)
		s.Must(err)
		file, err := os.Create(s.Path("copy/" + filepath.Base(path)))
		s.Must(err)
		for _, n := range []int{10, len(whole) * 2 / 3, len(whole)} {
			_, err := file.WriteAt(whole[:n], 0)
			if s.Must(err); i == 1 || i == 2 {
				s.run("a")
			}
		}
		s.Must(file.Close())
	}
	s.run("a")
	s.wantModelInFile("a")
	s.waitFor("the follower", func() bool { return follower.ended() || s.status("b").Position.SCN == s.status("a").Position.SCN })
	follower.end(syscall.SIGTERM)
	s.wantModelInFile("b")
}

func TestDump(t *testing.T) {
	s := captured(t)
	count := func(args ...string) (kinds map[string]int, transactions int) {
		kinds = map[string]int{}
		for line := range strings.Lines(s.Succeed(append([]string{"dump", "--json"}, args...)...).Stdout) {
			var item struct {
				Kind         string
				Transactions int
			}
			s.Must(json.Unmarshal([]byte(line), &item))
			kinds[item.Kind]++
			transactions += item.Transactions
		}
		return kinds, transactions
	}
	s.run("a")
	want := strings.Count(s.Read("a.jsonl"), `"last":true`)
	if kinds, n := count("--summary", "--transactions", "--records", "q"); kinds["record"] != 1000 || kinds["transaction"] != want || n != want {
		t.Errorf("%v, and %d in the summary; want %d transactions", kinds, n, want)
	}
	if kinds, n := count(s.segments()...); kinds["queue"] != len(s.segments()) || n != want {
		t.Errorf("segment by segment: %v, with %d transactions", kinds, n)
	}
	text := s.Succeed("dump", "--summary", "--transactions", "--records", "q").Stdout
	for _, fact := range []string{"written by capture", "table     APP.T1, 12 columns", " insert APP.T2, transaction ", "\n  after  ID=", ", commit at SCN "} {
		if !strings.Contains(text, fact) {
			t.Errorf("no %q in the dump", fact)
		}
	}
}
