package sqldb

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/encode"
)

// viewer reads columns back.
type viewer interface {
	view(source *change.Column, c *column) view
	// alternatives is how many keys one query may join with OR, and still use an index.
	alternatives() int
}

// view brings what is written to a column, and what is read from it, into one form. That form can be bound again.
type view struct {
	// results select the column, so that no driver alters its value.
	results []string
	read    func(results []any) compare.Cell
	// written takes Oracle's bytes, and the converter's argument for them.
	written  func(data []byte, arg any) compare.Cell
	argument func(compare.Cell) any
}

// textOf spells a driver's value, or a converter's.
func textOf(value any) string {
	switch v := value.(type) {
	case string:
		return v
	case []byte:
		return string(v)
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		return strconv.FormatFloat(v, 'g', -1, 64)
	case bool:
		if v {
			return "1"
		}
		return "0"
	}
	return fmt.Sprint(value)
}

// argumentOf returns a cell's value in its kind's own type.
func argumentOf(c compare.Cell) any {
	switch c.Kind {
	case compare.Integer:
		n, _ := strconv.ParseInt(c.Text, 10, 64) // textOf has written it
		return n
	case compare.Float:
		f, _ := strconv.ParseFloat(c.Text, 64)
		return f
	case compare.Bytes:
		return []byte(c.Text)
	}
	return c.Text
}

// viewOf is for a column whose two sides differ only in what tidy takes away. That may be nil.
func viewOf(result string, kind compare.Kind, tidy func(string) string) view {
	cell := func(value any) compare.Cell {
		if value == nil {
			return compare.Cell{}
		} else if tidy == nil {
			return compare.Cell{Kind: kind, Text: textOf(value)}
		}
		return compare.Cell{Kind: kind, Text: tidy(textOf(value))}
	}
	return view{
		results: []string{result}, argument: argumentOf,
		read:    func(results []any) compare.Cell { return cell(results[0]) },
		written: func(_ []byte, arg any) compare.Cell { return cell(arg) },
	}
}

// viewByClass is for a result that gives bytes, a number, or the text that converters use.
func viewByClass(result string, source *change.Column, c *column) view {
	switch s := c.storage; s.class {
	case classInteger, classBoolean:
		return viewOf(result, compare.Integer, nil)
	case classDecimal:
		return viewOf(result, compare.Text, tidyDecimal)
	case classFloat:
		v := viewOf(result, compare.Float, func(text string) string { return tidyFloat(text, s.precision) })
		v.argument = func(cell compare.Cell) any {
			f, _ := argumentOf(cell).(float64)
			width := 64
			if source.Type == change.BinaryFloat && float64(float32(f)) == f {
				width = 32
			}
			// The converter knows how its driver takes a float.
			if arg, err := c.convert(encode.Float(nil, f, width)); err == nil {
				return arg
			}
			return f
		}
		return v
	case classBinary:
		return viewOf(result, compare.Bytes, nil)
	case classDate:
		return viewOf(result, compare.Text, func(text string) string { return strings.Replace(tidyMoment(text), " 00:00:00", "", 1) })
	case classTimestamp, classZoned:
		return viewOf(result, compare.Text, tidyMoment)
	default:
		if !s.padded || s.unit != inCharacters {
			return viewOf(result, compare.Text, nil)
		}
		return viewOf(result, compare.Text, func(text string) string { // some servers strip a CHAR as they read it
			return text + strings.Repeat(" ", max(int(s.length)-utf8.RuneCountInString(text), 0))
		})
	}
}

// tidyDecimal returns plain digits, with no zero that could be left out.
func tidyDecimal(text string) string {
	if text = strings.TrimSpace(text); strings.ContainsAny(text, "eE") {
		if n, ok := new(big.Rat).SetString(text); ok {
			places, _ := n.FloatPrec()
			return n.FloatString(places)
		}
	}
	if whole, fraction, has := strings.Cut(text, "."); has {
		if whole == "" || whole == "-" {
			whole += "0"
		}
		return strings.TrimSuffix(whole+"."+strings.TrimRight(fraction, "0"), ".")
	}
	return text
}

// tidyFloat takes the two zeros for one, as not every server keeps them apart.
func tidyFloat(text string, bits int) string {
	f, err := strconv.ParseFloat(strings.TrimSpace(text), bits)
	if err != nil && !math.IsInf(f, 0) {
		return text
	} else if f == 0 {
		return "0"
	}
	return textOf(f)
}

// tidyMoment takes the zeros from the end of a fraction of a second, and the space from before an offset.
func tidyMoment(text string) string {
	text = strings.Replace(strings.Replace(text, " +", "+", 1), " -", "-", 1)
	whole, rest, has := strings.Cut(text, ".")
	if !has {
		return text
	}
	suffix := strings.TrimLeft(rest, "0123456789")
	return strings.TrimSuffix(whole+"."+strings.TrimRight(rest[:len(rest)-len(suffix)], "0"), ".") + suffix
}

// unfit keeps a value's text, by which its row can be named.
func unfit(source *change.Column, value change.Value) compare.Cell {
	text, _ := decode.Append(nil, source, value.Data()) // what has none is unfit all the same
	return compare.Cell{Kind: compare.Unfit, Text: string(text)}
}
