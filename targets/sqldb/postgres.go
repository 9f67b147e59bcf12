package sqldb

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/redoload/redoload/loader/change"
)

// postgres is the dialect of PostgreSQL 12 and later.
type postgres struct {
	standard
	address   postgresAddress
	textTimes bool
	// deferredKeys has the primary keys that could be deferred, by table.
	deferredKeys map[tableName]string
}

func newPostgres(s settings) (dialect, error) {
	address, err := parsePostgres(s)
	if err != nil {
		return nil, err
	}
	p := &postgres{address: address, textTimes: s.TextTimes, deferredKeys: map[tableName]string{}}
	p.standard = standard{self: p, schema: s.Schema, mostArguments: 65535, mostRows: 64}
	return p, nil
}

func (p *postgres) String() string {
	return cmp.Or(p.alias, "the PostgreSQL database "+p.address.String())
}

func (p *postgres) open(access) (*sql.DB, error) {
	var options pgx.ParseConfigOptions
	options.GetSSLPassword = func(context.Context) string { return p.address["sslpassword"] }
	config, err := pgx.ParseConfigWithOptions(p.address.keywords(), options)
	if err != nil {
		return nil, change.Errorf(change.Misconfigured, "the address of %s cannot be used: %w", p, cmp.Or(errors.Unwrap(err), err)).
			WithCure("check its options; certificates and keys must be PEM files")
	}
	config.Password = cmp.Or(p.address["password"], config.Password)
	config.DialFunc, config.ConnectTimeout = p.DialContext, cmp.Or(config.ConnectTimeout, connectLimit)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "redoload")
	if config.ValidateConnect == nil && strings.Contains(p.address["host"], ",") {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
	return stdlib.OpenDB(*config), nil
}

// postgresSettings overrules what a role or a database may have set. With row_security off, a policy gives an
// error instead of hiding rows. The keep-alives free the lock of a loader whose host has died. A low
// random_page_cost keeps a batch of updates on the key's index.
const postgresSettings = `SELECT COUNT(set_config(name, value, false)) FROM (VALUES
	('client_encoding', 'UTF8'), ('DateStyle', 'ISO, YMD'), ('TimeZone', 'UTC'), ('standard_conforming_strings', 'on'), ('array_nulls', 'on'),
	('extra_float_digits', '3'), ('default_transaction_isolation', 'read committed'), ('row_security', 'off'), ('jit', 'off'),
	('random_page_cost', '1.1'), ('tcp_keepalives_idle', '30'), ('tcp_keepalives_interval', '10'), ('tcp_keepalives_count', '6'),
	('lock_timeout', COALESCE(NULLIF(current_setting('lock_timeout'), '0'), '60s')),
	('synchronous_commit', COALESCE(NULLIF(current_setting('synchronous_commit'), 'off'), 'local'))) s (name, value)`

func (p *postgres) start(ctx context.Context, conn *sql.Conn) error {
	var version, settings int
	var encoding, schema string
	err := conn.QueryRowContext(ctx, `SELECT CAST(current_setting('server_version_num') AS integer), current_setting('server_encoding'),
		COALESCE((SELECT CAST(nspname AS text) FROM pg_namespace WHERE nspname = COALESCE(NULLIF(CAST($1 AS text), ''), current_schema())), '')`,
		p.schema).Scan(&version, &encoding, &schema)
	switch {
	case err != nil:
		return err
	case version < 120000:
		return change.Stopf("%s is older than PostgreSQL 12", p).WithCure("use a newer server")
	case encoding != "UTF8":
		return change.Stopf("%s has the encoding %s, which cannot hold all text", p, encoding).
			WithCure("use a database that was created with ENCODING 'UTF8'")
	case schema == "":
		return change.Stopf("%s has no schema %s", p, cmp.Or(p.schema, "of its search_path that the login may use")).
			WithCure("create the schema and grant USAGE and CREATE on it, or name another with sql~schema")
	}
	// Without a schema, a name could find a table further down the search path.
	p.schema = schema
	return conn.QueryRowContext(ctx, postgresSettings).Scan(&settings)
}

// traits defers the constraints that allow it, since the source's rows may break them until their transaction ends.
// Not so a primary key: while two rows shared a key, an update would change both.
func (p *postgres) traits() traits {
	t := p.standard.traits()
	t.errorSpoils, t.opening = true, []string{"SET CONSTRAINTS ALL DEFERRED"}
	if len(p.deferredKeys) > 0 {
		t.opening = append(t.opening, "SET CONSTRAINTS "+commas(slices.Sorted(maps.Values(p.deferredKeys)))+" IMMEDIATE")
	}
	return t
}

