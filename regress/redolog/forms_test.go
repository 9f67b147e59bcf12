package redolog_test

import (
	"bytes"
	"slices"
	"testing"

	"github.com/redoload/redoload/regress/script"
)

// rendered returns the log of some statements on a table that has the committed row (1, 'a').
func rendered(t *testing.T, statements string) *parsedLog {
	t.Helper()
	result := check(script.Run(`CREATE TABLE app.t (id NUMBER PRIMARY KEY, name VARCHAR2(9));
		INSERT INTO t VALUES (1, 'a'); COMMIT; ALTER SYSTEM SWITCH LOGFILE;`+statements, t.TempDir()))(t)
	return parseLog(t, result.Logs[1].Path)
}

func (l *parsedLog) find(opcode string) parsedVector {
	for _, r := range l.records {
		if i := slices.IndexFunc(r.vectors, func(v parsedVector) bool { return v.opcode == opcode }); i >= 0 {
			return r.vectors[i]
		}
	}
	l.t.Fatalf("the log has no %s", opcode)
	return parsedVector{}
}

const packedRows = "\x2c\x00\x02\x02\xc1\x03\x01b" + "\x2c\x00\x01\x02\xc1\x04"

func TestArrayInsert(t *testing.T) {
	l := rendered(t, "INSERT /*+ ARRAY */ INTO t VALUES (2, 'b'), (3, NULL); ROLLBACK;")
	f := l.find("11.11").fields
	l.must(f[1][18] == 2 && l.u16(f[1], 22) == 1 && l.u16(f[2], 0) == 8 && string(f[3]) == packedRows, "rows, slots and sizes")
	l.must(l.find("5.1").fields[3][10]&0x1F == 12 && l.records[1].opcodes() == "11.12 5.11", "its undo is 11.12")
}

func TestDirectLoad(t *testing.T) {
	l := rendered(t, "INSERT /*+ DIRECT */ INTO t VALUES (2, 'b'), (3, NULL); COMMIT;")
	f := l.find("19.1").fields
	l.must(len(f[0]) == 8168 && f[0][0] == 1 && l.u32(f[0], 4) == 70001 && f[1][0] == 6, "a table block")
	data := f[0][24+24*int(f[0][16])+8:]
	l.must(l.u16(data, 2) == 2 && string(data[l.u16(data, 18):])+string(data[l.u16(data, 20):][:6]) == packedRows, "its rows")
	l.must(bytes.Equal(l.find("24.6").fields[0][8:16], l.find("5.1").fields[0][8:16]), "its transaction")
}

func TestCompressedRow(t *testing.T) {
	l := rendered(t, "INSERT /*+ COMPRESSED */ INTO t VALUES (2, 'b');")
	redo, undo := l.find("11.2").fields, l.find("5.1").fields
	l.must(len(redo) == 3 && len(redo[2]) == l.u16(redo[1], 40), "one field as long as the piece")
	l.must(l.u16(undo[4], 2) == 2 && string(undo[8]) == "b", "the row in clear")
}

func TestEncryptedChange(t *testing.T) {
	l := rendered(t, "UPDATE /*+ ENCRYPTED */ t SET name = 'secret';")
	l.must(l.find("5.1").header[21]&l.find("11.5").header[21]&0x80 != 0, "both vectors are marked")
	l.must(!bytes.Contains(l.records[0].bytes, []byte("secret")), "nothing is in clear")
}

func TestRowLock(t *testing.T) {
	l := rendered(t, "SELECT * FROM t FOR UPDATE;")
	undo := l.find("5.1").fields
	l.must(len(l.find("11.4").fields) == 2 && undo[3][10]&0x1F == 4 && undo[4][0] == 16, "a lock without values")
}

func TestDDL(t *testing.T) {
	l := rendered(t, "TRUNCATE TABLE t; INSERT INTO t VALUES (1, 'a');")
	f := l.find("24.1").fields
	l.must(l.u16(f[0], 12) == 85 && string(f[7]) == "TRUNCATE TABLE t\x00" && string(f[9]) == "T" && l.u32(f[11], 0) == 70001, "the statement")
	l.must(bytes.Equal(f[0][4:12], l.find("5.1").fields[0][8:16]) && l.records[2].opcodes() == "5.4 24.4", "its own transaction")
	undo := l.records[3].vectors[1].fields[1]
	l.must(l.u32(undo, 0) == 70001 && l.u32(undo, 4) != 70001, "a new segment")
}

func TestWithoutSupplementalLogging(t *testing.T) {
	l := rendered(t, "SET logging = none; INSERT INTO t VALUES (2, 'b');")
	l.must(len(l.find("5.1").fields) == 4, "no supplemental header")
	l = rendered(t, "SET logging = in_memory; INSERT INTO t VALUES (2, 'b'); DELETE FROM t WHERE id = 1; COMMIT;")
	l.must(len(l.records) == 1 && l.records[0].opcodes() == "11.2 5.2 11.3 5.4 5.1 5.1", "one record, with the undo last")
}
