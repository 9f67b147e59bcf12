package snapshot

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/encode"
	"github.com/redoload/redoload/loader/oracle/session"
)

// errOrder means that chunks and changes cannot be matched, as under a linguistic collation.
var errOrder = errors.New("the database does not order its rows by their bytes")

// isTooOld reports whether an ORA- error says that the database no longer has an SCN.
func isTooOld(code int) bool {
	const undoGone, badSCN = 1555, 8181
	return code == undoGone || code == badSCN
}

// isRedefined reports whether an ORA- error says that DDL has changed a table since an SCN.
func isRedefined(code int) bool {
	const redefined, noColumn, noTable, noObject, badRowID = 1466, 904, 942, 8103, 1410
	return slices.Contains([]int{redefined, noColumn, noTable, noObject, badRowID}, code)
}

// query reads chunks of one version of a table.
type query struct {
	table *change.Table
	// unread marks the columns that are not fetched.
	unread []bool
	// key is the columns that order the chunks. Without any, the ROWID does.
	key    []int
	rowIDs bool
	// texts has an entry for each column whose text is not kept as UTF-8.
	texts []*encode.Text
}

// texts has an encoder for each character set that a load has needed.
type texts map[change.Charset]*encode.Text

func newQuery(version *catalog.Version, key []string, known texts) *query {
	table := version.Table
	q := &query{
		table: table, unread: version.Unread, key: indexes(table, key), rowIDs: !version.Definition.IndexOrganized,
		texts: make([]*encode.Text, len(table.Columns)),
	}
	for i, column := range table.Columns {
		if column.Type.IsText() && column.Charset != change.AL32UTF8 && !q.unread[i] {
			if known[column.Charset] == nil {
				known[column.Charset] = encode.NewText(column.Charset)
			}
			q.texts[i] = known[column.Charset]
		}
	}
	return q
}

// appendValue appends a column's value as the stream's changes have it.
func (q *query) appendValue(dst []byte, column int, value driver.Value) ([]byte, error) {
	if text, isText := value.(string); isText && q.texts[column] != nil {
		return q.texts[column].Append(dst, text)
	}
	return appendValue(dst, &q.table.Columns[column], value)
}

// selectList has each column that is read, with a LOB's length after it, and then the ROWID.
func (q *query) selectList() string {
	var list []string
	for i := range q.table.Columns {
		if q.unread[i] {
			continue
		}
		column := &q.table.Columns[i]
		if list = append(list, expression(column)); hasLength(column) {
			list = append(list, "DBMS_LOB.GETLENGTH("+session.Quote(column.Name)+")")
		}
	}
	if q.rowIDs {
		list = append(list, "ROWIDTOCHAR(ROWID)")
	}
	return strings.Join(list, ", ")
}

// expression selects a column in the form that appendValue takes.
func expression(column *change.Column) string {
	name := session.Quote(column.Name)
	if column.Type == change.XML {
		return "XMLSERIALIZE(CONTENT " + name + " AS CLOB)"
	} else if dumpCode(column) != 0 {
		return "DUMP(" + name + ")"
	}
	return name
}

// hasLength is true of the columns whose empty value the driver cannot tell from NULL.
func hasLength(column *change.Column) bool {
	return column.Type == change.CLOB || column.Type == change.BLOB
}

// from returns the FROM and WHERE clauses for a span, and their binds.
func (q *query) from(scn uint64, s span) (sql string, args []any, err error) {
	args = []any{scn}
	bind := func(value any) string {
		args = append(args, value)
		return fmt.Sprintf(":%d", len(args))
	}
	compare := func(p *place, i int, operator string) string {
		if len(q.key) == 0 {
			return "ROWID " + operator + " CHARTOROWID(" + bind(p.RowID.String()) + ")"
		}
		column := &q.table.Columns[q.key[i]]
		left := session.Quote(column.Name) + " " + operator + " "
		switch column.Type {
		case change.Number:
			text, bad := decode.AppendNumber(nil, p.Key[i])
			err = errors.Join(err, bad)
			return left + "TO_NUMBER(" + bind(string(text)) + ")"
		case change.Raw:
			return left + bind(p.Key[i])
		}
		text, bad := decode.AppendText(nil, column.Charset, p.Key[i])
		err = errors.Join(err, bad)
		return left + bind(string(text))
	}
	// A key is compared as a >= x AND (a > x OR (b ...)), which lets the index bound the scan.
	bound := func(p *place, strict, last string) string {
		text, inner := "", max(len(q.key)-1, 0)
		for i := range inner {
			text += compare(p, i, strict+"=") + " AND (" + compare(p, i, strict) + " OR ("
		}
		return text + compare(p, inner, last) + strings.Repeat("))", inner)
	}
	var conditions []string
	if s.after != nil {
		conditions = append(conditions, bound(s.after, ">", ">"))
	}
	if s.through != nil {
		conditions = append(conditions, bound(s.through, "<", "<="))
	}
	sql = "FROM " + session.Quote(q.table.Owner) + "." + session.Quote(q.table.Name) + " AS OF SCN :1"
	if len(conditions) > 0 {
		sql += " WHERE " + strings.Join(conditions, " AND ")
	}
	return sql, args, err
}

// fetch calls each with the rows of a span. A row is valid only during the call.
func (q *query) fetch(ctx context.Context, conn *session.Session, scn uint64, s span, each func(*change.Row) error) error {
	from, args, err := q.from(scn, s)
	if err != nil {
		return err
	}
	row := change.Row{Table: q.table, Op: change.Read, SCN: scn, After: make([]change.Value, len(q.table.Columns))}
	var buffer []byte
	return conn.Query(ctx, "SELECT "+q.selectList()+" "+from, args, func(values []driver.Value) (err error) {
		if buffer, err = q.fill(&row, buffer[:0], values); err != nil {
			return err
		}
		if p, _ := placeOf(&row, row.After, q.key); !s.holds(p) {
			return errOrder
		}
		return each(&row)
	})
}

// fill sets a row from the values of selectList. Their bytes are appended to buffer.
func (q *query) fill(row *change.Row, buffer []byte, values []driver.Value) (_ []byte, err error) {
	for i := range row.After {
		if q.unread[i] {
			continue
		}
		column, start := &q.table.Columns[i], len(buffer)
		if buffer, err = q.appendValue(buffer, i, values[0]); err != nil {
			return nil, q.badValue(i, err)
		}
		row.After[i], values = change.Bytes(buffer[start:]), values[1:]
		if !hasLength(column) {
			continue
		}
		if values[0] != nil && len(buffer) == start {
			if session.Uint(values[0]) != 0 {
				return nil, q.badValue(i, errors.New("the driver gave none of a LOB that is not empty"))
			}
			row.After[i] = change.EmptyLOB()
		}
		values = values[1:]
	}
	if q.rowIDs {
		row.RowID, err = parseRowID(session.Text(values[0]))
	}
	return buffer, err
}

func (q *query) badValue(column int, err error) error {
	return change.Stopf("the column %s %s cannot be read: %w", q.table.Columns[column].Name, q.table.Columns[column].Declared, err).
		WithCure("correct the value in the database, or leave the table out with Exclude~%s", q.table.FullName())
}
