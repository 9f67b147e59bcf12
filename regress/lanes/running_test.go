package lanes

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/require"
)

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
	r.mine(part+parts(1, 30)+each(1, 30, "UPDATE shop.part SET qty = 0 WHERE id = #")+parts(31, 60), "Start~now", "Checkpoint~1")
	r.Succeed("run", "load.ini")
	r.playCommits(1)
	r.Succeed("run", "load.ini")
	r.playCommits(2)
	second := func() (position string) {
		r.Must(r.db.DB.QueryRowContext(t.Context(), "SELECT position FROM redoload_highwater WHERE loader = 'shop#2'").Scan(&position))
		return position
	}
	before := second()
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
	(<-ended).Want(t, 0, "may need its locks; lane 1 takes this checkpoint alone, and those of the next")
	if r.wantModel(); second() != before {
		t.Fatal("the lanes were tried again at once")
	}
}

// throughQueue puts a queue before the lanes. capture plays some commits, and writes them to it.
func (r *rig) throughQueue(lines ...string) (capture func(commits int)) {
	r.Write("capture.ini", append(r.oracle.ControlLines(), "Start~now", "Table~SHOP.*", "output~queue~synch~q", "queue~readers~shop")...)
	r.control(append(lines, "input~queue~q", "Table~SHOP.PART", r.output())...)
	r.Succeed("run", "capture.ini")
	return func(commits int) {
		if commits > 0 {
			r.playCommits(commits)
		}
		r.Succeed("run", "capture.ini")
	}
}

func (r *rig) segments() []string {
	segments, _ := filepath.Glob(r.Path("q/*.seg"))
	return segments
}

// queue has a source that removes what it is told has been delivered.
func (s server) queue(t *testing.T) {
	r := s.newRig(t)
	r.mine(part + parts(1, 30) + "CREATE TABLE shop.other (id NUMBER(10) PRIMARY KEY);" + each(1, 1, "INSERT INTO shop.other VALUES (#)") + parts(31, 60))
	capture := r.throughQueue()
	capture(1)
	r.together(processes())
	// Lane 1 passes a segment with no rows for anyone, which goes, and then one with rows, which must stay.
	capture(2)
	r.Succeed("run", "brieflane1.ini")
	capture(1)
	r.Run("run", "brieflane1.ini").Want(t, 75)
	capture(0)
	if r.Run("run", "load.ini").Want(t, 0, "lanes 2 and 3 caught up"); len(r.read("PART")) != 60 {
		t.Fatalf("%d rows", len(r.read("PART")))
	}
	if segments := r.segments(); len(segments) > 2 {
		t.Fatalf("the queue keeps %v", segments)
	}
}

// follower is a run with --follow.
type follower struct {
	signal func(syscall.Signal)
	ended  chan program.Result
}

