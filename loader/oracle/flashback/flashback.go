// Package flashback reads one value of a table as it was at an SCN, for a change that holds only a part of it.
package flashback

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/session"
)

// Cell names a value: its row by the key in Image, or else by RowID.
type Cell struct {
	Table  *change.Table
	Column int
	Image  []change.Value
	RowID  change.RowID
}

// LOB writes a value to w, and reports false for NULL or no row. do runs work on a session, as often as it must.
func LOB(ctx context.Context, do func(context.Context, func(*session.Session) error) error, of Cell, scn uint64, w io.Writer) (bool, error) {
	table, column := of.Table.FullName(), of.Table.Columns[of.Column].Name
	query, args := of.query(scn)
	if query == "" {
		return false, change.Stopf("the redo at SCN %d holds only a part of %s.%s, and neither the key nor the ROWID of its row", scn, table, column).
			WithCure(`run "redoload resync FILE %s"`, table)
	}
	var content, length driver.Value
	rows := 0
	err := do(ctx, func(db *session.Session) error {
		rows = 0
		return db.Query(ctx, query, args, func(row []driver.Value) error {
			content, length, rows = row[0], row[1], rows+1
			return nil
		})
	})
	if err == nil && rows > 1 {
		err = fmt.Errorf("%d rows have its key", rows)
	}
	if err != nil {
		failure := change.Errorf(change.KindOf(err), "read %s.%s as of SCN %d, as the redo holds only a part of it: %w", table, column, scn, err)
		switch session.Code(err) {
		case 904, 942, 1466, 1555, 8181:
			return false, failure.WithCure(`the database no longer has that value; run "redoload resync FILE %s"`, table)
		}
		return false, failure
	}
	if rows == 0 {
		return false, nil
	}
	return write(w, content, length)
}

// write goes by the length, as the driver gives nil for an empty LOB too.
func write(w io.Writer, content, length driver.Value) (found bool, err error) {
	data, isBytes := content.([]byte)
	if !isBytes {
		data = []byte(session.Text(content))
	}
	switch {
	case length == nil:
		return false, nil
	case len(data) == 0 && session.Uint(length) != 0:
		return false, errors.New("the driver gave none of a LOB that is not empty")
	}
	_, err = w.Write(data)
	return true, err
}

// query is empty for a row that cannot be named.
func (c Cell) query(scn uint64) (text string, args []any) {
	column := &c.Table.Columns[c.Column]
	value := session.Quote(column.Name)
	if column.Type == change.XML {
		value = "XMLSERIALIZE(CONTENT " + value + " AS CLOB)"
	}
	length := "DBMS_LOB.GETLENGTH(" + value + ")"
	if !column.Type.IsLOB() {
		length = "CASE WHEN " + value + " IS NOT NULL THEN 1 END"
	}
	conditions, args := c.byKey()
	if len(conditions) == 0 && c.RowID == (change.RowID{}) {
		return "", nil
	} else if len(conditions) == 0 {
		conditions, args = []string{"ROWID = CHARTOROWID(:2)"}, []any{c.RowID.String()}
	}
	return fmt.Sprintf("SELECT %s, %s FROM %s.%s AS OF SCN :1 WHERE %s", value, length,
		session.Quote(c.Table.Owner), session.Quote(c.Table.Name), strings.Join(conditions, " AND ")), append([]any{scn}, args...)
}

// byKey returns nothing unless the image has all of the key, in types that bind exactly. The binds count from 2.
func (c Cell) byKey() (conditions []string, args []any) {
	for n, i := range c.Table.Key {
		if i >= len(c.Image) || len(c.Image[i].Data()) == 0 {
			return nil, nil
		}
		column := &c.Table.Columns[i]
		text, err := decode.Append(nil, column, c.Image[i].Data())
		if err != nil {
			return nil, nil
		}
		bind, arg := fmt.Sprint(":", n+2), any(c.Image[i].Data())
		switch column.Type {
		case change.Raw:
		case change.Number, change.Float, change.Char, change.Varchar:
			arg = string(text)
		case change.Date:
			bind, arg = "TO_DATE("+bind+", 'SYYYY-MM-DD HH24:MI:SS')", strings.Replace(string(text), "T", " ", 1)
		case change.Timestamp:
			bind, arg = "TO_TIMESTAMP("+bind+", 'SYYYY-MM-DD HH24:MI:SS.FF9')", strings.Replace(string(text), "T", " ", 1)
		default:
			return nil, nil
		}
		conditions, args = append(conditions, session.Quote(column.Name)+" = "+bind), append(args, arg)
	}
	return conditions, args
}
