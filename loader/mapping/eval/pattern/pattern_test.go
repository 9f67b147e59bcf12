package pattern

import (
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
)

func TestLike(t *testing.T) {
	for _, c := range []struct {
		text, pattern, escape string
		want                  bool
	}{
		{"SMITH", "SM%", "", true}, {"SMITH", "sm%", "", false}, {"SMITHE", "SMITH_", "", true}, {"SMITH", "SMITH_", "", false},
		{"SMITH ", "SMITH", "", false}, {"日本語", "_本_", "", true}, {"a\nb", "a_b", "", true}, {"aba", "ab%ba", "", false},
		{"xA_By", `%A\_B%`, `\`, true}, {"xAcBy", `%A\_B%`, `\`, false}, {`a\b`, `a\b`, "", true}, {"5%é", "5é%éé", "é", true},
		{"a%", "a%%", "%", true}, {"ab", "a%%", "%", false},
		{strings.Repeat("a", 4000), strings.Repeat("%a", 100) + "%b%", "", false},
	} {
		if l, err := CompileLike(c.pattern, c.escape); err != nil || l.Match([]byte(c.text)) != c.want {
			t.Errorf("%q LIKE %q ESCAPE %q is not %v: %v", c.text, c.pattern, c.escape, c.want, err)
		}
	}
	for _, c := range [][2]string{{`a\`, `\`}, {`\a`, `\`}, {"a", "ab"}} {
		if _, err := CompileLike(c[0], c[1]); err == nil {
			t.Errorf("LIKE %q ESCAPE %q is accepted", c[0], c[1])
		}
	}
}

func TestLikeAgreesWithARegularExpression(t *testing.T) {
	dice := rand.New(rand.NewPCG(1, 2))
	word := func(from ...string) (s string) {
		for range dice.IntN(8) {
			s += from[dice.IntN(len(from))]
		}
		return s
	}
	for range 2000 {
		pattern := word("a", "語", "%", "_")
		l, err := CompileLike(pattern, "")
		if err != nil {
			t.Fatal(err)
		}
		same := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$")
		for range 20 {
			if text := []byte(word("a", "語")); l.Match(text) != same.Match(text) {
				t.Fatalf("%q LIKE %q is not %v", text, pattern, same.Match(text))
			}
		}
	}
}

func TestRegexpMatch(t *testing.T) {
	for _, c := range []struct {
		text, pattern, parameter string
		want                     bool
	}{
		{"Stephen", "^Ste(v|ph)en$", "", true}, {"É", "é", "i", true}, {"A", "a", "ic", false}, {"A", "a", "ci", true},
		{"a\nb", "a.b", "", false}, {"a\nb", "a.b", "n", true}, {"a\nb", "^b", "", false}, {"a\nb", "^b", "m", true}, {"a\nb", `\Ab`, "m", false},
		{"abb", "a b {2 }$", "x", true}, {"a b", "a[ ]b", "x", true}, {"é語", "^[[:alpha:]]+$", "", true}, {"é_1", `^\w+$`, "", true},
		{"é", `\W`, "", false}, {"a1", `^\D\d\z`, "", true}, {"$", "[[:punct:]]", "", true}, {"é", "[[:upper:][:digit:]]", "", false},
		{`\`, `[\d]`, "", true}, {"1", `[\d]`, "", false}, {"]", "[]a]", "", true}, {"]", "[^]a]", "", false}, {"-", "[a-]", "", true},
		{"b", "[a-c]", "", true}, {"[", "[[]", "", true}, {"a", `\.`, "", false}, {"(?", `\(?\?`, "", true}, {"{", `\{`, "", true},
	} {
		if r, err := CompileRegexp(c.pattern, c.parameter); err != nil || r.Match([]byte(c.text)) != c.want {
			t.Errorf("REGEXP_LIKE(%q, %q, %q) is not %v: %v", c.text, c.pattern, c.parameter, c.want, err)
		}
	}
}

func TestRegexpsRefused(t *testing.T) {
	for pattern, cause := range map[string]string{
		`(a)\1`: "back reference", "[[=a=]]": "equivalence class", "[[.ch.]]": "collating", "[[:word:]]": "class", `a\Z`: `\Z`, `\bsecret`: `\b`,
		"(?i)a": "(?", "a{,2}": "{m,n}", "a{1001}": "1000", "[secret": "not closed", "(secret": "missing closing", `a\`: "backslash",
		"*a": "repetition", "a*+": "repetition", "[z-a]": "range", "[[:alpha:]-z]": "range", strings.Repeat("a", 513): "512",
	} {
		if _, err := CompileRegexp(pattern, "i"); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v; want an error with %q", pattern, err, cause)
		}
	}
	if _, err := CompileRegexp("a", "g"); err == nil {
		t.Error("the match parameter g is accepted")
	}
}

func TestRegexpReplace(t *testing.T) {
	for _, c := range []struct {
		text, pattern, parameter, with string
		position, occurrence           int
		want, cause                    string
	}{
		// After the examples in Oracle's SQL Language Reference; model-labelled, like the rest.
		{"515.123.4567", `([[:digit:]]{3})\.([[:digit:]]{3})\.([[:digit:]]{4})`, "", `(\1) \2-\3`, 1, 0, "(515) 123-4567", ""},
		{"Brazil", "(.)", "", `\1 `, 1, 0, "B r a z i l ", ""},
		{"500   Oracle     Parkway", "( ){2,}", "", " ", 1, 0, "500 Oracle Parkway", ""},

		{"abc", "b*", "", "-", 1, 0, "-a--c-", ""}, {"abc", ".*", "", "X", 1, 0, "XX", ""}, {"語é", "x?", "", "-", 1, 0, "-語-é-", ""},
		{"aaa", "^a", "", "", 1, 0, "aa", ""}, {"aa\naa", "^(a)", "m", `<\1>`, 1, 0, "<a>a\n<a>a", ""}, {"00é0", "^0|é", "", "", 1, 0, "00", ""},
		{"éaéaéa", "a", "", "X", 3, 0, "éaéXéX", ""}, {"éaéaéa", "a", "", "X", 3, 2, "éaéaéX", ""}, {"aa", "a", "", "X", 1, 3, "aa", ""},
		{"ab", "x*", "", "-", 3, 0, "ab", ""}, {"ab", "x*", "", "-", 2, 0, "a-b-", ""}, {"ab", "a|ab", "", "X", 1, 0, "Xb", ""},
		{"aab", "a+?", "", "X", 1, 1, "Xab", ""},
		{"b", "(a)?b", "", `[\1\\1$1\n\`, 1, 0, `[\1$1\n\`, ""},
		{"a", "a", "", `\1`, 1, 0, "", "no such group"}, {"a", "a", "", `\0`, 1, 0, "", "no such group"}, {"a", "a", "", "", 0, 0, "", "position"},
		{"a", "a", "", "", 1, -1, "", "occurrence"}, {"ab", "^b", "", "", 2, 0, "", "above 1"}, {"abcdefgh", ".", "", "12345", 1, 0, "", "longer than 30"},
	} {
		r, err := CompileRegexp(c.pattern, c.parameter)
		if err != nil {
			t.Fatal(err)
		}
		got, err := r.Replace([]byte("@"), []byte(c.text), []byte(c.with), c.position, c.occurrence, 30)
		if string(got) != "@"+c.want || (err == nil) != (c.cause == "") || err != nil && !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%+v: %q, %v", c, got, err)
		}
	}
}
