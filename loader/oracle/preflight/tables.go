package preflight

import (
	"context"
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/mapping"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
)

// longestName is the most characters in a name that LogMiner can handle.
const longestName = 30

// logging is which unchanged columns the redo of an update holds.
type logging uint8

const (
	logsNothing logging = iota
	logsKey
	logsAll
)

func level(keys, all string) logging {
	switch {
	case all == "YES":
		return logsAll
	case keys == "YES":
		return logsKey
	}
	return logsNothing
}

func (c *checker) checkTables(ctx context.Context, everywhere logging) error {
	tables, err := catalog.Read(ctx, c.tables, c.plan.Selection)
	if err != nil {
		return err
	}
	c.selected = tables
	c.checkSelection(tables)
	groups, err := query(ctx, c.tables,
		"SELECT owner, table_name, log_group_type FROM dba_log_groups WHERE log_group_type IN ('ALL COLUMN LOGGING', 'PRIMARY KEY LOGGING')")
	if err != nil {
		return err
	}
	logged := map[[2]string]logging{}
	for _, group := range groups {
		name, has := [2]string(group), logsKey
		if group[2] == "ALL COLUMN LOGGING" {
			has = logsAll
		}
		logged[name] = max(logged[name], has)
	}
	if c.site.root || c.native && c.tables.Facts().CDB {
		if everywhere, err = c.containerLogging(ctx, everywhere); err != nil {
			return err
		}
	}
	for _, t := range tables {
		c.checkLogging(t, max(everywhere, logged[[2]string{t.Owner, t.Name}]))
		if !c.native && !c.xstream() {
			c.checkColumns(t)
			c.checkMinedElsewhere(t)
		}
	}
	if err := c.warnOfIdentities(ctx, tables); err != nil {
		return err
	}
	if err := c.warnOfUnprovenKeys(ctx, tables); err != nil {
		return err
	}
	if err := c.warnOfPolicies(ctx, tables); err != nil {
		return err
	}
	return c.checkTableGrants(ctx, tables)
}

// checkSelection leaves it to the source of a resuming loader to refuse the lines that are new.
func (c *checker) checkSelection(tables []*catalog.Definition) {
	selection := c.plan.Selection
	if c.resuming {
		for _, p := range catalog.Unmatched(tables, selection) {
			warn(fmt.Sprintf("%s: Table %s matches no table in the database", p.At, p),
				"it may have been dropped or renamed", "remove the line once the loader has caught up")
		}
		if selection.Tables = nil; len(tables) == 0 {
			return
		}
	}
	if err := catalog.CheckFor(c.plan, tables, selection); c.plan.Input.Oracle.Downstream != nil {
		c.note(err)
	} else if err != nil {
		c.failures = append(c.failures, err)
	}
}

// containerLogging adds what is set for the whole pluggable database, which V$DATABASE does not show.
func (c *checker) containerLogging(ctx context.Context, everywhere logging) (logging, error) {
	const noView = 942
	rows, err := query(ctx, c.tables, "SELECT primary_key, all_column FROM dba_supplemental_logging")
	if session.Code(err) == noView {
		return everywhere, nil // each table then has to have its own
	}
	for _, row := range rows {
		everywhere = max(everywhere, level(row[0], row[1]))
	}
	return everywhere, err
}

func (c *checker) checkLogging(t *catalog.Definition, has logging) {
	needs, what := logsKey, t.FullName()+" does not log its key"
	if len(t.Key) == 0 {
		needs, what = logsAll, t.FullName()+" has no key, and does not log all columns"
	}
	if line := c.plan.KeyOf(t.Owner, t.Name); line != nil {
		outside := slices.ContainsFunc(line.Columns, func(name string) bool {
			return !slices.ContainsFunc(t.Key, func(column int) bool { return t.Columns[column].Name == name })
		})
		if len(line.Columns) == 0 {
			if needs = logsNothing; t.IndexOrganized {
				cure := "-- take it out of that line, so that its own key is used"
				if line.Implied {
					cure = "-- put Primary Key~TABLE~ROWID lines for the other tables in place of that line"
				}
				c.fail(fmt.Sprintf("%s is index-organized, but %s keys it by ROWID", t.FullName(), line.Tables.At), "its rows have no ROWID that stays", cure)
			}
		} else if outside {
			needs, what = logsAll, fmt.Sprintf("%s does not log all columns, but %s names a key that is not its own", t.FullName(), line.Tables.At)
		}
	}
	why := "the target could not tell which row is meant"
	for _, m := range mapping.Outlines(c.plan, []*change.Table{&t.Table}) {
		wants, lacks := logsKey, "its key"
		if m.Logs.All {
			wants, lacks = logsAll, "all columns"
		}
		if m.Logs.Column != "" && wants > needs {
			needs, what = wants, t.FullName()+" does not log "+lacks
			why = fmt.Sprintf("the %s at %s would lack the column %s", m.Logs.Why, m.Logs.At, m.Logs.Column)
		}
	}
	if c.plan.Output.Messages.Format == grammar.Debezium {
		needs, what, why = logsAll, t.FullName()+" does not log all columns", "a Debezium message could not hold the whole row"
	}
	if c.xstream() {
		needs, what, why = logsAll, t.FullName()+" does not log all columns", "XStream could not send the whole row"
	}
	if has < needs {
		c.fail(what, "redo for an UPDATE omits unchanged columns, so "+why, c.site.inPDB(addLogging(tableName(t.Owner, t.Name), needs)+";")...)
	}
}

