package picture

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func stored(iso string) []byte {
	return must(must(CompileDateReader("", Timestamp)).Parse(nil, []byte(iso)))
}

// asText turns what was appended to "@" from stored bytes into text.
func asText(got []byte, err error) ([]byte, error) {
	if err != nil {
		return got, err
	}
	column := &change.Column{Type: change.Timestamp}
	if len(got) == 1+13 {
		column.Type = change.TimestampZoned
	}
	return decode.Append([]byte("@"), column, got[1:])
}

func TestDateFormat(t *testing.T) {
	const may = "2024-05-05T15:04:09.01234"
	for _, c := range [][3]string{
		{may, "", may}, {may, "YYYY-MM-DD HH24:MI:SS", "2024-05-05 15:04:09"}, {may, "SYYYY YY RR RRRR", " 2024 24 24 2024"},
		{may, "MONTH|Month|month|mONTH|MON|Mon", "MAY      |May      |may      |may      |MAY|May"},
		{may, "DAY|Day|DY|dy|D", "SUNDAY   |Sunday   |SUN|sun|1"}, {may, "fmDay, Month DD, YYYY", "Sunday, May 5, 2024"},
		{may, "FMHH:MI FMHH:MI", "3:4 03:04"}, {may, "HH12 AM am P.M. p.m. AD", "03 PM pm P.M. p.m. AD"},
		{may, "DDD Q WW IW IYYY J SSSSS", "126 2 18 18 2024 2460436 54249"}, {may, "SSXFF FF1 FF3 FF9", "09.012340 0 012 012340000"},
		{may, `YYYY"年Q"Q_FXDD`, "2024年Q2_05"}, {"2024-05-05", "HH AM", "12 AM"}, {"2024-05-05T12:00", "HH AM", "12 PM"},
		{"2021-01-03", "IYYY-IW WW", "2020-53 01"}, {"2024-12-30", "IYYY-IW WW", "2025-01 53"}, {"1997-01-01", "J", "2450450"},
		{"1582-10-04", "J DY", "2299160 THU"}, {"1582-10-15", "J DY", "2299161 FRI"}, {"1500-02-29", "DDD", "060"}, {"0001-01-01", "J DY YYYY FMYYYY", "1721424 SAT 0001 1"},
		{"-0043-03-15", "SYYYY YYYY BC", "-0044 0044 BC"}, {"-0043-03-15", "", "-0043-03-15T00:00:00"}, {"-0043-03-15", "DY", "!before the year 1"},
	} {
		w := must(CompileDateWriter(c[1], Timestamp, 6))
		got, err := w.Format([]byte("@"), stored(c[0]), 0)
		check(t, c[0]+" as "+c[1], got, err, c[2])
		if len(got)-1 > w.MaxLength() {
			t.Errorf("%q is longer than the %d of %s", got, w.MaxLength(), c[1])
		}
	}
	for _, c := range []struct {
		utc         string
		offset      int
		model, want string
	}{
		{"2024-01-01T02:00", -12600, "YYYY-MM-DD HH24:MI TZH:TZM", "2023-12-31 22:30 -03:30"},
		{"2024-01-01T02:00", -1800, "TZH:TZM", "-00:30"}, {"1500-02-28T23:00", 7200, "", "1500-02-29T01:00:00+02:00"},
		{"9999-12-31T23:00", 7200, "YYYY", "!9999"},
	} {
		got, err := must(CompileDateWriter(c.model, Zoned, 6)).Format([]byte("@"), stored(c.utc), c.offset)
		check(t, c.utc+" as "+c.model, got, err, c.want)
	}
}

