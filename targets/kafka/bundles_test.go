package kafka

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

const binTopic = "parts.SHOP.BIN"

type part struct {
	ID      string
	Last    bool
	Changes []struct{ After struct{ ID string } }
}

func (p part) String() string {
	var ids []string
	for _, c := range p.Changes {
		ids = append(ids, c.After.ID)
	}
	return fmt.Sprint(p.ID, " ", ids, " ", p.Last)
}

func bundleRig(t *testing.T, model grammar.Model) *rig {
	r := fakeRig(t, model)
	r.plan.Output.Messages.PerTransaction, r.more = true, []*change.Map{newMap("SHOP", "BIN")}
	return r
}

// wantParts also checks that the messages are in one partition.
func (r *rig) wantParts(topic string, want ...string) {
	r.t.Helper()
	var got []string
	records := readRecords(r.t, r.fake, topic)
	for _, record := range records {
		var p part
		if must(r.t, json.Unmarshal(record.Value, &p)); record.Partition != partitionOf(records[0].Key, len(r.fake.PartitionInfos(topic))) {
			r.t.Fatalf("%s is in partition %d", p.ID, record.Partition)
		}
		got = append(got, p.String())
	}
	if !slices.Equal(got, want) {
		r.t.Fatalf("%s holds %q, want %q", topic, got, want)
	}
}

// wide returns inserts of which two fit in 3000 bytes, and three do not.
func wide(ids ...string) []string {
	for i := range ids {
		ids[i] += " " + strings.Repeat("x", 900)
	}
	return ids
}

func (r *rig) narrow(topic string) {
	must(r.t, r.fake.CreateTopic(topic, 3, map[string]string{"max.message.bytes": "3000"}))
}

func TestOneMessageForEachTransactionAndTopic(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		for _, memory := range []int{bundleMemory, 1} {
			r := bundleRig(t, model)
			rows := slices.Concat(r.transaction("+1 nut", "BIN:+2 box", "1>3 nut"), r.transaction("BIN:+4 bag"), r.transaction("+5 pin"))
			target := r.open()
			target.sender.bundles.memory = memory
			must(t, r.commit(target, 2, rows))
			r.wantParts(partTopic, "1000-1.0.0-"+partTopic+" [1 3] true", "1004-1.0.4-"+partTopic+" [5] true")
			r.wantParts(binTopic, "1000-1.0.0-"+binTopic+" [2] true", "1003-1.0.3-"+binTopic+" [4] true")

			r.plan.Output.Kafka.Topic = []grammar.TopicPart{{Kind: grammar.TopicLoaderName}}
			must(t, r.commit(r.open(), 3, rows))
			r.wantParts("parts", "1000-1.0.0 [1 2 3] true", "1003-1.0.3 [4] true", "1004-1.0.4 [5] true")
		}
	})
}

// watched calls look before each row.
type watched struct {
	change.List
	look func(row int) error
}

func (w watched) Scan(visit func([]change.Row) error) error {
	for i := range w.List {
		if err := w.look(i); err != nil {
			return err
		}
		if err := visit(w.List[i : i+1]); err != nil {
			return err
		}
	}
	return nil
}

func TestOpenMessagesShareTheirMemory(t *testing.T) {
	t.Parallel()
	r := bundleRig(t, grammar.Transaction)
	var changes, ids []string
	for i := range 300 {
		changes, ids = append(changes, fmt.Sprint("+", i), fmt.Sprint("BIN:+", i)), append(ids, fmt.Sprint(i))
	}
	target := r.open()
	target.sender.bundles.memory = 20_000
	must(t, target.Write(t.Context(), watched{r.transaction(wide(changes...)...), func(int) error {
		if held := cap(target.sender.topics[partTopic].open.out.Bytes) + cap(target.sender.topics[binTopic].open.out.Bytes); held > 20_000 {
			return fmt.Errorf("%d bytes are held", held)
		}
		return nil
	}}))
	must(t, r.commit(target, 2, nil))
	for _, topic := range []string{partTopic, binTopic} {
		r.wantParts(topic, fmt.Sprint("1000-1.0.0-", topic, " ", ids, " true"))
	}
}

func TestTransactionOverTheSizeLimit(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := bundleRig(t, model)
		r.narrow(partTopic)
		rows, target := r.transaction(wide("+1", "+2", "+3", "+4", "+5")...), r.open()
		wantError(t, r.commit(target, 2, rows), change.Stop, "1.0.0", "3000 bytes", partTopic, "kafka~large_transaction~split", "max.message.bytes")
		r.wantAbort(target, 1)
		r.wantParts(partTopic)

		r.plan.Output.Kafka.Split = true
		target = r.open()
		must(t, r.commit(target, 2, rows))
		r.wantParts(partTopic, "1000-1.0.0-"+partTopic+" [1 2] false", "t1000-0.0.3.0.0-PART [3 4] false", "t1000-0.0.5.0.0-PART [5] true")
		wantError(t, r.commit(target, 3, r.transaction("+6 nut", "+7 "+strings.Repeat("x", 3000))), change.Rejected, `ID="7"`, "3000 bytes")
	})
}

func TestLoadIsCutIntoPartsThatFit(t *testing.T) {
	t.Parallel()
	r := bundleRig(t, grammar.ExactlyOnce)
	r.narrow(partTopic)
	r.set("compression.type", "lz4") // which allows larger messages, but does not make them fit
	rows := r.chunk(wide("+1", "+2", "+3")...)
	must(t, r.commit(r.open(), 2, rows))
	id := "t1000-r" + rows[0].RowID.String() + "-PART"
	r.wantParts(partTopic, id+" [1 2] false", id+" [3] true")
}

// chunk makes inserts the rows of an initial load.
func (r *rig) chunk(inserts ...string) change.List {
	rows := r.transaction(inserts...)
	for i := range rows {
		rows[i].Op, rows[i].Address, rows[i].Commit.XID = change.Read, change.Address{}, change.XID{}
	}
	return rows
}

func TestPartsGoOnAfterACrash(t *testing.T) {
	t.Parallel()
	for _, at := range []int{5, 7} { // after the first part, and after the last
		r := bundleRig(t, grammar.ExactlyOnce)
		r.narrow(partTopic)
		rows := slices.Concat(r.transaction(wide("+1", "BIN:+2", "+3", "+4", "+5", "+6")...), r.transaction("+7 nut", "BIN:+8 box"))
		r.crash(true, rows, at)
		must(t, r.commit(r.hasty(true), 2, rows))
		r.wantParts(partTopic, "1000-1.0.0-"+partTopic+" [1 3] false", "t1000-0.0.4.0.0-PART [4 5] false", "t1000-0.0.6.0.0-PART [6] true",
			"1006-1.0.6-"+partTopic+" [7] true")
		r.wantParts(binTopic, "1000-1.0.0-"+binTopic+" [2] true", "1006-1.0.6-"+binTopic+" [8] true")
	}
}
