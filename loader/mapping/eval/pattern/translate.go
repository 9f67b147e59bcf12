package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
)

// The insides of Go's brackets for Oracle's classes, which take in all of Unicode.
const (
	digits  = `\p{Nd}`
	letters = `\p{L}`
	spaces  = `\t-\r\x{85}\p{Z}`
	visible = `\p{L}\p{M}\p{N}\p{P}\p{S}`
)

func class(name string) (inside string, known bool) {
	inside, known = map[string]string{
		"alnum": letters + digits, "alpha": letters, "blank": `\t\p{Zs}`, "cntrl": `\p{Cc}`,
		"digit": digits, "graph": visible, "lower": `\p{Ll}`, "print": visible + `\p{Zs}`,
		"punct": `\p{P}\p{S}`, "space": spaces, "upper": `\p{Lu}`, "xdigit": `0-9A-Fa-f`,
	}[name]
	return inside, known
}

// translation turns Oracle's syntax into Go's. Its errors go on from "the regular expression".
type translation struct {
	rest []rune
	out  strings.Builder
	// anchored says that the pattern has ^ or \A, and so looks at what comes before a match.
	anchored bool
}

func (t *translation) next() rune {
	c := t.rest[0]
	t.rest = t.rest[1:]
	return c
}

func (t *translation) take(c rune) bool {
	if len(t.rest) == 0 || t.rest[0] != c {
		return false
	}
	t.next()
	return true
}

func (t *translation) run(skipSpace bool) (err error) {
	var previous rune
	for len(t.rest) > 0 && err == nil {
		c := t.next()
		switch {
		case skipSpace && unicode.IsSpace(c):
			continue
		case c == '\\':
			err = t.escape()
		case c == '[':
			err = t.bracket()
		case c == '{':
			err = t.interval(skipSpace)
		case c == '?' && previous == '(':
			err = errors.New("has (?, which Oracle does not have; options go in the match parameter")
		default:
			t.anchored = t.anchored || c == '^'
			t.out.WriteRune(c)
		}
		previous = c
	}
	return err
}

func (t *translation) escape() error {
	if len(t.rest) == 0 {
		return errors.New("ends with a backslash")
	}
	c := t.next()
	inside, isClass := map[rune]string{'d': digits, 'w': letters + digits + "_", 's': spaces}[c|0x20]
	switch {
	case isClass && unicode.IsUpper(c):
		t.out.WriteString("[^" + inside + "]")
	case isClass:
		t.out.WriteString("[" + inside + "]")
	case c == 'A' || c == 'z':
		t.anchored = t.anchored || c == 'A'
		t.out.WriteString(`\` + string(c))
	case c >= '1' && c <= '9':
		return fmt.Errorf(`has the back reference \%c, which is not supported`, c)
	case c == 'Z':
		return errors.New(`has \Z, which is not supported; \z is the end of the text`)
	case c < unicode.MaxASCII && (unicode.IsLetter(c) || c == '0'):
		return fmt.Errorf(`has \%c, which has no special meaning in Oracle; write the character that you mean`, c)
	default:
		t.out.WriteString(regexp.QuoteMeta(string(c)))
	}
	return nil
}

// interval is strict, since Go would take a malformed one for literal text.
func (t *translation) interval(skipSpace bool) error {
	inside, after, closed := strings.Cut(string(t.rest), "}")
	if skipSpace {
		inside = strings.Join(strings.Fields(inside), "")
	}
	if !closed || !regexp.MustCompile(`^(0|[1-9]\d{0,5})(,(0|[1-9]\d{0,5})?)?$`).MatchString(inside) {
		return errors.New(`has a { that starts none of {m}, {m,} and {m,n}; the character itself is \{`)
	}
	t.rest = []rune(after)
	t.out.WriteString("{" + inside + "}")
	return nil
}

// bracket writes each character by its number, since a backslash is nothing special in Oracle's brackets.
func (t *translation) bracket() error {
	t.out.WriteByte('[')
	if t.take('^') {
		t.out.WriteByte('^')
	}
	for first := true; len(t.rest) > 0; first = false {
		c := t.next()
		if c == ']' && !first {
			t.out.WriteByte(']')
			return nil
		}
		isClass, err := t.member(c)
		if err != nil {
			return err
		}
		if len(t.rest) < 2 || t.rest[0] != '-' || t.rest[1] == ']' {
			continue
		}
		t.out.WriteRune(t.next())
		endsInClass, err := t.member(t.next())
		if err != nil {
			return err
		}
		if isClass || endsInClass {
			return errors.New("has a range that starts or ends with a class; a hyphen itself goes last in the brackets")
		}
	}
	return errors.New("has a [ that is not closed")
}

func (t *translation) member(c rune) (isClass bool, err error) {
	switch {
	case c == '[' && t.take('='):
		return false, errors.New("has an equivalence class [= =], which is not supported")
	case c == '[' && t.take('.'):
		return false, errors.New("has a collating element [. .], which is not supported")
	case c == '[' && t.take(':'):
		name, after, closed := strings.Cut(string(t.rest), ":]")
		inside, known := class(name)
		if !closed || !known {
			return false, errors.New("has a class that is none of alnum, alpha, blank, cntrl, digit, graph, lower, print, punct, space, upper and xdigit")
		}
		t.rest = []rune(after)
		t.out.WriteString(inside)
		return true, nil
	}
	fmt.Fprintf(&t.out, `\x{%x}`, c)
	return false, nil
}
