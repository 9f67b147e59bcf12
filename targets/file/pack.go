package file

import (
	"bytes"
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
)

// compression returns ".gz", ".zst" or "".
func compression(name string) string {
	if extension := strings.ToLower(filepath.Ext(name)); extension == ".gz" || extension == ".zst" {
		return extension
	}
	return ""
}

// packer compresses each piece into a gzip member or a zstd frame of its own. A file
// is then valid up to the end of any piece, and one packer serves all files.
type packer struct {
	kind   string
	gzip   *gzip.Writer
	zstd   *zstd.Encoder
	packed []byte
}

// pack returns bytes that are good until the next call.
func (p *packer) pack(piece []byte) []byte {
	switch p.kind {
	case ".gz":
		out := bytes.NewBuffer(p.packed[:0])
		if p.gzip == nil {
			p.gzip = gzip.NewWriter(out)
		}
		p.gzip.Reset(out)
		_, _ = p.gzip.Write(piece) // memory takes any bytes
		_ = p.gzip.Close()
		p.packed = out.Bytes()
	case ".zst":
		if p.zstd == nil {
			p.zstd, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true)) // fails only for bad options
		}
		p.packed = p.zstd.EncodeAll(piece, p.packed[:0])
	default:
		return piece
	}
	return p.packed
}

func (p *packer) unpack(in io.Reader) (io.ReadCloser, error) {
	switch p.kind {
	case ".gz":
		return gzip.NewReader(in)
	case ".zst":
		decoder, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(in), nil
}
