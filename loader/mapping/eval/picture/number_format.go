package picture

import (
	"errors"
	"slices"
)

var (
	errTooWide     = errors.New("the number has more digits before the point than its format")
	errNegativeHex = errors.New("the number is negative, which the format X cannot show")
)

// Format appends TO_CHAR of a number, rounded to the model's places. A number that is too wide is an error.
func (n *Number) Format(dst, number []byte) ([]byte, error) {
	var d decimal
	if !d.read(number) || d.count > len(d.digits) {
		return dst, errNotFinite
	}
	if fits := d.settle(); n.plain {
		if !fits {
			return dst, errNoRoom
		}
		return d.appendPlain(dst, false), nil
	}
	exponent := 0
	if n.scientific && d.count > 0 {
		d.round(n.places + 1 - d.point)
		if exponent, d.point = d.point-1, 1; max(exponent, -exponent) > 999 {
			return dst, errNoRoom
		}
	}
	d.round(n.places)
	if n.hex != "" {
		if d.negative {
			return dst, errNegativeHex
		}
		d.toHex(n.hex)
	}
	if d.point > n.digits {
		return dst, errTooWide
	}
	start := len(dst)
	dst = append(dst, n.signBefore(d.negative)...)
	if n.dollar {
		dst = append(dst, '$')
	}
	dst = n.appendDigits(dst, &d)
	if n.scientific {
		sign := byte('+')
		if exponent < 0 {
			sign, exponent = '-', -exponent
		}
		dst = appendPadded(append(dst, 'E', sign), exponent, 2)
	}
	dst = append(dst, n.signAfter(d.negative)...)
	if n.trim {
		return dst, nil
	}
	size := len(dst) - start
	dst = slices.Grow(dst, n.width-size)[:start+n.width]
	copy(dst[len(dst)-size:], dst[start:])
	for i := range n.width - size {
		dst[start+i] = ' '
	}
	return dst, nil
}

func (n *Number) appendDigits(dst []byte, d *decimal) []byte {
	places := n.places
	if n.trim {
		places = max(n.zeroPlaces, d.count-d.point)
	}
	start, next := len(dst), d.point-n.digits
	for i := range len(n.whole) {
		if n.whole[i] == ',' {
			if len(dst) > start {
				dst = append(dst, ',')
			}
			continue
		}
		// Zero has a digit before the point only if it would have none at all.
		if next >= 0 || n.whole[i] == '0' || next == d.point-1 && (places == 0 || n.scientific) {
			dst = append(dst, d.at(next))
		}
		next++
	}
	if n.point {
		dst = append(dst, '.')
	}
	if n.digits == 0 {
		places = max(places, 1)
	}
	for i := range places {
		dst = append(dst, d.at(d.point+i))
	}
	return dst
}

func (n *Number) signBefore(negative bool) string {
	switch {
	case negative && n.sign == brackets:
		return "<"
	case negative && n.sign <= leadingSign:
		return "-"
	case n.sign == leadingSign:
		return "+"
	}
	return ""
}

func (n *Number) signAfter(negative bool) string {
	switch {
	case n.sign <= leadingSign:
		return ""
	case negative && n.sign == brackets:
		return ">"
	case negative:
		return "-"
	case n.sign == trailingSign:
		return "+"
	case n.trim:
		return ""
	}
	return " "
}

// toHex replaces the digits of a whole number. One that is too long for any model stays as it is.
func (d *decimal) toHex(alphabet string) {
	if d.point > len(d.digits) {
		return
	}
	var r radix
	for i := range d.point {
		r.push(int(d.at(i)-'0'), 10, 16)
	}
	d.count, d.point = r.count, r.count
	for i := range r.count {
		d.digits[i] = alphabet[r.digits[r.count-1-i]]
	}
}

// radix is a whole number on its way to another base, with the lowest digit first.
type radix struct {
	digits [128]byte
	count  int
}

func (r *radix) push(digit, from, to int) {
	for i := 0; i < r.count || digit > 0; i++ {
		digit += int(r.digits[i]) * from
		r.digits[i], digit = byte(digit%to), digit/to
		r.count = max(r.count, i+1)
	}
}
