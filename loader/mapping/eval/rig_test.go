package eval

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/regress/model"
)

// rig is a table with one row, whose bytes the model has encoded.
type rig struct {
	Scope
	now    []change.Value
	parser *expression.Parser
}

func newRig(t testing.TB) *rig {
	t.Helper()
	r := &rig{Scope: Scope{MaskKey: []byte("Jefe")}, parser: expression.NewParser()}
	stored := func(v model.Value) change.Value { return change.Bytes([]byte(v.Stored)) }
	num := func(text string) change.Value {
		v, err := model.Number(text)
		if err != nil {
			t.Fatal(err)
		}
		return stored(v)
	}
	raw := func(data string) change.Value { return change.Bytes([]byte(data)) }
	spilled := func(data string) change.Value {
		return change.Spilled(io.NewSectionReader(strings.NewReader(data), 0, int64(len(data))))
	}
	add := func(name, declared string, c change.Column, value change.Value) {
		c.Name, c.Declared = name, declared
		r.Columns, r.now = append(r.Columns, c), append(r.now, value)
	}
	text := func(kind change.Type, length int, charset change.Charset) change.Column {
		return change.Column{Type: kind, Length: length, Charset: charset}
	}
	berlin, err := model.Region("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	at := time.Date(2024, 7, 31, 23, 30, 15, 987_654_000, time.UTC)
	floating, varchar := change.Column{Type: change.Number, Scale: change.NoScale}, text(change.Varchar, 20, change.AL32UTF8)

	add("ID", "NUMBER(5)", change.Column{Type: change.Number, Precision: 5, NotNull: true}, num("7"))
	add("AMOUNT", "NUMBER(10,2)", change.Column{Type: change.Number, Precision: 10, Scale: 2}, num("1234.56"))
	add("NINES", "NUMBER(3,1)", change.Column{Type: change.Number, Precision: 3, Scale: 1}, num("-99.9"))
	add("BIG", "NUMBER", floating, num(strings.Repeat("9", 40)))
	add("ZERO", "NUMBER", floating, num("0"))
	add("ENDLESS", "NUMBER", floating, raw("\xff\x65"))
	add("NONUMBER", "NUMBER", floating, change.Null())
	add("DAMAGED", "NUMBER", floating, raw("\xc1\xff"))
	add("GONE", "NUMBER", floating, change.Value{})
	add("LOST", "VARCHAR2(20)", varchar, change.Value{})
	add("NOTEXT", "VARCHAR2(20)", varchar, change.Null())
	add("FIRST", "VARCHAR2(20)", varchar, raw("Steven"))
	add("LAST", "VARCHAR2(20)", varchar, raw("King"))
	add("STATUS", "VARCHAR2(1)", text(change.Varchar, 1, change.AL32UTF8), raw("A"))
	add("FULL", "VARCHAR2(4)", text(change.Varchar, 4, change.AL32UTF8), raw("ɐɐ"))
	add("MINED", "VARCHAR2(3)", text(change.Varchar, 3, change.AL32UTF8), raw("€€€")) // of a database with one byte for each
	add("DIGITS", "VARCHAR2(20)", varchar, raw(" 10 "))
	add("Mixed", "VARCHAR2(20)", varchar, raw("K%"))
	add("BROKEN", "VARCHAR2(20)", varchar, raw("a\xff"))
	add("CODE", "CHAR(6)", text(change.Char, 6, change.AL32UTF8), raw("King  "))
	add("WESTERN", "VARCHAR2(5)", text(change.Varchar, 5, 178), raw("\x80 \xe9t\xe9"))
	add("NATIONAL", "NVARCHAR2(5)", text(change.Varchar, 5, change.AL16UTF16), stored(model.NationalText("€ été")))
	add("EXTENDED", "VARCHAR2(32767)", text(change.Varchar, 32767, change.AL32UTF8), spilled(strings.Repeat("ab", 10_000)))
	add("NOTES", "CLOB", text(change.CLOB, 0, change.AL16UTF16), spilled(""))
	add("HIRED", "DATE", change.Column{Type: change.Date}, stored(model.Date(at)))
	add("STAMP", "TIMESTAMP(6)", change.Column{Type: change.Timestamp, Scale: 6}, stored(model.Timestamp(at)))
	add("WHOLE", "TIMESTAMP(6)", change.Column{Type: change.Timestamp, Scale: 6}, raw(model.Date(at).Stored+"\x00\x00\x00\x00"))
	add("ZONED", "TIMESTAMP(6) WITH TIME ZONE", change.Column{Type: change.TimestampZoned, Scale: 6}, stored(model.TimestampZoned(at.In(berlin))))
	add("LOCAL", "TIMESTAMP(6) WITH LOCAL TIME ZONE", change.Column{Type: change.TimestampLocal, Scale: 6, Zone: berlin}, stored(model.Timestamp(at.Add(2*time.Hour))))
	add("MONTHS", "INTERVAL YEAR(2) TO MONTH", change.Column{Type: change.IntervalYear, Precision: 2}, stored(model.IntervalYear(-14)))
	add("SPAN", "INTERVAL DAY(2) TO SECOND(6)", change.Column{Type: change.IntervalDay, Precision: 2, Scale: 6}, stored(model.IntervalDay(1, 90*time.Minute)))
	add("SINGLE", "BINARY_FLOAT", change.Column{Type: change.BinaryFloat}, stored(model.BinaryFloat(0.1)))
	add("DOUBLE", "BINARY_DOUBLE", change.Column{Type: change.BinaryDouble}, stored(model.BinaryDouble(-2.5)))
	add("ACTIVE", "BOOLEAN", change.Column{Type: change.Boolean}, stored(model.Boolean(true)))
	add("GUID", "RAW(4)", change.Column{Type: change.Raw, Length: 4}, raw("\x0a\xbc"))
	add("PLACE", "ROWID", change.Column{Type: change.RowIDType}, raw("\x00\x00\x00\x01\x00\x00\x00\x02\x00\x03"))
	return r
}

func (r *rig) compile(t testing.TB, text string, as func(*expression.Node, Scope) (*Program, error)) *Program {
	t.Helper()
	n, err := r.parser.Parse(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	p, err := as(n, r.Scope)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return p
}

// shown evaluates p, and returns its value as a message would show it. It fails if the value does not fit p.Result.
func (r *rig) shown(p *Program) (string, error) {
	data, err := p.Append(nil, nil, r.now)
	if len(data) == 0 {
		return "NULL", err
	}
	c := &p.Result
	decoded, err := decode.Append(nil, c, data)
	text, fits := string(decoded), err == nil
	whole, fraction, _ := strings.Cut(text, ".")
	switch c.Type {
	case change.Number:
		fits = fits && (c.Scale == change.NoScale || len(strings.TrimLeft(whole, "-0")) <= c.Precision-c.Scale && len(fraction) <= c.Scale)
	case change.Char, change.Varchar, change.Raw:
		inCharacters := strings.Contains(c.Declared, " CHAR)") || c.Charset == change.AL16UTF16 || p.fingerprint == "MINED"
		fits = len(data) <= c.Length || inCharacters && utf8.RuneCountInString(text) <= c.Length
	case change.Date, change.Timestamp, change.TimestampZoned, change.IntervalDay:
		fits = fits && len(fraction)-len(strings.TrimLeft(fraction, "0123456789")) <= c.Scale
	}
	if !fits {
		return text, misfit{fmt.Errorf("%q (%x) does not fit %s: %w", text, data, c.Declared, err)}
	}
	return text, nil
}

type misfit struct{ error }

// lines calls check for each line of a table, which has an expression, an arrow and what is wanted.
func lines(t *testing.T, table string, check func(text, want string)) {
	t.Helper()
	for line := range strings.Lines(table) {
		if text, want, ok := strings.Cut(strings.TrimSpace(line), " → "); ok {
			check(strings.TrimSpace(text), strings.Trim(want, "|"))
		} else if text != "" {
			t.Errorf("no arrow in %q", line)
		}
	}
}
