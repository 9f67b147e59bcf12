package live

import (
	"context"
	"database/sql/driver"
	"fmt"
	"io"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/session"
)

// tables is the session in the tables' container. It implements logminer.Database.
type tables struct {
	link
	retry func(context.Context, func() error) error
}

func (t *tables) do(ctx context.Context, work func(*session.Session) error) error {
	return t.retry(ctx, func() error {
		db, err := t.get(ctx)
		if err != nil {
			return err
		}
		return work(db)
	})
}

// Table implements logminer.Database.
func (t *tables) Table(ctx context.Context, owner, name string) (definition *catalog.Definition, err error) {
	err = t.do(ctx, func(db *session.Session) error {
		definition, err = catalog.ReadTable(ctx, db, owner, name)
		return err
	})
	return definition, err
}

// LOB implements logminer.Database.
func (t *tables) LOB(
	ctx context.Context, table *change.Table, column int, image []change.Value, rowID change.RowID, scn uint64, w io.Writer,
) (bool, error) {
	q, err := selectLOB(table, column, image, rowID, scn)
	if err != nil {
		return false, err
	}
	var content, length driver.Value
	rows := 0
	err = t.do(ctx, func(db *session.Session) error {
		rows = 0
		return db.Query(ctx, q.String(), q.args, func(row []driver.Value) error {
			content, length, rows = row[0], row[1], rows+1
			return nil
		})
	})
	if err == nil && rows > 1 {
		err = fmt.Errorf("%d rows have its key", rows)
	}
	if err != nil {
		failure := change.Errorf(change.KindOf(err), "read %s.%s as of SCN %d, as the redo holds only a part of it: %w",
			table.FullName(), table.Columns[column].Name, scn, err)
		switch session.Code(err) {
		case 904, 942, 1466, 1555, 8181:
			return false, failure.WithCure(`the database no longer has that value; run "redoload resync FILE %s"`, table.FullName())
		}
		return false, failure
	}
	// The driver gives nil for an empty LOB too.
	if rows == 0 || length == nil {
		return false, nil
	}
	if data, ok := content.([]byte); ok {
		_, err = w.Write(data)
	} else {
		_, err = io.WriteString(w, session.Text(content))
	}
	return true, err
}

func selectLOB(table *change.Table, column int, image []change.Value, rowID change.RowID, scn uint64) (*statement, error) {
	value := session.Quote(table.Columns[column].Name)
	if table.Columns[column].Type == change.XML {
		value = "XMLSERIALIZE(CONTENT " + value + " AS CLOB)"
	}
	length := "DBMS_LOB.GETLENGTH(" + value + ")"
	if !table.Columns[column].Type.IsLOB() {
		length = "CASE WHEN " + value + " IS NOT NULL THEN 1 END"
	}
	q := new(statement)
	q.WriteString("SELECT " + value + ", " + length + " FROM " + session.Quote(table.Owner) + "." + session.Quote(table.Name))
	q.add(" AS OF SCN ? WHERE ", scn)
	if q.addKey(table, image) {
		return q, nil
	}
	if rowID == (change.RowID{}) {
		return nil, change.Stopf("the redo at SCN %d holds only a part of %s.%s, and neither the key nor the ROWID of its row",
			scn, table.FullName(), table.Columns[column].Name).WithCure(`run "redoload resync FILE %s"`, table.FullName())
	}
	q.add("ROWID = CHARTOROWID(?)", rowID.String())
	return q, nil
}

// addKey adds a condition on the primary key, if the image has all of it in types that bind exactly.
func (s *statement) addKey(table *change.Table, image []change.Value) bool {
	var binds []string
	var args []any
	for _, i := range table.Key {
		if i >= len(image) || len(image[i].Data()) == 0 {
			return false
		}
		bind, arg := "?", any(image[i].Data())
		text, err := decode.Append(nil, &table.Columns[i], image[i].Data())
		if err != nil {
			return false
		}
		switch table.Columns[i].Type {
		case change.Raw:
		case change.Number, change.Float, change.Char, change.Varchar:
			arg = string(text)
		case change.Date:
			bind, arg = "TO_DATE(?, 'SYYYY-MM-DD HH24:MI:SS')", strings.Replace(string(text), "T", " ", 1)
		case change.Timestamp:
			bind, arg = "TO_TIMESTAMP(?, 'SYYYY-MM-DD HH24:MI:SS.FF9')", strings.Replace(string(text), "T", " ", 1)
		default:
			return false
		}
		binds, args = append(binds, bind), append(args, arg)
	}
	for n, i := range table.Key {
		if n > 0 {
			s.WriteString(" AND ")
		}
		s.WriteString(session.Quote(table.Columns[i].Name) + " = ")
		s.add(binds[n], args[n])
	}
	return len(table.Key) > 0
}
