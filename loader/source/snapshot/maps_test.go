package snapshot_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/state"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/require"
)

func (r *rig) withMaps(lines ...string) { r.lines = append([]string{"Table~APP.*"}, lines...) }

func (r *rig) ask(of string) {
	_, err := state.Ask(r.plan.State, "APP.T", of)
	r.must(err)
}

// holds compares the rows of a map of APP.T, in any order.
func (r *rig) holds(name string, want []string) {
	r.Helper()
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(maps.Values(r.copied["APP.T ("+name+")"]))); diff != "" {
		r.Errorf("%s differs (-want +got):\n%.2000s\n%s", name, diff, strings.Join(r.lines, "\n"))
	}
}

// churn changes the rows of APP.T at random. No ID and no NOTE is used twice.
type churn struct {
	*rig
	table *model.Table
	dice  *rand.Rand
	// fresh are the numbers that are not used, and gone the rows as they were deleted.
	fresh   []int
	gone    []string
	changes int
}

func newChurn(t *testing.T, seed uint64, byKey bool) *churn {
	c := &churn{dice: rand.New(rand.NewPCG(seed, 1))}
	c.rig, c.table = loadable(t, byKey)
	c.fresh = c.dice.Perm(4000)
	tx := c.db.Begin()
	for _, row := range tx.Rows(c.table) {
		c.must(tx.Apply(c.table, model.Edit{Op: model.Update, Row: row, After: []model.Value{tx.Read(row)[0], c.note()}, Set: []int{1}}))
	}
	tx.Commit()
	return c
}

func (c *churn) next() (n int) {
	n, c.fresh = c.fresh[0], c.fresh[1:]
	return n
}

// id falls between those that the table begins with.
func (c *churn) id() model.Value   { return model.Scaled(int64(c.next()*50+1), 3) }
func (c *churn) note() model.Value { return model.Text(strconv.Itoa(c.next())) }

func (c *churn) write(n int) {
	tx := c.db.Begin()
	for range n {
		rows := tx.Rows(c.table)
		edit := model.Edit{Op: model.Update, Row: rows[c.dice.IntN(len(rows))], After: []model.Value{c.id(), c.note()}, Set: []int{0, 1}}
		switch old, kind := tx.Read(edit.Row), c.dice.IntN(5); kind {
		case 0, 1:
			edit.After[1-kind], edit.Set = old[1-kind], []int{kind}
		case 2:
			edit = model.Edit{Op: model.Insert, After: edit.After}
		case 3:
			edit, c.gone = model.Edit{Op: model.Delete, Row: edit.Row}, append(c.gone, old[0].Text+separator+old[1].Text)
		}
		c.must(tx.Apply(c.table, edit))
	}
	c.changes += n
	tx.Commit()
}

// toEnd goes on beside writes and crashes. With repeats, a crash leaves rows that did not commit.
func (c *churn) toEnd() {
	for steps := 0; c.step(); steps++ {
		if steps > 14 {
			continue
		}
		if c.write(15); c.dice.IntN(3) == 0 {
			if c.repeats {
				_, _ = c.send()
				c.write(30)
			}
			c.start()
		}
	}
	c.finish()
}

func (c *churn) rows(keep func(id, note float64) bool) (rows []string) {
	for _, values := range model.Final(model.Committed(slices.Values(c.played)))["APP.T"] {
		id, _ := strconv.ParseFloat(values[0].Text, 64)
		if note, _ := strconv.ParseFloat(values[1].Text, 64); keep(id, note) {
			rows = append(rows, values[0].Text+separator+values[1].Text)
		}
	}
	return rows
}

func all(_, _ float64) bool { return true }

func TestFiltersAndKeysBesideALoad(t *testing.T) {
	for seed := range uint64(require.Size(8, 200)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := newChurn(t, seed, seed%2 == 0)
			c.repeats = seed%4 >= 2
			low, high := 1000+c.dice.IntN(2000), 50+c.dice.IntN(100)
			c.withMaps("MapTable~APP.T~byid", fmt.Sprintf("MapFilter~byid~TO_NUMBER(NOTE) > %d", low),
				"MapTable~APP.T~bynote", "MapKey~bynote~NOTE", fmt.Sprintf("MapFilter~bynote~ID < %d OR TO_NUMBER(NOTE) > %d", high, low))
			c.start()
			c.toEnd()
			c.holds("byid", c.rows(func(_, note float64) bool { return note > float64(low) }))
			c.holds("bynote", c.rows(func(id, note float64) bool { return id < float64(high) || note > float64(low) }))
		})
	}
}

