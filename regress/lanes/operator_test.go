package lanes

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/require"
	"github.com/redoload/redoload/regress/script"
)

const part = "CREATE TABLE shop.part (id NUMBER(10) PRIMARY KEY, qty NUMBER(10));\n"

// each repeats a statement for a run of numbers, and commits.
func each(from, to int, format string) string {
	var sql strings.Builder
	for n := from; n <= to; n++ {
		sql.WriteString(strings.ReplaceAll(format, "#", fmt.Sprint(n)) + ";\n")
	}
	return sql.String() + "COMMIT;\n"
}

func parts(from, to int) string {
	return each(from, to, "INSERT INTO shop.part (id, qty) VALUES (#, #)")
}

// aheadRig has run lane 1 alone, over the first 30 parts.
func (s server) aheadRig(t *testing.T, more string, lines ...string) *rig {
	t.Helper()
	r := s.newRig(t)
	r.mine(part+parts(1, 30)+more, append(lines, "Start~now")...)
	r.Succeed("run", "load.ini")
	r.playCommits(1)
	r.Run("run", "brieflane1.ini").Want(t, 75, "lane 1 has waited 100ms for lanes 2 and 3 to catch up with SCN", "at the end of its run", "Parallel~3")
	if n := len(r.read("PART")); r.behind() != 2 || n == 0 || n >= 30 {
		t.Fatalf("lane 1 alone has written %d rows, and %d lanes are behind", n, r.behind())
	}
	return r
}

func (s server) barrier(t *testing.T) {
	r := s.newRig(t)
	r.mine(part+parts(1, 30)+"ALTER TABLE shop.part RENAME COLUMN qty TO stock; TRUNCATE TABLE shop.part;"+
		each(1, 9, "INSERT INTO shop.part VALUES (#, 5)"), "Start~now")
	r.Run("run", "brieflane2.ini").Want(t, 75, "lane 2 has waited 100ms for lane 1")
	r.Succeed("run", "brieflane1.ini")
	r.play(len(r.events))
	r.Run("run", "brieflane1.ini").Want(t, 75, "for lane 3 to start")
	r.Run("run", "brieflane3.ini").Want(t, 75)
	r.Run("run", "brieflane1.ini").Want(t, 75, "for lanes 2 and 3 to catch up", "at a barrier")
	r.Run("run", "brieflane2.ini").Want(t, 75)
	r.Run("run", "brieflane1.ini").Want(t, 75, "for lane 3 to catch up")
	if _, early := r.read("PART")[0]["STOCK"]; early {
		t.Fatal("the column was renamed under a lane that owes rows")
	}
	r.Run("run", "load.ini").Want(t, 0, "lane 3 caught up with lane 1")
	r.wantModel()
	r.Succeed("run", "lane2.ini") // there is nothing new, so it does not wait
}

func (s server) laneCount(t *testing.T) {
	r := s.aheadRig(t, parts(31, 60)+parts(61, 90))
	r.Write("two.ini", "Include~common.ini", "Parallel~2")
	r.Write("plain.ini", "Include~common.ini")
	for file, count := range map[string]string{"two.ini": "2", "plain.ini": "1"} {
		r.Run("run", file).Want(t, 1, "saved with 3 lanes, but the control file has "+count, "--accept")
		r.Run("check", "--connect", file).Want(t, 1, "saved with 3 lanes")
		r.Run("position", "--accept", file).Want(t, 1, "lane 1 is ahead of lanes 2 and 3", "Parallel~3")
	}
	r.Run("run", "load.ini").Want(t, 0, "lanes 2 and 3 caught up")
	for file, accepted := range [...]string{"two.ini", "plain.ini"} {
		r.Run("position", "--accept", accepted).Want(t, 0, fmt.Sprintf("in place of %d", 3-file))
		r.Run("run", "brieflane3.ini").Want(t, 1, "but the control file has 3")
		r.playCommits(1)
		r.Succeed("run", accepted)
		r.wantModel()
	}
	var stored string
	r.Must(r.db.DB.QueryRowContext(t.Context(), "SELECT position FROM redoload_highwater WHERE loader = 'shop'").Scan(&stored))
	if !strings.HasPrefix(stored, `{"version":1,`) || strings.Contains(stored, "lane") {
		t.Fatalf("without lanes, the position is %s", stored)
	}
}

