package live

import (
	"cmp"
	"database/sql/driver"
	"slices"
)

// The batches that wait hold the rows of two round trips, so that the driver can ask for more at once.
const batchRows, batchesAhead = 250, 16

// visitor takes a row. The slice is reused, the values in it are not.
type visitor = func(row []driver.Value) error

// aside runs a query with each on a goroutine of its own, so that neither the driver nor the server waits for it.
// each sees all rows that came before an error of the query, and its own error comes first.
func aside(query func(visitor) error, each visitor) error {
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
	err := query(func(row []driver.Value) error {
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
