package grammar

import "testing"

func TestANameInDoubleQuotesMayHoldAComma(t *testing.T) {
	inFolder(t)
	plan := mustLoad(t, `input~logminer~rows
output~kafka~synch~connect
kafka~connect~"k1:9092,k2:9092"
Table~HR.T
MapExclude~T~"A,B", c,"D*,E"
MapKey~T~"F,G",H
`)
	var names []string
	for _, line := range plan.Mapping.Lines {
		for _, name := range line.Columns {
			names = append(names, name.Text)
		}
	}
	same(t, names, []string{"A,B", "C", "D*", "E", "F,G", "H"})
	same(t, plan.Output.Kafka.Brokers, []string{"k1:9092", "k2:9092"})
}
