package main

import (
	"slices"
	"strconv"

	"github.com/redoload/redoload/regress/model"
)

const (
	rowsPerShare = 50
	// The maps use a steady column of T1, and one of T2 and of the tables that are created like it.
	filteredTable, filterColumn, hiddenColumn = "T1", 2, 2
	computedColumn                            = "LABEL"
)

// workload is what a round's source does, and what the maps make of it.
type workload struct {
	*model.Workload
	// shares are the events, in parts that end with an SCN and have commits.
	shares [][]model.Event
	hidden string
}

func newWorkload(p plan, shares int) (*workload, error) {
	o := model.Minable(p.seed, shares*rowsPerShare)
	o.AllTypes, o.Tables, o.Columns, o.Steady = false, 2, 8, 3
	o.RowsPerTransaction, o.LongTransactions, o.DDL = 4, 0.02, 0.05
	if p.to.keyed {
		o.KeyChanges = 0
	}
	// Without its position, a loader of a live database cannot follow the DDL that it has not reached, and stops.
	// So does LogMiner at a change from before its load, if the table has been altered since.
	if p.from.live && p.losesPosition() || p.loads() && p.from.name == logMinerSource().name {
		o.DDL = 0
	}
	// No SCN names the place between two commits that share one, and an outbound server goes back no further.
	if p.from.name == xstreamSource().name && p.losesPosition() {
		o.SharedSCNs = 0
	}
	generated, err := model.New(o)
	if err != nil {
		return nil, err
	}
	w := &workload{Workload: generated, hidden: generated.Tables[1].Columns[hiddenColumn].Name}
	var commits []uint64
	for _, c := range w.changes() {
		if c.Last {
			commits = append(commits, c.CommitSCN)
		}
	}
	commits = slices.Compact(commits)
	events := slices.Collect(w.Events())
	for i := 1; i < shares; i++ {
		end := commits[len(commits)*i/shares-1]
		n := slices.IndexFunc(events, func(e model.Event) bool { return e.SCN > end })
		w.shares, events = append(w.shares, events[:n]), events[n:]
	}
	w.shares = append(w.shares, events)
	return w, nil
}

// reach returns the last SCN of a share.
func (w *workload) reach(share int) uint64 { return w.shares[share][len(w.shares[share])-1].SCN }

// selection also takes the tables that the workload creates.
func selection() []string { return []string{"Table~APP.*", "Exclude~APP.UNSELECTED"} }

// mapLines say in the control file what mapped, passes and mappedRow say in the model's terms.
func (w *workload) mapLines() []string {
	column := w.Tables[0].Columns[filterColumn].Name
	return []string{
		"Filter~APP." + filteredTable + "~" + column + " IS NULL OR MOD(" + column + ", 3) <> 0",
		"MapResult~" + filteredTable + "~" + computedColumn + "~'row ' || ID",
		"MapExclude~*~" + w.hidden,
	}
}

func (w *workload) hides(t *model.Table) bool { return t.Columns[hiddenColumn].Name == w.hidden }

func (w *workload) mapped(t *model.Table) *model.Table {
	mapped := *t
	if t.Name == filteredTable {
		mapped.Columns = append(slices.Clone(t.Columns), model.Column{Name: computedColumn, Type: model.ParseType("VARCHAR2(50)")})
	} else if w.hides(t) {
		mapped.Columns = slices.Delete(slices.Clone(t.Columns), hiddenColumn, hiddenColumn+1)
	}
	return &mapped
}

func passes(t *model.Table, row []model.Value) bool {
	if t.Name != filteredTable || row[filterColumn].IsNull() {
		return true
	}
	n, _ := strconv.Atoi(row[filterColumn].Text) // the column holds whole numbers
	return n%3 != 0
}

// mappedRow returns nil for a row that is not in the map.
func (w *workload) mappedRow(t *model.Table, row []model.Value) []model.Value {
	switch {
	case row == nil || !passes(t, row):
		return nil
	case t.Name == filteredTable:
		return append(slices.Clone(row), model.Text("row "+row[0].Text))
	case w.hides(t):
		return slices.Delete(slices.Clone(row), hiddenColumn, hiddenColumn+1)
	}
	return row
}

// changes returns the committed changes as the maps leave them.
func (w *workload) changes() (changes []model.Change) {
	for c := range w.Changes() {
		c.Table, c.Before, c.After = w.mapped(c.Table), w.mappedRow(c.Table, c.Before), w.mappedRow(c.Table, c.After)
		switch {
		case c.Op.IsDDL():
		case c.Before == nil && c.After == nil:
			continue
		case c.Before == nil:
			c.Op = model.Insert
		case c.After == nil:
			c.Op = model.Delete
		}
		c.Seq, c.Last = 1, true
		if n := len(changes) - 1; n >= 0 && changes[n].XID == c.XID {
			c.Seq, changes[n].Last = changes[n].Seq+1, false
		}
		changes = append(changes, c)
	}
	return changes
}

// created reports whether DDL made the table of this name.
func (w *workload) created(name string) bool {
	return !slices.ContainsFunc(w.Tables, func(t *model.Table) bool { return t.Name == name })
}
