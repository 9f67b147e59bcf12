package sqldb

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/stdlib"
)

// postgresFew is the number of rows from which COPY's extra round trip, or a plan for each batch, pays off.
const postgresFew = 4

// direct runs a statement past database/sql, and returns how many rows it matched.
func (*postgres) direct(s *session, run func(*pgconn.PgConn) (pgconn.CommandTag, error)) (n int64, err error) {
	if s.failed != nil {
		return 0, s.failed
	}
	err = s.conn.Raw(func(conn any) error {
		tag, err := run(conn.(*stdlib.Conn).Conn().PgConn())
		n = tag.RowsAffected()
		return err
	})
	return n, s.note(err)
}

func (p *postgres) insertAll(ctx context.Context, s *session, b *batch) (int64, error) {
	if len(b.args) < postgresFew*b.width() {
		return p.standard.insertAll(ctx, s, b)
	}
	text := fmt.Sprintf("COPY %s (%s) FROM STDIN", p.table(b.table), commas(quotedNames(b.set)))
	return p.direct(s, func(conn *pgconn.PgConn) (pgconn.CommandTag, error) {
		return conn.CopyFrom(ctx, b.lines(appendPostgresField), text)
	})
}

// appendPostgresField writes COPY's text format.
func appendPostgresField(text []byte, arg any) []byte {
	switch arg := arg.(type) {
	case nil:
		return append(text, `\N`...)
	case []byte:
		return hex.AppendEncode(append(text, `\\x`...), arg)
	case string:
		done := 0
		for i := range len(arg) {
			if c := arg[i]; c == '\\' || c <= '\r' {
				text, done = append(append(text, arg[done:i]...), '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7), i+1
			}
		}
		return append(text, arg[done:]...)
	}
	return appendPostgresNumber(text, arg)
}

func appendPostgresNumber(text []byte, arg any) []byte {
	f, isFloat := arg.(float64)
	switch {
	case !isFloat:
		return strconv.AppendInt(text, arg.(int64), 10)
	case math.IsInf(f, 1):
		return append(text, "Infinity"...)
	case math.IsInf(f, -1):
		return append(text, "-Infinity"...)
	}
	return strconv.AppendFloat(text, f, 'g', -1, 64)
}

func (p *postgres) updateAll(ctx context.Context, s *session, b *batch) (int64, error) {
	if len(b.args) < postgresFew*b.width() {
		return p.standard.updateAll(ctx, s, b)
	}
	set := make([]string, len(b.set))
	for i, c := range b.set {
		set[i] = c.quoted + " = " + p.element(i, c)
	}
	return p.joined(ctx, s, b, "UPDATE "+p.table(b.table)+" t SET "+commas(set)+" FROM")
}

func (p *postgres) deleteAll(ctx context.Context, s *session, b *batch) (int64, error) {
	if len(b.args) < postgresFew*b.width() {
		return p.standard.deleteAll(ctx, s, b)
	}
	return p.joined(ctx, s, b, "DELETE FROM "+p.table(b.table)+" t USING")
}

// element stands for a value of the batch's ith column.
func (p *postgres) element(i int, c *column) string {
	return p.typed("s.c"+strconv.Itoa(i), &c.layoutColumn)
}

// joined ends a statement with the batch as a table s, made of an array for each column. The statement is not
// prepared: a plan that was made for a small table would read all of it for each batch when it has grown.
func (p *postgres) joined(ctx context.Context, s *session, b *batch, head string) (int64, error) {
	columns := slices.Concat(b.set, b.key)
	arrays, types := make([][]byte, len(columns)), make([]uint32, len(columns))
	var sources, names, conditions []string
	for i, c := range columns {
		arrays[i], types[i] = postgresArray(b.args, i, len(columns), c.storage.class)
		sources, names = append(sources, "unnest("+p.marker(i+1)+")"), append(names, "c"+strconv.Itoa(i))
		if i >= len(b.set) {
			conditions = append(conditions, p.equal("t."+c.quoted, p.element(i, c), &c.layoutColumn))
		}
	}
	text := fmt.Sprintf("%s ROWS FROM (%s) s (%s) WHERE %s", head, commas(sources), commas(names), allOf(conditions))
	return p.direct(s, func(conn *pgconn.PgConn) (pgconn.CommandTag, error) {
		return conn.ExecParams(ctx, text, arrays, types, []int16{pgtype.BinaryFormatCode}, nil).Close()
	})
}

// postgresArray returns one column of a batch as an array in binary format, which needs no escapes, and the array's type.
func postgresArray(args []any, column, width int, of class) (array []byte, oid uint32) {
	element, oid := uint32(pgtype.TextOID), pgtype.TextArrayOID
	switch of {
	case classBinary:
		element, oid = pgtype.ByteaOID, pgtype.ByteaArrayOID
	case classInteger:
		element, oid = pgtype.Int8OID, pgtype.Int8ArrayOID
	}
	order, rows := binary.BigEndian, len(args)/width
	array = make([]byte, 0, 20+16*rows)
	// One dimension that may hold NULLs, and counts from 1.
	for _, word := range []uint32{1, 1, element, uint32(rows), 1} {
		array = order.AppendUint32(array, word)
	}
	for i := column; i < len(args); i += width {
		if array = order.AppendUint32(array, math.MaxUint32); args[i] == nil {
			continue
		}
		start := len(array)
		switch arg := args[i].(type) {
		case string:
			array = append(array, arg...)
		case []byte:
			array = append(array, arg...)
		default:
			if of == classInteger {
				array = order.AppendUint64(array, uint64(arg.(int64)))
			} else {
				array = appendPostgresNumber(array, arg)
			}
		}
		order.PutUint32(array[start-4:], uint32(len(array)-start))
	}
	return array, oid
}
