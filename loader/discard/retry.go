package discard

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
)

// replay is the waiting changes as rows. It implements change.Rows.
type replay struct {
	file    *File
	entries []entry
	maps    map[string]*change.Map
	// added is the value of a column that the table has got since.
	added change.Value
	// spill has the large values, and starts says where those of each entry begin.
	dir    string
	spill  *os.File
	starts []int64
	end    int64
}

// Retry returns a sieve of the changes that can be applied to the selected maps, or nil if there is none.
// added is their value for a column that is new. Large values wait in spillDir, until done is called.
func (f *File) Retry(selected []*change.Map, added change.Value, spillDir string) (s *Sieve, done func()) {
	r := &replay{file: f, maps: byTable(selected), added: added, dir: spillDir}
	var ids []string
	for _, e := range f.next.sorted() {
		if m := r.maps[e.Table]; m != nil && !m.Waits && e.Outdated == "" && e.version.misfit(m) == "" {
			r.entries, ids = append(r.entries, e), append(ids, e.ID)
		}
	}
	if ids != nil {
		s = f.Sift(r, math.MaxInt)
		s.ids = ids
	}
	return s, func() {
		if r.spill != nil {
			_ = r.spill.Close() // nothing in it is needed any more
		}
	}
}

// resolveKept makes the step resolve just the changes that the target is to get.
func (s *Sieve) resolveKept() {
	for i, id := range s.ids {
		h, waits := s.plan.held[uint64(i+1)]
		if _, listed := s.file.next[id]; !waits {
			s.file.resolve(id)
		} else if !listed {
			s.file.restore(id, h.Verdict)
		}
	}
}

func (r *replay) Scan(visit func([]change.Row) error) error {
	file, err := os.Open(r.file.path)
	if err != nil {
		return r.file.failed(err)
	}
	defer file.Close()
	const batchBytes = 1 << 20
	var batch []change.Row
	var size int64
	for i, e := range r.entries {
		row, err := r.read(file, i)
		if err != nil {
			return r.file.failed(fmt.Errorf("read %s: %w", e.ID, err))
		}
		end := i+1 == len(r.entries)
		row.Ordinal, row.Last = uint64(i+1), end || r.entries[i+1].XID != e.XID || r.entries[i+1].CommitSCN != e.CommitSCN
		if batch, size = append(batch, row), size+e.size; end || size >= batchBytes {
			if err := visit(batch); err != nil {
				return err
			}
			batch, size = batch[:0], 0
		}
	}
	return nil
}

func (r *replay) read(file *os.File, i int) (row change.Row, err error) {
	e, first := r.entries[i], i == len(r.starts)
	if first {
		r.starts = append(r.starts, r.end)
	}
	sum := crc32.NewIEEE()
	in := json.NewDecoder(bufio.NewReader(io.TeeReader(io.NewSectionReader(file, e.at, e.size), sum)))
	var l line
	at := r.starts[i]
	for ; l.Change == nil; at += int64(len(l.Piece)) {
		l = line{}
		if err := in.Decode(&l); err != nil {
			return row, err
		}
		if end := at + int64(len(l.Piece)); end > r.end {
			if err := r.keep(l.Piece, at); err != nil {
				return row, err
			}
			r.end = end
		}
	}
	if in.More() || sum.Sum32() != e.sum {
		return row, errors.New("something else has changed it")
	}
	left, fits := at-r.starts[i], true
	row, err = l.Change.row(func(size int64) change.Value {
		fits, left = fits && size >= 0 && size <= left, left-size
		return change.Spilled(io.NewSectionReader(r.spill, at-left-size, size))
	})
	if !fits || left != 0 {
		return row, errors.New("its large values do not add up to their pieces")
	}
	row.Map = r.maps[e.Table]
	row.Table = row.Map.Source
	places := e.version.places(row.Map)
	widen := func(image []change.Value) []change.Value {
		if image == nil {
			return nil
		}
		wide := slices.Repeat([]change.Value{r.added}, len(row.Map.Columns))
		for i, value := range image {
			wide[places[i]] = value
		}
		return wide
	}
	row.Before, row.After = widen(row.Before), widen(row.After)
	return row, err
}

func (r *replay) keep(piece []byte, at int64) (err error) {
	if r.spill == nil {
		if r.spill, err = state.SpillFile(r.dir); err != nil {
			return err
		}
	}
	if _, err := r.spill.WriteAt(piece, at); err != nil {
		return state.SpillError(r.dir, err)
	}
	return nil
}
