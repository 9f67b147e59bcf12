package dictionary

import (
	"cmp"
	"errors"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
)

// Define makes a table of one CREATE TABLE statement, under the given name.
func Define(owner, name, createTableSQL string, oracle grammar.Oracle) (*Table, error) {
	statements, err := ddl.Parse(createTableSQL)
	switch {
	case err != nil:
	case len(statements) != 1 || statements[0].Kind != ddl.CreateTable:
		err = errors.New("it is not one CREATE TABLE statement")
	case statements[0].Err != nil:
		err = statements[0].Err
	default:
		return SettingsOf(oracle).Define(cmp.Or(owner, statements[0].Owner), cmp.Or(name, statements[0].Name), statements[0].Table), nil
	}
	return nil, change.Stopf("cannot read the definition of %s: %w", tableName{owner, name}, err).
		WithCure("give the table's CREATE TABLE in a Dictionary file")
}

// Define makes a table of a parsed CREATE TABLE.
func (s Settings) Define(owner, name string, table *ddl.Table) *Table {
	return (&definition{owner: owner, name: name, place: "CREATE TABLE", table: table}).build(s.database(), owner)
}

// In returns a copy of the table for a schema.
func (t *Table) In(owner string) *Table {
	placed := *t
	placed.Owner = owner
	return &placed
}

// build lays out the stored row as Oracle does for a new table.
func (d *definition) build(db *database, owner string) *Table {
	t := &Table{Table: change.Table{Owner: owner, Name: d.name}, Defined: d.place, problem: d.problem, anySchema: d.owner == ""}
	if d.problem != nil {
		t.Obstacle = "has a definition that cannot be read"
		return t
	}
	t.Partitioned, t.Obstacle = d.table.Partitioned, obstacle(d.table)
	t.IndexOrganized, t.Constraint, t.Settings = d.table.Organization == ddl.IndexOrganized, d.table.Key, db.settings()
	var long []int
	for _, stated := range d.table.Columns {
		if stated.Virtual {
			t.Virtual = append(t.Virtual, stated.Name)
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
