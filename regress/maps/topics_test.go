package maps

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/require"
)

// cluster is a stand-in for Kafka.
type cluster struct {
	*kfake.Cluster
	t *testing.T
}

func newCluster(t *testing.T, partitions int) cluster {
	fake, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.DefaultNumPartitions(partitions))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(fake.Close)
	return cluster{fake, t}
}

// output sends each map to the topic of its target's name.
func (c cluster) output(format string) string {
	return "output~kafka~synch~" + c.ListenAddrs()[0] + "~record~" + format + "\nkafka~Model~Flush\nkafka~Topic~Target_Name\nkafka~tombstones~yes"
}

func (c cluster) createCompacted(topic string) {
	if err := c.CreateTopic(topic, 1, map[string]string{"cleanup.policy": "compact"}); err != nil {
		c.t.Fatal(err)
	}
}

func (c cluster) records(topic string) (records []*kgo.Record) {
	var count int64
	for _, partition := range c.PartitionInfos(topic) {
		count += partition.HighWatermark
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(c.ListenAddrs()...), kgo.ConsumeTopics(topic))
	if err != nil {
		c.t.Fatal(err)
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(c.t.Context(), time.Minute)
	defer cancel()
	for int64(len(records)) < count {
		fetches := client.PollFetches(ctx)
		if err := fetches.Err(); err != nil {
			c.t.Fatal(err)
		}
		records = append(records, fetches.Records()...)
	}
	return records
}

// compacted returns the JSON messages that compaction would leave, in their order.
func (c cluster) compacted(topic string) (left []expect.Message) {
	records, last := c.records(topic), map[string]*kgo.Record{}
	for _, r := range records {
		last[fmt.Sprint(r.Partition, string(r.Key))] = r
	}
	for _, r := range records {
		if r.Value != nil && last[fmt.Sprint(r.Partition, string(r.Key))] == r {
			m, err := expect.Parse(r.Value)
			if err != nil {
				c.t.Fatal(err)
			}
			left = append(left, m)
		}
	}
	return left
}

func insertOf(table *model.Table, row []model.Value, rowID model.RowID) expect.Message {
	var c model.Change
	c.Table, c.After, c.RowID = table, row, rowID
	return expect.Of(c)
}

type heldRow struct {
	row   []model.Value
	rowID model.RowID
}

// rolledUp returns the rows of a table that deletes have left alone, but for those whose key another has taken.
func rolledUp(workload *model.Workload, table *model.Table) map[string]heldRow {
	at := map[string]heldRow{}
	for c := range workload.Changes() {
		keyOf := func(row []model.Value) string { return fmt.Sprint(insertOf(table, row, c.RowID).Key) }
		if c.Table != table || c.After == nil {
			continue
		}
		if c.Before != nil && at[keyOf(c.Before)].rowID == c.RowID {
			delete(at, keyOf(c.Before))
		}
		at[keyOf(c.After)] = heldRow{c.After, c.RowID}
	}
	return at
}

func TestCompactedTopicsEqualTheirMaps(t *testing.T) {
	t.Parallel()
	for seed := range uint64(require.Size(3, 60)) {
		f, kafka := newFiltered(t, seed), newCluster(t, 3)
		hashed := f.Tables[0].Name + "_B" // ID is all of its key
		f.lines = append(f.lines, key, "MapResult~"+hashed+"~K~MASK_HASH(ID)", "VirtualColumn~"+hashed+"~Table_Name~T", "MapKey~"+hashed+"~T,K")
		l := f.fromRedo(t, seed, kafka.output("JSON"))
		for name, rows := range f.want {
			table := f.Tables[slices.IndexFunc(f.Tables, func(t *model.Table) bool { return strings.HasPrefix(name, t.Name+"_") })]
			l.same(imagesIn(kafka.compacted(name)), imagesOf(table, slices.Collect(maps.Values(rows))))
		}

		kafka, f.lines = newCluster(t, 3), []string{"MapTable~*~*_kept~Rollup", "MapTable~*~*_log~Audit", "MapKey~*_log~ID"}
		l = f.fromRedo(t, seed, kafka.output("JSON"))
		changes := len(slices.Collect(f.Changes()))
		for _, table := range f.Tables {
			var rows [][]model.Value
			for _, h := range rolledUp(f.Workload, table) {
				rows = append(rows, h.row)
			}
			l.same(imagesIn(kafka.compacted(table.Name+"_kept")), imagesOf(table, rows))
			changes -= len(kafka.records(table.Name + "_log"))
		}
		if changes != 0 {
			t.Fatalf("seed %d: the Audit topics lack %d changes", seed, changes)
		}
	}
}

func imagesIn(messages []expect.Message) (images []string) {
	for _, m := range messages {
		delete(m.After, "K")
		delete(m.After, "T")
		images = append(images, fmt.Sprint(m.After))
	}
	return slices.Sorted(slices.Values(images))
}

func imagesOf(table *model.Table, rows [][]model.Value) (images []string) {
	for _, row := range rows {
		images = append(images, fmt.Sprint(insertOf(table, row, model.RowID{}).After))
	}
	return slices.Sorted(slices.Values(images))
}

const (
	twoOrders = `CREATE TABLE north.orders (id NUMBER(6) PRIMARY KEY, qty NUMBER(6)); CREATE TABLE south.orders (id NUMBER(6) PRIMARY KEY, qty NUMBER(6));
		INSERT INTO north.orders VALUES (1, 10); INSERT INTO south.orders VALUES (1, 20); COMMIT;`
	truncateBoth = "TRUNCATE TABLE north.orders; TRUNCATE TABLE south.orders;"
	merged       = "MapTable~*.ORDERS~orders"
	byRegion     = merged + "\nVirtualColumn~orders~Schema_Name~region\nMapKey~orders~region,ID"
)

// played runs before a script's changes and after them.
func played(t *testing.T, sql string, lines ...string) *load {
	t.Helper()
	l := fromDatabase(t, sql, lines...)
	l.run(0)
	l.playAll()
	l.run(0)
	return l
}

func TestCompactionKeepsTheTruncateOfEachTable(t *testing.T) {
	t.Parallel()
	for lines, keys := range map[string][2]string{merged: {"", ""}, byRegion: {"region:NORTH", "region:SOUTH"}} {
		kafka := newCluster(t, 1)
		l := played(t, twoOrders+truncateBoth, lines, kafka.output("JSON"))
		var got []string
		for _, m := range kafka.compacted("orders") {
			got = append(got, fmt.Sprint(m.Op, " ", m.Schema, " ", m.Key))
		}
		l.same(got[len(got)-2:], []string{"truncate NORTH map[" + keys[0] + "]", "truncate SOUTH map[" + keys[1] + "]"})
		const note = "rows of NORTH.ORDERS (orders) and SOUTH.ORDERS (orders) can have the same key in topic orders"
		if plan := l.Succeed("check", "--connect", "load.ini").Stdout; strings.Contains(plan, note) != (lines == merged) {
			t.Fatalf("compaction leaves %q, and the plan is\n%s", got, plan)
		}
	}
}

func TestAnAuditKeyMayRepeatOrBeNull(t *testing.T) {
	t.Parallel()
	kafka := newCluster(t, 1)
	lines := []string{"MapTable~STAFF~log~Audit", "MapTable~STAFF~by_id~Audit", "MapKey~by_id~ID", "MapTable~STAFF~by_rowid~Audit", "MapKey~by_rowid~ROWID"}
	kafka.createCompacted("log")
	played(t, staff+ada+"UPDATE hr.staff SET pay = 1; DELETE FROM hr.staff; COMMIT; TRUNCATE TABLE hr.staff;", append(lines, kafka.output("JSON"))...)
	for topic, keys := range map[string]int{"log": 4, "by_id": 2, "by_rowid": 2} {
		records := kafka.records(topic)
		if len(records) != 4 || len(slices.CompactFunc(records, func(a, b *kgo.Record) bool { return bytes.Equal(a.Key, b.Key) })) != keys {
			t.Errorf("%s does not have 4 messages under %d keys", topic, keys)
		}
	}

	kafka = newCluster(t, 1)
	kafka.createCompacted("by_id")
	fromRedo(t, staff+ada, append(lines, kafka.output("JSON"))...).run(1, "topic by_id is compacted, which would keep only the last Audit row of each key")
}
