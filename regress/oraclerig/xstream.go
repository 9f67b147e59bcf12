package oraclerig

import (
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/regress/oraclerig/tns"
)

// The names that ServeXStream gives.
const (
	Outbound = "XOUT"
	Capture  = "CAP$_XOUT_1"
	// QueueService leads to the instance that owns the outbound server's queue.
	QueueService = "SYS$SYS.Q$_XOUT_2.EXAMPLE.COM"

	domain       = ".EXAMPLE.COM"
	supportModes = "DBA_XSTREAM_OUT_SUPPORT_MODE"
)

// captureColumns is viewColumns for the views that a CDB fills in its root.
func captureColumns() map[string]string {
	return map[string]string{
		"DBA_XSTREAM_OUTBOUND": `SERVER_NAME:128 CONNECT_USER:128 CAPTURE_NAME:128 SOURCE_DATABASE:128 CAPTURE_USER:128 QUEUE_OWNER:128
			QUEUE_NAME:128 CREATE_DATE:D STATUS:8 COMMITTED_DATA_ONLY:3 START_SCN START_TIME:D SOURCE_ROOT_NAME:128 SOURCE_CONTAINER_NAME:128
			LCRID_VERSION`,
		"DBA_XSTREAM_OUTBOUND_PROGRESS": `SERVER_NAME:128 SOURCE_DATABASE:128 PROCESSED_LOW_POSITION:R64 PROCESSED_LOW_TIME:D
			OLDEST_POSITION:R64 PROCESSED_LOW_SCN`,
		"DBA_XSTREAM_RULES": `STREAMS_NAME:128 STREAMS_TYPE:12 STREAMS_RULE_TYPE:9 RULE_SET_NAME:128 RULE_SET_TYPE:8 RULE_NAME:128 RULE_TYPE:9
			SCHEMA_NAME:128 OBJECT_NAME:128 INCLUDE_TAGGED_LCR:3 SUBSETTING_OPERATION:6 DML_CONDITION:4000 SAME_RULE_CONDITION:3
			SOURCE_DATABASE:128 SOURCE_CONTAINER_NAME:128`,
		"DBA_CAPTURE": `CAPTURE_NAME:128 QUEUE_NAME:128 QUEUE_OWNER:128 RULE_SET_NAME:128 NEGATIVE_RULE_SET_NAME:128 START_SCN STATUS:8
			CAPTURED_SCN APPLIED_SCN USE_DATABASE_LINK:3 FIRST_SCN SOURCE_DATABASE:128 SOURCE_DBID REQUIRED_CHECKPOINT_SCN LOGFILE_ASSIGNMENT:8
			STATUS_CHANGE_TIME:D ERROR_NUMBER ERROR_MESSAGE:4000 CAPTURE_TYPE:10 PURPOSE:19 SOURCE_ROOT_NAME:128`,
		"DBA_CAPTURE_PARAMETERS": `CAPTURE_NAME:128 PARAMETER:128 VALUE:4000 SET_BY_USER:3`,
		"DBA_APPLY":              `APPLY_NAME:128 RULE_SET_NAME:128 NEGATIVE_RULE_SET_NAME:128 STATUS:8 ERROR_NUMBER ERROR_MESSAGE:4000`,
		"DBA_QUEUES":             `OWNER:128 NAME:128 NETWORK_NAME:512`,
		"DBA_REGISTERED_ARCHIVED_LOG": `CONSUMER_NAME:128 SOURCE_DATABASE:128 THREAD# SEQUENCE# FIRST_SCN NEXT_SCN FIRST_TIME:D NEXT_TIME:D
			NAME:513 DICTIONARY_BEGIN:3 DICTIONARY_END:3 PURGEABLE:3 RESETLOGS_CHANGE#`,
		"DBA_REPLICATION_PROCESS_EVENTS": `STREAMS_TYPE:10 PROCESS_TYPE:17 STREAMS_NAME:128 EVENT_NAME:128 EVENT_TIME:D ERROR_NUMBER ERROR_MESSAGE:4000`,
	}
}

