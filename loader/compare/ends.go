// Package compare checks the tables of an SQL target against the source, and mends them, beside a running loader.
//
// A first pass reads both sides at leisure, and leaves suspects. Only the second pass calls a row different: it looks
// at the target's rows together with their position, and at the source as of that very SCN. A repair does the same
// while it holds the position, so no newer change can come between its reading and its writing.
package compare

import (
	"context"
	"errors"

	"github.com/redoload/redoload/loader/change"
)

// Source reads tables as they were at an SCN. A row is valid only during its visit.
type Source interface {
	// Open returns the selected tables as they are at a position. It may be called again.
	Open(ctx context.Context, at change.Stored) ([]*change.Table, error)
	// Chunks returns a reader of one chunk after another, each as of an SCN of its own. A call that fails can be repeated.
	Chunks(table *change.Table) func(ctx context.Context, scn uint64, visit func(*change.Row) error) (more bool, err error)
	// Find visits at least the rows at these addresses. It visits none if its error is ErrNoAddress.
	Find(ctx context.Context, table *change.Table, scn uint64, at []Address, visit func(*change.Row) error) error
	// Close may be followed by any other call, which connects again.
	Close()
}

// Address names a source row: by its primary key, or else by its ROWID.
type Address struct {
	// Key has a text for each column, or the bytes of a RAW.
	Key   []string
	RowID change.RowID
}

var (
	// ErrStale means that the source cannot show a table as of an SCN, but may as of a newer one.
	ErrStale = errors.New("the source cannot show the table as of the target's position")
	// ErrNoAddress means that a key cannot be passed to the source exactly, so that its row must be searched for.
	ErrNoAddress = errors.New("the rows cannot be looked up by their key")
)

// Target is a database that keeps a copy of each table.
type Target interface {
	change.Layout
	Peek(ctx context.Context) (change.Stored, error)
	// Inspect opens a connection that fences nobody, and never writes a position.
	Inspect(ctx context.Context, maps []*change.Map) (Inspector, error)
}

// Inspector is such a connection. After an error other than a refusal by Copy, only Close may be called.
type Inspector interface {
	Copy(ctx context.Context, m *change.Map) (Copy, error)
	// Positions returns the position of each lane, from the first. One that is not stored is nil.
	Positions(ctx context.Context) ([]*change.Position, error)
	// Hold runs work in a transaction during which the first lane cannot commit. It is kept unless work fails.
	Hold(ctx context.Context, work func(context.Context) error) error
	Close()
}

// ErrSlow means that a Hold was given up because the loader would have had to wait too long.
var ErrSlow = errors.New("the loader would have had to wait too long")

// Copy is a map's rows in the target. Cells are valid only during their visit.
type Copy interface {
	Shape() Shape
	// Cells appends what the target should hold of a mapped row, for some first columns of the Shape.
	Cells(cells []Cell, row *change.Row, columns int) []Cell
	// Scan visits all rows within the map's scope.
	Scan(ctx context.Context, visit func([]Cell) error) error
	// Find visits each row with one of these identities once.
	Find(ctx context.Context, identities [][]Cell, visit func([]Cell) error) error
	// Mend runs in a Hold. It makes each repair whole or not at all, and says why not in its Refusal.
	// It lets the database pass a repair on only to tables that have nothing but the rows of compared maps.
	Mend(ctx context.Context, repairs []*Repair, compared []*change.Map) error
}

// Shape says which columns a Copy compares.
type Shape struct {
	// Columns are places in the map, or RowID. The first Identity of them find a row.
	Columns  []int
	Names    []string
	Identity int
	// Keyed says that no two rows have one identity.
	Keyed bool
	// Lacking names the map's columns that the table does not have.
	Lacking []string
	// Referenced says that a foreign key points to the table, and Cascaded that its rows may go with their parents.
	Referenced, Cascaded bool
}

// RowID stands in a Shape for the column that keeps the source's ROWID.
const RowID = -1

// Cell is a stored value in a form that is equal only for equal values of its column.
type Cell struct {
	Kind Kind
	Text string
}

// Kind says how to read a Cell's Text.
type Kind byte

// The kinds. Unfit is a source's value that the column cannot hold, and that no stored one equals.
const (
	Null Kind = iota
	Integer
	Float
	Text
	Bytes
	Unfit
)

// Repair puts the rows of one identity right.
type Repair struct {
	Identity []Cell
	// Deletes is how many rows with the identity go first.
	Deletes int
	// Rows are mapped ones to insert, or to take the values of an update from.
	Rows []change.Row
	// Update lists the columns of the Shape that an update sets. It is empty for inserts.
	Update []int

	Refusal string
	// Spreads says that the database may have passed it on, through a foreign key.
	Spreads bool
}
