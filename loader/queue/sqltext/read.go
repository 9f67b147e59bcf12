package sqltext

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/redoload/redoload/loader/change"
)

// ErrForeign is in the chain of every error about text that no Writer has made. No such error quotes a value.
var ErrForeign = errors.New("its SQL is not as this program writes it")

// Spill stores a piece of a large value right after the last. It returns where all pieces are, and their size so far.
type Spill func(piece []byte) (all io.ReaderAt, size int64, err error)

// Reader turns a Writer's text back into changes. One Reader serves many texts, in turn.
type Reader struct {
	// printer spells what follows from the values that have been read, which must then be what is stored.
	printer
	in      *bufio.Reader
	tables  []*change.Table
	layouts layouts
	spill   Spill

	// arena has the current change's values.
	arena, piece  []byte
	before, after []change.Value
	listed        []int
}

// NewReader returns a reader.
func NewReader() *Reader {
	r := &Reader{in: bufio.NewReaderSize(nil, pieceSize)}
	r.sink = r.compare
	return r
}

// Read visits each change of whole transactions. tables are in their places, and as a reader gets them; see Recodes.
// A change is valid only during the call, but for its spilled values.
func (r *Reader) Read(text io.Reader, tables []*change.Table, spill Spill, visit func(*Change) error) error {
	if r.in.Reset(text); !slices.Equal(tables, r.tables) {
		r.layouts = layouts{}
	}
	r.tables, r.spill, r.err, r.out = tables, spill, nil, r.out[:0]
	for r.err == nil && len(r.peek(1)) > 0 {
		var f commitFacts
		r.note(begin, &f)
		commit := &change.Commit{XID: f.XID, SCN: f.SCN, Time: f.Time, User: f.User, Inferred: f.Inferred, Retried: f.Retried}
		for last := false; !last && r.err == nil; {
			c := r.change()
			if c.Commit, c.Last = commit, r.skip(end); r.err == nil {
				last, r.err = c.Last, visit(&c)
			}
		}
		if errors.Is(r.err, ErrForeign) {
			return fmt.Errorf("transaction %s at SCN %d: %w", f.XID, f.SCN, r.err)
		}
	}
	return r.err
}

func (r *Reader) fail(what string) {
	if r.err == nil {
		r.err = fmt.Errorf("%w: %s", ErrForeign, what)
	}
}

// peek returns fewer bytes only at the end, and none after an error.
func (r *Reader) peek(n int) []byte {
	ahead, err := r.in.Peek(n)
	if err != nil && r.err == nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	if r.err != nil {
		return nil
	}
	return ahead
}

func (r *Reader) pass(n int) { _, _ = r.in.Discard(n) } // they have been peeked

func (r *Reader) skip(text string) bool {
	found := string(r.peek(len(text))) == text
	if found {
		r.pass(len(text))
	}
	return found
}

func (r *Reader) expect(texts ...string) {
	for _, text := range texts {
		if !r.skip(text) {
			r.fail(fmt.Sprintf("%q is missing", text))
		}
	}
}

func (r *Reader) compare(text []byte) error {
	for piece := range slices.Chunk(text, pieceSize) {
		if !bytes.Equal(r.peek(len(piece)), piece) {
			r.fail("a statement does not agree with its comments; if it has a time in a region, this machine's time zone data may differ from the writer's")
			break
		}
		r.pass(len(piece))
	}
	return r.err
}

func (r *Reader) note(start string, facts any) {
	if r.expect(start); r.err != nil {
		return
	}
	line, err := r.in.ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	} else if err != nil || json.Unmarshal(line, facts) != nil {
		r.fail("a comment cannot be read")
	}
}