func (s server) moves(t *testing.T) {
	r := s.aheadRig(t, "")
	if shown := r.Succeed("position", "lane3.ini").Stdout; !strings.Contains(shown, "behind lane 1 by its share of 30 rows") {
		t.Fatal(shown)
	}
	r.exec(`DELETE FROM redoload_highwater WHERE loader = 'shop#2'`)
	for _, file := range []string{"load.ini", "lane1.ini", "lane2.ini"} {
		r.Run("run", file).Want(t, 1, "the position of lane 2 does not fit that of lane 1", "--set-scn")
	}
	r.exec(`DELETE FROM "PART"`)
	r.Run("position", "--set-scn", "1000000", "lane2.ini").Want(t, 0, "Lane 3 was behind")
	r.together(processes())
	r.wantModel()

	r.Succeed("position", "--reset", "load.ini")
	if shown := r.Succeed("position", "load.ini").Stdout; !strings.Contains(shown, "none; a first run") || r.behind() > 0 {
		t.Fatal(shown)
	}
}

// betweenCommits ends a run where a kill is least likely to: after lane 1 has committed, and before lane 2 has.
func (s server) betweenCommits(t *testing.T) {
	r := s.newRig(t)
	r.mine(part+parts(1, 30)+parts(31, 40), "Start~now", "MapTable~SHOP.PART~PART", "MapTable~SHOP.PART~history~Audit")
	r.Succeed("run", "load.ini")
	r.exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE EXCEPTION ''no power''; END'`,
		`CREATE TRIGGER refuse BEFORE UPDATE OF position ON redoload_highwater FOR EACH ROW WHEN (NEW.loader = 'shop#2') EXECUTE FUNCTION refuse()`)
	r.playCommits(1)
	if r.Run("run", "load.ini").Want(t, 1, "lane 2: ", "no power"); r.behind() != 1 {
		t.Fatal("lane 2 alone should be behind")
	}
	r.exec(`DROP TRIGGER refuse ON redoload_highwater`)
	r.playCommits(1)
	r.together(processes())
	if r.wantModel(); len(r.read("history")) != 40 {
		t.Fatalf("the history has %d rows", len(r.read("history")))
	}
}

func (s server) discards(t *testing.T) {
	r := s.newRig(t)
	r.mine(part+parts(1, 30)+each(1, 30, "UPDATE shop.part SET qty = 0 WHERE id = #")+parts(31, 60), "Start~now")
	r.Write("load.ini", r.Read("load.ini"), "On_Error~discard")
	r.Succeed("run", "load.ini")
	r.exec(`ALTER TABLE "PART" ADD CONSTRAINT small CHECK ("QTY" < 21)`)
	for _, left := range []string{"10 unresolved changes", "20 unresolved changes"} {
		r.playCommits(1)
		r.Run("run", "load.ini").Want(t, 3, left)
	}
	r.exec(`ALTER TABLE "PART" DROP CONSTRAINT small`)
	r.Run("discards", "--retry", "load.ini").Want(t, 0, "Applied 20 changes")
	r.playCommits(1)
	r.Succeed("run", "load.ini")
	r.wantModel()
}

func (s server) load(t *testing.T) {
	r := s.newRig(t)
	r.mine(part + parts(1, 30) + parts(31, 60) + parts(61, 90))
	for range 2 {
		r.playCommits(1)
		r.together(processes())
		r.wantModel()
	}
	r.exec(`DELETE FROM "PART" WHERE "ID" < 9`)
	r.playCommits(1)
	r.Succeed("resync", "load.ini", "SHOP.PART")
	r.wantModel()
}

