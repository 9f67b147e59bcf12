package pattern

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

// CheckReplacement returns the error that Replace would give for these arguments, whatever the text.
func (r *Regexp) CheckReplacement(replacement []byte, position, occurrence int) error {
	switch {
	case position < 1:
		return errors.New("the position of REGEXP_REPLACE must be 1 or more")
	case occurrence < 0:
		return errors.New("the occurrence of REGEXP_REPLACE must be 0 or more")
	case position > 1 && r.behind != nil:
		return errors.New(`a position above 1 is not supported with ^ or \A, which could mean the position or the start of the text`)
	}
	for i := 0; i+1 < len(replacement); i++ {
		if replacement[i] != '\\' {
			continue
		}
		i++
		if group := int(replacement[i] - '0'); group == 0 || group <= 9 && group > r.plain.NumSubexp() {
			return fmt.Errorf(`the replacement has \%d, but the regular expression has no such group`, group)
		}
	}
	return nil
}

// Replace appends REGEXP_REPLACE of a text. The search starts at position, in characters from 1.
// Occurrence 0 replaces every match, and n only the nth. In the replacement, \1 to \9 are groups and \\ is a backslash.
// A result of more than limit bytes is an error, after which dst has its old length.
func (r *Regexp) Replace(dst, text, replacement []byte, position, occurrence, limit int) ([]byte, error) {
	if err := r.CheckReplacement(replacement, position, occurrence); err != nil {
		return dst, err
	}
	from := 0
	for ; position > 1 && from < len(text); position-- {
		if from = afterCharacter(text, from); from == len(text) {
			from++ // a position past the last character finds nothing, not even an empty match
		}
	}
	out, copied := dst, 0
	for count := 1; from <= len(text) && len(out)-len(dst) <= limit; count++ {
		bounds, base := r.find(text, from)
		if bounds == nil {
			break
		}
		start, end := base+bounds[0], base+bounds[1]
		if occurrence == 0 || count == occurrence {
			out = append(out, text[copied:start]...)
			out, copied = expand(out, replacement, text[base:], bounds, len(dst), limit), end
		}
		if count == occurrence {
			break
		}
		// Unlike Go, Oracle finds an empty match right after one that is not empty.
		if from = end; start == end {
			from = afterCharacter(text, end)
		}
	}
	if len(out)-len(dst)+len(text)-copied > limit {
		return dst, fmt.Errorf("the result of REGEXP_REPLACE is longer than %d bytes", limit)
	}
	return append(out, text[copied:]...), nil
}

func afterCharacter(text []byte, at int) int {
	_, size := utf8.DecodeRune(text[at:])
	return at + max(size, 1)
}

// expand gives up once out has more than limit bytes after start.
func expand(out, replacement, text []byte, bounds []int, start, limit int) []byte {
	for i := 0; i < len(replacement) && len(out)-start <= limit; i++ {
		c := replacement[i]
		if c == '\\' && i+1 < len(replacement) {
			if group := int(replacement[i+1] - '0'); group <= 9 {
				if i++; bounds[2*group] >= 0 {
					out = append(out, text[bounds[2*group]:bounds[2*group+1]]...)
				}
				continue
			}
			if replacement[i+1] == '\\' {
				i++
			}
		}
		out = append(out, c)
	}
	return out
}
