package eval

import (
	"bytes"
	"strconv"
	"unicode"
	"unicode/utf8"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
)

func concat(n *expression.Node, args []*term) *term {
	parts := make([]bytesFunc, len(args))
	s := shape{kind: change.Char}
	for i, part := range args {
		if part.kind == change.Varchar {
			s.kind = change.Varchar
		}
		parts[i], s.length, s.wide = part.bytes, min(s.length+part.length, mostText), s.wide || part.wide
	}
	var buffer []byte
	return &term{shape: s, bytes: func(r *row) ([]byte, error) {
		text := buffer[:0]
		for _, part := range parts {
			value, err := part(r)
			if err != nil {
				return nil, err
			} else if len(text)+len(value) > mostText {
				return nil, failed(n, errTooLong)
			}
			text = append(text, value...)
		}
		buffer = text
		return text, nil
	}}
}

// letterCase maps each character to one character.
func (c *compiler) letterCase(n *expression.Node, t *term) *term {
	to := unicode.ToUpper
	if n.Text == "LOWER" {
		to = unicode.ToLower
	}
	return c.strict(n, t.shape, func(dst []byte, args [][]byte) ([]byte, error) {
		for text := args[0]; len(text) > 0; {
			r, size := utf8.DecodeRune(text)
			dst, text = utf8.AppendRune(dst, to(r)), text[size:]
		}
		return dst, nil
	}, t)
}

const errTrimSet fault = "it takes one character to remove; LTRIM and RTRIM take several"

func (c *compiler) trim(n *expression.Node, args []*term) *term {
	left, right := n.Text != "RTRIM" && n.Side != "TRAILING", n.Text != "LTRIM" && n.Side != "LEADING"
	set, single := optional(args, 1, textConstant(" ")), n.Text == "TRIM"
	if single && utf8.RuneCount(set.value) > 1 {
		return c.fail(set.offset, "%v", failed(n, errTrimSet))
	}
	return c.strict(n, textShape(args[0].length, args[0].wide), func(dst []byte, args [][]byte) ([]byte, error) {
		text, set := args[0], args[1]
		if single && utf8.RuneCount(set) > 1 {
			return nil, errTrimSet
		}
		removed := func(r rune) bool { return bytes.ContainsRune(set, r) }
		if left {
			text = bytes.TrimLeftFunc(text, removed)
		}
		if right {
			text = bytes.TrimRightFunc(text, removed)
		}
		return append(dst, text...), nil
	}, args[0], set)
}

// skip returns the size of the first characters of a text, or of all if it has fewer.
func skip(text []byte, characters int) int {
	for at, c := range text {
		if utf8.RuneStart(c) {
			if characters--; characters < 0 {
				return at
			}
		}
	}
	return len(text)
}

func (c *compiler) pad(n *expression.Node, args []*term) *term {
	length, left := c.counter(n, args[1]), n.Text == "LPAD"
	t, padding := c.text(n, args[0]), c.text(n, optional(args, 2, textConstant(" ")))
	return c.strict(n, textShape(length.mostCount(), t.wide || padding.wide), func(dst []byte, args [][]byte) ([]byte, error) {
		length, padding := count(args[1]), args[2]
		if length > mostText {
			return nil, errTooLong
		}
		text := args[0][:skip(args[0], length)]
		if !left {
			dst = append(dst, text...)
		}
		for missing, each := length-utf8.RuneCount(text), utf8.RuneCount(padding); missing > 0; missing -= each {
			dst = append(dst, padding[:skip(padding, missing)]...)
		}
		if left {
			dst = append(dst, text...)
		}
		return dst, nil
	}, t, length, padding)
}

func (c *compiler) substr(n *expression.Node, args []*term) *term {
	t, position, length := c.text(n, args[0]), c.counter(n, args[1]), c.counter(n, optional(args, 2, numberConstant(mostText)))
	most := min(length.mostCount(), t.length)
	if len(position.value) > 0 {
		if start := count(position.value); start < 0 {
			most = min(most, -start)
		} else {
			most = min(most, max(t.length-start+1, 0))
		}
	}
	return c.strict(n, textShape(most, t.wide), func(dst []byte, args [][]byte) ([]byte, error) {
		text, start := args[0], count(args[1])
		if start < 0 {
			if start += utf8.RuneCount(text) + 1; start < 1 {
				return dst, nil
			}
		}
		text = text[skip(text, start-1):]
		return append(dst, text[:skip(text, count(args[2]))]...), nil
	}, t, position, length)
}

// lengthShape holds a count of t's characters.
func lengthShape(t *term) shape { return numberShape(len(strconv.Itoa(t.length)), 0) }

func (c *compiler) length(n *expression.Node, t *term) *term {
	return c.strict(n, lengthShape(t), func(dst []byte, args [][]byte) ([]byte, error) {
		return integer(utf8.RuneCount(args[0])).append(dst), nil
	}, t)
}

const errOccurrence fault = "the occurrence must be 1 or more"

func (c *compiler) instr(n *expression.Node, args []*term) *term {
	t, one := c.text(n, args[0]), numberConstant(1)
	occurrence := c.counter(n, optional(args, 3, one))
	if len(occurrence.value) > 0 && count(occurrence.value) < 1 {
		return c.fail(occurrence.offset, "%v", failed(n, errOccurrence))
	}
	return c.strict(n, lengthShape(t), func(dst []byte, args [][]byte) ([]byte, error) {
		if count(args[3]) < 1 {
			return nil, errOccurrence
		}
		return integer(find(args[0], args[1], count(args[2]), count(args[3]))).append(dst), nil
	}, t, c.text(n, args[1]), c.counter(n, optional(args, 2, one)), occurrence)
}

// find returns the position of an occurrence, or 0. Occurrences may overlap. From a negative position it goes backward.
func find(text, search []byte, position, occurrence int) int {
	step := 1
	if position < 0 {
		position, step = position+utf8.RuneCount(text)+1, -1
	}
	if position < 1 {
		return 0
	}
	for at := skip(text, position-1); at >= 0 && at < len(text); at += step {
		if bytes.HasPrefix(text[at:], search) {
			if occurrence--; occurrence == 0 {
				return utf8.RuneCount(text[:at]) + 1
			}
		}
	}
	return 0
}

func (c *compiler) replace(n *expression.Node, args []*term) *term {
	t, search, replacement := args[0], args[1], optional(args, 2, null())
	shortest := max(utf8.RuneCount(search.value), 1)
	s := textShape(t.length+t.length/shortest*max(replacement.length-shortest, 0), t.wide || replacement.wide)
	return c.call(n, s, 1, func(dst []byte, args [][]byte) ([]byte, error) {
		text := args[0]
		for len(args[1]) > 0 && len(dst) <= mostText {
			before, after, found := bytes.Cut(text, args[1])
			if !found {
				break
			}
			dst, text = append(append(dst, before...), args[2]...), after
		}
		return append(dst, text...), nil
	}, t, search, replacement)
}
