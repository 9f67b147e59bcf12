package sqldb

import "errors"

func newSQLServer(settings) (dialect, error) {
	return nil, errors.New("this database is not supported by this version")
}
