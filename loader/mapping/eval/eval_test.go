package eval

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
)

func TestAbsentIsNeverNull(t *testing.T) {
	r := newRig(t)
	outcome := func(got string, err error) string {
		if absent, ok := errors.AsType[Absent](err); ok {
			return "needs " + r.Columns[absent.Column].Name
		} else if err != nil {
			return err.Error()
		}
		return got
	}
	lines(t, `
		GONE = 1 → needs GONE
		GONE IS NULL → needs GONE
		NOT GONE + 1 IS NULL → needs GONE
		GONE = 1 OR ID = 7 → true
		ID = 7 OR GONE = 1 → true
		GONE = 1 AND ID = 8 → false
		GONE = 1 AND ID = 7 → needs GONE
		GONE = 1 OR NONUMBER = 1 → needs GONE
		GONE = 1 AND NONUMBER = 1 → false
		NOT (GONE = 1 AND NONUMBER = 1) → needs GONE
		1 / ZERO = 1 AND LOST = 'a' → needs LOST
		ID IN (GONE, 7) → true
		ID NOT IN (GONE, 8) → needs GONE
		GONE IN (1, 2) → needs GONE
		ID BETWEEN GONE AND 6 → false
		LOST LIKE 'a%' → needs LOST`, func(text, want string) {
		holds, err := r.compile(t, text, Condition).Holds(nil, r.now)
		if got := outcome(fmt.Sprint(holds), err); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	})
	lines(t, `
		GONE → needs GONE
		FIRST || LOST → needs LOST
		NVL(GONE, 0) → needs GONE
		NVL(NOTEXT, LOST) → needs LOST
		NVL(ID, GONE) → 7
		GONE * NONUMBER → NULL
		SUBSTR(NOTEXT, GONE) → NULL
		REPLACE(FIRST, 'e', LOST) → needs LOST
		MASK_HASH(LOST) → needs LOST
		NULLIF(ID, GONE) → needs GONE
		DECODE(ID, 7, 1, GONE, GONE, GONE) → 1
		DECODE(GONE, NULL, 1, 2) → needs GONE
		CASE WHEN ID = 8 THEN LOST ELSE LAST END → King
		CASE WHEN GONE = 1 THEN 1 ELSE 2 END → needs GONE
		GONE = 1 AND NONUMBER = 1 → needs GONE`, func(text, want string) {
		if got := outcome(r.shown(r.compile(t, text, Value))); got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	})
}

func TestRowsDoNotLeakIntoEachOther(t *testing.T) {
	r := newRig(t)
	p := r.compile(t, `CASE OLD.ID + 0 WHEN ID THEN 'same' ELSE 'other' END || CASE WHEN LAST LIKE OLD."Mixed" THEN '!' END`, Value)
	old := slices.Clone(r.now)
	old[0], old[r.find("Mixed")] = r.now[1], change.Bytes([]byte("Q%"))
	var got []byte
	for _, old := range [][]change.Value{r.now, old, nil, r.now} {
		var err error
		if got, err = p.Append(append(got, ' '), old, r.now); err != nil {
			t.Fatal(err)
		}
	}
	if want := " same! other other same!"; string(got) != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if want := []int{0, r.find("LAST"), r.find("Mixed")}; !slices.Equal(p.Inputs, want) {
		t.Errorf("the inputs are %v, want %v", p.Inputs, want)
	}
}

func TestBareColumnsPassThrough(t *testing.T) {
	r := newRig(t)
	for name, want := range map[string]string{
		"WESTERN": "\x80 \xe9t\xe9", "BROKEN": "a\xff", "EXTENDED": strings.Repeat("ab", 10_000), "WHOLE": string(r.now[r.find("HIRED")].Data()),
	} {
		p := r.compile(t, name, Value)
		if got, err := p.Append(nil, nil, r.now); string(got) != want || err != nil || p.Result.Charset != r.Columns[r.find(name)].Charset {
			t.Errorf("%s: got %.20x, %v, as %+v", name, got, err, p.Result)
		}
	}
	if r.compile(t, "OLD.ID", Value).Result.NotNull {
		t.Error("OLD.ID is NULL in an insert, but its type is NOT NULL")
	}
}

func TestFingerprintIsStable(t *testing.T) {
	r := newRig(t)
	r.Find = func(name string) int { return map[string]int{"NUMBER_ONCE": 0, "AMOUNT": 1}[name] }
	const text = "mask_hash( (number_once)+ old.amount )"
	if got, want := r.compile(t, text, Value).Fingerprint(), "MASK_HASH(ID + OLD.AMOUNT) key 27ca3daa9554e394"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	r.MaskKey = []byte("another")
	if got := r.compile(t, text, Value).Fingerprint(); strings.HasSuffix(got, "27ca3daa9554e394") {
		t.Errorf("%q has not changed with the key", got)
	}
	if got := r.compile(t, "amount!=1", Condition).Fingerprint(); got != "AMOUNT <> 1" {
		t.Errorf("got %q", got)
	}
}

