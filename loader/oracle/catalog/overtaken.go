package catalog

import (
	"cmp"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
)

// Overtaken returns the table of a statement that is older than its definition, if the statement may change what
// earlier rows hold; otherwise nil. Apply passes over such a statement, so a target does not hear of it.
func (c *Catalog) Overtaken(d DDL) *Version {
	s := ddl.ParseOne(d.SQL)
	v := c.Named(cmp.Or(s.Owner, d.Owner), cmp.Or(s.Name, d.Table), 0)
	if s.Kind != ddl.AlterTable || v == nil || d.SCN == 0 || v.Since < d.SCN {
		return nil
	}
	if !(applying{Catalog: c, ddl: d}).concerns(name{v.Table.Owner, v.Table.Name}) {
		return nil
	}
	misleads := func(c ddl.Change) bool {
		if c.Action == ddl.DropColumn || c.Action == ddl.SetUnused {
			return slices.ContainsFunc(v.Definition.Columns, func(column change.Column) bool { return column.Name == c.Name })
		}
		return c.Action == ddl.RenameColumn || c.Action == ddl.AddColumn && !c.Column.Virtual && (c.Column.Default || c.Column.Identity)
	}
	if s.Err == nil && !slices.ContainsFunc(s.Changes, misleads) {
		return nil
	}
	return v
}
