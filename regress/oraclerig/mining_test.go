package oraclerig_test

import (
	"encoding/csv"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/recorded"
)

func TestRecordedContentsColumns(t *testing.T) {
	text, err := os.ReadFile(recorded.Path(t, "logminer-rows", "observed", "columns.csv"))
	must(t, err)
	observed, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	must(t, err)
	r := start(t, oraclerig.Options{Version: 23, PDB: "PDB1"})
	r.mine(0, 0, online(1))
	rows, err := r.conn.QueryContext(t.Context(), "SELECT * FROM v$logmnr_contents")
	must(t, err)
	defer rows.Close()
	types, err := rows.ColumnTypes()
	must(t, err)
	must(t, rows.Err())
	served := map[string]string{}
	for _, c := range types {
		// The driver calls VARCHAR2 NCHAR, and gives a length only for text.
		served[c.Name()] = c.DatabaseTypeName()
		if length, _ := c.Length(); c.DatabaseTypeName() == "NCHAR" {
			served[c.Name()] = fmt.Sprint("VARCHAR2 ", length)
		}
	}
	if len(served) != len(observed[1:]) {
		t.Errorf("the view has %d columns, and Oracle's has %d", len(served), len(observed[1:]))
	}
	for _, column := range observed[1:] {
		t.Run(column[0], func(t *testing.T) {
			want := column[1]
			if want == "VARCHAR2" {
				want += " " + column[2]
			}
			if served[column[0]] != want {
				t.Errorf("got %q, want %q", served[column[0]], want)
			}
		})
	}
}

func TestMiningCalls(t *testing.T) {
	r := start(t, oraclerig.Options{LogRows: 3})
	for id := range int64(4) {
		r.insert("a", id).Commit()
	}
	r.want("ORA-01306", inserts)
	r.want("ORA-01307", endMining)
	r.want("ORA-03001", startMining, first, first, 2128)
	r.want("", setFormat)
	r.want("ORA-01292", startMining, first, first, 2128)

	r.mine(1, 99, archived(1), archived(3))
	r.want("1; 5", inserts)
	r.want("ORA-01289", addLog, "/arch2/1_3_1.arc", 3)
	r.want("ORA-01289", addLog, online(3), 3)
	r.want("ORA-01291", startMining, first-1, first+9, 2128)
	r.want("ORA-01291", startMining, first+7, first+9, 2128)
	r.want("ORA-01281", startMining, first+2, first+1, 2128)
	r.want("ORA-44609", startMining, first, first+9, 2128+1024)

	r.mine(3, 7, archived(1), archived(2), archived(3), online(1))
	r.want("3; 5; 7", inserts)
	r.want("5", inserts+" AND seg_owner = :1 AND table_name IN ('T', 'U') AND sql_redo LIKE :2", "APP", "%'2'%")
	r.want("", inserts+" AND seg_owner = 'app'")
	r.want(" 0x000004.00000002.0100 ", "SELECT rs_id FROM v$logmnr_contents WHERE rs_id > :1", " 0x000004.00000002.0010 ")
	r.want("4", "SELECT COUNT(*) FROM v$logmnr_logs")
	for range oraclerig.Groups {
		r.Switch(1)
	}
	r.want("ORA-00310", inserts)
	r.want("", endMining)
	r.want("ORA-01306", inserts)
}

