package mapping

import (
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// route is the way of a table's rows through one map.
type route struct {
	m *change.Map
	// line is the map's place in the Mapper's Lines, once it is adopted.
	line    int
	adopted bool

	// rowFilters tell whether a row belongs in the target. changeFilters use OLD, and so pick single changes.
	rowFilters, changeFilters []*formula
	// masks keeps the table's columns in their places, and shape makes the map's from those.
	masks, shape projection
	virtuals     []virtual
	// added are the MapResult lines that replace no column.
	added []*grammar.MapLine

	// mixed are the other maps whose rows in the target cannot be told from this one's.
	mixed []*route
	// argument is how "redoload resync" is told of the map.
	argument string
	// tables says that the target's rows are those of SQL tables, and live that the source can load them again.
	tables, live bool
	// inherits says that the rows, and any load of them, are an earlier loader's.
	inherits    bool
	needsRowIDs bool
	// showsRowIDs says that consumers get the ROWID for lack of a key, and moved is the SCN at which the log last said that those changed.
	showsRowIDs bool
	moved       uint64
	// keyFails says that the key is not known, as its line does not fit.
	keyFails   bool
	onTruncate grammar.OnTruncate
	// unfit says why the lines do not fit this version of a table that waits for its load.
	unfit error
	// hasGap says that the log has been warned of changes that a load has led past.
	hasGap bool
	// unemptied is the SCN of the last load that the log has said goes on top of other rows.
	unemptied uint64
	logs      Logging

	description Description
	// conditions, rules and keyRules go into the fingerprint.
	conditions, rules, keyRules []string
}

func (r *route) filters() bool { return len(r.rowFilters)+len(r.changeFilters) > 0 }

// isPlain reports whether the target gets each of the table's rows as it is.
func (r *route) isPlain() bool {
	return r.m.From == nil && r.m.Action == change.Replicate && !r.filters() && !r.m.Shared && r.unfit == nil
}

func (r *route) isMixed() bool { return r.tables && len(r.mixed) > 0 }

// shows reports whether the target gets a column of the table as it is.
func (r *route) shows(column int) bool { return r.m.From == nil || slices.Contains(r.m.From, column) }

// pass makes out, which starts as a copy of a source row, what the target gets. It reports false for nothing.
func (r *route) pass(out, row *change.Row, s *store, f *facts) (bool, error) {
	out.Map = r.m
	if row.Op == change.Truncate || row.Op == change.DDL {
		return r.passAboutTable(out, s, f)
	}
	if r.unfit != nil {
		return false, r.unfit
	}
	op, failed := r.filter(row)
	if failed.err != nil {
		return false, r.failed(row, failed)
	}
	if op == 0 || op == change.Delete && r.m.Action == change.Rollup {
		return false, nil
	}
	out.Rekeyed = row.Rekeyed || op != row.Op && r.mayChangeKey(row)
	if out.Op, f.action = op, op; !op.HasBefore() {
		out.Before = nil
	} else if !op.HasAfter() {
		out.After = nil
	}
	if r.m.From != nil {
		if failed := r.project(out, row, s); failed.err != nil {
			return false, r.failed(row, failed)
		}
	}
	if r.m.Action == change.Audit || op == change.Insert && row.Op == change.Update {
		if err := r.requireWhole(out, row, f); err != nil {
			return false, err
		}
	}
	r.addFacts(out, s, f)
	return true, nil
}

// mayChangeKey reports whether a source's update touches the map's key. A computed one cannot be told without its images.
func (r *route) mayChangeKey(row *change.Row) bool {
	return slices.ContainsFunc(r.m.Key, func(i int) bool {
		if from := r.m.Origin(i); from >= 0 {
			return !row.Before[from].Equal(row.After[from])
		}
		return !slices.ContainsFunc(r.m.Scope, func(c change.Constant) bool { return c.Column == i })
	})
}

// filter returns what a change is to a target that holds only the rows within the filters, or 0 for nothing.
func (r *route) filter(row *change.Row) (change.Op, failure) {
	if !r.filters() {
		return row.Op, failure{}
	}
	now := row.After
	if row.Op == change.Delete {
		now = row.Before
	}
	if picked, failed := meets(r.changeFilters, row.Before, now); !picked {
		return 0, failed
	}
	within, failed := meets(r.rowFilters, nil, now)
	was := within
	if row.Op == change.Update && failed.err == nil {
		for _, f := range r.rowFilters {
			if !f.unchanged(row.Before, now) {
				was, failed = meets(r.rowFilters, nil, row.Before)
				break
			}
		}
	}
	switch {
	case was && within:
		return row.Op, failed
	case within:
		return change.Insert, failed
	case was:
		return change.Delete, failed
	}
	return 0, failed
}

// meets is AND: one filter that is not met settles it, whatever the others lack, so the order of the lines does not count.
func meets(filters []*formula, old, now []change.Value) (met bool, failed failure) {
	for _, f := range filters {
		if holds, err := f.Holds(old, now); err != nil {
			failed = failure{f, err}
		} else if !holds {
			return false, failure{}
		}
	}
	return failed.err == nil, failed
}

// project computes only the images that the target gets: a formula may rely on the filter that the other one fails.
func (r *route) project(out, row *change.Row, s *store) (failed failure) {
	old, now, audit := row.Before, row.After, r.m.Action == change.Audit
	switch out.Op {
	case change.Delete:
		now = old
	case change.Insert:
		old = nil // a row that moves in was none of the target's business
	}
	switch {
	case len(r.masks.computed) == 0:
	case out.Op == change.Update:
		old, now, failed = r.masks.both(s, old, now)
	case out.Op == change.Delete:
		now, failed = r.masks.one(s, old, now, false)
		old = now
	default:
		now, failed = r.masks.one(s, nil, now, true)
	}
	switch {
	case failed.err != nil:
	case audit || !out.Op.HasBefore():
		if out.After, failed = r.shape.one(s, old, now, true); out.Op != change.Read {
			out.Op, out.Before = change.Insert, nil
		}
	case out.Op == change.Delete:
		out.Before, failed = r.shape.one(s, old, now, false)
	default:
		out.Before, out.After, failed = r.shape.both(s, old, now)
	}
	return failed
}

// requireWhole sees to it that a new row which is made from an update or a delete lacks no column.
func (r *route) requireWhole(out, row *change.Row, f *facts) error {
	f.absent = f.absent[:0]
	for _, c := range r.shape.copies {
		if !out.After[c.to].IsAbsent() {
			continue
		}
		if r.m.Action != change.Audit || r.m.Origin(c.to) < 0 || !r.m.Columns[c.to].IsLong() {
			return r.lacksColumn(row, c.from)
		}
		if out.After[c.to] = change.Null(); len(f.absent) > 0 {
			f.absent = append(f.absent, ',')
		}
		f.absent = append(f.absent, r.m.Columns[c.to].Name...)
	}
	return nil
}

// addFacts fills the virtual columns. An update's Before has only the ROWID, which does not differ from change to change.
func (r *route) addFacts(out *change.Row, s *store, f *facts) {
	image := out.After
	if image == nil {
		image = out.Before
	}
	for _, v := range r.virtuals {
		if v.kind == grammar.VirtualDBKey && out.Op.HasBefore() && !out.RowID.Known() {
			continue
		}
		if image[v.column] = s.keep(v.append(s.bytes, out, f)); v.kind == grammar.VirtualDBKey && out.Op == change.Update {
			out.Before[v.column] = image[v.column]
		}
	}
}

// passAboutTable is pass for a truncate or a DDL.
func (r *route) passAboutTable(out *change.Row, s *store, f *facts) (bool, error) {
	action, mixed := r.m.Action, r.isMixed()
	switch {
	case out.Op == change.DDL:
		// A new table empties what one of its name has left, but not a history or another table's rows.
		out.Creates = out.Creates && action == change.Replicate && !mixed
		return true, r.requireRowIDs(out)
	case !out.Own && r.onTruncate == grammar.TruncateStop:
		return false, r.stoppedAtTruncate(out)
	case !out.Own && r.onTruncate == grammar.TruncateIgnore, action == change.Rollup, out.Own && (action == change.Audit || mixed):
		return false, nil
	case action == change.Audit:
		out.Op, out.After, f.action, f.absent = change.Insert, r.shape.blank(s), change.Truncate, f.absent[:0]
		for i := range out.After {
			if out.After[i].IsAbsent() {
				out.After[i] = change.Null()
			}
		}
		r.addFacts(out, s, f)
	case mixed:
		return false, r.cannotEmpty(out)
	}
	return true, nil
}
