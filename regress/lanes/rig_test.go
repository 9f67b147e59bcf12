package lanes

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/dbrig"
	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/script"
)

func TestMain(m *testing.M) { program.Main(m) }

// lanes is how many the tests have.
const lanes = 3

// server is a real database server. mark quotes a name.
type server struct {
	*dbrig.Server
	mark string
}

// rig is a folder with load.ini, which runs all lanes, and lane1.ini and so on, which run one each.
type rig struct {
	*program.Folder
	t     *testing.T
	db    dbrig.Database
	mark  string
	reads int

	oracle *oraclerig.Server
	// tables were there before the events, of which played have been played.
	tables []*model.Table
	events []model.Event
	played int
}

func (s server) newRig(t *testing.T) *rig {
	t.Helper()
	return &rig{Folder: program.NewFolder(t), t: t, db: s.NewDatabase(t), mark: s.mark}
}

func (r *rig) output() string { return "output~sql~synch~" + r.db.URL }

// control writes the control files. Those lines are common to all.
func (r *rig) control(lines ...string) {
	r.Write("common.ini", append(lines, "LoaderName~shop")...)
	r.Write("load.ini", "Include~common.ini", fmt.Sprint("Parallel~", lanes))
	for lane := 1; lane <= lanes; lane++ {
		r.Write(laneFile(lane), "Include~common.ini", fmt.Sprintf("Parallel~%d~%d", lanes, lane))
		r.Write("brief"+laneFile(lane), "Include~"+laneFile(lane), "Lane_Wait~100ms")
	}
}

func laneFile(lane int) string { return fmt.Sprintf("lane%d.ini", lane) }

func oneProcess() []string { return []string{"load.ini"} }

func processes() (files []string) {
	for lane := 1; lane <= lanes; lane++ {
		files = append(files, laneFile(lane))
	}
	return files
}

// mine makes a script the live source, of which nothing is played yet.
func (r *rig) mine(sql string, lines ...string) {
	r.t.Helper()
	result, err := script.Events(sql)
	r.Must(err)
	r.tables, r.events = result.Tables, result.Events[0]
	r.oracle, err = oraclerig.Start(oraclerig.Options{Version: 19, LogRows: 2000})
	r.Must(err)
	r.t.Cleanup(r.oracle.Close)
	r.oracle.Create(r.tables...)
	r.control(slices.Concat(r.oracle.ControlLines(), []string{r.output(), "Table~SHOP.*"}, lines)...)
}

// play plays about n more events, up to the end of an SCN.
func (r *rig) play(n int) {
	end := min(r.played+n, len(r.events))
	for end > 0 && end < len(r.events) && r.events[end].SCN == r.events[end-1].SCN {
		end++
	}
	r.oracle.Play(r.events[r.played:end]...)
	r.played = end
}

func (r *rig) playCommits(n int) {
	r.play(1 + slices.IndexFunc(r.events[r.played:], func(e model.Event) bool {
		if e.Op == model.Commit {
			n--
		}
		return n == 0
	}))
}

func (r *rig) exec(statements ...string) {
	r.t.Helper()
	for _, statement := range statements {
		_, err := r.db.DB.ExecContext(r.t.Context(), strings.ReplaceAll(statement, `"`, r.mark))
		r.Must(err)
	}
}

func (r *rig) read(table string) []expect.Stored {
	r.t.Helper()
	r.reads++ // a driver keeps the columns of a statement that it has seen
	stored, err := expect.Query(r.t.Context(), r.db.DB, fmt.Sprintf("SELECT * FROM %s%s%[1]s WHERE %[3]d > 0", r.mark, table, r.reads))
	r.Must(err)
	return stored
}

// wantModel compares the copy with the tables that the played events leave.
func (r *rig) wantModel() {
	r.t.Helper()
	tables := map[string]*model.Table{}
	for _, table := range r.tables {
		tables[table.FullName()] = table
	}
	for _, e := range r.events[:r.played] {
		if e.NewTable != nil {
			tables[e.NewTable.FullName()] = e.NewTable
		}
	}
	final := model.Final(model.Committed(slices.Values(r.events[:r.played])))
	for name, table := range tables {
		r.Must(expect.Table(table, final[name], r.read(table.Name)))
	}
}

// together runs a process for each file at the same time, and returns how many rows each has reported.
func (r *rig) together(files []string) (rows []int) {
	r.t.Helper()
	results := make([]program.Result, len(files))
	var group sync.WaitGroup
	for i, file := range files {
		group.Go(func() { results[i] = r.Run("run", "--json", file) })
	}
	group.Wait()
	for i, result := range results {
		if result.Exit != 0 {
			r.t.Errorf("%s: exit %d\n%s", files[i], result.Exit, result.Stderr)
			continue
		}
		var report struct {
			Total struct{ Inserts, Updates, Deletes int }
		}
		r.Must(json.Unmarshal([]byte(result.Stdout), &report))
		rows = append(rows, report.Total.Inserts+report.Total.Updates+report.Total.Deletes)
	}
	if r.t.Failed() {
		r.t.FailNow()
	}
	return rows
}

// harass keeps a process for each file running, and kills each at random moments of its own. feed is called before each of the first file's runs.
func (r *rig) harass(files []string, kills int, within time.Duration, feed func(), flags ...string) {
	r.t.Helper()
	var group sync.WaitGroup
	for i, file := range files {
		group.Go(func() {
			for range kills {
				if i == 0 {
					feed()
				}
				if result := r.RunKilled(within/4+rand.N(within), append([]string{"run", file}, flags...)...); result.Exit > 0 {
					r.t.Errorf("%s: exit %d\n%s", file, result.Exit, result.Stderr)
					return
				}
			}
		})
	}
	if group.Wait(); r.t.Failed() {
		r.t.FailNow()
	}
}

// behind returns how many lanes are behind lane 1.
func (r *rig) behind() (n int) {
	r.t.Helper()
	var position struct{ Lanes []struct{ Behind int } }
	r.Must(json.Unmarshal([]byte(r.Succeed("position", "--json", "load.ini").Stdout), &position))
	for _, lane := range position.Lanes {
		n += min(lane.Behind, 1)
	}
	return n
}
