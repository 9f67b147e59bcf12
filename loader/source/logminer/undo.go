package logminer

import (
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

// undoDepth bounds the search for the change that an undo row takes back. That is
// the newest one, but for changes that get no undo row.
const undoDepth = 1000

// undo takes back the newest change that the row is the inverse of.
func (p *Pipeline) undo(t *assemble.Transaction, version *catalog.Version, row *contents.Row) (fault, err error) {
	if err := p.endStatement(t); err != nil {
		return nil, err
	}
	n, op, id, table := notesOf(t), change.Update, rowID(row.RowID), version.Table
	switch row.Code {
	case contents.Insert:
		op = change.Delete
	case contents.Delete:
		op = change.Insert
	}
	// Without a ROWID to compare, only being the table's newest shows that a change is the one.
	newest, doubtful, at, searched := true, false, change.Address{}, 0
	// related says that there is a change which the row might be about, and stays that it is about a part of one.
	var related, stays bool
	found, err := p.open.UndoMatch(t, undoDepth, func(done *change.Row) bool {
		if searched++; stays || done.Table.Name != table.Name || done.Table.Owner != table.Owner {
			return false
		}
		blind := !done.RowID.Known() || !id.Known()
		matches := done.Op == op && (blind || done.RowID == id)
		newest, doubtful, at = false, matches && blind && !newest, done.Address
		related = related || blind || done.RowID == id || done.Op == op
		if matches && n.lobs != nil {
			stays, fault = p.undoPart(n, version, row, at)
		}
		return matches && !stays
	})
	if n.lobs != nil && found {
		n.lobs.fetches.undo(at)
		n.lobs.calls.undo(table, t.Rows()-(searched-1))
		delete(n.lobs.written, at)
	}
	switch {
	case doubtful:
		fault = fmt.Errorf("a partial rollback takes back the %s of ROWID %s, and LogMiner does not show which change that is", op, id)
	case found || stays || err != nil || t.Incomplete:
	case op == change.Delete && !related && (searched == t.Rows() || !n.deletes):
		// With no delete to take back, it is an insert that a constraint has refused.
	default:
		fault = fmt.Errorf("a partial rollback takes back the %s of ROWID %s, but the transaction has no such change", op, id)
	}
	return fault, err
}

// undoPart reports whether an undo row names only some of the LOBs that the update at an address wrote. Two statements
// that write different LOBs of one row, one after the other, look like one. That is a fault unless nothing reads those of the later.
func (p *Pipeline) undoPart(n *notes, version *catalog.Version, undo *contents.Row, at change.Address) (part bool, fault error) {
	written := n.lobs.written[at]
	if len(written) < 2 {
		return false, nil
	}
	var set []sqlredo.Column
	if parsed, err := p.parser.Parse(undo.Code, undo.SQL); err == nil {
		set = parsed.Set
	}
	left := slices.Clone(written)
	for _, named := range set {
		if column, _, err := p.images.locate(p.images.of(version), named.Name); err == nil {
			left = slices.DeleteFunc(left, func(i int) bool { return i == column })
		}
	}
	switch {
	case len(left) == 0:
		return false, nil
	case len(left) == len(written):
		name := version.Table.FullName()
		n.warn(name, fmt.Sprintf("%s %s: a partial rollback of ROWID %s does not say which LOBs it takes back, so all that the update wrote are "+
			"left out. If two statements wrote them, the first one's value is missing; then %s", name, place(undo), undo.RowID, p.tableCure(name)))
		return false, nil
	case slices.ContainsFunc(written, func(i int) bool { return !version.Unread[i] && !slices.Contains(left, i) }):
		return true, errors.New("a partial rollback takes back some of the LOBs that seemed to be one statement's")
	}
	n.lobs.written[at] = left
	return true, nil
}
