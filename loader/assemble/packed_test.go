package assemble

import (
	"bytes"
	"testing"

	"github.com/redoload/redoload/loader/change"
)

func TestPackGivesTheBytesOfAddWhateverRoomThereIs(t *testing.T) {
	memory := bytes.Repeat([]byte("0123456789abcdefghijklmnopqrstuvwxyz"), 10)
	for length := range 300 {
		for _, spare := range []int{0, 1, 31, 32} {
			value := change.Bytes(memory[1 : 1+length : 1+length+spare])
			row := &change.Row{
				Op: change.Update, SCN: 7,
				Before: []change.Value{value, {}, change.Null(), value}, After: []change.Value{value, value, {}, change.Bytes(memory[2:5])},
			}
			want := pack(make([]byte, 0, packedSize(row)), row, nil, 0, nil)
			for _, room := range []int{0, headerSize + 32, headerSize + 33, 2000} {
				if got := Pack(make([]byte, 0, room), row); !bytes.Equal(got, want) {
					t.Fatalf("%d bytes with %d to spare, into %d:\n%x, want\n%x", length, spare, room, got, want)
				}
			}
		}
	}
}
