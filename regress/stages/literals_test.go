package stages

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/targettest"
	"github.com/redoload/redoload/targets/queue"
)

// literals is a queue in SQL with a table for each type of its samples, and one without a key for each that can find a row.
type literals struct {
	*site
	maps    []*change.Map
	rows    change.List
	readers int
	// want has each table's samples, by their ID.
	want map[*change.Map][]targettest.Sample
}

// awkwardTexts would each end a literal, or be taken for a parameter or an escape, in some dialect or driver.
func awkwardTexts() (samples []targettest.Sample) {
	column := change.Column{Name: "V", Type: change.Varchar, Declared: "VARCHAR2(60)", Length: 60, Charset: change.AL32UTF8}
	for _, text := range []string{
		`\`, `\\`, `\'); DROP TABLE "T0"; -- `, `C:\new\table\0\Z\%\_`, `\N`, `'`, `"` + "`", `? ?1 $1 $$ :a @b`, `{d '2026-01-01'} {fn now()} {`,
		"a\n\\q\n.quit\nCOMMIT;\n", "b\r\n", "/* c", "é表😀",
	} {
		samples = append(samples, targettest.Sample{Column: column, Value: change.Bytes([]byte(text)), Text: text})
	}
	column.Charset = 832 // in Shift JIS, these end in the byte of a backslash
	return append(samples, targettest.Sample{Column: column, Value: change.Bytes([]byte("\x95\x5c'\x83\x5c")), Text: "表'ソ"})
}

// allSamples adds a LOB that is larger than a reader's memory.
func allSamples() []targettest.Sample {
	large := strings.Repeat(`a\'?{é`, require.Size(170_000, 1_500_000))
	return append(slices.Concat(targettest.Samples(), awkwardTexts()), targettest.Sample{
		Column: change.Column{Name: "V", Type: change.CLOB, Declared: "CLOB", Charset: change.AL32UTF8},
		Value:  change.Spilled(io.NewSectionReader(strings.NewReader(large), 0, int64(len(large)))), Text: large,
	})
}

func queueLiterals(t *testing.T, samples []targettest.Sample) *literals {
	l := &literals{site: newSite(t), want: map[*change.Map][]targettest.Sample{}}
	for _, s := range samples {
		l.add(s, []int{0})
		if s.Column.Type == change.Varchar {
			l.add(s, nil)
		}
	}
	plan := &grammar.Plan{Name: "capture"}
	plan.Output.Messages.Format, plan.Output.Queue = grammar.SQLText, grammar.Queue{Dir: l.Path("q"), RotateSize: 1 << 30}
	target, ctx := queue.New(plan), t.Context()
	defer target.Close()
	_, err := target.Open(ctx, change.Resume)
	l.Must(err)
	l.Must(target.Prepare(ctx, l.maps))
	position := change.Position{Loader: plan.Name, Serial: 1, Progress: change.Progress{
		Source: change.Identity{Kind: "redo", DBID: 7, Name: "DB"}, Cursor: json.RawMessage("1"), SCN: 1,
	}}
	l.Must(target.Commit(ctx, position, nil))
	l.Must(target.Write(ctx, l.rows))
	position.Serial, position.SCN = 2, l.rows[len(l.rows)-1].Commit.SCN
	l.Must(target.Commit(ctx, position, nil))
	return l
}

// add has one transaction insert the sample and set it. Without a key, it also finds rows by it.
func (l *literals) add(s targettest.Sample, key []int) {
	row := s.Row("T" + strconv.Itoa(len(l.maps)))
	row.Table.Key, row.Map.Key = key, key
	if i := slices.IndexFunc(l.maps, func(m *change.Map) bool { return m.Columns[1] == s.Column && len(m.Key) == len(key) }); i >= 0 {
		row.Map, row.Table = l.maps[i], l.maps[i].Source
	} else {
		l.maps = append(l.maps, row.Map)
	}
	row.Commit.SCN, row.Last = row.Commit.SCN+uint64(len(l.rows)), false
	id := len(l.want[row.Map])
	l.want[row.Map] = append(l.want[row.Map], s, s)
	image := func(id int, value change.Value) []change.Value {
		return []change.Value{change.Bytes(targettest.Number(strconv.Itoa(id))), value}
	}
	do := func(op change.Op, slot int, before, after []change.Value) {
		row.Op, row.Before, row.After, row.Address.Index, row.RowID.Slot = op, before, after, uint32(len(l.rows)), uint16(slot)
		l.rows = append(l.rows, row)
	}
	do(change.Insert, id, nil, image(id, s.Value))
	do(change.Insert, id+1, nil, image(-1, change.Null()))
	do(change.Update, id+1, image(-1, change.Null()), image(id+1, s.Value))
	if key == nil {
		do(change.Insert, 999, nil, image(-2, s.Value))
		do(change.Update, 999, image(-2, s.Value), image(-3, s.Value))
		do(change.Delete, 999, image(-3, s.Value), nil)
	}
	l.rows[len(l.rows)-1].Last = true
}

// wantIn checks that a database has each sample, but for those that it must have refused.
func (l *literals) wantIn(db *sql.DB, from string, refused func(targettest.Sample) bool) {
	l.t.Helper()
	for m, samples := range l.want {
		stored, err := expect.Query(l.t.Context(), db, "SELECT * FROM "+fmt.Sprintf(from, m.Name))
		l.Must(err)
		got, kind := map[string]string{}, model.ParseType(m.Columns[1].Declared).Kind
		for _, row := range stored {
			if row["V"] != nil {
				got[expect.Text(model.ParseType("NUMBER").Kind, row["ID"])] += expect.Text(kind, row["V"]) + "|"
			}
		}
		for id, s := range samples {
			text, found := got[strconv.Itoa(id)]
			if delete(got, strconv.Itoa(id)); found == refused(s) || found && text != s.Text+"|" {
				l.t.Errorf("%s, of %s, has %.200q for %.200q", m.Name, s.Column.Declared, text, s.Text)
			}
		}
		if len(got) > 0 {
			l.t.Errorf("%s also has %.200q", m.Name, got)
		}
	}
}

func hasNUL(s targettest.Sample) bool { return strings.ContainsRune(s.Text, 0) }
func never(targettest.Sample) bool    { return false }

// apply runs a reader twice. What its target cannot hold must be discarded.
func (l *literals) apply(db *sql.DB, from string, refused func(targettest.Sample) bool, output ...string) {
	l.t.Helper()
	l.readers++
	name, exit := fmt.Sprint("apply", l.readers), 0
	if slices.ContainsFunc(targettest.Samples(), refused) {
		exit = 3
	}
	l.reading(name, "q", append(output, "sql~times~text", "On_Error~discard", "Memory~1MiB")...)
	l.stops(name, exit)
	l.stops(name, 0)
	l.wantIn(db, from, refused)
}

func (s *site) openSQLite(name string) *sql.DB {
	db, err := sql.Open("sqlite", s.Path(name))
	s.Must(err)
	s.t.Cleanup(func() { _ = db.Close() })
	return db
}

func (s *site) execute(db *sql.DB, statement string) {
	s.t.Helper()
	_, err := db.ExecContext(s.t.Context(), statement)
	s.Must(err)
}

// onServers calls apply for each way in which a server takes a backslash.
func onServers(s *site, apply func(server *dbrig.Server, db dbrig.Database, driver, from string)) {
	outer := s.t
	defer func() { s.t = outer }()
	outer.Run("MariaDB", func(t *testing.T) {
		server := dbrig.MariaDB(t)
		s.t = t
		for _, mode := range []string{"", "NO_BACKSLASH_ESCAPES"} {
			db := server.NewDatabase(t)
			s.execute(db.DB, "SET GLOBAL sql_mode = '"+mode+"'")
			apply(server, db, "MariaDB Unicode", "`%s`")
		}
	})
	outer.Run("PostgreSQL", func(t *testing.T) {
		server := dbrig.Postgres(t)
		s.t = t
		for _, mode := range []string{"on", "off"} {
			db := server.NewDatabase(t)
			s.execute(db.DB, "ALTER DATABASE "+db.Name+" SET standard_conforming_strings = "+mode)
			apply(server, db, "PostgreSQL Unicode", `"%s"`)
		}
	})
}

func TestALiteralStaysALiteral(t *testing.T) {
	l := queueLiterals(t, allSamples())
	l.apply(l.openSQLite("copy.db"), `"%s"`, never, toSQLite)
	onServers(l.site, func(_ *dbrig.Server, db dbrig.Database, driver, from string) {
		refused := never
		if strings.HasPrefix(driver, "PostgreSQL") {
			refused = hasNUL
		}
		l.apply(db.DB, from, refused, "output~sql~synch~"+db.URL)
	})
}

// feed gives a program a script, and returns its output if it fails.
func (s *site) feed(script, name string, args ...string) (failure string) {
	cmd := exec.CommandContext(s.t.Context(), require.Program(s.t, name, "install its package"), args...)
	cmd.Dir, cmd.Stdin, cmd.Env = s.Dir, strings.NewReader(script), append(os.Environ(), "PGCLIENTENCODING=UTF8")
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Sprintf("%s: %v: %.2000s", name, err, output)
	}
	return ""
}

func (s *site) wantRun(script, name string, args ...string) {
	s.t.Helper()
	if failure := s.feed(script, name, args...); failure != "" {
		s.t.Fatal(failure)
	}
}

// tables returns the statements that create them for another engine.
func (l *literals) tables(typeOf func(declared string) string) (script string) {
	for _, m := range l.maps {
		script += fmt.Sprintf(`CREATE TABLE "SHOP"."%s" ("ID" INTEGER, "V" %s);`+"\n", m.Name, typeOf(m.Columns[1].Declared))
	}
	return script
}

func TestSQLiteShellRunsTheStoredSQL(t *testing.T) {
	l := queueLiterals(t, slices.DeleteFunc(slices.Concat(targettest.Samples(), awkwardTexts()), func(s targettest.Sample) bool {
		return !s.Column.Type.IsText() && !s.Column.Type.IsBinary() || hasNUL(s) || strings.Count(s.Text, "\r") > 200
	}))
	script := strings.ReplaceAll(l.Succeed("dump", "--sql", "q").Stdout, "\nSTART TRANSACTION;", "\nBEGIN;")
	l.wantRun(`ATTACH 'copy.db' AS "SHOP"; PRAGMA "SHOP".synchronous = OFF;`+l.tables(func(string) string { return "" })+script, "sqlite3", "-bail", "-init", os.DevNull)
	l.wantIn(l.openSQLite("copy.db"), `"%s"`, never)
}

func TestPsqlRunsTheStoredSQL(t *testing.T) {
	types := map[string]string{
		"BOOLEAN": "boolean", "BINARY_FLOAT": "real", "BINARY_DOUBLE": "float8", "DATE": "timestamp", "TIMESTAMP(3)": "timestamp", "TIMESTAMP(6)": "timestamp",
		"TIMESTAMP(6) WITH LOCAL TIME ZONE": "timestamptz", "NUMBER": "numeric", "RAW(3)": "bytea", "BLOB": "bytea",
		"VARCHAR2(40)": "text", "VARCHAR2(60)": "text", "NVARCHAR2(3)": "text", "CLOB": "text", "ROWID": "text",
	}
	l := queueLiterals(t, slices.DeleteFunc(slices.Concat(targettest.Samples(), awkwardTexts()), func(s targettest.Sample) bool {
		return types[s.Column.Declared] == "" || hasNUL(s) || strings.HasPrefix(s.Text, "1500-02-29")
	}))
	db, script := dbrig.Postgres(t).NewDatabase(t), l.Succeed("dump", "--sql", "q").Stdout
	l.execute(db.DB, `CREATE FUNCTION bytes(bit) RETURNS bytea LANGUAGE sql IMMUTABLE RETURN substr(bit_send($1), 5);
		CREATE CAST (bit AS bytea) WITH FUNCTION bytes AS IMPLICIT`)
	psql := []string{"-X", "-q", "-v", "ON_ERROR_STOP=1", db.URL}
	l.wantRun(`CREATE SCHEMA "SHOP";`+l.tables(func(declared string) string { return types[declared] }), "psql", psql...)
	if failure := l.feed("SET standard_conforming_strings = off;\n"+script, "psql", psql...); !strings.Contains(failure, "syntax error") {
		t.Fatalf("a script ran although backslashes escape: %s", failure)
	}
	l.wantRun(script, "psql", psql...)
	l.wantIn(db.DB, `"SHOP"."%s"`, never)
}

func TestMariaDBClientRunsTheStoredSQL(t *testing.T) {
	l, server := queueLiterals(t, awkwardTexts()), dbrig.MariaDB(t)
	db := server.NewDatabase(t)
	l.execute(db.DB, "CREATE DATABASE SHOP")
	l.execute(db.DB, "GRANT ALL ON SHOP.* TO "+dbrig.User)
	tables := strings.ReplaceAll(l.tables(func(string) string { return "TEXT COLLATE utf8mb4_bin" }), `"`, "`")
	l.wantRun(tables+l.Succeed("dump", "--sql", "q").Stdout, "mariadb", "--no-defaults", "--binary-mode", "--default-character-set=utf8mb4",
		"-h127.0.0.1", "-P"+server.Port(), "-u"+dbrig.User, "-p"+dbrig.Password, db.Name)
	l.wantIn(db.DB, "SHOP.`%s`", never)
}
