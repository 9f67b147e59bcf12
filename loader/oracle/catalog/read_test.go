package catalog

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
)

func start(t *testing.T, options oraclerig.Options, tables ...*model.Table) (*oraclerig.Server, *session.Session) {
	t.Helper()
	server := must(oraclerig.Start(options))
	t.Cleanup(server.Close)
	server.Create(tables...)
	database := must(session.New(grammar.Oracle{PDB: options.PDB, Connection: grammar.Connection{
		Connect: server.Address() + "/" + server.Service(), User: server.User(), Password: "secret"}}))
	s := must(database.Connect(t.Context(), session.Tables))
	t.Cleanup(func() { s.Close() })
	return server, s
}

// modelled has the columns C0, C1 and so on.
func modelled(owner, name string, object uint32, types ...string) *model.Table {
	table := &model.Table{Owner: owner, Name: name, Object: object}
	for i, declared := range types {
		table.Columns = append(table.Columns, model.Column{Name: fmt.Sprint("C", i), Type: model.ParseType(declared)})
	}
	return table
}

func TestEveryFormOfDictionaryAgrees(t *testing.T) {
	table := modelled("HR", "T", 70, "NUMBER", "NUMBER(9)", "NUMBER(10,2)", "NUMBER(5,-1)", "FLOAT(20)", "BINARY_FLOAT", "BINARY_DOUBLE",
		"CHAR(3)", "VARCHAR2(10)", "VARCHAR2(10 CHAR)", "NCHAR(2)", "NVARCHAR2(7)", "DATE", "TIMESTAMP", "TIMESTAMP(0) WITH TIME ZONE",
		"TIMESTAMP(9) WITH LOCAL TIME ZONE", "INTERVAL YEAR(4) TO MONTH", "INTERVAL DAY(3) TO SECOND(1)", "RAW(16)", "ROWID", "UROWID",
		"CLOB", "NCLOB", "BLOB", "XMLTYPE")
	table.Key = []int{1, 0}
	for _, options := range []oraclerig.Options{{Version: 11}, {Version: 23, PDB: "APP"}} {
		_, s := start(t, options, table)
		facts, read := s.Facts(), must(Read(t.Context(), s, selection("HR.T")))
		text := must(dictionary.Define("", "", table.CreateSQL(), grammar.Oracle{DatabaseZone: facts.DatabaseZone})).Form()
		got := read[0].Form()
		text.Objects, text.DataObjects, text.Obstacle, text.Constraint.Name = []uint32{70}, got.DataObjects, got.Obstacle, "SYS_C0070"
		text.OfColumns = got.OfColumns // text does not say how an XMLTYPE is stored
		if diff := cmp.Diff(text, got); diff != "" {
			t.Error("the text and the views differ:", diff)
		}

		var file bytes.Buffer
		path := filepath.Join(t.TempDir(), "saved.json")
		if err := Save(&file, read, facts); err != nil || os.WriteFile(path, file.Bytes(), 0o600) != nil {
			t.Fatal("cannot save:", err)
		}
		saved := must(dictionary.Load(grammar.Input{Dictionaries: []grammar.Path{{Path: path}}}))
		if diff := cmp.Diff(got, must(saved.Select(selection("HR.T"), nil))[0].Form()); diff != "" {
			t.Error("the file and the views differ:", diff)
		}
		if saved.Container != facts.Container || saved.Database != read[0].Database || saved.Assumed != nil {
			t.Errorf("got %+v", saved)
		}
	}
}

