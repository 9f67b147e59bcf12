package change

import (
	"math"
	"reflect"
	"strings"
	"testing"
)

// A program that knows only format 1 would send the marked rows again, so it must refuse such a position, and no other.
func TestOnlyAPositionWithMarksHasFormat2(t *testing.T) {
	most := Mark{math.MaxUint64, XID{math.MaxUint16, math.MaxUint16, math.MaxUint32}, Address{
		Sequence: math.MaxUint32, Block: math.MaxUint32, Index: math.MaxUint32, Offset: math.MaxUint16, Thread: math.MaxUint16,
	}}
	split := &Split{SCN: 9, Marks: map[string]Marks{
		"A.B/B": {{1, XID{2, 3, 4}, Address{Thread: 5, Sequence: 6, Block: 7, Offset: 8, Index: 9}}}, "A.C/C": {most, {}, most},
	}}
	for start, position := range map[string]*Position{`{"version":1,`: {}, `{"version":2,`: {Split: split}} {
		data, err := position.Encode()
		if err != nil || !strings.HasPrefix(string(data), start) {
			t.Fatalf("got %s, %v; want %s", data, err, start)
		}
		if back, err := DecodePosition(data, "here"); err != nil || !reflect.DeepEqual(back, position) {
			t.Fatalf("%s came back as %+v, %v", data, back, err)
		}
		if stored := `"A.B/B":"AgQGCAoMDhAS"`; position.Split != nil && !strings.Contains(string(data), stored) {
			t.Fatalf("%s does not hold %s", data, stored)
		}
	}
}
