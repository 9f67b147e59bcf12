package sqldb

import (
	"context"
	"database/sql/driver"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// odbcConnector makes connections that take the markers of any dialect. They pass on no context,
// since the driver's only use of one can leave a query running.
type odbcConnector struct{ o *odbc }

func (c odbcConnector) Driver() driver.Driver { return c.o.manager }

func (c odbcConnector) Connect(context.Context) (driver.Conn, error) {
	conn, err := c.o.manager.Open(c.o.address.text + c.o.behind.options)
	if err != nil {
		return nil, odbcRefusal{err, c.o.address.secrets}
	}
	// This matches what is quoted, or else a marker and its number.
	quoted := `'[^']*'|"[^"]*"|` + "`[^`]*`" + `|\[(?:[^\]]|\]\])*\]`
	return &odbcConn{Conn: conn, o: c.o, tokens: regexp.MustCompile(quoted + `|(?:\$|@p|:n?|\?)(\d+)|\?`)}, nil
}

type odbcConn struct {
	driver.Conn
	o      *odbc
	tokens *regexp.Regexp
}

// odbcStatement is SQL that is cut at its markers.
type odbcStatement struct {
	conn *odbcConn
	// pieces has one more than order, which says which argument each marker takes.
	pieces []string
	order  []int
	// usual is prepared with a ? for each marker, when it is first needed.
	usual driver.Stmt
}

func (c *odbcConn) Prepare(text string) (driver.Stmt, error) {
	st, done := &odbcStatement{conn: c}, 0
	for _, at := range c.tokens.FindAllStringSubmatchIndex(text, -1) {
		n := len(st.order) + 1
		if at[2] >= 0 {
			n, _ = strconv.Atoi(text[at[2]:at[3]])
		} else if text[at[0]] != '?' {
			continue
		}
		st.pieces, st.order, done = append(st.pieces, text[done:at[0]]), append(st.order, n-1), at[1]
	}
	st.pieces = append(st.pieces, text[done:])
	return st, nil
}

func (*odbcStatement) NumInput() int { return -1 }

func (st *odbcStatement) Close() error {
	if st.usual == nil {
		return nil
	}
	return st.usual.Close()
}

// literal returns what stands in the SQL for an empty value, or "" for one that is bound.
func (st *odbcStatement) literal(arg driver.Value) string {
	if data, ok := arg.([]byte); ok && len(data) == 0 {
		return st.conn.o.behind.noBytes
	} else if text, ok := arg.(string); ok && text == "" {
		return st.conn.o.behind.noText
	}
	return ""
}

// run prepares the statement for its arguments, and calls use. Rows that are open outlast their statement.
func (st *odbcStatement) run(args []driver.Value, use func(driver.Stmt, []driver.Value) error) (err error) {
	bound := make([]driver.Value, 0, len(st.order))
	for _, n := range st.order {
		if st.literal(args[n]) == "" {
			bound = append(bound, args[n])
		}
	}
	isUsual := len(bound) == len(st.order)
	if isUsual && st.usual != nil {
		return use(st.usual, bound)
	}
	var text strings.Builder
	for i, n := range st.order {
		if text.WriteString(st.pieces[i]); st.literal(args[n]) == "" {
			text.WriteByte('?')
		}
		text.WriteString(st.literal(args[n]))
	}
	prepared, err := st.conn.Conn.Prepare(text.String() + st.pieces[len(st.order)])
	if err != nil {
		return err
	}
	if isUsual {
		st.usual = prepared
	} else {
		defer prepared.Close()
	}
	return use(prepared, bound)
}

func (st *odbcStatement) Exec(args []driver.Value) (result driver.Result, err error) {
	err = st.run(args, func(prepared driver.Stmt, bound []driver.Value) (err error) {
		result, err = prepared.Exec(bound) //nolint:staticcheck // it has no other
		return err
	})
	return result, err
}

func (st *odbcStatement) Query(args []driver.Value) (rows driver.Rows, err error) {
	err = st.run(args, func(prepared driver.Stmt, bound []driver.Value) error {
		found, err := prepared.Query(bound) //nolint:staticcheck // it has no other
		rows = odbcRows{found}
		return err
	})
	return rows, err
}

type odbcRows struct{ driver.Rows }

// Next makes integers of the decimals that the driver reads as floats. Only counts and sizes are read that way.
func (r odbcRows) Next(values []driver.Value) (err error) {
	defer func() { // the driver panics at a value that is longer than its column was said to be
		if failure := recover(); failure != nil {
			err = fmt.Errorf("the ODBC driver has cut a value that it read: %v", failure)
		}
	}()
	err = r.Rows.Next(values)
	for i, value := range values {
		if f, ok := value.(float64); ok && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
			values[i] = int64(f)
		}
	}
	return err
}
