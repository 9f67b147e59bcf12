package oraclerig_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

func TestQueries(t *testing.T) {
	r := start(t, oraclerig.Options{Zone: time.FixedZone("", -5*3600)})
	r.insert("a", 10, -2).Commit()
	r.insert("", 9).Commit()
	for query, want := range map[string]string{
		`SELECT id FROM app.t ORDER BY 1`:                                                "-2; 9; 10",
		`SELECT id FROM app.t ORDER BY note, id DESC`:                                    "10; -2; 9",
		`SELECT x."ID" FROM "APP"."T" x WHERE id > -1.5 AND id < '10'`:                   "9",
		`SELECT * FROM (SELECT id FROM app.t ORDER BY id DESC) WHERE ROWNUM <= 2`:        "10; 9",
		`SELECT MIN(id), TO_CHAR(MAX(id)), COUNT(*) FROM app.t`:                          "-2 10 3",
		`SELECT NVL(note, 'none'), COUNT(*) FROM app.t GROUP BY note ORDER BY note`:      "a 2; none 1",
		`SELECT id FROM app.t WHERE note = ''`:                                           "",
		`SELECT TO_CHAR(0.050), TO_CHAR(-1e21), TO_CHAR(-100.001) FROM dual`:             ".05 -1000000000000000000000 -100.001",
		`SELECT TO_CHAR(SYSTIMESTAMP, 'TZH:TZM'), DBTIMEZONE FROM dual`:                  "-05:00 +00:00",
		`SELECT TO_DATE(' 2026-03-01 01:02:03', 'SYYYY-MM-DD HH24:MI:SS') FROM dual`:     "2026-03-01 01:02:03 +0000 UTC",
		`SELECT SCN_TO_TIMESTAMP(1000000) FROM dual`:                                     "2025-12-31 19:00:00 +0000 UTC",
		`LOCK TABLE "APP"."T" IN ROW SHARE MODE`:                                         "",
		`LOCK TABLE app.u IN ROW SHARE MODE`:                                             "ORA-00942",
		`SELECT id FROM app.u`:                                                           "ORA-00942",
		`SELECT "id" FROM app.t`:                                                         "ORA-00904",
		`SELECT typeof(id) FROM app.t`:                                                   "ORA-00904",
		`SELECT id FROM app.t WHERE id = 'x'`:                                            "ORA-01722",
		`SELECT id FROM app.t LIMIT 1`:                                                   "ORA-00933",
		`SELECT id FROM app.t AS x`:                                                      "ORA-00933",
		`SELECT 1`:                                                                       "ORA-00923",
		`SELECT 1 FROM dual;`:                                                            "ORA-00911",
		`SELECT l.members * l.blocksize - 1 FROM v$log l WHERE l.first_time IS NOT NULL`: "1023",
		`SELECT 1 + l.first_time FROM v$log l`:                                           "ORA-03001",
		`SELECT id + 1 FROM app.t`:                                                       "ORA-03001",
		`SELECT id FROM app.t WHERE ROWNUM <= 1 ORDER BY id`:                             "ORA-03001",
		`SELECT 1 FROM dual WHERE 1 IN (` + strings.Repeat("1,", 1000) + `1)`:            "ORA-01795",
		`DELETE FROM app.t`:                                                              "ORA-00900",
	} {
		r.want(want, query)
	}
	r.want("."+strings.Repeat("0", 129)+"1", "SELECT TO_CHAR(1e-130) FROM dual")
	r.want("10", "SELECT id FROM app.t WHERE id > :1", 9)
	r.want("9; 10", "SELECT id FROM app.t WHERE id > :1 ORDER BY id", "8.99999999999999999999999999999")
	r.want("ORA-01008", "SELECT id FROM app.t WHERE id > :1 AND id < :2", 9)
}

func TestFlashback(t *testing.T) {
	r := start(t, oraclerig.Options{})
	r.insert("a", 1).Commit()
	tx := r.insert("b", 2)
	must(t, tx.Apply(r.table, model.Edit{Op: model.Delete, Row: tx.Rows(r.table)[0]}))
	const query = "SELECT t.id FROM app.t AS OF SCN :1 t"
	r.want("1", "SELECT id FROM app.t")
	tx.Commit()
	for scn, want := range []string{"", "", "1", "1", "1", "2", "ORA-08181"} {
		r.want(want, query, first+scn)
	}
	r.ForgetUndo(first + 3)
	r.want("ORA-01555", query, first+2)
	r.want("1", query, first+3)
	must(t, r.db.DDL(model.Truncate, r.table, "truncate table t"))
	r.want("ORA-01466", query, first+5)
	r.want("", query, r.SCN())
}

