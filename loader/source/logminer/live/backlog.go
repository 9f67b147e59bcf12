package live

import (
	"github.com/redoload/redoload/loader/backlog"
	"github.com/redoload/redoload/loader/change"
)

// Needs says from where a position needs the logs.
func Needs(progress change.Progress) backlog.Needs {
	c, _ := decodeCursor(progress) // a position that was just set has none, and goes by its SCN
	return backlog.Needs{Sequences: c.Needs, SCN: NeedsFrom(progress)}
}
