package compare

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
)

// digest stands for some cells.
type digest [16]byte

// appendCells appends a form that no other cells have.
func appendCells(dst []byte, cells []Cell) []byte {
	for _, c := range cells {
		dst = append(binary.AppendUvarint(append(dst, byte(c.Kind)), uint64(len(c.Text))), c.Text...)
	}
	return dst
}

// cellsOf undoes appendCells.
func cellsOf(identity string) (cells []Cell) {
	for identity != "" {
		size, n := binary.Uvarint([]byte(identity[1:min(len(identity), 1+binary.MaxVarintLen64)]))
		end := 1 + n + int(size)
		cells, identity = append(cells, Cell{Kind(identity[0]), identity[1+n : end]}), identity[end:]
	}
	return cells
}

// digester makes digests, with one buffer.
type digester struct{ buffer []byte }

func (d *digester) of(cells []Cell) digest {
	d.buffer = appendCells(d.buffer[:0], cells)
	sum := sha256.Sum256(d.buffer)
	return digest(sum[:16])
}

// side says whose row a record is.
type side byte

const (
	inSource side = iota
	inTarget
	// claimed is a row of another map that shares the table. It only keeps the target's row from being extra.
	claimed
)

// record returns a row's side, the digest of its values and its identity. It is valid until the next call.
func (d *digester) record(of side, cells []Cell, identity int) []byte {
	sum := d.of(cells[identity:])
	d.buffer = appendCells(append(append(d.buffer[:0], byte(of)), sum[:]...), cells[:identity])
	return d.buffer
}

const recordHead = 1 + len(digest{})

// matcher finds the identities whose rows differ between the sides. It needs no order, and so no collation.
type matcher struct {
	parts [64]spool
	// level counts how often these records have been split.
	level int
	// budget is the most bytes of memory for one part.
	budget int64
	// extras says that a row which only the target has is a difference.
	extras bool
}

func (m *matcher) add(record []byte) error {
	hash := sha256.Sum256(record[recordHead:])
	return m.parts[int(hash[m.level])%len(m.parts)].add(record)
}

// balance is the source's digests less the target's.
type balance struct {
	sum              [2]uint64
	inSource, claims bool
}

// suspects visits each such identity once, and leaves the matcher empty.
func (m *matcher) suspects(visit func(identity string) error) error {
	// A part that stays large after so many splits is equal rows, which take no room.
	const deepest, perRecord = 3, 100
	defer m.drop()
	for i := range m.parts {
		part := &m.parts[i]
		var err error
		if part.size()+int64(part.count)*perRecord <= m.budget || m.level == deepest {
			err = m.match(part, visit)
		} else {
			finer := &matcher{level: m.level + 1, budget: m.budget, extras: m.extras}
			if err = part.drain(finer.add); err == nil {
				err = finer.suspects(visit)
			}
			finer.drop()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *matcher) match(part *spool, visit func(identity string) error) error {
	balances := map[string]balance{}
	err := part.drain(func(record []byte) error {
		b := balances[string(record[recordHead:])]
		for i := range b.sum {
			switch half := binary.LittleEndian.Uint64(record[1+8*i:]); side(record[0]) {
			case inSource:
				b.sum[i], b.inSource = b.sum[i]+half, true
			case inTarget:
				b.sum[i] -= half
			case claimed:
				b.claims = true
			}
		}
		balances[string(record[recordHead:])] = b
		return nil
	})
	if err != nil {
		return err
	}
	maps.DeleteFunc(balances, func(_ string, b balance) bool {
		return b.sum == [2]uint64{} || !b.inSource && (b.claims || !m.extras)
	})
	for _, identity := range slices.Sorted(maps.Keys(balances)) {
		if err := visit(identity); err != nil {
			return err
		}
	}
	return nil
}

func (m *matcher) drop() {
	for i := range m.parts {
		m.parts[i].drop()
	}
}
