package encode

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"strings"
)

// URowID appends the UROWID that Oracle prints as text.
func URowID(dst, text []byte) ([]byte, error) {
	const physical, logical = 1, 2
	if len(text) > 1 && text[0] == '*' {
		if out, err := base64.RawStdEncoding.AppendDecode(append(dst, logical), text[1:]); err == nil {
			return out, nil
		}
	}
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	out, valid := append(dst, physical), len(text) == 18
	// Object and file, then block and row: six digits that hold 32 bits, and three that hold 16.
	for half := 0; valid && half < 2; half++ {
		var n uint64
		for _, c := range text[9*half:][:9] {
			digit := strings.IndexByte(alphabet, c)
			n, valid = n<<6|uint64(digit&63), valid && digit >= 0
		}
		valid = valid && n>>50 == 0 && n>>16&3 == 0
		out = binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(out, uint32(n>>18)), uint16(n))
	}
	if !valid {
		return dst, errors.New("it is neither a physical nor a logical ROWID")
	}
	return out, nil
}