// otherRows gives the lanes that are behind other logs, and then another control file, than lane 1 had.
func (s server) otherRows(t *testing.T) {
	r := s.newRig(t)
	const first = part + "INSERT INTO shop.part VALUES (0, 0); COMMIT; ALTER SYSTEM SWITCH LOGFILE;"
	render := func(sql string) {
		dictionary, err := script.Render(sql, r.Path("logs"))
		r.Must(err)
		r.Write("dictionary.sql", dictionary)
	}
	lines := []string{"input~redo~logs", "Dictionary~dictionary.sql", "Object~SHOP.PART~70001", "Table~SHOP.PART", r.output()}
	r.control(lines...)
	render(first)
	r.Succeed("run", "load.ini")
	render(first + parts(1, 30))
	r.Run("run", "brieflane1.ini").Want(t, 75)

	render(first + parts(101, 130))
	r.Run("run", "lane2.ini").Want(t, 1, "the source gives lane 2 other rows than it gave lane 1")
	render(first + parts(1, 30))
	r.control(append(lines, "Filter~SHOP.PART~qty > 3")...)
	r.Run("run", "load.ini").Want(t, 1, "the tables or maps of lanes 2 and 3 differ")
	r.control(lines...)
	if r.Succeed("run", "load.ini"); len(r.read("PART")) != 31 {
		t.Fatalf("%d rows", len(r.read("PART")))
	}
}

func (s server) locks(t *testing.T) {
	r := s.newRig(t)
	r.mine(part+parts(1, 30), "Start~now")
	unlock, err := state.Lock(r.Path("shop.state/lane2"))
	r.Must(err)
	for _, command := range [][]string{{"run", "load.ini"}, {"run", "lane2.ini"}, {"position", "--reset", "lane1.ini"}} {
		r.Run(command...).Want(t, 75, "another loader holds shop.state/lane2/lock")
	}
	r.Must(unlock())
	r.Succeed("run", "load.ini")
}

// constraints has rows that only fit in the source's order: children after their parents, and unique values that are handed on.
func (s server) constraints(t *testing.T) {
	r := s.newRig(t)
	r.mine(part+`CREATE TABLE shop.item (id NUMBER(10) PRIMARY KEY, part NUMBER(10)); CREATE TABLE shop.badge (id NUMBER(10) PRIMARY KEY, code NUMBER(10));
		CREATE TABLE shop.north (id NUMBER(10) PRIMARY KEY); CREATE TABLE shop.south (id NUMBER(10) PRIMARY KEY);`+
		each(10, 40, "INSERT INTO shop.part VALUES (#, 0); INSERT INTO shop.item VALUES (7#, #)")+
		each(10, 40, "INSERT INTO shop.badge VALUES (#, 1); UPDATE shop.badge SET code = # WHERE id = #")+
		each(10, 40, "DELETE FROM shop.badge WHERE id = #; INSERT INTO shop.badge VALUES (9#, #)")+
		each(10, 20, "DELETE FROM shop.item WHERE id = 7#; DELETE FROM shop.part WHERE id = #")+
		each(10, 40, "INSERT INTO shop.north VALUES (#); DELETE FROM shop.north WHERE id = #; INSERT INTO shop.south VALUES (#)"),
		"Start~now", "Checkpoint~1", "MapTable~SHOP.NORTH~north,SOUTH", "MapTable~SHOP.SOUTH~south,SOUTH")
	r.Succeed("run", "load.ini")
	r.exec(`ALTER TABLE "ITEM" ADD FOREIGN KEY ("PART") REFERENCES "PART" ("ID")`, `CREATE UNIQUE INDEX one_code ON "BADGE" ("CODE")`,
		`CREATE TABLE "NORTH" ("ID" INTEGER)`)
	r.play(len(r.events))
	// In processes of their own, lanes cannot leave a checkpoint that fails to lane 1.
	r.together(processes())
	r.wantModel()
}

