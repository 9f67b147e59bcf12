package stages

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// halfway has a reader "apply" that has read all that the capture has sent. step sends about a third more.
func halfway(t *testing.T, seed uint64) (c *cluster, step func()) {
	t.Parallel()
	c = fromRedo(t, seed, 1500).withKafka()
	arrive := c.withhold()
	step = func() {
		arrive((len(c.logs) + 2) / 3)
		c.run("capture")
	}
	c.sending("Checkpoint~30")
	c.receiving("apply", "capture", toFile("apply"))
	step()
	c.run("apply")
	return c, step
}

func (c *cluster) setSCN(name string, scn uint64) {
	c.t.Helper()
	c.Succeed("position", name+".ini", "--set-scn", decimal(scn))
}

func TestRetentionTakesOnlyWhatWasReadOrStopsTheReader(t *testing.T) {
	c, step := halfway(t, 5)
	c.Trim("capture", c.End("capture"))
	c.run("apply")
	step()
	c.run("apply")

	scn, unread := c.status("apply").Position.SCN, c.End("capture")
	step()
	end := c.End("capture")
	for _, before := range []int64{unread + 1, end - 3, end} {
		c.Trim("capture", before)
		c.stops("apply", 1, "topic capture lacks the checkpoint", "retention or a deletion has removed messages", "--set-scn")
		if in, _ := c.topics("apply"); !in.Reader.Lost {
			t.Errorf("status has %+v", in)
		}
	}

	// The writer goes back for this reader, behind messages of later commits.
	c.setSCN("capture", c.status("capture").Position.SCN-50)
	c.run("capture")
	c.setSCN("capture", scn)
	c.run("capture")
	c.setSCN("apply", scn)
	c.run("apply")
	c.wantModelInFile("apply")
}

func TestATopicIsCreatedAnew(t *testing.T) {
	c, step := halfway(t, 6)
	c.receiving("slow", "capture", toFile("slow"))
	c.run("slow")
	step()
	c.run("apply")
	follower := c.start("apply", "--follow")
	c.Delete("capture")
	c.waitFor("the reader to stop", follower.ended)
	if log := c.Read("apply.log"); follower.cmd.ProcessState.ExitCode() != 1 || !strings.Contains(log, "has no topic capture") {
		t.Fatal(log)
	}
	c.stops("capture", 1, "topic capture has been deleted since", "--accept")
	c.Create("capture", 1)
	c.Run("check", "--connect", "capture.ini").Want(t, 1, "deleted and created anew")
	c.stops("apply", 1, "has been created anew")

	c.Succeed("position", "capture.ini", "--accept")
	step()
	c.stops("slow", 1, "lacks the checkpoint", "has been created anew")
	c.run("apply")
	c.wantModelInFile("apply")
}

func TestATopicsWriterLosesItsPosition(t *testing.T) {
	c, step := halfway(t, 7)
	scn := c.status("apply").Position.SCN
	c.Delete("redoload.capture")
	c.stops("capture", 1, "has no position", "topic capture already holds data")
	c.setSCN("capture", scn)
	step()
	step()
	c.stops("apply", 1, "with another stream", "--set-scn N")
	c.setSCN("apply", scn)
	c.run("apply")
	c.wantModelInFile("apply")
	c.receiving("late", "capture", toFile("late"))
	c.stops("late", 0, "a writer that has lost its position")
	c.wantChanges("late", c.commitsAfter(scn, 1<<62))
}

func TestCopiesOfATopic(t *testing.T) {
	c, step := halfway(t, 8)
	read := len(c.Messages("capture"))
	step()
	step()
	all := c.Messages("capture")
	altered := func(alter func(value []byte)) []*kgo.Record {
		value := slices.Clone(all[read+1].Value)
		alter(value)
		return slices.Replace(slices.Clone(all), read+1, read+2, &kgo.Record{Key: all[read+1].Key, Value: value})
	}
	stray := &kgo.Record{Key: []byte(`{"ID":7}`), Value: []byte("{}")}
	for _, copied := range []struct {
		topic    string
		messages []*kgo.Record
		fact     string
	}{
		{"short", all[:read-1], "lacks the checkpoint"},
		{"gap", slices.Delete(slices.Clone(all), read+1, read+2), "a frame is missing"},
		{"twice", slices.Insert(slices.Clone(all), read+1, all[read+1]), "a frame is missing"},
		{"damaged", altered(func(value []byte) { value[len(value)/2]++ }), "is damaged at offset"},
		{"newer", altered(func(value []byte) {
			value[1]++
			binary.LittleEndian.PutUint32(value[20:], crc32.Checksum(slices.Concat(value[:20], value[24:]), crc32.MakeTable(crc32.Castagnoli)))
		}), "run the newer redoload"},
		{"mixed", append(slices.Clone(all[:read]), stray), "ends with messages of another format"},
	} {
		c.Create(copied.topic, 1)
		c.Send(copied.topic, copied.messages...)
		c.receiving("apply", copied.topic, toFile("apply"))
		c.stops("apply", 1, copied.fact)
	}
	c.Send("mixed", all[read:]...)
	c.stops("apply", 0, "1 are passed over")
	c.wantModelInFile("apply")
}

func TestTopicsThatCannotServe(t *testing.T) {
	t.Parallel()
	c := fromRedo(t, 9, 50).withKafka()
	c.Create("compacted", 1, "cleanup.policy", "compact,delete")
	c.Create("narrow", 1, "max.message.bytes", "600")
	for topic, fact := range map[string]string{"compacted": "--add-config cleanup.policy=delete", "narrow": "takes messages of 600 bytes"} {
		c.sending("LoaderName~" + topic)
		c.Run("check", "--connect", "capture.ini").Want(t, 1, fact)
		c.stops("capture", 1, fact)
	}
	for partition, fact := range []string{"messages of another format than Native", "no message in its first partition"} {
		topic := "json" + decimal(uint64(partition))
		c.Create(topic, 2)
		c.Send(topic, &kgo.Record{Partition: int32(partition), Value: []byte("{}")})
		c.receiving("apply", topic, toFile("apply"))
		c.Run("run", "--follow", "apply.ini").Want(t, 1, fact, "output~kafka~synch~connect~record~Native")
	}
}
