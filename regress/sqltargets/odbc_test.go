//go:build odbc

package sqltargets

import (
	"database/sql"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/targettest"
)

func requireDriver(t *testing.T, name, install string) {
	t.Helper()
	if exec.Command(require.Program(t, "odbcinst", "install unixODBC"), "-q", "-d", "-n", name).Run() != nil {
		require.Missing(t, "unixODBC has no driver "+name+" (Debian: "+install+")")
	}
}

// rejecting adds U+0000, which no ODBC driver is trusted with, to a server's reasons.
func rejecting(reasons map[string]string) func(targettest.Sample) string {
	return func(sample targettest.Sample) string {
		if strings.ContainsRune(sample.Text, 0) {
			return "U+0000"
		}
		return reasons[sample.Text]
	}
}

func odbcLines(driver string, server *dbrig.Server, db dbrig.Database) []string {
	return []string{
		fmt.Sprintf("output~sql~synch~odbc:Driver={%s};Server=127.0.0.1;Port=%s;Database=%s", driver, server.Port(), db.Name),
		"Validation~" + dbrig.User + "~" + dbrig.Password,
	}
}

func TestODBCPostgreSQL(t *testing.T) {
	t.Parallel()
	const driver = "PostgreSQL Unicode"
	requireDriver(t, driver, "odbc-postgresql")
	server := dbrig.Postgres(t)
	f := fixture{
		fresh: func(t *testing.T) database {
			db := server.NewDatabase(t)
			return through(t, db.DB, `"`, odbcLines(driver, server, db)...)
		},
		rejects: rejecting(map[string]string{"1500-02-29T00:00:00": "Julian"}),
	}
	f.run(t)

	t.Run("ansi", func(t *testing.T) {
		t.Parallel()
		rejects := func(sample targettest.Sample) string {
			if sample.Column.Type.IsBinary() && sample.Text == "" {
				return "empty"
			}
			return rejecting(nil)(sample)
		}
		standard := fixture{rejects: rejects, fresh: func(t *testing.T) database {
			db := f.fresh(t)
			db.lines[0] += ";Protocol=7.4-0;UseServerSidePrepare=0"
			db.lines = append(db.lines, "sql~dialect~ansi")
			// These are the standard's types that PostgreSQL lacks.
			if err := db.exec("CREATE DOMAIN clob AS text; CREATE DOMAIN blob AS bytea"); err != nil {
				t.Fatal(err)
			}
			return db
		}}
		// The rest of the suite has tables without a key, which this dialect refuses.
		for _, check := range []func(*rig, *group){(*rig).asValues, (*rig).asKeys} {
			standard.eachType(t, func(r *rig, g *group) {
				if g.column.Type != change.Raw { // no domain can stand for VARBINARY(n)
					check(r, g)
				}
			})
		}
	})
}

func TestODBCMariaDB(t *testing.T) {
	t.Parallel()
	const driver = "MariaDB Unicode"
	requireDriver(t, driver, "odbc-mariadb")
	server := dbrig.MariaDB(t)
	fixture{
		fresh: func(t *testing.T) database {
			db := server.NewDatabase(t)
			return through(t, db.DB, "`", odbcLines(driver, server, db)...)
		},
		rejects: rejecting(map[string]string{"1500-02-29T00:00:00": "Julian", "-0299-06-01T00:00:00": "year is before 1"}),
	}.run(t)
}

func TestODBCSQLite(t *testing.T) {
	t.Parallel()
	requireDriver(t, "SQLite3", "libsqliteodbc")
	fixture{rejects: rejecting(nil), notInNames: "é", fresh: func(t *testing.T) database {
		path := filepath.Join(t.TempDir(), "copy.db")
		db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(30000)")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = db.Close() })
		return through(t, db, `"`, "output~sql~synch~odbc:Driver=SQLite3;Database="+path)
	}}.run(t)
}
