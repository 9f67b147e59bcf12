package stages

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/model"
)

const toTopic = "output~kafka~synch~connect~record~Native"

// cluster is a site with kfake. The loader "capture" writes the topic of that name.
type cluster struct {
	*site
	*kafkarig.Admin
}

func (s *site) withKafka() *cluster {
	return &cluster{s, kafkarig.NewAdmin(s.t, kafkarig.Fake(s.t))}
}

func (c *cluster) connect() string { return "kafka~connect~" + c.Address }

func (c *cluster) sending(lines ...string) {
	c.capturing("capture", append(lines, toTopic, c.connect())...)
}

func (c *cluster) receiving(name, topic string, lines ...string) {
	c.Write(name+".ini", append(lines, "input~kafka~"+topic, c.connect(), "Table~*")...)
}

type topicStatus struct {
	Writer     string
	Checkpoint uint64
	SCN        uint64
	Reader     struct {
		Behind uint64  `json:"behind_checkpoints"`
		Lag    float64 `json:"lag_seconds"`
		Lost   bool
	}
}

func (c *cluster) topics(name string) (input, output topicStatus) {
	c.t.Helper()
	var found struct {
		Input  topicStatus `json:"input_topic"`
		Output topicStatus `json:"output_topic"`
	}
	c.Must(json.Unmarshal([]byte(c.Succeed("status", "--json", name+".ini").Stdout), &found))
	return found.Input, found.Output
}

func TestTopicGivesTheMessagesOfADirectRun(t *testing.T) {
	t.Parallel()
	c := fromRedo(t, 1, 1500).withKafka()
	c.Create("capture", 3, "max.message.bytes", "2000") // which is less than many a row
	c.capturing("direct", toFile("direct"))
	c.sending("Checkpoint~40")
	c.receiving("relay", "capture", toTopic, "Checkpoint~25", "Memory~1MiB")
	c.receiving("apply", "relay", toFile("apply"), "Checkpoint~60")

	c.Run("check", "--connect", "apply.ini").Want(t, 75, "topic relay holds no table definitions yet")
	c.Run("run", "capture.ini").Want(t, 0, "uses only the first")
	c.run("direct", "relay", "apply", "capture", "relay", "apply")
	c.wantSameFiles("apply", "direct")
	c.wantModelInFile("apply")

	in, out := c.topics("relay")
	if end := c.status("capture").Position.SCN; in.Writer != "capture" || out.Writer != "relay" || in.SCN != end || out.SCN != end || in.Reader.Behind != 0 {
		t.Errorf("the capture is at SCN %d, and the relay has %+v, %+v", end, in, out)
	}
	for command, facts := range map[string][]string{
		"check --connect relay.ini": {"topic capture of Kafka at", "on topic capture: Read", "on topic relay: Write", "APP.T1", "does not wait for its readers"},
		"check apply.ini":           {"--connect lists the tables"},
		"position apply.ini":        {"in the topic", "at offset"},
		"status apply.ini":          {"topic relay, Native, written by relay", "nothing"},
	} {
		for got := c.Succeed(strings.Fields(command)...).Stdout; len(facts) > 0; facts = facts[1:] {
			if !strings.Contains(got, facts[0]) {
				t.Errorf("%s does not show %q:\n%s", command, facts[0], got)
			}
		}
	}
}

func TestLoadsAndDDLPassThroughATopic(t *testing.T) {
	t.Parallel()
	c := fromScript(t, shop+`ALTER TABLE shop.part ADD (qty NUMBER(10));
		INSERT INTO shop.part VALUES (2, 'bolt', 5); COMMIT;
		CREATE TABLE shop.fresh (id NUMBER(10) PRIMARY KEY);
		INSERT INTO shop.fresh VALUES (1); COMMIT;
		TRUNCATE TABLE shop.fresh;
		INSERT INTO shop.fresh VALUES (2); COMMIT;
		DROP TABLE shop.doc;
		UPDATE shop.part SET qty = 7 WHERE id = 1; COMMIT;`).withKafka()
	c.sending()
	c.receiving("apply", "capture", toSQLite)
	c.playCommit()
	c.run("capture", "apply")
	c.playAll()
	c.run("capture", "apply")
	const query, want = "SELECT id, name, qty FROM part ORDER BY 1; SELECT * FROM fresh; SELECT * FROM doc", "1|nüt|7 2|bolt|5 2 1|old"
	c.wantQuery(query, want)

	c.wantQuery("UPDATE part SET name = 'spoiled'; INSERT INTO part VALUES (9, 'stray', 0)", "")
	c.Succeed("resync", "capture.ini", "SHOP.PART")
	c.run("capture", "apply")
	c.wantQuery(query, want)
}

func TestScriptHasTheNewestTablesOfATopicOrAQueue(t *testing.T) {
	t.Parallel()
	c := fromScript(t, shop+`ALTER TABLE shop.part ADD (qty NUMBER(10));
		INSERT INTO shop.part VALUES (2, 'bolt', 5); COMMIT;`).withKafka()
	c.sending()
	c.receiving("topic", "capture", toSQLite, "Exclude~SHOP.DOC")
	c.capturing("writer", "output~queue~synch~q")
	c.reading("queue", "q", toSQLite, "Exclude~SHOP.DOC")
	c.Run("script", "queue.ini", "target").Want(t, 75, "holds no table definitions yet", "cure:")
	c.playCommit()
	c.run("capture", "writer")
	c.playAll()
	c.run("capture", "writer")
	for _, file := range []string{"topic.ini", "queue.ini"} {
		if got := c.Succeed("script", file, "target").Stdout; !strings.Contains(got, `"QTY" INTEGER`) || strings.Contains(got, `"DOC"`) {
			t.Errorf("%s gives:\n%s", file, got)
		}
		c.Run("resync", file, "SHOP.PART").Want(t, 2, "needs a live database", "the loader that reads the database")
	}
}

