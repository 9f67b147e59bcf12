package model

import (
	"math"
	"math/rand/v2"
	"strings"
	"time"
)

// columnTypes returns the types that a workload's columns take in turn.
func columnTypes(all bool) []Column {
	declarations := []string{
		"NAME VARCHAR2(40)", "QUANTITY NUMBER(6)", "PRICE NUMBER(12,2)", "CREATED DATE", "CODE VARCHAR2(12)",
		"ACCOUNT NUMBER(10)", "CHANGED TIMESTAMP(6)", "CITY VARCHAR2(24)", "NOTE VARCHAR2(80)",
	}
	if all {
		declarations = []string{
			"NAME VARCHAR2(40)", "AMOUNT NUMBER", "PRICE NUMBER(12,2)", "CREATED DATE", "CODE CHAR(8)",
			"CHANGED TIMESTAMP(9)", "SINGLE BINARY_FLOAT", "DOUBLE BINARY_DOUBLE", "FLAG BOOLEAN",
			"TITLE NVARCHAR2(30)", "DIGEST RAW(20)", "NOTE VARCHAR2(600)", "MARK NCHAR(5)",
			"ZONED TIMESTAMP(6) WITH TIME ZONE", "SEEN TIMESTAMP(3) WITH LOCAL TIME ZONE",
			"AGE INTERVAL YEAR(9) TO MONTH", "SPAN INTERVAL DAY(9) TO SECOND(9)", "PLACE ROWID",
			"ANYPLACE UROWID", "RATIO FLOAT", "SERIAL NUMBER(38)",
		}
	}
	return declare(declarations...)
}

func declare(declarations ...string) []Column {
	var columns []Column
	for _, declaration := range declarations {
		name, declared, _ := strings.Cut(declaration, " ")
		columns = append(columns, Column{Name: name, Type: ParseType(declared)})
	}
	return columns
}

// dice draws values.
type dice struct {
	*rand.Rand
	Options
}

func (d *dice) chance(share float64) bool { return share > 0 && d.Float64() < share }

// extreme reports whether the next value is to be one at the edge of its type.
func (d *dice) extreme() bool { return d.AllTypes && d.chance(0.25) }

func oneOf[T any](d *dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d *dice) value(t Type) Value {
	if d.chance(d.Nulls) {
		return Value{}
	}
	switch t.Kind {
	case KindNumber:
		return d.number(t)
	case KindBinaryFloat:
		return BinaryFloat(float32(d.float(math.MaxFloat32, math.SmallestNonzeroFloat32)))
	case KindBinaryDouble:
		return BinaryDouble(d.float(math.MaxFloat64, math.SmallestNonzeroFloat64))
	case KindBoolean:
		return Boolean(d.chance(0.5))
	case KindDate:
		return Date(d.anyTime(0))
	case KindTimestamp:
		return Timestamp(d.anyTime(t.Size(0, 6)))
	case KindTimestampLocal:
		return TimestampLocal(d.recentTime(t.Size(0, 6)))
	case KindTimestampZoned:
		return TimestampZoned(d.recentTime(t.Size(0, 6)).In(d.zone()))
	case KindIntervalYear:
		return IntervalYear(oneOf[int64](d, 1, -1) * oneOf(d, 0, 3, d.Int64N(30_000), 999_999_999*12+11))
	case KindIntervalDay:
		sign, rest := oneOf[int64](d, 1, -1), time.Duration(d.Int64N(int64(24*time.Hour)))
		rest = rest.Truncate(oneOf(d, time.Nanosecond, time.Millisecond, time.Second, 24*time.Hour))
		return IntervalDay(sign*oneOf(d, 0, d.Int64N(400), 999_999_999), time.Duration(sign)*rest)
	case KindRaw:
		data := make([]byte, 1+d.IntN(t.Size(0, 1)))
		for i := range data {
			data[i] = oneOf(d, 0, 0xFF, byte(d.Uint32()), byte(d.Uint32()))
		}
		return Raw(data)
	case KindRowID:
		return d.rowID().Value()
	case KindURowID:
		return d.rowID().UniversalValue()
	case KindLong, KindLongRaw:
		return d.long(t)
	case KindCLOB, KindNCLOB, KindBLOB, KindXML:
		return d.lob(t)
	}
	value, _ := TextIn(t, d.text(t.Size(0, 1))) // no more bytes than the size, so it fits
	return value
}

