package sqldb

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	ora "github.com/redoload/redoload/loader/oracle/session"
	"github.com/redoload/redoload/regress/fuzz"
)

// parseAddress returns what messages would show of an address. It opens no file and no connection.
func parseAddress(s settings) (shown string, err error) {
	switch s.Dialect {
	case "oracle":
		c, query, err := splitOracleAddress(s.Address)
		if err == nil {
			_, err = setOracleOptions(&c, query)
		}
		if err != nil {
			return "", err
		}
		c.User, c.Password, c.Wallet = s.login.User, s.login.Password, ""
		_, err = ora.New(grammar.Oracle{Connection: c})
		return "", err
	case "mysql":
		_, err := parseMySQL(s)
		return "", err
	case "postgres":
		a, err := parsePostgres(s)
		return fmt.Sprint(a), err
	case "sqlserver":
		a, err := parseSQLServerAddress(s)
		return fmt.Sprint(a), err
	}
	a, err := parseODBC(s)
	return a.shown, err
}

// FuzzAddress covers the addresses of each dialect, and those of Oracle as a source. No outcome may show the password.
func FuzzAddress(f *testing.F) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	dialects := []string{"oracle", "mysql", "postgres", "sqlserver", "odbc"}
	login := grammar.Login{User: "u", Password: "the-marker"}
	for i, seeds := range [][]string{
		{"oracle://u:p@localhost:1521/svc?tls=disable", "jdbc:oracle:thin:u/p@localhost:1521:SID", "jdbc:oracle:thin:@tcps://[::1]:2484/s:pooled/i",
			`jdbc:oracle:thin:@(DESCRIPTION=(ADDRESS=(PROTOCOL=TCPS)(HOST=localhost))(CONNECT_DATA=(SID=s))(SECURITY=(SSL_SERVER_CERT_DN="CN=(x)")))`},
		{"mysql://u:p@localhost:3306/db", "jdbc:mysql://localhost/db?user=u&useSSL=false"},
		{"postgresql://u:p@localhost:5432/db?sslmode=disable", "jdbc:postgresql://localhost,[::1]:5/db?ssl=true&currentSchema=s"},
		{"sqlserver://u:p@localhost:1433?database=db&encrypt=true", `jdbc:sqlserver://localhost\i;databaseName={d;b};encrypt=false`},
		{"odbc:name", "jdbc:odbc:Driver={a}}b};Server=localhost;DBQ=u/p@h;PWD={x;y}"},
	} {
		for _, seed := range seeds {
			if _, err := parseAddress(settings{SQL: grammar.SQL{Dialect: dialects[i], Address: seed}, login: login}); err != nil {
				f.Errorf("%s: %v", seed, err)
			}
		}
		for _, address := range fuzz.Mutated(60, seeds...) {
			f.Add(uint8(i), address)
		}
	}
	f.Fuzz(func(t *testing.T, dialect uint8, address string) {
		defer fuzz.Bound(t, len(address))()
		shown, err := parseAddress(settings{SQL: grammar.SQL{Dialect: dialects[int(dialect)%len(dialects)], Address: address}, login: login})
		if shown += fmt.Sprint(err); strings.Contains(shown, login.Password) && !strings.Contains(address, "marker") {
			t.Fatalf("the password is in %s", shown)
		}
	})
}

func TestALargeDescriptorTakesMemoryInProportion(t *testing.T) {
	for want, text := range map[string]string{
		"100 deep":   strings.Repeat("(A=", 101) + strings.Repeat(")", 101),
		"has a host": "(DESCRIPTION=" + strings.Repeat("(ADDRESS=)", 1000) + "(CONNECT_DATA=" + strings.Repeat("(A=b)", 2000) + "))",
	} {
		check := fuzz.Bound(t, len(text))
		_, err := ora.New(grammar.Oracle{Connection: grammar.Connection{Connect: text, User: "u", Password: "p"}})
		if check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