func TestLogViews(t *testing.T) {
	r := start(t, oraclerig.Options{})
	r.insert("a", 1).Commit()
	r.Switch(1)
	r.Advance(10)
	r.want("ARCHIVED 1 1000000 1000003 /arch1/1_1_1.arc; ARCHIVED 1 1000000 1000003 /arch2/1_1_1.arc; "+
		"CURRENT 2 1000003 <nil> /u01/oradata/redo02.log; CURRENT 2 1000003 <nil> /u02/oradata/redo02.log", `SELECT 'ARCHIVED', a.sequence#,
		a.first_change#, a.next_change#, a.name FROM v$archived_log a JOIN v$database d
		ON d.resetlogs_change# = a.resetlogs_change# AND d.resetlogs_time = a.resetlogs_time WHERE a.status = 'A' AND a.next_change# > :1
		UNION ALL SELECT l.status, l.sequence#, l.first_change#, CASE WHEN l.status <> 'CURRENT' THEN l.next_change# END, f.member
		FROM v$log l JOIN v$logfile f ON f.group# = l.group# WHERE f.status IS NULL AND l.archived = 'NO'`, first)
	r.want("18446744073709551615", "SELECT next_change# FROM v$log WHERE status = 'CURRENT'")
	r.want("1000012 1000013", "SELECT current_scn, last_redo_change# FROM v$database, v$thread")

	r.DeleteCopy(1, 1, 1)
	r.want("ORA-01284", addLog, archived(1), 1)
	r.want("", addLog, "/arch2/1_1_1.arc", 1)
	r.DeleteLog(1, 1)
	r.want("ORA-01284", addLog, "/arch2/1_1_1.arc", 1)
	r.want("A; A", "SELECT status FROM v$archived_log")
	r.PurgeLog(1, 1)
	r.want("D; D", "SELECT status FROM v$archived_log")
	r.RestoreLog(1, 1)
	r.want("A; A", "SELECT status FROM v$archived_log")
	r.want("", addLog, archived(1), 1)
}

func TestSwitchKeepsAnSCNInOneLog(t *testing.T) {
	r := start(t, oraclerig.Options{LateFlush: true})
	var events []model.Event
	r.db = model.NewDatabase(model.NewClock(), func(e model.Event) { events = append(events, e) })
	r.insert("a", 1).Commit()
	r.Play(events[0])
	r.Switch(1)
	r.Play(events[1:]...)
	r.mine(0, 9, archived(1), online(2))
	r.want("START 1; INSERT 1; COMMIT 2", "SELECT operation, rbasqn FROM v$logmnr_contents")
}

func TestThreadsMerge(t *testing.T) {
	r := start(t, oraclerig.Options{Threads: 2})
	for id := range int64(3) {
		r.insert("a", id).Commit()
	}
	r.mine(0, 9, online(4), online(1))
	r.want("1; 3; 5", inserts)
	r.want("2; 2; 2", "SELECT thread# FROM v$logmnr_contents WHERE xidusn = 2")
	r.mine(0, 9, online(1))
	r.want("1; 5", inserts)
}

func TestLateFlush(t *testing.T) {
	r := start(t, oraclerig.Options{LateFlush: true})
	slow := r.insert("a", 1)
	r.insert("a", 2).Commit()
	r.insert("a", 3)
	r.mine(0, 9, online(1))
	r.want("2", inserts)
	r.want("1000001; 1000004", "SELECT start_scn FROM gv$transaction")
	slow.Commit()
	r.want("2; 1", inserts)
	r.Switch(1)
	r.want("2; 1; 4", inserts)
}

func TestRowsFollowTheCatalog(t *testing.T) {
	r := start(t, oraclerig.Options{})
	r.insert(strings.Repeat("x", 3000), 1).Commit()
	r.mine(0, 2, online(1))
	const query = "SELECT status, csf, table_name FROM v$logmnr_contents WHERE operation_code = 1"
	r.want("0 0 T", query)

	wider := *r.table
	wider.Columns = append(slices.Clone(wider.Columns), model.Column{Name: "QTY", Type: model.ParseType("NUMBER"), Default: model.Scaled(7, 0)})
	must(t, r.db.Alter(r.table, &wider, []int{0, 1, -1}, "alter table t add qty number default 7"))
	r.want("2 1 T; 2 0 T", query)
	r.want("2 1 T", query+` AND sql_redo LIKE 'insert into "APP"."T"("COL 1"%HEXTORAW%'`)
	r.want("ID NUMBER 10 N; NOTE VARCHAR2 <nil> Y; QTY NUMBER <nil> Y",
		"SELECT column_name, data_type, data_precision, nullable FROM dba_tab_cols WHERE table_name = 'T' ORDER BY internal_column_id")
	r.want("1 7", "SELECT id, qty FROM app.t")
	r.want("ORA-01466", "SELECT id FROM app.t AS OF SCN :1", first+2)

	must(t, r.db.DDL(model.Drop, &wider, "drop table t purge"))
	r.want("2 1 OBJ# 70001", query+` AND sql_redo LIKE 'insert into "UNKNOWN"."OBJ# 70001"%'`)
	r.want("", "SELECT object_name FROM dba_objects")
	r.want("ORA-00942", "SELECT id FROM app.t")
}

