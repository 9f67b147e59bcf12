package tdsrig

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"math/big"
	"net"
	"slices"
	"strings"
	"time"
	"unicode/utf16"
)

// receive joins the packets of a message.
func receive(r io.Reader) (kind byte, message reader, err error) {
	for header := make([]byte, 8); header[1]&1 == 0; kind = header[0] {
		if _, err := io.ReadFull(r, header); err != nil {
			return 0, nil, err
		}
		body := make([]byte, binary.BigEndian.Uint16(header[2:])-8)
		if _, err := io.ReadFull(r, body); err != nil {
			return 0, nil, err
		}
		message = append(message, body...)
	}
	return kind, message, nil
}

func send(w io.Writer, kind byte, message []byte) (err error) {
	for len(message) > 0 && err == nil {
		n, last := min(len(message), 4088), byte(0)
		if n == len(message) {
			last = 1
		}
		_, err = w.Write(append([]byte{kind, last, byte((n + 8) >> 8), byte(n + 8), 0, 0, 1, 0}, message[:n]...))
		message = message[n:]
	}
	return err
}

// handshake carries TLS inside prelogin packets until it is done.
type handshake struct {
	net.Conn
	unread reader
	done   bool
}

func (h *handshake) Read(p []byte) (n int, err error) {
	if h.done {
		return h.Conn.Read(p)
	}
	if len(h.unread) == 0 {
		_, h.unread, err = receive(h.Conn)
	}
	return copy(p, h.unread.take(min(len(p), len(h.unread)))), err
}

func (h *handshake) Write(p []byte) (int, error) {
	if h.done {
		return h.Conn.Write(p)
	}
	return len(p), send(h.Conn, 0x12, p)
}

// little returns n as size bytes, the lowest first.
func little(n, size int) []byte { return binary.LittleEndian.AppendUint64(nil, uint64(n))[:size] }

func wide(text string) (data []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		data = binary.LittleEndian.AppendUint16(data, unit)
	}
	return data
}

// counted returns text after its length.
func counted(text string, size int) []byte {
	return append(little(len(wide(text))/2, size), wide(text)...)
}

// reader is the rest of a message.
type reader []byte

func (r *reader) take(n int) []byte {
	if n < 0 || n > len(*r) {
		refuse(4002, "The incoming TDS stream is incorrect. The stream ended unexpectedly.")
	}
	taken := (*r)[:n:n]
	*r = (*r)[n:]
	return taken
}

func (r *reader) number(size int) int {
	return int(binary.LittleEndian.Uint64(append(r.take(size), make([]byte, 8)...)))
}

func (r *reader) text(characters int) string {
	data, units := r.take(2*characters), make([]uint16, characters)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}

// typeCodes has one name for each code that a client may send.
var typeCodes = map[string]byte{ //nolint:gochecknoglobals // a constant
	"null": 0x1F, "bigint": 0x26, "date": 0x28, "datetime2": 0x2A, "bit": 0x68, "decimal": 0x6A, "float": 0x6D,
	"varbinary": 0xA5, "varchar": 0xA7, "binary": 0xAD, "char": 0xAF, "nvarchar": 0xE7, "nchar": 0xEF,
}

func (r *reader) typeInfo() (t dataType) {
	code := byte(r.number(1))
	for name, known := range typeCodes {
		if known == code {
			t.name = name
		}
	}
	switch t.name {
	case "":
		refuse(8009, "The incoming TDS stream is incorrect. Data type 0x%02X is unknown.", code)
	case "null", "date":
	case "datetime2":
		t.scale = r.number(1)
	case "bigint", "bit", "float":
		t.size = r.number(1)
	case "decimal":
		t.size, t.precision, t.scale = r.number(1), r.number(1), r.number(1)
	default:
		if t.size = int(int16(r.number(2))); t.isText() {
			r.take(5) // the collation
		}
	}
	return t
}

