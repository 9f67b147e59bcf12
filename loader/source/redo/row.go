package redo

import (
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// layout is what it takes to place the columns of a table's rows.
type layout struct {
	*change.Table
	// version tells layouts apart, as those that differ only in stored share a Table.
	version *catalog.Version
	// width counts the Columns, which spares each row a look at the Table.
	width int
	// stored gives the index in Columns of each stored column, or -1 for a hidden one.
	stored []int32
	// required are the NOT NULL columns outside the key.
	required []int
}

// rowBuilder makes rows of pieces, reusing its memory.
type rowBuilder struct {
	row           change.Row
	before, after []change.Value
}

// build returns a row that is valid until the next call. An error is a phrase
// that says how the piece does not fit the table.
func (b *rowBuilder) build(t *layout, p *opcode.Piece) (*change.Row, error) {
	row := &b.row
	row.Table, row.Op, row.RowID, row.Before, row.After = t.Table, p.Op, p.RowID, nil, nil
	var unlisted change.Value
	if p.Full {
		unlisted = change.Null()
	}
	first := b.image(&b.before, t.width, unlisted)
	if p.Op == change.Insert {
		row.After = first
		return row, t.place(first, false, p.Supplemental, p.After)
	}
	row.Before = first
	if p.Op == change.Delete {
		err := t.place(first, false, p.Supplemental, p.Before)
		t.doubtNulls(first, first)
		return row, err
	}
	// A column on one side of an update only is a trailing NULL on the other, which Oracle does not store.
	if err := t.place(row.Before, true, p.After); err != nil {
		return nil, err
	}
	if err := t.place(row.Before, false, p.Supplemental, p.Before); err != nil {
		return nil, err
	}
	b.after = append(b.after[:0], row.Before...)
	row.After = b.after
	_ = t.place(row.After, true, p.Before) // both lists have been placed once already
	_ = t.place(row.After, false, p.After)
	t.doubtNulls(row.Before, row.After)
	return row, nil
}

// doubtNulls leaves out the NULLs of NOT NULL columns in an old row. Such a column was added
// with a default, which the rows of that time do not store and no view shows.
func (t *layout) doubtNulls(before, after []change.Value) {
	for _, column := range t.required {
		if !before[column].IsNull() {
			continue
		}
		if before[column] = (change.Value{}); after[column].IsNull() {
			after[column] = change.Value{}
		}
	}
}

func (b *rowBuilder) image(memory *[]change.Value, columns int, fill change.Value) []change.Value {
	*memory = slices.Grow((*memory)[:0], columns)[:columns]
	image := *memory
	for i := range image {
		image[i] = fill
	}
	return image
}

// place puts the cells' values, or with null a NULL for each, into an image. Later lists win.
func (t *layout) place(image []change.Value, null bool, lists ...[]opcode.Cell) error {
	for _, cells := range lists {
		for i := range cells {
			cell := &cells[i]
			if uint(cell.Column-1) >= uint(len(t.stored)) {
				return fmt.Errorf("the dictionary has %d stored columns, but the log holds column %d", len(t.stored), cell.Column)
			}
			switch column := t.stored[cell.Column-1]; {
			case column < 0:
			case null:
				image[column] = change.Null()
			default:
				image[column] = change.Bytes(cell.Data)
			}
		}
	}
	return nil
}

// hasClearCopy is false for a compressed row whose supplemental columns leave out one of the table's.
func (t *layout) hasClearCopy(p *opcode.Piece) bool {
	if !p.BeforeCompressed && !p.AfterCompressed {
		return true
	}
	cells := p.After
	if p.BeforeCompressed {
		cells = p.Before
	}
	for i, column := range t.stored {
		_, listed := slices.BinarySearchFunc(cells, i+1, func(c opcode.Cell, number int) int { return c.Column - number })
		if column >= 0 && !listed {
			return false
		}
	}
	return true
}