func TestContainers(t *testing.T) {
	r := start(t, oraclerig.Options{PDB: "PDB1"})
	r.insert("a", 1).Commit()
	const query = "SELECT src_con_name, xidusn, data_obj# FROM v$logmnr_contents WHERE operation_code = 1"
	r.mine(0, 9, online(1))
	r.want("OTHERPDB 1 70001; PDB1 1 70001", query)
	r.want("", "SELECT table_name FROM dba_tables")
	r.want("ORA-00942", "SELECT id FROM app.t")
	r.want("ORA-65011", "ALTER SESSION SET CONTAINER = nowhere")
	r.want("", `ALTER SESSION SET CONTAINER = "PDB1"`)
	r.want("T", "SELECT table_name FROM dba_tables")

	r.connect("pdb1")
	r.want("3 PDB1 1", "SELECT SYS_CONTEXT('USERENV', 'CON_ID'), SYS_CONTEXT('USERENV', 'CON_NAME'), id FROM app.t")
	r.want("ORA-65040", addLog, online(1), 1)
	r.mine(0, 9)
	r.want("PDB1 1 70001", query)
}

func TestVersion11HasNoContainers(t *testing.T) {
	r := start(t, oraclerig.Options{Version: 11})
	r.mine(0, 0, online(1))
	r.want("ORA-00904", "SELECT src_con_id FROM v$logmnr_contents")
	r.want("ORA-00904", "SELECT cdb FROM v$database")
	r.want("ORA-00942", "SELECT name FROM v$containers")
	r.want("ORA-02003", "SELECT SYS_CONTEXT('USERENV', 'CON_ID') FROM dual")
}

func TestFailover(t *testing.T) {
	r := start(t, oraclerig.Options{})
	r.insert("a", 1).Commit()
	r.Switch(1)
	r.insert("a", 2).Commit()
	r.Failover(first + 2)
	r.want("cut", "SELECT 1 FROM dual")
	r.connect(r.Service())
	r.insert("a", 3).Commit()
	r.want("1; 3", "SELECT id FROM app.t")
	r.want("1 PARENT; 1000003 CURRENT", "SELECT resetlogs_change#, status FROM v$database_incarnation")
	r.want("1000003 1", "SELECT resetlogs_change#, sequence# FROM v$database, v$thread")
	r.want("ORA-01287", addLog, archived(1), 1)
	r.mine(3, 9, online(1))
	r.want("5", inserts)
}

func TestFaultsAndEdits(t *testing.T) {
	r := start(t, oraclerig.Options{})
	r.insert("a", 1, 2, 3).Commit()
	const query = "SELECT id FROM app.t"
	r.Fail(oraclerig.Fault{Match: "APP.T", Code: 1555, Times: 2})
	r.Fail(oraclerig.Fault{Match: "APP.T", Code: 310, AfterRows: 2})
	for _, want := range []string{"ORA-01555", "ORA-01555", "1; 2; ORA-00310", "1; 2; 3"} {
		r.want(want, query)
	}
	if !slices.Contains(r.Statements(), query) {
		t.Errorf("the statements are %q", r.Statements())
	}
	must(t, r.Exec("DELETE FROM SESSION_PRIVS WHERE PRIVILEGE = 'LOGMINING'"))
	r.want("ORA-01031", addLog, online(1), 1)
	r.Fail(oraclerig.Fault{Match: query})
	r.want("cut", query)
}
