package ddl

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/fuzz"
)

func parseOne(t *testing.T, sql string) Statement {
	t.Helper()
	statements, err := Parse(sql)
	if err != nil || len(statements) != 1 {
		t.Fatalf("%s: got %+v, %v; want one statement", sql, statements, err)
	}
	return statements[0]
}

func describe(table *Table) string {
	var columns []string
	for _, c := range table.Columns {
		text := c.Name + " " + c.Type.String()
		for i, set := range []bool{c.NotNull, c.Identity, c.Virtual, c.Invisible, c.Encrypted} {
			if set {
				text += " " + []string{"required", "identity", "virtual", "invisible", "encrypted"}[i]
			}
		}
		columns = append(columns, text)
	}
	text := "(" + strings.Join(columns, ", ") + ")"
	if table.Key.Columns != nil && !table.Key.Disabled {
		text += fmt.Sprint(" key", table.Key.Columns)
	}
	return text
}

// outline gives each statement's line and gist.
func outline(t *testing.T, script string) string {
	t.Helper()
	statements, err := Parse(script)
	if err != nil {
		return err.Error()
	}
	var parts []string
	for _, s := range statements {
		gist := []string{"other", "", "alter ", "drop ", "schema " + s.Owner}[s.Kind] + s.Name
		if s.Err != nil {
			gist += " " + s.Err.Error()
		} else if s.Table != nil {
			gist += describe(s.Table)
		}
		parts = append(parts, fmt.Sprint(s.Line, " ", gist))
	}
	return strings.Join(parts, "; ")
}

func TestScripts(t *testing.T) {
	const a, b = "create table a (x date)", "create table b (x date)"
	for script, want := range map[string]string{
		a + ";" + b:                      "1 A(X DATE); 1 B(X DATE)",
		a + "\r\n/\r\n" + b:              "1 A(X DATE); 3 B(X DATE)",
		a + ";\r/\r" + b:                 "1 A(X DATE); 3 B(X DATE)",
		"commit; " + a:                   "1 A(X DATE)",
		"\"\n" + a + " \"\n":             "2 A(X DATE)",
		"SQL> " + a + "\nSQL> spool off": "1 A(X DATE)",
		"SET ECHO ON\nPROMPT it's; create table c\nREM don't\n@other.sql\n" + a:                     "5 A(X DATE)",
		"DBMS_METADATA.GET_DDL('TABLE',TAB\n-----\n" + a + "\n\n" + b + "\n\n2 rows selected.":      "3 A(X DATE); 5 B(X DATE)",
		a + "\ncreate index i on a (x) tablespace t\nalter table a add primary key (x)":             "1 A(X DATE); 2 other; 3 alter A",
		"/* create table c (x date); */ -- it's\n" + a:                                              "2 A(X DATE)",
		"grant create table,\ncreate view, alter table to u;\n" + a:                                 "1 other; 3 A(X DATE)",
		"begin\nnull; execute immediate q'[\ncreate table c (x char default 'a')]';\nend;\n/\n" + a: "1 other; 6 A(X DATE)",
		"create or replace trigger t before insert on a begin null; end;\n" + a:                     "1 other; 2 A(X DATE)",
		"alter session set current_schema = hr;\ndrop table if exists a":                            "1 schema HR; 2 drop A",
		a + ";\ncomment on table a is 'open;":                                                       "line 2: a quoted text begins here and never ends",
		a + ";\nORCL> alter table a add y date;":                                                    "line 2: text that is not SQL stands before a statement on a table",
		a + ";\n/* open":                                                                            "line 2: a comment begins here and never ends",
		"create table c (x date,\n" + a:                                                             "1 C line 1: a parenthesis is never closed; the statement may have been cut short; 2 A(X DATE)",
	} {
		if got := outline(t, script); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", script, got, want)
		}
	}
}

