package eval

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"math"
	"strconv"

	"github.com/redoload/redoload/grammar/expression"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// maskHash gives a value one hash in any column and character set.
func (c *compiler) maskHash(n *expression.Node, t *term) *term {
	if len(c.MaskKey) == 0 {
		return c.fail(n.Offset, "MASK_HASH needs a secret key; add a line Mask_Key~SECRET")
	}
	mac, column := hmac.New(sha256.New, c.MaskKey), t.column()
	var text, sum []byte
	return c.strict(n, textShape(2*sha256.Size, false), func(dst []byte, args [][]byte) (_ []byte, err error) {
		if text, err = appendHashed(text[:0], t.shape, &column, args[0]); err != nil {
			return nil, err
		}
		mac.Reset()
		mac.Write(text)
		sum = mac.Sum(sum[:0])
		return hex.AppendEncode(dst, sum), nil
	}, t)
}

// appendHashed appends the text that a message would show, but for that in which equal values differ: padding, a zone, an exponent.
func appendHashed(dst []byte, s shape, column *change.Column, data []byte) ([]byte, error) {
	switch {
	case s.kind == change.Char:
		return append(dst, bytes.TrimRight(data, " ")...), nil
	case s.isZoned():
		dst, err := decode.AppendDateTime(dst, data[:timestampSize])
		return append(dst, "+00:00"...), err
	case s.isBinaryFloat() && !math.IsInf(readFloat(data), 0):
		return strconv.AppendFloat(dst, readFloat(data), 'f', -1, floatWidth(s.kind)), nil
	}
	return decode.Append(dst, column, data)
}
