package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"unicode/utf8"
)

// mostPatternBytes is Oracle's limit.
const mostPatternBytes = 512

// Regexp is a compiled regular expression in Oracle's syntax. A match takes time linear in the text.
type Regexp struct {
	plain *regexp.Regexp
	// behind is for a pattern with ^ or \A. It takes one character and then the pattern as a group,
	// so that a search from the middle of a text does not take that place for the start.
	behind *regexp.Regexp
}

// CompileRegexp compiles a pattern with a match parameter made of i, c, n, m and x, which may be empty.
func CompileRegexp(pattern, parameter string) (*Regexp, error) {
	var fold, dot, lines string
	var skipSpace bool
	for _, c := range parameter {
		switch c {
		case 'i':
			fold = "(?i)"
		case 'c':
			fold = ""
		case 'n':
			dot = "(?s)"
		case 'm':
			lines = "(?m)"
		case 'x':
			skipSpace = true
		default:
			return nil, errors.New("a match parameter may have only the letters i, c, n, m and x")
		}
	}
	if len(pattern) > mostPatternBytes {
		return nil, fmt.Errorf("the regular expression is longer than %d bytes", mostPatternBytes)
	}
	t := translation{rest: []rune(pattern)}
	if err := t.run(skipSpace); err != nil {
		return nil, fmt.Errorf("the regular expression %w", err)
	}
	source := fold + dot + lines + t.out.String()
	r := &Regexp{}
	_, err := syntax.Parse(t.out.String(), syntax.Perl) // with options before it, a leading * would pass
	if err == nil {
		r.plain, err = regexp.Compile(source)
	}
	if err == nil && t.anchored {
		r.behind, err = regexp.Compile("(?s:.)(" + source + ")")
	}
	if bad, ok := errors.AsType[*syntax.Error](err); ok {
		if bad.Code == syntax.ErrInvalidRepeatSize {
			return nil, errors.New("the regular expression has a repeat count that runs backwards or is above 1000")
		}
		return nil, fmt.Errorf("the regular expression is not valid: %s", bad.Code)
	}
	return r, err
}

// Match is REGEXP_LIKE: it reports whether the pattern is found anywhere in the text.
func (r *Regexp) Match(text []byte) bool { return r.plain.Match(text) }

// find returns the bounds of the first match from a place on, and those of its groups, counted from base.
func (r *Regexp) find(text []byte, from int) (bounds []int, base int) {
	if r.behind == nil || from == 0 {
		return r.plain.FindSubmatchIndex(text[from:]), from
	}
	_, size := utf8.DecodeLastRune(text[:from])
	if bounds = r.behind.FindSubmatchIndex(text[from-size:]); bounds == nil {
		return nil, 0
	}
	return bounds[2:], from - size
}
