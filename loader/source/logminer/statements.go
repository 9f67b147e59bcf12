package logminer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

// statement is what one SQL statement did to one row of a table with LOBs.
// LogMiner shows that as several rows; it becomes one change, as one undo row takes all of it back.
type statement struct {
	version *catalog.Version
	row     change.Row
	// open says that LOB rows may still belong to it.
	open bool
	// values are the LOBs that it writes, by column, and current is the one being written.
	values  map[int]*lob
	current *lob
	// located says that a locator has been selected since the last write.
	located bool
	// call says that it is a DBMS_LOB call, which has one locator and an undo row of its own.
	call bool
}

// locatorRow is a row that selects a LOB. On 23ai only the row after it says which.
type locatorRow struct {
	seen bool
	// rowID is known only for a DBMS_LOB call. The trim or erase that follows lacks it.
	rowID change.RowID
}

func (p *Pipeline) lobsOf(t *assemble.Transaction) *lobWork {
	n := notesOf(t)
	if n.lobs == nil {
		n.lobs = &lobWork{file: p.open.NewFile(t), written: map[change.Address][]int{}}
	}
	return n.lobs
}

func (p *Pipeline) inLOB(t *assemble.Transaction) bool {
	lobs := notesOf(t).lobs
	return lobs != nil && lobs.statement != nil
}

// sameRow reports whether a change may be to the statement's row.
func (s *statement) sameRow(row *change.Row) bool {
	if s == nil || s.row.Table != row.Table || s.row.RowID.Known() && row.RowID.Known() && s.row.RowID != row.RowID {
		return false
	}
	for i, old := range row.Before {
		// A locator's condition may show the row before the statement, or after it.
		if now := s.row.After[i]; !old.IsAbsent() && !now.IsAbsent() && !now.IsSpilled() && !old.Equal(now) &&
			(s.row.Before == nil || !old.Equal(s.row.Before[i])) {
			return false
		}
	}
	return true
}

// lobTableRow takes an insert, update or delete, in a transaction that may have a statement under way.
func (p *Pipeline) lobTableRow(t *assemble.Transaction, version *catalog.Version, row *change.Row, unknown []int) error {
	lobs, count := p.lobsOf(t), len(unknown)
	// The others are columns that nothing reads.
	unknown = slices.DeleteFunc(unknown, func(i int) bool { return !row.Table.Columns[i].HasLocator() })
	if s := lobs.statement; p.Nameless == nil && row.Op == change.Update && len(unknown) == count && s.sameRow(row) && s.isClosedBy(row) {
		// Short LOB values, and NULLs, come in an update that ends the statement.
		closing := row.Clone()
		for i, value := range closing.After {
			if !value.Equal(closing.Before[i]) {
				s.row.After[i] = value
				delete(s.values, i)
			}
		}
		s.row.RowID, s.open = row.RowID, false
		s.markUnknown(unknown)
		return nil
	}
	if err := p.endStatement(t); err != nil {
		return err
	}
	if row.Op == change.Delete {
		lobs.fetches.follow(version, row)
		delete(lobs.calls.newest, row.Table)
	}
	if row.Op == change.Delete || !p.images.of(version).hasLOBs {
		return p.open.Add(t, row)
	}
	lobs.statement = &statement{version: version, row: row.Clone(), values: map[int]*lob{}, open: row.Op == change.Insert || !row.RowID.Known()}
	lobs.statement.markUnknown(unknown)
	return nil
}

// isClosedBy reports whether an update only supplies LOBs that an insert has left open.
func (s *statement) isClosedBy(row *change.Row) bool {
	if !s.open || s.row.Op != change.Insert || s.row.RowID.Known() {
		return false
	}
	for i, value := range row.After {
		column := &row.Table.Columns[i]
		if !value.Equal(row.Before[i]) && (!column.HasLocator() && !column.IsExtended() || s.values[i] != nil && s.values[i].touched) {
			return false
		}
	}
	return true
}

func (s *statement) markUnknown(columns []int) {
	for _, i := range columns {
		s.values[i] = &lob{column: i, hidden: true}
	}
}

// lobRow takes a row that selects, writes, trims or erases a LOB, an XML document or an extended string.
func (p *Pipeline) lobRow(t *assemble.Transaction, version *catalog.Version, row *contents.Row, parsed *sqlredo.Statement) (fault, err error) {
	lobs := p.lobsOf(t)
	if row.Code == contents.SelectLOB {
		lobs.locator = locatorRow{seen: true, rowID: rowID(row.RowID)}
		if lobs.statement != nil {
			lobs.statement.located = true
		}
	}
	if len(parsed.Column) > 0 {
		if fault, err = p.selectLOB(t, version, row, parsed); fault != nil || err != nil {
			return fault, err
		}
	}
	s := lobs.statement
	switch {
	case row.Code == contents.XMLEnd || row.Code == contents.ExtendedEnd || row.Code == contents.SelectLOB:
		return nil, nil
	case s == nil || s.current == nil || parsed.Op == sqlredo.NoText:
		return fmt.Errorf("a LOB is changed (operation %d), but no row says which or how", row.Code), nil
	case parsed.Op == sqlredo.LOBWrite && s.repeats(s.current, parsed):
		// The locator's own row did not show that a new statement begins.
		column, where := s.current.column, s.row.Clone()
		where.Op, where.Before = change.Update, where.After
		where.After = slices.Clone(where.Before)
		p.stamp(t, &where, row, nil)
		if s, err = p.beginStatement(t, version, &where); err != nil {
			return nil, err
		}
		s.use(column)
	}
	s.located, lobs.locator = false, locatorRow{}
	if earlier, follows := lobs.calls.before(s, s.current.column); follows && !s.current.touched {
		*s.current = earlier.value
		s.current.byCall = true
	}
	s.current.unread = version.Unread[s.current.column]
	return lobs.apply(s.current, &version.Definition.Columns[s.current.column], parsed)
}

