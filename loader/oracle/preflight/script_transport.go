package preflight

import (
	"fmt"

	"github.com/redoload/redoload/grammar"
)

const (
	dataGuardConfig = "ALTER SYSTEM SET log_archive_config = 'DG_CONFIG=(&unique_names)' SCOPE = BOTH SID = '*';"
	switchLog       = "ALTER SYSTEM ARCHIVE LOG CURRENT;"
	foreignNames    = " TEMPLATE=&foreign_dir/%t_%s_%r.arc"
)

// askOfTransport runs on the source, as SYSDBA.
func (x *script) askOfTransport() {
	x.section("What the next questions ask for.", x.site.inRoot(
		"SELECT db_unique_name, global_name FROM v$database, global_name;",
		"SELECT thread#, COUNT(*) log_groups, MAX(bytes) log_bytes FROM v$log GROUP BY thread#;",
		"SELECT MIN(dest_id) free_destination FROM v$archive_dest WHERE status = 'INACTIVE' AND dest_id > 10;")...)
	x.ask("downstream_alias", "TNS alias of the downstream; every host must know both aliases")
	x.ask("downstream_name", "DB_UNIQUE_NAME of the downstream")
	x.ask("unique_names", "DB_UNIQUE_NAMEs of source, downstream and every standby, with commas")
	x.ask("destination", "Number of a free LOG_ARCHIVE_DEST_n on the source")
	x.ask("foreign_dir", "Folder on the downstream for the logs of this source alone")
}

// transport begins on the downstream and ends on the source, as SYSDBA. Without a mode, it takes
// real-time and shows what archived-log mode does in its place.
func (x *script) transport(mode grammar.DownstreamMode) {
	x.section("It accepts redo from the databases of this list. Its GLOBAL_NAME must differ from the source's,\n"+
		"-- and its password file be a copy of the source's.", dataGuardConfig)
	if mode != grammar.ModeArchivedLog {
		x.standbyLogs()
	}
	x.asSYSDBA("source")
	x.shipping(mode)
}

func (x *script) standbyLogs() {
	x.ask("own_dir", "Folder on the downstream for its own archived logs")
	x.ask("threads", "Highest redo thread of the source")
	x.ask("log_groups", "Most online log groups in a thread of the source")
	x.ask("log_bytes", "Bytes of the largest online log of the source")
	x.section("Real-time mode: its own redo and the source's are archived apart. This replaces its destinations 1 and 2.",
		"ALTER SYSTEM SET log_archive_dest_1 = 'LOCATION=&own_dir VALID_FOR=(ONLINE_LOGFILE,PRIMARY_ROLE)' SCOPE = BOTH SID = '*';",
		"ALTER SYSTEM SET log_archive_dest_2 = 'LOCATION=&foreign_dir VALID_FOR=(STANDBY_LOGFILE,PRIMARY_ROLE)' SCOPE = BOTH SID = '*';",
		enableDestination("1"), enableDestination("2"))
	x.section("Real-time mode: for each thread, one standby log more than the source has online logs. DB_CREATE_FILE_DEST says where.",
		block("FOR t IN 1 .. &threads LOOP", "  FOR g IN 0 .. &log_groups LOOP",
			"    EXECUTE IMMEDIATE 'ALTER DATABASE ADD STANDBY LOGFILE THREAD ' || t || ' SIZE &log_bytes';", "  END LOOP;", "END LOOP;")...)
}

func enableDestination(number string) string {
	return "ALTER SYSTEM SET log_archive_dest_state_" + number + " = ENABLE SCOPE = BOTH SID = '*';"
}

func ship(validFor, template string) string {
	return fmt.Sprintf("ALTER SYSTEM SET log_archive_dest_&destination = 'SERVICE=&downstream_alias ASYNC NOREGISTER VALID_FOR=(%s) "+
		"DB_UNIQUE_NAME=&downstream_name%s' SCOPE = BOTH SID = '*';", validFor, template)
}

func (x *script) shipping(mode grammar.DownstreamMode) {
	const fromPrimary, fromStandby = "ONLINE_LOGFILES,PRIMARY_ROLE", "STANDBY_LOGFILES,STANDBY_ROLE"
	const bound = "ALTER SYSTEM SET archive_lag_target = 900 SCOPE = BOTH SID = '*';"
	template, title := "", "Real-time mode"
	if mode == grammar.ModeArchivedLog {
		template, title = foreignNames, "Archived-log mode"
	}
	x.section(title+": every instance ships its redo. Keep the source's archived logs for longer than any outage of the downstream.",
		dataGuardConfig, ship(fromPrimary, template), enableDestination("&destination"))
	switch mode {
	case grammar.ModeArchivedLog:
		x.section("A change arrives when its log is switched, so switch at least every 15 minutes.", bound)
	case grammar.ModeAsReported:
		x.aside("For archived-log mode, leave out what is marked real-time and run these; downstream~mode~archived-log prints it so:",
			dataGuardConfig, ship(fromPrimary, foreignNames), enableDestination("&destination"), bound)
	case grammar.ModeRealTime:
	}
	x.aside("To cascade, leave that destination off the primary, and run these on its Active Data Guard standby:",
		dataGuardConfig, ship(fromStandby, template), enableDestination("&destination"))
	x.aside("and this on the downstream:", "ALTER SYSTEM SET fal_server = 'STANDBY_ALIAS' SCOPE = BOTH SID = '*';")
}
