package xstreamrig

import (
	"encoding/binary"
	"slices"
	"strings"
	"time"

	"github.com/redoload/redoload/regress/model"
)

// OCI's type codes.
const (
	typeText      = 1
	typeInteger   = 3
	typeNumber    = 6
	typeFloat     = 21
	typeDouble    = 22
	typeRaw       = 23
	typeChar      = 96
	typeRowID     = 104
	typeObject    = 108
	typeDate      = 156
	typeTimestamp = 187
	typeZoned     = 188
	typeYears     = 189
	typeDays      = 190
	typeLocal     = 232
	typeBoolean   = 252
)

const (
	numberSize  = 22
	opaqueParts = 9
	// sessionOffset is the zone in which a TIMESTAMP WITH LOCAL TIME ZONE arrives. Which one Oracle uses is not known.
	sessionOffset = -(3*60 + 30) * 60
)

func scalar(c model.Column, v model.Value) Column {
	kind := c.Type.Kind
	code, known := map[model.Kind]uint16{
		model.KindNumber: typeNumber, model.KindBinaryFloat: typeFloat, model.KindBinaryDouble: typeDouble, model.KindBoolean: typeBoolean,
		model.KindChar: typeChar, model.KindNChar: typeChar, model.KindVarchar: typeText, model.KindNVarchar: typeText,
		model.KindDate: typeDate, model.KindTimestamp: typeTimestamp, model.KindTimestampZoned: typeZoned, model.KindTimestampLocal: typeLocal,
		model.KindIntervalYear: typeYears, model.KindIntervalDay: typeDays, model.KindRaw: typeRaw, model.KindURowID: typeRowID,
	}[kind]
	if !known {
		code = typeObject
	}
	column := Column{Name: c.Name, Type: code, Null: v.IsNull()}
	switch kind {
	case model.KindChar, model.KindVarchar:
		column.Form = 1
	case model.KindNChar, model.KindNVarchar:
		column.Form, v.Stored = 2, v.Text
	}
	if !column.Null {
		column.Value = inMemory(code, v)
	}
	return column
}

// inMemory turns the bytes that Oracle stores into those that OCI shows.
func inMemory(code uint16, v model.Value) string {
	b := []byte(v.Stored)
	biased := func(at int) int { return int(int32(binary.BigEndian.Uint32(b[at:]) - 1<<31)) }
	switch code {
	case typeNumber:
		return string([]byte{byte(len(b))}) + v.Stored + strings.Repeat("#", max(numberSize-1-len(b), 0))
	case typeFloat, typeDouble:
		return native(b)
	case typeDate:
		return ociDate(clock(b))
	case typeTimestamp:
		return datetime(code, clock(b), "")
	case typeLocal:
		return datetime(code, clock(b).In(time.FixedZone("", sessionOffset)), "")
	case typeZoned:
		zone, _ := time.Parse("-07:00", v.Text[len(v.Text)-6:]) // the model wrote it
		_, offset := zone.Zone()
		return datetime(code, clock(b).In(time.FixedZone("", offset)), region(v.Stored[len(b)-2:]))
	case typeYears:
		return opaque(code, "", biased(0), int(b[4])-60)
	case typeDays:
		return opaque(code, "", 0, 0, biased(0), int(b[4])-60, int(b[5])-60, int(b[6])-60, biased(7))
	case typeRowID:
		return opaque(code, v.Text)
	}
	return v.Stored
}

// native undoes the changes that make a float sort as bytes, and gives it the host's order.
func native(b []byte) string {
	if b[0] >= 0x80 {
		b[0] -= 0x80
	} else {
		for i := range b {
			b[i] = ^b[i]
		}
	}
	if binary.NativeEndian.Uint16([]byte{1, 0}) == 1 {
		slices.Reverse(b)
	}
	return string(b)
}

// clock reads a stored DATE or TIMESTAMP. Its year 0 is 1 BC.
func clock(b []byte) time.Time {
	year, fraction := (int(b[0])-100)*100+int(b[1])-100, 0
	if year < 0 {
		year++
	}
	if len(b) > 7 {
		fraction = int(binary.BigEndian.Uint32(b[7:]))
	}
	return time.Date(year, time.Month(b[2]), int(b[3]), int(b[4])-1, int(b[5])-1, int(b[6])-1, fraction, time.UTC)
}

// oracleYear skips the year 0.
func oracleYear(t time.Time) int {
	if t.Year() <= 0 {
		return t.Year() - 1
	}
	return t.Year()
}

func ociDate(t time.Time) string {
	out := binary.NativeEndian.AppendUint16(nil, uint16(oracleYear(t)))
	return string(append(out, byte(t.Month()), byte(t.Day()), byte(t.Hour()), byte(t.Minute()), byte(t.Second()), '#'))
}

// datetime names the zone by its offset, unless it is a region.
func datetime(code uint16, t time.Time, region string) string {
	_, offset := t.Zone()
	if region == "" {
		region = t.Format("-07:00")
	}
	return opaque(code, region, oracleYear(t), int(t.Month()), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), offset/3600, offset%3600/60)
}

// region returns the name for the last two bytes of a stored TIMESTAMP WITH TIME ZONE, or "" for an offset.
func region(zone string) string {
	if zone[0] < 0x80 {
		return ""
	}
	return model.RegionName(int(zone[0]-0x80)*64 + int(zone[1])/4)
}

// opaque is a value that only the getters in opaque.c can read.
func opaque(code uint16, text string, parts ...int) string {
	out := []byte{byte(code)}
	for _, part := range append(parts, make([]int, opaqueParts-len(parts))...) {
		out = binary.BigEndian.AppendUint32(out, ^uint32(part))
	}
	return string(append(append(out, byte(len(text))), text...))
}
