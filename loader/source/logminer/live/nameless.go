package live

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

// names does for rows that were mined without a dictionary what the online catalog would: it has today's name of
// each selected table and partition. It is read after the logs were listed, so it lacks only what has gone since.
type names struct {
	objects map[uint32]object
	// container is the CON_UID of the tables' PDB, or 0 in a non-CDB. Other ids of a container need a dictionary.
	container uint64
}

type object struct {
	owner, table string
	// altered is the time of the table's last DDL.
	altered time.Time
}

func (s *Source) readNames(ctx context.Context) (*names, error) {
	db, err := s.tables.Get(ctx)
	if err != nil {
		return nil, err
	}
	n, facts := &names{objects: map[uint32]object{}}, db.Facts()
	q := new(statement)
	q.add("SELECT object_id, owner, object_name, last_ddl_time FROM dba_objects WHERE object_type IN ('TABLE', 'TABLE PARTITION', 'TABLE SUBPARTITION')")
	var owners []any
	for _, p := range s.plan.Selection.Tables {
		if !slices.Contains(owners, any(p.Owner)) {
			owners = append(owners, p.Owner)
		}
	}
	anyOwner := slices.ContainsFunc(s.plan.Selection.Tables, func(p grammar.Pattern) bool { return p.Owner == "" || strings.Contains(p.Owner, "*") })
	if anyOwner || len(owners) == 0 || len(owners) > longestIn {
		q.add(" AND owner <> 'SYS'")
	} else {
		q.add(" AND owner IN (?"+strings.Repeat(", ?", len(owners)-1)+")", owners...)
	}
	altered := map[object]time.Time{}
	err = db.Query(ctx, q.String(), q.args, func(row []driver.Value) error {
		if o := (object{owner: session.Text(row[1]), table: session.Text(row[2])}); s.catalog.Selects(o.owner, o.table) {
			n.objects[uint32(session.Uint(row[0]))] = o
			if t := instant(row[3], facts.HostZone); t.After(altered[o]) {
				altered[o] = t
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("read DBA_OBJECTS: %w", err)
	}
	for id, o := range n.objects {
		n.objects[id] = object{o.owner, o.table, altered[o]}
	}
	if !facts.CDB {
		return n, nil
	}
	err = db.Query(ctx, "SELECT con_uid FROM v$containers WHERE con_id = :1", []any{uint64(facts.Container)}, func(row []driver.Value) error {
		n.container = session.Uint(row[0])
		return nil
	})
	if err == nil && n.container == 0 {
		err = change.Stopf("V$CONTAINERS does not show %s", facts.PDB).WithCure(`give the user the grants that "redoload script FILE source" prints`)
	}
	return n, err
}

// nameless implements logminer.Nameless.
type nameless struct{ *Source }

func (s nameless) Unaltered(row *contents.Row) bool {
	o, known := s.step.names.objects[row.Object]
	return known && !o.altered.IsZero() && row.Time.After(o.altered)
}

func (s nameless) Owner(ctx context.Context, object uint32) (owner string, err error) {
	err = s.tables.Do(ctx, func(db *session.Session) error {
		return db.Query(ctx, "SELECT owner FROM dba_objects WHERE object_id = :1", []any{uint64(object)}, func(row []driver.Value) error {
			owner = session.Text(row[0])
			return nil
		})
	})
	return owner, err
}

func (s nameless) MaySelect(table string) bool {
	return slices.ContainsFunc(s.plan.Selection.Tables, func(p grammar.Pattern) bool { return p.Matches(p.Owner, table) })
}

// name gives a change the name of its table. In a CDB, uid is its SRC_CON_UID.
func (n *names) name(row *contents.Row, uid driver.Value) error {
	switch {
	case row.Code == contents.Start || row.Code == contents.Commit || row.Code == contents.Rollback || row.Damaged():
	case n.container != 0 && session.Uint(uid) != n.container:
		return change.Stopf("the downstream database does not show which container the change to object %d at SCN %d is in", row.Object, row.SCN).
			WithCure(mineAtHome)
	case row.Code != contents.DDL:
		row.Owner, row.Table = contents.UnknownOwner, fmt.Sprint("OBJ# ", row.Object)
		if o, known := n.objects[row.Object]; known {
			row.Owner, row.Table = o.owner, o.table
		}
	}
	return nil
}

// unnamed reports whether a DDL may have made a table, and the row does not say which. Its changes are then mined to be sure.
func unnamed(row *contents.Row) bool {
	return (row.Owner == "" || row.Owner == contents.UnknownOwner) && bytes.Contains(bytes.ToUpper(row.SQL), []byte("CREATE"))
}

const mineAtHome = "mine on the source, without the downstream~ lines"

// refuseTables names each table of which LogMiner, without a dictionary, may leave changes out or show them wrongly.
func (s *Source) refuseTables(kind change.Kind) error {
	var problems []error
	for _, t := range s.catalog.Tables() {
		v := s.catalog.Named(t.Owner, t.Name, 0)
		if reason := catalog.NeedsDictionary(v.Definition, v.Unread); reason != "" {
			problems = append(problems, change.Errorf(kind, "%s %s, so it cannot be mined on a downstream database, which has no dictionary of it",
				t.FullName(), reason).WithCure("leave it out with Exclude~%s, and give it a loader of its own; or %s", dictionary.Spell(t.Owner, t.Name), mineAtHome))
		}
	}
	return errors.Join(problems...)
}