func (r *rig) follow(file string) follower {
	var stderr bytes.Buffer
	cmd, ended := r.Command("run", "--follow", file), make(chan program.Result, 1)
	cmd.Stderr = &stderr
	r.Must(cmd.Start())
	go func() {
		_ = cmd.Wait() // the exit code tells
		ended <- program.Result{Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
	}()
	return follower{func(signal syscall.Signal) { r.Must(cmd.Process.Signal(signal)) }, ended}
}

// until waits for a condition, and fails if a run ends before.
func (r *rig) until(running []follower, condition func() bool) {
	r.t.Helper()
	for ; !condition(); time.Sleep(50 * time.Millisecond) {
		for i, f := range running {
			if len(f.ended) > 0 {
				r.t.Fatalf("process %d has ended: %+v", i+1, <-f.ended)
			}
		}
	}
}

func (r *rig) stop(running []follower) {
	r.t.Helper()
	for _, f := range running {
		f.signal(syscall.SIGTERM)
		(<-f.ended).Want(r.t, 0)
	}
}

// asleep suspends a lane that owes nothing, while the queue removes the segments that its open source would read next.
func (s server) asleep(t *testing.T) {
	r := s.newRig(t)
	other := each(1, 1, "INSERT INTO shop.other VALUES (#)")
	r.mine(part + "CREATE TABLE shop.other (id NUMBER(10));" + parts(1, 30) + strings.Repeat(other, 3) + parts(31, 60))
	capture := r.throughQueue("Checkpoint~1~20ms")
	r.Succeed("run", "load.ini")
	running := []follower{r.follow("lane1.ini"), r.follow("lane2.ini"), r.follow("lane3.ini")}
	capture(1)
	r.until(running, func() bool { return len(r.read("PART")) == 30 })
	running[1].signal(syscall.SIGSTOP)
	capture(1)
	capture(1)
	unread := r.segments()
	capture(1)
	r.until(running, func() bool {
		capture(0) // the writer removes what has been acknowledged
		return !slices.Contains(r.segments(), unread[len(unread)-1])
	})
	capture(1)
	r.until(running, func() bool { return r.behind() == 1 && len(r.read("PART")) > 30 })
	running[1].signal(syscall.SIGCONT)
	r.until(running, func() bool { return len(r.read("PART")) == 60 })
	r.stop(running)
}

// resync reaches lanes that are running, in processes of their own, with rows before and after it.
func (s server) resync(t *testing.T) {
	r := s.newRig(t)
	r.mine(part+parts(1, 30)+parts(31, 60)+each(1, 60, "UPDATE shop.part SET qty = 0 WHERE id = #")+parts(61, 90), "Checkpoint~1~20ms")
	r.playCommits(1)
	r.Succeed("run", "load.ini")
	running := []follower{r.follow("lane1.ini"), r.follow("lane2.ini"), r.follow("lane3.ini")}
	r.playCommits(1)
	r.until(running, func() bool { return len(r.read("PART")) == 60 })
	r.exec(`INSERT INTO "PART" VALUES (1000, 1), (1001, 1)`)
	r.playCommits(1)
	r.Run("resync", "lane3.ini", "SHOP.PART").Want(t, 0, "The running loader")
	r.until(running, func() bool { return len(r.read("PART")) == 60 })
	r.playCommits(1)
	r.until(running, func() bool { return len(r.read("PART")) == 90 })
	r.stop(running)
	if status := r.Succeed("status", "--json", "lane2.ini").Stdout; !strings.Contains(status, `"caught_up"`) {
		t.Errorf("a probe would never see lane 2 recover: %s", status)
	}
	r.Succeed("run", "load.ini")
	r.wantModel()
}

// lookouts wants the lanes to look at each other's positions over connections that last, and that may be ended.
func (s server) lookouts(t *testing.T) {
	r := s.newRig(t)
	r.mine(part+parts(1, 30)+parts(31, 60)+parts(61, 90), "Start~now", "Checkpoint~1~20ms")
	r.Succeed("run", "load.ini")
	r.db.DB.SetMaxOpenConns(1)
	running := []follower{r.follow("lane1.ini"), r.follow("lane2.ini"), r.follow("lane3.ini")}
	const others = " FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
	// sessions waits for some parts and for all the connections, and returns their ids.
	sessions := func(rows int) (ids string) {
		r.playCommits(1)
		r.until(running, func() bool {
			var n int
			r.Must(r.db.DB.QueryRowContext(t.Context(), "SELECT count(*), COALESCE(string_agg(pid::text, ' ' ORDER BY pid), '')"+others).Scan(&n, &ids))
			return len(r.read("PART")) == rows && n == 3*lanes-2
		})
		return ids
	}
	// A lane that opens its source again also replaces the connection that it writes on.
	first, second := strings.Fields(sessions(30)), strings.Fields(sessions(60))
	fresh := slices.DeleteFunc(slices.Clone(second), func(id string) bool { return slices.Contains(first, id) })
	if t.Logf("%d new sessions", len(fresh)); len(fresh) > lanes-1 {
		t.Fatalf("the sessions were %s, and are %s", first, second)
	}
	r.exec("SELECT pg_terminate_backend(pid)" + others)
	sessions(90)
	r.stop(running)
}
