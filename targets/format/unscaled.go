package format

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/bits"

	"github.com/redoload/redoload/loader/oracle/decode"
)

// inexactError is a valid value that the form it is asked in cannot hold. Its
// text is the reason, as in "it is infinite". Any other error means bad bytes.
type inexactError string

func (e inexactError) Error() string { return string(e) }

// longestNumber is room for the text of any NUMBER.
const longestNumber = 176

// decimal is a finite NUMBER: its digits times ten to the power of -scale.
type decimal struct {
	// digits begin with no zero, and there are none for zero itself.
	digits   []byte
	scale    int
	negative bool
}

// readDecimal keeps the digits in room. The scale is the least, from 0 up, that holds the value.
func readDecimal(room, data []byte) (decimal, error) {
	text, err := decode.AppendNumber(room[:0], data)
	if err != nil {
		return decimal{}, err
	}
	if text[len(text)-1] > '9' {
		return decimal{}, inexactError("it is infinite")
	}
	var d decimal
	if d.negative = text[0] == '-'; d.negative {
		text = text[1:]
	}
	if point := bytes.IndexByte(text, '.'); point >= 0 {
		d.scale = len(text) - point - 1
		text = append(text[:point], text[point+1:]...)
	}
	for len(text) > 0 && text[0] == '0' {
		text = text[1:]
	}
	d.digits = text
	return d, nil
}

// rescale gives the same value at another scale, which may be negative.
func (d decimal) rescale(scale int) (decimal, error) {
	for ; d.scale < scale && len(d.digits) > 0; d.scale++ {
		d.digits = append(d.digits, '0')
	}
	for ; d.scale > scale && len(d.digits) > 0; d.scale-- {
		last := len(d.digits) - 1
		if d.digits[last] != '0' {
			return decimal{}, inexactError(fmt.Sprintf("it would have to be rounded to a scale of %d", scale))
		}
		d.digits = d.digits[:last]
	}
	d.scale = scale
	return d, nil
}

// appendUnscaled appends the digits as Java's BigInteger.toByteArray does: in
// big-endian two's complement, in as few bytes as hold them and the sign.
func (d decimal) appendUnscaled(dst []byte) []byte {
	if len(d.digits) <= 18 {
		var n int64
		for _, digit := range d.digits {
			n = n*10 + int64(digit-'0')
		}
		if d.negative {
			n = -n
		}
		return appendTwosComplement(dst, n)
	}
	var n big.Int
	n.SetString(string(d.digits), 10)
	var invert byte
	if d.negative { // -n is n-1 with every bit inverted
		n.Sub(&n, big.NewInt(1))
		invert = 0xff
	}
	for _, b := range n.FillBytes(make([]byte, n.BitLen()/8+1)) {
		dst = append(dst, b^invert)
	}
	return dst
}

func appendTwosComplement(dst []byte, n int64) []byte {
	size := bits.Len64(uint64(n^n>>63))/8 + 1
	return binary.BigEndian.AppendUint64(dst, uint64(n)<<(64-8*size))[:len(dst)+size]
}

// appendUnscaled appends a NUMBER or FLOAT as the bytes of a decimal type of Avro
// or Kafka Connect. A precision of 0 sets no limit on the digits.
func appendUnscaled(dst, data []byte, precision, scale int) ([]byte, error) {
	if n, ok := smallUnscaled(data, precision, scale); ok {
		return appendTwosComplement(dst, n), nil
	}
	return appendAnyUnscaled(dst, data, precision, scale)
}

// smallUnscaled spares most values the way through their text. It refuses nothing: false leaves the value to appendAnyUnscaled.
func smallUnscaled(data []byte, precision, scale int) (n int64, ok bool) {
	const mostDigits = 18
	n, has, ok := decode.Scaled(data)
	if has == scale+1 && n%10 == 0 { // digits are stored in pairs
		n, has = n/10, scale
	}
	for ; has < scale && max(n, -n) < 1e17; has++ {
		n *= 10
	}
	return n, ok && has == scale && (precision == 0 || max(n, -n) < int64(math.Pow10(min(precision, mostDigits))))
}

func appendAnyUnscaled(dst, data []byte, precision, scale int) ([]byte, error) {
	var room [longestNumber]byte
	d, err := readDecimal(room[:], data)
	if err == nil {
		d, err = d.rescale(scale)
	}
	switch {
	case err != nil:
		return dst, err
	case precision > 0 && len(d.digits) > precision:
		return dst, inexactError(fmt.Sprintf("it has more than %d digits at a scale of %d", precision, scale))
	}
	return d.appendUnscaled(dst), nil
}
