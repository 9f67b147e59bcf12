package lanes

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/require"
)

// Each key must have the same messages, in the same order, as without lanes.
func TestKafka(t *testing.T) {
	if require.Size(0, 1) == 0 {
		t.Skip("it starts a broker of its own; set REDOLOAD_TEST_SIZE=full")
	}
	broker := kafkarig.Start(t)
	for name, files := range map[string][]string{"one": oneProcess(), "each": processes()} {
		t.Run(name, func(t *testing.T) {
			const kills = 12
			r := &rig{Folder: program.NewFolder(t), t: t}
			workload, feed := r.generate(8000, 2*kills, "output~kafka~synch~"+broker.Address, "kafka~Model~ExactlyOnce", "kafka~create~yes~4",
				"kafka~Topic~'"+name+".',LoaderName,'.',Table_Name", "kafka~position_topic~"+name, "kafka~transactional_id~"+name, "Checkpoint~25")
			r.together(files)
			r.harass(files, kills, 3*time.Second, func() { feed(false) })
			feed(true)
			if rows := r.together(files); slices.Contains(rows, 0) {
				t.Fatalf("the processes have delivered %v rows", rows)
			}
			r.Write("plain.ini", strings.NewReplacer("LoaderName~shop", "", "_id~", "_id~plain.").Replace(r.Read("common.ini")))
			r.Succeed("run", "plain.ini")

			byKey := func(loader string) map[string][]string {
				var topics []string
				for _, table := range workload.Tables {
					topics = append(topics, name+"."+loader+"."+table.Name)
				}
				messages, ofLane := map[string][]string{}, regexp.MustCompile(`"seq":\d+,"last":\w+`)
				broker.Scan(t, func(m kafkarig.Message) {
					key := strings.TrimPrefix(m.Topic, name+"."+loader) + string(m.Key)
					messages[key] = append(messages[key], ofLane.ReplaceAllString(string(m.Value), ""))
				}, topics...)
				return messages
			}
			want := byKey("plain")
			if diff := cmp.Diff(want, byKey("shop")); diff != "" || len(want) < 1000 {
				t.Fatalf("of %d keys (-want +got):\n%.3000s", len(want), diff)
			}
		})
	}
}
