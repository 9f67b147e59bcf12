package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/redoload/redoload/loader/change"
	ora "github.com/redoload/redoload/loader/oracle/session"
)

// oracle is the dialect of an Oracle database, from 11.2 on.
type oracle struct {
	standard
	db        *ora.Database
	textTimes bool
	// facts are those of a usual database until there is a connection.
	facts atomic.Pointer[oracleFacts]
	// patience is how long a change of rows, or a commit, may take.
	patience time.Duration
	// sessions has each open *ora.Session as a key.
	sessions sync.Map
}

type oracleFacts struct {
	// release is 1202 for 12.2.
	release        int
	owner          string
	text, national oracleCharset
}

func newOracle(s settings) (dialect, error) {
	db, err := oracleDatabase(s)
	if err != nil {
		return nil, err
	}
	o := &oracle{db: db, textTimes: s.TextTimes, patience: 5 * time.Minute}
	o.standard = standard{self: o, schema: s.Schema, mostArguments: 65535, mostRows: 1}
	o.facts.Store(&oracleFacts{release: 1900, text: newOracleCharset(change.AL32UTF8), national: newOracleCharset(change.AL16UTF16)})
	return o, nil
}

func (o *oracle) String() string { return cmp.Or(o.alias, "the Oracle database "+o.db.String()) }

func (o *oracle) open(access) (*sql.DB, error) { return sql.OpenDB(o), nil }

// start overrides what a logon trigger or the instance may have set.
func (o *oracle) start(ctx context.Context, conn *sql.Conn) error {
	for _, setting := range []string{
		"NLS_NUMERIC_CHARACTERS = '.,'", "NLS_CALENDAR = 'GREGORIAN'", "NLS_COMP = 'BINARY'", "NLS_SORT = 'BINARY'",
		"TIME_ZONE = '+00:00'", "DDL_LOCK_TIMEOUT = 30", "COMMIT_WAIT = WAIT",
	} {
		if _, err := conn.ExecContext(ctx, "ALTER SESSION SET "+setting); err != nil {
			return err
		}
	}
	var version, owner string
	var text, national change.Charset
	err := conn.QueryRowContext(ctx, `SELECT version, SYS_CONTEXT('USERENV', 'CURRENT_SCHEMA'), NLS_CHARSET_ID('CHAR_CS'), NLS_CHARSET_ID('NCHAR_CS')
		FROM product_component_version WHERE product LIKE 'Oracle%'`).Scan(&version, &owner, &text, &national)
	if err != nil {
		return err
	}
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil {
		return fmt.Errorf("its version %q is not a number: %w", version, err)
	}
	if o.schema != "" {
		owner = o.schema
	}
	o.facts.Store(&oracleFacts{release: major*100 + minor, owner: owner, text: newOracleCharset(text), national: newOracleCharset(national)})
	return nil
}

func (*oracle) traits() traits {
	return traits{ddlCommits: true, upperCase: true, savepoint: "SAVEPOINT redoload", undo: "ROLLBACK TO SAVEPOINT redoload"}
}

func (o *oracle) home(context.Context, *sql.Conn) (string, error) { return o.facts.Load().owner, nil }

func (*oracle) fold(name string) string { return name }

func (o *oracle) checkName(name string, _ bool) error {
	facts, most := o.facts.Load(), 128
	if facts.release < 1202 {
		most = 30
	}
	size, err := facts.text.encode(name)
	switch {
	case err != nil:
		return err
	case name == "" || strings.ContainsAny(name, "\"\x00"):
		return errors.New("a name in Oracle cannot be empty, or hold a double quote or U+0000")
	case name == "ROWID":
		return errors.New("the name ROWID is Oracle's own")
	case size > most:
		return fmt.Errorf("it has %d bytes, and a name in this Oracle database holds %d", size, most)
	}
	return nil
}

func (*oracle) marker(n int) string { return ":" + strconv.Itoa(n) }

// equal also compares what = passes over: a timestamp's zone, and what a collation ignores.
func (*oracle) equal(column, value string, c *layoutColumn) string {
	switch {
	case oracleKind(c.declared) == oracleZoned:
		return fmt.Sprintf("%[1]s = %[2]s AND TO_CHAR(%[1]s, 'TZR') = TO_CHAR(%[2]s, 'TZR')", column, value)
	case strings.Contains(c.declared, " COLLATE "):
		return column + " COLLATE BINARY = " + value
	}
	return column + " = " + value
}

// contents adds the lengths, since go-ora reads an empty LOB as NULL.
func (*oracle) contents(columns []string) string {
	return commas(columns) + ", LENGTH(" + strings.Join(columns, "), LENGTH(") + ")"
}

func (o *oracle) firstRow(table tableName, condition string) string {
	return "SELECT 1 FROM " + o.table(table) + " WHERE (" + condition + ") AND ROWNUM = 1"
}

func (*oracle) oneOf(_ *layout, condition string) (top, where string, err error) {
	return "", condition + " AND ROWNUM = 1", nil
}

// searchIndex keeps within the largest key of a 4 KB block.
func (o *oracle) searchIndex(index string, m *change.Map) string {
	var names []string
	room := 3000
	for i := range m.Columns {
		c := &m.Columns[i]
		if size := 24 + 4*c.Length; size <= room && len(names) < 8 && c.Type != change.TimestampZoned && c.Type != change.URowID && !c.IsLong() {
			names, room = append(names, o.quote(c.Name)), room-size
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("CREATE INDEX %s ON %s (%s)", o.table(tableName{m.Schema, index}), o.table(tableOf(m)), commas(names))
}

// alterColumn cannot change the kind of a column that holds values.
func (o *oracle) alterColumn(table *layout, column *layoutColumn, declared string) []string {
	if from, to := oracleKind(column.declared), oracleKind(declared); from != to && from+"/"+to != "CHAR/VARCHAR2" && from+"/"+to != "DATE/TIMESTAMP" {
		return nil
	}
	return []string{fmt.Sprintf("ALTER TABLE %s MODIFY (%s %s)", o.table(table.name), o.quote(column.name), declared)}
}

func (o *oracle) allowNull(table *layout, column *layoutColumn) []string {
	return []string{fmt.Sprintf("ALTER TABLE %s MODIFY (%s NULL)", o.table(table.name), o.quote(column.name))}
}

func (*oracle) ownTypes() (name, integer, text string) {
	return "VARCHAR2(400 CHAR)", "NUMBER(19)", "CLOB"
}

// each runs a statement for every row of a batch, with array binds.
func (*oracle) each(ctx context.Context, s *session, b *batch, text string) (int64, error) {
	return s.exec(ctx, s.statement(text), oracleRows{width: b.width(), args: b.args})
}

func (o *oracle) insertAll(ctx context.Context, s *session, b *batch) (int64, error) {
	return o.each(ctx, s, b, o.insertText(b.table, b.set, 1))
}

func (o *oracle) updateAll(ctx context.Context, s *session, b *batch) (int64, error) {
	m := &markers{syntax: o}
	return o.each(ctx, s, b, fmt.Sprintf("UPDATE %s SET %s WHERE %s", o.table(b.table), m.assign(b.set), m.match(b.key)))
}

func (o *oracle) deleteAll(ctx context.Context, s *session, b *batch) (int64, error) {
	return o.each(ctx, s, b, "DELETE FROM "+o.table(b.table)+" WHERE "+(&markers{syntax: o}).match(b.key))
}

func (*oracle) preamble() string { return "SET DEFINE OFF" }
