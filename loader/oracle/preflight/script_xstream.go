package preflight

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
)

// xstreamScript writes the set-up of an outbound server, on the source or on a downstream database.
type xstreamScript struct {
	*script
	// admin is the site of the capture's owner.
	admin  site
	server string
}

func (s *script) xstream() {
	plan, oracle := s.plan, s.plan.Input.Oracle
	x := &xstreamScript{script: s, server: plan.Input.XStream.Server, admin: s.site}
	if x.admin.user = "XSADMIN"; x.site.root {
		x.admin.user = "C##XSADMIN"
	}
	fmt.Fprintf(x, "-- Sets up the outbound server %s for loader %s. XStream needs an Oracle GoldenGate licence.\n", x.server, plan.Name)
	x.begin()
	x.ask("tablespace", "Tablespace for "+x.admin.user+", which every container has")
	fmt.Fprintf(x, "ACCEPT admin_password PROMPT 'Password for %s: ' HIDE\n", x.admin.user)

	x.asSYSDBA("source")
	x.database(oracle.Downstream == nil)
	x.section("XStream needs minimal supplemental logging.", "ALTER DATABASE ADD SUPPLEMENTAL LOG DATA;")
	x.section("Without this, the rows of a NOLOGGING direct load never arrive.", "ALTER DATABASE FORCE LOGGING;")
	x.section("For initial loads. SELECT and FLASHBACK on each selected table will do instead.", x.site.grant(loadPrivileges(plan)))
	x.section("Updates log whole rows.", x.site.inPDB(tableLogging(plan.Selection)...)...)
	if oracle.Downstream == nil {
		x.asAdmin("source")
		x.section("This waits for every open transaction to end. Without include_ddl, no DDL and no TRUNCATE would arrive.",
			block(call("DBMS_XSTREAM_ADM.CREATE_OUTBOUND", x.outbound()...))...)
		x.tune()
	} else {
		x.downstream(oracle.Downstream.Mode)
	}
	x.later()
}

func (x *xstreamScript) asAdmin(side string) {
	x.connect(side, x.admin.user, x.admin.user+`/"&admin_password"@&`+side+"_alias")
}

func (x *xstreamScript) downstream(mode grammar.DownstreamMode) {
	x.askOfTransport()
	x.ask("source_name", "GLOBAL_NAME of the source")
	if x.site.root {
		x.ask("pdb_name", "GLOBAL_NAME of the pluggable database")
	}
	x.asSYSDBA("downstream")
	x.database(true)
	x.transport(mode)
	x.asAdmin("downstream")
	x.capture(mode != grammar.ModeArchivedLog)
	x.asSYSDBA("source")
	x.section("The capture begins once this log has arrived.", switchLog)
}

// database is what both sides need.
func (x *xstreamScript) database(captures bool) {
	x.archiving()
	x.section("This is the switch that needs the licence.", enableReplication)
	if captures {
		x.section("The capture's memory: 300M at the very least. Leave it out if the pool is larger.", "ALTER SYSTEM SET streams_pool_size = 1G SCOPE = BOTH SID = '*';")
	}
	admin, scope := x.admin.user, []string{"grantee => " + literal(x.admin.user), "privilege_type => 'CAPTURE'", "grant_select_privileges => TRUE"}
	privileges := "CREATE SESSION, CREATE DATABASE LINK"
	if x.admin.root {
		scope, privileges = append(scope, "container => 'ALL'"), privileges+", SET CONTAINER"
	}
	x.section("The owner of the capture. From 23ai on, a role replaces the procedure.", slices.Concat([]string{
		fmt.Sprintf(`CREATE USER %s IDENTIFIED BY "&admin_password" DEFAULT TABLESPACE &tablespace QUOTA UNLIMITED ON &tablespace%s;`, admin, x.admin.containers()),
		x.admin.grant(privileges), x.admin.grant("SELECT_CATALOG_ROLE"),
	}, block(call("DBMS_XSTREAM_AUTH.GRANT_ADMIN_PRIVILEGE", scope...), "EXCEPTION WHEN OTHERS THEN", "  IF SQLCODE <> -26989 THEN RAISE; END IF;",
		"  EXECUTE IMMEDIATE "+literal(strings.TrimSuffix(x.admin.grant("XSTREAM_CAPTURE"), ";"))+";"))...)
	x.section(x.site.createUser(x.site.grant("CREATE SESSION, SELECT_CATALOG_ROLE, LOGMINING")))
}

