package preflight_test

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/preflight"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

func plan(t *testing.T, lines ...string) *grammar.Plan {
	t.Helper()
	path := filepath.Join(t.TempDir(), "load.ini")
	if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, "output~") }) {
		lines = append(lines, "output~file~synch~-")
	}
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		t.Fatal(err)
	}
	p, err := grammar.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

type scene struct {
	name    string
	options oraclerig.Options
	lines   []string
	// edit is SQL on the tables behind the views.
	edit  string
	fault oraclerig.Fault
	// failures and warnings are parts of the error and of the log. Without any, there must be none.
	failures, warnings []string
}

func (s scene) check(t *testing.T) error {
	server, err := oraclerig.Start(s.options)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	columns := []model.Column{{Name: "ID", Type: model.ParseType("NUMBER(9)"), NotNull: true}, {Name: "NOTE", Type: model.ParseType("VARCHAR2(9)")}}
	server.Create(&model.Table{Owner: "APP", Name: "T", Object: 70001, Columns: columns, Key: []int{0}},
		&model.Table{Owner: "APP", Name: "KEYLESS", Object: 70002, Columns: columns})
	if err := server.Exec(s.edit + ";SELECT 1"); err != nil {
		t.Fatal(err)
	}
	if s.fault.Match != "" {
		server.Fail(s.fault)
	}
	p := plan(t, slices.Concat(server.ControlLines(), s.lines, []string{"Table~APP.*"})...)
	db, err := session.New(p.Input.Oracle)
	if err != nil {
		t.Fatal(err)
	}
	return preflight.Check(t.Context(), p, db, false)
}

