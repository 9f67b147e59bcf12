package xstream

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/source/xstream/oci"
)

func parts(numbers ...int32) []byte {
	data, _ := binary.Append(nil, binary.NativeEndian, append(numbers, make([]int32, 8-len(numbers))...))
	return data
}

func TestValuesBecomeOraclesBytes(t *testing.T) {
	for _, test := range []struct {
		column change.Type
		code   uint16
		data   []byte
		want   string
	}{
		{change.Number, oci.Number, []byte{61, 74, 34, 102}, "-2767"},
		{change.Date, oci.Date, parts(1500, 2, 29, 23, 59, 58), "1500-02-29T23:59:58"},
		{change.Timestamp, oci.Timestamp, parts(2026, 1, 2, 3, 4, 5, 123456789), "2026-01-02T03:04:05.123456789"},
		{change.TimestampZoned, oci.TimestampZoned, parts(2026, 1, 1, 0, 10, 0, 0, 330), "2026-01-01T00:10:00+05:30"},
		{change.TimestampZoned, oci.TimestampZoned, parts(2025, 12, 31, 23, 0, 0, 0, -210), "2025-12-31T23:00:00-03:30"},
		// It comes in another zone than the database's.
		{change.TimestampLocal, oci.TimestampLocal, parts(2026, 1, 1, 1, 0, 0, 0, 540), "2025-12-31T18:00:00+02:00"},
		{change.IntervalYear, oci.IntervalYear, parts(-1, -2), "-P1Y2M"},
		{change.IntervalDay, oci.IntervalDay, parts(0, 0, -1, -2, -3, -4, -500_000_000), "-P1DT2H3M4.5S"},
		{change.URowID, oci.RowID, []byte("AAARwWAAYAAAAAOAAB"), "AAARwWAAYAAAAAOAAB"},
		{change.URowID, oci.RowID, []byte("*BAEAAJsCwQL+"), "*BAEAAJsCwQL+"},
	} {
		column := &change.Column{Type: test.column, Zone: time.FixedZone("", 2*3600)}
		data, err := appendStored(nil, column, &oci.Column{Type: test.code, Data: test.data})
		must(t, err)
		if got, err := decode.Append(nil, column, data); err != nil || string(got) != test.want {
			t.Errorf("got %s, %v; want %s", got, err, test.want)
		}
	}
}

func TestValuesAreNotGuessed(t *testing.T) {
	for want, test := range map[string]struct {
		column change.Type
		value  oci.Column
	}{
		"type code 119":    {change.Varchar, oci.Column{Type: 119}},
		"type code 1,":     {change.Number, oci.Column{Type: oci.Varchar, Data: []byte("1")}},
		"not a valid":      {change.Number, oci.Column{Type: oci.Number}},
		"nor a logical RO": {change.URowID, oci.Column{Type: oci.RowID, Data: []byte("AAARwWAAYAAAAAOAA!")}},
	} {
		_, err := appendStored(nil, &change.Column{Type: test.column}, &test.value)
		wantError(t, err, want)
	}
}

func recode(head oci.Column, data string, size int) (string, error) {
	var d textDecoder
	var out []byte
	for part := range slices.Chunk([]byte(data), size) {
		var err error
		head.Data = part
		if out, err = d.append(out, &head); err != nil {
			return "", err
		}
	}
	out, err := d.end(out)
	return string(out), err
}

func TestTextMayBeCutAtAnyByte(t *testing.T) {
	const big, little = "\x00<\x00\xe9\xd8\x3d\xde\x00", "<\x00\xe9\x00\x3d\xd8\x00\xde"
	xml := func(charset uint16) oci.Column { return oci.Column{Type: oci.Raw, Flags: oci.XML, Charset: charset} }
	for i, test := range []struct {
		head       oci.Column
		data, want string
	}{
		{oci.Column{Type: oci.Varchar}, "<é😀", "<é😀"},
		{oci.Column{Type: oci.Raw, Flags: oci.UTF16}, big, "<é😀"},
		{oci.Column{Type: oci.Raw, Flags: oci.UTF16}, "\xfe\xff\x4e\x00", "\ufeff一"},
		{xml(2002), little, "<é😀"},
		{xml(2000), little, "<é😀"},
		{xml(2000), "\xff\xfe" + little, "<é😀"},
		{xml(178), "<\x80", "<€"},
	} {
		for size := 1; size <= len(test.data); size++ {
			if got, err := recode(test.head, test.data, size); err != nil || got != test.want {
				t.Errorf("text %d in chunks of %d: %q, %v", i, size, got, err)
			}
		}
	}
	_, err := recode(oci.Column{Type: oci.Raw, Flags: oci.UTF16}, strings.TrimSuffix(big, "\xde\x00"), 3)
	wantError(t, err, "within a character")
	_, err = recode(oci.Column{Type: oci.Raw}, big, 3)
	wantError(t, err, "no named character set")
}
