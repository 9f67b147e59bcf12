package regress

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/script"
)

func TestDirectLoadsWithKillsAndLittleMemory(t *testing.T) {
	work := model.Mixed(3, require.Size(4000, 100_000))
	work.RowsPerTransaction, work.Loads, work.IndexOrganized = 500, 0.01, true
	l := newLoad(t, work, mixedLogs(3), toFile, "Memory~1MiB", "Checkpoint~1")
	l.runWithKills(require.Size(2, 20))
	l.wantMixedFile()
}

// wantIDs compares each message's operation and ID.
func (l *load) wantIDs(want string) {
	l.t.Helper()
	var got []string
	for line := range strings.Lines(l.Read("changes.jsonl")) {
		m, err := expect.Parse([]byte(line))
		l.Must(err)
		got = append(got, fmt.Sprint(m.Op, " ", m.Key["ID"]))
	}
	if strings.Join(got, ", ") != want {
		l.t.Errorf("got %q, want %q", got, want)
	}
}

func TestDirectLoadsAndRollbacks(t *testing.T) {
	const (
		tables = "CREATE TABLE shop.doc (id NUMBER PRIMARY KEY); CREATE TABLE shop.other (id NUMBER PRIMARY KEY);"
		direct = "INSERT /*+ DIRECT */ INTO shop.doc VALUES (2), (3);"
		unsure = "a partial rollback that may have taken back a direct-path load"
	)
	row := func(id int) string { return fmt.Sprintf("INSERT INTO shop.doc VALUES (%d);", id) }
	for name, c := range map[string]struct{ sql, want, stop string }{
		"whole":              {sql: direct + "ROLLBACK;" + row(1), want: "insert 1"},
		"among others":       {sql: "B:" + row(1) + direct + "B: COMMIT; ALTER SYSTEM SWITCH LOGFILE;", want: "insert 1, insert 2, insert 3"},
		"to before a row":    {sql: row(0) + "SAVEPOINT s;" + row(1) + direct + row(4) + "ROLLBACK TO s;", want: "insert 0"},
		"and loaded again":   {sql: "SAVEPOINT s;" + row(1) + direct + "ROLLBACK TO s;" + direct, want: "insert 2, insert 3"},
		"to after a row":     {sql: direct + row(4) + "SAVEPOINT s;" + row(5) + "ROLLBACK TO s;", want: "insert 2, insert 3, insert 4"},
		"before the load":    {sql: "SAVEPOINT s;" + row(1) + "ROLLBACK TO s;" + direct, want: "insert 2, insert 3"},
		"to just before":     {sql: row(1) + "SAVEPOINT s;" + direct + "ROLLBACK TO s;" + row(4), stop: unsure},
		"to just after":      {sql: direct + "SAVEPOINT s;" + row(4) + "ROLLBACK TO s;", stop: unsure},
		"of another table":   {sql: "SAVEPOINT s; INSERT INTO shop.other VALUES (1);" + direct + "ROLLBACK TO s;", stop: unsure},
		"unsure, then whole": {sql: "SAVEPOINT s;" + direct + "ROLLBACK TO s; ROLLBACK;" + row(1), want: "insert 1"},
		"NOLOGGING":          {sql: "INSERT /*+ NOLOGGING */ INTO shop.doc VALUES (2);", stop: "FORCE LOGGING"},
	} {
		t.Run(name, func(t *testing.T) {
			l := docLoad(t, tables+c.sql+"COMMIT;", toFile)
			if result := l.run(); c.stop == "" {
				result.Want(t, 0)
			} else {
				result.Want(t, 1, "SHOP.DOC", c.stop)
			}
			l.wantIDs(c.want)
		})
	}
}

func TestDirectLoadOfATransactionFromBeforeTheLogs(t *testing.T) {
	l := docLoad(t, `CREATE TABLE shop.doc (id NUMBER PRIMARY KEY); CREATE TABLE shop.other (id NUMBER PRIMARY KEY);
		INSERT INTO shop.other VALUES (1); ALTER SYSTEM SWITCH LOGFILE; INSERT /*+ DIRECT */ INTO shop.doc VALUES (2); COMMIT;`, toFile)
	l.hide(l.logs[0])
	l.run().Want(t, 1, "a direct-path load by transaction 1.0.100, whose begin is not in the logs")
}

// Neither shows what has become of the rows that were there.
func TestDirectLoadsThatMayRepeatRows(t *testing.T) {
	const sql = "CREATE TABLE shop.doc (id NUMBER PRIMARY KEY); INSERT INTO shop.doc VALUES (1); COMMIT;"
	for want, op := range map[string]model.Op{"that writes a block twice": model.Insert, "by DDL": model.Alter} {
		l := docLoad(t, sql, toFile)
		l.Must(os.RemoveAll(l.Path("logs")))
		result, err := script.Events(sql)
		l.Must(err)
		events := result.Events[0]
		events[1].Direct = true
		second := events[1]
		second.Op, second.SQL = op, "ALTER TABLE shop.doc COMPRESS"
		_, err = redolog.WriteAll(l.Path("logs"), redolog.Options{}, slices.Values(slices.Insert(events, 2, second)))
		l.Must(err)
		l.run().Want(t, 1, "a direct-path load "+want, "input~logminer")
	}
}

// The writer's second table stands for a partition, which has a data object of its own.
func TestDirectLoadIntoAPartition(t *testing.T) {
	l := docLoad(t, `CREATE TABLE shop.doc (id NUMBER PRIMARY KEY); CREATE TABLE shop.second (id NUMBER PRIMARY KEY);
		INSERT /*+ DIRECT */ INTO shop.second VALUES (1), (2); COMMIT; DELETE FROM shop.second WHERE id = 1; COMMIT;`, toFile)
	l.Write("dictionary.sql", "CREATE TABLE shop.doc (id NUMBER PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 1;")
	l.Write("load.ini", strings.Replace(l.Read("load.ini"), "70001", "70001,70002", 1))
	l.run().Want(t, 0)
	l.wantIDs("insert 1, insert 2, delete 1")
}

func TestDirectLoadGivesTheContentOfALOB(t *testing.T) {
	const locator = "00540001010C0000000100000001000000AA0001" + "000C489000060000" + "0201BEEF"
	l := docLoad(t, "CREATE TABLE shop.doc (id NUMBER PRIMARY KEY, body RAW(99)); INSERT /*+ DIRECT */ INTO doc VALUES (1, '"+locator+"'); COMMIT;", toFile)
	l.Write("dictionary.sql", "CREATE TABLE shop.doc (id NUMBER PRIMARY KEY, body BLOB);")
	if l.run().Want(t, 0); !strings.Contains(l.Read("changes.jsonl"), `"after":{"ID":1,"BODY":"vu8="}`) {
		t.Errorf("got %s", l.Read("changes.jsonl"))
	}
}
