package grammar

import "testing"

func TestAListMayStandInQuotesAsAWhole(t *testing.T) {
	inFolder(t)
	plan := mustLoad(t, `input~logminer~rows
output~kafka~synch~connect
kafka~connect~"k1:9092,k2:9092"
Table~HR.T
MapExclude~T~"A,B", c
MapKey~T~"F,G"
`)
	var names []string
	for _, line := range plan.Mapping.Lines {
		for _, name := range line.Columns {
			names = append(names, name.Text)
		}
	}
	same(t, names, []string{"A", "B", "C", "F", "G"})
	same(t, plan.Output.Kafka.Brokers, []string{"k1:9092", "k2:9092"})
}
