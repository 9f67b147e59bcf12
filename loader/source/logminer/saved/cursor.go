package saved

import (
	"encoding/json"
	"fmt"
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
	// Reread is the first row of the oldest open transaction, or else the one after Read.
	Reread int64 `json:"reread"`
	// Committed says that the rows were delivered on the operator's word, and Rows how many the file then had.
	Committed bool  `json:"committed,omitempty"`
	Rows      int64 `json:"rows,omitempty"`
	// Commits at or below After, and before NotBefore, precede the start point.
	// NotBefore is cleared by the first commit that does not.
	After     uint64    `json:"after,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`

	// atEnd is Start~now, until the end is known.
	atEnd bool
}

// precedes reports whether a commit comes before the start point.
func (c *cursor) precedes(scn uint64, when time.Time) bool {
	return c.atEnd || c.After != 0 && scn != 0 && scn <= c.After || !when.IsZero() && when.Before(c.NotBefore)
}

// startCursor returns the stored cursor, or one for the start point.
func startCursor(start grammar.Start, progress change.Progress) (cursor, error) {
	switch {
	case len(progress.Cursor) > 0:
		return decodeCursor(progress)
	case progress.Started():
		return cursor{After: progress.SCN}, nil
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
	var c cursor
	if progress.Source.Kind != kind {
		return c, change.Stopf("the position was saved by the %s source, which this one cannot go on from", progress.Source.Kind).
			WithCure(`run "redoload position FILE --set-scn %d"`, progress.SCN)
	}
	if err := json.Unmarshal(progress.Cursor, &c); err != nil {
		return c, change.DamagedPosition("the target", err)
	}
	return c, nil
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
