package picture

import "slices"

type scanner struct {
	text []byte
	at   int
}

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }
func isLower(c byte) bool  { return c-'a' < 26 }

func upper(c byte) byte {
	if isLower(c) {
		return c - 0x20
	}
	return c
}

func (s *scanner) ended() bool { return s.at >= len(s.text) }

// here is 0 at the end.
func (s *scanner) here() byte {
	if s.ended() {
		return 0
	}
	return s.text[s.at]
}

func (s *scanner) take(c byte) bool {
	if s.here() != c {
		return false
	}
	s.at++
	return true
}

func (s *scanner) skipBlanks() {
	for s.here() == ' ' {
		s.at++
	}
}

// negative takes a sign, if there is one.
func (s *scanner) negative() bool { return !s.take('+') && s.take('-') }

// word takes a text, whatever the case of its ASCII letters.
func (s *scanner) word(w string) bool {
	if len(s.text)-s.at < len(w) {
		return false
	}
	for i := range len(w) {
		if upper(s.text[s.at+i]) != upper(w[i]) {
			return false
		}
	}
	s.at += len(w)
	return true
}

func (s *scanner) digits(most int) (value, count int) {
	for ; count < most && isDigit(s.here()); s.at++ {
		value = value*10 + int(s.here()-'0')
		count++
	}
	return value, count
}

// appendPadded appends a number that is not negative, with zeros before it up to a width.
func appendPadded(dst []byte, n, width int) []byte {
	start := len(dst)
	for ; n > 0 || len(dst)-start < max(width, 1); n /= 10 {
		dst = append(dst, '0'+byte(n%10))
	}
	slices.Reverse(dst[start:])
	return dst
}
