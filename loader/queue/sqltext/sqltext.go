// Package sqltext writes changes as ANSI SQL, and reads that text back into the same changes.
// It reads nothing but what it writes: any other spelling is an error, never a guess. No text
// of a statement is passed to a database, so no dialect can take a literal for something else.
// docs/sql-queue.md describes the text.
package sqltext

import (
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/literal"
)

// Head goes before statements that another program is to run. Its second
// line is a syntax error wherever a backslash would still escape a quote.
const Head = literal.Head + `SELECT 1 FROM (SELECT 1 AS n) AS t WHERE '\' = 'x'; -- ' is an error if a backslash escapes;` + "\n"

const (
	begin   = "START TRANSACTION; -- "
	end     = "COMMIT;\n"
	comment = "-- "
	was     = "-- was "

	rowIDColumn = `"DBKEY"`
	// No engine has these two routines, so one that is given the statement stops at it.
	undecodable = "UNDECODABLE("
	unfindable  = " WHERE ROW_NOT_IDENTIFIED()"
)

// Change is a row with what the stream adds to it.
type Change struct {
	change.Row
	// Place is that of its table among the stream's.
	Place int
	// Loading says that the table is being loaded, and Begun that a chunk of it has been.
	Loading, Begun bool
}

// commitFacts is the comment of a transaction.
type commitFacts struct {
	XID      change.XID `json:"xid"`
	SCN      uint64     `json:"commit_scn"`
	Time     time.Time  `json:"commit_time,omitzero"`
	User     string     `json:"user,omitempty"`
	Inferred bool       `json:"inferred,omitempty"`
	Retried  bool       `json:"retried,omitempty"`
}

// facts is the comment before a change: all that its statement cannot say.
type facts struct {
	Op    string `json:"op"`
	Table int    `json:"table"`
	SCN   uint64 `json:"scn"`
	// At is the thread, sequence, block, offset and index in the redo.
	At    [5]uint32 `json:"at,omitzero"`
	RowID string    `json:"rowid,omitempty"`
	SQL   string    `json:"sql,omitempty"`
	// Absent has the columns whose old value the log holds, but not their new one.
	Absent  []int `json:"absent,omitempty"`
	NewKey  bool  `json:"new_key,omitempty"`
	Creates bool  `json:"creates,omitempty"`
	Moves   bool  `json:"moves,omitempty"`
	Own     bool  `json:"own,omitempty"`
	Rekeyed bool  `json:"rekeyed,omitempty"`
	Loading bool  `json:"loading,omitempty"`
	Begun   bool  `json:"begun,omitempty"`
}

// layout is what the statements of one table share.
type layout struct {
	*change.Table
	// name and names are quoted.
	name  string
	names []string
	// match lists the columns by which a row is found, unless byRowID.
	match   []int
	byRowID bool
}

func newLayout(t *change.Table) *layout {
	l := &layout{Table: t, name: literal.Name(t.Name), match: slices.Sorted(slices.Values(t.Key)), byRowID: t.Inherited != nil && t.Inherited.ByRowID}
	if t.Owner != "" {
		l.name = literal.Name(t.Owner) + "." + l.name
	}
	for i, column := range t.Columns {
		if l.names = append(l.names, literal.Name(column.Name)); len(t.Key) == 0 && !column.IsLong() && !column.OfChange {
			l.match = append(l.match, i)
		}
	}
	return l
}

type layouts map[*change.Table]*layout

func (all layouts) of(t *change.Table) *layout {
	if all[t] == nil {
		all[t] = newLayout(t)
	}
	return all[t]
}

// notUTF8 goes before bytes that are no text in a recoded column, as they might be text in UTF-8.
const notUTF8 = 0xFF

// Recodes reports whether a reader gets the column's text in UTF-8, and not in its own character set.
func Recodes(c *change.Column) bool {
	return c.Type.IsText() && c.Charset != change.AL32UTF8 && c.Charset != change.AL16UTF16
}

// Recode returns the bytes that a reader gets for a value of a column that Recodes.
func Recode(c *change.Column, data []byte) []byte {
	text, err := decode.AppendText(nil, c.Charset, data)
	if err != nil {
		return append([]byte{notUTF8}, data...)
	}
	return text
}
