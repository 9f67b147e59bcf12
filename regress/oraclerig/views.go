package oraclerig

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/redoload/redoload/regress/oraclerig/tns"
)

const contentsView = "V$LOGMNR_CONTENTS"

// viewColumns lists each view's columns. NAME is a NUMBER, NAME:30 a VARCHAR2(30),
// NAME:D a DATE and NAME:R8 a RAW(8). A plus marks what 11.2 lacks.
func viewColumns() map[string]string {
	return map[string]string{
		contentsView: `SCN START_SCN COMMIT_SCN TIMESTAMP:D START_TIMESTAMP:D COMMIT_TIMESTAMP:D XIDUSN XIDSLT XIDSQN XID:R8
			PXIDUSN PXIDSLT PXIDSQN PXID:R8 TX_NAME:256 OPERATION:32 OPERATION_CODE ROLLBACK SEG_OWNER:386 SEG_NAME:256 TABLE_NAME:386
			SEG_TYPE SEG_TYPE_NAME:32 TABLE_SPACE:92 ROW_ID:18 USERNAME:384 OS_USERNAME:4000 MACHINE_NAME:4000 AUDIT_SESSIONID
			SESSION# SERIAL# SESSION_INFO:4000 THREAD# SEQUENCE# RBASQN RBABLK RBABYTE UBAFIL UBABLK UBAREC UBASQN ABS_FILE# REL_FILE#
			DATA_BLK# DATA_OBJ# DATA_OBJV# DATA_OBJD# SQL_REDO:4000 SQL_UNDO:4000 RS_ID:32 SSN CSF INFO:64 STATUS REDO_VALUE UNDO_VALUE
			SAFE_RESUME_SCN CSCN OBJECT_ID:R16 EDITION_NAME:384 CLIENT_ID:64 +SRC_CON_NAME:384 +SRC_CON_ID +SRC_CON_UID +SRC_CON_DBID
			+SRC_CON_GUID:R16 +CON_ID`,
		"V$LOGMNR_LOGS": `LOG_ID FILENAME:512 DB_ID DB_NAME:8 RESET_SCN THREAD_ID THREAD_SQN LOW_SCN NEXT_SCN STATUS INFO:32`,
		"V$DATABASE": `DBID NAME:9 DB_UNIQUE_NAME:30 CREATED:D RESETLOGS_CHANGE# RESETLOGS_TIME:D PRIOR_RESETLOGS_CHANGE# PRIOR_RESETLOGS_TIME:D
			ACTIVATION# LOG_MODE:12 OPEN_MODE:20 DATABASE_ROLE:16 CONTROLFILE_TYPE:7 FORCE_LOGGING:39 PLATFORM_ID PLATFORM_NAME:101 CURRENT_SCN
			SUPPLEMENTAL_LOG_DATA_MIN:8 SUPPLEMENTAL_LOG_DATA_PK:3 SUPPLEMENTAL_LOG_DATA_UI:3 SUPPLEMENTAL_LOG_DATA_FK:3
			SUPPLEMENTAL_LOG_DATA_ALL:3 +CDB:3 +CON_ID`,
		"V$DATABASE_INCARNATION": `INCARNATION# RESETLOGS_CHANGE# RESETLOGS_TIME:D PRIOR_RESETLOGS_CHANGE# PRIOR_RESETLOGS_TIME:D STATUS:7
			RESETLOGS_ID PRIOR_INCARNATION#`,
		"V$INSTANCE":    `INSTANCE_NUMBER INSTANCE_NAME:16 HOST_NAME:64 VERSION:17 STARTUP_TIME:D STATUS:12 PARALLEL:3 THREAD# DATABASE_STATUS:17`,
		"V$VERSION":     `BANNER:80 +CON_ID`,
		"V$PARAMETER":   `NAME:80 VALUE:4000`,
		"+V$CONTAINERS": `CON_ID DBID CON_UID NAME:128 OPEN_MODE:10`,
		"V$THREAD": `THREAD# STATUS:6 ENABLED:8 GROUPS INSTANCE:80 OPEN_TIME:D CURRENT_GROUP# SEQUENCE# CHECKPOINT_CHANGE# CHECKPOINT_TIME:D
			ENABLE_CHANGE# ENABLE_TIME:D DISABLE_CHANGE# DISABLE_TIME:D LAST_REDO_SEQUENCE# LAST_REDO_CHANGE# LAST_REDO_TIME:D`,
		"V$LOG":     `GROUP# THREAD# SEQUENCE# BYTES BLOCKSIZE MEMBERS ARCHIVED:3 STATUS:16 FIRST_CHANGE# FIRST_TIME:D NEXT_CHANGE# NEXT_TIME:D`,
		"V$LOGFILE": `GROUP# STATUS:7 TYPE:7 MEMBER:513`,
		"V$ARCHIVED_LOG": `RECID NAME:513 DEST_ID THREAD# SEQUENCE# RESETLOGS_CHANGE# RESETLOGS_TIME:D RESETLOGS_ID FIRST_CHANGE# FIRST_TIME:D
			NEXT_CHANGE# NEXT_TIME:D BLOCKS BLOCK_SIZE STANDBY_DEST:3 ARCHIVED:3 APPLIED:9 DELETED:3 STATUS:1 COMPLETION_TIME:D
			DICTIONARY_BEGIN:3 DICTIONARY_END:3`,
		"V$ARCHIVE_DEST_STATUS": `DEST_ID DEST_NAME:256 STATUS:9 TYPE:16 DESTINATION:256 DB_UNIQUE_NAME:30 GAP_STATUS:24 ERROR:256`,
		"V$TRANSACTION":         `INST_ID XIDUSN XIDSLOT XIDSQN XID:R8 STATUS:16 START_SCN START_DATE:D +CON_ID`,

		"DUAL":                    `DUMMY:1`,
		"NLS_DATABASE_PARAMETERS": `PARAMETER:128 VALUE:64`,
		"SESSION_PRIVS":           `PRIVILEGE:40`,
		"SESSION_ROLES":           `ROLE:128`,
		"ALL_USERS":               `USERNAME:128 USER_ID +ORACLE_MAINTAINED:1`,
		"ALL_TAB_PRIVS":           `GRANTEE:128 TABLE_SCHEMA:128 TABLE_NAME:128 PRIVILEGE:40`,
		"ALL_POLICIES":            `OBJECT_OWNER:128 OBJECT_NAME:128 POLICY_NAME:128 SEL:3 ENABLE:3`,
		"+REDACTION_POLICIES":     `OBJECT_OWNER:128 OBJECT_NAME:128 POLICY_NAME:128 ENABLE:3`,
		"ALL_PROCEDURES":          `OWNER:128 OBJECT_NAME:128 PROCEDURE_NAME:128 OBJECT_TYPE:13`,

		"DBA_TABLES": `OWNER:128 TABLE_NAME:128 TABLESPACE_NAME:30 PARTITIONED:3 IOT_TYPE:12 IOT_NAME:128 ROW_MOVEMENT:8 TEMPORARY:1 NESTED:3
			SECONDARY:1 DROPPED:3 LOGGING:3 COMPRESSION:8 CLUSTER_NAME:128 NUM_ROWS BLOCKS AVG_ROW_LEN`,
		"DBA_TAB_COLS": `OWNER:128 TABLE_NAME:128 COLUMN_NAME:128 COLUMN_ID SEGMENT_COLUMN_ID INTERNAL_COLUMN_ID DATA_TYPE:128 DATA_TYPE_OWNER:128
			DATA_LENGTH CHAR_LENGTH CHAR_USED:1 CHARACTER_SET_NAME:44 DATA_PRECISION DATA_SCALE NULLABLE:1 HIDDEN_COLUMN:3 VIRTUAL_COLUMN:3
			QUALIFIED_COL_NAME:4000 DEFAULT_LENGTH DATA_DEFAULT:4000 +USER_GENERATED:3 +IDENTITY_COLUMN:3`,
		"DBA_CONSTRAINTS":  `OWNER:128 TABLE_NAME:128 CONSTRAINT_NAME:128 CONSTRAINT_TYPE:1 STATUS:8 VALIDATED:13 DEFERRABLE:14 INDEX_NAME:128`,
		"DBA_CONS_COLUMNS": `OWNER:128 TABLE_NAME:128 CONSTRAINT_NAME:128 COLUMN_NAME:4000 POSITION`,
		"DBA_OBJECTS": `OWNER:128 OBJECT_NAME:128 SUBOBJECT_NAME:128 OBJECT_ID DATA_OBJECT_ID OBJECT_TYPE:23 CREATED:D LAST_DDL_TIME:D
			STATUS:7 TEMPORARY:1`,
		"DBA_INDEXES":           `OWNER:128 INDEX_NAME:128 INDEX_TYPE:27 TABLE_OWNER:128 TABLE_NAME:128 UNIQUENESS:9 STATUS:8`,
		"DBA_IND_COLUMNS":       `INDEX_OWNER:128 INDEX_NAME:128 TABLE_OWNER:128 TABLE_NAME:128 COLUMN_NAME:4000 COLUMN_POSITION`,
		"DBA_LOG_GROUPS":        `OWNER:128 LOG_GROUP_NAME:128 TABLE_NAME:128 LOG_GROUP_TYPE:28 ALWAYS:11 GENERATED:14`,
		"DBA_LOBS":              `OWNER:128 TABLE_NAME:128 COLUMN_NAME:4000 SEGMENT_NAME:128 INDEX_NAME:128 CHUNK SECUREFILE:3`,
		"DBA_ENCRYPTED_COLUMNS": `OWNER:128 TABLE_NAME:128 COLUMN_NAME:128 ENCRYPTION_ALG:29`,
		"DBA_EXTENTS": `OWNER:128 SEGMENT_NAME:128 PARTITION_NAME:128 SEGMENT_TYPE:18 TABLESPACE_NAME:30 EXTENT_ID FILE_ID BLOCK_ID BYTES BLOCKS
			RELATIVE_FNO`,
		"+DBA_SUPPLEMENTAL_LOGGING":      `MINIMAL:3 PRIMARY_KEY:3 UNIQUE_INDEX:3 FOREIGN_KEY:3 ALL_COLUMN:3`,
		"DBA_LOGMNR_DICTIONARY_BUILDLOG": `NAME:384 DATE_OF_BUILD:D START_SCN END_SCN`,
	}
}

