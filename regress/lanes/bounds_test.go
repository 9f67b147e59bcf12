package lanes

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/program"
)

// bounded has a process for each lane follow the source up to an SCN, under one throttle.
func (s server) bounded(t *testing.T) {
	r := s.newRig(t)
	r.mine(part+parts(1, 30)+parts(31, 60)+parts(61, 90), "Start~now", "Checkpoint~1~20ms", "Throttle~30")
	r.Succeed("run", "load.ini")
	r.playCommits(2)
	until, began := fmt.Sprint(r.oracle.SCN()), time.Now()
	r.playCommits(1)
	results := make([]program.Result, lanes)
	var group sync.WaitGroup
	for i, file := range processes() {
		group.Go(func() { results[i] = r.Run("run", "--follow", "--until-scn", until, file) })
	}
	group.Wait()
	for _, result := range results {
		result.Want(t, 0)
	}
	if rows, took := len(r.read("PART")), time.Since(began); rows != 60 || took < time.Second {
		t.Fatalf("%d rows in %s", rows, took)
	}
	r.Succeed("run", "load.ini")
	r.wantModel()
}
