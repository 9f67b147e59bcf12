package maps

import (
	"strconv"
	"strings"
	"testing"
)

const bea = "INSERT INTO hr.staff VALUES (2, 'Bea', '078-05-2222', 5); COMMIT;"

func TestEachColumnThatHasHadAHiddenNameStaysHidden(t *testing.T) {
	const sql = `ALTER TABLE hr.staff RENAME COLUMN ssn TO v1; ALTER TABLE hr.staff ADD (ssn VARCHAR2(11));
		ALTER TABLE hr.staff RENAME COLUMN ssn TO v2; ALTER TABLE hr.staff ADD (ssn VARCHAR2(11));
		INSERT INTO hr.staff VALUES (2, 'Bea', '078-05-1111', 5, '078-05-2222', '078-05-3333'); COMMIT;`
	for line, want := range map[string]string{
		"MapExclude~STAFF~SSN":           `{"ID":2,"NAME":"Bea","PAY":5}`,
		"Mask~STAFF~SSN~SUBSTR(SSN, -1)": `{"ID":2,"NAME":"Bea","V1":"1","PAY":5,"V2":"2","SSN":"3"}`,
	} {
		t.Run(line, func(t *testing.T) {
			l := altered(t, sql, line)
			l.run(0)
			l.run(0)
			l.wantLast(want)
		})
	}
}

func TestSwappedNamesStayHidden(t *testing.T) {
	l := altered(t, `ALTER TABLE hr.staff RENAME COLUMN ssn TO t; ALTER TABLE hr.staff RENAME COLUMN name TO ssn;
		ALTER TABLE hr.staff RENAME COLUMN t TO name;`+bea, "Mask~STAFF~SSN~NULL")
	l.run(0)
	l.wantLast(`{"ID":2,"SSN":null,"NAME":null,"PAY":5}`)
}

// skip moves the position past all that has been played.
func (l *load) skip(flags ...string) {
	l.t.Helper()
	scn := strconv.FormatUint(l.events[len(l.events)-1].SCN, 10)
	l.playAll()
	l.Succeed(append([]string{"position", "load.ini", "--set-scn", scn}, flags...)...)
}

func TestAResetKeepsARenamedColumnHidden(t *testing.T) {
	l := altered(t, "ALTER TABLE hr.staff RENAME COLUMN ssn TO tin;"+bea, "Mask~STAFF~SS*~NULL")
	l.run(0)
	l.Succeed("position", "load.ini", "--reset")
	l.run(0)
	l.wantNo("078-05")
}

func TestARenameThatTheLoaderHasNotRead(t *testing.T) {
	const sql = "ALTER TABLE hr.staff RENAME COLUMN ssn TO tin; ALTER TABLE hr.staff ADD (note NUMBER); UPDATE hr.staff SET pay = 3; COMMIT;"
	const fact = "HR.STAFF had the hidden column SSN, and now has TIN"
	begin := func(t *testing.T) *load {
		l := fromDatabase(t, staff+ada+sql, toFile, "Mask~STAFF~SS*~NULL")
		l.playCommits(1)
		l.run(0)
		return l
	}
	t.Run("reset", func(t *testing.T) {
		l := begin(t)
		l.playAll()
		l.Succeed("position", "load.ini", "--reset")
		l.run(1, fact)
		l.Run("run", "--dry-run", "load.ini").Want(t, 1, fact)
		l.edit(toFile, "Mask~STAFF~TIN~NULL")
		l.run(0)
		l.wantLast(`{"ID":1,"NAME":"Ada","TIN":null,"PAY":3,"NOTE":null}`)
	})
	t.Run("set-scn", func(t *testing.T) {
		l := begin(t)
		l.skip("--accept")
		l.Run("resync", "load.ini", "HR.STAFF").Want(t, 1, fact)
		l.wantNo("078-05")
		l.Run("position", "load.ini", "--accept").Want(t, 0, fact)
		l.run(0)
	})
	t.Run("its name is taken", func(t *testing.T) {
		l := altered(t, "ALTER TABLE hr.staff RENAME COLUMN ssn TO tin; ALTER TABLE hr.staff ADD (ssn NUMBER);", "Mask~STAFF~SSN~NULL")
		l.Succeed("position", "load.ini", "--reset")
		l.run(1, fact)
	})
	t.Run("resync", func(t *testing.T) {
		l := begin(t)
		l.playAll()
		l.Succeed("resync", "load.ini", "HR.STAFF")
		l.wantLast(`{"ID":1,"NAME":"Ada","TIN":null,"PAY":3,"NOTE":null}`)
		l.wantNo("078-05")
	})
}

