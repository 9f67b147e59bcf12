package catalog

import (
	"errors"
	"fmt"
	"log/slog"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/ddl"
	"github.com/redoload/redoload/loader/oracle/dictionary"
)

// DDL is a committed statement.
type DDL struct {
	// Owner and Table are what the source gives beside the text, such as LogMiner's SEG_OWNER and TABLE_NAME. They may be empty.
	Owner, Table, SQL string
	// Schema is the session's, if it is known. A further table that the text gives no owner is in it.
	Schema string
	Object uint32
	// SCN is that of the commit.
	SCN uint64
	// Past says that it precedes the start point, so that only what it does to definitions counts.
	Past bool
}

// Kind is what a statement has done to a selected table.
type Kind uint8

// The kinds of effect.
const (
	None Kind = iota
	Created
	// Altered gives the table other columns or another key.
	Altered
	Dropped
	Truncated
	// Moved gives rows other ROWIDs.
	Moved
)

func (k Kind) String() string {
	return [...]string{"none", "created", "altered", "dropped", "truncated", "moved"}[k]
}

// Effect is the outcome of a statement.
type Effect struct {
	Kind Kind
	// Version is the table after the statement, for Dropped before it, and nil for None.
	Version *Version
}

// ErrNeedsLoad matches every NeedsLoadError.
var ErrNeedsLoad = errors.New("the table must be loaded again")

// NeedsLoadError is DDL after which the log alone cannot keep a table's copy right.
type NeedsLoadError struct {
	Owner, Name string
	// Cause completes "the statement ...".
	Cause string
	DDL   DDL
}

func (e *NeedsLoadError) Error() string {
	return fmt.Sprintf("%s: the DDL at SCN %d %s: %.200s", dictionary.Spell(e.Owner, e.Name), e.DDL.SCN, e.Cause, e.DDL.SQL)
}

func (e *NeedsLoadError) Unwrap() error { return ErrNeedsLoad }

func (a applying) needsLoad(n name, cause string) error {
	return a.NeedsLoad(n.owner, n.table, cause, a.ddl)
}

// NeedsLoad returns a NeedsLoadError with its cure.
func (c *Catalog) NeedsLoad(owner, table, cause string, d DDL) error {
	if c.mapping.HasSecrets() { // the statement may take its rows from any table
		d.SQL = ddl.WithoutValues(d.SQL)
	}
	return change.Stopf("%w", &NeedsLoadError{owner, table, cause, d}).WithCure("%s", c.LoadCure(owner, table, d.SCN))
}

// LoadCure says how to get a table right again that the log has not kept so through a commit.
func (c *Catalog) LoadCure(owner, table string, scn uint64) string {
	resync := "redoload resync FILE " + dictionary.Spell(owner, table)
	if len(c.listed) == 0 {
		return resync
	}
	return fmt.Sprintf(`make the Dictionary and the target match the table as it is at SCN %d, and run "redoload position FILE --set-scn %[1]d --accept"; `+
		`or, with oracle~connect in place of the Dictionary, run "%s"`, scn, resync)
}

// WarnOfCascade is for every statement after the start point, as a selected table may refer to one that is not.
func WarnOfCascade(s ddl.Statement, scn uint64) {
	if s.Cascades {
		slog.Warn(fmt.Sprintf(`the TRUNCATE of %s at SCN %d also empties the tables that refer to it, which the redo need not tell; `+
			`if one is selected, run "redoload resync" for it`, dictionary.Spell(s.Owner, s.Name), scn))
	}
}

// Row returns what a target gets of a statement that has had an effect. The caller adds its commit and its place.
// reloading names the tables, as OWNER.TABLE, whose load makes up for new ROWIDs.
func (c *Catalog) Row(effect Effect, sql string, reloading map[string]bool) change.Row {
	table := effect.Version.Table
	row := change.Row{
		Table: table, Op: change.DDL, SQL: c.Shown(table.Owner, table.Name, sql),
		Creates: effect.Kind == Created, Moves: effect.Kind == Moved && !reloading[table.FullName()],
	}
	if effect.Kind == Truncated {
		row.Op = change.Truncate
	}
	return row
}
