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
type calls struct {
	// These describe the row of the newest change. rows is the transaction's count after it.
	rowID change.RowID
	table *change.Table
	rows  int
	links map[int]link

	folds []fold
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

// before returns the link of a statement's LOB, if the statement is a call that comes after so many rows.
func (c *calls) before(s *statement, column, rows int) (link, bool) {
	l, linked := c.links[column]
	return l, linked && s.call && c.rows == rows && c.table == s.row.Table && c.rowID == s.row.RowID
}

// add takes a statement that is about to become a change, after so many rows.
func (c *calls) add(s *statement, rows int) {
	for column, value := range s.values {
		if l, follows := c.before(s, column, rows); follows && s.row.After[column].IsSpilled() {
			c.folds = append(c.folds, fold{rows, l.into, s.row.After[column].Handle()})
			c.links[column], c.rows = link{l.into, *value}, rows+1
			return
		}
	}
	c.rowID, c.table, c.rows, c.links = physicalID(s.version, &s.row), s.row.Table, rows+1, nil
	for column, after := range s.row.After {
		value := cmp.Or(s.values[column], &lob{column: column, whole: true})
		if !c.rowID.Known() || !after.IsSpilled() || after.Handle().Size() > 0 && !value.byCall {
			continue
		}
		if c.links == nil {
			c.links = map[int]link{}
		}
		c.links[column] = link{after.Handle(), *value}
	}
}

// undo forgets the change at a place, which a partial rollback has taken back.
func (c *calls) undo(place int) {
	c.links = nil
	for i := len(c.folds) - 1; i >= 0 && c.folds[i].place >= place; i-- {
		if c.folds[i].place == place {
			c.folds = slices.Delete(c.folds, i, i+1)
		} else {
			c.folds[i].place--
		}
	}
}

// fold leaves out a transaction's calls. It returns, by the handle of each first change, that of the value which it is to get.
func (p *Pipeline) fold(t *assemble.Transaction, w *lobWork) (last map[*io.SectionReader]*io.SectionReader, err error) {
	if len(w.calls.folds) == 0 {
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
