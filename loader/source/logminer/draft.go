package logminer

import (
	"encoding/binary"
	"slices"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/loader/source/logminer/sqlredo"
)

// A draft is the number of a table version's layout, and the packed change.
const draftHeader = 4

// Draft parses a plain insert, update or delete ahead of its turn, and sets the row's Draft, reusing its memory.
// It changes no transaction, so the row need never be given to Row. A row that needs care gets
// no draft, and one that is outdated by its turn is ignored: the result is that of the text alone.
func (p *Pipeline) Draft(row *contents.Row) {
	row.Draft = row.Draft[:0]
	if row.Code < contents.Insert || row.Code > contents.Update || row.Object == 0 || row.Undo || row.Continues || row.Status == notGuaranteed {
		return
	}
	version := p.Catalog.Object(row.Object, row.SCN)
	if version == nil || p.images.of(version).hasLOBs {
		return
	}
	s, err := p.parser.Parse(row.Code, row.SQL)
	if err != nil || s.Op > sqlredo.Delete || p.predates(row, version, s) {
		return
	}
	changed, unknown, fault := p.images.row(version, s)
	if fault != nil || len(unknown) > 0 ||
		slices.ContainsFunc(changed.Before, change.Value.IsSpilled) || slices.ContainsFunc(changed.After, change.Value.IsSpilled) {
		return
	}
	changed.SCN, changed.Address, changed.RowID = row.SCN, row.Address, rowIDOf(row, s)
	row.Draft = assemble.Pack(binary.LittleEndian.AppendUint32(row.Draft, p.images.of(version).number), changed)
}

// draftHolds reports whether the row has a draft, and parsing it now would give the same.
func (p *Pipeline) draftHolds(t *assemble.Transaction, version *catalog.Version, row *contents.Row) bool {
	n := notesOf(t)
	return len(row.Draft) > 0 && version != nil && binary.LittleEndian.Uint32(row.Draft) == p.images.of(version).number &&
		n.lobs == nil && n.address(row) == row.Address
}

func (p *Pipeline) addDraft(t *assemble.Transaction, version *catalog.Version, row *contents.Row) error {
	notesOf(t).last = row.Address
	return p.open.AddPacked(t, p.open.TableID(version.Table), row.Draft[draftHeader:])
}
