package grammar

import (
	"cmp"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar/expression"
)

func TestExpressionsAsTheyAreTyped(t *testing.T) {
	inFolder(t)
	t.Setenv("RL_LESS", "-5.5")
	// want is the canonical text, and shown is Written. Where one is empty, it is the typed text.
	for _, c := range []struct{ typed, want, shown string }{
		{typed: `A LIKE'%a%'`, want: `A LIKE '%a%'`},
		{typed: `A like'a ~ ! b'or"b c"=n'x'`, want: `A LIKE 'a ~ ! b' OR "b c" = 'x'`},
		{typed: `D>DATE'2026-01-01'`, want: `D > DATE '2026-01-01'`},
		{typed: `CASE A WHEN'x'THEN' 'ELSE'~'END`, want: `CASE A WHEN 'x' THEN ' ' ELSE '~' END`},
		{typed: `A != B`, want: `A <> B`},
		{typed: `A !=B ! it's a comment`, want: `A <> B`, shown: `A !=B`},
		{typed: `A = 'it''s'`},
		{typed: `A = 'a~b ! c # d'`},
		{typed: `A = q'[it's ~ ! "]' OR A = Q'!'!'`, want: `A = 'it''s ~ ! "' OR A = ''''`},
		{typed: "A = '“a”\u00a0 ’'"},
		{typed: "a\u00a0is\u200bnot\tnull", want: "A IS NOT NULL", shown: "a is not null"},
		{typed: `A = ${RL_WORD}`, want: `A = 'orders'`},
		{typed: `A-${RL_LESS}`, want: `A - -5.5`},
		{typed: `A IN (${RL_ZIP:-00501}, ${RL_NONE:-0}, ${RL_HALF:-0.5})`, want: `A IN ('00501', 0, 0.5)`},
		{typed: `A LIKE'${RL_ODD}%'`, want: `A LIKE 'a~b ! ''c" ${RL_WORD} \%'`},
		{typed: `"${RL_WORD}" = ${RL_EMPTY}`, want: `"orders" = ''`},
		{typed: `A /* it's */ = ${RL_HIDDEN}`, want: `A = 'hunter 2'`},
		{typed: "A \\ ! why\n  ! not\n!\n# so\n  != 1 \\\n  AND B", want: `A <> 1 AND B`, shown: `A != 1 AND B`},
		{typed: "A = 'a \\\n   b'", want: `A = 'a b'`, shown: `A = 'a b'`},
		{typed: "A -- it's first \\\n AND B \\\n AND C", want: `A AND B AND C`, shown: `A -- it's first \ AND B AND C`},
		{typed: "A -- '90s \\\n /* -- \" \\\n */ = '${RL_WORD}' -- '80s", want: `A = 'orders'`, shown: `A -- '90s \ /* -- " */ = '${RL_WORD}' -- '80s`},
		{typed: `A = 'a/b@c'`},
		{typed: `PASSWORD = 'x' OR TOKEN = 1 OR URL LIKE 'https://a/b?c%'`},
	} {
		for _, start := range []string{"Filter~T~", " map_ FILTER ~ T ~ "} {
			m := mustLoad(t, start+c.typed+"\nState~o'neil"+toFile).Mapping
			var e *Expression
			if m.Filters != nil {
				e = m.Filters[0].Condition
			} else {
				e = m.Lines[0].Expression
			}

			same(t, []string{e.Tree.String(), e.Written}, []string{cmp.Or(c.want, c.typed), cmp.Or(c.shown, c.typed)})
		}
	}
}

// Double quotes, typed for single ones, make a column's name of a secret.
func TestAReplacedNameIsNotShown(t *testing.T) {
	inFolder(t)
	for _, secret := range []string{"hunter 2", "HUNTER", "n"} {
		t.Setenv("RL_SECRET", secret)
		e := mustLoad(t, `Filter~T~A = "${RL_SECRET}" OR B`+toFile).Mapping.Filters[0].Condition
		name := e.Tree.Args[0].Args[1]
		mistake := e.mistake(&expression.Error{Offset: name.Offset, Text: "unknown column " + expression.QuoteName(name.Text) + "; name another"})
		same(t, mistake.text, `unknown column "${RL_SECRET}"; name another`)
	}
}

func TestAMaskKeyIsNotSQL(t *testing.T) {
	inFolder(t)
	for _, key := range []string{"and'x", "q'[a"} {
		same(t, mustLoad(t, "Mask Key~"+key+" ! = a comment"+toFile).Mapping.MaskKey, key)
	}
}

func TestAMaskKeyIsNotShown(t *testing.T) {
	inFolder(t)
	for _, lines := range []string{
		"Mask_Key~'hunter2", "Mask_Key=hunter2", "Mask Key hunter2", "Mask~Key~hunter2", "Mask-Key~hunter2", "Mask_Key~hunter2\nMaskKey~hunter3",
		"Filter~T~A \\\nMask_Key~hunter2", "Filter~T~A = 'a \\\n mask key ~ hunter2", "Mask~T \\\nMask_Key~hunter2", "Checkpoint~1 \\\nMask_Key~hunter2",
		"Filter~T~A Mask_Key~hunter2", "Mask_Key~hunter2“ ”",
	} {
		if text := mustRefuse(t, lines+toFile).Error(); strings.Contains(text, "hunter") {
			t.Errorf("%q gives:\n%s", lines, text)
		}
	}
}
