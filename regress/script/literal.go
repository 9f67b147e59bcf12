package script

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/redoload/redoload/regress/model"
)

// value reads the literal as a value of a column.
func (l literal) value(column model.Column) (model.Value, error) {
	written := l.written()
	var value model.Value
	var err error
	switch kind := column.Type.Kind; {
	case l.Empty && column.Type.IsLOB():
		value = model.LOB(column.Type, "")
	case l.Empty:
		err = errors.New("only a CLOB, NCLOB or BLOB can be empty")
	case l.Function == "BYTES":
		var stored []byte
		stored, err = hex.DecodeString(written)
		value.Stored = string(stored)
	case l.Function == "HEXTORAW" && kind != model.KindRaw && kind != model.KindLongRaw && kind != model.KindBLOB:
		err = errors.New("HEXTORAW is for RAW columns; BYTES gives storage bytes")
	default:
		value, err = Value(column.Type, written)
	}
	if err != nil {
		return value, fmt.Errorf("'%.100s' in %s %s: %w", written, column.Name, column.Type.Declared, err)
	}
	return value, nil
}

func (l literal) written() string {
	written := string(cmp.Or(l.Text, l.Argument)) + strings.Repeat(string(l.Repeated), int(l.Times))
	if l.Function == "UNISTR" {
		written = unescape(written)
	}
	if l.More != nil {
		written += l.More.written()
	}
	return written
}

