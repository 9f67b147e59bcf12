// Package logminer turns rows of V$LOGMNR_CONTENTS into committed transactions.
// The sources in live and saved get the rows, and keep the cursor.
package logminer

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

// Options are what a Pipeline works with.
type Options struct {
	Catalog   *catalog.Catalog
	Converter *sqlredo.Converter
	Memory    int64
	SpillDir  string
	// NoStarts says that the rows include no START, so that a missing one means nothing.
	NoStarts bool
	// Inferred says that the COMMIT rows are not LogMiner's own.
	Inferred bool
	// FoldsAfter is the commit SCN up to which each DBMS_LOB call stays a change of its own.
	FoldsAfter uint64
	// Database is nil where there is none to ask.
	Database Database
	// Nameless is nil where LogMiner has a dictionary.
	Nameless Nameless
}

// Database answers what the rows leave open.
type Database interface {
	// LOB writes a column of the row, as it was at an SCN, to w: text as UTF-8. The
	// row is found by the key in image, or else by rowID. It reports false for NULL or no row.
	LOB(ctx context.Context, table *change.Table, column int, image []change.Value, rowID change.RowID, scn uint64, w io.Writer) (bool, error)
	// Table reads a table's present definition, for DDL whose text does not tell it. It is nil if there is no such table.
	Table(ctx context.Context, owner, name string) (*catalog.Definition, error)
}

// Pipeline follows transactions through the rows. One goroutine uses it.
type Pipeline struct {
	Options
	progress *change.Progress
	open     *assemble.Assembler
	images   images
	parser   sqlredo.Parser
	// reloading names the tables that are about to be emptied and loaded again.
	reloading map[string]bool
	// histories names those of them that have a map which would like every change all the same.
	histories map[string]bool
	// ownParts are the new partitions that have turned out to be no other table's.
	ownParts map[uint32]bool

	// pieces holds the text of a statement that goes on in the next row of its thread.
	pieces map[uint16]*contents.Row
	// statements are the rows of a DDL that has committed. It has its checkpoint to itself.
	statements change.List
	// torn says that DDL has been followed in part, so the catalog is ahead of the position and must not be stored.
	torn bool
}

// partialSequence stands in an XID where LogMiner knows only the slot.
const partialSequence = math.MaxUint32

// New returns a pipeline that moves progress on with each commit that it delivers.
func New(options Options, progress *change.Progress) *Pipeline {
	return &Pipeline{
		Options: options, progress: progress, open: assemble.New(options.Memory, options.SpillDir),
		images: newImages(options.Converter), pieces: map[uint16]*contents.Row{}, ownParts: map[uint32]bool{},
	}
}

// Reloading names, as OWNER.TABLE, the tables that are about to be emptied and
// loaded again. What cannot be decoded or followed for those does not stop the run.
// That leaves a gap in those that are among the histories, of which the log warns.
func (p *Pipeline) Reloading(names, histories map[string]bool) {
	p.reloading, p.histories = names, histories
}

// Row takes the next row. origin is a place from which reading again would find
// it; only the source gives it a meaning. due matters for a commit: it is false
// for one that was delivered before, or precedes the start point. After an
// error no more rows may follow, and Take still gives what came before it.
//
// If taken is false, the row was not taken: Take a checkpoint, then offer it again.
func (p *Pipeline) Row(ctx context.Context, row *contents.Row, origin assemble.Origin, due bool) (taken bool, err error) {
	if len(p.statements) > 0 {
		return false, nil
	}
	if err := checkSound(row); err != nil {
		return false, err
	}
	if passed, err := p.passesOver(row, due); passed {
		return err == nil, err
	}
	switch row.Code {
	case contents.Start:
		// A START without an id never ends.
		if row.XID != (change.XID{}) {
			_, err = p.transaction(row, origin, false)
		}
	case contents.Commit:
		return p.commit(ctx, row, due)
	case contents.Rollback:
		p.rollback(row)
	case contents.Internal:
	default:
		if row, err = p.join(row, origin); row != nil {
			err = p.change(row, origin)
		}
	}
	return err == nil, err
}

