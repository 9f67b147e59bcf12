package regress

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/avrocheck"
	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/require"
)

const (
	oneNut = "INSERT INTO shop.part VALUES (1, 'nut'); COMMIT;"
	hourly = "Heartbeat~1h"
)

type beat struct {
	Op, Table string
	SCN       uint64    `json:"commit_scn"`
	Time      time.Time `json:"commit_time"`
}

func beatsIn(t *testing.T, lines string) (beats []beat) {
	t.Helper()
	for line := range strings.Lines(lines) {
		var b beat
		if err := json.Unmarshal([]byte(line), &b); err != nil {
			t.Fatal(err)
		} else if b.Op == "heartbeat" {
			beats = append(beats, b)
		}
	}
	return beats
}

func TestQuietDatabaseBeatsAndADeadOneDoesNot(t *testing.T) {
	began := time.Now().Truncate(time.Millisecond)
	m := minedScript(t, shopPart+oneNut, toFile, hourly)
	m.run().Want(t, 0)
	beats := beatsIn(t, m.Read("changes.jsonl"))
	if len(beats) != 2 || beats[0].Time.Before(began) || !beats[1].Time.After(beats[0].Time) || beats[1].SCN != m.position().SCN {
		t.Fatalf("got %v", beats)
	}
	m.server.Close()
	m.run().Want(t, 75)
	if got := beatsIn(t, m.Read("changes.jsonl")); len(got) != 2 {
		t.Errorf("without a database, got %v", got)
	}
}

func TestReaderOfAQueueBeatsWithItsWriter(t *testing.T) {
	for _, format := range []string{"", "~transaction~SQL"} {
		m := minedScript(t, shopPart+oneNut, "output~queue~synch~queue"+format, hourly)
		m.Write("reader.ini", "input~queue~queue", "Table~*", toFile, hourly)
		m.Succeed("run", "reader.ini")
		m.Succeed("run", "reader.ini")
		m.run().Want(t, 0)
		m.Succeed("run", "reader.ini")
		var writer struct{ Beat struct{ Time time.Time } }
		m.Must(json.Unmarshal([]byte(m.Succeed("position", "--json", "load.ini").Stdout), &writer))
		if beats := beatsIn(t, m.Read("changes.jsonl")); len(beats) != 2 || !beats[1].Time.Equal(writer.Beat.Time) {
			t.Errorf("got %v after the writer's %v", beats, writer)
		}
	}
}

func TestHeartbeatInAnSQLTarget(t *testing.T) {
	s := newGrowing(t, oneNut, toSQLite, hourly)
	s.do("run").Want(t, 0)
	const query = "SELECT content->>'op', content->>'scn', content->>'time' FROM redoload_highwater_records WHERE loader = 'load' AND name = 'heartbeat'"
	if got := askSQLite(t, s.Path("copy.db"), query); got != "heartbeat|1000002|2026-01-01T00:00:00Z" {
		t.Errorf("got %s", got)
	}
}

func TestHeartbeatsFitTheXSD(t *testing.T) {
	xmllint := require.Program(t, "xmllint", "install the libxml2-utils package")
	for _, unit := range []string{"record", "transaction"} {
		s := newGrowing(t, oneNut, "output~file~synch~out.xml~"+unit+"~XML", hourly)
		s.do("run").Want(t, 0)
		said, err := exec.Command(xmllint, "--schema", "../docs/messages.xsd", "--xpath", `count(//change[@op="heartbeat"])`, s.Path("out.xml")).Output()
		if err != nil || strings.TrimSpace(string(said)) != "1" {
			t.Errorf("got %s, %v for\n%s", said, err, s.Read("out.xml"))
		}
	}
}

func TestHeartbeatIsSentToAServiceUntilItIsTaken(t *testing.T) {
	bodies := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if bodies <- string(body); len(bodies) == 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	defer server.Close()
	newGrowing(t, oneNut, "output~api~synch~"+server.URL+"~record~JSON", "Output_Failure~1ms", hourly).do("run").Want(t, 0)
	if len(bodies) != 3 {
		t.Fatalf("got %d requests", len(bodies))
	}
	if _, first, again := <-bodies, <-bodies, <-bodies; first != again || !json.Valid([]byte(first)) || !strings.Contains(first, `"op":"heartbeat"`) {
		t.Errorf("got %s and %s", first, again)
	}
}

