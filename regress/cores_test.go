package regress

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

func TestAnyNumberOfCoresGivesTheSameBytes(t *testing.T) {
	l := newLoad(t, model.Awkward(11, 3000), redolog.Awkward(11), toFile)
	maps := []string{
		"Filter~APP.T1~MOD(ID, 3) <> 0", "MapTable~APP.T1~plain", "MapTable~APP.T1~history~Audit", "MapTable~APP.T3~kept~Rollup",
		"MapResult~plain~LABEL~'row ' || ID", "VirtualColumn~plain~Sequence~PLACE", "Mask~APP.T2~REGION~MASK_HASH(REGION)", "Mask_Key~a long enough secret",
	}
	// What tells the time of the run.
	clock := regexp.MustCompile(`"ts_[mun]s":\d+|"(seconds|rows_per_second|started|ended)":[^,}]+`)
	for _, form := range []string{"record~JSON", "transaction~XML", "record~Avro", "record~Debezium", "record~SQL"} {
		for _, lines := range [][]string{nil, maps} {
			var first string
			for _, cores := range []string{"1", "2", "9"} {
				t.Setenv("GOMAXPROCS", cores)
				l.edit(append([]string{"output~file~synch~out~" + form, "Checkpoint~300~1h", "On_Error~discard~3000"}, lines...)...)
				result, exit := l.Run("run", "--json", "load.ini"), 0
				if form == "record~Debezium" {
					exit = 3 // the longest intervals do not fit it
					l.Must(os.RemoveAll(l.Path("load.discards")))
				}
				result.Want(t, exit)
				report := result.Stdout
				got := clock.ReplaceAllString(report+l.Read("out"), "")
				l.Must(os.RemoveAll(l.Path("load.state")))
				l.Must(os.Remove(l.Path("out")))
				if first == "" {
					first = got
				} else if got != first {
					t.Errorf("%s with %d mapping lines: %s cores give another file or report than one\n%s", form, len(lines), cores, report)
				}
			}
		}
	}
}

// Other cores decode rows by the tables as they were some way back in the log.
func TestAnyNumberOfCoresDecodesTheSameRows(t *testing.T) {
	for seed := range uint64(3) {
		work, options := model.Awkward(seed, 4000), redolog.Awkward(seed)
		work.DDL, work.Batches, work.Moves = 0.004, 0.05, 0.02
		options.Dictionary, options.Mixed, options.BigEndian = true, seed > 0, seed == 2
		l := newLoad(t, work, options, toFile)
		var first string
		for _, cores := range []string{"1", "2", "9"} {
			t.Setenv("GOMAXPROCS", cores)
			l.edit("output~file~synch~out~record~JSON")
			l.Run("run", "load.ini").Want(t, 0)
			got := l.Read("out")
			l.Must(os.RemoveAll(l.Path("load.state")))
			l.Must(os.Remove(l.Path("out")))
			if first == "" {
				first = got
			} else if got != first {
				t.Errorf("seed %d: %s cores give another file than one", seed, cores)
			}
		}
		if !strings.Contains(first, `"op":"ddl"`) {
			t.Errorf("seed %d has no DDL", seed)
		}
	}
}
