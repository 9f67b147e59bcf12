package session

import (
	"context"
	"database/sql/driver"
	"errors"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

func start(t *testing.T, b *backend) *Session {
	t.Helper()
	s, err := connect(t, settings(listen(t, b, tns.Options{}).Address()+"/HRPDB"), Tables)
	check(t, err)
	return s
}

// endless answers every statement with rows until next gives an error.
func endless(next func(ctx context.Context, row int) error) *backend {
	return &backend{other: func(context.Context, string, []tns.Bind) (tns.Result, error) {
		result, n := texts(""), 0
		result.Rows = rowsFunc(func(ctx context.Context) ([][]byte, error) {
			n++
			return [][]byte{[]byte("x")}, next(ctx, n)
		})
		return result, nil
	}}
}

func ignore([]driver.Value) error { return nil }

func TestValuesGoAndComeBack(t *testing.T) {
	type scn uint64
	s := start(t, &backend{other: func(_ context.Context, _ string, binds []tns.Bind) (tns.Result, error) {
		values := []string{string([]byte{120, 126, 1, 31, 9, 1, 1})}
		for _, bind := range binds {
			values = append(values, string(bind.Data))
		}
		result := texts(values...)
		result.Columns[0].Type = tns.Date
		for i, bind := range binds {
			result.Columns[i+1].Type = bind.Type
		}
		return result, nil
	}})
	var got []driver.Value
	args := []any{uint64(math.MaxUint64), scn(1 << 63), uint32(100), 0, -7, "žluť", []byte{0, 1}, nil}
	check(t, s.Query(t.Context(), "SELECT 1", args, func(row []driver.Value) error {
		got = append(got, row...)
		return nil
	}))
	want := []driver.Value{
		time.Date(2026, 1, 31, 8, 0, 0, 0, time.UTC), // although the host is at +05:30
		"18446744073709551615", "9223372036854775808", "100", "0", "-7", "žluť", []byte{0, 1}, nil,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
	if Uint(got[1]) != math.MaxUint64 || Uint(nil) != 0 || Text(nil) != "" {
		t.Errorf("got %d, %d, %q", Uint(got[1]), Uint(nil), Text(nil))
	}
}

func TestFailureInAResult(t *testing.T) {
	for _, c := range []struct {
		failure error
		kind    change.Kind
		text    string
		code    int
		broken  bool
	}{
		{ora(1555), change.Stop, "ORA-01555: text", 1555, false},
		{ora(942), change.Stop, "redoload script FILE source", 942, false},
		{&tns.Error{Code: 604, Text: "ORA-00604: recursive\nORA-01031: privileges"}, change.Stop, "redoload script FILE source", 1031, false},
		{ora(1013), change.Passing, "ORA-01013", 1013, false},
		{ora(4036), change.Passing, "ORA-04036", 4036, true},
		{ora(3113), change.Passing, "lost", 0, true},
		{tns.ErrCut, change.Passing, "lost", 0, true},
	} {
		for _, failing := range []int{1, defaultPrefetch + 5} {
			s := start(t, endless(func(_ context.Context, row int) error {
				if row == failing {
					return c.failure
				}
				return nil
			}))
			rows := 0
			err := s.Query(t.Context(), "SELECT 1", nil, func([]driver.Value) error { rows++; return nil })
			wantError(t, err, c.kind, c.text)
			if Code(err) != c.code || s.Broken() != c.broken || rows != failing-1 {
				t.Errorf("%v: code %d, broken %t, %d rows", c.failure, Code(err), s.Broken(), rows)
			}
			if err = s.Exec(t.Context(), "ALTER SESSION"); c.broken {
				wantError(t, err, change.Passing, "lost")
			} else {
				check(t, err)
			}
		}
	}
}

func TestContextInterruptsAFetch(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := start(t, endless(func(served context.Context, row int) error {
		if row > defaultPrefetch {
			cancel()
			<-served.Done()
		}
		return served.Err()
	}))
	if err := s.Query(ctx, "SELECT 1", nil, ignore); !errors.Is(err, context.Canceled) || !s.Broken() {
		t.Errorf("got %v, broken %t", err, s.Broken())
	}
}

func TestCallerEndsAQueryAndPrefetchBoundsIt(t *testing.T) {
	b := endless(func(_ context.Context, row int) error {
		if row > chosenPrefetch {
			t.Errorf("row %d was fetched", row)
		}
		return nil
	})
	d, err := New(settings(listen(t, b, tns.Options{}).Address() + "/HRPDB"))
	check(t, err)
	s, err := d.WithPrefetch(chosenPrefetch).Connect(t.Context(), Tables)
	check(t, err)
	enough := errors.New("enough")
	for range 310 { // more than the cursors that may be open
		if err := s.Query(t.Context(), "SELECT 1", nil, func([]driver.Value) error { return enough }); !errors.Is(err, enough) {
			t.Fatal(err)
		}
	}
	check(t, s.Close())
	check(t, s.Close())
}

func TestTransactionIsNeverCommitted(t *testing.T) {
	b := &backend{ends: make(chan bool, 9), other: func(context.Context, string, []tns.Bind) (tns.Result, error) {
		return tns.Result{}, nil
	}}
	s := start(t, b)
	for _, end := range []func() error{s.Rollback, s.Close} {
		check(t, s.Begin(t.Context()))
		check(t, s.Exec(t.Context(), "BEGIN x; END;"))
		check(t, end())
		if len(b.ends) != 1 || <-b.ends {
			t.Fatal("the transaction did not end in one rollback")
		}
	}
}