func TestCheck(t *testing.T) {
	const (
		noGroups   = "DELETE FROM DBA_LOG_GROUPS;"
		keyGroups  = "UPDATE DBA_LOG_GROUPS SET LOG_GROUP_TYPE = 'PRIMARY KEY LOGGING';"
		noAny      = "DELETE FROM SESSION_PRIVS WHERE PRIVILEGE LIKE '% ANY TABLE';"
		bare       = "UPDATE V$DATABASE SET LOG_MODE = 'NOARCHIVELOG', SUPPLEMENTAL_LOG_DATA_MIN = 'NO'; DELETE FROM ALL_PROCEDURES;"
		unproven   = "UPDATE DBA_CONSTRAINTS SET VALIDATED = 'NOT VALIDATED';"
		plainIndex = "UPDATE DBA_INDEXES SET UNIQUENESS = 'NONUNIQUE';"
		logKey     = "ALTER TABLE APP.T ADD SUPPLEMENTAL LOG DATA (PRIMARY KEY) COLUMNS;"
		tAll       = "ALTER TABLE APP.T ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS;"
		logAll     = "ALTER TABLE APP.KEYLESS ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS;"
		policies   = "INSERT INTO ALL_POLICIES VALUES ('APP', 'T', 'OWN_ROWS', 'YES', 'YES'); INSERT INTO REDACTION_POLICIES VALUES ('APP', 'KEYLESS', 'STARS', 'YES');"
	)
	cdb, long := oraclerig.Options{PDB: "HRPDB"}, strings.Repeat("N", 31)
	for _, s := range []scene{
		{name: "11.2", options: oraclerig.Options{Version: 11}},
		{name: "23ai", options: oraclerig.Options{Version: 23, PDB: "HRPDB"}},
		{name: "11.1", options: oraclerig.Options{Version: 11}, edit: "UPDATE V$INSTANCE SET VERSION = '11.1.0.7.0'", failures: []string{"from 11.2 on"}},
		{name: "all at once", edit: bare + noGroups + "DELETE FROM SESSION_PRIVS WHERE PRIVILEGE = 'LOGMINING'", failures: []string{
			"preflight: the database is in NOARCHIVELOG mode.\n  cause: ", "ALTER DATABASE ARCHIVELOG;", "cure: ALTER DATABASE ADD SUPPLEMENTAL LOG DATA;",
			"GRANT EXECUTE ON SYS.DBMS_LOGMNR TO LOADER;", "GRANT LOGMINING TO LOADER;", logKey, logAll}},
		{name: "CDB", options: cdb, edit: bare + noGroups, failures: []string{
			"CDB$ROOT;\n        GRANT EXECUTE ON SYS.DBMS_LOGMNR TO C##LOADER CONTAINER = ALL;", "CONTAINER = HRPDB;\n        " + logKey}},
		{name: "RDS", edit: bare + "INSERT INTO ALL_USERS (USERNAME) VALUES ('RDSADMIN')", failures: []string{
			"automated backups", "rdsadmin_util.alter_supplemental_logging('ADD');", "grant_sys_object('DBMS_LOGMNR', 'LOADER', 'EXECUTE');"}},
		{name: "11.2 privilege", options: oraclerig.Options{Version: 11}, edit: "DELETE FROM SESSION_PRIVS WHERE PRIVILEGE LIKE '%TRANSACTION'",
			failures: []string{"GRANT SELECT ANY TRANSACTION TO LOADER;"}},
		{name: "mining view", fault: oraclerig.Fault{Match: "GV$TRANSACTION", Code: 942}, failures: []string{"GRANT SELECT ON SYS.GV_$TRANSACTION TO LOADER;"}},
		{name: "catalog view", fault: oraclerig.Fault{Match: "DBA_EXTENTS", Code: 942}, failures: []string{"GRANT SELECT ON SYS.DBA_EXTENTS TO LOADER;"}},
		{name: "implicit", edit: "UPDATE V$DATABASE SET SUPPLEMENTAL_LOG_DATA_MIN = 'IMPLICIT'"},
		{name: "database logs all", edit: noGroups + "UPDATE V$DATABASE SET SUPPLEMENTAL_LOG_DATA_ALL = 'YES'"},
		{name: "PDB logs all", options: cdb, edit: noGroups + "INSERT INTO DBA_SUPPLEMENTAL_LOGGING (ALL_COLUMN) VALUES ('YES')"},
		{name: "key logging", edit: keyGroups, lines: []string{"Exclude~APP.KEYLESS"}},
		{name: "key logging without a key", edit: keyGroups, failures: []string{logAll}},
		{name: "key logging for Debezium", edit: keyGroups, lines: []string{"output~file~synch~-~record~Debezium"},
			failures: []string{"a Debezium message", "APP.T ADD SUPPLEMENTAL LOG DATA (ALL)"}},
		{name: "all logging for Debezium", lines: []string{"output~file~synch~-~record~Debezium"}},
		{name: "another key", edit: keyGroups, lines: []string{"Primary Key~APP.T~NOTE"}, failures: []string{"APP.T ADD SUPPLEMENTAL LOG DATA (ALL)"}},
		{name: "filter", edit: keyGroups, lines: []string{"Exclude~APP.KEYLESS", "Filter~T~NOTE > 'a'"}, failures: []string{"the filter at ", "column NOTE", tAll}},
		{name: "Audit", edit: keyGroups, lines: []string{"Exclude~APP.KEYLESS", "MapTable~T~h~Audit"}, failures: []string{"the Audit map at ", tAll}},
		{name: "MapKey", edit: keyGroups, lines: []string{"Exclude~APP.KEYLESS", "MapKey~T~NOTE"}, failures: []string{"the MapKey at ", tAll}},
		{name: "result", edit: keyGroups, lines: []string{"Exclude~APP.KEYLESS", "MapResult~T~X~NOTE || ID"}, failures: []string{"the expression at ", tAll}},
		{name: "mask", edit: keyGroups, lines: []string{"Exclude~APP.KEYLESS", "Mask~T~NOTE~NOTE || ID"}, failures: []string{"the expression at ", tAll}},
		{name: "maps that need only the key", edit: keyGroups,
			lines: []string{"Exclude~APP.KEYLESS", "Filter~T~ID > 5", "MapKey~T~ID", "MapResult~T~X~NOTE || NOTE", "Mask~T~NOTE~UPPER(NOTE)"}},
		{name: "filter on the key", edit: noGroups, lines: []string{"Primary Key~APP.*~ROWID", "Filter~T~ID > 5"}, failures: []string{logKey}},
		{name: "ROWID key", edit: noGroups, lines: []string{"Primary Key~APP.*~ROWID"}},
		{name: "load grants", edit: noAny, failures: []string{"GRANT SELECT, FLASHBACK ON APP.T TO LOADER;"}},
		{name: "no load", edit: noAny, lines: []string{"Start~earliest"}, warnings: []string{"cannot read 2 of the selected tables"}},
		{name: "no lock", edit: noAny, lines: []string{"Start~now"}, failures: []string{"Start~now locks it"}},
		{name: "table grants", lines: []string{"Exclude~APP.KEYLESS"},
			edit: noAny + "INSERT INTO ALL_TAB_PRIVS (TABLE_SCHEMA, TABLE_NAME, PRIVILEGE) VALUES ('APP', 'T', 'SELECT'), ('APP', 'T', 'FLASHBACK')"},
		{name: "policies", edit: policies, warnings: []string{
			"APP.T has the row-level policy OWN_ROWS", "GRANT EXEMPT ACCESS POLICY TO LOADER;",
			"APP.KEYLESS has the redaction policy STARS", "GRANT EXEMPT REDACTION POLICY TO LOADER;"}},
		{name: "exempt from policies", edit: policies + "INSERT INTO SESSION_PRIVS VALUES ('EXEMPT ACCESS POLICY'), ('EXEMPT REDACTION POLICY')"},
		{name: "policies that hide nothing selected", edit: "INSERT INTO ALL_POLICIES VALUES " +
			"('APP', 'T', 'DISABLED', 'YES', 'NO'), ('APP', 'T', 'ON_WRITES', 'NO', 'YES'), ('OTHER', 'T', 'ELSEWHERE', 'YES', 'YES')"},
		{name: "no such table", lines: []string{"Table~APP.MISSING"}, failures: []string{"APP.MISSING"}},
		{name: "type", edit: "UPDATE DBA_TAB_COLS SET DATA_TYPE = 'BFILE' WHERE COLUMN_NAME = 'NOTE'", failures: []string{"BFILE"}},
		{name: "BOOLEAN", edit: "UPDATE DBA_TAB_COLS SET DATA_TYPE = 'BOOLEAN' WHERE COLUMN_NAME = 'NOTE'", failures: []string{"NOTE of APP.T is a BOOLEAN"}},
		{name: "long name", edit: "UPDATE DBA_TAB_COLS SET COLUMN_NAME = '" + long + "' WHERE COLUMN_NAME = 'NOTE'", failures: []string{"RENAME COLUMN " + long}},
		{name: "key not validated", edit: unproven + plainIndex, warnings: []string{"the primary key of APP.T is not validated", "ALTER TABLE APP.T MODIFY CONSTRAINT "}},
		{name: "key with a unique index", edit: unproven},
		{name: "key with a plain index", edit: plainIndex},
		{name: "key that a line vouches for", edit: unproven + plainIndex, lines: []string{"Primary Key~APP.T~ID"}},
		{name: "warnings", edit: "UPDATE V$DATABASE SET FORCE_LOGGING = 'NO'; UPDATE DBA_TAB_COLS SET IDENTITY_COLUMN = 'YES' WHERE COLUMN_NAME = 'ID'",
			warnings: []string{"ALTER DATABASE FORCE LOGGING;", "APP.T has the identity column ID"}},
	} {
		t.Run(s.name, func(t *testing.T) {
			var log bytes.Buffer
			slog.SetDefault(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn})))
			var text string
			if err := s.check(t); err != nil {
				text = err.Error()
			}
			contains(t, text, s.failures...)
			contains(t, log.String(), s.warnings...)
		})
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	if len(parts) == 0 && text != "" {
		t.Errorf("unexpected:\n%s", text)
	}
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestLostConnectionIsPassing(t *testing.T) {
	s := scene{edit: "DELETE FROM ALL_PROCEDURES", fault: oraclerig.Fault{Match: "log_group_type"}}
	if err := s.check(t); change.KindOf(err) != change.Passing {
		t.Errorf("got %v, want a passing error", err)
	}
}

