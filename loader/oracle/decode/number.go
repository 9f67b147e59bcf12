package decode

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// pairs holds the two digits of n at 2*n.
const pairs = "" +
	"0001020304050607080910111213141516171819" +
	"2021222324252627282930313233343536373839" +
	"4041424344454647484950515253545556575859" +
	"6061626364656667686970717273747576777879" +
	"8081828384858687888990919293949596979899" +
	"????????????????????????????????????????????????????????" // up to 127, which spares pair a check

// pair returns the two digits of n, which is below 100, with the first in the low byte.
func pair(n byte) uint16 {
	two := pairs[2*uint(n&127):][:2]
	return uint16(two[0]) | uint16(two[1])<<8
}

func appendPair(dst []byte, n byte) []byte { return binary.LittleEndian.AppendUint16(dst, pair(n)) }

// oneIf compiles to no branch. The lengths of values follow no pattern, so branches on them are often guessed wrong.
func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

const (
	numberZero     = 0x80
	negativeEnd    = 0x66
	mostDigits     = 20
	plusInfinity   = "\xff\x65"
	minusInfinity  = "\x00"
	positiveOffset = 192
	negativeOffset = 63
)

// splitNumber takes apart a finite NUMBER other than zero. It returns the
// stored base-100 digits, still to be checked by digit, and how many digits
// stand before the decimal point, which may be negative or more than are stored.
func splitNumber(data []byte) (digits []byte, whole int, negative, ok bool) {
	if len(data) < 2 {
		return nil, 0, false, false
	}
	digits = data[1:]
	if data[0] >= numberZero {
		ok = len(digits) <= mostDigits && digits[0] != 1 && digits[len(digits)-1] != 1
		return digits, int(data[0]) - positiveOffset, false, ok
	}
	if last := len(digits) - 1; digits[last] == negativeEnd {
		digits = digits[:last]
	} else if len(digits) != mostDigits {
		return nil, 0, true, false
	}
	ok = len(digits) > 0 && len(digits) <= mostDigits && digits[0] != 101 && digits[len(digits)-1] != 101
	return digits, negativeOffset - int(data[0]), true, ok
}

// digit is above 99 for a byte that is not a digit.
func digit(stored byte, negative bool) byte {
	if negative {
		return 101 - stored
	}
	return stored - 1
}

// AppendNumber appends a NUMBER or FLOAT as a plain decimal with every digit,
// or as Infinity or -Infinity.
func AppendNumber(dst, data []byte) ([]byte, error) {
	digits, whole, negative, ok := splitNumber(data)
	if !ok {
		return appendSpecialNumber(dst, data)
	}
	le, at := binary.LittleEndian, len(dst)
	out := slices.Grow(dst, len("-0.")+2*max(len(digits), whole, len(digits)-whole))
	out = out[:cap(out)]
	out[at] = '-'
	at += oneIf(negative)
	if whole <= 0 {
		at += copy(out[at:], "0.")
		at = putZeros(out, at, -whole)
	}
	// A negative number's digit is 101 less the byte, which is 102 more than its complement.
	flip, bias := byte(-oneIf(negative)), byte(103*oneIf(negative)-1)
	worst := int((digits[0] ^ flip) + bias)
	short := oneIf(whole > 0) & oneIf(worst < 10)
	le.PutUint16(out[at:], pair(byte(worst))>>(8*short&15))
	at += 2 - short
	for i := 1; i < len(digits); i++ {
		d := (digits[i] ^ flip) + bias
		out[at] = '.'
		at += oneIf(i == whole)
		le.PutUint16(out[at:at+2], pair(d))
		at, worst = at+2, max(worst, int(d))
	}
	if worst > 99 {
		return appendSpecialNumber(dst, data)
	}
	at = putZeros(out, at, whole-len(digits))
	return out[:at-oneIf(whole < len(digits))&oneIf(out[at-1] == '0')], nil
}

// putZeros returns where they end.
func putZeros(out []byte, at, pairs int) int {
	for range pairs {
		out[at], out[at+1] = '0', '0'
		at += 2
	}
	return at
}

func appendSpecialNumber(dst, data []byte) ([]byte, error) {
	switch string(data) {
	case "\x80":
		return append(dst, '0'), nil
	case plusInfinity:
		return append(dst, "Infinity"...), nil
	case minusInfinity:
		return append(dst, "-Infinity"...), nil
	}
	if len(data) < 2 || len(data) > mostDigits+2 {
		return dst, wrongSize("NUMBER", data)
	}
	return dst, invalid("NUMBER", "its digits are malformed")
}

// Int64 returns a NUMBER that is whole and fits. For any other bytes it returns
// false, and AppendNumber gives the value or the error.
func Int64(data []byte) (int64, bool) {
	digits, whole, negative, ok := splitNumber(data)
	if !ok {
		return 0, len(data) == 1 && data[0] == numberZero
	}
	if whole < len(digits) || whole > 10 {
		return 0, false
	}
	var size uint64
	for i := range whole {
		var d byte
		if i < len(digits) {
			d = digit(digits[i], negative)
		}
		high, low := bits.Mul64(size, 100)
		if d > 99 || high != 0 || low > 1<<63 {
			return 0, false
		}
		size = low + uint64(d)
	}
	switch {
	case negative && size <= 1<<63:
		return int64(-size), true
	case !negative && size < 1<<63:
		return int64(size), true
	}
	return 0, false
}

// Scaled returns a NUMBER of up to 18 stored digits as n / 10^scale. For any other
// bytes it returns false, and AppendNumber gives the value or the error.
func Scaled(data []byte) (n int64, scale int, ok bool) {
	digits, whole, negative, ok := splitNumber(data)
	if !ok || len(digits) > 9 {
		return 0, 0, len(data) == 1 && data[0] == numberZero
	}
	for _, stored := range digits {
		d := digit(stored, negative)
		if d > 99 {
			return 0, 0, false
		}
		n = n*100 + int64(d)
	}
	if negative {
		n = -n
	}
	return n, 2 * (len(digits) - whole), true
}

// Float returns a BINARY_FLOAT (4 bytes) or a BINARY_DOUBLE (8 bytes).
func Float(data []byte) (float64, error) {
	// So that the bytes sort, Oracle sets the top bit of a positive number and
	// inverts a negative one.
	switch len(data) {
	case 4:
		stored := binary.BigEndian.Uint32(data)
		if data[0] < 0x80 {
			return float64(math.Float32frombits(^stored)), nil
		}
		return float64(math.Float32frombits(stored &^ (1 << 31))), nil
	case 8:
		stored := binary.BigEndian.Uint64(data)
		if data[0] < 0x80 {
			return math.Float64frombits(^stored), nil
		}
		return math.Float64frombits(stored &^ (1 << 63)), nil
	}
	return 0, wrongSize("BINARY_FLOAT or BINARY_DOUBLE", data)
}

func appendFloat(dst []byte, typeName string, size int, data []byte) ([]byte, error) {
	value, err := Float(data)
	switch {
	case err != nil || len(data) != size:
		return dst, wrongSize(typeName, data)
	case math.IsInf(value, 1):
		return append(dst, "Infinity"...), nil
	case math.IsInf(value, -1):
		return append(dst, "-Infinity"...), nil
	}
	return strconv.AppendFloat(dst, value, 'g', -1, 8*size), nil
}
