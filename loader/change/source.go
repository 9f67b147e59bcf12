package change

import (
	"context"
	"time"
)

// Source yields committed transactions in commit order. Making one does no I/O.
type Source interface {
	// Open checks that the source can go on from what the target has stored, or
	// finds the start where that has not Started. Any mode but Resume lets it
	// follow an incarnation that lacks delivered commits.
	Open(ctx context.Context, from Stored, mode OpenMode) (Opened, error)
	// Next reads until the limit is reached, the source is idle or ctx ends. The
	// checkpoint is good even beside an error: it holds what came before the
	// fault. The error is io.EOF once all that the source held at the first call
	// is delivered; a live source then goes on, at the next call, to what it holds by then.
	Next(ctx context.Context, limit Limit) (Checkpoint, error)
	// Done says that the target has committed a checkpoint, whose rows may now be
	// freed. It may be called while Next runs.
	Done(checkpoint Checkpoint)
	Close() error
}

// Opened is what a source knows before it reads.
type Opened struct {
	// Progress is where reading starts.
	Progress Progress
	// Tables are the selected tables.
	Tables []*Table
	// Loading are those that the source will load whole, so that the maps which it fills may be new or changed.
	Loading []*Table
	// Records go with Progress.
	Records []Record
	// Bytes is how much there is to read, or 0 if that is not known.
	Bytes int64
}

// Limit ends a checkpoint, at the next boundary between transactions.
type Limit struct {
	Transactions int
	Interval     time.Duration
	// Until, unless it is 0, ends the source with the commits at that SCN. From then
	// on Next returns io.EOF, and a progress that is complete through no later SCN than it must.
	Until uint64
}

// Beyond reports whether a commit at scn is left for a later run.
func (l Limit) Beyond(scn uint64) bool { return l.Until != 0 && scn > l.Until }

// Cap returns scn, or Until if that is lower.
func (l Limit) Cap(scn uint64) uint64 {
	if l.Beyond(scn) {
		return l.Until
	}
	return scn
}

// Met reports whether no commit up to Until is still to come after p. A load may be.
func (l Limit) Met(p *Progress) bool {
	return l.Beyond(p.SCN) || l.Until != 0 && p.SCN == l.Until && len(p.Delivered) == 0
}

// Checkpoint is whole transactions, and the progress that delivering them makes.
type Checkpoint struct {
	// Rows is nil when there are none. The progress may have moved all the same.
	Rows         Rows
	Transactions int
	Progress     Progress
	Records      []Record
	// Gaps are those of an earlier stage that Progress has passed. They name no maps, and may come twice.
	Gaps Gaps
	// Tables is nil, or lists all selected tables after DDL has changed them. Such a
	// checkpoint holds no rows but those of that DDL.
	Tables []*Table
	// Bytes is how much of Opened.Bytes has been read so far.
	Bytes int64
	// Open counts the transactions that have selected rows and no outcome yet.
	Open int
	// Oldest is the first of those to begin. It is nil if there is none, or the source cannot say.
	Oldest *OpenTransaction
	// AsOf is a time before which the source has no commit that Progress lacks, or zero. It
	// rests on what the source has said or logged, so it stands still while that is silent.
	AsOf time.Time
	// Spilled is the disk space that rows beyond the budget of memory take.
	Spilled int64
	// Paced says that the source itself waits for more, so a run that follows it need not pause after io.EOF.
	Paced bool
}

// OpenTransaction describes a transaction that holds back the point to read again from.
type OpenTransaction struct {
	XID   XID       `json:"xid"`
	User  string    `json:"user,omitempty"`
	SCN   uint64    `json:"scn"`
	Began time.Time `json:"began,omitzero"`
	Rows  int       `json:"rows"`
}
