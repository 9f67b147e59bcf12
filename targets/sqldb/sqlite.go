package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/state"
)

// sqlite is the dialect of one SQLite database file.
type sqlite struct {
	standard
	path string
	// patience is how long a statement waits for another writer.
	patience time.Duration
}

func newSQLite(path string) *sqlite {
	s := &sqlite{path: path, patience: 5 * time.Second}
	s.standard = standard{self: s, mostArguments: 32766, mostRows: 64}
	return s
}

func (s *sqlite) String() string { return cmp.Or(s.alias, "the SQLite database "+s.path) }

func (s *sqlite) traits() traits {
	traits := s.standard.traits()
	traits.copiesRenamed = true
	traits.uncheck, traits.recheck = "PRAGMA ignore_check_constraints = ON", "PRAGMA ignore_check_constraints = OFF"
	return traits
}

func (s *sqlite) open(access access) (*sql.DB, error) {
	options := url.Values{"mode": {"rw"}, "_dqs": {"0"}}
	options.Add("_pragma", fmt.Sprintf("busy_timeout(%d)", s.patience.Milliseconds()))
	if access == accessCreate {
		// SQLite syncs the names of its files, but not that of their folder.
		if err := state.ClaimDir(filepath.Dir(s.path), 0o777); err != nil {
			return nil, err
		}
		options.Set("mode", "rwc")
	} else if _, err := os.Stat(s.path); errors.Is(err, fs.ErrNotExist) {
		return nil, errNoDatabase
	}
	if access == accessRead {
		options.Add("_pragma", "query_only(1)")
		// A connection in mode ro cannot remove the -wal and -shm files that it
		// makes, so that mode is used only where they are there already.
		if _, err := os.Stat(s.path + "-wal"); err == nil {
			options.Set("mode", "ro")
		}
	} else {
		options.Set("_txlock", "immediate")
		for _, pragma := range []string{"journal_mode(WAL)", "synchronous(FULL)", "temp_store(FILE)", "cache_size(-16384)"} {
			options.Add("_pragma", pragma)
		}
	}
	return sql.Open("sqlite", "file:"+url.PathEscape(s.path)+"?"+options.Encode())
}

func (s *sqlite) diagnose(err error) (fault, string) {
	const access = "name a file, not a folder, and let this user read and write both the file and its folder"
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return faultOther, access
	}
	e, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return faultOther, ""
	}
	if e.Code() == codes.SQLITE_CONSTRAINT_PRIMARYKEY || e.Code() == codes.SQLITE_CONSTRAINT_UNIQUE {
		return faultDuplicate, ""
	}
	switch e.Code() & 0xFF {
	case codes.SQLITE_BUSY, codes.SQLITE_LOCKED, codes.SQLITE_PROTOCOL:
		return faultPassing, "let the other program that writes to this database finish its transaction"
	case codes.SQLITE_CONSTRAINT, codes.SQLITE_MISMATCH, codes.SQLITE_TOOBIG:
		return faultRow, ""
	case codes.SQLITE_FULL, codes.SQLITE_IOERR:
		return faultOther, "check the disks of the database and of temporary files (SQLITE_TMPDIR), free some space, and run again"
	case codes.SQLITE_NOTADB:
		return faultOther, "name an SQLite database in the output line, or a file that does not exist"
	case codes.SQLITE_CORRUPT:
		return faultOther, "restore the database from a backup; it holds its own position"
	case codes.SQLITE_CANTOPEN, codes.SQLITE_PERM, codes.SQLITE_READONLY:
		return faultOther, access
	}
	return faultOther, ""
}

func (*sqlite) fold(name string) string {
	folded := []byte(name)
	for i, c := range folded {
		if 'A' <= c && c <= 'Z' {
			folded[i] = c + 'a' - 'A'
		}
	}
	return string(folded)
}

func (s *sqlite) checkName(name string, isTable bool) error {
	if isTable && strings.HasPrefix(s.fold(name), "sqlite_") {
		return errors.New("SQLite keeps names that start with sqlite_ for itself")
	}
	return nil
}

