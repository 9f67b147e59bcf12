// Package encode makes Oracle's storage bytes, which package decode reads.
// Equal values give equal bytes, and nothing is rounded.
package encode

import (
	"encoding/binary"
	"errors"
	"math"
)

// MostPairs is how many digits to base 100 a NUMBER holds.
const MostPairs = 20

// Uint appends a NUMBER.
func Uint(dst []byte, n uint64) []byte { return Scaled(dst, false, n, 0) }

// Scaled appends the NUMBER n / 10^scale, for a scale between -100 and 100.
func Scaled(dst []byte, negative bool, n uint64, scale int) []byte {
	var room [11]byte
	at := len(room)
	if scale&1 != 0 {
		at--
		room[at], n, scale = byte(n%10*10), n/10, scale+1
	}
	for ; n > 0; n /= 100 {
		at--
		room[at] = byte(n % 100)
	}
	pairs := room[at:]
	return appendPairs(dst, negative, pairs, len(pairs)-scale/2)
}

// Decimal appends the NUMBER that has these ASCII digits, with point of them before the
// decimal point. That may be fewer than none, or more than there are.
func Decimal(dst []byte, negative bool, digits []byte, point int) ([]byte, error) {
	for len(digits) > 0 && digits[0] == '0' {
		digits, point = digits[1:], point-1
	}
	for len(digits) > 0 && digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	odd := point & 1 // pairs are counted from the point
	whole, count := (point+odd)/2, (odd+len(digits)+1)/2
	switch {
	case count > MostPairs:
		return dst, errors.New("it has more digits than the 39 or 40 that Oracle stores")
	case len(digits) > 0 && (whole < -64 || whole > 63):
		return dst, errors.New("its size is not between 1E-130 and 1E+126")
	}
	var pairs [MostPairs]byte
	for i, digit := range digits {
		if digit -= '0'; digit > 9 {
			return dst, errors.New("it is not a plain decimal")
		} else if (i+odd)&1 == 0 {
			digit *= 10
		}
		pairs[(i+odd)/2] += digit
	}
	return appendPairs(dst, negative, pairs[:count], whole), nil
}

// appendPairs appends a byte for sign and exponent, then the digits, of which the first is not 0
// unless all are. A negative number has them inverted, so that the bytes sort.
func appendPairs(dst []byte, negative bool, pairs []byte, whole int) []byte {
	const zero, negativeEnd = 0x80, 0x66
	for len(pairs) > 0 && pairs[len(pairs)-1] == 0 {
		pairs = pairs[:len(pairs)-1]
	}
	switch {
	case len(pairs) == 0:
		return append(dst, zero)
	case !negative:
		dst = append(dst, byte(192+whole))
		for _, pair := range pairs {
			dst = append(dst, pair+1)
		}
		return dst
	}
	dst = append(dst, byte(63-whole))
	for _, pair := range pairs {
		dst = append(dst, 101-pair)
	}
	if len(pairs) < MostPairs {
		dst = append(dst, negativeEnd)
	}
	return dst
}

// Infinity appends the NUMBER that Oracle prints as ~ or -~.
func Infinity(dst []byte, negative bool) []byte {
	if negative {
		return append(dst, 0)
	}
	return append(dst, 0xff, 0x65)
}

// Float appends a BINARY_FLOAT or BINARY_DOUBLE, of a width of 32 or 64 bits. So that
// the bytes sort, Oracle sets the top bit of a positive number and inverts a negative one.
func Float(dst []byte, value float64, width int) []byte {
	if math.IsNaN(value) {
		value = math.Float64frombits(0x7ff8 << 48) // math.NaN has a payload, which Oracle's has not
	}
	stored := math.Float64bits(value)
	if width == 32 {
		stored = uint64(math.Float32bits(float32(value))) << 32
	}
	if stored>>63 == 0 {
		stored |= 1 << 63
	} else {
		stored = ^stored
	}
	if width == 32 {
		return binary.BigEndian.AppendUint32(dst, uint32(stored>>32))
	}
	return binary.BigEndian.AppendUint64(dst, stored)
}