func unescape(s string) string {
	return regexp.MustCompile(`\\\\|(\\[0-9a-fA-F]{4})+`).ReplaceAllStringFunc(s, func(escapes string) string {
		if escapes == `\\` {
			return `\`
		}
		var units []uint16
		for digits := range strings.SplitSeq(escapes[1:], `\`) {
			unit, _ := strconv.ParseUint(digits, 16, 16) // the pattern has checked them
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

func fits(value model.Value, ok bool) (model.Value, error) {
	if !ok {
		return model.Value{}, errors.New("it does not fit")
	}
	return value, nil
}

// Value reads the text of a literal, without its quotes, as a value of a type.
// An empty text is NULL.
func Value(t model.Type, written string) (model.Value, error) {
	if written == "" {
		return model.Value{}, nil
	}
	switch t.Kind {
	case model.KindNumber:
		return number(t, written)
	case model.KindBinaryFloat:
		f, err := strconv.ParseFloat(written, 32)
		return model.BinaryFloat(float32(f)), err
	case model.KindBinaryDouble:
		f, err := strconv.ParseFloat(written, 64)
		return model.BinaryDouble(f), err
	case model.KindBoolean:
		b, err := strconv.ParseBool(strings.ToLower(written))
		return model.Boolean(b), err
	case model.KindDate, model.KindTimestamp, model.KindTimestampZoned, model.KindTimestampLocal:
		return moment(t, written)
	case model.KindIntervalYear, model.KindIntervalDay:
		return interval(t, written)
	case model.KindCLOB, model.KindNCLOB, model.KindXML:
		return model.Text(written), nil
	case model.KindRaw, model.KindLongRaw, model.KindBLOB:
		data, err := hex.DecodeString(written)
		if err != nil {
			return model.Value{}, err
		}
		return fits(model.Raw(data), len(data) <= t.Size(0, len(data)))
	case model.KindRowID:
		id, err := rowID(written)
		return id.Value(), err
	case model.KindURowID:
		id, err := rowID(written)
		return id.UniversalValue(), err
	case model.KindOther:
		return model.Value{}, errors.New("this type takes only NULL and BYTES('...')")
	}
	return fits(model.TextIn(t, written))
}

func number(t model.Type, written string) (model.Value, error) {
	value, err := model.Number(written)
	floating := t.Declared == "NUMBER" || strings.HasPrefix(t.Declared, "FLOAT")
	if err != nil || floating {
		return value, err
	}
	precision, scale := t.Size(0, 38), t.Size(1, 0)
	if strings.Contains(t.Declared, "*") {
		precision, scale = 38, t.Size(0, 0)
	}
	scaled, ok := new(big.Rat).SetString(fmt.Sprintf("%se%d", strings.TrimPrefix(value.Text, "-"), scale))
	return fits(value, ok && scaled.IsInt() && len(scaled.Num().String()) <= precision)
}

// sum adds a number to a NUMBER.
func sum(t model.Type, value model.Value, addend string) (model.Value, error) {
	if value.IsNull() {
		return value, nil
	}
	a, okA := new(big.Rat).SetString(value.Text)
	b, okB := new(big.Rat).SetString(addend)
	if !okA || !okB {
		return value, fmt.Errorf("cannot compute '%s' %s", value.Text, addend)
	}
	digits, _ := a.Add(a, b).FloatPrec()
	return Value(t, a.FloatString(digits))
}

// parseTime reads a date with an optional time and zone. A year below 0 is BC.
func parseTime(written string) (t time.Time, zoned bool, err error) {
	parts := regexp.MustCompile(`^(-?\d{4})(-\d\d-\d\d)(?:[ T](\d\d:\d\d:\d\d(?:\.\d{1,9})?) ?(.*))?$`).FindStringSubmatch(written)
	if parts == nil {
		return t, false, errors.New("write a time as 2026-03-07 01:44:39.5 +03:00, or a first part of that")
	}
	year, _ := strconv.Atoi(parts[1]) // the pattern has checked it
	if year == 0 {
		return t, false, errors.New("there is no year 0; 1 BC is -0001")
	} else if year < 0 {
		year++
	}
	zone := time.UTC
	if offset, notOffset := time.Parse("Z07:00", parts[4]); notOffset == nil {
		_, seconds := offset.Zone()
		zone = time.FixedZone("", seconds)
	} else if parts[4] != "" {
		if zone, err = model.Region(parts[4]); err != nil {
			return t, false, err
		}
	}
	// The calendar repeats every 400 years, and Parse takes no year below 0.
	t, err = time.Parse(time.DateTime, strconv.Itoa(2000+year%400)+parts[2]+" "+cmp.Or(parts[3], "00:00:00"))
	return time.Date(year, t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone), parts[4] != "", err
}

func moment(t model.Type, written string) (model.Value, error) {
	at, zoned, err := parseTime(written)
	if err != nil {
		return model.Value{}, err
	}
	exact := at.Nanosecond()%int(math.Pow10(9-min(t.Size(0, 6), 9))) == 0
	switch t.Kind {
	case model.KindDate:
		return fits(model.Date(at), !zoned && at.Nanosecond() == 0)
	case model.KindTimestamp:
		return fits(model.Timestamp(at), !zoned && exact)
	case model.KindTimestampLocal:
		return fits(model.TimestampLocal(at), exact)
	}
	return fits(model.TimestampZoned(at), exact)
}

func interval(t model.Type, written string) (model.Value, error) {
	pattern, example := `^([-+]?)(\d{1,9})-(0?\d|1[01])$`, "-1-6"
	if t.Kind == model.KindIntervalDay {
		pattern, example = `^([-+]?)(\d{1,9}) ([01]?\d|2[0-3]):([0-5]\d):([0-5]\d(?:\.\d{1,9})?)$`, "2 12:23:34.456"
	}
	parts := regexp.MustCompile(pattern).FindStringSubmatch(written)
	if parts == nil {
		return model.Value{}, fmt.Errorf("write the interval as %s", example)
	}
	signed := func(digits string) int64 {
		n, _ := strconv.ParseInt(parts[1]+digits, 10, 64) // the pattern has checked them
		return n
	}
	if t.Kind == model.KindIntervalYear {
		return model.IntervalYear(12*signed(parts[2]) + signed(parts[3])), nil
	}
	rest, err := time.ParseDuration(parts[1] + parts[3] + "h" + parts[4] + "m" + parts[5] + "s")
	return model.IntervalDay(signed(parts[2]), rest), err
}

func rowID(written string) (model.RowID, error) {
	var id model.RowID
	if len(written) == 18 {
		read := func(digits string) (n uint32) {
			for _, digit := range digits {
				n = n*64 + uint32(strings.IndexRune(model.RowIDDigits, digit))
			}
			return n
		}
		id = model.RowID{Object: read(written[:6]), Block: read(written[6:9])<<22 | read(written[9:15]), Slot: uint16(read(written[15:]))}
	}
	if id.String() != written {
		return id, errors.New("it is not a ROWID such as AAARwWAAYAAAAAOAAA")
	}
	return id, nil
}
