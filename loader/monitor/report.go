// Package monitor tells the operator how a run goes: its log, its progress and
// its closing report.
package monitor

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// Report is what a run has committed. Its JSON form is what "run --json" prints.
type Report struct {
	Loader       string        `json:"loader"`
	Tables       []TableCounts `json:"tables"`
	Total        Counts        `json:"total"`
	Transactions uint64        `json:"transactions"`
	// Unresolved counts the changes that wait in the discard file, also those of earlier runs.
	Unresolved int `json:"unresolved_discards"`
	// Skipped are the transactions whose commits this run has dropped, on the operator's word.
	Skipped []change.XID `json:"skipped_transactions,omitempty"`
	// OpenTransactions have selected rows, and wait for logs that hold their outcome.
	OpenTransactions int                     `json:"open_transactions"`
	OldestOpen       *change.OpenTransaction `json:"oldest_open,omitempty"`
	// SCN is what the target is complete through. It is 0 if the run did not get as far as a position.
	SCN            uint64    `json:"scn"`
	LastCommitSCN  uint64    `json:"last_commit_scn,omitempty"`
	LastCommitTime time.Time `json:"last_commit_time,omitzero"`
	Seconds        float64   `json:"seconds"`
	RowsPerSecond  float64   `json:"rows_per_second"`
	// Interrupted says that a signal ended the run at a checkpoint.
	Interrupted bool `json:"interrupted,omitempty"`
	// TimeUp says that --for did.
	TimeUp bool   `json:"time_up,omitempty"`
	Error  string `json:"error,omitempty"`
}

// TableCounts is one map's line of the report.
type TableCounts struct {
	Table string `json:"table"`
	// Map is empty where it has the table's name.
	Map         string `json:"map,omitempty"`
	Destination string `json:"destination"`
	Counts
}

func (t TableCounts) label() string {
	if t.Map == "" {
		return t.Table
	}
	return t.Table + " (" + t.Map + ")"
}

// Counts is a number of rows as the target gets them. A key change is one update.
type Counts struct {
	Inserts uint64 `json:"inserts"`
	Updates uint64 `json:"updates"`
	Deletes uint64 `json:"deletes"`
	// Loaded counts the rows of initial loads.
	Loaded    uint64 `json:"loaded"`
	Truncates uint64 `json:"truncates"`
	DDL       uint64 `json:"ddl"`
	// Missing counts the updates and deletes, among those above, that found no row in the target.
	Missing uint64 `json:"missing"`
	// Discarded counts the rows that went to the discard file. They are in no other count.
	Discarded uint64 `json:"discarded"`
	// Filtered counts the changes that a filter, Rollup or On_Truncate has kept from the target. They are in no other count.
	Filtered uint64 `json:"filtered"`
}

// Rows returns the sum.
func (c Counts) Rows() uint64 { return c.Inserts + c.Updates + c.Deletes + c.Loaded }

// Add adds other to c.
func (c *Counts) Add(other Counts) {
	c.Inserts, c.Updates, c.Deletes = c.Inserts+other.Inserts, c.Updates+other.Updates, c.Deletes+other.Deletes
	c.Loaded, c.Truncates, c.DDL = c.Loaded+other.Loaded, c.Truncates+other.Truncates, c.DDL+other.DDL
	c.Missing += other.Missing
	c.Discarded += other.Discarded
	c.Filtered += other.Filtered
}

// DescribeOpen names an open transaction, with its user and age where they are known.
func DescribeOpen(t *change.OpenTransaction) string {
	text := t.XID.String()
	if t.User != "" {
		text += " of user " + t.User
	}
	text += fmt.Sprintf(", with %s since SCN %d", Count(t.Rows, "row"), t.SCN)
	if !t.Began.IsZero() {
		text += fmt.Sprintf(", %s ago", time.Since(t.Began).Round(time.Second))
	}
	return text
}

// Reach notes the position that has been committed.
func (r *Report) Reach(progress change.Progress) {
	r.SCN, r.LastCommitSCN, r.LastCommitTime = progress.SCN, progress.LastCommit, progress.LastCommitTime
}

// End notes how long the run took.
func (r *Report) End(elapsed time.Duration) {
	r.Seconds = elapsed.Seconds()
	r.RowsPerSecond = float64(int64(float64(r.Total.Rows()) / max(r.Seconds, 1e-6)))
}

// Print writes the report for a person. Among many tables, those without changes get no line.
func (r *Report) Print(w io.Writer) error {
	const manyTables = 20
	var lines []TableCounts
	for _, table := range r.Tables {
		if table.Counts != (Counts{}) || len(r.Tables) <= manyTables {
			lines = append(lines, table)
		}
	}
	var b strings.Builder
	printCounts(&b, lines, r.Total)
	if r.Total.Truncates+r.Total.DDL > 0 {
		fmt.Fprintf(&b, "Also %s and %s.\n", Count(r.Total.Truncates, "truncate"), Count(r.Total.DDL, "other DDL statement"))
	}
	if quiet := len(r.Tables) - len(lines); quiet > 0 {
		fmt.Fprintf(&b, "%s had no changes.\n", Count(quiet, "more table"))
	}
	if b.WriteString("\n"); r.SCN != 0 { // saved rows need not have SCNs
		fmt.Fprintf(&b, "Committed through SCN %d; the next run continues from there.\n", r.SCN)
	}
	fmt.Fprintf(&b, "%s in %s, %.2fs, %.0f rows/s.\n",
		Count(r.Total.Rows(), "row"), Count(r.Transactions, "transaction"), r.Seconds, r.RowsPerSecond)
	if r.OpenTransactions > 0 && r.Error == "" && !r.Interrupted && !r.TimeUp {
		fmt.Fprintf(&b, "Still open at the end of the source, and left for a later run: %s.\n", Count(r.OpenTransactions, "transaction"))
	}
	if r.OldestOpen != nil && r.Error == "" { // else it may be the one whose commit has stopped the run
		fmt.Fprintf(&b, "The oldest open one is %s.\n", DescribeOpen(r.OldestOpen))
	}
	if r.Interrupted {
		b.WriteString("Stopped by a signal, at a checkpoint.\n")
	} else if r.TimeUp {
		b.WriteString("Stopped by --for, at a checkpoint.\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// Count returns a number and its noun, such as "1 row" or "2 rows".
func Count[N int | uint64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
