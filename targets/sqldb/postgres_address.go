package sqldb

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/redoload/redoload/loader/trust"
)

// postgresAddress holds libpq's connection keywords.
type postgresAddress map[string]string

// errPostgresAddress quotes nothing, since any part of a bad address may be a password.
var errPostgresAddress = errors.New("the address is not postgres://[USER[:PASSWORD]@]HOST[:PORT]/DATABASE[?OPTIONS]; " +
	"put the login in a Validation line, or write its @ / ? and % as %40 %2F %3F and %25")

func parsePostgres(s settings) (postgresAddress, error) {
	scheme, rest, found := strings.Cut(s.Address, "://")
	rest, query, _ := strings.Cut(rest, "?")
	hosts, database, _ := strings.Cut(rest, "/")
	if !found || database == "" || strings.ContainsAny(database, "@/") || strings.Contains(s.Address, "%00") {
		return nil, errPostgresAddress
	}
	a := postgresAddress{"dbname": database}
	if at := strings.LastIndexByte(hosts, '@'); at >= 0 {
		a["user"], a["password"], _ = strings.Cut(hosts[:at], ":")
		hosts = hosts[at+1:]
	}
	var names, ports []string
	for host := range strings.SplitSeq(hosts, ",") {
		name, port, err := net.SplitHostPort(host)
		if err != nil {
			name, port = strings.Trim(host, "[]"), "5432"
		}
		if _, err := strconv.ParseUint(port, 10, 16); err != nil {
			return nil, errPostgresAddress
		}
		names, ports = append(names, name), append(ports, port)
	}
	a["host"], a["port"] = strings.Join(names, ","), strings.Join(ports, ",")
	for key, value := range a {
		var err error
		if a[key], err = url.PathUnescape(value); err != nil {
			return nil, errPostgresAddress
		}
	}
	if err := a.addOptions(s, query, strings.HasPrefix(strings.ToLower(scheme), "jdbc:")); err != nil {
		return nil, err
	}
	if s.login.User != "" {
		a["user"], a["password"] = s.login.User, s.login.Password
	}
	if slices.Contains(strings.Split(a["host"], ","), "") {
		return nil, errPostgresAddress
	}
	for _, key := range []string{"sslrootcert", "sslcert", "sslkey", "passfile"} {
		if path := a[key]; path != "" && path != "system" && !filepath.IsAbs(path) {
			a[key] = filepath.Join(s.dir, path)
		}
	}
	return a, a.settleTLS()
}

func (a postgresAddress) addOptions(s settings, query string, jdbc bool) error {
	known := strings.Fields("user password passfile host port connect_timeout application_name search_path options lock_timeout " +
		"target_session_attrs require_auth channel_binding ssl sslmode sslrootcert sslcert sslkey sslpassword sslsni sslnegotiation")
	java := map[string]string{
		"currentSchema": "search_path", "ApplicationName": "application_name", "connectTimeout": "connect_timeout",
		"channelBinding": "channel_binding", "sslNegotiation": "sslnegotiation", "requireAuth": "require_auth",
	}
	unescape := url.PathUnescape
	if jdbc {
		unescape = url.QueryUnescape
	}
	given := map[string]bool{}
	for option := range strings.SplitSeq(query, "&") {
		key, value, assigned := strings.Cut(option, "=")
		value, err := unescape(value)
		lower := strings.ToLower(key)
		switch key = cmp.Or(java[key], key); {
		case option == "":
		case err != nil || !assigned && key != "ssl":
			return errPostgresAddress
		case key == "targetServerType" && (value == "primary" || value == "master"):
			a["target_session_attrs"] = "read-write"
		case slices.Contains(known, key):
			if given[key] && a[key] != value {
				warnOverruled(key, "a later one replaces it")
			}
			a[key], given[key] = value, true
		case !jdbc || strings.Contains(lower, "ssl") || strings.Contains(lower, "tls") || strings.HasPrefix(lower, "gss") || lower == "currentschema":
			return fmt.Errorf("the address has the unknown option %s; the options are %s", s.nameOf(key), commas(known))
		default:
			s.ignoreJava(key)
		}
	}
	if _, err := strconv.ParseUint(cmp.Or(a["connect_timeout"], "0"), 10, 16); err != nil {
		return errors.New("connect_timeout must be a number of seconds")
	}
	return nil
}

// settleTLS gives every address an sslmode. libpq's default would accept any server, or no TLS at all.
func (a postgresAddress) settleTLS() error {
	ssl, stated := a["ssl"]
	delete(a, "ssl")
	local := !slices.ContainsFunc(strings.Split(a["host"], ","), func(host string) bool {
		return !trust.IsLoopback(host) && !strings.HasPrefix(host, "/")
	})
	switch {
	case ssl != "" && ssl != "true" && ssl != "false":
		return errors.New("the option ssl must be true or false")
	case a["sslmode"] != "":
	case ssl == "false":
		a["sslmode"] = "disable"
	case local && !stated && a["sslrootcert"]+a["sslcert"] == "":
		a["sslmode"] = "prefer"
	default:
		a["sslmode"] = "verify-full"
	}
	if modes := strings.Fields("disable allow prefer require verify-ca verify-full"); !slices.Contains(modes, a["sslmode"]) {
		return errors.New("sslmode must be one of " + commas(modes))
	}
	if (a["sslcert"] == "") != (a["sslkey"] == "") {
		return errors.New("a client certificate needs both sslcert and sslkey")
	}
	mode := a["sslmode"]
	optional := mode == "disable" || mode == "allow" || mode == "prefer"
	if stated && optional == (ssl != "false") {
		warnOverruled("ssl", "sslmode is "+mode)
	}
	// With sslrootcert=system the driver verifies, whatever the mode.
	if authority := a["sslrootcert"]; optional && authority != "" && authority != "system" {
		warnOverruled("sslrootcert", "sslmode="+mode+" verifies nothing")
	}
	if mode == "disable" && a["sslcert"] != "" {
		warnOverruled("sslcert", "TLS is turned off")
	}
	if !optional && slices.ContainsFunc(strings.Split(a["host"], ","), filepath.IsAbs) {
		warnOverruled("sslmode", "a host is a socket's folder, where PostgreSQL has no TLS")
	}
	return nil
}

// keywords is the address in libpq's other form. The driver prints it in errors, so it has no passwords.
func (a postgresAddress) keywords() string {
	var text strings.Builder
	escape := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	for key, value := range a {
		if value != "" && !strings.HasSuffix(key, "password") {
			fmt.Fprintf(&text, "%s='%s' ", key, escape.Replace(value))
		}
	}
	return text.String()
}

func (a postgresAddress) String() string {
	hosts, ports := strings.Split(a["host"], ","), strings.Split(a["port"], ",")
	for i := range hosts {
		hosts[i] = net.JoinHostPort(hosts[i], ports[min(i, len(ports)-1)])
	}
	return a["dbname"] + " at " + strings.Join(hosts, ",")
}
