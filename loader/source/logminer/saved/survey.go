package saved

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/logminer/contents"
)

const endless = math.MaxUint64

// survey is what a first pass over the file finds. It delivers nothing.
type survey struct {
	plan *grammar.Plan
	from cursor

	// rows counts those that are whole, and sum covers them.
	rows int64
	sum  uint64
	// unfinished is the line of a last row that is not whole, or 0.
	unfinished      int
	starts, commits bool
	// These are the lines of the first rows that lack something, or 0.
	noXID, noSCN, noTime int

	// changed gives, for each container, the first row that changes each table.
	changed map[container]map[tableName]int64
	ddl     []*row
	// ddlCommits gives the commit SCN of each transaction with DDL, or endless while it has none.
	ddlCommits map[transaction]uint64
	// holds gives the last row of each transaction that needs earlier ones to be still open.
	holds map[transaction]int64
	// lateUndo is the line of a row that has been added to cancel a delivered one, or 0.
	lateUndo int
	// added counts the changes without an XID that have been added and not cancelled.
	added int

	// passed is the last row before the place to go on from, or nil. open gives the
	// first rows of the transactions that have no outcome by then, where the file has outcomes.
	passed *row
	open   map[transaction]int64
	// sumAtCursor is what the cursor's Sum must be.
	sumAtCursor uint64
}

func newSurvey(plan *grammar.Plan, from cursor) *survey {
	return &survey{
		plan: plan, from: from, changed: map[container]map[tableName]int64{}, holds: map[transaction]int64{}, open: map[transaction]int64{},
		ddlCommits: map[transaction]uint64{},
	}
}

// vouched reports whether the file leaves the commits to the operator's word.
func (s *survey) vouched() bool { return !s.starts && !s.commits }

func (s *survey) add(r *row) {
	outcome := r.Code == contents.Commit || r.Code == contents.Rollback
	if r.unterminated && !s.vouched() && !outcome { // it can wait at no cost
		s.unfinished = r.line
		return
	}
	s.starts, s.commits = s.starts || r.Code == contents.Start, s.commits || r.Code == contents.Commit
	s.noteLacks(r)
	s.noteTable(r)
	if r.Code == contents.Commit && s.ddlCommits[r.transaction] != 0 {
		s.ddlCommits[r.transaction] = r.SCN
	}
	s.noteHold(r)
	if r.number == s.from.Read {
		s.sumAtCursor = s.from.sumAt(r)
	}
	if s.read() == s.rows && (r.number <= s.from.Read || s.from.precedes(r.commitSCN, r.commitTime)) {
		s.passed = r
		if outcome && r.XID == r.transaction.xid {
			delete(s.open, r.transaction)
		} else if s.open[r.transaction] == 0 && r.XID != (change.XID{}) {
			s.open[r.transaction] = r.number
		}
	}
	s.rows, s.sum = r.number, r.sum
}

// read returns the number of the last row before the place to go on from.
func (s *survey) read() int64 {
	if s.passed == nil {
		return 0
	}
	return s.passed.number
}

func (s *survey) noteLacks(r *row) {
	if !r.isDML() && r.Code != contents.DDL && r.Code != contents.Commit {
		return
	}
	if r.XID == (change.XID{}) && r.Code != contents.Commit {
		s.noXID = cmp.Or(s.noXID, r.line)
	}
	if r.commitSCN == 0 {
		s.noSCN = cmp.Or(s.noSCN, r.line)
	}
	if r.commitTime.IsZero() {
		s.noTime = cmp.Or(s.noTime, r.line)
	}
}

func (s *survey) noteTable(r *row) {
	if r.Code == contents.DDL && !strings.HasPrefix(r.Info, "INTERNAL DDL") {
		s.ddl, s.ddlCommits[r.transaction] = append(s.ddl, r), endless
	} else if !r.isDML() && !r.isPiece() && r.Code != contents.Unsupported {
		return
	}
	tables := s.changed[r.container]
	if tables == nil {
		tables = map[tableName]int64{}
		s.changed[r.container] = tables
	}
	if r.Code != contents.DDL && r.Table != "" && !r.isTemporary() && tables[r.table()] == 0 {
		tables[r.table()] = r.number
	}
}

func (s *survey) noteHold(r *row) {
	if s.from.Committed && s.from.Read > 0 && r.number > s.from.Rows && r.XID == (change.XID{}) && r.isDML() {
		if s.added++; r.Undo {
			s.added -= 2
		}
		if s.added < 0 {
			s.lateUndo = cmp.Or(s.lateUndo, r.line)
		}
	}
	// Without an XID, only the very next row can complete one.
	if !s.vouched() || !r.undoes && (!r.extends || r.XID == change.XID{}) {
		return
	}
	s.holds[r.transaction] = r.number
	if s.from.Committed && r.number > s.from.Rows && r.began <= s.from.Read && r.XID != (change.XID{}) {
		s.lateUndo = cmp.Or(s.lateUndo, r.line)
	}
}

