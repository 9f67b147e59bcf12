package eval

import (
	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
)

func (c *compiler) concat(n *expression.Node, args []*term) *term {
	parts := make([]bytesFunc, len(args))
	s := shape{kind: change.Char}
	for i, arg := range args {
		part := c.text(n, arg)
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
