package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/redoload/redoload/regress/redolog"
)

// redo is a folder in which a log arrives for each share.
type redo struct {
	r    *round
	logs []redolog.Log
}

func redoSource() sourceKind {
	return sourceKind{end: end{name: "redo"}, open: func(r *round) source { return openRedo(r) }}
}

func openRedo(r *round) *redo {
	options := redolog.Awkward(r.seed)
	options.LogSize, options.Dictionary = 0, true
	w, err := redolog.NewWriter(r.path("unarchived"), options)
	r.must(err)
	for i, share := range r.work.shares {
		if i > 0 {
			w.Switch()
		}
		for _, e := range share {
			r.must(w.Write(e))
		}
	}
	logs, err := w.Close()
	r.must(err)
	r.must(os.Mkdir(r.path("logs"), 0o700))
	r.writeDictionary(0)
	return &redo{r, logs}
}

// writeDictionary describes the workload's first tables as they are at an SCN.
func (r *round) writeDictionary(scn uint64) {
	var statements []string
	for _, table := range r.work.Tables {
		for c := range r.work.Changes() {
			if c.CommitSCN <= scn && c.NewTable != nil && c.Table.Object == table.Object {
				table = c.NewTable
			}
		}
		statements = append(statements, table.CreateSQL())
	}
	r.write("dictionary.sql", statements...)
}

func (s *redo) lines() []string {
	lines := strings.Split(redolog.ControlFile(s.r.work.Workload, redolog.Options{}, ""), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" || strings.HasPrefix(line, "Table~") })
}

func (s *redo) feed(share int) {
	path := s.logs[share].Path
	s.r.must(os.Rename(path, s.r.path("logs/"+filepath.Base(path))))
}