func avroHeartbeats(t *testing.T, java *avrocheck.Java) {
	for _, unit := range []string{"record", "transaction"} {
		l := newAvroLoad(t, java, "CREATE TABLE hr.pay (id NUMBER(10) PRIMARY KEY, amount NUMBER(10));")
		l.commit(insertPay("1", "2"))
		l.toFake(unit, "kafka~Topic~'pay'", hourly)
		l.run(0)
		l.wantValues("pay", "insert PAY map[AMOUNT:2 ID:1]", "heartbeat PAY")

		l.control("LoaderName~files", "output~file~synch~out.avro~"+unit+"~Avro", hourly)
		l.run(0)
		if records := java.File(t, []byte(l.Read("out.avro"))); len(records) != 2 || summary(records[1]) != "heartbeat PAY" {
			t.Errorf("got %v", records)
		}
	}
}

// testHeartbeats wants one at the end of each partition, and Debezium's in a topic of their own.
func testHeartbeats(t *testing.T, broker *kafkarig.Broker) {
	var topics []string
	for _, model := range []string{"Flush", "Transaction", "ExactlyOnce"} {
		name := "beat" + model
		newGrowing(t, oneNut, append(toKafka(broker, name, model), "kafka~create~yes~3~1", hourly)...).do("run").Want(t, 0)
		topics = append(topics, name+".PART")
	}
	newGrowing(t, oneNut, "LoaderName~beats", "output~kafka~synch~"+broker.Address+"~record~Debezium", "kafka~Topic~'beats'", hourly).do("run").Want(t, 0)
	last := map[string]string{}
	var debezium []kafkarig.Message
	for _, m := range broker.Consume(t, append(topics, "beats", "__debezium-heartbeat.beats")...) {
		if slices.Contains(topics, m.Topic) {
			last[fmt.Sprint(m.Topic, m.Partition)] = string(m.Value)
		} else if m.Topic != "beats" {
			debezium = append(debezium, m)
		} else if strings.Contains(string(m.Value), "heartbeat") {
			t.Errorf("a table's topic has %s", m.Value)
		}
	}
	for partition, value := range last {
		if len(last) != 9 || len(beatsIn(t, value)) != 1 {
			t.Errorf("%s, one of %d, ends with %s", partition, len(last), value)
		}
	}
	if len(debezium) != 1 || len(last) == 0 {
		t.Fatalf("got %v and %v", debezium, last)
	}
	if read := readWithConnect(t, debezium)[string(debezium[0].Value)]; read.Name != "io.debezium.connector.common.Heartbeat" || read.Fields["scn"] == nil {
		t.Errorf("Connect reads %+v", read)
	}
}

// A load's rows bear the time of their reading, but are as of the logs that have arrived.
func TestLoadDoesNotMakeALaggingSourceLookCurrent(t *testing.T) {
	began := time.Now().Truncate(time.Second)
	for _, output := range []string{toFile, "output~queue~synch~queue"} {
		c := connectedScript(t, shopPart+oneNut+"INSERT INTO shop.part VALUES (2, 'bolt'); COMMIT;"+
			"UPDATE shop.part SET name = 'late' WHERE id = 1; COMMIT;", output, hourly)
		c.run().Want(t, 0)
		c.advance(1)
		c.playAll()
		c.Succeed("resync", "load.ini", "SHOP.PART")
		if output != toFile {
			c.Write("reader.ini", "input~queue~queue", "Table~*", toFile, hourly)
			c.Succeed("run", "reader.ini")
		}
		lines := c.Read("changes.jsonl")
		if beats := beatsIn(t, lines); len(beats) == 0 || !beats[len(beats)-1].Time.Before(began) || !strings.Contains(lines, `"read"`) || strings.Contains(lines, "late") {
			t.Error(lines)
		}
	}
}

func TestDownstreamBeatIsNoNewerThanTheShippedRedo(t *testing.T) {
	began := time.Now().Truncate(time.Second)
	m, _ := minedDownstream(t, oraclerig.Options{LogRows: 400}, model.Minable(1, 60), toFile, "Start~now", hourly)
	m.run().Want(t, 0)
	m.play(len(m.events) / 2)
	m.server.Switch(1)
	m.playAll()
	m.run().Want(t, 0, "is not shipped yet")
	beats := beatsIn(t, m.Read("changes.jsonl"))
	if len(beats) == 0 || beats[0].Time.IsZero() || !beats[len(beats)-1].Time.Before(began) || beats[len(beats)-1].SCN != m.position().SCN {
		t.Fatalf("got %v", beats)
	}
	if m.run().Want(t, 0); len(beatsIn(t, m.Read("changes.jsonl"))) != len(beats) {
		t.Error("it beats although no log has arrived")
	}
}
