package sqlredo

import (
	"fmt"
	"math/big"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/source/logminer/contents"
	"github.com/redoload/redoload/regress/fuzz"
)

func parseLiteral(t testing.TB, sql string) Literal {
	t.Helper()
	s, err := new(Parser).Parse(contents.Update, []byte(`update "A"."T" set "X" = `+sql))
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return s.Set[0].Value
}

// roundTrip converts a value behind other bytes, which must stay, and decodes it.
func roundTrip(c *Converter, column change.Column, value Literal) (string, error) {
	const before = "kept"
	column.Charset = change.AL32UTF8
	stored, err := c.Append([]byte(before), &column, value)
	if !strings.HasPrefix(string(stored), before) || err != nil && len(stored) != len(before) {
		panic("Append changed the bytes before the value")
	}
	if err != nil {
		return "", err
	}
	text, err := decode.Append(nil, &column, stored[len(before):])
	if err != nil {
		panic(fmt.Sprintf("Append gave the bytes %x: %v", stored[len(before):], err))
	}
	return string(text), nil
}

// expect takes a want that starts with ! as a part of the error.
func expect(t *testing.T, input, got string, err error, want string) {
	t.Helper()
	if part, refused := strings.CutPrefix(want, "!"); refused && err != nil && strings.Contains(err.Error(), part) || err == nil && got == want {
		return
	}
	t.Errorf("%s: got %q, %v; want %q", input, got, err, want)
}

type convertCase struct {
	kind      change.Type
	sql, want string
}

