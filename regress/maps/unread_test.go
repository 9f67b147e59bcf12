package maps

import (
	"strings"
	"testing"
)

const (
	papers = "CREATE TABLE shop.paper (id NUMBER(5) PRIMARY KEY, title VARCHAR2(20), body CLOB, code VARCHAR2(9));"
	// lobWork leaves the title "kept" in row 1. The redo holds only a part of each change to its LOB.
	lobWork = `INSERT INTO shop.paper VALUES (1, 'new', REPEAT('ab', 9000), 'c'); INSERT INTO shop.paper VALUES (2, 'two', 'short', 'c'); COMMIT;
		DBMS_LOB.APPEND(body, 'more') ON shop.paper WHERE id = 1; UPDATE shop.paper SET title = 'kept' WHERE id = 1; SAVEPOINT s;
		UPDATE shop.paper SET title = 'undone' WHERE id = 1; DBMS_LOB.ERASE(body, 2, 3) ON shop.paper WHERE id = 1;
		UPDATE shop.paper SET code = 'd' WHERE id = 1; INSERT INTO shop.paper VALUES (3, 'undone', REPEAT('ab', 9000), 'c');
		ROLLBACK TO s; DBMS_LOB.TRIM(body, 2) ON shop.paper WHERE id = 2; COMMIT; DELETE FROM shop.paper WHERE id = 2; COMMIT;`
	encrypt = `INSERT INTO DBA_ENCRYPTED_COLUMNS (OWNER, TABLE_NAME, COLUMN_NAME) VALUES ('SHOP', 'PAPER', 'BODY'), ('SHOP', 'PAPER', 'CODE')`
)

func (l *load) wantNeverAsked(columns ...string) {
	l.t.Helper()
	for _, statement := range l.server.Statements() {
		for _, column := range columns {
			if strings.Contains(statement, `"`+column+`"`) {
				l.t.Errorf("the database was asked for %s: %s", column, statement)
			}
		}
	}
}

func TestAnUnreadLOBIsNeverFetched(t *testing.T) {
	eachSource(t, "saved live xstream", func(t *testing.T, source string, from opener) {
		l := from(t, papers+lobWork, toSQLite, "MapExclude~PAPER~BODY")
		l.run(0)
		l.wantRows("SELECT * FROM PAPER", "1|kept|c")
		if source != "saved" {
			l.Succeed("resync", "load.ini", "SHOP.PAPER")
			l.wantRows("SELECT * FROM PAPER", "1|kept|c")
			l.wantNeverAsked("BODY")
		}
	})
}

func TestARollbackOfAnUnreadLOBKeepsTheOneBeforeIt(t *testing.T) {
	const sql = `CREATE TABLE shop.paper (id NUMBER(5) PRIMARY KEY, body CLOB, draft CLOB); INSERT INTO shop.paper VALUES (1, 'a', 'b'); COMMIT;
		UPDATE shop.paper SET body = REPEAT('ab', 9000); SAVEPOINT s; UPDATE shop.paper SET draft = REPEAT('cd', 9000); ROLLBACK TO s; COMMIT;`
	fromSaved(t, sql, toSQLite).run(1, "takes back some of the LOBs")
	l := fromSaved(t, sql, toSQLite, "MapExclude~PAPER~DRAFT")
	l.run(0)
	l.wantRows("SELECT LENGTH(BODY) FROM PAPER", "18000")
}

func TestEncryptedColumnsThatNothingReads(t *testing.T) {
	l := fromDatabase(t, papers+lobWork, toSQLite)
	l.Must(l.server.Exec(encrypt))
	l.playCommits(1)
	l.run(2, "the column BODY of SHOP.PAPER has the type CLOB ENCRYPT", "MapExclude~PAPER~BODY", "MapExclude~PAPER~CODE")
	l.edit(toSQLite, "MapExclude~PAPER~BODY", "Mask~SHOP.PAPER~CODE~'x'")
	l.run(0)
	l.wantRows("SELECT * FROM PAPER", "1|new|x", "2|two|x")
	l.playAll()
	l.run(0)
	l.wantRows("SELECT * FROM PAPER", "1|kept|x")
	l.wantNeverAsked("BODY", "CODE")
}

