package regress

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/program"
)

// The cases of docs/field-cases.md that apply to several sources.

const (
	idTable     = "CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY);"
	titledTable = "CREATE TABLE shop.doc (id NUMBER(10) PRIMARY KEY, title VARCHAR2(40), body CLOB)"
)

func TestKillWhileAnOlderTransactionIsOpen(t *testing.T) {
	eachSource(t, everySource, idTable+"A: INSERT INTO shop.part VALUES (1); B: INSERT INTO shop.part VALUES (2); B: COMMIT;"+
		nextStage+"A: INSERT INTO shop.part VALUES (3); A: COMMIT;", []string{toFile}, func(s *staged) {
		if s.arrive(); s.source == "saved" { // an export is not followed
			s.run().Want(s.t, 0)
		} else {
			run := s.follow()
			run.reaches(s.firstCommit)
			run.kill()
		}
		s.wantNewRows("insert [ID:2]")
		s.next().Want(s.t, 0)
		s.wantNewRows("insert [ID:2]", "insert [ID:1]", "insert [ID:3]")
	})
}

// The views already show the SCN of the commit whose rows are late.
func TestMinedRowsThatAreFlushedLate(t *testing.T) {
	eachSource(t, "live", idTable+"INSERT INTO shop.part VALUES (1); COMMIT; INSERT INTO shop.part VALUES (2); COMMIT;", []string{toFile}, func(s *staged) {
		s.arrive()
		s.server.Advance(5)
		hideOrShow := fmt.Sprint("UPDATE V$LOGMNR_CONTENTS SET `$LOG` = -`$LOG` WHERE SCN > ", s.firstCommit)
		s.Must(s.server.Exec(hideOrShow))
		s.run().Want(s.t, 0)
		s.wantNewRows("insert [ID:1]")
		s.Must(s.server.Exec(hideOrShow))
		s.run().Want(s.t, 0)
		s.wantNewRows("insert [ID:1]", "insert [ID:2]")
	})
}

func TestRedoLogThatArrivesLate(t *testing.T) {
	insert := func(id int) string { return fmt.Sprintf("INSERT INTO shop.part VALUES (%d); COMMIT;", id) }
	eachSource(t, "redo", "SET sequence = 71;"+idTable+insert(71)+nextStage+insert(72)+nextStage+insert(73), []string{toFile}, func(s *staged) {
		s.show(s.logs[0], s.logs[2])
		s.run().Want(s.t, 1, "thread 1, sequence 72 is missing")
		run := s.follow()
		run.says("sequence 72")
		s.wantNewRows("insert [ID:71]")
		s.show(s.logs[1])
		run.reaches(s.logs[2].NextSCN - 1)
		run.stop()
		s.wantNewRows("insert [ID:71]", "insert [ID:72]", "insert [ID:73]")
	})
}

func TestQuietTablesNeedNoOldRedoLogs(t *testing.T) {
	const busy = "INSERT INTO shop.other VALUES (1); COMMIT;" + nextStage
	eachSource(t, "redo", idTable+"CREATE TABLE shop.other (id NUMBER); INSERT INTO shop.part VALUES (1); COMMIT;"+strings.Repeat(busy, 3)+
		"INSERT INTO shop.part VALUES (2); COMMIT;", []string{toFile}, func(s *staged) {
		for _, log := range s.logs {
			s.next().Want(s.t, 0)
			s.Must(os.Remove(log.Path))
		}
		s.wantNewRows("insert [ID:1]", "insert [ID:2]")
	})
}

