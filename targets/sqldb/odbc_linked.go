//go:build odbc

package sqldb

import (
	"database/sql"
	"database/sql/driver"
	"errors"

	unixodbc "github.com/alexbrainman/odbc"
)

// odbcManager returns the way to unixODBC.
func odbcManager() (driver.Driver, error) {
	db, err := sql.Open("odbc", "")
	if err != nil {
		return nil, err
	}
	return db.Driver(), db.Close()
}

// odbcRecords returns an error's diagnostic records.
func odbcRecords(err error) (records []odbcRecord) {
	if e, ok := errors.AsType[*unixodbc.Error](err); ok {
		for _, record := range e.Diag {
			records = append(records, odbcRecord{record.State, record.NativeError, record.Message})
		}
	}
	return records
}
