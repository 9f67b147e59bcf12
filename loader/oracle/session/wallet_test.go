package session

import (
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"os"
	"path/filepath"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

func authority(t *testing.T, twoWay bool) (a *tns.Authority, wallet string) {
	t.Helper()
	a, err := tns.NewAuthority()
	check(t, err)
	wallet = t.TempDir()
	check(t, a.WriteWallet(wallet, twoWay))
	return a, wallet
}

func secured(connect string, mode grammar.TLS, wallet string) grammar.Oracle {
	oracle := settings(connect)
	oracle.Connection.TLS, oracle.Connection.Wallet = mode, wallet
	return oracle
}

func TestTLS(t *testing.T) {
	ours, wallet := authority(t, true)
	_, foreign := authority(t, false)
	serve := func(config *tls.Config, err error) string {
		check(t, err)
		return listen(t, &backend{}, tns.Options{TLS: config}).Address()
	}
	redirect := func(to string) string {
		config, err := ours.ServerTLS(false)
		check(t, err)
		return listen(t, &backend{}, tns.Options{TLS: config, Redirect: to}).Address()
	}
	named := func(common string, alternatives ...string) string {
		subject := pkix.Name{CommonName: common, Organization: []string{"Acme"}}
		return serve(ours.ServerTLSAs(&x509.Certificate{Subject: subject, DNSNames: alternatives}, false))
	}
	exposed := &backend{}
	plain := listen(t, exposed, tns.Options{}).Address()
	oneWay, twoWay := serve(ours.ServerTLS(false)), serve(ours.ServerTLS(true))
	const off, one, two = grammar.TLSDisable, grammar.TLSOneWay, grammar.TLSTwoWay
	withSecurity := func(setting string) string {
		return descriptorOf(addressOf("TCPS", named("db")), "(SECURITY=", setting, ")")
	}

	for _, c := range []struct {
		name   string
		oracle grammar.Oracle
		kind   change.Kind
		want   string
	}{
		{name: "one-way", oracle: secured(oneWay+"/HRPDB", one, wallet)},
		{name: "two-way", oracle: secured(twoWay+"/HRPDB", two, wallet)},
		{name: "TCPS alone", oracle: secured(descriptorOf(addressOf("tcps", oneWay)), off, wallet)},
		{name: "redirect", oracle: secured(redirect(addressOf("TCPS", twoWay))+"/HRPDB", two, wallet)},
		{name: "common name only", oracle: secured(named("127.0.0.1")+"/HRPDB", one, wallet)},
		{name: "subject", oracle: secured(withSecurity(`(SSL_SERVER_CERT_DN="o=Acme, CN=db")`), one, wallet)},
		{name: "any name", oracle: secured(withSecurity("(SSL_SERVER_DN_MATCH=off)"), one, wallet)},
		{"any name of another authority", secured(withSecurity("(SSL_SERVER_DN_MATCH=off)"), one, foreign), change.Stop, "unknown authority"},
		{"other subject", secured(withSecurity(`(SSL_SERVER_CERT_DN="CN=db")`), one, wallet), change.Stop, "not of SSL_SERVER_CERT_DN"},
		{"other common name", secured(named("db")+"/HRPDB", one, wallet), change.Stop, `is of "db"`},
		{"other alternative name", secured(named("127.0.0.1", "db")+"/HRPDB", one, wallet), change.Stop, "by a host name"},
		{"other authority", secured(oneWay+"/HRPDB", one, foreign), change.Stop, "server's authority"},
		{"system's roots", secured(oneWay+"/HRPDB", one, ""), change.Stop, "server's authority"},
		{"no client certificate", secured(twoWay+"/HRPDB", one, wallet), change.Stop, "oracle~tls~two-way"},
		{"redirect to plaintext", secured(redirect(addressOf("TCP", plain))+"/HRPDB", one, wallet), change.Stop, "without TLS"},
		{"plain port", secured(plain+"/HRPDB", one, wallet), change.Passing, "oracle~tls suits"},
		{"TLS port", secured(oneWay+"/HRPDB", off, ""), change.Passing, "oracle~tls suits"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if _, err := connect(t, c.oracle, Tables); c.want == "" {
				check(t, err)
			} else {
				wantError(t, err, c.kind, c.want)
			}
		})
	}
	if exposed.logins.Load() != 0 {
		t.Error("a login went out in plaintext")
	}
}

func TestUnfitWallet(t *testing.T) {
	_, wallet := authority(t, false)
	_, err := New(secured("db/HR", grammar.TLSTwoWay, wallet))
	wantError(t, err, change.Misconfigured, "no certificate with its RSA key")

	path := filepath.Join(wallet, "cwallet.sso")
	info, err := os.Stat(path)
	check(t, err)
	for size := info.Size() - 1; size >= 0; size-- {
		check(t, os.Truncate(path, size))
		_, err := New(secured("db/HR", grammar.TLSOneWay, wallet))
		wantError(t, err, change.Misconfigured, "cannot be read")
	}
}
