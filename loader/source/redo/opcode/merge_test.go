package opcode

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// side is the undo or the redo of a piece in the given slot, with its values from column first on.
func side(code logfile.Opcode, flags byte, slot, next uint16, first int, values ...string) (h rowHeader, cells []Cell) {
	h = rowHeader{opcode: code, flags: flags, at: address{1, slot}, stored: len(values)}
	if next != 0 {
		h.next = address{1, next}
	}
	for i, value := range values {
		cells = append(cells, Cell{Column: i, Data: []byte(value)})
	}
	h.place(cells, first)
	return h, cells
}

const updateKind, insertKind = 1, 2

func inserted(kind, flags byte, slot, next uint16, first int, values ...string) *part {
	p := &part{Piece: &Piece{}, logged: supplement{kind: kind}, undo: rowHeader{opcode: opDelete, at: address{1, slot}}}
	p.redo, p.After = side(opInsert, flags, slot, next, first, values...)
	return p
}

// overwritten has the old and the new values of a piece, each with commas between them.
func overwritten(flags byte, slot, next uint16, first int, before, after string) *part {
	p := &part{Piece: &Piece{}, logged: supplement{kind: updateKind}}
	p.undo, p.Before = side(opOverwrite, flags, slot, next, first, strings.Split(before, ",")...)
	p.redo, p.After = side(opOverwrite, flags, slot, next, first, strings.Split(after, ",")...)
	return p
}

func (p *part) with(edit func(*part)) *part {
	edit(p)
	return p
}

func (p *part) logging(column int, value string) *part {
	p.Supplemental = append(p.Supplemental, Cell{Column: column, Data: []byte(value)})
	return p
}

func loggedOnly(column int, value string) *part {
	p := &part{Piece: &Piece{}, logged: supplement{kind: updateKind}, undo: rowHeader{opcode: opSupplemental}, redo: rowHeader{opcode: opSupplemental}}
	return p.logging(column, value)
}

func merged(parts []*part) string {
	var m merge
	for _, p := range parts {
		m.add(p)
	}
	row, err := m.row()
	if err != nil {
		return err.Error()
	}
	var lists []string
	for _, cells := range [][]Cell{row.Before, row.After, row.Supplemental} {
		var list []string
		for _, cell := range cells {
			list = append(list, fmt.Sprintf("%d=%s", cell.Column, cell.Data))
		}
		lists = append(lists, strings.Join(list, " "))
	}
	return strings.Join(lists, "|")
}

// These are the sequences that the writer of test logs does not make.
func TestMerge(t *testing.T) {
	const start, middle, end = rowHead | rowFirst | rowContinues, rowSplit, rowContinued | rowLast
	compress := func(p *part) { p.undo.compressed, p.redo.compressed, p.Before, p.After = true, true, nil, nil }
	firstUpdate := &part{Piece: &Piece{}, logged: supplement{kind: updateKind}}
	firstUpdate.undo, firstUpdate.Before = side(opUpdate, rowWhole, 1, 0, 1, "old")
	firstUpdate.redo, firstUpdate.After = side(opUpdate, rowWhole, 1, 0, 1, "new", "added")
	for name, c := range map[string]struct {
		parts []*part
		want  string
	}{
		"parts of a column go by their links": {[]*part{
			inserted(insertKind, middle, 3, 4, 1, "c"), inserted(insertKind, end, 4, 0, 1, "d"),
			inserted(insertKind, start, 1, 2, 1, "a"), inserted(insertKind, middle, 2, 3, 1, "b"),
		}, "|1=abcd|"},
		"parts of a column without order or links": {[]*part{
			inserted(insertKind, middle, 3, 0, 1, "b"), inserted(insertKind, end, 4, 0, 1, "c"), inserted(insertKind, start, 1, 0, 1, "a"),
		}, "a change in which the parts of column 1 are in no known order"},
		"an unchanged part of a column": {[]*part{overwritten(end, 2, 0, 2, "tail,x", "tail,y")}, "3=x|3=y|"},
		"an unchanged column without its middle": {[]*part{
			overwritten(start, 1, 2, 1, "x,a", "y,a"), overwritten(end, 3, 0, 2, "c", "c"),
		}, "1=x|1=y|"},
		"a changed part of a column": {[]*part{overwritten(end, 2, 0, 2, "tail", "other")}, "a change that has only part of column 2"},
		"an insert with a gap": {[]*part{
			inserted(insertKind, rowLast, 3, 0, 3, "c"), inserted(insertKind, rowHead|rowFirst, 1, 2, 1, "a"),
		}, "a change to a row in several pieces that lacks one of them"},
		"an insert without a head": {[]*part{inserted(insertKind, rowFirst|rowLast, 1, 0, 1, "a")},
			"a change to a row in several pieces that lacks one of them"},
		"a piece that changes twice": {[]*part{firstUpdate, overwritten(rowWhole, 1, 0, 1, "new,added", "new,added")}, "1=old|1=new 2=added|"},
		"a piece that grows and is then split": {[]*part{
			firstUpdate, inserted(updateKind, rowLast, 2, 0, 2, "added"), overwritten(rowWhole, 1, 0, 1, "new,added", "new"),
		}, "1=old|1=new 2=added|"},
		"a default after its NULL": {[]*part{overwritten(rowWhole, 1, 0, 1, "x", "y").logging(2, ""), loggedOnly(2, "default")},
			"1=x|1=y|2=default"},
		"supplemental columns that differ": {[]*part{overwritten(rowWhole, 1, 0, 1, "x", "y").logging(2, "a"), loggedOnly(2, "b")},
			"a change whose pieces log different values for column 2"},
		"pieces of two kinds": {[]*part{inserted(insertKind, rowWhole, 1, 0, 1, "a"), overwritten(rowWhole, 1, 0, 1, "a", "b")},
			"a change whose pieces are not all of one insert, update or delete"},
		"pieces of two rows": {[]*part{
			overwritten(rowHead|rowFirst, 1, 2, 1, "a", "b").with(func(p *part) { p.logged.head = address{1, 1} }),
			overwritten(rowLast, 2, 0, 2, "a", "b").with(func(p *part) { p.logged.head = address{1, 9} }),
		}, "a change whose pieces are of different rows"},
		"a cluster's row without its key": {[]*part{inserted(insertKind, rowWhole|rowClustered, 1, 0, 3, "a").logging(1, "k")},
			"a row of a cluster without its cluster key"},
		"a cluster's row that moves under one key": {[]*part{
			inserted(updateKind, rowFirst|rowLast|rowClustered, 2, 0, 2, "b").logging(1, "k"),
			overwritten(rowWhole|rowClustered, 1, 0, 2, "a", "b").logging(1, "k"),
		}, "2=a|2=b|1=k"},
		"a cluster's row that moves, with its key logged once": {[]*part{
			inserted(updateKind, rowFirst|rowLast|rowClustered, 2, 0, 2, "b").logging(1, "k"), overwritten(rowWhole|rowClustered, 1, 0, 2, "a", "b"),
		}, "an update that moves a row of a cluster, and may change its cluster key"},
		"compressed on both sides": {[]*part{overwritten(rowWhole, 1, 0, 1, "a", "b").with(compress).logging(1, "a")},
			"an update of a row that is compressed both before and after"},
		"compressed and chained": {[]*part{overwritten(rowLast, 1, 0, 2, "a", "b").with(compress)}, "a compressed piece of a chained row"},
	} {
		if got := merged(c.parts); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