func TestRedoPassesOverColumnsThatNothingReads(t *testing.T) {
	const sql = `CREATE TABLE shop.paper (id NUMBER(5) PRIMARY KEY, body CLOB, doc JSON, title VARCHAR2(20));
		INSERT INTO shop.paper VALUES (1, BYTES('00540001'), BYTES('FF4A5A'), 'new'); UPDATE shop.paper SET title = 'kept', body = NULL; COMMIT;`
	const both = "MapExclude~*~BODY,DOC"
	l := fromRedo(t, sql)
	l.replace("dictionary.sql", "CLOB", "VARCHAR2(32767)")
	for cure, lines := range map[string][]string{
		"leave the column out with MapExclude~b~BODY; or": {"MapTable~SHOP.PAPER~a", "MapTable~SHOP.PAPER~b", "MapExclude~*~DOC", "MapExclude~a~BODY"},
		"take the column out of the expressions":          {both, "Filter~SHOP.PAPER~BODY IS NULL"},
		"cure: take the column out":                       {both, "MapResult~PAPER~n~LENGTH(BODY)"},
		"MapExclude~PAPER~DOC":                            {"MapExclude~PAPER~BODY"},
	} {
		l.edit(append(lines, toSQLite)...)
		l.run(2, cure)
	}
	l.replace("dictionary.sql", "VARCHAR2(32767)", "CLOB")
	l.edit(toSQLite, "MapExclude~PAPER~BODY", "Mask~SHOP.PAPER~DOC~'{}'")
	l.run(0)
	l.wantRows("SELECT * FROM PAPER", "1|{}|kept")

	l.replace("dictionary.sql", "CLOB", "VARCHAR2(32767)")
	l.Succeed("check", "load.ini")
	l.edit(toSQLite, "MapExclude~PAPER~DOC")
	l.run(2, "stores the column BODY VARCHAR2(32767) as a LOB", "MapExclude~PAPER~BODY")

	l.edit(toSQLite, both)
	l.replace("dictionary.sql", "JSON", "shop.address")
	l.run(2, "SHOP.ADDRESS column DOC, whose hidden columns")
}

func TestADDLAddsAColumnThatNothingReads(t *testing.T) {
	l := fromSaved(t, bins+`INSERT INTO shop.bin VALUES (1); COMMIT; ALTER TABLE shop.bin ADD (place VARCHAR2(77));
		INSERT INTO shop.bin VALUES (2, 'here'); COMMIT; UPDATE shop.bin SET place = 'here' WHERE id = 1; COMMIT;`, toSQLite)
	l.replace("rows.csv", "VARCHAR2(77)", "shop.address")
	l.replace("rows.csv", "'here'", "Unsupported Type")
	l.run(1, "the column PLACE of SHOP.BIN has the type SHOP.ADDRESS", "MapExclude~BIN~PLACE*")
	l.edit(toSQLite, "MapExclude~BIN~PLACE*")
	l.run(0)
	l.wantRows("SELECT * FROM BIN", "1", "2")
}

func TestAColumnThatBlindsLogMinerStaysRefused(t *testing.T) {
	const sql = "CREATE TABLE shop.paper (id NUMBER(5) PRIMARY KEY, doc JSON); INSERT INTO shop.paper VALUES (1, NULL); COMMIT;"
	for _, from := range []opener{fromSaved, fromDatabase} {
		from(t, sql, toFile, "MapExclude~PAPER~DOC").run(2, "the column DOC of SHOP.PAPER has the type JSON", "MapExclude does not help", "Exclude~SHOP.PAPER")
	}
	l := fromDatabase(t, sql, toFile, "MapExclude~PAPER~DOC")
	l.Must(l.server.Exec(`UPDATE DBA_TAB_COLS SET DATA_TYPE = 'PAGES', DATA_TYPE_OWNER = 'SHOP', SEGMENT_COLUMN_ID = 3 WHERE COLUMN_NAME = 'DOC';
		INSERT INTO DBA_TAB_COLS (OWNER, TABLE_NAME, COLUMN_NAME, DATA_TYPE, DATA_LENGTH, COLUMN_ID, SEGMENT_COLUMN_ID, INTERNAL_COLUMN_ID, HIDDEN_COLUMN)
		VALUES ('SHOP', 'PAPER', 'SYS_NC0000200003$', 'RAW', 16, 2, 2, 3, 'YES')`))
	l.run(2, "SHOP.PAGES, a nested table", "MapExclude does not help")
}
