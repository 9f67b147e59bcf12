package kafka

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

const (
	partTopic = "parts.SHOP.PART"
	posTopic  = "redoload.parts"
	// shortly is the patience of a test that waits for it to run out.
	shortly = 500 * time.Millisecond
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, kind change.Kind, facts ...string) {
	t.Helper()
	if err == nil || change.KindOf(err) != kind {
		t.Fatalf("got kind %d, want %d: %v", change.KindOf(err), kind, err)
	}
	for _, fact := range facts {
		if !strings.Contains(err.Error(), fact) {
			t.Errorf("the error does not say %q: %v", fact, err)
		}
	}
}

// each runs a test for the given models, or for all, side by side.
func each(t *testing.T, test func(*testing.T, grammar.Model), models ...grammar.Model) {
	t.Parallel()
	if len(models) == 0 {
		models = []grammar.Model{grammar.Flush, grammar.Transaction, grammar.ExactlyOnce}
	}
	for _, model := range models {
		t.Run(model.String(), func(t *testing.T) {
			t.Parallel()
			test(t, model)
		})
	}
}

func newPlan(t testing.TB, name, address string, model grammar.Model) *grammar.Plan {
	dot := grammar.TopicPart{Text: "."}
	return &grammar.Plan{Name: name, State: t.TempDir(), Output: grammar.Output{
		Kind: grammar.OutputKafka, At: grammar.Place{File: "a.ini", Line: 3, Column: 1},
		Kafka: grammar.Kafka{
			Brokers: []string{address}, Model: model, Create: true, TransactionalID: "redoload." + name, PositionTopic: "redoload." + name,
			Topic: []grammar.TopicPart{{Kind: grammar.TopicLoaderName}, dot, {Kind: grammar.TopicSchemaName}, dot, {Kind: grammar.TopicTargetName}},
		},
	}}
}

func newMap(owner, name string) *change.Map {
	columns := []change.Column{
		{Name: "ID", Type: change.Varchar, Charset: change.AL32UTF8}, {Name: "NAME", Type: change.Varchar, Charset: change.AL32UTF8},
	}
	table := &change.Table{Database: "DB", Owner: owner, Name: name, Columns: columns, Key: []int{0}}
	return &change.Map{Name: name, Source: table, Target: name, Columns: columns, Key: table.Key}
}

// rig is one loader of the table SHOP.PART.
type rig struct {
	t     testing.TB
	fake  *kfake.Cluster
	plan  *grammar.Plan
	parts *change.Map
	// more are the maps of other tables.
	more []*change.Map
	rows uint32
}

func newRig(t testing.TB, name, address string, model grammar.Model) *rig {
	return &rig{t: t, plan: newPlan(t, name, address, model), parts: newMap("SHOP", "PART")}
}

func newFake(t testing.TB, options ...kfake.Opt) *kfake.Cluster {
	fake, err := kfake.NewCluster(append([]kfake.Opt{kfake.NumBrokers(1), kfake.DefaultNumPartitions(3)}, options...)...)
	must(t, err)
	t.Cleanup(fake.Close)
	return fake
}

func fakeRig(t testing.TB, model grammar.Model, options ...kfake.Opt) *rig {
	fake := newFake(t, options...)
	r := newRig(t, "parts", fake.ListenAddrs()[0], model)
	r.fake = fake
	return r
}

func (r *rig) set(pairs ...string) {
	for pair := range slices.Chunk(pairs, 2) {
		r.plan.Output.Kafka.Properties = append(r.plan.Output.Kafka.Properties, grammar.Property{Name: pair[0], Value: pair[1]})
	}
}

func (r *rig) maps() []*change.Map { return append([]*change.Map{r.parts}, r.more...) }

func (r *rig) target() *Target {
	r.t.Helper()
	target, err := New(r.plan)
	must(r.t, err)
	target.patience = time.Minute // for a busy machine
	r.t.Cleanup(func() {
		target.patience = shortly
		must(r.t, target.Close())
	})
	return target
}

// open returns a prepared target, whose position has Serial 1 on a first run.
func (r *rig) open() *Target {
	r.t.Helper()
	target := r.target()
	stored, err := target.Open(r.t.Context(), change.Resume)
	must(r.t, err)
	must(r.t, target.Prepare(r.t.Context(), r.maps()))
	if stored.Position == nil {
		must(r.t, r.commit(target, 1, nil))
	}
	return target
}

// inserts makes a transaction of each name, with IDs and SCNs that count from 1.
func (r *rig) inserts(names ...string) change.List {
	var rows change.List
	for _, name := range names {
		r.rows++
		rows = append(rows, change.Row{
			Table: r.parts.Source, Map: r.parts, Op: change.Insert, SCN: uint64(r.rows), Last: true,
			Commit: &change.Commit{SCN: uint64(r.rows)}, Address: change.Address{Block: r.rows},
			After: []change.Value{change.Bytes([]byte(strconv.Itoa(int(r.rows)))), change.Bytes([]byte(name))},
		})
	}
	return rows
}

