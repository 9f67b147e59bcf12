package format

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/redoload/redoload/loader/change"
)

// parted has a part for each transaction, and spoils each row after its visit.
type parted []change.Part

func (p parted) Parts() []change.Part { return p }

func (p parted) Scan(visit func([]change.Row) error) error {
	var all oneByOne
	for _, part := range p {
		for _, row := range part.Rows.(oneByOne) {
			row.Ordinal = uint64(len(all) + 1)
			all = append(all, row)
		}
	}
	return all.Scan(visit)
}

const largestInTest = 2000

// trace does what a target does, and returns all that it sees and how much of it was encoded ahead.
func trace(t *rapid.T, rows change.Rows, keyed bool, cores int) (seen []string, ahead int) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	encoder, err := New(Spec{})
	if err != nil {
		t.Fatal(err)
	}
	a := Ahead{EncoderOf: func(*change.Map) Encoder { return encoder }, Largest: largestInTest}
	if keyed {
		a.Keyed = NewKeyed("")
	}
	err = a.Scan(rows, func(m *Message) (err error) {
		var out Buffer
		var key, otherKey []byte
		if m.encoded != nil {
			ahead++
		}
		if keyed {
			key, err = encoder.Key(nil, m)
		}
		if other := *m; err == nil && m.Op != m.Row.Op {
			other.Op = change.Insert + change.Delete - m.Op
			otherKey, err = encoder.Key(nil, &other)
		}
		if err == nil {
			err = encoder.Encode(&out, m)
		}
		if err == nil && len(key)+len(out.Bytes) > largestInTest {
			err = Reject(m.Row, "too large")
		}
		seen = append(seen, fmt.Sprint(m.Row.Ordinal, m.Op, m.Seq, m.Last, string(key), string(otherKey), string(out.Bytes)))
		return err
	})
	if fault, is := errors.AsType[*change.Error](err); is {
		seen = append(seen, fmt.Sprint(fault.Row))
	}
	return append(seen, fmt.Sprint(err)), ahead
}

func TestAheadGivesTheSameMessagesAndErrors(t *testing.T) {
	ahead := 0
	rapid.Check(t, func(t *rapid.T) {
		var rows parted
		for range rapid.IntRange(0, 30).Draw(t, "transactions") {
			list := moves(rapid.SampledFrom([][][3]int{
				{{1, 0, 1}}, {{1, 1, 1}, {2, 2, 0}}, {{1, 1, 2}, {2, 2, 3}, {3, 0, 1}},
			}).Draw(t, "moves")...)
			for i := range list {
				list[i].Ordinal = uint64(i + 1)
			}
			switch rapid.IntRange(0, 60).Draw(t, "flaw") {
			case 21:
				list[0].After[1] = change.Bytes([]byte("\xff"))
			case 22:
				list[0].After[1] = change.Bytes([]byte(strings.Repeat("x", largestInTest)))
			}
			size := rapid.SampledFrom([]int{100, 100, 100, 0, largestPart, largestPart + 1}).Draw(t, "size")
			rows = append(rows, change.Part{Rows: oneByOne(list), Bytes: size})
		}
		keyed := rapid.Bool().Draw(t, "keyed")
		want, _ := trace(t, rows, keyed, 1)
		got, n := trace(t, rows, keyed, rapid.SampledFrom([]int{2, 3, 16}).Draw(t, "cores"))
		if ahead += n; !slices.Equal(got, want) {
			t.Fatalf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
		}
	})
	if ahead == 0 {
		t.Fatal("nothing was encoded ahead")
	}
}

func TestAheadLeavesMessagesThatOutgrowTheirRoom(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	large, small := moves([3]int{1, 0, 1}), moves([3]int{2, 0, 2})
	large[0].After[1] = change.Bytes([]byte(strings.Repeat("\x01", partRoom/4)))
	encoder, _ := New(Spec{})
	a := Ahead{EncoderOf: func(*change.Map) Encoder { return encoder }}
	var ahead []bool
	err := a.Scan(parted{{Rows: oneByOne(small), Bytes: 1}, {Rows: oneByOne(large), Bytes: 1}}, func(m *Message) error {
		ahead = append(ahead, m.encoded != nil)
		return nil
	})
	if err != nil || !slices.Equal(ahead, []bool{true, false}) {
		t.Fatal(ahead, err)
	}
}
