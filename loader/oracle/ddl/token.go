package ddl

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind uint8

const (
	end tokenKind = iota
	word
	quotedName
	number
	literal
	symbol
)

// token holds a word in upper case, and a quoted name without its quotes.
type token struct {
	kind tokenKind
	text string
	line int
}

// is reports whether the token is one of these keywords or symbols.
func (t token) is(texts ...string) bool {
	for _, text := range texts {
		if t.text == text {
			return t.kind == word || t.kind == symbol
		}
	}
	return false
}

func (t token) isName() bool { return t.kind == word || t.kind == quotedName }

// scanner cuts a script into tokens. A copy of it looks ahead.
type scanner struct {
	rest string
	line int
	// lastLine is where the latest token ended.
	lastLine int
	// nameEnds are the characters that a quoted name cannot hold.
	nameEnds string
	err      *Error
}

// newScanner is for text that Oracle has run or written, in which a quoted name may hold a line break.
func newScanner(sql string) *scanner { return &scanner{rest: sql, line: 1, nameEnds: `"`} }

// scriptScanner is for a file, in which a tool may have put a lone quote around a statement.
func scriptScanner(script string) *scanner {
	return &scanner{rest: strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(script), line: 1, nameEnds: "\"\n"}
}

func (s *scanner) advance(n int) string {
	text := s.rest[:n]
	s.rest = s.rest[n:]
	s.line += strings.Count(text, "\n")
	return text
}

func (s *scanner) restOfLine() string { return s.rest[:spanTo(s.rest, "\r\n")] }

// through moves past the first closer after the opener's bytes.
func (s *scanner) through(opener int, closer, what string) {
	n := strings.Index(s.rest[opener:], closer)
	if n < 0 {
		s.err, s.rest = &Error{s.line, what + " begins here and never ends"}, ""
		return
	}
	s.advance(opener + n + len(closer))
}

// span returns the length of the run of characters that pass the test.
func span(text string, test func(rune) bool) int {
	return len(text) - len(strings.TrimLeftFunc(text, test))
}

// spanTo returns the length of the text before the first of these characters, or its whole length.
func spanTo(text, stops string) int {
	if n := strings.IndexAny(text, stops); n >= 0 {
		return n
	}
	return len(text)
}

// isSpace includes the byte order mark, which joined files have in the middle.
func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func isWordPart(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) || strings.ContainsRune("_$#\ufffd", r)
}

func (s *scanner) skipSpace() {
	for {
		s.advance(span(s.rest, isSpace))
		switch {
		case strings.HasPrefix(s.rest, "--"):
			s.advance(len(s.restOfLine()))
		case strings.HasPrefix(s.rest, "/*"):
			s.through(2, "*/", "a comment")
		default:
			return
		}
	}
}

// word returns what comes next if that is a word, without looking for the end of anything else.
func (s *scanner) word() token {
	return token{kind: word, text: strings.ToUpper(s.rest[:span(s.rest, isWordPart)])}
}

// MostWords bounds the memory for one statement. A table with 100,000 partitions has fewer.
const MostWords = 10_000_000

// keep adds a token to a statement's. Of those past MostWords only the latest stays.
func keep(tokens []token, t token) []token { return append(tokens[:min(len(tokens), MostWords)], t) }

func (s *scanner) next() token {
	s.skipSpace()
	t := token{line: s.line}
	first, size := utf8.DecodeRuneInString(s.rest)
	switch {
	case s.rest == "":
	case first == '\'':
		t.kind = literal
		s.plainText()
	case first == '"' && strings.HasPrefix(s.rest[1+spanTo(s.rest[1:], s.nameEnds):], `"`):
		t.kind, t.text = quotedName, strings.Trim(s.advance(strings.IndexByte(s.rest[1:], '"')+2), `"`)
	case isDigit(first) || first == '.' && span(s.rest[1:], isDigit) > 0:
		t.kind, t.text = number, s.advance(numberLength(s.rest))
	case isWordPart(first):
		t.kind, t.text = word, strings.ToUpper(s.advance(span(s.rest, isWordPart)))
		if t.is("N", "Q", "NQ") && strings.HasPrefix(s.rest, "'") {
			s.prefixedText(t.text)
			t.kind = literal
		}
	default:
		t.kind, t.text = symbol, s.advance(size)
	}
	s.lastLine = s.line
	return t
}

func numberLength(text string) int {
	n := span(text, func(r rune) bool { return isDigit(r) || r == '.' })
	if rest := text[n:]; len(rest) > 1 && rest[0]|0x20 == 'e' {
		exponent := strings.TrimLeft(rest[1:], "+-")
		if digits := span(exponent, isDigit); digits > 0 {
			n = len(text) - len(exponent) + digits
		}
	}
	return n
}

// plainText takes a doubled quote as the end of one text and the start of another.
func (s *scanner) plainText() {
	for strings.HasPrefix(s.rest, "'") {
		s.through(1, "'", "a quoted text")
	}
}

// prefixedText reads N'text', or q'[text]' with any delimiter.
func (s *scanner) prefixedText(prefix string) {
	if prefix == "N" {
		s.plainText()
		return
	}
	delimiter, size := utf8.DecodeRuneInString(s.rest[1:])
	if i := strings.IndexRune("[{(<", delimiter); i >= 0 {
		delimiter = rune("]})>"[i])
	}
	s.through(1+size, string(delimiter)+"'", "a quoted text")
}
