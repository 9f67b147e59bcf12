package opcode

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// fragment is the part of a split column that one piece holds.
type fragment struct {
	data   []byte
	column int
	// part counts the change's pieces in the order in which they were logged.
	part int
	// next is the row's next piece, where the operation names it.
	at, next             address
	continued, continues bool
}

// addFragment takes a cell if it is only part of its column.
func (im *image) addFragment(cell Cell, s split, h *rowHeader, part int) bool {
	continued, continues := s.continued != 0 && cell.Column == s.continued, s.continues != 0 && cell.Column == s.continues
	if continued || continues {
		im.fragments = append(im.fragments, fragment{
			data: cell.Data, column: cell.Column, part: part, at: h.at, next: h.next, continued: continued, continues: continues,
		})
	}
	return continued || continues
}

// run is the fragments of one column in one image.
type run []fragment

func (im *image) run(column int) (r run) {
	for _, f := range im.fragments {
		if f.column == column {
			r = append(r, f)
		}
	}
	return r
}

// inOrder puts the fragments into the row's order, and reports whether that is certain. Inserts
// are logged from the last piece to the first, and other changes from the first to the last.
func (r run) inOrder() bool {
	if len(r) < 2 {
		return true
	}
	if !r[0].continues || !r[len(r)-1].continued {
		slices.Reverse(r)
	}
	if !r.linked() || !r.fits() {
		r.followLinks()
	}
	return r.fits()
}

// fits reports whether each fragment goes on in the one after it.
func (r run) fits() bool {
	for i, f := range r {
		if i > 0 && !f.continued || i < len(r)-1 && !f.continues {
			return false
		}
	}
	return true
}

// followLinks orders the fragments by the addresses of their next pieces, if those make one chain of them all.
func (r run) followLinks() {
	byAddress, pointedAt := make(map[address]fragment, len(r)), make(map[address]bool, len(r))
	for _, f := range r {
		if byAddress[f.at] = f; f.continues {
			pointedAt[f.next] = true
		}
	}
	first := slices.IndexFunc(r, func(f fragment) bool { return !pointedAt[f.at] })
	if first < 0 || len(byAddress) < len(r) {
		return
	}
	var chain run
	for f, found := r[first], true; found; f, found = byAddress[f.next] {
		chain = append(chain, f)
		delete(byAddress, f.at)
	}
	if len(chain) == len(r) {
		copy(r, chain)
	}
}

// linked reports whether no fragment names another next piece than the one that follows it.
func (r run) linked() bool {
	for i := 1; i < len(r); i++ {
		if next := r[i-1].next; next.block != 0 && r[i].at.block != 0 && next != r[i].at {
			return false
		}
	}
	return true
}

// closed reports whether fragments in order start and end their column.
func (r run) closed() bool { return len(r) > 0 && !r[0].continued && !r[len(r)-1].continues }

func (r run) value() []byte {
	size := 0
	for _, f := range r {
		size += len(f.data)
	}
	value := make([]byte, 0, size)
	for _, f := range r {
		value = append(value, f.data...)
	}
	return value
}

func (m *merge) joinFragments() {
	var numbers []int
	for _, im := range []*image{&m.before, &m.after, &m.logged} {
		for _, f := range im.fragments {
			numbers = append(numbers, f.column)
		}
	}
	slices.Sort(numbers)
	for _, number := range slices.Compact(numbers) {
		m.joinColumn(number)
	}
}

func (m *merge) joinColumn(number int) {
	before, after, logged := m.before.run(number), m.after.run(number), m.logged.run(number)
	if !before.inOrder() || !after.inOrder() {
		m.fail("a change in which the parts of column %d are in no known order", number)
		return
	}
	// An update may rewrite a piece for the sake of another column. The log then has only that piece's part of this one.
	if m.op == change.Update && unchanged(before, after) && (!before.closed() || !before.linked()) {
		logged = withRest(logged, before)
		before, after = nil, nil
	}
	for _, side := range [...]struct {
		*image
		run
	}{{&m.before, before}, {&m.after, after}} {
		switch c := side.column(number); {
		case len(side.run) == 0:
		case !side.closed() || c.set:
			m.fail("a change that has only part of column %d", number)
		default:
			*c = column{data: side.value(), set: true}
		}
	}
	// Part of a supplemental column is as good as none.
	if logged.inOrder() && logged.closed() {
		*m.logged.column(number) = column{data: logged.value(), set: true}
	}
}

func unchanged(before, after run) bool {
	return len(before) > 0 && len(after) > 0 && before[0].continued == after[0].continued &&
		before[len(before)-1].continues == after[len(after)-1].continues && bytes.Equal(before.value(), after.value())
}

// withRest adds to the supplemental parts of a column those of the pieces that log none, as their undo has them.
func withRest(logged, undone run) run {
	if len(logged) == 0 {
		return nil
	}
	rest := slices.DeleteFunc(slices.Clone(undone), func(f fragment) bool { return !logged.lacks(f) })
	all := slices.Concat(logged, rest)
	slices.SortStableFunc(all, func(a, b fragment) int { return cmp.Compare(a.part, b.part) })
	return all
}

func (r run) lacks(f fragment) bool {
	return !slices.ContainsFunc(r, func(other fragment) bool { return other.part == f.part })
}
