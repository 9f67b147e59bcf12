package redo

import (
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/dictionary"
	"github.com/redoload/redoload/loader/source/redo/opcode"
)

// storedOrder returns the columns as the redo numbers them. An index-organized table has its key first.
func storedOrder(defined *dictionary.Table) []int32 {
	columns := defined.Stored
	if defined.IndexOrganized {
		rest := slices.DeleteFunc(slices.Clone(columns), func(column int) bool { return slices.Contains(defined.Key, column) })
		columns = slices.Concat(defined.Key, rest)
	}
	order := make([]int32, len(columns))
	for i, column := range columns {
		order[i] = int32(column)
	}
	return order
}

// checkOrganization returns a phrase that says how a change is not one that the table can have.
func (t *table) checkOrganization(p *opcode.Piece) error {
	switch {
	case p.KeyColumns == t.keyColumns && (!p.KeyOnly || len(t.stored) == t.keyColumns):
		return nil
	case p.KeyColumns == 0:
		return errors.New("a row piece outside the index of an index-organized table")
	case t.keyColumns == 0:
		return errors.New("a row in an index, as the dictionary does not have the table as index-organized")
	case p.KeyColumns == t.keyColumns:
		return errors.New("a change to an index-organized table that holds only the key of its row")
	}
	return fmt.Errorf("a change to an index-organized table with %d key columns, where one row has %d", p.KeyColumns, t.keyColumns)
}

// passesOver is true of what an ordinary index logs, should its id be listed with the table's.
func (t *table) passesOver(e *opcode.Event) bool {
	return t.keyColumns == 0 && e.OfIndex() && (e.Kind != opcode.Entry || !e.MayBeRow())
}

// mayHoldRows is false for an event that names only a data object, and cannot be a selected table's.
func (ts *tables) mayHoldRows(e *opcode.Event) bool {
	return e.MayHoldRows() || ts.hasIndexOrganized && e.OfIndex()
}

// checkKeyedByRowID is for a table whose rows have none.
func checkKeyedByRowID(table *dictionary.Table, line *grammar.Key) error {
	if !table.IndexOrganized || line == nil || len(line.Columns) > 0 {
		return nil
	}
	return change.Errorf(change.Misconfigured, "%s: %s is index-organized, so its rows have no ROWID to be keyed by", line.Tables.At, table.FullName()).
		WithCure("let that line name only other tables, so that this one's own key is used")
}
