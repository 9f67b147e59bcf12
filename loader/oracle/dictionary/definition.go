package dictionary

import (
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
)

// build lays out the stored row as Oracle does for a new table.
func (d *definition) build(db *database, owner string) *Table {
	t := &Table{Table: change.Table{Owner: owner, Name: d.name}, Defined: d.place, problem: d.problem, anySchema: d.owner == ""}
	if d.problem != nil {
		t.Obstacle = "has a definition that cannot be read"
		return t
	}
	t.Partitioned, t.Obstacle = d.table.Partitioned, obstacle(d.table)
	var long []int
	for _, stated := range d.table.Columns {
		if stated.Virtual {
			continue
		}
		column := db.column(stated.Name, stated.Type, stated.Encrypted, 0)
		column.NotNull = stated.NotNull || stated.Identity || stated.DefaultOnNull
		if column.Type == change.Long || column.Type == change.LongRaw {
			long = append(long, len(t.Columns))
		} else {
			t.Stored = append(t.Stored, len(t.Columns))
		}
		t.Columns = append(t.Columns, column)
		if isExtended(column) {
			t.obstruct(storedAsLOB(column))
		} else if column.Type == change.XML {
			t.obstruct("has the XMLTYPE column " + column.Name + ", whose hidden columns CREATE TABLE does not list")
		}
	}
	t.Stored = append(t.Stored, long...)
	// Rows may share a disabled key, and would overwrite each other in a target.
	if !d.table.Key.Disabled {
		t.setKey(d.table.Key.Columns)
	}
	return t
}

func (t *Table) setKey(names []string) {
	for _, name := range names {
		i := slices.IndexFunc(t.Columns, func(c change.Column) bool { return c.Name == name })
		if i < 0 {
			t.Key = nil
			t.obstruct(virtualKey(name))
			return
		}
		t.Key, t.Columns[i].NotNull = append(t.Key, i), true
	}
}

func obstacle(table *ddl.Table) string {
	switch table.Organization {
	case ddl.IndexOrganized:
		return indexOrganized
	case ddl.Temporary:
		return temporary
	case ddl.External:
		return "is external"
	case ddl.Clustered:
		return "is in a cluster, whose order of columns CREATE TABLE does not settle"
	}
	if table.Hidden != "" {
		return "has hidden columns for " + table.Hidden + ", which CREATE TABLE does not list"
	}
	return ""
}

// isExtended reports whether a column is longer than a row can hold in place.
func isExtended(column change.Column) bool {
	if column.Type == change.Raw || column.Charset == change.AL16UTF16 {
		return column.Length > 2000
	}
	return column.Length > 4000
}
