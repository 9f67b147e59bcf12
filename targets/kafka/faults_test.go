package kafka

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/regress/kafkarig"
)

// lastStep is the request that makes a model's messages count.
func lastStep(model grammar.Model) kmsg.Key {
	if model == grammar.Flush {
		return kmsg.Produce
	}
	return kmsg.EndTxn
}

func TestCutCommit(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		target := r.open()
		r.fake.ControlKey(lastStep(model).Int16(), func(kmsg.Request) (kmsg.Response, error, bool) { return nil, errors.New("cut"), true })
		must(t, r.commit(target, 2, r.inserts("nut", "bolt")))
		r.wantNames("nut", "bolt")
		r.wantSerial(2)
	})
}

func TestDelayedCommitIsSettledByAbort(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		target := r.open()
		release := r.hold(lastStep(model))
		target.client.patience = shortly
		wantError(t, r.commit(target, 2, r.inserts("nut", "bolt")), change.Passing, "no answer")
		_, err := target.Abort(t.Context())
		wantError(t, err, change.Passing, "no answer")
		release()
		r.wantAbort(target, 2)
		r.wantSerial(2)
		must(t, r.commit(target, 3, r.inserts("pin")))
		r.wantNames("nut", "bolt", "pin")
	})
}

func TestCancelledCommit(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		target := r.open()
		r.hold(lastStep(model))
		must(t, target.Write(t.Context(), r.inserts("nut")))
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if err := target.Commit(ctx, change.Position{Serial: 2}, nil); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v", err)
		}
		r.wantSerial(1)
	})
}

func TestFailedDeliveryIsSentAgain(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		r.set("message.timeout.ms", "3000")
		target := r.open()
		fault := r.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: partTopic, Err: kerr.NotEnoughReplicas, Count: -1})
		rows := r.inserts("nut", "bolt")
		wantError(t, r.commit(target, 2, rows), change.Passing)
		fault.Remove()
		r.wantAbort(target, 1)
		must(t, r.commit(target, 2, rows))
		r.wantNames("nut", "bolt")
	})
}

// testLostAnswer aborts while a batch that the broker has taken waits for its repeat, and sends its row again.
// Before the abort it calls meanwhile.
func testLostAnswer(t *testing.T, r *rig, meanwhile func(*Target)) {
	var lose atomic.Bool
	lost := make(chan struct{})
	brokers := r.plan.Output.Kafka.Brokers
	brokers[0] = kafkarig.Relay(t, brokers[0], func(request kafkarig.Request) (bool, func() bool) {
		if request.Key != kmsg.Produce || !lose.Swap(false) {
			return true, nil
		}
		return true, func() bool { close(lost); return false }
	})
	r.set("retry.backoff.ms", "1000", "retry.backoff.max.ms", "1000")
	target, rows := r.open(), r.inserts("nut")
	lose.Store(true)
	must(t, target.Write(t.Context(), rows))
	<-lost
	time.Sleep(shortly / 2) // for the client to queue the batch again
	meanwhile(target)
	r.wantAbort(target, 1)
	must(t, r.commit(target, 2, rows))
}

func TestLostAnswerBeforeAnAbort(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		testLostAnswer(t, r, func(*Target) {})
		r.wantNames("nut")

		// Now a failure in another topic makes the client drop the batch.
		r = fakeRig(t, model)
		r.more = []*change.Map{newMap("SHOP", "BIN")}
		testLostAnswer(t, r, func(target *Target) {
			r.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: binTopic, Err: kerr.UnknownServerError, Count: -1})
			wantError(t, r.commit(target, 2, r.transaction("BIN:+2 box")), change.Passing)
		})
		r.wantNames("nut")
	}, grammar.Transaction, grammar.ExactlyOnce)
}

func TestFullQueue(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		r.set("queue.buffering.max.messages", "20")
		target := r.open()
		names := slices.Repeat([]string{"nut"}, 300)
		must(t, r.commit(target, 2, r.inserts(names...))) // a partition's first message goes alone
		rows, release := r.inserts(names...), r.hold(kmsg.Produce)
		target.client.patience = shortly
		wantError(t, target.Write(t.Context(), rows), change.Passing, partTopic)
		release()
		r.wantAbort(target, 2)
		must(t, r.commit(target, 3, rows))
		if names = slices.Repeat(names, 2); model == grammar.Flush {
			names = append(names, names[:20]...)
		}
		r.wantNames(names...)
	})
}

func TestRefusedBatchNamesItsRow(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		r.plan.Output.Kafka.Partitions = 1
		r.set("compression.type", "none", "batch.num.messages", "1")
		target := r.open()
		r.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Err: kerr.InvalidRecord, Count: -1, When: func(request kmsg.Request) bool {
			return strings.Contains(string(request.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records), "bad")
		}})
		wantError(t, r.commit(target, 2, r.inserts("a long name", "bad", "another long name")),
			change.Rejected, "SHOP.PART", `ID="2"`, "SCN 2", partTopic)
		r.wantAbort(target, 1)
		r.wantSerial(1)
		if model == grammar.Flush {
			r.wantNames("a long name")
		} else {
			r.wantNames()
		}
	})
}

