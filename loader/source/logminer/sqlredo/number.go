package sqlredo

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/redoload/redoload/loader/change"
)

// decimal is a number's text in parts. The digits keep their zeros.
type decimal struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func splitDecimal(text []byte) (decimal, error) {
	s := scanner{text: text}
	d := decimal{negative: s.negative()}
	d.whole = s.run(isDigit)
	mark := s.here()
	if mark == '.' || mark == ',' {
		s.at++
		d.fraction = s.run(isDigit)
	}
	if mark == ',' && s.ended() && len(d.fraction) == 3 && len(d.whole) > 0 && len(d.whole) <= 3 && d.whole[0] != '0' {
		return d, change.Stopf("the comma in the number may be a decimal comma or may separate thousands").
			WithCure("export again after ALTER SESSION SET NLS_NUMERIC_CHARACTERS = '.,'")
	}
	if s.here()|0x20 == 'e' {
		s.at++
		negative := s.negative()
		if d.exponent = s.digits(1, 6); negative {
			d.exponent = -d.exponent
		}
	}
	if s.failed() || !s.ended() || len(d.whole)+len(d.fraction) == 0 {
		return d, invalid("number", "it must be digits, with at most a sign, one decimal mark and an exponent")
	}
	return d, nil
}

// digit counts from the first digit written, and is 0 before and after them.
func (d *decimal) digit(i int) byte {
	switch {
	case i < 0 || i >= len(d.whole)+len(d.fraction):
		return 0
	case i < len(d.whole):
		return d.whole[i] - '0'
	}
	return d.fraction[i-len(d.whole)] - '0'
}

// significant returns the range of digits without the zeros at either end.
func (d *decimal) significant() (first, end int) {
	end = len(d.whole) + len(d.fraction)
	for first < end && d.digit(first) == 0 {
		first++
	}
	for first < end && d.digit(end-1) == 0 {
		end--
	}
	return first, end
}

// appendNumber appends a NUMBER: a byte for sign and exponent, then up to 20
// digits in base 100. A negative number has them inverted, so that bytes sort.
func appendNumber(dst, text []byte) ([]byte, error) {
	const zero, negativeEnd, mostPairs = 0x80, 0x66, 20
	switch string(text) {
	case "~":
		return append(dst, 0xff, 0x65), nil
	case "-~":
		return append(dst, 0), nil
	}
	d, err := splitDecimal(text)
	if err != nil {
		return nil, err
	}
	first, end := d.significant()
	if first == end {
		return append(dst, zero), nil
	}
	point := len(d.whole) + d.exponent
	first -= (point - first) & 1 // pairs are counted from the point
	wholePairs, pairs := (point-first)/2, (end-first+1)/2
	if pairs > mostPairs {
		return nil, invalid("NUMBER", "it has more digits than the 39 or 40 that Oracle stores")
	}
	if wholePairs < -64 || wholePairs > 63 {
		return nil, invalid("NUMBER", "its size is not between 1E-130 and 1E+126")
	}
	if !d.negative {
		dst = append(dst, byte(192+wholePairs))
		for i := first; i < end; i += 2 {
			dst = append(dst, 1+10*d.digit(i)+d.digit(i+1))
		}
		return dst, nil
	}
	dst = append(dst, byte(63-wholePairs))
	for i := first; i < end; i += 2 {
		dst = append(dst, 101-10*d.digit(i)-d.digit(i+1))
	}
	if pairs < mostPairs {
		dst = append(dst, negativeEnd)
	}
	return dst, nil
}

// appendFloat appends a BINARY_FLOAT or BINARY_DOUBLE. So that the bytes sort,
// Oracle sets the top bit of a positive number and inverts a negative one.
func appendFloat(dst, text []byte, width int) ([]byte, error) {
	value, err := parseFloat(text, width)
	if err != nil {
		return nil, err
	}
	bits := math.Float64bits(value)
	if width == 32 {
		bits = uint64(math.Float32bits(float32(value))) << 32
	}
	if bits>>63 == 0 {
		bits |= 1 << 63
	} else {
		bits = ^bits
	}
	if width == 32 {
		return binary.BigEndian.AppendUint32(dst, uint32(bits>>32)), nil
	}
	return binary.BigEndian.AppendUint64(dst, bits), nil
}

func parseFloat(text []byte, width int) (float64, error) {
	const quietNaN = 0x7ff8 << 48 // math.NaN has a payload, which Oracle's has not
	s := scanner{text: text}
	negative := s.negative()
	switch rest := text[s.at:]; {
	case equalFold(rest, "nan"):
		return math.Float64frombits(quietNaN), nil
	case equalFold(rest, "inf"), equalFold(rest, "infinity"), string(rest) == "~":
		if negative {
			return math.Inf(-1), nil
		}
		return math.Inf(1), nil
	}
	d, err := splitDecimal(text)
	if err != nil {
		return 0, err
	}
	var buffer [32]byte
	spelled := append(buffer[:0], bytes.TrimSpace(text)...)
	if comma := bytes.IndexByte(spelled, ','); comma >= 0 {
		spelled[comma] = '.'
	}
	value, err := strconv.ParseFloat(string(spelled), width)
	if first, end := d.significant(); err != nil || value == 0 && first < end {
		return 0, invalid("BINARY_FLOAT or BINARY_DOUBLE", "it is out of the type's range")
	}
	return value, nil
}
