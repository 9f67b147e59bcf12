package redo

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/assemble"
	"github.com/redoload/redoload/loader/oracle/catalog"
	"github.com/redoload/redoload/loader/oracle/ddl"
)

// apply gives a statement to the catalog, and sees that the redo bears out its text and supplies the ids that it lacks.
func (f *follower) apply(t *assemble.Transaction, s *statement, past bool) (catalog.Effect, error) {
	ts := f.tables
	owner, name := s.table()
	named, holder := ts.Named(owner, name, 0), ts.Object(s.object, 0)
	reloaded := ts.MadeUp(named, f.at.SCN) || ts.MadeUp(holder, f.at.SCN) ||
		s.parsed.Kind == ddl.CreateTable && ts.Joins[owner+"."+name].Since >= f.at.SCN
	// A load makes up only for its own table. The name in a rename may be another table's by now.
	if reloaded && !s.does(exchanges) && len(s.parsed.Others) == 0 && (!s.does(renames) || ts.MadeUp(holder, f.at.SCN)) {
		return catalog.Effect{}, nil
	}
	if s.does(exchanges) {
		// The segment that leaves is another table's from here on.
		maps.DeleteFunc(ts.found.Segments, func(_, object uint32) bool { return ts.MadeUp(ts.Object(object, 0), f.at.SCN) })
	}
	if cause := ts.doubt(s, named, holder); cause != "" && !reloaded && (!past || s.parsed.Kind != ddl.TruncateTable) {
		return catalog.Effect{}, f.cannotFollow(s, cause)
	}
	effect, err := ts.Apply(f.asDDL(s, past), nil)
	switch {
	case err != nil:
	case effect.Kind == catalog.Created:
		if cause := f.completeTable(effect.Version, named); cause != "" {
			ts.Forget(owner, name)
			err = ts.NeedsLoad(owner, name, cause, f.asDDL(s, past))
		}
	case past || reloaded:
	case named != nil && s.does(addsPartitions) && ts.grown[named.Table.FullName()] < t.Origin.SCN:
		err = f.cannotFollow(s, "adds a partition whose object id the redo does not show")
	case named == nil && s.endsTable() && ts.Database != nil && ts.Selects(owner, name) && ts.Named(owner, name, t.Origin.SCN) == nil:
		slog.Warn(fmt.Sprintf("%s.%s is dropped or renamed at SCN %d; it was gone when the definitions were read, so none of its changes are delivered",
			owner, name, f.at.SCN))
	}
	return effect, err
}

func addsPartitions(c ddl.Change) bool {
	verb, _, _ := strings.Cut(c.Clause, " ")
	return c.Action == ddl.AddPartition || c.Action == ddl.Partition ||
		c.Action == ddl.MoveRows && slices.Contains([]string{"ADD", "SPLIT", "MERGE"}, verb)
}

// doubt completes "the statement ..." where its text and the rest of its record disagree. named is the
// table that the text names, and holder the one that has the record's object id.
func (ts *tables) doubt(s *statement, named, holder *catalog.Version) string {
	owner, name := s.table()
	kind := s.parsed.Kind
	switch {
	case kind == ddl.CreateTable && owner == "":
		return "creates a table whose owner the redo does not show"
	case kind == ddl.DropUser, kind == ddl.EmptyCluster, kind == ddl.FlashbackTable, s.does(exchanges):
	case s.parsed.Err != nil && !s.parsed.Temporary && !s.parsed.AsSelect && (named != nil || holder != nil || kind == ddl.CreateTable && ts.Selects(owner, name)):
		return "cannot be understood (" + s.parsed.Err.Cause + ")"
	case holder != nil && holder != named && (owner != "" || name != holder.Table.Name):
		return "has the table's object id, but names another table"
	case named == nil:
	case named.Definition.IndexOrganized && s.parsed.Overflow:
		return "gives the index-organized table an overflow segment, which only input~logminer reads"
	case holder == nil && s.object != 0 && kind != ddl.CreateTable && !named.Definition.Partitioned:
		return fmt.Sprintf("has the object id %d, which the dictionary does not give the table", s.object)
	case kind == ddl.TruncateTable && (!s.Truncates || s.Internal):
		return "is not logged as a truncate"
	case s.parsed.Cascades:
		return "may also empty tables that refer to it, of which the redo need not tell"
	}
	return ""
}
