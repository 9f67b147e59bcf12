package regress

import (
	"os"
	"slices"
	"testing"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/script"
)

// connected is the redo reader with the Oracle stand-in. The same events are played there and written as logs.
type connected struct {
	*mining
	// unarchived are the logs that the loader cannot see yet.
	unarchived []redolog.Log
}

func (c *connected) control(lines ...string) {
	c.Write("load.ini", slices.Concat(c.server.ControlLines()[1:], []string{"input~redo~logs", "Input_Failure~10ms~2"}, lines)...)
}

// logsOf makes options those of the stand-in's database.
func logsOf(database oraclerig.Options, options redolog.Options) redolog.Options {
	options.DBID, options.Container, options.Dictionary, options.FirstSCN = oraclerig.DBID, 0, true, model.NewClock().SCN
	if database.PDB != "" {
		options.Container = oraclerig.Container
	}
	return options
}

// connectedWorkload has played none of its events, and has no control file yet.
func connectedWorkload(t *testing.T, database oraclerig.Options, work model.Options, options redolog.Options) *connected {
	t.Helper()
	c := &connected{mining: minedWorkload(t, database, work)}
	var err error
	c.options = logsOf(database, options)
	c.logs, err = redolog.WriteAll(c.Path("logs"), c.options, c.workload.Events())
	c.Must(err)
	c.hide(c.logs...)
	c.unarchived = c.logs
	return c
}

// connectedScript has a log for each commit, and has played the first.
func connectedScript(t *testing.T, sql string, lines ...string) *connected {
	t.Helper()
	result, err := script.Events(sql)
	if err != nil {
		t.Fatal(err)
	}
	database := oraclerig.Options{Version: 23, PDB: "PDB1"}
	c := &connected{mining: newMining(t, database, result.Tables, result.Events[0])}
	w, err := redolog.NewWriter(c.Path("logs"), logsOf(database, redolog.Options{Version: redolog.V23}))
	c.Must(err)
	for i, e := range c.events {
		if c.Must(w.Write(e)); e.Op == model.Commit && i < len(c.events)-1 {
			w.Switch()
		}
	}
	c.logs, err = w.Close()
	c.Must(err)
	c.hide(c.logs...)
	c.unarchived = c.logs
	c.control(append(lines, "Table~SHOP.*")...)
	c.advance(1)
	return c
}

// playLogs plays the events of the next logs, which stay out of sight.
func (c *connected) playLogs(n int) {
	end := c.unarchived[min(n, len(c.unarchived))-1].NextSCN
	if later := slices.IndexFunc(c.events, func(e model.Event) bool { return e.SCN >= end }); later >= 0 {
		c.play(later)
	} else {
		c.playAll()
	}
	if scn := c.server.SCN(); scn < end-1 {
		c.server.Advance(end - 1 - scn)
	}
}

// advance plays the next logs, and archives them.
func (c *connected) advance(n int) {
	if n = min(n, len(c.unarchived)); n > 0 {
		c.playLogs(n)
		c.show(c.unarchived[:n]...)
		c.unarchived = c.unarchived[n:]
	}
}

func (c *connected) advanceAll() { c.advance(len(c.unarchived)) }

// refuseStatements makes any use of the database fail.
func (c *connected) refuseStatements() {
	const insufficientPrivileges = 1031
	c.server.Fail(oraclerig.Fault{Code: insufficientPrivileges, Times: -1})
}

// deleteReadLogs keeps only the logs that the position needs, and the newest.
func (c *connected) deleteReadLogs() {
	needed := c.position().Cursor.Threads[0].Reread.Sequence
	for _, log := range c.logs[:len(c.logs)-len(c.unarchived)-1] {
		if log.Sequence < needed {
			c.Must(os.RemoveAll(log.Path))
		}
	}
}

// storeXMLAsText has the views show each XMLTYPE column with a hidden CLOB for its data.
func (c *connected) storeXMLAsText() {
	c.Must(c.server.Exec(`INSERT INTO DBA_TAB_COLS (OWNER, TABLE_NAME, COLUMN_NAME, DATA_TYPE, COLUMN_ID, SEGMENT_COLUMN_ID, INTERNAL_COLUMN_ID,
		NULLABLE, HIDDEN_COLUMN, VIRTUAL_COLUMN) SELECT OWNER, TABLE_NAME, 'SYS_NC00099$', 'CLOB', COLUMN_ID, SEGMENT_COLUMN_ID, 99, 'Y', 'YES', 'NO'
		FROM DBA_TAB_COLS WHERE DATA_TYPE = 'XMLTYPE';
		UPDATE DBA_TAB_COLS SET SEGMENT_COLUMN_ID = NULL WHERE DATA_TYPE = 'XMLTYPE'`))
}