func (p *postgres) diagnose(err error) (fault, string) {
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		return diagnosePostgres(e.Code)
	}
	_, unverified := errors.AsType[*tls.CertificateVerificationError](err)
	_, unknown := errors.AsType[x509.UnknownAuthorityError](err)
	failed, _ := errors.AsType[*net.OpError](err)
	_, network := errors.AsType[net.Error](err)
	mayBePlain := p.address["sslmode"] == "prefer" || p.address["sslmode"] == "allow"
	switch text := err.Error(); {
	case unverified || unknown:
		return faultOther, "name the server's authority with sslrootcert=FILE, and the host as its certificate does; sslmode=require turns the check off"
	case strings.Contains(text, "server refused TLS") && !mayBePlain:
		return faultOther, "turn TLS on in the server, or accept a plain connection with sslmode=disable"
	case failed != nil && failed.Op == "remote error":
		return faultOther, "give a client certificate that the server trusts, with sslcert=FILE and sslkey=FILE"
	case network, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, driver.ErrBadConn),
		errors.Is(err, pgconn.ErrConnClosed), errors.Is(err, pgconn.ErrReadOnlyConnection):
		return faultPassing, cureReach
	}
	return faultOther, ""
}

const cureReach = "check that the server runs, and that this host can reach it"

// diagnosePostgres sorts an SQLSTATE.
func diagnosePostgres(state string) (fault, string) {
	switch state {
	case "23505":
		return faultDuplicate, cureDrift
	case "23503", "23001":
		return faultReference, "load the parent table too, or drop the target's foreign key"
	case "54000", "P0001":
		return faultRow, ""
	case "40001", "40P01", "55P03":
		return faultPassing, "end the other session that locks these tables; pg_stat_activity shows it"
	case "25006":
		return faultPassing, "name the primary server, and a login that is not read-only"
	case "53300", "57P01", "57P02", "57P03", "57P05", "25P03":
		return faultPassing, cureReach
	case "28P01", "28000":
		return faultOther, "check the login in the Validation line or the address, any client certificate, and the server's pg_hba.conf"
	case "3D000":
		return faultOther, "create the database, or correct its name in the address"
	case "42501":
		return faultOther, "grant the login USAGE and CREATE on the schema, TEMPORARY on the database, and SELECT, INSERT, UPDATE and DELETE on the tables"
	case "57014":
		return faultOther, "if statement_timeout has ended it, raise that for this login"
	case "53100":
		return faultOther, "free some space on the server, and run again"
	}
	switch state[:min(2, len(state))] {
	case "08":
		return faultPassing, cureReach
	case "22", "23":
		return faultRow, ""
	}
	return faultOther, ""
}

func (*postgres) marker(n int) string { return fmt.Sprintf("$%d", n) }

// postgresCast names a column's type without a length, since a cast to one cuts or rounds in silence.
func postgresCast(c *layoutColumn) string {
	if c.storage.padded {
		return "bpchar"
	}
	return cmp.Or(map[class]string{
		classInteger: "bigint", classDecimal: "numeric", classFloat: "float8", classBoolean: "boolean", classBinary: "bytea",
		classDate: "date", classTimestamp: "timestamp", classZoned: "timestamptz",
	}[c.storage.class], "text")
}

func (*postgres) typed(marker string, c *layoutColumn) string {
	if c.storage.class == classBoolean {
		marker = "CAST(" + marker + " AS integer)"
	}
	return "CAST(" + marker + " AS " + postgresCast(c) + ")"
}

func (*postgres) equal(column, value string, c *layoutColumn) string {
	if strings.HasSuffix(c.declared, postgresLoose) {
		return fmt.Sprintf(`%s COLLATE "C" = %s`, column, value)
	}
	return column + " = " + value
}

func (p *postgres) firstRow(table tableName, condition string) string {
	return "SELECT 1 FROM " + p.table(table) + " WHERE " + condition + " LIMIT 1"
}

// oneOf needs the tableoid, since each partition counts its ctids anew.
func (p *postgres) oneOf(table *layout, condition string) (top, where string, err error) {
	return "", fmt.Sprintf("(tableoid, ctid) = (SELECT tableoid, ctid FROM %s WHERE %s LIMIT 1)", p.table(table.name), condition), nil
}

func (p *postgres) alterColumn(table *layout, column *layoutColumn, declared string) []string {
	return []string{fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s TYPE %s%s", p.table(table.name), p.quote(column.name), declared, column.attributes)}
}

func (*postgres) ownTypes() (name, integer, text string) { return "text", "bigint", "text" }

func (*postgres) preamble() string { return "SET client_encoding = 'UTF8';" }
