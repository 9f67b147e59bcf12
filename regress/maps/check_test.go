package maps

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/program"
)

const checkedTables = `
CREATE TABLE hr.staff (id NUMBER(5) PRIMARY KEY, name VARCHAR2(20), ssn VARCHAR2(9), pay NUMBER(7,2));
CREATE TABLE hr.tmp_notes (id NUMBER(5) PRIMARY KEY, note VARCHAR2(20));
INSERT INTO hr.staff VALUES (1, 'Ann', '123456789', 10); COMMIT;`

// printed fails unless the text has each fact, however its cells are padded.
func printed(t *testing.T, text string, facts ...string) {
	t.Helper()
	for _, fact := range facts {
		if !strings.Contains(regexp.MustCompile(` +`).ReplaceAllString(text, " "), fact) {
			t.Fatalf("%q is missing from\n%s", fact, text)
		}
	}
}

func TestCheckShowsMaps(t *testing.T) {
	t.Parallel()
	const key = "a-key-that-is-never-shown"
	l := fromRedo(t, checkedTables, toSQLite, "Exclude~HR.TMP_*", "On_Error~discard~5", "MapTable~HR.STAFF~people~Rollup",
		"MapColumn~people~NAME~called", "MapExclude~people~PAY", "Mask~HR.STAFF~SSN~MASK_HASH(SSN)", "Mask_Key~"+key,
		"MapResult~people~next~ID + 1", "VirtualColumn~people~Action", "MapFilter~people~PAY > 5")
	text := l.Succeed("check", "load.ini").Stdout
	printed(t, text, "On_Error discard: a row that the target rejects waits in load.discards, up to 5", "On_Missing error",
		"On_Truncate apply", "On_DDL follow: the target follows a change to a table's columns",
		"HR.STAFF (people) goes to table people\n action Rollup", " key ID\n filter PAY > 5\n columns ID NUMBER(5)\n",
		"called VARCHAR2(20) renamed from NAME\n", "masked by MASK_HASH(SSN)\n", "computed as ID + 1\n", "ACTION VARCHAR2(8) virtual: Action\n excluded PAY\n")
	object := l.Succeed("check", "--json", "--connect", "load.ini").Stdout
	printed(t, object, `"maps":[{"table":"HR.STAFF","map":"people","destination":"table people","action":"Rollup","key":["ID"],"filters":["PAY > 5"],`+
		`"columns":[{"name":"ID","type":"NUMBER(5)"},{"name":"called","type":"VARCHAR2(20)","renamed_from":"NAME"},`,
		`"mask":"MASK_HASH(SSN)"`, `"computed":"ID + 1"`, `"virtual":"Action"}],"excluded":["PAY"]}]`, `"ready":{"scn":`)
	if !json.Valid([]byte(object)) || strings.Contains(text+object, key) || strings.Contains(text, "On_DDL follow") {
		t.Fatal(text, object)
	}

	l.run(0)
	l.edit(toSQLite)
	failed := l.Run("check", "--json", "--connect", "load.ini")
	failed.Want(t, 1, "is new to this loader")
	if printed(t, failed.Stdout, `"table":"HR.TMP_NOTES"`, `"error":"the tables differ`); strings.Contains(failed.Stdout, `"ready"`) {
		t.Fatal(failed.Stdout)
	}
}

func TestCheckNotesLinesWithoutEffect(t *testing.T) {
	t.Parallel()
	l := fromRedo(t, checkedTables)
	for _, c := range []struct{ lines, want string }{
		{"Exclude~HR.OLD_*", "1:9: Exclude has no effect: HR.OLD_* matches no table that a Table line selects"},
		{"Table~HR.STAFF", "1:7: Table has no effect: other Table lines select all that HR.STAFF matches"},
		{"Table~HR.TMP_*;Exclude~TMP_NOTES;Exclude~HR.TMP*", "1:7: Table has no effect: HR.TMP_* matches no table that is not excluded;" +
			"2:9: Exclude has no effect: other Exclude lines leave out all that TMP_NOTES matches;9:8: Object has no effect: HR.TMP_NOTES is not selected"},
		{"Primary Key~HR.*~ID;Primary Key~HR.STAFF~SSN", "2:13: Primary Key has no effect: an earlier Primary Key line matches all that HR.STAFF does"},
		{"Primary Key~HR.STAFF~SSN;Primary Key~HR.*~ID", ""},
		{"Primary Key~HR.STAFF~SSN;MapKey~STAFF~NAME", "1:13: Primary Key has no effect on any map's key: MapKey overrides it"},
		{"Primary Key~HR.STAFF~SSN;MapTable~HR.STAFF~a;MapTable~HR.STAFF~b;MapKey~a~NAME", ""},
		{"Mask~HR.STAFF~SSN~NULL;MapExclude~STAFF~SSN", "1:15: Mask has no effect: no map passes SSN on"},
		{"Mask~HR.STAFF~SSN~NULL;MapTable~HR.STAFF~a;MapTable~HR.STAFF~b;MapExclude~a~SSN", ""},
		{"Mask~HR.STAFF~SSN~'x';MapExclude~STAFF~SSN;MapResult~STAFF~BOTH~NAME || SSN", ""},
		{"Mask~HR.STAFF~IBAN*~NULL", "1:15: Mask has no effect: HR.STAFF has no column IBAN*"},
		{"On_Missing~ignore;MapTable~*~*_log~Audit", "1:1: On_Missing has no effect: every map is an Audit map, which only inserts"},
		{"On_Missing~ignore;MapTable~HR.STAFF~log~Audit", ""},
		{"MapTable~HR.STAFF~audit", "1:10: this map is named audit, and its action is Replicate; for the action, write MapTable~HR.STAFF~NAME~Audit"},
		{"MapTable~HR.STAFF~audit~Audit", ""},
	} {
		l.edit(append(strings.Split(c.lines, ";"), toSQLite)...)
		var got []string
		for line := range strings.Lines(l.Succeed("check", "load.ini").Stdout) {
			if note, ok := strings.CutPrefix(strings.TrimSpace(line), "note: load.ini:"); ok {
				got = append(got, note)
			}
		}
		if strings.Join(got, ";") != c.want {
			t.Errorf("%s gives %q, want %s", c.lines, got, c.want)
		}
	}
}

