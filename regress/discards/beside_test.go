package discards

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/require"
)

// TestKillsBesideARunningLoader kills the loader that has been asked for a retry, and at times the asker too.
func TestKillsBesideARunningLoader(t *testing.T) {
	t.Parallel()
	f, kills := program.NewFolder(t), require.Size(3, 30)
	workload, err := model.New(model.Minable(3, 60*kills))
	f.Must(err)
	server, err := oraclerig.Start(oraclerig.Options{Version: 19})
	f.Must(err)
	t.Cleanup(server.Close)
	server.Create(workload.Tables...)
	lines := append(server.ControlLines(), toSQLite, discarding+"~100000", "Start~now", "Checkpoint~5~20ms")
	for _, table := range workload.Tables {
		if !table.Unselected {
			lines = append(lines, "Table~"+table.FullName())
		}
	}
	f.Write("load.ini", lines...)
	f.Succeed("run", "load.ini")

	r := &refusing{Folder: f, t: t, db: openSQLite(f, t), workload: workload}
	events, most, served := slices.Collect(workload.Events()), 0, 0
	for i := range kills {
		n := len(events) / (kills - i)
		for n < len(events) && events[n].SCN == events[n-1].SCN {
			n++
		}
		server.Play(events[:n]...)
		events = events[n:]
		r.refuse(i)

		var log bytes.Buffer
		loader, before := f.Command("run", "load.ini", "--follow"), f.Succeed("position", "load.ini", "--json").Stdout
		loader.Stderr = &log
		f.Must(loader.Start())
		began := time.Now()
		for f.Succeed("position", "load.ini", "--json").Stdout == before {
			if time.Since(began) > time.Minute {
				t.Fatal("the loader commits nothing")
			}
		}
		// How long the start has taken tells how busy the machine is.
		ended, within := make(chan struct{}), 200*time.Millisecond+time.Since(began)
		time.AfterFunc(rand.N(within), func() {
			_, _ = loader.Process.Kill(), loader.Wait() // the exit code tells
			close(ended)
		})
		for asking := true; asking; {
			wantEnd(t, f.RunKilled(2*within, "discards", "load.ini", "--retry"))
			select {
			case <-ended:
				asking = false
			default:
			}
		}
		if loader.ProcessState.ExitCode() >= 0 {
			t.Fatalf("the loader has ended by itself:\n%s", &log)
		}
		all := list(f)
		wantOnce(t, all)
		most, served = max(most, len(all)), served+bytes.Count(log.Bytes(), []byte("on request"))
	}
	wantEnd(t, f.Run("run", "load.ini"))
	if t.Logf("%d kills, %d retries by the running loader; up to %d changes waited", kills, served, most); served < require.Size(0, 5) {
		t.Error("too few retries met a running loader")
	}
	r.refuse(cured)
	r.wantMended()
}
