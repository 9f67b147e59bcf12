package sqldb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
)

func (d *sqlServer) updateAll(ctx context.Context, s *session, b *batch) (int64, error) {
	set := make([]string, len(b.set))
	for i, c := range b.set {
		set[i] = fmt.Sprintf("%s = v.c%d", c.quoted, i+1)
	}
	return d.joined(ctx, s, b, "UPDATE t SET "+commas(set))
}

func (d *sqlServer) deleteAll(ctx context.Context, s *session, b *batch) (int64, error) {
	return d.joined(ctx, s, b, "DELETE t")
}

// joined runs an action on the rows t of the table that match the batch's rows v.
func (d *sqlServer) joined(ctx context.Context, s *session, b *batch, action string) (int64, error) {
	columns := slices.Concat(b.set, b.key)
	var names, on []string
	for i, c := range columns {
		if names = append(names, "c"+strconv.Itoa(i+1)); i < len(b.set) {
			continue
		}
		column, value := "t."+c.quoted, "v."+names[i]
		on = append(on, column+" = "+sqlServerCollated(value, c)+d.exactly(column, value, &c.layoutColumn))
	}
	return d.inChunks(ctx, s, b, d.mostRows, func(rows int) string {
		m, lists := &markers{syntax: d}, make([]string, rows)
		for i := range lists {
			lists[i] = commas(m.values(columns))
		}
		return fmt.Sprintf("%s FROM %s AS t JOIN (VALUES (%s)) AS v (%s) ON %s", action, d.table(b.table), strings.Join(lists, "), ("), commas(names), allOf(on))
	})
}

// sqlServerCollated gives a value of the list its column's collation, with which the database's could conflict.
func sqlServerCollated(value string, c *column) string {
	_, collation, found := strings.Cut(c.declared, " COLLATE ")
	kind, size := "nvarchar", "4000"
	if c.storage.ascii {
		kind = "varchar"
	}
	if c.storage.length == 0 || c.storage.length > 4000 {
		size = "max"
	}
	if !found {
		return value
	}
	return fmt.Sprintf("CAST(%s AS %s(%s)) COLLATE %s", value, kind, size, collation)
}

// load uses bulk copy, where that stores and counts the rows as INSERT does, and is worth its four round trips.
func (d *sqlServer) load(ctx context.Context, s *session, b *batch) (int64, error) {
	const fewestRows = 32
	copies := len(b.args) >= fewestRows*len(b.set) && d.known(d.table(b.table)) == sqlServerTable{}
	names := make([]string, len(b.set))
	for i, c := range b.set {
		// The driver sends varchar as UTF-8 whatever the code page, and has its own ways with the older types.
		kind, _, _ := strings.Cut(c.declared, "(")
		copies = copies && !slices.Contains([]string{"char", "varchar", "money", "smallmoney", "datetime", "datetimeoffset"}, kind)
		names[i] = c.name
	}
	if !copies {
		return d.insertAll(ctx, s, b)
	}
	options := mssql.BulkOptions{KeepNulls: true, CheckConstraints: true, FireTriggers: true}
	stream, err := s.conn.PrepareContext(ctx, mssql.CopyIn(d.table(b.table), options, names...))
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	row := make([]any, len(b.set))
	for args := b.args; len(args) > 0 && err == nil; args = args[len(row):] {
		for i := 0; i < len(row) && err == nil; i++ {
			row[i], err = sqlServerCopied(args[i], b.set[i].storage.class)
		}
		if err == nil {
			_, err = stream.ExecContext(ctx, row...)
		}
	}
	// The connection takes nothing else until the stream has ended.
	result, ended := stream.ExecContext(ctx)
	if err = errors.Join(err, ended); err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

// sqlServerCopied returns a converted value as bulk copy takes it.
func sqlServerCopied(arg any, class class) (any, error) {
	switch value := arg.(type) {
	case []byte:
		return sqlServerBytes(value), nil
	case int64:
		if class == classBoolean {
			return value != 0, nil
		}
	case string:
		if class == classTimestamp {
			return time.Parse(time.DateTime, value)
		}
	}
	return arg, nil
}
