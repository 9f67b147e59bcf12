package expression

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

func lines(table string, check func(text, want string)) {
	for line := range strings.Lines(strings.TrimSpace(table)) {
		text, want, _ := strings.Cut(strings.TrimSpace(line), " → ")
		check(text, want)
	}
}

func parse(t *testing.T, text string) *Node {
	t.Helper()
	n, err := NewParser().Parse(text)
	if err != nil {
		t.Fatalf("%.60s: %v", text, err)
	}
	return n
}

func TestCanonicalText(t *testing.T) {
	lines(`
		((a))+(b*c) → A + B * C
		(a+b)*c-(d-e)/(f/g) → (A + B) * C - (D - E) / (F / G)
		a-(b+c) → A - (B + C)
		(a||b)||(c||d) → A || B || C || D
		(a+b)||(c+d)||e-f → A + B || (C + D) || E - F
		a and(b and c)or(d or e)or f → A AND B AND C OR D OR E OR F
		(a or b) and not (c and d) → (A OR B) AND NOT (C AND D)
		not not (a!=b) and c^=d → NOT NOT A <> B AND C <> D
		-(-a)*+-(b+1) → - -A * + -(B + 1)
		(a=b)=(c is not null) → (A = B) = (C IS NOT NULL)
		a not in(1,2,(3),4) or a not between b+1 and(c) → A NOT IN (1, 2, 3, 4) OR A NOT BETWEEN B + 1 AND C
		a not like'x%'escape'!' → A NOT LIKE 'x%' ESCAPE '!'
		old . größe$#||"ID"||"id"||"END"||"1A"||"USER" → OLD.GRÖßE$# || ID || "id" || "END" || "1A" || "USER"
		old||timestamp||day||cast||q → OLD || TIMESTAMP || DAY || CAST || Q
		q'[it's]'||N'a''b'||''||'"'||'--' → 'it''s' || 'a''b' || '' || '"' || '--'
		1e3+.5+1.+2f/* one */+3d -- two → 1E3 + .5 + 1. + 2F + 3D
		case when a then 1 when b then 2 when c then 3 else null end → CASE WHEN A THEN 1 WHEN B THEN 2 WHEN C THEN 3 END
		case a when 1 then true else false end → CASE A WHEN 1 THEN TRUE ELSE FALSE END
		decode(a,1,2,3,4,5) → DECODE(A, 1, 2, 3, 4, 5)
		trim(both from a)||trim(both'x'from a)||trim(leading from a)||trim(b from a) → TRIM(A) || TRIM('x' FROM A) || TRIM(LEADING FROM A) || TRIM(B FROM A)
		cast(a as number( 3, -2))||cast(a as varchar2(3 char)) → CAST(A AS NUMBER(3,-2)) || CAST(A AS VARCHAR2(3 CHAR))
		cast(a as timestamp(3)with time zone)-cast(a as timestamp with time zone) → CAST(A AS TIMESTAMP(3) WITH TIME ZONE) - CAST(A AS TIMESTAMP WITH TIME ZONE)
		date'2024-01-01'+interval'1 2'day(3)to hour → DATE '2024-01-01' + INTERVAL '1 2' DAY TO HOUR`, func(text, want string) {
		if got, again := parse(t, text).String(), parse(t, want).String(); got != want || again != want {
			t.Errorf("%s: got %s, then %s; want %s", text, got, again, want)
		}
	})
}

func TestWhatItUses(t *testing.T) {
	n := parse(t, "b -- first\r\n\u00a0|| mask_hash(old.\"a\") || b")
	if got := n.Columns(); !slices.Equal(got, []string{"B", "a"}) || !n.UsesOld() || !n.Calls("MASK_HASH") || n.Calls("B") {
		t.Errorf("%s uses %v", n, got)
	}
	if n := parse(t, "old || 'MASK_HASH'"); n.UsesOld() || n.Calls("MASK_HASH") {
		t.Errorf("%s uses more than it says", n)
	}
	if keywords, functions := Words(); !slices.Contains(keywords, "BETWEEN") || !slices.Contains(functions, "MASK_HASH") {
		t.Errorf("the words are %v and %v", keywords, functions)
	}
}

func mistake(text string) string {
	_, err := NewParser().Parse(text)
	if e, ok := errors.AsType[*Error](err); ok {
		return fmt.Sprintf("%d: %s", e.Offset, e.Text)
	}
	return fmt.Sprint(err)
}

