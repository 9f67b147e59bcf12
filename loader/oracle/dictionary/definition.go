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
	var err error
	switch s := ddl.ParseOne(createTableSQL); {
	case s.Kind != ddl.CreateTable:
		err = errors.New("it is not a CREATE TABLE statement")
	case s.Err != nil:
		err = s.Err
	default:
		return SettingsOf(oracle).Define(cmp.Or(owner, s.Owner), cmp.Or(name, s.Name), s.Table), nil
	}
	return nil, change.Stopf("cannot read the definition of %s: %w", tableName{owner, name}, err).
		WithCure("give the table's CREATE TABLE in a Dictionary file")
}

// Define makes a table of a parsed CREATE TABLE.
func (s Settings) Define(owner, name string, table *ddl.Table) *Table {
	t := (&definition{owner: owner, name: name, place: "CREATE TABLE", table: table}).build(s.database(), owner)
	if table.Hidden != "" || table.Organization == ddl.Clustered || slices.ContainsFunc(t.Columns, hasHiddenParts) {
		t.Stored = nil
	}
	t.chooseUnique(table.Uniques)
	return t
}

// chooseUnique gives a table without a key the first unique constraint whose columns are all NOT NULL.
func (t *Table) chooseUnique(uniques []ddl.Key) {
	mayBeNull := func(name string) bool {
		return !slices.ContainsFunc(t.Columns, func(c change.Column) bool { return c.Name == name && c.NotNull })
	}
	for _, unique := range uniques {
		if t.Key == nil && !slices.ContainsFunc(unique.Columns, mayBeNull) {
			t.Constraint = unique
			t.setKey(unique.Columns)
		}
	}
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
	t.RowMovement, t.Cluster = d.table.RowMovement, d.table.Cluster
	var long []int
	for _, stated := range d.table.Columns {
		if stated.Virtual {
			t.Virtual = append(t.Virtual, stated.Name)
			continue
		}
		column := db.stated(stated)
		if isLong(column) {
			long = append(long, len(t.Columns))
		} else {
			t.Stored = append(t.Stored, len(t.Columns))
		}
		t.Columns = append(t.Columns, column)
		if column.IsExtended() {
			t.obstructColumn(len(t.Columns)-1, storedAsLOB(column))
		} else if column.Type == change.XML || hasHiddenParts(column) {
			t.obstruct(unlistedParts(column))
		}
	}
	t.Stored = append(t.Stored, long...)
	// Rows may share a disabled key, and would overwrite each other in a target.
	if !d.table.Key.Disabled {
		t.setKey(d.table.Key.Columns)
	}
	return t
}

func (db *database) stated(c ddl.Column) change.Column {
	column := db.column(c.Name, c.Type, c.Encrypted, 0)
	column.NotNull = c.NotNull || c.Identity || c.DefaultOnNull
	return column
}

// isLong reports whether the column is stored last, wherever it is listed.
func isLong(c change.Column) bool { return c.Type == change.Long || c.Type == change.LongRaw }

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
		if table.Overflow {
			return overflows
		} else if table.Partitioned {
			return "is index-organized with partitions, whose indexes CREATE TABLE text does not tie to it"
		}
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
