package opcode

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// merge puts the pieces of one change together.
type merge struct {
	before, after, logged image
	// parts counts the pieces so far.
	parts int
	op    change.Op
	// changes says that some piece does more than lock or log; relocates, that one puts a cluster's row in a new place.
	changes, relocates, moves, clustered bool
	// named is the head piece by the supplemental headers, head by the row flags, and own is the first piece that changes.
	named, head, own address
	// keyed counts the pieces that log the first column.
	keyed int
	// rewritten has the earlier places of new values that have been written again, while their old value was not known.
	rewritten []placed
	fault     error
}

type placed struct {
	column int
	at     address
}

// image collects one of the three lists of columns.
type image struct {
	// columns is indexed by column number.
	columns   []column
	fragments []fragment
	// flags are those of all the pieces that list their columns.
	flags      byte
	compressed bool
	cells      []Cell
}

type column struct {
	data []byte
	at   address
	set  bool
}

func (m *merge) reset() {
	*m = merge{before: m.before.emptied(), after: m.after.emptied(), logged: m.logged.emptied()}
}

// emptied lets go of the values too, which may be large.
func (im *image) emptied() image {
	clear(im.columns)
	clear(im.fragments)
	clear(im.cells)
	return image{columns: im.columns[:0], fragments: im.fragments[:0], cells: im.cells[:0]}
}

func (im *image) column(number int) *column {
	if missing := number + 1 - len(im.columns); missing > 0 { // in one step, as a damaged number may be far off
		im.columns = append(im.columns, make([]column, missing)...)
	}
	return &im.columns[number]
}

func (m *merge) fail(format string, args ...any) {
	if m.fault == nil {
		m.fault = fmt.Errorf(format, args...)
	}
}

func (m *merge) add(p *part) {
	m.parts++
	m.identify(p)
	m.before.note(&p.undo)
	m.after.note(&p.redo)
	if (p.undo.compressed && p.undo.flags&(rowFirst|rowLast) != rowFirst|rowLast) ||
		(p.redo.compressed && p.redo.flags&(rowFirst|rowLast) != rowFirst|rowLast) {
		m.fail("a compressed piece of a chained row")
	}
	// Where a piece is changed twice, the first undo has the old value and the last redo the new one.
	for _, cell := range p.Before {
		if m.before.addFragment(cell, p.undo.split, &p.undo, m.parts) {
			continue
		}
		if old := m.before.column(cell.Column); !old.set && !m.wrote(cell.Column, p.undo.at) {
			*old = column{data: cell.Data, set: true}
		}
	}
	for _, cell := range p.After {
		if m.after.addFragment(cell, p.redo.split, &p.redo, m.parts) {
			continue
		}
		written := m.after.column(cell.Column)
		if written.set && written.at != p.redo.at && !m.before.column(cell.Column).set {
			m.rewritten = append(m.rewritten, placed{cell.Column, written.at})
		}
		*written = column{data: cell.Data, at: p.redo.at, set: true}
	}
	for _, cell := range p.Supplemental {
		if cell.Column == 1 {
			m.keyed++
		}
		if m.logged.addFragment(cell, p.logged.split, &rowHeader{}, m.parts) {
			continue
		}
		// A column that was added with a default is NULL in a row that does not store it. A later 11.16 has its value.
		known := m.logged.column(cell.Column)
		if known.set && !bytes.Equal(known.data, cell.Data) && (len(known.data) > 0 || p.redo.opcode != opSupplemental) {
			m.fail("a change whose pieces log different values for column %d", cell.Column)
		}
		*known = column{data: cell.Data, set: true}
	}
}

// wrote reports whether the change has put a column into a piece, whose later undo then holds no old value.
func (m *merge) wrote(number int, at address) bool {
	written := m.after.column(number)
	return written.set && (written.at == at || slices.Contains(m.rewritten, placed{number, at}))
}

func (im *image) note(h *rowHeader) {
	if h.lists() {
		im.flags, im.compressed = im.flags|h.flags, im.compressed || h.compressed
	}
}

// identify takes from a piece what the change does, and to which row.
func (m *merge) identify(p *part) {
	op, code := p.logged.op(), p.redo.opcode
	if !passive(code) {
		if op == 0 || m.changes && op != m.op {
			m.fail("a change whose pieces are not all of one insert, update or delete")
		}
		if !m.changes {
			m.op, m.own, m.changes = op, p.redo.at, true
		}
	}
	m.moves = m.moves || p.logged.flags&changeMoves != 0
	m.clustered = m.clustered || p.clustered()
	m.relocates = m.relocates || p.clustered() && code == opInsert
	if (p.undo.flags|p.redo.flags)&rowHead != 0 {
		m.head = p.redo.at
	}
	// The pieces of an insert name the one that was written first.
	if named := p.logged.head; named.block != 0 && op != change.Insert {
		if m.named.block != 0 && m.named != named {
			m.fail("a change whose pieces are of different rows")
		}
		m.named = named
	}
}

// row returns the whole change. Its cells are in the order of their columns.
func (m *merge) row() (Piece, error) {
	m.joinFragments()
	row := Piece{Op: m.op, Before: m.before.list(), After: m.after.list(), Supplemental: m.logged.list()}
	id := m.head
	switch {
	case m.op == change.Insert || m.op == change.Delete:
		m.checkWhole(&row)
	case m.named.block != 0:
		id = m.named
	case id.block == 0:
		id = m.own
	}
	row.RowID = change.RowID{Block: id.block, Slot: id.slot}
	if m.op == change.Update && m.relocates && m.keyed < 2 {
		// The log gives the key only as supplemental columns, which do not say whether it is the old one.
		m.fail("an update that moves a row of a cluster, and may change its cluster key")
	}
	if m.before.compressed || m.after.compressed {
		m.decompress(&row)
	}
	return row, m.fault
}

// checkWhole makes sure that an insert or a delete has all of its row, as a column that it lacks is taken for NULL.
func (m *merge) checkWhole(row *Piece) {
	whole, cells := &m.after, row.After
	if m.op == change.Delete {
		whole, cells = &m.before, row.Before
	}
	row.Full = true
	gapless := len(cells) == 0 || cells[len(cells)-1].Column-cells[0].Column == len(cells)-1 && (cells[0].Column == 1 || m.clustered)
	switch {
	case whole.flags&rowWhole != rowWhole || !gapless:
		m.fail("a change to a row in several pieces that lacks one of them")
	case m.clustered && !row.hasClusterKey():
		m.fail("a row of a cluster without its cluster key")
	}
}

// decompress puts the supplemental columns in place of a compressed row.
func (m *merge) decompress(row *Piece) {
	const both = rowFirst | rowLast
	switch {
	case m.before.compressed && m.after.compressed:
		m.fail("an update of a row that is compressed both before and after")
	case m.op == change.Update && m.before.flags&m.after.flags&both != both:
		m.fail("an update of part of a compressed row")
	case m.before.compressed && len(row.Before) == 0 && m.op != change.Insert:
		row.Before, row.Supplemental, row.BeforeCompressed = row.Supplemental, nil, true
	case m.after.compressed && len(row.After) == 0 && m.op == change.Insert:
		row.After, row.Supplemental, row.AfterCompressed = row.Supplemental, nil, true
	default:
		// In an update, supplemental columns are old values as a rule.
		m.fail("an update whose new row is compressed")
	}
}

func (im *image) list() []Cell {
	im.cells = slices.Grow(im.cells[:0], len(im.columns))
	for number := range im.columns {
		if c := &im.columns[number]; c.set {
			im.cells = append(im.cells, Cell{Column: number, Data: c.data})
		}
	}
	return im.cells
}
