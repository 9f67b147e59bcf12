package sqltargets

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/script"
	"github.com/redoload/redoload/targets/sqldb"
)

// wantReadBack checks that a comparison takes the table for exactly these rows, and finds each of them again.
// It looks once at each table of one map, when that first has rows.
func (r *rig) wantReadBack(step string, m *change.Map, rows [][]cell) {
	r.t.Helper()
	ctx := r.t.Context()
	if len(rows) == 0 || r.readBack == m || m.Shared {
		return
	}
	if r.readBack = m; r.inspector == nil {
		target, err := sqldb.New(r.plan)
		r.must(err)
		r.inspector, err = target.Inspect(ctx, nil)
		r.must(err)
	}
	table, err := r.inspector.Copy(ctx, m)
	r.must(err)
	var want, scanned, found []string
	var identities [][]compare.Cell
	for _, row := range rows {
		var image []change.Value
		for _, c := range row {
			image = append(image, c.Value)
		}
		cells := table.Cells(nil, &change.Row{After: image}, len(m.Columns))
		identity := cells[:table.Shape().Identity]
		if want = append(want, fmt.Sprintf("%q", cells)); !slices.ContainsFunc(identities, func(c []compare.Cell) bool { return slices.Equal(c, identity) }) {
			identities = append(identities, identity)
		}
	}
	into := func(list *[]string) func([]compare.Cell) error {
		return func(cells []compare.Cell) error {
			*list = append(*list, fmt.Sprintf("%q", cells))
			return nil
		}
	}
	r.must(table.Scan(ctx, into(&scanned)))
	r.must(table.Find(ctx, identities, into(&found)))
	slices.Sort(want)
	for how, got := range map[string][]string{"scanned": scanned, "found": found} {
		if slices.Sort(got); !slices.Equal(got, want) {
			r.t.Fatalf("after %s, a comparison has %s in table %s (-want +got):\n%.3000s", step, how, m.Target, cmp.Diff(want, got))
		}
	}
}

// mirror is a database that is loaded from the Oracle stand-in.
type mirror struct {
	*program.Folder
	database
	t      *testing.T
	server *oraclerig.Server
	// events are those that have not been played.
	events []model.Event
}

func newMirror(t *testing.T, db database, tables []*model.Table, events []model.Event, lines ...string) *mirror {
	t.Helper()
	m := &mirror{Folder: program.NewFolder(t), database: db, t: t, events: events}
	var err error
	m.server, err = oraclerig.Start(oraclerig.Options{})
	m.Must(err)
	t.Cleanup(m.server.Close)
	m.server.Create(tables...)
	for _, table := range tables {
		if table.IndexOrganized {
			m.Must(m.server.Exec("UPDATE DBA_TABLES SET IOT_TYPE = 'IOT' WHERE TABLE_NAME = '" + table.Name + "'"))
		}
	}
	m.Write("load.ini", slices.Concat(m.server.ControlLines(), db.lines, []string{"Input_Failure~10ms~5", "Table~SHOP.*"}, lines)...)
	return m
}

// scripted has loaded a script's tables as they are after its first commit.
func scripted(t *testing.T, db database, sql string, lines ...string) *mirror {
	t.Helper()
	result, err := script.Events(sql)
	if err != nil {
		t.Fatal(err)
	}
	m := newMirror(t, db, result.Tables, result.Events[0], lines...)
	m.playCommit()
	m.Succeed("run", "load.ini")
	return m
}

func (m *mirror) playCommit() {
	n := 1 + slices.IndexFunc(m.events, func(e model.Event) bool { return e.Op == model.Commit })
	m.server.Play(m.events[:n]...)
	m.events = m.events[n:]
}

// drift changes the target behind the loader's back. Names are in double quotes.
func (m *mirror) drift(statements ...string) {
	m.t.Helper()
	for _, statement := range statements {
		if address := strings.ToLower(m.lines[0]); strings.Contains(address, "mysql") || strings.Contains(address, "mariadb") {
			statement = strings.ReplaceAll(statement, `"`, "`")
		}
		if err := m.exec(statement); err != nil {
			m.t.Fatalf("%s: %v", statement, err)
		}
	}
}

// findings runs a comparison, and returns its rows as "kind table key columns", sorted.
func (m *mirror) findings(exit int, args ...string) (lines []string) {
	m.t.Helper()
	result := m.Run(append([]string{"compare", "--json", "load.ini"}, args...)...)
	if result.Exit != exit {
		m.t.Fatalf("exit %d, want %d\n%s%.5000s", result.Exit, exit, result.Stderr, result.Stdout)
	}
	return m.parse(result.Stdout)
}

func (m *mirror) parse(output string) (lines []string) {
	m.t.Helper()
	for text := range strings.Lines(output) {
		var f struct {
			Kind, Table, Failed string
			Key                 json.RawMessage
			Columns             []string
			Rows                int
		}
		m.Must(json.Unmarshal([]byte(text), &f))
		if f.Failed != "" {
			m.t.Fatalf("%s: %s", f.Table, f.Failed)
		}
		for range f.Rows {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(f.Kind, " ", f.Table, " ", strings.ReplaceAll(string(f.Key), `"`, ""), " ", strings.Join(f.Columns, ","))))
		}
	}
	slices.Sort(lines)
	return lines
}

func (m *mirror) wantFindings(got []string, want ...string) {
	m.t.Helper()
	if slices.Sort(want); !slices.Equal(got, want) {
		m.t.Fatalf("findings (-want +got):\n%.5000s", cmp.Diff(want, got))
	}
}

// wantRepaired checks that a comparison finds exactly these rows, that a repair does too, and that none is left.
func (m *mirror) wantRepaired(want ...string) {
	m.t.Helper()
	m.wantFindings(m.findings(3), want...)
	m.wantFindings(m.findings(0, "--repair"), want...)
	m.wantFindings(m.findings(0))
}

// rows returns some columns of a table, by a way that does not pass through the code under test.
func (m *mirror) rows(table string, columns ...string) string {
	m.t.Helper()
	stored, err := m.read(table)
	m.Must(err)
	var lines []string
	for _, row := range stored {
		var values []string
		for _, name := range columns {
			if data, isBytes := row[name].([]byte); isBytes {
				row[name] = string(data)
			}
			values = append(values, fmt.Sprint(row[name]))
		}
		lines = append(lines, strings.Join(values, ":"))
	}
	slices.Sort(lines)
	return strings.Join(lines, " ")
}

func (m *mirror) wantRows(want, table string, columns ...string) {
	m.t.Helper()
	if got := m.rows(table, columns...); got != want {
		m.t.Fatalf("table %s has %s, want %s", table, got, want)
	}
}