func TestRowErrorsQuoteNoValue(t *testing.T) {
	r := newRig(t)
	lines(t, `
		AMOUNT / ZERO → the operator /: division by zero; write NULLIF(divisor, 0) to get NULL
		BIG * 1E100 → the operator *: the number is too large, since a NUMBER stays below 1E+126
		ENDLESS + 1 → column ENDLESS NUMBER: an infinite NUMBER can only be compared
		DAMAGED > 1 → column DAMAGED NUMBER: not a valid NUMBER: its digits are malformed
		UPPER(BROKEN) → column BROKEN VARCHAR2(20): not valid text in the character set AL32UTF8
		LAST > 1 → the operator >: the text is not a number; correct it, or test it first with REGEXP_LIKE
		TO_DATE(LAST, '"secret"YYYYMM') → TO_DATE: the text does not match its date format at a part in double quotes
		TO_NUMBER(LAST, '999') → TO_NUMBER: the text does not match its number format
		TO_DATE(LAST, 'YYYYMM') → TO_DATE: the text does not match its date format at "YYYY"
		TO_CHAR(AMOUNT, '99') → TO_CHAR: the number has more digits before the point than its format
		EXTENDED || EXTENDED → the operator ||: the result is longer than 32767 bytes; shorten it with SUBSTR
		LPAD(LAST, 40000) → LPAD: the result is longer than 32767 bytes; shorten it with SUBSTR
		REPLACE(EXTENDED, 'a', EXTENDED) → REPLACE: the result is longer than 32767 bytes; shorten it with SUBSTR
		TRIM(LAST FROM FIRST) → TRIM: it takes one character to remove; LTRIM and RTRIM take several
		INSTR(LAST, 'a', 1, ZERO) → INSTR: the occurrence must be 1 or more
		REGEXP_LIKE(LAST, LAST || '(') → REGEXP_LIKE: the regular expression is not valid: missing closing )
		CAST(LAST AS VARCHAR2(3)) → CAST: the value is longer than the type, and would be cut; make the type longer, or cut it with SUBSTR
		CAST(FULL AS VARCHAR2(3 BYTE)) → CAST: the value is longer than the type, and would be cut; make the type longer, or cut it with SUBSTR
		CAST(GUID AS RAW(1)) → CAST: the value is longer than the type, and would be cut; make the type longer, or cut it with SUBSTR
		CAST(LAST AS RAW(9)) → CAST: the text is not a RAW; write two hexadecimal digits for each byte
		CAST(NINES AS NUMBER(2)) → CAST: the number has more digits than the type; give the type more precision
		CAST(DOUBLE / 0 AS NUMBER) → CAST: a NUMBER cannot hold NaN or infinity; test for it first, or keep the binary type
		CAST(LAST AS BINARY_DOUBLE) → CAST: the value is not a number in the range of the binary type
		HIRED + BIG → the operator +: the date is not between 4712 BC and the year 9999
		HIRED + 3000000 → the operator +: the date is not between 4712 BC and the year 9999
		HIRED - 800000 → the operator -: the date is before the year 1, where days and weeks are not counted
		HIRED + INTERVAL '2' MONTH → the operator +: the month has no such day; add days instead, or TRUNC the date to its month first`, func(text, want string) {
		if got, err := r.compile(t, text, Value).Append([]byte("kept"), nil, r.now); fmt.Sprint(err) != want || string(got) != "kept" {
			t.Errorf("%s → %v", text, err)
		}
	})
}

func TestTextThatIsNoNumber(t *testing.T) {
	for _, text := range []string{"1,000", ".", " ", "1e", "- 1", "1e126", strings.Repeat("1", 500)} {
		if _, err := parseNumber([]byte(text)); err == nil {
			t.Errorf("%q is read as a number", text)
		}
	}
}

