package sqldb

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
)

// told returns all that an operator sees of an address, which is not connected to.
func told(dialect, address string) string {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	d, err := newDialect(&grammar.Plan{Output: grammar.Output{
		SQL: grammar.SQL{Dialect: dialect, Address: address}, Login: grammar.Login{User: "u", Password: "s3cr3t"},
	}})
	return fmt.Sprint(d, err, " logged: ", log.String())
}

func TestNoOptionIsDroppedInSilenceAndNoPasswordShown(t *testing.T) {
	for _, c := range [][3]string{
		{"mysql", "jdbc:mysql://h/db?useUnicode=true", "useUnicode is ignored"},
		{"postgres", "jdbc:postgresql://h/db?prepareThreshold=0", "prepareThreshold is ignored"},
		{"sqlserver", "jdbc:sqlserver://h;databaseName=db;applicationIntent=ReadOnly", "applicationIntent is ignored"},

		{"mysql", "mysql://h/db?sslMode=DISABLED&ssl-cert=c&ssl-key=k", "ssl-cert has no effect"},
		{"postgres", "postgres://h/db?sslmode=prefer&sslrootcert=ca", "sslrootcert has no effect"},
		{"postgres", "postgres://h/db?ssl=false&sslcert=c&sslkey=k", "sslcert has no effect"},
		{"postgres", "jdbc:postgresql://h/db?ssl=true&sslmode=disable", "ssl has no effect"},
		{"postgres", "postgres://h/db?sslmode=verify-full&sslmode=disable", "sslmode has no effect"},
		{"sqlserver", "sqlserver://h?database=db&certificate=ca&trustServerCertificate=true", "certificate has no effect"},
		{"sqlserver", "sqlserver://h?database=db&serverCertificate=c.pem&encrypt=disable", "servercertificate has no effect"},
		{"sqlserver", "sqlserver://h?database=db&certificate=ca&encrypt=false", "certificate has no effect"},
		{"sqlserver", "sqlserver://h?database=db&tlsmin=1.3&encrypt=disable", "tlsmin has no effect"},
		{"sqlserver", "sqlserver://h?database=db&trustServerCertificate=false&encrypt=disable", "trustservercertificate has no effect"},
		{"postgres", "postgres://h/db?host=/run/pg&sslmode=verify-full", "sslmode has no effect"},
		{"oracle", "oracle://h/svc?user=a&user=b", "user has no effect"},

		{"mysql", "mysql://h/db&password=s3cr3t", "Validation"},
		{"mysql", "mysql://h/db?password=a&s3cr3t=b", "unknown option after the password"},
		{"mysql", "jdbc:mysql://h/db?password=a&s3cr3t=b", "after the password is ignored"},
		{"postgres", "postgres://h/db&password=s3cr3t", "Validation"},
		{"postgres", "postgres://h/db?password=a&s3cr3t=b", "unknown option after the password"},
		{"sqlserver", "jdbc:sqlserver://h;databaseName=db&password=s3cr3t", "Validation"},
		{"sqlserver", "sqlserver://h?database=db,password=s3cr3t", "Validation"},
		{"sqlserver", "jdbc:sqlserver://h;databaseName=db;password=a;s3cr3t=b", "after the password is ignored"},
	} {
		if got := told(c[0], c[1]); !strings.Contains(got, c[2]) || strings.Contains(got, "s3cr3t") {
			t.Errorf("%s: got %s, want %q", c[1], got, c[2])
		}
	}
	for _, c := range [][2]string{
		{"mysql", "mysql://h/db?ssl-ca=ca&ssl-cert=c&ssl-key=k&password=p"},
		{"postgres", "postgres://h/db?sslmode=require&sslrootcert=ca&ssl=true&sslpassword=p&host=i"},
		{"sqlserver", "jdbc:sqlserver://h;databaseName=db; password=p;certificate=ca;encrypt=strict;trustServerCertificate=false"},
		{"sqlserver", "jdbc:sqlserver://h;databaseName=db;integratedSecurity=false"},
		{"oracle", "oracle://h/svc?user=a&password=b"},
	} {
		if got := told(c[0], c[1]); !strings.HasSuffix(got, "<nil> logged: ") {
			t.Errorf("%s: got %s", c[1], got)
		}
	}
}

func TestODBCShowsNoSecret(t *testing.T) {
	for _, address := range []string{
		"odbc://u:s3cr3t@shop", "odbc:Driver=x;DBQ=u/s3cr3t@db", "odbc:Driver=x;Server=https://u:s3cr3t@h", "odbc:DSN=shop PWD=s3cr3t",
		"odbc:DSN=shop;Token=s3cr3t", "odbc:DSN=shop;ClientSecret=s3cr3t", "odbc:DSN=shop;PWD={{s3cr3t}}x}",
	} {
		a, err := parseODBC(settings{SQL: grammar.SQL{Address: address}})
		// A driver may quote the address, or a value without its braces.
		quoted := fmt.Errorf("%s %s", a.text, strings.ReplaceAll(a.text, "}}", "}"))
		if got := fmt.Sprint(a.shown, err, odbcRefusal{quoted, a.secrets}); strings.Contains(got, "s3cr3t") {
			t.Errorf("%s: got %s", address, got)
		}
	}
}
