package encode_test

import (
	"math"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/encode"
	"github.com/redoload/redoload/regress/model"
)

func TestNumbersMatchTheModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.OneOf(rapid.Uint64(), rapid.SampledFrom([]uint64{0, 5, 10, 100, math.MaxUint64})).Draw(t, "n")
		scale, negative := rapid.IntRange(-100, 100).Draw(t, "scale"), rapid.Bool().Draw(t, "negative")
		digits := strconv.FormatUint(n, 10)
		text := digits + "e" + strconv.Itoa(-scale)
		if negative {
			text = "-" + text
		}
		want, err := model.Number(text)
		if err != nil {
			t.Fatal(err)
		}
		if got := encode.Scaled(nil, negative, n, scale); string(got) != want.Stored {
			t.Errorf("Scaled gave %x, want %x", got, want.Stored)
		}
		if got, err := encode.Decimal(nil, negative, []byte(digits), len(digits)-scale); err != nil || string(got) != want.Stored {
			t.Errorf("Decimal gave %x, %v; want %x", got, err, want.Stored)
		}
		if got, err := decode.AppendNumber(nil, encode.Uint(nil, n)); err != nil || string(got) != digits {
			t.Errorf("Uint gave %s, %v", got, err)
		}
	})
}

func TestTimestampKeepsTheClock(t *testing.T) {
	for want, at := range map[string]time.Time{
		"\x78\x7e\x01\x1f\x09\x01\x01":                 time.Date(2026, 1, 31, 8, 0, 0, 0, time.FixedZone("", 3600)),
		"\x78\x7e\x01\x1f\x18\x3c\x3c\x00\x00\x00\x05": time.Date(2026, 1, 31, 23, 59, 59, 5, time.UTC),
		"\x64\x63\x01\x01\x01\x01\x01":                 time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC),
	} {
		if got := encode.Timestamp(nil, at); string(got) != want {
			t.Errorf("%v: got %x, want %x", at, got, want)
		}
	}
}
