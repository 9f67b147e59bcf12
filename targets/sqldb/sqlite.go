package sqldb

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/redoload/redoload/loader/change"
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
