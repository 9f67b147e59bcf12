package regress

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/recorded"
	"github.com/redoload/redoload/regress/require"
)

// theInsert is the one user transaction in the logs that were recorded from Oracle 23 Free.
const theInsert = `{"id":"2267708-1.15.580.360.0-TEST_CDC","op":"insert","database":"FREEPDB1","schema":"OLR_TEST",` +
	`"table":"TEST_CDC","map":"TEST_CDC","key":{"ID":1},"after":{"ID":1,"NAME":"hello world"},"scn":2267707,` +
	`"commit_scn":2267708,"commit_time":"2026-03-07T01:44:40Z","xid":"10.12.572","seq":1,"last":true,"rowid":"AAARwWAAYAAAAAOAAA"}`

// loadRecorded runs twice over the recorded logs; the second run must deliver nothing.
func loadRecorded(t *testing.T, lines ...string) *program.Folder {
	f := program.NewFolder(t)
	t.Setenv("RECORDED", recorded.Path(t, "redo-logs", "oracle-23-free"))
	if !strings.Contains(strings.Join(lines, ""), "Dictionary") {
		lines = append(lines, "Dictionary~${RECORDED}/TEST-chkpt-2266634.json")
	}
	f.Write("load.ini", append(lines, "input~redo~${RECORDED}", "Table~OLR_TEST.TEST_CDC")...)
	f.Run("run", "load.ini").Want(t, 0, "\n1 row in 1 transaction")
	f.Run("run", "load.ini").Want(t, 0, "\n0 rows in 0 transactions")
	return f
}

func TestRecordedLogsGiveOneInsert(t *testing.T) {
	t.Run("file", func(t *testing.T) {
		if got := loadRecorded(t, toFile).Read("changes.jsonl"); got != theInsert+"\n" {
			t.Fatalf("got %s", got)
		}
	})
	t.Run("file, with CREATE TABLE text", func(t *testing.T) {
		f := loadRecorded(t, toFile, "Dictionary~${RECORDED}/setup.sql", "Object~OLR_TEST.TEST_CDC~72726")
		if got := f.Read("changes.jsonl"); got != strings.Replace(theInsert, "FREEPDB1", "FREE", 1)+"\n" {
			t.Fatalf("got %s", got)
		}
	})
	t.Run("SQLite", func(t *testing.T) {
		sqlite := require.Program(t, "sqlite3", "install the sqlite3 package")
		got, err := exec.Command(sqlite, loadRecorded(t, toSQLite).Path("copy.db"), "SELECT ID, NAME FROM TEST_CDC").CombinedOutput()
		if err != nil || string(got) != "1|hello world\n" {
			t.Fatalf("got %s, %v", got, err)
		}
	})
	t.Run("real Kafka, ExactlyOnce", func(t *testing.T) {
		recorded.Path(t)
		broker := kafkarig.Start(t)
		loadRecorded(t, "output~kafka~synch~"+broker.Address, "kafka~Model~ExactlyOnce")
		got := broker.Consume(t, "OLR_TEST.TEST_CDC")
		if len(got) != 1 || string(got[0].Key) != `{"ID":1}` || string(got[0].Value) != theInsert || got[0].Partition != got[0].JavaPartition {
			t.Fatalf("got %+v", got)
		}
	})
}

