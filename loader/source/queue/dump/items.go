package dump

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// Counts are rows by their op.
type Counts struct {
	Inserts   uint64 `json:"inserts"`
	Updates   uint64 `json:"updates"`
	Deletes   uint64 `json:"deletes"`
	Loaded    uint64 `json:"loaded"`
	Truncates uint64 `json:"truncates"`
	DDL       uint64 `json:"ddl"`
}

func (c *Counts) count(op change.Op) {
	*[...]*uint64{
		change.Insert: &c.Inserts, change.Update: &c.Updates, change.Delete: &c.Deletes,
		change.Read: &c.Loaded, change.Truncate: &c.Truncates, change.DDL: &c.DDL,
	}[op]++
}

func (c *Counts) describe() string {
	text := fmt.Sprintf("%d inserts, %d updates, %d deletes", c.Inserts, c.Updates, c.Deletes)
	for i, n := range []uint64{c.Loaded, c.Truncates, c.DDL} {
		if n > 0 {
			text += fmt.Sprintf(", %d %s", n, [...]string{"loaded", "truncates", "DDL"}[i])
		}
	}
	return text
}

// Summary is all of one path.
type Summary struct {
	Kind         string    `json:"kind"`
	Path         string    `json:"path"`
	Format       string    `json:"format"`
	Queue        string    `json:"queue"`
	Writer       string    `json:"writer"`
	Database     string    `json:"database"`
	DBID         uint32    `json:"dbid"`
	First        uint64    `json:"first_checkpoint"`
	Checkpoints  uint64    `json:"checkpoints"`
	AfterSCN     uint64    `json:"after_scn"`
	ThroughSCN   uint64    `json:"through_scn"`
	LastCommit   time.Time `json:"last_commit_time,omitzero"`
	Written      time.Time `json:"last_written,omitzero"`
	Transactions uint64    `json:"transactions"`
	Tables       []*Table  `json:"tables"`
}

// Table counts the rows of all its versions, and the columns of the last.
type Table struct {
	Name    string `json:"name"`
	Columns int    `json:"columns"`
	Counts
}

func (s *Summary) String() string {
	if s.Checkpoints == 0 {
		return s.Path + "\n  holds     nothing yet"
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s\n  queue     %s, %s, written by %s\n", s.Path, s.Queue, s.Format, s.Writer)
	fmt.Fprintf(&b, "  database  %s, DBID %d\n", cmp.Or(s.Database, "unknown"), s.DBID)
	fmt.Fprintf(&b, "  covers    the commits after SCN %d, through %d; last written %s\n", s.AfterSCN, s.ThroughSCN, s.Written.Format(time.RFC3339))
	fmt.Fprintf(&b, "  holds     %d transactions, in checkpoints %d to %d", s.Transactions, s.First, s.First+s.Checkpoints-1)
	for _, t := range s.Tables {
		fmt.Fprintf(&b, "\n  table     %s, %d columns: %s", t.Name, t.Columns, t.describe())
	}
	return b.String()
}

// Transaction is a committed one, or a chunk of an initial load.
type Transaction struct {
	Kind       string     `json:"kind"`
	XID        change.XID `json:"xid"`
	SCN        uint64     `json:"commit_scn"`
	Time       time.Time  `json:"commit_time,omitzero"`
	User       string     `json:"user,omitempty"`
	Checkpoint uint64     `json:"checkpoint"`
	Counts
}

func (t *Transaction) String() string {
	text := fmt.Sprintf("transaction %s, commit at SCN %d", t.XID, t.SCN)
	if !t.Time.IsZero() {
		text += ", " + t.Time.Format(time.RFC3339)
	}
	if t.User != "" {
		text += ", by " + t.User
	}
	return text + ": " + t.describe()
}

// Record is one change. An image leaves out the columns that the log did not hold.
type Record struct {
	Kind      string     `json:"kind"`
	Op        string     `json:"op"`
	Table     string     `json:"table"`
	SCN       uint64     `json:"scn"`
	CommitSCN uint64     `json:"commit_scn"`
	XID       change.XID `json:"xid"`
	RowID     string     `json:"rowid,omitempty"`
	Before    []Cell     `json:"before,omitempty"`
	After     []Cell     `json:"after,omitempty"`
	SQL       string     `json:"sql,omitempty"`
}

// Cell is a value. With only its Column, it is NULL.
type Cell struct {
	Column string `json:"column"`
	Text   string `json:"text,omitempty"`
	// Hex has the bytes of a value that cannot be decoded.
	Hex string `json:"hex,omitempty"`
	// Size is that of a value which is too large to be shown, or is an empty LOB.
	Size *int64 `json:"size,omitempty"`

	quoted bool
}

func recordOf(row *change.Row) *Record {
	r := &Record{
		Kind: "record", Op: row.Op.String(), Table: row.Table.FullName(), SCN: row.SCN, CommitSCN: row.Commit.SCN, XID: row.Commit.XID,
		Before: cellsOf(row.Table, row.Before), After: cellsOf(row.Table, row.After), SQL: row.SQL,
	}
	if row.RowID.Known() {
		r.RowID = row.RowID.String()
	}
	return r
}

func cellsOf(table *change.Table, image []change.Value) (cells []Cell) {
	for i, value := range image {
		column := &table.Columns[i]
		cell := Cell{Column: column.Name, quoted: column.Type.IsText()}
		switch {
		case value.IsAbsent():
			continue
		case value.IsSpilled():
			cell.Size = new(value.Handle().Size())
		case !value.IsNull():
			if text, err := decode.Append(nil, column, value.Data()); err == nil && len(text) > 0 {
				cell.Text = string(text)
			} else {
				cell.Hex = hex.EncodeToString(value.Data())
			}
		}
		cells = append(cells, cell)
	}
	return cells
}

func (c Cell) String() string {
	switch {
	case c.Size != nil:
		return fmt.Sprintf("%s=(%d bytes)", c.Column, *c.Size)
	case c.Hex != "":
		return c.Column + "=0x" + c.Hex
	case c.Text == "":
		return c.Column + "=NULL"
	case c.quoted:
		return fmt.Sprintf("%s=%q", c.Column, c.Text)
	}
	return c.Column + "=" + c.Text
}

func (r *Record) String() string {
	var b strings.Builder
	if fmt.Fprintf(&b, "SCN %d %s %s, transaction %s", r.SCN, r.Op, r.Table, r.XID); r.RowID != "" {
		b.WriteString(", ROWID " + r.RowID)
	}
	for i, image := range [][]Cell{r.Before, r.After} {
		if image != nil {
			b.WriteString([...]string{"\n  before", "\n  after "}[i])
		}
		for _, cell := range image {
			b.WriteString(" " + cell.String())
		}
	}
	if r.SQL != "" {
		fmt.Fprintf(&b, "\n  sql    %q", r.SQL)
	}
	return b.String()
}
