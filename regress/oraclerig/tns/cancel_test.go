//go:build !race

// go-ora's break has a data race of its own.

package tns_test

import (
	"context"
	"testing"

	"github.com/redoload/redoload/regress/oraclerig/tns"
)

func TestCancelEndsTheCallAndKeepsTheSession(t *testing.T) {
	client, cancel := context.WithCancel(t.Context())
	_, conn := connect(t, &backend{execute: func(ctx context.Context, sql string, _ []tns.Bind) (tns.Result, error) {
		if sql == "BEGIN slow; END;" {
			cancel()
			<-ctx.Done()
		}
		return tns.Result{}, ctx.Err()
	}})
	if _, err := conn.ExecContext(client, "BEGIN slow; END;"); code(err) != 1013 {
		t.Errorf("got %v", err)
	}
	_, err := conn.ExecContext(t.Context(), "BEGIN quick; END;")
	check(t, err)
}
