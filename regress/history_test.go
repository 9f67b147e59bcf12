package regress

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/script"
)

const partTable = "CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40));\n"

// scripted is a load of SHOP.PART from a script, for what takes several runs.
func scripted(t *testing.T, sql string, lines ...string) *load {
	l := &load{Folder: program.NewFolder(t), t: t}
	l.addLogs(sql)
	l.Write("dictionary.sql", partTable)
	l.control(append(lines, "Object~SHOP.PART~70001")...)
	return l
}

func (l *load) addLogs(sql string) {
	result, err := script.Run(partTable+sql, l.Path("logs"))
	l.Must(err)
	l.logs = append(l.logs, result.Logs...)
}

func (l *load) control(lines ...string) {
	l.Write("load.ini", append(lines, "input~redo~logs", "Dictionary~dictionary.sql", "Table~SHOP.PART", toFile)...)
}

func (l *load) wantNames(want string) {
	l.t.Helper()
	var names []string
	for line := range strings.Lines(l.Read("changes.jsonl")) {
		m, err := expect.Parse([]byte(line))
		l.Must(err)
		names = append(names, m.After["NAME"].(string))
	}
	if got := strings.Join(names, " "); got != want {
		l.t.Fatalf("got %q, want %q", got, want)
	}
}

// branchAt is the script of an incarnation that begins at an SCN.
func branchAt(scn, id string) string {
	return "SET resetlogs_id = " + id + "; SET previous_resetlogs_id = 1100000000; SET resetlogs_scn = " + scn + "; SET scn = " + scn +
		"; INSERT INTO shop.part VALUES (9, 'new'); COMMIT;"
}

func TestFailoverJustAfterACommit(t *testing.T) {
	l := scripted(t, "INSERT INTO shop.part VALUES (1, 'old'); ALTER SYSTEM SWITCH LOGFILE; COMMIT /*+ SAME_SCN */;")
	l.hide(l.logs[1])
	l.run().Want(t, 0)
	l.show(l.logs[1])
	l.addLogs(branchAt("1000003", "1200000000"))
	l.run().Want(t, 0)
	l.wantNames("old new")
}

func TestSetSCNDoesNotHideAFailover(t *testing.T) {
	l := scripted(t, "INSERT INTO shop.part VALUES (1, 'kept'); COMMIT; INSERT INTO shop.part VALUES (2, 'lost'); COMMIT;")
	l.run().Want(t, 0)
	l.Succeed("position", "load.ini", "--set-scn", "1000004")
	l.addLogs(branchAt("1000003", "1200000000"))
	l.run().Want(t, 1, "RESETLOGS at SCN 1000003", "up to SCN 1000004")
	l.Run("position", "load.ini", "--accept").Want(t, 0, "Accepted: the database was opened with RESETLOGS at SCN 1000003")
	l.run().Want(t, 0)
	l.wantNames("kept lost new")
}

func TestLogsOffTheWayAreNotPassedOverInSilence(t *testing.T) {
	const old = "INSERT INTO shop.part VALUES (1, 'old'); COMMIT;"
	l := scripted(t, old)
	l.addLogs(branchAt("1000003", "1000000000"))
	l.run().Want(t, 1, "its resetlogs id 1000000000 is below its parent's")

	l = scripted(t, "SET resetlogs_id = 900000000;"+old)
	l.addLogs(branchAt("2000000", "1200000000"))
	l.run().Want(t, 0, "warning: "+base(l.logs[0]), "are not read")
}

func TestCommitOfATransactionFromAnEarlierLogIsPointedOut(t *testing.T) {
	l := scripted(t, "INSERT INTO shop.part VALUES (1, 'unseen'); ALTER SYSTEM SWITCH LOGFILE; COMMIT;")
	l.hide(l.logs[0])
	l.run().Want(t, 0, "warning: transaction 1.0.100", "began before the logs")
}

func TestStartBeyondTheLogsIsPointedOut(t *testing.T) {
	l := scripted(t, "INSERT INTO shop.part VALUES (1, 'early'); COMMIT;", "Start~scn~10000020")
	for range 2 {
		l.run().Want(t, 0, "warning: the start point lies beyond the newest log")
	}
}

func TestDataObjectIDIsRememberedBetweenRuns(t *testing.T) {
	l := scripted(t, "TRUNCATE TABLE shop.part; INSERT INTO shop.part VALUES (1, 'plain'); COMMIT; ALTER SYSTEM SWITCH LOGFILE;"+
		"INSERT /*+ DIRECT */ INTO shop.part VALUES (2, 'direct'); COMMIT;", "Start~scn~1000002")
	l.hide(l.logs[1])
	l.run().Want(t, 0)
	l.show(l.logs[1])
	l.Must(os.Remove(l.logs[0].Path))
	l.run().Want(t, 0)
	l.wantNames("plain direct")
}

func TestCorrectedIDOrCharacterSetStops(t *testing.T) {
	l := scripted(t, "INSERT INTO shop.part VALUES (1, 'é'); COMMIT;")
	l.control("Object~SHOP.PART~7001")
	l.run().Want(t, 0, "\n0 rows")
	l.control("Object~SHOP.PART~70001")
	l.run().Want(t, 1, "has the new object id 70001")
	l.control("Object~SHOP.PART~7001", "oracle~charset~WE8MSWIN1252")
	l.run().Want(t, 1, "character sets")
}

func TestNewPartitionStops(t *testing.T) {
	const objects = "CREATE TABLE sys.obj (id NUMBER, data NUMBER, owner NUMBER, name VARCHAR2(30), space NUMBER, sub VARCHAR2(30), kind NUMBER);"
	l := scripted(t, "")
	result, err := script.Run(partTable+objects+"INSERT INTO sys.obj VALUES (70555, 70555, 9, 'PART', 1, 'SYS_P1', 19); COMMIT;", l.Path("unused"))
	l.Must(err)
	result.Tables[1].Object = 18 // SYS.OBJ$
	l.Must(os.RemoveAll(l.Path("logs")))
	_, err = redolog.WriteAll(l.Path("logs"), redolog.Options{}, slices.Values(result.Events[0]))
	l.Must(err)
	l.control("Object~SHOP.PART~70001,70500")
	l.run().Want(t, 1, "SHOP.PART has a new partition, object 70555")
	l.control("Object~SHOP.PART~70001,70500,70555")
	l.Succeed("position", "load.ini", "--accept")
	l.run().Want(t, 0)
}
