package change

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"
)

// Op is what happened to a row.
type Op uint8

// The operations.
const (
	Insert Op = iota + 1
	Update
	Delete
	// Read is a row of an initial load. Like an insert, it has only After.
	Read
	// Truncate empties the table, and DDL gives it a new version. Neither has an image.
	Truncate
	DDL
	// Heartbeat is a Beat. No source gives one, and it has no image.
	Heartbeat
	// Ops is the size of an array that has a place for each Op.
	Ops
)

// HasBefore reports whether a row with this op has a Before image.
func (op Op) HasBefore() bool { return op == Update || op == Delete }

// HasAfter reports whether a row with this op has an After image.
func (op Op) HasAfter() bool { return op == Insert || op == Update || op == Read }

// String returns the name that messages use.
func (op Op) String() string {
	switch op {
	case Insert:
		return "insert"
	case Update:
		return "update"
	case Delete:
		return "delete"
	case Read:
		return "read"
	case Truncate:
		return "truncate"
	case DDL:
		return "ddl"
	case Heartbeat:
		return "heartbeat"
	}
	return "unknown"
}

// Row is one change to one row. An update that changes the key is still one Row.
type Row struct {
	Table *Table
	// Map is nil until the row has been mapped. From then on the images follow
	// Map.Columns instead of Table.Columns.
	Map *Map
	// Commit is nil while the row's transaction is open.
	Commit *Commit
	// Stage is set while the table is being loaded.
	Stage *Stage
	// An image that the Op has holds one Value per column; the other is nil. An
	// update's After is its Before with the changes laid over it.
	Before, After []Value
	// SQL is the statement of a DDL, whose Table is the new version.
	SQL string
	SCN uint64
	// Ordinal numbers a checkpoint's mapped rows from 1. It stays the same when some are left out.
	Ordinal uint64
	Address Address
	RowID   RowID
	Op      Op
	// Last marks the last row of its transaction.
	Last bool
	// Creates says that a DDL makes a new, empty table; Moves, that it gives the rows new ROWIDs.
	Creates, Moves bool
	// Own marks a truncate that is not the source's: the loader makes it before a table starts anew.
	Own bool
	// Rekeyed marks an insert or a delete that a filter has made of an update which may have changed the key.
	Rekeyed bool
}

// Old returns the image that identifies the row in a copy that has not seen
// this change yet: Before, or After for a new row.
func (r *Row) Old() []Value {
	if !r.Op.HasBefore() {
		return r.After
	}
	return r.Before
}

// ChangesKey reports whether a mapped row is an update that gives the row another key.
func (r *Row) ChangesKey() bool {
	if r.Op != Update {
		return false
	}
	for _, i := range r.Map.Key {
		if !r.Before[i].Equal(r.After[i]) {
			return true
		}
	}
	return false
}

// ID returns the id of a mapped row's message.
func (r *Row) ID() string { return string(r.AppendID(nil, r.Op)) }

// AppendID appends the id of a message with this op, which is the row's own but for half of a key change.
func (r *Row) AppendID(dst []byte, op Op) []byte {
	dst = append(AppendUint(dst, r.Commit.SCN), '-')
	return append(append(r.AppendPlace(dst, op), '-'), r.Map.Name...)
}

// AppendPlace appends the middle of an ID: the change's place and, for half of a key change, d or i.
func (r *Row) AppendPlace(dst []byte, op Op) []byte {
	if dst = r.appendAddress(dst); op != r.Op {
		dst = append(dst, op.String()[0])
	}
	// Such a place may be another table's too, and so may the map's name.
	if (r.Own || r.Op == Heartbeat || r.Op == Read && !r.RowID.Known()) && !r.Map.IsPlain() {
		sum := sha256.Sum256([]byte(r.Map.Source.FullName()))
		dst = hex.AppendEncode(append(dst, '@'), sum[:8])
	}
	return dst
}

