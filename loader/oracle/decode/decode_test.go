package decode

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/fuzz"
)

const (
	zonedLayout = "2006-01-02T15:04:05.999999999-07:00"
	refused     = ""
)

func unhex(t testing.TB, text string) []byte {
	t.Helper()
	data, err := hex.DecodeString(strings.ReplaceAll(text, " ", ""))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func storedTime(t time.Time) []byte {
	return binary.BigEndian.AppendUint32([]byte{byte(t.Year()/100 + 100), byte(t.Year()%100 + 100), byte(t.Month()),
		byte(t.Day()), byte(t.Hour() + 1), byte(t.Minute() + 1), byte(t.Second() + 1)}, uint32(t.Nanosecond()))
}

// limits maps each type's bytes, in hex, to their text.
func limits() map[change.Type]map[string]string {
	return map[change.Type]map[string]string{
		change.Number: {
			"c033": "0.5", "ff65": "Infinity", "00": "-Infinity",
			"8002":                          "0." + strings.Repeat("0", 129) + "1",
			"7f6466":                        "-0." + strings.Repeat("0", 129) + "1",
			"ff" + strings.Repeat("64", 20): strings.Repeat("9", 40) + strings.Repeat("0", 86),
			"00" + strings.Repeat("02", 20): "-" + strings.Repeat("9", 40) + strings.Repeat("0", 86),
			"c1" + strings.Repeat("02", 21): refused,
			"":                              refused, "c1": refused, "c100": refused, "c165": refused, "c20102": refused, "c20201": refused,
			"3e64": refused, "3e66": refused, "3e0166": refused, "3e646666": refused, "3e6566": refused,
		},
		change.BinaryFloat: {
			"ff800000": "Infinity", "007fffff": "-Infinity", "ffc00000": "NaN", "80000000": "0",
			"ff7fffff": "3.4028235e+38", "80000001": "1e-45", "bff0000000000000": refused,
		},
		change.BinaryDouble: {
			"fff0000000000000": "Infinity", "000fffffffffffff": "-Infinity", "fff8000000000000": "NaN",
			"ffefffffffffffff": "1.7976931348623157e+308", "8000000000000001": "5e-324", "bf800000": refused,
		},
		change.Boolean: {"00": "false", "01": "true", "02": refused, "0101": refused},
		change.Date: {
			"787e0307022d28": "2026-03-07T01:44:39", "c7c70c1f183c3c": "9999-12-31T23:59:59",
			"35580101010101": "-4711-01-01T00:00:00", "61640601010101": "-0299-06-01T00:00:00",
			"64630c1f010101": "0000-12-31T00:00:00", "64650101010101": "0001-01-01T00:00:00",
			"7364021d010101": "1500-02-29T00:00:00", "7864021d010101": "2000-02-29T00:00:00",
			"7764021d010101": refused, "64640101010101": refused, "35570101010101": refused, "c8640101010101": refused,
			"78630101010101": refused, "78640d01010101": refused, "7864041f010101": refused, "78640100010101": refused,
			"78640101190101": refused, "78640101013d01": refused, "78640101010100": refused, "00000000000000": refused,
			"787e0307022d28 00000001": refused,
		},
		change.Timestamp: {
			"787e0307022d28": "2026-03-07T01:44:39", "787e0307022d28 00000000": "2026-03-07T01:44:39",
			"787e0307022d28 00000001": "2026-03-07T01:44:39.000000001", "787e0307022d28 1dcd6500": "2026-03-07T01:44:39.5",
			"787e0307022d28 3b9ac9ff": "2026-03-07T01:44:39.999999999", "787e0307022d28 3b9aca00": refused,
			"787e0307022d28 00": refused,
		},
		change.TimestampZoned: {
			"78790712010610 30c4aa38 143c": "2021-07-18T00:05:15.818195+00:00",
			"787e0101010101 111e":          "2025-12-31T20:30:00-03:30",
			"787e0101010101 141e":          "2025-12-31T23:30:00-00:30",
			"787d0c1f180101 223c":          "2026-01-01T13:00:00+14:00",
			"7364021c180101 173c":          "1500-02-29T02:00:00+03:00",
			"73640301010101 133c":          "1500-02-29T23:00:00-01:00",
			"73b60a04180101 173c":          "1582-10-15T02:00:00+03:00",
			"73b60a0f010101 133c":          "1582-10-04T23:00:00-01:00",
			"64650101010101 133c":          "0000-12-31T23:00:00-01:00",
			"c7c70c1f180101 173c":          "9999-12-31T23:00:00+00:00",
			"766401010d0101 8190":          "1800-01-01T07:04:00-04:56", // New York ran 4:56:02 behind
			"787e0101010101 87fc":          "2026-01-01T00:00:00+00:00", // no region has the id 511
			"787e0101010101 403c":          refused, "787e0101010101 151e": refused, "787e0101010101": refused,
		},
		change.TimestampLocal: {"787e0307022d28": "2026-03-07T01:44:39+00:00", "787e0307022d28 143c": refused},
		change.IntervalYear: {
			"800000003c": "P0Y0M", "bb9ac9ff47": "P999999999Y11M", "4465360131": "-P999999999Y11M",
			"bb9aca003c": refused, "8000000048": refused, "800000013b": refused, "80000000": refused,
		},
		change.IntervalDay: {
			"80000000 3c3c3c 80000000": "P0DT0H0M0S", "80000000 3c3c3c 7fffffff": "-P0DT0H0M0.000000001S",
			"bb9ac9ff 537777 bb9ac9ff": "P999999999DT23H59M59.999999999S",
			"80000000 543c3c 80000000": refused, "80000001 3c3c3c 7fffffff": refused, "80000000 3c3c3c": refused,
		},
		change.Raw:       {"00ff": "AP8="},
		change.RowIDType: {"00011c16 0600000e 0000": "AAARwWAAYAAAAAOAAA", "ffffffff ffffffff ffff": "D/////AP/AAP///P//", "00": refused},
		change.URowID:    {"01 00011c16 0018 0000000e 0000": "AAARwWAAYAAAAAOAAA", "0204018000c102fe": "*BAGAAMEC/g", "0100": refused, "02": refused},
	}
}

func TestLimits(t *testing.T) {
	for kind, cases := range limits() {
		for stored, want := range cases {
			got, err := Append([]byte("0"), &change.Column{Type: kind}, unhex(t, stored))
			if string(got) != "0"+want || (err != nil) != (want == refused) {
				t.Errorf("type %d, %s: got %q, %v; want %q", kind, stored, got[1:], err, want)
			}
		}
	}
}

func TestLocalTimestampsAreInTheDatabaseZone(t *testing.T) {
	for _, c := range [][2]string{
		{"Europe/Madrid", "2026-01-20T09:00:00+01:00"},
		{"Europe/Madrid", "2026-03-29T01:59:59+01:00"},
		{"Europe/Madrid", "2026-03-29T03:00:00+02:00"},
		{"Europe/Madrid", "2026-10-25T01:59:59+02:00"},
		{"Europe/Madrid", "2026-10-25T02:30:00+01:00"},
		{"America/New_York", "2026-11-01T01:30:00-05:00"},
		{"America/New_York", "2400-12-31T23:30:00-05:00"},
		{"Asia/Kathmandu", "2026-01-01T00:00:00.25+05:45"},
	} {
		zone, err := time.LoadLocation(c[0])
		if err != nil {
			t.Fatal(err)
		}
		wall, _ := time.Parse(zonedLayout, c[1])
		got, err := Append(nil, &change.Column{Type: change.TimestampLocal, Zone: zone}, storedTime(wall))
		if string(got) != c[1] {
			t.Errorf("%s: got %s, %v; want %s", c[0], got, err, c[1])
		}
	}
	got, _ := appendLocal(nil, time.FixedZone("", 3600+30), unhex(t, "76640101010101"))
	if want := "1799-12-31T23:59:30+01:00"; string(got) != want {
		t.Errorf("an offset with seconds: got %s, want %s", got, want)
	}
}

func TestGoodValuesAllocateNothing(t *testing.T) {
	dst := make([]byte, 0, 256)
	for kind, cases := range limits() {
		column := &change.Column{Type: kind}
		for stored, want := range cases {
			data := unhex(t, stored)
			if want != refused && testing.AllocsPerRun(5, func() { _, _ = Append(dst, column, data) }) > 0 {
				t.Errorf("type %d, %s allocates", kind, stored)
			}
		}
	}
}

func FuzzAppend(f *testing.F) {
	for kind, cases := range limits() {
		for stored := range cases {
			for _, data := range fuzz.Mutated(4, unhex(f, stored)) {
				f.Add(uint8(kind), uint16(0), data)
			}
		}
	}
	for _, c := range texts() {
		id, _ := CharsetNamed(c.charset)
		for _, data := range fuzz.Mutated(4, unhex(f, c.stored)) {
			f.Add(uint8(change.Varchar), uint16(id), data)
		}
	}
	f.Fuzz(func(t *testing.T, kind uint8, id uint16, data []byte) {
		defer fuzz.Bound(t, len(data))()
		column := &change.Column{Type: change.Type(kind), Charset: change.Charset(id), Zone: region(int(id))}
		got, err := Append([]byte("0"), column, data)
		if got[0] != '0' || err != nil && len(got) != 1 || !utf8.Valid(got) {
			t.Fatalf("got %q, %v", got, err)
		}
		checkInt64(t, data)
		checkReader(t, column.Charset, data)
	})
}

func BenchmarkAppend(b *testing.B) {
	text := hex.EncodeToString([]byte("twenty letters of it"))
	for _, c := range []struct {
		name   string
		column change.Column
		stored string
	}{
		{"integer", change.Column{Type: change.Number}, "c3081c1b"},
		{"decimal", change.Column{Type: change.Number}, "c20d2339"},
		{"date", change.Column{Type: change.Date}, "787e0307022d28"},
		{"timestamp", change.Column{Type: change.Timestamp}, "787e010814142f38acc618"},
		{"region", change.Column{Type: change.TimestampZoned}, "787c010811233228e96e708480"},
		{"utf8", change.Column{Type: change.Varchar, Charset: change.AL32UTF8}, text},
		{"windows1252", change.Column{Type: change.Varchar, Charset: 178}, text},
	} {
		b.Run(c.name, func(b *testing.B) {
			dst, data := make([]byte, 0, 64), unhex(b, c.stored)
			b.ReportAllocs()
			for b.Loop() {
				if _, err := Append(dst, &c.column, data); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
