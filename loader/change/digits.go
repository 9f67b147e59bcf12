package change

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// AppendUint is strconv.AppendUint in base 10, at a third of the cost. Each message has some ten such numbers.
func AppendUint(dst []byte, n uint64) []byte {
	const zeros = 0x3030303030303030
	if n >= 1e8 {
		return binary.LittleEndian.AppendUint64(AppendUint(dst, n/1e8), eightDigits(n%1e8)|zeros)
	}
	digits, at := eightDigits(n), len(dst)
	leading := bits.TrailingZeros64(digits|1<<56) / 8
	dst = slices.Grow(dst, 8)[:at+8]
	binary.LittleEndian.PutUint64(dst[at:], (digits|zeros)>>(8*leading&63))
	return dst[:at+8-leading]
}

// eightDigits returns a digit in each byte, the first in the lowest. It splits the number in halves three
// times. The multiplications and shifts divide all parts at once: by 100, and then by 10.
func eightDigits(n uint64) uint64 {
	fours := n/1e4 | n%1e4<<32
	high := fours * 10486 >> 20 & 0x7F0000007F
	twos := high | (fours-100*high)<<16
	tens := twos * 103 >> 10 & 0x000F000F000F000F
	return tens | (twos-10*tens)<<8
}
