package eval

import (
	"bytes"
	"cmp"
	"math/big"
	"strconv"

	"github.com/redoload/redoload/loader/oracle/decode"
	"github.com/redoload/redoload/loader/oracle/encode"
)

// number is a value that a NUMBER can hold: its digits, divided by 10^scale. They are in small
// unless large is set, which is never modified. The zero number is NULL.
type number struct {
	small int64
	large *big.Int
	scale int32
	known bool
}

const (
	// smallScale bounds the scale of small digits, either way, so that they are always within a NUMBER's range.
	smallScale  = 100
	smallDigits = 18
	// storedDigits counts from the start of the first pair.
	storedDigits = 2 * encode.MostPairs
	leastPoint   = -129
)

func integer(n int) number { return number{small: int64(n), known: true} }

func power(n int32) int64 {
	p := int64(1)
	for range n {
		p *= 10
	}
	return p
}

func largePower(n int32) *big.Int {
	p := big.NewInt(1)
	for ; n > 0; n -= smallDigits {
		p.Mul(p, big.NewInt(power(min(n, smallDigits))))
	}
	return p
}

func readNumber(data []byte) (number, error) {
	if len(data) == 0 {
		return number{}, nil
	}
	if small, scale, ok := decode.Scaled(data); ok && scale >= -smallScale && scale <= smallScale {
		return number{small: small, scale: int32(scale), known: true}, nil
	}
	text, err := decode.AppendNumber(nil, data)
	if err != nil {
		return number{}, err
	} else if text[len(text)-1] == 'y' {
		return number{}, errInfinite
	}
	return parseNumber(text)
}

// parseNumber reads a decimal with an optional sign and exponent, between optional blanks.
// As in Oracle, digits that a NUMBER cannot hold are rounded.
func parseNumber(text []byte) (number, error) {
	text = bytes.Trim(text, " ")
	exponent := int64(0)
	if at := bytes.IndexAny(text, "eE"); at >= 0 {
		var err error
		if exponent, err = strconv.ParseInt(string(text[at+1:]), 10, 24); err != nil {
			return number{}, errNotNumber
		}
		text = text[:at]
	}
	negative := len(text) > 0 && text[0] == '-'
	if negative || len(text) > 0 && text[0] == '+' {
		text = text[1:]
	}
	var room [storedDigits + 1]byte // one more decides the rounding
	digits, scale, small := room[:0], -int32(exponent), int64(0)
	fraction, seen := false, false
	for _, c := range text {
		switch {
		case c == '.' && !fraction:
			fraction = true
			continue
		case c < '0' || c > '9':
			return number{}, errNotNumber
		case len(digits) == len(room):
			scale--
		case c != '0' || len(digits) > 0:
			digits, small = append(digits, c), small*10+int64(c-'0')
		}
		if seen = true; fraction {
			scale++
		}
	}
	if !seen {
		return number{}, errNotNumber
	}
	n, err := number{small: small, scale: scale, known: true}, error(nil)
	if len(digits) > smallDigits || scale < -smallScale || scale > smallScale {
		large, _ := new(big.Int).SetString("0"+string(digits), 10)
		n, err = fit(large, scale)
	}
	if negative {
		n = n.negated()
	}
	return n, err
}

// fit rounds to what a NUMBER holds, half away from zero. As in Oracle, what is too small is 0.
func fit(digits *big.Int, scale int32) (number, error) {
	var room [128]byte
	count := int32(len(bytes.TrimPrefix(digits.Append(room[:0], 10), []byte("-"))))
	point := count - scale
	switch extra := count - storedDigits + point&1; {
	case digits.Sign() == 0 || point < leastPoint:
		return integer(0), nil
	case point > anyWhole:
		return number{}, errOverflow
	case extra > 0:
		return fit(shortened(digits, extra, true), scale-extra)
	case count <= smallDigits && scale >= -smallScale && scale <= smallScale:
		return number{small: digits.Int64(), scale: scale, known: true}, nil
	}
	return number{large: digits, scale: scale, known: true}, nil
}

// shortened drops the last digits.
func shortened(digits *big.Int, count int32, round bool) *big.Int {
	unit := largePower(count)
	kept, rest := new(big.Int).QuoRem(digits, unit, new(big.Int))
	if round && rest.Lsh(rest, 1).CmpAbs(unit) >= 0 {
		kept.Add(kept, big.NewInt(int64(digits.Sign())))
	}
	return kept
}

// at returns the digits at a scale that is no less than n's.
func (n number) at(scale int32) *big.Int {
	p := largePower(scale - n.scale)
	if n.large != nil {
		return p.Mul(p, n.large)
	}
	return p.Mul(p, big.NewInt(n.small))
}

func (n number) sign() int {
	if n.large != nil {
		return n.large.Sign()
	}
	return cmp.Compare(n.small, 0)
}

func magnitude(n int64) uint64 { return uint64(max(n, -n)) }

// digits appends the digits without a sign, and returns how many stand before the point.
func (n number) digits(dst []byte) (digits []byte, point int) {
	if n.large != nil {
		digits = bytes.TrimPrefix(n.large.Append(dst, 10), []byte("-"))
	} else {
		digits = strconv.AppendUint(dst, magnitude(n.small), 10)
	}
	return bytes.TrimRight(digits, "0"), len(digits) - int(n.scale)
}

// size returns the digits before and after the point.
func (n number) size() (whole, scale int) {
	if n.sign() == 0 {
		return 0, 0
	}
	var room [64]byte
	digits, point := n.digits(room[:0])
	return max(point, 0), max(len(digits)-point, 0)
}

// append appends the storage bytes.
func (n number) append(dst []byte) []byte {
	if n.large == nil {
		return encode.Scaled(dst, n.small < 0, magnitude(n.small), int(n.scale))
	}
	var room [64]byte
	digits, point := n.digits(room[:0])
	dst, _ = encode.Decimal(dst, n.sign() < 0, digits, point) // fit has seen to it
	return dst
}

func (n number) negated() number {
	if n.small = -n.small; n.large != nil {
		n.large = new(big.Int).Neg(n.large)
	}
	return n
}
