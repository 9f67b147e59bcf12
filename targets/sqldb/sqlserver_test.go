package sqldb

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
)

func TestSQLServerOnLoopbackMayNotRouteElsewhereUnverified(t *testing.T) {
	for address, want := range map[string]bool{"localhost?": false, "localhost?encrypt=false&": true, "localhost?encrypt=true&": true, "db.example?": true} {
		a, err := parseSQLServerAddress(settings{SQL: grammar.SQL{Address: "sqlserver://u:p@" + address + "database=shop"}})
		if err != nil || a.admits("[::1]:1433") != nil {
			t.Fatalf("%s: %v, or loopback is refused", address, err)
		}
		// The driver wraps a dialer's error in this text, which alone would be retried.
		err = a.admits("192.0.2.1:1433")
		f, cure := (&sqlServer{}).diagnose(fmt.Errorf("unable to open tcp connection with host: %w", err))
		if (err == nil) != want || err != nil && (f != faultOther || !strings.Contains(cure, "encrypt=true")) {
			t.Errorf("%s: got %v, %q", address, err, cure)
		}
	}
}

func TestSQLServerAddresses(t *testing.T) {
	const verified, unverified = "encryption 1, trusting false", "encryption 0, trusting true"
	for address, want := range map[string]string{
		"sqlserver://u:hunter2@db.example?database=shop":                               "u:hunter2 shop db.example::1433 " + verified,
		"sqlserver://u:hunter%402@db.example/east?database=shop&encrypt=false":         "u:hunter@2 shop db.example:east:0 " + unverified,
		"sqlserver://u:hunter2@[::1]:14330?database=shop":                              "u:hunter2 shop ::1::14330 " + unverified,
		`jdbc:sqlserver://db.example\east:99;databaseName=shop;user=u;password={h;}}}`: "u:h;} shop db.example::99 " + verified,
		"jdbc:sqlserver://;serverName=db.example;database=shop;user=u;selectMethod=x;": "u: shop db.example::1433 " + verified,
		"jdbc:sqlserver://db.example;database=shop;user=u;trustStore=a.jks":            "an option that is not one of",
		"jdbc:sqlserver://db.example;database=shop;user=u;password=a;hunter2":          "in braces",
		"sqlserver://u:hunter2@db.example?database=shop&sslmode=require":               "an option that is not one of",
		"sqlserver://u:hunter2@db.example?database=shop&encrypt=maybe":                 "encrypt is not one of",
		"sqlserver://u:hunter2@db.example":                                             "names no database",
		"sqlserver://u:hunter2#@db.example?database=shop":                              "not of the form",
		"sqlserver://u:12/hunter2@db.example?database=shop":                            "has no host",
	} {
		a, err := parseSQLServerAddress(settings{SQL: grammar.SQL{Address: address}})
		got, shown := fmt.Sprint(err), fmt.Sprint(err)
		if err == nil {
			c, err := a.config()
			if err != nil {
				t.Fatal(err)
			}
			got, shown = fmt.Sprintf("%s:%s %s %s:%s:%d encryption %d, trusting %t",
				c.User, c.Password, c.Database, c.Host, c.Instance, c.Port, c.Encryption, c.TLSConfig.InsecureSkipVerify), a.String()
		}
		if !strings.Contains(got, want) || strings.Contains(shown, "hunter") {
			t.Errorf("%s: got %q, shown as %q; want %q", address, got, shown, want)
		}
	}
}
