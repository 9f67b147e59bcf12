package maps

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	_ "modernc.org/sqlite"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/script"
	"github.com/redoload/redoload/regress/xstreamrig"
)

func TestMain(m *testing.M) { program.Main(m) }

const (
	toFile   = "output~file~synch~changes.jsonl"
	toSQLite = "output~sql~synch~sqlite:copy.db"
)

// load is a folder with the control file load.ini.
type load struct {
	*program.Folder
	t *testing.T
	// source has the lines that edit keeps.
	source []string
	// server is the Oracle stand-in, if that is the source, and events are those that it has not played.
	server *oraclerig.Server
	events []model.Event
	// player plays them in the server, and in its outbound server if it has one.
	player func(...model.Event)
}

// fromRedo renders a script as redo logs, and selects all its tables.
func fromRedo(t *testing.T, sql string, lines ...string) *load {
	t.Helper()
	l := &load{Folder: program.NewFolder(t), t: t, source: []string{"input~redo~logs", "Dictionary~dictionary.sql", "Table~*"}}
	result, err := script.Run(sql, l.Path("logs"))
	l.Must(err)
	var dictionary []string
	for _, table := range result.Tables {
		dictionary = append(dictionary, table.CreateSQL())
		l.source = append(l.source, fmt.Sprintf("Object~%s~%d", table.FullName(), table.Object))
	}
	l.Write("dictionary.sql", dictionary...)
	l.edit(lines...)
	return l
}

// fromDatabase gives the Oracle stand-in a script's tables, all selected, and plays none of its changes.
func fromDatabase(t *testing.T, sql string, lines ...string) *load {
	t.Helper()
	result, err := script.Events(sql)
	if err != nil {
		t.Fatal(err)
	}
	return fromEvents(t, result.Tables, result.Events[0], lines...)
}

func fromEvents(t *testing.T, tables []*model.Table, events []model.Event, lines ...string) *load {
	t.Helper()
	l := &load{Folder: program.NewFolder(t), t: t, events: events}
	var err error
	l.server, err = oraclerig.Start(oraclerig.Options{Version: 23, PDB: "PDB1"})
	l.Must(err)
	t.Cleanup(l.server.Close)
	l.server.Create(tables...)
	l.source, l.player = append(l.server.ControlLines(), "Input_Failure~10ms~5", "Table~*"), l.server.Play
	l.edit(lines...)
	return l
}

// fromOutbound is fromDatabase, read through XStream.
func fromOutbound(t *testing.T, sql string, lines ...string) *load {
	t.Helper()
	l := fromDatabase(t, sql)
	outbound := xstreamrig.Start(t, xstreamrig.Options{Source: l.server})
	l.source, l.player = append(outbound.ControlLines(), "Input_Failure~10ms~5", "Table~*"), outbound.Play
	l.edit(lines...)
	return l
}

// edit writes load.ini anew. The lines come first, so that their numbers count from 1.
func (l *load) edit(lines ...string) { l.Write("load.ini", slices.Concat(lines, l.source)...) }

// play plays about n more events, up to the end of an SCN.
func (l *load) play(n int) {
	for n = min(n, len(l.events)); n > 0 && n < len(l.events) && l.events[n].SCN == l.events[n-1].SCN; {
		n++
	}
	l.player(l.events[:n]...)
	l.events = l.events[n:]
}

// playCommits plays up to and including the nth commit.
func (l *load) playCommits(n int) {
	l.play(1 + slices.IndexFunc(l.events, func(e model.Event) bool {
		if e.Op == model.Commit {
			n--
		}
		return n == 0
	}))
}

func (l *load) playAll() { l.play(len(l.events)) }

func (l *load) run(exit int, facts ...string) program.Result {
	l.t.Helper()
	result := l.Run("run", "load.ini")
	result.Want(l.t, exit, facts...)
	return result
}

// message is a JSON message with its images as they were written.
type message struct {
	ID, Op, Map        string
	Key, Before, After json.RawMessage
	Seq                int
	Last               bool
}

func (l *load) messages() (all []message) {
	l.t.Helper()
	for line := range strings.Lines(l.Read("changes.jsonl")) {
		var m message
		l.Must(json.Unmarshal([]byte(line), &m))
		all = append(all, m)
	}
	return all
}

// wantMessages compares each message's map, op and images.
func (l *load) wantMessages(want ...string) {
	l.t.Helper()
	var got []string
	for _, m := range l.messages() {
		parts := []string{m.Map, m.Op, string(m.Before), string(m.After)}
		got = append(got, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " "))
	}
	l.same(got, want)
}

func (l *load) same(got, want []string) {
	l.t.Helper()
	if !slices.Equal(got, want) {
		l.t.Fatalf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func (l *load) sqlite() *sql.DB {
	l.t.Helper()
	_, err := os.Stat(l.Path("copy.db"))
	l.Must(err)
	db, err := sql.Open("sqlite", l.Path("copy.db"))
	l.Must(err)
	l.t.Cleanup(func() { _ = db.Close() })
	return db
}

// wantRows compares what a query finds in copy.db, in any order.
func (l *load) wantRows(query string, want ...string) {
	l.t.Helper()
	l.same(slices.Sorted(slices.Values(l.rows(query))), slices.Sorted(slices.Values(want)))
}

// rows returns each row's values with | between them.
func (l *load) rows(query string) []string {
	l.t.Helper()
	rows, err := l.sqlite().QueryContext(l.t.Context(), query)
	l.Must(err)
	defer rows.Close()
	names, err := rows.Columns()
	l.Must(err)
	var got []string
	for rows.Next() {
		places, cells := make([]any, len(names)), make([]string, len(names))
		for i := range places {
			places[i] = new(any)
		}
		l.Must(rows.Scan(places...))
		for i, place := range places {
			cells[i] = cmp.Or(expect.Text(model.KindVarchar, *place.(*any)), "NULL")
		}
		got = append(got, strings.Join(cells, "|"))
	}
	l.Must(rows.Err())
	return got
}
