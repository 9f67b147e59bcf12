package main

import (
	"database/sql"
	"fmt"
	"strings"

	_ "modernc.org/sqlite" // the driver "sqlite"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
)

// copied is an SQL database. A repeat shows there as a rejected row, or as one too many in the table without a key.
type copied struct {
	r       *round
	address string
	read    reader
}

// reader returns a table's rows.
type reader func(table string) ([]expect.Stored, error)

// selectAll takes the mark that quotes a name.
func (r *round) selectAll(db *sql.DB, mark string) reader {
	return func(table string) ([]expect.Stored, error) {
		return expect.Query(r.t.Context(), db, "SELECT * FROM "+mark+table+mark)
	}
}

func sqlTarget(e end, open func(*round) target) targetKind {
	return targetKind{end: e, open: open, keepsPosition: true, fences: true, tables: true}
}

func (r *round) connect(driver, source string) *sql.DB {
	db, err := sql.Open(driver, source)
	r.must(err)
	r.t.Cleanup(func() { _ = db.Close() })
	return db
}

func (c copied) lines() []string { return []string{"output~sql~synch~" + c.address} }

func (c copied) check() error {
	w := c.r.work
	final := w.Final()
	for _, table := range w.LastTables() {
		want := map[model.RowID][]model.Value{}
		for id, row := range final[table.FullName()] {
			if row = w.mappedRow(table, row); row != nil {
				want[id] = row
			}
		}
		if table.Unselected || len(want) == 0 && !c.r.wantsCreate(table.Name) {
			continue
		}
		stored, err := c.read(table.Name)
		if err != nil {
			return fmt.Errorf("read %s: %w", table.Name, err)
		}
		if len(stored) > 0 {
			if _, shown := stored[0][w.hidden]; shown {
				return fmt.Errorf("%s has the excluded column %s", table.Name, w.hidden)
			}
		}
		if err := expect.Table(w.mapped(table), want, stored); err != nil {
			return err
		}
	}
	return nil
}

func sqliteTarget() targetKind {
	const path = diskDir + "/copy.db"
	kind := sqlTarget(end{name: "sqlite"}, func(r *round) target {
		return copied{r, "sqlite:" + path, r.selectAll(r.connect("sqlite", r.path(path)), `"`)}
	})
	kind.local = true
	return kind
}

func postgresTarget() targetKind {
	return sqlTarget(end{"postgres", true, true, postgres}, func(r *round) target { return onServer(r, r.campaign.servers.postgres(), `"`) })
}

func mariaDBTarget() targetKind {
	return sqlTarget(end{"mariadb", true, true, mariaDB}, func(r *round) target { return onServer(r, r.campaign.servers.mariaDB(), "`") })
}

// served is a database on a real server.
type served struct {
	copied
	server *dbrig.Server
}

func onServer(r *round, server *dbrig.Server, mark string) served {
	database := server.NewDatabase(r.t)
	address := strings.Replace(database.URL, server.Address, r.through(atTarget, server.Address), 1)
	return served{copied{r, address, r.selectAll(database.DB, mark)}, server}
}

func (s served) crash()    { s.server.Stop() }
func (s served) comeBack() { s.server.Start(s.r.t) }
