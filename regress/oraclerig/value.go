package oraclerig

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"strconv"
	"strings"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig/tns"
)

// In SQLite, text is text and the numbers of the views are integers. Any other value
// is tagged: a text made of tagMark, its type and its storage bytes in hex. So it
// keeps its type through an expression, and the collation ORACLE can compare it.
const (
	tagMark = "\xff\xfe"
	// rowIDType and universalType, a UROWID, are sent as text.
	rowIDType     tns.Type = 11
	universalType tns.Type = 208
)

func tag(t tns.Type, stored string) string {
	return tagMark + string([]byte{byte(t)}) + hex.EncodeToString([]byte(stored))
}

// untag returns a value's type and storage bytes.
func untag(value string) (tns.Type, string) {
	if rest, tagged := strings.CutPrefix(value, tagMark); tagged && rest != "" {
		if stored, err := hex.DecodeString(rest[1:]); err == nil {
			return tns.Type(rest[0]), string(stored)
		}
	}
	return tns.Varchar, value
}

// stored is untag for any value of SQLite's but NULL.
func stored(value any) (tns.Type, string, error) {
	switch v := value.(type) {
	case int64:
		return tns.Number, model.Scaled(v, 0).Stored, nil
	case string:
		t, data := untag(v)
		return t, data, nil
	}
	return 0, "", unsupported(fmt.Sprintf("the inexact or untyped value %v", value))
}

// declaration returns a column's type for SQLite, from which declaredColumn reads Oracle's back.
func declaration(t tns.Type, length int) string {
	if t == tns.Varchar || t == tns.Char {
		return fmt.Sprintf("TEXT_%d_%d", t, length)
	}
	return fmt.Sprintf("TEXT_%d_%d COLLATE ORACLE", t, length)
}

const integerDeclaration = "INT_2_22"

// declaredColumn describes a result's column. That of an expression has no type until send sees a value.
func declaredColumn(name, declared string) tns.Column {
	column := tns.Column{Name: strings.NewReplacer("`", "", "^", "", rowIDColumn, "ROWID").Replace(name)}
	column.Name = column.Name[:min(len(column.Name), 128)]
	if parts := strings.Split(declared, "_"); len(parts) == 3 {
		code, _ := strconv.Atoi(parts[1]) // declaration wrote both
		column.Length, _ = strconv.Atoi(parts[2])
		if column.Type = tns.Type(code); column.Type == rowIDType {
			column.Type = tns.Varchar
		}
	}
	return column
}

// send returns a value as the wire carries it.
func send(column *tns.Column, value any) ([]byte, error) {
	if value == nil || value == "" {
		return nil, nil
	}
	t, data, err := stored(value)
	if err != nil {
		return nil, err
	}
	switch t {
	case rowIDType:
		t, data = tns.Varchar, rowIDText(data)
	case universalType:
		t, data = tns.Varchar, universalText(data)
	}
	column.Type, column.Length = cmp.Or(column.Type, t), max(column.Length, len(data))
	if t != column.Type && (t != tns.Varchar || column.Type != tns.Char) {
		return nil, ora(932, "column "+column.Name)
	}
	return append([]byte{}, data...), nil
}

// receive returns a bind as a value of SQLite's.
func receive(bind tns.Bind) any {
	switch {
	case len(bind.Data) == 0:
		return nil
	case bind.Type == tns.Varchar || bind.Type == tns.Char || bind.Type == tns.Long:
		return string(bind.Data)
	case bind.Type == tns.Number:
		return number(string(bind.Data))
	}
	return tag(bind.Type, string(bind.Data))
}

// number returns a NUMBER as an integer where it is one that fits.
func number(stored string) any {
	if n, err := strconv.ParseInt(numberText(stored), 10, 64); err == nil {
		return n
	}
	return tag(tns.Number, stored)
}

