package targettest

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/redoload/redoload/loader/change"
)

// Sample is a value at a limit of its type, or one that formats tend to get wrong.
type Sample struct {
	// Column is named V.
	Column change.Column
	Value  change.Value
	// Text is the value as a JSON message gives it, without quotes and escapes.
	Text string
}

// Samples covers every supported type.
func Samples() []Sample {
	return append(append(numberSamples(), timeSamples()...), textSamples()...)
}

// Row returns a transaction that inserts the sample, with ID 1, into a table SHOP.name of its own.
func (s Sample) Row(name string) change.Row {
	columns := []change.Column{{Name: "ID", Type: change.Number, Declared: "NUMBER(5,0)", Precision: 5, NotNull: true}, s.Column}
	table := &change.Table{Database: "DB", Owner: "SHOP", Name: name, Columns: columns, Key: []int{0}}
	return change.Row{
		Table: table, Map: &change.Map{Name: name, Source: table, Target: name, Columns: columns, Key: table.Key},
		Op: change.Insert, After: []change.Value{change.Bytes(Number("1")), s.Value}, SCN: 4711, Last: true,
		Commit:  &change.Commit{XID: change.XID{Segment: 10, Slot: 12, Sequence: 572}, SCN: 4713, Time: time.Unix(1772847880, 0)},
		Address: change.Address{Thread: 1, Sequence: 15, Block: 580, Offset: 360},
		RowID:   change.RowID{Object: 72726, Block: 0x0600000E},
	}
}

// Number returns Oracle's bytes for a plain decimal.
func Number(text string) []byte {
	text, negative := strings.CutPrefix(text, "-")
	whole, fraction, _ := strings.Cut(text, ".")
	whole = strings.Repeat("0", len(whole)%2) + whole
	pairs, exponent := whole+fraction+strings.Repeat("0", len(fraction)%2), len(whole)/2
	for ; strings.HasPrefix(pairs, "00"); pairs = pairs[2:] {
		exponent--
	}
	for strings.HasSuffix(pairs, "00") {
		pairs = pairs[:len(pairs)-2]
	}
	if pairs == "" {
		return []byte{0x80}
	}
	stored := []byte{byte(192 + exponent)}
	for ; pairs != ""; pairs = pairs[2:] {
		stored = append(stored, (pairs[0]-'0')*10+pairs[1]-'0'+1)
	}
	if !negative {
		return stored
	}
	for i := range stored[1:] {
		stored[i+1] = 102 - stored[i+1]
	}
	if stored[0] = ^stored[0]; len(stored) < 21 {
		stored = append(stored, 102)
	}
	return stored
}

func sampleColumn(t change.Type, declared string, precision, scale int) change.Column {
	return change.Column{Name: "V", Type: t, Declared: declared, Precision: precision, Scale: scale}
}

// fromHex takes pairs of stored bytes, in hex, and their text.
func fromHex(column change.Column, pairs ...string) (samples []Sample) {
	for ; len(pairs) > 0; pairs = pairs[2:] {
		data, _ := hex.DecodeString(pairs[0])
		samples = append(samples, Sample{column, change.Bytes(data), pairs[1]})
	}
	return samples
}

func numberSamples() (samples []Sample) {
	add := func(column change.Column, texts ...string) {
		for _, text := range texts {
			samples = append(samples, Sample{column, change.Bytes(Number(text)), text})
		}
	}
	fixed := func(precision, scale int, texts ...string) {
		add(sampleColumn(change.Number, fmt.Sprintf("NUMBER(%d,%d)", precision, scale), precision, scale), texts...)
	}
	nines, zeros := strings.Repeat("9", 38), func(n int) string { return strings.Repeat("0", n) }
	for _, digits := range []int{2, 4, 9, 10, 18, 19, 38} {
		fixed(digits, 0, nines[:digits], "-"+nines[:digits])
	}
	fixed(16, -2, nines[:16]+"00")
	fixed(17, -2, "-"+nines[:17]+"00")
	fixed(38, -84, nines+zeros(84))
	fixed(15, 5, "75", "0", "-0.00001")
	fixed(5, 2, "1.28", "-1.28")
	fixed(24, 4, "12345678901234567.8901")
	fixed(3, 7, "0.0000999")
	fixed(38, 127, "0."+zeros(89)+nines)
	add(sampleColumn(change.Number, "INTEGER", 0, 0), nines)
	add(sampleColumn(change.Number, "NUMBER(*,2)", 0, 2), "-"+nines[:36]+".99")
	add(sampleColumn(change.Number, "NUMBER", 0, change.NoScale),
		"0", "90071992547409931", nines+zeros(88), "-"+nines+zeros(88), "0."+zeros(129)+"1", "0."+zeros(49)+"25")
	add(sampleColumn(change.Float, "FLOAT(126)", 126, change.NoScale), "0."+nines)
	samples = append(samples, fromHex(sampleColumn(change.Boolean, "BOOLEAN", 0, 0), "01", "true", "00", "false")...)
	samples = append(samples, fromHex(sampleColumn(change.BinaryFloat, "BINARY_FLOAT", 0, 0),
		"ff7fffff", "3.4028235e+38", "80000001", "1e-45", "bdcccccd", "0.1", "ffc00000", "NaN")...)
	return append(samples, fromHex(sampleColumn(change.BinaryDouble, "BINARY_DOUBLE", 0, 0),
		"ffefffffffffffff", "1.7976931348623157e+308", "7ffffffffffffffe", "-5e-324", "fff0000000000000", "Infinity",
		"000fffffffffffff", "-Infinity", "fff8000000000000", "NaN")...)
}