// view is the list of the columns that this release has, for a SELECT.
type view string

func (s *Server) createViews() {
	s.views = map[string]view{}
	old := s.options.Version < 12
	all := viewColumns()
	maps.Copy(all, captureColumns())
	maps.Copy(all, instanceColumns())
	for name, columns := range all {
		name, recentView := strings.CutPrefix(name, "+")
		var declared, visible []string
		for column := range strings.FieldsSeq(columns) {
			column, recent := strings.CutPrefix(column, "+")
			column, kind, _ := strings.Cut(column, ":")
			declared = append(declared, quote(column)+" "+viewDeclaration(kind))
			if !recent || !old {
				visible = append(visible, quote(column))
			}
		}
		if name == contentsView {
			declared = append(declared, "`$PLACE` INTEGER PRIMARY KEY", "`$MERGE` INTEGER", "`$LOG` INTEGER")
		}
		s.store.exec("CREATE TABLE " + name + " (" + strings.Join(declared, ", ") + ")")
		if !recentView || !old {
			s.views[name] = view(strings.Join(visible, ", "))
		}
	}
	s.store.exec("CREATE INDEX merged ON " + contentsView + " (`$MERGE`)")
}

func viewDeclaration(kind string) string {
	length, _ := strconv.Atoi(strings.TrimPrefix(kind, "R")) // 0 for the types without one
	switch {
	case kind == "":
		return integerDeclaration
	case kind == "D":
		return declaration(tns.Date, 7)
	case kind[0] == 'R':
		return declaration(tns.Raw, length)
	}
	return declaration(tns.Varchar, length)
}

