package sqldb

import (
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
)

func TestMySQLAddresses(t *testing.T) {
	describe := func(address string, login grammar.Login) string {
		a, err := parseMySQL(settings{SQL: grammar.SQL{Address: address}, login: login, dir: "/etc/load"})
		if err != nil {
			if strings.Contains(err.Error(), "s3cr3t") {
				t.Errorf("the password shows in: %v", err)
			}
			return err.Error()
		}
		security := [...]string{"unstated", "plain", "preferred", "encrypted", "authority", "host"}[a.security]
		return fmt.Sprintf("%s:%s %s %s %s %s", a.config.User, a.config.Passwd, a.config.Addr, a.config.DBName, security, a.authority)
	}
	for address, want := range map[string]string{
		"mysql://u:p%40%2F@db.example/shop":                                  "u:p@/ db.example:3306 shop host",
		"mariadb://u:p@127.0.0.1:3307/shop":                                  "u:p 127.0.0.1:3307 shop preferred",
		"mysql://u@[::1]/shop?ssl-ca=ca.pem":                                 "u: [::1]:3306 shop host /etc/load/ca.pem",
		"mysql://u@localhost/shop?socket=/run/m.sock":                        "u: /run/m.sock shop preferred",
		"JDBC:mysql://h/shop?user=u&password=p&useUnicode=true&useSSL=false": "u:p h:3306 shop plain",
		"jdbc:mariadb://h/shop?user=u&sslMode=verify-ca&serverSslCert=/ca":   "u: h:3306 shop authority /ca",
		"mysql://u@h/shop?tls=skip-verify":                                   "u: h:3306 shop encrypted",
		"jdbc:mysql://u:s3cr3t@h/shop?trustCertificateKeyStoreUrl=file:x":    "unknown option trustCertificateKeyStoreUrl",
		"mysql://u:s3cr3t@h/shop?allowAllFiles=true":                         "unknown option allowAllFiles",
		"mysql://u:s3cr3t@h/shop?sslMode=on":                                 "unknown value",
		"mysql://u:s3cr3t@h/shop?sslMode=VERIFY_CA&useSSL=false":             "contradicts",
		"mysql://u:s3cr3t@h/shop?sslMode=REQUIRED&ssl-ca=ca.pem":             "verifies nothing",
		"mysql://u:s3cr3t@h/shop?ssl-cert=me.pem":                            "go together",
		"mysql://u:s3cr3t@h":                                                 "no database",
		"mysql://h/shop":                                                     "no user",
		"mysql://u:s3cr3t@a,b/shop":                                          "one host",
		"mysql://u:12/s3cr3t@h/shop":                                         "percent-encode",
		"mysql://u:12?s3cr3t@h/shop":                                         "percent-encode",
		"mysql://u:12/a?s3cr3t@h/shop":                                       "percent-encode",
		"mysql://u:%s3cr3t@h/shop":                                           "percent-encode",
		"jdbc:mysql://h/shop?user=u&password=a&s3cr3tssl":                    "percent-encode",
	} {
		if got := describe(address, grammar.Login{}); !strings.Contains(got, want) {
			t.Errorf("%s gave %q, want %q", address, got, want)
		}
	}
	if got := describe("mysql://u:p@h/shop", grammar.Login{User: "v", Password: "q"}); !strings.HasPrefix(got, "v:q ") {
		t.Errorf("with a Validation line: %s", got)
	}
}