func timeSamples() (samples []Sample) {
	add := func(t change.Type, declared string, precision, scale int, pairs ...string) {
		samples = append(samples, fromHex(sampleColumn(t, declared, precision, scale), pairs...)...)
	}
	add(change.Date, "DATE", 0, 0, "c7c70c1f183c3c", "9999-12-31T23:59:59", "64650101010101", "0001-01-01T00:00:00",
		"77a90c1f183c3c", "1969-12-31T23:59:59", "7364021d010101", "1500-02-29T00:00:00", "61640601010101", "-0299-06-01T00:00:00")
	add(change.Timestamp, "TIMESTAMP(3)", 0, 3, "77a90c1f183c3c3b8b87c0", "1969-12-31T23:59:59.999")
	add(change.Timestamp, "TIMESTAMP(6)", 0, 6, "c7c70c1f183c3c3b9ac618", "9999-12-31T23:59:59.999999")
	add(change.Timestamp, "TIMESTAMP(9)", 0, 9,
		"c7c70c1f183c3c3b9ac9ff", "9999-12-31T23:59:59.999999999", "787e0307020101075bcd15", "2026-03-07T01:00:00.123456789")
	add(change.TimestampZoned, "TIMESTAMP(9) WITH TIME ZONE", 0, 9, "787e0307020101075bcd151969", "2026-03-07T06:45:00.123456789+05:45")
	add(change.TimestampLocal, "TIMESTAMP(6) WITH LOCAL TIME ZONE", 0, 6, "787e0307020101075bca00", "2026-03-07T01:00:00.123456+00:00")
	add(change.TimestampLocal, "TIMESTAMP(9) WITH LOCAL TIME ZONE", 0, 9, "787e0307020101075bcd15", "2026-03-07T01:00:00.123456789+00:00")
	add(change.IntervalYear, "INTERVAL YEAR(9) TO MONTH", 9, 0, "bb9ac9ff47", "P999999999Y11M", "8000000039", "-P0Y3M")
	add(change.IntervalDay, "INTERVAL DAY(2) TO SECOND(6)", 2, 6, "8000000248535e9b2e0200", "P2DT12H23M34.456S")
	add(change.IntervalDay, "INTERVAL DAY(9) TO SECOND(9)", 9, 9, "bb9ac9ff537777bb9ac9ff", "P999999999DT23H59M59.999999999S")
	return samples
}

func textSamples() (samples []Sample) {
	spilled := func(content string) change.Value {
		return change.Spilled(io.NewSectionReader(strings.NewReader(content), 0, int64(len(content))))
	}
	sized := func(t change.Type, declared string, length int, charset change.Charset) change.Column {
		return change.Column{Name: "V", Type: t, Declared: declared, Length: length, Charset: charset}
	}
	for _, text := range []string{
		"007", "NULL", " a\tb \r\nc\rd\n", `]]> <a b="c">&amp;</a>`, `'; DROP TABLE "T"; -- /* \' \ ,`, "=1+1", "'=1+1",
		"é😀\u0085\u2028\ufeff", "\x01\x1f\x7f\ufffe\uffff", "\x00a\x00",
	} {
		samples = append(samples, Sample{sized(change.Varchar, "VARCHAR2(40)", 40, change.AL32UTF8), change.Bytes([]byte(text)), text})
	}
	long, clob, blob := strings.Repeat("é😀<'\"\r\n", 20_000), sized(change.CLOB, "CLOB", 0, change.AL32UTF8), sized(change.BLOB, "BLOB", 0, 0)
	samples = append(samples,
		Sample{sized(change.Char, "CHAR(4)", 4, change.AL32UTF8), change.Bytes([]byte("a   ")), "a   "},
		Sample{sized(change.Varchar, "NVARCHAR2(3)", 3, change.AL16UTF16), change.Bytes([]byte("\x00\xe9\xd8\x3d\xde\x00")), "é😀"},
		Sample{sized(change.Long, "LONG", 0, change.AL32UTF8), spilled(long), long},
		Sample{clob, spilled(""), ""},
		Sample{clob, spilled(long + "\x02"), long + "\x02"},
		Sample{sized(change.CLOB, "NCLOB", 0, change.AL16UTF16), spilled("\x00\xe9\xd8\x3d\xde\x00"), "é😀"},
		Sample{sized(change.XML, "XMLTYPE", 0, change.AL32UTF8), spilled("<a><![CDATA[b]]></a>"), "<a><![CDATA[b]]></a>"},
		Sample{sized(change.LongRaw, "LONG RAW", 0, 0), spilled("\x00\xff"), "AP8="},
		Sample{blob, spilled(""), ""},
		Sample{blob, spilled(long), base64.StdEncoding.EncodeToString([]byte(long))},
	)
	samples = append(samples, fromHex(sized(change.Raw, "RAW(3)", 3, 0), "00ff00", "AP8A", "fbff00", "+/8A")...)
	samples = append(samples, fromHex(sized(change.RowIDType, "ROWID", 0, 0), "00011c160600000e0000", "AAARwWAAYAAAAAOAAA")...)
	return append(samples, fromHex(sized(change.URowID, "UROWID", 4000, 0), "020401800000c102fe", "*BAGAAADBAv4")...)
}
