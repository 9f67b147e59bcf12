package regress

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/kafkarig"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

// relayed is a load whose capture, load.ini, writes the topic of its name. It sees no log until that arrives.
type relayed struct {
	*load
	topic, connect string
	arrived        int
}

func newRelayed(t *testing.T, address, topic string, rows int, lines ...string) *relayed {
	r := &relayed{topic: topic, connect: "kafka~connect~" + address}
	options := redolog.Awkward(11)
	options.LogSize = max(64<<10, int64(rows)*4)
	r.load = newLoad(t, model.Awkward(11, rows), options,
		append(lines, "LoaderName~"+topic, "output~kafka~synch~connect~record~Native", r.connect)...)
	r.hide(r.logs...)
	return r
}

func (r *relayed) arrive(logs int) {
	end := min(r.arrived+logs, len(r.logs))
	r.show(r.logs[r.arrived:end]...)
	r.arrived = end
}

func (r *relayed) reader(name string, lines ...string) {
	r.Write(name+".ini", append(lines, "input~kafka~"+r.topic, r.connect, "Table~*")...)
}

// stage is a loader that follows its source in the background.
type stage struct {
	*relayed
	name  string
	cmd   *exec.Cmd
	ended chan struct{}
}

func (r *relayed) follow(name string) *stage {
	s := &stage{relayed: r, name: name, cmd: r.Command("run", "--follow", name+".ini"), ended: make(chan struct{})}
	log, err := os.Create(r.Path(name + ".log"))
	r.Must(err)
	defer log.Close()
	s.cmd.Stderr = log
	r.Must(s.cmd.Start())
	go func() {
		_ = s.cmd.Wait() // the exit code tells
		close(s.ended)
	}()
	r.t.Cleanup(func() { <-s.ended })
	return s
}

func (s *stage) end(signal syscall.Signal) {
	s.t.Helper()
	_ = s.cmd.Process.Signal(signal) // it may have ended
	if <-s.ended; s.cmd.ProcessState.ExitCode() > 0 {
		s.t.Fatalf("%s: exit %d\n%s", s.name, s.cmd.ProcessState.ExitCode(), s.Read(s.name+".log"))
	}
}

// reach waits until the stage's position is complete through an SCN.
func (s *stage) reach(scn uint64) {
	s.t.Helper()
	for deadline := time.Now().Add(20 * time.Minute); s.positionOf(s.name).SCN < scn; {
		select {
		case <-s.ended:
			s.t.Fatalf("%s has ended:\n%s", s.name, s.Read(s.name+".log"))
		case <-time.After(200 * time.Millisecond):
		}
		if time.Now().After(deadline) {
			s.t.Fatalf("%s does not reach SCN %d:\n%s", s.name, scn, s.Read(s.name+".log"))
		}
	}
}

func (r *relayed) positionOf(name string) (p position) {
	r.t.Helper()
	r.Must(json.Unmarshal([]byte(r.Succeed("position", "--json", name+".ini").Stdout), &p))
	return p
}

// testChain runs a capture and two readers at once, and kills each again and again. The full size kills the broker too.
func testChain(t *testing.T, broker *kafkarig.Broker) {
	kills, outageEvery := require.Size(3, 40), require.Size(100, 15)
	r := newRelayed(t, broker.Address, "chain", require.Size(4000, 200_000), "Checkpoint~50~50ms", "Memory~1MiB",
		"kafka~property~transaction.timeout.ms~900000")
	copies := map[string]dbrig.Database{"maria": dbrig.MariaDB(t).NewDatabase(t), "postgres": dbrig.Postgres(t).NewDatabase(t)}
	r.reader("maria", "output~sql~synch~"+copies["maria"].URL, "sql~times~text", "Checkpoint~30~50ms", "Memory~1MiB")
	r.reader("postgres", "output~sql~synch~"+copies["postgres"].URL, "sql~times~text", "Checkpoint~70~50ms", "Memory~1MiB")
	r.arrive(1)
	r.run().Want(t, 0)

	stages, serials, atWork := []*stage{r.follow("load"), r.follow("maria"), r.follow("postgres")}, [3]uint64{}, [3]int{}
	for round := 1; round <= kills; round++ {
		for _, i := range rand.Perm(len(stages)) {
			r.arrive(max(len(r.logs)/(3*kills+3), 1))
			time.Sleep(rand.N(time.Duration(require.Size(400, 2000)) * time.Millisecond))
			stages[i].end(syscall.SIGKILL)
			stages[i] = r.follow(stages[i].name)
			if serial := r.positionOf(stages[i].name).Serial; serial > serials[i] {
				serials[i], atWork[i] = serial, atWork[i]+1
			}
		}
		if round%outageEvery == 0 {
			broker.Restart(t)
		}
	}
	t.Logf("of %d kills of the capture and of each reader, %v came after new commits", kills, atWork)
	if min(atWork[0], atWork[1], atWork[2]) < require.Size(0, kills/4) {
		t.Fatal("too few kills hit a run at work")
	}
	stages[0].end(syscall.SIGKILL)
	r.arrive(len(r.logs))
	r.run().Want(t, 0)
	final, end := r.workload.Final(), r.position().SCN
	for _, s := range stages[1:] {
		s.reach(end)
		s.end(syscall.SIGKILL)
		r.Succeed("run", s.name+".ini")
		for _, table := range r.workload.Tables {
			if !table.Unselected {
				quote := map[string]string{"maria": "`", "postgres": `"`}[s.name]
				stored, err := expect.Query(t.Context(), copies[s.name].DB, fmt.Sprintf("SELECT * FROM %s%s%[1]s", quote, table.Name))
				r.Must(err)
				r.Must(expect.Table(table, final[table.FullName()], stored))
			}
		}
	}
}