func (*sqlite) checkSchema(string) error {
	return errors.New("SQLite has no schemas, and a loader writes to one file")
}

func (s *sqlite) describe(ctx context.Context, conn *sql.Conn, name tableName) (*layout, error) {
	var kind string
	var withoutRowID bool
	err := conn.QueryRowContext(ctx, `SELECT type, wr FROM pragma_table_list(?) WHERE schema = 'main'`, name.name).Scan(&kind, &withoutRowID)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return nil, nil
	case err != nil:
		return nil, err
	case kind != "table":
		return nil, change.Stopf("%s in %s is not an ordinary table: its type is %s", name, s, kind).WithCure("rename or drop it")
	}

	table := &layout{name: name}
	addresses := []string{"rowid", "_rowid_", "oid"}
	// A primary key that has no index is the rowid under another name.
	err = eachRow(ctx, conn, `SELECT name, type, "notnull", "notnull" AND dflt_value IS NULL, hidden,
		pk > 0 AND NOT EXISTS (SELECT 1 FROM pragma_index_list(?1, 'main') WHERE origin = 'pk')
		FROM pragma_table_xinfo(?1, 'main')`, name.name, func(rows *sql.Rows) error {
		var c layoutColumn
		var generated int
		if err := rows.Scan(&c.name, &c.declared, &c.notNull, &c.required, &generated, &c.numbered); err != nil {
			return err
		}
		addresses = slices.DeleteFunc(addresses, func(a string) bool { return a == s.fold(c.name) })
		if c.numbered {
			c.required, c.notNull = false, false
			table.unique, table.indexed = append(table.unique, []string{c.name}), append(table.indexed, []string{c.name})
		}
		if s.affinity(c.declared) == "INTEGER" {
			c.storage = integerOf(64)
		}
		if generated == 0 {
			table.columns = append(table.columns, c)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if !withoutRowID && len(addresses) > 0 {
		table.address = addresses[0]
	}
	// The index of the loader's own UNIQUE constraint does not bear its name.
	err = conn.QueryRowContext(ctx, `SELECT EXISTS (SELECT 1 FROM main.sqlite_schema WHERE type = 'trigger' AND tbl_name = ?1 COLLATE NOCASE),
		(SELECT count(*) FROM pragma_index_list(?1, 'main') WHERE origin <> 'pk' AND name NOT GLOB 'redoload_*') >
		(SELECT count(*) FROM main.sqlite_schema WHERE type = 'table' AND name = ?1 COLLATE NOCASE AND sql GLOB '*CONSTRAINT "redoload_*')`, name.name).Scan(&table.triggers, &table.customized)
	if err != nil {
		return nil, err
	}

	err = eachRow(ctx, conn, `SELECT sql FROM main.sqlite_schema WHERE tbl_name = ? COLLATE NOCASE AND sql IS NOT NULL ORDER BY type <> 'table'`,
		name.name, func(rows *sql.Rows) error {
			table.statements = append(table.statements, "")
			return rows.Scan(&table.statements[len(table.statements)-1])
		})
	if err != nil {
		return nil, err
	}
	table.customized = table.customized || table.triggers || sqliteAdditions(table.statements[0])

	// An index column with another collation than BINARY merges distinct values.
	// It gets an empty name, like an expression, and so matches no key.
	return table, eachRow(ctx, conn, `SELECT c.seqno, ifnull(c.name, ''), iif(upper(c.coll) = 'BINARY', ifnull(c.name, ''), ''), i.partial
		FROM pragma_index_list(?, 'main') i, pragma_index_xinfo(i.name, 'main') c
		WHERE i."unique" AND c.key ORDER BY i.seq, c.seqno`, name.name, func(rows *sql.Rows) error {
		var n int
		var column, exact string
		var partial bool
		if err := rows.Scan(&n, &column, &exact, &partial); err != nil {
			return err
		}
		add := func(sets [][]string, column string) [][]string {
			if n == 0 {
				return append(sets, []string{column})
			}
			sets[len(sets)-1] = append(sets[len(sets)-1], column)
			return sets
		}
		if table.indexed = add(table.indexed, column); !partial {
			table.unique = add(table.unique, exact)
		}
		return nil
	})
}

func (s *sqlite) columnType(m *change.Map, column int) string { return s.typeOf(&m.Columns[column]) }

func (*sqlite) typeOf(source *change.Column) string {
	switch {
	case source.Type == change.Boolean || fitsInt64(source):
		return "INTEGER"
	case source.Type == change.BinaryFloat || source.Type == change.BinaryDouble:
		return "REAL"
	case source.Type.IsBinary():
		return "BLOB"
	}
	return "TEXT"
}

// affinity is what SQLite converts a column's values to. NUMERIC stores values
// as INTEGER does, and BLOB converts nothing.
func (s *sqlite) affinity(declared string) string {
	declared = s.fold(declared)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(declared, w) })
	}
	switch {
	case has("int"):
		return "INTEGER"
	case has("char", "clob", "text"):
		return "TEXT"
	case has("blob") || declared == "":
		return "BLOB"
	case has("real", "floa", "doub"): //nolint:misspell // SQLite looks for these four letters
		return "REAL"
	}
	return "INTEGER"
}

