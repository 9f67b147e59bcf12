package eval

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// maskHash hashes the text that a message would show, so that a value has one hash in any column and character set.
func (c *compiler) maskHash(n *expression.Node, t *term) *term {
	if len(c.MaskKey) == 0 {
		return c.fail(n.Offset, "MASK_HASH needs a secret key; add a line Mask_Key~SECRET")
	}
	mac, column := hmac.New(sha256.New, c.MaskKey), t.column()
	var text, sum []byte
	return c.strict(n, textShape(2*sha256.Size, false), func(dst []byte, args [][]byte) (_ []byte, err error) {
		if text, err = decode.Append(text[:0], &column, args[0]); err != nil {
			return nil, err
		}
		if t.kind == change.Char {
			text = bytes.TrimRight(text, " ")
		}
		mac.Reset()
		mac.Write(text)
		sum = mac.Sum(sum[:0])
		return hex.AppendEncode(dst, sum), nil
	}, t)
}