func TestCheckNotesWhatARunWarnsOf(t *testing.T) {
	t.Parallel()
	l := fromRedo(t, checkedTables, "Mask~HR.*~ID~MOD(ID, 100)", toSQLite)
	const warning = "ID is part of the key of HR.STAFF, so rows"
	for _, flag := range []string{"--all", "--connect"} {
		result := l.Succeed("check", "--json", flag, "load.ini")
		printed(t, result.Stdout, `{"at":"load.ini:1:14","text":"`+warning, `"alike":["ID is part of the key of HR.TMP_NOTES`)
		if result.Stderr != "" {
			t.Fatal(result.Stderr)
		}
	}
	l.Run("run", "--dry-run", "load.ini").Want(t, 0, "warning: load.ini:1:14: "+warning)
	l.run(0, "warning: load.ini:1:14: "+warning)
}

func TestCheckOfSavedRowsPromisesNoLoad(t *testing.T) {
	t.Parallel()
	folder := program.NewFolder(t)
	folder.Succeed("init", "--demo", "--source", "saved-rows", ".")
	if text := folder.Succeed("check", "--connect", "load.ini").Stdout; strings.Contains(text, "would load") {
		t.Fatal(text)
	}
}

func TestCheckOfManyTablesIsShort(t *testing.T) {
	t.Parallel()
	var sql strings.Builder
	for i := range 500 {
		fmt.Fprintf(&sql, "CREATE TABLE hr.t%d (id NUMBER(5) PRIMARY KEY, n%[1]d NUMBER, name VARCHAR2(20));\n", i)
	}
	l := fromRedo(t, sql.String()+"INSERT INTO hr.t1 VALUES (1, 1, 'a'); COMMIT;",
		toSQLite, "VirtualColumn~*~Action", "MapKey~*~ID", "MapKey~T*~NAME", "Filter~HR.T7~ID > 3")
	text := l.Succeed("check", "load.ini").Stdout
	printed(t, text, "HR.T499 table T499 Replicate ID 4\n", " and 496 more\n columns ACTION", "\nHR.T7\n filter ID > 3\n", "500 maps.")
	for _, once := range []string{"MapKey has no effect", "created as text"} {
		if strings.Count(text, once) != 1 || strings.Count(text, "the like for 499 more") != 2 || strings.Count(text, "\n") > 540 {
			t.Fatal(text)
		}
	}
	printed(t, l.Succeed("check", "--all", "load.ini").Stdout, "N321 NUMBER\n", "MapKey has no effect on HR.T321")
}

func TestCheckOfALiveSource(t *testing.T) {
	t.Parallel()
	l := fromDatabase(t, checkedTables+"ALTER TABLE hr.staff RENAME COLUMN ssn TO tax;", toFile,
		"mask ~ hr.\"STAFF\" ~ \\\n! a comment\n ssn ~ NULL  ! another", "Exclude~HR.TMP_*", "Exclude~HR.OLD_*", "On_DDL~follow")
	printed(t, l.Succeed("check", "load.ini").Stdout, "load.ini:2:1 mask~hr.\"STAFF\"~ssn~NULL\n", "On_Truncate apply", "On_DDL follow", "--connect lists")
	printed(t, l.Succeed("check", "--json", "load.ini").Stdout, `"maps":null,"lines":[{"at":"load.ini:2:1","text":"mask~`)
	if len(l.server.Statements()) > 0 {
		t.Fatal("check used the network")
	}
	printed(t, l.Succeed("check", "--connect", "load.ini").Stdout, "It would load 1 table whole.")
	l.run(0)
	l.playAll()
	l.run(0)
	// Only the stored records tell that the line means this column.
	text := l.Succeed("check", "--connect", "load.ini").Stdout
	if printed(t, text, "TAX VARCHAR2(9) masked by NULL", "load.ini:6:9: Exclude has no effect", "note: the column SSN of HR.STAFF is now TAX"); strings.Count(text, "no effect") != 1 {
		t.Fatal(text)
	}
}