func TestDateParse(t *testing.T) {
	const mismatch = "!does not match"
	for kind, cases := range map[Kind][][3]string{
		Date: {
			{"January 15, 1989, 11:00 A.M.", "Month dd, YYYY, HH:MI A.M.", "1989-01-15T11:00"},
			// After Oracle's examples for FX.
			{"15/ JAN /1998", "DD-MON-YYYY", "1998-01-15T00:00"}, {" 15! JAN % /1998", "DD-MON-YYYY", mismatch},
			{"15/JAN/1998", "FXDD-MON-YYYY", mismatch}, {"15-JAN-1998", "FXDD-MON-YYYY", "1998-01-15T00:00"},
			{"1-JAN-1998", "FXDD-MON-YYYY", mismatch}, {"01-JAN-1998", "FXDD-MON-YYYY", "1998-01-01T00:00"}, {"1-JAN-1998", "FXFMDD-MON-YYYY", "1998-01-01T00:00"},
			{"MAY      2024", "FXMONTHYYYY", "2024-05-01T00:00"},

			{"20240229", "YYYY-MM-DD HH24:MI:SS", "2024-02-29T00:00"}, {"2024/2/9 7", "YYYY-MM-DD HH24:MI", "2024-02-09T07:00"},
			{"2024-march", "YYYY-MM", "2024-03-01T00:00"}, {"27-OCT-49", "DD-MON-RR", "2049-10-27T00:00"}, {"27-OCT-50", "DD-MON-RRRR", "1950-10-27T00:00"},
			{"27-OCT-1917", "DD-MON-RR", "1917-10-27T00:00"}, {"981027", "YYMMDD", "2098-10-27T00:00"}, {"98-10", "YYYY-MM", "0098-10-01T00:00"},
			{"2450450", "J", "1997-01-01T00:00"}, {"2024 366 86340", "YYYY DDD SSSSS", "2024-12-31T23:59"}, {"1500-02-29", "YYYY-MM-DD", "1500-02-29T00:00"},
			{"2024-05 12:05 am", "YYYY-MM HH:MI PM", "2024-05-01T00:05"}, {"2024-05 PM 1", "YYYY-MM AM HH", "2024-05-01T13:00"},
			{"Sun 2024-05-05T01", `DY YYYY-MM-DD"T"HH24`, "2024-05-05T01:00"}, {"03 -0044", "MM SYYYY", "-0043-03-01T00:00"}, {"44 BC 3", "YYYY AD MM", "-0043-03-01T00:00"},
			{"2024-05-05", "", "2024-05-05T00:00"}, {"2024-05-05 01:02:00.0", "", "2024-05-05T01:02"},

			{"2023-02-29", "YYYY-MM-DD", "!does not exist"}, {"1582-10-10", "YYYY-MM-DD", "!does not exist"}, {"2023 366", "YYYY DDD", "!does not exist"},
			{"2024-13", "YYYY-MM", "!does not exist"}, {"2024-01 24", "YYYY-MM HH24", "!does not exist"}, {"2024-01 13", "YYYY-MM HH", "!does not exist"},
			{"2024-01 86400", "YYYY-MM SSSSS", "!does not exist"}, {"0000-01", "YYYY-MM", "!4712 BC"}, {"9999999", "J", "!9999"}, {"1", "J", "!before the year 1"},
			{"2024-01", "YYYY-MM-DD", mismatch}, {"2024-01-01 10:00", "YYYY-MM-DD", "!goes on"}, {"2 2024-05-05", "D YYYY-MM-DD", "!day of the week"},
			{"05-MAY-24", "", "!ISO"}, {"2024-05-05T01:02:03.5", "", "!ISO"}, {"2024-05-05T01:02Z", "", "!ISO"},
		},
		Timestamp: {{"2024-05 09.25", "YYYY-MM SS.FF", "2024-05-01T00:00:09.25"}, {"2024-05 09.255", "YYYY-MM SS.FF2", "!goes on"}},
		Zoned: {
			{"2024-01-01 01 -00:30", "YYYY-MM-DD HH24 TZH:TZM", "2024-01-01T01:00:00-00:30"}, {"2024-01-01T01:00:00.5+05:30", "", "2024-01-01T01:00:00.5+05:30"},
			{"2024-01-01T01:00Z", "", "2024-01-01T01:00:00+00:00"}, {"2024-01-01T01:00", "", "!ISO"},
		},
	} {
		for _, c := range cases {
			if kind == Date && c[2][0] != '!' {
				c[2] += ":00"
			}
			got, err := asText(must(CompileDateReader(c[1], kind)).Parse([]byte("@"), []byte(c[0])))
			check(t, c[0]+" by "+c[1], got, err, c[2])
		}
	}
}

func TestDateModelsRefused(t *testing.T) {
	for model, cause := range map[string]string{
		"DDTH": "element TH", "YEAR": "element YEAR", "YYY": "element YYY", "DS": "element DS", "TZR": "element TZR", "W": "element W",
		"DD ZZ": "at character 4", `DD"T`: "not closed", "SS.FF3": "no fraction", "TZH": "no time zone", "FM": "nothing",
	} {
		_, err := CompileDateWriter(model, Date, 0)
		check(t, model, []byte("@"), err, "!"+cause)
	}
	for model, cause := range map[string]string{
		"HH24:MI": "lacks the year", "YYYY": "lacks the year or the month", "FX": "lacks", "YYYY-MM Q": "Q, which can be written", "IYYY-MM": "IYYY, which",
		"YYYY-MM-DD HH:MM": "both MM and MM", "YYYY-MM HH24 AM": "both HH24 and AM", "J DD": "both J and DD", "YYYY-MM AM": "without an hour",
	} {
		_, err := CompileDateReader(model, Date)
		check(t, model, []byte("@"), err, "!"+cause)
	}
}

