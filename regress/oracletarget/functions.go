package oracletarget

import (
	"database/sql/driver"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // for regions
	"unicode/utf16"

	"modernc.org/sqlite"
)

// call is every function of Oracle's; the first argument names it.
func call(_ *sqlite.FunctionContext, args []driver.Value) (result driver.Value, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("%v", p)
		}
	}()
	name, args := fmt.Sprint(args[0]), args[1:]
	if name == "fit" {
		return fit(args), nil
	}
	if slices.Contains(args, nil) {
		return nil, nil
	}
	text := func(i int) string { return as(args[i], isText) }
	switch name {
	case "comma":
		if strings.Contains(text(0), ".") {
			refuse(1722, "invalid number")
		}
		return args[0], nil
	case "EMPTY_CLOB", "EMPTY_BLOB":
		return pack(name[6], ""), nil
	case "TO_NCHAR":
		return pack(isText, as(args[0], isText, isCLOB)), nil
	case "SUBSTR":
		rest := []rune(text(0))
		if rest = rest[min(whole(args[1])-1, len(rest)):]; len(args) > 2 {
			rest = rest[:min(whole(args[2]), len(rest))]
		}
		return pack(isText, string(rest)), nil
	case "LENGTH":
		if kind, content := unpack(args[0]); kind == isBLOB {
			return int64(len(content) / 2), nil
		}
		return int64(len([]rune(as(args[0], isText, isCLOB)))), nil
	case "TO_NUMBER":
		match(numberPattern, text(0), 1722)
		r := rational(text(0))
		if magnitude(r) > 126 {
			refuse(1426, "numeric overflow")
		}
		return number(round(r, min(40-magnitude(r), 168))), nil
	case "TO_BINARY_FLOAT", "TO_BINARY_DOUBLE":
		if !slices.Contains([]string{"INF", "-INF", "NAN"}, strings.ToUpper(text(0))) {
			match(numberPattern, text(0), 1722)
		}
		f, _ := strconv.ParseFloat(text(0), map[string]int{"TO_BINARY_FLOAT": 32, "TO_BINARY_DOUBLE": 64}[name])
		return pack(isFloat, strconv.FormatFloat(f, 'E', 16, 64)), nil
	case "TO_BOOLEAN":
		return pack(isBoolean, match(booleanPattern, strings.ToUpper(text(0)), 61800)[0]), nil
	case "TO_DATE", "TO_TIMESTAMP", "TO_TIMESTAMP_TZ":
		return readMoment(name, text(0), text(1)), nil
	case "FROM_TZ":
		return pack(isZoned, shift(as(args[0], isMoment), -offset(text(1), ""))+" "+text(1)), nil
	case "AT TIME ZONE":
		utc := as(args[0], isZoned)[:momentSize]
		offset(text(1), utc)
		return pack(isZoned, utc+" "+text(1)), nil
	case "TO_YMINTERVAL":
		m := match(monthsPattern, text(0), 1867)
		return pack(isMonths, m[1]+strconv.Itoa(12*atoi(m[2])+atoi(m[3]))), nil
	case "TO_DSINTERVAL":
		m := match(secondsPattern, text(0), 1867)
		return pack(isSeconds, rational(m[1]+strconv.Itoa(((atoi(m[2])*24+atoi(m[3]))*60+atoi(m[4]))*60+atoi(m[5]))+m[6]).RatString()), nil
	case "TO_CHAR":
		return pack(isText, toChar(args)), nil
	}
	return nil, Ora(904, name+": invalid identifier")
}

