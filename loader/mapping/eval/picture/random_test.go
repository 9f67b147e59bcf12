package picture

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// jumble joins up to most pieces.
func jumble(dice *rand.Rand, most int, pieces ...string) (s string) {
	for range 1 + dice.IntN(most) {
		s += pieces[dice.IntN(len(pieces))]
	}
	return s
}

func TestAnyNumberModelReadsWhatItWrites(t *testing.T) {
	dice, written := rand.New(rand.NewPCG(1, 2)), 0
	for range 50000 {
		model := jumble(dice, 6, strings.Fields("9 9 99 0 0 . . , D G $ S MI PR FM X EEEE")...)
		n, err := CompileNumber(model)
		if err != nil {
			continue
		}
		number := jumble(dice, 5, "-", "0", "5", "9", "99", ".", "E")
		text, err := n.Format(nil, []byte(number))
		if err != nil {
			continue
		}
		written++
		back, err := n.Parse(nil, text)
		again, _ := n.Format(nil, back)
		isZero := string(back) == "0" // it loses the sign that it had before rounding
		if err != nil && !n.scientific || err == nil && !isZero && string(again) != string(text) || len(text) > n.MaxLength() {
			t.Fatalf("%s as %s is %q, read back as %q (%v), which is %q", number, model, text, back, err, again)
		}
	}
	if written < 1000 {
		t.Errorf("only %d numbers were written", written)
	}
}

func TestAnyDateModelReadsWhatItWrites(t *testing.T) {
	dice, read := rand.New(rand.NewPCG(1, 2)), 0
	for range 5000 {
		model := jumble(dice, 1, "", "FM", "FX", "FXFM") + jumble(dice, 1, "YYYY-MM ", "Month SYYYY ", "MON/RR ", "J ", "DDD,YYYY ") +
			jumble(dice, 4, "DD ", "Day ", "D-", "HH24:", "HH A.M. ", "MI:", "SSXFF ", "SSSSS ", `"at" `) + "FF3"
		reader, err := CompileDateReader(model, Timestamp)
		if err != nil {
			continue
		}
		m := moment{Nanos: dice.IntN(1e9)}
		m.setDayNumber(dayNumber(1950, 1, 1) + dice.IntN(36500))
		if m.setSeconds(dice.IntN(secondsPerDay)); !strings.Contains(model, "DD") && !strings.Contains(model, "J") {
			m.Day = 1
		}
		writer := must(CompileDateWriter(model, Timestamp, 9))
		text := must(writer.Format(nil, m.appendStored(nil), 0))
		back, err := reader.Parse(nil, text)
		if again, _ := writer.Format(nil, back, 0); err != nil || string(again) != string(text) || len(text) > writer.MaxLength() {
			t.Fatalf("%v as %s is %q, read back (%v) as %q", m, model, text, err, again)
		}
		read++
	}
	if read < 500 {
		t.Errorf("only %d dates were read", read)
	}
}