func convertCases() []convertCase {
	const number, date, stamp, zoned = change.Number, change.Date, change.Timestamp, change.TimestampZoned
	nines := strings.Repeat("9", 40)
	return []convertCase{
		{number, `'12345678901234567.8901'`, "12345678901234567.8901"},
		{number, `'.5'`, "0.5"},
		{number, `-00.050`, "-0.05"},
		{number, `'-0'`, "0"},
		{number, `'2.5E-50'`, "0." + strings.Repeat("0", 49) + "25"},
		{number, `'-` + nines + `'`, "-" + nines},
		{number, `'` + nines + `1'`, "!more digits"},
		{number, `'.0` + nines + `'`, "!more digits"},
		{number, `'1E-130'`, "0." + strings.Repeat("0", 129) + "1"},
		{number, `'9.9E125'`, "99" + strings.Repeat("0", 124)},
		{number, `'1E-131'`, "!its size"},
		{number, `'1E126'`, "!its size"},
		{number, `'-~'`, "-Infinity"},
		{number, `'-1,5'`, "-1.5"},
		{number, `',125'`, "0.125"},
		{number, `'1234,567'`, "1234.567"},
		{number, `'1,234'`, "!NLS_NUMERIC_CHARACTERS"},
		{number, `'1.234,5'`, "!not a valid number"},
		{number, `'1 234'`, "!not a valid number"},
		{number, `''`, "!not a valid number"},
		{number, `HEXTORAW('c12b')`, "42"},
		{number, `TO_DATE('2026-01-31 08:00:00')`, "!column's type"},
		{number, `Unsupported Type`, "!Unsupported Type"},
		{number, `NULL`, "!no stored bytes"},
		{change.BinaryFloat, `'1,50000005E+010'`, "1.5e+10"},
		{change.BinaryFloat, `'3.40282347E+038'`, "3.4028235e+38"},
		{change.BinaryFloat, `'1E39'`, "!range"},
		{change.BinaryFloat, `'1E-60'`, "!range"},
		{change.BinaryFloat, `'Nan'`, "NaN"},
		{change.BinaryDouble, `'-Inf'`, "-Infinity"},
		{change.BinaryDouble, `'-2.5E-300'`, "-2.5e-300"},
		{change.BinaryDouble, `'0x1p2'`, "!not a valid number"},
		{change.Boolean, `TRUE`, "true"},
		{change.Boolean, `'0'`, "false"},
		{change.Boolean, `'2'`, "!BOOLEAN"},
		{date, `TO_DATE('-0300-06-01 00:00:00', 'SYYYY-MM-DD HH24:MI:SS')`, "-0299-06-01T00:00:00"},
		{date, `TO_DATE('01/06/0300 BC 01:02:03', 'DD/MM/YYYY BC HH24:MI:SS')`, "-0299-06-01T01:02:03"},
		{date, `TO_DATE('01 Jun -0300 01:02:03', 'DD Mon SYYYY HH24:MI:SS')`, "-0299-06-01T01:02:03"},
		{date, `TO_DATE('1500-02-29 00:00:00')`, "1500-02-29T00:00:00"},
		{date, `TO_DATE('1900-02-29 00:00:00')`, "!month or day"},
		{date, `TO_DATE('0000-01-01 00:00:00')`, "!year"},
		{date, `TO_DATE('2024-01-01 24:00:00')`, "!time of day"},
		{date, `TO_DATE('2024-01-02 03:04:05', 'YYYY-DD-MM HH24:MI:SS')`, "2024-02-01T03:04:05"},
		{date, `TO_DATE('Monday   , June      03, 2024 12:04:05 A.M.', 'Day, Month DD, YYYY HH12:MI:SS A.M.')`, "2024-06-03T00:04:05"},
		{date, `TO_DATE('15-MAY-99 12.00.01 PM', 'DD-MON-RR HH.MI.SS AM')`, "1999-05-15T12:00:01"},
		{date, `TO_DATE('990515130001', 'yymmddhh24miss')`, "2099-05-15T13:00:01"},
		{date, `TO_DATE('2024年01月02日T03:04:05', 'YYYY"年"MM"月"DD"日T"HH24:MI:SS')`, "2024-01-02T03:04:05"},
		{date, `TO_DATE('15-MAY-21', 'DD-MON-RR')`, "!time of day"},
		{date, `TO_DATE('2024-01-02 03:04', 'YYYY-MM-DD HH24:MI')`, "!time of day"},
		{date, `TO_DATE('2024-01-02 03:04:05', 'YYYY-MM-DD HH:MI:SS')`, "!AM or PM"},
		{date, `TO_DATE('24-01-02 03:04:05', 'YYYY-MM-DD HH24:MI:SS')`, "!does not match"},
		{date, `TO_DATE('15-OKT-21 03:04:05', 'DD-MON-RR HH24:MI:SS')`, "!English"},
		{date, `TO_DATE('01-02 03:04:05', 'MM-DD HH24:MI:SS')`, "!lacks the year"},
		{date, `TO_DATE('2460000', 'J')`, "!not supported"},
		{date, `TO_DATE('01/02/2024 03:04:05')`, "!its day or its month"},
		{date, `TO_DATE('01/02/2024')`, "!logminer~date_format~FORMAT"},
		{date, `TO_TIMESTAMP('2024-01-02 03:04:05.5')`, "!fraction"},
		{date, `'2024-01-02T03:04:05'`, "2024-01-02T03:04:05"},
		{stamp, `TO_TIMESTAMP('15-MAY-21 10.11.12.5 PM')`, "!no century"},
		{stamp, `TO_TIMESTAMP('15-MAY-2021 10.11.12,5 PM')`, "2021-05-15T22:11:12.5"},
		{stamp, `TO_TIMESTAMP('15.05.21 10:11:12,000000001', 'DD.MM.RR HH24:MI:SSXFF9')`, "2021-05-15T10:11:12.000000001"},
		{stamp, `TO_TIMESTAMP('2024-01-02 03:04:05', 'YYYY-MM-DD HH24:MI:SS.FF')`, "2024-01-02T03:04:05"},
		{stamp, `TO_TIMESTAMP('2024-01-02 03:04:05.1234567891')`, "!not known"},
		{stamp, `TO_TIMESTAMP('2024-01-02 03:04:05 +01:00')`, "!time zone"},
		{zoned, `TO_TIMESTAMP_TZ('2024-12-31 23:45:00.5 -00:30')`, "2024-12-31T23:45:00.5-00:30"},
		{zoned, `TO_TIMESTAMP_TZ('2024-12-31 23:45:00 -03:30', 'YYYY-MM-DD HH24:MI:SS TZH:TZM')`, "2024-12-31T23:45:00-03:30"},
		{zoned, `TO_TIMESTAMP_TZ('1500-03-01 00:00:00 +02:00')`, "1500-03-01T00:00:00+02:00"},
		{zoned, `TO_TIMESTAMP_TZ('1582-10-15 00:00:00 +02:00')`, "1582-10-15T00:00:00+02:00"},
		{zoned, `TO_TIMESTAMP_TZ('0001-01-01 00:00:00 +02:00')`, "0001-01-01T00:00:00+02:00"},
		{zoned, `TO_TIMESTAMP_TZ('9999-12-31 23:00:00 -05:00')`, "!year"},
		{zoned, `TO_TIMESTAMP_TZ('2024-01-02 03:04:05 +25:00')`, "!offset"},
		{zoned, `TO_TIMESTAMP_TZ('2024-01-02 03:04:05')`, "!without its zone"},
		{zoned, `TO_TIMESTAMP_TZ('01-JUL-24 01.00.00.0 PM AMERICA/PORT_OF_SPAIN', 'DD-MON-RR HH.MI.SSXFF AM TZR')`, "2024-07-01T13:00:00-04:00"},
		{zoned, `TO_TIMESTAMP_TZ('2024-07-01 13:00:00 US/PACIFIC')`, "2024-07-01T13:00:00-07:00"},
		{zoned, `TO_TIMESTAMP_TZ('2026-10-25 02:30:00 Europe/Madrid CEST')`, "2026-10-25T02:30:00+02:00"},
		{zoned, `TO_TIMESTAMP_TZ('2026-10-25 02:30:00 Europe/Madrid CET')`, "2026-10-25T02:30:00+01:00"},
		{zoned, `TO_TIMESTAMP_TZ('2026-10-25 02:30:00 Europe/Madrid')`, "!comes twice"},
		{zoned, `TO_TIMESTAMP_TZ('2026-03-29 02:30:00 Europe/Madrid')`, "!skip"},
		{zoned, `TO_TIMESTAMP_TZ('2026-03-29 02:30:00 LOCAL')`, "!not known"},
		{change.IntervalYear, `TO_YMINTERVAL('-999999999-11')`, "-P999999999Y11M"},
		{change.IntervalYear, `TO_YMINTERVAL('+01-12')`, "!INTERVAL"},
		{change.IntervalDay, `TO_DSINTERVAL('-00002 03:04:05,600000')`, "-P2DT3H4M5.6S"},
		{change.IntervalDay, `TO_DSINTERVAL('+2 24:00:00')`, "!INTERVAL"},
		{change.BLOB, `HEXTORAW('00ff')`, "AP8="},
		{change.Raw, `'00ff'`, "!column's type"},
		{change.RowIDType, `'AAAS01AAEAAAAFbAAD'`, "AAAS01AAEAAAAFbAAD"},
		{change.RowIDType, `'AAAS01//EAAAAFbAAD'`, "!ROWID"},
		{change.URowID, `'AAAS01AAEAAAAFbAAD'`, "AAAS01AAEAAAAFbAAD"},
		{change.URowID, `'*BAEAAJMCwQL+'`, "*BAEAAJMCwQL+"},
		{change.URowID, `'bobcat'`, "!UROWID"},
		{change.Varchar, `HEXTORAW('626f6c74')`, "bolt"},
		{change.Varchar, `1.50`, "1.50"},
		{change.Varchar, `TO_DATE('21-11-2016 11:34:09', 'DD-MM-YYYY HH24:MI:SS')`, "2016-11-21T11:34:09"},
		{change.Varchar, `TO_TIMESTAMP_TZ('2024-01-02 03:04:05.50 +05:30')`, "2024-01-02T03:04:05.5+05:30"},
		{change.Varchar, `TO_TIMESTAMP_TZ('2024-01-02 03:04:05')`, "2024-01-02T03:04:05+00:00"},
		{change.Varchar, `TO_YMINTERVAL('+0001-06')`, "P1Y6M"},
		{change.XML, `XMLType('<é/>')`, "<é/>"},
	}
}