func TestColumns(t *testing.T) {
	for columns, want := range map[string]string{
		"a int, b number(*,2), c number(*), d dec, e numeric(5,-2)":                                                "(A NUMBER(38), B NUMBER(38,2), C NUMBER, D NUMBER(38), E NUMBER(5,-2))",
		"a real, b double precision, c float(10), d bool":                                                          "(A FLOAT(63), B FLOAT(126), C FLOAT(10), D BOOLEAN)",
		"a char, b character varying(5 char), c national char(2)":                                                  "(A CHAR(1), B VARCHAR2(5 CHAR), C NCHAR(2))",
		`a long raw, b urowid(99), c "SYS"."XMLTYPE", d vector(3, int8), e ref t`:                                  "(A LONG RAW, B UROWID, C XMLTYPE, D VECTOR, E REF T)",
		"a timestamp(0) with local time zone, b interval day to second":                                            "(A TIMESTAMP(0) WITH LOCAL TIME ZONE, B INTERVAL DAY(2) TO SECOND(6))",
		`"a, b" date, größe date, key date, period date, constraints date`:                                         "(a, b DATE, GRÖßE DATE, KEY DATE, PERIOD DATE, CONSTRAINTS DATE)",
		"a char default 'it''s), (' || f(1, (2)) not null, b date":                                                 "(A CHAR(1) required, B DATE)",
		"a date default case when 1 is not null then sysdate end":                                                  "(A DATE)",
		"a date default date '2020-01-01' + interval '1' day(2) - -1.5e-3d null":                                   "(A DATE)",
		`a date default systimestamp at time zone 'UTC', b number default "S"."Q"."NEXTVAL"`:                       "(A DATE, B NUMBER)",
		"a date not null disable, b date not null enable novalidate, c date check (c is not null)":                 "(A DATE, B DATE, C DATE)",
		"a date invisible, b as (a + 1), c date generated always as (a) virtual":                                   "(A DATE invisible, B  virtual, C DATE virtual)",
		"a date encrypt using 'AES256' identified by p 'SHA-1' no salt not null":                                   "(A DATE required encrypted)",
		"a number generated by default on null as identity minvalue 1 start with 1 noorder nokeep not null enable": "(A NUMBER required identity)",
		"a date references s.t (x) on delete set null constraint k primary key using index tablespace t not null":  "(A DATE required) key[A]",
		"primary key (b, a), a date, b date, supplemental log data (primary key) columns":                          "(A DATE, B DATE) key[B A]",
		"a date, constraint k primary key (a) rely disable":                                                        "(A DATE)",
	} {
		s := parseOne(t, "create table if not exists t ("+columns+")")
		if s.Err != nil {
			t.Errorf("%s: %v", columns, s.Err)
		} else if got := describe(s.Table); got != want {
			t.Errorf("%s\ngot  %s\nwant %s", columns, got, want)
		}
	}
}

func TestTablesThatCannotBeKnown(t *testing.T) {
	for rest, want := range map[string]string{
		"(a date\n b date)":                        `line 2: expected a comma after the column A, found "B"`,
		"(a number default 1\n b date)":            `line 2: expected a comma after the column A, found "B"`,
		"(a date,\n)":                              "line 1: a name is missing",
		"(a date), b date)":                        "a parenthesis closes nothing",
		"(a references u)":                         "expected a type",
		"(a varchar2)":                             "the length of VARCHAR2 is missing",
		"(a number(39))":                           "a number from 1 to 38",
		"(a date, A date)":                         "A is listed twice",
		"(a date, primary key (b))":                "B, which is not a column",
		"(a date primary key, b date primary key)": "two primary keys",
		"(gr\xf6sse date)":                         "save the file as UTF-8",
		"(a, b) as select 1, 2 from dual":          "AS SELECT",
		"of person":                                "object table",
		"":                                         "list of columns is missing",
	} {
		s := parseOne(t, "create table t "+rest)
		if s.Name != "T" || s.Table != nil || s.Err == nil || !strings.Contains(s.Err.Error(), want) {
			t.Errorf("%s: got %v, want %s", rest, s.Err, want)
		}
	}
}