func TestCompileErrors(t *testing.T) {
	r := newRig(t)
	r.MaskKey = nil
	lines(t, `
		AMOUNTS > 1 → 0: unknown column AMOUNTS; did you mean AMOUNT?
		mixed IS NULL → 0: unknown column MIXED; did you mean "Mixed"?
		"secret" = 1 → 0: unknown column "secret"; name a column of the table, and put text in single quotes
		ID → 0: a condition belongs here, not a value of the type NUMBER; compare it with =, <, IN, LIKE or IS NULL
		ID = 1 AND LAST → 11: a condition belongs here, not a value of the type text; compare it with =, <, IN, LIKE or IS NULL
		NOTES = 'a' → 0: NOTES is a CLOB, which may be larger than memory; only IS NULL and IS NOT NULL can test it
		ID = 'secret' → 5: the operator =: the text is not a number; correct it, or test it first with REGEXP_LIKE
		ID = 1 / 0 → 7: the operator /: division by zero; write NULLIF(divisor, 0) to get NULL
		ID = 1E126 → 5: this number is out of range; a NUMBER lies between 1E-130 and 1E+126
		ID = 1E-131 → 5: this number is out of range; a NUMBER lies between 1E-130 and 1E+126
		ID = 1E39f → 5: the value is not a number in the range of the binary type
		HIRED > '31-JAN-24' → 8: text cannot stand for a date, since Oracle would read it by the session's format; write DATE '2026-01-31', or TO_DATE(text, format)
		HIRED > LAST → 8: text cannot stand for a date, since Oracle would read it by the session's format; write DATE '2026-01-31', or TO_DATE(text, format)
		HIRED > 1 → 8: the operator > cannot mix DATE with NUMBER; give both the same type
		HIRED > DATE '2023-02-29' → 8: this is not a day of the calendar; write it as in DATE '2026-01-31'
		HIRED > DATE '1582-10-10' → 8: this is not a day of the calendar; write it as in DATE '2026-01-31'
		STAMP > TIMESTAMP '2024-01-01 00:00:00 US/Pacific' → 8: this is not a time of the calendar; write it as in TIMESTAMP '2026-01-31 23:59:00.5', and any zone as an offset such as +01:00
		ZONED > HIRED → 8: only one of these times has a zone, and Oracle would take the other's from the session; write it as in TIMESTAMP '2026-01-31 00:00:00 +01:00', or drop the zone with CAST(value AS TIMESTAMP)
		SPAN > INTERVAL '1 24' DAY TO HOUR → 7: this is not an interval; write it as in INTERVAL '90' MINUTE, INTERVAL '1 12:30:00.5' DAY TO SECOND or INTERVAL '2-6' YEAR TO MONTH
		SPAN > INTERVAL '1' SECOND TO HOUR → 7: this is not an interval; write it as in INTERVAL '90' MINUTE, INTERVAL '1 12:30:00.5' DAY TO SECOND or INTERVAL '2-6' YEAR TO MONTH
		SPAN > MONTHS → 7: the operator > cannot mix INTERVAL DAY TO SECOND with INTERVAL YEAR TO MONTH; give both the same type
		HIRED + HIRED → 6: the operator + cannot take DATE and DATE; add days or an INTERVAL to a date, or subtract a date from another
		HIRED * 2 → 0: the operator * needs a number here, not DATE
		COALESCE(ID, 'none') → 13: the results of COALESCE mix text and numbers; convert some with TO_CHAR or TO_NUMBER
		TRIM('ab' FROM LAST) → 5: TRIM: it takes one character to remove; LTRIM and RTRIM take several
		INSTR(LAST, 'a', 1, 0) → 20: INSTR: the occurrence must be 1 or more
		LAST LIKE 'a' ESCAPE 'ab' → 10: LIKE: the ESCAPE of a LIKE must be one character
		REGEXP_LIKE(LAST, 'secret(') → 18: REGEXP_LIKE: the regular expression is not valid: missing closing )
		REGEXP_REPLACE(LAST, 'a', 'b', 0) → 0: REGEXP_REPLACE: the position of REGEXP_REPLACE must be 1 or more
		TO_CHAR(ID, LAST) → 12: the format of TO_CHAR must be a constant text; choose between formats with CASE
		TO_CHAR(ID, '9Z') → 12: TO_CHAR: the number format has the element "Z", which is not supported (9 0 . , D G $ S MI PR FM X EEEE are)
		TO_CHAR(HIRED, 'DD hunter2') → 15: TO_CHAR: the date format has no known element at character 4; text goes between double quotes
		HIRED > DATE '0000-01-01' → 8: this is not a day of the calendar; write it as in DATE '2026-01-31'
		TO_CHAR(GUID, '9') → 8: TO_CHAR takes no format for RAW; leave it out
		TO_DATE(LAST, 'DD') → 14: TO_DATE: the date format lacks the year or the month, which Oracle would take from the day of the run
		TO_DATE(HIRED) → 8: TO_DATE reads text, and this is a DATE already; write CAST(value AS DATE) or TRUNC(value)
		TRUNC(HIRED, 'FORTNIGHT') → 13: TRUNC: this is not a unit of a date (CC, YYYY, IYYY, Q, MM, WW, IW, W, DAY, DD, HH and MI are)
		CAST(ID AS VARCHAR2) → 11: CAST has no type VARCHAR2; write VARCHAR2(n), CHAR(n), NUMBER, NUMBER(p,s), INTEGER, BINARY_FLOAT, BINARY_DOUBLE, DATE, TIMESTAMP(n), TIMESTAMP(n) WITH TIME ZONE, RAW(n) or BOOLEAN
		CAST(ID AS NUMBER(39)) → 11: CAST has no type NUMBER(39); write VARCHAR2(n), CHAR(n), NUMBER, NUMBER(p,s), INTEGER, BINARY_FLOAT, BINARY_DOUBLE, DATE, TIMESTAMP(n), TIMESTAMP(n) WITH TIME ZONE, RAW(n) or BOOLEAN
		CAST(ID AS DATE) → 5: CAST cannot make DATE of NUMBER; go by way of TO_CHAR, or use CASE
		CAST(HIRED AS TIMESTAMP WITH TIME ZONE) → 5: this time has no zone, and Oracle would take one from the session; write CAST(TO_CHAR(value) || '+01:00' AS TIMESTAMP WITH TIME ZONE)
		MASK_HASH(ID) → 0: MASK_HASH needs a secret key; add a line Mask_Key~SECRET`, func(text, want string) {
		n, err := expression.NewParser().Parse(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		_, err = Condition(n, r.Scope)
		if mistake, ok := errors.AsType[*expression.Error](err); !ok {
			t.Errorf("%s: got %v", text, err)
		} else if got := fmt.Sprintf("%d: %s", mistake.Offset, mistake.Text); got != want {
			t.Errorf("%s → %s", text, got)
		}
	})
}

// Each of these uses its first part twice, which must not double the work at each level.
func TestNestingStaysLinear(t *testing.T) {
	r := newRig(t)
	for _, form := range []string{"NULLIF(%s, 0)", "DECODE(%s, ZERO, 0, ID, 7)", "CASE %s WHEN 0 THEN 0 WHEN 7 THEN 7 END", "CASE WHEN %s BETWEEN 1 AND 9 THEN 7 END", "CASE WHEN %s IN (ZERO, 7) THEN 7 END"} {
		text := "ID"
		for range expression.MostNesting - 1 {
			text = fmt.Sprintf(form, text)
		}
		if got, err := r.shown(r.compile(t, text, Value)); got != "7" || err != nil {
			t.Errorf("%s: got %s, %v", form, got, err)
		}
	}
}

func TestLongList(t *testing.T) {
	r := newRig(t)
	var list strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&list, "%d, ", 9000-2*i)
	}
	for value, want := range map[string]bool{"ID": false, "ID + 1": true, "-ID - 1": true} {
		if got, err := r.compile(t, value+" IN ("+list.String()+"0)", Condition).Holds(nil, r.now); got != want || err != nil {
			t.Errorf("%s: got %v, %v", value, got, err)
		}
	}
}

