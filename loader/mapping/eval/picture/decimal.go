// Package picture holds Oracle's format models for numbers and dates, as they work in AMERICAN_AMERICA.
//
// A model is compiled once, is safe for concurrent use, and appends to the caller's buffer without allocating.
// The empty model stands for a call without one. No result depends on a session or on today's date.
// After an error the buffer has its old length. An error quotes neither the value, which may be masked,
// nor more of a model than one element, since a model may hold a replacement.
package picture

import "errors"

// Limits of a NUMBER: it lies between 1e-130 and 1e126, and has 20 pairs of digits.
const (
	leastPoint = -129
	mostPoint  = 126
	mostPairs  = 20
)

var (
	errNotFinite = errors.New("the number is not finite, or has too many digits")
	errNoRoom    = errors.New("the number is out of the range of a NUMBER, or has more digits than one holds")
)

// decimal is 0.digits times ten to the power of point. Its digits neither start nor end with 0, so zero has none.
type decimal struct {
	digits       [128]byte
	count, point int
	// zeros have been read since the last of digits.
	zeros    int
	negative bool
}

// push adds a digit on the right, before or after the decimal point.
func (d *decimal) push(c byte, whole bool) {
	if c == '0' && d.count == 0 {
		if !whole {
			d.point--
		}
		return
	}
	if whole {
		d.point++
	}
	if c == '0' {
		d.zeros++
		return
	}
	for ; d.zeros >= 0; d.zeros-- {
		if d.count < len(d.digits) {
			d.digits[d.count] = '0'
		}
		d.count++
	}
	if d.zeros = 0; d.count <= len(d.digits) {
		d.digits[d.count-1] = c
	}
}

// pushAll takes the digits at the start of a text, and returns how many they were.
func (d *decimal) pushAll(s *scanner, whole bool) (n int) {
	for ; isDigit(s.here()); s.at++ {
		d.push(s.here(), whole)
		n++
	}
	return n
}

// read takes a number with an optional sign and exponent. It may leave more digits counted than kept.
func (d *decimal) read(text []byte) bool {
	s := scanner{text: text}
	d.negative = s.negative()
	n := d.pushAll(&s, true)
	if s.take('.') {
		n += d.pushAll(&s, false)
	}
	return n > 0 && (s.ended() || d.readExponent(&s) && s.ended())
}

func (d *decimal) readExponent(s *scanner) bool {
	if !s.word("E") {
		return false
	}
	negative := s.negative()
	exponent, n := s.digits(9)
	if negative {
		exponent = -exponent
	}
	d.point += exponent
	return n > 0
}

// at returns the digit with the given index in digits, beyond which all are 0.
func (d *decimal) at(i int) byte {
	if i < 0 || i >= d.count {
		return '0'
	}
	return d.digits[i]
}

// round keeps some places after the point. A half goes away from zero.
func (d *decimal) round(places int) {
	keep := d.point + places
	if keep >= d.count {
		return
	}
	up, dropped := d.at(keep) >= '5', byte('0')
	if up {
		dropped = '9'
	}
	for d.count = max(keep, 0); d.count > 0 && d.digits[d.count-1] == dropped; {
		d.count--
	}
	switch {
	case up && d.count > 0:
		d.digits[d.count-1]++
	case up:
		d.digits[0], d.count = '1', 1
		d.point++
	case d.count == 0:
		d.point = 0
	}
}

// settle gives zero its one form, and reports whether a NUMBER can hold the value.
func (d *decimal) settle() bool {
	if d.count == 0 {
		d.point, d.negative = 0, false
	}
	return d.point >= leastPoint && d.point <= mostPoint && d.count+d.point&1 <= 2*mostPairs
}

// appendPlain appends every digit, with or without a 0 before a leading point.
func (d *decimal) appendPlain(dst []byte, leadingZero bool) []byte {
	if d.negative {
		dst = append(dst, '-')
	}
	if d.count == 0 || d.point <= 0 && leadingZero {
		dst = append(dst, '0')
	}
	for i := min(d.point, 0); i < max(d.count, d.point); i++ {
		if i == d.point {
			dst = append(dst, '.')
		}
		dst = append(dst, d.at(i))
	}
	return dst
}