func TestOrganization(t *testing.T) {
	for sql, want := range map[string]Organization{
		"create table t (a clob) organization heap lob (a) store as (cache)": Heap,
		"create table t (a date primary key) organization index":             IndexOrganized,
		"create table t (a date) cluster c (a)":                              Clustered,
		"create table t (a date) organization external (type oracle_loader)": External,
		"create global temporary table t (a date) on commit delete rows":     Temporary,
	} {
		if s := parseOne(t, sql); s.Err != nil || s.Table.Organization != want {
			t.Errorf("%s: got %+v, %v", sql, s.Table, s.Err)
		}
	}
}

func TestAlter(t *testing.T) {
	const plain, keyed = "(A DATE, B DATE required)", "(A DATE, B DATE required) key[A]"
	for clauses, want := range map[string]string{
		"add primary key (a)": keyed,
		"add (constraint u unique (b), constraint k primary key (a))": keyed,
		"add constraint u unique (b) using index add primary key (a)": keyed,
		"modify a primary key":                                          keyed,
		"add primary key (a); disable primary key":                      plain,
		"add constraint k primary key (a) disable; enable constraint k": keyed,
		"add constraint k primary key (a); drop constraint other":       keyed,
		"add supplemental log data (primary key) columns":               plain,
		"modify (a default sysdate); pctfree 5; drop partition p":       plain,
		`modify ("A" constraint n not null enable, b null)`:             "(A DATE required, B DATE)",
		"add constraint k primary key (a); drop constraint k":           "DROP CONSTRAINT may change the primary key",
		"add primary key (a); drop constraint sys_c001":                 "DROP CONSTRAINT may change the primary key",
		"add primary key (a); add primary key (b)":                      "already has the primary key (A)",
		"add primary key (c)":                                           "C, which is not a column",
		"add constraint u unique (b) add c date":                        "ADD C changes",
		"add partition date":                                            "ADD PARTITION changes",
		"pctfree 5 drop unused columns":                                 "DROP COLUMN changes",
		"modify a timestamp":                                            "MODIFY A changes",
		"modify (a encrypt)":                                            "MODIFY A changes",
		"set unused (a)":                                                "SET UNUSED changes",
	} {
		table := parseOne(t, "create table t (a date, b date not null)").Table
		var failure error
		for clause := range strings.SplitSeq(clauses, ";") {
			s := parseOne(t, "alter table t "+clause)
			if s.Err != nil {
				t.Fatalf("%s: %v", clause, s.Err)
			}
			for _, c := range s.Changes {
				if err := table.Apply(c); err != nil {
					failure = err
				}
			}
		}
		if failure == nil && describe(table) != want || failure != nil && !strings.Contains(failure.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", clauses, describe(table), failure, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, script := range fuzz.Mutated(500,
		`create table "s".t (a number(5,2) default -1 not null, b as (a), primary key (a) using index) partition by hash (a);`,
		"begin q'[x]'; end;\n/\nalter table t modify (a null) add constraint k primary key (a) drop (b)",
		"create unique index i on t (a desc); alter table t rename column a to b; truncate table t; rename t to u; drop table u purge;",
		"create table t (a interval day(2) to second(6), b varchar2(9 char) unique, c clob) organization index lob (c) store as securefile",
	) {
		f.Add(script)
	}
	f.Fuzz(func(t *testing.T, script string) {
		defer fuzz.Bound(t, len(script))()
		statements, _ := Parse(script)
		ParseType(WithoutValues(script))
		table := ParseOne("create table t (a number primary key, b date)").Table
		for _, s := range append(statements, ParseOne(script)) {
			if s.Kind == CreateTable && (s.Table == nil) == (s.Err == nil) {
				t.Fatalf("want a table or an error, got %+v", s)
			}
			for _, c := range s.Changes {
				if s.Err != nil || table.Follow(c) != nil {
					return
				} else if err := table.check(); err != nil {
					t.Fatalf("%s is followed, but %v", c.Clause, err)
				}
			}
		}
	})
}
