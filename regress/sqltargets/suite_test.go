package sqltargets

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/targettest"
)

func TestMain(m *testing.M) { program.Main(m) }

// fixture is one kind of database, whose server is running.
type fixture struct {
	// fresh makes an empty database. Tests call it side by side.
	fresh func(t *testing.T) database
	// rejects returns words of the reason why a created column cannot take a sample, or "". It may be nil.
	// A date or time that is rejected must arrive under sql~times~text.
	rejects func(sample targettest.Sample) string
	// padsKeys says that the server compares 'a' and 'a ' as equal, so that the second must be refused as a key.
	padsKeys bool
	// notInNames has the characters that a name cannot hold, so that one with them must be refused.
	notInNames string
	// quick says that the database can take a longer kill run.
	quick bool
}

// database is an empty database, and the ways to it that do not pass through the code under test.
type database struct {
	// lines are the control file's, from its output on. A path in them is absolute.
	lines []string
	// read returns a table's committed rows, with values in any spelling that expect.Text knows.
	read func(table string) ([]expect.Stored, error)
	// exec runs a statement.
	exec func(statement string) error
}

// through is a database that a driver reaches. mark quotes a name.
func through(t *testing.T, db *sql.DB, mark string, lines ...string) database {
	return database{
		lines: lines,
		read: func(table string) ([]expect.Stored, error) {
			return expect.Query(t.Context(), db, "SELECT * FROM "+mark+strings.ReplaceAll(table, mark, mark+mark)+mark)
		},
		exec: func(statement string) error {
			_, err := db.ExecContext(t.Context(), statement)
			return err
		},
	}
}

const textTimes = "sql~times~text"

// run is the whole suite.
func (f fixture) run(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"contract":      f.contract,
		"values":        func(t *testing.T) { f.eachType(t, (*rig).asValues) },
		"keys":          func(t *testing.T) { f.eachType(t, (*rig).asKeys) },
		"no key":        func(t *testing.T) { f.eachType(t, (*rig).withoutKey) },
		"times as text": f.timesAsText,
		"close keys":    f.closeKeys,
		"names":         f.names,
		"unchanged":     f.unchanged,
		"kills":         f.kills,
		"maps":          f.maps,
		"scopes":        func(t *testing.T) { scopes(t, f.fresh(t), "") },
		"discards":      f.discards,
		"compare":       f.compare,
		"two loaders":   f.repairSparesOtherLoaders,
		"example":       f.example,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (f fixture) reason(sample targettest.Sample) string {
	if f.rejects == nil {
		return ""
	}
	return f.rejects(sample)
}

// kills runs the built program on every scalar type, with key changes and rollbacks.
func (f fixture) kills(t *testing.T) {
	db, folder := f.fresh(t), program.NewFolder(t)
	rows, kills := require.Size(4000, 200_000), require.Size(5, 30)
	if f.quick {
		rows, kills = require.Size(40_000, 1_000_000), require.Size(20, 30)
	}
	lines := append(db.lines, "Checkpoint~200", "Memory~2MiB")
	if len(f.rejectedTimes()) > 0 {
		lines = append(lines, textTimes)
	}
	workload, err := model.New(model.Awkward(11, rows))
	folder.Must(err)
	options := redolog.Awkward(11)
	options.LogSize = max(int64(rows)*8, 128<<10)
	load, err := redolog.Generate(folder.Dir, workload, options, lines...)
	folder.Must(err)
	folder.RunWithKills(load.Logs, kills)

	final := workload.Final()
	for _, table := range workload.Tables {
		if !table.Unselected {
			stored, err := db.read(table.Name)
			folder.Must(err)
			folder.Must(expect.Table(table, final[table.FullName()], stored))
		}
	}
}