func TestATableThatIsCreatedAgainKeepsItsMasks(t *testing.T) {
	const again = "DROP TABLE hr.staff PURGE; CREATE TABLE hr.staff (id NUMBER(6) PRIMARY KEY, name VARCHAR2(20), tin VARCHAR2(11), pay NUMBER);" + bea
	t.Run("renamed before", func(t *testing.T) {
		l := altered(t, "ALTER TABLE hr.staff RENAME COLUMN ssn TO tin;"+again, "Mask~STAFF~SSN~NULL")
		l.run(0)
		l.wantLast(`{"ID":2,"NAME":"Bea","TIN":null,"PAY":5}`)
	})
	t.Run("hidden by its new name", func(t *testing.T) {
		l := altered(t, again, "MapExclude~STAFF~SSN")
		for range 2 {
			l.run(1, "HR.STAFF had the hidden column SSN, and now has TIN")
		}
		l.edit("MapExclude~STAFF~TIN", toFile)
		l.run(0)
		l.wantLast(`{"ID":2,"NAME":"Bea","PAY":5}`)
	})
	t.Run("accepted", func(t *testing.T) {
		l := altered(t, again, "Mask~HR.*~SS*~NULL")
		l.run(1, "--accept")
		l.Succeed("position", "load.ini", "--accept")
		l.run(0)
		l.wantLast(`{"ID":2,"NAME":"Bea","TIN":"078-05-2222","PAY":5}`)
	})
}

func TestAHiddenNameInAnotherCaseIsRefused(t *testing.T) {
	const sql = staff + `CREATE TABLE hr.temps (id NUMBER PRIMARY KEY, "Ssn" VARCHAR2(11)); INSERT INTO hr.temps VALUES (1, '078-05-1120'); COMMIT;`
	l := fromRedo(t, sql, "Mask~HR.*~SSN~NULL", toFile)
	l.Write("dictionary.sql", strings.Replace(l.Read("dictionary.sql"), "Ssn", `"Ssn"`, 1))
	l.run(2, `load.ini:1:11: SSN does not match the column "Ssn" of HR.TEMPS`)
	l.edit("Mask~HR.*~SSN~NULL", `Mask~HR.*~"Ssn"~NULL`, toFile)
	l.run(0)
	l.wantLast(`{"ID":1,"Ssn":null}`)
}

func TestAResultDoesNotSwallowANewColumn(t *testing.T) {
	l := altered(t, "ALTER TABLE hr.staff ADD (bonus NUMBER); UPDATE hr.staff SET bonus = 7; COMMIT;", "MapResult~STAFF~BONUS~PAY / 10")
	l.run(2, "load.ini:1:17", "MapExclude~STAFF~BONUS*")
	l.edit("MapResult~STAFF~BONUS~PAY / 10", "MapExclude~STAFF~BONUS*", toFile)
	l.run(0)
	l.wantLast(`{"ID":1,"NAME":"Ada","SSN":"078-05-1120","PAY":10,"BONUS":1}`)
}

func TestANewTypeChangesWhatAFilterMeans(t *testing.T) {
	const sql = `CREATE TABLE hr.t (id NUMBER PRIMARY KEY, code CHAR(3), note VARCHAR2(5));
		INSERT INTO hr.t VALUES (1, NULL, 'x'); COMMIT; ALTER TABLE hr.t MODIFY (note VARCHAR2(9)); UPDATE hr.t SET note = 'y'; COMMIT;
		ALTER TABLE hr.t MODIFY (code VARCHAR2(3)); DELETE FROM hr.t; COMMIT;`
	l := fromDatabase(t, sql, "Filter~T~NVL(CODE, 'A') = 'A' AND NOTE IS NOT NULL", toSQLite)
	l.playCommits(1)
	l.run(0)
	l.playAll()
	l.run(1, "CODE of HR.T goes from CHAR(3", "load.ini:1:10", "redoload resync load.ini HR.T")
	l.wantRows("SELECT NOTE FROM T", "y")
	l.Succeed("resync", "load.ini", "HR.T")
	l.wantRows("SELECT NOTE FROM T")
}

func TestTheOrderOfADebeziumKeyIsAnEdit(t *testing.T) {
	const debezium = "output~file~synch~changes.jsonl~record~Debezium"
	l := fromRedo(t, staff+ada, debezium, "MapKey~STAFF~ID,NAME")
	l.run(0)
	l.edit(debezium, "MapKey~STAFF~NAME,ID")
	l.run(1, "--accept")
}

