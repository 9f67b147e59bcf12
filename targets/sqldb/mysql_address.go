package sqldb

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	driver "github.com/go-sql-driver/mysql"

	"github.com/redoload/redoload/loader/trust"
)

// mysqlSecurity is what a connection demands of TLS.
type mysqlSecurity uint8

const (
	mysqlUnstated mysqlSecurity = iota
	mysqlPlain
	mysqlPreferred
	mysqlEncrypted
	mysqlVerifyAuthority
	mysqlVerifyHost
)

// mysqlAddress is a URL that has been read.
type mysqlAddress struct {
	config   *driver.Config
	host     string
	security mysqlSecurity
	// authority, certificate and key are paths of PEM files.
	authority, certificate, key string
}

// parseMySQL quotes nothing of a URL but an option's name: a password with a stray mark can end up in any part.
func parseMySQL(s settings) (*mysqlAddress, error) {
	text, isJDBC := s.Address, strings.HasPrefix(strings.ToLower(s.Address), "jdbc:")
	if isJDBC {
		text = text[len("jdbc:"):]
	}
	malformed := errors.New("the address is not of the form mysql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, with one host; " +
		"percent-encode marks in a password, or give it in a Validation line")
	u, err := url.Parse(text)
	if err != nil || u.Hostname() == "" || strings.ContainsAny(u.Host, ",()") || strings.Contains(text, "#") || strings.Contains(u.EscapedPath(), "@") {
		return nil, malformed
	}
	options, err := url.ParseQuery(u.RawQuery)
	isStray := func(option string) bool {
		name, _, hasValue := strings.Cut(option, "=")
		return option != "" && !hasValue || strings.Contains(name, "@")
	}
	if err != nil || slices.ContainsFunc(strings.Split(u.RawQuery, "&"), isStray) {
		return nil, malformed
	}
	c := driver.NewConfig()
	c.Net, c.Addr, c.DBName = "tcp", net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "3306")), strings.TrimPrefix(u.Path, "/")
	c.User = u.User.Username()
	c.Passwd, _ = u.User.Password()
	c.Timeout, c.Logger = connectLimit, &driver.NopLogger{}
	// An update that changes nothing must count its row, and the packet's limit is the server's.
	c.ClientFoundRows, c.MaxAllowedPacket = true, 0

	a := &mysqlAddress{config: c, host: u.Hostname()}
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if len(options[name]) > 1 {
			return nil, fmt.Errorf("the address has the option %s twice", s.nameOf(name))
		}
		if err := a.set(name, options.Get(name), s, isJDBC); err != nil {
			return nil, err
		}
	}
	if s.login.User != "" {
		c.User, c.Passwd = s.login.User, s.login.Password
	}
	isLocal := c.Net == "unix" || trust.IsLoopback(a.host)
	switch {
	case c.DBName == "" && s.Schema == "":
		return nil, errors.New("the address names no database; end it with /DATABASE")
	case c.User == "":
		return nil, errors.New("the address names no user; add Validation~USER~PASSWORD")
	case (a.certificate == "") != (a.key == ""):
		return nil, errors.New("the options ssl-cert and ssl-key go together")
	case a.authority != "" && a.security != mysqlUnstated && a.security < mysqlVerifyAuthority:
		return nil, errors.New("the address names an authority, but its TLS mode verifies nothing; write sslMode=VERIFY_IDENTITY or VERIFY_CA")
	case a.security == mysqlPlain && a.certificate != "":
		warnOverruled("ssl-cert", "TLS is turned off")
	case a.security == mysqlUnstated && isLocal && a.authority+a.certificate == "":
		a.security = mysqlPreferred
	case a.security == mysqlUnstated:
		a.security = mysqlVerifyHost
	}
	return a, nil
}

// set takes an option under any of the names that Connector/J, MariaDB's connector and the mysql program know.
func (a *mysqlAddress) set(name, value string, s settings, isJDBC bool) error {
	plain := strings.NewReplacer("-", "", "_", "")
	path := value
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.dir, path)
	}
	switch option := plain.Replace(strings.ToLower(name)); option {
	case "user":
		a.config.User = value
	case "password":
		a.config.Passwd = value
	case "socket", "localsocket":
		a.config.Net, a.config.Addr = "unix", path
	case "sslca", "serversslcert":
		a.authority = path
	case "sslcert":
		a.certificate = path
	case "sslkey":
		a.key = path
	case "sslmode", "tls", "usessl":
		security := map[string]mysqlSecurity{
			"disabled": mysqlPlain, "disable": mysqlPlain, "false": mysqlPlain, "preferred": mysqlPreferred,
			"required": mysqlEncrypted, "trust": mysqlEncrypted, "skipverify": mysqlEncrypted, "verifyca": mysqlVerifyAuthority,
			"verifyidentity": mysqlVerifyHost, "verifyfull": mysqlVerifyHost, "true": mysqlVerifyHost,
		}[plain.Replace(strings.ToLower(value))]
		if security == mysqlUnstated || a.security != mysqlUnstated && a.security != security {
			return fmt.Errorf("the option %s has an unknown value, or contradicts another; "+
				"write sslMode=VERIFY_IDENTITY, VERIFY_CA, REQUIRED, PREFERRED or DISABLED", name)
		}
		a.security = security
	default:
		// Java's other options tune a driver that is not used here.
		isAboutTLS := slices.ContainsFunc([]string{"ssl", "tls", "cert", "trust", "keystore"}, func(word string) bool { return strings.Contains(option, word) })
		if isAboutTLS || !isJDBC {
			return fmt.Errorf("the address has the unknown option %s; the options are sslMode, ssl-ca, ssl-cert, ssl-key, socket, user and password", s.nameOf(name))
		}
		s.ignoreJava(name)
	}
	return nil
}

// withTLS reads the certificates, and returns the driver's whole configuration.
func (a *mysqlAddress) withTLS() (*driver.Config, error) {
	c := a.config.Clone()
	if a.security == mysqlPlain {
		return c, nil
	}
	c.AllowFallbackToPlaintext = a.security == mysqlPreferred
	c.TLS = &tls.Config{ServerName: a.host, InsecureSkipVerify: a.security != mysqlVerifyHost} //nolint:gosec // the address says so
	if a.authority != "" {
		var err error
		if c.TLS.RootCAs, err = trust.Authorities(a.authority); err != nil {
			return nil, fmt.Errorf("ssl-ca: %w", err)
		}
	}
	if a.certificate != "" {
		pair, err := tls.LoadX509KeyPair(a.certificate, a.key)
		if err != nil {
			return nil, fmt.Errorf("ssl-cert and ssl-key: %w", err)
		}
		c.TLS.Certificates = []tls.Certificate{pair}
	}
	if a.security == mysqlVerifyAuthority {
		c.TLS.VerifyConnection = func(state tls.ConnectionState) error {
			options := x509.VerifyOptions{Roots: c.TLS.RootCAs, Intermediates: x509.NewCertPool()}
			for _, certificate := range state.PeerCertificates[1:] {
				options.Intermediates.AddCert(certificate)
			}
			if _, err := state.PeerCertificates[0].Verify(options); err != nil {
				return &tls.CertificateVerificationError{Err: err}
			}
			return nil
		}
	}
	return c, nil
}
