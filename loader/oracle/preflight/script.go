package preflight

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/mapping"
)

// Script returns what a DBA runs in SQL*Plus to set the source up, and its downstream if it has one.
// It needs no connection, and never holds the password. With oracle~pdb it is for a CDB.
func Script(plan *grammar.Plan) string {
	x := &script{plan: plan, site: siteOf(plan.Input.Oracle)}
	switch {
	case plan.Input.Kind == grammar.InputXStream:
		x.xstream()
	case plan.Input.Oracle.Downstream != nil:
		x.miningPair()
	default:
		fmt.Fprintf(x, "-- Sets up the source of loader %s. Run it as SYSDBA in SQL*Plus", plan.Name)
		if plan.Input.Oracle.Connection.Connect != "" {
			x.WriteString(", which asks for the password.\n")
			x.WriteString("-- On Amazon RDS, \"redoload check --connect\" prints the calls that replace ALTER DATABASE.\nSET VERIFY OFF\n")
		} else {
			x.WriteString(". In a CDB, run the last section in the tables' container.\n")
		}
		x.source()
	}
	return x.String()
}

func (x *script) miningPair() {
	fmt.Fprintf(x, "-- Sets up the source of loader %s, and the downstream database that mines its archived logs.\n", x.plan.Name)
	x.begin()
	x.asSYSDBA("source")
	x.source()
	x.askOfTransport()
	x.asSYSDBA("downstream")
	x.archiving()
	x.miningUser()
	x.transport(grammar.ModeArchivedLog)
	x.section("Start the loader after this: a log from before the transport never arrives.", switchLog)
	x.laterOnSource()
	x.WriteString("-- The downstream needs nothing for it.\n")
}

func (x *script) miningUser() {
	s := x.site
	x.section(s.createUser(s.grant("CREATE SESSION, SELECT ANY TRANSACTION, SELECT_CATALOG_ROLE"), s.grantOnSys("EXECUTE", "DBMS_LOGMNR")))
	x.section("From 12.1 on; 11.2 has no such privilege.", s.grant("LOGMINING"))
}

// source is for LogMiner and the redo reader.
func (x *script) source() {
	plan, s, native := x.plan, x.site, x.plan.Input.Kind == grammar.InputRedo
	x.archiving()
	x.section(map[bool]string{false: "LogMiner", true: "The redo reader"}[native]+" needs minimal supplemental logging.", s.minimalLogging()...)
	x.section("Without this, the rows of a NOLOGGING direct load never arrive.", "ALTER DATABASE FORCE LOGGING;")
	switch {
	case !native:
		if plan.Input.Oracle.Downstream == nil {
			x.miningUser()
		} else {
			x.section(s.createUser(s.grant("CREATE SESSION, SELECT_CATALOG_ROLE")))
		}
		x.section("For initial loads and LOBs. SELECT and FLASHBACK on each selected table will do instead.", s.grant(loadPrivileges(plan)))
	case plan.Input.Oracle.Connection.Connect != "":
		x.section(s.createUser(s.grant("CREATE SESSION, SELECT_CATALOG_ROLE")))
		x.section("Only for initial loads. SELECT and FLASHBACK on each selected table will do instead.", s.grant(loadPrivileges(plan)))
	}
	wholeRows := "Updates log whole rows. (PRIMARY KEY) will do for a table with a key, where the changed columns are enough."
	for _, at := range mapping.MayNeedAll(plan) {
		wholeRows += fmt.Sprintf("\n-- It will not do for the tables of %s, unless that line uses only the key.", at)
	}
	if plan.Output.Messages.Format == grammar.Debezium {
		wholeRows = "Updates log whole rows, which Debezium messages need."
	}
	x.section(wholeRows, s.inPDB(tableLogging(plan.Selection)...)...)
}

// createUser returns a section that makes the loader's user, with these grants.
func (s site) createUser(grants ...string) (comment, statements string) {
	user := append([]string{fmt.Sprintf(`CREATE USER %s IDENTIFIED BY "&password"%s;`, identifier(s.user), s.containers())}, grants...)
	if comment = "The loader's user."; s.root {
		user = append(user, s.grant("SET CONTAINER"), "ALTER USER "+identifier(s.user)+" SET CONTAINER_DATA = ALL CONTAINER = CURRENT;")
		if comment += " It is a common one, so its name starts with C##."; !strings.HasPrefix(s.user, "C##") {
			comment += "\n-- THIS NAME DOES NOT: change oracle~user first, or Oracle refuses it with ORA-65096."
		}
	}
	return comment, strings.Join(user, "\n")
}

// tableLogging has a statement for each table that is named, and a loop for the patterns.
func tableLogging(selection grammar.Selection) []string {
	var statements, patterns []string
	for _, p := range selection.Tables {
		if p.Owner == "" || strings.Contains(p.Owner+p.Table, "*") {
			patterns = append(patterns, condition(p))
		} else if line := addLogging(tableName(p.Owner, p.Table), logsAll) + ";"; selection.Selects(p.Owner, p.Table) && !slices.Contains(statements, line) {
			statements = append(statements, line)
		}
	}
	if len(patterns) == 0 {
		return statements
	}
	statements = append(statements, "BEGIN",
		"  FOR t IN (SELECT owner, table_name FROM dba_tables d",
		"             WHERE temporary = 'N' AND nested = 'NO' AND secondary = 'N' AND dropped = 'NO' AND iot_name IS NULL",
		"               AND ("+strings.Join(patterns, "\n                 OR ")+")")
	for _, p := range selection.Excludes {
		statements = append(statements, "               AND NOT ("+condition(p)+")")
	}
	return append(statements,
		"               AND NOT EXISTS (SELECT 1 FROM dba_external_tables x WHERE x.owner = d.owner AND x.table_name = d.table_name)",
		"               AND NOT EXISTS (SELECT 1 FROM dba_log_groups g WHERE g.owner = d.owner AND g.table_name = d.table_name",
		"                                  AND g.log_group_type = 'ALL COLUMN LOGGING'))",
		"  LOOP",
		"    EXECUTE IMMEDIATE '"+addLogging(`"' || t.owner || '"."' || t.table_name || '"`, logsAll)+"';",
		"  END LOOP;", "END;", "/")
}

// condition is a pattern in SQL.
func condition(p grammar.Pattern) string {
	match := func(column, pattern string) string {
		if !strings.Contains(pattern, "*") {
			return column + " = " + literal(pattern)
		}
		return column + " LIKE " + literal(strings.NewReplacer(`\`, `\\`, "%", `\%`, "_", `\_`, "*", "%").Replace(pattern)) + ` ESCAPE '\'`
	}
	owner := match("owner", cmp.Or(p.Owner, "*"))
	if p.Owner == "" || strings.Contains(p.Owner, "*") {
		owner += " AND owner NOT IN (SELECT owner FROM dba_logstdby_skip WHERE statement_opt = 'INTERNAL SCHEMA')"
	}
	return owner + " AND " + match("table_name", p.Table)
}
