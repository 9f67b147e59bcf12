package maps

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/recorded"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/script"
)

// fromSaved saves a script's changes as rows.csv, and selects all its tables.
func fromSaved(t *testing.T, sql string, lines ...string) *load {
	t.Helper()
	l := &load{Folder: program.NewFolder(t), t: t, source: []string{"input~logminer~rows.csv", "Dictionary~dictionary.sql", "Table~*"}}
	result, err := script.Events(sql)
	l.Must(err)
	var export, dictionary strings.Builder
	l.Must(mined.WriteCSV(&export, mined.All(mined.Options{}, slices.Values(result.Events[0])), mined.Export{}))
	for _, table := range result.Tables {
		dictionary.WriteString(table.CreateSQL())
	}
	l.Must(os.WriteFile(l.Path("rows.csv"), []byte(export.String()), 0o600))
	l.Write("dictionary.sql", dictionary.String())
	l.edit(lines...)
	return l
}

// fromStream gives the Oracle stand-in all of a script's changes, after a first run.
func fromStream(t *testing.T, sql string, lines ...string) *load {
	t.Helper()
	return fromDatabase(t, sql, append(slices.Clip(lines), "Start~now")...).streamed()
}

// fromXStream is fromStream, read through XStream.
func fromXStream(t *testing.T, sql string, lines ...string) *load {
	t.Helper()
	return fromOutbound(t, sql, append(slices.Clip(lines), "Start~now")...).streamed()
}

func (l *load) streamed() *load {
	l.t.Helper()
	l.run(0)
	l.playAll()
	return l
}

type opener func(*testing.T, string, ...string) *load

// eachSource runs a test for the named sources: redo, saved, live or xstream.
func eachSource(t *testing.T, names string, test func(t *testing.T, name string, from opener)) {
	for name := range strings.FieldsSeq(names) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, name, map[string]opener{"redo": fromRedo, "saved": fromSaved, "live": fromStream, "xstream": fromXStream}[name])
		})
	}
}

// replace edits a file of the folder, and fails unless that changes it.
func (l *load) replace(name, old, with string) {
	l.t.Helper()
	if !strings.Contains(l.Read(name), old) {
		l.t.Fatalf("%s has no %s:\n%s", name, old, l.Read(name))
	}
	l.Must(os.WriteFile(l.Path(name), []byte(strings.ReplaceAll(l.Read(name), old, with)), 0o600))
}

const (
	bins  = "CREATE TABLE shop.bin (id NUMBER(5) PRIMARY KEY);"
	byWho = "VirtualColumn~*~User_Name~WHO"
)

func TestUserName(t *testing.T) {
	eachSource(t, "redo saved live xstream", func(t *testing.T, _ string, from opener) {
		l := from(t, bins+"INSERT INTO shop.bin VALUES (1); COMMIT; INSERT INTO shop.bin VALUES (2); COMMIT;", toSQLite, byWho)
		l.run(0)
		l.wantRows("SELECT * FROM BIN", "1|APP", "2|APP")
	})
	t.Run("unknown", func(t *testing.T) {
		l := fromSaved(t, bins+"INSERT INTO shop.bin VALUES (1); COMMIT;", toSQLite, byWho)
		l.replace("rows.csv", "APP", "UNKNOWN")
		l.run(0)
		l.wantRows("SELECT * FROM BIN", "1|NULL")
	})
	t.Run("a session id that is used again", func(t *testing.T) {
		l := fromRedo(t, "SET user = ann;"+bins+"INSERT INTO shop.bin VALUES (1); COMMIT; SET user = 'zoë'; INSERT INTO shop.bin VALUES (2); COMMIT;",
			toSQLite, byWho)
		l.run(0)
		l.wantRows("SELECT * FROM BIN", "1|ANN", "2|ZOË")
	})
}

// Only a session's first transaction names the program.
func TestClient(t *testing.T) {
	const sql = bins + "INSERT INTO shop.bin VALUES (1); COMMIT; INSERT INTO shop.bin VALUES (2); COMMIT;"
	lines := []string{toSQLite, "VirtualColumn~*~Client_ID", "VirtualColumn~*~OS_User", "VirtualColumn~*~Machine", "VirtualColumn~*~Program"}
	l := fromRedo(t, "SET client_id = 'zoë';"+sql, lines...)
	l.run(0)
	l.wantRows("SELECT * FROM BIN", "1|zoë|oracle|dbhost|sqlplus@dbhost (TNS V1-V3)", "2|zoë|oracle|dbhost|sqlplus@dbhost (TNS V1-V3)")
	printed(t, l.Succeed("dump", "--transactions", "--json", "logs").Stdout, `"client_id":"zoë","os_user":"oracle","machine":"dbhost"`)
	fromSaved(t, sql, lines...).run(2, "Machine is for redo logs (input~redo), but the source is saved rows")
}

