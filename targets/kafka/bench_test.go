package kafka

import (
	"slices"
	"strings"
	"testing"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/regress/kafkarig"
)

// BenchmarkCheckpoint sends checkpoints of 50,000 messages of about 300 bytes to a real broker on this machine.
func BenchmarkCheckpoint(b *testing.B) {
	broker := kafkarig.Start(b)
	for _, model := range []grammar.Model{grammar.Flush, grammar.Transaction, grammar.ExactlyOnce} {
		b.Run(model.String(), func(b *testing.B) {
			r := newRig(b, model.String(), broker.Address, model)
			target, rows := r.open(), r.inserts(slices.Repeat([]string{strings.Repeat("x", 40)}, 50_000)...)
			for serial := uint64(2); b.Loop(); serial++ {
				must(b, r.commit(target, serial, rows))
			}
			b.ReportMetric(float64(b.N*len(rows))/b.Elapsed().Seconds(), "rows/s")
		})
	}
}
