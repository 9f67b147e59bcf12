package kafka

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// hasty opens a target for which every Kafka transaction is old, so that it commits wherever it may.
func (r *rig) hasty(split bool) *Target {
	r.t.Helper()
	r.plan.Output.Kafka.Split = split
	target := r.open()
	target.longest = 0
	return target
}

// interrupt writes the rows before the one at an index.
func (r *rig) interrupt(target *Target, rows change.List, at int) {
	r.t.Helper()
	cut := errors.New("cut")
	err := target.Write(r.t.Context(), watched{rows, func(row int) error { return map[bool]error{true: cut}[row == at] }})
	if !errors.Is(err, cut) {
		r.t.Fatalf("got %v", err)
	}
}

// crash leaves a hasty run dead in the middle of a checkpoint, and returns the marks that are stored.
func (r *rig) crash(split bool, rows change.List, at int) *change.Split {
	r.t.Helper()
	target := r.hasty(split)
	r.interrupt(target, rows, at)
	kill(target)
	return r.marks()
}

func (r *rig) marks() *change.Split {
	r.t.Helper()
	target := r.target()
	stored, err := target.Open(r.t.Context(), change.Resume)
	must(r.t, errors.Join(err, target.Close()))
	return stored.Position.Split
}

func (r *rig) commitAt(target *Target, serial, scn uint64, rows change.List) {
	r.t.Helper()
	progress := change.Progress{SCN: scn}
	if rows != nil {
		progress.LastCommit = rows[0].Commit.SCN
		must(r.t, target.Write(r.t.Context(), rows))
	}
	must(r.t, target.Commit(r.t.Context(), change.Position{Loader: r.plan.Name, Serial: serial, Progress: progress}, nil))
}

func TestSplitOfShiftedKeysComesOnce(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		for _, at := range []int{3, 5} {
			r := fakeRig(t, model)
			r.plan.Output.Kafka.Tombstones = true
			rows := slices.Concat(r.transaction("+1 nut", "+2 bolt", "+3 pin"), r.transaction("1>2 nut", "2>3 bolt", "3>4 pin", "+9 cog", "+8 rod"))
			if r.crash(true, rows, at) == nil {
				t.Fatalf("nothing was committed before row %d", at)
			}
			r.wantSerial(1)
			// The second run gets one row further, and is aborted.
			target := r.hasty(true)
			r.interrupt(target, rows, at+1)
			r.wantAbort(target, 1)
			must(t, r.commit(target, 2, rows))
			r.wantCompacted("2 nut", "3 bolt", "4 pin", "8 rod", "9 cog")
			// Each row once, and the delete of key 1 with its tombstone.
			if got := len(readRecords(t, r.fake, partTopic)); got != len(rows)+2 || r.marks() != nil {
				t.Fatalf("cut before row %d: %d messages, and the marks %v", at, got, r.marks())
			}
		}
	}, grammar.Transaction, grammar.ExactlyOnce)
}

func TestSplitBetweenTheMapsOfOneChange(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		for _, at := range []int{3, 4} {
			r := fakeRig(t, model)
			twin := *r.parts
			twin.Name, r.more = "twin", []*change.Map{&twin}
			rows := r.transaction("+1 a", "twin:+1 b", "+2 c", "twin:+2 d", "+3 e", "twin:+3 f")
			for i := 1; i < len(rows); i += 2 {
				rows[i].Address = rows[i-1].Address
			}
			if r.crash(true, rows, at) == nil {
				t.Fatalf("nothing was committed before row %d", at)
			}
			must(t, r.commit(r.hasty(true), 2, rows))
			r.wantNames("a", "b", "c", "d", "e", "f")
		}
	}, grammar.ExactlyOnce)
}

func TestMarksSurviveOtherCheckpointsTablesAndOrder(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		r.plan.Output.Kafka.Topic, r.more = []grammar.TopicPart{{Text: partTopic}}, []*change.Map{newMap("SHOP", "BIN")}
		first, second := r.transaction("BIN:+1 a", "+2 b"), r.transaction("+3 c", "BIN:+4 d", "+5 e", "+6 f", "+7 g", "+8 h")
		third := r.transaction("+9 i")
		second[0].Commit.SCN, third[0].Commit.SCN = 1000, 1000
		r.crash(true, slices.Concat(first[1:], second[:1], second[2:]), 5)
		r.wantNames("b", "c", "e")

		// Now there is a second table, the commits of one SCN come backwards, and each is a run of its own.
		for i, rows := range []change.List{nil, third, nil, second, first} {
			r.commitAt(r.hasty(true), uint64(2+i), 1001, rows)
		}
		r.wantNames("a", "b", "c", "d", "e", "f", "g", "h", "i")
		if r.marks() != nil {
			t.Fatalf("marks are left: %v", r.marks())
		}
	}, grammar.Transaction, grammar.ExactlyOnce)
}

