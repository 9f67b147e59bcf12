package change

import (
	"math"
	"strconv"
	"testing"
)

func TestNumbersOfEveryLengthAreSpelledAsStrconvDoes(t *testing.T) {
	numbers := []uint64{math.MaxUint64}
	for n := range uint64(10_000) {
		numbers = append(numbers, n, n*1e4, n*10_001, n*1e8+n, n*n*n*n*1844)
	}
	for n := uint64(1); n <= 1e18; n *= 10 {
		numbers = append(numbers, 10*n-1, 10*n, 10*n+1)
	}
	for _, n := range numbers {
		if got := string(AppendUint([]byte{'='}, n)); got != "="+strconv.FormatUint(n, 10) {
			t.Fatalf("%d is spelled %q", n, got)
		}
	}
}
