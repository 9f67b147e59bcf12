package native

import (
	"crypto/rand"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/redoload/redoload/loader/change"
)

const (
	// blockSize is where a block of rows ends, with the row that passes it.
	blockSize = 120 << 10
	// maxBlock bounds what a reader puts together from frames.
	maxBlock = 1 << 30
)

// State is what a target must store with its position for the stream to go on. The zero State begins a stream.
type State struct {
	Stream string `json:"stream"`
	// Unit, Check, SCN, Time and Tables are of the last mark. Time is that of its last commit.
	Unit   uint64    `json:"unit"`
	Check  uint32    `json:"check,omitempty"`
	SCN    uint64    `json:"scn,omitempty"`
	Time   time.Time `json:"time,omitzero"`
	Tables string    `json:"tables,omitempty"`
	// Moved waits for the next mark.
	Moved bool `json:"moved,omitempty"`
}

// Encoder turns a target's checkpoints into frames. The target calls Destinations, Prepare and
// Write from its methods of those names, Mark from Commit, and Resume from Open and Abort. It
// must be a change.Finisher that asks for a commit while Due is true.
type Encoder struct {
	limit int
	emit  func(frame []byte) error
	state State

	// listed are the maps that Destinations last saw, and maps those that are prepared, in the catalog's order.
	listed, maps []*change.Map
	places       map[*change.Map]uint32
	stored       []json.RawMessage
	digest       string
	restate      bool
	// opening is the number of this run's first unit, once that is known.
	opening uint64

	// The unit that is being written.
	index              uint32
	transactions, rows uint64
	large              uint64
	gone               []json.RawMessage
	inside, ddl        bool

	block, frame, piece []byte
	// sql is nil unless the rows are written as statements.
	sql *statements
}

// NewEncoder returns an encoder whose frames have at most frameSize bytes, within MinFrame
// and MaxFrame. A frame is valid only during the call of emit.
func NewEncoder(frameSize int, emit func(frame []byte) error) *Encoder {
	e := &Encoder{emit: emit}
	e.SetFrameSize(frameSize)
	return e
}

// SetFrameSize is for a transport that learns its limit late.
func (e *Encoder) SetFrameSize(size int) { e.limit = min(max(size, MinFrame), MaxFrame) - HeaderSize }

// Resume drops any unfinished unit, and goes on from the state that is stored.
func (e *Encoder) Resume(state State) {
	if state.Stream == "" {
		state.Stream = rand.Text()
	}
	e.state, e.restate = state, true
	e.reset()
}

func (e *Encoder) reset() {
	e.index, e.transactions, e.rows, e.large, e.inside, e.ddl, e.block = 0, 0, 0, 0, false, false, e.block[:0]
	e.gone, _ = nil, e.sql.end(false)
}

// Destinations names each map's table as readers will see it. The list is also how Prepare learns that a table is gone.
func (e *Encoder) Destinations(maps []*change.Map) ([]string, error) {
	names, taken := make([]string, len(maps)), make(map[string]*change.Map, len(maps))
	var problems []error
	for i, m := range maps {
		name := TableName(m)
		if other := taken[name]; other != nil {
			problems = append(problems, change.Errorf(change.Misconfigured, "%s and %s would both be passed on as %s", other.Label(), m.Label(), name).
				WithCure("give each a target of its own here, and merge them in the loader that writes to the last target"))
		}
		names[i], taken[name] = "table "+name, m
	}
	e.listed = append([]*change.Map{}, maps...)
	return names, errors.Join(problems...)
}

