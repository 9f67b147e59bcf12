package sqldb

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"strings"
	"unicode/utf8"

	driver "github.com/go-sql-driver/mysql"

	"github.com/redoload/redoload/loader/change"
)

// mysql is the dialect of MySQL and MariaDB.
type mysql struct {
	standard
	address                   *mysqlAddress
	decimalNumbers, textTimes bool

	// The rest is learnt from the server.
	isMariaDB bool
	// exact is the collation that tells all texts apart.
	exact string
	// packet is the most bytes in one value.
	packet int
	// refusesFiles says that LOAD DATA LOCAL has turned out to be forbidden.
	refusesFiles bool
	parents      mysqlParents
}

func newMySQL(s settings) (dialect, error) {
	address, err := parseMySQL(s)
	if err != nil {
		return nil, err
	}
	m := &mysql{address: address, decimalNumbers: s.DecimalNumbers, textTimes: s.TextTimes}
	m.standard = standard{self: m, schema: s.Schema, mostArguments: 65535, mostRows: 512}
	return m, nil
}

func (m *mysql) database() string { return cmp.Or(m.schema, m.address.config.DBName) }

func (m *mysql) home(context.Context, *sql.Conn) (string, error) { return m.database(), nil }

func (m *mysql) String() string {
	return cmp.Or(m.alias, fmt.Sprintf("the MySQL database %s at %s", m.database(), m.address.config.Addr))
}