func TestSlowCheckpointEndsBetweenTransactions(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		rows := slices.Concat(r.transaction("+1 a", "+2 b"), r.transaction("+3 c"), r.transaction("+4 d", "+5 e", "+6 f", "+7 g"))
		if got := r.crash(false, rows, 6); got.Transactions() != 2 {
			t.Fatalf("the marks are %v", got)
		}
		r.wantNames("a", "b", "c")
		must(t, r.commit(r.open(), 2, rows))
		r.wantNames("a", "b", "c", "d", "e", "f", "g")
	}, grammar.Transaction, grammar.ExactlyOnce)
}

func TestMarksOfALargeCheckpointFitOneMessage(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.ExactlyOnce)
	var rows change.List
	for i := range 40_000 {
		rows = append(rows, r.transaction(fmt.Sprint("+", i, " nut"))...)
	}
	r.set("transaction.timeout.ms", "600000")
	target := r.open()
	must(t, target.Write(t.Context(), rows))
	target.longest = 0
	must(t, target.pause(t.Context(), true))
	if got := r.marks().Transactions(); got != len(rows) {
		t.Fatalf("%d are marked", got)
	}
}

func TestChunkOfALoadHasNoMark(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		if got := r.crash(true, r.chunk("+1 a", "+2 b", "+3 c", "+4 d"), 3); got != nil {
			t.Fatalf("the marks are %v", got)
		}
		must(t, r.commit(r.hasty(true), 2, r.chunk("+0 z", "+1 a", "+2 b")))
		if model == grammar.ExactlyOnce {
			r.wantNames("z", "a", "b")
		} else {
			r.wantNames("a", "z", "a", "b")
		}
	}, grammar.Transaction, grammar.ExactlyOnce)
}

func TestMarkThatIsNeverMet(t *testing.T) {
	log, r := captureLog(t), fakeRig(t, grammar.ExactlyOnce)
	rows := r.transaction("+1 a", "+2 b", "+3 c", "+4 d", "+5 e")
	r.crash(true, rows, 4)
	target := r.hasty(true)
	wantError(t, r.commit(target, 2, slices.Concat(rows[:1], rows[2:])), change.Stop, "1.0.0", "sent in part", "--set-scn 999")
	r.wantAbort(target, 1)

	r.commitAt(target, 2, 1005, r.transaction("+6 f"))
	r.wantNames("a", "b", "f")
	if r.marks() != nil || !strings.Contains(log.String(), "up to commit SCN 1000, that the source has not given again") {
		t.Fatalf("the marks are %v, and the log is %q", r.marks(), log)
	}
}

func TestOnlyAReplacedPositionLosesItsMarks(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		r.crash(true, r.transaction("+1 a", "+2 b", "+3 c", "+4 d"), 3)
		for i, mode := range []change.OpenMode{change.Accept, change.Replace} {
			target := r.target()
			stored, err := target.Open(t.Context(), mode)
			must(t, err)
			stored.Position.Serial = uint64(2 + i)
			if must(t, target.Commit(t.Context(), *stored.Position, nil)); (r.marks() == nil) != (mode == change.Replace) {
				t.Fatalf("after mode %d the marks are %v", mode, r.marks())
			}
		}
	}, grammar.Transaction, grammar.ExactlyOnce)
}

func TestUnknownOutcomeInTheMiddleOfASplit(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		target, rows := r.hasty(true), r.transaction("+1 a", "+2 b", "+3 c")
		release := r.hold(kmsg.EndTxn)
		target.client.patience = shortly
		wantError(t, target.Write(t.Context(), rows), change.Passing, "no answer")
		release()
		r.wantAbort(target, 1)
		must(t, r.commit(target, 2, rows))
		r.wantNames("a", "b", "c")
	}, grammar.Transaction, grammar.ExactlyOnce)
}

func TestRefusalInTheMiddleOfASplit(t *testing.T) {
	each(t, func(t *testing.T, model grammar.Model) {
		r := fakeRig(t, model)
		target := r.hasty(true)
		r.fake.Fault(kfake.Fault{Keys: []kmsg.Key{kmsg.Produce}, Topic: partTopic, Err: kerr.InvalidRecord, Count: -1, When: func(request kmsg.Request) bool {
			return strings.Contains(string(request.(*kmsg.ProduceRequest).Topics[0].Partitions[0].Records), `"bad"`)
		}})
		wantError(t, r.commit(target, 2, r.transaction("+1 a", "+2 b", "+3 bad", "+4 d")), change.Rejected, `ID="3"`)
		r.wantAbort(target, 1)
		r.wantNames("a", "b")
	}, grammar.Transaction, grammar.ExactlyOnce)
}

