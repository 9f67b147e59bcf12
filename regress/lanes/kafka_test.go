package lanes

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/require"
)

// cluster is Kafka. scan visits the committed messages of a topic, each partition's in order.
type cluster struct {
	address string
	scan    func(t *testing.T, topic string, visit func(key, value []byte))
}

func TestFakeKafka(t *testing.T) {
	t.Parallel()
	fake, err := kfake.NewCluster(kfake.NumBrokers(1))
	if err != nil {
		t.Fatal(err)
	}
	defer fake.Close()
	address := fake.ListenAddrs()[0]
	cluster{address, func(t *testing.T, topic string, visit func(key, value []byte)) {
		client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		read := map[int32]int64{}
		for slices.ContainsFunc(fake.PartitionInfos(topic), func(p *kfake.PartitionInfo) bool { return read[p.Partition] < p.LastStableOffset }) {
			fetches := client.PollFetches(ctx)
			if err := fetches.Err(); err != nil {
				t.Fatal(err)
			}
			for _, record := range fetches.Records() {
				if read[record.Partition] = record.Offset + 1; !record.Attrs.IsControl() {
					visit(record.Key, record.Value)
				}
			}
		}
	}}.sameMessages(t, "one", oneProcess(), 1000, 0)
}

func TestRealKafka(t *testing.T) {
	if require.Size(0, 1) == 0 {
		t.Skip("it starts a broker of its own; set REDOLOAD_TEST_SIZE=full")
	}
	broker := kafkarig.Start(t)
	c := cluster{broker.Address, func(t *testing.T, topic string, visit func(key, value []byte)) {
		broker.Scan(t, func(m kafkarig.Message) { visit(m.Key, m.Value) }, topic)
	}}
	for name, files := range map[string][]string{"one": oneProcess(), "each": processes()} {
		t.Run(name, func(t *testing.T) { c.sameMessages(t, name, files, 8000, 12) })
	}
}

// sameMessages wants each key to have the same messages, in the same order, as without lanes.
func (c cluster) sameMessages(t *testing.T, name string, files []string, rows, kills int) {
	r := &rig{Folder: program.NewFolder(t), t: t}
	workload, feed := r.generate(rows, 2*kills+1, "output~kafka~synch~"+c.address, "kafka~Model~ExactlyOnce", "kafka~create~yes~4",
		"kafka~Topic~'"+name+".',LoaderName,'.',Table_Name", "kafka~position_topic~"+name, "kafka~transactional_id~"+name, "Checkpoint~25")
	r.together(files)
	r.harass(files, kills, 3*time.Second, func() { feed(false) })
	feed(true)
	if rows := r.together(files); slices.Contains(rows, 0) {
		t.Fatalf("the processes have delivered %v rows", rows)
	}
	r.Write("plain.ini", strings.NewReplacer("LoaderName~shop", "", "_id~", "_id~plain.").Replace(r.Read("common.ini")))
	r.Succeed("run", "plain.ini")

	// Each lane ends its share of a transaction with a last message.
	byKey := func(loader string) (messages map[string][]string, lasts int) {
		messages = map[string][]string{}
		ofLane := regexp.MustCompile(`"seq":\d+,"last":\w+`)
		for _, table := range workload.Tables {
			if !table.Unselected {
				c.scan(t, name+"."+loader+"."+table.Name, func(key, value []byte) {
					messages[table.Name+string(key)] = append(messages[table.Name+string(key)], ofLane.ReplaceAllString(string(value), ""))
					lasts += strings.Count(ofLane.FindString(string(value)), "true")
				})
			}
		}
		return messages, lasts
	}
	want, transactions := byKey("plain")
	got, shares := byKey("shop")
	if diff := cmp.Diff(want, got); diff != "" || shares <= transactions {
		t.Fatalf("%d transactions in %d shares (-want +got):\n%.3000s", transactions, shares, diff)
	}
}