// transaction makes one of changes to a map, written as "+ID NAME", "-ID NAME" or "ID>ID NAME".
// NAME also gives the ROWID. "TABLE:" before a change picks one of the other maps.
func (r *rig) transaction(changes ...string) change.List {
	commit := &change.Commit{SCN: uint64(r.rows) + 1000, XID: change.XID{Segment: 1, Sequence: r.rows}}
	var rows change.List
	for _, text := range changes {
		r.rows++
		m := r.parts
		if table, rest, found := strings.Cut(text, ":"); found {
			m, text = r.more[slices.IndexFunc(r.more, func(m *change.Map) bool { return m.Name == table })], rest
		}
		ids, name, _ := strings.Cut(text, " ")
		image := func(id string) []change.Value {
			return []change.Value{change.Bytes([]byte(id)), change.Bytes([]byte(name))}
		}
		row := change.Row{
			Table: m.Source, Map: m, Commit: commit, SCN: uint64(r.rows), Address: change.Address{Block: r.rows},
			RowID: change.RowID{Object: 1, Block: murmur2([]byte(name))},
		}
		switch old, now, _ := strings.Cut(ids, ">"); ids[0] {
		case '+':
			row.Op, row.After = change.Insert, image(ids[1:])
		case '-':
			row.Op, row.Before = change.Delete, image(ids[1:])
		default:
			row.Op, row.Before, row.After = change.Update, image(old), image(now)
		}
		rows = append(rows, row)
	}
	rows[len(rows)-1].Last = true
	return rows
}

func (r *rig) commit(target *Target, serial uint64, rows change.List, records ...change.Record) error {
	if len(rows) > 0 {
		if err := target.Write(r.t.Context(), rows); err != nil {
			return err
		}
	}
	return target.Commit(r.t.Context(), change.Position{Loader: r.plan.Name, Serial: serial}, records)
}

func (r *rig) wantAbort(target *Target, want uint64) {
	r.t.Helper()
	target.client.patience = time.Minute
	serial, err := target.Abort(r.t.Context())
	if must(r.t, err); serial != want {
		r.t.Fatalf("Abort gave Serial %d, want %d", serial, want)
	}
}

func (r *rig) wantSerial(want uint64) {
	r.t.Helper()
	stored, err := r.target().Peek(r.t.Context())
	if must(r.t, err); stored.Position == nil || stored.Position.Serial != want {
		r.t.Fatalf("the position is %+v, want Serial %d", stored.Position, want)
	}
}

func (r *rig) wantNames(want ...string) {
	r.t.Helper()
	var got []string
	for _, value := range readFake(r.t, r.fake, partTopic) {
		var message struct{ After struct{ NAME string } }
		must(r.t, json.Unmarshal(value, &message))
		got = append(got, message.After.NAME)
	}
	slices.Sort(got)
	if slices.Sort(want); !slices.Equal(got, want) {
		r.t.Fatalf("the topic holds %d messages %.20q, want %d", len(got), got[:min(len(got), 5)], len(want))
	}
}

// other returns a client that is not the code under test.
func other(t testing.TB, address string, options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(address), kgo.RecordPartitioner(kgo.ManualPartitioner()))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// readFake returns the committed values of a topic.
func readFake(t testing.TB, fake *kfake.Cluster, topic string) (values [][]byte) {
	for _, record := range readRecords(t, fake, topic) {
		values = append(values, record.Value)
	}
	return values
}

func readRecords(t testing.TB, fake *kfake.Cluster, topic string) (records []*kgo.Record) {
	ends := map[int32]int64{}
	for _, info := range fake.PartitionInfos(topic) {
		if info.LastStableOffset > 0 {
			ends[info.Partition] = info.LastStableOffset
		}
	}
	client := other(t, fake.ListenAddrs()[0], kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for len(ends) > 0 {
		fetches := client.PollFetches(ctx)
		must(t, fetches.Err())
		for _, record := range fetches.Records() {
			if !record.Attrs.IsControl() {
				records = append(records, record)
			}
			if record.Offset+1 >= ends[record.Partition] {
				delete(ends, record.Partition)
			}
		}
	}
	return records
}

// hold keeps the next request of a kind, and those behind it, waiting until release is called.
func (r *rig) hold(key kmsg.Key) (release func()) {
	ctx, release := context.WithCancel(r.t.Context())
	r.fake.ControlKey(key.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		r.fake.DropControl()
		r.fake.SleepControl(func() { <-ctx.Done() })
		return nil, nil, false
	})
	return release
}

// kill drops a target's connections and queue without an abort.
func kill(target change.Target) {
	t := target.(*Target)
	t.client.close()
	t.client = nil
}
