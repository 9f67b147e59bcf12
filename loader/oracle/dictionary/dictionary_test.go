package dictionary

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// files returns an input whose dictionaries are named 1, 2 and so on.
func files(t *testing.T, contents ...string) grammar.Input {
	t.Helper()
	var input grammar.Input
	dir := t.TempDir()
	for i, content := range contents {
		path := filepath.Join(dir, fmt.Sprint(i+1))
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		input.Dictionaries = append(input.Dictionaries, grammar.Path{Path: path, At: place(1)})
	}
	return input
}

func place(line int) grammar.Place { return grammar.Place{File: "load.ini", Line: line, Column: 1} }

func object(name string, ids ...uint32) grammar.Object {
	owner, table, _ := strings.Cut(name, ".")
	return grammar.Object{Owner: owner, Table: table, IDs: ids, At: place(2)}
}

// selection reads names, of which those after a minus are excluded.
func selection(names string) grammar.Selection {
	var s grammar.Selection
	for name := range strings.FieldsSeq(names) {
		name, excluded := strings.CutPrefix(name, "-")
		pattern := grammar.Pattern{Table: name, At: place(3)}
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

func mustLoad(t *testing.T, input grammar.Input) *Dictionary {
	t.Helper()
	d, err := Load(input)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func selectOne(t *testing.T, d *Dictionary, names string) *Table {
	t.Helper()
	tables, err := d.Select(selection(names), nil)
	if err != nil || len(tables) != 1 {
		t.Fatalf("%s: got %d tables, %v", names, len(tables), err)
	}
	return tables[0]
}

func layout(table *Table) string {
	var names []string
	for _, column := range table.Columns {
		names = append(names, column.Name)
	}
	return fmt.Sprint(table.FullName(), " ", names, " stored", table.Stored, " key", table.Key, " objects", table.Objects)
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("got no error, want %q", parts)
	}
	for _, part := range append(parts, "cure: ") {
		if !strings.Contains(err.Error(), part) || change.KindOf(err) != change.Misconfigured {
			t.Errorf("want a mistake in the control file with %q, got:\n%v", part, err)
		}
	}
}

func TestText(t *testing.T) {
	const table = "create table hr.t (a date, b date);"
	const keyed = "HR.T [A B] stored[0 1] key[1] objects[7 8]"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(table + "alter table t add primary key (b)")
	for name, c := range map[string]struct {
		files []string
		want  string
	}{
		"stored order": {
			[]string{"create table t (a long, v as (1), b date invisible, c date primary key)"},
			"HR.T [A B C] stored[1 2 0] key[2] objects[7 8]",
		},
		"UTF-16":                 {[]string{wide}, keyed},
		"key in an earlier file": {[]string{"\ufeffalter table hr.t add primary key (b)", table}, keyed},
		"key before the table":   {[]string{"alter table t add primary key (b);" + table}, keyed},
		"dropped and made again": {[]string{"alter table t drop primary key; drop table t; create table t (x date); drop table t;" +
			table + "alter table t add primary key (b)"}, keyed},
		"current schema": {[]string{"alter session set current_schema=x; create table t (x date);" +
			"alter session set current_schema=hr; create table t (a date, b date primary key)"}, keyed},
		"defined twice alike":     {[]string{table, table}, "HR.T [A B] stored[0 1] key[] objects[7 8]"},
		"others cannot be parsed": {[]string{"create table u as select 1 from dual; create table v (a b c);" + table}, "HR.T [A B] stored[0 1] key[] objects[7 8]"},
	} {
		t.Run(name, func(t *testing.T) {
			input := files(t, c.files...)
			input.Objects = []grammar.Object{object("HR.T", 7), object("HR.T", 8, 7)}
			if got := layout(selectOne(t, mustLoad(t, input), "HR.T")); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func TestOneTextServesSeveralSchemas(t *testing.T) {
	input := files(t, "create table t (a date)")
	input.Objects = []grammar.Object{object("B.T", 2), object("A.T", 1)}
	tables, err := mustLoad(t, input).Select(selection("T"), nil)
	if err != nil || len(tables) != 2 || layout(tables[0]) != "A.T [A] stored[0] key[] objects[1]" || tables[1].FullName() != "B.T" {
		t.Fatalf("got %v, %v", tables, err)
	}
}

func TestTextObstacles(t *testing.T) {
	for sql, want := range map[string]string{
		"table t (a date primary key) organization index overflow": "an overflow segment",
		"global temporary table t (a date)":                        "is temporary",
		"table t (a date) cluster c (a)":                           "is in a cluster",
		"table t (a date) row archival":                            "hidden columns",
		"table t (a varchar2(4001))":                               "as a LOB",
		"table t (a xmltype)":                                      "XMLTYPE column A",
		"table t (a date, v as (a) primary key)":                   "virtual column V",
	} {
		if got := mustLoad(t, files(t, "create "+sql)).Tables[0].Obstacle; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

func TestDefaultsAreNotedWhereTheyAreUsed(t *testing.T) {
	input := files(t, "create table t (a char, b clob, c nchar)")
	if got := mustLoad(t, input).Assumed; len(got) != 2 || !strings.Contains(got[0], "AL32UTF8") || !strings.Contains(got[1], "AL16UTF16") {
		t.Errorf("got %q", got)
	}
	input.Oracle = grammar.Oracle{Charset: "WE8MSWIN1252", NationalCharset: "UTF8"}
	d := mustLoad(t, input)
	if c := d.Tables[0].Columns; d.Assumed != nil || c[0].Charset != 178 || c[1].Charset != 178 || c[2].Charset != 871 {
		t.Errorf("got %q, %+v", d.Assumed, c)
	}
	got := mustLoad(t, files(t, "create table t (a timestamp with local time zone)")).Assumed
	if !slices.ContainsFunc(got, func(note string) bool { return strings.Contains(note, "DBTIMEZONE") }) {
		t.Errorf("got %q", got)
	}
}

func TestLoadErrors(t *testing.T) {
	const two = "create table hr.emp (a date);\ncreate table hr.dept (a date);\n"
	for want, c := range map[string]struct {
		text    string
		objects []grammar.Object
	}{
		"holds neither SQL":                     {text: "name,type\nA,DATE\n"},
		"1:3: a quoted text":                    {text: two + "comment on table emp is 'x"},
		`1:3: expected a name, found "("`:       {text: two + "create table (a date)"},
		"1:3: HR.EMP is also defined in":        {text: two + "create table hr.emp (b date)"},
		"1:2: not an OpenLogReplicator":         {text: "{\n\"scn\": }"},
		"holds no table definitions":            {text: `{"scn": 5, "schema-ref-scn": 4}`},
		"defines; the nearest is HR.EMP":        {two, []grammar.Object{object("HR.EMPS", 1)}},
		"the object id 1 is given to both HR.D": {two, []grammar.Object{object("HR.EMP", 1), object("HR.DEPT", 1)}},
	} {
		input := files(t, c.text)
		input.Objects = c.objects
		_, err := Load(input)
		wantError(t, err, want)
	}
	_, err := Load(grammar.Input{Dictionaries: []grammar.Path{{Path: filepath.Join(t.TempDir(), "none"), At: place(4)}}})
	wantError(t, err, "load.ini:4:1: cannot read")
	_, err = Load(grammar.Input{Oracle: grammar.Oracle{Charset: "LATIN1"}})
	wantError(t, err, "LATIN1 is not supported")
}

func TestSelectErrors(t *testing.T) {
	input := files(t, `create table hr.emp (a date);
		create table hr."Mixed" (a date);
		create table hr.odd (j json, v vector, e date encrypt, f bfile, o mdsys.sdo_geometry);
		create table hr.copy as select * from hr.emp;
		create table hr.grown (a date);
		alter table hr.grown add b date;
		create table loose (a date);
		create table placed (a date);`)
	input.Objects = []grammar.Object{object("HR.EMP", 1), object("HR.ODD", 2), object("HR.GROWN", 3), object("A.PLACED", 4)}
	d := mustLoad(t, input)
	for names, want := range map[string][]string{
		"HR.EMPS X.EMP":     {"load.ini:3:1: Table HR.EMPS matches no table", "X.EMP matches no table", "the nearest is HR.EMP"},
		"HR.MIXED":          {`HR."Mixed" differs only in case`},
		"HR.EMP -*":         {"is excluded"},
		"HR.Mixed":          {`Object~HR."Mixed"~ID`, "FROM dba_objects WHERE owner = 'HR' AND object_name = 'Mixed'"},
		"LOOSE":             {"Object~OWNER.LOOSE~ID"},
		"A.*":               {"Object~A.LOOSE~ID"},
		"A.PLACED B.PLACED": {"Object~B.PLACED~ID"},
		"HR.COPY HR.GROWN":  {"1:4: table COPY: CREATE TABLE AS SELECT", "1:6: table GROWN: ADD B"},
		"HR.ODD":            {"column J of HR.ODD", "type JSON", "type VECTOR", "type DATE ENCRYPT", "type BFILE", "type MDSYS.SDO_GEOMETRY", "Exclude~HR.ODD"},
	} {
		_, err := d.Select(selection(names), nil)
		wantError(t, err, want...)
	}
	selectOne(t, d, "A.* -LOOSE")
	selectOne(t, d, "HR.* -Mixed -ODD -COPY -GROWN -HR.LOOSE")
}

func TestAPartitionedTableNeedsItsPartitions(t *testing.T) {
	input := files(t, "create table t (a date) partition by hash (a) partitions 1")
	input.Objects = []grammar.Object{object("A.T", 1), object("B.T", 2, 3)}
	d := mustLoad(t, input)
	selectOne(t, d, "B.T")
	_, err := d.Select(selection("A.T"), nil)
	wantError(t, err, "is partitioned, but has one object id", "dba_objects")
}

func TestATableIsFoundByNameAfterADropAndInALaterFile(t *testing.T) {
	input := files(t, "CREATE TABLE A.T (OLD NUMBER); DROP TABLE A.T; CREATE TABLE A.T (X NUMBER); CREATE TABLE B.T (Y NUMBER);",
		"ALTER TABLE A.T ADD PRIMARY KEY (X);")
	input.Objects = []grammar.Object{object("A.T", 1), object("B.T", 2)}
	table := selectOne(t, mustLoad(t, input), "A.T B.T -B.*")
	if table.Columns[0].Name != "X" || len(table.Key) != 1 {
		t.Errorf("A.T has %s", layout(table))
	}
}
