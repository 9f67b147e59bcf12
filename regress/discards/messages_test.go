package discards

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

type topic struct {
	*shop
	fake *kfake.Cluster
}

func newTopic(t *testing.T, model string) topic {
	t.Parallel()
	fake, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fake.Close)
	s := newShop(t, "output~kafka~synch~connect~record~JSON", "kafka~connect~"+fake.ListenAddrs()[0], "kafka~model~"+model, "kafka~Topic~'parts'", discarding,
		"kafka~property~compression.type~none", "kafka~property~batch.num.messages~1")
	s.Must(fake.CreateTopic("parts", 1, map[string]string{"max.message.bytes": "2000"}))
	return topic{s, fake}
}

// read returns the committed messages, through the first that has the word.
func (k topic) read(word string) (messages []string) {
	client, err := kgo.NewClient(kgo.SeedBrokers(k.fake.ListenAddrs()...), kgo.ConsumeTopics("parts"), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	k.Must(err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(k.t.Context(), time.Minute)
	defer cancel()
	for !slices.ContainsFunc(messages, func(m string) bool { return strings.Contains(m, word) }) {
		fetches := client.PollFetches(ctx)
		k.Must(fetches.Err())
		for _, record := range fetches.Records() {
			if record.Value != nil {
				messages = append(messages, string(record.Value))
			}
		}
	}
	return messages
}

// brief shows each message as its op and ID.
func (s *shop) brief(messages []string) string {
	var all []string
	for _, text := range messages {
		var m struct {
			Op            string
			Before, After map[string]any
		}
		s.Must(json.Unmarshal([]byte(text), &m))
		if m.After == nil {
			m.After = m.Before
		}
		all = append(all, fmt.Sprint(m.Op, " ", m.After["ID"]))
	}
	return strings.Join(all, ", ")
}

func TestBrokerRefusesAMessage(t *testing.T) {
	for _, model := range []string{"Flush", "Transaction", "ExactlyOnce"} {
		t.Run(model, func(t *testing.T) {
			k := newTopic(t, model)
			var cured atomic.Bool
			k.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.InvalidRecord, Count: -1, When: func(request kmsg.Request) bool {
				return !cured.Load() && strings.Contains(string(request.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records), "crooked")
			}})
			k.commit("INSERT INTO shop.part VALUES (1, 'nut', 1); COMMIT; INSERT INTO shop.part VALUES (2, 'crooked', 1); COMMIT;"+
				"INSERT INTO shop.part VALUES (3, 'bolt', 1);").Want(t, 3, "ID=2", "refused")
			id := k.wantWaiting("insert ID=2")[0].ID
			cured.Store(true)
			k.retry().Want(t, 0)
			messages := k.read("crooked")
			if model == "Flush" { // it cannot take back what the broker had before it refused
				messages = slices.Compact(slices.Sorted(slices.Values(messages)))
				messages[1], messages[2] = messages[2], messages[1]
			}
			if got := k.brief(messages); got != "insert 1, insert 3, insert 2" || !strings.Contains(messages[2], `"`+id+`"`) {
				t.Fatalf("got %q, and want the id %s last", messages, id)
			}
		})
	}
}

// Had 1 arrived at 2 at once, the retry of 2's move would erase it.
func TestShiftWaitsAsAWhole(t *testing.T) {
	k := newTopic(t, "Flush")
	k.commit("INSERT INTO shop.part VALUES (1, 'nut', 1), (2, 'pin', 1), (3, 'bolt', 1);").Want(t, 0)
	k.commit("UPDATE shop.part SET name = '"+strings.Repeat("y", 2500)+"' WHERE id = 2; UPDATE shop.part SET id = id + 1; "+
		"INSERT INTO shop.part VALUES (9, 'washer', 1);").Want(t, 3, "larger than")
	k.wantWaiting("update ID=2", "update ID=1", "update ID=2", "update ID=3")
	if got := k.brief(k.read("washer")); got != "insert 1, insert 2, insert 3, insert 9" {
		t.Fatalf("got %s", got)
	}
}

// A consumer that drops repeated ids must not take the retried part for the transaction that it has.
func TestRetriedPartOfATransactionHasItsOwnID(t *testing.T) {
	k := newTopic(t, "Flush")
	k.Write("load.ini", strings.Replace(k.Read("load.ini"), "~record~", "~transaction~", 1))
	k.commit("INSERT INTO shop.part VALUES (1, '"+strings.Repeat("x", 2500)+"', 1), (2, 'nut', 1);").Want(t, 3, "larger than")
	id := k.wantWaiting("insert ID=1")[0].ID
	first := k.read("nut")
	k.Must(k.fake.DeleteTopic("parts"))
	k.Must(k.fake.CreateTopic("parts", 1, nil))
	k.retry().Want(t, 0)
	if second := k.read("xxx"); len(first) != 1 || strings.Contains(first[0], id) || !strings.HasPrefix(second[0], `{"id":"t`+id+`"`) {
		t.Fatalf("got %q, then %.200q", first, second)
	}
}

// No message is written twice, or with a seq or last that the rejection makes wrong.
func TestTextTargets(t *testing.T) {
	for name, output := range map[string]string{
		"standard output": "output~file~synch~-",
		"file":            "output~file~synch~changes.jsonl",
		"API":             "output~api~synch~exec:./receiver.sh~record~JSON",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newShop(t, output, discarding)
			s.Write("receiver.sh", "#!/bin/sh", `while read -r line; do case $line in "checkpoint "*) echo "ok ${line#* }" ;;`,
				`*) printf '%s\n' "$line" >>changes.jsonl ;; esac; done`)
			s.Must(os.Chmod(s.Path("receiver.sh"), 0o700))
			var inserts strings.Builder
			for id := range 100 { // more than one write takes
				fmt.Fprintf(&inserts, "INSERT INTO shop.part VALUES (%d, '%s', 1);", id, strings.Repeat("x", 3000))
			}
			result := s.commit(inserts.String() + "INSERT INTO shop.part VALUES (100, BYTES('436166E9'), 1);")
			result.Want(t, 3, "ID=100")
			n := 0
			for text := range strings.Lines(result.Stdout + s.Read("changes.jsonl")) {
				n++
				if !strings.Contains(text, fmt.Sprintf(`"seq":%d,"last":%t`, n, n == 100)) {
					t.Fatalf("message %d is %.400s", n, text)
				}
			}
			if s.wantWaiting("insert ID=100"); n != 100 {
				t.Fatalf("%d messages", n)
			}
		})
	}
}
