package kafka

import (
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

func TestMurmur2(t *testing.T) {
	for _, test := range []struct {
		key       string
		hash      uint32
		partition int32
	}{
		{"", 0x106e08d9, 9}, {"21", 0xc5f2f8ec, 0}, {"abc", 0x1c94221b, 3}, {"kafka", 0xd067cf64, 4},
		{"foobar", 0xd0e47bbe, 6}, {"é€", 0x720154e1, 1}, {`{"ID":1004}`, 0x6680a9e4, 0},
	} {
		if hash, partition := murmur2([]byte(test.key)), partitionOf([]byte(test.key), 12); hash != test.hash || partition != test.partition {
			t.Errorf("%q gave %08x and partition %d, want %08x and %d", test.key, hash, partition, test.hash, test.partition)
		}
	}
}

func TestDestinations(t *testing.T) {
	shared := []grammar.TopicPart{{Text: "all-"}, {Kind: grammar.TopicSchemaName}}
	byTable := []grammar.TopicPart{{Kind: grammar.TopicTableName}}
	for _, test := range []struct {
		name         string
		parts        []grammar.TopicPart
		tables       []string
		want, refuse []string
	}{
		{name: "cleaned", tables: []string{"C##HR/EMP$", "HR/né e"}, want: []string{"topic a.C__HR.EMP_", "topic a.HR.n__e"}},
		{name: "shared", parts: shared, tables: []string{"HR/A", "HR/B"}, want: []string{"topic all-HR", "topic all-HR"}},
		{name: "equal after cleaning", tables: []string{"HR/A$B", "HR/A#B"}, refuse: []string{"HR.A$B", "HR.A#B"}},
		{name: "dot against underscore", tables: []string{"A_B/C", "A/B_C"}, refuse: []string{"a.A_B.C", "a.A.B_C"}},
		{name: "too long", tables: []string{"HR/" + strings.Repeat("X", 245)}, refuse: []string{"250 characters", "249"}},
		{name: "a dot", parts: byTable, tables: []string{"HR/."}, refuse: []string{"not a name"}},
		{name: "the position topic", parts: byTable, tables: []string{"HR/redoload_a"}, refuse: []string{"HR.redoload_a", "position topic redoload.a"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := newRig(t, "a", "", grammar.ExactlyOnce)
			if test.parts != nil {
				r.plan.Output.Kafka.Topic = test.parts
			}
			var maps []*change.Map
			for _, table := range test.tables {
				owner, name, _ := strings.Cut(table, "/")
				maps = append(maps, newMap(owner, name))
			}
			got, err := r.target().Destinations(maps)
			if test.refuse != nil {
				wantError(t, err, change.Misconfigured, append(test.refuse, "a.ini:3:1")...)
			} else if must(t, err); !slices.Equal(got, test.want) {
				t.Fatalf("got %q, want %q", got, test.want)
			}
		})
	}
}

// The wording is stored, so a change would stop every loader.
func TestHome(t *testing.T) {
	for model, want := range map[grammar.Model]string{
		grammar.Flush:       "the state folder (Kafka, Flush)",
		grammar.Transaction: "the state folder (Kafka, Transaction)",
		grammar.ExactlyOnce: "topic redoload.a (Kafka, ExactlyOnce)",
	} {
		if got := newRig(t, "a", "", model).target().Home(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestIllegalPositionTopic(t *testing.T) {
	_, err := New(newPlan(t, "my loader", "", grammar.ExactlyOnce))
	wantError(t, err, change.Misconfigured, "a.ini:3:1", "redoload.my loader", "kafka~position_topic")
}
