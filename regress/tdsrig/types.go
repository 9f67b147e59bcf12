package tdsrig

import (
	"bytes"
	"fmt"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
)

// refusal is an error of the server.
type refusal struct {
	number  int
	message string
}

func (r refusal) Error() string { return fmt.Sprintf("Msg %d: %s", r.number, r.message) }

func refuse(number int, format string, args ...any) {
	panic(refusal{number, fmt.Sprintf(format, args...)})
}

// must refuses a request with SQL Server's number for an error of SQLite.
func must(err error) {
	if err == nil {
		return
	}
	if own := regexp.MustCompile(`Msg (\d+): (.*\.)`).FindStringSubmatch(err.Error()); own != nil {
		number, _ := strconv.Atoi(own[1])
		refuse(number, "%s", own[2])
	}
	for part, number := range map[string]int{
		"UNIQUE constraint": 2627, "FOREIGN KEY constraint": 547, "CHECK constraint": 547, "database is locked": 1222,
		"no such column": 207, "no such table": 208, "already exists": 2714, "duplicate column": 2705,
	} {
		if strings.Contains(err.Error(), part) {
			refuse(number, "%v", err)
		}
	}
	refuse(50000, "The stand-in failed: %v", err)
}

// attempt returns what do refuses.
func attempt(do func()) (err error) {
	defer func() {
		if caught := recover(); caught != nil {
			r, ok := caught.(refusal)
			if !ok {
				panic(caught)
			}
			err = r
		}
	}()
	do()
	return nil
}

// dataType has its size in bytes, or -1 for max. Values are int64, float64 or []byte; or string, also for decimals and times.
type dataType struct {
	name                   string
	size, precision, scale int
}

func (t dataType) isText() bool   { return strings.HasSuffix(t.name, "char") }
func (t dataType) isBinary() bool { return strings.HasSuffix(t.name, "binary") }

const momentLayout = "2006-01-02 15:04:05.0000000"

// convert rounds in silence, as the server does; and with cut, shortens in silence too.
func (t dataType) convert(value any, cut bool) (any, error) {
	data, isBinary := value.([]byte)
	switch {
	case value == nil:
		return nil, nil
	case isBinary != t.isBinary():
		return nil, refusal{257, "Implicit conversion between varbinary and another type is not allowed."}
	case isBinary && t.size > 0 && len(data) > t.size && !cut:
		return nil, refusal{2628, "String or binary data would be truncated."}
	case isBinary && t.size > 0 && (len(data) > t.size || t.name == "binary"):
		return append(bytes.Clone(data), make([]byte, t.size)...)[:t.size], nil
	case isBinary:
		return data, nil
	}
	text := fmt.Sprint(value)
	switch t.name {
	case "char", "varchar", "nchar", "nvarchar":
		return t.fitText(text, cut)
	case "date", "datetime2":
		moment, err := time.Parse(time.DateTime, text)
		if err != nil {
			moment, err = time.Parse(time.DateOnly, text)
		}
		if moment = moment.Round(t.tick()); t.name == "date" {
			moment = moment.Truncate(24 * time.Hour)
		}
		if err != nil || moment.Year() < 1 || moment.Year() > 9999 {
			return nil, refusal{241, "Conversion failed when converting date and/or time from character string."}
		}
		return moment.Format(momentLayout), nil
	case "float", "real":
		if f, err := strconv.ParseFloat(text, 8*t.size); err == nil {
			return f, nil
		}
	case "decimal", "numeric":
		if exact, ok := new(big.Rat).SetString(text); ok && strings.Trim(text, "-.0123456789") == "" {
			text = exact.FloatString(t.scale)
			if whole, _, _ := strings.Cut(strings.TrimLeft(text, "-0"), "."); len(whole) <= t.precision-t.scale {
				return text, nil
			}
			return nil, refusal{8115, "Arithmetic overflow error converting to data type numeric."}
		}
	default:
		n, err := strconv.ParseInt(text, 10, 64)
		switch shift := 64 - 8*t.size; {
		case err != nil:
		case t.name == "bit" && n != 0:
			return int64(1), nil
		case t.size == 1 && n>>8 == 0, t.size > 1 && n<<shift>>shift == n:
			return n, nil
		default:
			return nil, refusal{8115, "Arithmetic overflow error converting to data type " + t.name + "."}
		}
	}
	return nil, refusal{8114, "Error converting to data type " + t.name + "."}
}

func (t dataType) tick() time.Duration {
	tick := time.Second
	for range t.scale {
		tick /= 10
	}
	return tick
}

// fitText turns what the code page lacks into question marks, and always drops spaces that overflow.
func (t dataType) fitText(text string, cut bool) (any, error) {
	units, room := utf16.Encode([]rune(text)), t.size
	if t.name[0] == 'n' {
		room /= 2
	}
	for i, unit := range units {
		if t.name[0] != 'n' && unit > 0xFF {
			units[i] = '?'
		}
	}
	if t.size > 0 && len(units) > room {
		if !cut && strings.Trim(string(utf16.Decode(units[room:])), " ") != "" {
			return nil, refusal{2628, "String or binary data would be truncated."}
		}
		units = units[:room]
	}
	for !strings.Contains(t.name, "var") && len(units) < room {
		units = append(units, ' ')
	}
	return string(utf16.Decode(units)), nil
}