// numberText prints a NUMBER as TO_CHAR does, with no zero before the point.
func numberText(stored string) string {
	if len(stored) < 2 {
		return "0"
	}
	sign, exponent, pairs := "", int(stored[0])-192, []byte(stored[1:])
	if stored[0] < 0x80 {
		sign, exponent, pairs = "-", int(^stored[0])-192, []byte(strings.TrimSuffix(stored[1:], "\x66"))
		for i := range pairs {
			pairs[i] = 102 - pairs[i]
		}
	}
	digits := strings.Repeat("00", max(-exponent, 0))
	for _, pair := range pairs {
		digits += fmt.Sprintf("%02d", pair-1)
	}
	digits += strings.Repeat("00", max(exponent-len(pairs), 0))
	point := 2 * max(exponent, 0)
	return sign + strings.TrimSuffix(strings.TrimLeft(digits[:point], "0")+"."+strings.TrimRight(digits[point:], "0"), ".")
}

func rowIDValue(id model.RowID) string {
	data := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, id.Object), id.Block)
	return tag(rowIDType, string(binary.BigEndian.AppendUint16(data, id.Slot)))
}

func rowIDText(stored string) string {
	data, order := []byte(stored), binary.BigEndian
	return model.RowID{Object: order.Uint32(data), Block: order.Uint32(data[4:]), Slot: order.Uint16(data[8:])}.String()
}

func universalText(stored string) string {
	data, order := []byte(stored), binary.BigEndian
	if physical := data[0] == 1; !physical {
		return "*" + base64.RawStdEncoding.EncodeToString(data[1:])
	}
	block := uint32(order.Uint16(data[5:]))<<22 | order.Uint32(data[7:])
	return model.RowID{Object: order.Uint32(data[1:]), Block: block, Slot: order.Uint16(data[11:])}.String()
}

// convert reads text as a value of another type, as Oracle does where the two meet.
func convert(text string, to tns.Type) (string, error) {
	switch to {
	case tns.Number:
		value, err := model.Number(strings.TrimSpace(text))
		if err != nil {
			return "", ora(1722, text)
		}
		return tag(to, value.Stored), nil
	case tns.Raw:
		data, err := hex.DecodeString(text)
		if err != nil {
			return "", ora(1465, text)
		}
		return tag(to, string(data)), nil
	case rowIDType:
		if len(text) != 18 || strings.Trim(text, model.RowIDDigits) != "" {
			return "", ora(1410, text)
		}
		part := func(digits string) (n uint32) {
			for _, digit := range digits {
				n = n<<6 | uint32(strings.IndexRune(model.RowIDDigits, digit))
			}
			return n
		}
		return rowIDValue(model.RowID{Object: part(text[:6]), Block: part(text[6:9])<<22 | part(text[9:15]), Slot: uint16(part(text[15:]))}), nil
	}
	return "", unsupported(fmt.Sprintf("the implicit conversion of %q to type %d", text, to))
}

// compare orders two values. The storage bytes of one type are in the order of their values.
func compare(left, right string) (order int, err error) {
	leftType, a := untag(left)
	rightType, b := untag(right)
	switch {
	case isLarge(leftType) || isLarge(rightType):
		return 0, ora(932, "a LOB or LONG cannot be compared")
	case isTime(leftType) && isTime(rightType):
		return strings.Compare(instant(a), instant(b)), nil
	case leftType == rightType:
		return strings.Compare(a, b), nil
	case leftType == tns.Varchar:
		left, err = convert(left, rightType)
	case rightType == tns.Varchar:
		right, err = convert(right, leftType)
	default:
		err = ora(932, fmt.Sprintf("types %d and %d", leftType, rightType))
	}
	return strings.Compare(left, right), err
}

func isLarge(t tns.Type) bool {
	return t == tns.CLOB || t == tns.BLOB || t == tns.Long || t == tns.LongRaw
}

func isTime(t tns.Type) bool {
	return t == tns.Date || t == tns.Timestamp || t == tns.TimestampZoned || t == tns.TimestampLocal
}

// instant returns a time's clock and nanoseconds. One with a zone is stored in UTC.
func instant(stored string) string { return (stored + "\x00\x00\x00\x00")[:11] }