// The export begins with a START of no transaction, and grows between the inserts and the undo.
func TestSavedRowsWithOddTransactionIDs(t *testing.T) {
	const full, partial = "0A00120034120000", "0A001200FFFFFFFF"
	for name, committer := range map[string]string{"a commit with the whole id": full, "a commit with only the slot": partial} {
		t.Run(name, func(t *testing.T) {
			l := &load{Folder: program.NewFolder(t), t: t}
			l.Write("load.ini", "input~logminer~rows.csv", "Table~SHOP.PART", toFile)
			rows := []string{"SCN,XID,OPERATION,ROLLBACK,ROW_ID,SQL_REDO", "300,0000000000000000,START,0,,", "400," + full + ",START,0,,",
				"401," + full + `,INSERT,0,AAAS01AAEAAAAFbAAA,"insert into ""SHOP"".""PART""(""ID"") values ('1');"`,
				"402," + full + `,INSERT,0,AAAS01AAEAAAAFbAAB,"insert into ""SHOP"".""PART""(""ID"") values ('2');"`}
			l.Write("rows.csv", rows...)
			l.run().Want(t, 0, "later run: 1 transaction.", "10.18.4660")
			l.Write("rows.csv", append(rows, "500,"+partial+`,DELETE,1,AAAS01AAEAAAAFbAAB,"delete from ""SHOP"".""PART"" where ROWID = 'AAAS01AAEAAAAFbAAB';"`,
				"900,"+committer+",COMMIT,0,,")...)
			result := l.run()
			if result.Want(t, 0); strings.Contains(result.Stderr, "open") || l.position().SCN < 899 {
				t.Errorf("at SCN %d:\n%s", l.position().SCN, result.Stderr)
			}
			l.wantNewRows("insert [ID:1]")
		})
	}
}

func TestUndoneInsertAndUnrelatedDDL(t *testing.T) {
	eachSource(t, everySource, idTable+`CREATE TABLE audits.trail (id NUMBER);
		INSERT INTO shop.part VALUES (1); SAVEPOINT s; INSERT INTO shop.part VALUES (2); ROLLBACK TO s; COMMIT;
		DDL ON audits.trail 'alter table AUDITS.TRAIL modify partition P7 rebuild unusable local indexes';
		ALTER TABLE audits.trail ADD (note VARCHAR2(10));
		DDL ON shop.part 'alter table SHOP.PART shrink space compact';
		INSERT INTO shop.part VALUES (3); COMMIT;`, []string{toFile}, func(s *staged) {
		s.next().Want(s.t, 0)
		s.wantNewRows("insert [ID:1]", "ddl []", "insert [ID:3]")
		if got := s.Read("changes.jsonl"); !strings.Contains(got, `compact","columns":[{"name":"ID","type":"NUMBER(10)"}]`) {
			s.t.Errorf("the columns have changed:\n%s", got)
		}
	})
}

func TestColumnThatIsAddedBeforeTheMining(t *testing.T) {
	eachSource(t, "live", `CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(40), qty NUMBER(10));
		INSERT INTO shop.part VALUES (42, 'bolt', 5); COMMIT; ALTER TABLE shop.part ADD (note VARCHAR2(10));`, []string{toFile}, func(s *staged) {
		s.next().Want(s.t, 0)
		s.wantNewRows("insert [ID:42 NAME:bolt QTY:5]", "ddl []")
	})
}

func TestUpdateOfAWideRow(t *testing.T) {
	columns, values := "c1 NUMBER PRIMARY KEY", "1"
	for i := 2; i <= 300; i++ {
		columns, values = columns+fmt.Sprintf(", c%d NUMBER", i), values+fmt.Sprint(", ", i)
	}
	// The second update leaves one piece alone, whose columns then come in a record of their own.
	eachSource(t, "redo", "CREATE TABLE shop.wide ("+columns+"); INSERT INTO shop.wide VALUES ("+values+`); COMMIT;
		UPDATE shop.wide SET c3 = -3, c280 = -280; UPDATE shop.wide SET c280 = 0; COMMIT;
		UPDATE /*+ UNFINISHED */ shop.wide SET c3 = 7, c280 = 7; COMMIT;`, []string{toFile}, func(s *staged) {
		s.next().Want(s.t, 1, "transaction 3.0.100", "SHOP.WIDE")
		row := map[string]any{}
		for i := 1; i <= 300; i++ {
			row[fmt.Sprint("C", i)] = i
		}
		images := []string{fmt.Sprint(row)}
		row["C3"], row["C280"] = -3, -280
		images = append(images, fmt.Sprint(row))
		row["C280"] = 0
		images = append(images, fmt.Sprint(row))
		s.wantNewRows("insert "+images[0][3:], "update "+images[1][3:], "update "+images[2][3:])
		for i, m := range s.changes()[1:] {
			if got := fmt.Sprint(map[string]any(m.Before)); got != images[i] {
				s.t.Errorf("before update %d: %s", i+1, got)
			}
		}
	})
}

