package sqlredo

import (
	"bytes"
	"math"
	"strconv"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/encode"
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

func (d *decimal) isZero() bool {
	return len(bytes.Trim(d.whole, "0"))+len(bytes.Trim(d.fraction, "0")) == 0
}

func appendNumber(dst, text []byte) ([]byte, error) {
	if string(text) == "~" || string(text) == "-~" {
		return encode.Infinity(dst, text[0] == '-'), nil
	}
	d, err := splitDecimal(text)
	if err != nil {
		return nil, err
	}
	var room [64]byte
	if dst, err = encode.Decimal(dst, d.negative, append(append(room[:0], d.whole...), d.fraction...), len(d.whole)+d.exponent); err != nil {
		return nil, invalid("NUMBER", err.Error())
	}
	return dst, nil
}

func appendFloat(dst, text []byte, width int) ([]byte, error) {
	value, err := parseFloat(text, width)
	if err != nil {
		return nil, err
	}
	return encode.Float(dst, value, width), nil
}

func parseFloat(text []byte, width int) (float64, error) {
	s := scanner{text: text}
	negative := s.negative()
	switch rest := text[s.at:]; {
	case equalFold(rest, "nan"):
		return math.NaN(), nil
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
	if err != nil || value == 0 && !d.isZero() {
		return 0, invalid("BINARY_FLOAT or BINARY_DOUBLE", "it is out of the type's range")
	}
	return value, nil
}
