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
	if ends := parsed.Kind == ddl.DropTable || parsed.Kind == ddl.TruncateTable; (!ends || d.Object == 0) && p.Nameless.MaySelect(d.Table) {
		return change.Stopf("the DDL on %s names no owner, and object %d is gone, so it may or may not be a selected table", d.Table, d.Object).
			WithCure("run without the downstream~ lines until SCN %d is passed", d.SCN)
	}
	d.Owner = contents.UnknownOwner
	return nil
}

// warnOfParts tells of the one kind of change that neither the catalog nor today's ids can find.
func warnOfParts(effect catalog.Effect, d catalog.DDL) {
	if effect.Kind == catalog.Moved && effect.Version.Definition.Partitioned &&
		slices.ContainsFunc(ddl.ParseOne(d.SQL).Changes, func(c ddl.Change) bool { return c.Action == ddl.Partition }) {
		name := effect.Version.Table.FullName()
		slog.Warn(fmt.Sprintf("the partitions of %s change at SCN %d. If that does away with one that was made since the loader last read them, "+
			`changes to it may be missing; "redoload resync FILE %s" mends that`, name, d.SCN, name))
	}
}