// A second commit puts the database's clock into July.
const winterAndSummer = `SET time = '2026-01-20 08:00:00';
	CREATE TABLE shop.odd (id NUMBER(20) PRIMARY KEY, "Unit price " NUMBER(24,4), "STØRRELSE" NUMBER, made DATE);
	INSERT INTO shop.odd VALUES (90071992547409931, 12345678901234567.8901, 2.5e-50, DATE '2026-01-20 09:00:00'); COMMIT;
	SET time = '2026-07-20 08:00:00';
	INSERT INTO shop.odd VALUES (90071992547409932, 75, NULL, DATE '-0300-06-01'); COMMIT;`

func madrid(t *testing.T) *time.Location {
	zone, err := time.LoadLocation("Europe/Madrid")
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func TestDigitsErasZonesAndOddNames(t *testing.T) {
	for source := range strings.FieldsSeq(everySource) {
		for _, zone := range []string{"UTC", "Asia/Tokyo"} {
			t.Run(source+" in "+zone, func(t *testing.T) {
				t.Setenv("TZ", zone)
				s := newStaged(t, source, madrid(t), winterAndSummer, toFile, "oracle~timezone~Europe/Madrid")
				result := s.next()
				if result.Want(t, 0); strings.Contains(result.Stderr, "clock") {
					t.Errorf("a needless warning:\n%s", result.Stderr)
				}
				s.wantNewRows(
					"insert [ID:90071992547409931 MADE:2026-01-20T09:00:00 STØRRELSE:0."+strings.Repeat("0", 49)+"25 Unit price :12345678901234567.8901]",
					"insert [ID:90071992547409932 MADE:-0299-06-01T00:00:00 STØRRELSE:<nil> Unit price :75]")
				for i, want := range []string{"2026-01-20T08:00:00Z", "2026-07-20T08:00:00Z"} {
					if got := s.changes()[i].CommitTime.Format(time.RFC3339); got != want {
						t.Errorf("committed at %s, want %s", got, want)
					}
				}
			})
		}
	}
}

func TestAZoneThatIsKnownOnlyByItsOffsetIsWarnedOf(t *testing.T) {
	for _, source := range []string{"live", "xstream"} {
		t.Run(source, func(t *testing.T) {
			newStaged(t, source, madrid(t), winterAndSummer, toFile).next().Want(t, 0, "taken to stay at UTC+02:00", "oracle~timezone")
		})
	}
	t.Run("redo", func(t *testing.T) {
		s := newStaged(t, "live", madrid(t), winterAndSummer, toFile)
		s.Must(os.Mkdir(s.Path("logs"), 0o700))
		s.Write("redo.ini", append(s.server.ControlLines()[1:], "input~redo~logs", "Table~SHOP.ODD", "output~file~synch~-")...)
		if said := s.Run("run", "redo.ini").Stderr; !strings.Contains(said, "taken to stay at UTC+01:00") {
			t.Error(said)
		}
	})
}

func TestUnchangedLOBStays(t *testing.T) {
	const sql = titledTable + `; INSERT INTO shop.doc VALUES (1, 'draft', 'long text'), (2, 'draft', 'gone'); COMMIT;` + nextStage +
		`UPDATE shop.doc SET title = 'final' WHERE id = 1; UPDATE shop.doc SET body = NULL WHERE id = 2; COMMIT;`
	eachSource(t, everySource, sql, []string{toSQLite}, func(s *staged) {
		s.next().Want(s.t, 0)
		s.next().Want(s.t, 0)
		s.wantTables("table DOC\n1|'final'|'long text'\n2|'draft'|NULL\n")
	})
}

func TestLOBThatIsWrittenInPiecesAndTrimmed(t *testing.T) {
	const (
		write, first, second = "DBMS_LOB.WRITE(body, 1, 'xyz')", " ON shop.doc WHERE id = 1;", " ON shop.doc WHERE id = 2;"

		sql = `INSERT INTO shop.doc VALUES (1, 'a', EMPTY_CLOB()); DBMS_LOB.WRITE(body, 1, 'abcde')` + first + `DBMS_LOB.WRITE(body, 6, 'fgh')` + first +
			`COMMIT; INSERT INTO shop.doc VALUES (2, 'b', 'long text'); COMMIT;` +
			write + first + "DBMS_LOB.TRIM(body, 3)" + first + "COMMIT; DBMS_LOB.TRIM(body, 0)" + second + write + second + "COMMIT;" +
			"UPDATE shop.doc SET title = 'final' WHERE id = 1; COMMIT;"
	)
	// Only the redo shows how a LOB is stored.
	for storage, sources := range map[string]string{"SECUREFILE": everySource, "BASICFILE": "redo"} {
		t.Run(storage, func(t *testing.T) {
			eachSource(t, sources, titledTable+" LOB (body) STORE AS "+storage+";"+sql, []string{toFile}, func(s *staged) {
				s.next().Want(s.t, 0)
				want := []string{"insert [BODY:abcdefgh ID:1 TITLE:a]", "insert [BODY:long text ID:2 TITLE:b]",
					"update [BODY:xyz ID:1 TITLE:a]", "update [BODY:xyz ID:2 TITLE:b]", "update [ID:1 TITLE:final]"}
				s.wantNewRows(want...)
			})
		})
	}
}

func TestEveryKeyIsShifted(t *testing.T) {
	eachSource(t, everySource, shopPart+"INSERT INTO shop.part VALUES (1, 'nut'), (2, 'bolt'), (3, 'pin'); COMMIT;"+nextStage+
		"UPDATE shop.part SET id = id + 1; COMMIT;", []string{toSQLite}, func(s *staged) {
		s.next().Want(s.t, 0)
		s.next().Want(s.t, 0)
		s.wantTables("table PART\n2|'nut'\n3|'bolt'\n4|'pin'\n")
	})
}

func TestEqualRowsWithoutAKey(t *testing.T) {
	eachSource(t, everySource, `CREATE TABLE shop.tick (code VARCHAR2(5), note VARCHAR2(5), body CLOB);
		INSERT INTO shop.tick VALUES ('a', NULL, 'x'), ('a', NULL, 'x'), ('a', NULL, 'x'), ('b', NULL, 'one'), ('b', NULL, 'two'); COMMIT;
		DELETE FROM shop.tick WHERE code = 'a' AND ROWNUM = 1; COMMIT;`+nextStage+
		"UPDATE shop.tick SET note = 'new' WHERE body = 'two'; COMMIT;", []string{toSQLite}, func(s *staged) {
		const rows = "table TICK\n'a'|NULL|'x'\n'a'|NULL|'x'\n'b'|NULL|'one'\n'b'|NULL|'two'\n"
		s.next().Want(s.t, 0)
		s.wantTables(rows)
		s.next().Want(s.t, 1, "SHOP.TICK", "differ only in LOB")
		s.wantTables(rows)
	})
}

// XStream is left out: its server sends only what has been committed.
func TestSpilledTransactionHoldsUpNoOther(t *testing.T) {
	const rows = 400
	sql, committed := "CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, name VARCHAR2(4000));", []string{"insert [ID:0 NAME:small]"}
	for id := 1; id <= rows; id++ {
		sql += fmt.Sprintf("A: INSERT INTO shop.part VALUES (%d, REPEAT('x', 3500));", id)
		committed = append(committed, fmt.Sprintf("insert [ID:%d NAME:%s]", id, strings.Repeat("x", 3500)))
	}
	sql += "INSERT INTO shop.part VALUES (0, 'small'); COMMIT;" + nextStage
	for outcome, want := range map[string][]string{"COMMIT": committed, "ROLLBACK": committed[:1]} {
		t.Run(outcome, func(t *testing.T) {
			eachSource(t, "redo saved live", sql+"A: "+outcome+";", []string{toFile, "Memory~1MiB"}, func(s *staged) {
				s.next().Want(s.t, 0)
				s.wantNewRows(committed[0])
				s.next().Want(s.t, 0)
				s.wantNewRows(want...)
				if left, _ := os.ReadDir(s.Path("load.state")); strings.Contains(fmt.Sprint(left), "spill") {
					s.t.Errorf("left behind: %v", left)
				}
			})
		})
	}
}
