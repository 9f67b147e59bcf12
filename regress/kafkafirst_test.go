package regress

import (
	"bytes"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// testFirstBatchRefused has the broker refuse a producer's first batch for a partition, as one does that is
// not yet its leader. A broker takes any sequence number from a producer of which it has no batch.
func testFirstBatchRefused(t *testing.T, broker *kafkarig.Broker) {
	work := model.Awkward(5, 600)
	work.KeyChanges = 0
	for _, kafkaModel := range []string{"Flush", "Transaction", "ExactlyOnce"} {
		t.Run(kafkaModel, func(t *testing.T) {
			name, refused := "first"+kafkaModel, true
			var mutex sync.Mutex
			address := kafkarig.Relay(t, broker.Address, func(request kafkarig.Request) (bool, func() bool) {
				mutex.Lock()
				defer mutex.Unlock()
				if at := bytes.Index(request.Bytes, []byte(name+".T1")); request.Key == kmsg.Produce && at >= 0 && !refused {
					request.Bytes[at], refused = 'X', true
					time.Sleep(200 * time.Millisecond) // for the next batches to follow
				}
				return true, nil
			})
			options := redolog.Awkward(5)
			options.LogSize = 128 << 10
			l := newLoad(t, work, options, append(toKafka(&kafkarig.Broker{Address: address}, name, kafkaModel),
				"kafka~create~yes~1", "kafka~property~batch.num.messages~2")...)
			l.hide(l.logs[1:]...)
			l.run().Want(t, 0)
			l.show(l.logs[1:]...)
			mutex.Lock()
			refused = false
			mutex.Unlock()
			l.run().Want(t, 0)
			mutex.Lock()
			defer mutex.Unlock()
			if l.wantTopics(broker, name); !refused {
				t.Fatal("no batch was refused")
			}
		})
	}
}
