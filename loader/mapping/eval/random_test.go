package eval

import (
	"errors"
	"fmt"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/fuzz"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/require"
)

// stored rounds an exact value to 20 digits to base 100. It returns nil if that is too large.
func stored(exact *big.Rat) *big.Rat {
	if exact.Sign() == 0 {
		return exact
	}
	hundred, unit := big.NewRat(100, 1), big.NewRat(1, 1)
	least, _ := new(big.Rat).SetString("1e38")
	most, _ := new(big.Rat).SetString("1e40")
	digits := new(big.Rat).Abs(exact)
	for digits.Cmp(least) < 0 {
		digits.Mul(digits, hundred)
		unit.Quo(unit, hundred)
	}
	for digits.Cmp(most) >= 0 {
		digits.Quo(digits, hundred)
		unit.Mul(unit, hundred)
	}
	digits.SetString(digits.FloatString(0)) // which rounds half away from zero
	digits.Mul(digits, unit)
	if limit, _ := new(big.Rat).SetString("1e126"); digits.Cmp(limit) >= 0 {
		return nil
	} else if limit.SetString("1e-130"); digits.Cmp(limit) < 0 {
		return new(big.Rat)
	}
	return digits.Mul(digits, big.NewRat(int64(exact.Sign()), 1))
}

func TestArithmeticMatchesFractions(t *testing.T) {
	r, random := newRig(t), rand.New(rand.NewPCG(1, 2))
	whole := func(x *big.Rat) *big.Rat { return new(big.Rat).SetInt(new(big.Int).Quo(x.Num(), x.Denom())) }
	operations := map[string]func(z, a, b *big.Rat) *big.Rat{
		"BIG + ZERO": (*big.Rat).Add, "BIG - ZERO": (*big.Rat).Sub, "BIG * ZERO": (*big.Rat).Mul, "BIG / ZERO": (*big.Rat).Quo,
		"MOD(BIG, ZERO)": func(z, a, b *big.Rat) *big.Rat { return z.Sub(a, z.Mul(b, whole(z.Quo(a, b)))) },
		"ROUND(BIG, 3)":  func(z, a, _ *big.Rat) *big.Rat { z.SetString(a.FloatString(3)); return z },
		"ROUND(BIG / ZERO, 2)": func(z, a, b *big.Rat) *big.Rat {
			if quotient := stored(z.Quo(a, b)); quotient != nil {
				z.SetString(quotient.FloatString(2))
			}
			return z
		},
		"TRUNC(BIG)": func(_, a, _ *big.Rat) *big.Rat { return whole(a) },
	}
	programs := map[string]*Program{}
	for text := range operations {
		programs[text] = r.compile(t, text, Value)
	}
	draw := func(column string) *big.Rat {
		digits, alphabet := []byte("-1"[random.IntN(2):]), []string{"0123456789", "09", "9", "05"}[random.IntN(4)]
		for range random.IntN([]int{4, 20, 39}[random.IntN(3)]) {
			digits = append(digits, alphabet[random.IntN(len(alphabet))])
		}
		text := fmt.Sprintf("%se%d", digits, []int{0, random.IntN(20) - 15, random.IntN(217) - 130}[random.IntN(3)])
		value, err := model.Number(text)
		if err != nil {
			t.Fatal(err)
		}
		r.now[r.find(column)] = change.Bytes([]byte(value.Stored))
		exact, _ := new(big.Rat).SetString(text)
		return exact
	}
	for range require.Size(1500, 100_000) {
		a, b := draw("BIG"), draw("ZERO")
		for text, exact := range operations {
			want := stored(exact(new(big.Rat), a, b))
			shown, err := r.shown(programs[text])
			if got, _ := new(big.Rat).SetString(shown); want == nil && !errors.Is(err, errOverflow) || want != nil && (err != nil || got.Cmp(want) != 0) {
				t.Fatalf("%s of %v and %v: got %s, %v; want %v", text, a, b, shown, err, want)
			}
		}
	}
}

// checkAny holds any text to what must be true of all: its canonical form means the same, its value
// fits its type, and a value that was found without an absent column is the same with it.
func (r *rig) checkAny(t *testing.T, text string) (evaluated bool) {
	n, err := r.parser.Parse(text)
	if err != nil {
		return false
	}
	p, err := Value(n, r.Scope)
	if mistake, ok := errors.AsType[*expression.Error](err); ok && mistake.Offset < len(text) {
		return false
	} else if err != nil {
		t.Fatalf("%s: %#v", text, err)
	}
	got, err := r.shown(p)
	if errors.As(err, &misfit{}) {
		t.Fatalf("%s: %v", text, err)
	} else if err != nil {
		return false
	}
	full := &rig{Scope: r.Scope, now: slices.Clone(r.now)}
	p = r.compile(t, n.String(), Value)
	for _, from := range [][2]string{{"GONE", "LOST"}, {"ID", "LAST"}, {"NONUMBER", "NOTEXT"}} {
		full.now[r.find("GONE")], full.now[r.find("LOST")] = r.now[r.find(from[0])], r.now[r.find(from[1])]
		if again, err := full.shown(p); again != got || err != nil {
			t.Fatalf("%s gave %q, but as %s with %v it gave %q, %v", text, got, n, from, again, err)
		}
	}
	return true
}

