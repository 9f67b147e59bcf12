package sqldb

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sijms/go-ora/v2/converters"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// converter gives a string for every type but RAW and BLOB.
func (o *oracle) converter(source *change.Column, target layoutColumn) (converter, error) {
	s, kind, t := target.storage, oracleKind(target.declared), source.Type
	var convert converter
	switch {
	case t == change.Boolean && kind == "BOOLEAN":
		return toText(source), nil
	case t == change.Boolean && kind == "NUMBER" && (s.precision == 0 || s.scale >= 0 && s.precision > s.scale):
		return then(toBit(source), func(bit int64) (any, error) { return strconv.FormatInt(bit, 10), nil }), nil
	case (t == change.Date || t == change.Timestamp) && s.class == classTimestamp, t == change.TimestampLocal && kind == oracleLocal:
		convert = throughText(source, func(text []byte) (any, error) { return oracleMoment(text, s.scale, kind != "DATE") })
	case t == change.TimestampZoned && kind == oracleZoned:
		convert = func(data []byte) (any, error) { return oracleZonedMoment(data, s.scale) }
	case t == change.IntervalYear && kind == oracleYears, t == change.IntervalDay && kind == oracleDays:
		convert = throughText(source, func(text []byte) (any, error) { return oracleInterval(string(text), s.precision, s.scale) })
	case s.class == classText && !t.IsBinary() && (!strings.HasSuffix(kind, "ROWID") || t == change.RowIDType || t == change.URowID):
		convert = throughText(source, func(text []byte) (any, error) { return o.facts.Load().fitText(text, &s, kind) })
	case s.class == classBinary && t.IsBinary():
		convert = func(data []byte) (any, error) {
			if len(data) == 0 && kind != "BLOB" {
				return nil, errOracleEmpty
			}
			return data, s.checkLength(int64(len(data)))
		}
	case s.class == classDecimal || s.class == classFloat:
		checked, err := s.converter(source, target.declared)
		switch {
		case err != nil:
			return nil, err
		case s.class == classFloat:
			return then(checked, oracleFloat), nil
		}
		digits, bits := 40, 0
		if _, err := fmt.Sscanf(target.declared, "FLOAT(%d)", &bits); err == nil {
			digits = int(math.Ceil(float64(bits) * 0.30103))
		}
		return then(checked, func(text string) (any, error) { return oracleNumber(text, digits) }), nil
	default:
		return nil, fmt.Errorf("its type %s would round or alter values of %s", target.declared, source.Declared)
	}
	return func(data []byte) (any, error) {
		arg, err := convert(data)
		if _, unfit := errors.AsType[misfit](err); unfit {
			return nil, fmt.Errorf("the value does not fit %s: %w", target.declared, err)
		}
		return arg, err
	}, nil
}

const errOracleEmpty = misfit("it is empty, which only a LOB keeps apart from NULL")

func then[T any](first converter, second func(T) (any, error)) converter {
	return func(data []byte) (any, error) {
		arg, err := first(data)
		if err != nil {
			return nil, err
		}
		return second(arg.(T))
	}
}

// oracleNumber gives a long number an exponent.
func oracleNumber(text string, mostDigits int) (any, error) {
	if len(text) <= mostDigits {
		return text, nil
	}
	plain := strings.TrimPrefix(text, "-")
	whole, fraction, _ := strings.Cut(plain, ".")
	unscaled := strings.TrimLeft(whole+fraction, "0")
	digits := strings.TrimRight(unscaled, "0")
	if len(digits) > mostDigits {
		return nil, fmt.Errorf("the value has %d digits, and would be rounded to %d", len(digits), mostDigits)
	}
	return fmt.Sprintf("%s%s.%s0E%d", text[:len(text)-len(plain)], digits[:1], digits[1:], len(unscaled)-1-len(fraction)), nil
}

// oracleFloat writes the digits of a double, which a BINARY_FLOAT's value is too.
func oracleFloat(f float64) (any, error) {
	return strings.TrimPrefix(strings.Replace(strconv.FormatFloat(f, 'E', -1, 64), "Inf", "INF", 1), "+"), nil
}