func TestMistakes(t *testing.T) {
	lines(`
		/* */ → 0: the expression is empty; write one
		a = → 3: the expression ends too soon; a value belongs here
		a == 1 → 3: unexpected =; a value belongs here
		a = 1 and → 9: the expression ends too soon; a value belongs here
		(a = 1 → 6: the expression ends too soon; a closing parenthesis is missing
		a = 1) → 5: unexpected ); no parenthesis is open
		a 'secret' → 2: unexpected literal; an operator is missing before it
		a = 'it's secret' → 16: this quote is not closed; close it, and write a single quote within text twice
		a = 'top'secret'x' → 9: unexpected name; an operator is missing before it
		nvl(a b) → 6: unexpected name; an operator, a comma or a closing parenthesis belongs here
		1 < a < 2 → 6: unexpected <; join conditions with AND or OR
		a is 1 → 5: unexpected literal; write IS NULL or IS NOT NULL
		a not null → 6: unexpected NULL; write IS NOT NULL
		a in 1 → 5: unexpected literal; write IN (value, ...)
		a in () → 6: unexpected ); a value belongs here
		a between 1, 2 → 11: unexpected ,; write BETWEEN low AND high
		end = 1 → 0: unexpected END; a value belongs here, and a column of that name goes in double quotes
		case when a then 1 → 18: the expression ends too soon; write CASE [value] WHEN ... THEN ... [ELSE ...] END
		cast(a, date) → 6: unexpected ,; write CAST(value AS type)
		cast(a as) → 9: unexpected ); write a type, such as NUMBER(10,2) or VARCHAR2(20)
		cast(a as number(1.5)) → 10: the size of this type is not a whole number up to 32767; write one such as NUMBER(10,2)
		trim(a, b) → 6: unexpected ,; write TRIM([[LEADING, TRAILING or BOTH] [character] FROM] text)
		a + interval '1' week → 17: unexpected name; an interval's unit is YEAR, MONTH, DAY, HOUR, MINUTE or SECOND
		a /* b → 2: this comment is not closed; end it with */
		q'[secret' → 0: this q'...' text is not closed; write q'[text]', or with {}, (), <>, !!, ## or ||
		"" → 0: a name has 1 to 128 characters; text goes in single quotes
		new.a → 3: a column takes no prefix but OLD.; write its name alone
		a = :1 → 4: a bind variable is not allowed, since nothing would give it a value; write the value, or OLD.COLUMN for a column before an update
		a = ‘x’ → 4: this is a typographic quote; write ' around text and " around a name
		a = 1; → 5: an expression has no semicolon; remove it
		a % 2 → 2: % is not an operator; write MOD(number, divisor), or put a pattern in single quotes
		a && b → 2: this character has no meaning here; put text in single quotes, and write AND, OR and NOT as words
		where a = 1 → 0: WHERE is not part of an expression; write the condition alone
		a > sysdate → 4: SYSDATE is not allowed, since a row must give the same result whenever it is read; write a date such as DATE '2026-01-31', or add the VirtualColumn Commit_Time or Load_Time
		a in (select 1 from dual) → 6: a subquery is not allowed, since an expression sees one row of the log and no table; list the values with IN (...)
		count(*) → 0: COUNT is not allowed, since it needs many rows and an expression sees one; compute it in the target
		a = user → 4: USER is not allowed, since an expression runs outside any Oracle session; a VirtualColumn gives facts of the change
		rowid → 0: ROWID is not a column; the VirtualColumn DBKey gives it
		substring(a, 1) → 0: unknown function SUBSTRING; did you mean SUBSTR?
		xyzzy(a) → 0: unknown function XYZZY; the functions are ABS, CAST, COALESCE, CONCAT, DECODE, INSTR, LENGTH, LOWER, LPAD, LTRIM, MASK_HASH, MOD, NULLIF, NVL, REGEXP_LIKE, REGEXP_REPLACE, REPLACE, ROUND, RPAD, RTRIM, SUBSTR, TO_CHAR, TO_DATE, TO_NUMBER, TRIM, TRUNC, UPPER
		upper() → 0: UPPER takes 1 argument, not 0; write UPPER(text)
		nvl(a) → 0: NVL takes 2 arguments, not 1; write NVL(value, default)
		substr(a) → 0: SUBSTR takes 2 to 3 arguments, not 1; write SUBSTR(text, position [, length])
		coalesce(a) → 0: COALESCE takes 2 or more arguments, not 1; write COALESCE(value, value, ...)`, func(text, want string) {
		if got := mistake(text); got != want {
			t.Errorf("%s → %s", text, got)
		}
	})
}

// A parser that went back over parentheses would not finish.
func TestLimits(t *testing.T) {
	nested := func(depth int, core string) string {
		return strings.Repeat("(", depth) + core + strings.Repeat(")", depth)
	}
	for text, want := range map[string]string{
		nested(MostNesting, "a"):         "<nil>",
		nested(MostNesting, "a +"):       "103: unexpected ); a value belongs here",
		nested(MostNesting+1, "a"):       "100: parentheses and CASE nest more than 100 deep; flatten the expression",
		strings.Repeat("/* ", 100_000):   "0: this comment is not closed; end it with */",
		strings.Repeat(" ", MostBytes+1): "0: the expression is longer than 1048576 bytes; shorten it",
		"'\xe9'":                         "0: the expression is not valid UTF-8; save the file as UTF-8",
	} {
		if got := mistake(text); got != want {
			t.Errorf("%.20s: got %s, want %s", text, got, want)
		}
	}
}

func TestDepthOfOperations(t *testing.T) {
	parse(t, strings.Repeat("- ", mostDepth)+"a")
	parse(t, "a"+strings.Repeat("+a", mostDepth+1))
	const want = "more than 10000 signs or NOTs each take the result of the next; leave out those that cancel"
	if got := mistake(strings.Repeat("- ", mostDepth+1) + "a"); !strings.HasSuffix(got, want) {
		t.Errorf("got %q", got)
	}
}

func BenchmarkList(b *testing.B) {
	for _, size := range []int{1, 1000, 10_000, 100_000} {
		text := "a IN (" + strings.Repeat("'abcde', ", size) + "'z')"
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				if _, err := NewParser().Parse(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
