package logminer

import (
	"cmp"
	"io"
	"slices"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
)

// calls makes one change of the DBMS_LOB calls on a row that follow each other, and of the statement that left
// the LOB empty for them. Each call stays a change of its own until the commit, as an undo row may take back just that.
// Other tables' changes may come between, so that a table's changes and their ids do not depend on what else is selected.
type calls struct {
	newest map[*change.Table]linkedRow
	folds  []fold
}

// linkedRow is the row of a table's newest change, with its LOBs by column.
type linkedRow struct {
	rowID change.RowID
	links map[int]link
}

// link is a LOB that a call may go on with: its handle in the first change, and what is known of it by now.
type link struct {
	into  *io.SectionReader
	value lob
}

// fold is a call, by its place in the transaction, whose value goes into an earlier change.
type fold struct {
	place      int
	into, from *io.SectionReader
}

// before returns the link of a statement's LOB, if the statement is a call that goes on with it.
func (c *calls) before(s *statement, column int) (link, bool) {
	newest := c.newest[s.row.Table]
	l, linked := newest.links[column]
	return l, linked && s.call && newest.rowID == s.row.RowID
}

// add takes a statement that is about to become the change at a place.
func (c *calls) add(s *statement, place int) {
	for column, value := range s.values {
		if l, follows := c.before(s, column); follows && s.row.After[column].IsSpilled() {
			c.folds = append(c.folds, fold{place, l.into, s.row.After[column].Handle()})
			c.newest[s.row.Table].links[column] = link{l.into, *value}
			return
		}
	}
	row := linkedRow{rowID: physicalID(s.version, &s.row)}
	for column, after := range s.row.After {
		value := cmp.Or(s.values[column], &lob{column: column, whole: true})
		if !row.rowID.Known() || !after.IsSpilled() || after.Handle().Size() > 0 && !value.byCall {
			continue
		}
		if row.links == nil {
			row.links = map[int]link{}
		}
		row.links[column] = link{after.Handle(), *value}
	}
	if c.newest == nil {
		c.newest = map[*change.Table]linkedRow{}
	}
	c.newest[s.row.Table] = row
}

// undo forgets a table's change at a place, which a partial rollback has taken back.
func (c *calls) undo(table *change.Table, place int) {
	delete(c.newest, table)
	for i := len(c.folds) - 1; i >= 0 && c.folds[i].place >= place; i-- {
		if c.folds[i].place == place {
			c.folds = slices.Delete(c.folds, i, i+1)
		} else {
			c.folds[i].place--
		}
	}
}

// fold leaves out a transaction's calls. It returns, by the handle of each first change, that of the value which it is to get.
func (p *Pipeline) fold(t *assemble.Transaction, w *lobWork, scn uint64) (last map[*io.SectionReader]*io.SectionReader, err error) {
	if len(w.calls.folds) == 0 || scn <= p.FoldsAfter {
		return nil, nil
	}
	last = map[*io.SectionReader]*io.SectionReader{}
	outdated, places := map[*io.SectionReader]bool{}, make([]int, len(w.calls.folds))
	for i, f := range w.calls.folds {
		outdated[cmp.Or(last[f.into], f.into)] = true
		last[f.into], places[i] = f.from, f.place
	}
	w.fetches.wanted = slices.DeleteFunc(w.fetches.wanted, func(each *wanted) bool { return outdated[each.handle] })
	w.calls = calls{}
	return last, p.open.Omit(t, places)
}
