package lanes

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/redoload/redoload/loader/state"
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
	r.Run("run", "brieflane1.ini").Want(t, 75, "lane 1 has waited 100ms for lanes 2 and 3 to catch up with SCN", "at the end of its run", "Parallel~3",
		"Committed through SCN 1000000;")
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
		if dry := r.Run("run", "--dry-run", file); !strings.Contains(dry.Stderr, "saved with 3 lanes") {
			t.Fatalf("a dry run does not say what would stop a run:\n%s", dry.Stderr)
		}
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
	var status struct {
		Position struct {
			SCN   uint64
			Lanes []struct{ SCN uint64 }
		}
	}
	r.Must(json.Unmarshal([]byte(r.Succeed("status", "--json", "load.ini").Stdout), &status))
	if p := status.Position; p.SCN != p.Lanes[2].SCN || p.SCN >= p.Lanes[0].SCN {
		t.Fatalf("the SCN is not the slowest lane's: %+v", p)
	}
	r.exec(`DELETE FROM redoload_highwater WHERE loader = 'shop#2'`)
	for _, file := range []string{"load.ini", "lane1.ini", "lane2.ini"} {
		r.Run("run", file).Want(t, 1, "the position of lane 2 does not fit that of lane 1", "has seen all lanes reach SCN 1000000", "--set-scn")
	}
	r.Run("check", "--connect", "load.ini").Want(t, 1, "the position of lane 2 does not fit")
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
	plan := r.Succeed("check", "--connect", "load.ini").Stdout
	for _, note := range []string{"ITEM go through lane 1", "PART go through lane 1", "BADGE go through one lane"} {
		if !strings.Contains(plan, note) {
			t.Errorf("check does not say %q:\n%s", note, plan)
		}
	}
	r.play(len(r.events))
	// In processes of their own, lanes cannot leave a checkpoint that fails to lane 1.
	r.together(processes())
	r.wantModel()
}

// example runs the control file that is shipped, in both forms.
func (s server) example(t *testing.T) {
	r := s.newRig(t)
	text, err := os.ReadFile("../../controlfiles/parallel.ini")
	r.Must(err)
	r.Must(os.CopyFS(r.Path("demo"), os.DirFS("../../controlfiles/demo")))
	// The rig's address has its login.
	own := regexp.MustCompile(`output~.*\nValidation~.*`).ReplaceAllLiteralString(string(text), r.output())
	r.Write("parallel.ini", own)
	r.Run("run", "parallel.ini").Want(t, 0, "9 rows in 5 transactions")
	r.Write("parallel.ini", strings.Replace(own, "${LANE:-}", "4", 1))
	if r.Succeed("run", "parallel.ini"); len(r.read("orders")) != 2 {
		t.Fatalf("the orders are %v", r.read("orders"))
	}
}
