package monitor

import (
	"log/slog"
	"math"
	"os"
	"time"

	"github.com/redoload/redoload/loader/state"
)

// rateSamples is how many seconds the rates look back.
const rateSamples = 10

// Recorder keeps a run's status file. Whatever fails in it, the run goes on.
type Recorder struct {
	dir    string
	live   *Live
	record Record
	// caughtUp is that of earlier runs.
	caughtUp time.Time
	samples  []sample
	warned   bool

	unmark     func()
	stop, done chan struct{}
}

type sample struct {
	at time.Time
	Figures
}

// StartRecorder writes the file now and then once a second. The caller holds the folder's lock until it has called End.
func StartRecorder(dir string, live *Live) *Recorder {
	r := &Recorder{dir: dir, live: live, stop: make(chan struct{}), done: make(chan struct{})}
	host, _ := os.Hostname()
	r.record = Record{Version: recordVersion, Process: os.Getpid(), Host: host, Began: live.now().UTC()}
	if earlier, _ := readRecord(dir); earlier != nil { // one that cannot be read is replaced
		r.record.Previous, r.caughtUp = earlier.ending(), earlier.CaughtUp
	}
	var err error
	r.unmark, err = state.MarkRunning(dir)
	r.warn(err)
	r.update()
	go func() {
		defer close(r.done)
		for tick := time.Tick(time.Second); ; {
			select {
			case <-tick:
				r.update()
			case <-r.stop:
				return
			}
		}
	}()
	return r
}

// End writes the file for the last time. cause may quote a row, so only the owner can read the file.
func (r *Recorder) End(outcome, cause string) {
	close(r.stop)
	<-r.done
	r.record.End, r.samples = &End{Time: r.live.now().UTC(), Outcome: outcome, Error: cause}, []sample{{at: r.record.Began}}
	r.update()
	r.unmark()
}

func (r *Recorder) update() {
	now := sample{r.live.now(), r.live.Figures()}
	if now.CaughtUp.IsZero() {
		now.CaughtUp = r.caughtUp
	}
	r.samples = append(r.samples[max(len(r.samples)-rateSamples, 0):], now)
	r.record.Figures, r.record.Updated = now.Figures, now.at.UTC()
	r.record.rateSince(r.samples[0], now.at.Sub(r.samples[0].at).Seconds())
	r.warn(r.record.write(r.dir))
}

func (r *Record) rateSince(from sample, seconds float64) {
	if seconds <= 0 {
		return
	}
	per := func(amount float64) float64 { return math.Round(amount/seconds*1000) / 1000 }
	r.RowRate, r.TransactionRate = per(float64(r.Total.Rows()-from.Total.Rows())), per(float64(r.Transactions-from.Transactions))
	for i := range r.Tables {
		rows := r.Tables[i].Rows
		if i < len(from.Tables) {
			rows -= from.Tables[i].Rows
		}
		r.Tables[i].Rate = per(float64(rows))
	}
	a, b := from.Seconds, r.Seconds
	seconds = max(b.Source+b.Mapping+b.Target+b.Idle-(a.Source+a.Mapping+a.Target+a.Idle), 1e-9)
	r.Shares = Times{per(b.Source - a.Source), per(b.Mapping - a.Mapping), per(b.Target - a.Target), per(b.Idle - a.Idle)}
}

func (r *Recorder) warn(err error) {
	if err != nil && !r.warned {
		r.warned = true
		slog.Warn(err.Error() + `; the run goes on, but "redoload status" cannot show its figures`)
	}
}
