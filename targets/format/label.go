package format

// label is a short text that is appended very often, such as a column's name.
type label struct {
	text string
	// padded has its start. Moving a fixed number of bytes takes no call.
	padded [2][16]byte
}

func newLabel(text string) label {
	l := label{text: text}
	copy(l.padded[1][:], text[copy(l.padded[0][:], text):])
	return l
}

func (l *label) append(dst []byte) []byte {
	at := len(dst)
	if len(l.text) > 32 || cap(dst)-at < 32 {
		return append(dst, l.text...)
	}
	room := dst[at : at+32]
	*(*[16]byte)(room) = l.padded[0]
	*(*[16]byte)(room[16:]) = l.padded[1]
	return dst[:at+len(l.text)]
}
