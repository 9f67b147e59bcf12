package regress

import (
	"strings"
	"testing"

	"github.com/redoload/redoload/regress/kafkarig"
)

// inEachRelay gives a test the lines with which a writer, and then its reader, use a queue and a topic.
func inEachRelay(t *testing.T, test func(t *testing.T, output, input []string)) {
	t.Run("queue", func(t *testing.T) {
		t.Parallel()
		test(t, []string{"output~queue~synch~queue"}, []string{"input~queue~queue", "Table~*"})
	})
	t.Run("topic", func(t *testing.T) {
		t.Parallel()
		connect := "kafka~connect~" + kafkarig.Fake(t)
		test(t, []string{"output~kafka~synch~connect~record~Native", connect}, []string{"input~kafka~load", connect, "Table~*"})
	})
}

func TestReadersLearnOfTheirWritersGaps(t *testing.T) {
	inEachRelay(t, func(t *testing.T, output, input []string) {
		s := newGrowing(t, runaway, output...)
		s.Write("middle.ini", append(input, "output~queue~synch~second")...)
		s.Write("last.ini", "input~queue~second", "Table~*", toSQLite)
		wantAll := func(fact string) {
			t.Helper()
			for _, file := range []string{"middle.ini", "last.ini"} {
				s.Succeed("run", file)
				wantPrinted(t, s.Run("status", file), 3, fact, "SHOP.PART")
				s.Succeed("position", file, "--acknowledge", "all")
				s.Succeed("run", file)
				s.Succeed("status", file)
			}
		}
		s.do("run").Want(t, 0)
		s.do("position", "--skip-xid", "1.0.100").Want(t, 0)
		s.add("A: COMMIT;")
		s.do("run").Want(t, 3, "it committed at SCN 1000005")
		wantAll("1.0.100 was skipped")

		// A start before the gap meets it, although no row lies between.
		for start, exit := range map[string]int{"scn~1000004": 3, "scn~1000005": 0, "now": 0} {
			name := "from" + start[len(start)-1:]
			s.Write(name+".ini", "input~queue~second", "Table~*", "Start~"+start, "output~file~synch~"+name+".jsonl")
			s.Succeed("run", name+".ini")
			s.Run("status", name+".ini").Want(t, exit)
		}

		s.do("position", "--set-scn", "1000009").Want(t, 0)
		s.add("INSERT INTO shop.part VALUES (7, 'passed'); COMMIT; INSERT INTO shop.part VALUES (8, 'kept'); COMMIT;")
		s.do("run").Want(t, 0)
		s.Run("run", "middle.ini").Want(t, 1, "are left out")
		s.Succeed("position", "middle.ini", "--accept")
		wantAll("up to 1000009, were skipped")
	})
}

func TestWritersLoadSettlesItsReadersGap(t *testing.T) {
	m := minedScript(t, shopPart+runaway+endsWell, "output~queue~synch~queue")
	m.Write("reader.ini", "input~queue~queue", "Table~*", toSQLite)
	m.Succeed("position", "load.ini", "--skip-xid", "1.0.100")
	m.playAll()
	m.run().Want(t, 3)
	m.Run("run", "reader.ini").Want(t, 0, "transaction 1.0.100 was skipped")
	m.Run("status", "reader.ini").Want(t, 3)
	m.Succeed("resync", "load.ini", "SHOP.PART")
	m.Succeed("run", "reader.ini")
	m.Succeed("status", "reader.ini")
	m.wantTables("table PART\n1|'runaway'\n2|'kept'\n5|'runaway'\n6|'kept'\n")
}

func TestReaderSkipsAndBeats(t *testing.T) {
	inEachRelay(t, func(t *testing.T, output, input []string) {
		s := newGrowing(t, runaway, append(output, hourly)...)
		s.Write("reader.ini", append(input, toFile, hourly)...)
		s.do("run").Want(t, 0)
		s.Succeed("run", "reader.ini")
		s.Succeed("position", "reader.ini", "--skip-xid", "1.0.100")
		s.add(endsWell)
		s.do("run").Want(t, 0)
		s.Run("run", "reader.ini").Want(t, 3, "it committed")
		s.Succeed("run", "reader.ini")
		lines := s.Read("changes.jsonl")
		if beats := beatsIn(t, lines); len(beats) != 2 || strings.Count(lines, "kept") != 2 || strings.Contains(lines, "runaway") {
			t.Fatal(lines)
		}

		// What the writer sends again comes whole.
		s.do("position", "--set-scn", "1000003").Want(t, 0)
		s.do("run").Want(t, 0)
		s.Run("run", "reader.ini").Want(t, 1, "may come again")
		s.Succeed("position", "reader.ini", "--accept")
		if s.Succeed("run", "reader.ini"); strings.Count(s.Read("changes.jsonl"), "runaway") != 2 {
			t.Error(s.Read("changes.jsonl"))
		}
	})
}

func TestReaderEndsAtTheVerySCN(t *testing.T) {
	s := newGrowing(t, oneNut, "output~queue~synch~queue")
	s.do("run").Want(t, 0)
	s.add("SET scn = 1000050; INSERT INTO shop.part VALUES (2, 'undone'); ROLLBACK;")
	s.do("run").Want(t, 0)
	s.Write("reader.ini", "input~queue~queue", "Table~*", toSQLite)
	for _, scn := range []string{"1000010", "1000010", "1000020"} {
		s.Run("run", "reader.ini", "--until-scn", scn).Want(t, 0, "through SCN "+scn)
	}
	s.Run("run", "reader.ini").Want(t, 0, "through SCN 100005")
	s.wantRows("1|'nut'\n")
}