// view returns the query of what the session sees in a view.
func (c *session) view(name string) (string, error) {
	s := c.server
	name = strings.Replace(name, "V_$", "V$", 1)
	where := "1"
	switch rest, all := strings.CutPrefix(name, "ALL_"); {
	case all && s.views["DBA_"+rest] != "":
		name = "DBA_" + rest
	case name == "DBA_USERS":
		name = "ALL_USERS"
	case name == "GV$TRANSACTION":
		name = "V$TRANSACTION"
	case name == "V$PDBS":
		name, where = "V$CONTAINERS", "CON_ID > 1"
	case name == "V$XSTREAM_CAPTURE" || name == "V$XSTREAM_OUTBOUND_SERVER" || name == "V$SESSION":
		name, where = "G"+name, "INST_ID = 1"
	case name == "V$TRANSACTION":
		where = "INST_ID = 1"
	}
	columns := string(s.views[name])
	switch {
	case columns == "":
		return "", ora(942, name)
	case name == contentsView:
		return c.contents(columns)
	case name == "V$LOGMNR_LOGS":
		c.listLogs()
	case name == "GLOBAL_NAME" && c.inPDB():
		return "SELECT '" + s.containerName(c.container) + domain + "' AS GLOBAL_NAME", nil
	case captureColumns()[name] != "":
		where = either(c.inPDB(), "0", "1")
	case strings.HasPrefix(name, "DBA_") && c.container != s.container():
		where = "0"
	case name == supportModes:
		return supportQuery, nil
	case c.inPDB() && (name == "V$CONTAINERS" || name == "V$TRANSACTION"):
		where += fmt.Sprint(" AND CON_ID = ", c.container)
	}
	return "SELECT " + columns + " FROM " + name + " WHERE " + where, nil
}

