//go:build odbc

package stages

import (
	"fmt"
	"os/exec"
	"testing"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/require"
)

func throughODBC(t *testing.T, driver, settings string) string {
	t.Helper()
	if exec.Command(require.Program(t, "odbcinst", "install unixODBC"), "-q", "-d", "-n", driver).Run() != nil {
		require.Missing(t, "unixODBC has no driver "+driver)
	}
	return "output~odbc~synch~odbc:Driver={" + driver + "};" + settings
}

func toServer(t *testing.T, driver string, server *dbrig.Server, db dbrig.Database) []string {
	t.Helper()
	return []string{
		throughODBC(t, driver, fmt.Sprintf("Server=127.0.0.1;Port=%s;Database=%s", server.Port(), db.Name)),
		"Validation~" + dbrig.User + "~" + dbrig.Password,
	}
}

func TestEveryStageKilledIntoODBC(t *testing.T) {
	server := dbrig.Postgres(t)
	db, s := server.NewDatabase(t), fromRedo(t, 11, require.Size(3000, 100_000))
	s.chain("256KiB", inSQL, append(toServer(t, "PostgreSQL Unicode", server, db), "sql~times~text")...)
	s.killAllAsLogsArrive(require.Size(4, 30))
	final := s.workload.Final()
	for _, table := range s.workload.Tables {
		if !table.Unselected {
			stored, err := expect.Query(t.Context(), db.DB, `SELECT * FROM "`+table.Name+`"`)
			s.Must(err)
			s.Must(expect.Table(table, final[table.FullName()], stored))
		}
	}
}

func TestALiteralStaysALiteralThroughODBC(t *testing.T) {
	l := queueLiterals(t, allSamples())
	l.apply(l.openSQLite("copy.db"), `"%s"`, hasNUL, throughODBC(t, "SQLite3", "Database="+l.Path("copy.db")))
	onServers(l.site, func(server *dbrig.Server, db dbrig.Database, driver, from string) {
		l.apply(db.DB, from, hasNUL, toServer(l.t, driver, server, db)...)
	})
}
