package preflight_test

import (
	"bytes"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/preflight"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

type topology int

const (
	realTime topology = iota
	archivedLog
	local
)

// outbound is a source and the database that captures it, which are healthy until edited.
type outbound struct {
	name string
	// mining says that LogMiner is the source, so there is no outbound server.
	mining             bool
	topology           topology
	source, downstream oraclerig.Options
	// onSource and onCapture are SQL on the tables behind the views.
	onSource, onCapture string
	act                 func(source, capture *oraclerig.Server)
	lines               []string
	// replace edits the control file.
	replace            []string
	from               preflight.Resume
	failures, warnings []string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (o outbound) check(t *testing.T) (source, capture *oraclerig.Server, err error) {
	source, err = oraclerig.Start(o.source)
	must(t, err)
	t.Cleanup(source.Close)
	if capture = source; o.topology != local {
		capture, err = source.StartDownstream(o.downstream, o.topology == realTime)
		must(t, err)
		t.Cleanup(capture.Close)
	}
	source.Create(&model.Table{Owner: "APP", Name: "T", Object: 70001, Key: []int{0},
		Columns: []model.Column{{Name: "ID", Type: model.ParseType("NUMBER(9)"), NotNull: true}}})
	input := source.ControlLines()
	if !o.mining {
		capture.ServeXStream()
		input = source.XStreamLines()
	}
	if o.act != nil {
		o.act(source, capture)
	}
	must(t, source.Exec(o.onSource+";SELECT 1"))
	must(t, capture.Exec(o.onCapture+";SELECT 1"))
	text := strings.Join(slices.Concat(input, o.lines, []string{"Table~APP.*"}), "\n")
	p := plan(t, strings.NewReplacer(o.replace...).Replace(text))
	db, err := session.New(p.Input.Oracle)
	must(t, err)
	if o.mining {
		return source, capture, preflight.Check(t.Context(), p, db, false)
	}
	return source, capture, preflight.CheckXStream(t.Context(), p, db, o.from)
}

func runOutbound(t *testing.T, cases []outbound) {
	for _, o := range cases {
		t.Run(o.name, func(t *testing.T) {
			var log bytes.Buffer
			slog.SetDefault(slog.New(slog.NewTextHandler(&log, &slog.HandlerOptions{Level: slog.LevelWarn})))
			var text string
			if _, _, err := o.check(t); err != nil {
				text = err.Error()
			}
			contains(t, text, o.failures...)
			contains(t, log.String(), o.warnings...)
			for _, failure := range strings.Split(text, "preflight: ")[1:] {
				if !strings.HasPrefix(failure, onSource) && !strings.HasPrefix(failure, onDownstream) || !strings.Contains(failure, "\n  cure: ") {
					t.Errorf("no side or no cure in: %s", failure)
				}
			}
		})
	}
}

const (
	onSource     = "source database: "
	onDownstream = "downstream database: "
	noArchive    = "UPDATE V$DATABASE SET LOG_MODE = 'NOARCHIVELOG';"
	noRole       = "DELETE FROM SESSION_ROLES;"
	asStandby    = "UPDATE V$DATABASE SET DATABASE_ROLE = 'PHYSICAL STANDBY', OPEN_MODE = 'READ ONLY WITH APPLY';"
)

func TestChecksOfThePair(t *testing.T) {
	cdb, rac := oraclerig.Options{PDB: "HRPDB"}, oraclerig.Options{Threads: 2}
	const (
		standard = "UPDATE V$VERSION SET BANNER = 'Oracle Database 19c Standard Edition 2 Release 19.0.0.0.0';"
		ggOff    = "UPDATE GV$PARAMETER SET VALUE = 'FALSE' WHERE NAME LIKE 'enable%' AND INST_ID = (SELECT MAX(INST_ID) FROM GV$PARAMETER);"
	)
	runOutbound(t, []outbound{
		{name: "local", topology: local},
		{name: "an edited rule", onCapture: "UPDATE DBA_XSTREAM_RULES SET SAME_RULE_CONDITION = 'NO' WHERE RULE_NAME = 'RULE3'",
			warnings: []string{"the rule RULE3 of the outbound server XOUT has been changed by hand"}},
		{name: "local CDB", topology: local, source: cdb},
		{name: "real-time CDB", source: cdb, lines: []string{"downstream~mode~real-time"}},
		{name: "archived-log needs no standby logs", topology: archivedLog, source: rac},
		{name: "RAC on both sides", source: rac, downstream: rac, replace: []string{"/MINE", "/" + oraclerig.QueueService}},
		{name: "RAC by the wrong service", downstream: rac, onCapture: "UPDATE DBA_CAPTURE_PARAMETERS SET VALUE = 'N' WHERE PARAMETER = 'USE_RAC_SERVICE'",
			warnings: []string{"'use_rac_service', 'Y'", "downstream~connect~SCAN_HOST:PORT/" + oraclerig.QueueService}},
		{name: "cascade", onSource: asStandby, warnings: []string{onSource + "it is a standby"}},
		{name: "standby without apply", onSource: asStandby + "UPDATE V$DATABASE SET OPEN_MODE = 'READ ONLY'", failures: []string{onSource + "its role", "redo apply"}},
		{name: "logical standby", onSource: "UPDATE V$DATABASE SET DATABASE_ROLE = 'LOGICAL STANDBY'", failures: []string{onSource + "its role is LOGICAL"}},
		{name: "local on a standby", topology: local, onSource: asStandby, failures: []string{"no kind of standby"}},
		{name: "downstream is a standby", onCapture: asStandby, failures: []string{onDownstream + "its role is PHYSICAL STANDBY"}},
		{name: "password", downstream: oraclerig.Options{Password: "another"}, onSource: noArchive,
			failures: []string{onDownstream + "log in", "ORA-01017", "the same password", onSource + "the database is in NOARCHIVELOG"}},
		{name: "both unreachable", replace: []string{"/ORCL", "/NONE", "/MINE", "/NONE"}, failures: []string{onSource + "log in", onDownstream + "log in"}},
		{name: "names", lines: []string{"oracle~dbname~HR"}, replace: []string{"dbname~MINE", "dbname~CAP"},
			failures: []string{onSource + "oracle~dbname is HR", onDownstream + "downstream~dbname is CAP, but downstream~connect reaches the database MINE"}},
		{name: "old", source: oraclerig.Options{Version: 12}, failures: []string{onSource + "it is Oracle 12.2", onDownstream + "it is Oracle 12.2"}},
		{name: "another release", downstream: oraclerig.Options{Version: 23}, failures: []string{"it is Oracle 23.0.0.0.0, and the source is 19"}},
		{name: "edition", onSource: standard, onCapture: standard, failures: []string{onSource + "it is not an Enterprise", onDownstream + "it is not an Enterprise"}},
		{name: "cloud edition", onSource: "UPDATE V$VERSION SET BANNER = 'Oracle Database 19c EE Extreme Perf Release 19.0.0.0.0'"},
		{name: "processor", onCapture: "UPDATE V$DATABASE SET PLATFORM_NAME = 'Linux OS (AARCH64)'", failures: []string{"runs on Linux OS (AARCH64)"}},
		{name: "role", source: cdb, onSource: noRole, onCapture: noRole,
			failures: []string{onSource + "C##LOADER lacks", onDownstream + "C##LOADER lacks", "GRANT SELECT_CATALOG_ROLE TO C##LOADER CONTAINER = ALL;"}},
		{name: "no role and no view", topology: local, onSource: noRole, failures: []string{"GRANT SELECT_CATALOG_ROLE TO LOADER;"},
			act: func(source, _ *oraclerig.Server) { source.Fail(oraclerig.Fault{Match: "v$", Code: 942, Times: -1}) }},
		{name: "many at once", onSource: noArchive + "UPDATE V$DATABASE SET SUPPLEMENTAL_LOG_DATA_MIN = 'NO'; UPDATE DBA_LOG_GROUPS SET LOG_GROUP_TYPE = 'PRIMARY KEY LOGGING'",
			onCapture: noArchive + "UPDATE GLOBAL_NAME SET GLOBAL_NAME = 'ORCL.EXAMPLE.COM'; DELETE FROM DBA_XSTREAM_RULES",
			replace:   []string{"APP.*", "APP.T"}, failures: []string{
				onSource + "the database is in NOARCHIVELOG", onDownstream + "the database is in NOARCHIVELOG", "ALTER DATABASE ADD SUPPLEMENTAL LOG DATA;",
				"ALTER TABLE APP.T ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS;", "RENAME GLOBAL_NAME", "has no rule"}},
		{name: "PDB services", source: cdb, replace: []string{"/ORCL", "/HRPDB", "/MINE", "/IDLEPDB"}, failures: []string{"CDB$ROOT in oracle~connect", "CDB$ROOT in downstream~connect"}},
		{name: "closed PDB", source: cdb, onSource: "UPDATE V$CONTAINERS SET OPEN_MODE = 'MOUNTED' WHERE NAME = 'HRPDB'", failures: []string{"ALTER PLUGGABLE DATABASE HRPDB OPEN;"}},
		{name: "CDB into a non-CDB", source: cdb, onCapture: "UPDATE V$DATABASE SET CDB = 'NO'", failures: []string{onDownstream + "it is not a container database"}},
		{name: "replication off", downstream: rac, replace: []string{"/MINE", "/" + oraclerig.QueueService}, onSource: ggOff, onCapture: ggOff,
			failures: []string{onDownstream + "enable_goldengate_replication is off on instance 2"}, warnings: []string{onSource + "enable_goldengate_replication"}},
		{name: "local replication off", topology: local, onSource: ggOff, failures: []string{"enable_goldengate_replication = TRUE"}},
		{name: "standby logs", source: rac, onCapture: `UPDATE V$STANDBY_LOG SET BYTES = 512 WHERE "GROUP#" = 101; DELETE FROM V$STANDBY_LOG WHERE "GROUP#" > 105`,
			failures: []string{"thread 1 of the source has 3 standby logs", "thread 2 of the source has 2", "ADD STANDBY LOGFILE THREAD 2 SIZE 209715200;"}},
		{name: "transport", onSource: "UPDATE V$ARCHIVE_DEST_STATUS SET STATUS = 'ERROR', ERROR = 'ORA-16191: not logged on' WHERE DEST_ID = 3", warnings: []string{"password file"}},
	})
}

func TestChecksOfTheOutboundServer(t *testing.T) {
	const (
		tableRules = "UPDATE DBA_XSTREAM_RULES SET STREAMS_RULE_TYPE = 'TABLE', SCHEMA_NAME = 'APP', OBJECT_NAME = 'T';"
		acked      = "UPDATE DBA_XSTREAM_OUTBOUND_PROGRESS SET PROCESSED_LOW_SCN = 900000000000;"
	)
	runOutbound(t, []outbound{
		{name: "another name", replace: []string{"~XOUT", "~XIN"}, failures: []string{onDownstream + "there is no outbound server XIN", "input~xstream: XOUT"}},
		{name: "none", topology: local, onCapture: "DELETE FROM DBA_XSTREAM_OUTBOUND", failures: []string{onSource + "there is no outbound", "add downstream~connect"}},
		{name: "no capture", onCapture: "DELETE FROM DBA_CAPTURE", failures: []string{"has no capture process"}},
		{name: "stopped", topology: archivedLog, onCapture: "UPDATE DBA_XSTREAM_OUTBOUND SET CONNECT_USER = 'X', STATUS = 'DISABLED';" +
			"UPDATE DBA_CAPTURE SET STATUS = 'ABORTED', ERROR_MESSAGE = 'ORA-01291: missing logfile'", failures: []string{
			"connect_user => 'LOADER'", "START_OUTBOUND('XOUT')", "ABORTED with ORA-01291", "after every restart", "START_CAPTURE('CAP$_XOUT_1')"}},
		{name: "local capture", onCapture: "UPDATE DBA_CAPTURE SET CAPTURE_TYPE = 'LOCAL'", failures: []string{"is a local one"}},
		{name: "downstream capture", topology: local, onCapture: "UPDATE DBA_CAPTURE SET CAPTURE_TYPE = 'DOWNSTREAM'", failures: []string{"is a downstream one"}},
		{name: "another source", onCapture: "UPDATE DBA_CAPTURE SET SOURCE_DBID = 7", failures: []string{"DBID 7, and"}},
		{name: "another PDB", source: oraclerig.Options{PDB: "HRPDB"}, onCapture: "UPDATE DBA_XSTREAM_OUTBOUND SET SOURCE_DATABASE = 'OTHERPDB.EXAMPLE.COM'",
			failures: []string{"is for OTHERPDB.EXAMPLE.COM, and the tables are in HRPDB.EXAMPLE.COM"}},
		{name: "mode", topology: archivedLog, lines: []string{"downstream~mode~real-time"}, failures: []string{"runs in archived-log mode", "'downstream_real_time_mine', 'Y'", "STANDBY LOGFILE"}},
		{name: "skips tables", onCapture: "UPDATE DBA_CAPTURE_PARAMETERS SET VALUE = '*' WHERE PARAMETER LIKE 'IGNORE%'", warnings: []string{"'ignore_unsupported_table', '-'"}},
		{name: "no DDL", onCapture: "DELETE FROM DBA_XSTREAM_RULES WHERE RULE_TYPE = 'DDL' AND STREAMS_TYPE = 'APPLY'",
			failures: []string{"the outbound server XOUT has no rule for all the DDL of APP.T", "table_names => 'APP.T', add => TRUE, include_ddl => TRUE"}},
		{name: "no rule sets", onCapture: "DELETE FROM DBA_XSTREAM_RULES; UPDATE DBA_CAPTURE SET RULE_SET_NAME = NULL; UPDATE DBA_APPLY SET RULE_SET_NAME = NULL"},
		{name: "table rules", onCapture: tableRules, warnings: []string{"no rule for the schema APP"}},
		{name: "rules of another table", onCapture: tableRules + "UPDATE DBA_XSTREAM_RULES SET OBJECT_NAME = 'U'", replace: []string{"APP.*", "APP.T"}, failures: []string{"DML and DDL of APP.T"}},
		{name: "rules of another database", onCapture: "UPDATE DBA_XSTREAM_RULES SET SOURCE_DATABASE = 'X'", replace: []string{"APP.*", "APP.T"}, failures: []string{"DML and DDL of APP.T"}},
		{name: "subset", onCapture: "UPDATE DBA_XSTREAM_RULES SET DML_CONDITION = 'ID > 5' WHERE RULE_NAME = 'RULE1'", replace: []string{"APP.*", "APP.T"}, failures: []string{"all the DML of APP.T"}},
		{name: "negative", onCapture: "INSERT INTO DBA_XSTREAM_RULES (STREAMS_NAME, STREAMS_TYPE, RULE_SET_TYPE, RULE_TYPE, SCHEMA_NAME) VALUES ('CAP$_XOUT_1', 'CAPTURE', 'NEGATIVE', 'DML', 'APP')",
			failures: []string{"a negative rule of the capture process CAP$_XOUT_1 removes the DML of APP.T"}},
		{name: "tags", onCapture: "UPDATE DBA_XSTREAM_RULES SET INCLUDE_TAGGED_LCR = 'NO'", warnings: []string{"include_tagged_lcr => TRUE"}},
		{name: "support", onSource: "INSERT INTO DBA_XSTREAM_OUT_SUPPORT_MODE VALUES ('APP', 'T', 'ID KEY')", failures: []string{onSource + "XStream's support for APP.T is ID KEY"}},
		{name: "support unknown", onSource: "INSERT INTO DBA_XSTREAM_OUT_SUPPORT_MODE VALUES ('APP', 'T', '')", warnings: []string{"APP.T is not in DBA_XSTREAM_OUT_SUPPORT_MODE"}},
		{name: "first load of a used server", onCapture: acked},
		{name: "acknowledged past the load", onCapture: acked, from: preflight.Resume{Begun: true, SCN: 899999999998}, failures: []string{"up to SCN 900000000000", "--reset"}},
		{name: "start before the server", lines: []string{"Start~scn~5"}, failures: []string{"needs the commits after SCN 5", "a later SCN"}},
		{name: "at the position", act: acknowledge, from: preflight.Resume{Begun: true, Position: []byte{0, 9, 2}}},
		{name: "past the position", act: acknowledge, from: preflight.Resume{Begun: true, Position: []byte{0, 8, 2}}, failures: []string{"up to 000902", "stands at 000802"}},
	})
}

func acknowledge(_, capture *oraclerig.Server) { capture.Acknowledge([]byte{0, 9, 2}, 9) }

func TestOnlyWhatMayAllPassIsTriedAgain(t *testing.T) {
	down := outbound{replace: []string{"/ORCL", "/NONE"}}
	if _, _, err := down.check(t); change.KindOf(err) != change.Passing {
		t.Errorf("a source that is down: %v", err)
	}
	down.downstream.Password = "another"
	if _, _, err := down.check(t); change.KindOf(err) != change.Stop {
		t.Errorf("beside a wrong password, whose repeats lock the account: %v", err)
	}
}

func TestEachSideGetsItsOwnQueries(t *testing.T) {
	source, downstream, err := outbound{source: oraclerig.Options{PDB: "HRPDB"}}.check(t)
	must(t, err)
	ofSource, ofDownstream := strings.Join(source.Statements(), "\n"), strings.Join(downstream.Statements(), "\n")
	for want, parts := range map[[2]bool][]string{
		{true, false}: {"dba_tab_cols", "dba_log_groups", "dba_xstream_out_support_mode", "v$pdbs", "v$log ", "v$archive_dest_status", "SET CONTAINER"},
		{false, true}: {"dba_xstream_outbound", "dba_capture", "dba_xstream_rules", "v$standby_log", "v$foreign_archived_log"},
		{true, true}:  {"session_roles", "v$instance", "global_name", "gv$parameter"},
	} {
		for _, part := range parts {
			if got := [2]bool{strings.Contains(ofSource, part), strings.Contains(ofDownstream, part)}; got != want {
				t.Errorf("%s went to source and downstream: %v, want %v", part, got, want)
			}
		}
	}
}

// Each side has an authority of its own, so a wallet that strayed to the other would fail.
func TestNineWaysOfTLS(t *testing.T) {
	modes := []string{"disable", "one-way", "two-way"}
	secure := func(prefix string) (options []oraclerig.Options, lines [][]string) {
		authority, err := tns.NewAuthority()
		must(t, err)
		options, lines = make([]oraclerig.Options, len(modes)), make([][]string, len(modes))
		for i := 1; i < len(modes); i++ {
			wallet := t.TempDir()
			must(t, authority.WriteWallet(wallet, i == 2))
			options[i].TLS, err = authority.ServerTLS(i == 2)
			must(t, err)
			lines[i] = []string{prefix + "~tls~" + modes[i], prefix + "~wallet~" + wallet}
		}
		return options, lines
	}
	sources, sourceLines := secure("oracle")
	downstreams, downstreamLines := secure("downstream")
	var cases []outbound
	for i, from := range modes {
		for j, to := range modes {
			o := outbound{name: from + " and " + to, source: sources[i], downstream: downstreams[j], lines: slices.Concat(sourceLines[i], downstreamLines[j])}
			cases = append(cases, o, o.mined())
		}
	}
	runOutbound(t, append(cases,
		outbound{name: "the source's wallet", source: sources[1], downstream: downstreams[1], failures: []string{onDownstream + "log in", "the wallet of downstream~wallet"},
			lines: append([]string{downstreamLines[1][0], strings.Replace(sourceLines[1][1], "oracle", "downstream", 1)}, sourceLines[1]...)},
		outbound{name: "no certificate", downstream: downstreams[2], lines: downstreamLines[1], failures: []string{onDownstream + "log in", "downstream~tls"}}))
}
