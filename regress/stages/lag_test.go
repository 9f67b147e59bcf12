package stages

import (
	"encoding/json"
	"os"
	"testing"
	"time"
)

// lag dates the reader's last run ahead, so that the time since then does not stand in for the lag.
func (s *site) lag(name string) (seconds float64, scns uint64) {
	s.t.Helper()
	s.Write(name+".state/status.json", `{"version":1,"caught_up":"2200-01-01T00:00:00Z"}`)
	var found struct {
		Lag struct {
			Seconds float64
			SCNs    uint64
		}
	}
	s.Must(json.Unmarshal([]byte(s.Succeed("status", "--json", name+".ini").Stdout), &found))
	return found.Lag.Seconds, found.Lag.SCNs
}

// fallBehind leaves reader a two runs of the capture behind. The lag must date from the first.
func (s *site) fallBehind() (wantLag func()) {
	arrive := s.withhold()
	arrive(1)
	s.run("capture", "a")
	arrive(1)
	before := time.Now()
	s.run("capture")
	after := time.Now()
	arrive(len(s.logs))
	s.run("capture")
	want := s.status("capture").Position.SCN - s.status("a").Position.SCN
	return func() {
		s.t.Helper()
		least := time.Since(after).Seconds()
		if seconds, scns := s.lag("a"); seconds < least || seconds > time.Since(before).Seconds() || scns != want || scns == 0 {
			s.t.Errorf("%v seconds, want %v or a little more; %d SCNs, want %d", seconds, least, scns, want)
		}
	}
}

func TestLagInAQueue(t *testing.T) {
	t.Parallel()
	s := fromRedo(t, 4, 1000)
	s.capturing("capture", toQueue)
	s.reading("a", "q", toFile("a"))
	wantLag := s.fallBehind()
	wantLag()

	// A position that comes back from a backup is behind what the reader has acknowledged.
	s.Must(os.CopyFS(s.Path("backup"), os.DirFS(s.Path("a.state"))))
	s.run("a")
	s.Must(os.RemoveAll(s.Path("a.state")))
	s.Must(os.Rename(s.Path("backup"), s.Path("a.state")))
	wantLag()
}

func TestLagInATopic(t *testing.T) {
	t.Parallel()
	c := fromRedo(t, 4, 1000).withKafka()
	c.sending()
	c.receiving("a", "capture", toFile("a"))
	c.fallBehind()()
}
