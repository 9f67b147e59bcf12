package preflight_test

import (
	"testing"

	"github.com/redoload/redoload/regress/oraclerig"
)

// mined returns the same case for LogMiner.
func (o outbound) mined() outbound {
	o.name, o.mining, o.topology = "LogMiner "+o.name, true, archivedLog
	return o
}

func TestChecksOfAMiningPair(t *testing.T) {
	const noMining = "DELETE FROM SESSION_PRIVS WHERE PRIVILEGE = 'LOGMINING'; DELETE FROM ALL_PROCEDURES;"
	cdb := oraclerig.Options{PDB: "HRPDB"}
	cases := []outbound{
		{name: "a source that may not mine", source: cdb, onSource: noMining},
		{name: "11.2", source: oraclerig.Options{Version: 11}},
		{name: "cascade", onSource: asStandby, warnings: []string{onSource + "it is a standby"}},
		{name: "both unreachable", replace: []string{"/ORCL", "/NONE", "/MINE", "/NONE"}, failures: []string{onSource + "log in", onDownstream + "log in"}},
		{name: "password", downstream: oraclerig.Options{Password: "another"}, onSource: noArchive,
			failures: []string{onDownstream + "log in", "the same password", onSource + "the database is in NOARCHIVELOG"}},
		{name: "a PDB's service", source: cdb, replace: []string{"/MINE", "/IDLEPDB"}, failures: []string{"give the service of CDB$ROOT in downstream~connect"}},
		{name: "another release", downstream: oraclerig.Options{Version: 23}, failures: []string{"it is Oracle 23.0.0.0.0, and the source is 19"}},
		{name: "no such table", lines: []string{"Table~APP.MISSING"}, onCapture: noArchive, failures: []string{onSource, "APP.MISSING", onDownstream}},
		{name: "a table that needs a dictionary", onSource: "UPDATE DBA_TABLES SET IOT_TYPE = 'IOT'", onCapture: noArchive,
			failures: []string{onSource + "APP.T is index-organized", "Exclude~APP.T", onDownstream}},
		{name: "views", act: func(source, capture *oraclerig.Server) {
			source.Fail(oraclerig.Fault{Match: "V$ARCHIVE_DEST_STATUS", Code: 942, Times: -1})
			capture.Fail(oraclerig.Fault{Match: "V$FOREIGN_ARCHIVED_LOG", Code: 942, Times: -1})
		}, failures: []string{"GRANT SELECT ON SYS.V_$ARCHIVE_DEST_STATUS TO LOADER;", onDownstream + "LOADER cannot read V$FOREIGN_ARCHIVED_LOG"}},
		{name: "many at once", source: cdb, onSource: "UPDATE V$DATABASE SET SUPPLEMENTAL_LOG_DATA_MIN = 'NO'",
			onCapture: noMining + noArchive + asStandby + "UPDATE V$DATABASE SET PLATFORM_NAME = 'AIX-Based Systems (64-bit)';" +
				"UPDATE GLOBAL_NAME SET GLOBAL_NAME = 'ORCL.EXAMPLE.COM';" +
				"UPDATE NLS_DATABASE_PARAMETERS SET VALUE = 'WE8MSWIN1252' WHERE PARAMETER = 'NLS_CHARACTERSET'",
			failures: []string{
				onSource + "minimal supplemental", onDownstream + "C##LOADER lacks the privilege LOGMINING", onDownstream + "C##LOADER cannot run DBMS_LOGMNR",
				onDownstream + "the database is in NOARCHIVELOG", onDownstream + "its role is PHYSICAL STANDBY", onDownstream + "it runs on AIX",
				"RENAME GLOBAL_NAME", onDownstream + "its character set is WE8MSWIN1252",
			}},
		{name: "transport", onSource: "UPDATE V$ARCHIVE_DEST_STATUS SET STATUS = 'ERROR', ERROR = 'ORA-16057: not in it' WHERE DEST_ID = 3", warnings: []string{"DG_CONFIG"}},
	}
	for i, o := range cases {
		cases[i] = o.mined()
	}
	runOutbound(t, cases)
}
