package catalog

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/regress/recorded"
)

// selection reads names, of which those after a minus are excluded.
func selection(names string) grammar.Selection {
	var s grammar.Selection
	for name := range strings.FieldsSeq(names) {
		name, excluded := strings.CutPrefix(name, "-")
		pattern := grammar.Pattern{Table: name}
		if owner, table, ok := strings.Cut(name, "."); ok {
			pattern.Owner, pattern.Table = owner, table
		}
		if excluded {
			s.Excludes = append(s.Excludes, pattern)
		} else {
			s.Tables = append(s.Tables, pattern)
		}
	}
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func define(name, rest string, objects ...uint32) *Definition {
	d := must(dictionary.Define("SHOP", name, "create table x "+rest, grammar.Oracle{Charset: "WE8MSWIN1252"}))
	d.Objects = objects
	return d
}

const partColumns = "(id number constraint pk primary key, name char(5), qty number(5))"

// shop knows SHOP.PART, as object 7, since SCN 100.
func shop() *Catalog {
	c := must(New(selection("SHOP.P*"), nil, "ORCL", nil))
	c.Add(define("PART", partColumns, 7), 100)
	c.Records(0)
	return c
}

func layout(v *Version) string {
	if v == nil {
		return "nothing"
	}
	var columns []string
	for _, c := range v.Table.Columns {
		columns = append(columns, c.Name+" "+c.Declared+map[bool]string{true: "!"}[c.NotNull])
	}
	return fmt.Sprint(strings.Join(columns, ", "), " key", v.Table.Key, " stored", v.Definition.Stored)
}

// play applies statements at SCN 200, 201 and so on, and returns the last one's outcome.
func play(t *testing.T, c *Catalog, script string, lookup func(string, string) (*Definition, error)) (effect Effect, err error) {
	t.Helper()
	for i, sql := range strings.Split(script, ";") {
		if err != nil {
			t.Fatalf("%s: %v", script, err)
		}
		c.Records(0)
		effect, err = c.Apply(DDL{Owner: "SHOP", SQL: sql, SCN: uint64(200 + i)}, lookup)
	}
	return effect, err
}

func TestApply(t *testing.T) {
	const columns, on = "ID NUMBER!, NAME CHAR(5), QTY NUMBER(5)", "alter table part "
	const same = columns + " key[0] stored[0 1 2]"
	for script, want := range map[string]string{
		on + "add (a date default null, v as (1), b raw(2) not null)":                                    "altered " + columns + ", A DATE, B RAW(2)! key[0] stored[0 1 2 3 4]",
		on + "add\nprompt clob lob (prompt) store as securefile":                                         "altered " + columns + ", PROMPT CLOB key[0] stored[0 1 2 3]",
		on + "add l long;" + on + "add a date":                                                           "altered " + columns + ", L LONG, A DATE key[0] stored[0 1 2 4 3]",
		on + "add l long;" + on + "set unused (l);" + on + "add l date":                                  "altered " + columns + ", L DATE key[0] stored[0 1 2 3 -1]",
		on + "set unused column name":                                                                    "altered ID NUMBER!, QTY NUMBER(5) key[0] stored[0 -1 1]",
		on + "set unused (name);" + on + "drop unused columns":                                           "none ID NUMBER!, QTY NUMBER(5) key[0] stored[0 1]",
		on + "set unused (name);" + on + "add a date;" + on + "drop column qty":                          "altered ID NUMBER!, A DATE key[0] stored[0 1]",
		on + "drop (id) cascade constraints":                                                             "altered NAME CHAR(5), QTY NUMBER(5) key[] stored[0 1]",
		on + "rename column id to nr":                                                                    "altered NR NUMBER!, NAME CHAR(5), QTY NUMBER(5) key[0] stored[0 1 2]",
		on + "modify (qty number(9,2) default 1 not null, name varchar2(9))":                             "altered ID NUMBER!, NAME VARCHAR2(9), QTY NUMBER(9,2)! key[0] stored[0 1 2]",
		on + "drop primary key drop index":                                                               "altered ID NUMBER, NAME CHAR(5), QTY NUMBER(5) key[] stored[0 1 2]",
		on + "disable constraint pk;" + on + "modify primary key enable":                                 "altered " + same,
		on + "rename constraint pk to k;" + on + "drop constraint k;" + on + "add primary key (qty, id)": "altered " + columns + "! key[2 0] stored[0 1 2]",
		on + "add v as (qty + 1);" + on + "rename column v to w;" + on + "drop column w":                 "none " + same,
		on + "modify (qty default 5 invisible, name char(5))":                                            "none " + same,
		on + "drop constraint sys_c0012":                                                                 "none " + same,
		on + "modify lob (x) (shrink space)":                                                             "none " + same,
		on + "add partition p9 values less than (9)":                                                     "none " + same,
		on + "rename partition a to move":                                                                "none " + same,
		on + "drop supplemental log data (all) columns":                                                  "none " + same,
		on + "move tablespace users":                                                                     "moved " + same,
		on + "split partition p at (5) into (partition a, partition b)":                                  "moved " + same,
		"/* nightly */ truncate table \"PART\" drop storage\x00":                                         "truncated " + same,
		`drop table part AS "BIN$abc==$0" `:                                                              "dropped nothing",
		`alter table part rename to "BIN$abc==$0"; drop table part`:                                      "none nothing",
		"rename part to old_part":                                                                        "dropped nothing",
		"drop table part; create table part (a date not null unique, b clob)":                            "created A DATE!, B CLOB key[0] stored[0 1]",
		"create table if not exists part (a date)":                                                       "none " + same,
		"create global temporary table p2 as select * from part":                                         "none " + same,
		"create table other as select * from part":                                                       "none " + same,
		"alter table other add (((; alter table hr.part frobnicate 'x; drop user hr cascade; what":       "none " + same,
		"create index i on part (qty); comment on table part is 'open":                                   "none " + same,
	} {
		c := shop()
		effect, err := play(t, c, script, nil)
		if got := fmt.Sprint(effect.Kind, " ", layout(c.Named("SHOP", "PART", 0))); got != want || err != nil {
			t.Errorf("%s\ngot  %s, %v\nwant %s", script, got, err, want)
		}
		if got := layout(c.Object(7, 199)); got != same {
			t.Errorf("%s changed the past to %s", script, got)
		}
	}
}

func TestApplyNeedsLoad(t *testing.T) {
	const on = "alter table part "
	for script, table := range map[string]string{
		on + "drop partition p1":                                    "PART",
		on + "truncate subpartition for (1) update indexes":         "PART",
		on + "move including rows where qty > 1":                    "PART",
		"alter table hr.x exchange partition p with table part":     "PART",
		on + "add a number default 0":                               "PART",
		on + "add a number generated always as identity":            "PART",
		on + "modify name char(6)":                                  "PART",
		on + "add l long;" + on + "modify l clob":                   "PART",
		on + "row archival":                                         "PART",
		on + "add (a date":                                          "PART",
		on + "frobnicate":                                           "PART",
		on + "add qty date":                                         "PART",
		on + "drop (name, missing)":                                 "PART",
		"flashback table other, part to scn 5":                      "PART",
		`flashback table "BIN$x" to before drop rename to p2`:       "P2",
		"drop user shop cascade":                                    "PART",
		"drop materialized view part":                               "PART",
		"create table p2 (a) as select 1 from dual":                 "P2",
		"create table p2 of person":                                 "P2",
		"rename other to p2":                                        "P2",
		on + "rename to p2":                                         "P2",
		"create table p2 (a date) cluster c (a);truncate cluster c": "P2",
		"create table p2 (a date primary key);alter table p2 drop constraint sys_c0012": "P2",
	} {
		c := shop()
		_, err := play(t, c, script, nil)
		needed, ok := errors.AsType[*NeedsLoadError](err)
		if !ok || !errors.Is(err, ErrNeedsLoad) || needed.Owner != "SHOP" || needed.Name != table || change.KindOf(err) != change.Stop ||
			!strings.HasSuffix(err.Error(), "cure: redoload resync FILE SHOP."+table) {
			t.Errorf("%s: got %v", script, err)
			continue
		}
		if records := c.Records(0); records != nil {
			t.Errorf("%s failed, but changed %s", script, records[0].Key)
		}
		c.Replace(define(table, "(z date)"), 300)
		if _, err := c.Apply(needed.DDL, nil); err != nil {
			t.Errorf("%s still stops after the cure: %v", script, err)
		}
	}
}

func TestUnsupportedColumnsStop(t *testing.T) {
	for _, sql := range []string{"alter table part add j json", "alter table part modify (qty encrypt)", "create table p2 (f bfile)"} {
		_, err := play(t, shop(), sql, nil)
		if err == nil || errors.Is(err, ErrNeedsLoad) || change.KindOf(err) != change.Stop || !strings.Contains(err.Error(), "Exclude~SHOP.P") {
			t.Errorf("%s: got %v", sql, err)
		}
	}
}

func TestUnrelatedDDLBetweenTwoInserts(t *testing.T) {
	c := shop()
	before := c.Named("SHOP", "PART", 150)
	effect, err := play(t, c, "alter table AUDITS.TRAIL modify partition P7 rebuild unusable local indexes;"+
		"alter table AUDITS.TRAIL add (NOTE varchar2(10));alter table SHOP.PART shrink space compact", nil)
	if err != nil || effect.Kind != Moved || c.Named("SHOP", "PART", 250) != before {
		t.Errorf("got %v, %v", effect, err)
	}
}

func TestNewColumnsTakeTheDatabasesCharacterSet(t *testing.T) {
	for _, sql := range []string{"alter table part add a varchar2(5)", "create table p2 (a varchar2(5))"} {
		v := must(play(t, shop(), sql, nil)).Version
		if last := len(v.Table.Columns) - 1; v.Definition.Columns[last].Charset != 178 || v.Table.Columns[last].Charset != change.AL32UTF8 ||
			!v.Table.Columns[last].Recoded {
			t.Errorf("%s: got %+v and %+v", sql, v.Definition.Columns, v.Table.Columns)
		}
	}
}

func TestDDLBeforeTheNewestVersion(t *testing.T) {
	c := shop()
	for sql, want := range map[string]Kind{
		"alter table part add qty number": None, "drop table part": None, "create table part (a date)": Created, "truncate table part": Truncated,
	} {
		if effect, err := c.Apply(DDL{Owner: "SHOP", SQL: sql, SCN: 100}, nil); err != nil || effect.Kind != want || c.Records(0) != nil {
			t.Errorf("%s: got %v, %v", sql, effect.Kind, err)
		}
	}
	if _, err := c.Apply(DDL{Owner: "SHOP", SQL: "alter table part drop partition p", SCN: 90}, nil); !errors.Is(err, ErrNeedsLoad) {
		t.Errorf("rows that were delivered went unseen: %v", err)
	}
	c.Replace(define("PART", partColumns, 7), 300)
	if effect := must(play(t, c, "truncate table part", nil)); effect.Kind != None {
		t.Errorf("got %v before a reload", effect.Kind)
	}
}

func TestReplaceEndsTheOldName(t *testing.T) {
	c := shop()
	v := c.Replace(define("P2", partColumns, 7), 200)
	if tables := c.Tables(); len(tables) != 1 || tables[0] != v.Table || c.Object(7, 199).Table.Name != "PART" || c.Object(7, 200) != v {
		t.Errorf("got %v", tables)
	}
}

func TestLookup(t *testing.T) {
	const unnamed = "(id number primary key, name char(5) not null) partition by hash (id)"
	named := func(rest string, objects ...uint32) *Definition {
		d := define("PART", rest, objects...)
		d.Constraint.Name = "SYS_C001"
		return d
	}
	for _, c := range []struct {
		sql   string
		today *Definition
		want  string
	}{
		{"drop constraint sys_c002", named("(id number primary key, name char(5))", 7), "altered ID NUMBER!, NAME CHAR(5) key[0] stored[0 1] [7]"},
		{"drop constraint sys_c001", named("(id number, name char(5) not null)", 7), "altered ID NUMBER, NAME CHAR(5)! key[] stored[0 1] [7]"},
		{"add partition", named(unnamed, 7, 8, 9), "moved ID NUMBER!, NAME CHAR(5)! key[0] stored[0 1] [7 8 9]"},
		{"add partition", named(unnamed, 20, 21), "moved ID NUMBER!, NAME CHAR(5)! key[0] stored[0 1] [7]"},
	} {
		catalog := must(New(selection("SHOP.*"), nil, "", nil))
		catalog.Add(define("PART", unnamed, 7), 100)
		down := change.Errorf(change.Passing, "down")
		if _, err := play(t, catalog, "alter table part "+c.sql, func(_, _ string) (*Definition, error) { return nil, down }); !errors.Is(err, down) {
			t.Errorf("%s: got %v while the database is down", c.sql, err)
		}
		effect := must(play(t, catalog, "alter table part "+c.sql, func(_, _ string) (*Definition, error) { return c.today, nil }))
		if got := fmt.Sprint(effect.Kind, " ", layout(effect.Version), " ", catalog.Objects()); got != c.want {
			t.Errorf("%s\ngot  %s\nwant %s", c.sql, got, c.want)
		}
	}
	gone := func(_, _ string) (*Definition, error) { return nil, nil }
	if _, err := play(t, shop(), "drop tablespace users including contents and datafiles", gone); !errors.Is(err, ErrNeedsLoad) {
		t.Errorf("got %v for a table that went with its tablespace", err)
	}
}

func TestAnExchangeFindsItsOtherTableInTheSessionsSchema(t *testing.T) {
	d := DDL{Owner: "DW", Schema: "SHOP", Table: "SALES", SQL: "alter table dw.sales exchange partition p with table part", SCN: 200}
	if _, err := shop().Apply(d, nil); !errors.Is(err, ErrNeedsLoad) {
		t.Errorf("got %v", err)
	}
}

func TestTheRowNamesWhatTheTextDoesNot(t *testing.T) {
	for _, d := range []DDL{{Owner: "SHOP", Table: "PART"}, {Object: 7, SQL: "alter table"}, {SQL: "alter table part drop partition p"},
		{Object: 7, SQL: `flashback table "BIN$x" to before drop`}} {
		d.SCN = 200
		if _, err := shop().Apply(d, nil); !errors.Is(err, ErrNeedsLoad) {
			t.Errorf("%+v: got %v", d, err)
		}
	}
	c := shop()
	if effect := must(c.Apply(DDL{Owner: "SHOP", SQL: "create table p2 (a date)", Object: 9, SCN: 200}, nil)); c.Object(9, 201) != effect.Version {
		t.Errorf("the new table is not found by its id: %v", c.Objects())
	}
}

func TestRecordedStatementsStopOnlyForRows(t *testing.T) {
	for _, c := range recorded.Lines[struct {
		ID, SQL string
		Expect  struct{ Effect, Owner, Table string }
	}](t, "ddl", "statements.jsonl") {
		t.Run(c.ID, func(t *testing.T) {
			d := DDL{Owner: "SHOP", Table: c.Expect.Table, SQL: c.SQL, SCN: 200}
			other := must(New(selection("ELSEWHERE.*"), nil, "", nil))
			if effect, err := other.Apply(d, nil); err != nil || effect.Kind != None {
				t.Errorf("got %v, %v for a table that is not selected", effect.Kind, err)
			}
			if stops, known := map[string]bool{"ignore": false, "no_column_change": false, "partition_rows": true, "flashback_table": true}[c.Expect.Effect]; known {
				own, table := must(New(selection("*"), nil, "", nil)), define(c.Expect.Table, partColumns)
				if c.Expect.Owner != "" {
					table = table.In(c.Expect.Owner)
				}
				own.Add(table, 100)
				if effect, err := own.Apply(d, nil); (err != nil) != stops || effect.Kind != None && effect.Kind != Moved {
					t.Errorf("%s: got %v, %v", c.Expect.Effect, effect.Kind, err)
				}
			}
		})
	}
}
