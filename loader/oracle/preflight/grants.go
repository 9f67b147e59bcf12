package preflight

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/state"
)

func miningViews() []string {
	return strings.Fields(`V$DATABASE V$DATABASE_INCARNATION V$THREAD V$LOG V$LOGFILE V$ARCHIVED_LOG V$LOGMNR_CONTENTS GV$TRANSACTION`)
}

func (c *checker) catalogViews() []string {
	views := strings.Fields(`DBA_TABLES DBA_TAB_COLS DBA_OBJECTS DBA_CONSTRAINTS DBA_CONS_COLUMNS DBA_INDEXES
		DBA_ENCRYPTED_COLUMNS DBA_LOG_GROUPS DBA_EXTENTS`)
	if c.native {
		return append(views, "DBA_LOBS")
	}
	return views
}

// checkViews tries each view, since a grant may come by many ways. It returns those that cannot be read.
func (c *checker) checkViews(ctx context.Context, s *session.Session, views []string) (map[string]bool, error) {
	const noView, noPrivilege, noMining = 942, 1031, 1306
	unreadable := map[string]bool{}
	var names, cure []string
	for _, view := range views {
		switch _, err := query(ctx, s, "SELECT 1 FROM "+view+" WHERE 1 = 0"); session.Code(err) {
		case noView, noPrivilege:
			unreadable[view], names = true, append(names, view)
			cure = append(cure, c.site.grantOnSys("SELECT", strings.Replace(view, "V$", "V_$", 1)))
		case noMining:
		default:
			if err != nil {
				return nil, err
			}
		}
	}
	if len(names) > 0 {
		c.fail(fmt.Sprintf("%s cannot read %s", c.site.user, strings.Join(names, ", ")),
			"the loader finds the logs and the tables through these views", c.site.inRoot(cure...)...)
	}
	return unreadable, nil
}

// checkMiningGrants returns the views that cannot be read.
func (c *checker) checkMiningGrants(ctx context.Context) (map[string]bool, error) {
	if c.native {
		return c.checkViews(ctx, c.mining, []string{"V$DATABASE", "V$THREAD", "GV$TRANSACTION"})
	}
	if c.plan.Input.Oracle.Downstream != nil {
		return c.checkViews(ctx, c.mining, listingViews(c.mining.Facts().CDB))
	}
	if err := c.checkMayMine(ctx); err != nil {
		return nil, err
	}
	return c.checkViews(ctx, c.mining, miningViews())
}

func (c *checker) checkMayMine(ctx context.Context) error {
	held, err := privileges(ctx, c.mining)
	if err != nil {
		return err
	}
	needed := "LOGMINING"
	if c.mining.Facts().Major < 12 {
		needed = "SELECT ANY TRANSACTION"
	}
	if !held[needed] {
		c.fail(c.site.user+" lacks the privilege "+needed, "LogMiner shows no changes without it", c.site.inRoot(c.site.grant(needed))...)
	}
	procedures, err := query(ctx, c.mining, "SELECT object_name FROM all_procedures WHERE owner = 'SYS' AND object_name = 'DBMS_LOGMNR'")
	if err != nil {
		return err
	}
	if len(procedures) == 0 {
		c.fail(c.site.user+" cannot run DBMS_LOGMNR", "that package starts the mining", c.site.inRoot(c.site.grantOnSys("EXECUTE", "DBMS_LOGMNR"))...)
	}
	return nil
}

func privileges(ctx context.Context, s *session.Session) (map[string]bool, error) {
	rows, err := query(ctx, s, "SELECT privilege FROM session_privs")
	held := map[string]bool{}
	for _, row := range rows {
		held[row[0]] = true
	}
	return held, err
}

// checkTableGrants fails for the tables that will be read, and warns of the others.
func (c *checker) checkTableGrants(ctx context.Context, tables []*catalog.Definition) error {
	held, err := privileges(ctx, c.tables)
	selectsAny := held["SELECT ANY TABLE"] && (held["LOCK ANY TABLE"] || c.native)
	if err != nil || selectsAny && held["FLASHBACK ANY TABLE"] {
		return err
	}
	rows, err := query(ctx, c.tables,
		"SELECT table_schema, table_name, privilege FROM all_tab_privs WHERE privilege IN ('SELECT', 'FLASHBACK') AND table_schema <> 'SYS'")
	if err != nil {
		return err
	}
	granted := map[[3]string]bool{}
	for _, row := range rows {
		granted[[3]string(row)] = true
	}
	requests, err := state.Requests(c.plan.State)
	if err != nil {
		return err
	}
	var spared int
	for _, t := range tables {
		var missing []string
		// SELECT on the table itself also allows the lock.
		if !granted[[3]string{t.Owner, t.Name, "SELECT"}] && !selectsAny {
			missing = append(missing, "SELECT")
		}
		if !granted[[3]string{t.Owner, t.Name, "FLASHBACK"}] && !held["FLASHBACK ANY TABLE"] {
			missing = append(missing, "FLASHBACK")
		}
		if len(missing) == 0 || t.Owner == c.site.user {
			continue
		}
		harm := "its load locks it briefly, and reads it as of an SCN"
		if c.native {
			harm = "its load reads it as of an SCN"
		}
		switch {
		case c.plan.Start.Kind == grammar.StartSnapshot:
		case slices.ContainsFunc(requests, func(r state.Request) bool { return r.Table == t.FullName() }):
		case c.native:
			spared++
			continue
		case slices.ContainsFunc(t.Columns, func(column change.Column) bool { return column.Type.IsLOB() }):
			harm = "a LOB that the redo holds only in part is read from the table, as of the commit"
		case c.plan.Start.Kind == grammar.StartNow && missing[0] == "SELECT":
			harm = "Start~now locks it briefly, to hold off DDL while its definition is read"
		default:
			spared++
			continue
		}
		list := strings.Join(missing, ", ")
		c.fail(fmt.Sprintf("%s lacks %s on %s", c.site.user, list, t.FullName()), harm,
			c.site.inPDB(fmt.Sprintf("GRANT %s ON %s TO %s;", list, tableName(t.Owner, t.Name), identifier(c.site.user)))...)
	}
	if spared > 0 {
		c.warn(fmt.Sprintf("%s cannot read %d of the selected tables as of an SCN", c.site.user, spared),
			"streaming does without that, but the load of a table that is added or resynced would fail", c.site.inRoot(c.site.grant(loadPrivileges(c.plan)))...)
	}
	return nil
}
