package sqldb

import (
	"strconv"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
)

func (*postgres) view(source *change.Column, c *column) view {
	text := "CAST(" + c.quoted + " AS text)"
	switch c.storage.class {
	case classInteger, classBinary:
		return viewByClass(c.quoted, source, c)
	case classBoolean:
		return viewByClass("CAST("+c.quoted+" AS integer)", source, c)
	case classZoned:
		return viewOf(text, compare.Text, postgresInstant)
	}
	return viewByClass(text, source, c)
}

// postgresInstant moves a time with an offset to UTC, which is all that PostgreSQL keeps of it.
func postgresInstant(text string) string {
	rest, early := strings.CutSuffix(text, " BC")
	digits, rest, _ := strings.Cut(rest, "-")
	year, err := strconv.Atoi(digits)
	if strings.HasSuffix(rest, "+00") {
		rest += ":00"
	}
	t, unread := time.Parse("2006-01-02 15:04:05.999999999-07:00", "2000-"+rest)
	if err != nil || unread != nil {
		return text
	}
	if early {
		year = 1 - year
	}
	_, offset := t.Zone()
	t = time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second()-offset, t.Nanosecond(), time.UTC)
	if rest = t.Format("-01-02 15:04:05.999999999") + "+00:00"; t.Year() < 1 {
		return fourDigits(1-t.Year()) + rest + " BC"
	}
	return fourDigits(t.Year()) + rest
}

func fourDigits(n int) string {
	digits := strconv.Itoa(n)
	return strings.Repeat("0", max(4-len(digits), 0)) + digits
}
