package picture

import (
	"strings"
	"testing"
)

// check compares what was appended to "@" with want, or an error with what follows the ! of want.
func check(t *testing.T, name string, got []byte, err error, want string) {
	t.Helper()
	if cause, fails := strings.CutPrefix(want, "!"); fails {
		if err == nil || !strings.Contains(err.Error(), cause) || string(got) != "@" {
			t.Errorf("%s = %q, %v; want an error with %q", name, got, err, cause)
		}
	} else if err != nil || string(got) != "@"+want {
		t.Errorf("%s = %q, %v; want %q", name, got, err, "@"+want)
	}
}

func TestNumberFormat(t *testing.T) {
	nines := strings.Repeat("9", 38)
	smallest := "." + strings.Repeat("0", 129) + "1" + nines
	for _, c := range [][3]string{
		// After the examples in Oracle's SQL Language Reference; model-labelled, like the rest.
		{"-1234567890", "9999999999S", "1234567890-"}, {"0", "99.99", "   .00"}, {"0.1", "99.99", "   .10"},
		{"-0.2", "99.99", "  -.20"}, {"0", "90.99", "  0.00"}, {"0.1", "90.99", "  0.10"}, {"-0.2", "90.99", " -0.20"},
		{"0", "9999", "    0"}, {"1", "9999", "    1"}, {"123.456", "999.999", " 123.456"}, {"-123.456", "999.999", "-123.456"},
		{"123.456", "FM999.009", "123.456"}, {"123.456", "9.9EEEE", "  1.2E+02"}, {"1E+123", "9.9EEEE", " 1.0E+123"},
		{"123.456", "FM9.9EEEE", "1.2E+02"}, {"123.45", "FM999.009", "123.45"}, {"123", "FM999.009", "123.00"},
		{"1234567890", "9999999999S", "1234567890+"},

		{"0.5", "", ".5"}, {"-0.05", "", "-.05"}, {"0", "", "0"}, {"1200", "", "1200"}, {nines, "", nines}, {"-0" + smallest, "", "-" + smallest},
		{"1234.5", "$9,999.00", " $1,234.50"}, {"-34.5", "$9G999D00", "   -$34.50"}, {"5", "0,000", " 0,005"}, {"5", "9099", "  005"},
		{"5", "S999", "  +5"}, {"-5", "999MI", "  5-"}, {"5", "999MI", "  5 "}, {"5", "FM999MI", "5"},
		{"-5", "999PR", "  <5>"}, {"5", "999pr", "   5 "}, {"-5", "FM999PR", "<5>"}, {"-999", "$999PR", "<$999>"},
		{"1", "FM99.99", "1."}, {"0", "FM99.99", "0."}, {"0.5", "FM99.99", ".5"}, {"0", "FM99.00", ".00"}, {"0.5", ".99", " .50"},
		{"0.5", "9", " 1"}, {"0.4", "9", " 0"}, {"-2.5", "9", "-3"}, {"9.995", "99.99", " 10.00"}, {"0.005", "0.99", " 0.01"},
		{"0.0004", "FM0.99", "0."}, {"-0.001", "0.00", "-0.00"}, {"1.104", "FM9.99", "1.1"},
		{"9.96", "9.9EEEE", "  1.0E+01"}, {"-0.00123", "FM9.99EEEE", "-1.23E-03"}, {"0", "9.9EEEE", "  0.0E+00"},
		{"255", "XX", " FF"}, {"255", "fmxxxx", "ff"}, {"10", "000X", " 000A"}, {"0", "XX", "  0"}, {"15.5", "XX", " 10"},
		{"18446744073709551616", "FMXXXXXXXXXXXXXXXXX", "10000000000000000"},

		{"1000", "999", "!more digits"}, {"99.995", "99.99", "!more digits"}, {"1", ".99", "!more digits"}, {"256", "XX", "!more digits"},
		{"1E125", "XX", "!more digits"}, {"-1", "X", "!negative"}, {"Infinity", "", "!not finite"}, {"NaN", "9", "!not finite"},
	} {
		n, err := CompileNumber(c[1])
		if err != nil {
			t.Fatal(err)
		}
		got, err := n.Format([]byte("@"), []byte(c[0]))
		check(t, c[0]+" as "+c[1], got, err, c[2])
		if len(got)-1 > n.MaxLength() {
			t.Errorf("%q is longer than the %d of %s", got, n.MaxLength(), c[1])
		}
	}
}

func TestNumberParse(t *testing.T) {
	const mismatch = "!does not match"
	forty := strings.Repeat("12", 20)
	for _, c := range [][3]string{
		{" -.50 ", "9.99", "-0.5"}, {"-0.0", "9.9", "0"}, {forty, strings.Repeat("9", 40), forty},
		{"1E126", "9EEEE", "!range"}, {"1E-131", "9EEEE", "!range"}, {"1." + forty[1:], "9." + strings.Repeat("9", 40), "!more digits"},
		{"100.00", "9G999D99", "100"}, {"1,234.5", "9,999.99", "1234.5"}, {"-$1,234", "$9,999", "-1234"}, {".5", "9.9", "0.5"},
		{"+5", "S9", "5"}, {"5-", "9S", "-5"}, {"5-", "9MI", "-5"}, {"5 ", "9MI", "5"}, {"<5>", "9PR", "-5"}, {"007", "000", "7"},
		{"1.2E+02", "9.9EEEE", "120"}, {"fF", "XX", "255"}, {"0", "X", "0"}, {"10000000000000000", "XXXXXXXXXXXXXXXXX", "18446744073709551616"},
		{"1234", "999", mismatch}, {"1234", "9,999", mismatch},
		{"1.234", "9.99", mismatch}, {"1.2", "99", mismatch}, {"12,34", "9,999", mismatch}, {"5", "S9", mismatch},
		{"5", "$9", mismatch}, {"<5", "9PR", mismatch}, {"7", "000", mismatch}, {"G", "X", mismatch}, {"-", "9", mismatch}, {"1,", "9,999", mismatch},
	} {
		n, err := CompileNumber(c[1])
		if err != nil {
			t.Fatal(err)
		}
		got, err := n.Parse([]byte("@"), []byte(c[0]))
		check(t, c[0]+" by "+c[1], got, err, c[2])
	}
}

func TestNumberModelsRefused(t *testing.T) {
	for model, cause := range map[string]string{
		"L999": `"L"`, "B999": `"B"`, "99V9": `"V"`, "RN": `"RN"`, "TM9": `"TM"`, "FX99": `"FX"`, "9€": `"€"`, "9 9": `" "`,
		"MI99": "MI in the wrong place", "S9S": "S in the wrong place", "9FM": "FM in", "$$9": "$ in", "9.9.9": "two decimal points",
		",999": "group separator", "9.9,9": "group separator", "9G999.9": "mixes", "FM": "no digit", "99EEEE": "one digit",
		"9X": "before X", "X0": "before X", strings.Repeat("9", 64): "longer",
	} {
		_, err := CompileNumber(model)
		check(t, model, []byte("@"), err, "!"+cause)
	}
}
