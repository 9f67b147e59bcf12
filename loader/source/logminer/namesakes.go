package logminer

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// LogMiner shows each change under the name that its table has today. So the earlier changes of a
// table that has since been given a selected name look like the selected table's, but for their object id.

// isAnotherTables is for tables of one object. An export's ids may be another database's.
func (p *Pipeline) isAnotherTables(row *contents.Row, version *catalog.Version) bool {
	d := version.Definition
	return p.comparesID(row, d) && !d.Partitioned && !d.IndexOrganized && !slices.Contains(d.Objects, row.Object)
}

func (p *Pipeline) comparesID(row *contents.Row, d *catalog.Definition) bool {
	return p.Database != nil && row.Object != 0 && row.Table != "" && len(d.Objects) > 0
}

func anotherTables(row *contents.Row) error {
	return fmt.Errorf("the change is to object %d, another table that has been given this name", row.Object)
}

// adopt gives object ids to a table that is about to be loaded again. An online
// redefinition may pass a name on without a rename, so no DDL need ever bring them.
func (p *Pipeline) adopt(scn uint64, version *catalog.Version, ids ...uint32) {
	newest := p.Catalog.Named(version.Table.Owner, version.Table.Name, 0)
	if newest == nil {
		return
	}
	d := *newest.Definition
	if ids = slices.DeleteFunc(slices.Clone(ids), func(id uint32) bool { return slices.Contains(d.Objects, id) }); len(ids) > 0 {
		d.Objects = slices.Concat(d.Objects, ids)
		p.Catalog.Replace(&d, max(scn, newest.Since))
	}
}

// newPart is a transaction's first change under an id that its table of several objects is not known to have.
type newPart struct {
	at      contents.Row
	version *catalog.Version
}

// noteNewPart keeps a change for checkNewParts, since partitions also come without DDL.
func (p *Pipeline) noteNewPart(t *assemble.Transaction, version *catalog.Version, row *contents.Row) {
	d, n := version.Definition, notesOf(t)
	if !d.Partitioned && !d.IndexOrganized || !p.comparesID(row, d) || p.ownParts[row.Object] || p.Catalog.Object(row.Object, row.SCN) != nil {
		return
	}
	if n.newParts == nil {
		n.newParts = map[uint32]newPart{}
	}
	if _, noted := n.newParts[row.Object]; !noted {
		n.newParts[row.Object] = newPart{contents.Row{SCN: row.SCN, Address: row.Address, Object: row.Object}, version}
	}
}

// checkNewParts asks the database whose they are.
func (p *Pipeline) checkNewParts(ctx context.Context, t *assemble.Transaction) error {
	parts := notesOf(t).newParts
	if len(parts) == 0 {
		return nil
	}
	asked := map[string]*catalog.Definition{}
	for _, id := range slices.Sorted(maps.Keys(parts)) {
		part := parts[id]
		d, name := part.version.Definition, part.version.Table.FullName()
		today, known := asked[name]
		if !known {
			var err error
			if today, err = p.Database.Table(ctx, d.Owner, d.Name); err != nil {
				return err
			}
			asked[name] = today
		}
		if today == nil || !slices.Contains(today.Objects, id) || slices.Contains(d.Objects, today.Objects[0]) {
			p.ownParts[id] = true
		} else if p.fail(t, name, &part.at, anotherTables(&part.at)); p.reloading[name] {
			p.adopt(part.at.SCN, part.version, today.Objects...)
		}
	}
	return nil
}

// warnOfNamesake comes with a rename to a selected name, where no id has kept the renamed table's earlier changes apart.
func (p *Pipeline) warnOfNamesake(d catalog.DDL) {
	for _, c := range ddl.ParseOne(d.SQL).Changes {
		name := d.Owner + "." + c.To
		if c.Action != ddl.RenameTable || !p.Catalog.Selects(d.Owner, c.To) || p.reloading[name] || p.Nameless != nil {
			continue
		}
		if v := p.Catalog.Object(d.Object, d.SCN); p.Database == nil || v != nil && v.Table.Name == c.To {
			slog.Warn(fmt.Sprintf("a table is renamed to %s at SCN %d; its changes from before that may have been delivered under this name, "+
				"in place of those of the table that had it then", name, d.SCN))
		}
	}
}