func (s *sqlite) converter(source *change.Column, target layoutColumn) (converter, error) {
	wanted, affinity := s.typeOf(source), s.affinity(target.declared)
	switch {
	case wanted == "BLOB":
		return toBytes, nil
	case wanted == "REAL":
		if affinity == "REAL" || affinity == "BLOB" {
			return toSQLiteReal, nil
		}
	case wanted == "INTEGER" && affinity != "REAL":
		if source.Type == change.Boolean {
			return toBit(source), nil
		}
		return toInteger(source), nil
	case affinity == "TEXT" || affinity == "BLOB" || isTime(source.Type):
		// No date or interval looks like a number, so no affinity touches it.
		return toText(source), nil
	case affinity == "INTEGER" && source.Type == change.Number && source.Scale <= 0:
		return toInteger(source), nil
	}
	return nil, fmt.Errorf("its type %s would round or alter values of %s; it needs %s", target.declared, source.Declared, wanted)
}

// toSQLiteReal keeps NaN as text, because SQLite stores a NaN as NULL.
func toSQLiteReal(data []byte) (any, error) {
	f, err := decode.Float(data)
	if math.IsNaN(f) {
		return "NaN", err
	}
	return f, err
}

// table names the schema, or a temporary table of the same name would hide this one.
func (s *sqlite) table(name tableName) string { return "main." + s.quote(name.name) }

// verb overrides a table's own ON CONFLICT clause, which could drop a row in silence.
func (*sqlite) verb(word string) string { return word + " OR ABORT" }

func (*sqlite) equal(column, value string, _ *layoutColumn) string {
	return column + " IS " + value + " COLLATE BINARY"
}

func (s *sqlite) oneOf(table *layout, condition string) (top, where string, err error) {
	if table.address == "" {
		return "", "", errors.New("the source has no key, and the table has no rowid that tells equal rows apart")
	}
	return "", fmt.Sprintf("%[1]s = (SELECT %[1]s FROM %s WHERE %s LIMIT 1)", table.address, s.table(table.name), condition), nil
}

func (s *sqlite) firstRow(table tableName, condition string) string {
	return s.standard.firstRow(table, condition) + " LIMIT 1"
}

// searchIndex leaves the table's schema out, as SQLite demands.
func (s *sqlite) searchIndex(index string, m *change.Map) string {
	return strings.Replace(s.standard.searchIndex(index, m), " ON main.", " ON ", 1)
}

// createTable keeps the schema out of a statement that an operator may read.
func (s *sqlite) createTable(table tableName, lines []string) string {
	return strings.Replace(s.standard.createTable(table, lines), " main.", " ", 1)
}

func (*sqlite) ownTypes() (name, integer, text string) { return "TEXT", "INTEGER", "TEXT" }
