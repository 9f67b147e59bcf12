package snapshot

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/redoload/redoload/loader/change"
)

// mostRestarts is how often a load starts again in chunks. After that the table is
// read in one, which no change can disturb.
const mostRestarts = 3

// load is one table's entry in Progress.Loads.
type load struct {
	// Through is the last place that is loaded, or nil before the first chunk.
	Through *place `json:"through,omitempty"`
	// Hidden says that the position has Through only in Sealed, if at all.
	Hidden bool   `json:"hidden,omitempty"`
	Sealed []byte `json:"sealed,omitempty"`
	// Key names the columns that order the places. Without any, the ROWID does.
	Key []string `json:"key,omitempty"`
	// Segments is a checksum of the data object ids up to Through, which change when rows are moved.
	Segments uint32 `json:"segments,omitempty"`

	Rows   uint64 `json:"rows,omitempty"`
	Chunks int    `json:"chunks,omitempty"`
	// Total is the expected number of chunks, or 0 if that is not known.
	Total    int `json:"total,omitempty"`
	Restarts int `json:"restarts,omitempty"`

	// Truncate says that the target must be emptied before the first chunk.
	Truncate bool `json:"truncate,omitempty"`
	// Strays says that the target may have rows beyond Through, from a checkpoint that did not commit.
	Strays bool `json:"strays,omitempty"`

	// ahead is the ends of the ROWID ranges that are left, once planned is set.
	ahead   []place
	planned bool
	// objects are the table's data object ids, as they were read at the SCN checked.
	objects []uint32
	checked uint64
	// shrunk counts how often the size of a chunk has been halved.
	shrunk    int
	announced bool
}

func (l *load) encode() json.RawMessage {
	data, _ := json.Marshal(l) // numbers, strings and bytes cannot fail
	return data
}

// restart takes the load back to the table's first row.
func (l *load) restart(name, reason string) {
	if l.Through == nil {
		l.Truncate, l.planned = l.Truncate || l.Strays, false
		return
	}
	slog.Warn(fmt.Sprintf("the load of %s starts again, because %s", name, reason))
	*l = load{Truncate: true, Restarts: l.Restarts + 1, shrunk: l.shrunk}
}

// Describe returns the name of each table whose load is unfinished, and how far that has come.
func Describe(progress change.Progress) [][2]string {
	var lines [][2]string
	for _, name := range slices.Sorted(maps.Keys(progress.Loads)) {
		var l load
		text := "waits for its load"
		if err := json.Unmarshal(progress.Loads[name], &l); err != nil {
			text = "its progress cannot be read"
		} else if l.Through != nil || l.Hidden {
			text = fmt.Sprintf("%s rows loaded, through chunk %d", humanize.Comma(int64(l.Rows)), l.Chunks)
			if l.Total > 0 {
				text += fmt.Sprintf(" of %d", l.Total)
			}
		}
		lines = append(lines, [2]string{name, text})
	}
	return lines
}
