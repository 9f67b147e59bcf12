package native

import (
	"encoding/binary"
	"io"

	"github.com/redoload/redoload/loader/change"
)

// What one Scan keeps decoded at a time: little enough to stay in the processor's cache.
const (
	scanRows    = 128
	scanValues  = 1024
	scanCommits = 64
)

// partSize ends a piece and a part: enough work to be worth another goroutine, and little enough for its cache.
const partSize = 32 << 10

// spot is the place of a row in a unit.
type spot struct{ block, offset int }

// piece is whole transactions of one unit.
type piece struct {
	unit *unit
	// tables are in the catalog's order. One that is not selected is nil.
	tables   []*change.Table
	from, to spot
	// ragged says that a transaction with selected rows ends with one that is not.
	ragged bool
	// size is the bytes of its transactions that have selected rows.
	size int
}

// pieces is the rows of a checkpoint. It implements change.Parted.
type pieces []piece

// Parts implements change.Parted.
func (all pieces) Parts() (parts []change.Part) {
	from, size, inMemory := 0, 0, true
	for i, p := range all {
		size, inMemory = size+p.size, inMemory && !p.unit.hasFiles()
		if size < partSize && i < len(all)-1 {
			continue
		}
		if parts = append(parts, change.Part{Rows: all[from : i+1]}); inMemory {
			parts[len(parts)-1].Bytes = size
		}
		from, size, inMemory = i+1, 0, true
	}
	return parts
}

// Scan implements change.Rows.
func (all pieces) Scan(visit func([]change.Row) error) error {
	for _, p := range all {
		if p.ragged {
			return change.Filter(unmended(all), func(row *change.Row) bool { return row.Table != nil }).Scan(visit)
		}
	}
	return unmended(all).Scan(visit)
}

// unmended has a row without a table for each last row that a ragged piece leaves out.
type unmended []piece

func (all unmended) Scan(visit func([]change.Row) error) error {
	pool := &all[0].unit.space.scanners
	s, reused := pool.Get().(*scanner)
	if !reused {
		s = newScanner()
	}
	defer pool.Put(s)
	s.visit, s.rows, s.values = visit, s.rows[:0], s.values[:0]
	var spilled []byte
	for i := range all {
		s.piece = &all[i]
		for at := s.from; at.block < s.to.block || at.block == s.to.block && at.offset < s.to.offset; at = (spot{block: at.block + 1}) {
			data, err := s.unit.read(at.block, &spilled)
			if err != nil {
				return err
			}
			if at.block == s.to.block {
				data = data[:s.to.offset]
			}
			if err := s.block(data[at.offset:]); err != nil {
				return err
			}
		}
	}
	return nil
}

type scanner struct {
	*piece
	visit  func([]change.Row) error
	rows   []change.Row
	values change.Images
	// commit is one of commits. No place in those is used twice, so that a pointer tells transactions apart.
	commit  *change.Commit
	commits []change.Commit
	// stages are for a table that is being loaded. The writer has kept back the changes to rows that are not loaded yet.
	stages [4]change.Stage
}

func newScanner() *scanner {
	s := &scanner{rows: make([]change.Row, 0, scanRows), values: make([]change.Value, 0, scanValues), commit: new(change.Commit)}
	for i := range s.stages {
		if s.stages[i] = (change.Stage{Before: true, After: true}); i&1 != 0 {
			s.stages[i].Through = new(change.Place)
		}
		s.stages[i].Truncate = i&2 != 0
	}
	return s
}

func (s *scanner) block(data []byte) error {
	var h head
	for len(data) > 0 {
		size, ok := h.cut(data, len(s.tables))
		if !ok || !s.row(&h) {
			return change.Stopf("checkpoint %d of the stream is damaged: %w", s.unit.mark.Unit, errRow).WithCure(LostCure)
		}
		if data = data[size:]; len(s.rows) > 0 && (len(data) == 0 || len(s.rows) == scanRows || len(s.values) >= scanValues) {
			if err := s.visit(s.rows); err != nil {
				return err
			}
			s.rows, s.values = s.rows[:0], s.values[:0]
		}
	}
	return nil
}

func (s *scanner) row(h *head) (ok bool) {
	src, table, last := h.body, s.tables[h.table], h.op&lastBit != 0
	if h.op&firstBit != 0 {
		if len(s.commits) == 0 {
			s.commits = make([]change.Commit, scanCommits)
		}
		s.commits[0] = *s.commit
		s.commit, s.commits = &s.commits[0], s.commits[1:]
		if src, ok = cutCommit(src, s.commit); !ok {
			return false
		}
	}
	if table == nil {
		if last && s.ragged {
			s.rows = append(s.rows, change.Row{Commit: s.commit, Last: true})
		}
		return true
	}
	if len(src) < placeSize {
		return false
	}
	s.rows = s.rows[:len(s.rows)+1]
	row := &s.rows[len(s.rows)-1]
	*row = change.Row{Table: table, Commit: s.commit, Op: change.Op(h.op & opMask), Last: last}
	readPlace((*[placeSize]byte)(src), row)
	if src, ok = src[placeSize:], true; h.flags != 0 {
		s.setFlags(row, h.flags)
	}
	if row.Op.HasBefore() {
		row.Before = s.values.Room(len(table.Columns))
		src, ok = s.image(src, row.Before, nil)
	}
	if row.Op.HasAfter() && ok {
		row.After = s.values.Room(len(table.Columns))
		src, ok = s.image(src, row.After, row.Before)
	} else if row.Op == change.DDL {
		var sql []byte
		sql, src, ok = cutText(src)
		row.SQL = string(sql)
	}
	return ok && len(src) == 0
}

func (s *scanner) setFlags(row *change.Row, flags byte) {
	row.Creates, row.Moves, row.Own, row.Rekeyed = flags&flagCreates != 0, flags&flagMoves != 0, flags&flagOwn != 0, flags&flagRekeyed != 0
	if flags&flagStaged != 0 {
		row.Stage = &s.stages[bit(flags&flagBegun != 0, 1)|bit(row.Own, 2)]
	}
}

func (s *scanner) image(src []byte, image, before []change.Value) (rest []byte, ok bool) {
	le := binary.LittleEndian
	for i := range image {
		if len(src) == 0 {
			return nil, false
		}
		size := uint64(src[0])
		switch src = src[1:]; {
		case size < markLong:
		case size == markAbsent:
			image[i] = change.Value{}
			continue
		case size == markSame && before != nil:
			image[i] = before[i]
			continue
		case size == markLarge && len(src) >= 16:
			offset, size, all := le.Uint64(src), le.Uint64(src[8:]), uint64(s.unit.large.size)
			if offset > all || size > all-offset {
				return nil, false
			}
			image[i], src = change.Spilled(io.NewSectionReader(s.unit.large.file, int64(offset), int64(size))), src[16:]
			continue
		case size == markLong && len(src) >= 4:
			size, src = uint64(le.Uint32(src)), src[4:]
		default:
			return nil, false
		}
		if size > uint64(len(src)) {
			return nil, false
		}
		image[i], src = change.Bytes(src[:size:size]), src[size:]
	}
	return src, true
}
