package sqldb

import "errors"

func newOracle(settings) (dialect, error) {
	return nil, errors.New("this database is not supported by this version")
}