// instanceColumns is viewColumns for what tells of instances, their processes and the redo that they receive.
func instanceColumns() map[string]string {
	return map[string]string{
		"GLOBAL_NAME":  `GLOBAL_NAME:4000`,
		"GV$PARAMETER": `INST_ID NAME:80 VALUE:4000`,
		"GV$SESSION":   `INST_ID SID SERIAL# USERNAME:128 MACHINE:64 PROGRAM:48 MODULE:64 ACTION:64`,
		"GV$XSTREAM_CAPTURE": `INST_ID CAPTURE_NAME:128 STATE:551 STARTUP_TIME:D CAPTURE_TIME:D CAPTURE_MESSAGE_NUMBER
			CAPTURE_MESSAGE_CREATE_TIME:D`,
		"GV$XSTREAM_OUTBOUND_SERVER": `INST_ID SERVER_NAME:128 STATE:37 TOTAL_TRANSACTIONS_SENT BYTES_SENT LAST_SENT_POSITION:R64`,
		"V$STANDBY_LOG": `GROUP# DBID:40 THREAD# SEQUENCE# BYTES BLOCKSIZE USED ARCHIVED:3 STATUS:10 FIRST_CHANGE# FIRST_TIME:D
			NEXT_CHANGE# NEXT_TIME:D LAST_CHANGE# LAST_TIME:D`,
		"V$FOREIGN_ARCHIVED_LOG": `RECID NAME:513 DEST_ID THREAD# SEQUENCE# RESETLOGS_CHANGE# RESETLOGS_TIME:D RESETLOGS_ID FIRST_CHANGE#
			FIRST_TIME:D NEXT_CHANGE# NEXT_TIME:D BLOCKS BLOCK_SIZE ARCHIVED:3 DELETED:3 STATUS:1 COMPLETION_TIME:D DICTIONARY_BEGIN:3
			DICTIONARY_END:3 SOURCE_DBID`,
		// Its rows are the exceptions: every other table is shown as FULL.
		supportModes: `OWNER:128 OBJECT_NAME:128 SUPPORT_MODE:6`,
	}
}

const supportQuery = "SELECT t.OWNER AS OWNER, t.TABLE_NAME AS OBJECT_NAME, IFNULL(m.SUPPORT_MODE, 'FULL') AS SUPPORT_MODE FROM DBA_TABLES t " +
	"LEFT JOIN " + supportModes + " m ON m.OWNER = t.OWNER AND m.OBJECT_NAME = t.TABLE_NAME"

