package sqlredo

import "bytes"

// scanner is a place in a text. After the first failure it stands at the end,
// so that every loop stops and callers need to check only once.
type scanner struct {
	text []byte
	at   int
	// expected is what should have stood at failedAt. It is empty without a failure.
	expected string
	failedAt int
}

func (s *scanner) fail(expected string) {
	if s.expected == "" {
		s.expected, s.failedAt = expected, s.at
	}
	s.at = len(s.text)
}

func (s *scanner) failed() bool { return s.expected != "" }

// here returns the next byte, or 0 at the end.
func (s *scanner) here() byte {
	if s.at < len(s.text) {
		return s.text[s.at]
	}
	return 0
}

// peek skips white space and returns the next byte, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.at < len(s.text); s.at++ {
		if c := s.text[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

// ended reports whether only white space is left.
func (s *scanner) ended() bool { return s.peek() == 0 && s.at == len(s.text) }

func (s *scanner) take(c byte) bool {
	if s.peek() != c {
		return false
	}
	s.at++
	return true
}

// prefix takes the given lower-case text in any case.
func (s *scanner) prefix(lower string) bool {
	s.peek()
	if !hasPrefixFold(s.text[s.at:], lower) {
		return false
	}
	s.at += len(lower)
	return true
}

// keyword is prefix for a text that must not be the start of a longer word.
func (s *scanner) keyword(lower string) bool {
	if !s.prefix(lower) {
		return false
	}
	if isWordByte(s.here()) {
		s.at -= len(lower)
		return false
	}
	return true
}

// need takes a keyword or punctuation, or fails.
func (s *scanner) need(lower string) {
	if isWordByte(lower[0]) && s.keyword(lower) || !isWordByte(lower[0]) && s.prefix(lower) {
		return
	}
	s.fail(`"` + lower + `"`)
}

// run takes the bytes that belong to a class, without skipping white space.
func (s *scanner) run(belongs func(byte) bool) []byte {
	start := s.at
	for s.at < len(s.text) && belongs(s.text[s.at]) {
		s.at++
	}
	return s.text[start:s.at:s.at]
}

func (s *scanner) word() []byte {
	s.peek()
	return s.run(isWordByte)
}

// name takes a name with or without quotes. Oracle allows no quote inside one.
func (s *scanner) name() []byte {
	if s.peek() != '"' {
		word := s.word()
		if len(word) == 0 {
			s.fail("a name")
		}
		return word
	}
	rest := s.text[s.at+1:]
	size := bytes.IndexByte(rest, '"')
	if size <= 0 {
		s.fail("a name in quotes")
		return nil
	}
	s.at += size + 2
	return rest[:size:size]
}

// digits takes a number of fewest to most digits.
func (s *scanner) digits(fewest, most int) int {
	start, n := s.at, 0
	for ; s.at-start < most && isDigit(s.here()); s.at++ {
		n = n*10 + int(s.text[s.at]-'0')
	}
	if s.at-start < fewest {
		s.fail("a number")
	}
	return n
}

// count takes a length or an offset.
func (s *scanner) count() int64 {
	s.peek()
	const most = 18
	digits := s.run(isDigit)
	if len(digits) == 0 || len(digits) > most {
		s.fail("a length or an offset")
	}
	var n int64
	for _, c := range digits {
		n = n*10 + int64(c-'0')
	}
	return n
}

// negative takes a sign if there is one.
func (s *scanner) negative() bool { return !s.take('+') && s.take('-') }

func hasPrefixFold(text []byte, lower string) bool {
	if len(text) < len(lower) {
		return false
	}
	for i := range len(lower) {
		if c := text[i]; c != lower[i] && (c-'A' > 'Z'-'A' || c|0x20 != lower[i]) {
			return false
		}
	}
	return true
}

func equalFold(text []byte, lower string) bool {
	return len(text) == len(lower) && hasPrefixFold(text, lower)
}

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return (c|0x20)-'a' <= 'z'-'a' }

func isWordByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '_' || c == '$' || c == '#' || c >= 0x80
}

// sign takes a sign if there is one, and returns 1 or -1.
func (s *scanner) sign() int {
	if s.negative() {
		return -1
	}
	return 1
}

// nanoseconds takes the digits of a fraction of a second, of which there may be none.
func (s *scanner) nanoseconds() int {
	const most = 9
	start := s.at
	n := s.digits(0, most)
	for range most - (s.at - start) {
		n *= 10
	}
	return n
}
