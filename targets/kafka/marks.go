package kafka

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/targets/format"
)

// share is one transaction's changes to one map.
type share struct {
	table string
	scn   uint64
	xid   change.XID
}

func shareOf(table string, commit *change.Commit) share { return share{table, commit.SCN, commit.XID} }

type mark struct {
	share
	through change.Address
}

// place is where a map, in all its versions, stands in the current transaction.
type place struct {
	table       string
	transaction int
	// seeking says that its messages are left out, up to and including the one at until.
	seeking bool
	until   change.Address
	// entry is its index in the ledger's sent, or -1.
	entry int
}

// ledger follows one checkpoint: what an earlier try has committed of it, and what this one has sent.
type ledger struct {
	// position is the one that was stored when the checkpoint began.
	position *change.Position
	// due holds those of its marks that have not been met.
	due  map[share]change.Address
	sent []mark
	// transaction counts them, and seeking counts the places that are.
	transaction, seeking int
	// unmarked says that rows were sent that no mark can name, such as those of an initial load.
	unmarked bool
	// full says that the marks have outgrown the position's message.
	full bool
}

func marksOf(split *change.Split) map[share]change.Address {
	found := map[share]change.Address{}
	if split != nil {
		for table, marks := range split.Marks {
			for _, m := range marks {
				found[share{table, m.SCN, m.XID}] = m.Through
			}
		}
	}
	return found
}

// restart begins a try at the checkpoint after a position, which is nil where none is stored.
func (l *ledger) restart(position *change.Position) {
	*l = ledger{position: position, sent: l.sent[:0], transaction: l.transaction + 1}
	if position != nil && position.Split != nil {
		l.due = marksOf(position.Split)
	}
}

// resumes reports whether a part of the transaction has been committed for one of the maps.
func (l *ledger) resumes(maps []*change.Map, commit *change.Commit) bool {
	return len(l.due) > 0 && slices.ContainsFunc(maps, func(m *change.Map) bool {
		_, marked := l.due[shareOf(m.Path(), commit)]
		return marked
	})
}

// leaveOut reports whether an earlier try has committed the message. It must see every one.
func (l *ledger) leaveOut(p *place, m *format.Message) bool {
	if p.transaction != l.transaction {
		p.transaction, p.seeking, p.entry = l.transaction, false, -1
		if len(l.due) > 0 {
			key := shareOf(p.table, m.Row.Commit)
			if p.until, p.seeking = l.due[key]; p.seeking {
				delete(l.due, key)
				l.seeking++
			}
		}
	}
	if !p.seeking {
		return false
	}
	if m.Row.Address == p.until && !leavesKey(m) {
		p.seeking = false
		l.seeking--
	}
	return true
}

// leavesKey reports whether the message is the first half of a key change. No mark lies between the halves.
func leavesKey(m *format.Message) bool { return m.Op == change.Delete && m.Row.Op == change.Update }

// note records that a map's changes in the current transaction are sent, through the one at an address.
func (l *ledger) note(p *place, commit *change.Commit, through change.Address) {
	switch {
	case commit.XID == change.XID{} || commit.SCN == 0 || commit.Inferred || through.Sequence == 0 && through.Block == 0:
		l.unmarked = true // the mark would fit other changes too
	case p.entry >= 0:
		l.sent[p.entry].through = through
	default:
		p.entry, l.sent = len(l.sent), append(l.sent, mark{shareOf(p.table, commit), through})
	}
}

// endTransaction stops where rows were left out in search of a mark that did not come.
func (l *ledger) endTransaction(commit *change.Commit) error {
	if l.transaction++; l.seeking == 0 {
		return nil
	}
	again := cmp.Or(l.position.SCN, math.MaxUint64)
	for marked := range marksOf(l.position.Split) {
		again = min(again, marked.scn-1)
	}
	return change.Stopf("transaction %s (commit SCN %d) was sent in part, but the source no longer gives the change at which that part ends, "+
		"so it is not known which changes Kafka lacks", commit.XID, commit.SCN).
		WithCure(`undo any edit of the source or the keys; or send that part a second time, with "redoload position FILE --set-scn %d"`, again)
}

// midway returns the marks to store with the old position, in the middle of the checkpoint.
func (l *ledger) midway() *change.Split {
	marks := marksOf(l.position.Split)
	for _, m := range l.sent {
		marks[m.share] = m.through
	}
	split := l.split(marks)
	if split != nil {
		split.SCN = max(split.SCN, l.position.LastCommit)
	}
	return split
}

// beyond returns the marks to store with the position that ends the checkpoint: those
// that a later one may still meet. The redo may hold a commit after higher SCNs, so
// only the delivery of a commit beyond all the marked ones shows that they will not come.
func (l *ledger) beyond(next *change.Position) *change.Split {
	split := l.split(l.due)
	if split == nil || min(next.SCN, next.LastCommit) <= split.SCN {
		return split
	}
	slog.Warn(fmt.Sprintf("an earlier run sent changes, up to commit SCN %d, that the source has not given again; Kafka keeps them", split.SCN),
		"tables", slices.Sorted(maps.Keys(split.Marks)))
	return nil
}

func (l *ledger) split(marks map[share]change.Address) *change.Split {
	if len(marks) == 0 {
		return nil
	}
	split := &change.Split{Marks: map[string]change.Marks{}}
	if before := l.position.Split; before != nil {
		split.SCN = before.SCN
	}
	for s, through := range marks {
		split.SCN = max(split.SCN, s.scn)
		split.Marks[s.table] = append(split.Marks[s.table], change.Mark{SCN: s.scn, XID: s.xid, Through: through})
	}
	for _, list := range split.Marks {
		slices.SortFunc(list, func(a, b change.Mark) int { return cmp.Compare(a.SCN, b.SCN) })
	}
	return split
}
