package native

import (
	"encoding/json"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// Mark ends a unit. It says how far the writer had come, and holds no value of any row.
type Mark struct {
	// Stream tells this stream from any other, and from one that was begun anew in its place.
	Stream string `json:"stream"`
	Unit   uint64 `json:"unit"`
	// Previous is the checksum of the mark before, so that a stream which was set back and written again shows.
	Previous uint32    `json:"previous"`
	Written  time.Time `json:"written"`
	Writer   string    `json:"writer"`
	// Tables is the digest of the definitions that the rows follow.
	Tables string `json:"tables"`
	// Gone defines the tables that the unit drops. Its rows count them after the others.
	Gone []json.RawMessage `json:"gone,omitempty"`

	// From and Before are the SCN and LastCommitTime of the mark before. The others are as in change.Progress.
	From           uint64          `json:"from"`
	Before         time.Time       `json:"before,omitzero"`
	SCN            uint64          `json:"scn"`
	Delivered      []change.XID    `json:"delivered,omitempty"`
	LastCommit     uint64          `json:"last_commit,omitempty"`
	LastCommitTime time.Time       `json:"last_commit_time,omitzero"`
	Source         change.Identity `json:"source"`
	// Beat is the writer's last heartbeat.
	Beat change.Beat `json:"beat,omitzero"`
	// Loads has the unfinished initial loads, by the readers' names of the tables.
	Loads map[string]Load `json:"loads,omitempty"`

	Transactions uint64 `json:"transactions,omitempty"`
	Rows         uint64 `json:"rows,omitempty"`
	// DDL says that a row is one.
	DDL bool `json:"ddl,omitempty"`
	// Opening marks the first unit of a run. If its tables differ from those before, no DDL has done that.
	Opening bool `json:"opening,omitempty"`
	// Moved says that the writer's position was set by hand, so that commits are left out or come again.
	Moved bool  `json:"moved,omitempty"`
	Gaps  []Gap `json:"gaps,omitempty"`
}

// Load is how far the initial load of a table has come.
type Load struct {
	// Truncate says that the table is going to be emptied first, and Begun that a chunk has been loaded.
	Truncate bool   `json:"truncate,omitempty"`
	Begun    bool   `json:"begun,omitempty"`
	Rows     uint64 `json:"rows,omitempty"`
	Chunks   int    `json:"chunks,omitempty"`
	Total    int    `json:"total,omitempty"`
}

// loadsOf leaves out where each load stands: that is a row's key, which may be masked.
func loadsOf(progress change.Progress, maps []*change.Map) (map[string]Load, error) {
	if len(progress.Loads) == 0 {
		return nil, nil
	}
	all, err := progress.ReadLoads()
	loads := map[string]Load{}
	for _, m := range maps {
		if l, loading := all[m.Source.FullName()]; loading && l.Fills(m.Name) && m.Action != change.Audit {
			loads[TableName(m)] = Load{Truncate: l.Refills(m.Name), Begun: l.Through != nil, Rows: l.Rows, Chunks: l.Chunks, Total: l.Total}
		}
	}
	return loads, err
}

func (l Load) encode() json.RawMessage {
	load := change.Load{Truncate: l.Truncate, Rows: l.Rows, Chunks: l.Chunks, Total: l.Total}
	if l.Begun {
		load.Through = new(change.Place)
	}
	return load.Encode()
}
