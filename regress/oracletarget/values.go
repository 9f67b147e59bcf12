package oracletarget

import (
	"context"
	"encoding/hex"
	"io"
	"math/big"
	"strconv"
	"strings"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

// In SQLite, a NUMBER is an integer where it fits one. Any other value is a text that
// starts with the letter of its type, in a form that is equal only for equal values.
const (
	isNumber  = 'N' // a fraction, as big.Rat prints it
	isFloat   = 'F'
	isBoolean = 'O'
	isText    = 'T'
	isCLOB    = 'C'
	isRaw     = 'R' // in hex
	isBLOB    = 'B'
	isMoment  = 'D' // as momentLayout has it
	isZoned   = 'Z' // the same in UTC, a space and the zone
	isMonths  = 'Y'
	isSeconds = 'S' // a fraction
)

// pack keeps U+0000 from SQLite.
func pack(kind byte, content string) any {
	if content == "" && kind != isCLOB && kind != isBLOB {
		return nil
	}
	return string(kind) + strings.ReplaceAll(content, "\x00", "\xff")
}

func unpack(v any) (kind byte, content string) {
	if n, ok := v.(int64); ok {
		return isNumber, strconv.FormatInt(n, 10)
	}
	text, ok := v.(string)
	if !ok {
		refuse(932, "inconsistent datatypes: %T", v)
	}
	return text[0], strings.ReplaceAll(text[1:], "\xff", "\x00")
}

// as returns the content of a value of one of the kinds.
func as(v any, kinds ...byte) string {
	kind, content := unpack(v)
	if !strings.Contains(string(kinds), string(kind)) {
		refuse(932, "inconsistent datatypes: expected %s got %c", kinds, kind)
	}
	return content
}

func rational(text string) *big.Rat {
	r, ok := new(big.Rat).SetString(text)
	if !ok {
		refuse(1722, "invalid number")
	}
	return r
}

func number(r *big.Rat) any {
	if r.IsInt() && r.Num().IsInt64() {
		return r.Num().Int64()
	}
	return pack(isNumber, r.RatString())
}

func power(n int) *big.Rat { return rational("1e" + strconv.Itoa(n)) }

// round takes halves away from zero.
func round(r *big.Rat, places int) *big.Rat {
	whole := rational(new(big.Rat).Mul(r, power(places)).FloatString(0))
	return whole.Mul(whole, power(-places))
}

// magnitude returns how many digits stand before the point, or minus the zeros after it.
func magnitude(r *big.Rat) int {
	const shift = 200
	return len(strings.TrimPrefix(new(big.Rat).Mul(r, power(shift)).FloatString(0), "-")) - shift
}

func plain(r *big.Rat) string {
	places, _ := r.FloatPrec()
	return r.FloatString(places)
}

func receive(binds []tns.Bind) []any {
	args := make([]any, len(binds))
	for i, bind := range binds {
		switch data := bind.Data; {
		case len(data) == 0:
		case bind.Type == tns.Varchar:
			args[i] = pack(isText, string(data))
		case bind.Type == tns.CLOB:
			args[i] = pack(isCLOB, string(data))
		case bind.Type == tns.Raw:
			args[i] = pack(isRaw, hex.EncodeToString(data))
		case bind.Type == tns.BLOB:
			args[i] = pack(isBLOB, hex.EncodeToString(data))
		case bind.Type == tns.Number && data[0] >= 0x80:
			sum := new(big.Rat)
			for place, digit := range data[1:] {
				sum.Add(sum, new(big.Rat).Mul(big.NewRat(int64(digit)-1, 1), power(2*(int(data[0])-193-place))))
			}
			args[i] = number(sum)
		default:
			refuse(3115, "unsupported network datatype or representation")
		}
	}
	return args
}

type rows [][][]byte

func (r *rows) Next(context.Context) (row [][]byte, err error) {
	if len(*r) == 0 {
		return nil, io.EOF
	}
	row, *r = (*r)[0], (*r)[1:]
	return row, nil
}

func (*rows) Close() {}

// query gives numbers, text and bytes. Any other value has to be selected as text.
func (s *session) query(text string, args []any) (result tns.Result, err error) {
	found, err := s.conn.QueryContext(context.Background(), text, args...)
	if err != nil {
		return result, err
	}
	defer found.Close()
	names, err := found.Columns()
	values, into := make([]any, len(names)), make([]any, len(names))
	for i := range names {
		into[i], result.Columns = &values[i], append(result.Columns, tns.Column{Name: "C" + strconv.Itoa(i), Type: tns.Varchar})
	}
	all := &rows{}
	for err == nil && found.Next() {
		row := make([][]byte, len(names))
		err = found.Scan(into...)
		for i, v := range values {
			if v != nil && err == nil {
				result.Columns[i].Type, row[i], err = send(v)
			}
		}
		*all = append(*all, row)
	}
	if result.Rows = all; err != nil {
		return result, err
	}
	return result, found.Err()
}

func send(v any) (tns.Type, []byte, error) {
	switch kind, content := unpack(v); kind {
	case isNumber:
		n, err := model.Number(plain(rational(content)))
		return tns.Number, []byte(n.Stored), err
	case isText, isCLOB:
		return map[byte]tns.Type{isText: tns.Varchar, isCLOB: tns.CLOB}[kind], []byte(content), nil
	case isRaw, isBLOB:
		data, err := hex.DecodeString(content)
		return map[byte]tns.Type{isRaw: tns.Raw, isBLOB: tns.BLOB}[kind], data, err
	}
	return 0, nil, Ora(3115, "unsupported network datatype or representation")
}
