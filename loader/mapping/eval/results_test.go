package eval

import (
	"strings"
	"testing"
)

// results checks values that follow from Oracle's documented rules. No Oracle has confirmed them.
func results(t *testing.T, table string) {
	t.Helper()
	r := newRig(t)
	lines(t, table, func(text, want string) {
		p := r.compile(t, text, Value)
		for range 2 { // the second time, buffers are in use
			if got, err := r.shown(p); got != want || err != nil {
				t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
				return
			}
		}
	})
}

func TestLogicHasThreeValues(t *testing.T) {
	results(t, `
		NONUMBER = NONUMBER → NULL
		NOT NONUMBER = 1 → NULL
		NONUMBER = 1 OR ID = 7 → true
		NONUMBER = 1 OR ID = 8 → NULL
		NONUMBER = 1 AND ID = 7 → NULL
		NONUMBER = 1 AND ID = 8 → false
		NOT NOT ID = 7 AND - -ID = 7 → true
		ID = 7 OR ID = 8 AND ID = 9 → true
		'' IS NULL AND FIRST IS NOT NULL AND NOTEXT || '' IS NULL → true
		FIRST <> '' → NULL
		NOTES IS NULL → false
		OLD.ID IS NULL AND OLD.NOTES IS NULL → true
		ID IN (9, 7.0, 8) → true
		ID IN (1, NULL) → NULL
		ID IN (7, NULL) → true
		ID NOT IN (1, NULL) → NULL
		ID NOT IN (1, 2, AMOUNT) → true
		ID + 1 IN (ID, '8') → true
		DIGITS IN ('10', 11) → false
		DIGITS IN ('x', 10) → true
		ID BETWEEN 7 AND 8 AND ID NOT BETWEEN 8 AND 7 → true
		ID BETWEEN 8 AND NULL → false
		ID BETWEEN 6 AND NULL → NULL
		ACTIVE AND ACTIVE > FALSE → true
		(ID > 1) = ACTIVE → true`)
}

func TestComparisons(t *testing.T) {
	results(t, `
		ID != 8 AND ID ^= 6 AND ID <> 1 AND ID <= 7 AND ID >= 7 AND NOT ID < 7 AND NOT ID > 7 → true
		NINES < -99.8 AND NINES > -99.91 AND NINES > -100 AND NINES < ZERO AND BIG < ENDLESS → true
		DIGITS > 9 → true
		DIGITS > '9' → false
		CODE = 'King' AND 'a' = 'a  ' AND UPPER(CODE) = 'KING' AND CODE IN ('x', 'King ') → true
		CODE = LAST OR LAST = 'King ' OR LAST IN ('King ') → false
		CODE > LAST AND 'a' > 'B' AND 'ab' > 'a ' → true
		'a' > 'a	' → true
		WESTERN = NATIONAL AND WESTERN = '€ été' → true
		HIRED = WHOLE AND HIRED < STAMP AND HIRED > DATE '2024-07-31' AND HIRED = '2024-07-31T23:30:15' → true
		ZONED = LOCAL AND ZONED = TIMESTAMP '2024-07-31 15:30:15.987654 -8:00' AND LOCAL IN ('2024-07-31T23:30:15.987654Z') → true
		DATE '-4712-01-01' < HIRED AND DATE '-0044-03-15' = TO_DATE('44-03-15 BC', 'YYYY-MM-DD BC') → true
		TO_CHAR(TIMESTAMP '-0001-12-31 23:00:00', 'SYYYY') → -0001
		DATE '-0044-03-15' < DATE '-0043-01-01' AND DATE '-0043-01-01' < DATE '0001-01-01' → true
		SPAN = INTERVAL '25:30' HOUR TO MINUTE AND SPAN > INTERVAL '-2' DAY AND MONTHS < INTERVAL '-1-1' YEAR TO MONTH → true
		SINGLE = 0.1 AND SINGLE <> 0.1d AND DOUBLE < -2 → true
		DOUBLE * 0 = 0 AND 0d / 0 > 1d / 0 AND 0d / 0 = -(0d / 0) → true
		GUID = '0abc' AND GUID < 'B00' → true
		PLACE = 'AAAAABAAAAAAAACAAD' → true
		LAST LIKE 'K_n%' AND LAST NOT LIKE 'k%' AND CODE NOT LIKE 'King' AND LAST LIKE "Mixed" AND ID LIKE '7' → true
		"Mixed" LIKE 'K\%' ESCAPE '\' AND LAST NOT LIKE 'K\%' ESCAPE '\' → true
		LAST LIKE '' → NULL
		LAST LIKE '%' ESCAPE NULL → NULL
		REGEXP_LIKE(FIRST, '^Ste(v|ph)en$') AND REGEXP_LIKE(LAST, 'KING', 'i') AND NOT REGEXP_LIKE(LAST, FIRST, NULL) → true`)
}

