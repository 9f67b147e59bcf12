package regress

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redoload/redoload/regress/expect"
	"github.com/redoload/redoload/regress/mined"
	"github.com/redoload/redoload/regress/model"
	"github.com/redoload/redoload/regress/oraclerig"
	"github.com/redoload/redoload/regress/program"
	"github.com/redoload/redoload/regress/script"
	"github.com/redoload/redoload/regress/xstreamrig"
)

const (
	everySource = "redo saved live xstream"
	nextStage   = "ALTER SYSTEM SWITCH LOGFILE;"
)

// staged is a script that reaches a source in stages, one for each of its logs.
type staged struct {
	*mining
	source string
	// ends has the last SCN of each stage that has not arrived.
	ends    []uint64
	deliver func(end uint64)
	// firstCommit is the SCN of the script's.
	firstCommit uint64
}

// eachSource runs a test on the named sources. Each selects the script's first table, and no stage has arrived.
func eachSource(t *testing.T, sources, sql string, lines []string, test func(s *staged)) {
	for source := range strings.FieldsSeq(sources) {
		t.Run(source, func(t *testing.T) { test(newStaged(t, source, time.UTC, sql, lines...)) })
	}
}

func newStaged(t *testing.T, source string, zone *time.Location, sql string, lines ...string) *staged {
	t.Helper()
	s := &staged{mining: &mining{load: &load{Folder: program.NewFolder(t), t: t}}, source: source}
	result, err := script.Events(sql)
	s.Must(err)
	s.ends = append(result.Switches, math.MaxUint64)
	table, events := result.Tables[0], result.Events[0]
	s.firstCommit = events[slices.IndexFunc(events, func(e model.Event) bool { return e.Op == model.Commit })].SCN
	through := func(end uint64) []model.Event {
		return slices.DeleteFunc(slices.Clone(events), func(e model.Event) bool { return e.SCN > end })
	}
	lines = append(slices.Clip(lines), "Table~"+table.FullName())
	switch source {
	case "redo":
		written, err := script.Run(fmt.Sprintf("SET timezone = '%s';%s", zone, sql), s.Path("logs"))
		s.Must(err)
		s.logs = written.Logs
		s.hide(s.logs...)
		s.deliver = func(uint64) { s.show(s.logs[len(s.logs)-len(s.ends)]) }
		s.Write("dictionary.sql", result.Dictionary)
		s.Write("load.ini", append(lines, "input~redo~logs", "Dictionary~dictionary.sql", fmt.Sprintf("Object~%s~%d", table.FullName(), table.Object))...)
	case "saved":
		s.deliver = func(end uint64) {
			rows := mined.All(mined.Options{}, slices.Values(through(end)))
			for i := range rows {
				rows[i].Time = wallClock(rows[i].Time, zone)
			}
			var export strings.Builder
			s.Must(mined.WriteCSV(&export, rows, mined.Export{}))
			s.Write("rows.csv", strings.TrimSuffix(export.String(), "\n"))
		}
		s.Write("dictionary.sql", result.Dictionary)
		s.Write("load.ini", append(lines, "input~logminer~rows.csv", "Dictionary~dictionary.sql")...)
	default:
		s.mining = newMining(t, oraclerig.Options{Zone: zone}, result.Tables, nil)
		input, play, played := s.server.ControlLines(), s.server.Play, 0
		if source == "xstream" {
			outbound := xstreamrig.Start(t, xstreamrig.Options{Source: s.server, Zone: zone})
			input, play = outbound.ControlLines(), outbound.Play
		}
		s.deliver = func(end uint64) {
			due := through(end)
			play(due[played:]...)
			played = len(due)
		}
		s.Write("load.ini", slices.Concat(lines, input, []string{"Start~now"})...)
		s.run().Want(t, 0)
	}
	return s
}

// wallClock returns a time in UTC that reads as the clocks of a zone do.
func wallClock(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// arrive lets the next stage reach the source.
func (s *staged) arrive() {
	s.deliver(s.ends[0])
	s.ends = s.ends[1:]
}

// next lets a stage arrive, and runs the loader.
func (s *staged) next() program.Result {
	s.t.Helper()
	s.arrive()
	return s.run()
}

func (l *load) changes() (all []expect.Message) {
	l.t.Helper()
	for line := range strings.Lines(l.Read("changes.jsonl")) {
		m, err := expect.Parse([]byte(line))
		l.Must(err)
		all = append(all, m)
	}
	return all
}

// wantNewRows compares each message's op and new row, with the columns in the order of their names.
func (l *load) wantNewRows(want ...string) {
	l.t.Helper()
	var got []string
	for _, m := range l.changes() {
		got = append(got, m.Op+" "+strings.TrimPrefix(fmt.Sprint(map[string]any(m.After)), "map"))
	}
	if !slices.Equal(got, want) {
		l.t.Fatalf("got\n%.3000s\nwant\n%.3000s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
