package sqldb

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/require"
)

// stage is an empty database, with a history of source tables to load into it.
type stage struct {
	*testing.T
	kind, url, dir string
	db             *sql.DB
	// client is the database's own program, which reads statements.
	client func() *exec.Cmd

	// first are the tables at the start, and tables those after the last step.
	first, tables []*change.Table
	steps         []change.Checkpoint
	// loadedAt is the step that empties SHOP.T for a resync. Before it, the table waits.
	loadedAt int
}

// onEachDatabase starts each server once. A stage's statements quote with ", whatever the database.
func onEachDatabase(t *testing.T, tests map[string]func(*stage)) {
	for _, kind := range []string{"sqlite", "postgres", "mysql"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			var server *dbrig.Server
			switch kind {
			case "postgres":
				server = dbrig.Postgres(t)
			case "mysql":
				server = dbrig.MariaDB(t)
			}
			for name, test := range tests {
				t.Run(name, func(t *testing.T) { test(newStage(t, kind, server)) })
			}
		})
	}
}

func newStage(t *testing.T, kind string, server *dbrig.Server) *stage {
	s := &stage{T: t, kind: kind, dir: t.TempDir()}
	var client []string
	if server == nil {
		path := filepath.Join(s.dir, "copy.db")
		db, err := sql.Open("sqlite", path)
		s.must(err)
		db.SetMaxIdleConns(0)
		s.url, s.db, client = "sqlite:"+path, db, []string{"sqlite3", "-bail", path}
	} else {
		db := server.NewDatabase(t)
		if s.url, s.db, client = db.URL, db.DB, []string{"psql", "-X", "-v", "ON_ERROR_STOP=1", db.URL}; kind == "mysql" {
			client = []string{"mariadb", "--no-defaults", "-h127.0.0.1", "-P" + server.Port(), "-u" + dbrig.User, "-p" + dbrig.Password, db.Name}
		}
	}
	s.client = func() *exec.Cmd {
		return exec.CommandContext(t.Context(), require.Program(t, client[0], "install the database's client"), client[1:]...)
	}
	return s
}

func (s *stage) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *stage) quoted(statement string) string {
	if s.kind == "mysql" {
		return strings.ReplaceAll(statement, `"`, "`")
	}
	return statement
}

// feed runs statements as the loader's user, through the database's client.
func (s *stage) feed(statements string) {
	s.Helper()
	client := s.client()
	client.Stdin = strings.NewReader(statements)
	if out, err := client.CombinedOutput(); err != nil {
		s.Fatalf("%v: %s\n%s", err, out, statements)
	}
}

func (s *stage) exec(statements string) { s.Helper(); s.feed(s.quoted(statements) + ";") }

// want compares a query's rows, in any order, with values joined by "|".
func (s *stage) want(query string, want ...string) {
	s.Helper()
	// The comment keeps pgx from reusing a plan that was made before a DDL.
	rows, err := s.db.QueryContext(s.Context(), fmt.Sprintf("%s /* %d */", s.quoted(query), len(s.steps)))
	s.must(err)
	defer rows.Close()
	columns, err := rows.Columns()
	s.must(err)
	var got []string
	for rows.Next() {
		values, into, texts := make([]sql.NullString, len(columns)), make([]any, len(columns)), make([]string, len(columns))
		for i := range values {
			into[i] = &values[i]
		}
		s.must(rows.Scan(into...))
		for i, value := range values {
			if texts[i] = value.String; !value.Valid {
				texts[i] = "NULL"
			}
		}
		got = append(got, strings.Join(texts, "|"))
	}
	s.must(rows.Err())
	if slices.Sort(got); !slices.Equal(got, want) {
		s.Fatalf("%s gives %q, want %q", query, got, want)
	}
}

