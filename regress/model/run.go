package model

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

// warmRows bounds the rows that a run remembers. The others stay in their
// tables, and are never changed again.
const warmRows = 4000

// run plays a workload once.
type run struct {
	dice
	tables []*Table
	clock  *Clock
	db     *Database
	// unplanned counts the committed changes that no transaction has taken on yet.
	unplanned  int
	lastID     map[*Table]int64
	statements int
	// waiting are finished transactions that will share the SCN of the next commit.
	waiting []*session
	lastOp  Op
	stopped bool
	// closed is the table that waits for its DDL.
	closed        *Table
	redefinitions int
}

// session is a transaction and what it has yet to do.
type session struct {
	tx     *Transaction
	left   int
	doomed bool
	// loaded says that it has ended in a direct-path load, after which it sets no savepoint.
	loaded bool
	// detours are the savepoints that the transaction will roll back to, innermost last.
	detours []detour
	// used has the tables of its statements, where the workload has DDL.
	used []*Table
}

type detour struct {
	point Savepoint
	left  int
}

func newRun(w *Workload, yield func(Event) bool) *run {
	o := w.options
	r := &run{
		dice:   dice{Rand: rand.New(rand.NewPCG(o.Seed, 1)), Options: o},
		tables: w.Tables, clock: NewClock(), unplanned: o.Rows, lastID: map[*Table]int64{},
	}
	r.clock.SCN = cmp.Or(o.StartSCN, r.clock.SCN)
	if !o.StartTime.IsZero() {
		r.clock.Time = o.StartTime.Truncate(time.Second)
	}
	r.db = NewDatabase(r.clock, func(e Event) {
		r.lastOp = e.Op
		r.stopped = r.stopped || !yield(e)
	})
	return r
}

func (r *run) play() {
	var busy []*session
	for !r.stopped {
		for len(busy)+len(r.waiting) < r.Open && r.unplanned > 0 {
			busy = append(busy, r.plan())
		}
		if len(busy) == 0 {
			return
		}
		if r.DDL > 0 {
			r.redefine(slices.Concat(busy, r.waiting))
		}
		i := r.IntN(len(busy))
		s := busy[i]
		if r.step(s) {
			continue
		}
		busy[i] = busy[len(busy)-1]
		busy = busy[:len(busy)-1]
		if s.doomed {
			s.tx.Rollback()
		} else {
			r.waiting = append(r.waiting, s)
		}
		if len(busy) == 0 || !s.doomed && !r.chance(r.SharedSCNs) {
			r.commitWaiting()
		}
	}
}

func (r *run) plan() *session {
	s := &session{tx: r.db.Begin(), left: r.RowsPerTransaction, doomed: r.chance(r.Rollbacks)}
	if r.VarySizes {
		s.left = 1 + r.IntN(2*s.left-1)
	}
	if r.LongTransactions > 0 && r.chance(r.LongTransactions) {
		s.left = 20 * r.RowsPerTransaction
	}
	if !s.doomed {
		s.left = min(s.left, r.unplanned)
		r.unplanned -= s.left
	}
	return s
}

func (r *run) commitWaiting() {
	for i, s := range r.waiting {
		r.clock.Hold = i > 0
		s.tx.Commit()
	}
	r.waiting = r.waiting[:0]
}

// step takes a session one step on, or reports that only its end is left.
func (r *run) step(s *session) bool {
	if len(s.detours) < 2 && !s.loaded && r.chance(r.SavepointRollbacks/float64(r.RowsPerTransaction+1)) {
		s.detours = append(s.detours, detour{point: s.tx.Savepoint(), left: 1 + r.IntN(4)})
	}
	left := &s.left
	if last := len(s.detours) - 1; last >= 0 {
		if left = &s.detours[last].left; *left == 0 {
			s.tx.RollbackTo(s.detours[last].point)
			s.detours = s.detours[:last]
			return true
		}
	}
	if *left == 0 {
		return false
	}
	if r.statements++; r.statements%r.StatementsPerSecond == 0 {
		r.clock.Time = r.clock.Time.Add(time.Second)
	} else {
		// Oracle moves the SCN on at commits, so changes often share one.
		r.clock.Hold = r.lastOp >= Insert && r.lastOp <= Delete && r.chance(0.3)
	}
	table := r.tables[r.IntN(len(r.tables))]
	if r.DDL > 0 && table != r.closed && !slices.Contains(s.used, table) {
		s.used = append(s.used, table)
	}
	if r.Loads > 0 && table != r.closed && len(s.detours) == 0 && !table.IndexOrganized && r.chance(r.Loads) {
		r.load(s, table)
	} else if table != r.closed {
		if changed := r.statement(s.tx, table, *left); !table.Unselected {
			*left -= changed
		}
	}
	r.clock.Hold = false
	return true
}

