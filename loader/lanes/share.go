package lanes

import (
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
)

// A packed value starts with one of these, or with firstLength plus its length.
const (
	valueAbsent = iota
	// valueSame is the value of the before image.
	valueSame
	// valueSpilled is followed by a place in the handles.
	valueSpilled
	firstLength
)

// scanRows is the most rows in a batch.
const scanRows = 128

// Share is one lane's rows of a checkpoint, as a copy that can be scanned beside the other
// lanes'. It implements change.Rows. Its spilled values are still the source's.
type Share struct {
	// Counts has the rows by map and op, in the order of Maps.
	Maps   []*change.Map
	Counts [][change.Ops]uint64

	limit int
	dir   string

	commits     []sharedCommit
	transaction uint64
	places      map[*change.Map]int
	place       int
	handles     []*io.SectionReader
	// The rows are in file, in pieces of these sizes, and then in tail.
	file   *os.File
	pieces []int
	tail   []byte
}

type sharedCommit struct {
	change.Commit
	rows int
}

// Transactions counts those that have a row here.
func (s *Share) Transactions() int { return len(s.commits) }

func (s *Share) reset() {
	if s.file != nil {
		_ = s.file.Close() // it has no name, and nothing in it is needed
	}
	if cap(s.tail) > 2*s.limit {
		s.tail = nil
	}
	*s = Share{limit: s.limit, dir: s.dir, tail: s.tail[:0], commits: s.commits[:0]}
}

func (s *Share) add(row *change.Row, transaction uint64) error {
	if transaction != s.transaction {
		s.transaction, s.commits = transaction, append(s.commits, sharedCommit{Commit: *row.Commit})
	}
	s.commits[len(s.commits)-1].rows++
	s.use(row.Map)
	s.Counts[s.place][row.Op]++

	at, id, rekeyed := &row.Address, &row.RowID, uint64(0)
	if row.Rekeyed {
		rekeyed = 1
	}
	for _, n := range (header{
		uint64(s.place), uint64(row.Op)<<1 | rekeyed, row.SCN, row.Ordinal, uint64(at.Sequence)<<32 | uint64(at.Block),
		uint64(at.Index)<<32 | uint64(at.Offset)<<16 | uint64(at.Thread), uint64(id.Object)<<32 | uint64(id.Block), uint64(id.Slot),
	}) {
		s.tail = binary.LittleEndian.AppendUint64(s.tail, n)
	}
	s.pack(row.Before, nil)
	if s.pack(row.After, row.Before); len(s.tail) < s.limit {
		return nil
	}
	return s.spill()
}

type header [8]uint64

func (s *Share) use(m *change.Map) {
	if len(s.Maps) > 0 && s.Maps[s.place] == m {
		return
	}
	var known bool
	if s.place, known = s.places[m]; known {
		return
	}
	if s.places == nil {
		s.places = map[*change.Map]int{}
	}
	s.place, s.places[m] = len(s.Maps), len(s.Maps)
	s.Maps, s.Counts = append(s.Maps, m), append(s.Counts, [change.Ops]uint64{})
}

func (s *Share) pack(image, before []change.Value) {
	for i, value := range image {
		switch {
		case value.IsAbsent():
			s.tail = append(s.tail, valueAbsent)
		case before != nil && value.Shares(before[i]):
			s.tail = append(s.tail, valueSame)
		case value.IsSpilled():
			s.tail = binary.AppendUvarint(append(s.tail, valueSpilled), uint64(len(s.handles)))
			s.handles = append(s.handles, value.Handle())
		default:
			s.tail = append(binary.AppendUvarint(s.tail, uint64(firstLength+len(value.Data()))), value.Data()...)
		}
	}
}

func (s *Share) spill() (err error) {
	if s.file == nil {
		if s.file, err = state.SpillFile(s.dir); err != nil {
			return err
		}
	}
	if _, err := s.file.Write(s.tail); err != nil {
		return state.SpillError(s.dir, err)
	}
	s.pieces, s.tail = append(s.pieces, len(s.tail)), s.tail[:0]
	return nil
}

// Scan implements change.Rows.
func (s *Share) Scan(visit func([]change.Row) error) error {
	u := unpacker{share: s, commits: s.commits}
	var piece []byte
	var offset int64
	for _, size := range s.pieces {
		piece = slices.Grow(piece[:0], size)[:size]
		if _, err := s.file.ReadAt(piece, offset); err != nil {
			return fmt.Errorf("read a lane's spilled rows: %w", err)
		}
		if err := u.scan(piece, visit); err != nil {
			return err
		}
		offset += int64(size)
	}
	return u.scan(s.tail, visit)
}

type unpacker struct {
	share   *Share
	commits []sharedCommit
	// seen counts the rows of commits[0] so far.
	seen   int
	data   []byte
	rows   []change.Row
	values []change.Value
}

func (u *unpacker) scan(data []byte, visit func([]change.Row) error) error {
	for u.data = data; len(u.data) > 0; {
		if u.rows = append(u.rows, u.row()); len(u.rows) < scanRows && len(u.data) > 0 {
			continue
		}
		if err := visit(u.rows); err != nil {
			return err
		}
		u.rows, u.values = u.rows[:0], u.values[:0]
	}
	return nil
}

func (u *unpacker) row() change.Row {
	var h header
	for i := range h {
		h[i], u.data = binary.LittleEndian.Uint64(u.data), u.data[8:]
	}
	m, commit := u.share.Maps[h[0]], &u.commits[0]
	row := change.Row{
		Table: m.Source, Map: m, Commit: &commit.Commit, Op: change.Op(h[1] >> 1), Rekeyed: h[1]&1 == 1, SCN: h[2], Ordinal: h[3],
		Address: change.Address{
			Sequence: uint32(h[4] >> 32), Block: uint32(h[4]), Index: uint32(h[5] >> 32), Offset: uint16(h[5] >> 16), Thread: uint16(h[5]),
		},
		RowID: change.RowID{Object: uint32(h[6] >> 32), Block: uint32(h[6]), Slot: uint16(h[7])},
	}
	if row.Op.HasBefore() {
		row.Before = u.image(len(m.Columns), nil)
	}
	if row.Op.HasAfter() {
		row.After = u.image(len(m.Columns), row.Before)
	}
	if u.seen++; u.seen == commit.rows {
		row.Last, u.commits, u.seen = true, u.commits[1:], 0
	}
	return row
}

// image may move the values to a larger slice. The earlier rows keep the old one.
func (u *unpacker) image(columns int, before []change.Value) []change.Value {
	start := len(u.values)
	for i := range columns {
		var value change.Value
		switch n := u.number(); n {
		case valueAbsent:
		case valueSame:
			value = before[i]
		case valueSpilled:
			value = change.Spilled(u.share.handles[u.number()])
		default:
			n -= firstLength
			value, u.data = change.Bytes(u.data[:n:n]), u.data[n:]
		}
		u.values = append(u.values, value)
	}
	return slices.Clip(u.values[start:])
}

func (u *unpacker) number() uint64 {
	n, size := binary.Uvarint(u.data)
	u.data = u.data[size:]
	return n
}