func (m *mysql) open(access) (*sql.DB, error) {
	config, err := m.address.withTLS()
	if err != nil {
		return nil, err
	}
	// A schema that does not exist then fails at the login.
	config.DBName, config.DialFunc = m.database(), m.DialContext
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func (m *mysql) start(ctx context.Context, conn *sql.Conn) error {
	err := conn.QueryRowContext(ctx, `SELECT collation_name, @@max_allowed_packet, VERSION() LIKE '%MariaDB%'
		FROM information_schema.collations WHERE collation_name IN ('utf8mb4_nopad_bin', 'utf8mb4_0900_bin') ORDER BY 1 DESC LIMIT 1`).
		Scan(&m.exact, &m.packet, &m.isMariaDB)
	if errors.Is(err, sql.ErrNoRows) {
		return change.Stopf("%s has no collation that keeps all distinct keys apart", m).WithCure("use MySQL 8.0.17, MariaDB 10.5, or a later one")
	} else if err != nil {
		return err
	}
	names := "SET NAMES utf8mb4 COLLATE "
	if m.alias != "" { // an ODBC driver sets the character set, and forbids that statement
		names = "SET collation_connection = "
	}
	// Without autocommit, what follows a DDL statement is in a transaction again.
	_, err = conn.ExecContext(ctx, names+m.exact+`, autocommit = 0, completion_type = 0, time_zone = '+00:00',
		sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', sql_notes = 1, sql_safe_updates = 0,
		sql_select_limit = 18446744073709551615, sql_auto_is_null = 0, unique_checks = 1, innodb_lock_wait_timeout = 30, lock_wait_timeout = 30`)
	if err == nil && m.isMariaDB {
		// Otherwise a table is refused if its widest possible row would not fit a page. A row that does not fit still fails.
		_, err = conn.ExecContext(ctx, "SET innodb_strict_mode = 0")
	}
	if err == nil {
		// A read must see what was committed while the transaction waited for a lock.
		_, err = conn.ExecContext(ctx, "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED")
	}
	return err
}

func (m *mysql) traits() traits {
	t := m.standard.traits()
	t.ddlCommits, t.looseParents, t.release = true, true, ""
	return t
}

func (m *mysql) diagnose(err error) (fault, string) {
	if e, ok := errors.AsType[*driver.MySQLError](err); ok {
		return mysqlFault(e)
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, unreadable := errors.AsType[*fs.PathError](err)
	_, network := errors.AsType[net.Error](err)
	switch {
	case untrusted:
		return faultOther, "name the server's authority with ssl-ca=FILE; sslMode=VERIFY_CA skips the host's name, and sslMode=REQUIRED verifies nothing"
	case unreadable:
		return faultOther, "correct the path in the address"
	case errors.Is(err, driver.ErrNoTLS):
		return faultOther, "set up TLS on the server, or send everything in the clear with sslMode=DISABLED"
	case errors.Is(err, driver.ErrPktTooLarge):
		return faultOther, mysqlRaisePacket
	case network, errors.Is(err, driver.ErrInvalidConn), errors.Is(err, sqldriver.ErrBadConn), errors.Is(err, sql.ErrConnDone),
		errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return faultPassing, "check that the server runs, and can be reached at this address"
	}
	return faultOther, ""
}

const mysqlRaisePacket = "raise max_allowed_packet on the server"

func mysqlFault(e *driver.MySQLError) (fault, string) {
	switch e.Number {
	case 1062, 1586:
		return faultDuplicate, ""
	case 1216, 1217, 1451, 1452, 1761, 1762:
		return faultReference, ""
	// NULL, range, truncation, a bad value, a trigger's SIGNAL, and each server's CHECK.
	case 1048, 1264, 1265, 1292, 1366, 1406, 1644, 3819, 3854, 3988, 4025:
		return faultRow, ""
	case 1205, 1213, 1020:
		return faultPassing, "let the other session that uses these tables finish its transaction"
	// Too many connections, a shutdown, a killed query or connection, a lost or idle one, and a cluster's node that is not ready.
	case 1040, 1203, 1053, 1317, 1927, 1158, 1159, 1160, 1161, 4031, 1047:
		return faultPassing, ""
	case 1290, 1792, 1836:
		return faultPassing, "name a server that is not read-only"
	case 1045, 1698, 1130:
		return faultOther, "check the user and password, the hosts that the account allows, and whether it requires TLS"
	case 1044, 1049:
		return faultOther, "create the database or correct its name, and grant this user its rights there"
	case 1142, 1143:
		return faultOther, "GRANT SELECT, INSERT, UPDATE, DELETE, CREATE, ALTER, INDEX, TRIGGER on the database to this user"
	case 1153:
		return faultOther, mysqlRaisePacket
	case 1118:
		return faultRow, "the row is too wide for InnoDB: give its columns narrower types, or use a server with a larger innodb_page_size"
	case 1665:
		return faultOther, "set binlog_format to ROW or MIXED"
	case 3159:
		return faultOther, "the server requires TLS: take sslMode=DISABLED out of the address"
	}
	return faultOther, ""
}

// fold holds for tables too, since whether their case counts depends on the server's file system.
func (*mysql) fold(name string) string { return strings.ToLower(name) }

func (*mysql) checkName(name string, _ bool) error {
	switch {
	case utf8.RuneCountInString(name) > 64:
		return errors.New("a name in MySQL has up to 64 characters")
	case strings.TrimRight(name, " \t\n\v\f\r") != name:
		return errors.New("a name in MySQL cannot end in a space")
	case strings.ContainsFunc(name, func(r rune) bool { return r == 0 || r > 0xFFFF }):
		return errors.New("a name in MySQL cannot hold U+0000 or a character beyond U+FFFF")
	}
	return nil
}

func (*mysql) quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (m *mysql) equal(column, value string, c *layoutColumn) string {
	if value = m.cast(value, c); c.storage.class == classText && mysqlMerges(c.declared) {
		value += " COLLATE " + m.exact
	}
	return column + " = " + value
}

// cast gives a value its column's type. A decimal that stayed text could be compared as a float, and match its neighbours.
func (*mysql) cast(value string, c *layoutColumn) string {
	switch s := c.storage; {
	case s.class == classDecimal:
		return fmt.Sprintf("CAST(%s AS DECIMAL(%d,%d))", value, s.precision, s.scale)
	case s.class == classBinary:
		return "CAST(" + value + " AS BINARY)"
	case s.class == classTimestamp || s.class == classDate:
		return fmt.Sprintf("CAST(%s AS DATETIME(%d))", value, s.scale)
	case s.class == classText && s.padded:
		return "RTRIM(" + value + ")" // as a CHAR is read
	case s.class == classText:
		return "CONCAT(" + value + ")" // a bare marker is a CHAR, which a derived table strips of trailing spaces
	}
	return value
}

func (*mysql) oneOf(_ *layout, condition string) (top, where string, err error) {
	return "", condition + " LIMIT 1", nil
}

func (m *mysql) firstRow(table tableName, condition string) string {
	return "SELECT 1 FROM " + m.table(table) + " WHERE " + condition + " LIMIT 1"
}

func (*mysql) preamble() string { return "SET NAMES utf8mb4;" }
