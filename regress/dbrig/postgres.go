package dbrig

import (
	"cmp"
	"database/sql"
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // the driver "pgx"

	"github.com/redoload/redoload/regress/require"
)

// Postgres starts PostgreSQL. User has no special rights, and Database.DB is the superuser.
// Its settings can be changed in Dir/data.
func Postgres(t testing.TB) *Server {
	t.Helper()
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if len(found) == 0 {
		found = []string{require.Program(t, "initdb", "install PostgreSQL (Debian: postgresql)")}
	}
	bin := filepath.Dir(found[len(found)-1])

	s := newServer(t)
	s.scheme, s.driver, s.halt = "postgres", "pgx", syscall.SIGQUIT
	s.source = func(database string) string {
		return fmt.Sprintf("postgres://postgres:%s@%s/%s?sslmode=disable&timezone=UTC", Password, s.Address, cmp.Or(database, "postgres"))
	}
	s.creation = func(database string) []string { return []string{"CREATE DATABASE " + database + " OWNER " + User} }
	s.run(t, filepath.Join(bin, "initdb"), "-D", "data", "-U", "postgres", "--pwfile", s.WriteFile(t, "password", Password),
		"--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync")
	s.command = []string{
		filepath.Join(bin, "postgres"), "-D", "data", "-h", "127.0.0.1", "-p", s.Port(), "-k", "",
		"-c", "fsync=off", "-c", "deadlock_timeout=200ms",
	}
	s.Start(t)
	admin, err := sql.Open(s.driver, s.source(""))
	must(t, err)
	defer admin.Close()
	_, err = admin.Exec("CREATE ROLE " + User + " LOGIN PASSWORD '" + Password + "'")
	must(t, err)
	return s
}