func addLogging(table string, needs logging) string {
	return fmt.Sprintf("ALTER TABLE %s ADD SUPPLEMENTAL LOG DATA (%s) COLUMNS", table, map[logging]string{logsKey: "PRIMARY KEY", logsAll: "ALL"}[needs])
}

func (c *checker) checkColumns(t *catalog.Definition) {
	const unsupported = "LogMiner shows every change to the table as UNSUPPORTED"
	table := tableName(t.Owner, t.Name)
	exclude := "-- or leave the table out with Exclude~" + table
	if len([]rune(t.Name)) > longestName {
		c.fail(fmt.Sprintf("the name of %s has more than %d characters", t.FullName(), longestName), unsupported,
			c.site.inPDB("ALTER TABLE "+table+" RENAME TO shorter_name;", exclude)...)
	}
	for _, column := range t.Columns {
		if len([]rune(column.Name)) > longestName {
			c.fail(fmt.Sprintf("the name of the column %s of %s has more than %d characters", column.Name, t.FullName(), longestName), unsupported,
				c.site.inPDB("ALTER TABLE "+table+" RENAME COLUMN "+identifier(column.Name)+" TO shorter_name;", exclude)...)
		}
		if column.Type == change.Boolean {
			c.fail(fmt.Sprintf("the column %s of %s is a BOOLEAN", column.Name, t.FullName()), unsupported,
				"replace the column by a NUMBER(1), or leave the table out with Exclude~"+table)
		}
	}
}

func (c *checker) warnOfIdentities(ctx context.Context, tables []*catalog.Definition) error {
	if c.tables.Facts().Major < 12 || c.native || c.xstream() {
		return nil
	}
	rows, err := query(ctx, c.tables, "SELECT owner, table_name, column_name FROM dba_tab_cols WHERE identity_column = 'YES' ORDER BY owner, table_name")
	for _, row := range rows {
		if slices.ContainsFunc(tables, func(t *catalog.Definition) bool { return t.Owner == row[0] && t.Name == row[1] }) {
			warn(fmt.Sprintf("%s.%s has the identity column %s", row[0], row[1], row[2]),
				"Oracle's manual says that LogMiner ignores such a table; the run stops if a change comes as UNSUPPORTED")
		}
	}
	return err
}

// warnOfUnprovenKeys finds primary keys that were enabled with NOVALIDATE. A unique index proves the old rows too.
func (c *checker) warnOfUnprovenKeys(ctx context.Context, tables []*catalog.Definition) error {
	rows, err := query(ctx, c.tables, `SELECT k.owner, k.table_name, k.constraint_name FROM dba_constraints k
		WHERE k.constraint_type = 'P' AND k.status = 'ENABLED' AND k.validated <> 'VALIDATED' AND NOT EXISTS (
			SELECT 1 FROM dba_indexes i
			WHERE i.table_owner = k.owner AND i.table_name = k.table_name AND i.index_name = k.index_name AND i.uniqueness = 'UNIQUE')
		ORDER BY k.owner, k.table_name`)
	for _, row := range rows {
		owner, name := row[0], row[1]
		if c.plan.KeyOf(owner, name) == nil && slices.ContainsFunc(tables, func(t *catalog.Definition) bool { return t.Owner == owner && t.Name == name }) {
			c.warn(fmt.Sprintf("the primary key of %s.%s is not validated", owner, name), "older rows may share a key, and would become one row in a copy",
				c.site.inPDB(fmt.Sprintf("ALTER TABLE %s MODIFY CONSTRAINT %s VALIDATE;", tableName(owner, name), identifier(row[2])),
					"-- or name a key that is unique, with Primary Key~"+tableName(owner, name)+"~COLUMN,...")...)
		}
	}
	return err
}
