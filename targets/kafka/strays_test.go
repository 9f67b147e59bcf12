package kafka

import (
	"io"
	"net"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/regress/kafkarig"
)

// The request is cut off, and reaches the broker after its repeat, when the next transaction has rows.
func TestALateEndLeavesTheNextTransactionAlone(t *testing.T) {
	for _, late := range []string{"commit", "abort"} {
		t.Run(late, func(t *testing.T) {
			each(t, func(t *testing.T, model grammar.Model) {
				r := fakeRig(t, model)
				var cut atomic.Bool
				brokers, held := r.plan.Output.Kafka.Brokers, make(chan []byte, 1)
				direct := brokers[0]
				brokers[0] = kafkarig.Relay(t, direct, func(request kafkarig.Request) (bool, func() bool) {
					if request.Key != kmsg.EndTxn || !cut.Swap(false) {
						return true, nil
					}
					held <- request.Bytes
					return false, nil
				})
				target := r.open()
				send := func(name string) {
					must(t, target.Write(t.Context(), r.inserts(name)))
					must(t, target.client.settle(t.Context()))
				}
				cut.Store(true)
				if late == "commit" {
					must(t, r.commit(target, 2, r.inserts("nut")))
					send("dropped")
					deliver(t, direct, <-held)
					r.wantAbort(target, 2)
				} else {
					send("dropped")
					r.wantAbort(target, 1)
					send("nut")
					deliver(t, direct, <-held)
				}
				must(t, r.commit(target, 3, r.inserts("pin")))
				r.wantNames("nut", "pin")
			}, grammar.Transaction, grammar.ExactlyOnce)
		})
	}
}

// deliver sends a request, and waits for the start of its answer.
func deliver(t *testing.T, address string, request []byte) {
	conn, err := net.Dial("tcp", address)
	must(t, err)
	defer conn.Close()
	_, err = conn.Write(request)
	must(t, err)
	_, err = io.ReadFull(conn, make([]byte, 4))
	must(t, err)
}
