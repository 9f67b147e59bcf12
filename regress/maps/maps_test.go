package maps

import (
	"fmt"
	"strings"
	"testing"
)

const (
	staff = "CREATE TABLE hr.staff (id NUMBER(6) PRIMARY KEY, name VARCHAR2(20), ssn VARCHAR2(11), pay NUMBER(8,2));\n"
	ada   = "INSERT INTO hr.staff VALUES (1, 'Ada', '078-05-1120', 10); COMMIT;\n"
	key   = "Mask_Key~0123456789abcdef"
	// logAll is the statement that cures a log without some columns.
	logAll = `ALTER TABLE "HR"."STAFF" ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS`
)

func TestColumnsAreRenamedExcludedAndComputed(t *testing.T) {
	l := fromRedo(t, staff+ada+"UPDATE hr.staff SET pay = 12.5; DELETE FROM hr.staff; COMMIT;", toFile,
		"MapTable~HR.STAFF~people", "MapColumn~people~ID~staff_id", "MapExclude~PEOPLE~ssn",
		"MapResult~people~name~name || '!'", "MapResult~people~raise~PAY - OLD.PAY", "VirtualColumn~people~Action", "MapResult~people~site~'north'")
	l.run(0, "HR.STAFF (people)")
	l.wantMessages(
		`people insert {"staff_id":1,"NAME":"Ada!","PAY":10,"raise":null,"ACTION":"insert","site":"north"}`,
		`people update {"staff_id":1,"NAME":"Ada!","PAY":10,"site":"north"} {"staff_id":1,"NAME":"Ada!","PAY":12.5,"raise":2.5,"ACTION":"update","site":"north"}`,
		`people delete {"staff_id":1,"NAME":"Ada!","PAY":12.5,"raise":0,"ACTION":"delete","site":"north"}`)
}

func TestUpdatesMoveRowsThroughAFilter(t *testing.T) {
	l := fromRedo(t, staff+ada+`UPDATE hr.staff SET pay = 0; UPDATE hr.staff SET name = 'Bea'; UPDATE hr.staff SET pay = NULL;
		UPDATE hr.staff SET pay = 4; UPDATE hr.staff SET pay = 5; UPDATE hr.staff SET pay = 0; DELETE FROM hr.staff; COMMIT;`,
		toFile, "Filter~HR.STAFF~PAY > 0", "MapExclude~STAFF~SSN,NAME", "MapResult~STAFF~SHARE~20 / PAY")
	report := l.Succeed("run", "--json", "load.ini").Stdout
	l.wantMessages(
		`STAFF insert {"ID":1,"PAY":10,"SHARE":2}`, `STAFF delete {"ID":1,"PAY":10,"SHARE":2}`, `STAFF insert {"ID":1,"PAY":4,"SHARE":5}`,
		`STAFF update {"ID":1,"PAY":4,"SHARE":5} {"ID":1,"PAY":5,"SHARE":4}`, `STAFF delete {"ID":1,"PAY":5,"SHARE":4}`)
	if last := l.messages()[4]; last.Seq != 4 || !last.Last || !strings.Contains(report, `"filtered":3`) {
		t.Fatalf("the last message is %+v, and the report %s", last, report)
	}
}

func TestPositionMovesWhenAllIsFiltered(t *testing.T) {
	l := fromRedo(t, staff+ada, toFile, "Filter~STAFF~ID = 2")
	l.run(0, "filtered", "Committed through SCN 1000002")
	l.wantMessages()
}

func TestLastMarksTheLastRowThatPasses(t *testing.T) {
	var sql strings.Builder
	for id := range 3000 {
		fmt.Fprintf(&sql, "INSERT INTO hr.staff VALUES (%d, 'n%[1]d', NULL, 1);\n", id)
	}
	l := fromRedo(t, staff+sql.String()+"COMMIT;", toFile, "Filter~STAFF~ID < 1100", "MapTable~STAFF~a", "MapTable~STAFF~b", "MapResult~b~X~NAME || 'x'")
	l.run(0)
	all := l.messages()
	for i, m := range all {
		if m.Seq != i+1 || m.Last != (i == 2199) || m.Map == "b" && !strings.Contains(string(m.After), fmt.Sprintf(`"X":"n%dx"`, i/2)) {
			t.Fatalf("message %d of %d is %+v", i+1, len(all), m)
		}
	}
	if len(all) != 2200 {
		t.Fatalf("got %d messages", len(all))
	}
}

func TestAColumnThatTheLogLacksIsNeverNull(t *testing.T) {
	const update = staff + ada + "SET logging = key; UPDATE hr.staff SET pay = 20; COMMIT;"
	for name, c := range map[string]struct{ line, fact string }{
		"a filter":        {"Filter~STAFF~NAME IS NULL", "load.ini:1:14 needs the column NAME"},
		"a move in":       {"Filter~STAFF~PAY > 15", "moves the row into the filter, so the target needs the column NAME"},
		"a result":        {"MapResult~STAFF~X~NAME || PAY", "needs the column NAME"},
		"a mask":          {"Mask~STAFF~PAY~SSN || PAY", "needs the column SSN"},
		"a computed key":  {"MapResult~STAFF~K~NAME || ID\nMapKey~STAFF~K", "needs the column NAME"},
		"a row for Audit": {"MapTable~STAFF~log~Audit", "an Audit row needs the column NAME"},
	} {
		t.Run(name, func(t *testing.T) {
			l := fromRedo(t, update, c.line, toFile)
			for range 2 {
				l.run(1, "update of ID=1 at SCN 1000003", c.fact, logAll)
			}
		})
	}
	t.Run("a result that the update leaves alone", func(t *testing.T) {
		l := fromRedo(t, update, "MapResult~STAFF~X~NAME || ID", "Filter~STAFF~NAME = 'Ada' OR PAY > 0", "Mask~STAFF~SSN~SSN || 'x'", toFile)
		l.run(0)
		l.wantMessages(`STAFF insert {"ID":1,"NAME":"Ada","SSN":"078-05-1120x","PAY":10,"X":"Ada1"}`, `STAFF update {"ID":1,"PAY":10} {"ID":1,"PAY":20}`)
	})
}