// ServeXStream fills the views as for a healthy outbound server named Outbound, with rules
// for all tables. On a downstream database it captures the source. It serves no records:
// they come through the client library.
func (s *Server) ServeXStream() {
	source := either(s.source != nil, s.source, s)
	root, start := source.options.Name+domain, source.options.StartSCN
	tables := either(source.options.PDB != "", source.options.PDB+domain, root)
	s.change(func() {
		now := s.date(s.now)
		s.store.insert("DBA_XSTREAM_OUTBOUND", fields{"SERVER_NAME": Outbound, "CONNECT_USER": s.User(), "CAPTURE_NAME": Capture,
			"SOURCE_DATABASE": tables, "CAPTURE_USER": "XSADMIN", "QUEUE_OWNER": "XSADMIN", "QUEUE_NAME": "Q$_XOUT_2", "CREATE_DATE": now,
			"STATUS": "DETACHED", "COMMITTED_DATA_ONLY": "YES", "START_SCN": start, "LCRID_VERSION": 2,
			"SOURCE_ROOT_NAME": root, "SOURCE_CONTAINER_NAME": either(source.options.PDB != "", tables, "")})
		s.store.insert("DBA_XSTREAM_OUTBOUND_PROGRESS", fields{"SERVER_NAME": Outbound, "SOURCE_DATABASE": tables})
		s.store.insert("DBA_CAPTURE", fields{"CAPTURE_NAME": Capture, "QUEUE_OWNER": "XSADMIN", "QUEUE_NAME": "Q$_XOUT_2", "RULE_SET_NAME": "RULESET$_3",
			"START_SCN": start, "FIRST_SCN": start, "REQUIRED_CHECKPOINT_SCN": start, "STATUS": "ENABLED", "SOURCE_DATABASE": tables,
			"SOURCE_DBID": source.options.DBID, "CAPTURE_TYPE": either(source == s, "LOCAL", "DOWNSTREAM"), "PURPOSE": "XStream Out", "SOURCE_ROOT_NAME": root})
		s.store.insert("DBA_APPLY", fields{"APPLY_NAME": Outbound, "RULE_SET_NAME": "RULESET$_4", "STATUS": "ENABLED"})
		s.store.insert("DBA_QUEUES", fields{"OWNER": "XSADMIN", "NAME": "Q$_XOUT_2", "NETWORK_NAME": QueueService})
		for name, value := range map[string]string{"DOWNSTREAM_REAL_TIME_MINE": either(s.realTime, "Y", "N"),
			"USE_RAC_SERVICE": either(s.options.Threads > 1, "Y", "N"), "IGNORE_UNSUPPORTED_TABLE": "-"} {
			s.store.insert("DBA_CAPTURE_PARAMETERS", fields{"CAPTURE_NAME": Capture, "PARAMETER": name, "VALUE": value})
		}
		for i, rule := range [][3]string{{Capture, "CAPTURE", "DML"}, {Capture, "CAPTURE", "DDL"}, {Outbound, "APPLY", "DML"}, {Outbound, "APPLY", "DDL"}} {
			s.store.insert("DBA_XSTREAM_RULES", fields{"STREAMS_NAME": rule[0], "STREAMS_TYPE": rule[1], "RULE_TYPE": rule[2], "RULE_NAME": fmt.Sprint("RULE", i+1),
				"STREAMS_RULE_TYPE": "GLOBAL", "RULE_SET_TYPE": "POSITIVE", "INCLUDE_TAGGED_LCR": "YES", "SAME_RULE_CONDITION": "YES", "SOURCE_DATABASE": tables})
		}
		s.store.insert("GV$XSTREAM_CAPTURE", fields{"INST_ID": 1, "CAPTURE_NAME": Capture, "STATE": "WAITING FOR TRANSACTION",
			"CAPTURE_TIME": now, "CAPTURE_MESSAGE_CREATE_TIME": now})
		s.store.insert("GV$XSTREAM_OUTBOUND_SERVER", fields{"INST_ID": 1, "SERVER_NAME": Outbound, "STATE": "IDLE", "TOTAL_TRANSACTIONS_SENT": 0, "BYTES_SENT": 0})
		s.outbound = true
	})
	for _, each := range []*Server{source, s} {
		each.change(func() {
			each.store.exec("UPDATE GV$PARAMETER SET VALUE = 'TRUE' WHERE NAME = 'enable_goldengate_replication'")
		})
	}
}

// Acknowledge sets the processed low position that the views show.
func (s *Server) Acknowledge(position []byte, scn uint64) {
	s.change(func() {
		s.store.exec("UPDATE DBA_XSTREAM_OUTBOUND_PROGRESS SET PROCESSED_LOW_POSITION = ?, PROCESSED_LOW_SCN = ?", tag(tns.Raw, string(position)), scn)
	})
}

// XStreamLines is ControlLines for the outbound server, wherever it runs.
func (s *Server) XStreamLines() []string {
	return slices.Concat([]string{"input~xstream~" + Outbound}, s.ControlLines()[1:])
}

func (s *Server) describeInstances() {
	s.store.insert("GLOBAL_NAME", fields{"GLOBAL_NAME": s.options.Name + domain})
	for instance := 1; instance <= s.options.Threads; instance++ {
		for name, value := range map[string]string{"enable_goldengate_replication": "FALSE",
			"cluster_database": strings.ToUpper(fmt.Sprint(s.options.Threads > 1))} {
			s.store.insert("GV$PARAMETER", fields{"INST_ID": instance, "NAME": name, "VALUE": value})
		}
	}
}
