package live

import (
	"github.com/redoload/redoload/loader/backlog"
	"github.com/redoload/redoload/loader/change"
)

// Needs says from where a position needs the logs.
func Needs(progress change.Progress) backlog.Needs {
	c, err := decodeCursor(progress)
	if err != nil { // a position that was just set has none
		return backlog.Needs{SCN: progress.SCN, Earliest: true}
	}
	return backlog.Needs{Sequences: c.Needs, SCN: c.Reread}
}
