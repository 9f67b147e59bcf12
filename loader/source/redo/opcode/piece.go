package opcode

import (
	"errors"
	"fmt"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/source/redo/logfile"
)

// Flags of the supplemental header. It has those of a split column too.
const (
	changeMoves = 0x80
	changeFirst = 0x08
	changeLast  = 0x04
	changeWhole = changeFirst | changeLast
)

// ErrNoSupplementalLog is the error for a row change without even minimal supplemental logging.
var ErrNoSupplementalLog = errors.New("a row change without supplemental logging")

// Cell is one column of a piece. Empty data is NULL.
type Cell struct {
	Data []byte
	// Column is the place in the stored row, from 1.
	Column int
}

// Place is where a change lies in the redo.
type Place struct {
	SCN     uint64
	Address change.Address
}

// Piece is a whole change to one row: a single piece, or what a Joiner has made of several.
type Piece struct {
	// Op is 0 where no row changes: for a lock, or for supplemental columns on their own.
	Op    change.Op
	RowID change.RowID
	// ClusterKey marks a change to the key of a cluster, which is no table's row.
	ClusterKey bool
	// Full says that the images list the whole row but for its trailing NULLs.
	Full bool
	// BeforeCompressed and AfterCompressed say that the row was unreadable on that side, and that the
	// supplemental columns stand there instead. That is right only if they are all of the table's.
	BeforeCompressed, AfterCompressed bool
	// KeyOnly says that the log has nothing but the key of an Entry, and KeyColumns counts the columns of that key.
	KeyOnly    bool
	KeyColumns int
	// Before, After and Supplemental are the columns of the undo, of the redo,
	// and those logged besides. A column that is in none is not in the log.
	Before, After, Supplemental []Cell

	// Place is that of its first piece. Only a Joiner sets it, and Steps.
	Place Place
	// Steps must be kept with the row, for Joiner.Undo. Most rows have none.
	Steps []byte
}

// part is one undo with its redo: the unit that Oracle logs and rolls back. Its cells point into those vectors.
type part struct {
	*Piece
	undo, redo rowHeader
	logged     supplement
}

// supplement is the supplemental header.
type supplement struct {
	present     bool
	kind, flags byte
	// head is the piece whose address is the ROWID, where the header names it.
	head  address
	split split
}

// op returns what the whole change does, which the opcodes of its pieces do not say.
func (s *supplement) op() change.Op {
	switch s.kind {
	case 1:
		return change.Update
	case 2:
		return change.Insert
	case 4:
		return change.Delete
	}
	return 0
}

// Piece decodes a Change that is whole in its record into p, reusing its memory. An error
// is a phrase that says what the change is instead. A Joiner decodes the other forms too.
func (e *Event) Piece(p *Piece) error {
	if e.row == nil || e.undoIsSplit() {
		return errors.New(e.Describe())
	}
	one := part{Piece: p}
	err := one.read(e.format, e.vector, e.row)
	if err == nil && !one.plain() {
		err = errors.New(e.Describe())
	}
	return err
}

// Alone decodes a Change into p, if that is all that a Joiner with an empty Shelf would do: it is one whole
// change to a table's row, with no Steps.
func (e *Event) Alone(p *Piece) bool {
	if e.row == nil || e.undoIsSplit() || inverse(e.row.Opcode) == 0 {
		return false
	}
	one := part{Piece: p}
	return one.read(e.format, e.vector, e.row) == nil && one.plain() && !p.ClusterKey && p.Op != 0 && one.inHead()
}

// inHead reports whether the piece that is changed is the one whose address is the ROWID.
func (p *part) inHead() bool {
	return p.RowID.Block == p.redo.at.block && p.RowID.Slot == p.redo.at.slot
}

// inverse returns the opcode that undoes an operation on one piece, or 0 for any other.
func inverse(code logfile.Opcode) logfile.Opcode {
	switch code {
	case opInsert:
		return opDelete
	case opDelete:
		return opInsert
	case opLock, opUpdate, opOverwrite, opForward, opSupplemental:
		return code
	}
	return 0
}

// passive reports whether an operation leaves the row as it is.
func passive(code logfile.Opcode) bool { return code == opLock || code == opSupplemental }

func malformed(code logfile.Opcode, how string) error {
	return fmt.Errorf("a row change in an unknown form (%s), opcode %s", how, code)
}