func TestReadStorageFindsOwnersAndLOBSegments(t *testing.T) {
	table := modelled("HR", "DOC", 70, "NUMBER", "CLOB")
	_, s := start(t, oraclerig.Options{}, table, modelled("HR", "PLAIN", 71, "NUMBER"), modelled("SHOP", "DOC", 72, "BLOB"))
	read := must(Read(t.Context(), s, selection("HR.*")))
	if err := ReadStorage(t.Context(), s, read); err != nil {
		t.Fatal(err)
	}
	id, stored := table.LOBObject(1), must(read[0].Form().Table(read[0].Settings))
	want := []dictionary.LOBSegment{{Object: id, DataObject: id}, {Object: id + 1, DataObject: id + 1, Index: true}}
	if diff := cmp.Diff(want, stored.LOBs); diff != "" || read[1].LOBs != nil || stored.OwnerID == 0 {
		t.Errorf("%s\nthe owner is %d, and the plain table has %v", diff, stored.OwnerID, read[1].LOBs)
	}
}

func TestReadSelects(t *testing.T) {
	var tables []*model.Table
	for i, full := range []string{"HR.A", "HR.B", "HR.MLOG$_A", "HR.TEMP", "SHOP.A", "SYSTEM.A", "SYS.A"} {
		owner, name, _ := strings.Cut(full, ".")
		tables = append(tables, modelled(owner, name, uint32(70+i), "DATE"))
	}
	server, s := start(t, oraclerig.Options{}, tables...)
	if err := server.Exec("UPDATE DBA_TABLES SET TEMPORARY = 'Y' WHERE TABLE_NAME = 'TEMP'"); err != nil {
		t.Fatal(err)
	}
	for names, want := range map[string]string{
		"*": "HR.A HR.B SHOP.A", "A": "HR.A SHOP.A", "S*.A HR.* -B": "HR.A SHOP.A", "HR.B SHOP.A": "HR.B SHOP.A",
		"SYSTEM.* HR.MLOG$_A": "HR.MLOG$_A SYSTEM.A", "HR.A HR.B -HR.B": "HR.A",
	} {
		var got []string
		read := must(Read(t.Context(), s, selection(names)))
		for _, d := range read {
			got = append(got, d.FullName())
		}
		if err := Check(read, selection(names), nil); strings.Join(got, " ") != want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", names, got, err, want)
		}
	}
	wrong := selection("HR.A HR.MISSING")
	if err := Check(must(Read(t.Context(), s, wrong)), wrong, nil); change.KindOf(err) != change.Misconfigured || !strings.Contains(err.Error(), "HR.MISSING") {
		t.Errorf("got %v", err)
	}
	if d := must(ReadTable(t.Context(), s, "HR", "MISSING")); d != nil {
		t.Errorf("got %+v", d)
	}
}

func TestReadTellsWhetherTheRedoHasAnIndexOrganizedTable(t *testing.T) {
	server, s := start(t, oraclerig.Options{}, modelled("HR", "T", 70, "NUMBER", "DATE"))
	for _, step := range [][2]string{
		{"UPDATE DBA_TABLES SET IOT_TYPE = 'IOT'", "is index-organized with an index that the views do not show"},
		{`INSERT INTO DBA_INDEXES (OWNER, INDEX_NAME, TABLE_OWNER, TABLE_NAME, INDEX_TYPE) VALUES ('HR', 'TOP', 'HR', 'T', 'IOT - TOP');
			INSERT INTO DBA_OBJECTS (OWNER, OBJECT_NAME, OBJECT_ID, DATA_OBJECT_ID, OBJECT_TYPE) VALUES ('HR', 'TOP', 71, 71, 'INDEX')`, ""},
		{"INSERT INTO DBA_TABLES (OWNER, TABLE_NAME, IOT_TYPE, IOT_NAME) VALUES ('HR', 'SYS_IOT_OVER_70', 'IOT_OVERFLOW', 'T')",
			"is index-organized with an overflow segment"},
	} {
		if err := server.Exec(step[0]); err != nil {
			t.Fatal(err)
		}
		if got := must(ReadTable(t.Context(), s, "HR", "T")).Obstacle; got != step[1] {
			t.Errorf("got %q, want %q", got, step[1])
		}
	}
}

