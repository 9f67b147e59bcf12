package sqldb

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strconv"
	"strings"

	goora "github.com/sijms/go-ora/v2"

	ora "github.com/redoload/redoload/loader/oracle/session"
)

// The most bytes that are bound as they are. A longer value travels as a temporary LOB.
const (
	oracleVarchar = 4000
	oracleRaw     = 2000
)

// oracleConn is a database/sql connection on the session that a source uses too. Each
// execution is a new statement to go-ora: one that is run again keeps the bind
// types of its first run, and its temporary LOBs.
type oracleConn struct {
	o       *oracle
	session *ora.Session
}

// Connect implements driver.Connector.
func (o *oracle) Connect(ctx context.Context) (driver.Conn, error) {
	s, err := o.db.Connect(ctx, ora.Landed)
	if err != nil {
		return nil, fromOracle(err)
	}
	o.sessions.Store(s, true)
	return &oracleConn{o: o, session: s}, nil
}

// Driver implements driver.Connector.
func (*oracle) Driver() driver.Driver { return nil }

func (o *oracle) cut() (found bool) {
	for key := range o.sessions.Range {
		if s, ok := key.(*ora.Session); ok {
			s.Cut()
			found = true
		}
	}
	return found
}

func (c *oracleConn) Close() error {
	c.o.sessions.Delete(c.session)
	return fromOracle(c.session.Close())
}

func (c *oracleConn) Begin() (driver.Tx, error) {
	return c, fromOracle(c.session.Begin(context.Background()))
}

func (c *oracleConn) Commit() error {
	ctx, cancel := c.patiently(context.Background())
	defer cancel()
	return fromOracle(c.session.Commit(ctx))
}

func (c *oracleConn) Rollback() error { return fromOracle(c.session.Rollback()) }

// patiently bounds a wait, since Oracle has no limit on the wait for a row's lock.
func (c *oracleConn) patiently(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, c.o.patience, &oracleError{
		cause: fmt.Errorf("no answer within %s", c.o.patience), passing: true,
		cure: "look in V$SESSION for a BLOCKING_SESSION that holds a lock on the row",
	})
}

// CheckNamedValue lets oracleRows pass.
func (*oracleConn) CheckNamedValue(v *driver.NamedValue) error {
	if _, ok := v.Value.(oracleRows); ok {
		return nil
	}
	return driver.ErrSkip
}

// oracleRows is the one argument that stands for those of many executions, one after another.
type oracleRows struct {
	width int
	args  []any
}

// oracleStatement is SQL whose markers may repeat. One such as :n2 takes national text.
type oracleStatement struct {
	*oracleConn
	text    string
	markers []oracleMarker
}

type oracleMarker struct {
	start, end, arg int
	national        bool
}

func (c *oracleConn) Prepare(text string) (driver.Stmt, error) {
	st := &oracleStatement{oracleConn: c, text: text}
	var quote byte
	for i := range len(text) {
		switch b := text[i]; {
		case b == quote:
			quote = 0
		case quote != 0:
		case b == '"' || b == '\'':
			quote = b
		case b == ':':
			digits, national := strings.CutPrefix(text[i+1:], "n")
			rest := strings.TrimLeft(digits, "0123456789")
			if n, err := strconv.Atoi(digits[:len(digits)-len(rest)]); err == nil {
				st.markers = append(st.markers, oracleMarker{start: i, end: len(text) - len(rest), arg: n - 1, national: national})
			}
		}
	}
	_, err := c.o.facts.Load().text.encode(text)
	return st, err
}

func (*oracleStatement) Close() error  { return nil }
func (*oracleStatement) NumInput() int { return -1 }

func (*oracleStatement) Exec([]driver.Value) (driver.Result, error) {
	return nil, errors.ErrUnsupported
}
func (*oracleStatement) Query([]driver.Value) (driver.Rows, error) { return nil, errors.ErrUnsupported }