func TestATruncateOfASharedTargetLosesNothing(t *testing.T) {
	const sql = staff + "CREATE TABLE hr.temps (id NUMBER(6) PRIMARY KEY); CREATE TABLE hr.other (id NUMBER PRIMARY KEY);" +
		"INSERT INTO hr.temps VALUES (7); INSERT INTO hr.other VALUES (8);" + ada + bea +
		"TRUNCATE TABLE hr.staff; TRUNCATE TABLE hr.other; INSERT INTO hr.staff VALUES (3, 'Cy', NULL, 1); COMMIT;"
	l := fromDatabase(t, sql, toSQLite, "MapTable~STAFF~everyone", "MapTable~TEMPS~everyone", "MapTable~STAFF~own")
	l.playCommits(1)
	l.run(0)
	l.playAll()
	l.run(1, "redoload resync load.ini HR.STAFF/everyone HR.TEMPS")
	l.Succeed("resync", "load.ini", "HR.STAFF/everyone", "HR.TEMPS")
	l.wantRows("SELECT ID FROM everyone", "3", "7")
	l.wantRows("SELECT ID FROM own", "3")
	l.wantRows("SELECT ID FROM OTHER")
}

func TestTheRowsOfADroppedTableStayInASharedTarget(t *testing.T) {
	l := fromDatabase(t, staff+"CREATE TABLE hr.temps (id NUMBER(6) PRIMARY KEY);"+ada+"DROP TABLE hr.staff PURGE;"+staff+bea, toSQLite, "MapTable~HR.*~everyone")
	l.playCommits(1)
	l.run(0)
	l.playAll()
	l.run(0, "HR.STAFF (everyone) is gone, and its rows stay in table everyone")
	l.wantRows("SELECT ID FROM everyone", "1", "2")
}

func TestATableWithTheColumnsOfAMaskedOne(t *testing.T) {
	const fact = "HR.STAFF_OLD has the columns of HR.STAFF, and the target would get SSN, which is hidden there"
	l := altered(t, "ALTER TABLE hr.staff RENAME TO staff_old;"+staff+bea, "Mask~HR.STAFF~SSN~NULL")
	l.Succeed("position", "load.ini", "--reset")
	l.run(1, fact)
	l.wantNo("078-05")
	l.Succeed("position", "load.ini", "--accept")
	l.run(0, "loaded HR.STAFF_OLD")
	l.run(0)

	altered(t, strings.Replace(staff, "staff", "staff_old", 1), "Mask~HR.STAFF~SSN~NULL").run(0, "warning: "+fact)
}

func TestALineThatNamesATableInPlaceOfItsMap(t *testing.T) {
	for _, other := range []string{"Exclude~OLD.STAFF", "MapTable~OLD.*~staff"} {
		fromRedo(t, staff+ada, "MapExclude~STAFF~SSN", "MapTable~HR.STAFF~people", other, toFile).run(2, "there is no map STAFF", "write people")
	}
}

func TestARowThatMovesInHasNoOldValues(t *testing.T) {
	l := fromRedo(t, staff+"INSERT INTO hr.staff VALUES (1, 'Hidden', NULL, 0); UPDATE hr.staff SET name = 'Ada', pay = 5; COMMIT;", toFile,
		"Filter~STAFF~PAY > 0", "Mask~STAFF~SSN~10 / PAY", "MapResult~STAFF~WAS~OLD.NAME")
	l.run(0)
	l.wantMessages(`STAFF insert {"ID":1,"NAME":"Ada","SSN":2,"PAY":5,"WAS":null}`)
}

func TestAMaskWithOldHasNoOldValue(t *testing.T) {
	const mask = "Mask~STAFF~SSN~CASE WHEN OLD.SSN <> SSN THEN 'changed' END"
	l := fromRedo(t, staff+ada+"UPDATE hr.staff SET ssn = '078-05-9999'; COMMIT;", "MapResult~STAFF~X~OLD.SSN", mask, toFile)
	l.run(2, "load.ini:1:19: the mask of SSN uses OLD")
	l.edit("MapResult~STAFF~X~SSN || OLD.PAY", mask, toFile)
	l.run(0)
	l.wantLast(`{"ID":1,"NAME":"Ada","SSN":"changed","PAY":10,"X":"changed10"}`)
}

func TestARollupIsLoadedAfterARenameOfItsKey(t *testing.T) {
	l := fromDatabase(t, staff+ada+"ALTER TABLE hr.staff RENAME COLUMN name TO alias;"+bea, toSQLite, "MapTable~STAFF~kept~Rollup", "MapKey~kept~NAME")
	l.playCommits(1)
	l.run(0)
	l.playAll()
	l.run(0)
	l.Succeed("resync", "load.ini", "HR.STAFF")
	l.wantRows("SELECT ALIAS FROM kept", "Ada", "Bea")
}
