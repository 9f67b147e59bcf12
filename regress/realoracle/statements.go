package realoracle

import (
	"fmt"
	"strings"

	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
)

// Workload returns the part of a workload that SQL can play, in tables of owner that are named REDOLOAD_….
// A statement finds its row by key, so there are no key changes and no table without one.
func Workload(work model.Options, owner string) (*model.Workload, error) {
	work.KeyChanges, work.Keyless, work.Unselected, work.AllTypes, work.LOBs = 0, false, false, false, false
	workload, err := model.New(work)
	if err != nil {
		return nil, err
	}
	for _, table := range workload.Tables {
		table.Owner, table.Name = owner, "REDOLOAD_"+table.Name
	}
	return workload, nil
}

// SetUp returns the statements that make the tables.
func SetUp(workload *model.Workload) (statements []string) {
	for _, table := range workload.Tables {
		statements = append(statements, strings.TrimSuffix(table.CreateSQL(), ";\n"), "ALTER TABLE "+table.Name+" ADD SUPPLEMENTAL LOG DATA (ALL) COLUMNS")
	}
	return statements
}

// Steps counts each transaction's changes, to name their savepoints.
type Steps map[model.XID]int

// Of returns the statements of the next event.
func (done Steps) Of(e model.Event) []string {
	switch e.Op {
	case model.Insert, model.Update, model.Delete, model.Lock:
		done[e.XID]++
		return []string{fmt.Sprint("SAVEPOINT s", done[e.XID]-1), changeSQL(e)}
	case model.RollbackTo:
		done[e.XID] -= len(e.Undone)
		return []string{fmt.Sprint("ROLLBACK TO s", done[e.XID])}
	case model.Commit, model.Rollback:
		return []string{strings.ToUpper(e.Op.String())}
	}
	return nil
}

func changeSQL(e model.Event) string {
	literal := func(row []model.Value, i int) string {
		if row[i].IsNull() {
			return "NULL"
		}
		return mined.Literal(e.Table.Columns[i].Type, row[i])
	}
	pairs := func(row []model.Value, columns []int, separator string) string {
		var list []string
		for _, i := range columns {
			list = append(list, fmt.Sprintf(`"%s" = %s`, e.Table.Columns[i].Name, literal(row, i)))
		}
		return strings.Join(list, separator)
	}
	switch name := e.Table.Name; e.Op {
	case model.Insert:
		values := make([]string, len(e.After))
		for i := range values {
			values[i] = literal(e.After, i)
		}
		return "INSERT INTO " + name + " VALUES (" + strings.Join(values, ", ") + ")"
	case model.Update:
		return "UPDATE " + name + " SET " + pairs(e.After, e.Set, ", ") + " WHERE " + pairs(e.Before, e.Table.Key, " AND ")
	case model.Delete:
		return "DELETE FROM " + name + " WHERE " + pairs(e.Before, e.Table.Key, " AND ")
	default:
		return "LOCK TABLE " + name + " IN ROW SHARE MODE"
	}
}
