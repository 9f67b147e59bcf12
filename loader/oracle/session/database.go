// Package session logs in to an Oracle database through go-ora and runs
// statements on one pinned connection. Its errors say whether another try may
// help, and never hold the password.
package session

import (
	"context"
	"crypto/tls"
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	goora "github.com/sijms/go-ora/v2"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/trust"
)

const (
	defaultPrefetch = 2000
	// chosenPrefetch is the count that go-ora reads as "choose for me".
	chosenPrefetch = 25
	loginLimit     = 45 * time.Second
)

// Database is a database that can be logged in to. It is safe for concurrent use.
type Database struct {
	oracle    grammar.Oracle
	addresses []address
	wallet    wallet
	// credentials is a function so that no way of printing a Database shows the password.
	credentials func() *url.Userinfo
	prefetch    int
	loginLimit  time.Duration
	downstream  bool
}

// Where is the container that a session works in.
type Where uint8

// The containers.
const (
	// Mining is CDB$ROOT where that can be reached, and else the tables' container.
	Mining Where = iota
	// Tables is oracle~pdb, or without it the container that the login lands in.
	Tables
	// Landed is where the login lands. The session asks nothing, and so has no Facts.
	Landed
)

// New checks the settings and reads the wallet. It does not connect.
func New(oracle grammar.Oracle) (*Database, error) {
	c := oracle.Connection
	addresses, err := parseConnect(c.Connect)
	if err == nil {
		err = protect(addresses, c)
	}
	if err != nil {
		place := ""
		if c.At.File != "" {
			place = c.At.String() + ": "
		}
		return nil, change.Errorf(change.Misconfigured, "%soracle~connect %w", place, err)
	}
	switch {
	case c.User == "" || c.Password == "":
		// go-ora would silently log in as the operating system's user.
		return nil, change.Errorf(change.Misconfigured, "oracle~connect needs both oracle~user and oracle~password")
	case strings.Contains(c.User, "/"):
		return nil, change.Errorf(change.Misconfigured, `oracle~user holds a "/"`).
			WithCure("give the name alone, and the password in oracle~password")
	case !regexp.MustCompile(`^[\w$#]*$`).MatchString(oracle.PDB):
		return nil, change.Errorf(change.Misconfigured, "oracle~pdb %q is not the name of a pluggable database", oracle.PDB)
	}
	w, err := loadWallet(c)
	if err != nil {
		return nil, err
	}
	oracle.Connection.Password = ""
	return &Database{
		oracle: oracle, addresses: addresses, wallet: w, prefetch: defaultPrefetch, loginLimit: loginLimit,
		credentials: func() *url.Userinfo { return url.UserPassword(c.User, c.Password) },
	}, nil
}

// String names the hosts and services.
func (d *Database) String() string {
	names := make([]string, len(d.addresses))
	for i, a := range d.addresses {
		names[i] = a.String()
	}
	return strings.Join(slices.Compact(names), ", ")
}

// WithPrefetch returns the same database, whose sessions fetch that many rows in
// a round trip. All of them are in memory at once, so ask for few where there are LOBs.
func (d *Database) WithPrefetch(rows int) *Database {
	copied := *d
	copied.prefetch = max(rows, 1)
	if rows == chosenPrefetch {
		copied.prefetch--
	}
	return &copied
}

// WithRemoteTLS returns the same database, reached by TLS at each address
// that is not on this machine and does not name a protocol itself.
// One on this machine may then not redirect to another.
func (d *Database) WithRemoteTLS() *Database {
	copied := *d
	copied.addresses = slices.Clone(d.addresses)
	for i, a := range copied.addresses {
		if a.protocol == "" && !a.secure {
			local := trust.IsLoopback(a.host)
			copied.addresses[i].secure, copied.addresses[i].local = !local, local
		}
	}
	return &copied
}

// Connect logs in at the first address that is available, checks that this is
// the database of the control file, and moves to the container. A refused login
// is not tried at further addresses, since repeats can lock the account.
func (d *Database) Connect(ctx context.Context, where Where) (*Session, error) {
	var failures []error
	for _, a := range d.addresses {
		s, err := d.connectTo(ctx, a, where)
		if err != nil && d.downstream && ctx.Err() == nil {
			err = ofDownstream(err)
		}
		if err == nil || ctx.Err() != nil || change.KindOf(err) != change.Passing {
			return s, err
		}
		failures = append(failures, err)
	}
	return nil, &change.Error{Kind: change.Passing, Cause: errors.Join(failures...)}
}

func (d *Database) connectTo(ctx context.Context, a address, where Where) (*Session, error) {
	bounded, cancel := context.WithTimeout(ctx, d.loginLimit)
	defer cancel()
	s := &Session{socket: &socket{secure: a.secure, local: a.local}}
	err := s.interruptibly(bounded, func() error { return s.login(d.url(a), d.wallet.config(a)) })
	if err != nil {
		s.socket.close()
		err = loginError(err, a, d.oracle.Connection.User)
	} else if where != Landed {
		err = s.settle(bounded, d.oracle, where, d.downstream)
	}
	switch {
	case err == nil:
		return s, nil
	case ctx.Err() != nil:
		err = context.Cause(ctx)
	case bounded.Err() != nil:
		err = change.Errorf(change.Passing, "log in to %s: no answer within %s", a, d.loginLimit)
	}
	_ = s.Close()
	return nil, err
}

// login uses a connector of its own, because go-ora keeps the first database's
// character set in a shared one.
func (s *Session) login(url string, config *tls.Config) error {
	connector := goora.NewConnector(url).(*goora.OracleConnector)
	connector.Dialer(s.socket)
	connector.WithTLSConfig(config)
	return guarded(func() error {
		conn, err := connector.Connect(context.Background())
		s.conn, _ = conn.(*goora.Connection)
		return err
	})
}

// url holds the password. Every part is escaped, so go-ora has no parse error to quote it in.
func (d *Database) url(a address) string {
	options := url.Values{
		"connStr":       {a.descriptor()},
		"PREFETCH_ROWS": {strconv.Itoa(d.prefetch)},
		"PROGRAM":       {"redoload"},
		"SSL":           {strconv.FormatBool(a.secure)},
	}
	if a.sid != "" {
		options.Set("SID", a.sid)
	}
	u := url.URL{Scheme: "oracle", User: d.credentials(), Host: ":0", Path: "/" + a.service, RawQuery: options.Encode()}
	return u.String()
}
