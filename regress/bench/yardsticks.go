package main

import (
	"bytes"
	"context"
	"database/sql"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/model"
)

// sqlDialect is a server, and the plain ways to fill it.
type sqlDialect struct {
	name, scheme, mark, bulkName string
	start                        func(testing.TB) *dbrig.Server
	marker                       func(n int) string
	// bulk commits lines of text with tabs between the values.
	bulk func(ctx context.Context, conn *sql.Conn, table string, text []byte) error
}

func (d sqlDialect) quote(name string) string { return d.mark + name + d.mark }

func mariaDB() sqlDialect {
	return sqlDialect{
		name: "MariaDB", scheme: "mysql", mark: "`", bulkName: "LOAD DATA",
		start:  func(t testing.TB) *dbrig.Server { return dbrig.MariaDB(t, "--innodb-buffer-pool-size=512M") },
		marker: func(int) string { return "?" },
		bulk: func(ctx context.Context, conn *sql.Conn, table string, text []byte) error {
			mysql.RegisterReaderHandler("bench", func() io.Reader { return bytes.NewReader(text) })
			_, err := conn.ExecContext(ctx, "LOAD DATA LOCAL INFILE 'Reader::bench' INTO TABLE "+table+" CHARACTER SET utf8mb4")
			return err
		},
	}
}

func postgres() sqlDialect {
	return sqlDialect{
		name: "PostgreSQL", scheme: "postgres", mark: `"`, bulkName: "COPY",
		start:  func(t testing.TB) *dbrig.Server { return dbrig.Postgres(t) },
		marker: func(n int) string { return "$" + strconv.Itoa(n) },
		bulk: func(ctx context.Context, conn *sql.Conn, table string, text []byte) error {
			return conn.Raw(func(raw any) error {
				_, err := raw.(*stdlib.Conn).Conn().PgConn().CopyFrom(ctx, bytes.NewReader(text), "COPY "+table+" FROM STDIN")
				return err
			})
		},
	}
}

// inBulk sends ready-made text. The workload's values need no escapes.
func (d sqlDialect) inBulk(ctx context.Context, db dbrig.Database, f *feed) (func() error, error) {
	texts := make([][]byte, len(f.changes))
	for i, changes := range f.changes {
		for _, c := range changes {
			for _, value := range c.After {
				texts[i] = append(append(texts[i], value.Text...), '\t')
			}
			texts[i][len(texts[i])-1] = '\n'
		}
	}
	conn, err := db.DB.Conn(ctx)
	return func() error {
		defer conn.Close()
		for _, text := range texts {
			if err := d.bulk(ctx, conn, d.quote(f.table.Name), text); err != nil {
				return err
			}
		}
		return nil
	}, err
}

// rowByRow runs one statement for each row. All are prepared, and their arguments made, beforehand.
func (d sqlDialect) rowByRow(ctx context.Context, db dbrig.Database, f *feed) (func() error, error) {
	type call struct {
		statement *sql.Stmt
		args      []any
	}
	// A driver spends time on a context that can be cancelled.
	steady := context.WithoutCancel(ctx)
	conn, err := db.DB.Conn(ctx)
	if err != nil {
		return nil, err
	}
	var calls []call
	prepared := map[string]*sql.Stmt{}
	add := func(text string, args ...any) {
		if prepared[text] == nil && err == nil {
			prepared[text], err = conn.PrepareContext(ctx, text) //nolint:sqlclosecheck // it ends with the connection
		}
		calls = append(calls, call{prepared[text], args})
	}
	for _, changes := range f.changes {
		add("BEGIN")
		for _, c := range changes {
			text, args := d.statement(c)
			add(text, args...)
		}
		add("COMMIT")
	}
	return func() error {
		defer conn.Close()
		for _, c := range calls {
			if _, err := c.statement.ExecContext(steady, c.args...); err != nil {
				return err
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		return nil
	}, err
}

// statement takes the first column for the key. An update sets only what the source's statement set.
func (d sqlDialect) statement(c model.Change) (text string, args []any) {
	bind := func(row []model.Value, column int) string {
		var arg any = row[column].Text
		if t := c.Table.Columns[column].Type; t.Kind == model.KindNumber && t.Size(1, 0) == 0 {
			arg, _ = strconv.ParseInt(row[column].Text, 10, 64) // a wrong one would fail the check
		}
		args = append(args, arg)
		return d.marker(len(args))
	}
	equal := func(row []model.Value, column int) string {
		return d.quote(c.Table.Columns[column].Name) + " = " + bind(row, column)
	}
	var parts []string
	switch table := d.quote(c.Table.Name); c.Op {
	case model.Insert:
		for i := range c.After {
			parts = append(parts, bind(c.After, i))
		}
		text = fmt.Sprintf("INSERT INTO %s VALUES (%s)", table, strings.Join(parts, ", "))
	case model.Update:
		for _, i := range c.Set {
			parts = append(parts, equal(c.After, i))
		}
		text = fmt.Sprintf("UPDATE %s SET %s WHERE %s", table, strings.Join(parts, ", "), equal(c.Before, 0))
	default:
		text = fmt.Sprintf("DELETE FROM %s WHERE %s", table, equal(c.Before, 0))
	}
	return text, args
}