// Prepare takes new maps, and new versions of known ones. The next unit defines them.
func (e *Encoder) Prepare(maps []*change.Map) {
	current := map[string]*change.Map{}
	if e.listed == nil {
		e.listed = e.maps
	}
	for _, m := range slices.Concat(e.listed, maps) {
		current[m.Path()] = m
	}
	e.listed, e.maps = nil, make([]*change.Map, 0, len(current))
	for _, m := range current {
		e.maps = append(e.maps, m)
	}
	slices.SortFunc(e.maps, func(a, b *change.Map) int {
		var x, y change.Table
		x.Owner, x.Name = nameOf(a)
		y.Owner, y.Name = nameOf(b)
		return compareNames(&x, &y)
	})
	e.places, e.stored = make(map[*change.Map]uint32, len(e.maps)), make([]json.RawMessage, len(e.maps))
	for i, m := range e.maps {
		e.places[m] = uint32(i)
		e.stored[i] = e.define(m)
	}
	if e.digest = digestOf(e.stored); e.opening == 0 && (e.digest != e.state.Tables || e.state.Moved) {
		e.opening = e.state.Unit + 1
	} else if e.opening == 0 {
		e.opening = e.state.Unit // nothing has changed since the last run, so no unit need say so
	}
}

// Prepared reports whether Mark will write a unit. Before the first Prepare, a commit only moves the position.
func (e *Encoder) Prepared() bool { return e.places != nil }

// Due reports whether a run must begin with a commit without rows, to tell readers of its tables.
func (e *Encoder) Due() bool { return e.opening > e.state.Unit }

// Restate makes the next unit define all tables, so that a new reader can begin there.
func (e *Encoder) Restate() { e.restate = true }

// send cuts a payload into frames.
func (e *Encoder) send(kind Kind, payload []byte) error {
	for more := true; more; e.index++ {
		n := min(len(payload), e.limit)
		more = n < len(payload)
		e.frame = Frame{Kind: kind, More: more, Unit: e.state.Unit + 1, Index: e.index, Payload: payload[:n]}.Append(e.frame[:0])
		if err := e.emit(e.frame); err != nil {
			return err
		}
		payload = payload[n:]
	}
	return nil
}

func (e *Encoder) begin() error {
	if e.index > 0 || !e.restate && e.digest == e.state.Tables {
		return nil
	}
	list := []byte{'['}
	for i, each := range e.stored {
		if i > 0 {
			list = append(list, ',')
		}
		list = append(list, each...)
	}
	return e.send(KindTables, append(list, ']'))
}

