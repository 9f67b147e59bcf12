// Package pattern matches UTF-8 text against Oracle's LIKE patterns and regular expressions.
//
// A pattern is compiled once and is safe for concurrent use. NULL, and so the empty text, is the caller's matter.
// An error names the construct at fault, and quotes neither the pattern nor the text, which may be masked.
package pattern

import (
	"bytes"
	"errors"
	"unicode/utf8"
)

// Like is a compiled LIKE pattern.
type Like struct {
	// runs are what stands between the % signs. The first and the last may be empty.
	runs []run
}

// run matches a fixed number of characters.
type run struct {
	steps      []step
	characters int
}

// step is a literal text, and the number of _ after it.
type step struct {
	text []byte
	skip int
}

// CompileLike compiles a pattern. The escape is one character, or empty for none.
func CompileLike(pattern, escape string) (*Like, error) {
	if utf8.RuneCountInString(escape) > 1 {
		return nil, errors.New("the ESCAPE of a LIKE must be one character")
	}
	errEscape := errors.New("in a LIKE pattern, the escape character must be followed by %, _ or itself")
	l := &Like{}
	current, escaped := run{steps: []step{{}}}, false
	for _, c := range pattern {
		last := &current.steps[len(current.steps)-1]
		switch isEscape := string(c) == escape; {
		case escaped && !isEscape && c != '%' && c != '_':
			return nil, errEscape
		case !escaped && isEscape:
			escaped = true
			continue
		case !escaped && c == '%':
			l.runs, current = append(l.runs, current), run{steps: []step{{}}}
			continue
		case !escaped && c == '_':
			last.skip++
		case last.skip > 0:
			current.steps = append(current.steps, step{text: utf8.AppendRune(nil, c)})
		default:
			last.text = utf8.AppendRune(last.text, c)
		}
		current.characters++
		escaped = false
	}
	if escaped {
		return nil, errEscape
	}
	l.runs = append(l.runs, current)
	return l, nil
}

// Match reports whether the whole text matches. It never goes back over a %: the first place where a run fits
// is as good as any later one. So a prefix or a suffix costs one comparison, and a literal between two % one search.
func (l *Like) Match(text []byte) bool {
	text, ok := l.runs[0].cut(text)
	last := len(l.runs) - 1
	if !ok || last == 0 {
		return ok && len(text) == 0
	}
	text, ok = l.runs[last].cutEnd(text)
	for i := 1; ok && i < last; i++ {
		text, ok = l.runs[i].find(text)
	}
	return ok
}

// cut takes the run off the start of a text.
func (r *run) cut(text []byte) (rest []byte, ok bool) {
	for _, s := range r.steps {
		if text, ok = bytes.CutPrefix(text, s.text); !ok {
			return nil, false
		}
		for range s.skip {
			if len(text) == 0 {
				return nil, false
			}
			_, size := utf8.DecodeRune(text)
			text = text[size:]
		}
	}
	return text, true
}

// cutEnd takes the run off the end of a text.
func (r *run) cutEnd(text []byte) (rest []byte, ok bool) {
	if s := r.steps[0]; s.skip == 0 {
		return bytes.CutSuffix(text, s.text)
	}
	rest = text
	for range r.characters {
		_, size := utf8.DecodeLastRune(rest)
		rest = rest[:len(rest)-size]
	}
	_, ok = r.cut(text[len(rest):])
	return rest, ok
}

// find returns what follows the first place where the run fits.
func (r *run) find(text []byte) (rest []byte, ok bool) {
	for len(text) >= r.characters {
		at := bytes.Index(text, r.steps[0].text)
		if at < 0 {
			break
		}
		if rest, ok = r.cut(text[at:]); ok {
			return rest, true
		}
		_, size := utf8.DecodeRune(text[at:])
		text = text[at+size:]
	}
	return nil, false
}
