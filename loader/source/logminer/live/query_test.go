package live

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

func TestTheRowsOfLOBsPassTheFilter(t *testing.T) {
	for seed := range uint64(2) {
		options := model.Minable(seed, 60)
		options.AllTypes, options.Tables, options.Columns, options.LOBs = false, 1, 3, true
		w, err := model.New(options)
		must(t, err)
		docs := w.Tables[slices.IndexFunc(w.Tables, func(t *model.Table) bool { return t.Name == "DOCS" })]
		r := newRig(t, oraclerig.Options{Seed: seed, Awkward: true, LogRows: 60, LateFlush: true}, w.Tables, slices.Collect(w.Events()),
			"Table~"+docs.FullName(), "Start~now")
		loader := r.open(&target{})
		for r.play(13) {
			loader.drain()
		}
		// The other operations leave out the LOBs that they do not set.
		inserted := func(lines []string) []string {
			return slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(line, " insert "+docs.FullName()) })
		}
		want := inserted(r.want())
		if same(t, inserted(loader.lines), want); len(want) == 0 {
			t.Error("the workload inserts no LOB")
		}
	}
}

func TestTablesThatComeAndGoBeforeTheyAreMined(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff+inserts("staff", 1, 1)+
		"CREATE TABLE hr.st_new (id NUMBER PRIMARY KEY, name VARCHAR2(9));"+inserts("st_new", 2, 2)+"DROP TABLE hr.st_new PURGE;"+
		"CREATE TABLE hr.st_kept (id NUMBER PRIMARY KEY, name VARCHAR2(9));"+inserts("st_kept", 3, 3)+
		"CREATE TABLE hr.stxkept (id NUMBER PRIMARY KEY, name VARCHAR2(9));"+inserts("stxkept", 4, 4)+
		"ALTER TABLE hr.staff ADD (age NUMBER); TRUNCATE TABLE hr.staff;", "Table~HR.ST*", "Exclude~HR.STX*", "Start~earliest")
	want := []string{"insert STAFF 1", "ddl ST_NEW", "insert ST_NEW 2", "ddl ST_NEW", "ddl ST_KEPT", "insert ST_KEPT 3", "ddl STAFF", "truncate STAFF"}
	g := r.open(&target{}).target
	r.playAll()
	loader := r.open(g)
	if len(loader.opened.Tables) != 1 {
		t.Errorf("%d tables are known before their CREATE", len(loader.opened.Tables))
	}
	same(t, loader.drain().brief, want)
	for _, g := range loader.history {
		same(t, r.open(g).drain().brief, want)
	}
}

func TestAPartOfALOBIsFetchedAsOfItsCommit(t *testing.T) {
	for name, key := range map[string]string{"by key": "PRIMARY KEY", "by ROWID": ""} {
		t.Run(name, func(t *testing.T) {
			r := scripted(t, oraclerig.Options{}, "CREATE TABLE hr.staff (id NUMBER "+key+`, doc CLOB);
				INSERT INTO hr.staff VALUES (1, 'abcdef'); COMMIT;
				DBMS_LOB.WRITE(doc, 3, 'é') ON hr.staff; COMMIT; UPDATE hr.staff SET doc = 'later'; COMMIT;`)
			r.playAll()
			r.Fail(oraclerig.Fault{Match: "GETLENGTH", Times: 1})
			if lines := r.open(&target{}).drain().lines; len(lines) != 3 || !strings.HasSuffix(lines[1], `"abédef"`) {
				t.Errorf("got %q", lines)
			}
			r.ForgetUndo(r.SCN())
			fails(t, r.open(&target{}).try(1), change.Stop, "ORA-01555", "redoload resync FILE HR.STAFF")
		})
	}
}

func TestARowWithoutAnAddress(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff+"INSERT INTO hr.staff VALUES (9, 'a'); ROLLBACK;"+inserts("staff", 1, 2))
	const noAddress = "UPDATE V$LOGMNR_CONTENTS SET RS_ID = ' 0x000000.00000000.0000 ' WHERE OPERATION_CODE "
	loader := r.open(&target{})
	for range 2 {
		r.commit(1)
		must(t, r.Exec(noAddress+"IN (7, 36)"))
		same(t, loader.drain().lines, r.want())
	}
	same(t, r.open(loader.target).drain().lines, r.want())
	must(t, r.Exec(noAddress+"= 1"))
	fails(t, r.open(&target{}).try(1), change.Stop, "HR.STAFF", "has no RS_ID")
}

func TestRowsThatFailTheirStep(t *testing.T) {
	for edit, want := range map[string]string{
		"CSF = 1": "in the middle of a statement", "OPERATION_CODE = 34, SRC_CON_ID = NULL": "missing or damaged redo",
	} {
		r := scripted(t, oraclerig.Options{PDB: "HRPDB"}, staff+inserts("staff", 1, 1)+"INSERT INTO hr.staff VALUES (2, 'a');")
		r.playAll()
		must(t, r.Exec(fmt.Sprintf("UPDATE V$LOGMNR_CONTENTS SET %s WHERE SCN = %d AND OPERATION_CODE = 1", edit, r.SCN())))
		loader := r.open(&target{})
		fails(t, loader.try(1), change.Stop, want)
		same(t, loader.lines, nil)
	}
}

func TestLongListsAreSplit(t *testing.T) {
	r := scripted(t, oraclerig.Options{}, staff)
	source := r.open(&target{}).source
	query := source.query(source.miner.Session.Facts(), make([]uint32, 2001), nil).String()
	if lists := strings.Count(query, "data_obj# IN ("); lists != 3 {
		t.Errorf("2001 ids are in %d lists", lists)
	}
}
