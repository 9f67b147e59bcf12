//go:build !odbc

package sqldb

import (
	"database/sql/driver"
	"errors"
)

func odbcManager() (driver.Driver, error) {
	return nil, errors.New(`this program was built without ODBC: install a C compiler and unixODBC's headers (Debian: unixodbc-dev), ` +
		`and build it with "go build -tags odbc ./cmd/redoload"; or use the database's own address, which needs neither`)
}

func odbcRecords(error) []odbcRecord { return nil }
