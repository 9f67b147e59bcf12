package maps

import (
	"strings"
	"testing"
)

// altered has run once before the DDL, and has all of it played.
func altered(t *testing.T, sql string, lines ...string) *load {
	t.Helper()
	l := fromDatabase(t, staff+ada+sql, append(lines, toFile)...)
	l.playCommits(1)
	l.run(0)
	l.playAll()
	return l
}

func (l *load) wantNo(secret string) {
	l.t.Helper()
	if text := l.Read("changes.jsonl"); strings.Contains(text, secret) {
		l.t.Fatal(text)
	}
}

func (l *load) wantLast(after string) {
	l.t.Helper()
	all := l.messages()
	l.same([]string{string(all[len(all)-1].After)}, []string{after})
}

func TestLinesFollowARenamedColumn(t *testing.T) {
	const renames = `ALTER TABLE hr.staff RENAME COLUMN ssn TO tax; ALTER TABLE hr.staff RENAME COLUMN pay TO wage;
		ALTER TABLE hr.staff RENAME COLUMN name TO alias; ALTER TABLE hr.staff RENAME COLUMN tax TO tin;
		INSERT INTO hr.staff VALUES (2, 'Bea', '078-05-2222', 5); INSERT INTO hr.staff VALUES (3, 'Cy', '078-05-3333', 0); COMMIT;`
	l := altered(t, renames, "Mask~STAFF~SS*~'x'", "Filter~STAFF~PAY > 0", "MapExclude~STAFF~NAME")
	for range 2 {
		l.run(0, "the column SSN of HR.STAFF is now TIN", "PAY of HR.STAFF is now WAGE", "NAME of HR.STAFF is now ALIAS")
	}
	l.wantLast(`{"ID":2,"TIN":"x","WAGE":5}`)
	l.wantNo("078-05")
	l.edit("Mask~STAFF~TIN~'x'", "Filter~STAFF~WAGE > 0", "MapExclude~STAFF~ALIAS", toFile)
	if stderr := l.run(0).Stderr; strings.Contains(stderr, "is now") {
		t.Fatal(stderr)
	}
}

func TestANameThatTwoColumnsHaveHad(t *testing.T) {
	const sql = `ALTER TABLE hr.staff RENAME COLUMN ssn TO old_ssn; ALTER TABLE hr.staff ADD (ssn VARCHAR2(11));
		INSERT INTO hr.staff VALUES (2, 'Bea', '078-05-2222', 5, '078-05-3333'); COMMIT;`
	l := altered(t, sql, "MapExclude~STAFF~SSN")
	l.run(0)
	l.wantLast(`{"ID":2,"NAME":"Bea","PAY":5}`)

	l = altered(t, sql, "Filter~STAFF~SSN IS NOT NULL")
	l.run(2, "load.ini:1:14: the column SSN of HR.STAFF has become OLD_SSN, and another now has its name")
	l.edit("Filter~STAFF~OLD_SSN IS NOT NULL", toFile)
	l.run(0)
}

func TestADroppedColumn(t *testing.T) {
	const sql = "ALTER TABLE hr.staff DROP COLUMN ssn; INSERT INTO hr.staff VALUES (2, 'Bea', 5); COMMIT;"
	l := altered(t, sql, "Mask~STAFF~SSN~MASK_HASH(SSN)", key)
	for range 2 {
		l.run(0, "SSN of HR.STAFF has been dropped")
	}
	l.wantLast(`{"ID":2,"NAME":"Bea","PAY":5}`)

	l = altered(t, sql, "Filter~STAFF~SSN IS NOT NULL")
	l.run(2, "follow the DDL at SCN", "load.ini:1:14", "SSN")
	l.wantNo("Bea")
}

func TestAMaskIsInPlaceBeforeItsColumn(t *testing.T) {
	l := altered(t, "ALTER TABLE hr.staff ADD (iban VARCHAR2(30)); UPDATE hr.staff SET iban = 'DE89'; COMMIT;", "Mask~STAFF~IBAN*~NULL", "MapResult~STAFF~X~ID + 1")
	l.run(0)
	l.wantLast(`{"ID":1,"NAME":"Ada","SSN":"078-05-1120","PAY":10,"IBAN":null,"X":2}`)
}

func TestARenamedTableKeepsItsMasks(t *testing.T) {
	const sql = "ALTER TABLE hr.staff RENAME TO staff_old; INSERT INTO hr.staff_old VALUES (2, 'Bea', '078-05-2222', 5); COMMIT;"
	l := altered(t, sql, "Mask~HR.STAFF~SSN~NULL")
	l.Run("resync", "load.ini", "HR.STAFF_OLD").Want(t, 1, "HR.STAFF is now HR.STAFF_OLD", "the column SSN")
	l.edit("Mask~HR.STAFF*~SSN~NULL", toFile)
	l.run(0)
	l.wantLast(`{"ID":2,"NAME":"Bea","SSN":null,"PAY":5}`)
	l.wantNo("078-05")

	altered(t, sql, "Filter~HR.STAFF~PAY > 5").Run("resync", "load.ini", "HR.STAFF_OLD").Want(t, 1, "the rows that a filter kept back")
}

func TestLinesOfADroppedTableAreNoMistake(t *testing.T) {
	l := fromDatabase(t, staff+"CREATE TABLE hr.other (id NUMBER PRIMARY KEY);"+ada+"DROP TABLE hr.staff PURGE;",
		toFile, "MapTable~HR.STAFF~people", "MapExclude~people~SSN", "Filter~HR.STAFF~PAY > 0")
	l.run(0)
	l.playAll()
	for range 3 {
		l.run(0)
	}
}