func TestReadWhatTheModelLacks(t *testing.T) {
	server, s := start(t, oraclerig.Options{}, modelled("HR", "T", 70, "DATE", "DATE", "DATE", "DATE", "DATE", "DATE"))
	for _, sql := range []string{
		"UPDATE DBA_TAB_COLS SET COLUMN_NAME = 'SYS_C00002_25010112:00:00$', HIDDEN_COLUMN = 'YES', COLUMN_ID = NULL WHERE COLUMN_NAME = 'C1'",
		"UPDATE DBA_TAB_COLS SET HIDDEN_COLUMN = 'YES', COLUMN_ID = NULL, NULLABLE = 'N' WHERE COLUMN_NAME = 'C2'",
		"UPDATE DBA_TAB_COLS SET DATA_TYPE = 'LONG', SEGMENT_COLUMN_ID = 5 WHERE COLUMN_NAME = 'C3'",
		"UPDATE DBA_TAB_COLS SET VIRTUAL_COLUMN = 'YES', SEGMENT_COLUMN_ID = NULL WHERE COLUMN_NAME = 'C4'",
		"UPDATE DBA_TAB_COLS SET DATA_TYPE = 'NUMBER', DATA_SCALE = 0, SEGMENT_COLUMN_ID = 4 WHERE COLUMN_NAME = 'C5'",
		"UPDATE DBA_TABLES SET PARTITIONED = 'YES', ROW_MOVEMENT = 'ENABLED'",
		"INSERT INTO DBA_OBJECTS (OWNER, OBJECT_NAME, OBJECT_ID, DATA_OBJECT_ID, OBJECT_TYPE) VALUES ('HR', 'T', 60, 61, 'TABLE PARTITION')",
		`INSERT INTO DBA_CONSTRAINTS (OWNER, TABLE_NAME, CONSTRAINT_NAME, CONSTRAINT_TYPE, STATUS, VALIDATED) VALUES
			('HR', 'T', 'PK', 'P', 'DISABLED', 'NOT VALIDATED'), ('HR', 'T', 'U1', 'U', 'ENABLED', 'VALIDATED'), ('HR', 'T', 'U2', 'U', 'ENABLED', 'VALIDATED')`,
		`INSERT INTO DBA_CONS_COLUMNS (OWNER, TABLE_NAME, CONSTRAINT_NAME, COLUMN_NAME, POSITION) VALUES
			('HR', 'T', 'PK', 'C5', 1), ('HR', 'T', 'U1', 'C0', 1), ('HR', 'T', 'U2', 'C2', 1)`,
	} {
		if err := server.Exec(sql); err != nil {
			t.Fatal(sql, err)
		}
	}
	d := must(ReadTable(t.Context(), s, "HR", "T"))
	c := must(New(selection("T"), nil, "", nil))
	c.Add(d, 100)
	const want = "C0 DATE, C2 DATE!, C3 LONG, C5 NUMBER(38) key[1] stored[0 -1 1 3 2]"
	if got := layout(c.Object(60, 0)); got != want || d.Objects[0] != 70 || !d.Partitioned || !d.RowMovement {
		t.Errorf("got  %s\nwant %s\n%+v", got, want, d)
	}
	for i, sql := range []string{"drop column c0", "drop (c4)", "drop unique (c2)"} {
		must(c.Apply(DDL{SQL: "alter table hr.t " + sql, SCN: uint64(200 + i)}, nil))
	}
	if got := layout(c.Object(70, 0)); got != "C2 DATE!, C3 LONG, C5 NUMBER(38) key[] stored[0 2 1]" {
		t.Errorf("got %s", got)
	}

	if err := server.Exec("INSERT INTO DBA_ENCRYPTED_COLUMNS (OWNER, TABLE_NAME, COLUMN_NAME) VALUES ('HR', 'T', 'C0')"); err != nil {
		t.Fatal(err)
	}
	if err := Check(must(Read(t.Context(), s, c.selection)), c.selection, nil); err == nil || !strings.Contains(err.Error(), "C0 of HR.T has the type DATE ENCRYPT") {
		t.Errorf("got %v", err)
	}
}
