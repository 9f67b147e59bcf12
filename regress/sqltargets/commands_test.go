package sqltargets

import (
	"os"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/script"
)

// mined has a live source whose table gains a column after the first run. control sets the target.
func mined(t *testing.T, lines ...string) (folder *program.Folder, control func(lines ...string)) {
	t.Helper()
	folder = program.NewFolder(t)
	result, err := script.Events(`CREATE TABLE shop.part (id NUMBER PRIMARY KEY); INSERT INTO shop.part VALUES (1); COMMIT;
		ALTER TABLE shop.part ADD (qty NUMBER(5)); INSERT INTO shop.part VALUES (2, 7); COMMIT;
		CREATE TABLE shop.fresh (id NUMBER(5) PRIMARY KEY);`)
	folder.Must(err)
	server, err := oraclerig.Start(oraclerig.Options{Version: 23, PDB: "PDB1"})
	folder.Must(err)
	t.Cleanup(server.Close)
	server.Create(result.Tables...)
	control = func(lines ...string) {
		folder.Write("load.ini", append(append(server.ControlLines(), "Start~now", "Table~SHOP.*"), lines...)...)
	}
	control(lines...)
	folder.Succeed("run", "load.ini")
	server.Play(result.Events[0]...)
	return folder, control
}

const toMessages = "output~file~synch~out.jsonl"

func TestMessagesStopAtDDL(t *testing.T) {
	t.Parallel()
	folder, _ := mined(t, toMessages, "On_DDL~stop")
	for range 2 {
		folder.Run("run", "load.ini").Want(t, 1, "SHOP.PART", "ADD (qty NUMBER(5))", "redoload position load.ini --accept")
	}
	if got := folder.Read("out.jsonl"); strings.Count(got, "\n") != 1 {
		t.Fatal(got)
	}
	folder.Run("position", "load.ini", "--accept").Want(t, 0, "the DDL on SHOP.PART")
	folder.Succeed("run", "load.ini")
	if got := folder.Read("out.jsonl"); strings.Count(got, "\n") != 4 || strings.Count(got, `"op":"ddl"`) != 2 {
		t.Fatal(got)
	}
	folder.Run("script", "load.ini", "target").Want(t, 2, "only an SQL target")
}

func TestMessagesIgnoreDDL(t *testing.T) {
	t.Parallel()
	folder, _ := mined(t, toMessages, "On_DDL~ignore")
	folder.Succeed("run", "load.ini")
	if got := folder.Read("out.jsonl"); strings.Contains(got, `"ddl"`) || !strings.Contains(got, `"QTY":7`) || !strings.Contains(got, `"truncate"`) {
		t.Fatal(got)
	}
}

func TestScriptAndCheckOfALiveSource(t *testing.T) {
	t.Parallel()
	folder, control := mined(t, "output~sql~synch~sqlite:copy.db", "On_DDL~ignore")
	folder.Run("run", "load.ini").Want(t, 0, "not copied", "QTY")
	wantPrinted(t, folder.Succeed("check", "--connect", "load.ini"), "note: SHOP.PART: not copied", "note: SHOP.PART: created as text")
	control("output~sql~synch~sqlite:other.db", "sql~case~lower")
	wantPrinted(t, folder.Succeed("script", "load.ini", "target"), `CREATE TABLE "part"`, `"qty" INTEGER`, `"redoload_highwater_records"`)
	if _, err := os.Stat(folder.Path("other.db")); err == nil {
		t.Error("the script has opened the target")
	}
}

func wantPrinted(t *testing.T, result program.Result, facts ...string) {
	t.Helper()
	for _, fact := range facts {
		if !strings.Contains(result.Stdout, fact) {
			t.Errorf("no %s in\n%s", fact, result.Stdout)
		}
	}
}
