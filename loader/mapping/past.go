package mapping

import (
	"cmp"
	"encoding/json"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// PastPrefix starts the key of each record that holds a past.
const PastPrefix = "past/"

// past is what DDL has done to one table's names that the control file still uses. It is stored,
// so that a renamed column stays masked, and a DDL does not make the file a mistake.
type past struct {
	Owner string `json:"owner"`
	Table string `json:"table"`
	// Gone says that the table has been dropped or renamed.
	Gone bool `json:"gone,omitempty"`
	// Columns gives each such name the present names of the columns that have had it. It has none if they have been dropped.
	Columns map[string][]string `json:"columns,omitempty"`
	// Seen lists the columns of a table of which a line hides some, and Hidden those that no map shows.
	Seen   []string `json:"seen,omitempty"`
	Hidden []string `json:"hidden,omitempty"`
}

func pastsIn(stored map[string]json.RawMessage) (map[string]*past, error) {
	pasts := map[string]*past{}
	for key, value := range stored {
		if name, ours := strings.CutPrefix(key, PastPrefix); ours {
			pasts[name] = new(past)
			if err := json.Unmarshal(value, pasts[name]); err != nil {
				return nil, change.DamagedPosition("the record "+key, err)
			}
		}
	}
	return pasts, nil
}

// remember keeps the names that are still in use, and says what has become of them.
func (m *Mapper) remember(names *finder, routes []*route) {
	table := names.table
	p := &past{Owner: table.Owner, Table: table.Name, Columns: names.asked}
	if names.hides {
		for i, c := range table.Columns {
			if p.Seen = append(p.Seen, c.Name); !shown(routes, i) {
				p.Hidden = append(p.Hidden, c.Name)
			}
		}
	}
	if delete(m.pasts, table.FullName()); !p.isEmpty() {
		m.pasts[table.FullName()] = p
	}
	for _, name := range slices.Sorted(maps.Keys(p.Columns)) {
		if now := strings.Join(p.Columns[name], " and "); now != "" {
			m.warn(grammar.Place{}, "the column %s of %s is now %s; the lines that name it go on with that, but write the new name in them",
				name, table.FullName(), now)
		} else {
			m.warn(grammar.Place{}, "the column %s of %s has been dropped; take it out of the lines that name it", name, table.FullName())
		}
	}
}

func (p *past) isEmpty() bool { return len(p.Columns)+len(p.Seen) == 0 }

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
		p := cmp.Or(m.pasts[old.FullName()], &past{Owner: old.Owner, Table: old.Name})
		p.Gone, m.pasts[old.FullName()] = true, p
		for _, r := range m.routes[old] {
			if r.isMixed() && r.m.Action == change.Replicate {
				m.warn(grammar.Place{}, "%s is gone, and its rows stay in table %s even if it is created again: they cannot be told from those of %s; "+
					"to remove them, resync the tables that share it", r.m.Label(), r.m.Target, r.mixed[0].m.Label())
			}
		}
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
		if r.shows(i) && !shown(earlier, i) {
			return "the column " + column.Name + ", which was masked or left out"
		}
	}
	if !r.filters() && !slices.ContainsFunc(earlier, func(e *route) bool { return !e.filters() }) {
		return "the rows that a filter kept back"
	}
	return ""
}
