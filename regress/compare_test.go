package regress

import (
	"database/sql"
	"testing"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/redolog"
)

// The redo reader keeps the database's own character sets and table versions, unlike the other live sources.
func TestRepairRestoresWhatTheRedoReaderLoaded(t *testing.T) {
	work := withLOBs(withDDL(model.Minable(3, 600)))
	c := connectedWorkload(t, oraclerig.Options{Version: 11}, work, smallLogs(3, redolog.V11))
	c.control(toSQLite, createdTables)
	c.advance(len(c.logs) / 3)
	c.storeXMLAsText()
	c.run().Want(t, 0)
	c.advance(len(c.logs))
	c.run().Want(t, 0)
	c.Run("compare", "load.ini").Want(t, 0, "No differences.")

	db, err := sql.Open("sqlite", c.Path("copy.db"))
	c.Must(err)
	defer db.Close()
	_, err = db.Exec("DELETE FROM DOCS; INSERT INTO KEYLESS SELECT * FROM KEYLESS; DELETE FROM T1 WHERE rowid % 2 = 0")
	c.Must(err)
	c.Run("compare", "--repair", "load.ini").Want(t, 0, " repaired, 0 left.")
	c.wantSQLite()
}

// The source is ahead of the logs that have been shipped.
func TestRepairBehindADownstreamDatabase(t *testing.T) {
	m, _ := minedDownstream(t, oraclerig.Options{PDB: "PDB1"}, model.Minable(6, 200), toSQLite)
	m.play(100)
	m.run().Want(t, 0)
	m.play(100)
	m.server.Switch(1)
	m.playAll()
	m.run().Want(t, 0, "is not shipped yet")
	m.Run("compare", "load.ini").Want(t, 0, "No differences.")

	db, err := sql.Open("sqlite", m.Path("copy.db"))
	m.Must(err)
	defer db.Close()
	_, err = db.Exec("DELETE FROM " + m.workload.Tables[0].Name)
	m.Must(err)
	m.Run("compare", "--repair", "load.ini").Want(t, 0, " repaired, 0 left.")
	m.server.Switch(1)
	m.run().Want(t, 0)
	m.wantSQLite()
}
