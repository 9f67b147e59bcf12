package picture

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Kind is the type of the values that a date model writes or reads.
type Kind uint8

// The kinds. Each has the elements of the one before it.
const (
	Date Kind = iota
	Timestamp
	Zoned
)

// field is what an element of a date model stands for.
type field uint8

const (
	refused field = iota
	fillMode
	exactMode
	punctuation
	quoted
	year
	signedYear
	roundedYear
	era
	month
	monthName
	day
	hour12
	hour24
	minute
	second
	secondOfDay
	meridian
	radixMark
	fraction
	zoneHour
	zoneMinute
	quarter
	// The rest need days to be counted.
	week
	isoWeek
	isoYear
	dayOfYear
	julianDay
	weekday
	weekdayName
)

// element is one unit of a date model.
type element struct {
	// text is the element as it is written, or what is between its quotes.
	text  string
	field field
	// width is that of the output without FM. It is 0 for FF without a digit.
	width int
	// trim and exact say whether FM and FX are in force.
	trim, exact bool
}

// spellings lists all of Oracle's elements, so that one that is refused is not taken for two others.
func spellings() []element {
	known := func(name string, f field, width int) element { return element{text: name, field: f, width: width} }
	all := []element{
		known("FM", fillMode, 0), known("FX", exactMode, 0),
		known("YYYY", year, 4), known("YY", year, 2), known("SYYYY", signedYear, 5), known("RRRR", roundedYear, 4), known("RR", roundedYear, 2),
		known("AD", era, 2), known("BC", era, 2), known("A.D.", era, 4), known("B.C.", era, 4),
		known("Q", quarter, 1), known("MM", month, 2), known("MON", monthName, 3), known("MONTH", monthName, 9),
		known("WW", week, 2), known("IW", isoWeek, 2), known("IYYY", isoYear, 4),
		known("DD", day, 2), known("DDD", dayOfYear, 3), known("J", julianDay, 7),
		known("D", weekday, 1), known("DY", weekdayName, 3), known("DAY", weekdayName, 9),
		known("HH", hour12, 2), known("HH12", hour12, 2), known("HH24", hour24, 2),
		known("AM", meridian, 2), known("PM", meridian, 2), known("A.M.", meridian, 4), known("P.M.", meridian, 4),
		known("MI", minute, 2), known("SS", second, 2), known("SSSSS", secondOfDay, 5),
		known("X", radixMark, 1), known("FF", fraction, 0), known("TZH", zoneHour, 3), known("TZM", zoneMinute, 2),
	}
	for digits := 1; digits <= 9; digits++ {
		all = append(all, known(fmt.Sprint("FF", digits), fraction, digits))
	}
	for name := range strings.FieldsSeq("CC SCC DL DS TS E EE IYY IY I RM TZD TZR W Y,YYY YEAR SYEAR YYY Y TH SP") {
		all = append(all, element{text: name})
	}
	slices.SortStableFunc(all, func(a, b element) int { return len(b.text) - len(a.text) })
	return all
}

// isPunctuation takes in the blank.
func isPunctuation(c byte) bool { return c < 0x80 && !isLetter(c) && !isDigit(c) }

// split takes a date model apart. Its errors go on from "the date format".
func split(model string, kind Kind) ([]element, error) {
	var elements []element
	var trim, exact bool
	all := spellings()
	for s := (scanner{text: []byte(model)}); !s.ended(); {
		start := s.at
		var e element
		switch {
		case s.take('"'):
			text, _, closed := strings.Cut(model[s.at:], `"`)
			if !closed {
				return nil, errors.New("has a quote that is not closed")
			}
			s.at += len(text) + 1
			e = element{text: text, field: quoted, width: len(text)}
		case isPunctuation(s.here()):
			s.at++
			e = element{text: model[start:s.at], field: punctuation, width: 1}
		default:
			i := slices.IndexFunc(all, func(e element) bool { return s.word(e.text) })
			if i < 0 {
				return nil, fmt.Errorf("has no known element at character %d; text goes between double quotes", utf8.RuneCountInString(model[:start])+1)
			}
			e = all[i]
			if err := e.check(kind); err != nil {
				return nil, err
			}
			e.text = model[start:s.at]
		}
		switch e.field {
		case fillMode:
			trim = !trim
		case exactMode:
			exact = !exact
		default:
			e.trim, e.exact = trim, exact
			elements = append(elements, e)
		}
	}
	return elements, nil
}

func (e *element) check(kind Kind) error {
	switch {
	case e.field == refused:
		return fmt.Errorf("has the element %s, which is not supported", e.text)
	case (e.field == fraction || e.field == radixMark) && kind == Date:
		return fmt.Errorf("has %s, but a DATE has no fraction of a second", e.text)
	case (e.field == zoneHour || e.field == zoneMinute) && kind != Zoned:
		return fmt.Errorf("has %s, but the value has no time zone", e.text)
	}
	return nil
}

// names returns the two words of an era or a meridian, the earlier first.
func (e *element) names() [2]string {
	switch {
	case e.field == era && e.width == 2:
		return [2]string{"BC", "AD"}
	case e.field == era:
		return [2]string{"B.C.", "A.D."}
	case e.width == 2:
		return [2]string{"AM", "PM"}
	}
	return [2]string{"A.M.", "P.M."}
}