func oracleArgs(named []driver.NamedValue) []any {
	args := make([]any, len(named))
	for i := range named {
		args[i] = named[i].Value
	}
	return args
}

// bind returns the SQL for one execution, with a marker of its own for each argument.
// Oracle reads an empty value as NULL, so an empty LOB is written into the SQL.
func (st *oracleStatement) bind(args []any) (text string, binds []any, err error) {
	var out strings.Builder
	from := 0
	for _, m := range st.markers {
		out.WriteString(st.text[from:m.start])
		from = m.end
		arg := args[m.arg]
		switch v := arg.(type) {
		case string:
			if v == "" {
				out.WriteString("EMPTY_CLOB()")
				continue
			}
			if arg, err = st.bindText(v, m.national); err != nil {
				return "", nil, err
			}
		case []byte:
			if len(v) == 0 {
				out.WriteString("EMPTY_BLOB()")
				continue
			}
			if len(v) > oracleRaw {
				arg = goora.Blob{Data: v, Valid: true}
			}
		}
		binds = append(binds, arg)
		out.WriteString(":" + strconv.Itoa(len(binds)))
	}
	return out.String() + st.text[from:], binds, nil
}

func (st *oracleStatement) bindText(text string, national bool) (any, error) {
	switch {
	case national && len(text) > oracleVarchar/2:
		return goora.NClob{String: text, Valid: true}, nil
	case national:
		return goora.NVarChar(text), nil
	}
	size, err := st.o.facts.Load().text.encode(text)
	if max(size, len(text)) > oracleVarchar {
		return goora.Clob{String: text, Valid: true}, err
	}
	return text, err
}

func (st *oracleStatement) ExecContext(ctx context.Context, named []driver.NamedValue) (driver.Result, error) {
	rows := oracleRows{width: len(named), args: oracleArgs(named)}
	if len(named) == 0 { // DDL, or a whole table's rows, which may take any time
		n, err := st.session.Change(ctx, st.text, nil)
		return driver.RowsAffected(n), fromOracle(err)
	} else if many, ok := named[0].Value.(oracleRows); ok {
		rows = many
	}
	var total int64
	var array oracleArray
	flush := func() error {
		if array.rows == 0 {
			return nil
		}
		ctx, cancel := st.patiently(ctx)
		defer cancel()
		n, err := st.session.Change(ctx, array.text, array.binds())
		total, array = total+n, oracleArray{}
		return fromOracle(err)
	}
	for row := range slices.Chunk(rows.args, rows.width) {
		text, binds, err := st.bind(row)
		if err == nil && !array.takes(text, binds) {
			err = flush()
		}
		if err != nil {
			return nil, err
		}
		array.add(text, binds)
	}
	err := flush()
	return driver.RowsAffected(total), err
}

// QueryContext fetches the first row, which alone tells the number of columns.
func (st *oracleStatement) QueryContext(ctx context.Context, named []driver.NamedValue) (driver.Rows, error) {
	text, binds, err := st.bind(oracleArgs(named))
	if err != nil {
		return nil, err
	}
	r := &oracleResult{}
	r.next, r.stop = iter.Pull(func(yield func([]driver.Value) bool) {
		r.err = fromOracle(st.session.Query(ctx, text, binds, func(row []driver.Value) error {
			if !yield(row) {
				return io.EOF
			}
			return nil
		}))
	})
	r.first, _ = r.next()
	r.columns = make([]string, len(r.first))
	return r, r.err
}

type oracleResult struct {
	next    func() ([]driver.Value, bool)
	stop    func()
	columns []string
	first   []driver.Value
	err     error
}

func (r *oracleResult) Columns() []string { return r.columns }

func (r *oracleResult) Close() error {
	r.stop()
	return nil
}

func (r *oracleResult) Next(into []driver.Value) error {
	row := r.first
	if r.first = nil; row == nil {
		if row, _ = r.next(); row == nil {
			return cmp.Or(r.err, io.EOF)
		}
	}
	copy(into, row)
	return nil
}
