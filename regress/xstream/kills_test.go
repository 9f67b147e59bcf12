package xstream

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/xstreamrig"
)

// trial is a load that is checked at its end, on each target that promises exactly once.
func trial(t *testing.T, start func(*testing.T, model.Options, ...string) *load, disturb func(*load, []string)) {
	work := model.Minable(21, require.Size(400, 20_000))
	work.KeyChanges = 0
	t.Run("SQLite", func(t *testing.T) {
		work, lines := work, []string{toSQLite, "Checkpoint~5", "Memory~1MiB"}
		work.LOBs, work.KeyChanges = true, 0.15
		l := start(t, work, lines...)
		l.play(len(l.events) / 3) // for the initial load
		disturb(l, lines)
		l.playAll()
		l.run(0)
		l.wantSQLite()
	})
	// Lanes commit a checkpoint in any order, and the watermark must wait for the last.
	for lanes, name := range map[int]string{1: "Kafka", 3: "Kafka in lanes"} {
		if lanes > 1 && require.Size(0, 1) == 0 {
			continue
		}
		t.Run(name, func(t *testing.T) {
			admin := kafkarig.NewAdmin(t, kafkarig.Fake(t))
			admin.Create("changes", 1)
			lines := []string{
				"output~kafka~synch~connect~record~JSON", "kafka~connect~" + admin.Address, "kafka~Model~ExactlyOnce", "kafka~Topic~'changes'",
				fromNow, "Checkpoint~5",
			}
			if lanes > 1 {
				lines = append(lines, fmt.Sprint("Parallel~", lanes))
			}
			l := start(t, work, lines...)
			l.run(0)
			disturb(l, lines)
			l.playAll()
			l.run(0)
			var messages []expect.Message
			for _, record := range admin.Messages("changes") {
				message, err := expect.Parse(record.Value)
				l.Must(err)
				messages = append(messages, message)
			}
			l.wantEachOnce(messages, lanes > 1)
		})
	}
}

// wantEachOnce checks the order too, which lanes keep only for each key. A real database has SCNs, times and ids of its own.
func (l *load) wantEachOnce(messages []expect.Message, lanes bool) {
	var changes []expect.Message
	for c := range l.workload.Changes() {
		changes = append(changes, expect.Of(c))
	}
	if len(messages) != len(changes) {
		l.t.Errorf("%d messages for %d changes", len(messages), len(changes))
	}
	if lanes {
		row := func(m expect.Message) string { return fmt.Sprint(m.Table, m.Key) }
		byKey := func(a, b expect.Message) int { return cmp.Compare(row(a), row(b)) }
		slices.SortStableFunc(messages, byKey)
		slices.SortStableFunc(changes, byKey)
	}
	for i, got := range messages[:min(len(messages), len(changes))] {
		want := changes[i]
		if l.outbound == nil {
			want.SCN, want.CommitSCN, want.CommitTime, want.XID, want.RowID = got.SCN, got.CommitSCN, got.CommitTime, got.XID, got.RowID
		}
		if lanes {
			want.Seq, want.Last = got.Seq, got.Last
		}
		if !got.Is(want) {
			l.t.Fatalf("message %d:\n got %+v\nwant %+v", i+1, got, want)
		}
	}
}

func TestKillsLoseAndRepeatNothing(t *testing.T) {
	trial(t, withDownstream().orReal, func(l *load, _ []string) {
		kills, working := require.Size(3, 40), 0
		share, within := len(l.events)/(2*kills+1), 100*time.Millisecond
		before := l.position().Serial
		for i := range kills {
			run := l.follow()
			if i%4 != 1 { // the others may hit the start
				run.says("client library")
			}
			for range 2 {
				time.Sleep(rand.N(within / 2))
				l.play(share)
			}
			time.Sleep(rand.N(within / 10))
			run.kill()
			if now := l.position().Serial; now != before {
				before, within, working = now, within*4/5, working+1
			} else if i%4 != 1 {
				within = within * 3 / 2
			}
		}
		if l.t.Logf("%d kills, %d of them after a checkpoint of that run", kills, working); working < require.Size(0, kills/4) {
			l.t.Error("too few kills hit a run at work")
		}
	})
}

// The downstream goes away in the middle of a transaction or between two, and its gap fills in steps.
func TestDownstreamOutagesLoseAndRepeatNothing(t *testing.T) {
	trial(t, withDownstream().workload, func(l *load, lines []string) {
		l.patient(lines...)
		outages := require.Size(2, 12)
		share, run := len(l.events)/(2*outages+1), l.follow()
		for i := range outages {
			run.idles()
			l.outbound.Fail(xstreamrig.Fault{Call: xstreamrig.Receive, Code: 3113, After: rand.N(share / 4)})
			errors := len(l.outbound.Errors())
			l.play(share)
			run.until("the lost connection", func() bool { return len(l.outbound.Errors()) > errors })
			l.outbound.GoAway()
			l.play(share)
			if i%2 == 1 {
				run.kill()
				l.position()
				run = l.follow()
			}
			if l.outbound.ComeBack(); i%3 == 0 {
				l.source.CutAll()
			}
			for left := l.outbound.Ship(0); left > 0; left = l.outbound.Ship(1 + share/10) {
				run.idles()
			}
			l.outbound.CatchUp()
		}
		run.idles()
		run.stop()
	})
}
