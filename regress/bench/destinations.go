package main

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/kafkarig"
)

const (
	toOutputFile = "output~file~synch~out/" + outputName
	// tryLater is the exit code that says so.
	tryLater = 75
)

func (t *attempt) checkFile() error {
	file, err := os.Open(filepath.Join(t.out, outputName))
	if err != nil {
		return err
	}
	defer file.Close()
	var got tally
	return errors.Join(got.lines(file), got.is(t.messages, true))
}

// toFile stalls as a pipe that nobody reads.
func toFile(ctx context.Context, t *attempt) error {
	if t.stall == 0 {
		if err := t.load(ctx, nil, toOutputFile); err != nil {
			return err
		}
		return t.checkFile()
	}
	var got tally
	r, w := io.Pipe()
	go func() { w.CloseWithError(t.load(ctx, w, "output~file~synch~-")) }()
	t.wait()
	if err := got.lines(r); err != nil {
		return err
	}
	return got.is(t.messages, true)
}

// toQueue counts the memory of the reader too. It stalls at the queue's limit, until that reader comes.
func toQueue(ctx context.Context, t *attempt) error {
	read := func() error {
		t.wait()
		_, err := t.stage(ctx, "reader", "input~queue~out/queue\nTable~APP.*\n"+toOutputFile+"\n", nil)
		return err
	}
	var err error
	if output := "output~queue~synch~out/queue"; t.stall == 0 {
		err = t.load(ctx, nil, output)
	} else {
		err = t.loadBeside(ctx, func() error {
			err := read()
			if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == tryLater {
				return nil // the writer has not begun
			}
			return err
		}, output, "queue~readers~reader", "queue~limit~32MiB", "queue~rotate~8MiB")
	}
	if err == nil {
		err = read()
	}
	if err != nil {
		return err
	}
	return t.checkFile()
}

func toAPI(ctx context.Context, t *attempt) error {
	var got tally
	var turn sync.Mutex
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		turn.Lock()
		defer turn.Unlock()
		if t.wait(); got.lines(r.Body) != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	err := t.load(ctx, nil, "output~api~synch~"+service.URL+"~record~JSON")
	if service.Close(); err != nil {
		return err
	}
	return got.is(t.messages, true)
}

// toKafka allows a split, as a large transaction may outlast the broker's timeout.
func toKafka(rig testing.TB) func(context.Context, *attempt) error {
	start, topic := sync.OnceValue(func() *kafkarig.Broker { return kafkarig.Start(rig) }), "changes"
	return func(ctx context.Context, t *attempt) error {
		broker := start()
		address := broker.Address
		if topic += "x"; t.stall > 0 {
			address = kafkarig.Relay(rig, address, func(r kafkarig.Request) (bool, func() bool) {
				t.pace(len(r.Bytes))
				return true, nil
			})
		}
		if err := t.load(ctx, nil, "output~kafka~synch~"+address, "kafka~Topic~'"+topic+"'", "kafka~large_transaction~split"); err != nil {
			return err
		}
		var got tally
		broker.Scan(rig, func(m kafkarig.Message) { got.message(m.Value) }, topic)
		return got.is(t.messages, false)
	}
}

// toSQLite stalls as another program that takes the write lock, once there are rows.
func toSQLite(ctx context.Context, t *attempt) error {
	db, err := sql.Open("sqlite", filepath.Join(t.out, "copy.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	db.SetMaxOpenConns(1)
	due := t.stall > 0
	err = t.loadBeside(ctx, func() error {
		if !due || db.QueryRowContext(ctx, `SELECT 1 FROM "T1" LIMIT 1`).Scan(new(int)) != nil {
			return nil //nolint:nilerr // the table is missing or empty so far
		}
		for ctx.Err() == nil && due { // the lock is free only for moments
			_, err := db.ExecContext(ctx, "BEGIN IMMEDIATE")
			if due = err != nil; due && !strings.Contains(err.Error(), "SQLITE_BUSY") {
				return err
			}
		}
		t.wait()
		_, err := db.ExecContext(ctx, "ROLLBACK")
		return err
	}, "output~sql~synch~sqlite:out/copy.db")
	if err != nil {
		return err
	}
	return t.checkTables(ctx, db, `"`)
}

func toServer(rig testing.TB, d sqlDialect) func(context.Context, *attempt) error {
	start := sync.OnceValue(func() *dbrig.Server { return d.start(rig) })
	return func(ctx context.Context, t *attempt) error {
		server := start()
		db := server.NewDatabase(rig)
		if t.stall > 0 {
			proxy := dbrig.NewProxy(rig, server.Address)
			proxy.Pace(t.pace)
			db.URL = strings.Replace(db.URL, server.Address, proxy.Address, 1)
		}
		if err := t.load(ctx, nil, "output~sql~synch~"+db.URL); err != nil {
			return err
		}
		return t.checkTables(ctx, db.DB, d.mark)
	}
}

func (t *attempt) checkTables(ctx context.Context, db *sql.DB, mark string) error {
	var got tally
	for _, table := range t.workload.Tables {
		if err := got.table(ctx, db, table, "SELECT * FROM "+mark+table.Name+mark); err != nil {
			return err
		}
	}
	return got.is(t.rows, false)
}

// destinations start their servers when they are first used.
func destinations(rig testing.TB) []destination {
	return []destination{
		{"file", toFile}, {"queue", toQueue}, {"API", toAPI}, {"Kafka", toKafka(rig)},
		{"SQLite", toSQLite}, {"PostgreSQL", toServer(rig, postgres())}, {"MariaDB", toServer(rig, mariaDB())},
	}
}
