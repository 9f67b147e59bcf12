package sqldb

import "errors"

func newODBC(settings) (dialect, error) {
	return nil, errors.New("this database is not supported by this version")
}