// describeDatabase fills the views that events do not change.
func (s *Server) describeDatabase() {
	o, now := s.options, s.date(s.now)
	s.store.insert("DUAL", fields{"DUMMY": "X"})
	s.store.insert("V$DATABASE", fields{"DBID": o.DBID, "NAME": o.Name, "DB_UNIQUE_NAME": o.Name, "CREATED": now, "LOG_MODE": "ARCHIVELOG",
		"OPEN_MODE": "READ WRITE", "DATABASE_ROLE": "PRIMARY", "CONTROLFILE_TYPE": "CURRENT", "FORCE_LOGGING": "YES", "PLATFORM_ID": 13,
		"PLATFORM_NAME": "Linux x86 64-bit", "SUPPLEMENTAL_LOG_DATA_MIN": "YES", "SUPPLEMENTAL_LOG_DATA_PK": "NO", "SUPPLEMENTAL_LOG_DATA_UI": "NO",
		"SUPPLEMENTAL_LOG_DATA_FK": "NO", "SUPPLEMENTAL_LOG_DATA_ALL": "NO", "CDB": either(o.PDB != "", "YES", "NO"), "CON_ID": 0})
	s.store.insert("V$INSTANCE", fields{"INSTANCE_NUMBER": 1, "INSTANCE_NAME": o.Name, "HOST_NAME": "localhost", "VERSION": release(o.Version),
		"STARTUP_TIME": now, "STATUS": "OPEN", "PARALLEL": either(o.Threads > 1, "YES", "NO"), "THREAD#": 1, "DATABASE_STATUS": "ACTIVE"})
	s.store.insert("V$VERSION", fields{"BANNER": "Oracle Database stand-in Enterprise Edition Release " + release(o.Version) + " - Production", "CON_ID": 0})
	s.store.insert("V$PARAMETER", fields{"NAME": "undo_retention", "VALUE": "900"})
	for _, id := range either(o.PDB != "", []int{rootContainer, Container, otherContainer}, []int{0}) {
		s.store.insert("V$CONTAINERS", fields{"CON_ID": id, "DBID": containerUID(id), "CON_UID": containerUID(id), "NAME": s.containerName(id), "OPEN_MODE": "READ WRITE"})
	}
	for i := 1; i <= copies; i++ {
		s.store.insert("V$ARCHIVE_DEST_STATUS", fields{"DEST_ID": i, "DEST_NAME": fmt.Sprint("LOG_ARCHIVE_DEST_", i), "STATUS": "VALID",
			"TYPE": "LOCAL", "DESTINATION": fmt.Sprint("/arch", i)})
	}
	for name, value := range map[string]string{"NLS_CHARACTERSET": "AL32UTF8", "NLS_NCHAR_CHARACTERSET": "AL16UTF16", "NLS_RDBMS_VERSION": release(o.Version)} {
		s.store.insert("NLS_DATABASE_PARAMETERS", fields{"PARAMETER": name, "VALUE": value})
	}
	privileges := []string{"CREATE SESSION", "SELECT ANY TRANSACTION", "SELECT ANY TABLE", "FLASHBACK ANY TABLE", "LOCK ANY TABLE"}
	if o.Version >= 12 {
		privileges = append(privileges, "LOGMINING", "SET CONTAINER")
	}
	for _, privilege := range privileges {
		s.store.insert("SESSION_PRIVS", fields{"PRIVILEGE": privilege})
	}
	for _, role := range []string{"SELECT_CATALOG_ROLE", "EXECUTE_CATALOG_ROLE"} {
		s.store.insert("SESSION_ROLES", fields{"ROLE": role})
	}
	for id, user := range []string{"SYS", "SYSTEM", o.User} {
		s.store.insert("ALL_USERS", fields{"USERNAME": user, "USER_ID": id, "ORACLE_MAINTAINED": either(user == o.User, "N", "Y")})
	}
	for _, procedure := range []string{"", "ADD_LOGFILE", "START_LOGMNR", "END_LOGMNR"} {
		s.store.insert("ALL_PROCEDURES", fields{"OWNER": "SYS", "OBJECT_NAME": "DBMS_LOGMNR", "PROCEDURE_NAME": procedure, "OBJECT_TYPE": "PACKAGE"})
	}
}

func containerUID(id int) int { return either(id > rootContainer, DBID+1000*id, DBID) }

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}