func checkSound(row *contents.Row) error {
	if !row.Damaged() {
		return nil
	}
	return change.Stopf("LogMiner reports missing or corrupt redo %s: operation %d, status %d, %q", place(row), row.Code, row.Status, row.Info).
		WithCure("restore a good copy of that log with RMAN, and run again")
}

func place(row *contents.Row) string { return fmt.Sprintf("at SCN %d (%s)", row.SCN, row.Address) }

// longestSQL is the most bytes of SQL_REDO, with all its pieces.
const longestSQL = 1 << 30

// CheckLength refuses a statement that would have so many bytes with its next piece.
func CheckLength(size int) error {
	if size <= longestSQL {
		return nil
	}
	return change.Stopf("SQL_REDO with its pieces is longer than the limit of %d GiB", longestSQL>>30).
		WithCure("leave its table out with Exclude and copy it another way; in an export, see that CSF is 0 in a statement's last row")
}

// join returns a row with its whole text, or nil while that goes on.
func (p *Pipeline) join(row *contents.Row, origin assemble.Origin) (*contents.Row, error) {
	first := p.pieces[row.Address.Thread]
	switch {
	case first == nil && !row.Continues:
		return row, nil
	case first == nil:
		first = new(*row)
		first.SQL, p.pieces[row.Address.Thread] = slices.Clone(row.SQL), first
		// The transaction holds the point to read again from at the first piece.
		_, err := p.transaction(row, origin, !p.NoStarts)
		return nil, err
	case first.XID != row.XID || first.Code != row.Code:
		return nil, cutShort(first)
	}
	if err := CheckLength(len(first.SQL) + len(row.SQL)); err != nil {
		return nil, fmt.Errorf("%s of transaction %s: %w", place(first), first.XID, err)
	}
	if first.SQL = append(first.SQL, row.SQL...); row.Continues {
		return nil, nil
	}
	delete(p.pieces, row.Address.Thread)
	return first, nil
}

func cutShort(first *contents.Row) error {
	return change.Stopf("the statement %s has CSF = 1, but what follows is not the rest of it", place(first)).
		WithCure("read the rows in LogMiner's own order, without ORDER BY, and leave none out")
}

// Full reports whether the checkpoint should be taken now.
func (p *Pipeline) Full(transactions int) bool {
	return len(p.statements) > 0 || p.open.Full(transactions)
}

// Oldest returns the origin of the oldest open transaction, with or without selected rows.
func (p *Pipeline) Oldest() (origin assemble.Origin, xid change.XID, open bool) {
	if t := p.open.Oldest(); t != nil {
		return t.Origin, t.XID, true
	}
	return origin, xid, false
}

// Take returns a checkpoint with all but Progress and Bytes filled in. Table
// versions that ended before reread, an SCN, leave its Records.
func (p *Pipeline) Take(reread uint64) change.Checkpoint {
	checkpoint := change.Checkpoint{Open: p.open.OpenWithRows(), Spilled: p.open.Spilled()}
	if !p.torn {
		checkpoint.Records = p.Catalog.Records(reread)
	}
	if len(p.statements) > 0 {
		checkpoint.Rows, checkpoint.Transactions, checkpoint.Tables = p.statements, 1, p.Catalog.Tables()
		if p.statements = nil; checkpoint.Tables == nil {
			checkpoint.Tables = []*change.Table{}
		}
	} else if batch := p.open.Take(); batch != nil {
		checkpoint.Rows, checkpoint.Transactions = batch, batch.Transactions()
	}
	for t := p.open.Oldest(); checkpoint.Open > 0 && checkpoint.Oldest == nil; t = t.Newer() {
		if n := notesOf(t); t.Rows() > 0 {
			checkpoint.Oldest = &change.OpenTransaction{XID: t.XID, User: n.user, SCN: n.firstSCN, Began: n.began, Rows: t.Rows()}
		}
	}
	return checkpoint
}

// Close frees the open transactions.
func (p *Pipeline) Close() { p.open.Close() }
