package sqldb

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/redoload/redoload/loader/trust"
)

// sqlServerAddress is a native or JDBC URL. Its options have the driver's names.
type sqlServerAddress map[string]string

const (
	// sqlServerLocal is no option. It is set where TLS is optional only because the host is loopback.
	sqlServerLocal  = "local"
	sqlServerRouted = "the server on loopback routes the login to"
)

// sqlServerOptions gives the driver's name for each option, in lower case and without spaces.
func sqlServerOptions() map[string]string {
	return map[string]string{
		"servername": msdsn.Server, "instancename": "instance", "port": msdsn.Port, "portnumber": msdsn.Port,
		"database": msdsn.Database, "databasename": msdsn.Database,
		"user": msdsn.UserID, "username": msdsn.UserID, "userid": msdsn.UserID, "password": msdsn.Password,
		"encrypt": msdsn.Encrypt, "trustservercertificate": msdsn.TrustServerCertificate, "certificate": msdsn.Certificate,
		"servercertificate": msdsn.ServerCertificate, "hostnameincertificate": msdsn.HostNameInCertificate, "tlsmin": msdsn.TLSMin,
		"appname": msdsn.AppName, "applicationname": msdsn.AppName, "multisubnetfailover": msdsn.MultiSubnetFailover,
		"dialtimeout": msdsn.DialTimeout, "connectiontimeout": msdsn.DialTimeout, "logintimeout": msdsn.DialTimeout,
	}
}

// parseSQLServerAddress quotes nothing of the address in an error, since any part may be a piece of a password.
func parseSQLServerAddress(s settings) (sqlServerAddress, error) {
	a := sqlServerAddress{}
	parse := a.parseURL
	if strings.HasPrefix(strings.ToLower(s.Address), "jdbc:") {
		parse = func(rest string) error { return a.parseJDBC(s, rest) }
	}
	_, rest, _ := strings.Cut(s.Address, "://")
	if err := parse(rest); err != nil {
		return nil, err
	}
	if s.login.User != "" {
		a[msdsn.UserID], a[msdsn.Password] = s.login.User, s.login.Password
	}
	if port, err := strconv.ParseUint(cmp.Or(a[msdsn.Port], "1433"), 10, 16); err != nil || port == 0 {
		return nil, errors.New("the address's port is not a number from 1 to 65535")
	}
	switch {
	case a[msdsn.Server] == "" || strings.ContainsAny(a[msdsn.Server]+a["instance"], "@/?= "):
		return nil, errors.New("the address has no host; write sqlserver://HOST:1433?database=NAME or jdbc:sqlserver://HOST:1433;databaseName=NAME")
	case a[msdsn.Database] == "":
		return nil, errors.New("the address names no database; add ?database=NAME, or ;databaseName=NAME to a JDBC URL")
	case a[msdsn.UserID] == "":
		return nil, errors.New("there is no login; add a line Validation~USER~PASSWORD")
	}
	return a, a.settleTLS(s.dir)
}

