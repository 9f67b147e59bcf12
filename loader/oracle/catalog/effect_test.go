package catalog

import (
	"errors"
	"log/slog"
	"strings"
	"testing"
)

func TestACascadingTruncateIsWarnedOfWhicheverTableItNames(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	for sql, want := range map[string]bool{
		"truncate table part cascade": true, "truncate table shop.maker drop storage cascade": true,
		"truncate table part": false, "truncate table cascade": false, "drop table maker cascade constraints": false,
	} {
		log.Reset()
		_, err := shop().ApplyOrReload(DDL{Owner: "SHOP", SQL: sql, SCN: 200}, nil, nil)
		if err != nil || strings.Contains(log.String(), "also empties the tables that refer to it") != want {
			t.Errorf("%s: got %v, and the log %q", sql, err, log.String())
		}
	}
}

func TestAddingAStoredExpressionNeedsALoad(t *testing.T) {
	for kind, want := range map[string]error{"materialized": ErrNeedsLoad, "stored": ErrNeedsLoad, "virtual": nil} {
		if _, err := shop().Apply(DDL{Owner: "SHOP", SQL: "alter table part add twice number as (qty * 2) " + kind, SCN: 200}, nil); !errors.Is(err, want) {
			t.Errorf("%s: got %v", kind, err)
		}
	}
}
