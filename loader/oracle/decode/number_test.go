package decode

import (
	"math/big"
	"math/rand/v2"
	"regexp"
	"strconv"
	"testing"
)

func TestNumbersAgreeWithMathBig(t *testing.T) {
	plain := regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d*[1-9])?$`)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 20_000 {
		count, exponent := 1+random.IntN(20), random.IntN(128)-65
		if i%2 == 0 {
			count, exponent = 1+random.IntN(11), random.IntN(13)-2
		}
		positive, negative := []byte{byte(193 + exponent)}, []byte{byte(62 - exponent)}
		digits := new(big.Int)
		for place := range count {
			d := random.IntN(100)
			if place == 0 || place == count-1 {
				d = 1 + random.IntN(99)
			}
			positive, negative = append(positive, byte(d+1)), append(negative, byte(101-d))
			digits.Add(digits.Mul(digits, big.NewInt(100)), big.NewInt(int64(d)))
		}
		if count < 20 {
			negative = append(negative, 0x66)
		}
		want, _ := new(big.Rat).SetString(digits.String() + "e" + strconv.Itoa(2*(exponent-count+1)))
		for _, data := range [][]byte{positive, negative} {
			text, err := AppendNumber(nil, data)
			got, ok := new(big.Rat).SetString(string(text))
			if err != nil || !ok || got.Cmp(want) != 0 || !plain.Match(text) {
				t.Fatalf("%x: got %s, %v; want %s", data, text, err, want)
			}
			checkInt64(t, data)
			want.Neg(want)
		}
	}
}

func TestInt64Limits(t *testing.T) {
	for _, stored := range []string{
		"80", "ca0a1722490445374e3b08", "ca0a1722490445374e3b09", "355c4f441d62212f182b5d66",
		"355c4f441d62212f182b5c66", "ca132d442d08260a381111", "ca64", "cb02", "c10233", "ff65", "00", "", "c165",
	} {
		checkInt64(t, unhex(t, stored))
	}
}

func checkInt64(t *testing.T, data []byte) {
	t.Helper()
	text, _ := AppendNumber(nil, data)
	want, err := strconv.ParseInt(string(text), 10, 64)
	if got, ok := Int64(data); ok != (err == nil) || ok && got != want {
		t.Fatalf("Int64(%x) = %d, %t, but the number is %q", data, got, ok, text)
	}
}