func TestRowIDRanges(t *testing.T) {
	r := start(t, oraclerig.Options{})
	for id := range int64(70) {
		r.insert("a", id).Commit()
	}
	r.db.FreshBlock(r.table)
	r.insert("a", 70).Commit()
	r.want("AAARFxAAEAAAACAAAA; AAARFxAAEAAAACBAAA", `SELECT ROWIDTOCHAR(DBMS_ROWID.ROWID_CREATE(1, o.data_object_id, e.relative_fno, e.block_id, 0))
		FROM dba_extents e JOIN dba_objects o ON o.owner = e.owner AND o.object_name = e.segment_name ORDER BY e.block_id`)
	// As text, the slots 52 to 63 would sort before the first.
	r.want("19", "SELECT COUNT(*) FROM app.t WHERE ROWID >= CHARTOROWID(:1) AND ROWID < :2", "AAARFxAAEAAAACAAAz", "AAARFxAAEAAAACBAAA")
	r.want("AAARFxAAEAAAACAAA0", "SELECT ROWID FROM app.t WHERE id = 52")
}

func TestLOBs(t *testing.T) {
	r := start(t, oraclerig.Options{})
	clob := model.ParseType("CLOB")
	table := &model.Table{Owner: "APP", Name: "DOCS", Object: 70002, Columns: []model.Column{{Name: "C", Type: clob}, {Name: "X", Type: model.ParseType("XMLTYPE")}}}
	tx := r.db.Begin()
	for _, value := range []model.Value{model.LOB(clob, "né"), model.LOB(clob, ""), {}} {
		must(t, tx.Apply(table, model.Edit{Op: model.Insert, After: []model.Value{value, model.Text("<a/>")}}))
	}
	tx.Commit()
	r.want("2; 0; <nil>", "SELECT DBMS_LOB.GETLENGTH(c) FROM app.docs")
	r.want("né <a/>", "SELECT c, XMLSERIALIZE(CONTENT x AS CLOB) FROM app.docs WHERE DBMS_LOB.GETLENGTH(c) > 0")
}

func TestTablesEndAsTheModelSays(t *testing.T) {
	options := model.Minable(1, 400)
	options.StartSCN = first + 10
	workload, err := model.New(options)
	must(t, err)
	r := start(t, oraclerig.Options{Threads: 2, LogRows: 100, LateFlush: true, Awkward: true})
	must(t, r.db.DDL(model.Drop, r.table, "drop table t purge"))
	r.Create(workload.Tables...)
	r.Play(slices.Collect(workload.Events())...)
	final := workload.Final()
	for _, table := range workload.Tables {
		if table.Unselected {
			continue
		}
		want := map[string][]model.Value{}
		for id, row := range final[table.FullName()] {
			want[id.String()] = row
		}
		for i, column := range table.Columns {
			rows, err := r.rows(fmt.Sprintf("SELECT ROWID, %s FROM %s", column.Name, table.FullName()))
			if err != nil || len(rows) != len(want) {
				t.Fatalf("%s.%s has %d rows, want %d: %v", table.Name, column.Name, len(rows), len(want), err)
			}
			exact := slices.Contains([]model.Kind{model.KindNumber, model.KindChar, model.KindVarchar, model.KindNVarchar}, column.Type.Kind)
			for _, row := range rows {
				value := want[row[0].(string)][i]
				// go-ora takes any NUMBER that starts with the byte 0x80, such as 1e-130, for zero.
				if column.Type.Kind == model.KindNumber && strings.HasPrefix(value.Stored, "\x80") {
					value.Text = "0"
				}
				if value.IsNull() != (row[1] == nil) || exact && row[1] != nil && row[1] != value.Text {
					t.Errorf("%s.%s is %q, want %q", table.Name, column.Name, row[1], value.Text)
				}
			}
		}
	}
}