// Write encodes the mapped rows of whole transactions. After an error, Resume must follow.
func (e *Encoder) Write(rows change.Rows) error {
	if err := e.begin(); err != nil {
		return err
	}
	var current *change.Map
	var place uint32
	err := rows.Scan(func(batch []change.Row) error {
		for i := range batch {
			row := &batch[i]
			if row.Map != current {
				var known bool
				if place, known = e.places[row.Map]; known {
					current = row.Map
				} else if row.Op == change.DDL {
					current, place = nil, e.placeOfEarlier(row.Map)
				} else {
					return fmt.Errorf("the table for %s was not prepared", row.Map.Label())
				}
			}
			if err := e.row(row, place); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	} else if e.inside {
		return errors.New("the checkpoint ends within a transaction")
	} else if e.sql != nil {
		return e.sql.end(true)
	}
	return e.flush()
}

// placeOfEarlier is for a DDL whose map is no longer listed, as that of a DROP TABLE is.
func (e *Encoder) placeOfEarlier(m *change.Map) uint32 {
	e.gone = append(e.gone, e.define(m))
	return uint32(len(e.maps) + len(e.gone) - 1)
}

func (e *Encoder) flush() error {
	block := e.block
	if e.block = block[:0]; len(block) == 0 {
		return nil
	} else if cap(block) > 8*blockSize {
		e.block = nil
	}
	return e.send(KindRows, block)
}

func (e *Encoder) row(row *change.Row, table uint32) (err error) {
	if e.sql != nil {
		return e.statement(row, table)
	}
	le, start := binary.LittleEndian, len(e.block)
	dst := le.AppendUint32(le.AppendUint32(e.block, 0), table)
	dst = append(dst, byte(row.Op)|bit(!e.inside, firstBit)|bit(row.Last, lastBit), flagsOf(row))
	if !e.inside {
		dst = appendCommit(dst, row.Commit)
		e.transactions++
	}
	e.rows++
	e.inside, dst = !row.Last, appendPlace(dst, row)
	if row.Op.HasBefore() {
		dst, err = e.image(dst, row.Before, nil)
	}
	if row.Op == change.Update && err == nil {
		dst, err = e.image(dst, row.After, row.Before)
	} else if row.Op.HasAfter() && err == nil {
		dst, err = e.image(dst, row.After, nil)
	} else if row.Op == change.DDL {
		dst, e.ddl = appendText(dst, row.SQL), true
	}
	if err != nil {
		return fmt.Errorf("%s at SCN %d: %w", row.Map.Label(), row.SCN, err)
	} else if len(dst) > maxBlock {
		return change.Stopf("%s: the row at SCN %d has more than 1 GiB in memory", row.Map.Label(), row.SCN).WithCure("lower Memory, so that its LOBs spill")
	}
	le.PutUint32(dst[start:], uint32(len(dst)-start))
	if e.block = dst; len(dst) < blockSize {
		return nil
	}
	return e.flush()
}

func (e *Encoder) image(dst []byte, image, before []change.Value) ([]byte, error) {
	le := binary.LittleEndian
	for i := range image {
		value := &image[i]
		switch {
		case value.IsAbsent():
			dst = append(dst, markAbsent)
		case before != nil && value.Equal(before[i]):
			dst = append(dst, markSame)
		case value.IsSpilled():
			content := value.Open()
			dst = le.AppendUint64(le.AppendUint64(append(dst, markLarge), e.large), uint64(content.Size()))
			if err := e.sendLarge(content); err != nil {
				return dst, err
			}
		default:
			dst = appendBytes(dst, value.Data())
		}
	}
	return dst, nil
}

func (e *Encoder) sendLarge(content *io.SectionReader) error {
	for left := content.Size(); left > 0; {
		n := int(min(left, int64(e.limit)))
		e.piece = slices.Grow(e.piece[:0], n)[:n]
		if _, err := io.ReadFull(content, e.piece); err != nil {
			return change.Stopf("read a spilled value: %w", err).WithCure("check the state folder's disk, and run again")
		}
		if err := e.send(KindLarge, e.piece); err != nil {
			return err
		}
		left, e.large = left-int64(n), e.large+uint64(n)
	}
	return nil
}

// Mark ends the unit, and returns the state to store with this position and its records. If that is not stored, Resume must follow.
func (e *Encoder) Mark(position change.Position, records ...change.Record) (State, error) {
	s := e.state
	if !e.Prepared() {
		e.state.Moved = s.Moved || s.Unit > 0 && (len(position.Cursor) == 0 || position.SCN < s.SCN)
		return e.state, nil
	}
	gaps, err := gapsOf(position, records)
	if err != nil {
		return s, err
	}
	loads, err := loadsOf(position.Progress, e.maps)
	if err == nil {
		err = e.begin()
	}
	if err != nil {
		return s, err
	}
	mark := Mark{
		Stream: s.Stream, Unit: s.Unit + 1, Previous: s.Check, Written: time.Now().UTC(), Writer: position.Loader, Tables: e.digest,
		From: s.SCN, Before: s.Time, SCN: position.SCN, Delivered: position.Delivered,
		LastCommit: position.LastCommit, LastCommitTime: position.LastCommitTime, Beat: position.Beat, Gaps: gaps,
		Gone: e.gone, Source: position.Source, Loads: loads, Transactions: e.transactions, Rows: e.rows, DDL: e.ddl, Opening: e.Due(), Moved: s.Moved,
	}
	if s.Unit == 0 && e.rows == 0 {
		mark.From = mark.SCN
	}
	payload, err := json.Marshal(mark)
	if err == nil {
		err = e.send(KindMark, payload)
	}
	if err != nil {
		return s, err
	}
	e.state, e.restate = State{Stream: s.Stream, Unit: mark.Unit, Check: checksum(payload), SCN: mark.SCN, Time: mark.LastCommitTime, Tables: e.digest}, false
	e.reset()
	return e.state, nil
}