func TestAppend(t *testing.T) {
	for _, c := range convertCases() {
		got, err := roundTrip(new(Converter), change.Column{Type: c.kind}, parseLiteral(t, c.sql))
		expect(t, c.sql, got, err, c.want)
	}
}

func TestDateFormatAndClock(t *testing.T) {
	for _, c := range []struct{ format, text, want string }{
		{"", "2024-01-02 03:04:05", "2024-01-02T03:04:05"},
		{"", "2024/01/02 03:04:05", "2024-01-02T03:04:05"},
		{"", "Jan 2, 2024 3:04:05 PM", "2024-01-02T15:04:05"},
		{"", "2024-01-02", "!time of day"},
		{"", "02-JAN-24", "!no century"},
		{"", "", "!not known"},
		{"DD-MON-RR", "02-JAN-24", "2024-01-02T00:00:00"},
		{"DD-MON-RR", "02-JAN-24 03.04.05.250000 PM", "2024-01-02T15:04:05.25"},
		{"DD-MON-RR", "2024-01-02 03:04:05", "2024-01-02T03:04:05"},
		{"DD/MM/YYYY HH24:MI:SS", "01/02/2024 03:04:05", "2024-02-01T03:04:05"},
		{"MM/DD/YYYY HH24:MI:SS", "01/02/2024 03:04:05,5", "2024-01-02T03:04:05.5"},
		{"MM/DD/YYYY HH24:MI:SS", "01/02/2024", "!time of day"},
		{"MM/DD/YYYY HH24:MI:SS", "01/02/24 03:04:05", "!does not match"},
		{"YYYY-DD-MM HH24:MI:SS", "2024-01-02 03:04:05", "2024-02-01T03:04:05"},
		{"RRRRMMDD", "20240102", "2024-01-02T00:00:00"},
	} {
		converter := &Converter{DateFormat: c.format}
		got, err := roundTrip(converter, change.Column{Type: change.Timestamp}, Literal{Kind: Timestamp, Text: []byte(c.text)})
		expect(t, c.text, got, err, c.want)
		clock, err := converter.Clock(c.text)
		expect(t, "the clock "+c.text, strings.TrimSuffix(clock.Format(time.RFC3339Nano), "Z"), err, c.want)
	}
	sql := `TO_DATE('15-MAY-21', 'DD-MON-RR')`
	for format, want := range map[string]string{"DD-MON-RR": "2021-05-15T00:00:00", isoFormat: "!time of day"} {
		got, err := roundTrip(&Converter{DateFormat: format}, change.Column{Type: change.Date}, parseLiteral(t, sql))
		expect(t, sql, got, err, want)
	}
}

