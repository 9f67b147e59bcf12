package snapshot

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/redoload/redoload/loader/change"
)

// mostRestarts is how often a load starts again in chunks. After that the table is
// read in one, which no change can disturb.
const mostRestarts = 3

// load is one table's, with what only this run knows of it.
type load struct {
	change.Load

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

// restart takes the load back to the table's first row.
func (l *load) restart(name, reason string) {
	if l.Through == nil {
		if l.planned = false; l.Strays {
			l.Truncate, l.New = true, nil
		}
		return
	}
	slog.Warn(fmt.Sprintf("the load of %s starts again, because %s", name, reason))
	*l = load{Load: change.Load{Truncate: true, Restarts: l.Restarts + 1, Spared: l.Spared}, shrunk: l.shrunk}
}

// Describe returns the name of each table whose load is unfinished, and how far that has come.
func Describe(progress change.Progress) [][2]string {
	var lines [][2]string
	for _, name := range slices.Sorted(maps.Keys(progress.Loads)) {
		var l load
		text := "waits for its load"
		if err := json.Unmarshal(progress.Loads[name], &l); err != nil {
			text = "its progress cannot be read"
		} else if l.Through != nil {
			text = fmt.Sprintf("%s rows loaded, through chunk %d", humanize.Comma(int64(l.Rows)), l.Chunks)
			if l.Total > 0 {
				text += fmt.Sprintf(" of %d", l.Total)
			}
		}
		if len(l.Spared) > 0 {
			text += "; not for " + strings.Join(l.Spared, ", ")
		}
		lines = append(lines, [2]string{name, text})
	}
	return lines
}
