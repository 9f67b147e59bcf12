// Package kafkarig runs a real one-node Apache Kafka for tests, and reads it
// back with Kafka's own Java consumer. A broker takes seconds to start, so let subtests share one.
package kafkarig

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/regress/jars"
)

// startLimit only ends a start that hangs. It leaves room for a very busy machine.
const startLimit = 3 * time.Minute

// serverProperties gives log.dirs from the working folder, whose own path may hold a comma.
const serverProperties = `process.roles=broker,controller
node.id=1
log.dirs=data
listeners=%[1]s,CONTROLLER://%[2]s
advertised.listeners=%[1]s
controller.quorum.voters=1@%[2]s
controller.listener.names=CONTROLLER
inter.broker.listener.name=CLIENT
listener.security.protocol.map=%[3]s,CONTROLLER:PLAINTEXT
num.partitions=3
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
transaction.abort.timed.out.transaction.cleanup.interval.ms=500
group.initial.rebalance.delay.ms=0
log.cleaner.dedupe.buffer.size=8388608
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=6000
`

const logProperties = `appender.err.type=Console
appender.err.name=err
appender.err.target=SYSTEM_ERR
rootLogger.level=WARN
rootLogger.appenderRef.err.ref=err
`

// Broker is a running Kafka. A new topic has three partitions unless it asks for another number.
type Broker struct {
	// Address is HOST:PORT, on loopback. It stays the same after a Restart.
	Address string

	java, jars, dir string
	server          *process

	reading sync.Mutex
	reader  *process
}

// Start starts an empty broker, which ends with the test. The settings are
// further lines of server.properties.
func Start(t testing.TB, settings ...string) *Broker {
	t.Helper()
	return start(t, nil, nil, settings)
}

func start(t testing.TB, listeners []listener, formatArgs, settings []string) *Broker {
	t.Helper()
	b := &Broker{dir: t.TempDir()}
	b.java, b.jars = jars.Find(t, "kafka")
	t.Cleanup(func() {
		b.reader.kill()
		b.server.kill()
	})
	b.write(t, "log4j2.properties", logProperties)
	b.write(t, "Reader.java", readerSource)

	client, controller := reservePort(t), reservePort(t)
	b.Address = client.Addr().String()
	listeners = append(listeners, listener{"CLIENT", "PLAINTEXT", client})
	var addresses, protocols []string
	for _, l := range listeners {
		addresses, protocols = append(addresses, l.name+"://"+l.port.Addr().String()), append(protocols, l.name+":"+l.protocol)
	}
	b.write(t, "server.properties", fmt.Sprintf(serverProperties, strings.Join(addresses, ","), controller.Addr(), strings.Join(protocols, ","))+
		strings.Join(settings, "\n"))
	id := base64.RawURLEncoding.EncodeToString([]byte(rand.Text()[:16]))
	format := b.launch(t, "format",
		append([]string{"kafka.tools.StorageTool", "format", "--cluster-id=" + id, "--config=server.properties"}, formatArgs...)...)
	if <-format.ended; format.err != nil {
		t.Fatalf("format Kafka's storage: %v\n%s", format.err, format.log())
	}
	_ = controller.Close()
	for _, l := range listeners {
		_ = l.port.Close()
	}
	b.Restart(t)
	return b
}

// Kill ends the broker as kill -9 does, and keeps its data.
func (b *Broker) Kill() { b.server.kill() }

// Restart kills the broker if it runs, starts it on the same data, and waits until it serves.
func (b *Broker) Restart(t testing.TB) {
	t.Helper()
	b.Kill()
	b.server = b.launch(t, "broker", "kafka.Kafka", "server.properties")
	for deadline := time.Now().Add(startLimit); !b.serves(); {
		select {
		case <-b.server.ended:
			t.Fatalf("Kafka ended while it started: %v\n%s", b.server.err, b.server.log())
		case <-time.After(100 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			t.Fatalf("Kafka did not start within %v\n%s", startLimit, b.server.log())
		}
	}
}

func (b *Broker) serves() bool {
	client, err := kgo.NewClient(kgo.SeedBrokers(b.Address), kgo.RequestRetries(0))
	if err != nil {
		return false
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	answer, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, client)
	return err == nil && len(answer.Brokers) > 0
}

func (b *Broker) write(t testing.TB, name, content string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(b.dir, name), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

func reservePort(t testing.TB) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}