// check refuses a file whose transactions cannot be told, or that is not the one which the cursor is in.
func (s *survey) check() error {
	saved := s.plan.Input.Saved
	path := saved.Path.Path
	switch {
	case s.rows < s.from.Read:
		return s.from.replaced(fmt.Sprintf("%s has %d rows, but %d have been read from it: it was replaced or cut short", path, s.rows, s.from.Read))
	case s.sumAtCursor != s.from.Sum:
		return s.from.replaced(fmt.Sprintf("the first %d rows of %s are not those that have been read from it: it was replaced or edited",
			s.from.Read, path))
	case s.vouched() && s.rows > 0 && !saved.Committed:
		return change.Errorf(change.Misconfigured, "%s: %s has neither START nor COMMIT rows, so it does not show which changes were committed",
			saved.Path.At, path).WithCure(`export those rows too; or, if all of it is committed, as with COMMITTED_DATA_ONLY, ` +
			`say so with the word committed: input~logminer~PATH~committed`)
	case s.from.Committed && s.from.Read > 0 && !s.vouched():
		return change.Stopf("%s now has START or COMMIT rows, but its first %d rows were taken as committed without any", path, s.from.Read).
			WithCure("move the new rows to a file of their own, and load that with another loader or after a reset")
	case s.lateUndo != 0:
		return change.Stopf("%s:%d: the row cancels or completes a change that was delivered as committed before the file grew", path, s.lateUndo).
			WithCure(`empty the target, and start again with "redoload position FILE --reset"; add only whole transactions to the file`)
	case !s.vouched() && s.noXID != 0:
		return change.Stopf("%s:%d: the row has no transaction id, so no COMMIT row can be matched to it", path, s.noXID).
			WithCure("export XIDUSN, XIDSLT and XIDSQN, or XID")
	case s.from.After != 0 && s.noSCN != 0:
		return change.Stopf("%s:%d: the row has no SCN, and the start point is SCN %d", path, s.noSCN, s.from.After).
			WithCure(`export the column SCN; or start at the first row, with Start~earliest and "redoload position FILE --reset"`)
	case !s.from.NotBefore.IsZero() && s.noTime != 0:
		return change.Stopf("%s:%d: the row has no TIMESTAMP, and the start point is a time", path, s.noTime).
			WithCure("export the column TIMESTAMP, or use Start~earliest")
	}
	return nil
}

// cursor returns the place to go on from.
func (s *survey) cursor() cursor {
	c := s.from
	c.Veiled = s.plan.Mapping.HasSecrets()
	c.atEnd, c.Committed, c.Rows, c.Read = false, s.vouched(), s.rows, s.read()
	if c.Reread = c.Read + 1; s.passed == nil {
		return c
	}
	c.Sum = c.sumAt(s.passed)
	if s.vouched() && c.Read < s.rows {
		c.Reread = 1 // reopens picks the rows
	}
	for _, first := range s.open {
		if !s.vouched() {
			c.Reread = min(c.Reread, first)
		}
	}
	c.Reread = max(c.Reread, s.from.Reread)
	return c
}

// reopens reports whether a row before the place to go on from may be of a transaction that is open there.
func (s *survey) reopens(r *row) bool {
	if s.vouched() {
		return r.Code != contents.DDL && (r.transaction == s.passed.transaction || s.holds[r.transaction] > s.passed.number)
	}
	return s.open[r.transaction] != 0
}

// followsMove reports whether a DDL row commits after a position that the operator set. Every run gives the same answer.
func (s *survey) followsMove(r *row) bool {
	if s.vouched() {
		return s.from.Moved && r.commitSCN > s.from.After
	}
	return s.from.Moved && s.ddlCommits[r.transaction] > s.from.After
}

// container returns the one whose rows are read. It is the zero container, which stands for all, where the file names none.
func (s *survey) container() (container, error) {
	oracle, path := s.plan.Input.Oracle, s.plan.Input.Saved.Path.Path
	var all, asked, selected []container
	for _, c := range slices.SortedFunc(maps.Keys(s.changed), func(a, b container) int { return strings.Compare(a.String(), b.String()) }) {
		if c == (container{}) {
			continue
		}
		all = append(all, c)
		byID, byName := oracle.Container != 0 && c.id != 0, oracle.PDB != "" && c.name != ""
		if byID && c.id != oracle.Container || byName && !strings.EqualFold(c.name, oracle.PDB) {
			continue
		}
		if asked = append(asked, c); s.selectsIn(c) {
			selected = append(selected, c)
		}
	}
	switch {
	case len(all) == 0:
		return container{}, nil
	case len(asked) == 0:
		return container{}, change.Errorf(change.Misconfigured, "%s has no changes of the container that the control file names, only of %v", path, all).
			WithCure("correct oracle~container or oracle~pdb")
	case len(selected) > 1:
		return container{}, change.Errorf(change.Misconfigured, "%s has selected tables in several containers: %v", path, selected).
			WithCure("choose one with oracle~container~ID, if the file has SRC_CON_ID, or oracle~pdb~NAME, if it has SRC_CON_NAME")
	}
	return append(selected, asked...)[0], nil
}

func (s *survey) selectsIn(c container) bool {
	for table := range s.changed[c] {
		if s.plan.Selection.Selects(table.owner, table.name) {
			return true
		}
	}
	return slices.ContainsFunc(s.ddl, func(r *row) bool {
		return r.container == c && r.Table != "" && s.plan.Selection.Selects(r.Owner, r.Table)
	})
}

func (c container) String() string {
	if c.id == 0 {
		return c.name
	}
	return strings.TrimSpace(fmt.Sprintf("%s (%d)", c.name, c.id))
}

// holds reports whether a row is to be read when this container is the chosen one.
func (c container) holds(r *row) bool { return r.container == c || r.container == container{} }
