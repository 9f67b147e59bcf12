package logminer

import (
	"bytes"
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

// notGuaranteed is the STATUS of a row whose text may be wrong.
const notGuaranteed = 3

// change deals with a row whose text is whole, and that is not about a transaction.
func (p *Pipeline) change(row *contents.Row, origin assemble.Origin) error {
	if row.Code == contents.DDL {
		return p.noteDDL(row, origin)
	}
	if !changesRows(row.Code) {
		return p.noteUnknown(row, origin)
	}
	version, name, statement, parseErr := p.identify(row)
	t := p.find(row)
	if version == nil && name == "" {
		// A LOB's later rows need not name their table.
		if t == nil || row.Table != "" || row.Code <= contents.Update || !p.inLOB(t) {
			return nil
		}
		version = notesOf(t).lobs.statement.version
		name = version.Table.FullName()
	}
	// Without its transaction, the change that is undone precedes the rows.
	if row.Undo && t == nil {
		return nil
	}
	t, err := p.transaction(row, origin, !p.NoStarts)
	if err != nil {
		return err
	}
	if p.Nameless != nil && version != nil && !p.isAnotherTables(row, version) {
		if passed, fault := p.passLOBs(t, version, row); passed {
			if fault != nil {
				p.fail(t, name, row, fault)
			}
			// An older definition may have had another column in the LOB's place.
			p.noteEarly(t, name, version, row)
			return nil
		}
	}
	if row.Code == contents.Delete && !row.Undo {
		notesOf(t).deletes = true
	}
	drafted := p.draftHolds(t, version, row)
	if !drafted && statement == nil && parseErr == nil && !row.Undo && row.Code != contents.Unsupported {
		statement, parseErr = p.parser.Parse(row.Code, row.SQL)
	}
	var fault error
	switch {
	case row.Code == contents.Unsupported:
		fault = fmt.Errorf("LogMiner cannot show a change to it (UNSUPPORTED, %q)", row.Info)
	case version == nil:
		if parseErr != nil || statement == nil || statement.Op != sqlredo.NoText { // a temporary table's rows have no text
			fault = errors.New("the table is selected, but there is no definition of it")
		}
	case p.isAnotherTables(row, version):
		fault = anotherTables(row)
		if p.reloading[name] {
			p.adopt(row.SCN, version, row.Object)
		}
	case row.Undo:
		fault, err = p.undo(t, version, row)
	case drafted:
		err = p.addDraft(t, version, row)
	case parseErr != nil:
		fault = fmt.Errorf("its SQL_REDO cannot be read: %w", parseErr)
	case p.predates(row, version, statement):
		fault = fmt.Errorf("the table has been altered since, and its definition is known only from SCN %d on", version.Since)
	case row.Code > contents.Update:
		fault, err = p.lobRow(t, version, row, statement)
	default:
		fault, err = p.dml(t, version, row, statement)
	}
	if fault != nil {
		p.fail(t, name, row, fault)
	} else if p.Nameless != nil && version != nil {
		p.noteEarly(t, name, version, row)
	} else if version != nil {
		p.noteNewPart(t, version, row)
	}
	return err
}

// noteUnknown takes an operation on a selected table for a change, unless it is known to be none.
func (p *Pipeline) noteUnknown(row *contents.Row, origin assemble.Origin) error {
	if row.Code == contents.Lock || row.Code == contents.Marker {
		return nil
	}
	_, name, _, _ := p.identify(row) // the text of such a row need not parse
	if name == "" {
		return nil
	}
	t, err := p.transaction(row, origin, !p.NoStarts)
	if err == nil {
		p.fail(t, name, row, fmt.Errorf("LogMiner shows the operation code %d, which this version does not know", row.Code))
	}
	return err
}

// predates reports whether a change names its columns by their places in a definition that is older than the version.
func (p *Pipeline) predates(row *contents.Row, version *catalog.Version, s *sqlredo.Statement) bool {
	return p.Nameless == nil && row.SCN < version.Since && namesByPlace(s)
}

func namesByPlace(s *sqlredo.Statement) bool {
	byPlace := func(c sqlredo.Column) bool { return bytes.HasPrefix(c.Name, []byte("COL ")) }
	return slices.ContainsFunc(s.Set, byPlace) || slices.ContainsFunc(s.Where, byPlace)
}

func changesRows(code contents.Code) bool {
	switch code {
	case contents.Insert, contents.Update, contents.Delete, contents.Unsupported,
		contents.SelectLOB, contents.LOBWrite, contents.LOBTrim, contents.LOBErase, contents.LOBEraseOld,
		contents.XMLBegin, contents.XMLWrite, contents.XMLEnd, contents.ExtendedBegin, contents.ExtendedWrite, contents.ExtendedEnd:
		return true
	}
	return false
}

// identify returns the version in force of the row's table. name is empty if the
// table is not selected. The statement is parsed only if nothing else names the table.
func (p *Pipeline) identify(row *contents.Row) (version *catalog.Version, name string, statement *sqlredo.Statement, err error) {
	if row.Object != 0 {
		version = p.Catalog.Object(row.Object, row.SCN)
	}
	owner, table := row.Owner, row.Table
	if version == nil && (owner == "" || table == "") && len(row.SQL) > 0 {
		if statement, err = p.parser.Parse(row.Code, row.SQL); err == nil {
			owner, table = string(statement.Owner), string(statement.Table)
		} else if row.Code <= contents.Update {
			// It may be any table's.
			return nil, "a table", nil, err
		}
	}
	if version == nil && table != "" {
		version = p.Catalog.Named(owner, table, row.SCN)
	}
	if version != nil {
		return version, p.images.of(version).name, statement, err
	}
	if table != "" && owner != contents.UnknownOwner && p.Catalog.Selects(owner, table) { // a purged table has that owner
		name = owner + "." + table
	}
	return nil, name, statement, err
}

// dml adds an insert, update or delete. A fault is the change's; an error ends the run at once.
func (p *Pipeline) dml(t *assemble.Transaction, version *catalog.Version, row *contents.Row, s *sqlredo.Statement) (fault, err error) {
	if s.Op == sqlredo.NoText || row.Status == notGuaranteed {
		return fmt.Errorf("LogMiner does not show what the change was (status %d, %q)", row.Status, row.Info), nil
	}
	changed, unknown, fault := p.images.row(version, s)
	if fault != nil {
		return fault, nil
	}
	p.stamp(t, changed, row, s)
	for _, i := range unknown {
		if column := &version.Table.Columns[i]; !column.Type.IsLOB() && !version.Unread[i] {
			return fmt.Errorf("LogMiner does not show the value of column %s", column.Name), nil
		}
	}
	if notesOf(t).lobs != nil || p.images.of(version).hasLOBs {
		return nil, p.lobTableRow(t, version, changed, unknown)
	}
	return nil, p.open.Add(t, changed)
}

// stamp gives a change its SCN, its ROWID and an address that no other has.
func (p *Pipeline) stamp(t *assemble.Transaction, changed *change.Row, row *contents.Row, s *sqlredo.Statement) {
	n := notesOf(t)
	n.last = n.address(row)
	changed.SCN, changed.Address, changed.RowID = row.SCN, n.last, rowIDOf(row, s)
}

// address returns the row's own, unless the transaction's newest change has that.
func (n *notes) address(row *contents.Row) change.Address {
	at := row.Address
	if last := n.last; at.Block == last.Block && at.Offset == last.Offset && at.Sequence == last.Sequence && at.Thread == last.Thread {
		at.Index = max(at.Index, last.Index+1)
	}
	return at
}

func rowIDOf(row *contents.Row, s *sqlredo.Statement) change.RowID {
	id := rowID(row.RowID)
	if !id.Known() && s != nil && len(s.RowID) > 0 {
		return rowID(string(s.RowID))
	}
	return id
}

// rowID returns the zero RowID for a placeholder, which names no segment.
func rowID(text string) change.RowID {
	if id, ok := change.ParseRowID(text); ok && id.Object != 0 {
		return id
	}
	return change.RowID{}
}