func (x *xstreamScript) capture(realTime bool) {
	// A capture's name may have 30 bytes, as the server's has.
	short := x.server[:min(len(x.server), 24)]
	name, queue := short+"_CAP", "queue_name => "+literal(x.admin.user+"."+short+"_Q")
	capture, source, tables := "capture_name => "+literal(name), "source_database => '&source_name'", []string{"source_database => '&source_name'"}
	if x.site.root {
		source = "source_root_name => '&source_name'"
		tables = []string{"source_database => '&pdb_name'", source}
	}
	x.section("Through this link, Oracle builds the source's dictionary and prepares its tables.",
		fmt.Sprintf(`CREATE DATABASE LINK &source_name CONNECT TO %s IDENTIFIED BY "&admin_password" USING '&source_alias';`, x.admin.user))
	x.section("This waits for the source's open transactions to end. Without include_ddl, no DDL and no TRUNCATE would arrive.", block(
		call("DBMS_XSTREAM_ADM.SET_UP_QUEUE", "queue_table => "+literal(x.admin.user+"."+short+"_QT"), queue),
		call("DBMS_CAPTURE_ADM.CREATE_CAPTURE", queue, capture, source, "capture_class => 'xstream'", "logfile_assignment => 'implicit'", "use_database_link => TRUE"),
		call("DBMS_XSTREAM_ADM.ADD_OUTBOUND", append(append(x.outbound(), queue, capture), tables...)...))...)
	x.tune()
	again := "Run this again after every restart of the downstream."
	if realTime {
		x.section("Real-time mode: it reads the standby logs.", block("  "+setParameter(name, "downstream_real_time_mine", "Y"))...)
		again = "After a restart, a real-time capture that was enabled goes on by itself."
	}
	x.section("With encrypted columns, first open a current copy of the source's keystore here.\n-- "+again,
		block("  DBMS_CAPTURE_ADM.START_CAPTURE("+literal(name)+");")...)
}

// captured is the narrowest rules that cover the selection. all says that only global ones do.
func (x *xstreamScript) captured() (tables, schemas []string, all bool) {
	for _, p := range x.plan.Selection.Tables {
		switch {
		case p.Owner == "" || strings.Contains(p.Owner, "*"):
			return nil, nil, true
		case strings.Contains(p.Table, "*"):
			schemas = append(schemas, identifier(p.Owner))
		case x.plan.Selection.Selects(p.Owner, p.Table):
			tables = append(tables, tableName(p.Owner, p.Table))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(tables))), slices.Compact(slices.Sorted(slices.Values(schemas))), false
}

// outbound returns the arguments that CREATE_OUTBOUND and ADD_OUTBOUND share.
func (x *xstreamScript) outbound() []string {
	arguments := []string{"server_name => " + literal(x.server), "connect_user => " + literal(identifier(x.site.user)), "include_ddl => TRUE"}
	tables, schemas, _ := x.captured()
	if len(tables) > 0 {
		arguments = append(arguments, "table_names => "+nameList(tables))
	}
	if len(schemas) > 0 {
		arguments = append(arguments, "schema_names => "+nameList(schemas))
	}
	return append(arguments, x.container()...)
}

func (x *xstreamScript) container() []string {
	if x.site.pdb == "" {
		return nil
	}
	return []string{"source_container_name => " + literal(x.site.pdb)}
}

// eachProcess is a block that runs the calls for the capture process, and for the server.
func (x *xstreamScript) eachProcess(calls ...string) []string {
	columns := "queue_owner || '.' || queue_name queue, source_database FROM dba_xstream_outbound WHERE server_name = " + literal(x.server)
	return block(slices.Concat([]string{
		"FOR p IN (SELECT 'capture' kind, capture_name name, " + columns,
		"  UNION ALL SELECT 'apply', server_name, " + columns + ") LOOP",
	}, calls, []string{"END LOOP;"})...)
}

func (x *xstreamScript) rules(level string, arguments ...string) string {
	return call("DBMS_XSTREAM_ADM.ADD_"+level+"_RULES", slices.Concat(arguments, []string{
		"streams_type => p.kind", "streams_name => p.name", "queue_name => p.queue", "include_dml => TRUE", "include_ddl => TRUE",
		"include_tagged_lcr => TRUE", "source_database => p.source_database",
	}, x.container())...)
}

// tune undoes the defaults that lose changes without an error.
func (x *xstreamScript) tune() {
	tables, schemas, all := x.captured()
	var calls []string
	if all {
		calls = append(calls, x.rules("GLOBAL"))
	}
	for _, schema := range schemas {
		calls = append(calls, x.rules("SCHEMA", "schema_name => "+literal(schema)))
	}
	for _, table := range tables {
		calls = append(calls, x.rules("TABLE", "table_name => "+literal(table)))
	}
	for _, p := range x.plan.Selection.Excludes {
		if p.Owner != "" && !strings.Contains(p.Owner+p.Table, "*") {
			calls = append(calls, x.rules("TABLE", "table_name => "+literal(tableName(p.Owner, p.Table)), "inclusion_rule => FALSE"))
		}
	}
	x.section("Without include_tagged_lcr, what another replication tool writes to the source would not arrive.", x.eachProcess(calls...)...)
	x.section("By default a table that cannot be captured is skipped; now it aborts the capture, so give one that is not wanted a\n"+
		"-- rule with inclusion_rule => FALSE. On RAC, the service in DBA_QUEUES.NETWORK_NAME is the one for the control file.",
		block("FOR p IN (SELECT capture_name FROM dba_xstream_outbound WHERE server_name = "+literal(x.server)+") LOOP",
			"  DBMS_CAPTURE_ADM.SET_PARAMETER(p.capture_name, 'ignore_unsupported_table', '-');",
			"  IF DBMS_UTILITY.IS_CLUSTER_DATABASE THEN", "    DBMS_CAPTURE_ADM.SET_PARAMETER(p.capture_name, 'use_rac_service', 'Y');", "  END IF;",
			"END LOOP;")...)
}

func (x *xstreamScript) later() {
	x.laterOnSource()
	x.aside("Where the outbound server is, as "+x.admin.user+", unless a rule for its schema is there. A Table line alone captures nothing.",
		x.eachProcess(x.rules("TABLE", "table_name => "+literal(laterTable)))...)
}