// statement tries to change up to limit rows, and returns how many it changed.
// One that meets a lock or a duplicate key changes none.
func (r *run) statement(tx *Transaction, t *Table, limit int) int {
	var row *Row
	choice := r.IntN(r.Inserts+r.Updates+r.Deletes) - r.Inserts
	if choice >= 0 {
		row = r.freeRow(tx, t)
	}
	rekey := len(t.Key) > 0 && r.chance(r.KeyChanges)
	var edits []Edit
	switch {
	case row == nil:
		edits = []Edit{r.insert(t, rekey)}
	case choice >= r.Updates:
		edits = []Edit{{Op: Delete, Row: row}}
	case rekey && r.chance(0.6):
		edits = r.shift(tx, row, min(limit, 5))
	default:
		edits = []Edit{r.update(row, rekey)}
	}
	if first := edits[0]; t.IndexOrganized && first.Op == Update && slices.Contains(first.Set, 0) {
		if edits = r.move(t, first); limit < len(edits) {
			return 0
		}
	} else if first.Op != Update && r.chance(r.Batches) {
		edits = r.batch(tx, t, first, limit)
	} else if first.Op == Update && len(edits) == 1 && limit > 1 && r.chance(r.Moves) {
		edits = r.move(t, first)
	}
	if tx.Apply(t, edits...) != nil {
		return 0
	}
	return len(edits)
}

// freeRow looks for a row that the transaction may change, now and then the one
// that it changed last.
func (r *run) freeRow(tx *Transaction, t *Table) *Row {
	if n := len(tx.steps); n > 0 && r.chance(0.2) {
		if row := tx.steps[n-1].row; row.segment.table == t && row.values != nil {
			return row
		}
	}
	rows := r.db.segment(t).rows
	for range min(len(rows), 8) {
		if row := rows[r.IntN(len(rows))]; row.values != nil && !tx.blockedBy(row.owner) {
			return row
		}
	}
	return nil
}

func (r *run) insert(t *Table, usedKey bool) Edit {
	r.forgetOne(r.db.segment(t))
	values := make([]Value, len(t.Columns))
	filled := len(values)
	if r.chance(r.Nulls) {
		filled = r.IntN(filled)
	}
	for i := len(t.Key); i < filled; i++ {
		values[i] = r.value(t.Columns[i].Type)
	}
	if len(t.Key) > 0 {
		r.setKey(t, values, usedKey)
	}
	return Edit{Op: Insert, After: values}
}

func (r *run) setKey(t *Table, values []Value, used bool) {
	r.lastID[t]++
	id := r.lastID[t]
	if used {
		id = 1 + r.Int64N(id)
	}
	values[0] = Scaled(id, 0)
	if len(t.Key) > 1 {
		values[1] = Text([]string{"north", "south"}[id/16%2])
	}
}

// forgetOne keeps memory bounded. A run that picks keys again must know them all.
func (r *run) forgetOne(s *segment) {
	if r.KeyChanges > 0 || len(s.rows) <= max(warmRows/len(r.tables), 16) {
		return
	}
	if row := s.rows[r.IntN(len(s.rows))]; row.owner == nil {
		s.drop(row)
		if len(s.table.Key) > 0 {
			delete(s.keys, s.key(row.values))
		}
	}
}

func (r *run) update(row *Row, rekey bool) Edit {
	t := row.segment.table
	edit := Edit{Op: Update, Row: row, After: slices.Clone(row.values), Set: make([]int, 0, 4)}
	if rekey {
		r.setKey(t, edit.After, r.chance(0.3))
		edit.Set = append(edit.Set, t.Key...)
	}
	for range 1 + r.IntN(3) {
		if i := len(t.Key) + r.IntN(len(t.Columns)-len(t.Key)); !slices.Contains(edit.Set, i) {
			edit.After[i], edit.Set = r.value(t.Columns[i].Type), append(edit.Set, i)
		}
	}
	return edit
}

// shift is SET id = id + 1 on a run of adjacent keys. Each row but the last
// takes a key that the next row still has.
func (r *run) shift(tx *Transaction, row *Row, limit int) []Edit {
	s := row.segment
	id, _ := strconv.ParseInt(row.values[0].Text, 10, 64) // setKey wrote it
	var edits []Edit
	for row != nil && len(edits) < limit && !tx.blockedBy(row.owner) {
		id++
		after := slices.Clone(row.values)
		after[0] = Scaled(id, 0)
		edits = append(edits, Edit{Op: Update, Row: row, After: after, Set: []int{0}})
		row = s.keys[s.key(after)].row
	}
	r.lastID[s.table] = max(r.lastID[s.table], id)
	return edits
}