func TestRecordedUserNames(t *testing.T) {
	logs := recorded.Path(t, "redo-logs", "oracle-23-free")
	for want, lines := range map[string][]string{
		"OLR_TEST":    {"input~redo~" + logs, "Dictionary~" + filepath.Join(logs, "TEST-chkpt-2266634.json"), "Table~OLR_TEST.TEST_CDC"},
		"C##TH2ADMIN": {"input~logminer~" + recorded.Path(t, "logminer-rows", "csv-export", "log_miner.csv") + "~committed", "Table~EMPLOYEE"},
	} {
		f := program.NewFolder(t)
		f.Write("load.ini", append(lines, "output~file~synch~-", byWho)...)
		if got := f.Succeed("run", "load.ini").Stdout; !strings.Contains(got, `"WHO":"`+want+`"`) || strings.Contains(got, `"WHO":null`) {
			t.Errorf("got %s, want the user %s", got, want)
		}
	}
}

const emptied = bins + "INSERT INTO shop.bin VALUES (1); COMMIT; TRUNCATE TABLE shop.bin;"

func TestOnTruncateIsTheSameForFiles(t *testing.T) {
	eachSource(t, "redo saved", func(t *testing.T, _ string, from opener) {
		const sql = emptied + "INSERT INTO shop.bin VALUES (2); COMMIT;"
		l := from(t, sql, toSQLite, "On_Truncate~stop")
		l.run(1, "On_Truncate is stop, and SHOP.BIN was truncated")
		l.wantRows("SELECT * FROM BIN", "1")
		l.edit(toSQLite)
		l.run(0)
		l.wantRows("SELECT * FROM BIN", "2")

		l = from(t, sql, toSQLite, "On_Truncate~ignore")
		l.run(0)
		l.wantRows("SELECT * FROM BIN", "1", "2")
	})
}

func TestRedoStopsAtAnyOtherTruncate(t *testing.T) {
	for sql, cause := range map[string]string{
		"ALTER TABLE shop.bin TRUNCATE PARTITION p1;":        "changes rows without logging them",
		"DDL ON shop.bin 'TRUNCATE TABLE shop.bin';":         "is not logged as a truncate",
		"DDL ON shop.bin 'TRUNCATE TABLE shop.bin CASCADE';": "is not logged as a truncate",
	} {
		fromRedo(t, bins+sql, toFile).run(1, cause, "TRUNCATE", "redoload resync")
	}
}

func TestADirectLoadAfterATruncateIsNotPassedOver(t *testing.T) {
	const (
		other     = "CREATE TABLE shop.other (id NUMBER(5));"
		loadOther = "TRUNCATE TABLE shop.other; INSERT /*+ DIRECT */ INTO shop.other VALUES (1); COMMIT;"
		exclude   = "Exclude~SHOP.OTHER"
	)
	t.Run("in a later run", func(t *testing.T) {
		l := fromRedo(t, emptied+"ALTER SYSTEM SWITCH LOGFILE; INSERT /*+ DIRECT */ INTO shop.bin VALUES (2); COMMIT;", toFile)
		logs, _ := filepath.Glob(l.Path("logs/*"))
		l.Must(os.Rename(logs[1], l.Path("later")))
		l.run(0)
		l.Must(os.Rename(l.Path("later"), logs[1]))
		l.run(1, "SHOP.BIN has been truncated", "a direct-path load", "data object 900001")
	})
	// cure does as the error says for another table's load.
	cure := func(l *load) {
		_, command, _ := strings.Cut(l.run(1, "SHOP.BIN has been truncated").Stderr, `go on with "redoload `)
		command, _, _ = strings.Cut(command, `"`)
		l.Succeed(strings.Fields(command)...)
	}
	t.Run("another table's, and the cure", func(t *testing.T) {
		l := fromRedo(t, other+emptied+loadOther+"INSERT INTO shop.bin VALUES (2); COMMIT;", toSQLite, exclude)
		cure(l)
		l.run(0)
		l.wantRows("SELECT * FROM BIN", "2")
	})
	t.Run("its own after another table's", func(t *testing.T) {
		l := fromRedo(t, other+emptied+loadOther+"INSERT /*+ DIRECT */ INTO shop.bin VALUES (2); COMMIT;", toFile, exclude)
		cure(l)
		l.run(1, "SHOP.BIN has been truncated", "data object 900001")
	})
	t.Run("a row shows the new id", func(t *testing.T) {
		fromRedo(t, other+emptied+"INSERT INTO shop.bin VALUES (2); COMMIT;"+loadOther, toFile, exclude).run(0)
	})
	t.Run("SYS.OBJ$ shows the new id", func(t *testing.T) {
		const objects = "CREATE TABLE sys.obj (obj NUMBER, dataobj NUMBER);"
		sql := bins + other + objects + "INSERT INTO sys.obj VALUES (70001, 70001); COMMIT; UPDATE sys.obj SET dataobj = 900001; COMMIT;" +
			"TRUNCATE TABLE shop.bin;" + loadOther + "INSERT /*+ DIRECT */ INTO shop.bin VALUES (2); COMMIT;"
		l := fromRedo(t, sql, toSQLite, exclude, "Exclude~SYS.OBJ")
		result, err := script.Events(sql)
		l.Must(err)
		result.Tables[2].Object = 18
		l.Must(os.RemoveAll(l.Path("logs")))
		w, err := redolog.NewWriter(l.Path("logs"), redolog.Options{})
		l.Must(err)
		for _, e := range result.Events[0] {
			form := redolog.Ordinary
			if e.Op == model.Insert && e.Table.Owner == "SHOP" {
				form = redolog.DirectLoad
			}
			l.Must(w.WriteAs(form, e))
		}
		_, err = w.Close()
		l.Must(err)
		l.run(0)
		l.wantRows("SELECT * FROM BIN", "2")
	})
}

