package regress

import (
	"net"
	"os"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

func TestRealKafka(t *testing.T) {
	broker := kafkarig.Start(t)
	sameKeys := model.Awkward(5, 3000)
	sameKeys.KeyChanges = 0

	t.Run("kills", func(t *testing.T) { followThrough(t, broker, func() { testKills(t, broker) }) })
	t.Run("a capture and two readers are killed", func(t *testing.T) { testChain(t, broker) })
	t.Run("a reader's messages are lost", func(t *testing.T) { testLostMessages(t, broker) })
	t.Run("DBKey", func(t *testing.T) { testDBKey(t, broker) })
	t.Run("a first batch is refused", func(t *testing.T) { testFirstBatchRefused(t, broker) })
	t.Run("the unit transaction", func(t *testing.T) { testTransactionUnit(t, broker) })
	for _, name := range []string{"Flush", "Transaction", "ExactlyOnce"} {
		t.Run(name+" with the state folder gone", func(t *testing.T) {
			l := newLoad(t, sameKeys, redolog.Awkward(5), toKafka(broker, name, name)...)
			l.run().Want(t, 0, "3000 rows")
			l.Must(os.RemoveAll(l.Path(name + ".state")))
			if name == "ExactlyOnce" {
				l.run().Want(t, 0, "\n0 rows")
			} else {
				l.run().Want(t, 1, "has no position", "topic "+name+".", "already holds data", "--reset")
			}
			l.wantTopics(broker, name)
		})
	}
	t.Run("heartbeats", func(t *testing.T) { testHeartbeats(t, broker) })
	t.Run("Debezium", func(t *testing.T) { testDebezium(t, broker) })
	t.Run("the example", func(t *testing.T) {
		f, _ := examples(t)
		t.Setenv("KAFKA_BROKERS", broker.Address)
		f.Succeed("run", "controlfiles/kafka.ini")
		if got := broker.Consume(t, "Shop.CUSTOMERS", "Shop.ORDERS"); len(got) != 9 {
			t.Fatalf("got %d messages", len(got))
		}
		f.Succeed("run", "controlfiles/kafka-capture.ini")
		f.Succeed("run", "controlfiles/kafka-apply.ini")
		if got := askSQLite(t, f.Path("controlfiles/kafka-apply.db"), "SELECT ID FROM CUSTOMERS UNION ALL SELECT ID FROM ORDERS"); got != "1 2 3 103" {
			t.Fatalf("got %s", got)
		}
	})
	t.Run("another model stops until the position is set", func(t *testing.T) {
		l := newLoad(t, sameKeys, redolog.Awkward(5), toKafka(broker, "moved", "Transaction")...)
		l.hide(l.logs[1:]...)
		l.run().Want(t, 0)
		scn := l.position().SCN
		l.show(l.logs[1:]...)
		l.edit(toKafka(broker, "moved", "ExactlyOnce")...)
		l.run().Want(t, 1, "(Kafka, Transaction)", "(Kafka, ExactlyOnce)", "--set-scn N")
		l.Succeed("position", "load.ini", "--set-scn", decimal(scn))
		l.run().Want(t, 0)
		l.wantTopics(broker, "moved")
	})
}

func TestUnreachableBrokerExits75(t *testing.T) {
	t.Parallel() // it only waits
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer silent.Close()
	address := silent.Addr().String()
	result := smallLoad(t, "output~kafka~synch~"+address, "Output_Failure~1s~1").run()
	if result.Want(t, 75, address, "cure:"); strings.Contains(result.Stderr, "rdkafka#") {
		t.Fatalf("the client's own log is on standard error:\n%s", result.Stderr)
	}
}
