package main

import (
	"bytes"
	"os"
	"slices"

	"github.com/redoload/redoload/regress/mined"
)

// saved is an export of LogMiner's rows that grows.
type saved struct {
	r    *round
	rows []mined.Row
}

func savedSource() sourceKind {
	return sourceKind{end: end{name: "saved"}, open: func(r *round) source {
		r.writeDictionary(0)
		return &saved{r, mined.All(mined.Options{Seed: r.seed}, r.work.Events())}
	}}
}

func (*saved) lines() []string {
	return []string{"input~logminer~rows.csv", "Dictionary~dictionary.sql"}
}

func (s *saved) feed(share int) {
	rows := s.rows
	if n := slices.IndexFunc(rows, func(row mined.Row) bool { return row.SCN > s.r.work.reach(share) }); n >= 0 {
		rows = rows[:n]
	}
	var export bytes.Buffer
	s.r.must(mined.WriteCSV(&export, rows, mined.Export{}))
	s.r.must(os.WriteFile(s.r.path("rows.csv"), export.Bytes(), 0o600))
}
