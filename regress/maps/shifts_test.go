package maps

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/require"
)

// The table takes several checkpoints to load. Its changes keep to a few keys, spread over all of it.
const (
	crowdRows = 2400
	busyKeys  = 24
	busyStep  = crowdRows / busyKeys
)

// crowd is a source table in which rows keep coming to the keys of others. No V is used twice.
type crowd struct {
	*load
	dice   *rand.Rand
	table  *model.Table
	db     *model.Database
	serial int
	// busy has the rows at the busy keys, and states every ID and V that one of them has had.
	busy    map[int]*model.Row
	states  map[string]bool
	changes int
}

func number(n int) model.Value { return model.Scaled(int64(n), 0) }

func newCrowd(t *testing.T, seed uint64, byKey bool) *crowd {
	whole := model.ParseType("NUMBER(9)")
	c := &crowd{dice: rand.New(rand.NewPCG(seed, 2)), busy: map[int]*model.Row{}, states: map[string]bool{}, table: &model.Table{
		Owner: "APP", Name: "T", Object: 70001, Key: []int{0}, Columns: []model.Column{{Name: "ID", Type: whole, NotNull: true}, {Name: "V", Type: whole}},
	}}
	c.load = fromEvents(t, []*model.Table{c.table}, nil)
	c.db = model.NewDatabase(model.NewClock(), func(e model.Event) { c.server.Play(e) })
	if byKey {
		c.Must(c.server.Exec(`UPDATE DBA_TABLES SET ROW_MOVEMENT = 'ENABLED'`))
	}
	tx := c.db.Begin()
	for i, key := range c.dice.Perm(crowdRows) {
		if i%20 == 0 {
			c.db.FreshBlock(c.table)
		}
		c.apply(tx, model.Edit{Op: model.Insert, After: c.fresh(key)})
	}
	tx.Commit()
	c.changes = 0
	return c
}

func (c *crowd) fresh(key int) []model.Value {
	c.serial++
	return []model.Value{number(key), number(c.serial)}
}

func (c *crowd) apply(tx *model.Transaction, edits ...model.Edit) {
	c.Must(tx.Apply(c.table, edits...))
	for key, row := range c.busy {
		if slices.ContainsFunc(edits, func(e model.Edit) bool { return e.Row == row }) {
			delete(c.busy, key)
		}
	}
	for _, e := range edits {
		if c.changes++; e.After == nil {
			continue
		}
		if key, _ := strconv.Atoi(e.After[0].Text); key%busyStep == 0 {
			c.busy[key], c.states[e.After[0].Text+"|"+e.After[1].Text] = e.Row, true
		}
	}
}

// write commits some statements: inserts, deletes, updates, and shifts and swaps of keys in any order.
func (c *crowd) write() {
	tx := c.db.Begin()
	for range 12 {
		key := c.dice.IntN(busyKeys) * busyStep
		switch row, kind := c.busy[key], c.dice.IntN(6); {
		case row == nil:
			c.apply(tx, model.Edit{Op: model.Insert, After: c.fresh(key)})
		case kind < 2:
			c.apply(tx, model.Edit{Op: model.Delete, Row: row})
		case kind < 4:
			c.apply(tx, model.Edit{Op: model.Update, Row: row, After: c.fresh(key), Set: []int{1}})
		default:
			var edits []model.Edit
			ring, values := c.dice.Perm(busyKeys)[:2+c.dice.IntN(5)], c.dice.IntN(2) == 0
			for _, i := range c.dice.Perm(len(ring)) {
				if row := c.busy[ring[i]*busyStep]; row != nil {
					e := model.Edit{Op: model.Update, Row: row, After: c.fresh(ring[(i+1)%len(ring)] * busyStep), Set: []int{0, 1}}
					if !values {
						e.After[1], e.Set = tx.Read(row)[1], []int{0}
					}
					edits = append(edits, e)
				}
			}
			c.apply(tx, edits...)
		}
		if c.dice.IntN(4) == 0 && tx.Active() {
			tx.Commit()
		}
	}
	if tx.Active() {
		tx.Commit()
	}
}