var (
	numberPattern  = regexp.MustCompile(`^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	booleanPattern = regexp.MustCompile(`^(TRUE|FALSE)$`)
	monthsPattern  = regexp.MustCompile(`^(-?)(\d{1,9})-(0?\d|1[01])$`)
	secondsPattern = regexp.MustCompile(`^(-?)(\d{1,9}) ([01]?\d|2[0-3]):([0-5]?\d):([0-5]?\d)(\.\d{1,9})?$`)
	momentPattern  = regexp.MustCompile(`^([-+]?\d{4})(-\d\d-\d\d \d\d:\d\d:\d\d)(\.\d{1,9})?( [-+]\d\d:\d\d)?$`)
	offsetPattern  = regexp.MustCompile(`^([-+])(\d\d):(\d\d)$`)
	rowIDPattern   = regexp.MustCompile(`^([A-Za-z0-9+/]{18}|\*[A-Za-z0-9+/]+)$`)
)

func match(pattern *regexp.Regexp, text string, code int) []string {
	m := pattern.FindStringSubmatch(text)
	if m == nil {
		refuse(code, "%q does not have the expected form", text)
	}
	return m
}

func atoi(digits string) int {
	n, _ := strconv.Atoi(digits) // a pattern has matched them
	return n
}

func whole(v any) int { return atoi(as(v, isNumber)) }

// A moment is a signed year, and then this.
const (
	momentLayout = "-01-02 15:04:05.000000000"
	momentSize   = 5 + len(momentLayout)
	dateFormat   = "SYYYY-MM-DD HH24:MI:SS"
)

func readMoment(function, text, format string) any {
	m := match(momentPattern, text, 1861)
	want := map[string]string{"TO_DATE": dateFormat, "TO_TIMESTAMP": dateFormat + ".FF9", "TO_TIMESTAMP_TZ": dateFormat + ".FF9 TZH:TZM"}[function]
	if format != want || m[3] != "" && function == "TO_DATE" || (m[4] != "") != (function == "TO_TIMESTAMP_TZ") {
		refuse(1830, "date format picture ends before converting entire input string")
	}
	year := atoi(m[1])
	if year == 0 || year < -4712 {
		refuse(1841, "(full) year must be between -4713 and +9999, and not be 0")
	}
	moment := fmt.Sprintf("%+05d%s.%.9s", year, m[2], strings.TrimPrefix(m[3], ".")+"000000000")
	if moment = shift(moment, 0); m[4] != "" {
		return pack(isZoned, shift(moment, -offset(m[4][1:], ""))+m[4])
	}
	return pack(isMoment, moment)
}

// shift adds less than a day. It counts in a year with the same February, since years before 1583 are Julian.
func shift(moment string, by time.Duration) string {
	year, like := atoi(moment[:5]), 2001
	if year < 0 {
		year++
	}
	if year%4 == 0 && (year < 1583 || year%100 != 0 || year%400 == 0) {
		like = 2004
	}
	t, err := time.Parse("2006"+momentLayout, strconv.Itoa(like)+moment[5:])
	if err != nil {
		refuse(1839, "date not valid for month specified")
	}
	t = t.Add(by)
	if year += t.Year() - like; year < 1 {
		year--
	}
	return fmt.Sprintf("%+05d%s", year, t.Format(momentLayout))
}

func offset(zone, utc string) time.Duration {
	if m := offsetPattern.FindStringSubmatch(zone); m != nil {
		return time.Duration(atoi(m[1]+m[2])*60+atoi(m[1]+m[3])) * time.Minute
	}
	region, err := time.LoadLocation(zone)
	if err != nil {
		refuse(1882, "timezone region not found")
	}
	instant, _ := time.Parse("+2006"+momentLayout, utc) // any other is before there were zones
	_, seconds := instant.In(region).Zone()
	return time.Duration(seconds/60) * time.Minute
}

func toChar(args []driver.Value) string {
	kind, content := unpack(args[0])
	sign, size := "+", strings.TrimPrefix(content, "-")
	if size != content {
		sign = "-"
	}
	switch kind {
	case isNumber:
		return plain(rational(content))
	case isFloat:
		return strings.NewReplacer("+Inf", "Inf", "NaN", "Nan").Replace(content)
	case isMonths:
		return fmt.Sprintf("%s%02d-%02d", sign, atoi(size)/12, atoi(size)%12)
	case isSeconds:
		seconds, fraction, _ := strings.Cut(rational(size).FloatString(9), ".")
		n := atoi(seconds)
		return fmt.Sprintf("%s%02d %02d:%02d:%02d.%s", sign, n/86400, n/3600%24, n/60%60, n%60, fraction)
	case isMoment, isZoned:
	default:
		return as(args[0], isText, isBoolean)
	}
	moment, format := strings.Replace(content, "+", " ", 1), as(args[1], isText)
	switch {
	case kind == isMoment && format == dateFormat:
		return moment[:20]
	case kind == isMoment && format == dateFormat+".FF9":
		return moment
	case kind == isZoned && format == "TZR":
		return content[momentSize+1:]
	case kind != isZoned || format != dateFormat+".FF9 TZH:TZM":
		refuse(1821, "date format not recognized")
	}
	by := offset(content[momentSize+1:], content[:momentSize])
	return strings.Replace(shift(content[:momentSize], by), "+", " ", 1) + time.Time{}.In(time.FixedZone("", int(by.Seconds()))).Format(" -07:00")
}

// fit converts a value to a column, from the arguments that fitted writes. Like Oracle, it rounds and pads in silence.
func fit(args []driver.Value) any {
	v, kind, size, scale := args[0], fmt.Sprint(args[1]), whole(args[2]), whole(args[3])
	if v == nil {
		if code := whole(args[6]); code != 0 {
			refuse(code, "cannot put NULL into the column")
		}
		return nil
	}
	switch kind {
	case "NUMBER":
		r := rational(as(v, isNumber, isText))
		if scale != noScale {
			if r = round(r, scale); r.Sign() != 0 && magnitude(r) > size-scale {
				refuse(1438, "value larger than specified precision allowed for this column")
			}
		}
		return number(r)
	case "FLOAT":
		r := rational(as(v, isNumber))
		return number(round(r, int(math.Ceil(float64(size)*0.30103))-magnitude(r)))
	case "BINARY_FLOAT", "BINARY_DOUBLE":
		f, _ := strconv.ParseFloat(as(v, isFloat), map[string]int{"BINARY_FLOAT": 32, "BINARY_DOUBLE": 64}[kind])
		return pack(isFloat, strconv.FormatFloat(f, 'E', 16, 64))
	case "BOOLEAN":
		return pack(isBoolean, as(v, isBoolean))
	case "DATE":
		return pack(isMoment, as(v, isMoment)[:21]+"000000000")
	case "TIMESTAMP":
		return pack(isMoment, roundMoment(as(v, isMoment), scale))
	case "TIMESTAMP WITH TIME ZONE":
		return pack(isZoned, roundMoment(as(v, isZoned), scale))
	case "TIMESTAMP WITH LOCAL TIME ZONE":
		return pack(isZoned, roundMoment(as(v, isZoned), scale)[:momentSize]+" +00:00")
	case "INTERVAL YEAR TO MONTH":
		return fitInterval(isMonths, as(v, isMonths), 12, size, 0)
	case "INTERVAL DAY TO SECOND":
		return fitInterval(isSeconds, as(v, isSeconds), 86400, size, scale)
	case "ROWID", "UROWID":
		return pack(isText, match(rowIDPattern, as(v, isText), 1410)[0])
	case "BLOB":
		return pack(isBLOB, as(v, isRaw, isBLOB))
	case "RAW":
		if len(as(v, isRaw, isBLOB)) > 2*size {
			refuse(12899, "value too large for column")
		}
		return pack(isRaw, as(v, isRaw, isBLOB))
	}
	return fitText(as(v, isText, isCLOB), kind, size, whole(args[4]) == 1, whole(args[5]) == 1)
}

func roundMoment(content string, scale int) string {
	unit, nanos := int(math.Pow10(9-scale)), atoi(content[21:momentSize])
	return shift(content[:momentSize], time.Duration((nanos+unit/2)/unit*unit-nanos)) + content[momentSize:]
}

func fitInterval(kind byte, content string, leading int64, size, scale int) any {
	r := round(rational(content), scale)
	if magnitude(new(big.Rat).Quo(r, big.NewRat(leading, 1))) > size {
		refuse(1873, "the leading precision of the interval is too small")
	}
	return pack(kind, r.RatString())
}

func fitText(text, kind string, size int, inCharacters, latin1 bool) any {
	runes, length := []rune(text), len(text)
	bytes := length
	switch {
	case kind[0] == 'N':
		length = len(utf16.Encode(runes))
		bytes = 2 * length
	case latin1:
		text = strings.Map(func(r rune) rune { return map[bool]rune{true: r, false: '¿'}[r <= 0xFF] }, text)
		length, bytes = len(runes), len(runes)
	case inCharacters:
		length = len(runes)
	}
	switch {
	case strings.HasSuffix(kind, "LOB"):
		return pack(isCLOB, text)
	case length > size || bytes > 4000:
		refuse(12899, "value too large for column (actual: %d, maximum: %d)", length, size)
	case strings.HasSuffix(kind, "CHAR") && text != "":
		text += strings.Repeat(" ", size-length)
	}
	return pack(isText, text)
}