// head reads the facts of a change.
func (r *Reader) head() (c Change, f facts) {
	r.note(comment, &f)
	c = Change{Place: f.Table, Loading: f.Loading, Begun: f.Begun, Row: change.Row{
		SCN: f.SCN, SQL: f.SQL, Creates: f.Creates, Moves: f.Moves, Own: f.Own, Rekeyed: f.Rekeyed, Op: change.Insert,
		Address: change.Address{Thread: uint16(f.At[0]), Sequence: f.At[1], Block: f.At[2], Offset: uint16(f.At[3]), Index: f.At[4]},
	}}
	for c.Op <= change.DDL && c.Op.String() != f.Op {
		c.Op++
	}
	var known bool
	c.RowID, known = change.ParseRowID(f.RowID)
	if c.Op > change.DDL || !known && f.RowID != "" || f.Table < 0 || f.Table >= len(r.tables) ||
		max(f.At[0], f.At[3]) > math.MaxUint16 || c.Creates && c.Op != change.DDL {
		r.fail("a comment has an impossible fact")
	}
	return c, f
}

func (r *Reader) change() Change {
	c, f := r.head()
	if r.err != nil {
		return c
	}
	c.Table, r.arena = r.tables[c.Place], r.arena[:0]
	l := r.layouts.of(c.Table)
	if c.Op.HasBefore() {
		if c.Before = blank(&r.before, l); r.skip(was) {
			r.assignments(l, c.Before)
			r.expect("\n")
		}
	}
	switch {
	case c.Op == change.Truncate || c.Creates:
		r.emptying(l)
	case c.Op == change.Update:
		r.update(l, &c.Row, f)
	case c.Op == change.Delete:
		r.expect("DELETE FROM ", l.name)
		r.finding(l, &c.Row, false)
	case c.Op != change.DDL:
		r.insert(l, &c.Row)
	}
	_ = r.flush() // err keeps it
	return c
}

// blank returns an image in which all is absent.
func blank(room *[]change.Value, l *layout) []change.Value {
	*room = slices.Grow((*room)[:0], len(l.Columns))[:len(l.Columns)]
	clear(*room)
	return *room
}

// column reads the name of a column from this one on, and returns its place or -1.
func (r *Reader) column(l *layout, from int) int {
	for i := from; i < len(l.names); i++ {
		name := l.names[i]
		if ahead := r.peek(len(name) + 1); len(ahead) > len(name) && string(ahead[:len(name)]) == name && ahead[len(name)] != '"' {
			r.pass(len(name))
			return i
		}
	}
	r.fail("it names a column that " + l.FullName() + " lacks")
	return -1
}

func (r *Reader) assignments(l *layout, image []change.Value) {
	for i := r.column(l, 0); i >= 0; i = r.column(l, i+1) {
		r.expect(" = ")
		if image[i] = r.readValue(&l.Columns[i]); !r.skip(", ") {
			return
		}
	}
}

func (r *Reader) update(l *layout, row *change.Row, f facts) {
	row.After = blank(&r.after, l)
	for i, value := range row.Before {
		if !slices.Contains(f.Absent, i) {
			row.After[i] = value
		}
	}
	if r.skip("UPDATE ") {
		r.expect(l.name, " SET ")
		r.assignments(l, row.After)
		r.finding(l, row, f.NewKey)
	}
}

func (r *Reader) insert(l *layout, row *change.Row) {
	row.After, r.listed = blank(&r.after, l), r.listed[:0]
	if r.expect("INSERT INTO ", l.name); r.skip(" DEFAULT VALUES;\n") {
		return
	}
	withRowID, more := l.byRowID && row.RowID.Known(), true
	if r.expect(" ("); withRowID {
		r.expect(rowIDColumn)
		more = r.skip(", ")
	}
	for i := -1; more; more = r.skip(", ") {
		if i = r.column(l, i+1); i >= 0 {
			r.listed = append(r.listed, i)
		}
	}
	if r.expect(") VALUES ("); withRowID {
		r.expect("'", row.RowID.String(), "'")
	}
	for n, i := range r.listed {
		if n > 0 || withRowID {
			r.expect(", ")
		}
		row.After[i] = r.readValue(&l.Columns[i])
	}
	r.expect(");\n")
}
