package monitor

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/redoload/redoload/loader/state"
)

const (
	recordFile    = "status.json"
	recordVersion = 1
)

// Record is the status file: what the latest run has said of itself. No run depends on it.
type Record struct {
	Version int       `json:"version"`
	Process int       `json:"process"`
	Host    string    `json:"host"`
	Began   time.Time `json:"began"`
	Updated time.Time `json:"updated"`
	Figures
	// The rates and shares are of the last seconds, and of the whole run once that has ended.
	RowRate         float64 `json:"rows_per_second"`
	TransactionRate float64 `json:"transactions_per_second"`
	Shares          Times   `json:"time_shares"`
	// End is nil while it runs, and Previous for a first run.
	End      *End `json:"end,omitempty"`
	Previous *End `json:"previous,omitempty"`
}

// End is how a run ended.
type End struct {
	// Time is that of the last sign of life, for a run that was killed.
	Time    time.Time `json:"time"`
	Outcome string    `json:"outcome"`
	Error   string    `json:"error,omitempty"`
}

// The outcomes of a run.
const (
	Done        = "done"
	Interrupted = "interrupted"
	Failed      = "failed"
	Killed      = "killed"
)

// Bad reports whether a run did not end as it should.
func (e *End) Bad() bool { return e != nil && (e.Outcome == Failed || e.Outcome == Killed) }

// Observe says whether a loader runs in a state folder, and takes no lock. The record is nil if no run has left one.
func Observe(dir string) (running bool, record *Record, err error) {
	for earlier := (*Record)(nil); ; earlier = record {
		var unread error
		record, unread = readRecord(dir)
		if running, err = state.Running(dir); err != nil || unread != nil {
			return running, nil, errors.Join(err, unread)
		}
		if running || record == nil || record.End != nil {
			return running, record, nil
		}
		// The run may have ended between the two looks. It has not if its record stays the same.
		if earlier != nil && earlier.Updated.Equal(record.Updated) {
			record.End = record.ending()
			return false, record, nil
		}
	}
}

// ending is for a run that is known to be over.
func (r *Record) ending() *End {
	if r.End == nil {
		return &End{Time: r.Updated, Outcome: Killed}
	}
	return r.End
}

func readRecord(dir string) (*Record, error) {
	path := filepath.Join(dir, recordFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	record := new(Record)
	switch err := json.Unmarshal(data, record); {
	case record.Version > recordVersion:
		return nil, fmt.Errorf("%s has format %d, and this program reads up to %d; use the newer redoload that wrote it", path, record.Version, recordVersion)
	case err != nil || record.Version < 1:
		return nil, fmt.Errorf("%s is damaged, as after a loss of power; the next run replaces it", path)
	}
	return record, nil
}

// write does not sync: a reader sees the old file or the new, and a loss of power costs only figures.
func (r *Record) write(dir string) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, recordFile)
	if err := os.WriteFile(path+".new", append(data, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
