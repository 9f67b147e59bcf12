package native

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/queue/sqltext"
)

// SQLFormat is the name of a stream whose rows are statements. All else in it is as in Format.
const SQLFormat = "SQL"

// KindSQL has a piece of a unit's statements, in place of KindRows and KindLarge.
const KindSQL Kind = 'S'

// mostText is how much of a unit's text waits in memory to be read. Any more goes to a file.
const mostText = 4 << 20

// UseSQL must come before Prepare.
func (e *Encoder) UseSQL() { e.sql = new(statements) }

// statements is what an encoder keeps for one Write in SQLFormat.
type statements struct {
	writer *sqltext.Writer
	// tables have the readers' names and keys, and the writer's character sets.
	tables map[*change.Map]*change.Table
}

// define returns a map's stored definition.
func (e *Encoder) define(m *change.Map) json.RawMessage {
	d := define(m)
	for i := range d.Columns {
		if e.sql == nil || !sqltext.Recodes(&m.Columns[i]) {
			continue
		}
		d.Columns[i].Charset, d.Columns[i].Recoded = uint16(change.AL32UTF8), true
		for j, c := range d.Scope {
			if c.Column == i {
				d.Scope[j].Value = sqltext.Recode(&m.Columns[i], c.Value)
			}
		}
	}
	stored, _ := json.Marshal(d) // only strings, numbers and bytes
	return stored
}

func (e *Encoder) statement(row *change.Row, place uint32) (err error) {
	s := e.sql
	if s.writer == nil {
		s.writer, s.tables = sqltext.NewWriter(func(text []byte) error { return e.send(KindSQL, text) }), map[*change.Map]*change.Table{}
	}
	if s.tables[row.Map] == nil {
		stored, _ := json.Marshal(define(row.Map)) // only strings, numbers and bytes
		if s.tables[row.Map], err = parseTable(stored); err != nil {
			return err
		}
	}
	if !e.inside {
		e.transactions++
	}
	e.rows, e.inside, e.ddl = e.rows+1, !row.Last, e.ddl || row.Op == change.DDL
	flags := flagsOf(row)
	c := sqltext.Change{Row: *row, Place: int(place), Loading: flags&flagStaged != 0, Begun: flags&flagBegun != 0}
	c.Table = s.tables[row.Map]
	return s.writer.Write(&c)
}

// end passes on the rest of the text, or drops it.
func (s *statements) end(keep bool) error {
	if s == nil || s.writer == nil {
		return nil
	}
	writer := s.writer
	if *s = (statements{}); !keep {
		return nil
	}
	return writer.Flush()
}

// script is the text of a unit: its start in a file if it is long, and its end in memory.
type script struct {
	spill
	tail []byte
}

func (t *script) add(s *space, piece []byte) (err error) {
	if t.tail = append(t.tail, piece...); len(t.tail) >= mostText {
		err, t.tail = t.append(s, t.tail), t.tail[:0]
	}
	return err
}

func (t *script) open() io.Reader {
	return io.MultiReader(io.NewSectionReader(t.file, 0, t.size), bytes.NewReader(t.tail))
}

func (t *script) drop(s *space) {
	s.closeFile(t.file)
	*t = script{}
}

// translate turns a unit's statements into rows, so that nothing later need know the format.
func (u *unit) translate(tables []*change.Table) error {
	s := u.space
	if u.text.size == 0 && len(u.text.tail) == 0 {
		return nil
	} else if s.statements == nil {
		s.statements = sqltext.NewReader()
	}
	defer u.text.drop(s)
	for _, stored := range u.mark.Gone {
		table, err := parseTable(stored)
		if err != nil {
			return err
		}
		tables = append(slices.Clip(tables), table)
	}
	spill := func(piece []byte) (io.ReaderAt, int64, error) {
		err := u.large.append(s, piece)
		return u.large.file, u.large.size, err
	}
	block, first, rows := s.buffer(), true, uint64(0)
	err := s.statements.Read(u.text.open(), tables, spill, func(c *sqltext.Change) error {
		if block, first, rows = appendChange(block, c, first), c.Last, rows+1; len(block) < blockSize {
			return nil
		}
		full := block
		block = s.buffer()
		return u.add(full)
	})
	switch {
	case errors.Is(err, sqltext.ErrForeign):
		return damage(err.Error())
	case err != nil:
		return err
	case rows != u.mark.Rows:
		return damage("a checkpoint has another number of statements than its mark says")
	case len(block) == 0:
		return nil
	}
	return u.add(block)
}

// appendChange appends a row whose spilled values are among its unit's large ones.
func appendChange(dst []byte, c *sqltext.Change, first bool) []byte {
	le, start := binary.LittleEndian, len(dst)
	dst = append(le.AppendUint32(le.AppendUint32(dst, 0), uint32(c.Place)),
		byte(c.Op)|bit(first, firstBit)|bit(c.Last, lastBit), flagsOf(&c.Row)|bit(c.Loading, flagStaged)|bit(c.Begun, flagBegun))
	if first {
		dst = appendCommit(dst, c.Commit)
	}
	dst = appendPlace(dst, &c.Row)
	for n, image := range [][]change.Value{c.Before, c.After} {
		for i, value := range image {
			switch {
			case value.IsAbsent():
				dst = append(dst, markAbsent)
			case n == 1 && c.Before != nil && value.Equal(c.Before[i]):
				dst = append(dst, markSame)
			case value.IsSpilled():
				_, offset, size := value.Handle().Outer()
				dst = le.AppendUint64(le.AppendUint64(append(dst, markLarge), uint64(offset)), uint64(size))
			default:
				dst = appendBytes(dst, value.Data())
			}
		}
	}
	if c.Op == change.DDL {
		dst = appendText(dst, c.SQL)
	}
	le.PutUint32(dst[start:], uint32(len(dst)-start))
	return dst
}

// Script copies the statements of every whole unit as they are stored, from the first that has definitions. Long ones wait in dir.
func Script(ctx context.Context, feed Feed, dir string, out io.Writer) error {
	r := reader{feed: feed, space: &space{dir: dir}, seeking: true}
	defer r.space.close()
	err := feed.Seek(ctx, Cursor{})
	for err == nil {
		var u *unit
		if u, err = r.next(ctx); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil && u.mark.Moved {
			_, err = fmt.Fprintf(out, "-- the writer's position was moved from SCN %d to %d\n", u.mark.From, u.mark.SCN)
		}
		if err == nil && u.mark.Rows > 0 {
			head := fmt.Sprintf("-- checkpoint %d, after SCN %d\n", u.mark.Unit, u.mark.From)
			_, err = io.Copy(out, io.MultiReader(strings.NewReader(head), u.text.open()))
		}
		u.release()
	}
	return err
}
