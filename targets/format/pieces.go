package format

import (
	"errors"
	"io"
	"unicode/utf8"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/oracle/decode"
)

// pieceSize is how much of a spilled value is in memory at once. It is a
// multiple of 3, so that the pieces of base64 join without padding.
const pieceSize = 48 << 10

// eachPiece visits a spilled value of column i: text as UTF-8, in pieces of whole
// characters, and bytes as they are, in pieces of pieceSize but for the last.
func eachPiece(row *change.Row, i int, value change.Value, visit func(piece []byte) error) error {
	var content io.Reader = value.Open()
	column := &row.Map.Columns[i]
	if column.Type.IsText() {
		var err error
		if content, err = decode.TextReader(column.Charset, content); err != nil {
			return badValue(row, i, err)
		}
	}
	for piece, held := make([]byte, min(pieceSize, 4*value.Handle().Size()+utf8.UTFMax)), 0; ; {
		n, err := io.ReadFull(content, piece[held:])
		if n += held; errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return visit(piece[:n])
		} else if err != nil {
			return badValue(row, i, err)
		}
		// The last character may be cut, so it waits for the next piece.
		end := n
		if column.Type.IsText() {
			for end--; !utf8.RuneStart(piece[end]); {
				end--
			}
		}
		if err := visit(piece[:end]); err != nil {
			return err
		}
		held = copy(piece, piece[end:n])
	}
}

// stream adds a spilled value of column i through appendPiece, draining the buffer as it goes.
func stream(out *Buffer, row *change.Row, i int, value change.Value, appendPiece func(dst, piece []byte) []byte) error {
	return eachPiece(row, i, value, func(piece []byte) error {
		if out.Bytes = appendPiece(out.Bytes, piece); len(out.Bytes) < pieceSize {
			return nil
		}
		return out.drain()
	})
}