func TestCentury(t *testing.T) {
	for _, c := range [][3]int{{49, 2026, 2049}, {50, 2026, 1950}, {49, 2050, 2149}, {50, 2050, 2050}} {
		if got := withCentury(c[0], c[1], true); got != c[2] {
			t.Errorf("RR %d in %d is %d; want %d", c[0], c[1], got, c[2])
		}
	}
}

func TestLocalTimeZone(t *testing.T) {
	madrid, err := time.LoadLocation("Europe/Madrid")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		session, database *time.Location
		text, want        string
	}{
		{nil, nil, "2026-01-20 09:00:00", "2026-01-20T09:00:00+00:00"},
		{madrid, nil, "2026-01-20 09:00:00", "2026-01-20T08:00:00+00:00"},
		{madrid, nil, "2026-01-20 09:00:00 +05:00", "2026-01-20T04:00:00+00:00"},
		{nil, time.FixedZone("", -8*3600), "1500-03-01 01:00:00", "1500-02-29T17:00:00-08:00"},
		{nil, madrid, "2026-07-20 23:00:00", "2026-07-21T01:00:00+02:00"},
		{nil, madrid, "2026-10-24 23:59:59", "2026-10-25T01:59:59+02:00"},
		{nil, madrid, "2026-10-25 00:00:00", "!cannot tell apart"},
		{nil, madrid, "2026-10-25 01:00:00", "2026-10-25T02:00:00+01:00"},
		{madrid, nil, "2026-10-25 02:30:00", "!comes twice"},
	} {
		column := change.Column{Type: change.TimestampLocal, Zone: c.database}
		got, err := roundTrip(&Converter{Zone: c.session}, column, Literal{Kind: TimestampZoned, Text: []byte(c.text)})
		expect(t, c.text, got, err, c.want)
	}
}