// Oracle's own changes to its SYS tables, clustered ones too, go through the whole loader.
func TestRecordedLogsGiveEveryChangeOfTheDictionarysTables(t *testing.T) {
	sets, _ := filepath.Glob(recorded.Path(t, "redo-logs", "*", "*chkpt*.json"))
	for _, checkpoint := range sets {
		dir := filepath.Dir(checkpoint)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			f := program.NewFolder(t)
			var recording struct {
				Rows []struct {
					Table, Op, XID, RowID string
					From                  string `json:"table_name_from"`
				} `json:"row_changes"`
			}
			data, err := os.ReadFile(filepath.Join(dir, "expected.json"))
			f.Must(err)
			f.Must(json.Unmarshal(data, &recording))
			lines := []string{"input~redo~" + dir, "Dictionary~" + checkpoint, "output~file~synch~-"}
			var want, got []string
			for _, row := range recording.Rows {
				if row.From == "checkpoint" {
					lines, want = append(lines, "Table~"+row.Table), append(want, row.Table, row.Op, row.XID, row.RowID)
				}
			}
			f.Write("load.ini", lines...)
			for line := range strings.Lines(f.Succeed("run", "load.ini").Stdout) {
				m, err := expect.Parse([]byte(line))
				f.Must(err)
				got = append(got, m.Schema+"."+m.Table, m.Op, m.XID, m.RowID)
			}
			if strings.Join(got, " ") != strings.Join(want, " ") {
				t.Fatalf("got  %v\nwant %v", got, want)
			}
		})
	}
}

func TestRecordedCheckpointRefusesTheLogsOfAnotherDatabase(t *testing.T) {
	l := smallLoad(t)
	checkpoint := recorded.Path(t, "redo-logs", "oracle-23-free", "TEST-chkpt-2266634.json")
	l.Write("load.ini", "input~redo~logs", "Dictionary~"+checkpoint, "Table~OLR_TEST.*", toFile)
	l.run().Want(t, 1, "logs/arch", "another database than the Dictionary describes")
}

// Oracle gave the table its first segment without a statement, in an update of its clustered row in SYS.TAB$.
func TestRecordedUpdateOfSysTabGivesTheDataObjectID(t *testing.T) {
	const log, firstInsertBlock = "arch1_15_1224959854.dbf", 580
	f, dir := program.NewFolder(t), recorded.Path(t, "redo-logs", "oracle-23-free")
	checkpoint, err := os.ReadFile(filepath.Join(dir, "TEST-chkpt-2266634.json"))
	f.Must(err)
	f.Write("stale.json", regexp.MustCompile(`("data-obj":\s*)72726`).ReplaceAllString(string(checkpoint), "${1}72000"))
	data, err := os.ReadFile(filepath.Join(dir, log))
	f.Must(err)
	f.Must(os.WriteFile(f.Path(log), data[:firstInsertBlock*512], 0o600))
	f.Write("load.ini", "input~redo~"+log, "Dictionary~stale.json", "Table~OLR_TEST.TEST_CDC", toFile)
	f.Run("run", "load.ini").Want(t, 1, "\n0 rows")
	if got := f.Succeed("position", "--json", "load.ini").Stdout; !strings.Contains(got, `"segments":{"72726":72726}`) {
		t.Fatal(got)
	}
}

// The stand-in gives the definition, and Oracle's own redo follows the start point.
func TestRecordedLogsWithAConnection(t *testing.T) {
	dir := recorded.Path(t, "redo-logs", "oracle-23-free")
	table := &model.Table{Owner: "OLR_TEST", Name: "TEST_CDC", Object: 72726, Key: []int{0}, Columns: []model.Column{
		{Name: "ID", Type: model.ParseType("NUMBER")}, {Name: "NAME", Type: model.ParseType("VARCHAR2(100)")},
	}}
	m := newMining(t, oraclerig.Options{Version: 23, PDB: "FREEPDB1", StartSCN: 2266634}, []*model.Table{table}, nil)
	m.Must(m.server.Exec("UPDATE V$DATABASE SET DBID = 1497016494"))
	m.Write("load.ini", append(m.server.ControlLines()[1:], "input~redo~"+dir, "Table~OLR_TEST.*", "Start~now", toFile)...)
	m.run().Want(t, 0)
	m.server.Close()
	if m.run().Want(t, 0); m.Read("changes.jsonl") != theInsert+"\n" {
		t.Fatalf("got %s", m.Read("changes.jsonl"))
	}
}