func TestRoundAndTrunc(t *testing.T) {
	for _, c := range [][4]string{
		{"2000-10-27", "YEAR", "2000-01-01", "2001-01-01"}, {"2024-06-30T23:59", "yyyy", "2024-01-01", "2024-01-01"}, {"2024-07-01", "Y", "2024-01-01", "2025-01-01"},
		{"2000-10-27", "CC", "1901-01-01", "2001-01-01"}, {"2050-12-31", "CC", "2001-01-01", "2001-01-01"}, {"2051-01-01", "CC", "2001-01-01", "2101-01-01"},
		{"2024-05-15T23:59", "Q", "2024-04-01", "2024-04-01"}, {"2024-11-16", "Q", "2024-10-01", "2025-01-01"},
		{"2024-02-15T23:59", "MM", "2024-02-01", "2024-02-01"}, {"2024-02-16", "MON", "2024-02-01", "2024-03-01"}, {"-0043-03-16", "MM", "-0043-03-01", "-0043-04-01"},
		{"2021-01-03", "IYYY", "2019-12-30", "2021-01-04"}, {"2021-06-30", "IYYY", "2021-01-04", "2021-01-04"},
		{"2024-05-08T11:59", "DAY", "2024-05-05", "2024-05-05"}, {"2024-05-08T12:00", "D", "2024-05-05", "2024-05-12"},
		{"2024-05-05", "IW", "2024-04-29", "2024-05-06"}, {"2023-01-13", "WW", "2023-01-08", "2023-01-15"}, {"2024-05-09", "W", "2024-05-08", "2024-05-08"},
		{"2024-12-31T12:00", "", "2024-12-31", "2025-01-01"}, {"1582-10-04T12:00", "DD", "1582-10-04", "1582-10-15"},
		{"2024-05-05T23:30", "HH", "2024-05-05T23:00", "2024-05-06"}, {"2024-05-05T10:00:29.9", "MI", "2024-05-05T10:00", "2024-05-05T10:00"},
		{"9999-12-31T12:00", "DD", "9999-12-31", "!9999"}, {"-0043-03-16", "IW", "!before the year 1", "!before the year 1"},
	} {
		u := must(CompileUnit(c[1]))
		for i, apply := range []func(dst, stored []byte, offset int) ([]byte, error){u.Trunc, u.Round} {
			want := c[2+i]
			if want[0] != '!' {
				want = string(must(decode.AppendDateTime(nil, stored(want))))
			}
			got, err := asText(apply([]byte("@"), stored(c[0]), 0))
			check(t, fmt.Sprint(c[:2], i), got, err, want)
		}
	}
	if _, err := CompileUnit("SS"); err == nil || !strings.Contains(err.Error(), "not a unit") {
		t.Errorf("SS as a unit: %v", err)
	}
}

func TestEveryDayIsCounted(t *testing.T) {
	m := moment{Year: 1, Month: 1, Day: 1}
	for n := firstCountedDay; m.Year <= 2500; n++ {
		var back moment
		if back.setDayNumber(n); m.dayNumber() != n || back != m {
			t.Fatalf("%v has the number %d, and %d is %v", m, m.dayNumber(), n, back)
		}
		if m.Year > 1583 {
			day := time.Date(m.Year, time.Month(m.Month), m.Day, 0, 0, 0, 0, time.UTC)
			wantYear, wantWeek := day.ISOWeek()
			if m.weekday() != int(day.Weekday()) || m.isoYear() != wantYear || (&element{field: isoWeek}).number(&m, 0) != wantWeek {
				t.Fatalf("%v is not a %v in week %d of %d", m, day.Weekday(), wantWeek, wantYear)
			}
		}
		m.Year, m.Month, m.Day = decode.NextDay(m.Year, m.Month, m.Day)
	}
}

func TestNothingIsAllocated(t *testing.T) {
	const model = "Day DD-Mon-YYYY HH:MI:SS.FF AM TZH:TZM"
	number, hex := must(CompileNumber("$9,999.00")), must(CompileNumber("XXXX"))
	writer, iso, reader := must(CompileDateWriter(model, Zoned, 6)), must(CompileDateWriter("", Zoned, 6)), must(CompileDateReader(model, Zoned))
	a, b, value, day := make([]byte, 0, 99), make([]byte, 0, 99), []byte("1234.5"), stored("2024-05-05T15:04:09.5")
	if n := testing.AllocsPerRun(10, func() {
		must(number.Parse(b, must(number.Format(a, value))))
		must(hex.Parse(b, must(hex.Format(a, value))))
		must(reader.Parse(b, must(writer.Format(a, day, 3600))))
		must(iso.Format(a, must(toMonday.Round(b, day, 0)), 0))
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
