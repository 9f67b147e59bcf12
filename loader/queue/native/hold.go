package native

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// objection says what the writer's operator has done that would leave this loader's target wrong, or returns "".
func (r *Replay) objection(mark *Mark, earlier *catalog) string {
	if !mark.Opening || mark.Rows > 0 || r.cursor.After >= max(mark.From, mark.SCN) {
		return ""
	}
	var reasons, edited []string
	if mark.Moved && mark.SCN != mark.From {
		fate := "are left out"
		if mark.SCN < mark.From {
			fate = "may come again"
		}
		reasons = append(reasons, fmt.Sprintf("its position was moved from SCN %d to %d, so the commits between those %s", mark.From, mark.SCN, fate))
	}
	for i, table := range r.tables {
		if table == nil {
			continue
		}
		l, loading := mark.Loads[table.FullName()]
		if j := earlier.find(table); (j < 0 || !bytes.Equal(earlier.stored[j], r.known.stored[i])) && (!loading || l.Begun) {
			edited = append(edited, table.FullName())
		}
	}
	if len(edited) > 0 {
		reasons = append(reasons, "it has added or changed "+strings.Join(edited, ", ")+" without a DDL or a load")
	}
	var removed []string
	for _, table := range earlier.tables {
		if r.known.find(table) < 0 && r.plan.Selection.Selects(table.Owner, table.Name) {
			removed = append(removed, table.FullName())
		}
	}
	if len(removed) > 0 {
		reasons = append(reasons, "it no longer passes on the changes to "+strings.Join(removed, ", "))
	}
	if len(reasons) == 0 {
		return ""
	}
	return fmt.Sprintf("%s is written by loader %s, and %s", r.feed, mark.Writer, strings.Join(reasons, "; and "))
}

// skipsStart reports whether the writer has been moved over commits that may follow the reader's start point.
func (c *Cursor) skipsStart(mark *Mark) bool {
	return mark.Moved && mark.SCN > max(mark.From, c.After) && (c.After != 0 || !c.NotBefore.IsZero())
}

func (r *Replay) held() error {
	return change.Stopf("%s", r.cursor.Held).
		WithCure(`bring the target up to date by other means if need be, run "redoload position FILE --accept", and run again`)
}
