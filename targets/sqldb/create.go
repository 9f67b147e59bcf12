package sqldb

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
)

// tableFailure is the database's own error about creating or altering a table.
type tableFailure struct {
	error
	table tableName
	// contested says that another loader may have been quicker.
	contested bool
	cure      string
}

func (f *tableFailure) Unwrap() error { return f.error }

// alter runs DDL in a transaction that holds the loader's lock, and no rows. Where
// DDL commits, the lock is taken again after each statement, so a fenced loader runs no other.
func (t *Target) alter(ctx context.Context, m *change.Map, statements ...string) error {
	for _, statement := range statements {
		if _, err := t.session.conn.ExecContext(ctx, statement); err != nil {
			f, _ := t.dialect.diagnose(err)
			err = fmt.Errorf("%s: %w", strings.Join(strings.Fields(statement), " "), err)
			failure := &tableFailure{error: err, table: tableOf(m), contested: len(m.Scope) > 0 && f != faultPassing}
			if strings.HasPrefix(statement, "CREATE TABLE") {
				failure.cure = schemaCure(m.Schema)
			}
			return failure
		}
		if !t.dialect.traits().ddlCommits {
			continue
		}
		if err := t.session.commit(); err != nil {
			return err
		}
		if err := t.begin(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *Target) createTable(ctx context.Context, m *change.Map) error {
	if !t.settings.Create {
		return t.notCreated(m)
	}
	return t.alter(ctx, m, createStatements(t.dialect, t.whole(m))...)
}

func (t *Target) notCreated(m *change.Map) error {
	return change.Stopf("%s has no %s, and the control file says sql~create~no", t.dialect, destination(m)).
		WithCure("create it:\n%s;", createStatement(t.dialect, t.whole(m)))
}

func createStatements(d dialect, m *change.Map) []string {
	return append([]string{createStatement(d, m)}, indexStatements(d, m)...)
}

// indexStatements gives an index to a table without a key, or each update and delete would read all
// of it. The random part keeps clear of the index of a table that was renamed out of the way.
func indexStatements(d dialect, m *change.Map) (statements []string) {
	searched := *m
	searched.Columns = slices.DeleteFunc(slices.Clone(m.Columns), func(c change.Column) bool { return c.OfChange })
	if index := d.searchIndex("redoload__"+rand.Text()[:12], &searched); len(m.Key) == 0 && index != "" {
		statements = append(statements, index)
	}
	return statements
}

// createStatement has no constraint but the key: the source has checked the
// others, and the rows may break them on the way to a transaction's end.
func createStatement(d dialect, m *change.Map) string {
	var names, lines []string
	key := "PRIMARY KEY"
	for i := range m.Columns {
		names = append(names, d.quote(m.Columns[i].Name))
		line := names[i] + " " + d.columnType(m, i)
		if inKey := slices.Contains(m.Key, i); inKey && neverNull(m, i) {
			line += " NOT NULL"
		} else if inKey {
			key = "CONSTRAINT " + d.quote("redoload__"+rand.Text()[:12]) + " UNIQUE"
		}
		lines = append(lines, line)
	}
	if len(m.Key) > 0 {
		lines = append(lines, key+" ("+commas(pick(names, m.Key))+")")
	}
	return d.createTable(tableOf(m), lines)
}
