package redo

import (
	"path/filepath"
	"testing"

	"github.com/redoload/redoload/loader/source/redo/logfile"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/redolog"
)

// Start~now reads through the current log, which may be switched or even used again meanwhile.
func TestEndOfALogThatWasSwitchedSinceItWasListed(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, options := t.TempDir(), redolog.Awkward(1)
	options.LogSize, options.GroupSize = 48<<10, 4<<10
	writer, err := redolog.NewCluster(filepath.Join(dir, "written"), options, 1)
	must(err)
	work, err := model.New(model.Awkward(1, 1000))
	must(err)
	_, err = writer.WriteAll(work.Events(), func(int) {})
	must(err)
	logs, err := writer.Close()
	must(err)

	ring := redolog.Ring{Online: filepath.Join(dir, "online"), Archive: filepath.Join(dir, "archive"), Options: options}
	var listed archive
	var got []uint64
	must(ring.Play(logs[:4], func(step redolog.Step) {
		switch {
		case step.Action == redolog.Opened && step.Log.Sequence == 1:
			header, err := logfile.ReadHeader(ring.MemberPath(step.Log, 0), true)
			must(err)
			listed = archive{Header: header, copies: []*logfile.Header{header}}
		case step.Action == redolog.Finished && step.Log.Sequence == 1, step.Action == redolog.Opened && step.Log.Sequence == 4:
			end, err := listed.endSCN(true)
			must(err)
			got = append(got, end)
		}
	}))
	if len(got) != 2 || got[0] != logs[0].NextSCN || got[1] != logs[3].FirstSCN {
		t.Errorf("got SCNs %d, want %d and %d", got, logs[0].NextSCN, logs[3].FirstSCN)
	}
}