func TestScript(t *testing.T) {
	connect := []string{"oracle~connect~db.example.com/ORCL", "oracle~password~hunter2", "Table~APP.ORDER"}
	plain := preflight.Script(plan(t, append(connect, "oracle~user~loader")...))
	contains(t, plain, `CREATE USER LOADER IDENTIFIED BY "&password";`, `ALTER TABLE APP."ORDER" ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS;`)
	cdb := preflight.Script(plan(t, append(connect, "oracle~user~c##loader", "oracle~pdb~HRPDB", "Table~HR.*", "Exclude~HR.TMP_*")...))
	contains(t, cdb, "GRANT LOGMINING TO C##LOADER CONTAINER = ALL;", "SET CONTAINER_DATA = ALL", "ALTER SESSION SET CONTAINER = HRPDB;",
		`AND NOT (owner = 'HR' AND table_name LIKE 'TMP\_%' ESCAPE '\')`)
	contains(t, preflight.Script(plan(t, append(connect, "oracle~user~loader", "Filter~ORDER~N > 1")...)), "will not do for the tables of ", "load.ini:5")
	if strings.Contains(plain, "CONTAINER") || strings.Contains(plain+cdb, "hunter2") {
		t.Errorf("a container clause or the password has strayed in:\n%s%s", plain, cdb)
	}
}
