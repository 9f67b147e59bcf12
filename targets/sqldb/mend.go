package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
)

// Mend tries each repair alone. The updates that are refused then go together, as they may have to swap unique values.
func (c *tableCopy) Mend(ctx context.Context, repairs []*compare.Repair, compared []*change.Map) error {
	return c.in.read("repair "+destination(c.m)+" of", func() error {
		repairs, err := c.spare(ctx, repairs, compared)
		if err != nil {
			return err
		}
		// Deletes come first and inserts last, since each frees unique values for the next.
		rank := func(r *compare.Repair) int { return min(len(r.Rows), 1)*2 - min(len(r.Update), 1) }
		var stuck []*compare.Repair
		for _, r := range slices.SortedStableFunc(slices.Values(repairs), func(a, b *compare.Repair) int { return rank(a) - rank(b) }) {
			objection, err := c.attempt(ctx, r)
			if err != nil {
				return err
			} else if objection == nil {
				continue
			}
			if r.Refusal = change.Headline(objection); len(r.Update) > 0 && len(c.t.uniques) > 1 {
				stuck = append(stuck, r)
			}
		}
		for len(stuck) > 1 {
			objection, err := c.attempt(ctx, stuck...)
			if objection == nil && err == nil {
				for _, r := range stuck {
					r.Refusal = ""
				}
			}
			rejected, _ := errors.AsType[*change.Error](objection)
			if rejected == nil || rejected.Row == 0 {
				return err
			}
			stuck = slices.Delete(stuck, int(rejected.Row-1), int(rejected.Row))
		}
		return nil
	})
}

// attempt makes some repairs, or none of them.
func (c *tableCopy) attempt(ctx context.Context, repairs ...*compare.Repair) (objection, err error) {
	a, s, traits := &c.in.target.applier, c.in.session, c.in.target.dialect.traits()
	// The applier's savepoint would replace one of the same name.
	mark := func(statement string) (err error) {
		if statement != "" {
			_, err = s.conn.ExecContext(ctx, strings.ReplaceAll(statement, "redoload", "redoload_repair"))
		}
		return err
	}
	if err := mark(traits.savepoint); err != nil {
		return nil, err
	}
	var rows change.List
	for _, r := range repairs {
		if objection == nil {
			objection = c.remove(ctx, r)
		}
		for _, row := range r.Rows {
			rows = append(rows, c.edit(row, r.Update, len(rows)+1))
		}
	}
	if objection == nil && len(rows) > 0 {
		rows[len(rows)-1].Last = true
		objection = a.write(ctx, s, rows)
	}
	if objection != nil {
		if change.KindOf(objection) != change.Rejected && !a.isObjection(objection) {
			return nil, objection
		}
		if err := mark(traits.undo); err != nil {
			return nil, err
		}
	}
	return objection, mark(traits.release)
}

// remove makes a repair's deletes. Their rows have no image from the source, so the applier cannot.
func (c *tableCopy) remove(ctx context.Context, r *compare.Repair) error {
	if r.Deletes == 0 {
		return nil
	}
	d, top := c.in.target.dialect, ""
	where, args := c.match(&markers{syntax: d}, r.Identity, nil)
	// A key with a NULL need not be unique either.
	if r.Deletes > 1 || !c.shape.Keyed {
		var err error
		if top, where, err = d.oneOf(c.t.rows.layout, where); err != nil {
			return &refusal{reason: err.Error()}
		}
	}
	for range r.Deletes {
		n, err := c.in.session.exec(ctx, c.in.session.statement(fmt.Sprintf("%s FROM %s WHERE %s", strings.TrimSpace("DELETE "+top), c.t.rows.name, where)), args...)
		if err != nil {
			return fmt.Errorf("%s refuses the delete: %w", destination(c.m), err)
		} else if n != 1 {
			return &refusal{reason: fmt.Sprintf("its delete finds %d rows of %s", n, destination(c.m))}
		}
	}
	return nil
}

// edit makes a loaded row an insert, or an update of some columns of the shape.
func (c *tableCopy) edit(row change.Row, update []int, ordinal int) change.Row {
	if row.Ordinal, row.Op = uint64(ordinal), change.Insert; !row.RowID.Known() {
		// Only a row with a ROWID can wait for a unique value.
		row.RowID = change.RowID{Object: 1, Block: uint32(ordinal), Slot: 1}
	}
	if len(update) == 0 {
		return row
	}
	whole := row.After
	row.Op, row.Before, row.After = change.Update, make([]change.Value, len(whole)), make([]change.Value, len(whole))
	for n, place := range c.shape.Columns {
		if n < c.shape.Identity && place != compare.RowID {
			row.Before[place], row.After[place] = whole[place], whole[place]
		} else if slices.Contains(update, n) {
			row.After[place] = whole[place]
		}
	}
	return row
}