// lob returns a value that is empty, fits in the row, or is stored outside it.
func (d *dice) lob(t Type) Value {
	size := oneOf(d, 0, 1+d.IntN(30), 1+d.IntN(30), d.IntN(1500), 4000+d.IntN(4000), 33_000+d.IntN(8000))
	var content strings.Builder
	for content.Len() < size {
		if t.Kind == KindBLOB {
			content.WriteByte(byte(d.Uint32()))
		} else if content.WriteString(d.text(min(size, 200))); d.chance(0.3) {
			content.WriteString("😀")
		}
	}
	if t.Kind != KindXML {
		return LOB(t, content.String())
	}
	return Text("<doc>" + strings.Map(func(r rune) rune {
		if r < ' ' || strings.ContainsRune("<&>", r) {
			return '_'
		}
		return r
	}, content.String()) + "</doc>")
}

func (d *dice) rowID() RowID {
	return RowID{Object: d.Uint32(), Block: d.Uint32(), Slot: uint16(d.Uint32())}
}

func (d *dice) number(t Type) Value {
	floating := len(t.Sizes) == 0
	if floating && d.extreme() {
		nines := []byte(strings.Repeat("9", 38))
		negative := d.chance(0.5)
		return oneOf(d, Scaled(0, 0), Scaled(5, 1), Scaled(-1, 0), Scaled(math.MaxInt64, 0), Scaled(math.MinInt64, 0),
			Scaled(1<<53+1, 0), decimal(negative, nines, 126), decimal(negative, []byte("1"), -129),
			decimal(negative, nines, 1))
	}
	var room [38]byte
	digits := room[:1+d.IntN(t.Size(0, 38))]
	for i := range digits {
		digits[i] = '0' + byte(d.IntN(10))
	}
	digits[0] = max(digits[0], '1')
	point := len(digits) - t.Size(1, 0)
	if floating {
		point = d.IntN(50) - 10
	}
	return decimal(d.chance(0.1), digits, point)
}

func (d *dice) float(largest, smallest float64) float64 {
	if d.extreme() {
		return oneOf(d, 0, math.NaN(), math.Inf(1), math.Inf(-1), largest, -largest, smallest, 0.1, 1e21)
	}
	return float64(d.Int64N(2e15)-1e15) / math.Pow10(d.IntN(25))
}

// recentTime returns a time from 1990 to 2024, with at most so many digits in its fraction.
func (d *dice) recentTime(digits int) time.Time {
	unit := int64(math.Pow10(9 - digits))
	if d.extreme() {
		unit = oneOf[int64](d, 1e9, max(unit, 1e8))
	}
	return time.Unix(631_152_000+d.Int64N(1_100_000_000), d.Int64N(1e9)/unit*unit).UTC()
}

func (d *dice) anyTime(digits int) time.Time {
	t := d.recentTime(digits)
	if d.extreme() {
		year := oneOf(d, -4711, -299, -99, 0, 1, 99, 1500, 1900, 2000, 9999)
		return time.Date(year, t.Month(), min(t.Day(), 28), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), time.UTC)
	}
	return t
}

func (d *dice) zone() *time.Location {
	if d.chance(0.1) {
		if region, err := Region(oneOf(d, "Etc/UTC", "US/Eastern", "Europe/Berlin", "Asia/Tokyo")); err == nil {
			return region
		}
	}
	return time.FixedZone("", 60*oneOf(d, 0, 180, -480, 345, -210, -30, 840, -720))
}

// text returns from 1 to size bytes of UTF-8.
func (d *dice) text(size int) string {
	const plain = "abcdefghijklmnopqrstuvwxyz eta o"
	length := 1 + d.IntN(size)
	out := make([]byte, 0, 96)
	awkward := d.AwkwardText && d.chance(0.7)
	for len(out) < length {
		if awkward && d.chance(0.5) {
			piece := oneOf(d, `'`, `''`, `"`, `\`, `\n`, "\n", "\r\n", "\t", "\x01", "\x1f", "\x7f", " ", ",", "<&>",
				"NULL", "é", "Ж", "€", "謝", "\u2028", "\ufffd", "😀")
			if len(out)+len(piece) <= length {
				out = append(out, piece...)
			}
			continue
		}
		for bits, n := d.Uint64(), min(length-len(out), 1+d.IntN(12)); n > 0; bits, n = bits>>5, n-1 {
			out = append(out, plain[bits%32])
		}
	}
	return string(out)
}
