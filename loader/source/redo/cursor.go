package redo

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// cursor is this source's part of the position. It is stored.
type cursor struct {
	Threads []threadCursor `json:"threads"`
	// Commits at or below After, and before NotBefore, precede the start point.
	// NotBefore is cleared by the first commit that does not.
	After     uint64    `json:"after,omitempty"`
	NotBefore time.Time `json:"not_before,omitzero"`
	Found     found     `json:"found,omitzero"`
}

// found is what the redo has shown of the selected tables, beyond the dictionary.
type found struct {
	Container uint16 `json:"container,omitempty"`
	// Segments gives the object id for each data object id that the dictionary lacks.
	Segments map[uint32]uint32 `json:"segments,omitempty"`
	// Truncated has an object id of each table whose data object id a truncate has changed to one that is not known.
	Truncated []uint32 `json:"truncated,omitempty"`
	// Doubted is the data object at which the run has stopped for that. Others are those that the operator has since
	// vouched for as other tables'.
	Doubted uint32   `json:"doubted,omitempty"`
	Others  []uint32 `json:"others,omitempty"`
	// Gone is kept until the start point.
	Gone []goneColumn `json:"gone,omitempty"`
}

// threadCursor goes by places, not SCNs, so that nothing rests on how SCNs are
// spread over write groups.
type threadCursor struct {
	Thread uint16 `json:"thread"`
	// Next is the first record that has not been dealt with.
	Next place `json:"next"`
	// Reread is the group in which the oldest open transaction began. Of several threads,
	// it is where each stood at one moment before that.
	Reread place `json:"reread"`
	// Earlier says that an open transaction began before any log that was read,
	// so logs before Reread are read too if they turn up.
	Earlier bool `json:"earlier,omitempty"`
}

// place is a record in a write group. The zero place is that of a thread whose first log has not turned up.
type place struct {
	Resetlogs uint32 `json:"resetlogs"`
	Sequence  uint32 `json:"sequence"`
	// FirstSCN is the log's. It tells the log from another of the same sequence.
	FirstSCN uint64 `json:"first_scn"`
	Block    uint32 `json:"block"`
	// Record counts the group's records before it, in SCN order.
	Record int `json:"record,omitempty"`
	// Closed says that the thread was closed just before, so this log may begin after FirstSCN.
	Closed bool `json:"closed,omitempty"`
}

func (p place) known() bool { return p.Sequence != 0 }

func (p place) atStart() bool { return p.Block == logfile.FirstBlock && p.Record == 0 }

func placeIn(log *logfile.Header, block uint32) place {
	return place{Resetlogs: log.Resetlogs, Sequence: log.Sequence, FirstSCN: log.FirstSCN, Block: block}
}

// after returns the start of the next log, so that a finished one is not needed again.
func after(log *logfile.Header) place {
	return place{Resetlogs: log.Resetlogs, Sequence: log.Sequence + 1, FirstSCN: log.NextSCN, Block: logfile.FirstBlock, Closed: log.Closed}
}

func (p place) compareLog(q place) int {
	return cmp.Or(cmp.Compare(p.Resetlogs, q.Resetlogs), cmp.Compare(p.Sequence, q.Sequence))
}

func (p place) before(q place) bool {
	return cmp.Or(p.compareLog(q), cmp.Compare(p.Block, q.Block), cmp.Compare(p.Record, q.Record)) < 0
}

func decodeCursor(progress change.Progress) (cursor, error) {
	var c cursor
	err := progress.ReadCursor(kind, &c)
	if err == nil && len(c.Threads) == 0 {
		err = change.DamagedPosition("the target", errors.New("it has no redo thread"))
	}
	for _, t := range c.Threads {
		if err == nil && min(t.Next.Record, t.Reread.Record) < 0 {
			err = change.DamagedPosition("the target", errors.New("it names a record before the first"))
		}
	}
	return c, err
}

// Describe says where in the logs a position of this source is, as pairs of a label and a text.
func Describe(progress change.Progress) [][2]string {
	c, err := decodeCursor(progress)
	if err != nil {
		return nil
	}
	var read, needed [][2]string
	for _, t := range c.Threads {
		next := fmt.Sprintf("thread %d, sequence %d, block %d", t.Thread, t.Next.Sequence, t.Next.Block)
		reread := fmt.Sprintf("thread %d, from sequence %d", t.Thread, t.Reread.Sequence)
		if !t.Next.known() {
			next, reread = fmt.Sprintf("thread %d, no log yet", t.Thread), fmt.Sprintf("thread %d, from the start point", t.Thread)
		}
		read, needed = append(read, [2]string{"read up to", next}), append(needed, [2]string{"logs needed", reread})
	}
	return append(read, needed...)
}
