package sqltext

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"io"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/encode"
)

const (
	// A value spills beyond mostInValue bytes, and any LOB once its row has mostInRow.
	mostInValue = 256 << 10
	mostInRow   = 4 << 20
	// longestScalar is more than any literal that readScalar takes.
	longestScalar = 200
)

func (r *Reader) readValue(column *change.Column) change.Value {
	g := gathering{Reader: r, start: len(r.arena), limit: mostInValue}
	if column.IsLong() && !column.IsExtended() && g.start > mostInRow {
		g.limit = 0
	}
	switch {
	case r.skip("NULL"):
		return change.Null()
	case r.skip(undecodable):
		r.expect("X'")
		g.hex('\'')
		r.expect(")")
	case column.Type.IsBinary():
		r.expect("X'")
		g.hex('\'')
	case column.Type.IsText():
		g.wide = column.Charset == change.AL16UTF16
		g.quoted()
	default:
		if r.skip("/*") {
			g.hex('*')
			r.expect("/ ")
		} else {
			r.arena = readScalar(r.arena, column, r.peek(longestScalar))
		}
		value := g.value()
		r.verify(column, value)
		return value
	}
	return g.value()
}

// verify passes over a scalar's literal, which must be the one that the value has.
func (r *Reader) verify(column *change.Column, value change.Value) {
	r.scalar(column, value)
	if bytes.HasPrefix(r.out, []byte("/*")) {
		_, literal, _ := bytes.Cut(r.out, []byte("*/ "))
		r.out = append(r.out[:0], literal...)
	}
	_ = r.flush() // err keeps it
}

// readScalar appends the bytes of the common literal that text starts with, or nothing. It
// need not be strict: the writer checks that it gives the bytes, and the reader that they give the text.
func readScalar(dst []byte, column *change.Column, text []byte) []byte {
	switch column.Type {
	case change.Number, change.Float:
		text, negative := bytes.CutPrefix(text, []byte("-"))
		whole, text := cutDigits(text)
		fraction, _ := cutDigits(bytes.TrimPrefix(text, []byte(".")))
		var room [longestScalar]byte
		dst, _ = encode.Decimal(dst, negative, append(append(room[:0], whole...), fraction...), len(whole)) // it appends nothing then
	case change.Date, change.Timestamp:
		const shape = "2006-01-02 15:04:05"
		if text = bytes.TrimPrefix(text, []byte("TIMESTAMP '")); len(text) <= len(shape) {
			return dst
		}
		dst = encode.Date(dst, number(text[:4]), number(text[5:7]), number(text[8:10]), number(text[11:13]), number(text[14:16]), number(text[17:19]))
		fraction, _ := cutDigits(bytes.TrimPrefix(text[len(shape):], []byte(".")))
		nanos := []byte("000000000")
		copy(nanos, fraction)
		dst = encode.Fraction(dst, number(nanos))
	case change.Boolean:
		if bytes.HasPrefix(text, []byte("TRUE")) {
			return append(dst, 1)
		}
		dst = append(dst, 0)
	}
	return dst
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && text[n] >= '0' && text[n] <= '9' {
		n++
	}
	return text[:n], text[n:]
}

func number(digits []byte) (n int) {
	for _, digit := range digits {
		n = n*10 + int(digit-'0')
	}
	return n
}

// gathering is a value that is being read: in the arena from start on, after any part that has spilled.
type gathering struct {
	*Reader
	start, limit int
	// wide turns text into UTF-16. cut is the start of a character whose rest is to come.
	wide bool
	cut  []byte

	file      io.ReaderAt
	size, end int64
}

// until returns the next bytes before any of these, and passes over them. They are valid until the next read.
func (r *Reader) until(stops string) []byte {
	if len(r.peek(1)) == 0 {
		r.fail("a literal has no end")
		return nil
	}
	ahead := r.peek(r.in.Buffered())
	if at := bytes.IndexAny(ahead, stops); at >= 0 {
		ahead = ahead[:at]
	}
	r.pass(len(ahead))
	return ahead
}

func (g *gathering) hex(stop byte) {
	stops := string(stop)
	for g.piece = g.piece[:0]; g.err == nil && !g.skip(stops); g.overflow() {
		g.piece = append(g.piece, g.until(stops)...)
		even := len(g.piece) &^ 1
		var err error
		if g.arena, err = hex.AppendDecode(g.arena, g.piece[:even]); err != nil {
			g.fail("bytes are not in hex")
		}
		g.piece = append(g.piece[:0], g.piece[even:]...)
	}
	if len(g.piece) > 0 {
		g.fail("bytes are not in hex")
	}
}

func (g *gathering) quoted() {
	stops := "'"
	if g.skip("U&") {
		stops = `'\`
	}
	for g.expect("'"); g.err == nil; g.overflow() {
		switch g.take(g.until(stops)); {
		case g.skip("''"):
			g.take([]byte{'\''})
		case g.skip("' || '"):
		case g.skip("'"):
			if len(g.cut) > 0 {
				g.fail("a text is not UTF-8")
			}
			return
		case len(stops) > 1 && string(g.peek(1)) == `\`:
			g.escape()
		}
	}
}

func (g *gathering) escape() {
	var code [1]byte
	g.expect(`\00`)
	if n, _ := hex.Decode(code[:], g.peek(2)); n != 1 || code[0] >= utf8.RuneSelf {
		g.fail("a text has an unknown escape")
		return
	}
	g.pass(2)
	g.take(code[:])
}

func (g *gathering) take(text []byte) {
	if !g.wide {
		g.arena = append(g.arena, text...)
		return
	}
	if len(g.cut) > 0 {
		text = append(g.cut, text...)
	}
	var units [2]uint16
	for utf8.FullRune(text) {
		char, size := utf8.DecodeRune(text)
		if char == utf8.RuneError && size == 1 {
			g.fail("a text is not UTF-8")
		}
		for _, unit := range utf16.AppendRune(units[:0], char) {
			g.arena = binary.BigEndian.AppendUint16(g.arena, unit)
		}
		text = text[size:]
	}
	g.cut = append(g.cut[:0], text...)
}

func (g *gathering) overflow() {
	if held := len(g.arena) - g.start; held > g.limit || g.size > 0 && held >= pieceSize {
		g.spillHeld()
	}
}

func (g *gathering) spillHeld() {
	if held := g.arena[g.start:]; len(held) > 0 && g.err == nil {
		g.file, g.end, g.err = g.spill(held)
		g.arena, g.size = g.arena[:g.start], g.size+int64(len(held))
	}
}

// value gives an empty literal as an empty LOB, as no bytes in memory would mean NULL.
func (g *gathering) value() change.Value {
	if held := len(g.arena) - g.start; g.size == 0 && held > 0 && held <= g.limit {
		return change.Bytes(g.arena[g.start:len(g.arena):len(g.arena)])
	}
	if g.spillHeld(); g.size == 0 || g.err != nil {
		return change.EmptyLOB()
	}
	return change.Spilled(io.NewSectionReader(g.file, g.end-g.size, g.size))
}