// followThrough has one run of a reader follow its topic before and after an outage.
func followThrough(t *testing.T, broker *kafkarig.Broker, outage func()) {
	r := newRelayed(t, broker.Address, "followed", 600)
	r.reader("reader", toFile)
	reader := r.follow("reader")
	r.arrive(len(r.logs) / 2)
	r.run().Want(t, 0)
	reader.reach(r.position().SCN)
	outage()
	r.arrive(len(r.logs))
	r.run().Want(t, 0)
	reader.reach(r.position().SCN)
	reader.end(syscall.SIGTERM)
	r.wantFile(all)
}

func testLostMessages(t *testing.T, broker *kafkarig.Broker) {
	r, admin := newRelayed(t, broker.Address, "lost", 600, "Checkpoint~10"), kafkarig.NewAdmin(t, broker.Address)
	r.reader("reader", toFile)
	read := func(exit int, facts ...string) {
		t.Helper()
		r.Run("run", "reader.ini").Want(t, exit, facts...)
	}
	r.arrive(len(r.logs) / 2)
	r.run().Want(t, 0)
	read(0)
	admin.Trim("lost", admin.End("lost"))
	read(0)
	r.arrive(len(r.logs))
	r.run().Want(t, 0)
	admin.Trim("lost", admin.End("lost")-3)
	read(1, "retention or a deletion has removed messages")

	admin.Delete("lost")
	admin.Create("lost", 1)
	read(1, "has been created anew")
	r.run().Want(t, 1, "deleted and created anew")
	scn := decimal(r.positionOf("reader").SCN)
	r.Succeed("position", "load.ini", "--set-scn", scn)
	r.run().Want(t, 0)
	r.Succeed("position", "reader.ini", "--set-scn", scn)
	read(0)
	r.wantFile(all)
}

// testSecuredReader gives a reader only the right that it asks for.
func testSecuredReader(t *testing.T, broker *kafkarig.Secured) {
	r := newRelayed(t, broker.Address, "guarded", 200)
	r.arrive(len(r.logs))
	r.run().Want(t, 0)
	r.connect = "kafka~connect~" + broker.SASL
	r.reader("reader", toFile, "java~properties~kafka.properties")
	read := func(password string, exit int, facts ...string) string {
		t.Helper()
		r.Write("kafka.properties", teamsFile+overSASL+saslLogin("SCRAM-SHA-512", "scram.ScramLoginModule", password))
		result := r.Run("run", "reader.ini")
		if result.Want(t, exit, facts...); strings.Contains(result.Stderr, kafkarig.Marker) {
			t.Fatalf("a secret is shown:\n%s", result.Stderr)
		}
		return result.Stderr
	}
	grant := regexp.MustCompile(`--allow-principal 'User:loader' --operation (\w+) --topic '(.*)'`).FindStringSubmatch(read(kafkarig.Password, 1, "kafka-acls.sh"))
	broker.Allow(t, "topic", grant[2], grant[1])
	read(kafkarig.Password, 0, "200 rows")
	r.wantFile(all)
	read("wrong-"+kafkarig.Marker, 1, "the broker refuses the login")
}