// typicalRow evaluates a filter and two computed columns.
func typicalRow(t testing.TB) func() {
	r := newRig(t)
	filter := r.compile(t, "STATUS <> 'X' AND AMOUNT > 10", Condition)
	name, gross := r.compile(t, "FIRST || ' ' || LAST", Value), r.compile(t, "ROUND(AMOUNT * 1.19, 2)", Value)
	var buffer []byte
	return func() {
		holds, err := filter.Holds(nil, r.now)
		if err == nil {
			buffer, err = name.Append(buffer[:0], nil, r.now)
		}
		if err == nil {
			buffer, err = gross.Append(buffer, nil, r.now)
		}
		if !holds || err != nil {
			t.Fatal(holds, err)
		}
	}
}

func TestTypicalRowDoesNotAllocate(t *testing.T) {
	if count := testing.AllocsPerRun(100, typicalRow(t)); count > 0 {
		t.Errorf("%v allocations", count)
	}
}

func BenchmarkFilterAndTwoColumns(b *testing.B) {
	evaluate := typicalRow(b)
	for b.Loop() {
		evaluate()
	}
}

func BenchmarkExpressions(b *testing.B) {
	r := newRig(b)
	for _, text := range []string{"ID IN (1, 3, 5, 7, 9)", "HIRED >= DATE '2020-01-01'", "LAST LIKE 'K%'", "UPPER(FIRST)", "SUBSTR(FIRST, 2, 3)", "ROUND(AMOUNT / 1.19, 2)", "TO_CHAR(HIRED, 'YYYYMM')", "MASK_HASH(LAST)"} {
		b.Run(text, func(b *testing.B) {
			p := r.compile(b, text, Value)
			var buffer []byte
			for b.Loop() {
				buffer, _ = p.Append(buffer[:0], nil, r.now)
			}
		})
	}
}
