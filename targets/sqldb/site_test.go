package sqldb

import (
	"context"
	"database/sql"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/redoload/redoload/loader/change"
)

// enforcing is SQLite with its foreign keys on.
type enforcing struct{ *sqlite }

func (enforcing) start(ctx context.Context, conn *sql.Conn) error {
	_, err := conn.ExecContext(ctx, "PRAGMA foreign_keys = ON")
	return err
}

func (e enforcing) diagnose(err error) (fault, string) {
	if strings.Contains(err.Error(), "FOREIGN KEY constraint failed") {
		return faultReference, ""
	}
	return e.sqlite.diagnose(err)
}

func (e enforcing) describe(ctx context.Context, conn *sql.Conn, name tableName) (*layout, error) {
	found, err := e.sqlite.describe(ctx, conn, name)
	if found == nil || err != nil {
		return found, err
	}
	return found, conn.QueryRowContext(ctx, `SELECT count(*) > 0, total(on_delete IN ('CASCADE', 'SET NULL')) > 0,
		EXISTS (SELECT 1 FROM sqlite_schema s, pragma_foreign_key_list(s.name) f WHERE f."table" = ?1 COLLATE NOCASE)
		FROM pragma_foreign_key_list(?1)`, name.name).Scan(&found.references, &found.cascaded, &found.referenced)
}

// site is a database of any kind, with a target and a look from outside.
type site struct {
	*rig
	db     *sql.DB
	target *Target
}

func sqliteSite(t *testing.T) *site {
	r := newRig(t)
	s := &site{rig: r, db: r.outside(), target: r.target()}
	t.Cleanup(func() { _ = s.db.Close() })
	s.target.dialect = enforcing{s.target.dialect.(*sqlite)}
	s.target.applier.dialect = s.target.dialect
	return s
}

func (s *site) start(statements []string, maps ...*change.Map) {
	s.t.Helper()
	_, err := s.target.Open(s.t.Context(), change.Resume)
	s.must(err)
	for _, statement := range statements {
		_, err := s.target.session.conn.ExecContext(s.t.Context(), statement)
		s.must(err)
	}
	s.must(s.target.Prepare(s.t.Context(), maps))
}

// fails wants a checkpoint to fail, and makes the target ready for the next.
func (s *site) fails(rows []change.Row, kind change.Kind, facts ...string) {
	s.t.Helper()
	wantError(s.t, s.load(s.target, rows...), kind, facts...)
	_, err := s.target.Abort(s.t.Context())
	s.must(err)
}

// holds compares a table's rows, in any order, with values joined by spaces.
func (s *site) holds(m *change.Map, want ...string) {
	s.t.Helper()
	rows, err := s.db.Query("SELECT * FROM " + m.Target)
	s.must(err)
	defer rows.Close()
	var got []string
	for width := len(withRowIDColumn(m).Columns); rows.Next(); {
		values, into, texts := make([]sql.NullString, width), make([]any, width), make([]string, width)
		for i := range values {
			into[i] = &values[i]
		}
		s.must(rows.Scan(into...))
		for i, value := range values {
			if texts[i] = value.String; !value.Valid {
				texts[i] = "<nil>"
			}
		}
		got = append(got, strings.Join(texts[:len(m.Columns)], " "))
	}
	s.must(rows.Err())
	if diff := cmp.Diff(want, got, cmpopts.SortSlices(strings.Compare), cmpopts.EquateEmpty()); diff != "" {
		s.t.Fatalf("%s (-want +got):\n%.2000s", m.Target, diff)
	}
}

func whole(name string) change.Column { return numberColumn(name, 9, 0) }

func short(name string) change.Column {
	c := typed(name, change.Varchar)
	c.Length = 8
	return c
}
