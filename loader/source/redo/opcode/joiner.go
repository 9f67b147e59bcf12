package opcode

import (
	"errors"
	"fmt"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// Flags of an undo that spans blocks.
const (
	undoHead   = 0x0001
	undoTail   = 0x0002
	undoMiddle = 0x0100
	// undoCut says that the last field goes on in the next part.
	undoCut = 0x0004
)

// Joiner makes whole row changes of Change events: it takes arrays apart, and joins the parts
// of an undo and the pieces of a row. One serves all transactions, each of which has its own Shelf.
//
// An error that is not the Shelf's is a phrase that says what the Joiner cannot decode.
// The transaction's later changes cannot be trusted after one.
type Joiner struct {
	// keys has the data objects in which a cluster key has changed.
	keys map[segment]bool

	part part
	// single is the part's Piece, so that a plain row is returned without a copy.
	single [1]Piece
	merge  merge
	rows   []Piece
	cells  []Cell
	entry  []byte
	steps  []byte
}

type segment struct {
	container  uint16
	dataObject uint32
}

// Add takes a transaction's next Change or Entry, and returns the rows that it finishes.
// They are valid until the next call, and until the Shelf or the record changes.
func (j *Joiner) Add(e *Event, at Place, shelf Shelf) ([]Piece, error) {
	undo, err := j.wholeUndo(e, shelf)
	switch {
	case undo == nil:
		return nil, err
	case e.row == nil:
		return nil, errors.New("a row change that is not logged beside its undo, opcode 5.1")
	case isArray(e.row.Opcode) || e.Kind == Entry:
		if err := j.begin(shelf, false, false); err != nil {
			return nil, err
		}
		if e.Kind == Entry {
			return j.indexRow(e.format, undo, e.row, at)
		}
		return j.array(e.format, undo, e.row, at)
	}
	p := &j.part
	p.Piece = &j.single[0]
	if err := p.read(e.format, undo, e.row); err != nil {
		return nil, err
	}
	if !p.plain() {
		return j.collect(e, undo, at, shelf)
	}
	switch {
	case p.ClusterKey:
		j.noteKey(e)
	case p.Op == 0:
	default:
		if shelf.Len() > 0 {
			if err := j.begin(shelf, p.Op == change.Insert, false); err != nil {
				return nil, err
			}
		}
		if !p.inHead() {
			j.steps = p.step(e).append(j.steps[:0])
			p.Steps = j.steps
		}
	}
	p.Place = at
	return j.single[:], nil
}

func (p *part) step(e *Event) step { return step{p.undo.opcode, e.Object, p.redo.at} }

func (j *Joiner) noteKey(e *Event) {
	if j.keys == nil {
		j.keys = map[segment]bool{}
	}
	j.keys[segment{e.Container, e.DataObject}] = true
}

// wholeUndo returns the event's undo, or nil while parts of it are to come. They
// arrive from the tail to the head, and only the head stands beside the redo.
func (j *Joiner) wholeUndo(e *Event, shelf Shelf) (*logfile.Vector, error) {
	flags := undoFlags(e.format, e.vector)
	if flags&(undoHead|undoMiddle|undoTail) == 0 {
		return e.vector, nil
	}
	if flags&undoHead == 0 {
		return nil, j.put(shelf, entryUndo, step{object: e.Object}, Place{}, e.vector)
	}
	fields := appendFields(nil, e.vector, 1)
	n := shelf.Len()
	for ; flags&undoTail == 0; n-- {
		var next entry
		var err error
		if n > 0 {
			if next, err = shelf.At(n - 1); err != nil {
				return nil, err
			}
		}
		if next == nil || next.state() != entryUndo || next.step().object != e.Object {
			return nil, fmt.Errorf("an undo that spans blocks and lacks its tail, opcode %s", e.Opcode())
		}
		var v logfile.Vector
		v.Unpack(next.vectors())
		from := 3
		if last := len(fields) - 1; flags&undoCut != 0 && last >= 2 {
			fields[last], from = append(fields[last][:len(fields[last]):len(fields[last])], v.Field(3)...), 4
		}
		fields, flags = appendFields(fields, &v, from), undoFlags(e.format, &v)
	}
	whole := logfile.NewVector(opUndo, fields)
	shelf.Cut(n)
	if whole.Field(2)[16] != layerRow && e.Kind != Entry {
		return nil, nil
	}
	return whole, nil
}

func appendFields(fields [][]byte, v *logfile.Vector, from int) [][]byte {
	for n := from; n <= v.Fields(); n++ {
		fields = append(fields, v.Field(n))
	}
	return fields
}

// begin clears the shelf for a new change.
//
// Oracle marks some deletes and inserts as moves. A row that goes to another partition is a delete
// and then an insert. Either half alone may be a reorganization, in which no row comes or goes.
func (j *Joiner) begin(shelf Shelf, insert, moves bool) error {
	leaving, err := settled(shelf)
	switch {
	case err != nil:
		return err
	case leaving && !insert:
		return errHalfOfMove
	case moves && insert && !leaving:
		return errors.New("an insert that Oracle marks as a move, with no such delete before it")
	}
	shelf.Cut(0)
	return nil
}

var errHalfOfMove = errors.New("a delete that Oracle marks as a move, with no insert after it")

// settled fails if the shelf has part of a change, and reports whether the newest row waits to be inserted elsewhere.
func settled(shelf Shelf) (leaving bool, err error) {
	for i := shelf.Len() - 1; i >= 0; i-- {
		var e entry
		switch e, err = shelf.At(i); {
		case err != nil:
			return false, err
		case e.finished():
			return e.state() == entryLeaving, nil
		case e.state() == entryUndo:
			return false, errors.New("an undo that spans blocks and lacks its head, opcode 5.1")
		case !passive(e.step().undo):
			return false, fmt.Errorf("a change to a row in several pieces that lacks its last piece, opcode %s", inverse(e.step().undo))
		}
	}
	return false, nil
}

// Unfinished says why a transaction cannot end with what is on its shelf, and gives the object id that this is about.
func Unfinished(shelf Shelf) (object uint32, err error) {
	newest, err := top(shelf)
	if newest == nil {
		return 0, err
	}
	leaving, err := settled(shelf)
	if leaving {
		err = errHalfOfMove
	}
	return newest.step().object, err
}

// collect shelves one piece of a change, and joins them all at the last.
func (j *Joiner) collect(e *Event, undo *logfile.Vector, at Place, shelf Shelf) ([]Piece, error) {
	p, code := &j.part, e.row.Opcode
	flags, op := p.logged.flags, p.logged.op()
	if flags&changeMoves != 0 && op != change.Insert && op != change.Delete && !passive(code) {
		return nil, fmt.Errorf("an update that Oracle marks as a move, opcode %s", code)
	}
	newest, err := top(shelf)
	switch {
	case err != nil:
		return nil, err
	case flags&changeFirst != 0:
		if err := j.begin(shelf, op == change.Insert, flags&changeMoves != 0); err != nil {
			return nil, err
		}
	case newest != nil && newest.state() == entryOpen && newest.step().object == e.Object:
	case code == opLock:
		return nil, nil
	case newest != nil && newest.state() == entryStep:
		return nil, fmt.Errorf("a change that goes on with an earlier row, part of which has been rolled back, opcode %s", code)
	case code == opSupplemental && (newest == nil || newest.finished()):
		return nil, nil
	default:
		return nil, fmt.Errorf("a change to a row in several pieces that lacks its first piece, opcode %s", code)
	}
	if flags&changeLast == 0 {
		return nil, j.put(shelf, entryOpen, p.step(e), at, undo, e.row)
	}
	return j.finish(e, undo, at, shelf)
}

// finish joins the shelved pieces and the last one.
func (j *Joiner) finish(e *Event, undo *logfile.Vector, at Place, shelf Shelf) ([]Piece, error) {
	m, p, first := &j.merge, &j.part, at
	m.reset()
	j.steps = j.steps[:0]
	var earlierUndo, earlierRedo logfile.Vector
	for i := range shelf.Len() {
		var earlier entry
		earlier, err := shelf.At(i)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			first = earlier.place()
		}
		earlierRedo.Unpack(earlierUndo.Unpack(earlier.vectors()))
		_ = p.read(e.format, &earlierUndo, &earlierRedo) // it has been read once already
		m.add(p)
		j.steps = earlier.step().append(j.steps)
	}
	_ = p.read(e.format, undo, e.row) // as above
	m.add(p)
	j.steps = p.step(e).append(j.steps)
	row, err := m.row()
	if err != nil {
		return nil, fmt.Errorf("%w, opcode %s", err, e.row.Opcode)
	}
	row.Place, row.Steps, row.RowID.Object = first, j.steps, e.DataObject
	j.rows = append(j.rows[:0], row)
	state := byte(entryLast)
	switch {
	case row.Op == 0:
		// No row is handed on, so these stay open: like any that change nothing, the next change clears them.
		state = entryOpen
	case row.Op == change.Delete && m.moves:
		state = entryLeaving
	}
	return j.rows, j.put(shelf, state, p.step(e), at, undo, e.row)
}