func TestNumbersKeepEveryDigit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`-?[0-9]{0,19}\.[0-9]{1,20}(E[-+][0-8]?[0-9])?`).Draw(t, "number")
		got, err := roundTrip(new(Converter), change.Column{Type: change.Number}, Literal{Kind: Text, Text: []byte(text)})
		want, _ := new(big.Rat).SetString(text)
		if back, ok := new(big.Rat).SetString(got); err != nil || !ok || back.Cmp(want) != 0 {
			t.Fatalf("got %s, %v", got, err)
		}
	})
}

func TestZonedTimesAreStoredInUTC(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", 60*rapid.IntRange(-12*60, 14*60).Draw(t, "offset"))
		at := time.Unix(rapid.Int64Range(-1e10, 2e11).Draw(t, "second"), rapid.Int64Range(0, 1e9-1).Draw(t, "nanos")).In(zone)
		column := &change.Column{Type: change.TimestampZoned}
		// The first is read the short way, the second by its format.
		for _, format := range []string{"", "YYYY-MM-DD HH24:MI:SS.FF TZR"} {
			value := Literal{TimestampZoned, at.AppendFormat(nil, "2006-01-02 15:04:05.000000000 -07:00"), []byte(format)}
			stored, err := new(Converter).Append(nil, column, value)
			if err != nil {
				t.Fatal(err)
			}
			utc, _ := decode.AppendDateTime(nil, stored[:11])
			whole, _ := decode.Append(nil, column, stored)
			if string(utc)+"Z" != at.UTC().Format(time.RFC3339Nano) || string(whole) != at.Format("2006-01-02T15:04:05.999999999-07:00") {
				t.Fatalf("%v is stored as %s and reads as %s", at, utc, whole)
			}
		}
	})
}

// FuzzAppend checks that whatever is accepted gives bytes that Oracle could have stored.
func FuzzAppend(f *testing.F) {
	for _, c := range convertCases() {
		value := parseLiteral(f, c.sql)
		for _, text := range fuzz.Mutated(4, value.Text) {
			f.Add(byte(c.kind), byte(value.Kind), text, value.Format, "")
		}
	}
	f.Fuzz(func(t *testing.T, target, kind byte, text, format []byte, dateFormat string) {
		defer fuzz.Bound(t, len(text)+len(format)+len(dateFormat))()
		column := &change.Column{Type: change.Type(target), Charset: change.AL32UTF8}
		stored, err := (&Converter{DateFormat: dateFormat}).Append(nil, column, Literal{Kind(kind), text, format})
		if err == nil && Kind(kind) != Hex && !column.Type.IsText() {
			if _, err := decode.Append(nil, column, stored); err != nil {
				t.Fatalf("%x: %v", stored, err)
			}
		}
	})
}
