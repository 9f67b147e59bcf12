package mapping

import (
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// pastPrefix starts the key of each record that holds a past.
const pastPrefix = "past/"

// past is what DDL has done to one table's names that the control file still uses. It is stored,
// so that a renamed column stays masked, and a DDL does not make the file a mistake.
type past struct {
	Owner string `json:"owner"`
	Table string `json:"table"`
	// Gone says that the table has been dropped or renamed.
	Gone bool `json:"gone,omitempty"`
	// Columns gives each such name's column its present name, or "" if it has been dropped.
	Columns map[string]string `json:"columns,omitempty"`
}

func pastsIn(stored map[string]json.RawMessage) (map[string]*past, error) {
	pasts := map[string]*past{}
	for key, value := range stored {
		if name, ours := strings.CutPrefix(key, pastPrefix); ours {
			pasts[name] = new(past)
			if err := json.Unmarshal(value, pasts[name]); err != nil {
				return nil, change.DamagedPosition("the record "+key, err)
			}
		}
	}
	return pasts, nil
}

// finder finds the columns of one version of a table by the names in the control file.
type finder struct {
	table *change.Table
	// former is as past.Columns, and asked is the part of it that a line has needed.
	former, asked map[string]string
	// doubted is a name that was asked for, and that two columns have had.
	doubted string
}

// finderFor takes in the DDL between an earlier version, which may be nil, and this one.
func (m *Mapper) finderFor(table, earlier *change.Table) *finder {
	f := &finder{table: table, former: map[string]string{}, asked: map[string]string{}}
	if p := m.pasts[table.FullName()]; p != nil {
		maps.Copy(f.former, p.Columns)
	}
	if earlier == nil {
		return f
	}
	renamed := change.Renamed(earlier.Columns, table.Columns)
	for i, column := range earlier.Columns {
		var now string
		if i == renamed {
			now = table.Columns[i].Name
		} else if f.index(column.Name) >= 0 {
			continue
		}
		for name, was := range f.former {
			if was == column.Name {
				f.former[name] = now
			}
		}
		if f.former[column.Name] == "" {
			f.former[column.Name] = now
		}
	}
	maps.DeleteFunc(f.former, func(name, now string) bool { return name == now || now == "" && f.index(name) >= 0 })
	return f
}

func (f *finder) index(name string) int {
	return slices.IndexFunc(f.table.Columns, func(c change.Column) bool { return c.Name == name })
}

// find returns the column that has or had a name, or -1.
func (f *finder) find(name string) int {
	now, changed := f.former[name]
	if !changed {
		return f.index(name)
	}
	if f.asked[name] = now; f.index(name) >= 0 {
		f.doubted = name
	}
	return f.index(now)
}

// all returns each column that has or had a name that matches. dropped says that one which is gone did.
func (f *finder) all(name grammar.Name) (columns []int, dropped bool) {
	for i, c := range f.table.Columns {
		if name.Matches(c.Name) {
			columns = append(columns, i)
		}
	}
	for old, now := range f.former {
		if !name.Matches(old) || name.Matches(now) && now != "" || name.IsPattern() && now == "" {
			continue
		}
		if f.asked[old] = now; f.index(now) >= 0 {
			columns = append(columns, f.index(now))
		} else {
			dropped = true
		}
	}
	return columns, dropped
}

// remember keeps the names that are still in use, and says what has become of them.
func (m *Mapper) remember(table *change.Table, names map[string]string) {
	delete(m.pasts, table.FullName())
	if len(names) > 0 {
		m.pasts[table.FullName()] = &past{Owner: table.Owner, Table: table.Name, Columns: names}
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if now := names[name]; now != "" {
			m.warn(grammar.Place{}, "the column %s of %s is now %s; the lines that name it go on with that, but write the new name in them",
				name, table.FullName(), now)
		} else {
			m.warn(grammar.Place{}, "the column %s of %s has been dropped; take it out of the lines that name it", name, table.FullName())
		}
	}
}

func (m *Mapper) warn(at grammar.Place, format string, args ...any) {
	if warning := notef(at, format, args...); !m.noted[warning] {
		m.Warnings, m.noted[warning] = append(m.Warnings, warning), true
	}
}

// Warn logs the Warnings that are new. Follow calls it, and Open does not.
func (m *Mapper) Warn() {
	for _, warning := range m.Warnings[m.warned:] {
		slog.Warn(withPlace(warning))
	}
	m.warned = len(m.Warnings)
}

func withPlace(warning grammar.Note) string {
	if warning.At.Line == 0 {
		return warning.Text
	}
	return warning.At.String() + ": " + warning.Text
}

// noteGone remembers the tables that a DDL has taken away. It refuses one that has come back
// under a name which its masks, exclusions or filters do not match.
func (m *Mapper) noteGone(tables []*change.Table, routes []*route) error {
	now, before := map[string]bool{}, map[string]bool{}
	for _, table := range tables {
		now[table.FullName()] = true
	}
	for _, table := range m.tables {
		before[table.FullName()] = true
	}
	sameName := func(a, b change.Column) bool { return a.Name == b.Name }
	for _, old := range m.tables {
		if now[old.FullName()] {
			continue
		}
		m.pasts[old.FullName()] = &past{Owner: old.Owner, Table: old.Name, Gone: true}
		for _, r := range routes {
			table := r.m.Source
			if before[table.FullName()] || !slices.EqualFunc(old.Columns, table.Columns, sameName) {
				continue
			}
			if what := r.reveals(m.routes[old]); what != "" {
				return change.Stopf("%s is now %s, and under that name the target would get %s", old.FullName(), table.FullName(), what).
					WithCure("repeat its lines for the new name, with a * after each TABLE and MAP so that they can wait for it, such as %s*; or Exclude~%[1]s", table.FullName())
			}
		}
	}
	return nil
}

// reveals names something that the route passes on, and that all of the earlier ones kept back.
func (r *route) reveals(earlier []*route) string {
	for i, column := range r.m.Source.Columns {
		if r.shows(i) && !slices.ContainsFunc(earlier, func(e *route) bool { return e.shows(i) }) {
			return "the column " + column.Name + ", which was masked or left out"
		}
	}
	if !r.filters() && !slices.ContainsFunc(earlier, func(e *route) bool { return !e.filters() }) {
		return "the rows that a filter kept back"
	}
	return ""
}