func checkFraction(fraction string, scale int) error {
	if len(fraction) > scale {
		return misfit(fmt.Sprintf("it has %d digits in its fraction of a second, and there is room for %d", len(fraction), scale))
	}
	return nil
}

// oracleMoment turns ISO text into that of typed's formats, with a signed year. Oracle has no year 0.
func oracleMoment(text []byte, scale int, withFraction bool) (string, error) {
	text, negative := bytes.CutPrefix(text, []byte("-"))
	year, err := strconv.Atoi(string(text[:4]))
	if negative || year == 0 {
		year = -year - 1
	}
	fraction, offset := strings.TrimPrefix(string(text[19:]), "."), ""
	if at := strings.IndexAny(fraction, "+-"); at >= 0 {
		fraction, offset = fraction[:at], " "+fraction[at:]
	}
	moment := fmt.Sprintf("%+05d%s %s", year, text[4:10], text[11:19])
	if withFraction {
		moment += "." + (fraction + "000000000")[:9]
	}
	return moment + offset, errors.Join(err, checkFraction(fraction, scale))
}

func oracleZonedMoment(data []byte, scale int) (any, error) {
	utc, zone, err := decode.SplitZoned(data)
	if err != nil {
		return nil, err
	}
	text, err := decode.AppendDateTime(nil, utc)
	if err != nil {
		return nil, err
	}
	moment, err := oracleMoment(text, scale, true)
	return moment + " " + zone, err
}

// oracleInterval turns ISO text into SQL's: "-1-6", or "2 12:0:34.5".
func oracleInterval(text string, precision, scale int) (any, error) {
	sign, text, _ := strings.Cut(text, "P")
	parts := strings.FieldsFunc(text, func(r rune) bool { return r > '9' })
	if len(strings.TrimLeft(parts[0], "0")) > precision {
		return nil, misfit("it is too long")
	}
	if len(parts) == 2 {
		return sign + parts[0] + "-" + parts[1], nil
	}
	_, fraction, _ := strings.Cut(parts[3], ".")
	return sign + parts[0] + " " + strings.Join(parts[1:], ":"), checkFraction(fraction, scale)
}

func (f *oracleFacts) fitText(data []byte, s *storage, kind string) (any, error) {
	set, text := f.text, string(data)
	if kind[0] == 'N' {
		set = f.national
	}
	size, err := set.encode(text)
	switch {
	case err != nil:
		return nil, err
	case size == 0 && !strings.HasSuffix(kind, "LOB"):
		return nil, errOracleEmpty
	case s.unit == inBytes:
		return text, s.checkLength(int64(size))
	}
	return s.text(data)
}

// oracleCharset is a character set of the target, with go-ora's encoder unless it holds all of Unicode.
type oracleCharset struct {
	id      change.Charset
	encoder converters.IStringConverter
}

func newOracleCharset(id change.Charset) oracleCharset {
	if id == change.AL32UTF8 || id == change.AL16UTF16 {
		return oracleCharset{id: id}
	}
	return oracleCharset{id: id, encoder: converters.NewStringConverter(int(id))}
}

// encode returns the size of text in the character set. go-ora replaces a character
// that the set lacks, so what it would send is read back with the loader's own decoder.
func (c oracleCharset) encode(text string) (size int, err error) {
	if c.id == change.AL32UTF8 || c.id == change.AL16UTF16 || utf8.RuneCountInString(text) == len(text) {
		return len(text), nil
	}
	// For Oracle's UTF8, go-ora sends four bytes where that set has six.
	if c.encoder != nil && !strings.ContainsFunc(text, func(r rune) bool { return r > 0xFFFF }) {
		sent := c.encoder.Encode(text)
		if back, err := decode.AppendText(nil, c.id, sent); err == nil && string(back) == text {
			return len(sent), nil
		}
	}
	name, _ := decode.CharsetName(c.id)
	return 0, misfit("it has a character that the database's character set " + cmp.Or(name, strconv.Itoa(int(c.id))) + " lacks")
}