// appendAddress appends the place in the redo. A row of an initial load has none, and is named by its ROWID or key.
func (r *Row) appendAddress(dst []byte) []byte {
	if r.Op == Heartbeat {
		return r.appendBeatPlace(dst)
	}
	if r.Op == Read {
		if dst = append(dst, 'r'); r.RowID.Known() {
			return r.RowID.Append(dst)
		}
		key := r.Map.Key
		if r.Map.Action == Audit {
			key = r.Map.Natural
		}
		for _, i := range key {
			dst = hex.AppendEncode(append(dst, '.'), r.After[i].Data())
		}
		return dst
	}
	at := &r.Address
	dst = append(AppendUint(dst, uint64(at.Thread)), '.')
	dst = append(AppendUint(dst, uint64(at.Sequence)), '.')
	dst = append(AppendUint(dst, uint64(at.Block)), '.')
	dst = append(AppendUint(dst, uint64(at.Offset)), '.')
	return AppendUint(dst, uint64(at.Index))
}

// Clone returns a copy of the row that outlives its batch.
func (r *Row) Clone() Row {
	clone := *r
	clone.Before, clone.After = cloneImage(r.Before), cloneImage(r.After)
	if r.Commit != nil {
		clone.Commit = new(*r.Commit)
	}
	return clone
}

func cloneImage(image []Value) []Value {
	image = slices.Clone(image)
	for i := range image {
		image[i].data = bytes.Clone(image[i].data)
	}
	return image
}

// Client is where a transaction came from. What the source does not know is empty.
type Client struct {
	// ID is what the application has set with DBMS_SESSION.SET_IDENTIFIER.
	ID                       string
	OSUser, Machine, Program string
}

// Commit describes a committed source transaction.
type Commit struct {
	XID  XID
	SCN  uint64
	Time time.Time
	// User is the database user who made it, where the source knows.
	User string
	// Client is nil unless the redo reader has been asked for it. It is not stored.
	Client *Client
	// Inferred says that the source has seen no commit, so that several may have the same XID and SCN.
	Inferred bool
	// Retried says that its rows were discarded, and come after newer changes to other rows.
	Retried bool
}

// Rows is the rows of one checkpoint: whole transactions, in commit order.
// They may be larger than memory, and can be scanned any number of times until
// the checkpoint has committed.
type Rows interface {
	// Scan calls visit with one batch after another, from the first row, and
	// returns visit's first error unchanged. A batch and the bytes of its
	// values are valid only during the call. One Scan runs at a time.
	Scan(visit func(batch []Row) error) error
}

// List is Rows held in a slice.
type List []Row

// Scan visits the list as one batch.
func (l List) Scan(visit func([]Row) error) error {
	if len(l) == 0 {
		return nil
	}
	return visit(l)
}

// Filter returns the rows that keep lets through, with Last on each transaction's
// last one. keep may edit a row, and must decide the same on every Scan.
func Filter(rows Rows, keep func(*Row) bool) Rows { return filtered{rows, keep} }

type filtered struct {
	rows Rows
	keep func(*Row) bool
}

func (f filtered) Scan(visit func([]Row) error) error {
	var kept []Row
	err := f.rows.Scan(func(batch []Row) error {
		// kept may start with a row of an earlier batch, held back until it is known whether it is the last.
		for _, row := range batch {
			last := row.Last
			if row.Last = false; f.keep(&row) {
				kept = append(kept, row)
			}
			if last && len(kept) > 0 {
				kept[len(kept)-1].Last = true
			}
		}
		ready := kept
		var held []Row
		if n := len(kept); n > 0 && !kept[n-1].Last {
			ready, held = kept[:n-1], []Row{kept[n-1].Clone()}
		}
		err := List(ready).Scan(visit)
		kept = append(kept[:0], held...)
		return err
	})
	if err != nil {
		return err
	}
	return List(kept).Scan(visit) // one is left only if the rows end without Last
}