// killInLoad kills a command once it has committed a checkpoint of a load.
func (c *crowd) killInLoad(args ...string) {
	db, err := sql.Open("sqlite", "file:"+c.Path("copy.db")+"?mode=ro")
	c.Must(err)
	defer db.Close()
	loaded := func() (n int) {
		// The table may be locked, or not there yet.
		_ = db.QueryRowContext(c.t.Context(), "SELECT COUNT(*) FROM history WHERE audit_action = 'read'").Scan(&n)
		return n
	}
	var stderr strings.Builder
	cmd, before, ended := c.Command(args...), loaded(), make(chan error)
	cmd.Stderr = &stderr
	c.Must(cmd.Start())
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case err := <-ended:
			if cmd.ProcessState.ExitCode() > 0 {
				c.t.Fatal(err, "\n", stderr.String())
			}
			return
		case <-time.After(10 * time.Millisecond):
			if loaded() > before {
				_ = cmd.Process.Kill() // it may just have ended
			}
		}
	}
}

// wantLiving compares the rows of a query for ID and V with the source's. Beside them, a Rollup may have what a row once was.
func (c *crowd) wantLiving(query string, rollup bool) {
	c.t.Helper()
	tx, living := c.db.Begin(), map[string]bool{}
	for _, row := range tx.Rows(c.table) {
		living[tx.Read(row)[0].Text+"|"+tx.Read(row)[1].Text] = true
	}
	for _, row := range c.rows(query) {
		if !living[row] && (!rollup || !c.states[row]) {
			c.t.Errorf("%s has the row %s", query, row)
		}
		delete(living, row)
	}
	for row := range living {
		c.t.Errorf("%s lacks the row %s", query, row)
	}
}

func TestKeysShiftWhileMapsAreLoaded(t *testing.T) {
	t.Parallel()
	for seed := range uint64(require.Size(2, 48)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := newCrowd(t, seed, seed%2 == 1)
			lines := []string{
				toSQLite, "Memory~1MiB", "Mask~T~ID~-ID", "MapKey~copy~ID", "MapKey~kept~ID", "MapKey~half*~ID",
				"MapTable~T~copy", "MapTable~T~kept~Rollup", "MapTable~T~history~Audit",
				"MapTable~T~computed", "MapResult~computed~K~2 * ID", "MapKey~computed~K", "MapExclude~computed~ID",
				"MapTable~T~half0,halves~Rollup", "MapFilter~half0~MOD(V, 2) = 0", "MapTable~T~half1,halves~Rollup", "MapFilter~half1~MOD(V, 2) = 1",
			}
			if seed%8 < 6 {
				lines = append(lines, "Mask_Key~0123456789abcdef")
			}
			// The resync follows an edit, so that no row of the Rollup may stay as it is.
			for round, command := range [][]string{{"run", "load.ini"}, {"resync", "load.ini", "APP.T/*"}} {
				c.edit(append(lines, fmt.Sprint("MapResult~kept~W~V + ", round))...)
				if round > 0 {
					c.write() // a history is loaded only once at an SCN
				}
				for range 3 {
					c.killInLoad(command...)
					command = []string{"run", "load.ini"}
					c.write()
				}
				c.run(0)
				c.wantLiving("SELECT -id, v FROM copy", false)
				c.wantLiving("SELECT -k / 2, v FROM computed", false)
				c.wantLiving(fmt.Sprint("SELECT -id, v FROM kept WHERE w = v + ", round), true)
				c.wantLiving("SELECT -id, v FROM halves", true)
				c.wantRows("SELECT COUNT(*) FROM history WHERE audit_action <> 'read'", strconv.Itoa(c.changes))
			}
		})
	}
}
