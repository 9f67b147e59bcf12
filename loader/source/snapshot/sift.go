package snapshot

import (
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// gate places the changes to one version of a table that is being loaded. It
// is a copy, as a checkpoint is scanned while the load goes on.
type gate struct {
	key []int
	// needed are the columns that some map reads.
	needed []int
	// stages has one for each side of the boundary that a row may be on, before and after its change.
	stages [2][2]change.Stage
}

func (s *Source) gate(table *change.Table, l *load) *gate {
	g := &gate{key: indexes(table, l.Key)}
	for i, column := range table.Columns {
		if s.plan.Mapping.Reads(table.Owner, table.Name, column.Name) {
			g.needed = append(g.needed, i)
		}
	}
	for before := range 2 {
		for after := range 2 {
			g.stages[before][after] = change.Stage{Load: l.Load, Before: before == 1, After: after == 1}
		}
	}
	return g
}

// judge returns where a change stands. If the load cannot go on after it, obstacle says why.
func (g *gate) judge(row *change.Row) (stage *change.Stage, obstacle string) {
	stage = &g.stages[0][0]
	switch {
	case row.Op == change.Truncate:
		return stage, "it was truncated"
	case row.Op == change.DDL && stage.Through != nil && slices.Contains(g.key, -1):
		return stage, "its key has changed"
	case row.Moves:
		return stage, "its rows have been moved"
	case row.Op == change.DDL || stage.Through == nil:
		return stage, ""
	}
	old, known := placeOf(row, row.Old(), g.key)
	now := old
	if known && row.Op == change.Update {
		now, known = placeOf(row, row.After, g.key)
	}
	if !known {
		return stage, "a change does not tell whether its row is loaded"
	}
	side := func(p place) int {
		if p.Compare(*stage.Through) <= 0 {
			return 1
		}
		return 0
	}
	stage = &g.stages[side(old)][side(now)]
	if stage.After && !stage.Before && slices.ContainsFunc(g.needed, func(i int) bool { return row.After[i].IsAbsent() }) {
		obstacle = "a row got a key in the loaded part, and the redo does not hold all its columns"
	}
	return stage, obstacle
}

// sift marks, in one of the stream's checkpoints, the changes to the tables that are being loaded.
func (s *Source) sift(checkpoint change.Checkpoint) (change.Checkpoint, error) {
	var found survey
	if checkpoint.Rows != nil && (len(s.loads) > 0 || checkpoint.Tables != nil) {
		var err error
		if found, err = s.survey(checkpoint.Rows); err != nil {
			return checkpoint, err
		}
	}
	if checkpoint.Tables != nil {
		s.follow(checkpoint.Tables, found.created)
	}
	if len(found.gates) > 0 {
		checkpoint.Rows = change.Filter(checkpoint.Rows, func(row *change.Row) bool {
			if g := found.gates[row.Table]; g != nil {
				row.Stage, _ = g.judge(row)
			}
			return true
		})
	}
	return checkpoint, nil
}

// survey is what a checkpoint holds for the loads.
type survey struct {
	gates map[*change.Table]*gate
	// created says that its DDL makes an empty table.
	created bool
}

// survey looks through the rows, and starts the loads again that they get in the way of.
func (s *Source) survey(rows change.Rows) (survey, error) {
	found := survey{gates: map[*change.Table]*gate{}}
	loads, obstacles := map[*change.Table]*load{}, map[*change.Table]string{}
	err := rows.Scan(func(batch []change.Row) error {
		for i := range batch {
			row := &batch[i]
			l, seen := loads[row.Table]
			if !seen {
				l = s.loads[row.Table.FullName()]
				if loads[row.Table] = l; l != nil {
					found.gates[row.Table] = s.gate(row.Table, l)
				}
			}
			found.created = found.created || row.Creates
			if l == nil {
				continue
			}
			if _, obstacle := found.gates[row.Table].judge(row); obstacle != "" {
				obstacles[row.Table] = obstacle
			}
		}
		return nil
	})
	if err != nil {
		return found, err
	}
	for table, obstacle := range obstacles {
		loads[table].restart(table.FullName(), obstacle)
	}
	for table := range found.gates {
		found.gates[table] = s.gate(table, loads[table])
	}
	return found, nil
}