func (p *part) read(f logfile.Format, undo, redo *logfile.Vector) error {
	p.Op, p.ClusterKey, p.Steps, p.logged = 0, false, nil, supplement{}
	p.KeyOnly, p.KeyColumns = false, 0
	p.Before, p.After, p.Supplemental = p.Before[:0], p.After[:0], p.Supplemental[:0]
	code := redo.Opcode
	switch {
	case inverse(code) == 0:
		return fmt.Errorf("%s, opcode %s", nameOf(code), code)
	case !p.undo.read(f, undo.Field(4)) || !p.redo.read(f, redo.Field(2)) || p.redo.opcode != code:
		return malformed(code, "a row header is unreadable")
	case p.undo.at != p.redo.at:
		return malformed(code, "its undo is for another row")
	case p.undo.opcode != inverse(code):
		return malformed(code, "its undo is opcode "+p.undo.opcode.String())
	}
	p.RowID = change.RowID{Object: f.U32(undo.Field(2), 4), Block: p.redo.at.block, Slot: p.redo.at.slot}
	p.ClusterKey, p.Full = (p.undo.flags|p.redo.flags)&rowClusterKey != 0, code != opUpdate
	switch code {
	case opInsert:
		p.Op = change.Insert
	case opDelete:
		p.Op = change.Delete
	case opUpdate, opOverwrite, opForward:
		p.Op = change.Update
	}
	var next int
	var err error
	if p.Before, next, err = p.undo.cells(f, undo, 5, p.Before); err == nil {
		p.After, _, err = p.redo.cells(f, redo, 3, p.After)
	}
	if err != nil {
		return fmt.Errorf("%w, opcode %s", err, code)
	}
	if p.undo.dependencies && len(undo.Field(next)) < supplementalSize {
		next++
	}
	return p.readSupplemental(f, undo, next)
}

const supplementalSize = 20

// readSupplemental reads what follows the undo's values, from field n. That says
// whether the change is whole, and where in the row the listed columns start.
func (p *part) readSupplemental(f logfile.Format, v *logfile.Vector, n int) error {
	header, code := v.Field(n), p.redo.opcode
	switch {
	case len(header) >= supplementalSize:
	case code == opLock || len(header) == 0 && p.ClusterKey:
		return nil
	case len(header) == 0:
		return ErrNoSupplementalLog
	default:
		return malformed(code, "its supplemental header is too short")
	}
	s := &p.logged
	s.present, s.kind, s.flags = true, header[0], header[1]
	if len(header) >= 26 {
		s.head = address{f.U32(header, 20), f.U16(header, 24)}
	}
	// The one piece that an update changes need not be the head, whose address is the ROWID.
	if s.head.block != 0 && p.Op == change.Update {
		p.RowID.Block, p.RowID.Slot = s.head.block, s.head.slot
	}
	if !p.undo.place(p.Before, int(f.U16(header, 6))) || !p.redo.place(p.After, int(f.U16(header, 8))) {
		return malformed(code, "it does not say which columns it changes")
	}
	return p.readLogged(f, v, n, code)
}

// readLogged reads the columns that follow the supplemental header in field n.
func (p *part) readLogged(f logfile.Format, v *logfile.Vector, n int, code logfile.Opcode) error {
	s, count := &p.logged, int(f.U16(v.Field(n), 2))
	if count == 0 {
		return nil
	}
	numbers, lengths := v.Field(n+1), v.Field(n+2)
	if len(numbers) < 2*count || len(lengths) < 2*count {
		return malformed(code, "its list of supplemental columns is too short")
	}
	for i := range count {
		data, length := v.Field(n+3+i), int(f.U16(lengths, 2*i))
		if length != len(data) && (length != 0xFFFF || len(data) != 0) {
			return malformed(code, "a supplemental column has the wrong length")
		}
		p.Supplemental = append(p.Supplemental, Cell{Column: int(f.U16(numbers, 2*i)), Data: data})
	}
	if s.flags&rowContinued != 0 {
		s.split.continued = p.Supplemental[0].Column
	}
	if s.flags&rowContinues != 0 {
		s.split.continues = p.Supplemental[count-1].Column
	}
	return nil
}

// apart reports whether the part belongs to no change of a table's row.
func (p *part) apart() bool {
	return p.ClusterKey || p.redo.opcode == opLock && (!p.logged.present || p.logged.flags&changeWhole == changeWhole)
}

// plain reports whether the part needs no joining: its Piece is the whole change.
func (p *part) plain() bool {
	return p.apart() || p.logged.flags&(changeWhole|changeMoves|rowSplit) == changeWhole && p.Op != 0 && p.Op == p.logged.op() &&
		p.redo.opcode != opForward && p.undo.plain() && p.redo.plain() && (!p.Full || !p.clustered() || p.hasClusterKey())
}

func (p *part) clustered() bool { return (p.undo.flags|p.redo.flags)&rowClustered != 0 }

// hasClusterKey reports whether the columns that come before the stored ones of a whole row are among the supplemental ones.
func (p *Piece) hasClusterKey() bool {
	stored := p.After
	if p.Op == change.Delete {
		stored = p.Before
	}
	length := 1
	if len(stored) > 0 {
		length = max(stored[0].Column-1, 1)
	}
	for column := 1; column <= length; column++ {
		if !slices.ContainsFunc(p.Supplemental, func(c Cell) bool { return c.Column == column }) {
			return false
		}
	}
	return true
}