func (s *stage) plan(lines ...string) *grammar.Plan {
	s.Helper()
	path := filepath.Join(s.dir, "load.ini")
	lines = append(lines, "input~redo~.", "Dictionary~tables.sql", "Table~SHOP.*", "output~sql~synch~"+s.url)
	s.must(os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	plan, err := grammar.Load(path)
	s.must(err)
	return plan
}

// define reads a table such as "t (id NUMBER)", and puts it in place of any of its name.
func (s *stage) define(definition string) *change.Table {
	s.Helper()
	s.must(os.WriteFile(filepath.Join(s.dir, "tables.sql"), []byte("CREATE TABLE shop."+definition+";"), 0o600))
	read, err := dictionary.Load(s.plan().Input)
	s.must(err)
	table := &read.Tables[0].Table
	s.tables = append(s.without(table.Name), table)
	return table
}

func (s *stage) without(name string) []*change.Table {
	return slices.DeleteFunc(append([]*change.Table{}, s.tables...), func(t *change.Table) bool { return t.Name == name })
}

// begin adds a table that is there from the start.
func (s *stage) begin(definition string) { s.first = append(s.first, s.define(definition)) }

func (s *stage) step(row change.Row, tables []*change.Table) {
	scn := uint64(len(s.steps) + 1)
	row.Address.Block = uint32(scn)
	row.SCN, row.Commit, row.Last = scn, &change.Commit{SCN: scn}, true
	s.steps = append(s.steps, change.Checkpoint{Rows: change.List{row}, Transactions: 1, Tables: tables})
}

// alter adds a DDL that leaves a table so, or creates it.
func (s *stage) alter(definition string) {
	before := len(s.tables)
	table := s.define(definition)
	s.step(change.Row{Table: table, Op: change.DDL, SQL: "ALTER " + definition, Creates: len(s.tables) > before}, s.tables)
}

// drop and insert are for the table that was last defined.
func (s *stage) drop() {
	table := s.tables[len(s.tables)-1]
	s.tables = s.without(table.Name)
	s.step(change.Row{Table: table, Op: change.DDL}, s.tables)
}

func (s *stage) insert(values ...any) {
	table := s.tables[len(s.tables)-1]
	s.step(insert(&change.Map{Source: table, Columns: table.Columns}, len(s.steps)+1, values...), nil)
}

func (s *stage) resync() {
	s.step(change.Row{Table: s.tables[len(s.tables)-1], Op: change.Truncate, Own: true}, nil)
	s.loadedAt = len(s.steps)
}

// history is a stage's steps as a source.
type history struct {
	*stage
	next int
}

func (h *history) progress() change.Progress {
	progress := change.Progress{SCN: uint64(h.next), Cursor: fmt.Append(nil, h.next)}
	if h.next < h.loadedAt {
		progress.Loads = map[string]json.RawMessage{"SHOP.T": []byte(`{"truncate":true}`)}
	}
	return progress
}

func (h *history) Open(_ context.Context, from change.Stored, _ change.OpenMode) (change.Opened, error) {
	if from.Position != nil {
		h.next, _ = strconv.Atoi(string(from.Position.Cursor))
	}
	opened := change.Opened{Tables: h.first, Progress: h.progress()}
	for _, step := range h.steps[:h.next] {
		if step.Tables != nil {
			opened.Tables = step.Tables
		}
	}
	if h.next < h.loadedAt {
		opened.Loading = opened.Tables
	}
	return opened, nil
}

func (h *history) Next(context.Context, change.Limit) (change.Checkpoint, error) {
	if h.next == len(h.steps) {
		return change.Checkpoint{Progress: h.progress()}, io.EOF
	}
	h.next++
	step := h.steps[h.next-1]
	step.Progress = h.progress()
	return step, nil
}

func (*history) Done(change.Checkpoint) {}
func (*history) Close() error           { return nil }
func (*history) Start(int64)            {}
func (*history) Advance(int64, uint64)  {}

func (s *stage) loader(lines ...string) (*loader.Loader, *Target) {
	s.Helper()
	plan := s.plan(lines...)
	target, err := New(plan)
	s.must(err)
	return &loader.Loader{Plan: plan, Target: target, Source: &history{stage: s}}, target
}

func (s *stage) run(lines ...string) error {
	l, _ := s.loader(lines...)
	_, err := l.Run(s.Context(), &history{})
	return err
}

// crasher ends a run at each place once: after every statement that alters a table, and before every commit.
// A place is known by the position, by the tables' shapes, and by how often the run has come by since those changed.
type crasher struct {
	*Target
	stage *stage
	seen  map[string]bool
	state string
	count int
}

type crash struct{}

func (c *crasher) pass() {
	state := c.highwater.known
	for _, table := range c.stage.tables {
		if found, _ := c.dialect.describe(c.stage.Context(), c.session.conn, tableName{name: table.Name}); found != nil {
			state += fmt.Sprint(found.columns)
		}
	}
	if c.count++; state != c.state {
		c.state, c.count = state, 0
	}
	if place := fmt.Sprint(state, c.count); !c.seen[place] {
		c.seen[place] = true
		panic(crash{})
	}
}

func (c *crasher) guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause == (crash{}) {
			_, err = c.Close(), change.Stopf("crash")
		} else if cause != nil {
			panic(cause)
		}
	}()
	return call()
}

func (c *crasher) Prepare(ctx context.Context, maps []*change.Map) error {
	return c.guard(func() error { return c.Target.Prepare(ctx, maps) })
}

func (c *crasher) Write(ctx context.Context, rows change.Rows) error {
	return c.guard(func() error { return c.Target.Write(ctx, rows) })
}

func (c *crasher) Commit(ctx context.Context, position change.Position, records []change.Record) error {
	return c.guard(func() error {
		if len(records) > 0 {
			c.pass()
		}
		return c.Target.Commit(ctx, position, records)
	})
}

// afterDDL is a dialect that tells of each statement of Target.alter, which asks for the traits after it.
type afterDDL struct {
	dialect
	call func()
}

func (d afterDDL) traits() traits {
	d.call()
	return d.dialect.traits()
}

// runWithCrashes runs until a run ends in another way than a crash.
func (s *stage) runWithCrashes(lines ...string) error {
	seen := map[string]bool{}
	for crashes := 0; crashes < 500; crashes++ {
		l, target := s.loader(lines...)
		c := &crasher{Target: target, stage: s, seen: seen}
		l.Target, target.dialect = c, afterDDL{target.dialect, func() {
			if calledBy(".alter") {
				c.pass()
			}
		}}
		if _, err := l.Run(s.Context(), &history{}); err == nil || !strings.HasSuffix(err.Error(), "crash") {
			if s.Logf("%d crashes", crashes); crashes == 0 {
				s.Error("nothing crashed")
			}
			return err
		}
	}
	return change.Stopf("the runs get nowhere")
}

// calledBy reports whether afterDDL.traits was called by this function.
func calledBy(name string) bool {
	pc, _, _, _ := runtime.Caller(3)
	return strings.HasSuffix(runtime.FuncForPC(pc).Name(), name)
}
