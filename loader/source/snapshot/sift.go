package snapshot

import (
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// gate decides on the changes to one version of a table that is being loaded. It
// is a copy, as a checkpoint is scanned while the load goes on.
type gate struct {
	through *place
	key     []int
	strays  bool
	// identity is the columns by which a target may know a row.
	identity []int
}

func (s *Source) gate(table *change.Table, l *load) gate {
	g := gate{through: l.Through, key: indexes(table, l.Key), strays: l.Strays, identity: table.Key}
	if line := keyLine(s.plan.Keys, table); line != nil {
		g.identity = append(indexes(table, line.Columns), table.Key...)
	}
	return g
}

// judge returns the operation that the target gets for a change, or 0 for none.
// If the load cannot go on after that change, obstacle says why.
func (g *gate) judge(row *change.Row) (op change.Op, obstacle string) {
	if row.Op == change.DDL {
		if g.through != nil && slices.Contains(g.key, -1) {
			obstacle = "its key has changed"
		} else if row.Moves {
			obstacle = "its rows have been moved"
		}
		return row.Op, obstacle
	}
	if row.Op == change.Truncate {
		return row.Op, ""
	}
	var before, after bool
	if g.through != nil {
		old, known := placeOf(row, row.Old(), g.key)
		now := old
		if known && row.Op == change.Update {
			now, known = placeOf(row, row.After, g.key)
		}
		if !known {
			return 0, "a change does not tell whether its row is loaded"
		}
		before, after = old.compare(*g.through) <= 0, now.compare(*g.through) <= 0
	}
	switch {
	case before && after:
		return row.Op, ""
	case before:
		return change.Delete, ""
	case after && slices.ContainsFunc(row.After, change.Value.IsAbsent):
		return 0, "a row got a key in the loaded part, and the redo does not hold all its columns"
	case g.strays && (row.Op == change.Delete || g.changesIdentity(row)):
		return row.Op, "" // reading the chunk again would leave the row under its old key
	case after:
		return change.Insert, ""
	}
	return 0, ""
}

func (g *gate) changesIdentity(row *change.Row) bool {
	return row.Op == change.Update &&
		slices.ContainsFunc(g.identity, func(i int) bool { return i >= 0 && !row.Before[i].Equal(row.After[i]) })
}

// sift takes from one of the stream's checkpoints the changes to rows that are not loaded.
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
	if len(found.gates) == 0 {
		return checkpoint, nil
	}
	rows := change.Filter(checkpoint.Rows, func(row *change.Row) bool {
		g := found.gates[row.Table]
		if g == nil {
			return true
		}
		op, _ := g.judge(row)
		row.Moves = false // the load starts again, so no target keeps the old ROWIDs
		if op != 0 && op != row.Op {
			if row.Op = op; op == change.Insert {
				row.Before = nil
			} else {
				row.After = nil
			}
		}
		return op != 0
	})
	checkpoint.Rows, checkpoint.Transactions = nil, 0
	err := rows.Scan(func(batch []change.Row) error {
		checkpoint.Rows = rows
		for i := range batch {
			if batch[i].Last {
				checkpoint.Transactions++
			}
		}
		return nil
	})
	return checkpoint, err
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
					found.gates[row.Table] = new(s.gate(row.Table, l))
				}
			}
			found.created = found.created || row.Creates
			if l == nil {
				continue
			}
			if _, obstacle := found.gates[row.Table].judge(row); obstacle != "" {
				obstacles[row.Table] = obstacle
			} else if row.Op == change.Truncate {
				obstacles[row.Table] = "it was truncated"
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
		found.gates[table] = new(s.gate(table, loads[table]))
	}
	return found, nil
}
