package catalog

import (
	"cmp"
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/oracle/session"
)

const (
	// fromDatabase is the Defined of a table that Read gives.
	fromDatabase = "the database"
	// mostNames bounds an IN list, of which Oracle takes up to 1,000.
	mostNames = 500
)

// Read returns the selected tables, by name. s is in their container. The number of queries does not grow with theirs.
func Read(ctx context.Context, s *session.Session, selection grammar.Selection) ([]*Definition, error) {
	var owners, tables []string
	for _, p := range selection.Tables {
		owners, tables = append(owners, p.Owner), append(tables, p.Table)
	}
	open := func(part string) bool { return part == "" || strings.Contains(part, "*") }
	if slices.ContainsFunc(owners, open) {
		owners = nil
	}
	if slices.ContainsFunc(tables, open) {
		tables = nil
	}
	r := reading{s: s, owners: owners, tables: tables}
	linesFor := selection.ByName()
	return r.read(ctx, func(n name) bool { return selects(linesFor(n.table), n.owner, n.table, true) })
}

// ReadTable returns one table as it is now, or nil if there is none.
func ReadTable(ctx context.Context, s *session.Session, owner, table string) (*Definition, error) {
	r := reading{s: s, owners: []string{owner}, tables: []string{table}}
	found, err := r.read(ctx, func(n name) bool { return n == name{owner, table} })
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// Save writes the file of "redoload dictionary", which dictionary.Load reads.
func Save(w io.Writer, definitions []*Definition, facts session.Facts) error {
	return dictionary.Save(w, cmp.Or(facts.PDB, facts.Name), facts.Container, settingsOf(facts), definitions)
}

func settingsOf(facts session.Facts) dictionary.Settings {
	return dictionary.Settings{Charset: facts.Charset, NationalCharset: facts.NationalCharset, Zone: facts.DatabaseZone}
}

// reading gathers tables from the views.
type reading struct {
	s *session.Session
	// owners and tables narrow the queries, unless they are empty or too many.
	owners, tables []string
	views          map[name]*dictionary.View
}

// part is a query whose rows begin with a table's owner and name. Its text has %s where the conditions on these go.
type part struct {
	what, query, owner, table string
	take                      func(v *dictionary.View, row []driver.Value)
}

func (r *reading) read(ctx context.Context, wanted func(name) bool) ([]*Definition, error) {
	r.views = map[name]*dictionary.View{}
	err := r.query(ctx, part{what: "tables", owner: "owner", table: "table_name", query: `
		SELECT owner, table_name, partitioned, iot_type, row_movement, cluster_name FROM dba_tables
		WHERE temporary = 'N' AND nested = 'NO' AND secondary = 'N' AND dropped = 'NO' AND iot_name IS NULL%s`,
	}, func(n name, row []driver.Value) {
		if wanted(n) {
			r.views[n] = &dictionary.View{Owner: n.owner, Name: n.table, Partitioned: is(row[0], "YES"),
				IndexOrganized: is(row[1], "IOT"), RowMovement: is(row[2], "ENABLED"), Cluster: session.Text(row[3])}
		}
	})
	if err != nil || len(r.views) == 0 {
		return nil, err
	}
	names := slices.SortedFunc(maps.Keys(r.views), name.compare)
	r.owners, r.tables = nil, nil
	for _, n := range names {
		r.owners, r.tables = append(r.owners, n.owner), append(r.tables, n.table)
	}
	for _, p := range parts() {
		if err := r.query(ctx, p, func(n name, row []driver.Value) {
			if v := r.views[n]; v != nil {
				p.take(v, row)
			}
		}); err != nil {
			return nil, err
		}
	}
	facts := r.s.Facts()
	var definitions []*Definition
	for _, n := range names {
		v := r.views[n]
		if len(v.Columns) == 0 || len(v.Objects) == 0 {
			return nil, change.Errorf(change.Passing, "%s was dropped or renamed while its definition was read", dictionary.Spell(n.owner, n.table))
		}
		d := settingsOf(facts).FromView(*v)
		d.Database, d.Defined = cmp.Or(facts.PDB, facts.Name), fromDatabase
		definitions = append(definitions, d)
	}
	return definitions, nil
}

func (r *reading) query(ctx context.Context, p part, each func(n name, rest []driver.Value)) error {
	var conditions string
	var args []any
	narrow := func(column string, names []string) {
		if names = slices.Compact(slices.Sorted(slices.Values(names))); len(names) == 0 || len(names) > mostNames {
			return
		}
		binds := make([]string, len(names))
		for i, value := range names {
			args = append(args, value)
			binds[i] = ":" + strconv.Itoa(len(args))
		}
		conditions += " AND " + column + " IN (" + strings.Join(binds, ", ") + ")"
	}
	narrow(p.owner, r.owners)
	narrow(p.table, r.tables)
	query := fmt.Sprintf(strings.Join(strings.Fields(p.query), " "), conditions)
	if err := r.s.Query(ctx, query, args, func(row []driver.Value) error {
		each(name{session.Text(row[0]), session.Text(row[1])}, row[2:])
		return nil
	}); err != nil {
		return fmt.Errorf("read the %s from the data dictionary: %w", p.what, err)
	}
	return nil
}

func parts() []part {
	return []part{
		{"columns", `SELECT owner, table_name, column_name, data_type, data_type_owner, column_id, segment_column_id,
			data_length, char_length, data_precision, data_scale, char_used, nullable, hidden_column, virtual_column
			FROM dba_tab_cols WHERE column_name IS NOT NULL%s ORDER BY owner, table_name, internal_column_id`,
			"owner", "table_name", takeColumn},
		{"encrypted columns", `SELECT owner, table_name, column_name FROM dba_encrypted_columns WHERE column_name IS NOT NULL%s`,
			"owner", "table_name", takeEncrypted},
		{"keys", `SELECT k.owner, k.table_name, k.constraint_name, k.constraint_type, k.status, c.column_name
			FROM dba_constraints k JOIN dba_cons_columns c ON c.owner = k.owner AND c.constraint_name = k.constraint_name
			WHERE (k.constraint_type = 'P' OR k.constraint_type = 'U' AND k.status = 'ENABLED' AND k.validated = 'VALIDATED')%s
			ORDER BY k.owner, k.table_name, k.constraint_name, c.position`,
			"k.owner", "k.table_name", takeKey},
		// TABLE sorts first, so that the table's own id leads.
		{"object ids", `SELECT owner, object_name, object_id, data_object_id FROM dba_objects
			WHERE object_type IN ('TABLE', 'TABLE PARTITION', 'TABLE SUBPARTITION')%s ORDER BY object_type, object_id`,
			"owner", "object_name", takeObject},
		{"indexes that store tables", `SELECT i.table_owner, i.table_name, o.object_id, o.data_object_id
			FROM dba_indexes i JOIN dba_objects o ON o.owner = i.owner AND o.object_name = i.index_name
			WHERE i.index_type = 'IOT - TOP' AND o.object_type IN ('INDEX', 'INDEX PARTITION')%s ORDER BY o.object_id`,
			"i.table_owner", "i.table_name", takeObject},
		{"overflow segments", `SELECT owner, iot_name FROM dba_tables WHERE iot_type = 'IOT_OVERFLOW'%s`,
			"owner", "iot_name", func(v *dictionary.View, _ []driver.Value) { v.Overflow = true }},
	}
}

func is(v driver.Value, text string) bool { return session.Text(v) == text }

func integer(v driver.Value, null int) int {
	if n, err := strconv.Atoi(session.Text(v)); err == nil {
		return n
	}
	return null
}

func takeColumn(v *dictionary.View, row []driver.Value) {
	v.Columns = append(v.Columns, dictionary.ViewColumn{
		Name: session.Text(row[0]), Type: session.Text(row[1]), TypeOwner: session.Text(row[2]),
		Position: integer(row[3], 0), Segment: integer(row[4], 0), Bytes: integer(row[5], 0), Characters: integer(row[6], 0),
		Precision: integer(row[7], 0), Scale: integer(row[8], change.NoScale),
		InCharacters: is(row[9], "C"), NotNull: is(row[10], "N"), Hidden: is(row[11], "YES"), Virtual: is(row[12], "YES"),
	})
}

func takeEncrypted(v *dictionary.View, row []driver.Value) {
	for i := range v.Columns {
		v.Columns[i].Encrypted = v.Columns[i].Encrypted || is(row[0], v.Columns[i].Name)
	}
}

func takeKey(v *dictionary.View, row []driver.Value) {
	if n := len(v.Keys); n == 0 || !is(row[0], v.Keys[n-1].Name) {
		v.Keys = append(v.Keys, ddl.Key{Name: session.Text(row[0]), Unique: is(row[1], "U"), Disabled: !is(row[2], "ENABLED")})
	}
	key := &v.Keys[len(v.Keys)-1]
	key.Columns = append(key.Columns, session.Text(row[3]))
}

func takeObject(v *dictionary.View, row []driver.Value) {
	v.Objects = append(v.Objects, uint32(session.Uint(row[0])))
	if data := uint32(session.Uint(row[1])); data != 0 {
		v.DataObjects = append(v.DataObjects, data)
	}
}