func TestANewOrReturningMapIsLoadedAlone(t *testing.T) {
	bothOrders(t, func(t *testing.T, byKey bool) {
		c := newChurn(t, 1, byKey)
		const old, history, added = "MapTable~APP.T~old", "MapTable~APP.T~history~Audit", "MapTable~APP.T~added"
		c.withMaps(old, history)
		c.start()
		c.finish()
		for _, lines := range [][]string{{old, history, added}, {old, history}, {added, old, history}} {
			c.withMaps(lines...)
			c.start()
			c.toEnd()
			c.write(10)
			c.finish()
		}
		c.holds("old", c.rows(all))
		c.holds("added", c.rows(all))
		for op, n := range map[string]int{"old) read": 200, "old) truncate": 0, "history) read": 200, "history) insert": c.changes, "added) truncate": 1} {
			c.count("APP.T ("+op, n)
		}
	})
}

func TestAMapThatIsAddedDuringALoadJoinsIt(t *testing.T) {
	c := newChurn(t, 2, true)
	c.start()
	c.until("APP.T")
	c.withMaps("MapTable~APP.T~T", "MapTable~APP.T~added")
	c.start()
	c.toEnd()
	c.check()
	c.holds("added", c.rows(all))
	c.count("APP.T truncate", 1)
	c.count("APP.T (added) truncate", 0)
}

func TestHistoriesMissNothingInAResync(t *testing.T) {
	bothOrders(t, func(t *testing.T, byKey bool) {
		c := newChurn(t, 3, byKey)
		c.withMaps("MapTable~APP.T~T", "MapTable~APP.T~history~Audit", "MapTable~APP.T~kept~Rollup")
		c.start()
		c.finish()
		c.ask("")
		c.toEnd()
		c.check()
		c.holds("kept", append(c.rows(all), c.gone...))
		c.count("APP.T (kept) truncate", 0)
		c.count("APP.T (history) read", 200)

		read, live := c.ops["APP.T read"], len(c.rows(all))
		c.ask("history")
		c.finish()
		c.count("APP.T read", read)
		c.count("APP.T (history) read", 200+live)
		c.count("APP.T (history) insert", c.changes)
	})
}

func TestAHiddenKeyIsNotInThePosition(t *testing.T) {
	for line, truncates := range map[string]int{"": 1, "Mask_Key~0123456789abcdef": 0} {
		c := newChurn(t, 4, true)
		c.withMaps("MapTable~APP.T~notes", "MapKey~notes~NOTE", "MapExclude~notes~ID", line)
		c.start()
		c.until("APP.T (notes)")
		if loads, err := c.stored.Position.ReadLoads(); err != nil || loads["APP.T"].Through.Key != nil {
			t.Fatalf("the position has %s: %v", c.stored.Position.Loads, err)
		}
		c.start()
		c.finish()
		var notes []string
		for _, row := range c.rows(all) {
			notes = append(notes, strings.Split(row, separator)[1])
		}
		c.holds("notes", notes)
		c.count("APP.T (notes) truncate", truncates)
	}
}

func TestALoadStoredBeforeThereWereMapsGoesOn(t *testing.T) {
	r, _ := loadable(t, true)
	r.start()
	r.until("APP.T")
	const stored = `{"through":{"key":["wUE="]},"key":["ID"],"rows":64,"chunks":4}`
	if got := string(r.stored.Position.Loads["APP.T"]); got != stored {
		t.Fatalf("the load is stored as %s", got)
	}
	if got := r.stored.Records; string(got["load/APP.T"]) != `"loading"` || got[change.MapsLoadRecord+"APP.T"] != nil {
		t.Errorf("the records are %s", got)
	}
	r.start()
	r.finish()
	r.check()
	r.count("APP.T read", 200)
}
