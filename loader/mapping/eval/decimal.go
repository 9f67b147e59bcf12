package eval

import (
	"math"
	"math/bits"
)

// times multiplies, if the product leaves room for one addition.
func times(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && low <= math.MaxInt64/2
}

// aligned returns the small digits of two numbers at one scale, if they fit.
func aligned(a, b number) (x, y int64, scale int32, ok bool) {
	scale = max(a.scale, b.scale)
	if a.large != nil || b.large != nil || scale-min(a.scale, b.scale) > smallDigits {
		return 0, 0, scale, false
	}
	x, fitsX := times(a.small, power(scale-a.scale))
	y, fitsY := times(b.small, power(scale-b.scale))
	return x, y, scale, fitsX && fitsY
}

func add(a, b number) (number, error) {
	x, y, scale, ok := aligned(a, b)
	if ok {
		return number{small: x + y, scale: scale, known: true}, nil
	}
	sum := a.at(scale)
	return fit(sum.Add(sum, b.at(scale)), scale)
}

func subtract(a, b number) (number, error) { return add(a, b.negated()) }

func multiply(a, b number) (number, error) {
	scale := a.scale + b.scale
	if small, ok := times(a.small, b.small); ok && a.large == nil && b.large == nil && scale >= -smallScale && scale <= smallScale {
		return number{small: small, scale: scale, known: true}, nil
	}
	product := a.at(a.scale)
	return fit(product.Mul(product, b.at(b.scale)), scale)
}

func divide(a, b number) (number, error) {
	if b.sign() == 0 {
		return number{}, errByZero
	}
	// Most quotients that end do so within a few digits.
	const few = 6
	scale := a.scale - b.scale + few
	if x, ok := times(a.small, power(few)); ok && a.large == nil && b.large == nil && x%b.small == 0 && scale >= -smallScale && scale <= smallScale {
		return number{small: x / b.small, scale: scale, known: true}, nil
	}
	// The quotient is cut past the digit that decides its rounding.
	divisor := b.at(b.scale)
	more := int32(storedDigits + 2 + divisor.BitLen()/3)
	quotient := a.at(a.scale + more)
	return fit(quotient.Quo(quotient, divisor), a.scale+more-b.scale)
}

// divideAndCut spares a quotient the digits that cut would drop. With small
// digits, rounding it to a NUMBER first could not carry it over a half.
func divideAndCut(a, b number, places int, round bool) (number, error) {
	if places >= 0 && places <= smallDigits && b.large == nil && b.small != 0 {
		shifted := a
		shifted.scale -= int32(places)
		if x, y, _, ok := aligned(shifted, b); ok {
			kept := x / y
			if round && 2*magnitude(x%y) >= magnitude(y) {
				kept += int64(a.sign() * b.sign())
			}
			return number{small: kept, scale: int32(places), known: true}, nil
		}
	}
	quotient, err := divide(a, b)
	if err != nil {
		return quotient, err
	}
	return quotient.cut(places, round)
}

// remainder is MOD: it has the sign of a, and is a if b is 0.
func remainder(a, b number) (number, error) {
	if b.sign() == 0 {
		return a, nil
	}
	x, y, scale, ok := aligned(a, b)
	if ok {
		return number{small: x % y, scale: scale, known: true}, nil
	}
	rest := a.at(scale)
	return fit(rest.Rem(rest, b.at(scale)), scale)
}

// cut keeps a number of decimal places, and rounds half away from zero or truncates.
func (n number) cut(places int, round bool) (number, error) {
	scale := int32(min(max(places, -anyWhole-1), anyScale))
	extra := n.scale - scale
	switch {
	case extra <= 0:
		return n, nil
	case n.large != nil || extra > smallDigits || scale < -smallScale:
		return fit(shortened(n.at(n.scale), extra, round), scale)
	}
	unit := power(extra)
	kept := n.small / unit
	if round && 2*magnitude(n.small-kept*unit) >= uint64(unit) {
		kept += int64(n.sign())
	}
	return number{small: kept, scale: scale, known: true}, nil
}

// whole returns the part before the point. One of more than 18 digits stops at 10^18.
func (n number) whole() int64 {
	const most = 1_000_000_000_000_000_000
	if n.large == nil && n.scale == 0 {
		return min(max(n.small, -most), most)
	}
	n, _ = n.cut(0, false) // truncation cannot overflow
	if digits, _ := n.size(); digits > smallDigits {
		return int64(n.sign()) * most
	} else if x, _, _, ok := aligned(n, integer(0)); ok {
		return x
	}
	return n.at(0).Int64()
}

// count returns the whole part as a position or a length. One too large for that stops at a billion.
func (n number) count() int { return int(min(max(n.whole(), -1e9), 1e9)) }
