package sqldb

import (
	"context"
	"fmt"
	"io"
	"math/bits"
	"strings"
)

// bulk changes many rows at once, and returns how many it has inserted or matched. After an
// error or a wrong count, the caller undoes it all and goes through the rows one by one.
type bulk interface {
	// insertAll keeps the rows' order.
	insertAll(ctx context.Context, s *session, b *batch) (int64, error)
	// load is insertAll for an initial load.
	load(ctx context.Context, s *session, b *batch) (int64, error)
	// In updateAll and deleteAll, no key is NULL or comes twice, and the order is free.
	updateAll(ctx context.Context, s *session, b *batch) (int64, error)
	deleteAll(ctx context.Context, s *session, b *batch) (int64, error)
}

// batch is rows of one table that all have the same columns.
type batch struct {
	// table is the table's name, as the database has it.
	table tableName
	// set is what an insert or update writes, and key what finds the row of an update or delete.
	set, key []*column
	// args holds one row after another: the values of set, then those of key. NULL is nil.
	args []any
	// overwrites says that an update names all columns of a plain table, whose only
	// unique index is on key, and that each row has been changed at the source.
	overwrites bool
}

func (b *batch) width() int { return len(b.set) + len(b.key) }

// lines writes a batch as text with tabs between the fields, while the server takes the rows before.
type lines struct {
	args         []any
	width        int
	appendField  func(text []byte, arg any) []byte
	text, unread []byte
}

func (b *batch) lines(appendField func([]byte, any) []byte) io.Reader {
	return &lines{args: b.args, width: b.width(), appendField: appendField}
}

func (r *lines) Read(into []byte) (int, error) {
	if len(r.unread) == 0 {
		if len(r.args) == 0 {
			return 0, io.EOF
		}
		for r.text = r.text[:0]; len(r.args) > 0 && len(r.text) < len(into)/2+1; r.args = r.args[r.width:] {
			for _, arg := range r.args[:r.width] {
				r.text = append(r.appendField(r.text, arg), '\t')
			}
			r.text[len(r.text)-1] = '\n'
		}
		r.unread = r.text
	}
	n := copy(into, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// statementBytes bounds the values of a statement of several rows, well below any server's packet.
const statementBytes = 1 << 20

// inChunks runs a batch through statements of up to most rows, whose text write gives.
// Their sizes are powers of two, so that few need preparing.
func (s *standard) inChunks(ctx context.Context, session *session, b *batch, most int, write func(rows int) string) (total int64, err error) {
	width := b.width()
	most = max(min(most, s.mostArguments/width), 1)
	var st *statement
	for args, last := b.args, 0; len(args) > 0; {
		rows := 1 << (bits.Len(uint(min(most, len(args)/width))) - 1)
		for rows > 1 && sizeOf(args[:rows*width]) > statementBytes {
			rows /= 2
		}
		if rows != last {
			st, last = session.statement(write(rows)), rows
		}
		n, err := session.exec(ctx, st, args[:rows*width]...)
		if err != nil {
			return total, err
		}
		total, args = total+n, args[rows*width:]
	}
	return total, nil
}

func sizeOf(args []any) int {
	size := 16 * len(args)
	for _, arg := range args {
		switch arg := arg.(type) {
		case string:
			size += len(arg)
		case []byte:
			size += len(arg)
		}
	}
	return size
}

func (s *standard) insertAll(ctx context.Context, session *session, b *batch) (int64, error) {
	return s.inChunks(ctx, session, b, s.mostRows, func(rows int) string { return s.insertText(b.table, b.set, rows) })
}

func (s *standard) insertText(table tableName, columns []*column, rows int) string {
	d := s.self
	m, lists := &markers{syntax: d}, make([]string, rows)
	for i := range lists {
		lists[i] = commas(m.values(columns))
	}
	return fmt.Sprintf("%s INTO %s (%s) VALUES (%s)", d.verb("INSERT"), d.table(table), commas(quotedNames(columns)), strings.Join(lists, "), ("))
}

func (s *standard) load(ctx context.Context, session *session, b *batch) (int64, error) {
	return s.self.insertAll(ctx, session, b)
}

func (s *standard) updateAll(ctx context.Context, session *session, b *batch) (int64, error) {
	d := s.self
	return s.inChunks(ctx, session, b, 1, func(int) string {
		m := &markers{syntax: d}
		return fmt.Sprintf("%s %s SET %s WHERE %s", d.verb("UPDATE"), d.table(b.table), m.assign(b.set), m.match(b.key))
	})
}

func (s *standard) deleteAll(ctx context.Context, session *session, b *batch) (int64, error) {
	d := s.self
	return s.inChunks(ctx, session, b, 1, func(int) string {
		return "DELETE FROM " + d.table(b.table) + " WHERE " + (&markers{syntax: d}).match(b.key)
	})
}