func TestLOBLargerThanAMessageAndThanMemory(t *testing.T) {
	t.Parallel()
	body := make([]byte, 3<<20)
	for i := range body {
		body[i] = 'a' + byte(rand.N(26))
	}
	c := fromScript(t, shop+fmt.Sprintf("INSERT INTO shop.doc VALUES (2, '%s'); COMMIT;", body)).withKafka()
	c.sending("Memory~1MiB")
	c.receiving("apply", "capture", toFile("apply"), "Memory~1MiB")
	c.playAll()
	c.run("capture", "apply")
	if strings.Count(c.Read("apply.jsonl"), `"`+string(body)+`"`) != 1 {
		t.Fatal("the LOB has not arrived once and whole")
	}
}

// commitsAfter returns the model's changes in the commits after an SCN, up to another.
func (c *cluster) commitsAfter(after, through uint64) []model.Change {
	return slices.DeleteFunc(slices.Collect(c.workload.Changes()), func(ch model.Change) bool { return ch.CommitSCN <= after || ch.CommitSCN > through })
}

func (c *cluster) wantChanges(name string, changes []model.Change) {
	c.t.Helper()
	if len(changes) == 0 {
		c.t.Fatal("there is nothing to compare")
	}
	c.Must(expect.Lines(strings.NewReader(c.Read(name+".jsonl")), slices.Values(changes)))
}

func TestStartsInATopic(t *testing.T) {
	t.Parallel()
	c := fromRedo(t, 3, 3000).withKafka()
	arrive := c.withhold()
	arrive(len(c.logs) - 2)
	c.sending("Checkpoint~3")
	c.run("capture")
	now, all := c.status("capture").Position.SCN, slices.Collect(c.workload.Changes())
	c.receiving("now", "capture", toFile("now"), "Start~now")
	c.run("now")
	arrive(2)
	c.run("capture", "now")
	c.wantChanges("now", c.commitsAfter(now, 1<<62))

	from, until := all[len(all)/2].CommitSCN, all[len(all)*3/4].CommitSCN
	c.receiving("scn", "capture", toFile("scn"), "Start~scn~"+decimal(from))
	c.Succeed("run", "--until-scn", decimal(until), "scn.ini")
	c.wantChanges("scn", c.commitsAfter(from, until))
	if in, _ := c.topics("scn"); in.Reader.Behind == 0 || in.Reader.Lag == 0 || in.Reader.Lost {
		t.Errorf("got %+v", in)
	}

	for range 2 { // the newest checkpoints then have no time to go by
		c.setSCN("capture", c.status("capture").Position.SCN)
		c.run("capture")
	}
	moment := all[len(all)/3].CommitTime
	c.receiving("time", "capture", toFile("time"), "Start~time~"+moment.UTC().Format(time.RFC3339))
	c.run("time")
	c.wantChanges("time", slices.DeleteFunc(slices.Clone(all), func(ch model.Change) bool { return ch.CommitTime.Before(moment) }))

	// Retention cuts anywhere, and takes the first definitions with it.
	c.Trim("capture", c.End("capture")/2)
	c.receiving("late", "capture", toFile("late"))
	result := c.Run("run", "late.ini")
	result.Want(t, 0, "the beginning of topic capture is gone")
	_, text, _ := strings.Cut(result.Stderr, "starts with the commits after SCN ")
	var first uint64
	_, err := fmt.Sscan(text, &first)
	c.Must(err)
	if lines := strings.Count(c.Read("late.jsonl"), "\n"); lines < len(c.commitsAfter(first, 1<<62)) || lines < len(all)/3 {
		t.Fatalf("only %d changes after SCN %d", lines, first)
	} else {
		c.wantChanges("late", all[len(all)-lines:])
	}
	c.receiving("early", "capture", toFile("early"), "Start~scn~"+decimal(all[10].CommitSCN))
	c.stops("early", 1, "but topic capture begins after SCN")
}

func TestFollowingATopic(t *testing.T) {
	t.Parallel()
	c := fromRedo(t, 4, 1500).withKafka()
	arrive, all := c.withhold(), slices.Collect(c.workload.Changes())
	until := all[len(all)*3/4].CommitSCN
	c.sending("Checkpoint~20")
	c.receiving("apply", "capture", toFile("apply"))
	c.receiving("bound", "capture", toFile("bound"))
	c.receiving("none", "missing", toFile("none"))
	apply, bound, none := c.start("apply", "--follow"), c.start("bound", "--follow", "--until-scn", decimal(until)), c.start("none", "--follow")
	for _, reader := range []*running{apply, bound, none} {
		reader.waitForLog("waiting for its writer")
	}
	none.end(syscall.SIGINT)
	for range 2 {
		arrive(len(c.logs)/2 + 1)
		c.run("capture")
		end := c.status("capture").Position.SCN
		c.waitFor("the reader", func() bool { return apply.ended() || c.status("apply").Position.SCN >= end })
	}
	bound.wait()
	c.wantChanges("bound", c.commitsAfter(0, until))
	apply.end(syscall.SIGTERM)
	c.wantModelInFile("apply")
}
