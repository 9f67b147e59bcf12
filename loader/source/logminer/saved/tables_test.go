package saved_test

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/source/logminer/saved"
)

func statements(all ...string) string { return "N|SQL_REDO\n1|" + strings.Join(all, "\n1|") + "\n" }

func (j *job) hasTables(want ...string) {
	j.t.Helper()
	var got []string
	for _, table := range j.opened.Tables {
		var columns []string
		for _, c := range table.Columns {
			columns = append(columns, c.Name+" "+c.Declared)
		}
		got = append(got, table.FullName()+": "+strings.Join(columns, ", "))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		j.t.Errorf("-want +got:\n%s", diff)
	}
}

func TestTablesFromDDL(t *testing.T) {
	rows := statements(`drop table t;`, `create table t (id number(5));`, `insert into "A"."T"("ID") values ('1');`,
		`alter table t add (d date);`, `insert into "A"."T"("ID","D") values ('2',NULL);`, `truncate table t;`)
	j := committedJob(t, rows)
	j.expect("insert T 1", "ddl T", "insert T 2,", "truncate T")
	j.hasTables("A.T: ID NUMBER(5), D DATE")

	j.write(rows + "1|create table v (n number(1));\n" + `1|insert into "A"."V"("N") values ('4');` + "\n")
	if _, err := j.run(false); err != nil || len(j.opened.Loading) != 1 || j.opened.Loading[0].Name != "V" {
		t.Errorf("a table that the file has gained is not free to be new: %v, %v", j.opened.Loading, err)
	}
}

func TestTableThatIsCreatedAgain(t *testing.T) {
	committedJob(t, statements(`insert into "A"."T"("ID") values ('1');`, `drop table t;`, `create table t (a number, b number);`,
		`insert into "A"."T"("A","B") values ('2','3');`)).expect("insert T 1", "ddl T", "ddl T", "insert T 2,3")
}

func TestTablesFromDictionary(t *testing.T) {
	j := committedJob(t, statements(`create table t (id number(5));`, `insert into "A"."T"("ID") values ('1');`))
	j.define("create table t (id number(7)); create table a.quiet (d date); create table b.other (j json);")
	j.expect("insert T 1")
	j.hasTables("A.QUIET: D DATE", "A.T: ID NUMBER(7)")
}

func TestATableThatTheDictionaryMissesIsNamed(t *testing.T) {
	defer slog.SetDefault(slog.Default())
	for script, warns := range map[string]bool{`create table a."t" (id number);`: true, `create table a.t (id number);`: false} {
		var log strings.Builder
		slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
		j := committedJob(t, statements(`insert into "A"."T"("ID") values ('1');`))
		j.define(script)
		if j.expect("insert T 1"); strings.Contains(log.String(), "no Dictionary file defines A.T,") != warns {
			t.Errorf("with %s the log has %q", script, &log)
		}
	}
}

func TestTablesFromStatements(t *testing.T) {
	j := committedJob(t, statements(
		`update "A"."T" set "D" = NULL where "ID" = 1;`,
		`insert into "A"."T"("ID","D","S","Z","L","Y","R","C") values ('2',TO_DATE('2026-01-31 08:00:00', 'YYYY-MM-DD HH24:MI:SS'),`+
			`TO_TIMESTAMP('2026-01-31 08:00:00.12'),TO_TIMESTAMP_TZ('2026-01-31 08:00:00.12 +02:00'),TO_TIMESTAMP_TZ('2026-01-31 08:00:00.12'),`+
			`TO_YMINTERVAL('+01-06'),HEXTORAW('00ff'),EMPTY_CLOB());`,
		`alter table a.t add (n number(3));`, `update "A"."T" set "N" = '5' where "ID" = '2';`))
	if _, err := j.run(false); err != nil || len(j.rows) != 4 {
		t.Fatalf("%d rows, %v", len(j.rows), err)
	}
	j.hasTables("A.T: D DATE, ID VARCHAR2(4000), S TIMESTAMP(9), Z TIMESTAMP(9) WITH TIME ZONE, L TIMESTAMP(9) WITH LOCAL TIME ZONE, " +
		"Y INTERVAL YEAR(9) TO MONTH, R RAW(2000), C CLOB")
}

func TestOnlyAColumnThatAnAlterAddsIsLeftToIt(t *testing.T) {
	j := committedJob(t, statements(`update "A"."T" set "A" = '1' where "ID" = '1';`,
		`alter table a.t add (n number references u (b));`, `alter table a.t add c number add constraint k check (c > 0);`,
		`insert into "A"."T"("A","ID","B","N","C") values ('2','3','4','5','6');`))
	j.expect("update T 1,1,?", "ddl T", "ddl T", "insert T 2,3,4,5,6")
	j.hasTables("A.T: A VARCHAR2(4000), ID VARCHAR2(4000), B VARCHAR2(4000), N NUMBER, C NUMBER")
}

func TestNamesWithLineBreaks(t *testing.T) {
	j := committedJob(t, `{"sql_redo":"insert into \"A\".\"T\r\n1\"(\"I\nD\") values ('1');"}`+"\n")
	j.expect("insert T\r\n1 1")
	if name := j.opened.Tables[0].Columns[0].Name; name != "I\nD" {
		t.Errorf("the column is %q", name)
	}
}

func TestTableRefusals(t *testing.T) {
	const intoA, intoB = `insert into "A"."T"("ID") values ('1');`, `insert into "B"."T"("ID") values ('1');`
	committedJob(t, statements(intoB)).refuses("Table A.* matches no table")
	committedJob(t, statements(intoA, intoB, "truncate table t;")).refuses("rows.csv:4: the row names the table T without an owner")
	committedJob(t, statements(`insert into "A"."T"("COL 1") values (HEXTORAW('c102'));`)).refuses("did not know the columns of A.T")
	committedJob(t, statements(`create table t as select * from b.t;`, intoA)).refuses("rows that the log may not show")
	committedJob(t, statements(intoA, `alter table t rename to u;`)).refuses("rows.csv:3: A.U: the DDL gives this name")
	committedJob(t, statements(`create table t (j json);`, intoA)).refuses("not supported by this version")
}

func TestTablesNeedsNoOpen(t *testing.T) {
	j := committedJob(t, statements(`insert into "B"."U"("ID") values ('1');`, `create table a.t (id number);`))
	j.plan.Selection.Tables = []grammar.Pattern{{Owner: "A", Table: "T"}}
	source, err := saved.New(j.plan, nil)
	if err != nil {
		t.Fatal(err)
	}
	if j.opened.Tables, err = source.Tables(); err != nil {
		t.Fatal(err)
	}
	j.hasTables("A.T: ID NUMBER")
}
