package snapshot

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/model"
)

func TestNumbersKeepEveryDigitAndTheirOrder(t *testing.T) {
	numbers := rapid.Custom(func(t *rapid.T) model.Value {
		text := rapid.StringMatching(`-?[0-9]{1,38}`).Draw(t, "digits") + "e" + strconv.Itoa(rapid.IntRange(-128, 86).Draw(t, "exponent"))
		value, err := model.Number(text)
		if err != nil {
			t.Fatal(err)
		}
		return value
	})
	rapid.Check(t, func(t *rapid.T) {
		want := numbers.Draw(t, "number")
		if got, err := appendNumber(nil, want.Text); err != nil || string(got) != want.Stored {
			t.Fatalf("%s: got %x, %v; want %x", want.Text, got, err, want.Stored)
		}
	})
	var previous place
	for _, text := range []string{"-Infinity", "-100.5", "-100", "-1.01", "-1", "-0.5", "0", "0.05", "1", "1.01", "100", "Infinity"} {
		data, err := appendNumber(nil, text)
		next := place{Key: [][]byte{data}}
		if err != nil || next.Compare(previous) <= 0 {
			t.Errorf("%s (%x) does not sort after %x: %v", text, data, previous.Key, err)
		}
		previous = next
	}
}

func TestValuesAreNeverGuessed(t *testing.T) {
	for _, c := range []struct {
		column change.Type
		value  any
	}{
		{change.Number, 1.5}, {change.Number, "1E+5"}, {change.Number, ""}, {change.Varchar, []byte("a")}, {change.Raw, "a"},
		{change.Date, "Typ=13 Len=8: 234,7,1,1,0,0,0,0"}, {change.Date, "Typ=12 Len=7: 120,126"}, {change.Date, "2026-01-01"},
	} {
		if data, err := appendValue(nil, &change.Column{Type: c.column}, c.value); err == nil {
			t.Errorf("%v was taken as %x", c.value, data)
		}
	}
	for _, text := range []string{"", "*BAMAAJgCwQL+", "AAARwWAAYAAAAAOAA!"} {
		if id, err := parseRowID(text); err == nil {
			t.Errorf("%q was taken as the ROWID %s", text, id)
		}
	}
}
