package saved

import (
	"fmt"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

const kind = "saved"

// cursor is this source's part of the position. It is stored. Rows are numbered
// from 1, and the pieces of a CSF run count as one.
type cursor struct {
	// Read is the last row that has been dealt with, and Sum covers the rows up to it.
	Read int64  `json:"read"`
	Sum  uint64 `json:"sum,string"`
	// Veiled says that Sum leaves out the statements of rows that have an SCN, lest it confirm a guess at a hidden value.
	Veiled bool `json:"veiled,omitempty"`
	// Reread is the first row of the oldest open transaction, or else the one after Read.
	Reread int64 `json:"reread"`
	// Committed says that the rows were delivered on the operator's word, and Rows how many the file then had.
	Committed bool  `json:"committed,omitempty"`
	Rows      int64 `json:"rows,omitempty"`
	// Commits at or below After, and before NotBefore, precede the start point.
	// NotBefore is cleared by the first commit that does not.
	After     uint64    `json:"after,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
	// Moved says that the operator set the position, so the target may have had rows that this file lacks.
	Moved bool `json:"moved,omitempty"`
	// Open has the oldest of the OpenCount transactions whose selected rows wait for an
	// outcome. Once the file is replaced, nothing else tells of them.
	Open      []change.OpenTransaction `json:"open,omitempty"`
	OpenCount int                      `json:"open_count,omitempty"`

	// complete is the position's SCN.
	complete uint64
	// atEnd is Start~now, until the end is known.
	atEnd bool
}

// precedes reports whether a commit comes before the start point.
func (c *cursor) precedes(scn uint64, when time.Time) bool {
	return c.atEnd || c.After != 0 && scn != 0 && scn <= c.After || !when.IsZero() && when.Before(c.NotBefore)
}

// sumAt returns what Sum is once a row has been dealt with.
func (c *cursor) sumAt(r *row) uint64 {
	if c.Veiled {
		return r.veiled
	}
	return r.sum
}

// replaced is the stop for a file that is not the one which the cursor is in.
func (c *cursor) replaced(cause string) error {
	const putBack = "put back the file that was read, which may only grow at its end; or "
	if len(c.Open) == 0 {
		return change.Stopf("%s", cause).WithCure(putBack + `go on with this one after SCN N, with "redoload position FILE --set-scn N"; ` +
			`or load all of it on top of what the target has, with "redoload position FILE --reset"`)
	}
	var names []string
	first := c.Open[0].SCN
	for _, t := range c.Open {
		names, first = append(names, fmt.Sprintf("%s (since SCN %d)", t.XID, t.SCN)), min(first, t.SCN)
	}
	if more := c.OpenCount - len(names); more > 0 {
		names = append(names, fmt.Sprintf("and %d more", more))
	}
	stop := change.Stopf("%s; the rows that were read leave transactions open, whose changes to selected tables are not delivered yet: %s",
		cause, strings.Join(names, ", "))
	if first == 0 { // without SCNs, no other file can be joined to this one
		return stop.WithCure(putBack + `export all rows again, empty the target, and run "redoload position FILE --reset"`)
	}
	return stop.WithCure(putBack+`export again from SCN %d, so that the file holds all of those transactions, `+
		`and go on with "redoload position FILE --set-scn %d"`, first, max(c.complete, 1))
}

// startCursor returns the stored cursor, or one for the start point.
func startCursor(start grammar.Start, progress change.Progress) (cursor, error) {
	switch {
	case len(progress.Cursor) > 0:
		return decodeCursor(progress)
	case progress.Started():
		return cursor{After: progress.SCN, Moved: true}, nil
	case start.Kind == grammar.StartSCN:
		return cursor{After: start.SCN}, nil
	case start.Kind == grammar.StartTime:
		return cursor{NotBefore: start.Time}, nil
	case start.Kind == grammar.StartSnapshot:
		return cursor{}, change.Errorf(change.Misconfigured, "%s: Start~snapshot needs a database, and the input is a file", start.At).
			WithCure("remove the line")
	}
	return cursor{atEnd: start.Kind == grammar.StartNow}, nil
}

func decodeCursor(progress change.Progress) (cursor, error) {
	c := cursor{complete: progress.SCN}
	err := progress.ReadCursor(kind, &c)
	return c, err
}

// Describe says where in the file a position of this source is, as pairs of a label and a text.
func Describe(progress change.Progress) [][2]string {
	c, err := decodeCursor(progress)
	if err != nil {
		return nil
	}
	pairs := [][2]string{{"read up to", fmt.Sprintf("row %d of the file", c.Read)}}
	if c.Reread <= c.Read {
		pairs = append(pairs, [2]string{"open since", fmt.Sprintf("row %d", c.Reread)})
	}
	return pairs
}