// The queue could take all these rows at once, and leave the commit to wait for them.
func TestBacklogIsKeptSmallUntilTheBrokersSpeedIsKnown(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.Transaction)
	target, rows := r.open(), r.inserts(slices.Repeat([]string{strings.Repeat("x", 1000)}, 2000)...)
	release := r.hold(kmsg.Produce)
	target.client.patience = shortly
	wantError(t, target.Write(t.Context(), rows), change.Passing, "no answer")
	if queued := target.client.producer.Len(); queued > leastWindow/1000 {
		t.Fatalf("%d messages are queued", queued)
	}
	release()
	r.wantAbort(target, 1)
}

// expire leaves the target with a transaction that the broker has aborted for its age.
func (r *rig) expire(target *Target, serial uint64, rows change.List) error {
	must(r.t, target.Write(r.t.Context(), rows))
	must(r.t, target.client.settle(r.t.Context()))
	awaitAbort(r.t.(*testing.T), r.plan.Output.Kafka.Brokers[0], r.plan.Output.Kafka.TransactionalID)
	return r.commit(target, serial, nil)
}

func testRevival(t *testing.T, r *rig) {
	r.set("transaction.timeout.ms", "4000")
	target, rows := r.open(), r.transaction("+1 a")
	target.longest = time.Hour
	wantError(t, r.expire(target, 2, rows), change.Passing, "transaction.timeout.ms")
	r.wantAbort(target, 1)
	must(t, r.commit(target, 2, rows))

	// Twice for the same rows is no outage.
	rows = r.transaction("+2 b")
	wantError(t, r.expire(target, 3, rows), change.Passing)
	r.wantAbort(target, 2)
	wantError(t, r.expire(target, 3, rows), change.Stop, "kafka~large_transaction~split", "kafka~property~transaction.timeout.ms")

	// A successor that has sent nothing yet is not shut out.
	target = r.open()
	wantError(t, r.expire(target, 3, rows), change.Passing)
	successor := r.open()
	_, err := target.Abort(t.Context())
	wantError(t, err, change.Fenced, "another loader")
	must(t, r.commit(successor, 3, rows))
}

// A mark must name one change. These rows have no name that no other has.
func TestRowsThatAMarkCannotTellApartComeOnce(t *testing.T) {
	t.Parallel()
	for name, blur := range map[string]func(change.List){
		"no RS_ID": func(rows change.List) { rows[1].Address, rows[3].Address = change.Address{}, change.Address{} },
		"runs of one transaction": func(rows change.List) {
			rows[0].Commit.Inferred, rows[1].Last = true, true
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := fakeRig(t, grammar.ExactlyOnce)
			rows := r.transaction("+1 a", "+2 b", "+3 c", "+4 d", "+5 e", "+6 f", "+7 g")
			blur(rows)
			r.crash(true, rows, 6)
			must(t, r.commit(r.hasty(true), 2, rows))
			r.wantNames("a", "b", "c", "d", "e", "f", "g")
		})
	}
}

// Two DDL statements of one transaction give a table two versions.
func TestMarkHoldsForAllVersionsOfATable(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.ExactlyOnce)
	rows := slices.Concat(r.transaction("+1 a", "+2 b"), r.transaction("+3 c", "+4 d", "+5 e"))
	rows[1].Map = newMap("SHOP", "PART")
	r.crash(false, rows, 4)
	r.wantNames("a", "b")
	must(t, r.commit(r.open(), 2, rows))
	r.wantNames("a", "b", "c", "d", "e")
}

func TestCheckpointWithTooManyMarksGoesOnInOnePiece(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.ExactlyOnce)
	var rows change.List
	for i := range 200 {
		rows = append(rows, r.transaction(fmt.Sprint("+", i, " nut"))...)
	}
	target := r.open()
	target.positions.topic.sure = 1000
	must(t, target.Write(t.Context(), rows[:199]))
	target.longest = 0
	must(t, target.Write(t.Context(), rows[199:]))
	if cure := target.timeoutCure(); !strings.Contains(cure, "Checkpoint") {
		t.Errorf("the cure for a timeout is %q", cure)
	}
	must(t, r.commit(target, 2, nil))
	r.wantNames(slices.Repeat([]string{"nut"}, len(rows))...)
}

func TestWaitForTheBacklogDoesNotLinger(t *testing.T) {
	t.Parallel()
	r := fakeRig(t, grammar.Transaction)
	r.set("transaction.timeout.ms", "600000", "linger.ms", "200000")
	names := slices.Repeat([]string{strings.Repeat("x", 1000)}, 200)
	must(t, r.commit(r.open(), 2, r.inserts(names...)))
	r.wantNames(names...)
}
