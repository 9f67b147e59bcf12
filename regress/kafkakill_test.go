package regress

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

// moment is when, around one request, a loader is killed.
type moment int

const (
	beforeTheBrokerHasIt moment = iota
	beforeTheAnswer
	soonAfterTheAnswer
	moments
)

// aim places a kill at the nth request of a kind, counted from a run's first rows.
type aim struct {
	key kmsg.Key
	nth int
	moment
	// outage, if it is set, comes before all that, at the first such request. It returns when the broker is dead.
	outage func()
}

// attempt is one run under an aim.
type attempt struct {
	aim
	process *os.Process
	mutex   sync.Mutex
	loading bool
	struck  atomic.Bool
}

func (a *attempt) judge(request kafkarig.Request) (pass bool, answered func() bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.loading = a.loading || request.Key == kmsg.Produce && bytes.Contains(request.Bytes, []byte(`"commit_scn"`))
	if !a.loading || request.Key != a.key {
		return true, nil
	}
	if a.outage != nil {
		return true, a.loseAnswer
	}
	switch a.nth--; {
	case a.nth > 0:
		return true, nil
	case a.nth < 0 || a.moment == beforeTheBrokerHasIt:
		return a.kill(), nil
	case a.moment == beforeTheAnswer:
		return true, a.kill
	}
	return true, func() bool {
		time.AfterFunc(rand.N(3*time.Millisecond), func() { a.kill() })
		return true
	}
}

func (a *attempt) kill() (pass bool) {
	a.struck.Store(true)
	_ = a.process.Kill()
	return false
}

// loseAnswer holds up the loader until the broker has died with an answer on its way.
func (a *attempt) loseAnswer() (pass bool) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.outage != nil {
		a.outage()
		a.outage = nil
	}
	return false
}

// victim is a load that reaches the broker through a relay, which kills it.
type victim struct {
	*load
	name, model string
	// checkpoint is the number of transactions in each.
	checkpoint int
	// kills is the number for each outage of the broker.
	kills int
	// split has transactions that take longer than the timeout, over a slow link.
	split   bool
	current atomic.Pointer[attempt]
	// midway counts the kills that left a transaction sent in part.
	midway int
}

func newVictim(t *testing.T, broker *kafkarig.Broker, v *victim, work model.Options) *victim {
	address := kafkarig.Relay(t, broker.Address, func(request kafkarig.Request) (bool, func() bool) {
		a := v.current.Load()
		if a == nil {
			return true, nil
		}
		if v.split {
			time.Sleep(time.Duration(len(request.Bytes)) * 2 * time.Microsecond)
		}
		return a.judge(request)
	})
	lines := append(toKafka(&kafkarig.Broker{Address: address}, v.name, v.model),
		fmt.Sprintf("Checkpoint~%d~1h", v.checkpoint), "Memory~2MiB", "Output_Failure~200ms~100", "kafka~property~batch.size~65536")
	if v.split {
		lines = append(lines, "kafka~large_transaction~split", "kafka~property~transaction.timeout.ms~3000")
	} else {
		// However long an outage lasts on a busy machine, no checkpoint may time out or be committed in pieces.
		lines = append(lines, "kafka~property~transaction.timeout.ms~900000")
	}
	options := redolog.Awkward(11)
	work.KeyChanges, options.LogSize = 0, int64(work.Rows)*80
	v.load = newLoad(t, work, options, lines...)
	return v
}

// aim returns the place of the nth kill. The first shows the most that the model allows: one
// partition's share of a checkpoint under Flush, and otherwise a commit that the loader never hears of.
func (v *victim) aim(nth int) aim {
	flush := v.model == "Flush"
	switch {
	case nth == 0 && flush:
		return aim{key: kmsg.Produce, nth: 1, moment: beforeTheAnswer}
	case nth == 0 || v.split && v.midway == 0:
		return aim{key: kmsg.EndTxn, nth: 1, moment: beforeTheAnswer}
	case v.split && nth%2 == 0:
		return aim{key: kmsg.EndTxn, nth: 1, moment: rand.N(moments)}
	case flush || nth%2 == 1:
		return aim{key: kmsg.Produce, nth: 1 + rand.N(30), moment: rand.N(moments)}
	}
	return aim{key: kmsg.EndTxn, nth: 1 + rand.N(3), moment: rand.N(moments)}
}

// mayEnd allows a split load to stop by itself: a busy machine can outlast its short timeout twice in a row.
func (v *victim) mayEnd(exit int, stderr string) bool {
	return v.split && exit == 1 && strings.Contains(stderr, "transaction.timeout.ms allows")
}

// suffer runs the loader until it is killed as aimed, which can only happen while it sends rows.
func (v *victim) suffer(at aim) error {
	for try := 1; ; try++ {
		var stderr bytes.Buffer
		cmd, a := v.Command("run", "load.ini"), &attempt{aim: at}
		cmd.Stderr = &stderr
		a.mutex.Lock()
		v.current.Store(a)
		err := cmd.Start()
		a.process = cmd.Process
		if a.mutex.Unlock(); err != nil {
			return err
		}
		_ = cmd.Wait() // the exit code tells
		v.current.Store(nil)
		if exit := cmd.ProcessState.ExitCode(); exit < 0 && a.struck.Load() {
			return nil
		} else if !v.mayEnd(exit, stderr.String()) || try == 10 {
			return fmt.Errorf("%s was to be killed during the load, but exited %d:\n%s", v.name, exit, &stderr)
		}
	}
}

