package main

import (
	"net/url"

	_ "github.com/microsoft/go-mssqldb" // the driver "sqlserver"
	_ "github.com/sijms/go-ora/v2"      // the driver "oracle"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/oraclerig/tns"
	"github.com/redoload/redoload/regress/oracletarget"
	"github.com/redoload/redoload/regress/tdsrig"
)

func sqlServerTarget() targetKind {
	return sqlTarget(end{name: "sqlserver", linked: true}, func(r *round) target {
		server, err := tdsrig.Start(r.t.TempDir(), nil)
		r.must(err)
		r.t.Cleanup(func() { _ = server.Close() })
		address := url.URL{Scheme: "sqlserver", User: url.UserPassword(tdsrig.User, tdsrig.Password), Host: server.Addr(), RawQuery: "database=master"}
		return onStandIn(r, address, r.selectAll(r.connect("sqlserver", address.String()), `"`))
	})
}

func oracleTarget() targetKind {
	return sqlTarget(end{name: "oracle", linked: true}, func(r *round) target {
		server, err := oracletarget.Start(r.t.TempDir(), tns.Options{})
		r.must(err)
		r.t.Cleanup(func() { _ = server.Close() })
		address := url.URL{Scheme: "oracle", User: url.UserPassword("copy", oracletarget.Password), Host: server.Address(), Path: "COPY"}
		db := r.connect("oracle", address.String())
		return onStandIn(r, address, func(table string) ([]expect.Stored, error) { return expect.OracleRows(r.t.Context(), db, table) })
	})
}

func onStandIn(r *round, address url.URL, read reader) copied {
	address.Host = r.through(atTarget, address.Host)
	return copied{r, address.String(), read}
}