func forms() []string {
	return strings.Split(`@ + @;@ - @;@ * @;@ / @;-@;@ || @;(@);@ = @;@ < @;@ IN (@, @);@ BETWEEN @ AND @;(@ IS NULL);@ LIKE @;@ > @ AND NOT @ = @;`+
		`CASE WHEN @ > @ OR @ IS NULL THEN @ ELSE @ END;CASE @ WHEN @ THEN @ END;NVL(@, @);COALESCE(@, @, @);NULLIF(@, @);DECODE(@, @, @, @);`+
		`UPPER(@);TRIM(@ FROM @);RTRIM(@, @);SUBSTR(@, @);SUBSTR(@, @, @);LENGTH(@);INSTR(@, @, @);REPLACE(@, @, @);LPAD(@, @, @);`+
		`REGEXP_REPLACE(@, '(.?)', @);REGEXP_REPLACE(@, @, '\1\1', @, @);ROUND(@);ROUND(@, @);TRUNC(@, @);ABS(@);MOD(@, @);TO_CHAR(@);TO_NUMBER(@);MASK_HASH(@);`+
		`CAST(@ AS NUMBER(4,1));CAST(@ AS CHAR(5));CAST(@ AS VARCHAR2(5 BYTE));CAST(@ AS TIMESTAMP(2));CAST(@ AS DATE);CAST(@ AS BINARY_FLOAT);CAST(@ AS RAW(3))`, ";")
}

func TestRandomExpressionsFitTheirTypes(t *testing.T) {
	r, random, forms := newRig(t), rand.New(rand.NewPCG(3, 4)), forms()
	leaves := strings.Split(`NULL;0;1;2;-1;0.08;99;1E20;'é';'9';'2024-01-01';'\1';DATE '2024-01-31';INTERVAL '0.5' SECOND;1.5f;GONE;LOST;NINES;FULL`, ";")
	for _, c := range r.Columns {
		leaves = append(leaves, expression.QuoteName(c.Name))
	}
	var draw func(depth int) string
	draw = func(depth int) string {
		if depth == 0 || random.IntN(4) == 0 {
			return leaves[random.IntN(len(leaves))]
		}
		text := forms[random.IntN(len(forms))]
		for strings.Contains(text, "@") {
			text = strings.Replace(text, "@", draw(depth-1), 1)
		}
		return text
	}
	tries, evaluated := require.Size(600, 30_000), 0
	for range tries {
		if r.checkAny(t, draw(1+random.IntN(2))) {
			evaluated++
		}
	}
	if evaluated < tries/4 {
		t.Errorf("only %d of %d expressions had a value", evaluated, tries)
	}
}

// FuzzExpression covers the syntax, the types and the values of expressions, with their pictures and patterns.
func FuzzExpression(f *testing.F) {
	seeds := []string{
		"TO_CHAR(ZONED - INTERVAL '1 2:03' DAY TO MINUTE, 'YYYY') /* c */ || q'[x]' || TIMESTAMP '2024-01-01 1:00:00 +1:00' -- c",
		`TO_CHAR(ZONED, 'FMDay, DD "of" Mon RRRR IW Q J HH12:MI:SS.FF3 AM TZH:TZM')`, "TRUNC(ZONED, 'MM')",
		"TO_DATE('2024-02-29 13:05', 'FXYYYY-MM-DD HH24:MI')", "TO_CHAR(AMOUNT, 'S9,990.00')", "TO_NUMBER('1,234.50-', '9G999D99MI')",
		`'a_b' LIKE '%a\_%' ESCAPE '\'`, `REGEXP_REPLACE('ab12', '^([[:alpha:]]{1,3}|\d+?)[^x-z]*$', '\1', 1, 0, 'in')`,
	}
	for _, form := range forms() {
		seeds = append(seeds, strings.ReplaceAll(strings.Replace(form, "@", "AMOUNT", 1), "@", "2"))
	}
	for _, text := range fuzz.Mutated(150, seeds...) {
		f.Add(text)
	}
	r := newRig(f)
	f.Fuzz(func(t *testing.T, text string) {
		defer fuzz.Bound(t, len(text))()
		r.checkAny(t, text)
	})
}
