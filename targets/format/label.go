package format

import "slices"

// labels holds short texts that are appended very often, such as a map's column names.
// They lie together, so that a map which comes up seldom costs few misses of the processor's cache.
type labels []byte

// label is where one of them lies.
type label struct{ from, to uint32 }

// labelRoom is moved at once: a fixed number of bytes takes no call.
const labelRoom = 32

// add makes one label of the pieces.
func (ls *labels) add(pieces ...string) label {
	from := len(*ls)
	for _, piece := range pieces {
		*ls = append(*ls, piece...)
	}
	*ls = slices.Grow(*ls, labelRoom)
	return label{uint32(from), uint32(len(*ls))}
}

func (ls labels) append(dst []byte, l label) []byte {
	at, text := len(dst), ls[l.from:l.to]
	if len(text) > labelRoom || cap(dst)-at < labelRoom {
		return append(dst, text...)
	}
	to, from := dst[at:at+labelRoom], text[:labelRoom]
	*(*[16]byte)(to) = [16]byte(from)
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
	return dst[:at+len(text)]
}