func (t dataType) info() []byte {
	alias := map[string]string{"tinyint": "bigint", "smallint": "bigint", "int": "bigint", "real": "float", "numeric": "decimal"}
	code := typeCodes[t.name] | typeCodes[alias[t.name]]
	switch {
	case t.name == "date":
		return []byte{code}
	case t.name == "datetime2":
		return []byte{code, byte(t.scale)}
	case code == 0x6A:
		return []byte{code, 17, byte(t.precision), byte(t.scale)}
	case t.isText():
		return []byte{code, byte(t.size), byte(t.size >> 8), 0x09, 0x04, 0xD0, 0x00, 0x34}
	case t.isBinary():
		return []byte{code, byte(t.size), byte(t.size >> 8)}
	}
	return []byte{code, byte(t.size)}
}

// bytesOf returns nil for NULL.
func (r *reader) bytesOf(t dataType) []byte {
	switch {
	case t.name == "null":
	case !t.isText() && !t.isBinary():
		if n := r.number(1); n > 0 {
			return r.take(n)
		}
	case t.size >= 0:
		if n := r.number(2); n != 0xFFFF {
			return r.take(n)
		}
	case r.number(8) != -1:
		data := []byte{}
		for n := r.number(4); n > 0; n = r.number(4) {
			data = append(data, r.take(n)...)
		}
		return data
	}
	return nil
}

const secondsBefore1970 = 62135596800

func (r *reader) value(t dataType) any {
	data := reader(r.bytesOf(t))
	switch n := len(data); {
	case data == nil:
		return nil
	case t.isBinary():
		return []byte(data)
	case t.isText() && t.name[0] == 'n':
		return data.text(n / 2)
	case t.isText(): // in the code page, whatever the client meant
		var text strings.Builder
		for _, b := range data {
			text.WriteRune(rune(b))
		}
		return text.String()
	case t.name == "decimal":
		slices.Reverse(data)
		units := new(big.Int).SetBytes(data[:n-1])
		if data[n-1] == 0 {
			units.Neg(units)
		}
		return new(big.Rat).SetFrac(units, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.scale)), nil)).FloatString(t.scale)
	case t.name == "date" || t.name == "datetime2":
		clock := time.Duration(data.number(n-3)) * t.tick()
		return time.Unix(int64(data.number(3))*86400-secondsBefore1970, int64(clock)).UTC().Format(momentLayout)
	case t.name == "float" && n == 4:
		return float64(math.Float32frombits(uint32(data.number(4))))
	case t.name == "float":
		f := math.Float64frombits(uint64(data.number(8)))
		if math.IsNaN(f) || math.IsInf(f, 0) {
			refuse(8023, "The supplied value is not a valid instance of data type float.")
		}
		return f
	case n == 1:
		return int64(data[0])
	default:
		return int64(data.number(n)) << (64 - 8*n) >> (64 - 8*n)
	}
}

func (t dataType) encode(value any) []byte {
	var data []byte
	switch v := value.(type) {
	case int64:
		data = little(int(v), t.size)
	case float64:
		if data = little(int(math.Float64bits(v)), 8); t.size == 4 {
			data = little(int(math.Float32bits(float32(v))), 4)
		}
	case []byte:
		data = v
	case string:
		data = t.encodeText(v)
	}
	switch {
	case !t.isText() && !t.isBinary():
		return append([]byte{byte(len(data))}, data...)
	case value == nil && t.size < 0:
		return little(-1, 8)
	case value == nil:
		return little(-1, 2)
	case t.size >= 0:
		return append(little(len(data), 2), data...)
	case len(data) == 0:
		return make([]byte, 12)
	}
	return slices.Concat(little(len(data), 8), little(len(data), 4), data, make([]byte, 4))
}

func (t dataType) encodeText(text string) (data []byte) {
	switch t.name {
	case "char", "varchar":
		for _, c := range text {
			data = append(data, byte(c))
		}
	case "decimal", "numeric":
		units, _ := new(big.Int).SetString(strings.Replace(text, ".", "", 1), 10)
		data = append(units.FillBytes(make([]byte, 16)), byte(min(units.Sign()+1, 1)))
		slices.Reverse(data)
	case "date", "datetime2":
		moment, _ := time.Parse(momentLayout, text)
		if t.name == "datetime2" {
			data = little(int(moment.Sub(moment.Truncate(24*time.Hour))/t.tick()), 3+min(max(t.scale-1, 0)/2, 2))
		}
		data = append(bytes.Clone(data), little(int((moment.Unix()+secondsBefore1970)/86400), 3)...)
	default:
		return wide(text)
	}
	return data
}