func (a sqlServerAddress) parseURL(rest string) error {
	malformed := errors.New("the address is not of the form sqlserver://USER:PASSWORD@HOST:1433?database=NAME; in a password, write @ / ? # % as %40 %2F %3F %23 %25")
	u, err := url.Parse("sqlserver://" + rest)
	if err != nil || u.Fragment != "" {
		return malformed
	}
	query, err := url.ParseQuery(u.RawQuery)
	if err != nil {
		return malformed
	}
	password, _ := u.User.Password()
	a[msdsn.Server], a[msdsn.Port], a["instance"] = u.Hostname(), u.Port(), strings.TrimPrefix(u.Path, "/")
	a[msdsn.UserID], a[msdsn.Password] = u.User.Username(), password
	for name, values := range query {
		for _, value := range values {
			if err := a.set(name, value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a sqlServerAddress) parseJDBC(s settings, rest string) error {
	server, rest, _ := strings.Cut(rest, ";")
	if host, port, err := net.SplitHostPort(server); err == nil {
		server, a[msdsn.Port] = host, port
	}
	a[msdsn.Server], a["instance"], _ = strings.Cut(strings.Trim(server, "[]"), `\`)
	property := regexp.MustCompile(`^([\w ]+)=\s*(?:\{((?:[^}]|\}\})*)\}\s*|([^;{][^;]*|))(?:;|$)`)
	security := regexp.MustCompile(`(?i)trust|ssl|tls|crypt|cert|keystore|fips|authentication|integratedsecurity|token|failoverpartner`)
	for {
		if rest = strings.TrimLeft(rest, "; "); rest == "" {
			return nil
		}
		found := property.FindStringSubmatch(rest)
		if found == nil {
			return errors.New("the address's properties are not of the form ;NAME=VALUE; put a value that holds ; in braces")
		}
		rest = rest[len(found[0]):]
		name, value := found[1], strings.ReplaceAll(found[2], "}}", "}")+strings.TrimSpace(found[3])
		switch {
		case strings.EqualFold(name+"="+value, "integratedSecurity=false"):
		case a.option(name) == "" && !security.MatchString(name):
			s.ignoreJava(name)
		default:
			if err := a.set(name, value); err != nil {
				return err
			}
		}
	}
}

func (sqlServerAddress) option(name string) string {
	return sqlServerOptions()[strings.ToLower(strings.ReplaceAll(name, " ", ""))]
}

func (a sqlServerAddress) set(name, value string) error {
	switch option := a.option(name); {
	case option == "":
		return fmt.Errorf("the address has an option that is not one of %s", commas(slices.Sorted(maps.Keys(sqlServerOptions()))))
	case a[option] != "":
		return fmt.Errorf("the address gives its %s twice", option)
	default:
		a[option] = value
		return nil
	}
}

// settleTLS leaves nothing to the driver, which by default encrypts only the login and checks no certificate.
func (a sqlServerAddress) settleTLS(dir string) error {
	for option, allowed := range map[string][]string{
		msdsn.Encrypt:                {"true", "false", "strict", "disable", "mandatory", "optional", "yes", "no"},
		msdsn.TrustServerCertificate: {"true", "false"},
		msdsn.TLSMin:                 {"1.0", "1.1", "1.2", "1.3"},
	} {
		if a[option] = strings.ToLower(a[option]); a[option] != "" && !slices.Contains(allowed, a[option]) {
			return fmt.Errorf("the address's %s is not one of %s", option, commas(allowed))
		}
	}
	for _, option := range []string{msdsn.Certificate, msdsn.ServerCertificate} {
		if a[option] != "" && !filepath.IsAbs(a[option]) {
			a[option] = filepath.Join(dir, a[option])
		}
	}
	checks := a[msdsn.Certificate]+a[msdsn.ServerCertificate]+a[msdsn.HostNameInCertificate] != ""
	if a[msdsn.Encrypt] == "" {
		a[msdsn.Encrypt] = "true"
		if trust.IsLoopback(a[msdsn.Server]) && !checks && a[msdsn.TrustServerCertificate]+a[msdsn.TLSMin] == "" {
			a[msdsn.Encrypt], a[sqlServerLocal] = "false", "true"
		}
	}
	optional := slices.Contains([]string{"false", "optional", "no"}, a[msdsn.Encrypt])
	if optional && !checks && a[msdsn.TrustServerCertificate] == "" {
		a[msdsn.TrustServerCertificate] = "true"
	}
	trusting := a[msdsn.TrustServerCertificate] == "true" && a[msdsn.Encrypt] != "strict"
	for _, option := range []string{msdsn.Certificate, msdsn.ServerCertificate, msdsn.HostNameInCertificate} {
		switch {
		case a[option] == "":
		case optional || a[msdsn.Encrypt] == "disable":
			warnOverruled(option, "encrypt="+a[msdsn.Encrypt]+" accepts a server without TLS")
		case trusting && option != msdsn.ServerCertificate:
			warnOverruled(option, "trustServerCertificate=true checks nothing")
		}
	}
	if a[msdsn.Encrypt] == "disable" && a[msdsn.TLSMin] != "" {
		warnOverruled(msdsn.TLSMin, "TLS is turned off")
	}
	if a[msdsn.Encrypt] == "disable" && a[msdsn.TrustServerCertificate] == "false" {
		warnOverruled(msdsn.TrustServerCertificate, "TLS is turned off")
	}
	return nil
}

// admits refuses another machine to an address that goes unverified only for being on loopback. A server can route a
// login elsewhere, and the driver then sends the password there under the same settings.
func (a sqlServerAddress) admits(hostPort string) error {
	if host, _, _ := net.SplitHostPort(hostPort); a[sqlServerLocal] != "" && !trust.IsLoopback(host) {
		return fmt.Errorf("%s %s", sqlServerRouted, hostPort)
	}
	return nil
}

// host has the port, which wins over an instance.
func (a sqlServerAddress) host() (host, instance string) {
	if a[msdsn.Port] == "" && a["instance"] != "" {
		return a[msdsn.Server], "/" + a["instance"]
	}
	return net.JoinHostPort(a[msdsn.Server], cmp.Or(a[msdsn.Port], "1433")), ""
}

func (a sqlServerAddress) String() string {
	host, instance := a.host()
	return "the SQL Server database " + a[msdsn.Database] + " at " + host + instance
}

// config reads the certificates.
func (a sqlServerAddress) config() (msdsn.Config, error) {
	query := url.Values{msdsn.AppName: {"redoload"}, msdsn.Protocol: {"tcp"}, msdsn.DisableRetry: {"true"}, msdsn.DialTimeout: {"15"}}
	for option, value := range a {
		if value != "" && !slices.Contains([]string{msdsn.Server, msdsn.Port, "instance", sqlServerLocal, msdsn.Certificate}, option) {
			query.Set(option, value)
		}
	}
	u := url.URL{Scheme: "sqlserver", RawQuery: query.Encode()}
	u.Host, u.Path = a.host()
	config, err := msdsn.Parse(u.String())
	if err != nil || a[msdsn.Certificate] == "" || config.TLSConfig == nil {
		return config, err
	}
	// The driver would go by the file's extension, and take one that holds no certificate.
	config.TLSConfig.RootCAs, err = trust.Authorities(a[msdsn.Certificate])
	return config, err
}
