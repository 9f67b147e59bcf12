package sqltext

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"slices"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/literal"
)

// pieceSize is how much of a value is handled at a time, and how much text is gathered before it is passed on.
const pieceSize = 64 << 10

// printer spells values and conditions. The Writer stores its text, and the Reader compares that with what is stored.
type printer struct {
	sink func([]byte) error
	// err is the first error. Nothing is passed on after it.
	err                error
	out, text, scratch []byte
}

func (p *printer) add(texts ...string) {
	for _, text := range texts {
		p.out = append(p.out, text...)
	}
}

func (p *printer) flush() error {
	if p.err == nil && len(p.out) > 0 {
		p.err = p.sink(p.out)
	}
	p.out = p.out[:0]
	return p.err
}

func (p *printer) flushIfFull() {
	if len(p.out) >= pieceSize {
		_ = p.flush() // err keeps it
	}
}

// value adds one that is not absent. With oneLine, it can stand in a comment.
func (p *printer) value(column *change.Column, value change.Value, oneLine bool) {
	switch {
	case value.IsNull():
		p.add("NULL")
	case column.Type.IsBinary():
		p.binary(value, nil)
	case column.Type.IsText():
		p.quoted(column, value, oneLine)
	default:
		p.scalar(column, value)
	}
	p.flushIfFull()
}

func (p *printer) binary(value change.Value, prefix []byte) {
	p.out = hex.AppendEncode(append(p.out, "X'"...), prefix)
	p.check(p.pieces(value, nil, func(piece []byte) {
		p.out = hex.AppendEncode(p.out, piece)
		p.flushIfFull()
	}))
	p.add("'")
}

func (p *printer) quoted(column *change.Column, value change.Value, oneLine bool) {
	form := literal.TextForm{OneLine: oneLine}
	if p.pieces(value, column, form.See) != nil {
		p.undecodable(column, value)
		return
	}
	p.add(form.Start())
	p.check(p.pieces(value, column, func(piece []byte) {
		p.out = form.Append(p.out, piece)
		p.flushIfFull()
	}))
	p.add("'")
}

// scalar puts Oracle's bytes in a comment before a literal that readScalar would not turn back into them.
func (p *printer) scalar(column *change.Column, value change.Value) {
	var err error
	if p.text, err = decode.Append(p.text[:0], column, value.Data()); err != nil {
		p.undecodable(column, value)
		return
	}
	start := len(p.out)
	p.out = literal.Append(p.out, column, p.text)
	if p.text = readScalar(p.text[:0], column, p.out[start:]); !bytes.Equal(p.text, value.Data()) {
		p.text = append(hex.AppendEncode(append(p.text[:0], "/*"...), value.Data()), "*/ "...)
		p.out = slices.Insert(p.out, start, p.text...)
	}
}

// undecodable passes bad bytes on, for the reader's On_Error.
func (p *printer) undecodable(column *change.Column, value change.Value) {
	var prefix []byte
	if Recodes(column) {
		prefix = []byte{notUTF8}
	}
	p.add(undecodable)
	p.binary(value, prefix)
	p.add(")")
}

func (p *printer) check(err error) {
	if err != nil && p.err == nil {
		p.err = change.Stopf("read a spilled value: %w", err).WithCure("check the state folder's disk, and run again")
	}
}

// pieces visits a value's bytes, or its text in UTF-8 if it is given the column.
func (p *printer) pieces(value change.Value, text *change.Column, visit func([]byte)) (err error) {
	if data := value.Data(); !value.IsSpilled() && len(data) <= pieceSize {
		if text != nil {
			p.text, err = decode.AppendText(p.text[:0], text.Charset, data)
			data = p.text
		}
		visit(data)
		return err
	}
	var content io.Reader = value.Open()
	if text != nil {
		content, err = decode.TextReader(text.Charset, content)
	}
	for p.scratch = slices.Grow(p.scratch[:0], pieceSize)[:pieceSize]; err == nil && p.err == nil; {
		var n int
		n, err = content.Read(p.scratch)
		visit(p.scratch[:n])
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// emptying adds the statement that removes a table's rows, as far as they are this source's.
func (p *printer) emptying(l *layout) {
	p.add("DELETE FROM ", l.name)
	if l.Inherited != nil {
		image, columns := make([]change.Value, len(l.Columns)), []int(nil)
		for _, c := range l.Inherited.Scope {
			image[c.Column], columns = c.Value, append(columns, c.Column)
		}
		p.where(l, columns, image)
	}
	p.add(";\n")
}

// finding adds the end of an update or a delete.
func (p *printer) finding(l *layout, row *change.Row, newKey bool) {
	some := func(is func(change.Value) bool) bool {
		return slices.ContainsFunc(l.match, func(i int) bool { return is(row.Before[i]) })
	}
	switch {
	case l.byRowID && row.RowID.Known():
		p.add(" WHERE ", rowIDColumn, " = '", row.RowID.String(), "'")
	case l.byRowID || len(l.match) == 0 || some(change.Value.IsAbsent):
		p.add(unfindable)
	default:
		if p.where(l, l.match, row.Before); len(l.Key) == 0 || some(change.Value.IsNull) {
			p.failUnless(l, row.Before, `WHEN 1 THEN '!' ELSE 'not exactly one row'`)
		}
		if newKey {
			p.failUnless(l, row.After, `WHEN 0 THEN '!' ELSE 'the new key is taken'`)
		}
	}
	p.add(";\n")
}

func (p *printer) where(l *layout, columns []int, image []change.Value) {
	separator := " WHERE "
	for _, i := range columns {
		if p.add(separator, l.names[i]); image[i].IsNull() {
			p.add(" IS NULL")
		} else {
			p.add(" = ")
			p.value(&l.Columns[i], image[i], false)
		}
		separator = " AND "
	}
}

// failUnless stops another engine where plain SQL would change more than the one row that is meant.
func (p *printer) failUnless(l *layout, image []change.Value, cases string) {
	p.add(` AND 'x' LIKE 'x' ESCAPE (SELECT CASE COUNT(*) `, cases, " END FROM ", l.name)
	p.where(l, l.match, image)
	p.add(")")
}