// fence starts lane 2 a second time, with a state folder of its own as on another machine.
func (s server) fence(t *testing.T) {
	r := s.newRig(t)
	r.mine(part+parts(1, 30)+parts(31, 60), "Start~now", "Checkpoint~1~20ms")
	r.Succeed("run", "load.ini")
	r.playCommits(1)
	ended := make(chan program.Result)
	go func() { ended <- r.Run("run", "--follow", "load.ini") }()
	for len(r.read("PART")) < 30 {
		time.Sleep(20 * time.Millisecond)
	}
	r.Write("elsewhere.ini", "Include~brieflane2.ini", "State~elsewhere")
	r.Run("run", "elsewhere.ini").Want(t, 75, "for lane 1")
	r.playCommits(1)
	(<-ended).Want(t, 75, "another loader named shop#2 has taken over")
	r.Succeed("run", "load.ini")
	r.wantModel()
}

// stall keeps one lane from writing until the others have given up their locks, as a lock of theirs would.
func (s server) stall(t *testing.T) {
	if require.Size(0, 1) == 0 {
		t.Skip("it waits for ten seconds; set REDOLOAD_TEST_SIZE=full")
	}
	r := s.newRig(t)
	r.mine(part+parts(1, 30)+each(1, 30, "UPDATE shop.part SET qty = 0 WHERE id = #"), "Start~now")
	r.Succeed("run", "load.ini")
	r.playCommits(1)
	r.Succeed("run", "load.ini")
	r.playCommits(1)
	tx, err := r.db.DB.BeginTx(t.Context(), nil)
	r.Must(err)
	_, err = tx.ExecContext(t.Context(), `SELECT 1 FROM "PART" WHERE "ID" = 7 FOR UPDATE`)
	r.Must(err)
	ended := make(chan program.Result)
	go func() { ended <- r.Run("run", "load.ini") }()
	// The two other lanes are idle in their transactions, beside this one, and then are not.
	for _, want := range []int{3, 1} {
		for idle := 0; idle != want; time.Sleep(200 * time.Millisecond) {
			r.Must(r.db.DB.QueryRowContext(t.Context(), `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()
				AND state = 'idle in transaction' AND now() - state_change > interval '2 s'`).Scan(&idle))
		}
	}
	r.Must(tx.Rollback())
	(<-ended).Want(t, 0, "may need its locks; lane 1 takes this checkpoint alone")
	r.wantModel()
}

// queue has a source that removes what it is told has been delivered.
func (s server) queue(t *testing.T) {
	r := s.newRig(t)
	r.mine(part + parts(1, 30) + "CREATE TABLE shop.other (id NUMBER(10) PRIMARY KEY);" + each(1, 1, "INSERT INTO shop.other VALUES (#)") + parts(31, 60))
	r.Write("capture.ini", append(r.oracle.ControlLines(), "Start~now", "Table~SHOP.*", "output~queue~synch~q", "queue~readers~shop")...)
	r.control("input~queue~q", "Table~SHOP.PART", r.output())
	capture := func(commits int) {
		r.playCommits(commits)
		r.Succeed("run", "capture.ini")
	}
	r.Succeed("run", "capture.ini")
	capture(1)
	r.together(processes())
	// Lane 1 passes a segment with no rows for anyone, which goes, and then one with rows, which must stay.
	capture(2)
	r.Succeed("run", "brieflane1.ini")
	capture(1)
	r.Run("run", "brieflane1.ini").Want(t, 75)
	r.Succeed("run", "capture.ini")
	if r.Run("run", "load.ini").Want(t, 0, "lanes 2 and 3 caught up"); len(r.read("PART")) != 60 {
		t.Fatalf("%d rows", len(r.read("PART")))
	}
	if segments, _ := filepath.Glob(r.Path("q/*.seg")); len(segments) > 2 {
		t.Fatalf("the queue keeps %v", segments)
	}
}