// selectLOB makes a column of a row the current LOB, in the statement under way or in a new one.
func (p *Pipeline) selectLOB(t *assemble.Transaction, version *catalog.Version, row *contents.Row, parsed *sqlredo.Statement) (fault, err error) {
	column, _, fault := p.images.locate(p.images.of(version), parsed.Column)
	if fault != nil || column < 0 {
		return fmt.Errorf("a LOB is written to column %s, which is not one of the table's definition at that SCN", parsed.Column), nil
	}
	where, _, fault := p.images.row(version, &sqlredo.Statement{Op: sqlredo.Update, Where: parsed.Where})
	if fault != nil {
		return fault, nil
	}
	lobs := notesOf(t).lobs
	s, locator := lobs.statement, lobs.locator
	where.RowID, lobs.locator = cmp.Or(rowID(row.RowID), locator.rowID), locatorRow{}
	joins := s.sameRow(where) && s.open && s.takes(column, locator)
	if joins && s.values[column] != nil {
		joins = !s.repeats(s.values[column], parsed)
	}
	if !joins {
		p.stamp(t, where, row, parsed)
		if s, err = p.beginStatement(t, version, where); err != nil {
			return nil, err
		}
		s.row.RowID, s.call = cmp.Or(s.row.RowID, locator.rowID), locator.rowID.Known()
	} else if !s.row.RowID.Known() {
		s.row.RowID = where.RowID
	}
	if s.use(column); locator.rowID.Known() {
		s.current.byCall = true
	}
	return nil, nil
}

// takes reports whether a LOB of the statement's row, with the locator that came before it, may be the statement's.
func (s *statement) takes(column int, locator locatorRow) bool {
	value := s.values[column]
	switch {
	case s.call:
		return !locator.seen && value != nil
	case locator.rowID.Known():
		return s.row.Op == change.Insert && (value == nil || !value.touched)
	}
	return true
}

// repeats reports whether a row writes a LOB anew that the statement has written already.
func (s *statement) repeats(value *lob, parsed *sqlredo.Statement) bool {
	switch parsed.Op {
	case sqlredo.XMLBegin, sqlredo.ExtendedBegin:
		return value.touched
	case sqlredo.LOBWrite:
		goesOn := parsed.Offset == value.next && (!s.located || s.row.Op == change.Insert)
		return value.next > 0 && !goesOn && (s.located || parsed.Offset == 1)
	}
	return false
}

func (p *Pipeline) beginStatement(t *assemble.Transaction, version *catalog.Version, where *change.Row) (*statement, error) {
	s := &statement{version: version, row: where.Clone(), values: map[int]*lob{}, open: true}
	for i := range s.row.Before {
		if s.row.Table.Columns[i].HasLocator() {
			s.row.Before[i], s.row.After[i] = change.Value{}, change.Value{}
		}
	}
	err := p.endStatement(t)
	notesOf(t).lobs.statement = s
	return s, err
}

func (s *statement) use(column int) {
	if s.values[column] == nil {
		base := s.row.After[column]
		s.values[column] = &lob{column: column, whole: base.IsNull() || base.IsSpilled() && base.Handle().Size() == 0}
	}
	s.current = s.values[column]
}

// endStatement adds the statement under way, if there is one, to its transaction.
func (p *Pipeline) endStatement(t *assemble.Transaction) error {
	if !p.inLOB(t) {
		return nil
	}
	lobs := notesOf(t).lobs
	s := lobs.statement
	lobs.statement = nil
	changes := s.row.Op == change.Insert
	for column, value := range s.values {
		switch {
		case !value.touched && !value.hidden: // a locator that was only selected changes nothing
		case s.version.Unread[column]:
			// The change stays, since an undo row may yet take it back.
			s.row.After[column], changes = change.Value{}, true
		default:
			s.row.After[column] = lobs.value(value, &s.row)
		}
	}
	for i, value := range s.row.After {
		changes = changes || !value.Equal(s.row.Before[i])
	}
	if !changes && len(s.values) > 0 {
		return nil
	}
	lobs.fetches.follow(s.version, &s.row)
	for column, value := range s.values {
		if (value.touched || value.hidden) && !value.whole && !s.version.Unread[column] {
			lobs.fetches.want(s.version, &s.row, column)
		}
	}
	if len(s.values) > 1 && s.row.Op == change.Update {
		lobs.written[s.row.Address] = slices.Collect(maps.Keys(s.values))
	}
	lobs.calls.add(s, t.Rows())
	return p.open.Add(t, &s.row)
}
