package kafka

import (
	"context"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/redoload/redoload/regress/require"
)

// The answer to a commit that has timed out arrives at about the moment when the commit is repeated.
func TestATransactionBeginsAfterALateAnswer(t *testing.T) {
	r := queueRig(t)
	q := r.openQueue()
	for i := range require.Size(50, 3000) {
		release := r.hold(kmsg.EndTxn)
		must(t, q.Write(t.Context(), r.inserts("cog")))
		must(t, q.client.await(t.Context()))
		brief, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		q.client.repeated = q.client.producer.CommitTransaction // as persist would, whose turns are longer
		if err := q.client.repeated(brief); err == nil {
			t.Fatal("a commit has succeeded without an answer")
		}
		cancel()
		release()
		for began := time.Now(); time.Since(began) < time.Duration(i%50)*5*time.Microsecond; { // a sleep is too coarse
			continue
		}
		must(t, q.client.commit(t.Context()))
	}
}