func TestNumbers(t *testing.T) {
	results(t, `
		0.1 + 0.2 → 0.3
		2 + 3 * -ID - -1 → -18
		1 / 3 → 0.`+strings.Repeat("3", 40)+`
		10 / 3 → 3.`+strings.Repeat("3", 38)+`
		-2 / 3 → -0.`+strings.Repeat("6", 39)+`7
		1 / 3 * 3 → 0.`+strings.Repeat("9", 40)+`
		BIG + 0.5 → 1`+strings.Repeat("0", 40)+`
		BIG + 0.4 - BIG → 0
		9223372036854775807 + 1 → 9223372036854775808
		1E-130 / 10 → 0
		1E125 / 1E124 → 10
		AMOUNT / 100 → 12.3456
		NINES / 0.08 → -1248.75
		DIGITS * '1e1' → 100
		TO_NUMBER(' -.50 ') || TO_NUMBER('+007') || TO_NUMBER('1.') || TO_NUMBER('15E-3') || TO_NUMBER('-0.0') || TO_NUMBER('0e999') → -.571.01500
		TO_NUMBER('1.`+strings.Repeat("0", 500)+`') → 1
		NONUMBER / 0 → NULL
		1 + 2 || 3 → 33
		ABS(-15) || ABS(NINES) || ABS(ID) → 1599.97
		MOD(11, 4) || MOD(11, -4) || MOD(-11, 4) || MOD(-11, -4) || MOD(ID, 0) → 33-3-37
		MOD(BIG, 0.7) → 0.2
		ROUND(15.193, 1) → 15.2
		ROUND(15.193, -1) → 20
		ROUND(1.5) || ROUND(2.5) || ROUND(-2.5) → 23-3
		ROUND(NINES) → -100
		ROUND(AMOUNT * 1.19, 2) → 1469.13
		ROUND(ID / -8, 2) || TRUNC(ID / -8, 2) || ROUND(-ID / 14) || ROUND(NONUMBER / ID) → -.88-.87-1
		ROUND(AMOUNT, 1.9) → 1234.6
		ROUND(AMOUNT, -1E20) || ROUND(AMOUNT, 1E20) → 01234.56
		ROUND(AMOUNT, NULL) → NULL
		TRUNC(15.79, 1) → 15.7
		TRUNC(15.79, -1) → 10
		TRUNC(NINES) → -99
		DOUBLE * 2 + 1 → -4
		DOUBLE / ZERO → -Infinity
		SINGLE + 0.2 → 0.3
		0.1d + 0.2 → 0.30000000000000004
		ROUND(DOUBLE) || TRUNC(DOUBLE) || ABS(DOUBLE) || -DOUBLE || MOD(DOUBLE, 2) || ROUND(DOUBLE, 0) → -2-22.52.5-0.5-3`)
}

