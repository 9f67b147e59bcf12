package live

import (
	"cmp"
	"context"
	"database/sql/driver"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/session"
)

// The batches that wait hold one round trip's rows, so that the driver can ask for more at once.
const batchRows, batchesAhead = 250, 8

// queryAside is Query with each on a goroutine of its own, so that neither the driver nor the server waits for it.
// each sees all rows that came before an error of the query, and its own error comes first.
func queryAside(ctx context.Context, db *session.Session, q *statement, each func([]driver.Value) error) error {
	type batch struct {
		values []driver.Value
		rows   int
	}
	full, spare, ended := make(chan batch, batchesAhead), make(chan batch, batchesAhead+2), make(chan struct{})
	var refusal error
	go func() {
		defer close(ended)
		for b := range full {
			for row := range slices.Chunk(b.values, len(b.values)/b.rows) {
				if refusal = each(row); refusal != nil {
					return
				}
			}
			spare <- batch{values: b.values[:0]}
		}
	}()
	var filling batch
	pass := func() error {
		select {
		case full <- filling:
		case <-ended:
			return refusal
		}
		select {
		case filling = <-spare:
		case <-ended:
			return refusal
		default:
			filling = batch{}
		}
		return nil
	}
	pulse := change.PulseOf(ctx)
	err := db.Query(ctx, q.String(), q.args, func(row []driver.Value) error {
		pulse.Beat()
		if filling.values, filling.rows = append(filling.values, row...), filling.rows+1; filling.rows < batchRows {
			return nil
		}
		return pass()
	})
	if filling.rows > 0 {
		_ = pass() // it can only give the refusal
	}
	close(full)
	<-ended
	return cmp.Or(refusal, err)
}
