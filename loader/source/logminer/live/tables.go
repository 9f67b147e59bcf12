package live

import (
	"context"
	"io"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/flashback"
	"github.com/redoload/redoload/loader/oracle/session"
)

// tables is the session in the tables' container. It implements logminer.Database.
type tables struct{ session.Link }

// Table implements logminer.Database.
func (t *tables) Table(ctx context.Context, owner, name string) (definition *catalog.Definition, err error) {
	err = t.Do(ctx, func(db *session.Session) error {
		definition, err = catalog.ReadTable(ctx, db, owner, name)
		return err
	})
	return definition, err
}

// LOB implements logminer.Database.
func (t *tables) LOB(
	ctx context.Context, table *change.Table, column int, image []change.Value, rowID change.RowID, scn uint64, w io.Writer,
) (bool, error) {
	return flashback.LOB(ctx, t.Do, flashback.Cell{Table: table, Column: column, Image: image, RowID: rowID}, scn, w)
}
