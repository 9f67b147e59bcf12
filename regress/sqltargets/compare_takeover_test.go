package sqltargets

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/loader/change"
	"github.com/redoload/redoload/loader/compare"
)

// lookedUp is a source at which something happens after each look-up.
type lookedUp struct {
	compare.Source
	event func()
}

func (l lookedUp) Find(ctx context.Context, table *change.Table, scn uint64, at []compare.Address, visit func(*change.Row) error) error {
	defer l.event()
	return l.Source.Find(ctx, table, scn, at, visit)
}

func TestRepairBesideATakeover(t *testing.T) {
	t.Parallel()
	fixture{fresh: freshSQLite}.repairBesideATakeover(t)
}

// repairBesideATakeover starts two loaders, and kills the first, after a repair has read the old row and before it writes it.
func (f fixture) repairBesideATakeover(t *testing.T) {
	m := scripted(t, f.fresh(t), stock+`UPDATE shop.stock SET n = 7 WHERE id = 1; COMMIT;`)
	m.drift(`UPDATE "STOCK" SET "N" = 0`)
	var log strings.Builder
	killed, heir := m.Command("run", "--follow", "load.ini"), m.Command("run", "load.ini")
	heir.Stderr = &log
	c, calls := m.inProcess(), 0
	c.Source = lookedUp{c.Source, func() {
		if calls++; calls != 2 {
			return
		}
		m.playCommit()
		m.Must(killed.Start())
		time.Sleep(300 * time.Millisecond) // every outcome of the race must be right
		m.Must(killed.Process.Kill())
		_ = killed.Wait() // it was killed
		m.Must(heir.Start())
		time.Sleep(300 * time.Millisecond)
	}}
	results, err := c.Run(t.Context())
	m.Must(err)
	if err := heir.Wait(); err != nil || !results[0].Clean() {
		t.Fatalf("got %+v; the loader: %v\n%s", results[0], err, &log)
	}
	m.wantRows("1:7 2:2 3:3", "STOCK", "ID", "N")
}
