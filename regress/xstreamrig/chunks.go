package xstreamrig

import "github.com/redoload/redoload/regress/model"

// The flags of a column or a chunk.
const (
	flagLOB      = 0x1
	flagLong     = 0x2
	flagEmpty    = 0x4
	flagLast     = 0x8
	flagUTF16    = 0x10
	flagNational = 0x20
	flagXML      = 0x40
	flagUpdated  = 0x200
	flagExtended = 0x400
)

// The character sets.
const (
	utf8         = 873
	utf16        = 2000
	utf16Swapped = 2002
)

func chunked(t model.Type) bool {
	return t.IsLOB() || t.IsLong() || t.Kind == model.KindXML || extended(t)
}

// extended reports whether a type needs MAX_STRING_SIZE = EXTENDED.
func extended(t model.Type) bool {
	size := t.Size(0, 0)
	return t.Kind == model.KindVarchar && size > 4000 || (t.Kind == model.KindRaw || t.Kind == model.KindNVarchar) && size > 2000
}

// chunkHead is what all chunks of a value say. The database's character set is AL32UTF8.
func (s *Server) chunkHead(c model.Column) Column {
	head := Column{Name: c.Name, Type: typeRaw}
	switch c.Type.Kind {
	case model.KindBLOB:
		head.Flags = flagLOB
	case model.KindCLOB:
		head.Flags = flagLOB | flagUTF16
	case model.KindNCLOB:
		head.Flags = flagLOB | flagUTF16 | flagNational
	case model.KindLong:
		head.Type, head.Flags = typeText, flagLong
	case model.KindLongRaw:
		head.Flags = flagLong
	case model.KindRaw:
		head.Flags = flagExtended
	case model.KindXML:
		if head.Flags, head.Charset = flagXML, []uint16{utf8, utf16, utf16Swapped}[s.dice.IntN(3)]; head.Charset == utf8 {
			head.Type = typeText
		}
	default:
		head.Type, head.Flags = typeText, flagExtended
	}
	return head
}

// chunks cuts a value at any byte, so also within a character. NULL and an empty LOB are one chunk without data.
func (s *Server) chunks(head Column, v model.Value) (list []Column) {
	data := v.Stored
	switch {
	case v.Empty:
		head.Flags |= flagEmpty
	case head.Type == typeText:
		data = v.Text
	case head.Flags&flagUTF16 != 0 || head.Charset == utf16:
		data = model.NationalText(v.Text).Stored
	case head.Charset == utf16Swapped:
		swapped := []byte(model.NationalText(v.Text).Stored)
		for i := 0; i < len(swapped); i += 2 {
			swapped[i], swapped[i+1] = swapped[i+1], swapped[i]
		}
		data = string(swapped)
	}
	for last := false; !last; {
		size := min(len(data), []int{1, 3, 1 + len(data)/3, 8191, 100_001}[s.dice.IntN(5)])
		chunk := head
		// Now and then the last chunk is an empty one.
		if chunk.Value, data = data[:size], data[size:]; size == 0 || data == "" && s.dice.IntN(4) > 0 {
			chunk.Flags, last = chunk.Flags|flagLast, true
		}
		list = append(list, chunk)
	}
	return list
}
