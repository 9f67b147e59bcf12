package native

import (
	"github.com/redoload/redoload/loader/change"
)

// pending is a unit whose transactions are being handed out.
type pending struct {
	*unit
	// at is the first row that has not been, and passed counts the transactions before it.
	at     spot
	passed uint64
	// gaps are those of the unit that no checkpoint has told of yet.
	gaps []Gap
	// buffer has the spilled block that data is of, which is number loaded-1.
	buffer, data []byte
	loaded       int
}

func (p *pending) ended() bool { return p.at.block == len(p.blocks) }

// transaction is what the heads of its rows say.
type transaction struct {
	change.Commit
	end  spot
	size int
	// selected says that it has rows of selected tables, and ragged that its last is not one of those.
	selected, ragged bool
	// altered are the places of the tables that it has a DDL of.
	altered []int
}

// peek looks through the next transaction. A table that is not selected is nil.
func (p *pending) peek(t *transaction, tables []*change.Table) (err error) {
	tables = p.with(tables)
	t.end, t.size, t.selected, t.altered = p.at, 0, false, t.altered[:0]
	var h head
	for first := true; ; first = false {
		if t.end.block == len(p.blocks) {
			return damage("a transaction has no end")
		}
		if p.loaded != t.end.block+1 {
			if p.data, err = p.read(t.end.block, &p.buffer); err != nil {
				return err
			}
			p.loaded = t.end.block + 1
		}
		size, ok := h.cut(p.data[t.end.offset:], len(tables))
		if ok = ok && first == (h.op&firstBit != 0); ok && first {
			_, ok = cutCommit(h.body, &t.Commit)
		}
		if !ok {
			return errRow
		}
		t.size += size
		if t.end.offset += size; t.end.offset == len(p.data) {
			t.end = spot{block: t.end.block + 1}
		}
		selected := tables[h.table] != nil
		if t.selected = t.selected || selected; selected && change.Op(h.op&opMask) == change.DDL {
			t.altered = append(t.altered, h.table)
		}
		if h.op&lastBit != 0 {
			t.ragged = t.selected && !selected
			return nil
		}
	}
}

// pass moves past the transaction that peek has seen.
func (p *pending) pass(t *transaction) {
	p.at = t.end
	p.passed++
}
