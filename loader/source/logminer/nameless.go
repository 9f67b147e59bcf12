package logminer

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// Nameless answers for rows that were mined without a dictionary. All of them name
// columns by their place, so that is no sign that a table has been altered.
type Nameless interface {
	// Unaltered reports whether a row's table is known to have had no DDL since the row.
	Unaltered(row *contents.Row) bool
	// Owner returns the owner of an object, or "" if it is gone.
	Owner(ctx context.Context, object uint32) (string, error)
	// MaySelect reports whether a table of this name is selected in any schema.
	MaySelect(table string) bool
}

// early is a transaction's first change to a table whose definition is known only from a later SCN on.
type early struct {
	at    contents.Row
	since uint64
}

// noteEarly keeps a change for checkEarly, unless its table is known to be as it was then.
func (p *Pipeline) noteEarly(t *assemble.Transaction, name string, version *catalog.Version, row *contents.Row) {
	n := notesOf(t)
	if _, noted := n.early[name]; noted || row.SCN >= version.Since || p.Nameless.Unaltered(row) {
		return
	}
	if n.early == nil {
		n.early = map[string]early{}
	}
	n.early[name] = early{contents.Row{SCN: row.SCN, Address: row.Address}, version.Since}
}

// checkEarly trusts a definition that was read while the transaction was open, since its locks have held off DDL.
func (p *Pipeline) checkEarly(t *assemble.Transaction, commit uint64) {
	for name, e := range notesOf(t).early {
		if commit <= e.since {
			p.fail(t, name, &e.at, fmt.Errorf("its definition is known only from SCN %d on, and LAST_DDL_TIME does not rule out "+
				"that it had other columns at this change", e.since))
		}
	}
}

// nameDDL finds the owner that neither LogMiner nor the statement gives. A guess could empty another schema's namesake.
func (p *Pipeline) nameDDL(ctx context.Context, d *catalog.DDL) (err error) {
	if d.Owner != "" && d.Owner != contents.UnknownOwner {
		return nil
	}
	parsed := ddl.ParseOne(d.SQL)
	d.Owner, d.Table = parsed.Owner, parsed.Name
	onTable := []ddl.Kind{ddl.CreateTable, ddl.AlterTable, ddl.DropTable, ddl.TruncateTable, ddl.FlashbackTable, ddl.DropSnapshot}
	if d.Owner != "" || !slices.Contains(onTable, parsed.Kind) {
		return nil
	}
	if v := p.Catalog.Object(d.Object, d.SCN); v != nil {
		d.Owner = v.Table.Owner
		return nil
	}
	if d.Owner, err = p.Nameless.Owner(ctx, d.Object); err != nil || d.Owner != "" {
		return err
	}
	// The catalog has the ids of the selected tables, so ending another object, or its rows, does not concern it.
	if ends := parsed.Kind == ddl.DropTable || parsed.Kind == ddl.TruncateTable; (!ends || d.Object == 0) && p.mayConcern(parsed) {
		return change.Stopf("the DDL on %s names no owner, and object %d is gone, so it may or may not concern a selected table", d.Table, d.Object).
			WithCure("run without the downstream~ lines until SCN %d is passed", d.SCN)
	}
	d.Owner = contents.UnknownOwner
	return nil
}

// mayConcern reports whether any table that a statement names without an owner may be a selected one.
func (p *Pipeline) mayConcern(s ddl.Statement) bool {
	named := append([]ddl.Name{{Table: s.Name}}, s.Others...)
	for _, c := range s.Changes {
		if c.Action == ddl.RenameTable {
			named = append(named, ddl.Name{Table: c.To})
		} else if c.Other.Table != "" {
			named = append(named, c.Other)
		}
	}
	return slices.ContainsFunc(named, func(n ddl.Name) bool { return n.Owner == "" && p.Nameless.MaySelect(n.Table) })
}

// warnOfParts tells of the one kind of change that neither the catalog nor today's ids can find.
func warnOfParts(effect catalog.Effect, d catalog.DDL) {
	switch name := effect.Version.Table.FullName(); {
	case !effect.Version.Definition.Partitioned:
	case effect.Kind == catalog.Dropped:
		slog.Warn(fmt.Sprintf("%s is dropped or renamed at SCN %d. If it had a partition that was made since the loader last read them, "+
			"changes to that may be missing", name, d.SCN))
	case effect.Kind == catalog.Moved && slices.ContainsFunc(ddl.ParseOne(d.SQL).Changes, func(c ddl.Change) bool { return c.Action == ddl.Partition }):
		slog.Warn(fmt.Sprintf("the partitions of %s change at SCN %d. If that does away with one that was made since the loader last read them, "+
			`changes to it may be missing; "redoload resync FILE %s" mends that`, name, d.SCN, name))
	}
}

// passLOBs reports whether a row changes nothing but LOBs, or takes such a change back. Without a dictionary some of those
// changes do not show, and the undo row of one would cancel an earlier update. So none counts; nothing reads these LOBs.
func (p *Pipeline) passLOBs(t *assemble.Transaction, version *catalog.Version, row *contents.Row) (passed bool, fault error) {
	l := p.images.of(version)
	switch {
	case !l.hasLOBs || row.Code < contents.Update || row.Code == contents.Unsupported:
		return false, nil
	case row.Code > contents.Update:
		return true, nil
	}
	s, err := p.parser.Parse(row.Code, row.SQL)
	if err != nil || len(s.Set) == 0 || row.Status == notGuaranteed {
		return true, fmt.Errorf("LogMiner does not show which columns an update sets (status %d, %q)", row.Status, row.Info)
	}
	for _, set := range s.Set {
		if i, _, err := p.images.locate(l, set.Name); err != nil || i >= 0 && !version.Table.Columns[i].HasLocator() {
			return false, nil //nolint:nilerr // decoding the row reports it
		}
	}
	// The update that closes an insert has the ROWID which that lacks.
	if !row.Undo && p.inLOB(t) {
		open := notesOf(t).lobs.statement
		if changed, _, err := p.images.row(version, s); err == nil && open.sameRow(changed) && open.isClosedBy(changed) {
			open.row.RowID, open.open = rowID(row.RowID), false
		}
	}
	return true, nil
}