func TestTopicWithASmallLimit(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		must(t, r.fake.CreateTopic(partTopic, 2, map[string]string{"max.message.bytes": "2000"}))
		target := r.open()
		wantError(t, r.commit(target, 2, r.inserts(strings.Repeat("x", 2000))), change.Rejected, "SHOP.PART", `ID="1"`, "SCN 1", "2000 bytes")
		r.wantAbort(target, 1)
		// Each fits, but a batch of them would not.
		names := slices.Repeat([]string{strings.Repeat("x", 300)}, 50)
		must(t, r.commit(target, 2, r.inserts(names...)))
		r.wantNames(names...)
	})
}

func TestUnreachableBroker(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		// The port stays ours, and hangs up on everyone.
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				_ = conn.Close()
			}
		}()
		target := newRig(t, "parts", listener.Addr().String(), model).target()
		target.patience = 4 * shortly
		_, err = target.Open(t.Context(), change.Resume)
		wantError(t, err, change.Passing, listener.Addr().String(), "no answer within 2s: ")
		if _, err = target.Peek(t.Context()); model == grammar.ExactlyOnce {
			wantError(t, err, change.Passing)
		} else {
			must(t, err)
		}
	})
}

func TestOpenIsRepeated(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		must(t, r.open().Close())
		release, target := r.hold(kmsg.InitProducerID), r.target()
		target.patience = shortly
		_, err := target.Open(t.Context(), change.Resume)
		wantError(t, err, change.Passing)
		release()
		target.patience, target.client.patience = 120*shortly, 120*shortly
		stored, err := target.Open(t.Context(), change.Resume)
		if must(t, err); stored.Position.Serial != 1 {
			t.Fatalf("got %+v", stored.Position)
		}
	}, grammar.Transaction, grammar.ExactlyOnce)
}

func TestWrongPassword(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.Transaction, kfake.EnableSASL(), kfake.Superuser("PLAIN", "loader", "right"))
	r.set("security.protocol", "SASL_PLAINTEXT", "sasl.mechanism", "PLAIN", "sasl.username", "loader", "sasl.password", "hunter2")
	r.fake.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		r.fake.KeepControl() // a real broker answers, where the fake would hang up
		answer := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
		answer.ErrorCode, answer.ErrorMessage = kerr.SaslAuthenticationFailed.Code, new("Invalid username or password")
		return answer, nil, true
	})
	target := r.target()
	target.patience = 6 * shortly
	_, err := target.Open(t.Context(), change.Resume)
	if wantError(t, err, change.Stop, "Invalid username or password", "sasl.password"); strings.Contains(err.Error(), "hunter2") {
		t.Fatalf("the error shows the password: %v", err)
	}
}

func TestListedRightsAreEnough(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		operations := map[string]kmsg.ACLOperation{
			"Write": kmsg.ACLOperationWrite, "Read": kmsg.ACLOperationRead,
			"Create": kmsg.ACLOperationCreate, "DescribeConfigs": kmsg.ACLOperationDescribeConfigs,
		}
		var acls []kfake.ACL
		for _, right := range newRig(t, "parts", "", model).target().rights() {
			on, granted, _ := strings.Cut(strings.Replace(right, "each table's topic", "topic "+partTopic, 1), ":")
			acl := kfake.ACL{Resource: kmsg.ACLResourceTypeTopic, Name: on[strings.LastIndex(on, " ")+1:], Pattern: kmsg.ACLResourcePatternTypeLiteral, Allow: true}
			if strings.Contains(on, "transactional id") {
				acl.Resource = kmsg.ACLResourceTypeTransactionalId
			}
			for word, operation := range operations {
				if acl.Operation = operation; strings.Contains(granted, word) {
					acls = append(acls, acl)
				}
			}
		}
		r := fakeRig(t, model, kfake.EnableSASL(), kfake.EnableACLs(), kfake.User("PLAIN", "loader", "secret", acls...))
		r.set("security.protocol", "SASL_PLAINTEXT", "sasl.mechanism", "PLAIN", "sasl.username", "loader", "sasl.password", "secret")
		target := r.open()
		must(t, r.commit(target, 2, r.inserts("nut")))
		r.wantHolds(target, "topic "+partTopic)
		r.wantSerial(2)
		wantError(t, target.Prepare(t.Context(), []*change.Map{newMap("SHOP", "OTHER")}), change.Stop, "parts.SHOP.OTHER", "redoload check")
	})
}
