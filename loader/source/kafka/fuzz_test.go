package kafka

import (
	"bytes"
	"log/slog"
	"testing"

	rdkafka "github.com/confluentinc/confluent-kafka-go/v2/kafka"

	"github.com/redoload/redoload/loader/broker"
	"github.com/redoload/redoload/loader/queue/native"
	"github.com/redoload/redoload/regress/fuzz"
)

// messages reads a line for each: its key, a blank, and its value. A value that begins with = gives a
// sound frame: its kind, a digit each for whether more follows, its unit and its index, and its payload.
func messages(data []byte) (all []*rdkafka.Message) {
	for line := range bytes.SplitSeq(data, []byte("\n")) {
		key, value, _ := bytes.Cut(line, []byte(" "))
		if f, loose := bytes.CutPrefix(value, []byte("=")); loose && len(f) >= 4 {
			value = native.Frame{Kind: native.Kind(f[0]), More: f[1] != '0', Unit: uint64(f[2] - '0'), Index: uint32(f[3] - '0'), Payload: f[4:]}.Append(nil)
		}
		all = append(all, &rdkafka.Message{Key: key, Value: value, TopicPartition: rdkafka.TopicPartition{Offset: rdkafka.Offset(len(all))}})
	}
	return all
}

// marksTaken counts the checkpoints that a feed passes on. None may be of another stream, or come after one that is missing.
func marksTaken(t testing.TB, f *feed, all []*rdkafka.Message) (marks int) {
	want := f.want
	for _, m := range all {
		frame, wanted, err := f.take(m)
		if err != nil {
			break
		} else if !wanted {
			continue
		}
		if broker.StreamOf(m.Key) != f.stream || want != 0 && frame.Unit > want {
			t.Fatalf("the key %s gave unit %d, where %d is next", m.Key, frame.Unit, want)
		}
		if frame.Kind == native.KindMark && !frame.More {
			want, marks = frame.Unit+1, marks+1
		}
	}
	return marks
}

// FuzzTopic covers the search for a start and the choice of frames. Package native has the target for what those hold.
func FuzzTopic(f *testing.F) {
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.DiscardHandler))
	key := func(stream string) string { return "\n" + string(broker.AppendFrameKey(nil, stream, 1, 0)) + " =" }
	s := key("s")
	seed := []byte("other {}" + key("older") + `M090{"stream":"older","unit":9}` + s + "T010[]" + s + `M111{"stream":"s",` + s + `M012"unit":1}` +
		s + "R020rows" + s + `M021{"stream":"s","unit":2}` + "\nother {}" + s + `M030{"stream":"s","unit":3}`)
	read := func(t testing.TB, data []byte) (found survey, marks [3]int) {
		all := messages(data)
		for _, m := range all {
			found.add(m)
		}
		for want := range marks {
			marks[want] = marksTaken(t, &feed{conn: new(conn), stream: "s", want: uint64(want), adrift: true}, all)
		}
		return found, marks
	}
	if found, marks := read(f, seed); found.entry == nil || found.entry.offset != 2 || found.strays != 2 || marks != [3]int{3, 3, 2} {
		f.Fatalf("the seed gives %+v and %v", found, marks)
	}
	fuzz.Run(f, 300, [][]byte{seed}, func(t *testing.T, data []byte) { read(t, data) })
}
