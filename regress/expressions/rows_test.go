package expressions

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/model"
)

type dice struct{ *rand.Rand }

func (d dice) pick(from ...string) string { return from[d.IntN(len(from))] }

// repeat joins one to most of the pieces.
func (d dice) repeat(most int, pieces ...string) (s string) {
	for range 1 + d.IntN(most) {
		s += d.pick(pieces...)
	}
	return s
}

// number has up to whole digits before its point and scale after it. It favours those that carry, tie or fill their type.
func (d dice) number(whole, scale int) string {
	if d.IntN(3) == 0 {
		return d.pick("0", "1", "-1", "2", "5", "10")
	}
	alphabet := d.pick("0123456789", "0123456789", "9", "05")
	digits := func(most int) string {
		out := make([]byte, min(d.IntN(most+most/2+1), most))
		for i := range out {
			out[i] = alphabet[d.IntN(len(alphabet))]
		}
		return string(out)
	}
	return d.pick("", "-") + strings.TrimSuffix("0"+digits(whole)+"."+digits(scale), ".")
}

// text has few letters, so that texts meet. They take one to four bytes, and two change their size with their case.
func (d dice) text(most int) string {
	return d.repeat(most, "a", "a", "b", "A", "é", "É", "ß", "ɐ", "語", "😀", " ", " ", "1", "%", "_", "'", `\`, "\n")
}

// instant is after 1582, since PostgreSQL has no Julian calendar. It favours the ends and middles of units.
func (d dice) instant() time.Time {
	among := func(all int, edges ...int) int {
		if d.IntN(3) == 0 {
			return d.IntN(all)
		}
		return edges[d.IntN(len(edges))]
	}
	return time.Date(1700+among(8000, 200, 300, 320, 321, 324, 324, 350, 351), time.Month(1+among(12, 0, 1, 5, 6, 11)), 1+among(31, 0, 14, 15, 28, 30),
		among(24, 0, 0, 11, 12, 23), among(60, 0, 0, 29, 30, 59), among(60, 0, 0, 29, 30, 59), 1000*among(1e6, 0, 500000, 999999), time.UTC)
}

const isoTime = "2006-01-02T15:04:05.999999"

// column is a column as both sides declare it.
type column struct {
	change.Column
	postgres string
	// random returns a value as PostgreSQL reads it.
	random func() string
}

func (d dice) columns() []column {
	number := func(name string, precision, scale int) column {
		c := change.Column{Name: name, Type: change.Number, Declared: fmt.Sprintf("NUMBER(%d,%d)", precision, scale), Precision: precision, Scale: scale}
		return column{c, "numeric", func() string { return d.number(precision-scale, scale) }}
	}
	text := func(name string, length int, random func() string) column {
		c := change.Column{Name: name, Type: change.Varchar, Declared: fmt.Sprintf("VARCHAR2(%d)", length), Length: length, Charset: change.AL32UTF8}
		return column{c, `text COLLATE "C"`, random}
	}
	return []column{
		number("QTY", 2, 0), number("PRICE", 8, 3), number("ID", 19, 0), number("HUGE", 38, 0),
		{change.Column{Name: "FREE", Type: change.Number, Declared: "NUMBER", Scale: change.NoScale}, "numeric", func() string {
			whole := d.IntN(39)
			return d.number(whole, 38-whole)
		}},
		text("NOTE", 32, func() string { return d.text(8) }),
		text("CODE", 3, func() string { return d.repeat(3, "a", "b", "A", " ") }),
		{change.Column{Name: "NAME", Type: change.Varchar, Declared: "VARCHAR2(2 CHAR)", Length: 2, Charset: change.AL32UTF8}, `text COLLATE "C"`, func() string { return d.text(2) }},
		{change.Column{Name: "TITLE", Type: change.Varchar, Declared: "NVARCHAR2(4)", Length: 4, Charset: change.AL16UTF16}, `text COLLATE "C"`, func() string { return d.repeat(4, "a", "é", "語", " ") }},
		{change.Column{Name: "FLAG", Type: change.Char, Declared: "CHAR(3)", Length: 3, Charset: change.AL32UTF8}, `char(3) COLLATE "C"`, func() string { return fmt.Sprintf("%-3s", d.repeat(3, "a", "b")) }},
		text("NUMERAL", 40, func() string { return d.pick("", " ") + d.number(12, 12) + d.pick("", "", " ", "e2", "E-3") }),
		text("AMOUNT", 10, func() string {
			return fmt.Sprintf("%s%d,%03d.%02d", d.pick("", "-"), 1+d.IntN(99), d.IntN(1000), d.IntN(100))
		}),
		text("WRITTEN", 10, func() string { return fmt.Sprintf("%d-%02d-%02d", 1896+d.IntN(6), 1+d.IntN(4), 28+d.IntN(4)) }),
		{change.Column{Name: "BORN", Type: change.Date, Declared: "DATE"}, "timestamp", func() string { return d.instant().Truncate(time.Second).Format(isoTime) }},
		{change.Column{Name: "SEEN", Type: change.Timestamp, Declared: "TIMESTAMP(6)", Scale: 6}, "timestamp", func() string { return d.instant().Format(isoTime) }},
		// PostgreSQL drops an offset, so it gets the text, to read as an instant or as a local time.
		{change.Column{Name: "SENT", Type: change.TimestampZoned, Declared: "TIMESTAMP(6) WITH TIME ZONE", Scale: 6}, "text", func() string {
			zone := time.FixedZone("", (d.IntN(105)-48)*15*60)
			return time.Date(2024, 2, 29, 12*d.IntN(3), 0, 0, 0, time.UTC).In(zone).Format(isoTime + "-07:00")
		}},
	}
}

// fullest returns a value that leaves no room in a column, so that a result's type is tried at its edge. Some have none.
func fullest(c *change.Column, sign string) string {
	switch {
	case c.Precision > 0:
		return sign + strings.Repeat("9", c.Precision-c.Scale) + "." + strings.Repeat("9", c.Scale)
	case c.Name == "NOTE":
		return strings.Repeat("ɐ", c.Length/2)
	case c.Name == "CODE":
		return strings.Repeat("a", c.Length)
	case c.Name == "NAME" || c.Name == "TITLE":
		return strings.Repeat("語", c.Length)
	}
	return ""
}

// stored returns Oracle's bytes for PostgreSQL's text of a value, which is empty for NULL.
func stored(c *change.Column, text string) (string, error) {
	switch {
	case text == "":
		return "", nil
	case c.Type == change.Number:
		value, err := model.Number(text)
		return value.Stored, err
	case c.Type == change.Boolean:
		return model.Boolean(text == "true").Stored, nil
	case c.Type == change.TimestampZoned:
		t, err := time.Parse(time.RFC3339, text)
		return model.TimestampZoned(t).Stored, err
	case c.Type == change.Date || c.Type == change.Timestamp:
		t, err := time.Parse(isoTime, strings.Replace(text, " ", "T", 1))
		return model.Timestamp(t).Stored, err
	case c.Charset == change.AL16UTF16:
		return model.NationalText(text).Stored, nil
	}
	return text, nil
}
