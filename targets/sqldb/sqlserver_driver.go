package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"
)

var (
	sqlServerCast   = regexp.MustCompile(`CAST\(@p(\d+) AS (bigint|float|varbinary)`)
	sqlServerInsert = regexp.MustCompile(`^INSERT INTO ((?:\[(?:[^\]]|\]\])*\]\.?)+) \(((?:\[(?:[^\]]|\]\])*\](?:, )?)+)\)`)
)

// sqlServerConnector makes connections on which a change reports its own count.
type sqlServerConnector struct {
	dialect *sqlServer
	config  msdsn.Config
}

func (*sqlServerConnector) Driver() driver.Driver { return &mssql.Driver{} }

// Connect bounds the whole login. The driver's own timeout would bound each statement too.
func (c *sqlServerConnector) Connect(ctx context.Context) (driver.Conn, error) {
	limit := cmp.Or(c.config.DialTimeout, 15*time.Second)
	login, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	late, giveUp := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(login, giveUp)()

	connector := mssql.NewConnectorConfig(c.config)
	connector.Dialer = sqlServerDialer{c.dialect, func(conn net.Conn) { context.AfterFunc(late, func() { _ = conn.Close() }) }}
	conn, err := connector.Connect(login)
	if err != nil {
		if login.Err() != nil {
			err = fmt.Errorf("no login within %s: %w", limit, login.Err())
		}
		return nil, err
	}
	return &sqlServerConn{Conn: conn.(*mssql.Conn), dialect: c.dialect}, nil
}

// sqlServerDialer is told of each connection that it makes.
type sqlServerDialer struct {
	dialect *sqlServer
	made    func(net.Conn)
}

func (d sqlServerDialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if err := d.dialect.address.admits(address); err != nil {
		return nil, err
	}
	conn, err := d.dialect.DialContext(ctx, network, address)
	if err == nil {
		d.made(conn)
	}
	return conn, err
}

type sqlServerConn struct {
	*mssql.Conn
	dialect *sqlServer
}

// PrepareContext has each INSERT, UPDATE and DELETE return @@ROWCOUNT. The driver's count is the
// sum of all in the reply: a trigger's rows could hide a missing one, and NOCOUNT hides them all.
func (c *sqlServerConn) PrepareContext(ctx context.Context, query string) (driver.Stmt, error) {
	if verb, _, _ := strings.Cut(query, " "); verb != "INSERT" && verb != "UPDATE" && verb != "DELETE" {
		return c.Conn.PrepareContext(ctx, query)
	}
	call, err := c.Conn.PrepareContext(ctx, "sp_executesql")
	if err != nil {
		return nil, err
	}
	s := &sqlServerChange{Stmt: call, conn: c.Conn, text: query + "; SET @matched = @@ROWCOUNT", casts: map[int]string{}}
	if table := c.dialect.identityInsert(query); table != "" {
		s.text = fmt.Sprintf("SET IDENTITY_INSERT %[1]s ON; %[2]s; SET IDENTITY_INSERT %[1]s OFF", table, s.text)
	}
	for _, cast := range sqlServerCast.FindAllStringSubmatch(query, -1) {
		n, _ := strconv.Atoi(cast[1])
		s.casts[n] = cast[2]
	}
	return s, nil
}

// identityInsert returns the table of an INSERT that gives its identity column a value; or "".
func (d *sqlServer) identityInsert(query string) string {
	found := sqlServerInsert.FindStringSubmatch(query)
	if found == nil {
		return ""
	}
	if identity := d.known(found[1]).identity; identity == "" || !strings.Contains(d.fold(found[2]), d.fold(d.quote(identity))) {
		return ""
	}
	return found[1]
}

// sqlServerChange declares its parameters itself. The driver declares each by its value's
// length, and NULL as text, so that the server would compile nearly every statement anew.
type sqlServerChange struct {
	driver.Stmt
	conn *mssql.Conn
	text string
	// casts has the types of the parameters that are not sent as text, by their numbers.
	casts map[int]string
}

func (s *sqlServerChange) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	call := make([]driver.NamedValue, 2, len(args)+3)
	var declarations strings.Builder
	for _, arg := range args {
		var declared string
		declared, arg.Value = sqlServerParameter(arg.Value, s.casts[arg.Ordinal])
		arg.Name = "p" + strconv.Itoa(arg.Ordinal)
		declarations.WriteString("@" + arg.Name + " " + declared + ", ")
		call = append(call, arg)
	}
	matched := int64(-1)
	out := driver.NamedValue{Name: "matched", Value: sql.Out{Dest: &matched}}
	if err := s.conn.CheckNamedValue(&out); err != nil {
		return nil, err
	}
	call[0].Value, call[1].Value = s.text, declarations.String()+"@matched bigint OUTPUT"
	if _, err := s.Stmt.(driver.StmtExecContext).ExecContext(ctx, append(call, out)); err != nil {
		return nil, err
	}
	if matched < 0 {
		return nil, fmt.Errorf("the server did not say how many rows it changed: %.80s", s.text)
	}
	return driver.RowsAffected(matched), nil
}

// sqlServerParameter returns a type that holds all of a value, and the value as the driver needs it.
func sqlServerParameter(value any, cast string) (declared string, bound any) {
	switch v := value.(type) {
	case int64:
		return "bigint", value
	case float64:
		return "float", value
	case bool:
		return "bit", value
	case []byte:
		if len(v) > 8000 {
			return "varbinary(max)", value
		}
		return "varbinary(8000)", sqlServerBytes(v)
	case string:
		if len(v) > 4000 {
			return "nvarchar(max)", value
		}
		return "nvarchar(4000)", value
	case nil:
		switch cast {
		case "bigint":
			return cast, sql.NullInt64{}
		case "float":
			return cast, sql.NullFloat64{}
		case "varbinary":
			return "varbinary(8000)", []byte(nil)
		}
		return "nvarchar(4000)", sql.NullString{}
	}
	return "nvarchar(max)", value
}

// sqlServerBytes keeps an empty value from being sent as NULL.
func sqlServerBytes(value []byte) []byte {
	if value == nil {
		return []byte{}
	}
	return value
}
