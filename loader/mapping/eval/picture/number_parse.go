package picture

import (
	"bytes"
	"errors"
	"strings"
)

var errNumberMismatch = errors.New("the text does not match its number format")

// Parse appends TO_NUMBER of a text by a model that is not empty, in the form that decode.AppendNumber gives.
// Digits that a NUMBER cannot hold are an error; they are not rounded away.
func (n *Number) Parse(dst, text []byte) ([]byte, error) {
	var d decimal
	text = bytes.Trim(text, " ")
	switch {
	case n.hex != "":
		if !n.readHex(&d, text) {
			return dst, errNumberMismatch
		}
	case !n.read(&d, &scanner{text: text}):
		return dst, errNumberMismatch
	}
	if !d.settle() {
		return dst, errNoRoom
	}
	return d.appendPlain(dst, true), nil
}

func (n *Number) read(d *decimal, s *scanner) bool {
	switch n.sign {
	case leadingMinus, leadingSign:
		if d.negative = s.take('-'); !d.negative && n.sign == leadingSign && !s.take('+') {
			return false
		}
	case brackets:
		d.negative = s.take('<')
	}
	if n.dollar && !s.take('$') {
		return false
	}
	start, digits, places := s.at, 0, 0
	for more := true; more; more = digits > 0 && s.take(',') {
		digits += d.pushAll(s, true)
	}
	if !n.fitsWhole(s.text[start:s.at]) {
		return false
	}
	if n.point && s.take('.') {
		places = d.pushAll(s, false)
	}
	if digits+places == 0 || places > n.places || n.scientific && !d.readExponent(s) {
		return false
	}
	switch n.sign {
	case trailingSign, trailingMinus:
		if d.negative = s.take('-'); !d.negative && n.sign == trailingSign && !s.take('+') {
			return false
		}
	case brackets:
		if d.negative && !s.take('>') {
			return false
		}
	}
	return s.ended()
}

// fitsWhole reports whether a text has its commas where the model has them, and a digit for each 0.
func (n *Number) fitsWhole(text []byte) bool {
	unused := len(n.whole) - len(text)
	if unused < 0 || strings.Contains(n.whole[:unused], "0") {
		return false
	}
	for i, c := range text {
		if (c == ',') != (n.whole[unused+i] == ',') {
			return false
		}
	}
	return true
}

func (n *Number) readHex(d *decimal, text []byte) bool {
	if len(text) == 0 || !n.fitsWhole(text) {
		return false
	}
	var r radix
	for _, c := range text {
		digit := strings.IndexByte("0123456789ABCDEF", upper(c))
		if digit < 0 {
			return false
		}
		r.push(digit, 16, 10)
	}
	for i := r.count - 1; i >= 0; i-- {
		d.push('0'+r.digits[i], true)
	}
	return true
}
