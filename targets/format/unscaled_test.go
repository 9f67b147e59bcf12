package format

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/targettest"
)

func TestUnscaledIsExactOrRefused(t *testing.T) {
	for _, c := range []struct {
		number           string
		precision, scale int
		want             string
	}{
		{"123.45", 5, 2, "3039"}, {"1.28", 5, 2, "0080"}, {"-1.28", 5, 2, "80"}, {"-1.29", 5, 2, "ff7f"}, {"1.27", 0, 2, "7f"},
		{"0", 1, 2, "00"}, {"0", 1, -2, "00"}, {"-1", 0, 0, "ff"}, {"75", 4, 2, "1d4c"}, {"1200", 2, -2, "0c"}, {"0.0000999", 3, 7, "03e7"},
		{"999999999999999999", 18, 0, "0de0b6b3a763ffff"},
		{"9223372036854775808", 0, 0, "008000000000000000"}, {"-9223372036854775808", 0, 0, "8000000000000000"},
		{"-9223372036854775809", 0, 0, "ff7fffffffffffffff"},
		{strings.Repeat("9", 38), 38, 0, "4b3b4ca85a86c47a098a223fffffffff"},
		{"1.234", 0, 2, "rounded"}, {"0.001", 0, 2, "rounded"}, {"1250", 0, -2, "rounded"}, {"1000", 5, 2, "more than 5 digits"},
	} {
		data, err := appendUnscaled([]byte{0xaa}, targettest.Number(c.number), c.precision, c.scale)
		if reason, ok := errors.AsType[inexactError](err); ok && strings.Contains(string(reason), c.want) {
			continue
		}
		if got := hex.EncodeToString(data); err != nil || got != "aa"+c.want {
			t.Errorf("%s at (%d,%d): got %s, %v; want aa%s", c.number, c.precision, c.scale, got, err, c.want)
		}
	}
	for _, infinity := range []string{"\xff\x65", "\x00"} {
		if _, err := appendUnscaled(nil, []byte(infinity), 0, 0); !errors.Is(err, inexactError("it is infinite")) {
			t.Errorf("%x: got %v", infinity, err)
		}
	}
}

func TestSmallUnscaledAgreesWithTheText(t *testing.T) {
	for _, number := range strings.Fields("0 1 9 10 99 100 0.1 0.01 0.001 12.3 12.34 999.99 1000 99999999999999999 999999999999999999 " +
		"1000000000000000000 9999999999999999.99 0.000000000000000001") {
		for _, data := range [][]byte{targettest.Number(number), targettest.Number("-" + number)} {
			for scale := -4; scale <= 21; scale++ {
				for precision := range 21 {
					got, err := appendUnscaled(nil, data, precision, scale)
					if want, wantErr := appendAnyUnscaled(nil, data, precision, scale); !bytes.Equal(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) {
						t.Fatalf("%x at (%d,%d): got %x, %v; want %x, %v", data, precision, scale, got, err, want, wantErr)
					}
				}
			}
		}
	}
}