func TestAFailingExpressionStopsAndShowsNoMaskedKey(t *testing.T) {
	l := fromRedo(t, staff+ada, "MapResult~STAFF~X~1 / (PAY - 10)", "Mask~STAFF~ID~MASK_HASH(ID)", key, "On_Error~discard", toFile)
	l.run(1, "insert of ROWID ", "the expression at load.ini:1:19 fails", "zero")
}

func TestResultsSeeMaskedValuesAndFiltersRealOnes(t *testing.T) {
	l := fromRedo(t, staff+ada+"UPDATE hr.staff SET ssn = '078-05-9999'; DELETE FROM hr.staff; COMMIT;", toFile,
		"Mask~HR.*~SSN~'hidden'", "Filter~STAFF~SSN >= '078'", "MapTable~STAFF~a", "MapResult~a~COPY~SSN", "MapExclude~a~NAME,PAY,SSN",
		"MapTable~STAFF~b~Audit")
	l.run(0)
	if text := l.Read("changes.jsonl"); strings.Contains(text, "078-05") || strings.Count(text, `"COPY":"hidden"`) != 4 || strings.Count(text, `"SSN":"hidden"`) != 3 {
		t.Fatal(text)
	}
}

func TestActions(t *testing.T) {
	l := fromDatabase(t, staff+ada+"UPDATE hr.staff SET pay = 11; DELETE FROM hr.staff; COMMIT; TRUNCATE TABLE hr.staff;", toFile, "Start~now",
		"MapTable~STAFF~copy", "MapTable~STAFF~*_kept~Rollup", "MapTable~STAFF~log~Audit", "MapExclude~*~NAME,SSN", "VirtualColumn~log~Action~what")
	l.run(0)
	l.playAll()
	l.run(0)
	var got []string
	for _, m := range l.messages() {
		got = append(got, m.Map+" "+m.Op)
		if after := string(m.After); m.Map == "log" {
			got[len(got)-1] += " " + after[:strings.Index(after, `,"AUDIT_ID"`)] + after[strings.Index(after, `,"AUDIT_SEQUENCE"`):]
			if want := fmt.Sprintf(`{"AUDIT_ID":%q}`, m.ID); string(m.Key) != want {
				t.Fatalf("the key is %s, not %s", m.Key, want)
			}
		}
	}
	l.same(got, []string{
		"copy insert", "STAFF_kept insert", `log insert {"ID":1,"PAY":10,"what":"insert","AUDIT_SEQUENCE":1}`,
		"copy update", "STAFF_kept update", `log insert {"ID":1,"PAY":11,"what":"update","AUDIT_SEQUENCE":1}`,
		"copy delete", `log insert {"ID":1,"PAY":11,"what":"delete","AUDIT_SEQUENCE":2}`,
		"copy truncate", `log insert {"ID":null,"PAY":null,"what":"truncate","AUDIT_SEQUENCE":1}`,
	})
}

func TestOnTruncate(t *testing.T) {
	l := fromDatabase(t, staff+ada+"TRUNCATE TABLE hr.staff; INSERT INTO hr.staff VALUES (2, 'Bea', NULL, 1); COMMIT;", toSQLite, "On_Truncate~stop")
	l.run(0)
	l.playAll()
	l.run(1, "On_Truncate is stop, and HR.STAFF was truncated", "On_Truncate~ignore")
	l.wantRows("SELECT NAME FROM STAFF", "Ada")
	l.edit(toSQLite, "On_Truncate~ignore")
	l.run(0)
	l.wantRows("SELECT NAME FROM STAFF", "Ada", "Bea")
	l.Succeed("resync", "load.ini", "HR.STAFF") // its own truncate is not the source's
	l.wantRows("SELECT NAME FROM STAFF", "Bea")
}

func TestAnEditedMapIsNoticed(t *testing.T) {
	lines := []string{"Filter~STAFF~PAY > 0", "MapResult~STAFF~X~NAME || 'a'", "Mask~STAFF~SSN~MASK_HASH(SSN)", key, "MapKey~STAFF~ID", "MapTable~STAFF~STAFF", toFile}
	l := fromRedo(t, staff+ada, lines...)
	l.run(0)
	for _, c := range []struct {
		line       int
		text, fact string
	}{
		{0, "Filter~HR.STAFF~ ( pay>0 ) ! the same", ""},
		{0, "MapFilter~staff~PAY > 0", ""},
		{5, "", ""},
		{0, "Filter~STAFF~PAY > 1", "another filter"},
		{0, "", "another filter"},
		{1, "MapResult~STAFF~X~NAME || 'b'", "expression"},
		{1, "", "other columns"},
		{3, key + "0", "Mask_Key"},
		{4, "MapKey~STAFF~X", "now has the key (X), but had (ID)"},
		{5, "MapTable~STAFF~STAFF~Rollup", "another action"},
		{5, "MapTable~STAFF~STAFF,elsewhere", "target"},
		{5, "MapTable~STAFF~STAFF\nMapTable~STAFF~more", "HR.STAFF (more) is new"},
	} {
		edited := append([]string{}, lines...)
		edited[c.line] = c.text
		if l.edit(edited...); c.fact == "" {
			l.run(0)
		} else {
			l.run(1, c.fact, "--accept")
		}
	}
	l.Succeed("position", "--accept", "load.ini")
	l.run(0)
}
