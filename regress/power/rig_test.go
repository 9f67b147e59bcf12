package power

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/redoload/redoload/regress/diskrig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/script"
)

func TestMain(m *testing.M) { program.Main(m) }

// step is the nth time that a command comes to a step of this name. The zero value is never reached.
type step struct {
	name string
	nth  int
}

// anyStep is a name that each step has too.
const anyStep = "any step"

// blow ends a pass over the work.
type blow struct {
	at step
	// fill fills the disk there, in place of a kill.
	fill bool
	// loss takes the power away afterwards, with dice of this seed. 0 loses all that was not synced.
	loss bool
	seed uint64
}

// stage is a folder with a scene's source and control files. All that the program stores is on the disk below it.
type stage struct {
	*program.Folder
	scene
	t    *testing.T
	disk *diskrig.Disk
	// next is the first command of the work that has not succeeded, and history what has happened so far.
	next    int
	history []string
}

func newStage(t *testing.T, c scene) *stage {
	s := &stage{Folder: program.NewFolder(t), scene: c, t: t}
	s.disk = diskrig.New(t, s.Path("disk"))
	dictionary, err := script.Render(cmp.Or(c.source, sixRows), s.Path("logs"))
	s.Must(err)
	s.Write("dictionary.sql", dictionary)
	// Folders share no parent but the root, so that the sync of one does not cover up for another.
	common := func(name string) string {
		return fmt.Sprintf("Table~SHOP.*\nCheckpoint~2\nState~disk/%s/state\nDiscard~disk/%[1]s-aside/rows/discards", name)
	}
	s.Write("load.ini", "input~redo~logs", "Dictionary~dictionary.sql", "Object~SHOP.PART~70001", "Object~SHOP.TOOL~70002", common("load"), c.load)
	s.Write("read.ini", "input~queue~disk/out/q", common("read"), c.read)
	s.reset()
	return s
}

func (s *stage) reset() {
	entries, err := os.ReadDir(s.Path("disk"))
	s.Must(err)
	for _, entry := range entries {
		s.Must(os.RemoveAll(s.Path("disk/" + entry.Name())))
	}
	if s.next, s.history = 0, nil; s.prepare != nil {
		s.prepare(s)
	}
	s.Must(s.disk.Sync())
}

func (s *stage) fail(format string, args ...any) {
	s.t.Helper()
	s.t.Fatalf("%s\n%s", strings.Join(s.history, "\n"), fmt.Sprintf(format, args...))
}

// pass runs the rest of the work up to a blow. It returns the steps on the way, and whether the blow fell.
func (s *stage) pass(b blow) (steps []step, struck bool) {
	s.t.Helper()
	var mutex sync.Mutex
	counts, varying := map[string]int{}, regexp.MustCompile(`[^/]*(\.part|records-|discards\.2|spill-)[^/]*$`)
	s.disk.OnStep(func(at diskrig.Step) {
		mutex.Lock()
		defer mutex.Unlock()
		name := varying.ReplaceAllString(at.String(), "*$1*")
		counts[name]++
		counts[anyStep]++
		if steps = append(steps, step{name, counts[name]}); struck || b.at.nth == 0 || counts[b.at.name] != b.at.nth {
			return
		}
		if struck = true; b.fill {
			s.disk.Limit(int64(b.seed % 100))
		} else if at.Process > 0 {
			_ = syscall.Kill(at.Process, syscall.SIGKILL) // it waits for this call
		}
	})
	for ; s.next < len(s.work); s.next++ {
		result := s.Run(strings.Fields(s.work[s.next])...)
		s.history = append(s.history, fmt.Sprintf("%s, with %+v: exit %d", s.work[s.next], b, result.Exit))
		if result.Exit == -1 && b.at.nth > 0 || result.Exit == 1 && b.fill && strings.Contains(result.Stderr, "space") {
			break
		} else if result.Exit != 0 && result.Exit != 3 {
			s.fail("%s", result.Stderr)
		}
	}
	s.disk.OnStep(nil)
	s.disk.Limit(-1)
	if b.loss {
		s.losePower(b.seed)
	}
	mutex.Lock()
	defer mutex.Unlock()
	return steps, struck
}

// losePower also checks that the position does not fall behind what others have been given as final.
func (s *stage) losePower(seed uint64) {
	s.t.Helper()
	var shown uint64
	if s.shown != nil {
		shown = s.shown(s)
	}
	var dice *rand.Rand
	if seed != 0 {
		dice = rand.New(rand.NewPCG(seed, 0))
	}
	s.Must(s.disk.PowerLoss(dice))
	if shown == 0 {
		return
	}
	if kept := s.lastCommit("load.ini"); kept < shown {
		s.fail("the commit at SCN %d had been given out, and the position is back at %d", shown, kept)
	}
}

func (s *stage) lastCommit(file string) uint64 {
	s.t.Helper()
	var position struct {
		LastCommit uint64 `json:"last_commit"`
	}
	result := s.Run("position", "--json", file)
	if err := json.Unmarshal([]byte(result.Stdout), &position); err != nil {
		s.fail("position %s: %v\n%s", file, err, result.Stderr)
	}
	return position.LastCommit
}

// finish does the rest of the work, which must then outlast a loss of power and leave nothing to do.
func (s *stage) finish() (steps []step, outcome string) {
	s.t.Helper()
	steps, _ = s.pass(blow{loss: true})
	outcome = s.outcome(s)
	if got := strings.Join(regexp.MustCompile(`row\d+|ID=\d+`).FindAllString(outcome, -1), " "); got != s.want {
		s.fail("got %q, want %q, in:\n%s", got, s.want, outcome)
	}
	s.next--
	if s.pass(blow{}); s.outcome(s) != outcome {
		s.fail("one more run changed\n%s\ninto\n%s", outcome, s.outcome(s))
	}
	return steps, outcome
}
