package redo

import (
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
)

// enlist gives a thread a feed, if it has none. That holds all others back until its first log is found.
func (m *merge) enlist(number uint16) (added bool) {
	if slices.ContainsFunc(m.feeds, func(t *feed) bool { return t.number == number }) {
		return false
	}
	t := &feed{number: number}
	if m.feeds = append(m.feeds, t); m.reading != nil {
		m.launch(t)
	}
	return true
}

// warnOfUnnamed is for a RAC database without redo~threads. No log tells of the other threads, so one may be missing.
func (m *merge) warnOfUnnamed(h *history) {
	numbers := slices.Sorted(maps.Keys(h.threads))
	if m.warned || len(m.stock.settings.Threads) > 0 || len(numbers) == 0 || numbers[len(numbers)-1] == 1 {
		return
	}
	m.warned = true
	seen := strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")
	slog.Warn(fmt.Sprintf("the logs are of redo thread %s, as on RAC, and do not show whether there are more, whose commits would be missing; "+
		"name all in redo~threads: SELECT THREAD# FROM V$THREAD WHERE ENABLED <> 'DISABLED';", seen))
}
