package sqltargets

import (
	"database/sql"
	"path/filepath"
	"testing"
)

func TestSQLite(t *testing.T) {
	t.Parallel()
	fixture{quick: true, fresh: freshSQLite}.run(t)
}

func freshSQLite(t *testing.T) database {
	path := filepath.Join(t.TempDir(), "copy.db")
	db, err := sql.Open("sqlite", path+"?_pragma=busy_timeout(30000)")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return through(t, db, `"`, "output~sql~synch~sqlite:"+path)
}