func TestText(t *testing.T) {
	results(t, `
		FIRST || ' ' || NOTEXT || LAST → Steven King
		CONCAT(CODE, 0.5) || -0.5 || GUID || ACTIVE → King  .5-.50ABCTRUE
		'it''s' || q'[ '] ]' || n'é' → it's '] é
		UPPER(WESTERN) || LOWER('ÉA') || UPPER(FULL) → € ÉTÉéaⱯⱯ
		UPPER(FULL) → ⱯⱯ
		MINED || 'a' → €€€a
		LENGTH('CANDIDE') || LENGTH(NATIONAL) || LENGTH(CODE) || LENGTH(EXTENDED) → 75620000
		LENGTH('') → NULL
		SUBSTR('ABCDEFG', 3, 4) || SUBSTR('ABCDEFG', -5, 4) || SUBSTR('ABCDEFG', 0, 1.9) → CDEFCDEFA
		SUBSTR(WESTERN, 3) || SUBSTR(WESTERN, -5, 1) → été€
		SUBSTR(FULL, 1, 1) → ɐ
		SUBSTR(LAST, 5) || SUBSTR(LAST, -5) || SUBSTR(LAST, 1, 0) || SUBSTR(LAST, 1, -1) || SUBSTR(LAST, 1E99) || SUBSTR(LAST, 1, NULL) → NULL
		INSTR('CORPORATE FLOOR', 'OR', 3, 2) → 14
		INSTR('CORPORATE FLOOR', 'OR', -3, 2) → 2
		INSTR(WESTERN, 'é', -1) || INSTR('aaa', 'aa', 1, 2) || INSTR(LAST, 'K', 0) || INSTR(LAST, 'x') || INSTR(LAST, 'K', -9) → 52000
		LPAD('Page 1', 15, '*.') → *.*.*.*.*Page 1
		RPAD(ID, 4, 'é.') || LPAD(WESTERN, 3) || LPAD(ID, ID) → 7é.é€ é      7
		LPAD(LAST, 0) || RPAD(LAST, -1) || LPAD(LAST, 9, '') → NULL
		LTRIM('<=====>BROWNING<=====>', '<>=') || RTRIM('<=====>BROWNING<=====>', '<>=') → BROWNING<=====><=====>BROWNING
		TRIM(DIGITS) || TRIM(LEADING FROM DIGITS) || TRIM(TRAILING 'é' FROM WESTERN) || TRIM(0 FROM '00700') || TRIM(BOTH 'x' FROM 'xax') → 1010 € ét7a
		TRIM('  ') || TRIM(NULL FROM LAST) → NULL
		REPLACE('JACK and JUE', 'J', 'BL') → BLACK and BLUE
		REPLACE(LAST, 'in') || REPLACE(LAST, NULL, 'x') || REPLACE(LAST, 'K', '') → KgKinging
		REPLACE(FULL, 'ɐ', 'abc') → abcabc
		REGEXP_REPLACE('515.123.4567', '([[:digit:]]{3})\.([[:digit:]]{3})\.([[:digit:]]{4})', '(\1) \2-\3') → (515) 123-4567
		REGEXP_REPLACE(FIRST, 'E', '*', 1, 2, 'i') || REGEXP_REPLACE(LAST, '[aeiou]') || REGEXP_REPLACE(LAST, NULL, 'x') → Stev*nKngKing
		REGEXP_REPLACE(FULL, '(.+)', '\1\1\1') → ɐɐɐɐɐɐ`)
}

func TestChoices(t *testing.T) {
	results(t, `
		NVL(NOTEXT, 0.5) → .5
		NVL(NONUMBER, '0.50') → 0.5
		NVL(NONUMBER, DOUBLE) → -2.5
		NVL(OLD.HIRED, STAMP) → 2024-07-31T23:30:15.987654
		NVL(OLD.HIRED, '2000-01-01') → 2000-01-01T00:00:00
		CASE ID WHEN 1 THEN SINGLE WHEN 7 THEN AMOUNT ELSE DOUBLE END → 1234.56
		COALESCE(OLD.SINGLE, 16777217, DOUBLE) = 16777217 → true
		COALESCE(NULL, NONUMBER, AMOUNT, 1 / ZERO) → 1234.56
		NULLIF(ID, 7) → NULL
		NULLIF(ID + 1, NONUMBER) → 8
		NULLIF(CODE, 'King') → NULL
		DECODE(ID, 1, 'Southlake', 7, 'Seattle', 'Non domestic') → Seattle
		DECODE(ID, 1, 'Southlake') → NULL
		DECODE(NONUMBER, 1, 'one', NULL, 'none', 'other') || DECODE(NOTEXT, FIRST, 1, NOTEXT, 2) → none2
		DECODE(CODE, 'King', 'padded', 'exact') → exact
		DECODE(ID, 'x', 1, '07', 2, 7, 3) → 3
		DECODE(ID, 1, 'a', 0.5) → .5
		CASE CODE WHEN 'King' THEN 'padded' END → padded
		NULLIF(CODE, 'x') = 'King' AND COALESCE(OLD.CODE, CODE) = 'King' AND CASE WHEN ACTIVE THEN CODE END IN ('King') → true
		CASE WHEN ACTIVE THEN CODE ELSE '      ' END = 'King' AND CASE WHEN ACTIVE THEN NULL ELSE CODE END IS NULL → true
		CASE WHEN ACTIVE THEN CODE ELSE '-' END = 'King' OR COALESCE(CODE, LAST) = 'King' → false
		NVL(CODE, CODE) = 'King' OR DECODE(ID, 7, CODE) = 'King' → false
		DECODE(DIGITS, NULL, 'none', 10, 'ten', 'other') || DECODE(LAST, NULL, 'none', 10, 'ten', 'other') → otherother
		CASE NONUMBER WHEN NULL THEN 1 ELSE 2 END → 2
		CASE WHEN ZERO <> 0 THEN 1 / ZERO WHEN NONUMBER = 1 THEN 2 WHEN ACTIVE THEN 3 END → 3
		1 / ZERO > 1 AND ZERO <> 0 → false`)
}

