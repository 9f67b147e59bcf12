// Package realoracle plays the workload model on a real database, which the environment names.
package realoracle

import (
	"database/sql"
	"net/url"
	"os"
	"strings"
	"testing"

	go_ora "github.com/sijms/go-ora/v2"

	"github.com/redoload/redoload/regress/model"
)

// Database has a workload's tables in the user's schema, until the test ends.
type Database struct {
	Workload *model.Workload

	t       *testing.T
	address *url.URL
	db      *sql.DB
	steps   Steps
	open    map[model.XID]*sql.Tx
}

// Open skips the test unless REDOLOAD_TEST_ORACLE is set.
func Open(t *testing.T, work model.Options) *Database {
	address, err := url.Parse(os.Getenv("REDOLOAD_TEST_ORACLE"))
	if err != nil || address.User == nil {
		t.Skip("set REDOLOAD_TEST_ORACLE to oracle://USER:PASSWORD@HOST:PORT/SERVICE to run this against a real database")
	}
	d := &Database{t: t, address: address, db: sql.OpenDB(go_ora.NewConnector(address.String())), steps: Steps{}, open: map[model.XID]*sql.Tx{}}
	d.Workload, err = Workload(work, d.owner())
	d.must(err)
	t.Cleanup(func() {
		for _, tx := range d.open {
			_ = tx.Rollback() // or the tables cannot be dropped
		}
		d.drop()
		d.db.Close()
	})
	d.drop()
	for _, statement := range SetUp(d.Workload) {
		_, err := d.db.Exec(statement)
		d.must(err)
	}
	password, _ := address.User.Password()
	t.Setenv("REDOLOAD_TEST_PASSWORD", password)
	return d
}

func (d *Database) owner() string { return strings.ToUpper(d.address.User.Username()) }

func (d *Database) must(err error) {
	if d.t.Helper(); err != nil {
		d.t.Fatal(err)
	}
}

func (d *Database) drop() {
	for _, table := range d.Workload.Tables {
		_, _ = d.db.Exec("DROP TABLE " + table.Name + " PURGE") // it need not exist
	}
}

// Address returns HOST:PORT/SERVICE.
func (d *Database) Address() string { return d.address.Host + d.address.Path }

// LoginLines returns the lines of a control file that give the user and the password.
func (d *Database) LoginLines() []string {
	return []string{"oracle~user~" + d.owner(), "oracle~password~${REDOLOAD_TEST_PASSWORD}"}
}

// Play runs the workload's next events, each transaction in a session of its own.
func (d *Database) Play(events ...model.Event) {
	for _, e := range events {
		tx := d.open[e.XID]
		switch e.Op {
		case model.Begin:
			tx, err := d.db.Begin()
			d.must(err)
			d.open[e.XID] = tx
			_, err = tx.Exec(`ALTER SESSION SET NLS_TIMESTAMP_FORMAT = 'SYYYY-MM-DD HH24:MI:SS.FF9' NLS_NUMERIC_CHARACTERS = '.,'`)
			d.must(err)
		case model.Commit:
			delete(d.open, e.XID)
			d.must(tx.Commit())
		case model.Rollback:
			delete(d.open, e.XID)
			d.must(tx.Rollback())
		default:
			for _, statement := range d.steps.Of(e) {
				if _, err := tx.Exec(statement); err != nil {
					d.t.Fatalf("%s: %v", statement, err)
				}
			}
		}
	}
}
