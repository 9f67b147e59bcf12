package tns_test

import (
	"bytes"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/sijms/go-ora/v2/network"

	"github.com/redoload/redoload/regress/oraclerig/tns"
)

func code(err error) int {
	if ora, ok := errors.AsType[*network.OracleError](err); ok {
		return ora.ErrCode
	}
	return 0
}

func TestEveryTypeReachesTheDriver(t *testing.T) {
	long := strings.Repeat("žluť", 30000)
	date := time.Date(2026, 1, 31, 8, 0, 59, 0, time.UTC)
	stamp := []byte{120, 126, 1, 31, 9, 1, 60, 0, 0, 0, 7}
	for _, c := range []struct {
		kind tns.Type
		data []byte
		want any
	}{
		{tns.Varchar, []byte(long[:252]), long[:252]},
		{tns.Varchar, []byte(long[:253]), long[:253]},
		{tns.Char, []byte("a  "), "a  "},
		{tns.Number, []byte{0xC1, 6, 51}, "5.5"},
		{tns.Number, []byte{0x3E, 96, 102}, "-5"},
		{tns.Raw, []byte{0, 0xFE}, []byte{0, 0xFE}},
		{tns.Date, stamp[:7], date},
		{tns.Timestamp, stamp, date.Add(7)},
		{tns.TimestampLocal, stamp, date.Add(7)},
		{tns.TimestampZoned, append(stamp[:11:11], 25, 90), date.Add(7)},
		{tns.BinaryFloat, []byte{0xBF, 0xC0, 0, 0}, float32(1.5)},
		{tns.BinaryDouble, []byte{0xBF, 0xF8, 0, 0, 0, 0, 0, 0}, 1.5},
		{tns.IntervalYear, []byte{0x80, 0, 0, 1, 66}, "+01-06"},
		{tns.IntervalDay, []byte{0x80, 0, 0, 2, 63, 64, 65, 0x80, 0, 0x03, 0xE8}, "+02 03:04:05.000001"},
		{tns.Long, []byte(long), long},
		{tns.CLOB, []byte(long), long},
		{tns.LongRaw, []byte(long), []byte(long)},
		{tns.BLOB, []byte(long), []byte(long)},
	} {
		t.Run(fmt.Sprint("type ", c.kind), func(t *testing.T) {
			_, conn := connect(t, &backend{execute: func(context.Context, string, []tns.Bind) (tns.Result, error) {
				return table([]tns.Type{c.kind, c.kind, tns.Varchar}, [][]byte{c.data, nil, []byte("last")}), nil
			}})
			got := make([]any, 3)
			check(t, conn.QueryRowContext(t.Context(), "SELECT 1").Scan(&got[0], &got[1], &got[2]))
			if diff := cmp.Diff([]any{c.want, nil, "last"}, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

// counting answers with the texts 0, 1, ... and then with end.
func counting(kind tns.Type, count int, end error) *backend {
	return &backend{execute: func(context.Context, string, []tns.Bind) (tns.Result, error) {
		result, n := table([]tns.Type{kind}), 0
		result.Rows = rowsFunc(func(context.Context) ([][]byte, error) {
			if n++; n > count {
				return nil, end
			}
			return [][]byte{strconv.AppendInt(nil, int64(n-1), 10)}, nil
		})
		return result, nil
	}}
}

func countRows(t testing.TB, b *backend) (n int, err error) {
	_, conn := connect(t, b)
	rows, err := conn.QueryContext(t.Context(), "SELECT 1")
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for ; rows.Next(); n++ {
		var got int
		if check(t, rows.Scan(&got)); got != n {
			t.Fatalf("row %d is %d", n, got)
		}
	}
	return n, rows.Err()
}

func TestRowsComeOnceWhateverTheBatches(t *testing.T) {
	for _, kind := range []tns.Type{tns.Varchar, tns.CLOB} {
		for _, count := range []int{0, 1, 99, 100, 101, 200, 1234} {
			if n, err := countRows(t, counting(kind, count, io.EOF)); n != count || err != nil {
				t.Errorf("type %d: got %d of %d rows, %v", kind, n, count, err)
			}
		}
	}
}

func TestFailureComesAfterTheRowsBeforeIt(t *testing.T) {
	for _, count := range []int{0, 7, 100, 250} {
		n, err := countRows(t, counting(tns.Varchar, count, &tns.Error{Code: 1555, Text: "ORA-01555: snapshot too old"}))
		if n != count || code(err) != 1555 {
			t.Errorf("error after %d rows: got %d, %v", count, n, err)
		}
		if n, err = countRows(t, counting(tns.Varchar, count, tns.ErrCut)); n != count || !errors.Is(err, driver.ErrBadConn) {
			t.Errorf("cut after %d rows: got %d, %v", count, n, err)
		}
	}
}

func TestBindsAndCommits(t *testing.T) {
	long := bytes.Repeat([]byte("x"), 70000)
	runs := make(chan []tns.Bind, 3)
	b := &backend{execute: func(_ context.Context, _ string, binds []tns.Bind) (tns.Result, error) {
		runs <- binds
		return tns.Result{Affected: 300}, nil
	}}
	_, conn := connect(t, b)
	result, err := conn.ExecContext(t.Context(), "UPDATE t", string(long), uint64(math.MaxUint64), "", []byte{1}, long)
	check(t, err)
	want := []tns.Bind{
		{Type: tns.Long, Data: long}, {Type: tns.Number, Data: []byte{0xCA, 19, 45, 68, 45, 8, 38, 10, 56, 17, 16}},
		{Type: tns.Varchar}, {Type: tns.Raw, Data: []byte{1}}, {Type: tns.LongRaw, Data: long},
	}
	if diff := cmp.Diff(want, <-runs); diff != "" {
		t.Error(diff)
	}
	if n, _ := result.RowsAffected(); n != 300 {
		t.Errorf("%d rows affected", n)
	}

	tx, err := conn.BeginTx(t.Context(), nil)
	check(t, err)
	_, err = tx.Exec("UPDATE t", "a")
	check(t, err)
	check(t, tx.Rollback())
	b.mu.Lock()
	defer b.mu.Unlock()
	if diff := cmp.Diff([]bool{true, false}, b.ends); diff != "" {
		t.Error(diff)
	}
}

func TestPreparedQueryRunsAgain(t *testing.T) {
	_, conn := connect(t, &backend{execute: func(_ context.Context, _ string, binds []tns.Bind) (tns.Result, error) {
		return table([]tns.Type{tns.Varchar}, [][]byte{binds[0].Data}), nil
	}})
	statement, err := conn.PrepareContext(t.Context(), "SELECT :1")
	check(t, err)
	defer statement.Close()
	for _, want := range []string{"one", "two", "a longer one"} {
		var got string
		if check(t, statement.QueryRow(want).Scan(&got)); got != want {
			t.Errorf("got %q for %q", got, want)
		}
	}
}

func TestCutAllEndsARunningCall(t *testing.T) {
	servers := make(chan *tns.Server, 1)
	server, conn := connect(t, &backend{execute: func(ctx context.Context, _ string, _ []tns.Bind) (tns.Result, error) {
		(<-servers).CutAll()
		<-ctx.Done()
		return tns.Result{}, ctx.Err()
	}})
	servers <- server
	if _, err := conn.ExecContext(t.Context(), "BEGIN x; END;"); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
	check(t, open(t, server, "APP", "a:b@c/d", "ORCL", nil).Ping())
}

func TestRefusals(t *testing.T) {
	server := listen(t, &backend{}, tns.Options{Services: []string{"orcl", "CLOSED"}})
	for _, c := range []struct {
		user, password, service string
		want                    int
	}{
		{"APP", "a:b@c/D", "ORCL", 1017},
		{"OTHER", "a:b@c/d", "ORCL", 1017},
		{"APP", "a:b@c/d", "CLOSED", 1109},
		{"APP", "a:b@c/d", strings.Repeat("LONG", 100), 12514},
	} {
		if err := open(t, server, c.user, c.password, c.service, nil).Ping(); code(err) != c.want {
			t.Errorf("%v: got %v", c, err)
		}
	}
}

func BenchmarkRows(b *testing.B) {
	_, err := countRows(b, counting(tns.Varchar, b.N, io.EOF))
	check(b, err)
}