func TestDates(t *testing.T) {
	results(t, `
		DATE '1582-10-04' + 1 → 1582-10-15T00:00:00
		DATE '1500-03-01' - 1 → 1500-02-29T00:00:00
		DATE '1900-3-1' - 1 → 1900-02-28T00:00:00
		1 / 3 + HIRED → 2024-08-01T07:30:15
		STAMP - 1.5 → 2024-07-30T11:30:15
		ZONED + 0 → 2024-08-01T01:30:15
		DATE '9999-12-31' - 3652060 → 0001-01-01T00:00:00
		HIRED + NULL → NULL
		DATE '2024-03-01' - DATE '2024-02-28' → 2
		TRUNC(HIRED) + 0.25 - '2024-08-01' → -0.75
		STAMP - DATE '2024-08-02' → -P1DT0H29M44.012346S
		ZONED - LOCAL → P0DT0H0M0S
		HIRED + SPAN → 2024-08-02T01:00:15
		HIRED + MONTHS → 2023-05-31T23:30:15
		STAMP + INTERVAL '0.012346' SECOND → 2024-07-31T23:30:16
		STAMP - INTERVAL '1 23:30:15.99' DAY TO SECOND → 2024-07-29T23:59:59.997654
		ZONED + INTERVAL '6' MONTH → 2025-02-01T01:30:15.987654+02:00
		ROUND(DATE '2000-10-27', 'YEAR') → 2001-01-01T00:00:00
		TRUNC(DATE '1992-10-27', 'YEAR') → 1992-01-01T00:00:00
		ROUND(STAMP) → 2024-08-01T00:00:00
		TRUNC(LOCAL, 'MM') → 2024-08-01T00:00:00
		NVL(LOCAL, NULL) → 2024-08-01T01:30:15.987654+02:00`)
}

func TestConversions(t *testing.T) {
	results(t, `
		TO_CHAR(AMOUNT, 'FM9G999D0') || TO_CHAR(DIGITS, '000') || TO_CHAR(NINES) → 1,234.6 010-99.9
		TO_CHAR(ZONED, 'YYYY-MM-DD HH24:MI TZH:TZM') → 2024-08-01 01:30 +02:00
		TO_CHAR(HIRED) || ' ' || STAMP || ' ' || SPAN → 2024-07-31T23:30:15 2024-07-31T23:30:15.987654 P1DT1H30M0S
		TO_CHAR(NULL, 'YYYY') → NULL
		TO_NUMBER('100.00', '9G999D99') + TO_NUMBER(DIGITS) + TO_NUMBER(SINGLE) → 110.1
		TO_DATE('January 15, 1989, 11:00 A.M.', 'Month dd, YYYY, HH:MI A.M.') → 1989-01-15T11:00:00
		TO_DATE(20240229, 'YYYYMMDD') → 2024-02-29T00:00:00
		CAST(AMOUNT AS NUMBER(5,1)) → 1234.6
		CAST(AMOUNT AS NUMBER(2,-2)) → 1200
		CAST(DIGITS AS INTEGER) + CAST(DOUBLE AS INT) → 7
		CAST(ID AS CHAR(3)) || CAST(CODE AS VARCHAR2(5)) || CAST(WESTERN AS VARCHAR2(5)) → 7  King € été
		CAST(AMOUNT AS BINARY_FLOAT) || CAST('-inf' AS BINARY_DOUBLE) → 1234.56-Infinity
		CAST(STAMP AS DATE) → 2024-07-31T23:30:15
		CAST(STAMP AS TIMESTAMP(1)) → 2024-07-31T23:30:16
		CAST(ZONED AS TIMESTAMP(3)) → 2024-08-01T01:30:15.988
		CAST(LOCAL AS TIMESTAMP(0) WITH TIME ZONE) → 2024-08-01T01:30:16+02:00
		CAST(TO_CHAR(HIRED) || '+01:00' AS TIMESTAMP WITH TIME ZONE) → 2024-07-31T23:30:15+01:00
		CAST('2024-01-02' AS DATE) → 2024-01-02T00:00:00
		CAST('abc' AS RAW(2)) = GUID AND CAST(ID = 7 AS BOOLEAN) → true`)
}

