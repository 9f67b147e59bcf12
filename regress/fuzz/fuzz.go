// Package fuzz has what the fuzz targets share, and the targets that need only a parser's exported names.
// A plain "go test" runs each target on its seeds and on a fixed series of their mutations; regress/fuzz.sh searches.
package fuzz

import (
	"flag"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
)

// What a parser may allocate: its buffers, and an amount for each byte of its input.
const (
	fixedBytes = 24 << 20
	perByte    = 4 << 10
)

// Bound returns a function that fails the test if more has been allocated meanwhile than an input of this size explains.
func Bound(t testing.TB, size int) (check func()) {
	before := allocated()
	return func() {
		if used, most := allocated()-before, uint64(fixedBytes+perByte*size); used > most {
			t.Errorf("%d bytes of input took %d bytes of memory, above the bound of %d", size, used, most)
		}
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// Run is the body of a target whose input is one run of bytes. It holds check to the Bound.
func Run(f *testing.F, mutations int, seeds [][]byte, check func(t *testing.T, data []byte)) {
	for _, data := range Mutated(mutations, seeds...) {
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		defer Bound(t, len(data))()
		check(t, slices.Clone(data)) // a check may repair checksums in place
	})
}

// Mutated returns the seeds, and count mutations that are the same each time. A search makes its own, and gets none.
func Mutated[T string | []byte](count int, seeds ...T) []T {
	all, random := slices.Clone(seeds), rand.New(rand.NewPCG(1, 2))
	if search := flag.Lookup("test.fuzz"); search != nil && search.Value.String() != "" {
		return all
	}
	for i := range count {
		data := slices.Clone([]byte(seeds[i%len(seeds)]))
		for range 1 + random.IntN(3) {
			data = mutate(random, data)
		}
		all = append(all, T(data))
	}
	return all
}

func mutate(random *rand.Rand, data []byte) []byte {
	if len(data) == 0 {
		return append(data, byte(random.Uint32()))
	}
	at := random.IntN(len(data))
	end := min(at+1+random.IntN(16), len(data))
	switch random.IntN(8) {
	case 0:
		return slices.Delete(data, at, end)
	case 1:
		return slices.Insert(data, random.IntN(len(data)), slices.Clone(data[at:end])...)
	case 2: // a length in text
		if digit := strings.IndexAny(string(data[at:]), "0123456789"); digit >= 0 {
			numbers := []string{"-", "99999999", "99999999999999999999"}
			return slices.Insert(data, at+digit, []byte(numbers[random.IntN(len(numbers))])...)
		}
	case 3: // a length in binary
		copy(data[at:end], "\xFF\xFF\xFF\x7F")
	case 4:
		data[at] = 0
	case 5:
		data[at] ^= 1 << random.IntN(8)
	default:
		data[at] = data[random.IntN(len(data))]
	}
	return data
}