// sufferRound kills the loader several times. Its last run meets the broker's outage first.
func (v *victim) sufferRound(round int, outage func()) error {
	for i := range v.kills {
		at := v.aim(round*v.kills + i)
		if i == v.kills-1 {
			if at.outage = outage; v.model != "Flush" && round%2 == 1 {
				at.key, at.nth = kmsg.EndTxn, 2 // the first is the repeat of the lost one
			} else {
				at.key, at.nth = kmsg.Produce, 15+rand.N(15)
			}
		}
		if err := v.suffer(at); err != nil {
			return err
		}
		if v.split && at.key == kmsg.EndTxn && at.moment != beforeTheBrokerHasIt {
			if output, _ := v.Command("position", "load.ini").Output(); bytes.Contains(output, []byte("sent ahead")) {
				v.midway++
			}
		}
	}
	return nil
}

// verdict is what a consumer has seen besides each change, in its key's order.
type verdict struct {
	// repeats counts messages, and torn the checkpoints of which some came more often than others.
	repeats, torn int
}

// read fails the test on a loss, and on a repeat that differs from the original.
func (v *victim) read(broker *kafkarig.Broker) (seen verdict) {
	type message struct {
		hash               uint64
		checkpoint, copies int
	}
	checkpoints, messages, seed := map[string]int{}, map[string]*message{}, maphash.MakeSeed()
	for c := range v.workload.Changes() {
		if m := expect.Of(c); m.Seq == 1 {
			checkpoints[m.XID] = len(checkpoints) / v.checkpoint
		}
	}
	field := func(value []byte, name string) string {
		_, rest, _ := bytes.Cut(value, []byte(`"`+name+`":"`))
		text, _, _ := bytes.Cut(rest, []byte(`"`))
		return string(text)
	}
	v.wantTopicsBut(broker, v.name, func(value []byte) bool {
		id, hash := field(value, "id"), maphash.Bytes(seed, value)
		m := messages[id]
		if m == nil {
			messages[id] = &message{hash, checkpoints[field(value, "xid")], 1}
			return false
		}
		m.copies, seen.repeats = m.copies+1, seen.repeats+1
		return m.hash == hash
	})
	copies, torn := map[int]int{}, map[int]bool{}
	for _, m := range messages {
		if others := copies[m.checkpoint]; others != 0 && others != m.copies {
			torn[m.checkpoint] = true
		}
		copies[m.checkpoint] = m.copies
	}
	seen.torn = len(torn)
	return seen
}

// testKills runs a load of each model side by side, and one that splits its transactions.
// Each is killed while it sends rows, and all are sending when the broker is killed.
func testKills(t *testing.T, broker *kafkarig.Broker) {
	outages := require.Size(1, 5)
	var victims []*victim
	for _, name := range []string{"Flush", "Transaction", "ExactlyOnce"} {
		v := &victim{name: "killed" + name, model: name, checkpoint: require.Size(50, 100), kills: require.Size(5, 10)}
		victims = append(victims, newVictim(t, broker, v, model.Awkward(11, require.Size(10_000, 200_000))))
	}
	large := model.Awkward(11, require.Size(12_000, 200_000))
	large.RowsPerTransaction, large.VarySizes, large.Open = require.Size(4_000, 20_000), false, 2
	split := &victim{name: "killedSplit", model: "ExactlyOnce", checkpoint: 2, kills: require.Size(3, 10), split: true}
	victims = append(victims, newVictim(t, broker, split, large))

	for round := range outages {
		var waiting sync.WaitGroup
		back, failures := make(chan struct{}), make(chan error, len(victims))
		for _, v := range victims {
			waiting.Add(1)
			arrive := sync.OnceFunc(waiting.Done)
			go func() {
				defer arrive()
				failures <- v.sufferRound(round, func() { arrive(); <-back })
			}()
		}
		waiting.Wait()
		broker.Kill()
		close(back)
		broker.Restart(t)
		for range victims {
			if err := <-failures; err != nil {
				t.Error(err)
			}
		}
		if t.Failed() {
			return
		}
	}
	if split.midway == 0 {
		t.Error("no kill left a transaction sent in part")
	}
	for _, v := range victims {
		v.finish()
		seen := v.read(broker)
		t.Logf("%s: %d kills and %d of the broker; no loss, %d messages repeated, %d checkpoints repeated in part, %d kills seen to leave a mark",
			v.name, v.kills*outages, outages, seen.repeats, seen.torn, v.midway)
		// Each model keeps its own promise, and breaks that of the next.
		if repeats, torn := v.model != "ExactlyOnce", v.model == "Flush"; repeats != (seen.repeats > 0) || torn != (seen.torn > 0) {
			t.Errorf("%s: want repeats: %v, and in part: %v", v.name, repeats, torn)
		}
	}
}

// finish lets a run end, which must find rows left.
func (v *victim) finish() {
	result := v.run()
	for try := 1; v.mayEnd(result.Exit, result.Stderr) && try < 10; try++ {
		result = v.run()
	}
	if result.Want(v.t, 0); strings.Contains(result.Stderr, "\n0 rows in") || strings.Contains(v.Succeed("position", "load.ini").Stdout, "sent ahead") {
		v.t.Errorf("%s: the last run had nothing to do, or left a mark:\n%s", v.name, result.Stderr)
	}
}