func TestTruncatesDoNotMakeThePositionGrow(t *testing.T) {
	l := fromRedo(t, bins+strings.Repeat("TRUNCATE TABLE shop.bin; INSERT INTO shop.bin VALUES (2); COMMIT;", 9)+
		"ALTER SYSTEM SWITCH LOGFILE; INSERT /*+ NOLOGGING */ INTO shop.bin VALUES (3); COMMIT;", toFile)
	for range 2 {
		l.run(1, "SHOP.BIN: the redo does not hold the rows of a NOLOGGING load")
	}
	if position := l.Succeed("position", "--json", "load.ini").Stdout; !strings.Contains(position, `"segments":{"900008":70001,"900009":70001}`) {
		t.Fatal(position)
	}
}

func TestARenamedTableNeedsALoadAndItsOldCopyStays(t *testing.T) {
	l := fromStream(t, bins+"INSERT INTO shop.bin VALUES (1); COMMIT; ALTER TABLE shop.bin RENAME TO box; INSERT INTO shop.box VALUES (2); COMMIT;",
		toSQLite)
	l.run(1, "RENAME TO box", "redoload resync load.ini SHOP.BOX")
	l.Succeed("resync", "load.ini", "SHOP.BOX")
	l.run(0)
	l.wantRows("SELECT * FROM BIN", "1")
	l.wantRows("SELECT * FROM BOX", "1", "2")
}

func TestTruncatesBesideOpenTransactionsSurviveEachRestart(t *testing.T) {
	steps := []string{
		"CREATE TABLE shop.other (id NUMBER(5) PRIMARY KEY);" + bins + "INSERT INTO shop.bin VALUES (1); COMMIT; B: INSERT INTO shop.other VALUES (1);",
		"TRUNCATE TABLE shop.bin;",
		"INSERT INTO shop.bin VALUES (2); COMMIT; TRUNCATE TABLE shop.bin; TRUNCATE TABLE shop.bin; INSERT INTO shop.bin VALUES (3);",
		"COMMIT;",
		"INSERT INTO shop.bin VALUES (4); B: COMMIT;",
		"COMMIT; TRUNCATE TABLE shop.other; INSERT INTO shop.other VALUES (2); COMMIT;",
	}
	l := fromRedo(t, strings.Join(steps, "ALTER SYSTEM SWITCH LOGFILE;"), toFile)
	l.Must(os.Rename(l.Path("logs"), l.Path("later")))
	l.Must(os.Mkdir(l.Path("logs"), 0o700))
	logs, _ := filepath.Glob(l.Path("later/*"))
	for _, log := range logs {
		l.Must(os.Rename(log, filepath.Join(l.Path("logs"), filepath.Base(log))))
		l.run(0)
	}
	l.wantMessages(`BIN insert {"ID":1}`, "BIN truncate", `BIN insert {"ID":2}`, "BIN truncate", "BIN truncate", `BIN insert {"ID":3}`,
		`OTHER insert {"ID":1}`, `BIN insert {"ID":4}`, "OTHER truncate", `OTHER insert {"ID":2}`)
}
