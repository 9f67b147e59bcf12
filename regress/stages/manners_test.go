package stages

import (
	"os"
	"path/filepath"
	"testing"
)

// outrun has the capture write on while the throttle keeps reader a busy.
func (s *site) outrun() {
	arrive := s.withhold()
	arrive(len(s.logs) / 2)
	s.run("capture")
	goal, reader := s.status("capture").Position.SCN, s.start("a")
	s.waitFor("the first rows", func() bool { return reader.ended() || s.Read("a.jsonl") != "" })
	arrive(len(s.logs))
	s.run("capture")
	if reader.wait(); s.status("a").Position.SCN != goal {
		s.t.Fatalf("the reader ends at SCN %d, and began with %d at hand", s.status("a").Position.SCN, goal)
	}
}

func TestAReaderEndsAlthoughItsQueueGrows(t *testing.T) {
	t.Parallel()
	s := fromRedo(t, 4, 1000)
	s.capturing("capture", toQueue)
	s.reading("a", "q", toFile("a"), "Throttle~400", "Checkpoint~5")
	s.outrun()
}

func TestAReaderEndsAlthoughItsTopicGrows(t *testing.T) {
	t.Parallel()
	c := fromRedo(t, 4, 1000).withKafka()
	c.sending()
	c.receiving("a", "capture", toFile("a"), "Throttle~200", "Checkpoint~5")
	c.outrun()
}

func TestACopyThatHoldsUpTheRunIsTriedAgain(t *testing.T) {
	s := captured(t)
	s.Must(os.Mkdir(s.Path("copy"), 0o700))
	var mend func()
	for i, path := range s.segments() {
		whole, err := os.ReadFile(path)
		s.Must(err)
		copied := s.Path("copy/" + filepath.Base(path))
		if s.Must(os.WriteFile(copied, whole, 0o600)); i == 1 {
			s.Must(os.Rename(copied, s.Path("whole")))
			s.Must(os.WriteFile(copied, whole[:len(whole)/2], 0o600))
			mend = func() { s.Must(os.Rename(s.Path("whole"), copied)) }
		}
	}
	s.reading("a", "copy", toFile("a"), "Input_Failure~1ms~3")
	s.stops("a", 75, "try 3 follows in 2ms", "giving up after try 3", "is cut short, and later segments are there")
	s.reading("a", "copy", toFile("a"), "Input_Failure~10ms~1000")
	reader := s.start("a")
	reader.waitForLog("try 2 follows")
	mend()
	reader.wait()
	s.wantModelInFile("a")
}
