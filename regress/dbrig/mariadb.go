package dbrig

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	_ "github.com/go-sql-driver/mysql" // the driver "mysql"

	"github.com/redoload/redoload/regress/require"
)

// MariaDB starts MariaDB, or the MySQL whose mysqld is named by REDOLOAD_TEST_MYSQLD. User has
// rights on its databases alone, and Database.DB has all. Options are added to the server's.
func MariaDB(t testing.TB, options ...string) *Server {
	t.Helper()
	const install = "install MariaDB (Debian: mariadb-server)"
	s := newServer(t)
	s.scheme, s.driver, s.halt = "mysql", "mysql", syscall.SIGKILL
	s.source = func(database string) string {
		return fmt.Sprintf("admin:%s@tcp(%s)/%s?time_zone=%%27%%2B00%%3A00%%27", Password, s.Address, database)
	}
	s.creation = func(database string) []string {
		// Debian's collation merges many distinct keys.
		return []string{"CREATE DATABASE " + database + " COLLATE utf8mb4_general_ci", "GRANT ALL ON " + database + ".* TO " + User}
	}
	common := []string{"--no-defaults", "--datadir=" + filepath.Join(s.Dir, "data"), "--tmpdir=" + s.Dir, "--skip-name-resolve"}
	server := os.Getenv("REDOLOAD_TEST_MYSQLD")
	if server != "" {
		s.run(t, slices.Concat([]string{server}, common, []string{"--initialize-insecure"})...)
		common = append(common, "--mysqlx=0", "--skip-log-bin", "--local-infile=1", "--performance-schema=0")
	} else {
		if found, _ := filepath.Glob("/usr/sbin/mariadbd"); len(found) > 0 {
			server = found[0]
		} else {
			server = require.Program(t, "mariadbd", install)
		}
		common = append(common, "--debug-no-sync", "--innodb-log-file-size=64M", "--innodb-flush-method=nosync", "--innodb-file-per-table=0")
		s.run(t, slices.Concat([]string{require.Program(t, "mariadb-install-db", install)}, common, []string{"--skip-test-db"})...)
	}
	logins := s.WriteFile(t, "logins.sql", fmt.Sprintf("CREATE USER IF NOT EXISTS admin IDENTIFIED BY '%[1]s', %[2]s IDENTIFIED BY '%[1]s';\n"+
		"GRANT ALL ON *.* TO admin WITH GRANT OPTION;\n", Password, User))
	s.command = slices.Concat([]string{server}, common, []string{
		"--bind-address=127.0.0.1", "--port=" + s.Port(), "--socket=" + filepath.Join(s.Dir, "socket"), "--init-file=" + logins,
		"--innodb-flush-log-at-trx-commit=2", "--innodb-doublewrite=0",
	}, options)
	s.Start(t)
	return s
}