func TestMaskHash(t *testing.T) {
	// The hash is that of test case 2 in RFC 4231.
	results(t, `
		MASK_HASH('what do ya want for nothing?') → 5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843
		MASK_HASH(NOTEXT) → NULL
		MASK_HASH(CODE) = MASK_HASH(LAST) AND MASK_HASH(WESTERN) = MASK_HASH(NATIONAL) → true
		MASK_HASH(ID / 14) = MASK_HASH('0.5') AND MASK_HASH(HIRED) = MASK_HASH(WHOLE) → true
		MASK_HASH(NULLIF(CODE, ' ')) = MASK_HASH(LAST) AND MASK_HASH(CASE WHEN ACTIVE THEN CODE END) = MASK_HASH(LAST) → true
		MASK_HASH(ZONED) = MASK_HASH(TIMESTAMP '2024-07-31 15:30:15.987654 -8:00') → true
		MASK_HASH(LOCAL) = MASK_HASH('2024-07-31T23:30:15.987654+00:00') → true
		MASK_HASH(12345678d) = MASK_HASH(12345678) AND MASK_HASH(0.00001f) = MASK_HASH(0.00001) → true
		MASK_HASH(DOUBLE / 0) = MASK_HASH('-Infinity') AND MASK_HASH(1d / 0) = MASK_HASH(ENDLESS) → true
		MASK_HASH(LAST || ' ') = MASK_HASH(LAST) → false`)
}

func TestResultTypesAreTight(t *testing.T) {
	r := newRig(t)
	lines(t, `
		NULL → VARCHAR2(1)
		CODE → CHAR(6)
		NATIONAL → NVARCHAR2(5)
		LOCAL → TIMESTAMP(6) WITH LOCAL TIME ZONE
		PLACE → ROWID
		'EU' → VARCHAR2(2)
		-12.50 → NUMBER(3,1)
		FIRST || ' ' || LAST → VARCHAR2(41 CHAR)
		WESTERN || ID || AMOUNT → VARCHAR2(23 CHAR)
		SUBSTR(FIRST, 2) → VARCHAR2(19 CHAR)
		SUBSTR(FIRST, -3) → VARCHAR2(3 CHAR)
		LPAD(ID, 8, '0') → VARCHAR2(8)
		REPLACE(FIRST, 'ab', 'xyz') → VARCHAR2(30 CHAR)
		MASK_HASH(ID) → VARCHAR2(64)
		TO_CHAR(HIRED, 'YYYYMM') → VARCHAR2(6)
		EXTENDED || EXTENDED → VARCHAR2(32767 CHAR)
		DECODE(ID, 1, 'one', 'several') → VARCHAR2(7)
		CAST(NULL AS VARCHAR2(10)) → VARCHAR2(10)
		CAST(1 AS NUMBER(10,2)) → NUMBER(10,2)
		CAST(1 AS NUMBER) → NUMBER
		-AMOUNT → NUMBER(10,2)
		AMOUNT + ID → NUMBER(11,2)
		ROUND(AMOUNT * 1.19, 2) → NUMBER(12,2)
		AMOUNT / 100 → NUMBER(10,4)
		AMOUNT / ID → NUMBER
		TRUNC(AMOUNT / ID, 2) → NUMBER(11,2)
		MOD(ID, 16) → NUMBER(2)
		ROUND(BIG, 2) → NUMBER
		NVL(AMOUNT, 0) → NUMBER(10,2)
		LENGTH(FIRST) → NUMBER(2)
		TRUNC(HIRED - HIRED) → NUMBER(8)
		STAMP - HIRED → INTERVAL DAY(7) TO SECOND(6)
		NVL(HIRED, STAMP) → TIMESTAMP(6)
		SINGLE + ID → BINARY_FLOAT
		ID > 1 → BOOLEAN`, func(text, want string) {
		if got := r.compile(t, text, Value).Result; got.Declared != want || got.Name != "" {
			t.Errorf("%s: got %+v, want %s", text, got, want)
		}
	})
}
