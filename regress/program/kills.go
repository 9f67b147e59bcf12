package program

import (
	"bytes"
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/redoload/redoload/regress/redolog"
	"github.com/redoload/redoload/regress/require"
)

// progress is what the kills read of "position --json".
type progress struct{ SCN, Serial uint64 }

// RunKilled sends the program SIGKILL at a random moment within a time. Exit is -1 unless it has ended before.
func (f *Folder) RunKilled(within time.Duration, args ...string) Result {
	f.t.Helper()
	var stderr bytes.Buffer
	cmd := f.Command(args...)
	cmd.Stderr = &stderr
	f.Must(cmd.Start())
	defer time.AfterFunc(rand.N(within), func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait() // the exit code tells
	return Result{Stderr: stderr.String(), Exit: cmd.ProcessState.ExitCode()}
}

// RunWithKills kills runs of load.ini with SIGKILL at random moments, then lets one finish.
// The logs arrive a share at a time, so that there is work left for every kill.
func (f *Folder) RunWithKills(logs []redolog.Log, kills int) {
	f.t.Helper()
	waiting, share, away := logs, max(len(logs)/(2*kills), 1), f.t.TempDir()
	for _, log := range logs {
		f.Must(os.Rename(log.Path, filepath.Join(away, filepath.Base(log.Path))))
	}
	arrive := func(n int) {
		for ; n > 0 && len(waiting) > 0; n, waiting = n-1, waiting[1:] {
			f.Must(os.Rename(filepath.Join(away, filepath.Base(waiting[0].Path)), waiting[0].Path))
		}
	}
	within, inTheMiddle := 200*time.Millisecond, 0
	for killed, before := 0, f.progress(progress{}); killed < kills; {
		arrive(share)
		result := f.RunKilled(within, "run", "load.ini")
		after := f.progress(before)
		switch exit := result.Exit; {
		case exit > 0:
			f.t.Fatalf("after %d kills, a run exited %d:\n%s", killed, exit, result.Stderr)
		case after.SCN < before.SCN:
			f.t.Fatalf("the position went back from SCN %d to %d", before.SCN, after.SCN)
		case exit == 0:
			within = within * 2 / 3
		case after.Serial == before.Serial:
			within = within * 3 / 2
			killed++
		default:
			inTheMiddle++
			killed++
		}
		before = after
	}
	f.t.Logf("%d kills, %d of them after the run had committed a checkpoint", kills, inTheMiddle)
	if inTheMiddle < require.Size(0, kills/4) {
		f.t.Fatal("too few kills hit a run at work")
	}
	arrive(len(waiting))
	f.Run("run", "load.ini").Want(f.t, 0)
}

// progress allows for a kill within the very first Kafka transaction. While
// that is open, nothing can tell "no position" from one that lies behind it.
func (f *Folder) progress(before progress) (now progress) {
	f.t.Helper()
	result := f.Run("position", "--json", "load.ini")
	if before.Serial == 0 && result.Exit != 0 {
		result.Want(f.t, 75, "open transaction")
		return before
	}
	result.Want(f.t, 0)
	f.Must(json.Unmarshal([]byte(result.Stdout), &now))
	return now
}
